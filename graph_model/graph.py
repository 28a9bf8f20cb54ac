"""The graph that linking produces, held in memory."""

from collections.abc import Mapping, MutableMapping, Sequence, Set
from typing import Literal, cast

import msgspec

from graph_model.place import Place

Confidence = Literal["exact", "inferred", "ambiguous", "observed"]
Property = str | int | float | bool | list[str] | list[int] | list[float]
EdgeKey = tuple[str, str, str, str]  # Its source, type and target, and what keeps it apart from its like.
SOURCE, TYPE, TARGET = range(3)  # The parts of that key.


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
        self.nodes: MutableMapping[str, Node] = {}
        self.edges: MutableMapping[EdgeKey, Edge] = {}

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

    def add_edges(self, edges: Mapping[EdgeKey, Edge]) -> None:
        for key, edge in edges.items():
            known = self.edges.get(key)
            if known is None or _doubt(edge) < _doubt(known):
                self.edges[key] = Edge(edge.source, edge.type, edge.target, edge.properties.copy())

    def update_edge(self, key: EdgeKey, **properties: Property) -> None:
        """Puts a changed copy in its place."""
        edge = self.edges[key]
        self.edges[key] = Edge(edge.source, edge.type, edge.target, edge.properties | properties)

    def role_of(self, id: str) -> str:
        """Empty if there is no such node. To a `Draft`, the rest of the node stays unread."""
        return str(node.properties.get("role", "")) if (node := self.nodes.get(id)) else ""

    # A `Snapshot` and a `Draft` answer these without a pass over the whole graph.

    def labelled(self, label: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.label == label]

    def files_of_role(self, role: str) -> list[str]:
        """Their keys."""
        files = (node.properties for node in self._files() if node.properties["role"] == role)
        return sorted(f"{file['repo']}/{file['path']}" for file in files)

    def _files(self) -> list[Node]:
        return self.labelled("File")

    def owned_by(self, owner: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.owner == owner]

    def edges_with(self, part: int, wanted: Set[str]) -> dict[EdgeKey, Edge]:
        return {key: edge for key, edge in self.edges.items() if key[part] in wanted}

    def edges_from(self, *sources: str) -> list[Edge]:
        return list(self.edges_with(SOURCE, set(sources)).values())

    def edges_of_type(self, *types: str) -> list[Edge]:
        return list(self.edges_with(TYPE, set(types)).values())

    def edges_to(self, *targets: str) -> list[Edge]:
        return list(self.edges_with(TARGET, set(targets)).values())


def lines_of(edge: Edge) -> list[int]:
    properties = edge.properties
    return cast(list[int], properties.get("lines") or ([properties["line"]] if "line" in properties else []))


def _doubt(edge: Edge) -> int:
    return _DOUBT[str(edge.properties["confidence"])]


_DOUBT = {"observed": 0, "exact": 1, "inferred": 2, "ambiguous": 3}


def _present(properties: dict[str, Property | None]) -> dict[str, Property]:
    return {name: value for name, value in properties.items() if value is not None}


def located(place: Place) -> dict[str, Property | None]:
    """The properties that say where a node or an edge was written."""
    return {"repo": place.repo, "path": place.path, "line": place.line or None}
