"""Publishing repositories, each on its own, to one graph."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Literal

import msgspec

from cypher.connection import Database, connect
from cypher.progress import Progress, silent
from cypher.schema import checked_workspace_name
from query.published import Repository, repository_of

if TYPE_CHECKING:
    from graph_model.remotes import Forge


class Published(msgspec.Struct):
    workspace: str
    # "superseded" when a newer commit is published, and nothing was changed.
    result: Literal["published", "unchanged", "superseded"]
    repository: Repository  # As the workspace has it now.
    joined: list[str]  # The other repositories whose summaries were read.
    owners_written: int
    tries: int  # More than one when another publisher changed one of those meanwhile.
    seconds: float


def publish(
    path: str | os.PathLike[str] = ".",
    *,
    workspace: str,
    forge: Forge | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress = silent,
    database: Database | None = None,
) -> Published:
    """Link one repository alone, store its part and its summary, and redo the joins that it touches.

    `forge` says how to link to its lines, where the name of its remote's host does not. With `force`, its
    commit replaces even a newer one. With 0 workers, files are parsed in this process.
    """
    from ingest.publish import publisher
    from ingest.scan.roots import resolve_root

    started, root = time.monotonic(), resolve_root(path)
    checked_workspace_name(workspace)
    with ExitStack() as opened:
        store = (database or opened.enter_context(connect(progress))).store(workspace)
        outcome = publisher.publish(store, root, forge, force, progress, workers)
    assert outcome.listing  # Only a repository that is withdrawn has none.
    return Published(
        workspace,
        outcome.result,
        repository_of(outcome.listing),
        list(outcome.joined),
        outcome.owners_written,
        outcome.tries,
        round(time.monotonic() - started, 2),
    )
