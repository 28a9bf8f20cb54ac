"""Processes that can be killed, so that no file can hang or crash an ingest."""

import gc
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import TypeVar

from pebble import ProcessExpired, ProcessPool

from graph_model.place import Place, Problem
from graph_model.secrets import redact_text
from ingest.extract.processes import SPAWN, children_deaf_to_interrupts, nothing_of_the_users_in_children

Result = TypeVar("Result")

SECONDS_A_FILE = 60
_MOST_WORKERS = 8
_FILES_WORTH_A_WORKER = 20


def worker_count(files: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS, 1 + files // _FILES_WORTH_A_WORKER)


def in_workers(
    work: Callable[[str, Path], Result],
    files: Mapping[str, Path],
    workers: int,
    seconds: float = SECONDS_A_FILE,
) -> Iterator[tuple[str, Result | Problem]]:
    """Each file with its result, or with what went wrong, in the order in which they finish."""
    with nothing_of_the_users_in_children():
        pool = ProcessPool(workers, initializer=_prepare, context=SPAWN)
        try:
            with children_deaf_to_interrupts():
                pending: dict[Future[Result], str] = {
                    pool.schedule(work, [file, path], timeout=seconds): file for file, path in files.items()
                }
            for future in as_completed(pending):
                file, error = pending.pop(future), future.exception()
                yield file, _problem(file, error, seconds) if error else future.result()
        finally:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()


def _problem(file: str, error: BaseException, seconds: float) -> Problem:
    advice = "It has no symbols; `exclude` under [scan] leaves it out."
    if isinstance(error, TimeoutError):
        return Problem(Place(file), "parser timed out", f"Parsing took over {seconds:g} seconds. {advice}")
    if isinstance(error, ProcessExpired):
        cause = f"The parser's process ended with code {error.exitcode}"
    else:
        cause = f"{type(error).__name__}: {redact_text(str(error))[:200]}"
    return Problem(Place(file), "parser failed", f"{cause}. {advice}")


def _prepare() -> None:
    # Facts hold no cycles, so frequent collections only cost time.
    gc.set_threshold(100_000)
