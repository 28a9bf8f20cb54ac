"""Finding the files that read a key."""

from collections.abc import Collection, Mapping

import numpy as np

from ingest.resolve.reads import Key

_SIEVE = 1 << 16
_AT_ONCE = 1 << 15  # So that the sieve and the work stay in the processor's cache.


def packed(keys: Collection[Key]) -> bytes:
    return np.fromiter(keys, np.uint32, len(keys)).tobytes()


def unpacked(keys: bytes) -> list[Key]:
    return np.frombuffer(keys, np.uint32).tolist()  # type: ignore[no-any-return]


class Readers:
    def __init__(self, keys_read: Mapping[str, bytes]) -> None:
        self._files = list(keys_read)
        self._keys = np.frombuffer(b"".join(keys_read.values()), np.uint32)
        self._ends = np.cumsum([len(keys) // self._keys.itemsize for keys in keys_read.values()])
        self._low_bits = self._keys.astype(np.uint16)

    def of(self, changed: Collection[Key]) -> set[str]:
        if not changed or not self._files:
            return set()
        wanted = np.fromiter(changed, np.uint32, len(changed))
        sieve = np.zeros(_SIEVE, np.bool_)  # `isin` alone would sort all the keys.
        sieve[wanted.astype(np.uint16)] = True
        passed = np.empty(len(self._keys), np.bool_)
        for start in range(0, len(passed), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            sieve.take(self._low_bits[part], out=passed[part], mode="clip")
        candidates = np.flatnonzero(passed)
        hits = candidates[np.isin(self._keys[candidates], wanted)]
        return {self._files[number] for number in np.unique(np.searchsorted(self._ends, hits, "right"))}
