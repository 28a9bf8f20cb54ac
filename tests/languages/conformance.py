"""The cases that every language must pass, read from cases/<language>.txt.

`=== capability: title` starts a case, and `--- path` a file in it. A path under `@name/` is in a second root.
`=== capability: none, since <reason>` says that the language has no such thing.

A comment ends in claims about its own line, such as `kg: calls Cart.add, util.py:log; reads nothing`.
Each lists all that there is of its kind on the line. A name may start with the end of its path.

    calls, references, extends, implements, overrides, imports   the targets of those edges
    gets, sets    the targets of READS_FIELD and WRITES_FIELD
    unsure        the names of fields that may be accessed on an unknown receiver
    declares      a field's `signature`, then `as WIRE_NAME`, then `!` when required or `?` when optional
    guesses       the targets of calls that are not exact
    reads         variables: `NAME`, `NAME=default` or `NAME!` when required
    uses          variables whose value was read elsewhere
    unresolved    the names of calls that were not resolved
    defines       `kind qualified_name`
    role, entry, reachable   of the symbol named on the line, or else of the file
"""

import re
from pathlib import Path
from typing import NamedTuple

from graph_model.code import FIELD_KINDS
from tests.support.trees import files_of

CAPABILITIES = {
    "symbols": "Symbols",
    "imports": "Imports",
    "packages": "Packages",
    "calls": "Calls",
    "receivers": "Typed receivers",
    "inheritance": "Inheritance",
    "overloads": "Overloads",
    "references": "References",
    "fields": "Fields",
    "unresolved": "Unresolved calls",
    "env": "Env reads",
    "binding": "Declarative binding",
    "roles": "Roles",
    "entries": "Entry points",
}
_EDGES = {
    "calls": "CALLS", "guesses": "CALLS", "references": "REFERENCES", "extends": "EXTENDS",
    "implements": "IMPLEMENTS", "overrides": "OVERRIDES", "imports": "IMPORTS", "reads": "READS_ENV",
    "uses": "USES_ENV", "gets": "READS_FIELD", "sets": "WRITES_FIELD",
}  # fmt: skip
_CLAIMS = re.compile(r"\bkg: (.*?)\s*(?:\*/|-->|#\}|--\}\}|%>|\*@)?$")


class Case(NamedTuple):
    language: str
    capability: str
    title: str
    files: dict

    @property
    def absent_because(self):
        return self.title.removeprefix("none, since ") if self.title.startswith("none, since ") else ""

    def claims(self):
        for path, text in self.files.items():
            for line, written in enumerate(text.split("\n"), 1):
                for claim in found[1].split("; ") if (found := _CLAIMS.search(written)) else ():
                    kind, _, listed = claim.partition(" ")
                    yield path, line, kind, [] if listed == "nothing" else listed.split(", ")


def cases(folder="cases"):
    for file in sorted((Path(__file__).parent / folder).glob("*.txt")):
        pieces = re.split(r"^=== (\w+): (.*)\n", file.read_text(encoding="utf-8"), flags=re.MULTILINE)
        for capability, title, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            yield Case(file.stem, capability, title, files_of(text))


def key_of(path):
    return path[1:] if path.startswith("@") else f"repo/{path}"


def failures(case, graph):
    for path, line, kind, wanted in case.claims():
        found = _found(graph, key_of(path), line, kind)
        unmatched = [names for names in found if not names & set(wanted)]
        if unmatched or any(all(name not in names for names in found) for name in wanted):
            yield f"{path}:{line}: {kind} {sorted(max(names, key=len) for names in found)}, not {wanted}"


def _found(graph, file, line, kind):
    """For each thing on the line, the ways to write it."""
    nodes = {id: node.properties for id, node in graph.nodes.items() if _file_of(node) == file}
    if kind in _EDGES:
        edges = [
            edge
            for edge in graph.edges.values()
            if edge.type == _EDGES[kind] and edge.source in nodes
            if line in edge.properties.get("lines", [edge.properties.get("line")])
            if kind != "guesses" or edge.properties["confidence"] != "exact"
        ]
        return [_spellings(graph.nodes[edge.target], edge.properties) for edge in edges]
    if kind == "unresolved":
        entries = (entry.rsplit(":", 2) for node in nodes.values() for entry in node.get("unresolved", ()))
        return [{name} for name, number, _ in entries if int(number) == line]
    if kind == "unsure":
        accesses = (node for node in graph.nodes.values() if node.id.startswith("unresolved:field:"))
        places = {f"{id} {line}" for id in nodes}
        return [
            {node.id.rpartition(":")[2]}
            for node in accesses
            if any(entry.rpartition(":")[0] in places for entry in node.properties["calls"])
        ]
    symbols = [node for node in nodes.values() if "qualified_name" in node and node["line"] == line]
    if kind == "declares":
        return [{_declaration(symbol)} for symbol in symbols if symbol["kind"] in FIELD_KINDS]
    if kind == "defines":
        return [{f"{symbol['kind']} {symbol['qualified_name']}"} for symbol in symbols]
    assert kind in ("role", "entry", "reachable"), f"unknown claim: {kind}"
    subject = symbols[0] if symbols else next(node for node in nodes.values() if "digest" in node)
    return [{str(subject[kind]).lower()}] if kind in subject else []


def _declaration(field):
    wire_name = f" as {field['wire_name']}" if "wire_name" in field else ""
    return (
        field.get("signature", field["name"])
        + wire_name
        + {True: "!", False: "?", None: ""}[field.get("required")]
    )


def _file_of(node):
    return (
        f"{node.properties['repo']}/{node.properties['path']}" if node.label in ("File", "Symbol") else None
    )


def _spellings(node, edge):
    name = node.properties["name"]
    if node.label == "EnvVar":
        default = f"={edge['default']}" if edge.get("default") else ""
        return {name + default + "!" * bool(edge.get("required"))}
    if node.label == "Package":
        return {name, f"{name}@{edge.get('version')}"}
    parts = _file_of(node).split("/")
    paths = {"/".join(parts[start:]) for start in range(len(parts))}
    if node.label == "File":
        return paths
    qualified = node.properties["qualified_name"] + "".join(re.findall(r"~\w+$", node.id))
    return {qualified, *(f"{path}:{qualified}" for path in paths)}
