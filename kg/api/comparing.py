"""What a change breaks: two revisions are linked in memory and compared. Nothing is written."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cypher.progress import Progress, silent
from cypher.store import Origin, Store
from graph_model.errors import KgError
from ingest.state import Kept, State
from kg.api.base import Session
from kg.api.ingestion import StrPath

if TYPE_CHECKING:
    from graph_model.observation import Observation
    from ingest.build import Side
    from ingest.cache import Cache
    from ingest.history.links import Links
    from ingest.history.revision import Revision
    from query.diff.answer import Change, Diff, User
    from query.diff.comparison import Comparison
    from query.diff.version import Version
    from query.impact.in_memory import InMemory
    from query.unseen import UnseenItem

_REACH: Kept[InMemory] = Kept()


class Inputs(NamedTuple):
    """All that both sides of a comparison are built from."""

    roots: Mapping[str, Path]
    config: Path | None
    cache: Cache
    observations: Sequence[Observation] = ()
    untrusted: bool = False
    origin: Origin | None = None
    company: Store | None = None  # The workspace that the one root is published to, and is joined with.


class Comparing(Session):
    def diff(
        self, revisions: str = "HEAD", *, repos: Collection[str] = (), untrusted: bool = False, limit: int = 0
    ) -> Diff:
        """What breaks from a revision to the working tree, or in `A..B` or `A...B`.

        The revisions are those of `repos`. By default that is the git repository of the current folder, or
        outside the roots each that has them. `limit` cuts each break's users.
        """
        inputs, state = self._comparable(untrusted)
        return compare(inputs, revisions, repos, state, self.progress, limit)

    @property
    def roots_here(self) -> dict[str, Path]:
        """In a git worktree of a root, that worktree stands for it."""
        from ingest.scan.worktrees import counterparts

        return self.roots | counterparts(self.roots, [Path.cwd()])

    def _comparable(self, untrusted: bool = False) -> tuple[Inputs, State]:
        from ingest.cache import Cache
        from ingest.scan import survey
        from ingest.scan.moves import require_present

        if self.published:
            return Inputs(self.checkouts(), None, Cache(None), untrusted=True, company=self.store), State()
        require_present(self.name, roots := self.roots_here)
        inputs = Inputs(
            roots,
            survey.remembered_config(self.store),
            survey.cache_of(self.name).read_only(),
            survey.stored_observations(self.store),
            untrusted or survey.is_untrusted(self.store),
            # A worktree with no workspace of its own stands in this one's place.
            survey.stored_origin(self.store) or Origin(self.name, self.store.roots(), host=""),
        )
        return inputs, self.state


def diff(
    *paths: StrPath,
    revisions: str = "HEAD",
    repos: Collection[str] = (),
    config: StrPath | None = None,
    untrusted: bool = False,
    limit: int = 0,
    progress: Progress = silent,
    state: State | None = None,
) -> Diff:
    """As `Workspace.diff`, for roots that need not be ingested, and with no database.

    With no paths, the root is the git repository of the current folder. With the `state` of an earlier
    call, only what differs from that one is linked.
    """
    from ingest.cache import Cache

    inputs = Inputs(
        roots_at(paths), None if config is None else Path(config).absolute(), Cache(None), (), untrusted
    )
    return compare(inputs, revisions, repos, state or State(), progress, limit)


def roots_at(paths: Sequence[StrPath]) -> dict[str, Path]:
    from ingest.scan.git import top_of
    from ingest.scan.roots import add_roots, resolve_root

    if not paths and top_of(Path.cwd()) is None:
        raise KgError(f"{Path.cwd()} is in no git repository, so it has no revisions to compare.")
    return add_roots({}, map(resolve_root, paths or [top_of(Path.cwd()) or ""]))


def compare(
    inputs: Inputs, revisions: str, repos: Collection[str], state: State, progress: Progress, limit: int
) -> Diff:
    from ingest.history.links import Links
    from ingest.history.ranges import ranges
    from ingest.history.revision import Revision
    from query.diff import report
    from query.diff.answer import Compared

    roots, chosen = inputs.roots, _chosen(inputs.roots, repos)
    spans = ranges(chosen, revisions)
    if lacking := sorted(set(repos) - spans.keys()):
        raise KgError(f"The root {lacking[0]} has no revision {revisions!r}.")
    bases = {repo: Revision(roots[repo], span.base) for repo, span in spans.items()}
    heads = {repo: Revision(roots[repo], span.head) for repo, span in spans.items() if span.head}
    with comparison_of(inputs, bases, heads, state, progress) as comparison:
        compared = [Compared(repo, *span) for repo, span in spans.items()]
        unseen = [*uncompared(bases), *uncompared(heads), *_lacking(chosen.keys() - spans.keys(), revisions)]
        answer = report.diff(comparison, _reach(comparison.after, state), compared, unseen, limit)
    record = inputs.company.record() if inputs.company else None
    _add_links(answer, Links(roots, heads, record.published if record else {}))
    return answer


@contextmanager
def comparison_of(
    inputs: Inputs,
    bases: Mapping[str, Revision],
    heads: Mapping[str, Revision],
    state: State,
    progress: Progress,
) -> Iterator[Comparison]:
    """A root that a side lacks is read from its working tree. The files can be read until this ends."""
    from ingest.build import Side, collector_paused, lookups_of
    from ingest.history.revision import substitutes_for
    from ingest.pipeline import build
    from ingest.publish.comparing import joined_sides
    from ingest.scan.survey import Survey
    from query.diff.comparison import Comparison

    with state.lock, collector_paused(), ExitStack() as stack:
        substitutes = [stack.enter_context(substitutes_for(side)) for side in (bases, heads)]
        surveys = [
            Survey(
                *inputs[:4], untrusted=inputs.untrusted, substitutes=own, origin=inputs.origin, state=state
            )
            for own in substitutes
        ]
        if inputs.company:
            scans = [survey.scan for survey in surveys]
            linked, lookups = stack.enter_context(joined_sides(inputs.company, scans, progress))
        else:
            builds = ((survey.scan.tree, build(survey, progress, None, state)) for survey in surveys)
            linked = [
                Side(one.linked.graph, tree, one.facts, one.problems, one.skipped) for tree, one in builds
            ]
            lookups = stack.enter_context(lookups_of(state, surveys[1].settings))
        progress("Comparing", 0, 0)
        yield Comparison(_version(linked[0]), _version(linked[1]), lookups)


def _add_links(answer: Diff, links: Links) -> None:
    users = [user for one in answer.breaks for user in one.users]
    code = [user for change in answer.changes for user in change.code]
    places: list[User | Change] = [*users, *code, *answer.changes]
    for place in places:
        place.url = links.to(place.repo, place.path, place.line) if place.repo and place.path else None


def _chosen(roots: Mapping[str, Path], repos: Collection[str]) -> Mapping[str, Path]:
    from ingest.scan.git import top_of

    if unknown := sorted(set(repos) - roots.keys()):
        raise KgError(f"No root is named {unknown[0]!r}. The roots are: {', '.join(roots)}.")
    if repos:
        return {repo: roots[repo] for repo in roots if repo in repos}
    here = Path.cwd()
    # From inside a submodule, the root that holds it is meant.
    tops = {top_of(root) for root in roots.values() if here.is_relative_to(root)} or {top_of(here)}
    return {repo: root for repo, root in roots.items() if top_of(root) in tops - {None}} or roots


def _version(side: Side) -> Version:
    from query.completeness import BROKEN_SOURCE
    from query.diff.version import Version

    broken = [problem for problem in side.problems if problem.kind in BROKEN_SOURCE]
    return Version(side.graph, side.tree, side.facts, [*side.skipped, *broken])


def _reach(version: Version, state: State) -> InMemory:
    from query.impact.in_memory import InMemory

    earlier, parts = _REACH.of(state), (version.graph, version.tree, version.problems)
    return _REACH.set(state, earlier.updated(*parts) if earlier else InMemory(*parts))


def uncompared(revisions: Mapping[str, Revision]) -> list[UnseenItem]:
    from query.unseen import UnseenItem

    return [
        UnseenItem(
            repo, path, None, f"It {reason}, so it was not compared.", "Check it out, and ask again.", "file"
        )
        for repo, revision in revisions.items()
        for path, reason in revision.uncompared.items()
    ]


def _lacking(repos: Collection[str], revisions: str) -> list[UnseenItem]:
    from query.unseen import UnseenItem

    remedy = "Name the roots to compare with --repo."
    reason = "The root {} has no revision {!r}, so it was taken as it is."
    return [
        UnseenItem(repo, None, None, reason.format(repo, revisions), remedy, "file") for repo in sorted(repos)
    ]
