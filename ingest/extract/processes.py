"""Child processes that run nothing of the user's, and that end with their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from types import ModuleType

SPAWN = multiprocessing.get_context("spawn")


@contextmanager
def in_child(work: Callable[[Connection], None]) -> Iterator[Connection]:
    """Yields the other end of the connection that the work is given. The child is killed afterwards."""
    ours, theirs = SPAWN.Pipe()
    child = SPAWN.Process(target=_work_while_wanted, args=(work, theirs), daemon=True)
    with ours:
        try:
            with theirs, nothing_of_the_users_in_children(), children_deaf_to_interrupts():
                child.start()
            yield ours
        finally:
            if child.pid:
                child.kill()
                child.join()


def _work_while_wanted(work: Callable[[Connection], None], connection: Connection) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # The parent is gone.
        work(connection)


@contextmanager
def nothing_of_the_users_in_children() -> Iterator[None]:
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
def children_deaf_to_interrupts() -> Iterator[None]:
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
