"""Child processes that run nothing of the user's, and that end with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from types import ModuleType

_SPAWN = multiprocessing.get_context("spawn")
_STARTING = threading.Lock()  # A start changes the main module and the environment for a moment.


class Child:
    """The work is given the other end of `connection`. The process is killed when this object is dropped."""

    def __init__(self, work: Callable[[Connection], None]) -> None:
        self.connection, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work_while_wanted, args=(work, theirs), daemon=True)
        with theirs, _STARTING, _nothing_of_the_users_in_children(), _children_deaf_to_interrupts():
            self._process.start()
            self._kill = weakref.finalize(self, _kill, self._process)

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def end(self) -> int | None:
        """Gives its exit code."""
        self._kill()
        self.connection.close()
        return self._process.exitcode


def _kill(process: BaseProcess) -> None:
    process.kill()
    process.join()


def _work_while_wanted(work: Callable[[Connection], None], connection: Connection) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # It may outlast the command, whose caller waits until all have closed its output.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent is gone.
        work(connection)


@contextmanager
def _nothing_of_the_users_in_children() -> Iterator[None]:
    """A spawned child would run the main script again, and import from the current folder as it starts."""
    main, safe_path = sys.modules["__main__"], os.environ.get("PYTHONSAFEPATH")
    sys.modules["__main__"] = ModuleType("__main__")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        if safe_path is None:
            os.environ.pop("PYTHONSAFEPATH", None)
        else:
            os.environ["PYTHONSAFEPATH"] = safe_path


@contextmanager
def _children_deaf_to_interrupts() -> Iterator[None]:
    """Ctrl-C reaches the whole process group, and a child that is still starting would print a traceback."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Or the first child would start it, which unblocks the signal.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
