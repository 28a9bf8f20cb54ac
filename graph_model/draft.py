"""A graph that can be changed at will, and that keeps its changes apart from the snapshot under it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Set
from itertools import chain
from typing import Any, TypeVar

import msgspec

from graph_model.graph import SOURCE, Edge, EdgeKey, Graph, Node
from graph_model.patches import Patch
from graph_model.snapshot import Snapshot

_K = TypeVar("_K")
_V = TypeVar("_V")


class _Lookups(msgspec.Struct):
    """Of nodes, or of edges."""

    tested: set[Any] = set()  # The keys whose presence was asked for.
    read: set[Any] = set()  # Those of them whose value was.
    is_listed: bool = False

    def seen_in(self, items: Mapping[Any, object]) -> object:
        if self.is_listed:
            return list(items.items())
        return {key: items[key] if key in self.read else None for key in self.tested.intersection(items)}


class DraftReads:
    """All that the work on a draft has learned of the snapshot under it."""

    def __init__(self) -> None:
        self.nodes, self.edges = _Lookups(), _Lookups()
        self.roles: set[str] = set()  # The ids of the nodes whose role was asked for.
        self.file_roles: set[str] = set()  # The roles whose files were listed.
        self.labels: set[str] = set()
        self.owners: set[str] = set()
        self.edge_parts: dict[int, set[str]] = defaultdict(set)

    def differ(self, old: Snapshot, new: Snapshot) -> bool:
        return any(
            self._seen_in(old.share(owner)) != self._seen_in(new.share(owner))
            for owner in new.replaced_since(old)
        )

    def _seen_in(self, share: Graph) -> object:
        return (
            self.nodes.seen_in(share.nodes),
            self.edges.seen_in(share.edges),
            {id: share.role_of(id) for id in self.roles.intersection(share.nodes)},
            {role: share.files_of_role(role) for role in self.file_roles},
            [
                id
                for id, node in share.nodes.items()
                if node.label in self.labels or node.owner in self.owners
            ],
            [list(share.edges_with(part, wanted).items()) for part, wanted in self.edge_parts.items()],
        )


class Draft(Graph):
    """A node or an edge of the snapshot is copied when it is first looked up, so it may be changed in place.

    A pass over all values therefore copies them all. `labelled` and the `edges_` methods spare that, and the
    edges that they give must not be changed.
    """

    def __init__(self, base: Snapshot) -> None:
        self._base = base
        self.reads = reads = DraftReads()
        self.nodes: _Overlay[str, Node] = _Overlay(base.nodes, base.ordered_ids, _copy_of_node, reads.nodes)
        self.edges: _Overlay[EdgeKey, Edge] = _Overlay(
            base.edges, base.edges.__iter__, _copy_of_edge, reads.edges
        )
        self._added: dict[str, list[str]] = defaultdict(list)  # The ids of new nodes, by owner.

    def add_node(self, label: str, id: str, owner: str, name: str, **properties: Any) -> Node:
        if id not in self.nodes:
            self._added[owner].append(id)
        return super().add_node(label, id, owner, name, **properties)

    def role_of(self, id: str) -> str:
        if id in self.nodes.own or id in self.nodes.removed:
            return super().role_of(id)
        self.reads.roles.add(id)
        return self._base.role_of(id)

    def labelled(self, label: str) -> list[Node]:
        self.reads.labels.add(label)
        added = (node for node in self.nodes.own.values() if node.label == label)
        return self._present(node.id for node in chain(self._base.labelled(label), added))

    def files_of_role(self, role: str) -> list[str]:
        self.reads.file_roles.add(role)
        return self._base.files_of_role(role)

    def owned_by(self, owner: str) -> list[Node]:
        self.reads.owners.add(owner)
        return self._present(chain(self._base.share(owner).nodes, self._added.get(owner, ())))

    def edges_with(self, part: int, wanted: Set[str]) -> dict[EdgeKey, Edge]:
        self.reads.edge_parts[part].update(wanted)
        edges = self._base.edges_with(part, wanted)
        for key in self.edges.removed:
            edges.pop(key, None)
        edges.update((key, edge) for key, edge in self.edges.own.items() if key[part] in wanted)
        return edges

    def patches(self) -> dict[str, Patch]:
        """By owner. An edge whose source is no node has no owner, and is left out."""
        patches: dict[str, Patch] = defaultdict(Patch)
        based, own = self._base.nodes, self.nodes.own
        for id, node in self.nodes.changes():
            patches[(node or based[id]).owner].nodes[id] = node
        for key, edge in self.edges.changes():
            self.reads.nodes.tested.add(key[SOURCE])
            if source := own.get(key[SOURCE]) or based.get(key[SOURCE]):
                patches[source.owner].edges[key] = edge
        return dict(patches)

    def snapshot(self) -> Snapshot:
        shares = {owner: patch.applied_to(self._base.share(owner)) for owner, patch in self.patches().items()}
        return self._base.replaced(shares)

    def _present(self, ids: Iterator[str]) -> list[Node]:
        return [self.nodes[id] for id in dict.fromkeys(ids) if id in self.nodes]


class _Overlay(MutableMapping[_K, _V]):
    def __init__(
        self,
        base: Mapping[_K, _V],
        base_keys: Callable[[], Iterator[_K]],
        copy: Callable[[_V], _V],
        lookups: _Lookups,
    ) -> None:
        self.own: dict[_K, _V] = {}  # What was added, and the copies.
        self.removed: set[_K] = set()  # Of the base's keys.
        self._base = base
        self._base_keys = base_keys
        self._copy = copy
        self._lookups = lookups

    def changes(self) -> Iterator[tuple[_K, _V | None]]:
        base = self._base
        yield from ((key, value) for key, value in self.own.items() if key not in base or value != base[key])
        yield from ((key, None) for key in self.removed)

    def get(self, key: _K, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __contains__(self, key: object) -> bool:
        if key in self.own:
            return True
        self._lookups.tested.add(key)
        return key in self._base and key not in self.removed

    def __getitem__(self, key: _K) -> _V:
        if key not in self.own:
            if key not in self:
                raise KeyError(key)
            self._lookups.read.add(key)
            self.own[key] = self._copy(self._base[key])
        return self.own[key]

    def __setitem__(self, key: _K, value: _V) -> None:
        self._lookups.tested.add(key)
        self._lookups.read.add(key)  # `changes` compares it with the base's.
        self.own[key] = value
        self.removed.discard(key)

    def __delitem__(self, key: _K) -> None:
        if key not in self:
            raise KeyError(key)
        self.own.pop(key, None)
        if key in self._base:
            self.removed.add(key)

    def __iter__(self) -> Iterator[_K]:
        self._lookups.is_listed = True
        yield from (key for key in self._base_keys() if key not in self.removed)
        yield from [key for key in self.own if key not in self._base]

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _copy_of_node(node: Node) -> Node:
    return Node(node.id, node.label, node.owner, node.properties.copy())


def _copy_of_edge(edge: Edge) -> Edge:
    return Edge(edge.source, edge.type, edge.target, edge.properties.copy())
