"""Answers questions about single names from the linker's state, after it has linked a graph."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import Expr
from graph_model.occurrences import Occurrence, Resolution, ResolvedCall
from graph_model.place import Place
from graph_model.settings import Settings
from ingest.languages import languages
from ingest.link.declared_names import is_declared
from ingest.link.program import Program
from ingest.link.state import LinkState
from ingest.link.values.rules import RowRules
from ingest.resolve.names import Want
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import At, Slot, Unit
from ingest.resolve.values import Class, External, Instance, Meaning, Member, Space, Value

# In the others, an assignment to a member that is not declared is an error.
_ASSIGNMENT_DECLARES = ("python", "ruby", "javascript", "php", "shell")
_LONGEST_REEXPORT = 16
_CERTAINTY = ("found", "outside", "unknown", "inheritable", "global", "missing")


@contextmanager
def lookups_in(state: LinkState, settings: Settings) -> Iterator["LinkedLookups"]:
    resolver = Resolver(state.index)
    program = Program(state.sources.tree, settings, resolver, state.is_deployed)
    resolver.libraries = RowRules(program)
    for table in state.index.tables.values():
        table.complete()
    try:
        yield LinkedLookups(program, state)
    finally:
        state.index.close()
        vars(resolver).clear()  # It is in reference cycles.


class LinkedLookups:
    def __init__(self, program: Program, state: LinkState) -> None:
        self._program = program
        self._resolver = program.resolver
        self._sources = state.sources

    def occurrences(self, file: str, name: str) -> list[Occurrence]:
        unit = self._sources.units.get(file)
        if unit is None or not _in_packed_facts(name).search(self._sources.packed[file]):
            return []
        occurrences = [
            self._resolve(named, at, want)
            for written, at, wanted in _expressions(unit)
            for named, want in _named_in(written, name, wanted)
        ]
        return list(dict.fromkeys(occurrences))

    def calls(self, file: str, line: int) -> list[ResolvedCall]:
        unit, memory = self._sources.units.get(file), self._resolver.memory
        resolved = []
        for site in unit.sites() if unit else ():
            if site.call.line == line:
                guesses = memory.guesses
                callees = self._resolver.callees(site)
                functions = callees.functions
                run = functions or [value for value in callees.values if isinstance(value, Class)]
                ids = tuple(filter(None, (self._program.id_of(callee.body) for callee in run)))
                count = len(site.call.arguments) - max((function.shift for function in functions), default=0)
                resolved.append(ResolvedCall(site.call, ids, count, memory.guesses != guesses))
        return resolved

    def implementation(self, cls: Place, name: str) -> Resolution:
        resolver, unit = self._resolver, self._sources.units[cls.file]
        declared = (
            body for body in resolver.classes_in(unit) if (own := body.definition) and own.line == cls.line
        )
        body = next(declared, None)
        ancestors = resolver.ancestors(body) if body else []
        classes = [ancestor.body for ancestor in ancestors if isinstance(ancestor, Instance)]
        definitions = (slot.definition for one in classes for slot in resolver.own_slots(one, name))
        if not body or any(one is None or "abstract" not in one.traits for one in definitions):
            return "found"
        return "inheritable" if len(classes) < len(ancestors) else "missing"

    def files_naming(self, name: str) -> list[str]:
        search = _in_packed_facts(name).search
        return [file for file, facts in self._sources.packed.items() if search(facts)]

    def is_declared(self, name: str, language: str) -> bool:
        index, modules = self._resolver.index, languages()[language].modules.__name__
        tables = (index.member_names, index.field_names)
        return any(is_declared(table, self._program.tree.roots, modules, name) for table in tables)

    def _resolve(self, named: ex.Name | ex.Attr, at: At, want: Want, depth: int = 0) -> Occurrence:
        """Of several things that it can be, the one that is least of a fault counts."""
        if isinstance(named, ex.Name):
            options = self._bare(named.id, at, want, depth)
        else:
            options = self._member(named, at, want, depth)
        best = min(options, key=lambda occurrence: _CERTAINTY.index(occurrence.resolution))
        is_member = isinstance(named, ex.Attr) and not isinstance(named.base, ex.Module)
        return msgspec.structs.replace(
            best, line=at.unit.facts.line_of(ex.last_name(named), at.line), is_member=is_member
        )

    def _bare(self, name: str, at: At, want: Want, depth: int) -> list[Occurrence]:
        meanings, semantics = self._resolver.lookup(name, at, want), at.unit.semantics
        if _declarations(meanings) and meanings != [External(name)]:
            return [self._behind(meaning, want, depth) for meaning in _declarations(meanings)]
        if name in (semantics.builtins or ()):
            return [Occurrence(0, "found")]
        receivers = self._resolver.evaluate(ex.SELF, at) if semantics.implicit_members else ()
        holders = tuple(id for receiver in receivers for id in self._holders(receiver))
        return [Occurrence(0, "global" if semantics.builtins is None else "missing", holders)]

    def _member(self, named: ex.Attr, at: At, want: Want, depth: int) -> list[Occurrence]:
        resolver, options = self._resolver, []
        owners = resolver.concrete(resolver.evaluate(named.base, at, "type" if want == "type" else "value"))
        if isinstance(named.base, ex.Module) and not any(isinstance(owner, Space) for owner in owners):
            return [Occurrence(0, "outside" if owners else "missing", imported_at=at.place)]
        for owner in owners:
            # A module with no default export stands in for one.
            meanings = [
                one
                for one in _declarations(resolver.member(owner, named.name, at.unit, want))
                if one != owner
            ]
            if isinstance(owner, External) and not any(isinstance(one, Member) for one in meanings):
                options.append(
                    self._of_outside(named, at, depth) if owner.known else Occurrence(0, "unknown")
                )
            elif declared := [one for one in meanings if not isinstance(one, External)]:
                options += (self._behind(meaning, want, depth) for meaning in declared)
            elif holders := self._holders(owner):
                is_open = bool(meanings) or self._is_open(owner, named.name)
                options.append(Occurrence(0, "inheritable" if is_open else "missing", holders))
            else:
                options.append(Occurrence(0, "unknown"))
        return options or [Occurrence(0, "unknown")]

    def _of_outside(self, named: ex.Attr, at: At, depth: int) -> Occurrence:
        """A class or a module that is gone passes for a library's, so its members cannot be judged."""
        base = named.base
        if isinstance(base, ex.Name | ex.Attr) and depth < _LONGEST_REEXPORT:
            holder = self._resolve(base, at, "value", depth + 1)
            if holder.resolution == "outside":
                return holder
        return Occurrence(0, "unknown")

    def _behind(self, meaning: Meaning, want: Want, depth: int) -> Occurrence:
        """An import or an alias is only as good as what it names."""
        if isinstance(meaning, External):
            return Occurrence(0, "outside")
        if not isinstance(meaning, Member) or depth >= _LONGEST_REEXPORT or not _is_import(meaning.slot):
            return Occurrence(0, "found")
        value, at = meaning.slot.binding.value, meaning.slot.at
        if isinstance(value, ex.Attr):
            return self._resolve(value, at, want, depth + 1)
        modules = self._resolver.evaluate(value or ex.OPAQUE, at)
        if any(isinstance(module, Space) for module in modules):
            return Occurrence(0, "found")
        return Occurrence(0, "outside" if modules else "missing", imported_at=at.place)

    def _holders(self, owner: Value) -> tuple[str, ...]:
        if isinstance(owner, Space):
            return tuple(body.unit.id for body in self._resolver.bodies_of(owner)) or (owner.key,)
        if not isinstance(owner, Class | Instance):
            return ()
        ancestors = (one.body for one in self._resolver.ancestors(owner.body) if isinstance(one, Instance))
        parts = (part for ancestor in ancestors for part in self._resolver.parts(ancestor))
        return tuple(filter(None, map(self._program.id_of, parts)))

    def _is_open(self, owner: Value, name: str) -> bool:
        """Whether it may have a name that it does not declare."""
        resolver = self._resolver
        if isinstance(owner, Space):
            return bool(resolver.shared_slots(owner, "__getattr__"))
        hooks = ("__getattr__", "method_missing", "__call", "__get")
        if not isinstance(owner, Class | Instance):
            return False
        # Some code assigns to that name, on a value that may be this one.
        is_assigned = owner.body.unit.language in _ASSIGNMENT_DECLARES and any(
            resolver.stores_of(name, owner.body.unit)
        )
        return is_assigned or any(resolver.inherited_members(owner, hook, "call") for hook in hooks)


