"""Remembers the resolver's results with what they read, cuts cycles, and knows which rest on a guess.

A result is what it would be with nothing remembered, so a file links the same alone as among all the others.
The limits on depth and on the size of a cycle would break that. A shared memory therefore refuses to apply
them, and the file that meets one is linked with a memory of its own.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import msgspec

from ingest.resolve.reads import Key, Reads

MAX_DEPTH = 120
LARGEST_CYCLE = 200  # Each result in a cycle costs a walk of all of it.
_NO_CYCLES: frozenset[int] = frozenset()
_T = TypeVar("_T")


class LimitMet(BaseException):
    """No fault, so it passes the handlers of faults."""


class _Result(msgspec.Struct, gc=False):
    value: Any
    number: int  # Results are numbered as they are begun. A cycle has the number of its first.
    is_guess: bool = False
    cycles: frozenset[int] = _NO_CYCLES  # All that it rests on.
    reads: Key = 0
    height: int = 0  # How deep it would go with nothing remembered.


class Memory:
    def __init__(self, reads: Reads, is_shared: bool) -> None:
        self.guesses = 0  # Rises whenever a result rests on what callers pass.
        self._reads = reads
        self._note = reads.note
        self._is_shared = is_shared
        self._sure: dict[Hashable, _Result] = {}
        self._qualified: dict[Hashable, _Result] = {}  # Guesses, and results that rest on a cycle.
        self._open: dict[Hashable, _Result] = {}  # Under way, or resting on one that is.
        self._member_of: dict[Hashable, frozenset[int]] = {}
        self._entered = _NO_CYCLES  # The cycles that have an open member.
        self._used = _NO_CYCLES  # Those that the current result rests on,
        self._earliest = 0  # the number of the first open result that it rests on,
        self._height = 0  # and the height of the highest.
        self._begun = 0
        self._depth = 0

    def recall(self, key: Hashable, compute: Callable[[], _T], meanwhile: Any) -> _T:
        """A computation that needs its own result is given `meanwhile`."""
        known = self._sure.get(key)
        if known is None:
            if known := self._open.get(key):
                self._earliest = min(self._earliest, known.number)
            elif not (known := self._qualified.get(key)) or not known.cycles.isdisjoint(self._entered):
                return self._compute(key, compute, meanwhile)
            self.guesses += known.is_guess
            if known.cycles:
                self._used |= known.cycles
        self._note(known.reads)
        if known.height > self._height:
            self._height = known.height
        return known.value  # type: ignore[no-any-return]

    def _compute(self, key: Hashable, compute: Callable[[], _T], meanwhile: Any) -> _T:
        if self._depth > MAX_DEPTH:
            self._meet_limit()
            return cast(_T, meanwhile)
        guesses, entered, used = self.guesses, self._entered, self._used
        earliest, height, start = self._earliest, self._height, len(self._reads.log)
        number = self._earliest = self._begun = self._begun + 1
        result = self._open[key] = _Result(meanwhile, number)
        if cycles := self._member_of.get(key):
            self._entered |= cycles
        self._used, self._height = _NO_CYCLES, 0
        self._depth += 1
        value = result.value = compute()
        self._depth -= 1
        if self._height > MAX_DEPTH:
            self._meet_limit()
        result.is_guess, result.cycles = self.guesses != guesses, self._used
        result.reads, result.height = self._reads.bundle(start), self._height + 1
        self._height = height if height > result.height else result.height
        if self._earliest < number:
            self._earliest = min(earliest, self._earliest)
        else:
            self._close(result)
            self._entered, self._earliest = entered, earliest
        self._used = used | result.cycles if result.cycles else used
        return value

    def _close(self, first: _Result) -> None:
        """The results begun after it that are still open were cut short by it, so they are not kept."""
        key, result = self._open.popitem()
        if result is not first:
            members = {}
            while result is not first:
                members[key] = result
                key, result = self._open.popitem()
            if len(members) > LARGEST_CYCLE:
                self._meet_limit()
                for member, cut in members.items():
                    self._keep(member, _Result(cut.value, cut.number, first.is_guess, reads=first.reads))
                first.cycles = _NO_CYCLES
            else:
                first.cycles |= {first.number}
                for member in members:
                    self._member_of[member] = self._member_of.get(member, _NO_CYCLES) | {first.number}
        self._keep(key, first)

    def _keep(self, key: Hashable, result: _Result) -> None:
        if result.is_guess or result.cycles:
            self._qualified[key] = result
        else:
            self._sure[key] = result

    def _meet_limit(self) -> None:
        if self._is_shared:
            raise LimitMet

    def abandon(self) -> None:
        """Drops what was under way when an exception came. What was finished still holds."""
        self._open.clear()
        self._entered = self._used = _NO_CYCLES
        self._earliest = self._depth = self._height = 0

    def forget(self, keys: set[Key]) -> None:
        """Drops the results that rest on any of them."""
        if keys:
            stale = self._reads.holding(keys)
            for results in self._sure, self._qualified:
                for key in [key for key, result in results.items() if result.reads in stale]:
                    del results[key]
