"""Files that a join reads itself, parsed once for each content."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

import msgspec

from graph_model.content import digest_of
from graph_model.place import Problem
from graph_model.tree import Tree

_T = TypeVar("_T")
SavedParses = dict[str, dict[str, tuple[str, msgspec.Raw, list[Problem]]]]  # By the parser, then the file.

_SAVED: dict[str, tuple["ParsedFiles[Any]", Any]] = {}


class ParsedFiles(Generic[_T]):
    """`parse` is given a file's key and its text, and may depend on nothing else."""

    def __init__(self, parse: Callable[[str, str, list[Problem]], _T], saved_as: object = None) -> None:
        """With the type of its results, they can be saved for another process."""
        self._parse = parse
        self.by_file: dict[str, tuple[str, _T, list[Problem]]] = {}
        if saved_as:
            _SAVED[f"{parse.__module__}.{parse.__name__}"] = self, saved_as

    def of(self, tree: Tree, file: str, problems: list[Problem]) -> _T:
        return self._of(file, tree.digests[file], tree.text, problems)

    def of_text(self, file: str, text: str, problems: list[Problem]) -> _T:
        """For a text that is only a part of its file, or that was rendered from it."""
        return self._of(file, digest_of(text.encode(errors="replace")), lambda _: text, problems)

    def _of(self, file: str, digest: str, read: Callable[[str], str], problems: list[Problem]) -> _T:
        known = self.by_file.get(file)
        if known is None or known[0] != digest:
            faults: list[Problem] = []
            known = self.by_file[file] = digest, self._parse(file, read(file), faults), faults
        problems += known[2]
        return known[1]


def saved_parses(files: Iterable[str]) -> SavedParses:
    saved: SavedParses = {name: {} for name in _SAVED}
    for file in files:
        for name, (parsed, _) in _SAVED.items():
            if known := parsed.by_file.get(file):
                digest, result, problems = known
                saved[name][file] = (
                    digest,
                    msgspec.Raw(msgspec.msgpack.encode(result, enc_hook=str)),
                    problems,
                )
    return saved


def restore_parses(saved: SavedParses) -> None:
    """Only those that the same code saved."""
    for name, results in saved.items():
        parsed, type = _SAVED[name]
        for file, (digest, result, problems) in results.items():
            parsed.by_file[file] = digest, msgspec.msgpack.decode(result, type=type), problems
