"""Remembers the resolver's results, cuts cycles, and knows which results rest on a guess.

A result is always what it would be with nothing remembered, whatever was asked before it. So a file links
the same alone as among all the others. `shortcuts` counts the exceptions.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import msgspec

MAX_DEPTH = 120
LARGEST_CYCLE = 200  # Each result in a cycle costs a walk of all of it.
_NO_CYCLES: frozenset[int] = frozenset()
_T = TypeVar("_T")


class _Result(msgspec.Struct, gc=False):
    value: Any
    number: int  # Results are numbered as they are begun. A cycle has the number of its first.
    is_guess: bool = False
    cycles: frozenset[int] = _NO_CYCLES  # All that it rests on.


class Memory:
    def __init__(self) -> None:
        self.guesses = 0  # Rises whenever a result rests on what callers pass.
        self.shortcuts = 0  # Rises whenever a limit makes results depend on which was asked for first.
        self._sure: dict[Hashable, Any] = {}
        self._qualified: dict[Hashable, _Result] = {}  # Guesses, and results that rest on a cycle.
        self._open: dict[Hashable, _Result] = {}  # Under way, or resting on one that is.
        self._member_of: dict[Hashable, frozenset[int]] = {}
        self._entered = _NO_CYCLES  # The cycles that have an open member.
        self._used = _NO_CYCLES  # Those that the current result rests on,
        self._earliest = 0  # and the number of the first open result that it rests on.
        self._begun = 0
        self._depth = 0
        self.sure: Callable[[Hashable], Any] = self._sure.get  # For the hottest keys: it saves a call.

    def recall(self, key: Hashable, compute: Callable[[], _T], meanwhile: Any) -> _T:
        """A computation that needs its own result is given `meanwhile`."""
        found: _T | None = self._sure.get(key)
        if found is not None:
            return found
        if known := self._open.get(key):
            self._earliest = min(self._earliest, known.number)
        elif not (known := self._qualified.get(key)) or not known.cycles.isdisjoint(self._entered):
            return self._compute(key, compute, meanwhile)
        self.guesses += known.is_guess
        if known.cycles:
            self._used |= known.cycles
        return cast(_T, known.value)

    def _compute(self, key: Hashable, compute: Callable[[], _T], meanwhile: Any) -> _T:
        if self._depth > MAX_DEPTH:
            self.shortcuts += 1
            return cast(_T, meanwhile)
        guesses, entered, used, earliest = self.guesses, self._entered, self._used, self._earliest
        number = self._earliest = self._begun = self._begun + 1
        result = self._open[key] = _Result(meanwhile, number)
        if cycles := self._member_of.get(key):
            self._entered |= cycles
        self._used = _NO_CYCLES
        self._depth += 1
        found = result.value = compute()
        self._depth -= 1
        result.is_guess, result.cycles = self.guesses != guesses, self._used
        if self._earliest < number:
            self._earliest = min(earliest, self._earliest)
        else:
            self._close(result)
            self._entered, self._earliest = entered, earliest
        self._used = used | result.cycles if result.cycles else used
        return found

    def _close(self, first: _Result) -> None:
        """The results begun after it that are still open were cut short by it, so they are not kept."""
        key, result = self._open.popitem()
        if result is not first:
            members = {}
            while result is not first:
                members[key] = result
                key, result = self._open.popitem()
            if len(members) > LARGEST_CYCLE:
                self.shortcuts += 1
                for member, cut in members.items():
                    self._keep(member, _Result(cut.value, cut.number, first.is_guess))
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
            self._sure[key] = result.value

    def forget_guesses(self) -> None:
        self._qualified = {key: result for key, result in self._qualified.items() if not result.is_guess}

    def forget(self) -> None:
        self._sure.clear()
        self._qualified.clear()
