"""Routes, RPCs and GraphQL fields that are gone, and the code that still sends to them."""

import re
from collections.abc import Iterator

from graph_model.graph import Edge, Node
from graph_model.place import Place
from query.diff.answer import Break, User
from query.diff.comparison import Comparison
from query.diff.edits import word
from query.diff.version import is_exact, place_of, span_of, text, texts

_PARAMETER = re.compile(r"\{[^/]*\}|:\w+")


def request_breaks(comparison: Comparison) -> Iterator[Break]:
    unhandled = {edge.target for edge in comparison.lost("HANDLES")}
    for id in sorted(unhandled | {route.id for route in comparison.removed("Route")}):
        route = comparison.before.nodes[id]
        if text(route, "kind") == "external" or comparison.after.incoming(id, "HANDLES"):
            continue
        name, kind = text(route, "name"), "route" if text(route, "kind") == "http" else "rpc"
        if id in comparison.after.nodes:  # Its specification still promises it.
            edges = comparison.after.incoming(id, "REQUESTS")
            users = [
                comparison.user(at, is_exact(edge)) for edge in edges for at in comparison.after.places(edge)
            ]
            if users:
                yield Break(id, kind, "removed", name, f"Nothing handles {name} any more.", users)
        elif users := list(_senders(comparison, route)):
            if successor := successor_of(comparison, route):
                yield Break(id, kind, "renamed", name, f"{name} is now {text(successor, 'name')}.", users)
            else:
                yield Break(
                    id, kind, "removed", name, f"{name} was removed from {place_of(route).path}.", users
                )


def successor_of(comparison: Comparison, route: Node) -> Node | None:
    """The new route of its handler."""
    handlers = {edge.source for edge in comparison.before.incoming(route.id, "HANDLES")}
    edges = [edge for edge in comparison.gained("HANDLES") if edge.source in handlers]
    return comparison.after.nodes[edges[0].target] if edges and edges[0].source.startswith("sym:") else None


def _senders(comparison: Comparison, route: Node) -> Iterator[User]:
    is_hidden = _may_be_hidden(comparison, route)
    edges = comparison.before.incoming(route.id, "REQUESTS")
    for edge in edges:
        for place in comparison.kept_places(edge):
            targets = comparison.new_targets(place, "REQUESTS")
            if not targets:
                is_same = _is_untouched(comparison, edge) or place in _unserved(comparison, place.file, route)
                yield comparison.user(place, is_exact(edge) and is_same and not is_hidden)
            elif all(_is_catch_all(comparison, edge, target, route) for target in targets):
                yield comparison.user(place, is_sure=False)
    senders = {comparison.edits.successor(place_of(comparison.before.nodes[e.source]).file) for e in edges}
    is_sure = any(map(is_exact, edges)) and not is_hidden
    for file in comparison.edits.present:
        for place in _unserved(comparison, file, route):
            if comparison.edits.is_new(place):
                yield comparison.user(place, is_sure and file in senders)


def _is_catch_all(comparison: Comparison, edge: Edge, target: Node, route: Node) -> bool:
    """`/orders/{id}` takes what was meant for `/orders/summary`, which is a fault unless it was meant to."""
    is_wider = len(_literals(target)) < len(_literals(route)) and text(target, "kind") == "http"
    return is_wider and target.id in comparison.before.nodes and _is_untouched(comparison, edge)


def _is_untouched(comparison: Comparison, edge: Edge) -> bool:
    """Whether the sender, and the constants that it uses, are as they were."""
    before = comparison.before
    constants = (before.nodes[one.target] for one in before.outgoing(edge.source, "REFERENCES"))
    symbols = [before.nodes[edge.source], *(node for node in constants if text(node, "kind") == "constant")]
    return all(
        comparison.edits.kept(Place(place_of(symbol).file, line))
        for symbol in symbols
        for line in (span_of(symbol) if symbol.label == "Symbol" else ())
    )


def _unserved(comparison: Comparison, file: str, route: Node) -> list[Place]:
    """The requests of a file that no route serves now, and that this one would have."""
    after, wanted, places = comparison.after, text(route, "template").strip("/").split("/"), []
    code = after.code_at(Place(file))
    for node in [*after.symbols(file), *filter(None, [code])] if _literals(route) else ():
        for entry in texts(node, "unmatched_requests"):
            request, _, line = entry.rpartition(":")
            method, _, path = request.partition(" ")
            parts = path.strip("/").split("/")
            is_alike = all(
                ours == theirs or _PARAMETER.search(ours)
                for ours, theirs in zip(wanted[::-1], parts[::-1], strict=False)
            )
            if is_alike and set(parts) & set(_literals(route)) and text(route, "method") in (method, "ANY"):
                places.append(Place(file, int(line)))
    return places


def _may_be_hidden(comparison: Comparison, route: Node) -> bool:
    """Whether new code names its path and gave no route, as one that kg cannot follow would."""
    literals = _literals(route)
    if not literals or any(literals[-1] in _literals(added) for added in comparison.added("Route")):
        return False
    declaring = comparison.edits.successor(place_of(route).file)
    if declaring and any(problem.place.file == declaring for problem in comparison.after.problems):
        return True
    services = {service.id for service in comparison.before.services(place_of(route).file)}
    quoted = re.compile(rf"""["'`][\w/{{}}:.-]*{word(literals[-1]).pattern}[\w/{{}}:.-]*["'`]""")
    return any(
        quoted.search(comparison.edits.added_text(file))
        for file in comparison.edits.present
        if file == declaring or not services.isdisjoint(one.id for one in comparison.after.services(file))
    )


def _literals(route: Node) -> list[str]:
    return [part for part in text(route, "template").split("/") if part and not _PARAMETER.search(part)]
