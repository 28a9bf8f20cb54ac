"""What one update of a workspace leaves in memory for the next. Losing it costs time and nothing else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from ingest.extract.workers import Worker

_T = TypeVar("_T")


class Kept(Generic[_T]):
    """A stage's place in the state. The stage checks what it finds there against its inputs of today."""

    def of(self, state: "State") -> _T | None:
        return state.kept.get(self)

    def take(self, state: "State") -> _T | None:
        value: _T | None = state.kept.pop(self, None)
        return value

    def set(self, state: "State", value: _T) -> _T:
        state.kept[self] = value
        return value


class State:
    def __init__(self) -> None:
        self.lock = threading.Lock()  # Held for the whole of an update.
        self.idle_workers: list[Worker] = []
        self.kept: dict[Kept[Any], Any] = {}

    def clear(self) -> None:
        self.kept.clear()

    @contextmanager
    def cleared_on_failure(self) -> Iterator[None]:
        """A stage that is cut short may leave its part half changed, or ahead of the next stage's."""
        try:
            yield
        except BaseException:
            self.clear()
            raise
