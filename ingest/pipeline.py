"""Brings a stored workspace up to date. Parsers and the linker are loaded only when something changed."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import msgspec

from cypher.progress import Progress
from cypher.store import Store, WorkspaceRecord
from cypher.writer import Writer
from graph_model.observation import OBSERVATIONS_NOTE, Observation
from ingest import search_index
from ingest.request import Request
from ingest.roots import add_roots
from ingest.survey import (
    Survey,
    cache_of,
    remembered_config,
    stored_observations,
    stored_roots,
)


class Outcome(NamedTuple):
    changed: bool
    parsed: int = 0
    owners_written: int = 0


def update(store: Store, request: Request, progress: Progress) -> Outcome:
    if request.rebuild:
        cache_of(store.workspace).clear()
    before = store.record()
    survey = _survey(store, request, progress)
    if _is_current(store, survey, request):
        return Outcome(changed=False)
    with Writer(store, progress) as writer:
        if _state(store.record()) != _state(before):
            # Another update came first. It may have added a root, or done all the work.
            survey = _survey(store, request, progress)
            if _is_current(store, survey, request):
                return Outcome(changed=False)
        return _apply(writer, survey, request, progress)


def remove_roots(store: Store, repos: Collection[str], progress: Progress) -> None:
    """What remains is linked again. A workspace with no root left is removed."""
    with Writer(store, progress) as writer:
        roots = {repo: root for repo, root in stored_roots(store).items() if repo not in repos}
        if roots:
            survey = Survey(
                roots, remembered_config(store), cache_of(store.workspace), stored_observations(store)
            )
            _apply(writer, survey, Request(), progress)
        else:
            progress(f"Removing {store.workspace}", 0, 0)
            writer.remove()
            cache_of(store.workspace).clear()


def change_observations(
    store: Store, change: Callable[[list[Observation]], list[Observation]], progress: Progress
) -> None:
    """They are stored as soon as the roots are found, so that a run that is cut short loses none."""
    with Writer(store, progress) as writer:
        survey = _survey(store, Request(), progress)
        survey.observations = change(list(survey.observations))
        writer.set_note(OBSERVATIONS_NOTE, msgspec.json.encode(survey.observations).decode())
        if not _is_current(store, survey, Request()):
            _apply(writer, survey, Request(), progress)


def parse_ahead(workspace: str, request: Request, progress: Progress) -> int:
    """Fill the cache of a new workspace while the database starts, and say how many files were parsed."""
    cache = cache_of(workspace)
    if cache.exists():
        return 0
    from ingest.extract import extract

    return extract(
        Survey(add_roots({}, request.roots), request.config, cache).scan, cache, progress, None
    ).parsed


def _survey(store: Store, request: Request, progress: Progress) -> Survey:
    progress("Scanning", 0, 0)
    config = request.config or (None if request.forget_config else remembered_config(store))
    return Survey(
        add_roots(stored_roots(store), request.roots),
        config,
        cache_of(store.workspace),
        stored_observations(store),
    )


def _state(record: WorkspaceRecord | None) -> object:
    return record and (record.roots, record.ingested_at)


def _is_current(store: Store, survey: Survey, request: Request) -> bool:
    record = store.record()
    if request.rebuild or record is None or not record.finished:
        return False
    summary = store.summary()
    return summary.fingerprint == survey.fingerprint() and search_index.is_current(store, request.search)


def _apply(writer: Writer, survey: Survey, request: Request, progress: Progress) -> Outcome:
    from ingest.apply import apply

    return Outcome(True, *apply(writer, survey, request, progress))
