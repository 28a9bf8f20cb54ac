"""GATED_BY: the calls that happen only in one state of a flag or a variable."""

from collections.abc import Iterator
from functools import cache
from typing import cast

from graph_model.gates import Gate
from graph_model.graph import Edge, located
from graph_model.ids import env_var_id, flag_id
from ingest.link.wire.conditions import Conditions
from ingest.link.wire.libraries import Libraries
from ingest.resolve.origins import Term
from ingest.resolve.values import At, Class, Site, Unit

_READING = ("CHECKS_FLAG", "READS_ENV", "USES_ENV")


def link_gates(libraries: Libraries, conditions: Conditions) -> None:
    graph, program = libraries.graph, libraries.program
    readers = {source for source, type, _, _ in graph.edges if type in _READING}
    libraries.resolver.trail.readers |= readers
    readers |= {source for source, type, target, _ in graph.edges if type == "CALLS" and target in readers}
    libraries.resolver.trail.gating |= readers
    gated: dict[tuple[str, str], dict[int, set[Gate]]] = {}
    for unit in program.units:
        branches: dict[tuple[str, Gate], list[int]] = {}
        for site, gates in _gated_calls(libraries, conditions, unit, readers):
            caller = program.actor(site.at)
            for gate in gates:
                branches.setdefault((caller, gate), []).append(site.call.line)
            for callee in _targets(libraries, site):
                lines = gated.setdefault((caller, callee), {})
                lines[site.call.line] = lines.get(site.call.line, gates) & gates
                for gate in sorted(gates):
                    _add(libraries, site, callee, gate)
        for (caller, gate), numbers in sorted(branches.items()):
            _note_branch(libraries, caller, gate, numbers)
    for (caller, callee), lines in gated.items():
        if edge := graph.edges.get((caller, "CALLS", callee, "")):
            each = cast(list[int], edge.properties.get("lines", [edge.properties["line"]]))
            if shared := set.intersection(*(lines.get(line, set()) for line in each)):
                edge.properties["gates"] = sorted(map(str, shared))
    _mark_sole_ways(libraries)


def _gated_calls(
    libraries: Libraries, conditions: Conditions, unit: Unit, readers: set[str]
) -> Iterator[tuple[Site, set[Gate]]]:
    @cache
    def gates_of(index: int) -> frozenset[Gate]:
        guard = unit.facts.guards[index]
        return frozenset(
            conditions.gates(Term(guard.condition, At(unit, guard.scope, guard.line + 1)), guard.outcome)
        )

    for number, call in enumerate(unit.facts.calls):
        site, index = Site(unit, number), call.guard
        if index >= 0 and unit.role != "test" and libraries.program.actor(site.at) in readers:
            gates: set[Gate] = set()
            while index >= 0:
                gates |= gates_of(index)
                index = unit.facts.guards[index].parent
            if gates := {gate for gate in gates if _id_of(gate) in libraries.graph.nodes}:
                yield site, gates


def _targets(libraries: Libraries, site: Site) -> list[str]:
    callees = libraries.resolver.callees(site)
    bodies = [
        found.body for found in callees.functions or [v for v in callees.values if isinstance(v, Class)]
    ]
    return [id for body in bodies if (id := libraries.program.id_of(body))]


def _id_of(gate: Gate) -> str:
    return flag_id(gate.name) if gate.kind == "flag" else env_var_id(gate.name)


def _add(libraries: Libraries, site: Site, callee: str, gate: Gate) -> None:
    caller = libraries.program.actor(site.at)
    libraries.graph.add_edge(
        callee,
        "GATED_BY",
        _id_of(gate),
        "exact",
        distinct=f"{caller} {gate}",
        gate=str(gate),
        when=gate.when,
        value=gate.value or None,
        caller=caller,
        only=False,
        **located(site.at.place),
    )


def _note_branch(libraries: Libraries, reader: str, gate: Gate, lines: list[int]) -> None:
    edges = (libraries.graph.edges.get((reader, type, _id_of(gate), "")) for type in _READING)
    if edge := next(filter(None, edges), None):
        noted = cast(list[str], edge.properties.setdefault("branches", []))
        noted.append(f"{min(lines)}-{max(lines)} {gate}")


def _mark_sole_ways(libraries: Libraries) -> None:
    graph = libraries.graph
    gated = [edge for edge in graph.edges.values() if edge.type == "GATED_BY"]
    ways: dict[str, list[Edge]] = {edge.source: [] for edge in gated}
    for edge in graph.edges.values() if gated else ():
        if (
            edge.type in ("CALLS", "REFERENCES", "OVERRIDES")
            and edge.target in ways
            and edge.source != edge.target
        ):
            if graph.nodes[edge.source].properties["role"] != "test":
                ways[edge.target].append(edge)
        elif edge.type == "OVERRIDES" and edge.source in ways:
            ways[edge.source].append(edge)
    for edge in gated:
        symbol = graph.nodes[edge.source].properties
        is_sole = all(
            edge.properties["gate"] in cast(list[str], way.properties.get("gates", []))
            for way in ways[edge.source]
        )
        edge.properties["only"] = is_sole and "entry" not in symbol
