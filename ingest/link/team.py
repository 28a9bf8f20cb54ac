"""Copies of this process that run the same code on their shares of the files, and swap results."""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, Pipe
from zlib import crc32

import psutil

_MOST_MEMBERS = 8
_FILES_WORTH_A_MEMBER = 300
_SECONDS_A_BEAT = 0.5


class MemberLostError(Exception):
    """A copy ended before it had sent its results."""


def team_size(files: int, wanted: int | None) -> int:
    """Only Linux forks safely. In time each copy takes about as much memory again as this process has."""
    if sys.platform != "linux":
        return 1
    if wanted is not None or files < 2 * _FILES_WORTH_A_MEMBER:
        return wanted or 1
    affordable = psutil.virtual_memory().available // (3 * psutil.Process().memory_info().rss)
    cores = len(os.sched_getaffinity(0))
    return max(1, min(cores, _MOST_MEMBERS, files // _FILES_WORTH_A_MEMBER, int(affordable)))


class Team:
    """The first member is the process that made it."""

    def __init__(self, heartbeat: Callable[[], None], size: int = 1, rank: int = 0) -> None:
        self.heartbeat = heartbeat
        self.size = size
        self.rank = rank
        self.connections: list[Connection] = []

    def has(self, file: str) -> bool:
        """Whether it is in this member's share."""
        return self.size == 1 or crc32(file.encode(errors="replace")) % self.size == self.rank

    def gather(self, message: Callable[[], bytes]) -> list[bytes]:
        """The first member gets those of the others."""
        if self.rank:
            self.connections[0].send_bytes(message())
            return []
        return [self._receive(connection) for connection in self.connections]

    def swap(self, message: Callable[[], bytes]) -> list[bytes]:
        """Each member gets those of the others."""
        messages = self.gather(message)
        if self.rank:
            return [self.connections[0].recv_bytes() for _ in range(self.size - 1)]
        own = [message()] if messages else []
        try:
            for number, connection in enumerate(self.connections):
                for other in (*own, *messages[:number], *messages[number + 1 :]):
                    connection.send_bytes(other)
        except OSError as error:
            raise MemberLostError from error
        return messages

    def _receive(self, connection: Connection) -> bytes:
        while not connection.poll(_SECONDS_A_BEAT):
            self.heartbeat()
        try:
            return connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise MemberLostError from error


@contextmanager
def team_of(size: int, heartbeat: Callable[[], None]) -> Iterator[Team]:
    """Each member runs the block, and only the first goes on after it."""
    team, children = Team(heartbeat, size), []
    try:
        for rank in range(1, size):
            ours, theirs = Pipe()
            team.connections.append(ours)
            with theirs:
                if not (child := _fork()):
                    try:
                        yield _member(theirs, size, rank)
                    finally:
                        os._exit(0)
            children.append(child)
        yield team
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        for connection in team.connections:
            connection.close()


@contextmanager
def beside(work: Callable[[], bytes], heartbeat: Callable[[], None]) -> Iterator[Callable[[], bytes]]:
    """A copy does the work while this process runs the block. What it gives waits for the result."""
    with team_of(2, heartbeat) as team:
        if team.rank:
            team.gather(work)
        else:
            yield lambda: team.gather(bytes)[0]


def _fork() -> int:
    with warnings.catch_warnings():
        # Python warns of other threads. The copy takes none of their locks: it only links, and ends.
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            return os.fork()
        except OSError as error:
            raise MemberLostError from error


def _member(connection: Connection, size: int, rank: int) -> Team:
    """It lets go of the parent's sockets and locked files, and ends with the parent."""
    parent, kept = os.getppid(), connection.fileno()
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        for number in map(int, os.listdir("/proc/self/fd")):  # noqa: PTH208
            if number > 2 and number not in (kept, nothing.fileno()):
                os.dup2(nothing.fileno(), number)  # Closed, its number could be given out and closed again.

    def end_if_orphaned() -> None:
        if os.getppid() != parent:
            os._exit(1)

    member = Team(end_if_orphaned, size, rank)
    member.connections.append(connection)
    return member
