"""A resident: it runs one client's job after another, until it is idle, outdated or in doubt."""

import ctypes
import gc
import os
import pkgutil
import platform
import select
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from pathlib import Path
from typing import Any

import psutil

from graph_model.errors import KgError
from kg.cli import tune_process
from kg.kept import Kept
from kg.resident import registry, renewal, surroundings, wire
from kg.resident.code_stamp import CodeStamp
from kg.resident.renewal import Handover, Limits
from kg.resident.slots import UPDATES, Slot

_SPARE_IDLE_SECONDS = 60.0
_LOOK_AROUND_SECONDS = 15.0
_GRACE_SECONDS = 5.0  # For interrupted work to clean up.
_REQUEST_SECONDS = 10.0
_GROWTH_WORTH_COLLECTING = 1.5
_SHARE_WORTH_RENEWING = 0.5  # Of the limit on memory.


class _Stopped(BaseException):
    """Nothing catches it. What an interrupted job leaves in memory is not trusted, so the process ends."""


class Resident:
    def __init__(self, slot: Slot, listener: socket.socket) -> None:
        self._slot, self._listener = slot, listener
        self._socket_inode = Path(slot.socket).stat().st_ino
        self._code = CodeStamp()
        self._kept = Kept()
        self._journal: registry.Journal | None = None
        self._identity: str | None = None
        self._limits = Limits()
        self._path = os.defpath  # The last client's.
        self._is_ready = threading.Event()  # Until then, the thread that restores has all of this object.
        self._last_job = time.monotonic()
        self._collected_size = 0
        self._has_garbage = False
        self._leaving = ""  # The reason, once there is one.

    def serve(self, handover: Handover | None) -> None:
        try:
            if handover:
                self._limits, self._journal = handover.limits, registry.Journal(self._slot)
                threading.Thread(target=self._restore, args=(handover, self._journal), daemon=True).start()
            else:
                self._is_ready.set()
            while not self._leaving:
                pause = min(self._limits.idle_seconds, _LOOK_AROUND_SECONDS)
                if select.select([self._listener], [], [], pause)[0]:
                    self._serve_client()
                elif self._is_ready.is_set():
                    self._look_around()
        finally:
            self._leave("stopped")
            self._kept.close()
            self._slot.release(self._slot.claim())

    def _restore(self, handover: Handover, journal: registry.Journal) -> None:
        started = time.monotonic()
        try:
            earlier_children = psutil.Process().children()
            renewal.lower_priority_of_thread()
            with surroundings.of_variables({**os.environ, "PATH": handover.path}):
                self._kept.restore(handover.address, handover.workspace)
            psutil.wait_procs(earlier_children, timeout=0)  # Or the last program's parser stays a zombie.
            self._collect()
            journal.record(self._kept.names())
            journal.log(f"restored a workspace in {time.monotonic() - started:.2f} s")
        except Exception as error:  # The next update meets the cause too, and has someone to tell.
            journal.log_crash(error)
        finally:
            self._last_job = time.monotonic()
            self._is_ready.set()

    def _serve_client(self) -> None:
        connection, descriptors = self._listener.accept()[0], []
        try:
            wire.require_same_user(connection)
            connection.settimeout(_REQUEST_SECONDS)
            descriptors = socket.recv_fds(connection, 1, 3)[1]
            for descriptor in descriptors:
                os.set_inheritable(descriptor, False)
            request = wire.receive(connection)
            connection.settimeout(None)
            while not self._is_ready.wait(1):
                wire.send(connection, wire.LOADING)
            self._identity = self._identity or request["identity"]
            if request["identity"] != self._identity or self._code.has_changed():
                self._leave("replaced, since the installation has changed")
            else:
                wire.send(connection, self._run(connection, request, descriptors))
        except OSError:
            pass  # The client has gone, or is not this user's.
        except BaseException:
            self._leave("interrupted")  # Before the client hears, so that its next command finds no socket.
            raise
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
            connection.close()
        if self._is_ready.is_set():
            self._renew_if_scattered()
            self._limit_memory()

    def _run(self, connection: socket.socket, request: dict[str, Any], descriptors: list[int]) -> object:
        started = time.monotonic()
        outcome: tuple[str, object]
        with surroundings.of_client(request, descriptors):
            idle_seconds = _number("KG_RESIDENT_IDLE_SECONDS", Limits().idle_seconds)
            self._limits = Limits(
                min(idle_seconds, _SPARE_IDLE_SECONDS) if self._slot.is_spare else idle_seconds,
                _number("KG_RESIDENT_MEGABYTES", Limits().megabytes),
            )
            self._path = os.environ.get("PATH", os.defpath)
            journal = self._journal = self._journal or registry.Journal(self._slot)
            wire.send(connection, wire.STARTED)
            try:
                with _interruptible(connection):
                    job = pkgutil.resolve_name(request["job"])
                    outcome = wire.RETURNED, job(self._kept, *request["arguments"])
            except KgError as error:
                self._kept.note_failure(error)
                outcome = wire.REFUSED, (str(error), error.exit_code)
            except Exception as error:
                outcome = wire.CRASHED, traceback.format_exc()
                journal.log_crash(error)
                self._leave("a job crashed")
        self._last_job, self._has_garbage = time.monotonic(), True
        journal.log(f"{request['title']}: {outcome[0]} after {self._last_job - started:.2f} s")
        journal.record(self._kept.names())
        if self._kept.is_in_doubt:
            self._leave("the database failed")
        return outcome

    def _look_around(self) -> None:
        if not self._owns_socket():
            self._leave("its socket was deleted")
        elif (
            time.monotonic() - self._last_job >= self._limits.idle_seconds
            and not self._is_needed_by_a_watch()
        ):
            if (lock := self._slot.claim()) is not None:  # Or a client is on its way.
                self._leave("idle")
                self._slot.release(lock)
        elif self._has_garbage:
            self._collect()

    def _is_needed_by_a_watch(self) -> bool:
        return not self._slot.is_spare and self._kept.is_watched()

    def _renew_if_scattered(self) -> None:
        if self._leaving or self._slot.is_spare or self._slot.lane != UPDATES:
            return
        is_large = psutil.Process().memory_info().rss > self._limits.megabytes * 1e6 * _SHARE_WORTH_RENEWING
        # Other code could not use what this code has cached.
        if is_large and (kept := self._kept.smaller_if_restored()) and not self._code.has_changed():
            renewal.start_anew(self._slot, self._listener, Handover(*kept, self._limits, self._path))

    def _limit_memory(self) -> None:
        """A full collection takes seconds in a large workspace, so it waits for a pause or a need."""
        gc.collect()  # Only what the last job made is not frozen. Its cycles would hold a whole graph.
        gc.freeze()
        gc.enable()
        size = psutil.Process().memory_info().rss
        self._collected_size = self._collected_size or size
        if size > self._limits.megabytes * 1e6 and self._kept.ever_opened > 1:
            self._leave("too large")  # Only that gives all back. One workspace may take what it needs.
        elif not self._leaving and size > self._collected_size * _GROWTH_WORTH_COLLECTING:
            self._collect()

    def _collect(self) -> None:
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)  # Or it keeps much of what a first link freed.
        self._collected_size, self._has_garbage = psutil.Process().memory_info().rss, False

    def _owns_socket(self) -> bool:
        with suppress(FileNotFoundError):
            return Path(self._slot.socket).stat().st_ino == self._socket_inode
        return False

    def _leave(self, reason: str) -> None:
        """The socket goes last. From then on the slot's files may be a successor's."""
        if self._leaving:
            return
        self._leaving = reason
        if self._journal:
            self._journal.log(f"leaving: {reason}")
        if self._owns_socket():
            Path(self._slot.record).unlink(missing_ok=True)
            Path(self._slot.socket).unlink(missing_ok=True)
        self._listener.close()


