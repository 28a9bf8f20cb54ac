"""How complete and how fresh a workspace is."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache

import msgspec

from cypher.repositories import Repositories
from cypher.store import Store
from cypher.watches import is_watched
from graph_model.errors import NotIngestedError
from graph_model.place import Problem
from graph_model.summary import PROBLEMS_NOTE, SKIPPED_NOTE, LanguageCoverage
from query import completeness, published
from query.completeness import Answer


class Root(msgspec.Struct):
    repo: str
    folder: str
    commit: str | None  # What was checked out when it was ingested.


class Freshness(msgspec.Struct):
    """How the files on disk differ from those ingested. Each is given as `repo/path`."""

    fresh: bool
    changed: list[str] = []
    added: list[str] = []
    deleted: list[str] = []
    settings_changed: bool = False
    error: str | None = None  # Why the files could not be compared.


class Notice(msgspec.Struct):
    repo: str
    path: str
    line: int | None
    kind: str
    message: str


class Notices(msgspec.Struct):
    total: int
    kinds: dict[str, int]
    listed: list[Notice]  # Up to the limit of each kind.


class Report(Answer):
    """What the last finished ingest found."""

    workspace: str
    roots: list[Root]
    nodes: dict[str, int]
    edges: dict[str, int]
    environments: list[str]
    languages: list[LanguageCoverage]
    uncovered: dict[str, int]  # Source files in each language that kg does not parse.
    templates: dict[str, int]  # By extension. Only their identifiers are read.
    skipped: Notices
    problems: Notices


class Status(Report):
    ingested_at: str | None
    finished: bool
    writer: str | None  # Who is updating it now.
    freshness: Freshness
    watched: bool = False  # Whether a watch on this machine follows its edits.
    company: published.Company | None = None  # Of a workspace that repositories are published to.


def report(store: Store, limit: int) -> Report:
    summary = store.summary()
    return Report(
        workspace=store.workspace,
        roots=[Root(repo, folder, summary.commits.get(repo)) for repo, folder in store.roots().items()],
        nodes=summary.nodes,
        edges=summary.edges,
        environments=summary.environments,
        languages=summary.languages,
        uncovered=summary.uncovered,
        templates=summary.templates,
        skipped=_notices(_noted(store, SKIPPED_NOTE), limit),
        problems=_notices(_noted(store, PROBLEMS_NOTE), limit),
        unseen=completeness.of_workspace(store),
    )


def status(store: Store, freshness: Freshness, limit: int) -> Status:
    record = store.record()
    if record is None:
        raise NotIngestedError(f"The workspace {store.workspace} has been removed.")
    when = datetime.fromtimestamp(record.ingested_at, UTC).isoformat(timespec="seconds")
    return Status(
        **msgspec.structs.asdict(report(store, limit)),
        ingested_at=when if record.ingested_at else None,
        finished=record.finished,
        writer=record.writer,
        freshness=freshness,
        watched=is_watched(store),
    )


def of_published(store: Store, limit: int) -> Status:
    """Each repository is as fresh as its own jobs keep it."""
    whole, repositories = status(store, Freshness(fresh=True), limit), Repositories(store)
    whole.company = published.company(store, limit)
    whole.roots = [Root(one.repo, one.identity, one.commit) for one in whole.company.repositories]
    whole.nodes, whole.edges = published.counts(store)
    whole.skipped = _notices(repositories.notices("skipped"), limit)
    whole.problems = _notices(repositories.notices("problems") + _noted(store, PROBLEMS_NOTE), limit)
    return whole


def compare(store: Store, digests: Mapping[str, str], settings_digest: str) -> Freshness:
    """Against the digests of the files as they are now."""
    stored = store.file_digests()
    settings_changed = settings_digest != store.summary().settings_digest
    return Freshness(
        fresh=stored == digests and not settings_changed,
        changed=sorted(file for file in stored.keys() & digests.keys() if stored[file] != digests[file]),
        added=sorted(digests.keys() - stored.keys()),
        deleted=sorted(stored.keys() - digests.keys()),
        settings_changed=settings_changed,
    )


def _noted(store: Store, note: str) -> list[Problem]:
    return list(_decoded(store.note(note) or "[]"))


@lru_cache(maxsize=2)  # Each update is followed by a report, and seldom changes them.
def _decoded(problems: str) -> list[Problem]:
    return msgspec.json.decode(problems, type=list[Problem])


def _notices(problems: list[Problem], limit: int) -> Notices:
    kinds: Counter[str] = Counter()
    listed = []
    for problem in problems:
        kinds[problem.kind] += 1
        if not limit or kinds[problem.kind] <= limit:
            place = problem.place
            listed.append(Notice(place.repo, place.path, place.line or None, problem.kind, problem.message))
    return Notices(kinds.total(), dict(kinds.most_common()), listed)
