"""Finding a name: in the scopes around it, in the spaces that files share, and in what they open."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal

from graph_model.expressions import Expr
from ingest.resolve.index import Index
from ingest.resolve.memory import Memory
from ingest.resolve.modules import ALL_NAMES, Outside, shared_key
from ingest.resolve.reads import presence_key
from ingest.resolve.units import END, At, Body, Slot, Unit
from ingest.resolve.values import External, Meaning, Member, Space, TypeVariable, Value, Values

Want = Literal["value", "call", "type"]


class Names(ABC):
    """It serves one update. What must last longer is in the index."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.memory = Memory(index.reads, is_shared=True)
        self._space_tables: dict[Space, dict[str, list[Slot]]] = {}

    def give_spaces(self, unit: Unit) -> None:
        for index, scope in enumerate(unit.scopes):
            if scope.kind in ("file", "namespace"):
                space = self.space_of(Body(unit, index))
                self.index.spaces.give(_name_of(space), unit, index or unit.facts.exports)

    def unit_of(self, file: str) -> Unit | None:
        self.index.reads.note(presence_key(file))
        return self.index.units.get(file)

    def body_of(self, key: str) -> Body:
        unit = self.index.units[key.partition("\0")[0]]
        return Body(unit, unit.scope_names.index(key))

    @abstractmethod
    def evaluate(self, expression: Expr, at: At, want: Want = "value") -> Values: ...

    @abstractmethod
    def member(self, value: Value, name: str, unit: Unit, want: Want = "value") -> list[Meaning]: ...

    @abstractmethod
    def implicit_member(self, body: Body, name: str, want: Want) -> list[Meaning]: ...

    @abstractmethod
    def extension_members(self, type_name: str | None, name: str, unit: Unit) -> list[Meaning]: ...

    def space_of(self, body: Body) -> Space:
        modules = body.unit.modules
        return Space(modules.space_of(body.unit, body.facts.name), modules)

    def bodies_of(self, space: Space) -> list[Body]:
        return [row.body for row in self.index.spaces.get(_name_of(space))]

    def module(self, unit: Unit, spec: str) -> Values:
        return _located(unit.modules.resolve(unit, spec), unit)

    def lookup(self, name: str, at: At, want: Want = "value") -> list[Meaning]:
        unit, index, line, header = at.unit, at.scope, at.line, at.header
        semantics, scopes = unit.semantics, unit.unnoted.scopes
        unit.note(unit.heads[index])
        in_class_body = True
        while index >= 0:
            scope = scopes[index]
            if header:
                header = False
            elif scope.kind in ("function", "block"):
                slots = unit.slots(index, name)
                if slots and (slots := fitting(slots, want)) and not _passed_over(slots[0], want):
                    return [Member(slot) for slot in reaching(slots, line)]
            elif scope.kind in ("class", "extension"):
                if semantics.implicit_members:
                    if found := self.implicit_member(Body(unit, index), name, want):
                        return found
                elif in_class_body and semantics.redefinition:
                    slots = [slot for slot in unit.slots(index, name) if slot.binding.origin == index]
                    if slots:
                        unit.note_layout(index)
                    if slots := [slot for slot in slots if slot.binding.line < line]:
                        return [Member(slot) for slot in reaching(slots, line)]
            elif found := self._top_level(Body(unit, index), name, line, want):
                return found
            for position, parameter in enumerate(scope.type_parameters) if scope.type_parameters else ():
                if parameter.name == name:
                    return [TypeVariable(Body(unit, index), position)]
            if scope.opens and (found := self._opened(Body(unit, index), name, unit, want, set())):
                if want == "call" and semantics.overloads and scope.kind in ("function", "block"):
                    # The arguments may suit only a function of that name further out.
                    outer = self.lookup(name, At(unit, scope.parent, line), want)
                    return found + [meaning for meaning in outer if isinstance(meaning, Member)]
                return found
            if scope.kind == "function" and not (at.header and index == at.scope):
                in_class_body = False
                if scope.definition >= 0:
                    line = END
            index = scope.parent
        return self._distant(name, at, want)

    def _top_level(self, body: Body, name: str, line: int, want: Want) -> list[Meaning]:
        unit = body.unit
        own = fitting(unit.slots(body.scope, name), want)
        if own and unit.semantics.redefinition:
            return [Member(slot) for slot in reaching(own, line)]
        space = self.space_of(body)
        # A file's imports come before the names of its package, but overloads from both count.
        if space.key == unit.file or (own and not (unit.semantics.overloads and own[0].is_function)):
            return [Member(slot) for slot in own]
        shared = self._shared(space, name, unit, want)
        return [Member(slot) for slot in dict.fromkeys((*own, *shared))]

    def _distant(self, name: str, at: At, want: Want) -> list[Meaning]:
        """A name that no scope around it has: one of an enclosing space, or one from outside."""
        unit = at.unit
        around = [Body(unit, index) for index in unit.enclosing(at.scope)]
        for body in around:
            if body.facts.kind in ("file", "namespace"):
                own = self.space_of(body).key
                for key in (own, *unit.modules.enclosing(unit, own)):
                    if key != unit.file and (
                        found := self.in_space(Space(key, unit.modules), name, unit, want)
                    ):
                        return found
        builtins = unit.semantics.builtins
        if builtins is None or name in builtins:
            return [External(name)]
        outside = [
            value for body in around for value in self._opens(body) if isinstance(value, External)
        ]  # fmt: skip
        return [External(f"{outside[-1].path}.{name}")] if outside else []

    def in_space(
        self, space: Space, name: str, unit: Unit, want: Want = "value", seen: set[Space] | None = None
    ) -> list[Meaning]:
        if slots := self._shared(space, name, unit, want):
            if slots[0].unit.semantics.redefinition:
                slots = reaching(slots, END)
            return [Member(slot) for slot in slots]
        if child := _located(space.modules.child(space.key, name), space):
            return list(child)
        seen = set() if seen is None else seen
        if space.modules.reexports_opens and space not in seen:
            seen.add(space)
            for body in self.bodies_of(space):
                if body.facts.opens and (found := self._opened(body, name, unit, want, seen)):
                    return found
        return []

    def shared_slots(self, space: Space, name: str) -> list[Slot]:
        self.index.reads.note(shared_key(space.key, name))
        return self._table_of(space).get(name, [])

    def shared_names(self, space: Space) -> Sequence[str]:
        self.index.reads.note(shared_key(space.key, ALL_NAMES))
        return list(self._table_of(space))

    def _table_of(self, space: Space) -> dict[str, list[Slot]]:
        """A reader depends on the names that it asks for, and not on which files the space has."""
        table = self._space_tables.get(space)
        if table is None:
            table = self._space_tables[space] = {}
            with self.index.reads.collected(set()):
                for body in self.bodies_of(space):
                    for name, slots in body.unit.tables.get(body.scope, {}).items():
                        table.setdefault(name, []).extend(filter(space.modules.is_shared, slots))
        return table

    def _shared(self, space: Space, name: str, unit: Unit, want: Want) -> list[Slot]:
        slots = fitting(self.shared_slots(space, name), want)
        return space.modules.choose(unit, slots) if slots else slots

    def _opened(self, body: Body, name: str, unit: Unit, want: Want, seen: set[Space]) -> list[Meaning]:
        for opened in reversed(self._opens(body)):
            if isinstance(opened, Space):
                found = self.in_space(opened, name, unit, want, seen)
            elif isinstance(opened, External):
                is_receiver = unit.semantics.extension_methods and opened.path.endswith("()")
                found = self.extension_members(opened.name, name, unit) if is_receiver else []
            else:
                found = self.member(opened, name, unit, want)
            found = [meaning for meaning in found if not isinstance(meaning, External)]
            if found:
                return found
        return []

    def _opens(self, body: Body) -> Values:
        if not body.facts.opens:
            return ()
        at = At(body.unit, body.scope, END)
        return self.memory.recall(
            ("opens", body),
            lambda: tuple(value for opened in body.facts.opens for value in self.evaluate(opened, at)),
            (),
        )


