"""The difference between a graph and what is stored, owner by owner."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from cypher.writer import Known
from graph_model.content import digest_of
from graph_model.graph import Edge, Graph, Node

_ENCODER = msgspec.msgpack.Encoder(order="deterministic", enc_hook=str)  # For a subclass of str.


class Plan(NamedTuple):
    digests: dict[str, str]  # Of the owners to write.
    removed: set[str]
    nodes: list[Node]
    edges: list[Edge]

    @property
    def owners(self) -> set[str]:
        return self.removed.union(self.digests)


class Share(msgspec.Struct):
    """What belongs to one owner."""

    nodes: list[Node] = []
    edges: list[Edge] = []


def shares_of(graph: Graph) -> dict[str, Share]:
    shares: dict[str, Share] = defaultdict(Share)
    for node in graph.nodes.values():
        shares[node.owner].nodes.append(node)
    for edge in graph.edges.values():
        shares[graph.nodes[edge.source].owner].edges.append(edge)
    return dict(shares)


def plan(shares: Mapping[str, Share], stored: Mapping[str, str]) -> Plan:
    """`stored` has the digests of the owners in question. One that has no share is removed."""
    digests = {owner: _digest(share) for owner, share in shares.items()}
    changed = {owner: digest for owner, digest in digests.items() if stored.get(owner) != digest}
    return Plan(
        changed,
        stored.keys() - shares.keys(),
        [node for owner in changed for node in shares[owner].nodes],
        [edge for owner in changed for edge in shares[owner].edges],
    )


def known_of(earlier: Mapping[str, Share], later: Mapping[str, Share], stored: Mapping[str, str]) -> Known:
    """An earlier share counts only if its digest is the stored one."""
    nodes: dict[str, Node] = {}
    keep_edges: set[str] = set()
    for owner, share in earlier.items():
        if owner in later and _digest(share) == stored.get(owner):
            nodes.update((node.id, node) for node in share.nodes)
            old_edges, new_edges = _edges_by_source(share), _edges_by_source(later[owner])
            keep_edges.update(id for id, edges in new_edges.items() if old_edges.get(id) == edges)
    return Known(nodes, keep_edges)


def _edges_by_source(share: Share) -> dict[str, list[Edge]]:
    edges: dict[str, list[Edge]] = {node.id: [] for node in share.nodes}
    for edge in share.edges:
        edges[edge.source].append(edge)
    return edges


def _digest(share: Share) -> str:
    """The order in which the linker came upon them does not count."""
    items = [*share.nodes, *share.edges]
    try:
        encoded = list(map(_ENCODER.encode, items))
    except (OverflowError, UnicodeEncodeError):  # An integer over 64 bits, or half a surrogate pair.
        encoded = [ascii(item).encode() for item in items]
    return digest_of(b"".join(sorted(encoded)))
