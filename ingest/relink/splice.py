"""Replaces the code of edited files in the last graph.

What the later stages joined to that code stays, and follows it to its new lines.
"""

import json
import re
from collections.abc import Mapping
from typing import cast

from graph_model.graph import Edge, Graph, Node, Property
from graph_model.ids import file_id, unresolved_id
from graph_model.place import split_key
from ingest.relink.refusal import require

_CONTENT = ("File", "Symbol", "Section")
_RELINKED = ("CONTAINS", "IMPORTS", "CALLS", "REFERENCES")
_INHERITANCE = ("EXTENDS", "IMPLEMENTS", "OVERRIDES")
_JOINED = ("entry", "unmatched_requests")  # What later stages put on symbols and files.
# The lists of texts that hold line numbers, and where in each text.
_LINES_IN = {"branches": re.compile(r"^\d+-\d+"), "unmatched_requests": re.compile(r"\d+$")}

Lines = Mapping[int, int]


def splice(graph: Graph, fresh: Graph, lines: Mapping[str, Lines]) -> None:
    """`fresh` has the files that `lines` has, linked by the stages that go file by file."""
    owners = {file_id(file): moves for file, moves in lines.items()}
    old = {id: node for id, node in graph.nodes.items() if node.owner in owners and node.label in _CONTENT}
    new = {id: node for id, node in fresh.nodes.items() if node.owner in owners}
    dropped = {key: edge for key, edge in graph.edges.items() if _is_relinked(edge, old)}
    added = {key: edge for key, edge in fresh.edges.items() if _is_relinked(edge, new)}
    _require_same_joins(graph, dropped.keys() ^ added.keys())
    for key, edge in dropped.items():
        del graph.edges[key]
        if key in added and "gates" in edge.properties:
            added[key].properties["gates"] = edge.properties["gates"]
    added |= {key: edge for key, edge in fresh.edges.items() if edge.type in _INHERITANCE}
    _drop_gone(graph, old.keys() - new.keys(), added)
    _move_joins(graph, old, owners, lines)
    for id in old.keys() & new.keys():
        _keep_joined(old[id], new[id], owners[new[id].owner])
    graph.nodes.update(new)
    graph.edges.update(added)
    _replace_unresolved(graph, fresh, old)


def _is_relinked(edge: Edge, nodes: Mapping[str, Node]) -> bool:
    """A method may belong to a class of another file."""
    return edge.type in _RELINKED and (edge.target if edge.type == "CONTAINS" else edge.source) in nodes


def _require_same_joins(graph: Graph, changed: set[tuple[str, str, str, str]]) -> None:
    gated = {source for source, type, _, _ in graph.edges if type == "GATED_BY"}
    for _, type, target, _ in changed:
        require(type != "IMPORTS", "the files that it uses changed")
        require(target not in gated, "the ways to a function under a flag changed")


def _drop_gone(graph: Graph, gone: set[str], replaced: Mapping[tuple[str, str, str, str], Edge]) -> None:
    for key in [key for key in graph.edges if key[0] in gone or key[2] in gone or key in replaced]:
        is_own = key in replaced or (key[0] in gone and key[1] in _INHERITANCE)
        require(is_own, "a function that something leads to is gone")
        del graph.edges[key]
    for id in gone:
        del graph.nodes[id]


def _move_joins(
    graph: Graph, old: Mapping[str, Node], owners: Mapping[str, Lines], lines: Mapping[str, Lines]
) -> None:
    places: Mapping[object, Lines] = {split_key(file): moves for file, moves in lines.items()}
    paths = [split_key(file)[1] for file, moves in lines.items() if any(a != b for a, b in moves.items())]
    cited = re.compile("|".join(rf"{re.escape(path)}:\d|{re.escape(json.dumps(path))}" for path in paths))

    def move(properties: dict[str, Property]) -> None:
        if (moves := places.get((properties.get("repo"), properties.get("path")))) is not None:
            _move(properties, moves)
        for value in properties.values() if paths else ():
            texts = value if isinstance(value, list) else [value]
            require(not any(cited.search(str(text)) for text in texts), "a line that evidence cites moved")

    for node in graph.nodes.values():
        if node.label not in (*_CONTENT, "Directory", "Unresolved"):
            move(node.properties)
    for edge in graph.edges.values():
        if "path" in edge.properties:
            move(edge.properties)
        elif edge.source in old and edge.type not in _RELINKED:
            _move(edge.properties, owners[old[edge.source].owner])


def _move(properties: dict[str, Property], moves: Lines) -> None:
    def moved(line: object) -> int:
        require(int(str(line)) in moves, "a line that a join rests on changed")
        return moves[int(str(line))]

    def moved_span(span: re.Match[str]) -> str:
        return "-".join(str(moved(line)) for line in span[0].split("-"))

    if "line" in properties:
        properties["line"] = moved(properties["line"])
    for name in _LINES_IN.keys() & properties.keys():
        texts = cast(list[str], properties[name])
        properties[name] = [_LINES_IN[name].sub(moved_span, text) for text in texts]


def _keep_joined(old: Node, new: Node, moves: Lines) -> None:
    joined = {name: value for name, value in old.properties.items() if name in _JOINED}
    _move(joined, moves)
    new.properties.update(joined)


def _replace_unresolved(graph: Graph, fresh: Graph, old: Mapping[str, Node]) -> None:
    """Each name that is called in vain has a node, which lists its calls as `id line:reason`."""
    entries = (cast(list[str], node.properties.get("unresolved", [])) for node in old.values())
    ids = {unresolved_id(entry.rsplit(":", 2)[0]) for found in entries for entry in found}
    for id in ids.union(id for id, node in fresh.nodes.items() if node.label == "Unresolved"):
        before, after = graph.nodes.pop(id, None), fresh.nodes.get(id)
        calls = [call for call in _calls(before) if call.partition(" ")[0] not in old] + _calls(after)
        if calls and (node := before or after):
            node.properties["calls"] = sorted(calls)
            graph.nodes[id] = node


def _calls(node: Node | None) -> list[str]:
    return cast(list[str], node.properties["calls"]) if node else []