@contextmanager
def _interruptible(connection: socket.socket) -> Iterator[None]:
    """A byte from the client, or its death, acts as Ctrl-C does in a terminal: on the children too."""
    over, ending = socket.socketpair()

    def follow() -> None:
        if over not in select.select([connection, over], [], [])[0]:
            signal.alarm(int(_GRACE_SECONDS))  # It ends the process, even in a call that never returns.
            os.killpg(0, signal.SIGINT)

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        ending.close()
        follower.join()
        over.close()


def _number(variable: str, default: float) -> float:
    with suppress(ValueError):
        if (number := float(os.environ.get(variable, ""))) > 0:
            return number
    return default


def _stop(_signal: int, _frame: object) -> None:
    signal.alarm(int(_GRACE_SECONDS))
    raise _Stopped


def main() -> None:
    """Started with a slot's stem and its listening socket, and after a renewal with a handover too."""
    # The client may have ignored or blocked these, and a child inherits that.
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    tune_process()
    listening, _, handing_over = sys.argv[2].partition(",")
    listener = socket.socket(fileno=int(listening))
    listener.set_inheritable(False)
    handover = renewal.receive_handover(int(handing_over)) if handing_over else None
    # Started during a job, it would keep that client's standard error open.
    resource_tracker.ensure_running()
    Resident(Slot(sys.argv[1]), listener).serve(handover)
