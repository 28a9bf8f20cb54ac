"""CALLS, and the calls that could not be resolved, each with its reason."""

from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.graph import Confidence
from ingest.link.declared_names import DeclaredNames, give_declared
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.resolve.units import Site, Slot, Unit
from ingest.resolve.values import Class, External, Instance, Member, Values

MAX_UNRESOLVED = 200  # Kept for one symbol, beyond the first call of each name.


class Unresolved(NamedTuple):
    name: str
    call: str  # The first of that name in one symbol.


def give_names(program: Program, unit: Unit) -> None:
    """An unresolved call of a name that no file of its language declares must lead outside."""
    index, definitions = program.resolver.index, unit.facts.definitions
    members = {definition.name for definition in definitions}
    for scope, table in unit.tables.items():
        if scope >= 0 and unit.scopes[scope].kind in ("class", "extension"):
            members.update(table)
    give_declared(index.member_names, unit, members)
    if unit.semantics.builtins is None:
        names = {definition.name for definition in definitions if definition.parent < 0}
        give_declared(index.global_names, unit, names)


def link_calls(program: Program, unit: Unit) -> Iterator[Unresolved]:
    return _CallLinker(program, unit).link(unit)


UNRESOLVED_CALLS = Finder("calls", Unresolved, link_calls)


class _CallLinker:
    def __init__(self, program: Program, unit: Unit) -> None:
        self._program = program
        self._resolver = program.resolver
        self._members = DeclaredNames(program, unit, self._resolver.index.member_names)
        self._globals = DeclaredNames(program, unit, self._resolver.index.global_names)

    def link(self, unit: Unit) -> Iterator[Unresolved]:
        nodes = self._program.graph.nodes
        unresolved: dict[str, dict[str, str]] = {}
        total = resolved = 0
        for number, call in enumerate(unit.facts.calls):
            if call.form not in ("call", "new"):
                continue
            site = Site(unit, number)
            sure, reason = self._link(site)
            total += 1
            resolved += sure or not reason
            if reason:
                name = ex.last_name(call.callee) or "?"
                unresolved.setdefault(self._program.actor(site.at), {})[f"{name}:{call.line}:{reason}"] = name
        nodes[unit.id].properties.update(calls=total, calls_resolved=resolved)
        for id, entries in unresolved.items():
            firsts = {name: entry for entry, name in reversed(entries.items())}
            kept = dict.fromkeys((*list(entries)[:MAX_UNRESOLVED], *firsts.values()))
            nodes[id].properties["unresolved"] = list(kept)
            yield from (Unresolved(name, f"{id} {entry[len(name) + 1 :]}") for name, entry in firsts.items())

    def _link(self, site: Site) -> tuple[bool, str]:
        """Whether the call got an edge, and why it may run something else."""
        before = self._resolver.memory.guesses
        callees = self._resolver.callees(site)
        guessed = self._resolver.memory.guesses != before
        bodies = [function.body for function in callees.functions] or [
            value.body
            for value in callees.values
            if isinstance(value, Class)
            or (isinstance(value, Instance) and site.call.form == "new" and value.view != "super")
        ]
        targets = {id: body.unit for body in bodies if (id := self._program.id_of(body))}
        may_be_another = any(type(value) is External and not value.known for value in callees.values)
        confidence: Confidence = "inferred" if guessed or may_be_another or len(targets) > 1 else "exact"
        if callees.ambiguous or (guessed and len(targets) > 1):
            confidence = "ambiguous"
        if not targets:
            targets = self._called_variables(site)
        for id, unit in targets.items():
            self._program.graph.add_use(
                self._program.actor(site.at), "CALLS", id, confidence, [site.call.line]
            )
            if not guessed:
                self._program.add_use(site.at, unit)
        if bodies or site.call.callee == ex.Receiver("super"):
            return True, "receiver guessed" if guessed and self._may_be_ours(site) else ""
        if targets:
            return True, ""
        if self._is_out_of_scope(site, callees.values):
            return False, "name not found"
        outside = [value for value in callees.values if type(value) is External]
        if outside and len(outside) == len(callees.values) and all(value.known for value in outside):
            return False, "unknown receiver" if guessed and self._may_be_ours(site) else ""
        return False, self._reason(site, from_outside=bool(outside))

    def _called_variables(self, site: Site) -> dict[str, Unit]:
        """A constant that holds a function made at run time, such as a wrapped handler."""
        callee = site.call.callee
        if not isinstance(callee, ex.Name | ex.Attr):
            return {}
        if type(callee) is ex.Attr and not (type(callee.base) is ex.Name or self._may_be_ours(site)):
            return {}  # Only a module can give a constant another name.
        meanings = self._resolver.meanings(callee, site.at)
        return {
            id: slot.unit
            for meaning in meanings
            if isinstance(meaning, Member)
            for slot in self._resolver.behind_aliases(meaning.slot, "call")
            if (id := self._program.id_of(slot)) and not (_is_type(slot) or slot.is_function)
        }

    def _is_out_of_scope(self, site: Site, values: Values) -> bool:
        """A name that is taken for a global from outside, although another file defines one like it."""
        callee, unit = site.call.callee, site.unit
        if unit.semantics.builtins is not None or not isinstance(callee, ex.Name):
            return False
        return values == (External(callee.id),) and callee.id in self._globals

    def _may_be_ours(self, site: Site) -> bool:
        callee = site.call.callee
        return isinstance(callee, ex.Attr) and callee.name in self._members

    def _reason(self, site: Site, from_outside: bool) -> str:
        """Empty when the workspace has nothing of that name, so that the call must lead outside."""
        callee = site.call.callee
        if isinstance(callee, ex.Attr):
            if not self._may_be_ours(site):
                return ""
            if from_outside:
                return "receiver made outside the workspace"
            known = self._resolver.concrete(self._resolver.evaluate(callee.base, site.at))
            return "member not resolved" if known else "unknown receiver"
        if from_outside:
            return ""
        if isinstance(callee, ex.Name):
            found = self._resolver.lookup(callee.id, site.at, "call")
            return "function held in a variable" if found else "name not found"
        return "computed callee"


def _is_type(slot: Slot) -> bool:
    """Calling one is a conversion."""
    return slot.definition is not None and slot.definition.kind == "type"
