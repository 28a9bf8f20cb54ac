"""The lines that read one part of what a request, a response or a message brings."""

import re
from collections.abc import Iterator

from graph_model.graph import Edge
from graph_model.payloads import Part
from graph_model.place import Place
from query.diff.version import Version, is_exact, place_of, text, texts

_CALLS_FOLLOWED = 5
_CALLERS_FOLLOWED = 2


def reads_of(version: Version, decoding: Edge, part: Part) -> dict[Place, bool]:
    """Each with whether it surely reads what arrived, since a class may be filled in other ways too."""
    writes = _shipped(version, version.incoming(part.symbol, "WRITES_FIELD"))
    writers = {edge.source for edge in writes if not _is_accessor(version, edge.source, part.symbol)}
    is_overwritten = decoding.source in writers
    reads = dict.fromkeys(part.reads, not is_overwritten)
    if edges := list(_field_reads(version, part.symbol)):
        is_only_source = not writers and not _is_decoded_elsewhere(version, decoding, part.symbol)
        connected = _connected(version, decoding)
        for edge in edges:
            is_sure = is_exact(edge) and not is_overwritten and (is_only_source or edge.source in connected)
            for place in version.places(edge):
                reads[place] = reads.get(place, False) or is_sure
    return reads


def _is_decoded_elsewhere(version: Version, decoding: Edge, field: str) -> bool:
    return any(
        edge.target != decoding.target and field in texts(edge, "expects_fields")
        for target in (*version.labelled("Route"), *version.labelled("Topic"))
        for edge in version.incoming(target.id, "HANDLES", "REQUESTS", "CONSUMES")
    )


def _connected(version: Version, decoding: Edge) -> set[str]:
    """What a handler calls. A response goes back to the requester's callers."""
    is_response = decoding.type == "REQUESTS"
    reached = frontier = {decoding.source}
    for _ in range(_CALLERS_FOLLOWED if is_response else _CALLS_FOLLOWED):
        callers = {edge.source for id in frontier for edge in version.incoming(id, "CALLS")}
        callees = {edge.target for id in frontier for edge in version.outgoing(id, "CALLS")}
        overridden = {edge.target for id in frontier for edge in version.outgoing(id, "OVERRIDES")}
        overriding = {edge.source for id in frontier for edge in version.incoming(id, "OVERRIDES")}
        frontier = (callers | overridden if is_response else callees | overriding) - reached
        reached = reached | frontier
    return reached


def _field_reads(version: Version, field: str) -> Iterator[Edge]:
    """The callers of a getter stand for it."""
    for edge in _shipped(version, version.incoming(field, "READS_FIELD", "CALLS")):
        if _is_accessor(version, edge.source, field):
            yield from _shipped(version, version.incoming(edge.source, "CALLS"))
        else:
            yield edge


def _is_accessor(version: Version, method: str, field: str) -> bool:
    """Or a constructor, or one of the methods that go through all the fields of their class."""
    ours, theirs = version.nodes[method], version.nodes[field]
    holder, _, name = text(theirs, "qualified_name").rpartition(".")
    names = rf"(?i)(get|is|set){re.escape(name)}|tostring|equals|hashcode|new|{re.escape(holder)}"
    is_member = text(ours, "qualified_name").rpartition(".")[0] == holder
    is_near = place_of(ours).file == place_of(theirs).file
    return is_member and is_near and re.fullmatch(names, text(ours, "name")) is not None


def _shipped(version: Version, edges: list[Edge]) -> list[Edge]:
    return [edge for edge in edges if text(version.nodes[edge.source], "role") != "test"]
