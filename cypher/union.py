"""Puts the segments of a published workspace together, and later replaces only those that have changed.

Work for each node or edge of the others is left to numpy.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence, Set
from itertools import chain, compress, count, repeat
from typing import NamedTuple

import numpy as np

from cypher.repositories import UNRESOLVED
from cypher.splice import calls_of, owner_hash, steps_of, taken
from graph_model.adjacency import (
    EMPTY,
    NONE,
    Adjacency,
    Calls,
    Column,
    Mask,
    Nodes,
    Numbers,
    Steps,
    numbers_of,
)

STUB = " "  # The owner of what stands in a segment for a node of another.

_Edges = tuple[Numbers, Numbers, Column, Numbers, Numbers]  # Source, target, type, confidence and line.


class Union(NamedTuple):
    adjacency: Adjacency = EMPTY
    homes: Column = EMPTY.nodes.repo  # Of each node. An edge or a call is at home where it starts.
    # Those with an edge that has no end, or with a node that another has too, as while a job writes.
    unsound: Set[str] = frozenset()


class ClaimedTwiceError(Exception):
    """A new segment has a node of one that was to be kept."""


def united(earlier: Union, kept: Set[str], segments: Mapping[str, Adjacency]) -> Union:
    """Of what the earlier one has from the `kept` homes, and these segments, by their homes."""
    old = earlier.adjacency
    is_kept = earlier.homes.map(np.arange(len(old.owners)), kept.__contains__)
    stays = np.repeat(is_kept, np.diff(old.steps.first)) & is_kept[old.steps.node]
    going = np.flatnonzero(~stays)
    inward = going[old.steps.way[going] & 1 > 0]
    order = _Order(old.nodes, is_kept, _origins(old.steps, inward), segments)

    parts, numbers = [old, *segments.values()], [order.renumbered, *order.of_segments]
    own_homes = (Column([home], np.zeros(len(one.owners), np.int8)) for home, one in segments.items())
    homes = taken(Column.chained([earlier.homes, *own_homes]), order.places)
    inward = inward[is_kept[old.steps.node[inward]]]
    edges = [_edges(old.steps, inward, order.renumbered)]
    edges += (
        _edges(one.steps, np.flatnonzero(one.steps.way & 1), own)
        for one, own in zip(segments.values(), order.of_segments, strict=True)
    )
    source, target, type, confidence, line = zip(*edges, strict=True)
    added = steps_of(
        len(order.places), np.concatenate(source), np.concatenate(target), Column.chained(type),
        np.concatenate(confidence), np.concatenate(line),
    )  # fmt: skip
    callers = np.where(is_kept, order.renumbered, NONE)
    old_calls = old.unresolved
    loose = np.append(
        source[0][target[0] == NONE], callers[old_calls.caller[order.renumbered[old_calls.called] == NONE]]
    )
    adjacency = Adjacency(
        _nodes([one.nodes for one in parts], order.places),
        _with_steps(added, old.steps, stays, order.renumbered),
        _calls([one.unresolved for one in parts], numbers, [callers, *order.of_segments]),
        np.concatenate([one.owners for one in parts])[order.places],
    )
    return Union(adjacency, homes, {*order.unsound, *map(homes.of, np.unique(loose[loose != NONE]))})


class _Order:
    """The new numbers of the nodes. A place counts through the old nodes, then those of each segment."""

    def __init__(self, old: Nodes, is_kept: Mask, ends: Numbers, segments: Mapping[str, Adjacency]) -> None:
        """`ends` are old nodes that the segments are likely to have stubs of."""
        self._old, size = old, len(is_kept)
        dropped = np.flatnonzero(~is_kept)
        dropped_ids, ends = old.ids(dropped), np.unique(ends[is_kept[ends]])
        self._known = dict(
            zip((*dropped_ids, *old.ids(ends)), np.append(dropped, ends).tolist(), strict=True)
        )
        ids = [segment.nodes.ids() for segment in segments.values()]
        is_own = [_is_own(*one).tolist() for one in segments.items()]
        places = dict(compress(zip(chain(*ids), count(size)), chain(*is_own)))
        added = sorted(places)
        slots = numbers_of(map(self._slot, added)) if size else np.zeros(len(added), np.intp)
        for at in np.flatnonzero(np.append(is_kept, False)[slots]).tolist():
            if old.id(slots[at]) == added[at]:
                raise ClaimedTwiceError

        kept = np.flatnonzero(is_kept)
        new = np.searchsorted(kept, slots) + np.arange(len(added))
        is_new = _mask(len(kept) + len(new), new)
        self.places = _interleaved(is_new, numbers_of(map(places.__getitem__, added)), kept)
        is_unique = len(places) == sum(map(sum, is_own))
        del places
        numbers = dict(zip(added, new.tolist(), strict=True))
        self.renumbered = np.empty(size, np.int32)
        self.renumbered[kept] = np.flatnonzero(~is_new)
        self.renumbered[dropped] = numbers_of(map(numbers.get, dropped_ids, repeat(NONE)))
        self.of_segments = [self._numbers(own, numbers) for own in ids]
        self.unsound = {
            home for home, own in zip(segments, self.of_segments, strict=True) if not is_unique or NONE in own
        }

    def _slot(self, id: str) -> int:
        """Where it is among the old nodes, or would be."""
        slot = self._known.get(id)
        return bisect_left(range(len(self._old.title)), id, key=self._old.id) if slot is None else slot

    def _numbers(self, ids: list[str], added: Mapping[str, int]) -> Numbers:
        numbers = np.fromiter(map(added.get, ids, repeat(NONE)), np.int32)
        for at in np.flatnonzero(numbers == NONE).tolist():
            slot = self._slot(ids[at])
            if slot < len(self.renumbered) and self._old.id(slot) == ids[at]:
                numbers[at] = self.renumbered[slot]
        return numbers


def _is_own(home: str, segment: Adjacency) -> Mask:
    """A repository's Unresolved nodes only carry its calls, and stand for the ones that all share."""
    carries_calls = segment.nodes.label.among(np.arange(len(segment.owners)), UNRESOLVED) & bool(home)
    is_stub: Mask = segment.owners == owner_hash(STUB)
    return ~(is_stub | carries_calls)


