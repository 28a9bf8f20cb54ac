"""The adjacency of a workspace, loaded once for each version, and steps from many of its nodes at a time."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from cypher.adjacency import Version, read_adjacency
from cypher.store import Store
from graph_model.adjacency import (
    EMPTY,
    INWARD_ONLY,
    NO_LINE,
    NONE,
    PARTLY,
    WHOLE,
    Adjacency,
    Mask,
    Nodes,
    Numbers,
)
from query.impact.arrays import looked_up
from query.walk import Node


class Steps(NamedTuple):
    """A place in each array for each step."""

    origin: Numbers
    node: Numbers
    way: Numbers
    confidence: Numbers
    line: Numbers

    def only(self, chosen: Mask | Numbers) -> "Steps":
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Steps(*(column.take(places) for column in self))


class Network:
    def __init__(self, adjacency: Adjacency, linked: int | None = None) -> None:
        self.adjacency = adjacency
        self.nodes, self._steps, self.unresolved = adjacency.nodes, adjacency.steps, adjacency.unresolved
        self.size = len(self.nodes.title)
        self._linked = self.size if linked is None else linked  # Those after it are in no order.

    def number(self, id: str) -> int | None:
        place = bisect_left(range(self._linked), id, key=self.nodes.id)
        return place if place < self._linked and self.nodes.id(place) == id else None

    def numbers(self, ids: Iterable[str]) -> dict[str, int]:
        """Of those that exist."""
        return {id: number for id in ids if (number := self.number(id)) is not None}

    def ways(self, inward: Collection[str] = (), outward: Collection[str] = ()) -> Mask:
        """For each way, and last for NONE, whether it is one of these."""
        if unkept := set(outward).intersection(INWARD_ONLY):
            raise ValueError(f"The adjacency has no outward {min(unkept)}")
        types = (type.removesuffix(PARTLY) for type in self._steps.types)
        return np.array([*(type in side for type in types for side in (outward, inward)), False])

    def partial_ways(self) -> Mask:
        """Those between a table and code that uses only some of its columns."""
        return np.array([*(type.endswith(PARTLY) for type in self._steps.types for _ in range(2)), False])

    def type_of(self, way: int) -> str | None:
        return None if way == NONE else self._steps.types[way // 2].removesuffix(PARTLY)

    def inward_way(self, type: str) -> int:
        return 2 * self._steps.types.index(type) + 1

    def steps(self, origins: Numbers, ways: Mask) -> Steps:
        """In the order of the origins, then of the nodes' ids."""
        all = self._steps
        first = all.first.take(origins).astype(np.intp)
        counts = all.first.take(origins + 1) - first
        places = np.arange(counts.sum()) + np.repeat(first + counts - counts.cumsum(), counts)
        kept = np.flatnonzero(ways.take(all.way.take(places)))
        places = places.take(kept)
        return Steps(
            np.repeat(origins, counts).take(kept),
            all.node.take(places).astype(np.intp),
            *(column.take(places) for column in (all.way, all.confidence, all.line)),
        )

    def neighbours(self, origin: int, ways: Mask) -> list[int]:
        """Quicker than `steps` for one node."""
        span = slice(self._steps.first[origin], self._steps.first[origin + 1])
        neighbours: list[int] = self._steps.node[span][ways[self._steps.way[span]]].tolist()
        return neighbours

    def labelled(self, label: str) -> Numbers:
        return np.flatnonzero(self.nodes.label.among(np.arange(self.size), label))

    def is_code(self, nodes: Numbers) -> Mask:
        return self.nodes.label.among(nodes, "Symbol", "File")

    def places(self, nodes: Numbers) -> Numbers:
        """A number for each repo and path."""
        repo, path = self.nodes.repo, self.nodes.path
        places: Numbers = repo.codes.take(nodes).astype(np.intp) * len(path.values) + path.codes.take(nodes)
        return places

    def files(self, nodes: Numbers) -> Numbers:
        """The File of each, or NONE."""
        return looked_up(self.places(nodes), *self._files)

    @cached_property
    def _files(self) -> tuple[Numbers, Numbers]:
        files = self.labelled("File")
        return self.places(files), files

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The names of the files in each folder, by its key."""
        folders: dict[str, list[str]] = {}
        for file in self._files[1].tolist():
            folder, _, name = f"{self.nodes.repo.of(file)}/{self.nodes.title[file]}".rpartition("/")
            folders.setdefault(folder, []).append(name)
        return folders

    @cached_property
    def called_names(self) -> Numbers:
        """For each unresolved call, a code of `nodes.name`."""
        return self.nodes.name.codes.take(self.unresolved.called)

    def with_types(self, types: Iterable[str]) -> "Network":
        """With ways for these types, which may have no edge."""
        absent = sorted(set(types).difference(self._steps.types))
        steps = replace(self._steps, types=self._steps.types + absent)
        return Network(replace(self.adjacency, steps=steps), self._linked) if absent else self

    def with_nodes(self, nodes: Sequence[Node]) -> "Network":
        """With these, which have no edges, after its own."""
        if not nodes:
            return self
        own = self.nodes
        columns = {
            name: getattr(own, name).extended(getattr(node, name) for node in nodes)
            for name in ("label", "name", "kind", "role", "repo", "path", "entry", "environment")
        }
        more = Nodes(
            stem=own.stem.extended(node.id + WHOLE for node in nodes),
            title=own.title + [node.title for node in nodes],
            line=np.append(own.line, [NO_LINE if node.line is None else node.line for node in nodes]),
            **columns,
        )
        steps = replace(self._steps, first=np.pad(self._steps.first, (0, len(nodes)), "edge"))
        return Network(replace(self.adjacency, nodes=more, steps=steps), self._linked)


_loaded: WeakKeyDictionary[Store, tuple[Version, Network]] = WeakKeyDictionary()


def network_of(store: Store) -> Network:
    """The server is asked each time whether it has changed."""
    version, network = _loaded.get(store, (Version("", EMPTY), Network(EMPTY)))
    if newer := read_adjacency(store, version):
        version, network = _loaded[store] = newer, Network(newer.adjacency)
    return network
