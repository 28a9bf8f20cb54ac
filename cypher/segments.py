"""The adjacency of a published workspace, in one segment for each home. No publisher reads the others.

A segment has a stub in the place of each node elsewhere that one of its edges ends at. Readers put the
segments together.
"""

import secrets
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from cypher.query_files import query_text
from cypher.repositories import Repositories
from cypher.splice import owner_hash, spliced
from cypher.storable import index_keys
from cypher.store import Store
from cypher.union import STUB, ClaimedTwiceError, Union, united
from cypher.writer import Writer
from graph_model.adjacency import EMPTY, LAYOUT, Adjacency, numbers_of, packed, unpacked
from graph_model.graph import Edge, Node


class Segments(NamedTuple):
    """What a reader has of them."""

    union: Union = Union()
    versions: Mapping[str, str] = {}  # By home.


def update_segment(
    writer: Writer, home: str, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> None:
    """In place of all that these owners had. Edges of others are added. Call it while all are dirty."""
    segment = segment_with(_segment(writer.store, home, owners), owners, nodes, edges)
    statement = query_text("published/set_segment")
    writer.write(statement, home=home, layout=LAYOUT, data=packed(segment), version=secrets.token_hex(16))


def read_segments(store: Store, repos: Collection[str], earlier: Segments | None = None) -> Segments:
    """Only those are fetched that have changed since the earlier ones were."""
    union, known = earlier or Segments()
    homes = [*sorted(repos), ""]
    # They are read first, so a segment that is written meanwhile is fetched again the next time.
    versions = {row["home"]: row["version"] for row in store.rows("published/segment_versions", homes=homes)}
    kept = {home for home, _ in versions.items() & known.items()} - union.unsound
    changed = {home: _segment(store, home) for home in homes if home not in kept}
    try:
        return Segments(united(union, kept, changed), versions)
    except ClaimedTwiceError:
        return read_segments(store, repos)


def _segment(store: Store, home: str, unwanted: Collection[str] = ()) -> Adjacency:
    if rows := store.rows("published/segment", home=home, layout=LAYOUT):
        return unpacked(rows[0]["data"])
    # It is new, or another release's.
    return segment_with(EMPTY, (), *Repositories(store).walked(home, unwanted))


def segment_with(
    old: Adjacency, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> Adjacency:
    """With these in place of all that the owners had, and with the stubs that it then needs."""
    owners, steps, ids = [*owners, STUB], old.steps, old.nodes.ids()
    is_kept = np.isin(old.owners, numbers_of(map(owner_hash, owners)), invert=True)
    targets = np.repeat(np.arange(len(ids)), np.diff(steps.first))[(steps.way & 1 & is_kept[steps.node]) > 0]
    ends = {*map(ids.__getitem__, np.unique(targets).tolist()), *index_keys([one.target for one in edges])}
    ends.difference_update(compress(ids, is_kept.tolist()), index_keys([node.id for node in nodes]))
    return spliced(old, owners, [*nodes, *(Node(id, "", STUB, {"name": ""}) for id in ends)], edges)
