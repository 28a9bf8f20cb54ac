"""Compose projects that are started one after the other, and make one system on a network that they share."""

import posixpath
import re
from collections import Counter

import msgspec

from graph_model.deployment import UNKNOWN, Candidate
from graph_model.tree import Tree
from infra_parsers import images
from infra_parsers.compose.model import Model, scalar, table, texts
from infra_parsers.compose.project import Loader
from infra_parsers.naming import is_scaffolding, is_tooling, stage_of

MAX_FOLDERS = 20  # More on one network are a catalogue of applications behind one proxy.

# The host of a URL or of `host:port`.
_HOST = re.compile(r"(?:://|@)([\w.-]+)(?=[:/]|$)|(?:^|,)([\w.-]+):\d{2,5}\b")
_HOST_VARIABLE = re.compile(r"(HOST(NAME)?|SERVER|ADDR(ESS)?)S?$", re.IGNORECASE)


def container_names(name: str, service: Model, project: str) -> set[str]:
    if stated := scalar(service, "container_name"):
        return {str(stated)}
    return {f"{project}-{name}-1", f"{project}_{name}_1"}


class _Project:
    def __init__(self, candidate: Candidate, tree: Tree) -> None:
        self.candidate = candidate
        part = candidate.part
        model, scope = Loader(tree, []).load(part.paths, part.value_files)
        name = str(scope.variables["COMPOSE_PROJECT_NAME"])
        services = table(model, "services")
        self.services = {str(service) for service in services}
        self.stage = stage_of(candidate.folder.partition("/")[2], candidate.variant)
        self.is_scaffolding = is_scaffolding(candidate.folder) or is_tooling(candidate.variant)
        self.is_test = bool(re.search("test", candidate.variant))
        stock = [images.is_stock(scalar(own, "image") or "") for own in services.values()]
        self.is_all_stock, self.has_stock = all(stock), any(stock)
        self.hosts = set(self.services)
        self.wanted: set[str] = set()  # The hosts that its variables name and that it lacks.
        self.linked: set[str] = set()
        self.networks: dict[str, bool] = {}  # By their names in Docker: whether something else makes them.
        for service, own in services.items():
            self.hosts |= container_names(service, own, name)
            self.linked |= {link.partition(":")[0] for link in texts(own.get("external_links"))}
            self.wanted |= _named_hosts(table(own, "environment"))
            for key, options in (table(own, "networks") or {"default": {}}).items():
                self.hosts.update(texts(options.get("aliases")))
                network, is_external = _network(key, table(model, "networks", key), name)
                if UNKNOWN not in network:
                    self.networks[network] = is_external
        self.wanted -= self.hosts

    def needs(self, other: "_Project") -> bool:
        if self.linked & other.hosts:
            return True
        shared = self.networks.keys() & other.networks.keys()
        if any(self.networks[network] for network in shared):
            return True
        # Files of one folder have one project name, and so one default network.
        is_sibling = self.candidate.folder == other.candidate.folder
        is_backed = is_sibling and other.is_all_stock and not self.has_stock
        return bool(shared and (self.wanted & other.hosts or is_backed))

    def may_join(self, other: "_Project") -> bool:
        return (
            not other.candidate.part.options
            and other.stage in ("", self.stage)
            and (self.is_scaffolding, self.is_test) == (other.is_scaffolding, other.is_test)
            and (not self.is_scaffolding or self.candidate.folder == other.candidate.folder)
            and self.services.isdisjoint(other.services)
        )


def networks_in(tree: Tree, file: str) -> dict[str, bool]:
    """Those that a Compose file declares, by their names in Docker: whether something else makes them."""
    model, scope = Loader(tree, []).load([file])
    project = str(scope.variables["COMPOSE_PROJECT_NAME"])
    keys = ("default", *table(model, "networks"))
    networks = (_network(key, table(model, "networks", key), project) for key in keys)
    return {name: is_external for name, is_external in networks if UNKNOWN not in name}


def join_halves(candidates: list[Candidate], tree: Tree) -> list[Candidate]:
    """Each with the projects that it runs beside, which are then no environments by themselves."""
    if len(candidates) < 2:
        return candidates
    projects = [_Project(candidate, tree) for candidate in candidates]
    heads: dict[frozenset[_Project], list[_Project]] = {}
    for project in projects:
        heads.setdefault(_system_of(project, projects), []).append(project)
    return [
        _joined(own, [project for project in projects if project in system])
        for system, own in heads.items()
        if not any(system < other for other in heads)
    ]


def _system_of(head: _Project, projects: list[_Project]) -> frozenset[_Project]:
    system, latest = [head], [head]
    free = list(filter(head.may_join, projects))
    while latest:
        near = [other for other in free if any(one.needs(other) or other.needs(one) for one in latest)]
        # Two that have a service of one name are alternatives, and nothing says which is meant.
        times = Counter(name for project in (*system, *near) for name in project.services)
        latest = [other for other in near if all(times[name] == 1 for name in other.services)]
        free = [other for other in free if other not in near]
        system += latest
        if len({project.candidate.folder for project in system}) > MAX_FOLDERS:
            return frozenset([head])
    return frozenset(system)


def _joined(heads: list[_Project], system: list[_Project]) -> Candidate:
    head = min(
        heads, key=lambda one: (bool(one.candidate.variant), one.is_all_stock, len(one.candidate.folder))
    )
    candidate = head.candidate
    others = [project.candidate.part for project in system if project is not head]
    if not others:
        return candidate
    beside = [[list(part.paths), list(part.value_files)] for part in others]
    paths = (*candidate.part.paths, *(path for part in others for path in part.paths))
    part = msgspec.structs.replace(
        candidate.part, paths=paths, options={**candidate.part.options, "beside": beside}
    )
    if len(heads) == 1:
        return msgspec.structs.replace(candidate, part=part)
    folder = posixpath.commonpath([project.candidate.folder for project in heads]) or candidate.folder
    return msgspec.structs.replace(candidate, part=part, folder=folder, variant=head.stage)


def _network(key: str, options: Model, project: str) -> tuple[str, bool]:
    """Its name in Docker, and whether it is external."""
    external = options.get("external")
    is_external = bool(table(external)) or str(external).lower() == "true"
    name = scalar(options, "name") or scalar(external, "name") or (key if is_external else f"{project}_{key}")
    return str(name), is_external


def _named_hosts(variables: Model) -> set[str]:
    hosts = {str(value) for name, value in variables.items() if _HOST_VARIABLE.search(name)}
    return hosts | {"".join(groups) for value in variables.values() for groups in _HOST.findall(value)}
