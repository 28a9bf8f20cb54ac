"""Finding the files that read a key."""

from collections.abc import Collection
from itertools import chain

import numpy as np

from ingest.resolve.reads import Key

_SHARE_KEPT_APART = 32  # Once over one in so many files have been linked again, all are sorted anew.
_LOWER_HALF = (1 << 32) - 1


def packed(keys: Collection[Key]) -> bytes:
    return np.fromiter(keys, np.uint32, len(keys)).tobytes()


def unpacked(keys: bytes) -> list[Key]:
    return np.frombuffer(keys, np.uint32).tolist()  # type: ignore[no-any-return]


class Readers:
    def __init__(self) -> None:
        self._keys_read: dict[str, bytes] = {}
        self._recent: set[str] = set()  # The files for which the settled table does not hold.
        self._settled = _Table({})
        self._of_recent: _Table | None = None

    def put(self, file: str, keys_read: bytes) -> None:
        if self._keys_read.get(file, b"") != keys_read:
            self._keys_read[file] = keys_read
            self._recent.add(file)
            self._of_recent = None

    def of(self, changed: Collection[Key]) -> set[str]:
        if not changed or not self._keys_read:
            return set()
        if self._of_recent is None:
            if len(self._recent) > len(self._keys_read) // _SHARE_KEPT_APART:
                self._settled, self._recent = _Table(self._keys_read), set()
            self._of_recent = _Table({file: self._keys_read[file] for file in self._recent})
        return (self._settled.of(changed) - self._recent) | self._of_recent.of(changed)


class _Table:
    """Sorted numbers. The upper half of each is a key, and the lower a file that read it."""

    def __init__(self, keys_read: dict[str, bytes]) -> None:
        self._files = list(keys_read)
        pairs = np.frombuffer(b"".join(keys_read.values()), np.uint32).astype(np.uint64)
        pairs <<= 32
        counts = [len(keys) // 4 for keys in keys_read.values()]
        pairs |= np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        pairs.sort()
        self._pairs = pairs

    def of(self, changed: Collection[Key]) -> set[str]:
        lowest = np.fromiter(changed, np.uint64, len(changed)) << 32
        starts, ends = (
            self._pairs.searchsorted(lowest),
            self._pairs.searchsorted(lowest | _LOWER_HALF, "right"),
        )
        found = (
            self._pairs[start:end] & _LOWER_HALF
            for start, end in zip(starts, ends, strict=True)
            if start < end
        )
        return {self._files[number] for number in chain.from_iterable(map(np.ndarray.tolist, found))}
