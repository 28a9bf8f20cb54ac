"""Topic nodes and the edges from code to them."""

from collections.abc import Iterable
from typing import cast

from graph_model.graph import Confidence, Edge, Graph, Property, located
from graph_model.ids import make_id
from graph_model.payloads import Payload, as_properties
from graph_model.place import Place


def add_topic(graph: Graph, system: str, name: str, *namesake: str) -> str:
    id = make_id("topic", system, name, *namesake)
    return graph.add_node("Topic", id, id, name, kind=system).id


def add_use(
    graph: Graph, source: str, action: str, topic: str, confidence: Confidence, place: Place,
    environments: Iterable[str], payload: Payload, **properties: Property | None,
) -> Edge:  # fmt: skip
    # The place is on the edge because a handler may be subscribed in another file.
    known = graph.edges.get((source, action, topic, ""))
    listed = {*environments, *cast(list[str], known.properties.get("environments", []) if known else [])}
    properties |= as_properties(payload)
    edge = graph.add_edge(source, action, topic, confidence, distinct="", **located(place), **properties)
    if listed:
        edge.properties["environments"] = sorted(listed)
    return edge


def mark_handler(graph: Graph, source: str) -> None:
    graph.nodes[source].properties.setdefault("entry", "handler")
