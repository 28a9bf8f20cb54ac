"""What every topic of the API stands on: a connection and one workspace."""

from functools import cached_property
from pathlib import Path
from typing import Self

from cypher.connection import Database, connect
from cypher.progress import Progress, silent
from cypher.store import Store, WorkspaceRecord
from graph_model.errors import KgError
from graph_model.settings import Settings
from graph_model.whereabouts import NOWHERE, Whereabouts
from ingest.state import State
from kg.api.choosing import select
from query import freshness


class Session:
    """With no name, the workspace that holds the current folder is used, else the last ingested.

    It connects at its first use. A `database` that is passed in is shared, and is left open.
    """

    def __init__(
        self, name: str | None = None, *, progress: Progress = silent, database: Database | None = None
    ) -> None:
        self.progress = progress
        self.state = State()  # What its updates keep in memory.
        self.opened_as: WorkspaceRecord | None = None  # When the command that is running began.
        self._asked_name = name
        self._database = database
        self._owns_database = database is None

    @property
    def database(self) -> Database:
        if self._database is None:
            self._database = connect(self.progress)
        return self._database

    @cached_property
    def store(self) -> Store:
        return self.database.store(select(self.database.workspaces(), self._asked_name).name)

    @property
    def name(self) -> str:
        return self.store.workspace

    @property
    def roots(self) -> dict[str, Path]:
        """The folder of each repo. Of published ones, only that which holds the current folder is there."""
        if not (published := self.published):
            return {repo: Path(root) for repo, root in self.store.roots().items()}
        from ingest.publish.checkouts import checkout_at

        here = checkout_at(Path.cwd(), {one.identity: repo for repo, one in published.items()})
        return {repo: NOWHERE / repo for repo in published} | here

    def checkouts(self) -> dict[str, Path]:
        """The roots whose edits can be judged."""
        roots = {repo: root for repo, root in self.roots.items() if root.parent != NOWHERE}
        if not roots:
            raise KgError(
                f"{Path.cwd()} is in no repository that is published to {self.name}, so it has no edits "
                "to judge. Run this in a checkout of one, with the same remote."
            )
        return roots

    @property
    def published(self) -> dict[str, Whereabouts]:
        """The repositories that were published to it. Empty if it was ingested."""
        record = self.store.record()
        return record.published if record else {}

    @property
    def links_of_absent(self) -> dict[str, str]:
        """For each published repository that is not checked out here, the address of its files."""
        roots = self.roots
        return {
            repo: one.links
            for repo, one in self.published.items()
            if roots.get(repo) in (NOWHERE / repo, None)
        }

    @property
    def settings(self) -> Settings:
        """kg.toml as it was at the last ingest, without its [environments]."""
        return self.store.summary().settings

    @property
    def finished(self) -> bool:
        """False while an update runs, and after one that was cut short."""
        record = self.store.record()
        return record is not None and record.finished

    @property
    def absent_roots(self) -> list[Path]:
        """Those that are not on this machine, as for a reader of a team's server."""
        return [root for root in self.roots.values() if not freshness.is_here(root)]

    def changed_files(self, result: object) -> list[str]:
        """The paths in a result whose files have changed since the ingest."""
        return sorted({path for _, path in freshness.staleness(self.store, result).changed})

    def close(self) -> None:
        self.state = State()
        if self._owns_database and self._database is not None:
            self._database.close()
            self._database = None
            self.__dict__.pop("store", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
