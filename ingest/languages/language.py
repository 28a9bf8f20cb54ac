"""What a language provides."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from graph_model.code import FileFacts
from ingest.languages.lowering import Lowering
from ingest.languages.parsing import parse
from ingest.languages.unread import errors
from ingest.resolve.modules import ModuleSystem
from ingest.resolve.semantics import Semantics


@dataclass(frozen=True)
class Language:
    name: str
    title: str
    grammars: dict[str, str]  # From a lower-case extension, with its dot, to a tree-sitter grammar.
    lowering: type[Lowering]
    semantics: Semantics
    modules: type[ModuleSystem]  # Languages that name the same class can use each other's code.
    test_files: tuple[str, ...] = ()  # Globs of file names.
    generated_files: tuple[str, ...] = ()
    loaded_files: tuple[str, ...] = ()  # Globs of `/path`, of files that a framework loads by convention.
    scans_classes: bool = False  # Its frameworks find, by reflection, the classes that extend theirs.
    is_auxiliary: bool = False  # Its files start or describe a service, and are not what it is written in.
    reader: Callable[[str, str], FileFacts] | None = None  # For files that no one grammar parses.

    def extract(self, file: str, text: str) -> FileFacts:
        if self.reader:
            return self.reader(file, text)
        source = self.lowering.prepare(text.encode(errors="replace"))
        grammar = self.grammars[extension_of(file)]
        masked = self.lowering.mask(source)
        root = parse(grammar, masked)
        if root.has_error:
            others = dict.fromkeys((source, self.lowering.repair(masked)))
            root = min([root, *(parse(grammar, other) for other in others if other != masked)], key=_damage)
        return self.lowering(self.name, file, source).lower(root)


def _damage(root: Node) -> tuple[int, bool]:
    return sum(error.end_byte - error.start_byte for error in errors(root)), root.has_error


def extension_of(file: str) -> str:
    return posixpath.splitext(file)[1].lower()
