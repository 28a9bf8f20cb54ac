"""The start and the end of a workspace of a git worktree."""

from contextlib import suppress
from pathlib import Path

from cypher.connection import Database
from cypher.progress import Progress
from cypher.search_index import read_state
from cypher.store import Origin, WorkspaceRecord
from graph_model.errors import KgError
from ingest.request import Request
from ingest.scan.moves import moved_file
from ingest.scan.survey import cache_of, is_untrusted, remembered_config
from ingest.scan.worktrees import counterparts, is_removed
from ingest.search.index import Options
from ingest.state import State
from ingest.update import remove_roots


def inherit(database: Database, workspace: str, origin: Origin, request: Request) -> Request:
    """Gives a new workspace its origin's cache, and the request with what its origin remembers."""
    store = database.store(origin.workspace)
    cache_of(workspace).copy_from(cache_of(origin.workspace))
    own = counterparts({repo: Path(place) for repo, place in origin.places.items()}, request.roots)
    config = request.config or (None if request.forget_config else remembered_config(store))
    if config and not request.config:
        # The branch has its own version of a file of the repository, unless git does not track it.
        copy = moved_file(config, {repo: Path(origin.places[repo]) for repo in own}, own)
        config = copy if copy.is_file() else config
    search, model = read_state(store), request.search.model
    return request._replace(
        origin=origin,
        config=config,
        untrusted=is_untrusted(store) if request.untrusted is None else request.untrusted,
        search=Options(model or (search and search.model) or None, request.search.retrain),
    )


def drop_removed(
    database: Database, records: list[WorkspaceRecord], progress: Progress
) -> dict[str, str | None]:
    """Removes the workspaces whose worktrees are gone. Each is given with the file of its observations."""
    dropped = {}
    for record in records:
        if record.writer is None and is_removed(record):
            with suppress(KgError):  # The next ingest tries again.
                saved = remove_roots(database.store(record.name), record.roots, State(), progress)
                dropped[record.name] = str(saved) if saved else None
    return dropped
