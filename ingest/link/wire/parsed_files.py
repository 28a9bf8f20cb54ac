"""Files that a join reads itself, parsed once for each content."""

from collections.abc import Callable
from typing import Generic, TypeVar

from graph_model.place import Problem
from graph_model.tree import Tree

_T = TypeVar("_T")


class ParsedFiles(Generic[_T]):
    """`parse` is given a file's key and its text, and may depend on nothing else."""

    def __init__(self, parse: Callable[[str, str, list[Problem]], _T]) -> None:
        self._parse = parse
        self._by_file: dict[str, tuple[str, _T, list[Problem]]] = {}

    def of(self, tree: Tree, file: str, problems: list[Problem]) -> _T:
        known = self._by_file.get(file)
        if known is None or known[0] != tree.digests[file]:
            faults: list[Problem] = []
            known = self._by_file[file] = (
                tree.digests[file],
                self._parse(file, tree.text(file), faults),
                faults,
            )
        problems += known[2]
        return known[1]
