"""Joins a change with the repositories that it touches, until the result names no other.

The targets are those whose parts are replaced in any case. The context is all that are joined.
"""

from collections.abc import Iterable, Set
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

from graph_model.published import Listing, Names
from ingest.publish.before import Before, Context, JoinBefore
from ingest.publish.census import Planned, Planner
from ingest.publish.company import Company, OvertakenError, Work
from ingest.publish.dead_code import Usage, usage_of
from ingest.publish.index import kind_of
from ingest.publish.joining import Joined, join
from ingest.publish.names import names_of
from ingest.publish.neighbours import Scope, scope_of
from ingest.publish.outlines import Depth
from ingest.publish.packages import LIBRARY, PROTO

_NO_PLAN = Planned({}, {}, [], {}, set())
_NOTHING = Scope()


class Change(NamedTuple):
    repo: str
    listing: Listing | None  # None withdraws it.


@dataclass
class Prepared:
    change: Change
    stored: Company  # Before the change.
    company: Company  # After it.
    targets: set[str]  # The repositories whose parts are to be replaced, whatever else is.
    scope: Scope = _NOTHING  # Of the last join.
    moved: set[str] = field(default_factory=set)  # Others, with a part that changes its environment.
    complete: set[str] = field(default_factory=set)  # The targets, and others whose neighbours are all near.
    planner: Planner | None = None
    planned: Planned = _NO_PLAN
    after: Joined = field(default_factory=Joined)
    names: dict[str, Names] = field(default_factory=dict)
    before: Before | None = None  # Needed only if some of the context is not complete.
    usages: dict[str, Usage] = field(default_factory=dict)  # Of those that were joined whole.

    @property
    def context(self) -> set[str]:
        return set(self.scope.depths)

    @property
    def changing(self) -> set[str]:
        return self.targets | self.moved

    @property
    def as_stored(self) -> Context:
        return Context(self.stored, self.scope.whole({self.change.repo}), self.changing)

    def needed(self) -> Scope:
        """By the names that are known by now."""
        return scope_of(self.stored, self.company, self.targets, self.moved, self.change.repo)


def settle(
    work: Work,
    listings: dict[str, Listing],
    change: Change,
    also: Set[str] = frozenset(),
    least: Scope = _NOTHING,
    is_whole: bool = False,
    before: JoinBefore | None = None,
) -> Prepared:
    """`also` are more targets. With `is_whole`, no repository is only outlined.

    `before` is started beside each join that will be compared with it, should that join be the last.
    """
    stored = Company(work, listings)
    company = Company(work, _changed(listings, change))
    prepared, repo = Prepared(change, stored, company, {change.repo, *also}, least), change.repo
    # What it no longer offers or needs matters to the join, and must not bring a library into its link.
    lapsed = stored.index.stored(repo)
    company.index.pin(repo, Names(*(_but(side, LIBRARY, PROTO) for side in (lapsed.offers, lapsed.needs))))
    if change.listing:
        is_same = repo in listings and listings[repo].content == change.listing.content
        company.index.pin(
            repo, (lapsed if is_same else company.parsed(repo).packages) | company.sources(repo)
        )
    prepared.targets |= _relinked(stored, company, repo)

    def needed() -> Scope:
        scope = prepared.scope | prepared.needed()
        return scope.whole(set(scope.depths)) if is_whole else scope

    while True:
        scope = prepared.scope = needed()
        if not scope.depths:
            return _settle_alone(prepared)
        prepared.planner = Planner(company, scope.depths, scope.explored)
        prepared.planned = prepared.planner.plan(company)
        prepared.moved |= prepared.planned.unsettled - prepared.targets
        if not scope.covers(needed()):
            continue
        backdrop = scope.backdrop(prepared.changing)
        prepared.after = Joined()  # The last one would stay in memory beside this.
        if before and _is_partial(prepared):
            before.start(prepared.as_stored)
        prepared.after = join(company, prepared.planner, prepared.planned, scope.depths, backdrop)
        prepared.names = names_of(prepared.after, company)
        names = {target: prepared.names[target] for target in prepared.changing & scope.depths.keys()}
        for target, own in names.items():
            company.index.pin(target, Names(own.offers, _but(own.needs, "variable")))
        # A container is known by its variables only if no repository that comes in has its image's name.
        if company.providers(names, ("project", "service")) <= scope.depths.keys():
            for target, own in names.items():
                company.index.pin(target, own)
        prepared.scope = scope.whole(_displaced(prepared))
        # Names that a job left unwritten may bring in a library only now.
        if scope.covers(needed()) and all(
            prepared.after.links[one] is company.link(one, depth) for one, depth in scope.depths.items()
        ):
            return prepared


