"""GATED_BY: the calls that happen only in one state of a flag or a variable."""

from collections.abc import Callable, Iterable, Iterator
from typing import cast

import msgspec

from graph_model.gates import Gate
from graph_model.graph import Edge, Graph, located
from graph_model.ids import env_var_id, flag_id
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.wire.conditions import Conditions
from ingest.link.wire.flag_keys import FlagKeys
from ingest.link.wire.suspects import Suspects
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import Class

_READING = ("CHECKS_FLAG", "READS_ENV", "USES_ENV")
_WAYS = ("CALLS", "REFERENCES", "OVERRIDES")


class GatedCall(msgspec.Struct, frozen=True):
    caller: str
    place: Place
    callees: tuple[str, ...]
    gates: tuple[Gate, ...]


def find_gated_calls(program: Program, unit: Unit) -> Iterator[GatedCall]:
    if unit.role == "test" or not unit.facts.guards:
        return
    keys = FlagKeys(program)
    conditions = Conditions(keys)
    suspects = Suspects(keys, conditions)

    guards = unit.facts.guards
    under: dict[int, frozenset[Gate]] = {-1: frozenset()}
    for number, call in enumerate(unit.facts.calls):
        unread, index = [], call.guard
        while index not in under:
            unread.append(index)
            index = guards[index].parent
        for index in reversed(unread):
            guard = guards[index]
            condition = Term(guard.condition, At(unit, guard.scope, guard.line + 1))
            under[index] = under[guard.parent]
            if suspects.may_be_switched(condition.expression, condition.at):
                under[index] = under[index].union(conditions.gates(condition, guard.outcome))
        if gates := under[call.guard]:
            site = Site(unit, number)
            yield GatedCall(
                program.actor(site.at), site.at.place, _targets(program, site), tuple(sorted(gates))
            )


def _targets(program: Program, site: Site) -> tuple[str, ...]:
    callees = program.resolver.callees(site)
    called = callees.functions or [value for value in callees.values if isinstance(value, Class)]
    return tuple(id for value in called if (id := program.id_of(value.body)))


GATED_CALLS = Finder("gates", GatedCall, find_gated_calls)


def link_gates(graph: Graph, calls: Iterable[GatedCall], spelled: Callable[[str], str]) -> list[Edge]:
    """`spelled` gives a flag's key as its definition has it."""
    added: dict[tuple[str, str, Gate], Edge] = {}
    branches: dict[tuple[str, Gate], list[int]] = {}
    by_line: dict[tuple[str, str], dict[int, set[Gate]]] = {}
    for call in calls:
        named = (
            gate._replace(name=spelled(gate.name)) if gate.kind == "flag" else gate for gate in call.gates
        )
        gates, line = {gate for gate in named if _id_of(gate) in graph.nodes}, call.place.line
        for gate in gates:
            branches.setdefault((call.caller, gate), []).append(line)
        for callee in call.callees if gates else ():
            lines = by_line.setdefault((call.caller, callee), {})
            lines[line] = lines.get(line, gates) & gates
            for gate in sorted(gates):
                added[call.caller, callee, gate] = _add(graph, call, callee, gate)
    _note_branches(graph, branches)
    for (caller, callee), lines in by_line.items():
        if edge := graph.edges.get((caller, "CALLS", callee, "")):
            numbers = cast(list[int], edge.properties.get("lines", [edge.properties["line"]]))
            if shared := set.intersection(*(lines.get(line, set()) for line in numbers)):
                graph.update_edge((caller, "CALLS", callee, ""), gates=sorted(map(str, shared)))
    _mark_sole_ways(graph, list(added.values()))
    return list(added.values())


def _id_of(gate: Gate) -> str:
    return flag_id(gate.name) if gate.kind == "flag" else env_var_id(gate.name)


def _add(graph: Graph, call: GatedCall, callee: str, gate: Gate) -> Edge:
    return graph.add_edge(
        callee,
        "GATED_BY",
        _id_of(gate),
        "exact",
        distinct=f"{call.caller} {gate}",
        gate=str(gate),
        when=gate.when,
        value=gate.value or None,
        caller=call.caller,
        only=False,
        **located(call.place),
    )


def _note_branches(graph: Graph, branches: dict[tuple[str, Gate], list[int]]) -> None:
    noted: dict[tuple[str, str], list[str]] = {}
    for (reader, gate), lines in sorted(branches.items()):
        noted.setdefault((reader, _id_of(gate)), []).append(f"{min(lines)}-{max(lines)} {gate}")
    for (reader, subject), texts in noted.items():
        edges = (graph.edges.get((reader, type, subject, "")) for type in _READING)
        if edge := next(filter(None, edges), None):
            edge.properties["branches"] = texts


def _mark_sole_ways(graph: Graph, gated: list[Edge]) -> None:
    # Only a symbol whose gated call is gated on every line can have a sole way, which spares most searches.
    hopeful = [
        edge
        for edge in gated
        if "entry" not in graph.nodes[edge.source].properties
        and _is_under(graph.edges.get((str(edge.properties["caller"]), "CALLS", edge.source, "")), edge)
    ]
    ways: dict[str, list[Edge]] = {edge.source: [] for edge in hopeful}
    for way in graph.edges_to(*ways) if ways else ():
        if (
            way.type in _WAYS
            and way.source != way.target
            and graph.nodes[way.source].properties["role"] != "test"
        ):
            ways[way.target].append(way)
    for way in graph.edges_from(*ways):
        if way.type == "OVERRIDES":
            ways[way.source].append(way)
    for edge in hopeful:
        edge.properties["only"] = all(_is_under(way, edge) for way in ways[edge.source])


def _is_under(way: Edge | None, gated: Edge) -> bool:
    return way is not None and gated.properties["gate"] in cast(list[str], way.properties.get("gates", []))
