"""Records of the requests that were joined to no route, each with the routes that it might reach."""

from collections.abc import Iterable

from graph_model.graph import Graph
from graph_model.place import Place
from graph_model.unseen import Scope, Unseen, add_unseen
from ingest.link.wire.clients.index import Target, allows

_REMEDY = "Check by hand which route serves it."


def add_unjoined_request(graph: Graph, place: Place, title: str, alike: Iterable[Target]) -> None:
    _add(graph, place, f"Its request {title} was joined to no route, and is much like one.", alike)


def add_request_of_unknown_path(
    graph: Graph, place: Place, method: str, service: str, routes: Iterable[Target]
) -> None:
    reason = f"It sends a request to {service}, with a path that is known only at run time."
    _add(graph, place, reason, (route for route in routes if allows(route.method, method)))


def _add(graph: Graph, place: Place, reason: str, routes: Iterable[Target]) -> None:
    if reached := {route.id for route in routes if route.role != "test"}:
        add_unseen(graph, Unseen(place, "request", reason, _REMEDY, Scope(routes=tuple(sorted(reached)))))
