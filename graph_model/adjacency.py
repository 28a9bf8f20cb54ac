"""The graph as arrays, for a walk that would take too many round trips. Nodes are numbered by their ids."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

Numbers: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]

LAYOUT = 4  # Raise it when the packed bytes or their patches change their meaning.
CONFIDENCES = ("observed", "exact", "inferred", "ambiguous")
PARTLY = " partly"  # After the type of an edge that uses only some columns of a table.
# Most edges are these, and no change flows along them.
INWARD_ONLY = ("CALLS", "REFERENCES", "IMPORTS", "READS_FIELD", "WRITES_FIELD")
NONE = -1  # In place of a node or a way.
NO_LINE = -1
WHOLE = " "  # No id holds one.


def numbers_of(values: Iterable[Any]) -> Numbers:
    return np.fromiter(values, np.intp)


class Column(msgspec.Struct):
    """A text for each node or call, with each distinct one kept once."""

    values: list[Any]  # Texts, and None where there is none.
    codes: np.ndarray

    def of(self, number: int) -> Any:
        return self.values[self.codes[number]]

    def among(self, numbers: Numbers, *wanted: str | None) -> Mask:
        """For a column of few values."""
        return np.array([value in wanted for value in self.values], bool).take(self.codes.take(numbers))

    def map(self, numbers: Numbers, function: Callable[[Any], object], dtype: type = bool) -> np.ndarray:
        """The function is called once for each value that these have."""
        codes = self.codes.take(numbers)
        results: np.ndarray = np.zeros(len(self.values), dtype)
        results[codes] = 1
        met = np.flatnonzero(results)
        results[met] = [function(self.values[code]) for code in met.tolist()]
        return results.take(codes)

    def extended(self, values: Iterable[str | None]) -> "Column":
        codes: dict[str | None, int] = dict(zip(self.values, count()))
        added = numbers_of(codes.setdefault(value, len(codes)) for value in values)
        return Column(list(codes), np.append(self.codes, added))

    @staticmethod
    def chained(columns: Iterable["Column"]) -> "Column":
        codes: dict[str | None, int] = defaultdict(count().__next__)
        recoded = [numbers_of(map(codes.__getitem__, one.values)).take(one.codes) for one in columns]
        return Column(list(codes), np.concatenate(recoded))


class Nodes(msgspec.Struct):
    stem: Column  # What comes before the title in the id, or else the id and WHOLE.
    title: list[str]
    line: np.ndarray
    label: Column
    name: Column  # That of an Unresolved is the name that was called.
    kind: Column
    role: Column
    repo: Column
    path: Column
    entry: Column
    environment: Column

    def id(self, node: int) -> str:
        stem: str = self.stem.of(node)
        return stem[:-1] if stem.endswith(WHOLE) else stem + self.title[node]

    def ids(self, nodes: Numbers | None = None) -> list[str]:
        """Of these, or of all."""
        codes = self.stem.codes if nodes is None else self.stem.codes.take(nodes)
        titles = self.title if nodes is None else map(self.title.__getitem__, nodes.tolist())
        return [
            stem[:-1] if stem[-1:] == WHOLE else stem + title
            for stem, title in zip(map(self.stem.values.__getitem__, codes.tolist()), titles, strict=True)
        ]


class Steps(msgspec.Struct):
    """Each edge as seen from each of its ends, ordered by that end, the other end, the type and the line."""

    types: list[str]
    first: np.ndarray  # For each node, where its steps start. One more number ends the last node's.
    node: np.ndarray
    way: np.ndarray  # Twice the type's place in `types`, and 1 more if the edge points at the origin.
    confidence: np.ndarray
    line: np.ndarray


class Calls(msgspec.Struct):
    """The first call of each name in each symbol that could not resolve it."""

    called: np.ndarray  # The Unresolved node.
    caller: np.ndarray
    line: np.ndarray
    reason: Column


class Adjacency(msgspec.Struct):
    nodes: Nodes
    steps: Steps
    unresolved: Calls
    owners: np.ndarray  # For each node, a hash of its owner.


_NOTHING = np.zeros(0, np.int8)
_BLANK = Column([], _NOTHING)
EMPTY = Adjacency(
    Nodes(_BLANK, [], _NOTHING, *[_BLANK] * 8),
    Steps([], np.zeros(1, np.int8), *[_NOTHING] * 4),
    Calls(_NOTHING, _NOTHING, _NOTHING, _BLANK),
    _NOTHING,
)


def packed(adjacency: Adjacency) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(adjacency, enc_hook=_from_array), 1)


def unpacked(data: bytes) -> Adjacency:
    return msgspec.msgpack.decode(zlib.decompress(data), type=Adjacency, dec_hook=_to_array)


def _from_array(array: Numbers) -> tuple[str, bytes]:
    narrowest = np.min_scalar_type(-1 - int(array.max(initial=0))).newbyteorder("<")
    return narrowest.str, array.astype(narrowest).tobytes()


def _to_array(_: type, stored: tuple[str, bytes]) -> Numbers:
    return np.frombuffer(stored[1], stored[0])
