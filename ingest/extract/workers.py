"""Processes that can be killed, so that no file can hang or crash an ingest."""

import gc
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from graph_model.place import Place, Problem
from graph_model.secrets import redact_text
from ingest.extract.processes import Child

Result = TypeVar("Result")

SECONDS_A_FILE = 60
_MOST_WORKERS = 8
_FILES_WORTH_A_WORKER = 20
_FILES_IN_HAND = 4  # So that a worker need not wait while its results are decoded.
_SECONDS_TO_START = 120
_READY = "ready"


def worker_count(files: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS, 1 + files // _FILES_WORTH_A_WORKER)


class Worker(Child):
    def __init__(self, work: Callable[[str, Path], object]) -> None:
        super().__init__(partial(_serve, work))
        self.files: deque[str] = deque()  # Those sent and not answered. It works on the first.
        self.deadline = time.monotonic() + _SECONDS_TO_START

    def take(self, file: str, path: Path, seconds: float) -> None:
        if not self.files:
            self.deadline = max(self.deadline, time.monotonic() + seconds)
        self.files.append(file)
        with suppress(OSError):  # It has died, which reading from it will show.
            self.connection.send((file, str(path)))


def in_workers(
    work: Callable[[str, Path], Result],
    files: Mapping[str, Path],
    workers: int,
    idle: list[Worker] | None = None,
    seconds: float = SECONDS_A_FILE,
) -> Iterator[tuple[str, Result | Problem]]:
    """Each file with its result, or with what went wrong, in the order in which they finish.

    Workers of the same work are taken from `idle`, and one is left there, so that an edit starts no process.
    """
    waiting = deque(files)
    pool = [worker for worker in idle or () if worker.is_alive()]
    if idle:
        idle.clear()
    try:
        while waiting or any(worker.files for worker in pool):
            pool += (Worker(work) for _ in range(min(workers - len(pool), len(waiting))))
            for worker in pool:
                while waiting and len(worker.files) < _FILES_IN_HAND:
                    file = waiting.popleft()
                    worker.take(file, files[file], seconds)
            busy = [worker for worker in pool if worker.files]
            soonest = min(worker.deadline for worker in busy) - time.monotonic()
            readable = wait([worker.connection for worker in busy], max(soonest, 0))
            now = time.monotonic()
            for worker in busy:
                if worker.connection in readable:
                    outcome = _receive(worker, seconds)
                else:
                    outcome = _late(worker, seconds) if now > worker.deadline else None
                if outcome is not None:
                    yield worker.files.popleft(), outcome
                if worker.connection.closed:
                    pool.remove(worker)
                    waiting.extendleft(reversed(worker.files))
        if idle is not None and pool:
            idle.append(pool.pop())
    finally:
        for worker in pool:
            worker.end()


def _receive(worker: Worker, seconds: float) -> Any:
    """The outcome of its first file, or None if it has only said that it is ready."""
    try:
        message = worker.connection.recv()
    except (EOFError, OSError):
        return _problem(worker.files[0], "failed", f"The parser's process ended with code {worker.end()}")
    worker.deadline = time.monotonic() + seconds
    return None if message == _READY else message[0]


def _late(worker: Worker, seconds: float) -> Problem:
    worker.end()
    return _problem(worker.files[0], "timed out", f"Parsing took over {seconds:g} seconds")


def _problem(file: str, fault: str, cause: str) -> Problem:
    advice = "It has no symbols; `exclude` under [scan] leaves it out."
    return Problem(Place(file), f"parser {fault}", f"{cause}. {advice}")


def _serve(work: Callable[[str, Path], object], parent: Connection) -> None:
    gc.set_threshold(100_000)  # Facts hold no cycles, so frequent collections only cost time.
    parent.send(_READY)
    while True:
        file, path = parent.recv()
        try:
            outcome = work(file, Path(path))
        except Exception as error:
            outcome = _problem(file, "failed", f"{type(error).__name__}: {redact_text(str(error))[:200]}")
        parent.send([outcome])
