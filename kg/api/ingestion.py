"""Building, refreshing, verifying and removing workspaces."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cypher.connection import Database, connect
from cypher.progress import Progress, silent
from cypher.schema import checked_workspace_name, workspace_name_from
from cypher.store import WorkspaceRecord
from graph_model.errors import KgError
from graph_model.place import split_key
from ingest.state import State
from kg.api.base import Session, holding, select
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
        from ingest.build import LINKING
        from ingest.request import Request
        from ingest.watch import Edits, OvertakenError

        for module in "ingest.pipeline", "ingest.search.spaces", "embedding.training":
            import_module(module)  # Now, so that the first save does not wait for it.
        edits = Edits(self.roots.values(), stop)

        def progress(task: str, done: int = 0, total: int = 0) -> None:
            if task == LINKING:
                edits.give_way()
            self.progress(task, done, total)

        for _ in edits:
            try:
                ingested = _update(self.database, self.name, Request(), self.state, progress)
            except OvertakenError:
                continue
            except KgError as error:
                yield error
            else:
                edits.caught_up()
                if ingested.changed:
                    yield ingested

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
        saved = remove_roots(self.store, repos, self.state, self.progress)
        return Removed(self.name, repos, list(self.roots), str(saved) if saved else None)

    def repos_of(self, *roots: StrPath) -> list[str]:
        """The repo name of each root, given by that name or by its folder."""
        known = self.roots
        return [self._repo_of(root, known) for root in roots]

    def _repo_of(self, root: StrPath, known: dict[str, Path]) -> str:
        if str(root) in known:
            return str(root)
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
    A `config` file stands in for the first root's kg.toml, and is remembered until `forget_config`.
    `rebuild` parses and writes everything again. An `untrusted` workspace reads nothing from outside its
    roots and downloads nothing for them, until an ingest says False. With the `state` of a Workspace, or one
    that an earlier call had, only what has changed since is worked out again.
    """
    from ingest import update
    from ingest.request import Request
    from ingest.scan.config import read_settings
    from ingest.scan.roots import resolve_root
    from ingest.search import index as search_index

    started = time.monotonic()
    # Wrong input is refused before a database is installed for it.
    roots = [resolve_root(path) for path in paths]
    config_path = None if config is None else Path(config).absolute()
    if config_path:
        read_settings(config_path)
    if workspace is not None:
        checked_workspace_name(workspace)
    request = Request(
        roots, config_path, forget_config, rebuild, search_index.Options(model, retrain), untrusted=untrusted
    )

    parsed = 0
    opened = database
    if opened is None:
        connecting = _connect_in_background(progress)
        if roots and wait([connecting], _SECONDS_TO_CONNECT).not_done:
            parsed = update.parse_ahead(workspace or workspace_name_from(roots[0].name), request, progress)
        opened = connecting.result()
    try:
        ingested = _update(opened, workspace, request, state or State(), progress, limit)
        ingested.parsed += parsed
        ingested.seconds = round(time.monotonic() - started, 2)
        return ingested
    finally:
        if database is None:
            opened.close()


def _update(
    database: Database,
    workspace: str | None,
    request: "Request",
    state: State,
    progress: Progress,
    limit: int = _LISTED,
) -> Ingested:
    from ingest.update import update

    started = time.monotonic()
    name, roots = _target(database.workspaces(), workspace, request.roots)
    store = database.store(name)
    before = store.roots()
    outcome = update(store, request._replace(roots=roots), state, progress)
    survey, scan = outcome.survey, outcome.survey.scan
    return Ingested(
        **msgspec.structs.asdict(status.report(store, limit)),
        changed=outcome.changed,
        parsed=outcome.parsed,
        owners_written=outcome.owners_written,
        seconds=round(time.monotonic() - started, 2),
        examples=store.summary().examples,
        untrusted=survey.untrusted,
        outside=[OutsideLink(*split_key(link), str(target)) for link, target in sorted(scan.outside.items())],
        may_download=survey.settings.render.fetch,
        moved={
            repo: folder for repo, folder in before.items() if str(scan.roots.get(repo, folder)) != folder
        },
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


def _target(
    records: list[WorkspaceRecord], name: str | None, roots: Sequence[Path]
) -> tuple[str, list[Path]]:
    """The workspace to update, and the roots to add to it."""
    if not roots and name is not None:
        return select(records, name).name, []
    if not roots and (record := holding(records, Path.cwd())):
        return record.name, []
    roots = list(roots or [Path.cwd()])
    return name or _name_for(records, roots), roots


def _name_for(records: list[WorkspaceRecord], roots: list[Path]) -> str:
    from ingest.scan.roots import unique_name

    asked = set(map(str, roots))
    if sharing := [record for record in records if asked & set(record.roots.values())]:
        return min(sharing, key=lambda record: len(asked ^ set(record.roots.values()))).name
    return unique_name(roots[0], {record.name for record in records}, workspace_name_from)


def _connect_in_background(progress: Progress) -> Future[Database]:
    """An executor's thread would keep Ctrl-C waiting for a download to end."""
    future: Future[Database] = Future()

    def run() -> None:
        try:
            future.set_result(connect(progress))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
