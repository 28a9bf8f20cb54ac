"""The environments of a company. All repositories have a say in their names, and only some are read."""

import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import filterfalse
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from graph_model.deployment import Candidate, Part
from graph_model.errors import KgError
from graph_model.place import Place, Problem, split_key
from graph_model.published import Deploying, Listing
from graph_model.settings import CheckSettings, ServiceSettings, Settings
from graph_model.tree import Tree, folders_above
from infra_parsers import environments, format_named
from infra_parsers.environments import DEPLOYMENTS, FLAG_FILES, PROJECTS, Census
from infra_parsers.holes import values_for
from ingest.cache import fingerprints
from ingest.publish.company import Company
from ingest.publish.sources import CHART
from ingest.publish.summaries import settings_of, tree_of
from ingest.scan.config import FILE_NAME


class Planned(NamedTuple):
    whole: dict[str, list[Part]]  # The environments of the company.
    parts: dict[str, list[Part]]  # What the context has of them.
    problems: list[Problem]
    deploying: dict[str, Deploying]  # Of every repository.
    unsettled: set[str]  # The repositories whose environments are not the stored ones, or cannot be told.


class Planner:
    """Discovers once what the `explored` of a context deploy, and plans that with what all others stored."""

    def __init__(self, company: Company, context: Collection[str], explored: Collection[str]) -> None:
        summaries = list(map(company.summary, sorted(context)))
        self.tree = tree_of(summaries)
        self._explored = tree_of([one for one in summaries if one.repo in explored] or summaries)
        self._settings = {summary.repo: settings_of(summary) for summary in summaries}
        self.settings = _together(self._settings)
        self._discovered: dict[str, list[Candidate]] = {}
        self._problems: list[Problem] = []
        self._listed = {repo: dict(self._listed_by(repo)) for repo in self._settings}

    def plan(self, company: Company, as_stored: bool = False) -> Planned:
        """With `as_stored`, it is the plan of the stored graph, though this context may show another."""
        census = _CompanyCensus(company, self._explored, self._discovered, self._listed, as_stored)
        problems = self._problems
        whole = environments.plan(
            self._explored, self.settings, problems, company.work.renderings.of_discovery, census
        )
        parts = {name: own for name, all in whole.items() if (own := list(self._within(name, all)))}
        placed: dict[str, set[tuple[str, str, str]]] = {repo: set() for repo in company.listings}
        for name, all in whole.items():
            for part in all:
                for key in (*part.paths, *part.value_files):
                    if part.format != PROJECTS or company.listings[split_key(key)[0]].has_programs:
                        # Compose projects that are started together are one part.
                        keys = part.paths if part.format == "compose" else [key]
                        placed.get(split_key(key)[0], set()).update((name, part.format, one) for one in keys)
        deploying = {
            repo: replace(census.deploying[repo], placement=fingerprints.fingerprint(sorted(placed[repo])))
            for repo in placed
        }
        moved = {
            repo
            for repo, listing in company.listings.items()
            if listing.deploying.placement != deploying[repo].placement
        }
        own_problems = [problem for problem in problems if problem.place.repo in self.tree.roots]
        return Planned(whole, parts, list(dict.fromkeys(own_problems)), deploying, moved | census.wanted)

    def _within(self, name: str, parts: list[Part]) -> Iterator[Part]:
        for part in parts:
            paths = tuple(key for key in part.paths if split_key(key)[0] in self.tree.roots)
            is_whole = paths == part.paths and all(
                split_key(key)[0] in self.tree.roots for key in part.value_files
            )
            if is_whole or (paths and (part.format == PROJECTS or format_named(part.format).joins_paths)):
                holes = values_for(
                    name, self._settings[split_key((*paths, *part.value_files * is_whole)[-1])[0]]
                )
                yield _plain(replace(part, paths=paths, holes=holes), Part)

    def _listed_by(self, repo: str) -> Iterator[tuple[str, list[Part]]]:
        for name, entry in self._settings[repo].environments.items():
            try:
                yield name, _plain(environments.configure(name, entry, self.tree, repo), list[Part])
            except KgError as error:  # It may name a repository that is published later.
                self._problems.append(Problem(Place(f"{repo}/{FILE_NAME}"), "invalid setting", str(error)))
                yield name, []


