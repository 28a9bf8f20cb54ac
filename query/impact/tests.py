"""The test files that a change reaches, and which of their cases."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from graph_model.adjacency import CONFIDENCES, NONE, Numbers, numbers_of
from query.impact import runners
from query.impact.answer import Test, TestCommand
from query.impact.network import Network
from query.impact.runners.common import Files, Selection, TestFile
from query.impact.spread import AMBIGUOUS, Spread
from query.impact.subject import Subject

_MOST_CASES = 500  # Past this whole files are named, since a command line has a greatest length.
_FEW_FILES = 15  # So many are cheaper to run than to doubt.
_CLASSES = ("class", "interface", "record", "object", "struct")
# How each file is run whole, for one version of a graph. A wide answer would read hundreds of them again.
_WHOLE_FILES = WeakKeyDictionary[Network, dict[int, Selection | None]]()


class Reached(NamedTuple):
    tests: list[Test]  # The sure and near first.
    commands: list[TestCommand]
    unlikely: list[Test]


def reached_tests(subject: Subject, spread: Spread, likely: int) -> Reached:
    """The nodes that were reached after the first `likely` count only if they add few files."""
    network, nodes = spread.network, spread.network.nodes
    is_test = nodes.role.among(spread.reached, "test") & network.is_code(spread.reached)
    every, sure = spread.reached[is_test], spread.reached[:likely][is_test[:likely]]
    is_late = ~np.isin(network.files(every), network.files(sure))
    # In a file that is run anyway, any case that may be affected is worth running.
    ranked = spread.ranked(every[~is_late])
    ranked = ranked[np.argsort(spread.confidence[ranked] == AMBIGUOUS, kind="stable")]
    selected = _selected(subject, spread, np.append(ranked, spread.ranked(every[is_late])))
    late = {(nodes.repo.of(node), nodes.path.of(node)) for node in every[is_late].tolist()}
    unlikely = [test for test, _ in selected if (test.repo, test.path) in late]
    if len(unlikely) > _FEW_FILES:
        selected = [(test, selection) for test, selection in selected if (test.repo, test.path) not in late]
    else:
        unlikely = []
    commands = runners.commands(selection for _, selection in selected)
    return Reached([test for test, _ in selected], commands, unlikely)


def _selected(subject: Subject, spread: Spread, reached: Numbers) -> list[tuple[Test, Selection]]:
    """Those files of the reached nodes that a runner would collect."""
    if not len(reached):
        return []
    network, nodes = spread.network, spread.network.nodes
    outline, files = _Outline(network), Files(network.folders, subject.text)
    # Where the walk was cut, any other case of a file may be affected too.
    is_narrowed = not spread.is_cut and nodes.entry.among(reached, "test").sum() <= _MOST_CASES
    selected, whole = [], _WHOLE_FILES.setdefault(network, {})
    for file, named in _by_file(outline, reached).items():
        repo, path, first = nodes.repo.of(file), nodes.path.of(file), next(iter(named.values()))
        cases = outline.cases(named) if is_narrowed else []
        if not cases and file not in whole:
            whole[file] = _selection(subject, outline, files, file, [])
        if selection := _selection(subject, outline, files, file, cases) if cases else whole[file]:
            names = [name for name, node in named.items() if nodes.entry.of(node) == "test"]
            depth, confidence = int(spread.depth[first]), CONFIDENCES[spread.confidence[first]]
            selected.append((Test(repo, path, depth, confidence, names, selection.runner or None), selection))
    return selected


def _selection(
    subject: Subject, outline: "_Outline", files: Files, file: int, cases: list[str]
) -> Selection | None:
    nodes = outline.network.nodes
    key = f"{nodes.repo.of(file)}/{nodes.path.of(file)}"
    classes = {nodes.title[top]: top for top in outline.parts(file) if outline.is_class(top)}
    test = TestFile(
        key,
        subject.text(key),
        cases,
        outline.has_tests(file),
        {name: outline.has_tests(top) for name, top in classes.items()},
        partial(_headers, files, outline, classes),
    )
    return runners.select(test, files)


def _by_file(outline: "_Outline", reached: Numbers) -> dict[int, dict[str, int]]:
    """For each File, the reached nodes by their names there. A subclass runs the tests that it inherits."""
    network, nodes = outline.network, outline.network.nodes
    members: dict[int, dict[str, int]] = defaultdict(dict)
    methods = reached[nodes.entry.among(reached, "test") & nodes.kind.among(reached, "method")]
    holders = network.steps(methods, network.ways(["CONTAINS"]))
    holder_of = dict(zip(holders.origin.tolist(), holders.node.tolist(), strict=True))
    for node, file in zip(reached.tolist(), network.files(reached).tolist(), strict=True):
        members[file].setdefault(nodes.title[node], node)
        for heir, its_file in outline.heirs(holder_of[node]) if node in holder_of else ():
            members[its_file].setdefault(f"{nodes.title[heir]}.{nodes.name.of(node)}", node)
    members.pop(NONE, None)
    return members


def _headers(files: Files, outline: "_Outline", classes: dict[str, int], name: str) -> list[str]:
    nodes = outline.network.nodes
    return [
        line
        for node in (classes[name], *outline.ancestors(classes[name]))
        for line in files.text(f"{nodes.repo.of(node)}/{nodes.path.of(node)}").split("\n", nodes.line[node])[
            nodes.line[node] - 1 : nodes.line[node]
        ]
    ]


class _Outline:
    """How the symbols of test files hold and extend each other."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._to_part = network.ways(outward=["CONTAINS"])
        self._to_base = network.ways(outward=["EXTENDS", "IMPLEMENTS"])
        self._to_heir = network.ways(["EXTENDS", "IMPLEMENTS"])
        self._to_user = network.ways(["CALLS", "REFERENCES"])
        self._heirs: dict[int, list[tuple[int, int]]] = {}
        self._has_tests: dict[int, bool] = {}

    def parts(self, holder: int) -> list[int]:
        return self.network.neighbours(holder, self._to_part)

    def ancestors(self, node: int) -> Iterator[int]:
        return self._closure(node, self._to_base)

    def heirs(self, node: int) -> list[tuple[int, int]]:
        """Each with its File."""
        if node not in self._heirs:
            heirs = list(self._closure(node, self._to_heir))
            files = self.network.files(numbers_of(heirs)).tolist() if heirs else []
            self._heirs[node] = list(zip(heirs, files, strict=True))
        return self._heirs[node]

    def has_tests(self, holder: int) -> bool:
        """Its own, those of the classes in it, or inherited ones."""
        if holder not in self._has_tests:
            self._has_tests[holder] = False  # Classes may extend each other in a circle.
            nodes, parts = self.network.nodes, self.parts(holder)
            self._has_tests[holder] = any(nodes.entry.of(part) == "test" for part in parts) or any(
                map(
                    self.has_tests,
                    (*filter(self.is_class, parts), *self.network.neighbours(holder, self._to_base)),
                )
            )
        return self._has_tests[holder]

    def cases(self, named: dict[str, int]) -> list[str]:
        """The tests and classes that stand for all of these, or none if only the whole file does."""
        nodes = self.network.nodes
        cases = [
            name
            for name, node in named.items()
            if nodes.entry.of(node) == "test" or (self.is_class(node) and self.has_tests(node))
        ]
        chosen = set(cases)
        for name, node in named.items():
            is_covered = name in chosen or _is_inside(name, chosen)
            # The users of a helper were reached through it. One with none is run by the framework.
            if nodes.label.of(node) == "File" or not (
                is_covered or self.network.neighbours(node, self._to_user)
            ):
                return []
        return [name for name in cases if not _is_inside(name, chosen)]

    def is_class(self, node: int) -> bool:
        return self.network.nodes.kind.of(node) in _CLASSES

    def _closure(self, start: int, ways: np.ndarray) -> Iterator[int]:
        met, pending = {start}, [start]
        while pending:
            for node in self.network.neighbours(pending.pop(), ways):
                if node not in met:
                    met.add(node)
                    pending.append(node)
                    yield node


def _is_inside(name: str, holders: set[str]) -> bool:
    while name := name.rpartition(".")[0]:
        if name in holders:
            return True
    return False
