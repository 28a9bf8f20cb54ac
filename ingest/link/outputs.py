"""What the linked files gave beside their graphs, sorted by which layer of the join takes it."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from graph_model.graph import Edge, EdgeKey
from graph_model.place import Problem
from graph_model.versions import revised
from ingest.link.calls import UNRESOLVED_CALLS
from ingest.link.doubts import DOUBTS, Doubts
from ingest.link.imports import PACKAGES
from ingest.link.linked_file import LinkedFile
from ingest.link.references import REFERENCES, VariableUse

_T = TypeVar("_T")
_NOT_FOR_JOINS = {finder.name for finder in (UNRESOLVED_CALLS, PACKAGES, DOUBTS, REFERENCES)}


class ForJoins(NamedTuple):
    """Of one file."""

    contributed: dict[str, list[Any]]  # By the finder's name.
    lent: Mapping[EdgeKey, Edge]
    variable_uses: list[VariableUse]  # Most edits change a file's references, and seldom this part of them.


class Outputs:
    def __init__(self) -> None:
        self.is_empty = True
        self.for_joins: Mapping[str, ForJoins] = {}
        self.doubts: Mapping[str, Doubts] = {}
        self._problems: Mapping[str, list[Problem]] = {}
        self._failures: Mapping[str, list[str]] = {}

    @property
    def problems(self) -> list[Problem]:
        return [problem for _, problems in sorted(self._problems.items()) for problem in problems]

    @property
    def failures(self) -> set[str]:
        return set(chain.from_iterable(self._failures.values()))

    def update(self, linked: Mapping[str, LinkedFile], relinked: Collection[str]) -> None:
        files = [(name, linked[name]) for name in sorted(relinked) if name in linked]
        for_joins = {name: given for name, file in files if any(given := _for_joins(file))}
        doubts = {
            name: doubts
            for name, file in files
            for doubts in file.outputs[-1].contributed.get(DOUBTS.name, ())
            if file.graph.nodes
        }
        problems = {name: [one for out in file.outputs for one in out.problems] for name, file in files}
        failures = {name: [one for out in file.outputs for one in out.failures] for name, file in files}
        self.is_empty = False
        self.for_joins = revised(self.for_joins, for_joins, relinked)
        self.doubts = revised(self.doubts, doubts, relinked)
        self._problems = revised(self._problems, _filled(problems), relinked)
        self._failures = revised(self._failures, _filled(failures), relinked)


def _filled(lists: dict[str, list[_T]]) -> dict[str, list[_T]]:
    return {file: items for file, items in lists.items() if items}


def _for_joins(file: LinkedFile) -> ForJoins:
    contributed: dict[str, list[Any]] = {}
    for output in file.outputs:
        for name, items in output.contributed.items():
            contributed[name] = contributed[name] + items if name in contributed else items
    return ForJoins(
        {name: items for name, items in contributed.items() if name not in _NOT_FOR_JOINS},
        file.lent.edges,
        [use for references in contributed.get(REFERENCES.name, ()) for use in references.variable_uses],
    )
