"""The right to write one workspace. It lives in the database, so it holds across machines."""

import os
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from neo4j import ManagedTransaction, Transaction

from cypher.channel import Row
from cypher.progress import Progress
from cypher.store import Store
from graph_model.errors import DatabaseError

LEASE_SECONDS = 30.0
_POLL_SECONDS = 0.25

# Setting a property first takes the node's lock, so what is read after it cannot change until the commit.
_CLAIM = """
MERGE (lease:KgLease {of: $workspace})
SET lease.touched = timestamp()
WITH lease
FOREACH (_ IN CASE WHEN lease.token IS NULL OR lease.token = $dead OR lease.expires < timestamp()
                   THEN [1] ELSE [] END |
  SET lease += $holder, lease.expires = timestamp() + $milliseconds)
RETURN properties(lease) AS holder
"""
_IF_HELD = """
MATCH (lease:KgLease {of: $workspace})
SET lease.touched = timestamp()
WITH lease WHERE lease.token = $token
"""
_RENEW = _IF_HELD + "SET lease.expires = timestamp() + $milliseconds RETURN lease.token"
_RELEASE = _IF_HELD + "DELETE lease"


class WorkspaceBusyError(DatabaseError):
    """Another process is writing the workspace."""


class Lease:
    def __init__(self, store: Store, seconds: float = LEASE_SECONDS) -> None:
        self._store = store
        self._seconds = seconds
        self.token = secrets.token_hex(16)
        self._terms = {"workspace": store.workspace, "token": self.token, "milliseconds": seconds * 1000}
        self._released = threading.Event()
        self._heartbeat = threading.Thread(target=self._keep_alive, daemon=True)

    def acquire(self, wait: float, progress: Progress) -> None:
        deadline = time.monotonic() + wait
        while (holder := self._claim())["token"] != self.token:
            who = f"process {holder['pid']} on {holder['host']}"
            if time.monotonic() >= deadline:
                raise WorkspaceBusyError(
                    f"Workspace {self._store.workspace} is being updated by {who}. Try again when it is done."
                )
            progress(f"Waiting for {who} to finish its update", 0, 0)
            time.sleep(_POLL_SECONDS)
        self._heartbeat.start()

    def confirm(self, transaction: Transaction | ManagedTransaction) -> None:
        """Called before each commit, so that a writer that slept through its lease writes nothing more."""
        if not transaction.run(_RENEW, self._terms).values():
            raise WorkspaceBusyError(
                f"Another process took over workspace {self._store.workspace} while this one was paused. "
                "Run the command again."
            )

    def release(self) -> None:
        self._released.set()
        # A lease that cannot be given back expires. Any error that led here is the one to report.
        with suppress(DatabaseError), self._store.channel.session(writes=True) as session:
            session.run(_RELEASE, self._terms).consume()

    def _claim(self, dead: str | None = None) -> Row:
        me = {"token": self.token, "pid": os.getpid(), "host": socket.gethostname(), "pids": _pid_space()}
        holder: Row = self._store.channel.write(_CLAIM, **self._terms, holder=me, dead=dead)[0]["holder"]
        if "token" not in holder:  # Its holder deleted it while this claim waited for the lock.
            return self._claim()
        if holder["pids"] == me["pids"] and not _is_alive(holder["pid"]):
            return self._claim(dead=holder["token"])
        return holder

    def _keep_alive(self) -> None:
        while not self._released.wait(self._seconds / 4):
            # The writer meets the same failure at its next commit, and reports it.
            with suppress(DatabaseError):
                self._store.channel.transact(self.confirm)


def _pid_space() -> str:
    """Equal only for processes that see each other's pids. Containers may share a host name."""
    namespace = Path("/proc/self/ns/pid")
    inode = namespace.stat().st_ino if namespace.exists() else 0
    return f"{socket.gethostname()} {psutil.boot_time():.0f} {inode}"


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
