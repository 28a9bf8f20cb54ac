"""Changes to a snapshot, kept by owner."""

from collections.abc import Mapping, MutableMapping
from typing import TypeVar

import msgspec

from graph_model.graph import Edge, EdgeKey, Graph, Node
from graph_model.snapshot import Snapshot
from graph_model.versions import changed_keys

_K = TypeVar("_K")
_V = TypeVar("_V")


class Patch(msgspec.Struct):
    """The changes to one owner's share. None stands for what is removed."""

    nodes: dict[str, Node | None] = {}
    edges: dict[EdgeKey, Edge | None] = {}

    def applied_to(self, share: Graph) -> Graph:
        patched = Graph()
        patched.nodes, patched.edges = _merged(share.nodes, self.nodes), _merged(share.edges, self.edges)
        return patched


class Layer:
    """Patches over a snapshot. As both change, only the shares that they changed are made again."""

    def __init__(self) -> None:
        self._base = self._patched = Snapshot()
        self._patches: Mapping[str, Patch] = {}

    def update(self, base: Snapshot, patches: Mapping[str, Patch]) -> Snapshot:
        owners = base.replaced_since(self._base) | changed_keys(self._patches, patches)
        shares = {owner: base.share(owner) for owner in sorted(owners)}
        shares.update(
            (owner, patches[owner].applied_to(shares[owner])) for owner in owners if owner in patches
        )
        self._base, self._patches, self._patched = base, patches, self._patched.replaced(shares)
        return self._patched


def _merged(items: MutableMapping[_K, _V], changes: Mapping[_K, _V | None]) -> MutableMapping[_K, _V]:
    if not changes:
        return items
    return {key: value for key, value in {**items, **changes}.items() if value is not None}
