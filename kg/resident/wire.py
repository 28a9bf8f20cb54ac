"""What a client and a resident say to each other.

The client sends its standard streams and a request. The resident answers STARTED and later an outcome, or it
hangs up to be replaced. Anything more from the client, or its hanging up, interrupts the work.
"""

import marshal
import os
import socket
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every command.
if TYPE_CHECKING:
    from typing import Any

STARTED = "started"
LOADING = "loading"  # It comes first, every second, while the resident restores a workspace.
# An outcome is one of these, with the job's result, a KgError's message and exit code, or a traceback.
RETURNED, REFUSED, CRASHED = "returned", "refused", "crashed"

_LENGTH_BYTES = 4
_SOL_LOCAL, _LOCAL_PEERCRED = 0, 1  # From macOS's <sys/un.h>.


def send(connection: socket.socket, message: "Any") -> None:
    data = marshal.dumps(message)
    connection.sendall(len(data).to_bytes(_LENGTH_BYTES) + data)


def receive(connection: socket.socket) -> "Any":
    """Raises ConnectionError when the peer has gone."""
    return marshal.loads(_read(connection, int.from_bytes(_read(connection, _LENGTH_BYTES))))


def require_same_user(connection: socket.socket) -> None:
    # The uid is the second 32-bit field of both Linux's ucred and macOS's xucred.
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    else:
        credentials = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 76)
    if int.from_bytes(credentials[4:8], sys.byteorder) != os.geteuid():
        raise PermissionError("The peer is another user's process")


def _read(connection: socket.socket, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (more := connection.recv(size - len(data))):
            raise ConnectionResetError
        data += more
    return data
