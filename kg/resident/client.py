"""Has a resident run a job, and starts one if there is none."""

import os
import socket
import sys
import time

from graph_model.errors import KgError
from kg.resident import slots, wire
from kg.resident.slots import Slot

TYPE_CHECKING = False  # Importing `typing` would slow every command.
if TYPE_CHECKING:
    from typing import Any

# For each lane, the most residents, and how long to wait for a warm one before starting another.
_LANES = {slots.QUESTIONS: (4, 0.3), slots.UPDATES: (2, 3.0)}
_ATTEMPTS = 3  # One may meet a resident that is leaving, and the next one of older code.
_SECONDS_TO_BEGIN = 30  # A resident that takes longer is suspended or stuck.
_UMASK = os.umask(0o077)  # Only setting it reads it, which is safe before there are threads.
os.umask(_UMASK)


class UnavailableError(Exception):
    """No resident took the job, so the caller may run it itself."""


def call(lane: str, job: str, *arguments: object, title: str = "", with_streams: bool = True) -> "Any":
    """The result of the function `module:name`, given the resident's `Kept` and these plain values.

    The log names the job, or its `title`.
    """
    if not slots.is_wanted():
        raise UnavailableError
    try:
        request: dict[str, object] = {
            "identity": slots.identity(),
            "job": job,
            "title": title or job,
            "arguments": arguments,
        }
        request |= {"folder": os.getcwd(), "variables": dict(os.environ), "umask": _UMASK}
        streams = [sys.stdin, sys.stdout, sys.stderr] if with_streams else []
        descriptors = [stream.fileno() for stream in streams]
        request["encodings"] = [(stream.encoding, stream.errors) for stream in streams]
        slot, lock = _claim(lane)
    except (OSError, AttributeError) as error:  # A stream that was closed at the start is None.
        raise UnavailableError from error
    try:
        with _begin(slot, request, descriptors) as connection:
            kind, value = _outcome(connection)
    finally:
        slot.release(lock)
    if kind == wire.RETURNED:
        return value
    if kind == wire.CRASHED:
        raise RuntimeError(f"kg's resident process failed:\n{value}")
    refusal = KgError(value[0])
    refusal.exit_code = value[1]
    raise refusal


def _claim(lane: str) -> tuple[Slot, int]:
    count, patience = _LANES[lane]
    candidates, deadline = slots.slots_of(lane, count), time.monotonic() + patience
    while True:
        is_late = time.monotonic() > deadline
        for slot in candidates:
            is_worth_trying = is_late or not slot.is_spare or os.path.exists(slot.socket)
            if is_worth_trying and (lock := slot.claim()) is not None:
                return slot, lock
        if is_late:
            raise UnavailableError
        time.sleep(0.01)


def _begin(slot: Slot, request: dict[str, object], descriptors: list[int]) -> socket.socket:
    """Nothing has run until the resident says so, so all before that can be tried again."""
    for _ in range(_ATTEMPTS):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(_SECONDS_TO_BEGIN)
        try:
            if connection.connect_ex(slot.socket):
                _start(slot)
                connection.connect(slot.socket)
            wire.require_same_user(connection)
            socket.send_fds(connection, [b"k"], descriptors)
            wire.send(connection, request)
            while wire.receive(connection) == wire.LOADING:
                pass
        except OSError as error:
            connection.close()
            if isinstance(error, TimeoutError):
                break
        else:
            connection.settimeout(None)
            return connection
    raise UnavailableError


def _start(slot: Slot) -> None:
    """The resident inherits a socket that already listens, so nobody polls for it to come up."""
    import subprocess
    from pathlib import Path

    Path(slot.socket).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(slot.socket)
        listener.listen()
        encoding = {
            name: value for name, value in os.environ.items() if name in ("LANG", "LC_ALL", "LC_CTYPE")
        }
        subprocess.Popen(
            slots.command_line(slot, listener.fileno()),
            cwd="/",
            env=slots.starting_variables() | encoding,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


def _outcome(connection: socket.socket) -> "Any":
    try:
        try:
            return wire.receive(connection)
        except KeyboardInterrupt:
            # The resident hangs up once it has given back its lease and this process's streams.
            try:
                connection.send(b"!")
                while connection.recv(4096):
                    pass
            except OSError:
                pass
            raise
    except OSError:
        raise KgError(
            "kg's resident process was stopped before it had finished. Nothing stored is lost: run the "
            "command again. `kg --no-resident COMMAND` runs it without that process."
        ) from None
