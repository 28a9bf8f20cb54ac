"""Whether an entry point leads to each file and symbol.

Calling live code dead is the worse mistake, so there are three answers: surely reached, not reached
even by every doubtful path, and no answer.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graph_model.code import FIELD_KINDS
from graph_model.graph import EdgeKey, Graph, Node
from ingest.link.doubts import Doubts

_FOLLOWED = {"CALLS", "REFERENCES", "IMPORTS", "EXTENDS", "IMPLEMENTS"}
_CODE = ("file:", "sym:")
_NOT_STARTED = ("test", "example", "legacy")

Numbers = NDArray[np.int32]


class _Links(NamedTuple):
    """Of one file. Each link is a pair of numbers."""

    graph: Graph
    ids: list[str]
    numbers: Numbers  # Of those ids.
    sure: Numbers
    doubtful: Numbers
    overrides: Numbers
    loaded: Numbers  # What may be used with no link to it.


class Reachability:
    """It keeps each file's links as arrays, so that an update reads only the graphs that are new."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._links: dict[str, _Links] = {}

    def mark(
        self,
        graph: Graph,
        files: Mapping[str, tuple[Graph, Doubts]],
        joined: Iterable[EdgeKey],
        mentioned: Iterable[str],
    ) -> None:
        """`joined` has the edges that are in no file's graph, and `mentioned` what other files may use."""
        known, nodes = self._links, graph.nodes
        self._links = {
            file: known[file] if file in known and known[file].graph is own else self._read(file, own, doubts)
            for file, (own, doubts) in files.items()
        }
        all_links = self._links.values()
        entries = self._numbered(
            node.id for node in nodes.values() if "entry" in node.properties and _is_started(node)
        )
        loaded = np.concatenate([self._numbered(mentioned), *(links.loaded for links in all_links)])
        sure = np.concatenate([self._pairs(_sure(joined, nodes)), *(links.sure for links in all_links)])
        reached = np.zeros(len(self._numbers), np.bool_)
        reached[entries] = True
        _spread(reached, sure)
        possible = reached.copy()
        possible[loaded] = True
        every_link = np.concatenate([sure, *(links.doubtful for links in all_links)])
        _spread(possible, every_link)
        # A declaration is not dead while an implementation of it is in use.
        used = reached.copy()
        used[sure[possible[sure[:, 0]], 1]] = True
        overrides = np.concatenate([self._pairs(()), *(links.overrides for links in all_links)])
        possible[overrides[used[overrides[:, 0]], 1]] = True
        _spread(possible, every_link)
        started = {files[file][1].project for file, links in self._links.items() if reached[links.numbers[0]]}
        for file, links in self._links.items():
            may_be_dead = files[file][1].project in started
            answers = zip(
                links.ids, reached[links.numbers].tolist(), possible[links.numbers].tolist(), strict=True
            )
            for id, is_reached, is_possible in answers:
                if is_reached:
                    nodes[id].properties["reachable"] = True
                elif may_be_dead and not is_possible:
                    properties = nodes[id].properties
                    if "ran" not in properties and properties["role"] != "test":
                        properties["reachable"] = False

    def _read(self, file: str, graph: Graph, doubts: Doubts) -> _Links:
        # The file's own comes first. Fields get no answer, since serializers and ORMs use them unseen.
        ids = [
            id
            for id, node in graph.nodes.items()
            if id.startswith(_CODE) and node.properties.get("kind") not in FIELD_KINDS
        ]
        overrides = [(source, target) for source, type, target, _ in graph.edges if type == "OVERRIDES"]
        return _Links(
            graph,
            ids,
            self._numbered(ids),
            self._pairs(_sure(graph.edges, graph.nodes)),
            self._pairs(_doubtful(file, [graph.nodes[id] for id in ids], doubts)),
            self._pairs(overrides),
            self._numbered([*doubts.scanned, *(ids if doubts.is_loaded else ())]),
        )

    def _numbered(self, ids: Iterable[str]) -> Numbers:
        return np.fromiter(map(self._numbers.__getitem__, ids), np.int32)

    def _pairs(self, links: Iterable[tuple[str, str]]) -> Numbers:
        return self._numbered(chain.from_iterable(links)).reshape(-1, 2)


def _is_started(node: Node) -> bool:
    entry = node.properties["entry"]
    return entry != "test" and (node.properties.get("role") not in _NOT_STARTED or entry == "command")


def _spread(reached: NDArray[np.bool_], links: Numbers) -> None:
    sources, targets = links[:, 0], links[:, 1]
    while (leading := reached[sources] & ~reached[targets]).any():
        reached[targets[leading]] = True
        waiting = ~reached[targets]
        sources, targets = sources[waiting], targets[waiting]


def _sure(edges: Iterable[EdgeKey], nodes: Mapping[str, Node]) -> Iterator[tuple[str, str]]:
    for source, type, target, _ in edges:
        if type in _FOLLOWED and target.startswith(_CODE):
            yield source, target
        elif (type == "OVERRIDES" and nodes[source].properties["role"] != "test") or (
            type == "CONTAINS" and target.startswith("sym:")
        ):
            yield target, source


def _doubtful(file: str, code: list[Node], doubts: Doubts) -> Iterator[tuple[str, str]]:
    """What may lead where. A name is a step."""
    whole, folder = f"all:{file}", posixpath.dirname(file).lower()
    yield f"name:{posixpath.splitext(posixpath.basename(file))[0]}", whole
    yield from ((f"folder:{name}", whole) for name in (folder, *folder.split("/")[1:]))
    steps = [*doubts.steps, *(f"call:{name}" for name in (*doubts.unread, *doubts.keys))]
    yield from ((code[0].id, step) for step in steps)
    yield from doubts.held
    for node in code:
        yield whole, node.id
        if node.label == "Symbol":
            yield f"name:{node.properties['name']}", node.id
            yield f"call:{node.properties['name']}", node.id
        for entry in cast(list[str], node.properties.get("unresolved", ())):
            yield node.id, f"call:{entry.partition(':')[0]}"
