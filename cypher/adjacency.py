"""Keeps a workspace's packed adjacency in a note. It is true of every owner that is not dirty.

Packing costs as much as the workspace is large, so a small update adds a patch, which readers splice in.
"""

import json
import secrets
import zlib
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cypher.query_files import query_text
from cypher.splice import PROPERTIES, spliced
from cypher.store import Store
from graph_model.adjacency import CONFIDENCES, EMPTY, LAYOUT, Adjacency, packed, unpacked
from graph_model.content import digest_of
from graph_model.graph import Edge, Graph, Node

if TYPE_CHECKING:
    from cypher.segments import Segments
    from cypher.writer import Writer


_EDGE_PROPERTIES = ("confidence", "line", "whole")
_MOST_PATCHES = 128
_MOST_NODES_IN_A_PATCH = 5_000


class Version(NamedTuple):
    digest: str  # Empty for one that is not stored.
    adjacency: Adjacency
    segments: "Segments | None" = None  # Of a published workspace.
    base: str = ""  # The digest of the packed one that its patches were spliced into.


def set_adjacency(writer: "Writer", nodes: Sequence[Node], edges: Sequence[Edge]) -> None:
    """Of a whole graph. Call it while its owners are dirty, so that a crash heals it too."""
    _store(writer, spliced(EMPTY, (), nodes, edges))


def update_adjacency(
    writer: "Writer", owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> None:
    """Make these all that the owners have. Call it while they are dirty."""
    if not owners and writer.store.rows("impact/adjacency", layout=LAYOUT, known=None, base=None):
        return
    if len(nodes) <= _MOST_NODES_IN_A_PATCH:
        data = _patch(owners, nodes, edges)
        patch = {"data": data, "size": len(data), "version": secrets.token_hex(16)}
        if writer.write(query_text("writer/patch_adjacency"), layout=LAYOUT, most=_MOST_PATCHES, **patch):
            return
    old = read_adjacency(writer.store)
    assert old is not None
    _store(writer, spliced(old.adjacency, owners, nodes, edges))


def read_adjacency(store: Store, earlier: Version | None = None) -> Version | None:
    """None while it is the earlier one."""
    known, base = (earlier.digest, earlier.base) if earlier else ("", "")
    rows = store.rows("impact/adjacency", layout=LAYOUT, known=known, base=base)
    if not rows and (record := store.record()) and record.published:
        from cypher.segments import read_segments

        # While a job writes, what was read before it stays. What is read now may have a part of its work.
        whole = str(record.ingested_at)
        version = whole if record.finished else f"{whole} and a part"
        if known in (whole, version):
            return None
        segments = read_segments(store, record.roots, earlier.segments if earlier else None)
        return Version(version, segments.union.adjacency, segments)
    if not rows:
        return Version("", _from_stored_graph(store))
    if (data := rows[0]["data"]) is not None:
        # The digest is not taken from the server, where an update may come between two properties.
        earlier = Version(digest_of(data), unpacked(data), base=digest_of(data))
    elif earlier is None:
        return None
    patches = {version: patch for base, version, patch in rows[0]["patches"] if base == earlier.base}
    versions = [earlier.base, *patches]
    if earlier.digest not in versions:  # The same bytes were packed anew, and its patches dropped.
        return read_adjacency(store)
    later = [patches[version] for version in versions[versions.index(earlier.digest) + 1 :]]
    if None in later:  # It was packed anew, and patched, during the query.
        return read_adjacency(store)
    if later:
        return earlier._replace(digest=versions[-1], adjacency=_patched(earlier.adjacency, later))
    return None if data is None else earlier


def has_adjacency_of(store: Store, graph: Graph) -> bool:
    stored = read_adjacency(store)
    clean = spliced(EMPTY, (), list(graph.nodes.values()), list(graph.edges.values()))
    return stored is not None and packed(stored.adjacency) == packed(clean)


def _store(writer: "Writer", adjacency: Adjacency) -> None:
    data = packed(adjacency)
    statement = query_text("writer/set_adjacency")
    writer.write(statement, layout=LAYOUT, digest=digest_of(data), data=data, size=len(data))


def _patch(owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]) -> bytes:
    """Each owner's nodes and edges, with only the properties that are packed."""
    shares: dict[str, tuple[list[object], list[object]]] = {owner: ([], []) for owner in owners}
    owner_of = {node.id: node.owner for node in nodes}
    for node in nodes:
        properties = {name: node.properties[name] for name in PROPERTIES if name in node.properties}
        shares[node.owner][0].append((node.id, node.label, node.owner, properties))
    for edge in edges:
        properties = {name: edge.properties[name] for name in _EDGE_PROPERTIES if name in edge.properties}
        shares[owner_of[edge.source]][1].append((edge.source, edge.type, edge.target, properties))
    return zlib.compress(json.dumps(shares).encode(), 1)  # msgspec refuses half a surrogate pair.


def _patched(adjacency: Adjacency, patches: Iterable[bytes]) -> Adjacency:
    shares: dict[str, Any] = {}
    for patch in patches:
        shares |= json.loads(zlib.decompress(patch))
    nodes = [Node(*fields) for own_nodes, _ in shares.values() for fields in own_nodes]
    edges = [Edge(*fields) for _, own_edges in shares.values() for fields in own_edges]
    return spliced(adjacency, shares, nodes, edges)


def _from_stored_graph(store: Store) -> Adjacency:
    """The slow way, for a workspace whose first ingest is unfinished, or that another release stored."""
    from graph_model.schema.manual import NODES

    labels = [node.label for node in NODES]  # A user may have added others.
    nodes = [
        Node(row["id"], row["label"], row["owner"], dict(row["properties"]))
        for row in store.rows("impact/all_nodes", labels=labels, keys=list(PROPERTIES))
    ]
    edges = [
        Edge(row["source"], type, target, {"confidence": confidence, "line": line, "whole": whole})
        for row in store.rows("impact/all_edges", confidences=list(CONFIDENCES))
        for type, target, confidence, line, whole in row["edges"]
    ]
    return spliced(EMPTY, (), nodes, edges)
