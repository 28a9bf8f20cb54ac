"""What single-file components share: scripts that are a module, and markup that is its default export."""

import posixpath
import re
from collections.abc import Sequence
from typing import Self

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import Expr
from ingest.languages.markup import EndTag, Lines, Piece, Tag, only, pascal_case
from ingest.languages.parsing import parse
from ingest.languages.typescript.markup import MarkupLowering

Token = Tag | EndTag | Piece
_GRAMMARS = {"ts": "typescript", "typescript": "typescript", "tsx": "tsx"}


class ComponentLowering(MarkupLowering):
    """The component is a class, so that a tag which renders it is a call of it."""

    tokens: Sequence[Token] = ()  # Of the markup.
    scripts: Sequence[Tag] = ()
    component = -1  # Its scope.

    @classmethod
    def with_scripts(cls, file: str, text: str, scripts: Sequence[Tag], tokens: Sequence[Token]) -> Self:
        written = (lang.text for script in scripts if (lang := script.get("lang")))
        grammar = next((_GRAMMARS[lang] for lang in written if lang in _GRAMMARS), "javascript")
        lowering = cls.with_code(file, text, [script.content for script in scripts], grammar)
        lowering.scripts, lowering.tokens = scripts, tokens
        return lowering

    @classmethod
    def with_code(cls, file: str, text: str, pieces: list[Piece], grammar: str) -> Self:
        language = "javascript" if grammar == "javascript" else "typescript"
        lowering = cls(language, file, only(text, pieces).encode(errors="replace"))
        lowering.grammar, lowering.lines = grammar, Lines(text)
        return lowering

    def lowered(self) -> FileFacts:
        return self.lower(parse(self.grammar, self.source))

    def on_program(self, node: Node) -> None:
        self.lower_scripts(node)
        if self.component < 0:
            self.define_component()
        exports, definition = self.facts.exports, self.facts.scopes[self.component].definition
        self.facts.bindings = [b for b in self.facts.bindings if (b.scope, b.name) != (exports, "default")]
        self.facts.bindings.append(
            code.Binding("default", exports, 0, 1, ex.Defined(self.component), definition=definition)
        )
        with self.markup(self.component, 1):
            self.lower_markup()

    def lower_scripts(self, root: Node) -> None:
        self.children(root)

    def lower_markup(self) -> None:
        raise NotImplementedError

    def define_component(self) -> None:
        name = component_name(self.file)
        if any(definition.qualified_name == name for definition in self.facts.definitions):
            name = posixpath.basename(self.file).replace(".", "_")
        definition = self.define_whole(name, "component")
        self.facts.definitions[definition].traits.append("public")
        with self.inside(0):
            self.component = self.add_scope("class", 1, definition)

    def render(self, tag: Tag, component: Expr, properties: Sequence[tuple[str, Expr]]) -> None:
        self.call_at(tag.name, component, ex.Entries(tuple(properties)))


def component_name(file: str) -> str:
    """`user-card.vue` and `user-card/index.vue` are UserCard."""
    folder, name = posixpath.split(file)
    stem = name.rpartition(".")[0]
    if stem.lower() == "index" and "/" in folder:
        stem = posixpath.basename(folder)
    return pascal_case(re.sub(r"\W", " ", stem)) or "Component"