def _in_packed_facts(name: str) -> re.Pattern[bytes]:
    return re.compile(re.escape(msgspec.msgpack.encode(name)))


def _declarations(meanings: list[Meaning]) -> list[Meaning]:
    return [meaning for meaning in meanings if not isinstance(meaning, Member) or _declares(meaning.slot)]


def _declares(slot: Slot) -> bool:
    binding = slot.binding
    is_assignment = binding.scope < 0 or (
        binding.origin != binding.scope and slot.unit.scope(binding.scope).kind in ("class", "extension")
    )
    if not is_assignment or binding.definition >= 0 or slot.unit.language in _ASSIGNMENT_DECLARES:
        return True
    # A constructor's parameter may declare a field.
    position = slot.unit.field_position(binding.scope, binding.name) if binding.scope >= 0 else None
    return position is not None and slot.unit.facts.fields[position].is_declared


def _is_import(slot: Slot) -> bool:
    """Rust's `use utils::name` starts at a name, and not at a module."""
    binding = slot.binding
    if isinstance(binding.value, ex.Attr) and binding.definition < 0 and _is_at_top(slot):
        return True
    origin = binding.value
    while isinstance(origin, ex.Attr):
        origin = origin.base
    return isinstance(origin, ex.Module)


def _is_at_top(slot: Slot) -> bool:
    return slot.binding.scope >= 0 and slot.unit.scope(slot.binding.scope).kind in ("file", "namespace")


