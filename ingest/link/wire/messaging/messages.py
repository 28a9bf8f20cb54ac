"""Joins the senders of jobs and typed messages to the code that takes them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import cast

from msgspec.structs import replace

from graph_model.graph import Confidence, Graph
from ingest.link.deployment import Topology
from ingest.link.wire.messaging.nodes import add_topic, add_use, mark_handler
from ingest.link.wire.messaging.records import BINDS, CONSUMES, PUBLISHES, MessageUse


def link_messages(graph: Graph, topology: Topology, uses: Sequence[MessageUse]) -> None:
    routes = [use for use in uses if use.action == BINDS]
    consumers = {_key(use): use for use in uses if use.action == CONSUMES}
    systems = {use.name: use.system for use in consumers.values() if not use.identity}
    uses = [use if use.system else replace(use, system=systems.get(use.name, "")) for use in uses]
    bases = {(use.system, *ancestor) for use in uses for ancestor in use.ancestors} - consumers.keys()
    sent = {_key(use) for use in uses if use.action == PUBLISHES and not use.is_construction}
    namesakes: dict[tuple[str, str], set[str]] = {}
    for use in uses:
        if use.identity:
            namesakes.setdefault((use.system, use.name), set()).add(use.identity)

    def add(use: MessageUse, name: str, identity: str, queue: str = "", via: str | None = None) -> None:
        """Classes of one name in two places are two topics. A name alone may mean either."""
        identities = sorted(namesakes.get((use.system, name), ()))
        meant = (
            [()]
            if len(identities) < 2
            else [_file_of(one) for one in ([identity] if identity else identities)]
        )
        confidence: Confidence = "ambiguous" if meant[1:] else use.confidence
        environments = {deployed.site.name for deployed in topology.running(use.place.file)}
        for namesake in meant:
            id = add_topic(graph, use.system, name, *namesake)
            add_use(
                graph,
                use.source,
                use.action,
                id,
                confidence,
                use.place,
                environments,
                use.payload,
                queue=queue or None,
                via=via,
            )
            if queue:
                properties = graph.nodes[id].properties
                properties["queues"] = sorted({*cast(list[str], properties.get("queues", [])), queue})

    for use in dict.fromkeys(uses):
        # A base type that nothing listens for is only what a wrapper or an outbox declares.
        if (
            use.action == BINDS
            or not use.system
            or _key(use) in bases
            or (use.is_construction and _key(use) in sent)
        ):
            continue
        name = _as_declared(use, namesakes)
        declared = consumers.get((use.system, name, use.identity))
        routed = (
            route.queue for route in routes if route.system == use.system and fnmatchcase(name, route.name)
        )
        add(use, name, use.identity, use.queue or (declared and declared.queue) or next(routed, ""))
        if use.action == CONSUMES:
            mark_handler(graph, use.source)
        for ancestor, identity in use.ancestors:
            if (use.system, ancestor, identity) in consumers:
                add(use, ancestor, identity, via=name)


def _key(use: MessageUse) -> tuple[str, str, str]:
    return use.system, use.name, use.identity


def _as_declared(use: MessageUse, namesakes: dict[tuple[str, str], set[str]]) -> str:
    """A text spells Ruby's `Billing::Job` and PHP's `App\\Job` otherwise than their symbols do."""
    dotted = use.name.replace("::", ".").replace("\\", ".").strip(".")
    spellings = (dotted, dotted.rpartition(".")[2]) if dotted != use.name else ()
    return next((name for name in spellings if (use.system, name) in namesakes), use.name)


def _file_of(symbol: str) -> tuple[str, ...]:
    return tuple(symbol.split(":")[1:3])
