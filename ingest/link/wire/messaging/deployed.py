"""What a deployment says of topics: the functions that they trigger, and the queues that they feed."""

import re
from collections.abc import Iterator

from graph_model.deployment import ANY_EVENT, Link
from graph_model.graph import Confidence, Graph
from graph_model.ids import symbol_id
from ingest.link.deployment import Deployed, Topology
from ingest.link.wire.messaging.nodes import add_topic
from ingest.link.wire.messaging.records import CONSUMES
from ingest.link.wire.messaging.routing import Binding

HOSTS = ("queue", "topic", "stream")
_FAILURES = re.compile(r"dead.?letter|dlq|fail", re.IGNORECASE)
_DELIVERY = re.compile(
    r"event_?source|subscription|trigger|event_target|events::rule|sns::topic|pipe| event$", re.IGNORECASE
)


def hosted_topic(graph: Graph, host: Deployed, system: str = "") -> str:
    id = add_topic(graph, system or host.service.technology, host.name)
    graph.add_edge(id, "HOSTED_BY", host.id)
    return id


def link_deliveries(graph: Graph, topology: Topology) -> Iterator[Binding]:
    """A function that a queue triggers consumes it with no call of its own."""
    for deployed in topology.services:
        for link in deployed.site.links.get(deployed.service.address, ()):
            if not _DELIVERY.search(link.via):
                continue
            for host in deployed.site.at(list(deployed.site.hosts.declared_by(link.target))):
                if host.service.kind in HOSTS and not _takes_failures(host, link):
                    yield from _deliver(graph, host, deployed, link)


def _takes_failures(host: Deployed, link: Link) -> bool:
    """A trigger also names the queue or the topic that gets what its function failed on."""
    if link.via.endswith(" event"):
        return (
            not link.via.lower().replace("cloudwatchevent", "eventbridge").startswith(host.service.technology)
        )
    siblings = (
        other for other in host.site.links[link.source] if other.via == link.via and other is not link
    )
    return bool(_FAILURES.search(host.name)) and any(siblings)


def _deliver(graph: Graph, host: Deployed, receiver: Deployed, link: Link) -> Iterator[Binding]:
    handler = _handler(graph, receiver)
    if not handler and not (receiver.service.kind in HOSTS and host.service.kind == "topic"):
        return
    source, is_bus = hosted_topic(graph, host), host.service.technology == "eventbridge"
    for key in (link.keys if is_bus else ()) or [ANY_EVENT if is_bus else ""]:
        # A rule whose pattern is not known takes some of a bus's events, or none.
        confidence: Confidence = "inferred" if key == ANY_EVENT else "exact"
        key = "" if key == ANY_EVENT else key
        if handler:
            target = add_topic(graph, host.service.technology, f"{host.name}/{key}") if key else source
            graph.add_edge(handler, CONSUMES, target, confidence)
        else:
            target = hosted_topic(graph, receiver)
        yield Binding(source, target, key, link.place, confidence)


def _handler(graph: Graph, deployed: Deployed) -> str | None:
    named = (symbol_id(file, name) for file in deployed.entries for name in sorted(deployed.started_symbols))
    return next((id for id in named if id in graph.nodes), None)