def _expressions(unit: Unit) -> Iterator[tuple[Expr, At, Want]]:
    facts: FileFacts = unit.facts
    for use in facts.uses:
        yield from (
            (use.expression, At(unit, use.scope, line), "value") for line in (use.line, *use.later_lines)
        )
    for access in facts.accesses:
        yield access.target, At(unit, access.scope, access.line), "value"
    for store in facts.stores:
        yield store.target, At(unit, store.scope, store.line), "value"
    for call in facts.calls:
        at = At(unit, call.scope, call.line)
        yield call.callee, at, "call" if call.form == "call" else "type"
        yield from ((argument, at, "value") for argument in call.type_arguments)
    for slots in (slots for table in unit.tables.values() for slots in table.values()):
        for slot in (slot for slot in slots if slot.position < 0):
            binding = slot.binding
            if not _declares(slot):
                yield ex.Attr(ex.SELF, binding.name), slot.at, "value"
            for written in (binding.type, binding.value if _is_import(slot) else None):
                yield written or ex.OPAQUE, slot.at, "value"
    for index, scope in enumerate(facts.scopes):
        header = At(unit, index, scope.line, True)
        types = (parameter.type for parameter in (*scope.parameters, *scope.type_parameters))
        for written in (*types, scope.returns, scope.extends, *scope.opens):
            yield written or ex.OPAQUE, header, "value"
        yield from ((base.type, At(unit, index, base.line, True), "value") for base in scope.bases)
        yield from (
            (decorator, At(unit, scope.parent, scope.line), "value") for decorator in scope.decorators
        )


def _named_in(written: Expr, name: str, want: Want) -> Iterator[tuple[ex.Name | ex.Attr, Want]]:
    if isinstance(written, ex.Name | ex.Attr) and ex.last_name(written) == name:
        yield written, want
    for position, inner in enumerate(ex.inner_expressions(written)):
        is_type = position == 0 and (isinstance(written, ex.Typed) or want == "type")
        yield from _named_in(inner, name, "type" if is_type else "value")
