"""Decides which repositories a change has to be joined with, and joins them.

The targets are those whose parts are replaced in any case. The context is all that are joined.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from graph_model.published import Listing, Names
from ingest.publish.census import Planned, Planner
from ingest.publish.company import Company, OvertakenError, Work
from ingest.publish.index import MOST_OFFERING, kind_of
from ingest.publish.joining import Joined, join
from ingest.publish.names import names_of
from ingest.publish.packages import LIBRARY, PROTO
from ingest.publish.sources import CHART, SOURCE, source_names
from ingest.publish.summaries import tree_of

_NO_PLAN = Planned({}, {}, [], {}, set())


class Change(NamedTuple):
    repo: str
    listing: Listing | None  # None withdraws it.


class Scope(NamedTuple):
    near: set[str]  # The targets and their neighbours.
    context: set[str]  # With what deploys those, and what they are linked or rendered with.


@dataclass
class Prepared:
    change: Change
    stored: Company  # Before the change.
    company: Company  # After it.
    targets: set[str]  # The repositories whose parts are to be replaced, whatever else is.
    context: set[str] = field(default_factory=set)
    complete: set[str] = field(default_factory=set)  # The targets, and others whose neighbours are all near.
    planner: Planner | None = None
    planned: Planned = _NO_PLAN
    after: Joined = field(default_factory=Joined)
    names: dict[str, Names] = field(default_factory=dict)
    before: Joined | None = None  # Needed only if some of the context is not complete.
    names_before: dict[str, Names] = field(default_factory=dict)


def settle(
    work: Work,
    listings: dict[str, Listing],
    change: Change,
    also: Set[str] = frozenset(),
    context: Set[str] = frozenset(),
) -> Prepared:
    """Joins until the result names no repository that it lacks. `also` are more targets."""
    stored = Company(work, listings)
    company = Company(work, _changed(listings, change))
    prepared, repo = Prepared(change, stored, company, {change.repo, *also}, set(context)), change.repo
    # What it no longer offers or needs matters to the join, and must not bring a library into its link.
    lapsed = stored.index.stored(repo)
    company.index.pin(repo, Names(*(_but_libraries(side) for side in (lapsed.offers, lapsed.needs))))
    if change.listing:
        is_same = repo in listings and listings[repo].content == change.listing.content
        kept = lapsed if is_same else company.parsed(repo).packages
        company.index.pin(repo, kept | source_names(tree_of([company.summary(repo)]), repo))
    prepared.targets |= _relinked(stored, company, repo)
    while True:
        context = prepared.context | scope_of(prepared).context
        links = prepared.after.links
        # Names that a job left unwritten may bring in a library only now.
        if context and links.keys() == context and all(links[one] is company.link(one) for one in context):
            return prepared
        prepared.context = context
        if not context:
            return _settle_alone(prepared)
        prepared.planner = Planner(company, context)
        prepared.planned = prepared.planner.plan(company)
        prepared.targets |= prepared.planned.unsettled
        if scope_of(prepared).context <= context:
            prepared.after = join(company, prepared.planner, prepared.planned)
            prepared.names = names_of(prepared.after, company.listings)
            for target in prepared.targets & context:
                company.index.pin(target, company.index.names(target) | prepared.names[target])


def prepare(work: Work, listings: dict[str, Listing], change: Change, also: Set[str]) -> Prepared:
    prepared = settle(work, listings, change, also)
    prepared.complete = _complete(prepared)
    if prepared.context - prepared.complete:
        planner = Planner(prepared.stored, (prepared.context | {change.repo}) & listings.keys())
        prepared.before = join(prepared.stored, planner, planner.plan(prepared.stored))
        prepared.names_before = names_of(prepared.before, listings)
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
        if earlier.parts != prepared.planned.parts or prepared.planned.unsettled - prepared.targets:
            raise OvertakenError
    prepared.complete &= _complete(prepared)
    if scope_of(prepared).context - prepared.context or (
        prepared.context - prepared.complete and not prepared.before
    ):
        raise OvertakenError


def scope_of(prepared: Prepared) -> Scope:
    company, targets = prepared.company, prepared.targets
    near = targets.union(
        *map(company.index.neighbours, targets), prepared.stored.index.neighbours(prepared.change.repo)
    )
    context = near & company.listings.keys()
    needs = (name for target in targets for name in company.index.names(target).needs)
    environments = {name.partition(":")[2] for name in needs if kind_of(name) == "environment"}
    for repo in [repo for repo in context if not company.listings[repo].is_deployment]:
        context |= _deployers(company, repo, environments)
    added = context
    while added:
        deploying = company.providers(added, (SOURCE, CHART, "environment", "flags"))
        added = {repo for repo in deploying if company.listings[repo].is_deployment}
        added = (added | company.providers(context, (LIBRARY, PROTO))) - context
        context |= added
    return Scope(near, context)


def _deployers(company: Company, repo: str, environments: Set[str]) -> set[str]:
    """Everyone's Compose file may start the sign-in service. Then only these environments count."""
    deployers = company.users([repo], ("project", "service", "part"))
    if len(deployers) <= MOST_OFFERING:
        return deployers
    parts = tuple(f"part:{environment}:" for environment in environments)
    sharing = company.index.needing(one for one in company.index.names(repo).offers if one.startswith(parts))
    return {one for one in deployers if one in sharing or company.listings[one].is_deployment}


def _settle_alone(prepared: Prepared) -> Prepared:
    """A withdrawn repository may have no neighbour, and still leave its environment's name to another."""
    if company := prepared.company.listings:
        smallest = min(company, key=lambda repo: sum(language.files for language in company[repo].languages))
        return settle(
            prepared.company.work, prepared.stored.listings, prepared.change, prepared.targets | {smallest}
        )
    return prepared


def _complete(prepared: Prepared) -> set[str]:
    index, near = prepared.company.index, scope_of(prepared).near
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


def _but_libraries(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in names if not name.startswith((f"{LIBRARY}:", f"{PROTO}:")))


def _deploying(listings: dict[str, Listing]) -> object:
    return {repo: (listing.deploying, listing.has_programs) for repo, listing in listings.items()}