class _CompanyCensus(Census):
    def __init__(
        self,
        company: Company,
        tree: Tree,
        discovered: dict[str, list[Candidate]],
        listed: dict[str, dict[str, list[Part]]],
        as_stored: bool,
    ) -> None:
        self._as_stored, self._systems = as_stored, compose_systems(company.listings)
        self._company, self._listings, self._discovered = company, company.listings, discovered
        self._outside = company.listings.keys() - tree.roots.keys()
        self.wanted: set[str] = set()
        self.deploying = {
            repo: listing.deploying if repo in self._outside else Deploying(listed=listed[repo])
            for repo, listing in sorted(company.listings.items())
        }

    def listed(self) -> dict[str, list[Part]]:
        listed: dict[str, list[Part]] = {}
        for deploying in self.deploying.values():
            for name, parts in deploying.listed.items():
                if present := list(filter(self._is_published, parts)):
                    listed.setdefault(name, []).extend(present)
        return listed

    def candidates(self, group: str, discover: Callable[[], list[Candidate]]) -> list[Candidate]:
        if group not in self._discovered:
            self._discovered[group] = _plain(discover(), list[Candidate])
        if group == PROJECTS:
            return self._projects()
        for repo in self.deploying.keys() - self._outside:
            own = [one for one in self._discovered[group] if split_key(one.folder)[0] == repo]
            stored = self._listings[repo].deploying.candidates.get(group, [])
            planned = stored if self._as_stored else self._with_what_is_outside(own, stored)
            if group == DEPLOYMENTS and self._is_partly_seen(repo, own):
                planned = [*filterfalse(_is_compose, planned), *filter(_is_compose, stored)]
            if group == DEPLOYMENTS and self._company.users([repo], [CHART]) & self._outside:
                # Without those that install its charts, they would seem to be deployed by themselves.
                known = set(map(_key, stored))
                planned = [one for one in planned if one.part.format != "helm" or _key(one) in known]
            self.deploying[repo].candidates[group] = planned
        listed = {key for parts in self.listed().values() for part in parts for key in part.paths}
        return [
            candidate
            for deploying in self.deploying.values()
            if group == FLAG_FILES or not deploying.listed
            for candidate in deploying.candidates.get(group, ())
            for path in candidate.part.paths[:1]
            if self._is_published(candidate.part) and listed.isdisjoint((path, *folders_above(path)))
        ]

    def _is_partly_seen(self, repo: str, found: list[Candidate]) -> bool:
        """Whether its Compose projects run beside some that are not in the tree, and beside no new one."""
        beside = set[str]().union(*(system for system in self._systems if repo in system))
        return bool(beside & self._outside) and all(
            _repos_of(one) <= beside for one in found if _is_compose(one)
        )

    def _with_what_is_outside(self, found: list[Candidate], stored: list[Candidate]) -> list[Candidate]:
        """Discovery could not see how a repository uses those that are not in the tree."""

        def outside(keys: Collection[str]) -> tuple[str, ...]:
            return tuple(key for key in keys if split_key(key)[0] in self._outside)

        uses = {_key(candidate): outside(candidate.uses) for candidate in stored}
        kept = [one for one in stored if outside((*one.part.paths, *one.part.value_files))]
        planned = []
        for one in found:
            paths = one.part.paths
            for wider in [other for other in kept if _are_applied_together(one, other)]:
                kept.remove(wider)
                listed = dict.fromkeys((*paths, *outside(wider.part.paths)))
                paths = tuple(sorted(listed, key=lambda key: split_key(key)[0]))
            used = tuple(sorted({*one.uses, *uses.get(_key(one), ())}))
            planned.append(replace(one, part=replace(one.part, paths=paths), uses=used))
        return planned + kept

    def _projects(self) -> list[Candidate]:
        """One part has all repositories' programs. Which Compose file it goes with depends on all of them."""
        with_programs = {repo for repo, listing in self._listings.items() if listing.has_programs}
        composing = {
            repo for repo, one in self.deploying.items() if one.candidates.get(DEPLOYMENTS) or one.listed
        }
        if with_programs and composing and (absent := (with_programs | composing) & self._outside):
            self.wanted |= absent
            return []
        programs = tuple(name for candidate in self._discovered[PROJECTS] for name in candidate.programs)
        repos = tuple(self.deploying)
        return [Candidate(Part(PROJECTS, repos), repos[0], programs=programs)] if with_programs else []

    def _is_published(self, part: Part) -> bool:
        return all(split_key(key)[0] in self._listings for key in (*part.paths, *part.value_files))


def compose_systems(listings: Mapping[str, Listing]) -> list[set[str]]:
    """The repositories whose Compose projects share a network."""
    stored = (
        one for listing in listings.values() for one in listing.deploying.candidates.get(DEPLOYMENTS, ())
    )
    systems = (_repos_of(candidate) & listings.keys() for candidate in filter(_is_compose, stored))
    return [system for system in systems if len(system) > 1]


def _are_applied_together(one: Candidate, other: Candidate) -> bool:
    """Whether they are one deployment's plain manifests, each seen with only some of its repositories."""
    is_alike = (one.part.format, one.variant) == (other.part.format, other.variant)
    return (
        is_alike and one.part.format == "kubernetes" and not set(one.part.paths).isdisjoint(other.part.paths)
    )


def _is_compose(candidate: Candidate) -> bool:
    return candidate.part.format == "compose"


def _repos_of(candidate: Candidate) -> set[str]:
    return {split_key(path)[0] for path in candidate.part.paths}


def _key(candidate: Candidate) -> tuple[object, ...]:
    return candidate.part.format, candidate.part.paths, candidate.variant, candidate.environment


def _plain(value: object, type: Any) -> Any:
    """As it is once it has been stored."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str), type=type)


def _together(by_repo: dict[str, Settings]) -> Settings:
    """What the join takes of each kg.toml. Its paths start at the first root."""
    first = next(iter(by_repo))
    return Settings(
        services={
            name: service
            if repo == first
            else replace(service, source=f"../{repo}/{service.source}", entry=_from_source(service))
            for repo, settings in by_repo.items()
            for name, service in settings.services.items()
        },
        dependencies={
            name: one for settings in by_repo.values() for name, one in settings.dependencies.items()
        },
        holes={name: value for settings in by_repo.values() for name, value in settings.holes.items()},
        check=CheckSettings(
            {id: why for settings in by_repo.values() for id, why in settings.check.accept.items()}
        ),
    )


def _from_source(service: ServiceSettings) -> str:
    """An entry is found from the first root or from the source's folder, and only the second stays right."""
    return service.entry.removeprefix(f"{posixpath.normpath(service.source)}/")
