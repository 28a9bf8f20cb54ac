"""Which repositories some targets have to be joined with, and how much of each the join needs."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple

from infra_parsers.discovery import MOST_SHARING_A_NAME
from ingest.link.deployment import Backdrop
from ingest.publish.census import compose_systems
from ingest.publish.company import Company
from ingest.publish.index import Ties, kind_of
from ingest.publish.outlines import Depth
from ingest.publish.packages import LIBRARY, PROTO
from ingest.publish.sources import CHART, NETWORK, SOURCE

_PATHS = {"route", "ending"}
_CALLING = {"host", *_PATHS}
_INTIMATE = {"table", "stored"}
_SCHEMA = "schema"  # It has a table that the change has no bearing on, and that must not seem absent.
_STARTING = {"project", "variable", "part", "service", SOURCE, CHART}


class Scope(NamedTuple):
    near: Set[str] = frozenset()  # The targets and their neighbours.
    # The context: those, with what deploys them and what they are linked or rendered with.
    depths: Mapping[str, Depth] = {}
    concerned: Set[str] = frozenset()  # Those whose services the targets may have a bearing on.

    def __or__(self, other: "Scope") -> "Scope":
        depths = dict(self.depths) | {
            repo: max(depth, self.depths.get(repo, depth)) for repo, depth in other.depths.items()
        }
        return Scope(other.near, depths, self.concerned | other.concerned)

    def covers(self, other: "Scope") -> bool:
        return (self | other)[1:] == self[1:]

    def whole(self, repos: Set[str]) -> "Scope":
        return self | Scope(self.near, dict.fromkeys(repos, Depth.WHOLE), repos)

    @property
    def explored(self) -> set[str]:
        """Those whose deployments are discovered again."""
        return {repo for repo, depth in self.depths.items() if depth > Depth.SURFACE}

    def backdrop(self, changing: Set[str]) -> Backdrop:
        outlined = frozenset(repo for repo, depth in self.depths.items() if depth < Depth.WHOLE)
        return Backdrop(frozenset(changing), outlined, frozenset(self.depths.keys() - self.concerned))


def scope_of(stored: Company, company: Company, targets: Set[str], moved: Set[str], changed: str) -> Scope:
    """`stored` is the company before the change. The `moved` only have a part in another environment now."""
    providers, users = _ties(stored, company, targets, moved, changed)
    near = {*targets, *moved, *providers, *users}
    context = _context(company, near, targets | moved, users.keys())
    listings = stored.listings | company.listings
    # What deploys code decides where it starts, and so which of it is reached.
    if any(listings[target].is_deployment for target in targets & listings.keys()):
        return Scope(near).whole(context)
    depths, concerned = dict.fromkeys(context, Depth.SURFACE), {*targets, *moved}
    libraries = company.providers(context, (LIBRARY, PROTO))
    own_libraries = {
        library
        for side in (stored, company)
        for target in targets & side.listings.keys()
        for kind in side.libraries(target)
        for library in kind
    }
    for repo in context:
        # A resource that gets another address is renamed in any join.
        needed = users[repo] - {"resource"}
        kinds = providers[repo] - {"resource"} | needed
        if repo in targets or repo in own_libraries or listings[repo].is_deployment or kinds & _INTIMATE:
            depths[repo] = Depth.WHOLE
        elif repo in libraries or repo in moved or needed or kinds - _CALLING:
            depths[repo] = Depth.OUTLINE
        if needed - {"part"} or kinds - _CALLING - _STARTING - {_SCHEMA}:
            concerned.add(repo)
    # What another release linked is linked whole in any case, and its part of the graph may be as old.
    return Scope(near, depths, concerned).whole(set(filter(company.is_stale, context)))


def _ties(
    stored: Company, company: Company, targets: Set[str], moved: Set[str], changed: str
) -> tuple[Ties, Ties]:
    """To those that offer what these need, and to those that need what these offer."""
    providers: Ties = defaultdict(set)
    users: Ties = defaultdict(set)
    sought = [(stored.index, stored.index.names(changed))]
    sought += ((company.index, company.index.names(target)) for target in targets)
    for index, names in sought:
        for ties, found in (providers, index.offering(names.needs)), (users, index.needing(names.offers)):
            for other, kinds in found.items():
                ties[other] |= kinds
    # Whoever else has a part in that environment has moved too, and no request goes elsewhere for it.
    needs = (name for repo in moved for name in company.index.names(repo).needs)
    for other, kinds in company.index.offering(one for one in needs if kind_of(one) not in _PATHS).items():
        providers[other] |= {_SCHEMA if kind == "table" else kind for kind in kinds}
    # Without one of the projects on a network, the others would seem apart.
    for system in compose_systems(company.listings):
        for repo in system if system & (targets | moved) else ():
            providers[repo].add(NETWORK)
    # A chart that two others install is deployed by itself no more.
    for lender in [repo for repo, kinds in providers.items() if CHART in kinds]:
        installing = company.users([lender], [CHART])
        for repo in installing if len(installing) <= 2 else ():
            providers[repo].add(CHART)
    return providers, users


def _context(company: Company, near: Set[str], targets: Set[str], users: Set[str]) -> set[str]:
    context = near & company.listings.keys()
    needs = (name for target in targets for name in company.index.names(target).needs)
    environments = {name.partition(":")[2] for name in needs if kind_of(name) == "environment"}
    for repo in [repo for repo in context if not company.listings[repo].is_deployment]:
        context |= _deployers(company, repo, environments, repo in targets or repo in users)
    added = context
    while added:
        deploying = company.providers(added, (SOURCE, CHART, "environment", "flags"))
        added = {repo for repo in deploying if company.listings[repo].is_deployment}
        added = (added | company.providers(context, (LIBRARY, PROTO))) - context
        context |= added
    return set(context)


def _deployers(company: Company, repo: str, environments: Set[str], is_calling: bool) -> set[str]:
    """What it calls depends on all that start it. Else, or in a crowd, only these environments count."""
    deployers = company.users([repo], ("project", "service", "part"))
    if is_calling and len(deployers) <= MOST_SHARING_A_NAME:
        return deployers
    parts = tuple(f"part:{environment}:" for environment in environments)
    sharing = company.index.needing(one for one in company.index.names(repo).offers if one.startswith(parts))
    return {one for one in deployers if one in sharing or company.listings[one].is_deployment}
