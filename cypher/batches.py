"""Write transactions under a lease, made smaller when the server runs short of memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from neo4j import ManagedTransaction, Transaction
from neo4j.exceptions import DriverError, Neo4jError

from cypher.channel import Row, rows_of
from cypher.failures import is_out_of_memory
from cypher.lease import Lease
from cypher.store import Store


class _TooLargeError(Exception):
    """The server has too little memory for this batch."""


class _Rows(list[object]):
    """The driver formats every parameter for its log, even when nothing is logged."""

    def __repr__(self) -> str:
        return f"<{len(self)} rows>"


class Batches:
    def __init__(self, store: Store, lease: Lease) -> None:
        self._store = store
        self._lease = lease
        self._shared: Transaction | None = None

    def together(self, work: Callable[[], None]) -> None:
        """Its statements share one transaction, and no read sees them before it ends.

        If that transaction is too large or meets a passing fault, the work is done again with one for each.
        """
        with self._store.channel.session(writes=True) as session:
            try:
                with session.begin_transaction() as self._shared:
                    work()
                    self._lease.confirm(self._shared)
                return
            except (Neo4jError, DriverError) as error:
                if not (error.is_retryable() or (isinstance(error, Neo4jError) and is_out_of_memory(error))):
                    raise
            finally:
                self._shared = None
        work()

    def one(self, statement: str, /, **parameters: object) -> list[Row]:
        return self._commit(statement, parameters, divisible=False)

    def each(
        self, statement: str, rows: Iterable[object], size: int, /, **parameters: object
    ) -> Iterator[tuple[int, list[Row]]]:
        """Bind each slice of the rows to `$rows`. Yields the slice's length and the statement's result."""
        waiting = iter(rows)
        while batch := _Rows(islice(waiting, size)):
            try:
                result = self._commit(statement, {**parameters, "rows": batch}, divisible=len(batch) > 1)
            except _TooLargeError:
                size, waiting = len(batch) // 2, chain(batch, waiting)
            else:
                yield len(batch), result

    def drain(self, statement: str, limit: int, /, **parameters: object) -> None:
        """Repeat a statement that deletes up to `$limit` things and returns their count as `deleted`."""
        while True:
            try:
                (result,) = self._commit(statement, {**parameters, "limit": limit}, divisible=limit > 1)
            except _TooLargeError:
                limit //= 2
            else:
                if result["deleted"] < limit:
                    return

    def _commit(self, statement: str, parameters: dict[str, object], *, divisible: bool) -> list[Row]:
        if self._shared:
            return rows_of(self._shared.run(statement, parameters, workspace=self._store.workspace))
        # The driver's own retries would repeat a batch that is too large, so the first try goes without.
        if divisible:
            with self._store.channel.session(writes=True) as session:
                try:
                    with session.begin_transaction() as transaction:
                        return self._apply(transaction, statement, parameters)
                except (Neo4jError, DriverError) as error:
                    if isinstance(error, Neo4jError) and is_out_of_memory(error):
                        raise _TooLargeError from error
                    if not error.is_retryable():
                        raise
        return self._store.channel.transact(lambda retried: self._apply(retried, statement, parameters))

    def _apply(
        self, transaction: Transaction | ManagedTransaction, statement: str, parameters: dict[str, object]
    ) -> list[Row]:
        rows = rows_of(transaction.run(statement, parameters, workspace=self._store.workspace))
        self._lease.confirm(transaction)
        return rows
