"""Puts an environment into the graph."""

import json

from graph_model.deployment import FlagDefinition, Part, Setting
from graph_model.graph import Graph, located
from graph_model.holes import holes_in
from graph_model.ids import environment_id, file_id, flag_id, folder_id, resource_id, setting_id
from graph_model.place import split_key
from ingest.link.deployment.awareness import blind_spots
from ingest.link.deployment.code import Code
from ingest.link.deployment.dependencies import Dependency, dependencies_of, is_telemetry
from ingest.link.deployment.model import Deployed, Lead, Site
from ingest.link.deployment.variables import add_variable

_LONGEST_VALUE = 2000
_MOST_STEPS = 20


class SiteNodes:
    def __init__(self, graph: Graph, code: Code, site: Site) -> None:
        self._graph = graph
        self._code = code
        self._site = site
        self._id = environment_id(site.name)

    def add(self) -> None:
        add_environment(self._graph, self._site.name, self._site.parts)
        self._resources()
        for deployed in self._site.services.values():
            self._service(deployed)
            self._source(deployed)
            self._mark_entries(deployed)
            if deployed.is_backdrop:
                continue
            self._files(deployed)
            self._settings(deployed)
            for dependency in dependencies_of(deployed):
                add_dependency(self._graph, dependency)
        for flag in self._site.deployment.flags:
            self._flag(flag)

    def _resources(self) -> None:
        name = self._site.name
        resources = self._site.deployment.resources
        for resource in resources:
            node = self._graph.add_node(
                "Resource", resource_id(name, resource.address), self._id, resource.name, environment=name,
                type=resource.type, end_line=resource.end_line or None, **located(resource.place),
            )  # fmt: skip
            self._graph.add_edge(self._id, "DEPLOYS", node.id)
        for resource in resources:
            for other in resource.references:
                if other != resource.address and resource_id(name, other) in self._graph.nodes:
                    self._graph.add_edge(
                        resource_id(name, resource.address), "REFERS_TO", resource_id(name, other)
                    )

    def _service(self, deployed: Deployed) -> None:
        service = deployed.service
        image = next((container.image for container in service.containers if container.role == "main"), "")
        ports = sorted({port for container in service.containers for port in container.ports})
        ports = deployed.ports or ports
        self._graph.add_node(
            "Service", deployed.id, self._id, service.name, environment=self._site.name, kind=service.kind,
            technology=service.technology or None, namespace=service.namespace or None, image=image or None,
            replicas=service.replicas, resources=_pairs(service.resources),
            autoscaling=_pairs(service.autoscaling), ports=ports or None,
            telemetry=is_telemetry(deployed) or None,
            unseen=blind_spots(deployed, self._code) or None, **located(service.place),
        )  # fmt: skip
        if service.kind != "external":
            self._graph.add_edge(self._id, "DEPLOYS", deployed.id)
        if (resource := resource_id(self._site.name, service.resource)) in self._graph.nodes:
            self._graph.add_edge(deployed.id, "DECLARED_BY", resource)

    def _source(self, deployed: Deployed) -> None:
        for source in deployed.sources:
            if folder_id(source.home) in self._graph.nodes:
                where = located(source.place) if source.place else {}
                self._graph.add_edge(
                    deployed.id, "BUILT_FROM", folder_id(source.home), source.confidence, distinct="",
                    via=source.via, **where,
                )  # fmt: skip

    def _files(self, deployed: Deployed) -> None:
        configuring = {
            step.place.file for lead in deployed.leads for step in lead.steps if step.step == "config"
        }
        configuring |= {read.place.file for read in deployed.reads}
        configuring |= {setting.place.file for setting in deployed.config}
        for file, confidence in deployed.files.items():
            is_entry = file in deployed.entries
            if self._code.is_source(file) or is_entry or (file in configuring and file in self._code.tree):
                self._graph.add_edge(
                    file_id(file), "RUNS_IN", deployed.id, confidence, entry=is_entry or None
                )

    def _mark_entries(self, deployed: Deployed) -> None:
        for file in filter(self._code.is_source, deployed.entries):
            self._code.node(file).properties.setdefault("entry", "command")
            for symbol in self._code.symbols(file):
                if symbol.properties["name"] in deployed.started_symbols:
                    symbol.properties.setdefault("entry", "command")

    def _settings(self, deployed: Deployed) -> None:
        """Of what an image or a file sets, only what code reads or what names a service is kept."""
        pointing: dict[int, list[Lead]] = {}
        for lead in deployed.leads:
            pointing.setdefault(id(lead.setting), []).append(lead)
        keys = {**{setting.name: setting for setting in deployed.config}, **deployed.settings}
        for key, setting in keys.items():
            if setting.origin != "config" or deployed.readers(setting) or id(setting) in pointing:
                node_id = setting_id(self._site.name, deployed.service.address, key)
                self._setting(deployed, node_id, setting, pointing.get(id(setting), []))

    def _setting(self, deployed: Deployed, id: str, setting: Setting, leads: list[Lead]) -> None:
        graph = self._graph
        graph.add_node(
            "Setting",
            id,
            self._id,
            setting.name,
            environment=self._site.name,
            service=deployed.name,
            value=setting.value and setting.value[:_LONGEST_VALUE],
            holes=holes_in(setting.pattern) or None,
            origin=setting.origin,
            via=[f"{place.path}:{place.line}" for place in setting.via] or None,
            via_repos=[place.repo for place in setting.via] or None,
            secret=setting.secret or None,
            container=setting.container or None,
            **located(setting.place),
        )
        graph.add_edge(deployed.id, "HAS_SETTING", id)
        readers = deployed.readers(setting)
        for name in [read.name for read in readers] if setting.origin == "config" else [setting.name]:
            graph.add_edge(id, "SETS", add_variable(graph, name))
        for read in readers:
            if read.source in graph.nodes:
                graph.add_edge(read.source, "READS_SETTING", id, read.confidence, line=read.place.line)
        for lead in leads:
            for target in self._site.at(list(lead.match.targets)):
                graph.add_edge(id, "POINTS_TO", target.id, lead.match.confidence)

    def _flag(self, flag: FlagDefinition) -> None:
        node = self._graph.add_node("Flag", flag_id(flag.key), flag_id(flag.key), flag.key)
        self._graph.add_edge(
            self._id, "DEFINES_FLAG", node.id, "exact", distinct="", system=flag.system, enabled=flag.enabled,
            variants=json.dumps(flag.variants), default_variant=flag.default_variant, rollout=flag.rollout,
            targeting=flag.targeting, description=flag.description or None, **located(flag.place),
        )  # fmt: skip


def add_environment(graph: Graph, name: str, parts: list[Part]) -> None:
    inputs = [split_key(key) for part in parts for key in (*part.paths, *part.value_files)]
    graph.add_node(
        "Environment", environment_id(name), environment_id(name), name,
        formats=list(dict.fromkeys(part.format for part in parts)),
        inputs=[path or "." for _, path in inputs], input_repos=[repo for repo, _ in inputs],
    )  # fmt: skip


def add_dependency(graph: Graph, dependency: Dependency) -> None:
    best = dependency.leads[0]
    evidence = [
        json.dumps({**located(step.place), "via": step.via, "step": step.step, "value": step.value[:200]})
        for step in dependency.steps[:_MOST_STEPS]
    ]
    graph.add_edge(
        dependency.source.id, "DEPENDS_ON", dependency.target.id, dependency.confidence, distinct="",
        via=best.via, use=best.use, telemetry=dependency.is_telemetry or None, evidence=evidence,
        **located(best.steps[0].place),
    )  # fmt: skip


def _pairs(values: dict[str, str]) -> list[str] | None:
    """Neo4j has no maps among its properties."""
    return [f"{name}={value}" for name, value in sorted(values.items())] or None
