"""A resident starts its program anew, which alone gives back the memory that a first link took.

It keeps its pid and its listening socket, so no client finds the slot empty. The new program restores the
workspace from the cache.
"""

import os
import socket
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

import msgspec

from cypher.address import Address
from kg.resident import slots, wire
from kg.resident.slots import Slot

_NICENESS = 5  # No more, since a command may come to wait for it and it cannot be taken back.


class Limits(NamedTuple):
    idle_seconds: float = 1800.0
    megabytes: float = 2000.0


class Handover(NamedTuple):
    """It has a password, so it goes through a socket that only this process holds."""

    address: Address
    workspace: str
    limits: Limits
    path: str  # The last client's PATH, for git.


def start_anew(slot: Slot, listener: socket.socket, handover: Handover) -> None:
    """Returns only if that fails."""
    sender, receiver = socket.socketpair()
    with sender, receiver, suppress(OSError):
        sender.setblocking(False)  # Nobody reads yet.
        wire.send(sender, msgspec.to_builtins(handover))
        listener.set_inheritable(True)
        receiver.set_inheritable(True)
        os.execv(sys.executable, slots.command_line(slot, listener.fileno(), receiver.fileno()))
    listener.set_inheritable(False)


def receive_handover(descriptor: int) -> Handover:
    with socket.socket(fileno=descriptor) as receiver:
        return msgspec.convert(wire.receive(receiver), Handover)


def lower_priority_of_thread() -> None:
    if sys.platform == "linux":  # Elsewhere a priority is the whole process's.
        thread = threading.get_native_id()
        os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + _NICENESS)
