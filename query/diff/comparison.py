"""The graphs before and after a change, and what differs between them. Each check reads one of these."""

from collections.abc import Iterator
from functools import cache, cached_property

from graph_model.graph import Edge, Graph, Node
from graph_model.ids import file_id
from graph_model.occurrences import Lookups
from graph_model.place import Place
from graph_model.secrets import redact_file
from query.diff.answer import User
from query.diff.edits import Edits
from query.diff.version import Version, text, title

_LONGEST_SOURCE = 200


class Comparison:
    def __init__(self, before: Version, after: Version, lookups: Lookups) -> None:
        """The lookups are of the code after the change."""
        self.before = before
        self.after = after
        self.lookups = lookups
        self.edits = Edits(before.tree, after.tree)
        self._old_nodes, self._new_nodes = _differing_nodes(before, after), _differing_nodes(after, before)
        self._old_edges, self._new_edges = _differing_edges(before, after), _differing_edges(after, before)
        self._redacted = cache(lambda file: redact_file(file, after.tree.text(file)).split("\n"))

    def removed(self, label: str) -> list[Node]:
        return [node for node in self._old_nodes.get(label, ()) if node.id not in self.after.nodes]

    def added(self, label: str) -> list[Node]:
        return [node for node in self._new_nodes.get(label, ()) if node.id not in self.before.nodes]

    def changed(self, label: str) -> list[tuple[Node, Node]]:
        """Before and after. A node that only moved to another line is among them."""
        nodes = self._old_nodes.get(label, ())
        return [(node, self.after.nodes[node.id]) for node in nodes if node.id in self.after.nodes]

    def lost(self, *types: str) -> list[Edge]:
        """The edges whose two ends are no longer joined in that way."""
        return _unmatched(self._old_edges, self.after, types)

    def gained(self, *types: str) -> list[Edge]:
        return _unmatched(self._new_edges, self.before, types)

    def earlier_edges(self, *types: str) -> list[Edge]:
        """Those that were lost or changed, as they were."""
        return [edge for type in types for edge in self._old_edges.get(type, ())]

    def later_edges(self, *types: str) -> list[Edge]:
        """Those that were gained or changed, as they are."""
        return [edge for type in types for edge in self._new_edges.get(type, ())]

    def new_targets(self, place: Place, *types: str) -> list[Node]:
        """What a line leads to now, among the edges that were gained or changed."""
        edges = self._new_edges_by_line.get(place, ())
        return [self.after.nodes[edge.target] for edge in edges if edge.type in types]

    def kept_places(self, edge: Edge) -> Iterator[Place]:
        """Where the unedited lines of an earlier edge are now."""
        return filter(None, map(self.edits.kept, self.before.places(edge)))

    def user(self, place: Place, is_sure: bool = True) -> User:
        code, source = self.after.code_at(place), None
        if place.line and place.file in self.after.facts:
            source = "".join(self._redacted(place.file)[place.line - 1 : place.line]).strip()[
                :_LONGEST_SOURCE
            ]
        return User(
            place.repo,
            place.path,
            place.line or None,
            code.id if code else file_id(place.file),
            title(code) if code else place.path,
            "error" if is_sure else "warning",
            source,
            sorted({text(service, "name") for service in self.after.services(place.file)}),
        )

    @cached_property
    def _new_edges_by_line(self) -> dict[Place, list[Edge]]:
        by_line: dict[Place, list[Edge]] = {}
        for edge in self.later_edges(*self._new_edges):
            for place in self.after.places(edge):
                by_line.setdefault(place, []).append(edge)
        return by_line


def _replaced_shares(version: Version, other: Version) -> Iterator[Graph]:
    return map(version.graph.share, version.graph.replaced_since(other.graph))


def _differing_nodes(version: Version, other: Version) -> dict[str, list[Node]]:
    groups: dict[str, list[Node]] = {}
    nodes = (node for share in _replaced_shares(version, other) for node in share.nodes.values())
    for node in (node for node in nodes if other.nodes.get(node.id) != node):
        groups.setdefault(node.label, []).append(node)
    return {label: sorted(nodes, key=lambda node: node.id) for label, nodes in groups.items()}


def _differing_edges(version: Version, other: Version) -> dict[str, list[Edge]]:
    groups: dict[str, list[Edge]] = {}
    edges = {key: edge for share in _replaced_shares(version, other) for key, edge in share.edges.items()}
    for key in sorted(key for key, edge in edges.items() if other.graph.edges.get(key) != edge):
        groups.setdefault(key[1], []).append(edges[key])
    return groups


def _unmatched(edges: dict[str, list[Edge]], other: Version, types: tuple[str, ...]) -> list[Edge]:
    return [
        edge
        for type in types
        for edge in edges.get(type, ())
        if (edge.source, type, edge.target, "") not in other.graph.edges
        and all(twin.target != edge.target for twin in other.outgoing(edge.source, type))
    ]
