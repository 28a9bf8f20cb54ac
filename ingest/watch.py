"""Waiting for the files of a workspace to change."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread

from watchfiles import Change, DefaultFilter, watch

from cypher.watches import NEW_ROOTS, announced
from graph_model.errors import KgError

_STEP_MILLISECONDS = 4  # Each question about a watched workspace waits for one or two of these.
_QUIET_MILLISECONDS = 50
_LONGEST_BURST_SECONDS = 2

_EDIT = None  # The other events are the files of waiting questions.


@contextmanager
def watching(
    roots: Callable[[], Iterable[Path]], folder: Path, stop: Event | None = None
) -> Iterator["Edits"]:
    """`folder` is where the workspace's watches announce themselves. Questions wait for this one from now."""
    with ExitStack() as stack:
        try:
            inbox = stack.enter_context(announced(folder))
        except OSError as error:
            raise _unwatchable(error) from None
        yield Edits(roots, inbox, stop or Event())


class Edits:
    """Iterating yields once when watching has begun, so that no edit is missed, then after each burst."""

    def __init__(self, roots: Callable[[], Iterable[Path]], inbox: Path, stop: Event) -> None:
        self._roots, self._inbox, self._stop = roots, inbox, stop
        self._events: SimpleQueue[Path | None] = SimpleQueue()
        self._questions: list[Path] = []
        self._error: OSError | None = None

    def __iter__(self) -> Iterator[None]:
        while not (self._stop.is_set() or self._error):
            done = Event()
            (self._inbox / NEW_ROOTS).unlink(missing_ok=True)
            watcher = Thread(target=self._follow, args=[list(self._roots()), done], daemon=True)
            watcher.start()
            try:
                while watcher.is_alive() and not self._stop.is_set():
                    if self._await_edits():
                        yield
                    self.caught_up()
            finally:
                done.set()
                watcher.join()
        if self._error:
            raise _unwatchable(self._error)

    def caught_up(self) -> None:
        """Lets the questions go on that came before the last yield. The next iteration does so too."""
        while self._questions:
            self._questions.pop().unlink(missing_ok=True)

    def _await_edits(self) -> bool:
        """Takes events until there is a pause, or a question that should not wait for one."""
        is_edited, deadline = False, time.monotonic() + _LONGEST_BURST_SECONDS
        with suppress(Empty):
            while time.monotonic() < deadline:
                event = self._events.get(not self._questions, _QUIET_MILLISECONDS / 1000)
                if event is _EDIT:
                    is_edited = True
                else:
                    self._questions.append(event)
        return is_edited

    def _follow(self, roots: list[Path], done: Event) -> None:
        """It ends when the workspace has other roots."""
        inbox = self._inbox
        batches = watch(
            *roots,
            inbox,
            watch_filter=None,
            step=_STEP_MILLISECONDS,
            debounce=_QUIET_MILLISECONDS,
            stop_event=done,
            rust_timeout=_QUIET_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        is_edit = _Filter()
        try:
            for number, batch in enumerate(batches):
                if (batch or number == 0) and (inbox / NEW_ROOTS).exists():
                    return
                questions, is_edited = set(inbox.iterdir() if number == 0 else ()), number == 0
                for change, path in batch:
                    if not path.startswith(str(inbox.parent)):
                        is_edited = is_edited or is_edit(change, path)
                    elif change == Change.added and Path(path).parent == inbox:
                        questions.add(Path(path))
                # The edit goes first, since a question waits for all that came before it.
                for event in [_EDIT] * is_edited + list(questions):
                    self._events.put(event)
        except OSError as error:
            self._error = error


def _unwatchable(error: OSError) -> KgError:
    return KgError(f"The folders cannot be watched: {error}")


class _Filter(DefaultFilter):
    def __call__(self, change: Change, path: str) -> bool:
        """A commit or a switch of branch is logged, even when it changes no file."""
        return Path(path).parts[-3:] == (".git", "logs", "HEAD") or super().__call__(change, path)
