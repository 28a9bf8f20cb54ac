"""What was not read of an environment. Nothing is called absent that such a part could supply."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from infra_parsers.naming import words_in
from infra_parsers.programs import NOT_RENDERED, TIMED_OUT, UNAVAILABLE
from infra_parsers.repositories import ABSENT_SOURCE
from infra_parsers.unread_tools import INFRASTRUCTURE_TOOL, YIELDS_NOTHING
from ingest.link.deployment.model import Deployed, Site

_RELEASE_LOST = {NOT_RENDERED, UNAVAILABLE, TIMED_OUT, ABSENT_SOURCE}
FILE_LOST = {
    "not read", "internal error", "invalid YAML", "invalid TOML", "syntax error", "too large", "unreadable",
    "binary", "symbolic link", "empty submodule", YIELDS_NOTHING,
}  # fmt: skip
_BUILT_IN = re.compile(
    r"Service(Account)?|ConfigMap|Secret|Deployment|(Stateful|Daemon|Replica)Set|(Cron)?Job|Pod|Ingress|"
    r"Namespace|NetworkPolicy|(Cluster)?Role(Binding)?|PodDisruptionBudget|HorizontalPodAutoscaler"
)
_OBJECT_KIND = re.compile(r"""^kind: *["']?(\w+)""", re.MULTILINE)


class UnreadPart:
    """One problem of an environment, with the bounds of what it may hide."""

    def __init__(self, problem: Problem, parts: "UnreadParts") -> None:
        self.problem = problem
        self._parts = parts
        self._words = set(re.findall(r"[\w-]+", problem.message))

    @property
    def hides_objects(self) -> bool:
        """Whether it may hold a workload, a Service, a ConfigMap, a Secret or a NetworkPolicy."""
        return self.problem.kind in (*_RELEASE_LOST, *FILE_LOST, INFRASTRUCTURE_TOOL)

    @cached_property
    def stand_ins(self) -> list[Deployed]:
        """For an absent chart, the services that are there in its place."""
        beside = self._parts.declared_in.get(self.problem.place.file, ())
        placed = [
            deployed
            for deployed in beside
            if deployed.service.place == self.problem.place
            and not (deployed.service.containers or deployed.service.resource)
        ]
        named = [deployed for deployed in placed if deployed.name in self._words]
        return named or placed if self.problem.kind in _RELEASE_LOST else []

    @cached_property
    def configured(self) -> list[Deployed]:
        """The services that it may give variables: it names them, or lies in or over one of their files."""
        if self.stand_ins:
            return self.stand_ins
        parts, file = self._parts, self.problem.place.file
        named = [deployed for word in sorted(self._words) for deployed in parts.named.get(word, ())]
        is_layer = self.problem.kind in FILE_LOST and self._manifest_text is None
        return [*named, *parts.declared_in.get(file, ()), *(parts.beneath(file) if is_layer else ())]

    def may_supply(self, name: str, namespace: str) -> bool:
        """Whether it may make the Service, the ConfigMap or the Secret of this name."""
        if self._manifest_text is not None:
            return name in self._manifest_text
        if not self.stand_ins:
            return True
        # A chart names its objects after its release, or puts them in its namespace, or is an operator.
        return self._parts.has_custom_resource(name, namespace) or any(
            not set(words_in(deployed.name)).isdisjoint(words_in(name))
            or (deployed.service.namespace == namespace and not deployed.service.technology)
            for deployed in self.stand_ins
        )

    def may_hold_policy(self, namespaces: Iterable[str]) -> bool:
        if self._manifest_text is not None:
            return "NetworkPolicy" in self._manifest_text
        own = {deployed.service.namespace for deployed in self.stand_ins}
        return not own or not own.isdisjoint(namespaces)

    @cached_property
    def _manifest_text(self) -> str | None:
        """That of a broken file of plain objects, which can supply only what it spells out."""
        tree, file = self._parts.tree, self.problem.place.file
        text = tree.text(file) if self.problem.kind == "invalid YAML" and file in tree else ""
        kinds = _OBJECT_KIND.findall(text)
        return text if kinds and all(map(_BUILT_IN.fullmatch, kinds)) and "{{" not in text else None


class UnreadParts:
    """Those of one environment."""

    def __init__(self, site: Site, tree: Tree, problems: Iterable[Problem]) -> None:
        self.tree, self._site = tree, site
        self.all = [UnreadPart(problem, self) for problem in dict.fromkeys(problems)]
        self.with_skipped_source: set[Deployed] = set()
        self.hiding = [part for part in self.all if part.hides_objects]

    def may_supply(self, name: str, namespace: str) -> bool:
        return any(part.may_supply(name, namespace) for part in self.hiding)

    def may_configure(self, deployed: Deployed) -> bool:
        return deployed in self._configured

    def beneath(self, file: str) -> list[Deployed]:
        """The services that a file of values, overrides or variables may apply to."""
        parts = [part for part in self._site.parts if file in (*part.paths, *part.value_files)]
        keys = {posixpath.dirname(file), *(path for part in parts for path in part.paths)}
        return [
            deployed
            for declaring, services in self.declared_in.items()
            if not keys.isdisjoint((declaring, *folders_above(declaring)))
            for deployed in services
        ]

    def has_custom_resource(self, name: str, namespace: str) -> bool:
        return name.startswith(self._custom_resources.get(namespace, ()))

    @cached_property
    def declared_in(self) -> dict[str, list[Deployed]]:
        services: dict[str, list[Deployed]] = {}
        for deployed in self._site.services.values():
            service = deployed.service
            places = (service.place, *(place for s in service.settings for place in (s.place, *s.via)))
            for file in () if deployed.is_implied else dict.fromkeys(place.file for place in places):
                services.setdefault(file, []).append(deployed)
        return services

    @cached_property
    def named(self) -> dict[str, list[Deployed]]:
        services: dict[str, list[Deployed]] = {}
        for deployed in self._site.services.values():
            services.setdefault(deployed.name, []).append(deployed)
        return services

    @cached_property
    def _configured(self) -> set[Deployed]:
        return {deployed for part in self.hiding for deployed in part.configured}

    @cached_property
    def _custom_resources(self) -> dict[str, tuple[str, ...]]:
        names: dict[str, list[str]] = {}
        for resource in self._site.deployment.resources:
            if resource.name and not _BUILT_IN.fullmatch(resource.type):
                names.setdefault(resource.address.partition("/")[0], []).append(resource.name)
        return {namespace: tuple(own) for namespace, own in names.items()}


Unread = Mapping[Site, UnreadParts]


def object_named(host: str, deployed: Deployed) -> tuple[str, str]:
    """The name and the namespace of the Service that a host would be, as seen from a service."""
    name, namespace, *_ = *host.split("."), deployed.service.namespace
    return name, namespace
