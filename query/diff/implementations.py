"""Classes that lack a method which their interface or abstract base demands, and did not before."""

from collections.abc import Iterator

from graph_model.code import Definition
from graph_model.graph import Edge, Node
from query.diff.answer import Break, User
from query.diff.comparison import Comparison
from query.diff.version import Version, is_exact, place_of, text, title

_INHERITANCE = ("IMPLEMENTS", "EXTENDS")
# In the others, a method with no body may be optional, or be defined in another file.
_DEMANDS_BODIES = ("java", "kotlin", "csharp", "go", "rust", "php", "python", "typescript")


def implementation_breaks(comparison: Comparison) -> Iterator[Break]:
    before, after = comparison.before, comparison.after
    removed = {node.id for node in comparison.removed("Symbol")}
    abandoned = {edge.target for edge in comparison.lost("OVERRIDES") if edge.source in removed}
    added = {node.id for node in comparison.added("Symbol") if text(node, "kind") == "method"}
    for method in (after.nodes[id] for id in sorted(abandoned | added) if id in after.nodes):
        holders = [
            edge.source for edge in after.incoming(method.id, "CONTAINS") if edge.source in before.nodes
        ]
        if not holders or not _is_demanded(after, method):
            continue
        is_new, users = method.id in added, list[User]()
        for edge in _heirs(before, holders[0]):
            if (cls := after.nodes.get(edge.source)) and _still_inherits(comparison, edge):
                is_sure = _lacks(comparison, cls, method)
                if is_sure is not None and (is_new or _had(before, cls, text(method, "name"))):
                    places = [place_of(cls)] if is_new else [place_of(cls), place_of(method)]
                    users += (comparison.user(place, is_sure and is_exact(edge)) for place in places)
        if users:
            message = f"{title(method)} is {'new, and is not' if is_new else 'no longer'} implemented."
            yield Break(method.id, "symbol", "added" if is_new else "removed", title(method), message, users)


def _definition(version: Version, symbol: Node) -> Definition | None:
    place, name = place_of(symbol), text(symbol, "name")
    definitions = version.facts[place.file].definitions
    return next((one for one in definitions if (one.line, one.name) == (place.line, name)), None)


def _is_demanded(version: Version, method: Node) -> bool:
    definition = _definition(version, method)
    if definition is None or "abstract" not in definition.traits or "static" in definition.traits:
        return False
    return text(method, "language") in _DEMANDS_BODIES and f"{definition.name}?" not in definition.signature


def _heirs(version: Version, id: str) -> list[Edge]:
    """The edge by which each descendant inherits."""
    edges, pending = dict[str, Edge](), [id]
    while pending:
        for edge in version.incoming(pending.pop(), *_INHERITANCE):
            if edges.setdefault(edge.source, edge) is edge:
                pending.append(edge.source)
    return list(edges.values())


def _still_inherits(comparison: Comparison, edge: Edge) -> bool:
    """In Go, the edge went with the method, so the class counts if code still uses it and the interface."""
    after = comparison.after
    if is_exact(edge):
        return any(one.target == edge.target for one in after.outgoing(edge.source, *_INHERITANCE))
    return all(after.incoming(id, "REFERENCES", "CALLS") for id in (edge.source, edge.target))


def _had(version: Version, cls: Node, name: str) -> bool:
    return any(
        text(version.nodes[edge.target], "name") == name for edge in version.outgoing(cls.id, "CONTAINS")
    )


def _lacks(comparison: Comparison, cls: Node, method: Node) -> bool | None:
    """Whether that is sure, or None if it has the method or need not."""
    after = comparison.after
    definition = _definition(after, cls)
    if (
        not definition
        or {"abstract", "interface"} & {*definition.traits}
        or "abstract " in definition.signature
    ):
        return None
    resolution = comparison.lookups.implementation(place_of(cls), text(method, "name"))
    if resolution == "found" or (text(cls, "language") == "python" and after.incoming(cls.id, "EXTENDS")):
        return None
    # Lombok may write an accessor, and Kotlin's delegation any method.
    is_accessor = text(cls, "language") == "java" and text(method, "name").startswith(("get", "set", "is"))
    return resolution == "missing" and not is_accessor and " by " not in definition.signature
