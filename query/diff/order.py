"""The order in which services must be deployed, when one change has both sides of what they share."""

from collections.abc import Iterator

from graph_model.graph import Edge, Node
from query.diff.answer import Order
from query.diff.comparison import Comparison
from query.diff.tables import COLUMN_USES, TABLE_USES, dropped
from query.diff.version import Version, place_of, text, title


def deploy_order(comparison: Comparison, more: list[Order]) -> list[Order]:
    """`more` has what other checks found."""
    orders = {*_of_routes(comparison), *_of_topics(comparison), *_of_tables(comparison), *more}
    pairs = {(order.first, order.then) for order in orders}
    return sorted(Order(one.first, one.then, one.reason, (one.then, one.first) in pairs) for one in orders)


def services_of(version: Version, edges: list[Edge]) -> set[str]:
    """Those that run the code at the edges' sources."""
    code = (version.nodes[edge.source] for edge in edges)
    files = {place_of(node).file for node in code if text(node, "role") != "test"}
    return {text(service, "name") for file in files for service in version.services(file)}


def ordered(first: set[str], then: set[str], reason: str) -> Iterator[Order]:
    return (Order(one, other, reason) for one in first for other in then - first)


def _is_apart_from(node: Node, others: list[Node]) -> bool:
    """One that only moved to another file has another id and the same name."""
    return all(text(other, "name") != text(node, "name") for other in others)


def _of_routes(comparison: Comparison) -> Iterator[Order]:
    before, after = comparison.before, comparison.after
    added, removed = comparison.added("Route"), comparison.removed("Route")
    for route in (route for route in added if _is_apart_from(route, removed)):
        servers, clients = (
            services_of(after, after.incoming(route.id, type)) for type in ("HANDLES", "REQUESTS")
        )
        yield from ordered(servers, clients, f"{text(route, 'name')} is new")
    for route in (route for route in removed if _is_apart_from(route, added)):
        mended = [e for e in before.incoming(route.id, "REQUESTS") if _is_mended(comparison, e)]
        servers = services_of(before, before.incoming(route.id, "HANDLES"))
        yield from ordered(
            services_of(before, mended) - servers, servers, f"{text(route, 'name')} is removed"
        )


def _is_mended(comparison: Comparison, edge: Edge) -> bool:
    return all(comparison.new_targets(place, edge.type) for place in comparison.kept_places(edge))


def _of_topics(comparison: Comparison) -> Iterator[Order]:
    after = comparison.after
    for topic in comparison.added("Topic"):
        consumers, publishers = (
            services_of(after, after.incoming(topic.id, t)) for t in ("CONSUMES", "PUBLISHES")
        )
        yield from ordered(consumers - publishers, publishers, f"the topic {text(topic, 'name')} is new")


def _of_tables(comparison: Comparison) -> Iterator[Order]:
    before, after = comparison.before, comparison.after
    for label, uses in (("Table", TABLE_USES), ("Column", COLUMN_USES)):
        for node in (node for node in comparison.added(label) if "path" in node.properties):
            users = services_of(after, after.incoming(node.id, *uses))
            yield from ordered(_owners(after, node), users, f"the {label.lower()} {title(node)} is new")
        for node in dropped(comparison, label):
            mended = [edge for edge in before.incoming(node.id, *uses) if _is_mended(comparison, edge)]
            owners, reason = _owners(before, node), f"the {label.lower()} {title(node)} is dropped"
            yield from ordered(services_of(before, mended) - owners, owners, reason)


def _owners(version: Version, node: Node) -> set[str]:
    tables = [node.id, *(edge.source for edge in version.incoming(node.id, "HAS_COLUMN"))]
    return {
        text(version.nodes[edge.source], "name")
        for table in tables
        for edge in version.incoming(table, "OWNS")
    }
