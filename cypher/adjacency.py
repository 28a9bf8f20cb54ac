"""Keeps a workspace's packed adjacency in a note. It is true of every owner that is not dirty."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from cypher.query_files import query_text
from cypher.splice import PROPERTIES, spliced
from cypher.store import Store
from graph_model.adjacency import CONFIDENCES, EMPTY, LAYOUT, Adjacency, packed, unpacked
from graph_model.content import digest_of
from graph_model.graph import Edge, Graph, Node

if TYPE_CHECKING:
    from cypher.writer import Writer


class Version(NamedTuple):
    digest: str  # Empty for one that is not stored.
    adjacency: Adjacency


def update_adjacency(
    writer: "Writer", owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> None:
    """Make these all that the owners have. Call it while they are dirty, so that a crash heals it too."""
    store = writer.store
    if _are_all(store, owners):
        old = EMPTY  # So a rebuild trusts nothing that is stored.
    elif rows := store.rows("impact/adjacency", layout=LAYOUT, known=""):
        if not owners:
            return
        old = unpacked(rows[0]["data"])
    else:
        old = _from_stored_graph(store)
    data = packed(spliced(old, owners, nodes, edges))
    writer.write(query_text("writer/set_adjacency"), layout=LAYOUT, digest=digest_of(data), data=data)


def read_adjacency(store: Store, known: str = "") -> Version | None:
    """None while its digest is the known one."""
    rows = store.rows("impact/adjacency", layout=LAYOUT, known=known)
    if not rows:
        return Version("", _from_stored_graph(store))
    data = rows[0]["data"]
    # The digest is not taken from the server, where an update may come between two properties.
    return None if data is None else Version(digest_of(data), unpacked(data))


def has_adjacency_of(store: Store, graph: Graph) -> bool:
    stored = read_adjacency(store)
    clean = spliced(EMPTY, (), list(graph.nodes.values()), list(graph.edges.values()))
    return stored is not None and packed(stored.adjacency) == packed(clean)


def _are_all(store: Store, owners: Collection[str]) -> bool:
    """Counting is quicker, and settles it for a small update."""
    return store.rows("store/owner_count")[0]["owners"] <= len(owners) and not store.digests().keys() - owners


def _from_stored_graph(store: Store) -> Adjacency:
    """The slow way, for a workspace whose first ingest is unfinished, or that another release stored."""
    from graph_model.schema.manual import NODES

    labels = [node.label for node in NODES]  # A user may have added others.
    nodes = [
        Node(row["id"], row["label"], row["owner"], dict(row["properties"]))
        for row in store.rows("impact/all_nodes", labels=labels, keys=list(PROPERTIES))
    ]
    edges = [
        Edge(row["source"], type, target, {"confidence": confidence, "line": line})
        for row in store.rows("impact/all_edges", confidences=list(CONFIDENCES))
        for type, target, confidence, line in row["edges"]
    ]
    return spliced(EMPTY, (), nodes, edges)
