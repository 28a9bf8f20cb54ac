"""Brings a stored workspace up to date. Parsers and the linker are loaded only when something changed."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import msgspec

from cypher.home import remove_earlier_caches
from cypher.progress import Progress
from cypher.schema import FORMAT_VERSION, stored_format
from cypher.search_index import SEARCH_NOTE
from cypher.store import Store, WorkspaceRecord
from cypher.writer import Writer
from graph_model.errors import KgError
from graph_model.observation import OBSERVATIONS_NOTE, Observation
from graph_model.summary import CONFIG_NOTE, SUMMARY_NOTE
from ingest.request import Request
from ingest.scan.git import is_in_worktree
from ingest.scan.moves import moved_roots, require_present
from ingest.scan.roots import add_roots
from ingest.scan.survey import (
    UNTRUSTED_NOTE,
    Survey,
    cache_of,
    is_untrusted,
    remembered_config,
    require_ingested,
    stored_observations,
    stored_origin,
    stored_roots,
    survey_stored,
)
from ingest.scan.worktrees import counterparts
from ingest.search import index as search_index
from ingest.state import State

_SURVEYED_NOTES = (CONFIG_NOTE, OBSERVATIONS_NOTE, UNTRUSTED_NOTE, SUMMARY_NOTE, SEARCH_NOTE)


class Outcome(NamedTuple):
    survey: Survey
    changed: bool
    parsed: int = 0
    owners_written: int = 0


def update(store: Store, request: Request, state: State, progress: Progress) -> Outcome:
    with state.lock:
        return _update(store, request, state, progress)


def _update(store: Store, request: Request, state: State, progress: Progress) -> Outcome:
    upgrade_store(store, progress)
    require_ingested(store)
    if request.rebuild:
        cache_of(store.workspace).clear()
        state.clear()
    if request.untrusted is not None and store.record() and request.untrusted != is_untrusted(store):
        # First, so that a watch obeys it even if this update fails or has nothing to do.
        with Writer(store, progress) as writer:
            _remember_trust(writer, request.untrusted)
    with store.snapshot(*_SURVEYED_NOTES):
        before, survey = store.record(), _survey(store, request, state, progress)
        if _is_current(store, survey, request):
            return Outcome(survey, changed=False)
    with Writer(store, progress) as writer:
        # Another update may have come first, and added a root or done all the work.
        if is_overtaken := _version(store.record()) != _version(before):
            survey = _survey(store, request, state, progress)
        if survey.untrusted:
            _remember_trust(writer, untrusted=True)
        if is_overtaken and _is_current(store, survey, request):
            return Outcome(survey, changed=False)
        return _apply(writer, survey, request, state, progress)


def remove_roots(store: Store, repos: Collection[str], state: State, progress: Progress) -> Path | None:
    """What remains is linked again. A workspace with no root left is removed.

    Gives the file that its observations were saved in.
    """
    upgrade_store(store, progress)
    with state.lock, Writer(store, progress) as writer:
        if roots := {repo: root for repo, root in stored_roots(store).items() if repo not in repos}:
            _apply(writer, survey_stored(store, roots), Request(), state, progress)
            return None
        progress(f"Removing {store.workspace}", 0, 0)
        saved = _archive(store, stored_observations(store))
        writer.remove()
        cache_of(store.workspace).clear()
        state.clear()
        return saved


def change_observations(
    store: Store, change: Callable[[list[Observation]], list[Observation]], state: State, progress: Progress
) -> Path | None:
    """They are stored as soon as the roots are found, so that a run that is cut short loses none.

    Gives the file that those which the change drops were saved in.
    """
    upgrade_store(store, progress)
    with state.lock, Writer(store, progress) as writer:
        survey = _survey(store, Request(), state, progress)
        before, survey.observations = survey.observations, change(list(survey.observations))
        kept = {observation.id for observation in survey.observations}
        saved = _archive(store, [observation for observation in before if observation.id not in kept])
        writer.set_note(OBSERVATIONS_NOTE, msgspec.json.encode(survey.observations).decode())
        if not _is_current(store, survey, Request()):
            _apply(writer, survey, Request(), state, progress)
        return saved


def _archive(store: Store, observations: list[Observation]) -> Path | None:
    if not observations:
        return None
    from ingest.observe import archive

    return archive.save(store.workspace, observations)


def _remember_trust(writer: Writer, untrusted: bool) -> None:
    writer.set_note(UNTRUSTED_NOTE, "yes" if untrusted else "")


def parse_ahead(workspace: str, request: Request, progress: Progress) -> int:
    """Fill the cache of a new workspace while the database starts, and say how many files were parsed."""
    cache = cache_of(workspace)
    # A worktree may start from another workspace's cache.
    if cache.exists() or any(map(is_in_worktree, request.roots)):
        return 0
    from ingest.extract import extract

    # Only the database knows whether the workspace is untrusted. What that leaves out is parsed later.
    try:
        survey = Survey(add_roots({}, request.roots), request.config, cache, untrusted=True)
    except KgError:
        return 0  # The update itself reports what is wrong.
    return extract(survey.scan, cache, State(), progress).parsed


def upgrade_store(store: Store, progress: Progress) -> None:
    remove_earlier_caches()
    if 0 < stored_format(store.channel) < FORMAT_VERSION:
        from cypher.upgrade import upgrade

        upgrade(store.channel, store.server_version, progress)


def _survey(store: Store, request: Request, state: State, progress: Progress) -> Survey:
    progress("Scanning", 0, 0)
    origin = request.origin or stored_origin(store)
    known = stored_roots(store) or {
        repo: Path(place) for repo, place in (origin.places if origin else {}).items()
    }
    moved = moved_roots(store, known, request.roots)
    if origin:
        shared = {repo: root for repo, root in known.items() if origin.places.get(repo) == str(root)}
        moved |= counterparts(shared, request.roots)
    kept = known | moved
    require_present(store.workspace, kept, [root for root in request.roots if root not in kept.values()])
    return Survey(
        add_roots(kept, request.roots),
        request.config or (None if request.forget_config else remembered_config(store, moved)),
        cache_of(store.workspace),
        stored_observations(store),
        untrusted=is_untrusted(store) if request.untrusted is None else request.untrusted,
        origin=origin,
        state=state,
    )


def _version(record: WorkspaceRecord | None) -> object:
    return record and (record.roots, record.ingested_at)


def _is_current(store: Store, survey: Survey, request: Request) -> bool:
    record = store.record()
    if request.rebuild or record is None or not record.finished:
        return False
    summary = store.summary()
    return summary.fingerprint == survey.fingerprint and search_index.is_current(store, request.search)


def _apply(writer: Writer, survey: Survey, request: Request, state: State, progress: Progress) -> Outcome:
    from ingest.pipeline import build
    from ingest.write import Destination

    destination = Destination(writer, survey, request, state, progress)
    built = build(survey, progress, None, state, destination)
    return Outcome(survey, True, built.parsed, destination.owners_written)
