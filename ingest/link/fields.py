"""The symbols of fields, with READS_FIELD and WRITES_FIELD, and the accesses that could not be resolved."""

from collections.abc import Sequence
from functools import cache

from graph_model import expressions as ex
from graph_model.code import Access, Initializer, Mode
from graph_model.graph import Confidence
from ingest.link.calls import Unresolved
from ingest.link.declared_names import DeclaredNames, give_declared
from ingest.link.program import Program
from ingest.link.structure import add_field
from ingest.resolve.fields import FieldSymbol, field_of, field_of_slot, own_fields
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, External, Instance, Meaning, Member, Values

_EDGES: dict[Mode, tuple[str, ...]] = {
    "read": ("READS_FIELD",),
    "write": ("WRITES_FIELD",),
    "update": ("READS_FIELD", "WRITES_FIELD"),
}


def give_field_names(program: Program, unit: Unit) -> None:
    give_declared(program.resolver.index.field_names, unit, {field.name for field in unit.facts.fields})


def add_fields(program: Program, unit: Unit) -> None:
    """An assignment to what an ancestor has makes no field of its own."""
    resolver = program.resolver
    for position, field in enumerate(unit.facts.fields):
        id, cls = unit.field_ids[position], resolver.whole(Body(unit, field.scope))
        if not field.is_declared:
            if (meant := field_of(resolver, cls, field.name)) and meant.id == id:
                add_field(program, unit, position)
            continue
        add_field(program, unit, position)
        if field.kind == "property" or unit.semantics.untyped_parameters:  # Elsewhere a field only hides.
            bases = (base.body for base, _ in resolver.bases(cls) if isinstance(base, Instance))
            for replaced in filter(None, (field_of(resolver, base, field.name) for base in bases)):
                if replaced.id != id:
                    program.graph.add_edge(id, "OVERRIDES", replaced.id, line=field.line)


