"""The connections and workspaces that outlast a command when its process does."""

from __future__ import annotations

import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cypher.progress import Progress, silent
from graph_model.errors import DatabaseError, KgError

if TYPE_CHECKING:
    from cypher.address import Address
    from cypher.connection import Database
    from cypher.store import Store
    from ingest.request import Request
    from ingest.state import State
    from kg.api.ingestion import Ingested
    from kg.api.workspace import Workspace

MOST_WORKSPACES = 4


class Kept:
    """The environment and the current folder are read at each call, since they may be another client's."""

    def __init__(self) -> None:
        # After a database failure, this process may hold a lease that it could not give back.
        self.is_in_doubt = False
        self.ever_opened = 0  # How many workspaces.
        self._lock = threading.RLock()
        self._databases: dict[Address, Database] = {}
        self._workspaces: dict[tuple[Address, str], Workspace] = {}  # The last used comes last.

    def database(self, progress: Progress = silent) -> Database:
        """A connection serves only those who give the address, user and password that opened it."""
        from cypher.connection import connect, current_address

        address = current_address(progress)
        with self._lock:
            if database := self._databases.get(address):
                with suppress(DatabaseError):
                    database.check()
                    return database
            self._close_unused(address)
            database = self._databases[address] = connect(progress, address)
            return database

    def workspace(self, name: str | None, progress: Progress = silent) -> Workspace:
        """One that has been ingested. With no name, it is chosen as `kg.Workspace` chooses."""
        from kg.api.choosing import select

        database = self.database(progress)
        record = select(database.workspaces(), name)
        workspace = self.named(database, record.name)
        workspace.progress, workspace.opened_as = progress, record
        return workspace

    def name_of_workspace_here(self, progress: Progress) -> str | None:
        """That of the current folder's repository. A database is not installed only to find none."""
        from cypher.connection import has_database
        from kg.api.choosing import of_repository

        return of_repository(self.database(progress).workspaces(), Path.cwd()) if has_database() else None

    @cached_property
    def loose_state(self) -> State:
        """For roots that are in no workspace."""
        from ingest.state import State

        self.ever_opened += 1
        return State()

    def ingest(self, request: Request, name: str | None, progress: Progress, limit: int) -> Ingested:
        from kg.api.ingestion import carry_out

        def state_of(store: Store) -> State:
            return self.named(self._databases[store.channel.address], store.workspace).state

        return carry_out(request, name, lambda: self.database(progress), state_of, progress, limit)

    def named(self, database: Database, name: str) -> Workspace:
        """It need not exist yet."""
        from kg.api.workspace import Workspace

        key = database.address, name
        with self._lock:
            self.ever_opened += key not in self._workspaces
            workspace = self._workspaces.pop(key, None) or Workspace(name, database=database)
            self._workspaces[key] = workspace
            self._keep_latest(MOST_WORKSPACES)
            return workspace

    def smaller_if_restored(self) -> tuple[Address, str] | None:
        """The workspace that was used last, if a new process would hold it in much less memory."""
        from ingest.build import is_smaller_if_restored

        key = next(reversed(self._workspaces), None)
        return key if key and is_smaller_if_restored(self._workspaces[key].state) else None

    def restore(self, address: Address, name: str) -> None:
        """Makes it ready for its next update. No server is started for it."""
        from cypher.connection import Database
        from ingest.restore import restore

        with self._lock:
            database = self._databases[address] = Database(address)
        restore(database.store(name), self.named(database, name).state)

    def names(self) -> list[str]:
        return [name for _, name in reversed(self._workspaces)]

    def is_watched(self) -> bool:
        from cypher.watches import is_watched

        return any(is_watched(self._databases[address].store(name)) for address, name in self._workspaces)

    def note_failure(self, error: KgError) -> None:
        self.is_in_doubt |= isinstance(error, DatabaseError)

    def close(self) -> None:
        self._keep_latest(0)
        self._close_unused(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _keep_latest(self, count: int) -> None:
        while len(self._workspaces) > count:
            self._workspaces.pop(next(iter(self._workspaces))).close()

    def _close_unused(self, broken: Address | None) -> None:
        for key in [key for key in self._workspaces if key[0] == broken]:
            self._workspaces.pop(key).close()
        for address in self._databases.keys() - {address for address, _ in self._workspaces}:
            self._databases.pop(address).close()
