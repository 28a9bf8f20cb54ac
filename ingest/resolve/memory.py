"""Remembers the resolver's results, cuts cycles, and knows which results rest on a guess."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

MAX_DEPTH = 120
_UNDER_WAY = False  # No result is a bool, and those who use `sure` take it for none.
_T = TypeVar("_T")


class Memory:
    def __init__(self) -> None:
        self.guesses = 0  # Rises whenever a result rests on what callers pass.
        self.lossy_cuts = 0  # Rises whenever results may depend on which was asked for first.
        self._sure: dict[Hashable, Any] = {}
        self._guessed: dict[Hashable, Any] = {}
        self._cut: set[Hashable] = set()
        self._depth = 0
        self.sure: Callable[[Hashable], Any] = self._sure.get  # For the hottest keys: it saves a call.

    def recall(self, key: Hashable, compute: Callable[[], _T], meanwhile: Any) -> _T:
        """A computation that needs its own result is given `meanwhile`."""
        found: _T | None = self._sure.get(key)
        if found is _UNDER_WAY:
            self._cut.add(key)
            return cast(_T, meanwhile)
        if found is not None:
            return found
        guess: _T | None = self._guessed.get(key)
        if guess is not None:
            self.guesses += 1
            return guess
        if self._depth > MAX_DEPTH:
            self.lossy_cuts += 1
            return cast(_T, meanwhile)
        before = self.guesses
        self._sure[key] = _UNDER_WAY
        self._depth += 1
        found = compute()
        self._depth -= 1
        if self._cut and key in self._cut:
            self._cut.remove(key)
            self.lossy_cuts += found != meanwhile
        if self.guesses == before:
            self._sure[key] = found
        else:
            del self._sure[key]
            self._guessed[key] = found
        return found

    def forget_guesses(self) -> None:
        self._guessed.clear()

    def forget(self) -> None:
        self._sure.clear()
        self._guessed.clear()