class FieldLinker:
    """It serves one file. The linker of references hands it each name that is read, with its meanings."""

    def __init__(self, program: Program, unit: Unit) -> None:
        self._program = program
        self._resolver = program.resolver
        self._unit = unit
        self._facts = unit.facts
        self._unresolved: dict[tuple[str, str], tuple[int, str]] = {}  # By name and source.
        self._is_field_name = cache(
            DeclaredNames(program, unit, self._resolver.index.field_names).__contains__
        )

    def unresolved(self) -> list[Unresolved]:
        return [
            Unresolved(name, f"{source} {line}:{reason}")
            for (name, source), (line, reason) in self._unresolved.items()
        ]

    def link_writes(self) -> None:
        for access in self._facts.accesses:
            self._access(access)
        for initializer in self._facts.initializers:
            self._initializer(initializer)

    def link(
        self,
        named: ex.Name | ex.Attr,
        meanings: list[Meaning],
        at: At,
        lines: Sequence[int],
        is_sure: bool,
        mode: Mode = "read",
    ) -> None:
        slots = [meaning.slot for meaning in meanings if isinstance(meaning, Member)]
        fields = [field for slot in slots if (field := field_of_slot(self._resolver, slot))]
        if mode != "read":
            fields += (
                FieldSymbol(slot.unit.symbol_ids[slot.binding.definition], "method")
                for slot in slots
                if slot.definition and "property" in slot.definition.traits
            )
        if fields:
            self._add(fields, mode, at, lines, is_sure and not _has_unknown(meanings))
        if isinstance(named, ex.Name):
            return
        if not slots:
            self._by_receiver(named, at, lines, mode, is_inherited=bool(meanings))
        elif (not is_sure or _has_unknown(meanings)) and self._is_field_name(named.name):
            self._note_unresolved(named.name, at, lines, "receiver guessed")

    def link_callee(self, site: Site) -> None:
        """A field that holds a function, or an accessor that no source declares."""
        callee, semantics = site.call.callee, self._unit.semantics
        if isinstance(callee, ex.Name) and semantics.untyped_parameters:  # Such languages write `self.f()`.
            return
        if not isinstance(callee, ex.Name | ex.Attr) or site.call.form == "annotation":
            return
        name, lines = semantics.field_name(ex.last_name(callee)), [site.call.line]
        if not (semantics.separate_methods and semantics.calls_skip_variables) and self._is_field_name(name):
            before = self._resolver.memory.guesses
            meanings = self._resolver.meanings(callee, site.at, "call")
            slots = [meaning.slot for meaning in meanings if isinstance(meaning, Member)]
            fields = [field for slot in slots if (field := field_of_slot(self._resolver, slot))]
            mode: Mode = "write" if ex.last_name(callee).endswith("=") else "read"
            self._add(fields, mode, site.at, lines, self._resolver.memory.guesses == before)
            if mode == "write" and not slots:  # Its unresolved call has the setter's name, not the field's.
                self._note_unresolved(name, site.at, lines, "unknown receiver")
        if semantics.accessed_field(name) and not self._resolver.callees(site).functions:
            member = callee if isinstance(callee, ex.Attr) else ex.Attr(ex.SELF, name)
            self._by_receiver(member, site.at, lines, "read", is_inherited=True)

    def _access(self, access: Access) -> None:
        at, before = At(self._unit, access.scope, access.line), self._resolver.memory.guesses
        meanings = self._resolver.meanings(access.target, at)
        line = self._facts.line_of(ex.last_name(access.target), access.line)
        self.link(access.target, meanings, at, [line], self._resolver.memory.guesses == before, access.mode)

    def _initializer(self, initializer: Initializer) -> None:
        """A keyword that a constructor takes for itself sets no field, unless it also declares one."""
        names = [(name, line) for name, line in initializer.names if self._is_field_name(name)]
        if not names:
            return
        made, at = initializer.made, At(self._unit, initializer.scope, initializer.names[0][1])
        taken: set[str] = set()
        is_literal = not isinstance(made, ex.Result)
        if isinstance(made, ex.Result):
            functions = self._resolver.callees(Site(self._unit, made.call)).functions
            taken = {p.name.lstrip("$") for function in functions for p in function.body.facts.parameters}
        before = self._resolver.memory.guesses
        owners = self._resolver.concrete(self._resolver.evaluate(made, at))
        is_sure = self._resolver.memory.guesses == before
        for name, line in names:
            fields = self._fields_of(owners, name)
            if not fields and (not owners or (is_literal and any(isinstance(o, Instance) for o in owners))):
                self._note_unresolved(name, at, [line], "type of literal not resolved")
            fields = [f for f in fields if f.is_promoted or (f.is_declared and name not in taken)]
            self._add(fields, "write", at, [line], is_sure)

    def _by_receiver(
        self, member: ex.Attr, at: At, lines: Sequence[int], mode: Mode, is_inherited: bool
    ) -> None:
        """For a name that the workspace does not bind. It may be that of an accessor which a compiler writes.

        With `is_inherited`, something outside the workspace may account for it.
        """
        name = self._unit.semantics.field_name(member.name)
        if not self._is_field_name(name):
            name, mode = self._unit.semantics.accessed_field(name) or ("", mode)
            if not (name and self._is_field_name(name)):
                return
        before = self._resolver.memory.guesses
        owners = self._resolver.concrete(self._resolver.evaluate(member.base, at))
        is_sure = self._resolver.memory.guesses == before
        fields = self._fields_of(owners, name)
        self._add(fields, mode, at, lines, is_sure)
        if not owners or not is_sure:
            self._note_unresolved(name, at, lines, "receiver guessed" if owners else "unknown receiver")
        elif _has_unknown(owners):
            self._note_unresolved(name, at, lines, "receiver made outside the workspace")
        elif not fields and (not is_inherited or self._subclass_has(owners, name)):
            self._note_unresolved(name, at, lines, "member not resolved")

    def _fields_of(self, owners: Values, name: str) -> list[FieldSymbol]:
        classes = (owner.body for owner in owners if isinstance(owner, Instance | Class))
        return [field for cls in classes if (field := field_of(self._resolver, cls, name))]

    def _subclass_has(self, owners: Values, name: str) -> bool:
        """A test of the receiver's type may have narrowed it."""
        classes = (owner.body for owner in owners if isinstance(owner, Instance))
        subclasses = (subclass for cls in classes for subclass in self._resolver.subclasses(cls))
        return any(any(own_fields(self._resolver, subclass, name)) for subclass in subclasses)

    def _add(
        self, fields: list[FieldSymbol], mode: Mode, at: At, lines: Sequence[int], is_sure: bool
    ) -> None:
        targets = {field.id: field.kind for field in fields}
        confidence: Confidence = "exact" if is_sure and len(targets) == 1 else "inferred"
        if not is_sure and len(targets) > 1:
            confidence = "ambiguous"
        for id, kind in targets.items():
            for type in ("REFERENCES",) if kind == "enum_member" else _EDGES[mode]:
                self._program.graph.add_use(self._program.actor(at), type, id, confidence, lines)

    def _note_unresolved(self, name: str, at: At, lines: Sequence[int], reason: str) -> None:
        key, place = (name, self._program.actor(at)), (min(lines), reason)
        self._unresolved[key] = min(place, self._unresolved.get(key, place))


def _has_unknown(meanings: Sequence[Meaning]) -> bool:
    return any(isinstance(meaning, External) and not meaning.known for meaning in meanings)
