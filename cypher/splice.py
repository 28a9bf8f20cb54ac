"""Replaces what some owners have in an adjacency. The result is the same whichever updates led to it."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress, count, repeat
from typing import Any

import numpy as np

from cypher.storable import index_key, index_keys, valid_texts
from graph_model.adjacency import (
    CONFIDENCES,
    INWARD_ONLY,
    NO_LINE,
    NONE,
    PARTLY,
    WHOLE,
    Adjacency,
    Calls,
    Column,
    Mask,
    Nodes,
    Numbers,
    Steps,
    numbers_of,
)
from graph_model.content import digest_of
from graph_model.graph import Edge, Node

_PLAIN_COLUMNS = ("kind", "role", "repo", "path", "entry", "environment")
PROPERTIES = ("name", "qualified_name", "line", "calls", *_PLAIN_COLUMNS)  # All that is read of a node.
_DOUBTS: dict[object, int] = dict(zip(CONFIDENCES, count()))


def spliced(
    old: Adjacency, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> Adjacency:
    """With these in place of all that the owners had. An edge with an absent end is left out."""
    ids = index_keys([node.id for node in nodes])
    hashes = {owner: owner_hash(owner) for owner in {*owners, *(node.owner for node in nodes)}}
    order = _Order(old.nodes.ids(), np.isin(old.owners, numbers_of(hashes.values()), invert=True), ids)
    return Adjacency(
        _nodes(old.nodes, nodes, ids, order.places),
        _steps(old.steps, edges, order),
        _calls(old.unresolved, nodes, order),
        np.append(old.owners, numbers_of(hashes[node.owner] for node in nodes))[order.places],
    )


class _Order:
    """The numbers of the nodes after the splice. A place counts through the old nodes, then the added."""

    def __init__(self, old_ids: list[str], is_kept: Mask, added_ids: list[str]) -> None:
        places = dict(compress(zip(old_ids, count()), is_kept.tolist()))
        places.update(zip(added_ids, count(len(old_ids))))
        ids = sorted(places)
        self.places = numbers_of(map(places.__getitem__, ids))
        self._numbers = dict(zip(ids, count()))
        self.renumbered = numbers_of(map(self._numbers.get, old_ids, repeat(NONE)))  # Rewritten ones too.
        self.is_kept = np.isin(np.arange(len(old_ids)), self.places, kind="table")

    def numbers(self, ids: list[str]) -> Numbers:
        return numbers_of(map(self._numbers.get, index_keys(ids), repeat(NONE)))


def owner_hash(owner: str) -> int:
    return int(digest_of(index_key(owner).encode())[:15], 16)


def _nodes(old: Nodes, added: Sequence[Node], ids: list[str], places: Numbers) -> Nodes:
    labels = [node.label for node in added]
    held: list[dict[str, Any]] = [node.properties for node in added]
    names = index_keys([str(own["name"]) for own in held])
    titles = valid_texts(
        [
            own.get("path" if label == "File" else "qualified_name") or name
            for label, own, name in zip(labels, held, names, strict=True)
        ]
    )
    names = [
        name.removesuffix("(?)") if label == "Unresolved" else name
        for label, name in zip(labels, names, strict=True)
    ]
    stems = [
        id.removesuffix(title) if id.endswith(title) else id + WHOLE
        for id, title in zip(ids, titles, strict=True)
    ]
    texts = {key: valid_texts(list(map(dict.get, held, repeat(key)))) for key in _PLAIN_COLUMNS}
    texts |= {"stem": stems, "label": labels, "name": names}
    return Nodes(
        title=list(map((old.title + titles).__getitem__, places.tolist())),
        line=np.append(old.line, _lines(held))[places],
        **{key: taken(getattr(old, key).extended(values), places) for key, values in texts.items()},
    )


def _steps(old: Steps, added: Sequence[Edge], order: _Order) -> Steps:
    kept = np.flatnonzero(old.way & 1 & order.is_kept[old.node])
    held = [edge.properties for edge in added]
    source = np.append(order.renumbered[old.node[kept]], order.numbers([edge.source for edge in added]))
    targets = np.repeat(order.renumbered, np.diff(old.first))
    target = np.append(targets[kept], order.numbers([edge.target for edge in added]))
    added_types = (
        edge.type + PARTLY if edge.properties.get("whole") is False else edge.type for edge in added
    )
    type = Column(old.types, old.way[kept] >> 1).extended(added_types)
    confidence = np.append(old.confidence[kept], numbers_of(_DOUBTS[own["confidence"]] for own in held))
    line = np.append(old.line[kept], _lines(held))
    return steps_of(len(order.places), source, target, type, confidence, line)


def steps_of(
    size: int, source: Numbers, target: Numbers, type: Column, confidence: Numbers, line: Numbers
) -> Steps:
    """From the edges between so many nodes."""
    inward = np.flatnonzero((source != NONE) & (target != NONE))
    outward = inward[~type.among(inward, *INWARD_ONLY)]
    both = np.append(inward, outward)
    types = sorted(type.values[code] for code in np.flatnonzero(np.bincount(type.codes[inward])))
    way = 2 * type.map(both, types.index, np.int16)
    way[: len(inward)] += 1
    origin, node = np.append(target[inward], source[outward]), np.append(source[inward], target[outward])
    line, confidence = line[both], confidence[both]
    ranks = _ranks(origin.astype(np.int64, copy=False) * size + node, way >> 1, line, ~way, confidence)
    first = np.append(0, np.bincount(origin, minlength=size).cumsum())
    return Steps(types, first, node[ranks], way[ranks], confidence[ranks], line[ranks])


def _calls(old: Calls, nodes: Sequence[Node], order: _Order) -> Calls:
    lists: dict[str, Any] = {
        node.id: node.properties["calls"] for node in nodes if node.label == "Unresolved"
    }
    entries = [entry.partition(" ") for calls in lists.values() for entry in calls]
    places = [entry[2].partition(":") for entry in entries]
    called = np.repeat(order.numbers(list(lists)), numbers_of(map(len, lists.values())))
    called = np.append(np.where(order.is_kept, order.renumbered, NONE)[old.called], called)
    caller = np.append(order.renumbered[old.caller], order.numbers([entry[0] for entry in entries]))
    line = np.append(old.line, numbers_of(int(place[0]) for place in places))
    return calls_of(called, caller, line, old.reason.extended(valid_texts([place[2] for place in places])))


def calls_of(called: Numbers, caller: Numbers, line: Numbers, reason: Column) -> Calls:
    kept = np.flatnonzero((called != NONE) & (caller != NONE))
    kept = kept[np.lexsort((caller[kept], called[kept]))]
    return Calls(called[kept], caller[kept], line[kept], taken(reason, kept))


def _lines(held: Iterable[dict[str, Any]]) -> Numbers:
    return numbers_of(map(dict.get, held, repeat("line"), repeat(NO_LINE)))


def _ranks(key: np.ndarray, *further: np.ndarray) -> Numbers:
    """Few keys are equal, and sorting only those by the further keys is several times quicker."""
    ranks = np.argsort(key)
    same = np.diff(key[ranks]) == 0
    places = np.flatnonzero(np.append(same, False) | np.append(False, same)) if len(key) else ranks
    tied = ranks[places]
    ranks[places] = tied[np.lexsort([column[tied] for column in reversed((key, *further))])]
    return ranks


def taken(column: Column, places: Numbers) -> Column:
    """With only the values that these places have, in the order in which they come."""
    codes = column.codes[places]
    first = np.full(len(column.values), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    met = codes[np.sort(first[first < len(codes)])]
    first[met] = np.arange(len(met))
    return Column(list(map(column.values.__getitem__, met.tolist())), first[codes])
