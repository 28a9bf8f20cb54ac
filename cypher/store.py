"""Reads one workspace."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Self

import msgspec

from cypher.channel import Channel, Row
from cypher.guard import DEFAULT_ROWS, DEFAULT_SECONDS, QueryResult, run_guarded
from cypher.query_files import query_text
from cypher.schema import checked_workspace_name
from graph_model.summary import SUMMARY_NOTE, Summary
from graph_model.whereabouts import Whereabouts, whereabouts_in


class Origin(msgspec.Struct, frozen=True):
    """The workspace that one of a git worktree started from."""

    workspace: str
    places: dict[str, str]  # Its roots. A path that leads out of a root is followed from its place.
    host: str  # Of the worktree.


class WorkspaceRecord(msgspec.Struct, frozen=True):
    name: str
    roots: dict[str, str]  # Each repo's name, and the absolute path that it was read from.
    ingested_at: float  # When the latest update finished, in seconds since 1970; 0 before the first has.
    finished: bool  # False from the start of an update to its end, and so after one that was cut short.
    writer: str | None  # Who is updating it now, as `process 12 on HOST`.
    origin: Origin | None = None

    @classmethod
    def from_row(cls, row: Row) -> Self:
        origin = msgspec.json.decode(row["origin"], type=Origin) if row["origin"] else None
        return cls(**{**row, "roots": msgspec.json.decode(row["roots"]), "origin": origin})

    @property
    def published(self) -> dict[str, Whereabouts]:
        """Its repositories if they were published to it, each on its own. Empty if they were ingested."""
        return {repo: one for repo, root in self.roots.items() if (one := whereabouts_in(root))}

    @property
    def own_roots(self) -> dict[str, str]:
        """Without those that it shares with its origin."""
        places = self.origin.places if self.origin else {}
        return {repo: root for repo, root in self.roots.items() if places.get(repo) != root}


class _Snapshot(NamedTuple):
    store: "Store"
    record: WorkspaceRecord
    notes: dict[str, str | None]


_snapshot: ContextVar[_Snapshot | None] = ContextVar("snapshot", default=None)


class Store:
    def __init__(self, channel: Channel, workspace: str, server_version: tuple[int, ...]) -> None:
        self.channel = channel
        self.workspace = checked_workspace_name(workspace)
        self.server_version = server_version  # Such as (5, 26) or (2026, 8).

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run cypher/queries/QUERY.cypher, read-only and with `$workspace` bound."""
        return self.read(query_text(query), **parameters)

    def read(self, statement: str, /, **parameters: object) -> list[Row]:
        """Like `rows`, for a statement that a module of this package composes."""
        return self.channel.read(statement, **parameters, workspace=self.workspace)

    @contextmanager
    def snapshot(self, *notes: str) -> Iterator[None]:
        """In this block and thread, the record and these notes are as one query found them at its start."""
        taken = None
        for row in self.rows("store/snapshot", names=notes):
            texts = dict.fromkeys(notes) | dict(row["notes"])
            taken = _Snapshot(self, WorkspaceRecord.from_row(row["record"]), texts)
        token = _snapshot.set(taken)
        try:
            yield
        finally:
            _snapshot.reset(token)

    def record(self) -> WorkspaceRecord | None:
        """None when there is no such workspace."""
        if (taken := _snapshot.get()) and taken.store is self:
            return taken.record
        rows = self.rows("store/workspaces")
        return WorkspaceRecord.from_row(rows[0]) if rows else None

    def roots(self) -> dict[str, str]:
        record = self.record()
        return record.roots if record else {}

    def note(self, name: str) -> str | None:
        """A text that a Writer stored beside the graph."""
        if (taken := _snapshot.get()) and taken.store is self and name in taken.notes:
            return taken.notes[name]
        rows = self.rows("store/note", name=name)
        return rows[0]["text"] if rows else None

    def summary(self) -> Summary:
        """What the last finished ingest recorded."""
        return msgspec.json.decode(self.note(SUMMARY_NOTE) or "{}", type=Summary)

    def digests(self) -> dict[str, str]:
        """The digest of each stored owner. That of a dirty owner is empty, so it equals no real one."""
        (row,) = self.rows("store/digests")
        return dict(zip(row["owners"], row["digests"], strict=True))

    def file_digests(self) -> dict[str, str]:
        """The digest of each stored file's content, by `repo/path`."""
        return dict(self.rows("freshness/all_digests")[0]["files"])

    def run_user_query(
        self,
        text: str,
        parameters: Mapping[str, object] | None = None,
        *,
        limit: int = DEFAULT_ROWS,
        seconds: float = DEFAULT_SECONDS,
    ) -> QueryResult:
        """Run Cypher that kg did not write, or raise QueryError. A limit of 0 asks for all rows."""
        bound = {**(parameters or {}), "workspace": self.workspace}
        return run_guarded(self.channel, text, bound, limit, seconds)
