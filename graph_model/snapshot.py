"""A graph that never changes. Its next version shares with it every owner that stayed the same."""

from collections import defaultdict
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Set, ValuesView
from functools import cached_property
from itertools import chain

from graph_model.graph import SOURCE, TARGET, TYPE, Edge, EdgeKey, Graph, Node
from graph_model.versions import as_dict, changed_keys, revised

_NOTHING = Graph()


class Snapshot(Graph):
    """It is kept as a share for each owner: the owner's nodes, and the edges that start at them.

    A search for nodes or edges looks only at the shares that may have some, in the order of their owners.
    """

    def __init__(self, shares: Mapping[str, Graph] = {}, nodes: Mapping[str, Node] = {}) -> None:
        self.shares = shares
        self.nodes, self.edges = nodes, _Edges(nodes, shares)  # type: ignore[assignment]
        self._by_kind = _OwnerIndex(_labels_and_types)
        self._by_target = _OwnerIndex(lambda share: {key[TARGET] for key in share.edges})

    @staticmethod
    def of(graph: Graph) -> "Snapshot":
        if isinstance(graph, Snapshot):
            return graph
        shares: dict[str, Graph] = defaultdict(Graph)
        for id, node in graph.nodes.items():
            shares[node.owner].nodes[id] = node
        for key, edge in graph.edges.items():
            shares[graph.nodes[edge.source].owner].edges[key] = edge
        return Snapshot().replaced(shares)

    def replaced(self, shares: Mapping[str, Graph]) -> "Snapshot":
        """The next version. An owner whose share has no node is left out of it."""
        if not shares:
            return self
        nodes: dict[str, Node] = {}
        dropped: list[str] = []
        for owner, share in shares.items():
            nodes.update(share.nodes)
            dropped += self.share(owner).nodes.keys() - share.nodes.keys()
        present = {owner: share for owner, share in shares.items() if share.nodes}
        later = Snapshot(revised(self.shares, present, shares), revised(self.nodes, nodes, dropped))
        later._by_kind, later._by_target = self._by_kind, self._by_target
        return later

    def share(self, owner: str) -> Graph:
        return self.shares.get(owner, _NOTHING)

    def replaced_since(self, earlier: "Snapshot") -> set[str]:
        """The owners that came, went or have another share, though perhaps an equal one."""
        return changed_keys(earlier.shares, self.shares)

    def ordered_ids(self) -> Iterator[str]:
        """The order of `nodes` depends on the versions before this one, and this does not."""
        return chain.from_iterable(self.shares[owner].nodes for owner in sorted(self.shares))

    def labelled(self, label: str) -> list[Node]:
        shares = self._in_order(self._owners_by_kind.get(label, ()))
        return [node for share in shares for node in share.labelled(label)]

    def _files(self) -> list[Node]:
        return [self.nodes[owner] for owner in self.shares if owner.startswith("file:")]

    def owned_by(self, owner: str) -> list[Node]:
        return list(self.share(owner).nodes.values())

    def edges_with(self, part: int, wanted: Set[str]) -> dict[EdgeKey, Edge]:
        if part == SOURCE:
            owners = {self.nodes[id].owner for id in wanted if id in self.nodes}
        else:
            index = self._owners_by_kind if part == TYPE else self._owners_by_target
            owners = {owner for key in wanted for owner in index.get(key, ())}
        edges = chain.from_iterable(share.edges.items() for share in self._in_order(owners))
        return {key: edge for key, edge in edges if key[part] in wanted}

    @cached_property
    def _owners_by_kind(self) -> Mapping[str, Set[str]]:
        return self._by_kind.including(self.shares)

    @cached_property
    def _owners_by_target(self) -> Mapping[str, Set[str]]:
        return self._by_target.including(self.shares)

    def _in_order(self, owners: Iterable[str]) -> Iterator[Graph]:
        return map(self.share, sorted(owners))


class _Edges(Mapping[EdgeKey, Edge]):
    def __init__(self, nodes: Mapping[str, Node], shares: Mapping[str, Graph]) -> None:
        self._nodes = nodes
        self._shares = shares

    def __getitem__(self, key: EdgeKey) -> Edge:
        return self._shares[self._nodes[key[SOURCE]].owner].edges[key]

    def __contains__(self, key: object) -> bool:
        source = self._nodes.get(key[SOURCE])  # type: ignore[index]
        return source is not None and key in self._shares[source.owner].edges

    def __iter__(self) -> Iterator[EdgeKey]:
        return chain.from_iterable(self._shares[owner].edges for owner in sorted(self._shares))

    def items(self) -> ItemsView[EdgeKey, Edge]:
        return self._gathered().items()

    def values(self) -> ValuesView[Edge]:
        return self._gathered().values()

    def _gathered(self) -> dict[EdgeKey, Edge]:
        """Many times quicker than looking each up."""
        edges: dict[EdgeKey, Edge] = {}
        shares = as_dict(self._shares)
        for owner in sorted(shares):
            edges.update(shares[owner].edges)
        return edges

    def __len__(self) -> int:
        return sum(len(share.edges) for share in self._shares.values())


class _OwnerIndex:
    """The owners that have or once had each key. All versions share it, and it catches up when asked."""

    def __init__(self, keys_of: Callable[[Graph], Set[str]]) -> None:
        self._keys_of = keys_of
        self._indexed: Mapping[str, Graph] = {}
        self._owners: dict[str, set[str]] = defaultdict(set)

    def including(self, shares: Mapping[str, Graph]) -> Mapping[str, Set[str]]:
        for owner in changed_keys(self._indexed, shares):
            for key in self._keys_of(shares.get(owner, _NOTHING)):
                self._owners[key].add(owner)
        self._indexed = shares
        return self._owners


def _labels_and_types(share: Graph) -> set[str]:
    return {node.label for node in share.nodes.values()} | {key[TYPE] for key in share.edges}


def changed_owners(earlier: Graph, later: Graph) -> set[str]:
    old, new = Snapshot.of(earlier), Snapshot.of(later)
    pairs = ((owner, old.share(owner), new.share(owner)) for owner in new.replaced_since(old))
    return {owner for owner, was, now in pairs if was.nodes != now.nodes or was.edges != now.edges}