def _name_of(space: Space) -> str:
    return f"{space.modules.name}\0{space.key}"


def reaching(slots: list[Slot], line: int) -> list[Slot]:
    """The bindings whose value a name can hold on a line: back to the last one that is sure to have run."""
    if len(slots) == 1:
        return slots
    if line != END:
        slots[0].unit.note_layout(slots[0].binding.scope)
    found = []
    for slot in reversed(slots):
        binding = slot.binding
        if binding.line < line or binding.origin != binding.scope:
            found.append(slot)
            if binding.origin == binding.scope and (not binding.until or line <= binding.until):
                break
    # A declared type outlasts the assignments after it.
    declared = [slot for slot in slots if slot.binding.type is not None and slot.binding.line < line]
    if declared and declared[-1] not in found and not slots[0].unit.semantics.redefinition:
        found.append(declared[-1])
    return found[::-1] or slots


def fitting(slots: list[Slot], want: Want) -> list[Slot]:
    if not slots:
        return slots
    if len(slots) > 1 and slots[0].unit.semantics.separate_types:
        slots = [
            slot for slot in slots if _is_only_type(slot) == (want == "type") or _is_class(slot)
        ] or slots
    if want == "type":
        return [slot for slot in slots if slot.position < 0 and not slot.is_function and _may_be_type(slot)]
    if not slots[0].unit.semantics.separate_methods:
        return slots
    return [slot for slot in slots if slot.is_function == (want == "call")] or slots


def _is_only_type(slot: Slot) -> bool:
    return (definition := slot.definition) is not None and definition.kind in ("interface", "type")


def _is_class(slot: Slot) -> bool:
    return (definition := slot.definition) is not None and definition.kind == "class"


def _passed_over(local: Slot, want: Want) -> bool:
    return want == "call" and local.unit.semantics.calls_skip_variables and not local.is_function


def _may_be_type(slot: Slot) -> bool:
    binding, semantics = slot.binding, slot.unit.semantics
    # What a method assigns to a member must not hide the type that the member is named for.
    is_assigned = (
        semantics.implicit_members
        and binding.definition < 0
        and binding.origin != binding.scope
        and slot.unit.scope(binding.scope).kind == "class"
    )
    return (binding.type is None and not is_assigned) or semantics.redefinition


def _located(found: str | Outside | None, holder: Unit | Space) -> Values:
    if found is None:
        return ()
    return (External(found.path),) if isinstance(found, Outside) else (Space(found, holder.modules),)
