"""The driver, and the ways in which kg runs a statement."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from neo4j import GraphDatabase, ManagedTransaction, Result, Session
from neo4j.exceptions import DriverError, Neo4jError

from cypher.address import Address
from cypher.failures import explained, is_deadlock

Row = dict[str, Any]
T = TypeVar("T")

_CONNECT_SECONDS = 10
# A cluster needs time to elect a leader. A single server that is gone is better reported at once.
_RETRY_SECONDS_WHEN_ROUTED = 30
_RETRY_SECONDS_WHEN_DIRECT = 2
_RETRY_SECONDS_AFTER_DEADLOCK = 60

# With no handler, Python would print the driver's warning about each retry, with the server's raw message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


def rows_of(result: Result) -> list[Row]:
    """`Result.data` would copy every nested value, in Python."""
    keys = result.keys()
    return [dict(zip(keys, record, strict=True)) for record in result]


class Channel:
    def __init__(self, address: Address) -> None:
        self.address = address
        routed = address.uri.lower().startswith("neo4j")
        with explained(address):
            self._driver = GraphDatabase.driver(
                address.uri,
                auth=(address.username, address.password),
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=2 * _CONNECT_SECONDS,
                max_transaction_retry_time=_RETRY_SECONDS_WHEN_ROUTED
                if routed
                else _RETRY_SECONDS_WHEN_DIRECT,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        # Shared by every session, so that on a cluster each read sees this process's earlier writes.
        self._bookmarks = GraphDatabase.bookmark_manager()
        self._lock, self._users, self._is_closed = threading.Lock(), 0, False

    @contextmanager
    def session(self, *, writes: bool = False) -> Iterator[Session]:
        """A session whose failures become DatabaseError."""
        with (
            self._kept_open(),
            explained(self.address),
            self._driver.session(
                database=self.address.database,
                default_access_mode="WRITE" if writes else "READ",
                bookmark_manager=self._bookmarks,
            ) as session,
        ):
            yield session

    def read(self, statement: str, /, **parameters: object) -> list[Row]:
        with self.session() as session:
            # A transaction that the driver retries takes three round trips, so the first try goes without.
            try:
                return rows_of(session.run(statement, parameters))
            except (Neo4jError, DriverError) as error:
                if not error.is_retryable():
                    raise
            return session.execute_read(lambda transaction: rows_of(transaction.run(statement, parameters)))

    def write(self, statement: str, /, **parameters: object) -> list[Row]:
        return self.transact(lambda transaction: rows_of(transaction.run(statement, parameters)))

    def transact(self, work: Callable[[ManagedTransaction], T]) -> T:
        """Do the work in one write transaction, again if that fails for a passing reason."""
        deadline = time.monotonic() + _RETRY_SECONDS_AFTER_DEADLOCK
        with self.session(writes=True) as session:
            while True:
                try:
                    return session.execute_write(work)
                except Neo4jError as error:
                    # Processes that create the same constraint take turns, for longer than the driver waits.
                    if not is_deadlock(error) or time.monotonic() > deadline:
                        raise

    def close(self) -> None:
        """It does not wait for a session that another thread is in. The last to end closes the driver."""
        with self._kept_open():
            self._is_closed = True

    @contextmanager
    def _kept_open(self) -> Iterator[None]:
        """The driver would say goodbye on a connection that a thread is still writing to."""
        with self._lock:
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if self._is_closed and not self._users:
                    self._driver.close()