def prepare(work: Work, listings: dict[str, Listing], change: Change, also: Set[str]) -> Prepared:
    least = _NOTHING
    while True:
        with closing(JoinBefore()) as before:
            prepared = settle(work, listings, change, also, least, before=before)
            prepared.complete = _complete(prepared)
            if not prepared.context - prepared.complete:
                break
            prepared.before = before.result(prepared.as_stored)
        # What other entry points reach takes all of a repository's code.
        if not (restarted := prepared.before.outlined_entries ^ prepared.after.outlined_entries()):
            break
        least = prepared.scope.whole({repo for repo, _, _ in restarted})
        del prepared  # Its joins would stay in memory beside the next.
    prepared.usages = {repo: usage_of(prepared.after, repo) for repo in prepared.after.whole}
    for repo in prepared.context:
        prepared.company.encode_new_link(repo)
    return prepared


def confirm(prepared: Prepared, listings: dict[str, Listing]) -> None:
    """Under the lease, brings it up to these listings. Raises OvertakenError if it must be joined again."""
    seen, work, change = prepared.stored.listings, prepared.company.work, prepared.change
    for repo in prepared.context | prepared.targets:
        if (repo in seen and seen[repo].digest) != (repo in listings and listings[repo].digest):
            raise OvertakenError
    # Names change without a new summary, when a neighbour is published.
    prepared.stored = Company(work, listings)
    prepared.company = Company(work, _changed(listings, change), prepared.company.index.pinned)
    if _relinked(prepared.stored, prepared.company, change.repo) - prepared.targets:
        raise OvertakenError
    if prepared.planner and _deploying(seen) != _deploying(listings):
        earlier, prepared.planned = prepared.planned, prepared.planner.plan(prepared.company)
        if earlier.parts != prepared.planned.parts or prepared.planned.unsettled - prepared.changing:
            raise OvertakenError
    prepared.complete &= _complete(prepared)
    if not prepared.scope.covers(prepared.needed()) or (
        prepared.context - prepared.complete and not prepared.before
    ):
        raise OvertakenError


def _settle_alone(prepared: Prepared) -> Prepared:
    """A withdrawn repository may have no neighbour, and still leave its environment's name to another."""
    if company := prepared.company.listings:
        smallest = min(company, key=lambda repo: sum(language.files for language in company[repo].languages))
        return settle(
            prepared.company.work, prepared.stored.listings, prepared.change, prepared.targets | {smallest}
        )
    return prepared


def _displaced(prepared: Prepared) -> set[str]:
    """Those that were taken for the source of a service, until one of the changing repositories came."""
    names, others = prepared.names, prepared.context - prepared.changing
    offers = (name for repo in prepared.changing & names.keys() for name in names[repo].offers)
    parts = {name for name in offers if kind_of(name) == "part"}
    return {
        repo for repo in others if (prepared.stored.index.names(repo).offers & parts) - names[repo].offers
    }


def _is_partial(prepared: Prepared) -> bool:
    scope = prepared.scope
    return any(depth < Depth.WHOLE or repo not in scope.concerned for repo, depth in scope.depths.items())


def _complete(prepared: Prepared) -> set[str]:
    if _is_partial(prepared):
        return set(prepared.targets)
    index, near = prepared.company.index, prepared.needed().near
    return prepared.targets | {
        repo
        for repo in near & prepared.names.keys()
        if index.neighbours(repo, index.names(repo) | prepared.names[repo]) <= near
    }


def _relinked(stored: Company, company: Company, repo: str) -> set[str]:
    """The repositories that use this one as a library, if what they use of it has changed."""
    users = [repo]
    for library in users:
        users += (stored.users([library], (LIBRARY, PROTO)) | company.users([library], (LIBRARY, PROTO))) - {
            *users
        }
    return {user for user in users[1:] if stored.stamp(user) != company.stamp(user)}


def _changed(listings: dict[str, Listing], change: Change) -> dict[str, Listing]:
    others = {repo: listing for repo, listing in listings.items() if repo != change.repo}
    if change.listing is None:
        return others
    if change.repo in listings:
        change.listing.deploying = listings[change.repo].deploying
    return others | {change.repo: change.listing}


def _but(names: Iterable[str], *kinds: str) -> frozenset[str]:
    return frozenset(name for name in names if kind_of(name) not in kinds)


def _deploying(listings: dict[str, Listing]) -> object:
    return {repo: (listing.deploying, listing.has_programs) for repo, listing in listings.items()}
