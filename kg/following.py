"""Watching from a thin client: this process sees the edits, and a job stores them."""

from __future__ import annotations

from contextlib import AbstractContextManager
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from kg.kept import Kept
from kg.render.progress import Notes
from kg.resident.jobs import Jobs
from kg.resident.slots import UPDATES

if TYPE_CHECKING:
    from ingest.watch import Edits


class Described(NamedTuple):
    name: str
    roots: list[str]
    is_here: bool  # Whether all its roots are on this machine.
    watches_folder: str


def describe(jobs: Jobs, lane: str, name: str | None) -> Described:
    return Described(*jobs.run(lane, "kg.following:description", name))


def ingest_worktree(kept: Kept) -> None:
    """Gives the current folder a workspace if it is in a new worktree of an ingested repository."""
    from ingest.request import Request
    from kg.api.choosing import UningestedWorktreeError

    try:
        kept.workspace(None, Notes())
    except UningestedWorktreeError:
        kept.ingest(Request(), None, Notes(), 1)


def description(kept: Kept, name: str | None) -> tuple[object, ...]:
    from cypher.watches import folder_of

    workspace = kept.workspace(name, Notes())
    roots = list(map(str, workspace.roots.values()))
    return tuple(
        Described(
            workspace.name,
            roots,
            not (workspace.published or workspace.absent_roots),
            str(folder_of(workspace.store)),
        )
    )


def edits_of(jobs: Jobs, workspace: Described, stop: Event | None = None) -> AbstractContextManager[Edits]:
    from ingest.watch import watching

    return watching(
        lambda: map(Path, describe(jobs, UPDATES, workspace.name).roots), Path(workspace.watches_folder), stop
    )
