"""Building, refreshing, verifying and removing workspaces."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cypher import watches
from cypher.connection import Database, connect
from cypher.progress import Progress, silent
from cypher.schema import checked_workspace_name, ensure_schema, workspace_name_from
from cypher.store import Store
from graph_model.errors import KgError
from graph_model.place import split_key
from graph_model.summary import PROBLEMS_NOTE, SKIPPED_NOTE, SUMMARY_NOTE
from ingest.state import State
from kg.api.base import Session
from kg.api.choosing import target
from query import status

if TYPE_CHECKING:
    from ingest.build import Built
    from ingest.request import Request

StrPath = str | os.PathLike[str]

_LISTED = 5
_SECONDS_TO_CONNECT = 1.0  # A database that takes longer is being started or installed.


class OutsideLink(msgspec.Struct):
    """A link of a root that was followed out of the roots."""

    repo: str
    path: str
    target: str


class Ingested(status.Report):
    changed: bool  # False when the stored graph was already that of these files.
    parsed: int  # Files whose facts were not in the cache.
    owners_written: int  # Files, environments and shared nodes that were written or removed.
    seconds: float
    examples: dict[str, str]  # For a label, a name to try in `show`.
    untrusted: bool
    outside: list[OutsideLink]
    may_download: bool  # Whether `fetch` under [render] let Helm and Kustomize download.
    moved: dict[str, str]  # The former folder of each repo that this update found in a new one.
    origin: str | None  # The workspace that this update started from, if it made one of a worktree.
    # The workspaces of removed worktrees that it dropped, each with the file that has its observations.
    dropped: dict[str, str | None]


class Verified(msgspec.Struct):
    """How the stored graph differs from a clean build."""

    equal: bool
    total: int
    differences: list[str]


class Removed(msgspec.Struct):
    workspace: str
    roots: list[str]
    remaining: list[str]  # Empty when the workspace itself is gone.
    saved: str | None = None  # The file that its observations were saved in. `observe` loads it.


class Ingestion(Session):
    def refresh(self, *paths: StrPath) -> Ingested:
        """Bring the graph up to date with the files, adding these roots if they are new or have moved."""
        return ingest(
            *paths, workspace=self.name, progress=self.progress, database=self.database, state=self.state
        )

    def watch(self, stop: threading.Event | None = None) -> Iterator[Ingested | KgError]:
        """Refresh after each burst of edits, until `stop` is set. A refresh that fails yields its error."""
        from ingest.watch import watching

        for module in "ingest.pipeline", "ingest.search.spaces", "embedding.training":
            import_module(module)  # Now, so that the first save does not wait for it.
        with watching(lambda: self.roots.values(), watches.folder_of(self.store), stop) as edits:
            for _ in edits:
                update: Ingested | KgError
                try:
                    update = self.refresh()
                except KgError as error:
                    update = error
                edits.caught_up()
                if isinstance(update, KgError) or update.changed:
                    yield update

    def verify(self, *, limit: int = 20) -> Verified:
        """Compare the stored graph, but for its vectors, with one built now and from no cache."""
        from ingest.write.verify import verify

        differences = verify(self.store, self.progress)
        return Verified(not differences, len(differences), differences[: limit or None])

    def remove(self, *roots: StrPath) -> Removed:
        """Drop roots, each given by its repo name or its folder. With none, drop the whole workspace.

        The observations of a workspace that is dropped are saved in a file first.
        """
        from ingest.update import remove_roots

        repos = self.repos_of(*roots) or list(self.roots)
        if self.published:
            from ingest.publish.publisher import withdraw

            withdraw(self.store, repos if roots else None, self.progress)
            return Removed(self.name, repos, list(self.roots))
        saved = remove_roots(self.store, repos, self.state, self.progress)
        return Removed(self.name, repos, list(self.roots), str(saved) if saved else None)

    def repos_of(self, *roots: StrPath) -> list[str]:
        """The repo name of each root, given by that name or by its folder."""
        known = self.roots
        return [self._repo_of(root, known) for root in roots]

    def _repo_of(self, root: StrPath, known: dict[str, Path]) -> str:
        if str(root) in known:
            return str(root)
        if published := self.published:
            from ingest.publish.checkouts import published_repo

            return published_repo(self.store, str(root), published)
        for repo, folder in known.items():
            if str(folder) == os.path.realpath(root):
                return repo
        listed = ", ".join(f"{repo} ({folder})" for repo, folder in known.items())
        raise KgError(f"{root} is not a root of the workspace {self.name}. Its roots are: {listed}.")


def ingest(
    *paths: StrPath,
    workspace: str | None = None,
    config: StrPath | None = None,
    forget_config: bool = False,
    rebuild: bool = False,
    model: str | None = None,
    retrain: bool = False,
    untrusted: bool | None = None,
    limit: int = _LISTED,
    progress: Progress = silent,
    database: Database | None = None,
    state: State | None = None,
) -> Ingested:
    """Add or refresh roots. No root is ever dropped.

    With no name, the workspace is one that has any of the paths as a root, else a new one named after the
    first. With no paths, it is the one that holds the current folder, else a new one of that folder.
    A new one of a git worktree starts from the workspace of another checkout, and shares its other roots.
    A `config` file stands in for the first root's kg.toml, and is remembered until `forget_config`.
    `rebuild` parses and writes everything again. An `untrusted` workspace reads nothing from outside its
    roots and downloads nothing for them, until an ingest says False. With the `state` of a Workspace, or one
    that an earlier call had, only what has changed since is worked out again.
    """
    request = checked_request(paths, config, forget_config, rebuild, model, retrain, untrusted)
    with ExitStack() as opened:
        return carry_out(
            request,
            workspace,
            lambda: database or opened.enter_context(connect(progress)),
            lambda _: state or State(),
            progress,
            limit,
        )


def checked_request(
    paths: Sequence[StrPath],
    config: StrPath | None,
    forget_config: bool,
    rebuild: bool,
    model: str | None,
    retrain: bool,
    untrusted: bool | None,
) -> "Request":
    """Wrong input is refused before a database is installed for it."""
    from ingest.request import Request
    from ingest.scan.config import read_settings
    from ingest.scan.roots import resolve_root
    from ingest.search.index import Options

    roots = [resolve_root(path) for path in paths]
    config_path = None if config is None else Path(config).absolute()
    if config_path:
        read_settings(config_path)
    return Request(roots, config_path, forget_config, rebuild, Options(model, retrain), untrusted=untrusted)


def carry_out(
    request: "Request",
    workspace: str | None,
    open_database: Callable[[], Database],
    state_of: Callable[[Store], State],
    progress: Progress,
    limit: int,
) -> Ingested:
    """A new workspace is parsed while the database starts."""
    from ingest.branching import drop_removed, inherit
    from ingest.update import parse_ahead, update

    started, parsed = time.monotonic(), 0
    if workspace is not None:
        checked_workspace_name(workspace)

    def open_for_writing() -> Database:
        database = open_database()
        if request.roots and not database.format:  # A new server takes seconds over its first statements.
            ensure_schema(database.channel)
        return database

    opening = _in_background(open_for_writing)
    if request.roots and wait([opening], _SECONDS_TO_CONNECT).not_done:
        parsed = parse_ahead(workspace or workspace_name_from(request.roots[0].name), request, progress)
    database = opening.result()
    records = database.workspaces()
    # Unless it is named, as it is after a move.
    dropped = drop_removed(database, [record for record in records if record.name != workspace], progress)
    records = [record for record in records if record.name not in dropped]
    name, roots, origin = target(records, workspace, request.roots)
    request = request._replace(roots=roots)
    if origin:
        request = inherit(database, name, origin, request)
    store = database.store(name)
    before = next((record.roots for record in records if record.name == name), {})
    outcome = update(store, request, state_of(store), progress)
    with store.snapshot(SUMMARY_NOTE, SKIPPED_NOTE, PROBLEMS_NOTE):
        if outcome.changed and store.roots() != before:
            watches.tell_of_new_roots(store)
        report, examples = status.report(store, limit), store.summary().examples
    survey, scan = outcome.survey, outcome.survey.scan
    return Ingested(
        **msgspec.structs.asdict(report),
        changed=outcome.changed,
        parsed=parsed + outcome.parsed,
        owners_written=outcome.owners_written,
        seconds=round(time.monotonic() - started, 2),
        examples=examples,
        untrusted=survey.untrusted,
        outside=[OutsideLink(*split_key(link), str(target)) for link, target in sorted(scan.outside.items())],
        may_download=survey.settings.render.fetch,
        moved={
            repo: folder for repo, folder in before.items() if str(scan.roots.get(repo, folder)) != folder
        },
        origin=origin.workspace if origin else None,
        dropped=dropped,
    )


def build_graph(
    path: StrPath,
    *more_paths: StrPath,
    config: StrPath | None = None,
    workers: int | None = None,
    untrusted: bool = False,
) -> "Built":
    """Link these roots in memory, with no database and no cache. With 0 workers, parse in this process."""
    from ingest.cache import Cache
    from ingest.pipeline import build
    from ingest.scan.roots import add_roots, resolve_root
    from ingest.scan.survey import Survey

    roots = add_roots({}, map(resolve_root, (path, *more_paths)))
    config_path = None if config is None else Path(config).absolute()
    return build(Survey(roots, config_path, Cache(None), untrusted=untrusted), silent, workers)


def _in_background(open_database: Callable[[], Database]) -> Future[Database]:
    """An executor's thread would keep Ctrl-C waiting for a download to end."""
    future: Future[Database] = Future()

    def run() -> None:
        try:
            future.set_result(open_database())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
