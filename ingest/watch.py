"""Waiting for the files of a workspace to change."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from threading import Event, Thread

from watchfiles import Change, DefaultFilter, watch

from graph_model.errors import KgError
from ingest.extract.file import is_extracted

_QUIET_MILLISECONDS = 50
_LONGEST_WAIT_MILLISECONDS = 2000
_PATIENCE_SECONDS = 60  # Edits that never pause must not keep the edges stale for ever.


class OvertakenError(Exception):
    """A newer edit has made the running update pointless."""


class Edits:
    """Iterating yields once when watching has begun, so that no edit is missed, then after each burst."""

    def __init__(self, roots: Iterable[Path], stop: Event | None = None) -> None:
        self._roots = list(roots)
        self._stop = stop or Event()
        self._waiting = Event()
        self._edited: set[str] = set()
        self._behind_since: float | None = None
        self._error: OSError | None = None

    def __iter__(self) -> Iterator[None]:
        done = Event()
        watcher = Thread(target=self._follow, args=[done], daemon=True)
        watcher.start()
        try:
            while watcher.is_alive() and not self._stop.is_set():
                if self._waiting.wait(_QUIET_MILLISECONDS / 1000):
                    self._waiting.clear()
                    self._edited.clear()
                    yield
        finally:
            done.set()
            watcher.join()
        if self._error:
            raise KgError(f"The folders cannot be watched: {self._error}")

    def give_way(self) -> None:
        """Raises OvertakenError if a source file was edited since the last yield."""
        if self._edited:
            self._behind_since = self._behind_since or time.monotonic()
            if time.monotonic() - self._behind_since < _PATIENCE_SECONDS:
                raise OvertakenError

    def caught_up(self) -> None:
        self._behind_since = None

    def _follow(self, done: Event) -> None:
        bursts = watch(
            *self._roots,
            watch_filter=_Filter(),
            step=_QUIET_MILLISECONDS,
            debounce=_LONGEST_WAIT_MILLISECONDS,
            stop_event=done,
            rust_timeout=_QUIET_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        try:
            for number, burst in enumerate(bursts):
                self._edited.update(path for _, path in burst if is_extracted(path))
                if burst or number == 0:
                    self._waiting.set()
        except OSError as error:
            self._error = error


class _Filter(DefaultFilter):
    def __call__(self, change: Change, path: str) -> bool:
        """A commit or a switch of branch is logged, even when it changes no file."""
        return Path(path).parts[-3:] == (".git", "logs", "HEAD") or super().__call__(change, path)
