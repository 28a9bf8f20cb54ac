"""Replaces what some owners have in an adjacency. The result is the same whichever updates led to it."""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress, count, repeat
from typing import Any, Literal, NamedTuple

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
_SEARCHES_A_LISTING = 50  # Searching the packed ids for one takes as long as unpacking so many.


def spliced(
    old: Adjacency, owners: Collection[str], nodes: Sequence[Node], edges: Sequence[Edge]
) -> Adjacency:
    """With these in place of all that the owners had. An edge with an absent end is left out."""
    ids = index_keys([node.id for node in nodes])
    hashes = {owner: owner_hash(owner) for owner in {*owners, *(node.owner for node in nodes)}}
    order = _Order(old.nodes, np.isin(old.owners, numbers_of(hashes.values()), invert=True), ids)
    return Adjacency(
        _nodes(old.nodes, nodes, ids, order.places),
        _steps(old.steps, edges, order),
        _calls(old.unresolved, nodes, order),
        np.append(old.owners, numbers_of(hashes[node.owner] for node in nodes))[order.places],
    )


class _Order:
    """The numbers of the nodes after the splice. A place counts through the old nodes, then the added."""

    def __init__(self, old: Nodes, is_kept: Mask, added_ids: list[str]) -> None:
        self._old, self.is_kept = old, is_kept
        added = dict(zip(added_ids, count(len(is_kept))))
        ids = sorted(added)
        positions, is_there = self._find(ids)
        is_kept[positions[is_there]] = False
        kept = np.flatnonzero(is_kept)
        kept_before = kept.searchsorted(positions)
        self.places = np.insert(kept, kept_before, numbers_of(map(added.__getitem__, ids)))
        numbers = kept_before + np.arange(len(ids))
        self._numbers = dict(zip(ids, numbers.tolist(), strict=True))
        self.renumbered = np.full(len(is_kept), NONE, np.int32)  # Rewritten ones too.
        self.renumbered[kept] = np.flatnonzero(self.places < len(is_kept))
        self.renumbered[positions[is_there]] = numbers[is_there]

    def numbers(self, ids: list[str]) -> Numbers:
        keys = index_keys(ids)
        others = list(set(keys).difference(self._numbers))
        positions, is_there = self._find(others)
        self._numbers.update(
            zip(compress(others, is_there), self.renumbered[positions[is_there]].tolist(), strict=True)
        )
        return numbers_of(map(self._numbers.get, keys, repeat(NONE)))

    def _find(self, ids: list[str]) -> tuple[Numbers, Mask]:
        """Where each stands or would stand among the old ids, and whether it is one of them."""
        size = len(self.is_kept)
        if not size:
            return np.zeros(len(ids), np.intp), np.zeros(len(ids), bool)
        id_of = self._old_ids.__getitem__ if len(ids) > size // _SEARCHES_A_LISTING else self._old.id
        positions = [bisect_left(range(size), id, key=id_of) for id in ids]
        is_there = (at < size and id_of(at) == id for at, id in zip(positions, ids, strict=True))
        return numbers_of(positions), np.fromiter(is_there, bool)

    @cached_property
    def _old_ids(self) -> list[str]:
        return self._old.ids()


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


class _Unsorted(NamedTuple):
    """Steps, each with a place in every array."""

    origin: Numbers
    node: Numbers
    type: Column
    is_inward: Mask
    confidence: Numbers
    line: Numbers


def _steps(old: Steps, added: Sequence[Edge], order: _Order) -> Steps:
    held = [edge.properties for edge in added]
    types = (edge.type + PARTLY if edge.properties.get("whole") is False else edge.type for edge in added)
    new = _both_ways(
        order.numbers([edge.source for edge in added]),
        order.numbers([edge.target for edge in added]),
        Column(old.types, old.way[:0]).extended(types),
        numbers_of(_DOUBTS[own["confidence"]] for own in held),
        _lines(held),
    )
    counts, is_inward = np.diff(old.first), (old.way & 1).astype(bool)
    origin, node = np.repeat(order.renumbered, counts), order.renumbered.take(old.node)
    is_source_kept = np.where(is_inward, order.is_kept.take(old.node), np.repeat(order.is_kept, counts))
    kept = is_source_kept & (origin != NONE) & (node != NONE)
    both = _Unsorted(
        np.append(origin[kept], new.origin.astype(np.int32)),
        np.append(node[kept], new.node.astype(np.int32)),
        Column(new.type.values, np.append(old.way[kept] >> 1, new.type.codes.astype(np.int16))),
        np.append(is_inward[kept], new.is_inward),
        np.append(old.confidence[kept], new.confidence.astype(np.int8)),
        np.append(old.line[kept], new.line.astype(np.int32)),
    )
    # The old steps are still in order, which only the stable sort gains by.
    return _sorted(len(order.places), both, "stable" if len(old.node) > len(new.node) else "quicksort")


def steps_of(
    size: int, source: Numbers, target: Numbers, type: Column, confidence: Numbers, line: Numbers
) -> Steps:
    """From the edges between so many nodes."""
    return _sorted(size, _both_ways(source, target, type, confidence, line), "quicksort")


def _both_ways(
    source: Numbers, target: Numbers, type: Column, confidence: Numbers, line: Numbers
) -> _Unsorted:
    inward = np.flatnonzero((source != NONE) & (target != NONE))
    outward = inward[~type.among(inward, *INWARD_ONLY)]
    both = np.append(inward, outward)
    return _Unsorted(
        np.append(target[inward], source[outward]),
        np.append(source[inward], target[outward]),
        Column(type.values, type.codes[both]),
        np.arange(len(both)) < len(inward),
        confidence[both],
        line[both],
    )


def _sorted(size: int, steps: _Unsorted, kind: Literal["stable", "quicksort"]) -> Steps:
    origin, node, type, is_inward, confidence, line = steps
    types = sorted(type.values[code] for code in np.flatnonzero(np.bincount(type.codes)))
    ways = np.array([2 * types.index(name) if name in types else NONE for name in type.values], np.int16)
    way = ways.take(type.codes) + is_inward
    ranks = _ranks(origin.astype(np.int64) * size + node, kind, way >> 1, line, ~way, confidence)
    first = np.append(0, np.bincount(origin, minlength=size).cumsum())
    return Steps(types, first, *(column.take(ranks) for column in (node, way, confidence, line)))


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


def _ranks(key: np.ndarray, kind: Literal["stable", "quicksort"], *further: np.ndarray) -> Numbers:
    """Few keys are equal, and sorting only those by the further keys is several times quicker."""
    ranks = np.argsort(key, kind=kind)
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
