"""The adjacency of a published workspace, in one segment for each home. No publisher reads the others.

A segment has a stub in the place of each node elsewhere that one of its edges ends at. Readers put the
segments together.
"""

from collections.abc import Collection, Sequence
from itertools import chain, compress, count, repeat

import numpy as np

from cypher.query_files import query_text
from cypher.repositories import Repositories
from cypher.splice import calls_of, owner_hash, spliced, steps_of, taken
from cypher.storable import index_keys
from cypher.store import Store
from cypher.writer import Writer
from graph_model.adjacency import (
    EMPTY,
    LAYOUT,
    NONE,
    Adjacency,
    Column,
    Nodes,
    Numbers,
    numbers_of,
    packed,
    unpacked,
)
from graph_model.graph import Edge, Node

_STUB = " "  # Their owner.


def update_segment(
    writer: Writer, home: str, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> None:
    """In place of all that these owners had. Edges of others are added. Call it while all are dirty."""
    segment = _replaced(_segment(writer.store, home, owners), owners, nodes, edges)
    data = packed(segment)
    writer.write(query_text("published/set_segment"), home=home, layout=LAYOUT, data=data)


def read_segments(store: Store, repos: Collection[str]) -> Adjacency:
    """What all share comes last, since its nodes stand for those of the repositories' unresolved calls."""
    return _together([_segment(store, home) for home in (*sorted(repos), "")])


def _segment(store: Store, home: str, unwanted: Collection[str] = ()) -> Adjacency:
    if rows := store.rows("published/segment", home=home, layout=LAYOUT):
        return unpacked(rows[0]["data"])
    # It is new, or another release's.
    return _replaced(EMPTY, (), *Repositories(store).walked(home, unwanted))


def _replaced(
    old: Adjacency, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> Adjacency:
    owners, steps, ids = [*owners, _STUB], old.steps, old.nodes.ids()
    is_kept = np.isin(old.owners, numbers_of(map(owner_hash, owners)), invert=True)
    targets = np.repeat(np.arange(len(ids)), np.diff(steps.first))[(steps.way & 1 & is_kept[steps.node]) > 0]
    ends = {*map(ids.__getitem__, np.unique(targets).tolist()), *index_keys([one.target for one in edges])}
    ends.difference_update(compress(ids, is_kept.tolist()), index_keys([node.id for node in nodes]))
    return spliced(old, owners, [*nodes, *(Node(id, "", _STUB, {"name": ""}) for id in ends)], edges)


def _together(segments: Sequence[Adjacency]) -> Adjacency:
    ids = [segment.nodes.ids() for segment in segments]
    owners = np.concatenate([segment.owners for segment in segments])
    places = dict(compress(zip(chain(*ids), count()), (owners != owner_hash(_STUB)).tolist()))
    numbers = dict(zip(sorted(places), count()))
    chosen = numbers_of(map(places.__getitem__, numbers))
    renumbered = [np.fromiter(map(numbers.get, own, repeat(NONE)), np.int32) for own in ids]
    del ids, places, numbers

    titles = [title for segment in segments for title in segment.nodes.title]
    nodes = Nodes(
        title=list(map(titles.__getitem__, chosen.tolist())),
        line=np.concatenate([segment.nodes.line for segment in segments])[chosen],
        **{
            name: taken(Column.chained(getattr(segment.nodes, name) for segment in segments), chosen)
            for name in Nodes.__struct_fields__
            if name not in ("title", "line")
        },
    )
    source, target, type, confidence, line = zip(*map(_edges, segments, renumbered), strict=True)
    steps = steps_of(
        len(chosen), np.concatenate(source), np.concatenate(target), Column.chained(type),
        np.concatenate(confidence), np.concatenate(line),
    )  # fmt: skip
    calls = [(segment.unresolved, own) for segment, own in zip(segments, renumbered, strict=True)]
    unresolved = calls_of(
        np.concatenate([own.take(one.called) for one, own in calls]),
        np.concatenate([own.take(one.caller) for one, own in calls]),
        np.concatenate([one.line for one, _ in calls]),
        Column.chained(one.reason for one, _ in calls),
    )
    return Adjacency(nodes, steps, unresolved, owners[chosen])


def _edges(segment: Adjacency, numbers: Numbers) -> tuple[Numbers, Numbers, Column, Numbers, Numbers]:
    steps = segment.steps
    inward = np.flatnonzero(steps.way & 1)
    return (
        numbers.take(steps.node[inward]),
        np.repeat(numbers, np.diff(steps.first))[inward],
        Column(steps.types, steps.way[inward] >> 1),
        steps.confidence[inward],
        steps.line[inward],
    )
