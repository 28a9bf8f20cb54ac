"""Publishes or withdraws one repository. It joins without the lease, and again if it is overtaken."""

import re
import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from cypher.lease import WorkspaceBusyError
from cypher.progress import Progress
from cypher.repositories import Repositories
from cypher.store import Store
from cypher.writer import Writer
from graph_model.content import digest_of
from graph_model.errors import KgError
from graph_model.published import Listing, Provenance, RepositorySummary, encode_summary
from graph_model.remotes import Forge
from infra_parsers import format_named
from infra_parsers.declared_secrets import HCL, YAML
from infra_parsers.format import Format
from infra_parsers.naming import is_translation
from ingest.build import collector_paused
from ingest.cache import Cache, fingerprints
from ingest.languages import language_of
from ingest.publish import checkouts, scope, vectors, writing
from ingest.publish.company import Company, OvertakenError, Work
from ingest.publish.summaries import summarise, tree_of
from ingest.scan.survey import Survey
from ingest.search.spaces import WordEmbedder
from ingest.update import upgrade_store

_FREE_TRIES = 2  # After these, it holds the workspace while it joins.
_MOST_TRIES = 100
# A tool's settings, and the data of tests.
_NOT_DEPLOYING = re.compile(r"^\.|\.json$|(^|/)(fixtures|cassettes|testdata)/")

Result = Literal["published", "unchanged", "superseded"]


class Outcome(NamedTuple):
    result: Result
    listing: Listing | None  # As it is stored now.
    joined: tuple[str, ...] = ()
    owners_written: int = 0
    tries: int = 0


class _Attempt(NamedTuple):
    change: scope.Change
    record: Mapping[str, object] = {}


def publish(
    store: Store, root: Path, forge: Forge | None, force: bool, progress: Progress, workers: int | None = None
) -> Outcome:
    """With `force`, a commit replaces even a newer one."""
    checkouts.require_git(root)
    identity, ancestors = checkouts.identity_of(root), checkouts.ancestors_of(root)
    provenance = checkouts.provenance_of(root, identity, forge)
    attempts: dict[str, _Attempt] = {}  # By the name that it would have.

    def attempt(work: Work, listings: dict[str, Listing]) -> _Attempt | Outcome:
        repo = checkouts.name_for(identity, listings)
        stored = listings.get(repo)
        if (
            stored
            and not force
            and checkouts.is_late(provenance, ancestors, stored.provenance, work.repositories.ancestors(repo))
        ):
            return Outcome("superseded", stored)
        if repo not in attempts:
            progress("Scanning", 0, 0)
            summary = summarise(Survey({repo: root}, None, Cache(None), untrusted=True).scan)
            data = encode_summary(summary)
            record = {
                "summary": data,
                "ancestors": ancestors,
                "skipped": msgspec.json.encode(summary.skipped).decode(),
            }
            attempts[repo] = _Attempt(scope.Change(repo, listed(work, summary, provenance, data)), record)
        own = attempts[repo].change.listing
        if stored and own and not force and (stored.digest, stored.provenance) == (own.digest, provenance):
            is_linked = work.repositories.stamp(repo) == Company(work, listings).stamp(repo)
            if is_linked and not work.repositories.pending():
                return Outcome("unchanged", stored)
        return attempts[repo]

    return _carry_out(store, attempt, progress, workers)


def withdraw(store: Store, repos: Collection[str] | None, progress: Progress) -> None:
    """With None, or with its last repository, the workspace goes."""
    for repo in repos or ():
        attempt = _Attempt(scope.Change(repo, None))
        _carry_out(store, lambda _work, _listings: attempt, progress, None)  # noqa: B023 - it is called at once.
    if repos is None:
        with Writer(store, progress) as writer:
            writer.remove()


def listed(work: Work, summary: RepositorySummary, provenance: Provenance, data: bytes) -> Listing:
    """Makes a summary known to the work, under the listing that it gives."""
    digest, tree = digest_of(data), tree_of([summary])
    work.summaries[digest] = summary
    protos = {path: file.digest for path, file in summary.files.items() if path.endswith(".proto")}
    languages = [
        language for file in tree.files if (language := language_of(file)) and not language.is_auxiliary
    ]
    deploying = [
        path
        for path in summary.files
        if path.endswith(HCL + YAML) and not (_NOT_DEPLOYING.search(path) or is_translation(f"/{path}"))
    ]
    projects = format_named("projects")
    assert isinstance(projects, Format)
    return Listing(
        summary.repo,
        provenance,
        digest,
        fingerprints.fingerprint(
            summary.files, summary.config, [tag for tag in summary.revisions[1:] if "." in tag]
        ),
        fingerprints.fingerprint(protos),
        is_deployment=len(deploying) > len(languages),
        has_programs=bool(projects.discover(tree, [])),
    )


@contextmanager
def working(store: Store, progress: Progress, workers: int | None) -> Iterator[Work]:
    with tempfile.TemporaryDirectory(prefix="kg-") as scratch, collector_paused():
        yield Work(Repositories(store), Path(scratch), progress, workers)


def _carry_out(
    store: Store,
    attempt_in: Callable[[Work, dict[str, Listing]], _Attempt | Outcome],
    progress: Progress,
    workers: int | None,
) -> Outcome:
    upgrade_store(store, progress)
    _refuse_ingested(store)
    unfinished: set[str] = set()
    learnt: dict[str, WordEmbedder | None] = {}  # Kept from one try to the next.

    def try_once(work: Work, tries: int) -> Outcome:
        nonlocal unfinished
        with ExitStack() as held:
            # Its link is made by now. Quicker neighbours could overtake it for ever.
            writer = held.enter_context(Writer(store, progress)) if tries > _FREE_TRIES else None
            listings = work.listings()
            if isinstance(attempt := attempt_in(work, listings), Outcome):
                return attempt
            prepared = scope.prepare(work, listings, attempt.change, unfinished)
            repo, own = attempt.change
            if repo not in learnt:
                learnt[repo] = vectors.learn(store, prepared.after.documents(repo))
            writer = writer or held.enter_context(Writer(store, progress))
            _refuse_ingested(store)
            # While no one else holds the lease, what is pending was left by a job that was cut short.
            listings, unfinished = work.listings(), work.repositories.pending()
            if unfinished - prepared.targets or attempt_in(work, listings) != attempt:
                raise OvertakenError
            scope.confirm(prepared, listings)
            if not prepared.company.listings:
                writer.remove()
                return Outcome("published", None)
            if own:
                own.published_at = time.time()
            written = writing.write(writer, prepared, attempt.record, learnt[repo], unfinished)
        return Outcome("published", own, tuple(sorted(prepared.context - {repo})), written, tries)

    with working(store, progress, workers) as work:
        for tries in range(1, _MOST_TRIES + 1):
            with suppress(OvertakenError):
                return try_once(work, tries)
    raise WorkspaceBusyError(
        f"Other publishers changed the workspace {store.workspace} {_MOST_TRIES} times in a row. Try again."
    )


def _refuse_ingested(store: Store) -> None:
    record = store.record()
    if record and not record.published:
        raise KgError(
            f"The workspace {store.workspace} was made by `kg ingest`, which links its folders together. "
            f"Publish to another --workspace, or first run `kg remove --workspace {store.workspace}`."
        )
