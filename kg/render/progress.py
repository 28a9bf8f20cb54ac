"""Progress on standard error: a bar in a terminal, a line for each stage elsewhere."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from kg.render.plain import printable
from kg.render.terminal import note

if TYPE_CHECKING:
    import rich.progress

    from cypher.progress import Progress


class Notes:
    """Names each task once. It says nothing in its first `quiet_seconds`."""

    def __init__(self, quiet_seconds: float = 0) -> None:
        self._quiet_until = time.monotonic() + quiet_seconds
        self._named: set[str] = set()

    def __call__(self, task: str, done: int = 0, total: int = 0) -> None:
        if task not in self._named and time.monotonic() >= self._quiet_until:
            self._named.add(task)
            note(task)


class _Bar:
    """Shows the task that reported last."""

    def __init__(self, display: "rich.progress.Progress") -> None:
        self._display = display
        self._lock = threading.Lock()
        self._shown = ("", 0)
        self._row = display.add_task("", total=None)

    def __call__(self, task: str, done: int = 0, total: int = 0) -> None:
        with self._lock:
            if (task, total) != self._shown:
                self._shown = (task, total)
                self._display.remove_task(self._row)
                self._row = self._display.add_task(printable(task), total=total or None)
            self._display.update(self._row, completed=done)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    if not sys.stderr.isatty():
        yield Notes()
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=5) as display:
        yield _Bar(display)
