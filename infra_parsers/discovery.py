"""Groups what could be deployed into environments, and names them, going by paths alone."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import msgspec

from graph_model.deployment import Candidate, Part
from graph_model.place import Place, Problem, split_key
from infra_parsers import FORMATS, Platform
from infra_parsers.entry_points import undriven
from infra_parsers.naming import STAGES, is_scaffolding, is_tooling, stage_of, telling_words, words_in

MAX_SCAFFOLDING = 5
# Many repositories have a `local`, a `/users` and an `api`. With more than these, such a name tells nothing.
MOST_SHARING_A_NAME = 8

_REGION = re.compile(r"(?:us|eu|ap|sa|ca|af|me|europe|asia)(?:-?(?:north|south|east|west|central)[\w-]*)?")
_ON_A_LAPTOP = ("", "local", "dev")
# A folder of such a name is a piece of some environment, and never a whole one.
_LAYERS = {
    "vpc", "vnet", "network", "networking", "dns", "route53", "acm", "cdn", "iam", "kms", "secrets",
    "storage", "s3", "buckets", "database", "databases", "db", "rds", "cache", "queues", "messaging",
    "compute", "ecr", "registry", "monitoring", "backend", "bootstrap",
}  # fmt: skip
_ALTERNATIVES = {"aws", "gcp", "google", "azure", "demo", "preprod", "nonprod", "perf", "integration"}
_HOLDERS_OF_ENVIRONMENTS = ("env", "envs", "environments", "clusters", "accounts", "tenants", "regions")


@dataclass(frozen=True)
class _Unit:
    """A candidate, with what its path says: `billing/k8s/prod-eu` is billing, in prod, for eu."""

    candidate: Candidate
    stage: str
    qualifier: tuple[str, ...]
    component: tuple[str, ...]
    scaffolding: bool
    family: str = ""  # The folder in which it lies beside the other layers of its environment.

    @property
    def format(self) -> str:
        return self.candidate.part.format

    @property
    def platform(self) -> Platform:
        return FORMATS[self.format]

    @property
    def folders(self) -> list[str]:
        return self.candidate.folder.split("/")

    def rank(self) -> tuple[Any, ...]:
        """The more likely it is to be the real thing, the earlier."""
        plainness = len(self.qualifier), bool(self.component)
        order = list(FORMATS).index(self.format)
        return (
            self.scaffolding,
            not self.stage,
            self.platform == Platform.HOST and self.format != "compose",
            plainness,
            order,
            (len(self.folders), self.folders[-1] != self.format),
            self.candidate.part.paths,
        )


def environments_of(candidates: list[Candidate], problems: list[Problem]) -> dict[str, list[Part]]:
    """The most likely to be real come first."""
    units = [
        _describe(candidate) for candidate in _without_common_words(list(undriven(candidates, problems)))
    ]
    units = _in_families(units)
    units.sort(key=_Unit.rank)
    groups: list[list[_Unit]] = []
    alike: dict[object, list[list[_Unit]]] = {}  # A company has thousands, too many to compare each pair.
    for unit in _without_excess(units, problems):
        kind = unit.stage, unit.qualifier, unit.platform, unit.scaffolding
        # Each Compose project has a network of its own.
        peers = [] if unit.format == "compose" else alike.setdefault(kind, [])
        if group := next((group for group in peers if all(_go_together(unit, one) for one in group)), None):
            group.append(unit)
        else:
            peers.append(group := [unit])
            groups.append(group)
    unqualified = Counter(head.format for head, *_ in groups if not head.qualifier)
    groups = _with_cloud(groups)
    names = _named(groups, unqualified)
    return {names[at]: [unit.candidate.part for unit in group] for at, group in enumerate(groups)}


def _named(groups: list[list[_Unit]], unqualified: Counter[str]) -> dict[int, str]:
    """Where many repositories each have a `local` or a `dev`, it is the name of what most of them share.

    The others get the name of their repository, so that one more repository renames nothing.
    """
    roots = [list(dict.fromkeys(unit.folders[0] for unit in group)) for group in groups]
    plainest = [next(filter(None, _names(group, unqualified))) for group in groups]
    wanting = Counter(
        name for name, _ in {(name, r) for name, own in zip(plainest, roots, strict=True) for r in own}
    )
    is_crowded = [wanting[name] > MOST_SHARING_A_NAME for name in plainest]
    taken: dict[str, int] = {}
    for at in sorted(range(len(groups)), key=lambda at: -len(roots[at]) if is_crowded[at] else -1):
        names: Iterator[str] = filter(None, _names(groups[at], unqualified))
        if is_crowded[at] and (len(roots[at]) == 1 or plainest[at] in taken):
            names = map(partial(_after, roots[at][0]), names)
        taken[next(name for name in names if name not in taken)] = at
    return {at: name for name, at in taken.items()}


def _after(root: str, name: str) -> str:
    return _join(name, root.lower())


def _without_common_words(candidates: list[Candidate]) -> list[Candidate]:
    """Beside `acme-dev`, the variant `acme-prd` is only prod, unless `acme` tells others apart."""
    variants: dict[tuple[str, str], list[str]] = {}
    telling: set[str] = set()
    for candidate in candidates:
        if candidate.variant:
            variants.setdefault((candidate.part.format, candidate.folder), []).append(candidate.variant)
        else:
            telling.update(words_in(candidate.environment))
    common: dict[tuple[str, str], set[str]] = {}
    for source, names in variants.items():
        words = [set(words_in(name)) for name in names]
        alike = set.intersection(*words)
        if len({*map(stage_of, names)}) > 1 and all(some - alike for some in words):
            common[source] = {word for word in alike if word not in STAGES and not _REGION.fullmatch(word)}
        telling |= set.union(*words) - alike

    def shortened(candidate: Candidate) -> Candidate:
        idle = common.get((candidate.part.format, candidate.folder), set()) - telling
        if not (idle and candidate.variant):
            return candidate
        variant, environment = (
            "-".join(word for word in words_in(name) if word not in idle)
            for name in (candidate.variant, candidate.environment)
        )
        return msgspec.structs.replace(candidate, variant=variant, environment=environment)

    return list(map(shortened, candidates))


def _describe(candidate: Candidate) -> _Unit:
    if name := candidate.environment:
        stage = stage_of(name)
        words = telling_words(name, stage) or ([] if stage else words_in(name))
        return _Unit(candidate, stage, tuple(words), (), is_scaffolding(candidate.folder))
    folders = split_key(candidate.folder)[1].split("/")
    stage = stage_of(*folders, candidate.variant)
    qualifier: list[str] = []
    component: list[str] = []
    for folder in folders:
        varies = stage and (stage_of(folder) or _REGION.fullmatch(folder))
        (qualifier if varies else component).extend(filter(None, ["-".join(telling_words(folder, stage))]))
    if candidate.variant.lower() not in map(str.lower, folders):
        qualifier += telling_words(candidate.variant, stage)
    scaffolding = is_scaffolding(candidate.folder) or is_tooling(candidate.variant)
    return _Unit(candidate, stage, tuple(qualifier), tuple(component), scaffolding)


def _in_families(units: list[_Unit]) -> list[_Unit]:
    """`infra/aws/{dns,storage,vpc}` is one environment, and `infra/{acme,globex}` is two."""
    beside: dict[str, list[int]] = {}
    for at, unit in enumerate(units):
        parent, name = posixpath.split(unit.candidate.folder)
        is_told_apart = unit.stage or unit.qualifier or unit.candidate.environment or unit.scaffolding
        is_whole = (
            name in _ALTERNATIVES or _REGION.fullmatch(name) or parent.endswith(_HOLDERS_OF_ENVIRONMENTS)
        )
        if unit.platform == Platform.CLOUD and parent and not is_told_apart and not is_whole:
            beside.setdefault(parent, []).append(at)
    units = list(units)
    for parent, members in beside.items():
        layers = sum(not _LAYERS.isdisjoint(words_in(units[at].folders[-1])) for at in members)
        if len({units[at].candidate.folder for at in members}) == len(members) > 1 and 3 * layers >= len(
            members
        ):
            words = ("-".join(telling_words(folder)) for folder in parent.split("/")[1:])
            component = tuple(filter(None, words))
            for at in members:
                units[at] = replace(units[at], family=parent, component=component)
    return units


def _without_excess(units: list[_Unit], problems: list[Problem]) -> list[_Unit]:
    """A few deployments among the tests or examples show real options. Many are a test suite."""
    # Many repositories have a Procfile, which says too little to displace another deployment.
    procfiles = [unit for unit in units if unit.format == "procfile"]
    real = [unit for unit in units if not unit.scaffolding and unit.format != "procfile"]
    others = [
        unit
        for unit in units
        if unit.scaffolding and not (real and is_tooling(split_key(unit.candidate.folder)[1]))
    ]
    kept = real + ([] if real and len(others) > MAX_SCAFFOLDING else others[:MAX_SCAFFOLDING]) + procfiles
    staying = set(map(id, kept))
    message = "it seems to serve tests, examples or CI; list it under [environments] in kg.toml to read it"
    left_out = {unit.candidate.part.paths[0] for unit in units if id(unit) not in staying}
    problems += [Problem(Place(path), "deployment left out", message) for path in sorted(left_out)]
    return kept


def _go_together(one: _Unit, other: _Unit) -> bool:
    """Whether two of one stage and platform are components of the same deployment."""
    if one.family and one.family == other.family:
        return True
    if one.platform == Platform.HOST and one.format != other.format:
        return False
    is_same_source = one.candidate.part.paths == other.candidate.part.paths
    if is_same_source and one.candidate.environment != other.candidate.environment:  # `dev` and `develop`.
        return False
    stated = [unit for unit in (one, other) if unit.candidate.environment or unit.candidate.uses]
    if stated and not one.scaffolding:
        is_named = bool(one.stage or one.qualifier)
        return len(stated) == 2 or (
            is_named and (one.platform == Platform.CLOUD or one.folders[0] != other.folders[0])
        )
    return _complement(one, other) if one.stage and not one.scaffolding else _siblings(one, other)


def _complement(one: _Unit, other: _Unit) -> bool:
    if one.format != other.format:
        return bool(one.component and other.component) and not {*one.component} & {*other.component}
    return one.component != other.component or one.folders[0] != other.folders[0]


def _siblings(one: _Unit, other: _Unit) -> bool:
    """As in `services/*/k8s` and `charts/*`, or the same place in two roots: one for each service."""
    if one.format != other.format or one.scaffolding or len(one.folders) != len(other.folders):
        return False
    differing = [at for at, folder in enumerate(one.folders) if folder != other.folders[at]]
    if len(differing) != 1 or (differing[0] and one.component == other.component):
        return False
    is_last = 0 < differing[0] == len(one.folders) - 1
    if is_last:
        return one.folders[-2] in ("charts", "apps", "services")
    return not differing[0] or (one.platform == Platform.CLUSTER and not telling_words(one.folders[-1]))


def _with_cloud(groups: list[list[_Unit]]) -> list[list[_Unit]]:
    """Gives workloads the cloud resources of their stage, where only one set of those could be meant."""
    real = [group for group in groups if not group[0].scaffolding]
    clouds = [group for group in real if group[0].platform == Platform.CLOUD]
    clusters = [group[0] for group in real if group[0].platform == Platform.CLUSTER]
    joined: list[list[_Unit]] = []
    taken: list[list[_Unit]] = []
    for group in groups:
        cloud = [] if group[0].scaffolding else _cloud_for(group[0], clusters, clouds)
        shared = [] if group[0].scaffolding else _layers_for(group[0], clusters, clouds)
        joined.append(group + cloud + shared)
        taken += filter(None, (cloud, shared))
    return [group for group in joined if group not in taken]


def _cloud_for(unit: _Unit, clusters: list[_Unit], clouds: list[list[_Unit]]) -> list[_Unit]:
    clusters = [head for head in clusters if head.stage == unit.stage]
    if unit.platform == Platform.CLUSTER:
        runs_in_cloud = bool(unit.stage or unit.candidate.environment) or len(clusters) == 1
    else:
        runs_in_cloud = unit.platform == Platform.HOST and unit.stage not in _ON_A_LAPTOP and not clusters
    for qualifier in (unit.qualifier, ()) if runs_in_cloud else ():
        found = [cloud for cloud in clouds if (cloud[0].stage, cloud[0].qualifier) == (unit.stage, qualifier)]
        if found:
            return found[0] if len(found) == 1 else []
    return []


def _layers_for(unit: _Unit, clusters: list[_Unit], clouds: list[list[_Unit]]) -> list[_Unit]:
    """Layers with no stage serve production, if they lie next to it and no other cluster has none."""
    stages = [head.stage for head in clusters]
    if (unit.platform, unit.stage) != (Platform.CLUSTER, "prod") or "" in stages:
        return []
    near = [
        cloud
        for cloud in clouds
        if (family := cloud[0].family)
        and f"{unit.candidate.folder}/".startswith(f"{posixpath.dirname(family) or family}/")
    ]
    return near[0] if len(near) == stages.count("prod") == 1 else []


def _names(group: list[_Unit], unqualified: Counter[str]) -> Iterator[str]:
    """From the plainest to the most particular, without end. `unqualified` counts groups by format."""
    unit = group[0]
    is_one_thing = len(group) == 1 or unit.scaffolding or unit.family
    component = unit.component[-1] if unit.component and is_one_thing else ""
    if not unit.scaffolding:
        stated = words_in(unit.candidate.environment)
        yield "-".join(STAGES.get(word, word) for word in stated)
        yield "-".join(stated)
    if unit.scaffolding:
        own = _join(component, unit.stage, *unit.qualifier)
        yield own
    elif unit.stage:
        own = _join(unit.stage, *unit.qualifier)
        yield own
        yield _join(own, unit.format)
    else:
        component = component if unqualified[unit.format] > 1 else ""
        own = _join(component, *unit.qualifier)
        yield own or ("local" if unit.platform == Platform.HOST else "")
    yield _join(unit.format, own)
    yield _join(own or unit.format, *unit.component[-2:])
    yield _join(own or unit.format, posixpath.basename(unit.candidate.folder).lower())
    yield from (_join(own or unit.format, str(number)) for number in count(2))


def _join(*words: str) -> str:
    return "-".join(dict.fromkeys(re.findall(r"[^\W_]+", " ".join(words))))
