"""The graph that linking produces, held in memory."""

from collections.abc import Sequence
from itertools import compress
from operator import is_not, ne
from typing import Literal, cast

import msgspec

from graph_model.place import Place

Confidence = Literal["exact", "inferred", "ambiguous", "observed"]
Property = str | int | float | bool | list[str] | list[int] | list[float]
EdgeKey = tuple[str, str, str, str]  # Its source, type and target, and what keeps it apart from its like.


class Node(msgspec.Struct, gc=False):
    id: str
    label: str
    owner: str  # The id of the file or environment it is rewritten with. A shared node owns itself.
    properties: dict[str, Property]


class Edge(msgspec.Struct, gc=False):
    """An edge belongs to the owner of its source."""

    source: str
    type: str
    target: str
    properties: dict[str, Property]


class Graph:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.edges: dict[EdgeKey, Edge] = {}

    def add_node(self, label: str, id: str, owner: str, name: str, **properties: Property | None) -> Node:
        """Add a node, or return the one that already has this id. Properties that are None are left out."""
        if id not in self.nodes:
            self.nodes[id] = Node(id, label, owner, _present({"name": name, **properties}))
        return self.nodes[id]

    def add_edge(
        self,
        source: str,
        type: str,
        target: str,
        confidence: Confidence = "exact",
        *,
        distinct: str = "",
        **properties: Property | None,
    ) -> Edge:
        """Keep one edge of a type between two nodes: the surest, and of those the first.

        Edges that must stand side by side, such as one for each environment, differ in `distinct`.
        """
        key = (source, type, target, distinct)
        known = self.edges.get(key)
        if known is None or _DOUBT[confidence] < _doubt(known):
            known = Edge(source, type, target, _present({"confidence": confidence, **properties}))
            self.edges[key] = known
        return known

    def add_use(
        self, source: str, type: str, target: str, confidence: Confidence, lines: Sequence[int]
    ) -> None:
        """An edge from code, which keeps the lines of all the uses that it stands for."""
        key = (source, type, target, "")
        known = self.edges.get(key)
        properties: dict[str, Property] = {"confidence": confidence, "line": lines[0]}
        if known is not None:
            if _doubt(known) <= _DOUBT[confidence]:
                properties = known.properties.copy()  # A graph may share its edges with the next.
            lines = [*lines, *lines_of(known)]
        if len(lines) > 1 and len(distinct := set(lines)) > 1:
            properties["lines"] = sorted(distinct)
        self.edges[key] = Edge(source, type, target, properties)

    def add_edges_of(self, other: "Graph") -> None:
        for key, edge in other.edges.items():
            known = self.edges.get(key)
            if known is None or _doubt(edge) < _doubt(known):
                self.edges[key] = edge

    def update_edge(self, key: EdgeKey, **properties: Property) -> None:
        """Puts a changed copy in its place, since a graph may share its edges with the next."""
        edge = self.edges[key]
        self.edges[key] = Edge(edge.source, edge.type, edge.target, edge.properties | properties)


def lines_of(edge: Edge) -> list[int]:
    properties = edge.properties
    return cast(list[int], properties.get("lines") or ([properties["line"]] if "line" in properties else []))


def changed_owners(old: Graph, new: Graph) -> set[str]:
    earlier_node = old.nodes.get
    nodes = list(compress(new.nodes.values(), map(ne, new.nodes.values(), map(earlier_node, new.nodes))))
    unshared = compress(new.edges, map(is_not, new.edges.values(), map(old.edges.get, new.edges)))
    edges = [key for key in unshared if old.edges.get(key) != new.edges[key]]
    owners = {node.owner for node in nodes} | {new.nodes[key[0]].owner for key in edges}
    owners.update(was.owner for node in nodes if (was := earlier_node(node.id)))
    if len(old.nodes) + sum(node.id not in old.nodes for node in nodes) != len(new.nodes):
        owners.update(node.owner for id, node in old.nodes.items() if id not in new.nodes)
    if len(old.edges) + sum(key not in old.edges for key in edges) != len(new.edges):
        owners.update(old.nodes[key[0]].owner for key in old.edges if key not in new.edges)
    return owners


def _doubt(edge: Edge) -> int:
    return _DOUBT[str(edge.properties["confidence"])]


_DOUBT = {"observed": 0, "exact": 1, "inferred": 2, "ambiguous": 3}


def _present(properties: dict[str, Property | None]) -> dict[str, Property]:
    return {name: value for name, value in properties.items() if value is not None}


def located(place: Place) -> dict[str, Property | None]:
    """The properties that say where a node or an edge was written."""
    return {"repo": place.repo, "path": place.path, "line": place.line or None}
