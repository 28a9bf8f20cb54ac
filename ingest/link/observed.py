"""Joins observations to the graph, and finds where they disagree with the repository."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import cast
from urllib.parse import unquote

import msgspec

from graph_model.deployment import Resource
from graph_model.findings import Finding, Severity
from graph_model.graph import Graph, Node, Property, located
from graph_model.ids import flag_id, make_id
from graph_model.observation import Observation, Traffic, state_of
from graph_model.place import Place
from graph_model.secrets import REDACTED
from ingest.link.deployment import Deployed, Topology
from ingest.link.deployment.dependencies import dependencies_of
from ingest.link.deployment.model import Site
from ingest.link.wire.paths import ANY, normal, shape


def link_observations(graph: Graph, topology: Topology, observations: Sequence[Observation]) -> list[Finding]:
    findings: list[Finding] = []
    for observation in observations:
        id = make_id("obs", observation.id)
        graph.add_node(
            "Observation", id, id, observation.source, kind=observation.kind, time=observation.time,
            environment=observation.environment,
        )  # fmt: skip
        _coverage(graph, id, observation)
    for site in topology.sites:
        own = [observation for observation in observations if observation.environment == site.name]
        findings += _Joiner(graph, site).join(own) if own else ()
    return findings


def _coverage(graph: Graph, id: str, observation: Observation) -> None:
    for test, symbols in observation.symbols.items():
        for symbol in filter(graph.nodes.__contains__, symbols):
            if test in graph.nodes:
                graph.add_edge(test, "EXERCISES", symbol, "observed")
            else:
                graph.add_edge(id, "OBSERVED", symbol, "observed")
                graph.nodes[symbol].properties["ran"] = True


def _traced_name(deployed: Deployed) -> str | None:
    """The `service.name` that OpenTelemetry's variables give it. OTEL_SERVICE_NAME wins."""
    if (name := deployed.setting("OTEL_SERVICE_NAME")) and name.value:
        return name.value
    attributes = deployed.setting("OTEL_RESOURCE_ATTRIBUTES")
    pairs = (pair.partition("=") for pair in ((attributes and attributes.value) or "").split(","))
    return {key.strip(): unquote(value.strip()) for key, _, value in pairs}.get("service.name")


