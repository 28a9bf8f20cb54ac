"""Carries the difference between two joins over to what is stored."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from graph_model.graph import Edge, Property
from ingest.write.plan import Share

Ends = tuple[str, str, str]  # An edge's source, type and target.


def differ(was: Share | None, now: Share | None) -> bool:
    """In more than the order of their nodes and edges."""
    if was is None or now is None or was == now:
        return was != now
    old_nodes, new_nodes = ({node.id: node for node in share.nodes} for share in (was, now))
    return old_nodes != new_nodes or by_ends(was.edges) != by_ends(now.edges)


def by_ends(edges: Iterable[Edge]) -> dict[Ends, list[Edge]]:
    grouped: dict[Ends, list[Edge]] = {}
    for edge in edges:
        grouped.setdefault((edge.source, edge.type, edge.target), []).append(edge)
    return grouped


def merged_properties(
    stored: Mapping[str, Property], was: Mapping[str, Any], now: Mapping[str, Any]
) -> dict[str, Property]:
    """Of a list, an item that both joins or neither has stays as it is stored."""
    properties = dict(stored)
    for name in was.keys() | now.keys():
        old, new, kept = was.get(name), now.get(name), stored.get(name)
        if old == new:
            continue
        if (isinstance(kept, list) or isinstance(old, list)) and kept != old:
            old, new, kept = (cast(list[Any], one or []) for one in (old, new, kept))
            staying = [item for item in kept if item in new or item not in old]
            new = [*staying, *(item for item in new if item not in old and item not in kept)] or None
        properties.pop(name, None)
        if new is not None:
            properties[name] = new
    return properties