def _nodes(parts: Sequence[Nodes], places: Numbers) -> Nodes:
    titles = list(chain.from_iterable(part.title for part in parts))
    return Nodes(
        title=list(map(titles.__getitem__, places.tolist())),
        line=np.concatenate([part.line for part in parts])[places],
        **{
            name: taken(_chained([getattr(part, name) for part in parts]), places)
            for name in Nodes.__struct_fields__
            if name not in ("title", "line")
        },
    )


def _chained(columns: Sequence[Column]) -> Column:
    """As `Column.chained`, where the first is so large that a dict of its values would be slow."""
    old, new = columns[0], Column.chained([EMPTY.nodes.repo, *columns[1:]])
    codes = dict(zip(new.values, count(len(old.values))))
    recoded = numbers_of(map(codes.get, old.values, count()))
    return Column(old.values + new.values, np.append(recoded.take(old.codes), new.codes + len(old.values)))


def _edges(steps: Steps, inward: Numbers, numbers: Numbers) -> _Edges:
    return (
        numbers.take(steps.node[inward]),
        numbers.take(_origins(steps, inward)),
        Column(steps.types, steps.way[inward] >> 1),
        steps.confidence[inward],
        steps.line[inward],
    )


def _with_steps(added: Steps, old: Steps, stays: Mask, renumbered: Numbers) -> Steps:
    """Both are in order, and no two nodes have steps between them in both."""
    if not stays.any():
        return added
    size = len(added.first) - 1
    counts = np.diff(old.first) - np.bincount(
        _origins(old, np.flatnonzero(~stays)), minlength=len(renumbered)
    )
    node, way = renumbered.take(old.node[stays]), old.way[stays]
    keys = np.repeat(renumbered * np.int64(size), counts)
    keys += node
    before = np.searchsorted(keys, np.repeat(np.arange(size) * size, np.diff(added.first)) + added.node)
    del keys
    is_added = _mask(len(node) + len(before), before + np.arange(len(before)))
    staying = np.zeros(size + 1, np.intp)
    staying[renumbered + 1] = counts  # Those that have gone have no step left.
    types = sorted({*added.types, *compress(old.types, _mask(len(old.types), way >> 1))})
    return Steps(
        types,
        added.first + staying.cumsum(),
        _interleaved(is_added, added.node, node),
        _interleaved(is_added, _ways(added.types, types)[added.way], _ways(old.types, types)[way]),
        _interleaved(is_added, added.confidence, old.confidence[stays]),
        _interleaved(is_added, added.line, old.line[stays]),
    )


def _calls(parts: Sequence[Calls], called: Sequence[Numbers], callers: Sequence[Numbers]) -> Calls:
    """With the new numbers of each part's nodes."""
    return calls_of(
        np.concatenate([numbers.take(part.called) for part, numbers in zip(parts, called, strict=True)]),
        np.concatenate([numbers.take(part.caller) for part, numbers in zip(parts, callers, strict=True)]),
        np.concatenate([part.line for part in parts]),
        Column.chained(part.reason for part in parts),
    )


def _ways(types: list[str], among: list[str]) -> Numbers:
    """What each way of these types is among the others."""
    places = dict(zip(among, count()))
    return np.array([2 * places.get(type, 0) + inward for type in types for inward in (0, 1)], np.int16)


def _origins(steps: Steps, places: Numbers) -> Numbers:
    """The nodes from which the steps at these places are taken."""
    return np.searchsorted(steps.first, places, "right") - 1


def _mask(size: int, chosen: Numbers) -> Mask:
    mask = np.zeros(size, np.bool_)
    mask[chosen] = True
    return mask


def _interleaved(is_first: Mask, first: Numbers, second: Numbers) -> Numbers:
    both = np.empty(len(is_first), np.result_type(first, second))
    both[is_first], both[~is_first] = first, second
    return both
