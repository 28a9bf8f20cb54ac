"""Joins the code that names a topic to the topic, by the name that it has in each service."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from graph_model.findings import Finding
from graph_model.graph import Confidence, Graph, located
from graph_model.secrets import redact_text
from ingest.link.deployment import Deployed, Topology
from ingest.link.deployment.dependencies import dependencies_of
from ingest.link.libraries import HOLE
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.messaging import streams
from ingest.link.wire.messaging.channels import configured, destinations
from ingest.link.wire.messaging.deployed import HOSTS, hosted_topic, link_deliveries
from ingest.link.wire.messaging.nodes import add_topic, add_use, mark_handler
from ingest.link.wire.messaging.records import BINDS, CONSUMES, PUBLISHES, Name, TopicUse
from ingest.link.wire.messaging.routing import Binding, passes
from ingest.resolve.flow import Env

_NAME = re.compile(r"[\w$*>#{][\w.:*>#{}/-]{0,199}")
# Others reach their other side by bindings or subscriptions that code need not show.
_SELF_CONTAINED = ("kafka", "sqs", "kinesis", "nats", "redis")
_BINDERS = ("kafka", "rabbitmq")


class _Resolved(NamedTuple):
    """A use as it is in one service."""

    use: TopicUse
    topic: str
    key: str
    confidence: Confidence
    environments: tuple[str, ...]


def link_topics(graph: Graph, topology: Topology, uses: Sequence[TopicUse]) -> list[Finding]:
    topics = _Topics(graph, topology)
    # A stream's binder is whichever broker other code knows the name in.
    for use in sorted(dict.fromkeys(uses), key=lambda use: use.system == streams.SYSTEM):
        topics.add(use)
    topics.deliver()
    return list(topics.one_sided())


class _Topics:
    def __init__(self, graph: Graph, topology: Topology) -> None:
        self._graph = graph
        self._topology = topology
        self._uses: dict[str, list[_Resolved]] = {}
        self._hosts: dict[str, set[Deployed]] = {}
        self._known: set[tuple[str, str]] = set()
        self._unknown: set[tuple[str, str]] = set()  # Actions and systems of which some topic is not known.
        self._bindings: dict[str, list[Binding]] = {}
        self._bound: set[str] = set()

    def add(self, use: TopicUse) -> None:
        services: list[Deployed | None] = [*self._topology.running(use.place.file)] or [None]
        is_named = use.needs_setting
        for deployed in services if use.role not in ("test", "generated") else ():
            for name in destinations(use, deployed) if use.setting else [use.topic]:
                if topic := self._topic(use.system, name, deployed):
                    is_named = True
                    self._add(use, deployed, *topic)
        if not is_named:
            self._unknown.add((use.action, use.system))

    def _add(self, use: TopicUse, deployed: Deployed | None, id: str, is_sure: bool) -> None:
        confidence = use.confidence if is_sure else "inferred"
        key = _spelled(use.key, deployed)
        if use.action == BINDS or (use.action == CONSUMES and (key or use.queue)):
            queue = self._topic(use.system, use.queue, deployed) if use.queue else None
            # A queue that the broker names belongs to the code that binds it.
            target = (
                queue[0]
                if queue
                else add_topic(self._graph, use.system, f"{self._name(id)}/{key}")
                if key
                else id
            )
            self._bind(Binding(id, target, key, use.place, confidence))
            if use.action == BINDS and queue:
                return
            id, key = target, ""
        action = CONSUMES if use.action == BINDS else use.action
        environments = (deployed.site.name,) if deployed else ()
        add_use(
            self._graph,
            use.source,
            action,
            id,
            confidence,
            use.place,
            environments,
            use.payload,
            key=key or None,
        )
        self._uses.setdefault(id, []).append(_Resolved(use, id, key, confidence, environments))
        if use.is_handler:
            mark_handler(self._graph, use.source)

    def _topic(self, system: str, name: Name, deployed: Deployed | None) -> tuple[str, bool] | None:
        """Its id, and whether its name is known in full."""
        text, variable = _spelled(name, deployed), name[0] if len(name) == 1 else None
        hosts: list[Deployed] = []
        if deployed is not None:
            hosts = deployed.points_to(variable.name, variable.relaxed) if isinstance(variable, Env) else []
            hosts = [
                one for one in hosts or deployed.named_by(text, "queue_name") if one.service.kind in HOSTS
            ]
        if hosts:
            id = hosted_topic(self._graph, hosts[0], system)
            for host in hosts:
                self._graph.add_edge(id, "HOSTED_BY", host.id)
            self._hosts.setdefault(id, set()).update(hosts)
            return id, True
        text = (
            re.split(r"[/:]", text)[-1]
            if text.startswith(("http://", "https://", "arn:", "projects/"))
            else text
        )
        if not re.search(r"\w", text) or not _NAME.fullmatch(text):
            return None
        if system == streams.SYSTEM:
            system = next((binder for binder in _BINDERS if (binder, text) in self._known), system)
        self._known.add((system, text))
        return add_topic(self._graph, system, text), HOLE not in text and not text.startswith("$")

    def _name(self, id: str) -> str:
        return str(self._graph.nodes[id].properties["name"])

    def _bind(self, binding: Binding) -> None:
        self._bound |= {binding.source, binding.target}
        if binding.source == binding.target:
            return
        self._bindings.setdefault(binding.source, []).append(binding)
        edge = self._graph.add_edge(
            binding.target,
            "BOUND_TO",
            binding.source,
            binding.confidence,
            distinct="",
            **located(binding.place),
        )
        if binding.key:
            edge.properties["keys"] = sorted({*cast(list[str], edge.properties.get("keys", [])), binding.key})

    def deliver(self) -> None:
        """A publisher also publishes to each queue that its message is routed to."""
        for binding in link_deliveries(self._graph, self._topology):
            self._bind(binding)
        subjects = [name for system, name in sorted(self._known) if system == "nats"]
        for pattern in (name for name in subjects if re.search(r"[*>]", name)):
            target = add_topic(self._graph, "nats", pattern)
            for subject in (name for name in subjects if name != pattern and passes(name, pattern)):
                self._bind(
                    Binding(
                        add_topic(self._graph, "nats", subject), target, "", self._uses[target][0].use.place
                    )
                )
        for id in self._bindings.keys() & self._uses.keys():
            for sent in (sent for sent in self._uses[id] if sent.use.action == PUBLISHES):
                for target, confidence in self._reached(id, sent.key, sent.confidence, {id}):
                    use = sent.use
                    add_use(
                        self._graph, use.source, PUBLISHES, target, confidence, use.place, sent.environments,
                        use.payload, via=self._name(id), key=sent.key or None,
                    )  # fmt: skip

    def _reached(
        self, id: str, key: str, confidence: Confidence, seen: set[str]
    ) -> Iterator[tuple[str, Confidence]]:
        for binding in self._bindings.get(id, ()):
            if (is_passed := passes(key, binding.key)) is not False:
                is_sure = is_passed and confidence == binding.confidence == "exact"
                yield binding.target, "exact" if is_sure else "inferred"
                if binding.target not in seen:
                    seen.add(binding.target)
                    yield from self._reached(binding.target, key, "exact" if is_sure else "inferred", seen)

    def one_sided(self) -> Iterator[Finding]:
        dependents: dict[Deployed, set[Deployed]] = {}
        needing = set()
        for deployed in self._topology.services if self._hosts else ():
            for dependency in dependencies_of(deployed):
                dependents.setdefault(dependency.target, set()).add(deployed)
                needing.add(deployed)
        for id, uses in self._uses.items():
            first, hosts, name = uses[0].use, self._hosts.get(id, set()), self._name(id)
            missing = CONSUMES if first.action == PUBLISHES else PUBLISHES
            others = {dependent for host in hosts for dependent in dependents.get(host, ())}
            if (
                first.system in _SELF_CONTAINED
                and first.role == "production"
                and uses[0].confidence == "exact"
                and all(sent.use.action == first.action for sent in uses)
                and (missing, first.system) not in self._unknown
                and id not in self._bound
                and needing.isdisjoint(hosts)
                and len(others) <= len(hosts)
                and not re.search(r"[$*>#{]", name)
            ):
                rule, lack = (
                    ("unconsumed-topic", "consumes")
                    if missing == CONSUMES
                    else ("unfed-topic", "publishes to")
                )
                message = f"No code in the workspace {lack} {name}."
                yield code_finding(self._topology, rule, "note", name, message, first.place)


def _spelled(name: Name, deployed: Deployed | None) -> str:
    """A name that is all one variable, whose value is not known, is `$VARIABLE`."""
    parts = [configured(deployed, part) if isinstance(part, Env) else part for part in name]
    if parts == [None] and isinstance(name[0], Env):
        return f"${name[0].name}"
    return redact_text("".join(HOLE if part is None else part for part in parts).replace("<unknown>", HOLE))