class _Joiner:
    def __init__(self, graph: Graph, site: Site) -> None:
        self._graph = graph
        self._site = site
        self._traffic: dict[tuple[Deployed, Deployed], Traffic] = {}

    def join(self, observations: list[Observation]) -> Iterator[Finding]:
        for observation in observations:
            yield from self._traces(observation)
        # Traces add up, and a later snapshot replaces an earlier one.
        for observation in {one.kind: one for one in sorted(observations, key=lambda one: one.time)}.values():
            yield from (*self._settings(observation), *self._resources(observation))
            yield from (*self._flags(observation), *self._tables(observation))
        yield from self._dependencies()

    def _service(self, name: str, seen_from: Deployed | None = None) -> Deployed | None:
        services = self._site.services
        named = [
            one
            for one in services.values()
            if name in (one.name, one.service.address, *one.service.identifiers)
        ]
        named = named or [one for one in services.values() if _traced_name(one) == name]
        named = named or (seen_from.named_by(f"http://{name}", "url") if seen_from else [])
        named = named or [one for one in services.values() if one.name.endswith(f"-{name}")]
        return named[0] if len(named) == 1 else None

    def _note(self, observation: Observation, target: str, summary: str, **details: Property) -> None:
        self._graph.add_edge(
            make_id("obs", observation.id),
            "OBSERVED",
            target,
            "observed",
            distinct=summary,
            summary=summary,
            **details,
        )

    def _finding(self, rule: str, severity: Severity, subject: str, message: str, place: Place) -> Finding:
        return Finding(rule, severity, "", subject, message, place, self._site.name)

    def _traces(self, observation: Observation) -> Iterator[Finding]:
        for traffic in observation.dependencies:
            source = self._service(traffic.service)
            if source and (target := self._service(traffic.subject, source)):
                total = self._traffic.setdefault((source, target), Traffic(source.name, target.name))
                total.count, total.errors = total.count + traffic.count, total.errors + traffic.errors
                total.total_ms, total.slowest_ms = (
                    total.total_ms + traffic.total_ms,
                    max(total.slowest_ms, traffic.slowest_ms),
                )
                self._note(observation, source.id, f"{source.name} -> {target.name}: {traffic.summary}")
            elif source:
                message = (
                    f"{source.name} was seen to call {traffic.subject}, which nothing in {self._site.name} "
                    "declares."
                )
                yield source.finding(
                    "undeclared-dependency", "warning", traffic.subject, message, source.service.place
                )
            else:
                message = (
                    f"{traffic.service} was seen to call {traffic.subject}, and no service of "
                    f"{self._site.name} is named {traffic.service}."
                )
                place = next((one.service.place for one in self._site.services.values()), Place(""))
                yield self._finding("undeclared-dependency", "warning", traffic.service, message, place)
        for traffic in observation.routes:
            for route in self._routes(traffic):
                summary = f"{route.properties['name']}: {traffic.summary}"
                self._note(observation, route.id, summary, count=traffic.count, errors=traffic.errors)
        for key, served in observation.evaluations.items():
            if flag_id(key) in self._graph.nodes:
                counts = ", ".join(f"{variant} {count:,} times" for variant, count in sorted(served.items()))
                self._note(observation, flag_id(key), f"{key} served {counts}")

    def _routes(self, traffic: Traffic) -> Iterator[Node]:
        deployed, (method, _, path) = self._service(traffic.service), traffic.subject.partition(" ")
        for node in self._graph.labelled("Route"):
            given = node.properties
            is_own = deployed is not None and f"{given.get('repo')}/{given.get('path')}" in deployed.files
            is_same = given.get("method") in (method, ANY) and shape(str(given["template"])) == shape(
                normal(path)
            )
            if (is_own and is_same) or (given["kind"] == "rpc" and given["name"] == traffic.subject):
                yield node

    def _dependencies(self) -> Iterator[Finding]:
        for (source, target), traffic in self._traffic.items():
            edge = self._graph.edges.get((source.id, "DEPENDS_ON", target.id, ""))
            if edge is None:
                where = located(source.service.place)
                evidence = json.dumps({**where, "via": "traces", "step": "observed", "value": ""})
                edge = self._graph.add_edge(
                    source.id,
                    "DEPENDS_ON",
                    target.id,
                    "observed",
                    distinct="",
                    via="traces",
                    use="observed",
                    evidence=[evidence],
                    **where,
                )
                message = (
                    f"{source.name} was seen to call {target.name}, and nothing in its code or settings "
                    "says so."
                )
                yield source.finding(
                    "undeclared-dependency", "warning", target.name, message, source.service.place
                )
            edge.properties["observed"] = traffic.summary
        # Silence says something only where both ends are known to be traced.
        callers, traced = (
            {source for source, _ in self._traffic},
            {end for pair in self._traffic for end in pair},
        )
        for source in (one for one in self._site.services.values() if one in callers):
            for dependency in dependencies_of(source):
                target = dependency.target
                if target in traced and (source, target) not in self._traffic and not dependency.is_telemetry:
                    message = f"{source.name} is set up to call {target.name}, and no trace shows it."
                    yield source.finding(
                        "unseen-dependency", "note", target.name, message, dependency.steps[0].place
                    )

    def _settings(self, observation: Observation) -> Iterator[Finding]:
        for name, values in observation.settings.items():
            deployed = self._service(name)
            for key, live in values.items() if deployed else ():
                assert deployed is not None
                setting = deployed.setting(key)
                declared = setting.value if setting else "not set"
                if (
                    live is None
                    or declared in (None, live)
                    or any(mark in f"{live}{declared}" for mark in ("<unknown>", "$("))
                ):
                    continue
                if REDACTED not in f"{live}{declared}":
                    message = (
                        f"{key} of {deployed.name} is {live} when live, and {declared} in the repository."
                    )
                    self._note(observation, deployed.id, message)
                    yield deployed.finding(
                        "live-drift",
                        "warning",
                        key,
                        message,
                        setting.place if setting else deployed.service.place,
                    )

    def _resources(self, observation: Observation) -> Iterator[Finding]:
        declared = _root_module(self._site.deployment.resources, observation.resources)
        addresses = {resource.address for resource in declared}
        for address in observation.resources if declared else ():
            modules = [".".join(address.split(".")[:count]) for count in range(2, address.count("."), 2)]
            is_remote = any(
                r.address in modules and not any(o.address.startswith(r.address + ".") for o in declared)
                for r in declared
            )
            if (
                address not in addresses
                and not is_remote
                and not any(address.startswith(f"{r.address}[") for r in declared)
            ):
                message = f"{address} is in the Terraform state, and not in the repository."
                yield self._finding("live-drift", "warning", address, message, declared[0].place)
        for resource in declared if observation.resources else ():
            is_managed = "_" in resource.type and not re.search(r"(^|\.)data\.", resource.address)
            if is_managed and not any(
                f"{address}.".startswith((f"{resource.address}.", f"{resource.address}["))
                for address in observation.resources
            ):
                message = f"{resource.address} is in the repository, and not in the Terraform state."
                yield self._finding("live-drift", "warning", resource.address, message, resource.place)

    def _flags(self, observation: Observation) -> Iterator[Finding]:
        for flag in self._site.deployment.flags:
            if (live := observation.flags.get(flag.key, state_of(flag))) != state_of(flag):
                message = (
                    f"The flag {flag.key} is `{live}` when live, and `{state_of(flag)}` in the repository."
                )
                self._note(observation, flag_id(flag.key), message)
                yield self._finding("live-drift", "warning", flag.key, message, flag.place)

    def _tables(self, observation: Observation) -> Iterator[Finding]:
        for node in [node for node in self._graph.labelled("Table") if "columns" in node.properties]:
            name, given = str(node.properties["name"]), node.properties
            declared = cast(list[str], given["columns"])
            if differing := sorted(
                {*map(str.lower, observation.tables.get(name, declared))} ^ {*map(str.lower, declared)}
            ):
                message = f"The live table {name} and the repository's differ in: {', '.join(differing)}."
                self._note(observation, node.id, message)
                yield self._finding(
                    "live-drift",
                    "warning",
                    name,
                    message,
                    Place(f"{given['repo']}/{given['path']}", cast(int, given["line"])),
                )


def _root_module(resources: list[Resource], state: Collection[str]) -> list[Resource]:
    """The resources of the unit that a state fits best, by their addresses within it."""
    units: dict[str, list[Resource]] = {}
    for resource in resources:
        if resource.place.file.endswith((".tf", ".tf.json")):
            unit = re.match(r"(?:[^/\[]+/)*", resource.address)
            prefix = unit[0] if unit else ""
            own = msgspec.structs.replace(resource, address=resource.address.removeprefix(prefix))
            units.setdefault(prefix, []).append(own)
    return max(units.values(), key=lambda unit: sum(one.address in state for one in unit), default=[])
