"""A source file, and handles on its parts. Reading through them notes the key of what is read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

import msgspec

from graph_model.code import Binding, Call, Definition, FileFacts, Scope
from graph_model.expressions import Defined, Expr
from graph_model.ids import field_ids, file_id, symbol_id, symbol_ids
from graph_model.place import Place
from ingest.resolve.reads import Key, Reads, key_of
from ingest.resolve.rules import Rules

if TYPE_CHECKING:
    from ingest.resolve.module_answers import Modules

END = 1 << 30  # A line after all others: what a name means once its scope has run.
# The parts of a scope that have a key of their own, beside its head and each of its names.
RESULTS, METHODS, CONSTRUCTORS, LAYOUT = (b"\0" + part for part in (b"r", b"m", b"c", b"l"))
PLACEMENT = b"\0p"  # Of a file.
_NONE: dict[str, list[Slot]] = {}


class Placement(NamedTuple):
    """What a module system needs of every file. Few edits change it, and it is kept without the facts."""

    package: str  # The name of its first scope.
    namespaces: tuple[str, ...]
    is_script: bool
    has_entry: bool  # The runtime or a framework calls one of its definitions.


class Unit:
    """One source file, with the rules of its language.

    `facts`, `scopes` and `tables` count as reading all of it. `ingest.resolve.interface` says what the other
    keys cover.
    """

    modules: Modules

    def __init__(
        self,
        file: str,
        language: str,
        decode: Callable[[], FileFacts],
        semantics: Rules,
        role: str,
        reads: Reads,
    ) -> None:
        self.file = file
        self.language = language
        self.semantics = semantics
        self.role = role
        self.whole = key_of(file)
        self.note = reads.note
        self._decode = decode

    @cached_property
    def unnoted(self) -> FileFacts:
        """For what a key that was noted covers already. Most updates need those of few files."""
        return self._decode()

    @property
    def facts(self) -> FileFacts:
        self.note(self.whole)
        return self.unnoted

    @property
    def scopes(self) -> list[Scope]:
        return self.facts.scopes

    @property
    def tables(self) -> dict[int, dict[str, list[Slot]]]:
        self.note(self.whole)
        return self.unnoted_tables

    @property
    def placement(self) -> Placement:
        self.note(crc32(PLACEMENT, self.whole))
        return self.unnoted_placement

    @cached_property
    def unnoted_placement(self) -> Placement:
        facts = self.unnoted
        return Placement(
            facts.scopes[0].name if facts.scopes else "",
            tuple(sorted({scope.name for scope in facts.scopes if scope.kind == "namespace"})),
            "entry" in facts.traits,
            any("entry" in definition.traits for definition in facts.definitions),
        )

    @cached_property
    def unnoted_tables(self) -> dict[int, dict[str, list[Slot]]]:
        """The slots of each name in each scope."""
        tables: dict[int, dict[str, list[Slot]]] = {}
        for index, scope in enumerate(self.unnoted.scopes):
            for position, parameter in enumerate(scope.parameters):
                slot = Slot(self, Binding(parameter.name, index, index, 0, type=parameter.type), position)
                tables.setdefault(index, {}).setdefault(parameter.name, []).append(slot)
        for binding in self.unnoted.bindings:
            tables.setdefault(binding.scope, {}).setdefault(binding.name, []).append(Slot(self, binding))
        return tables

    @cached_property
    def id(self) -> str:
        return file_id(self.file)

    @cached_property
    def own_symbol_ids(self) -> list[str]:
        return symbol_ids(self.file, self.unnoted.definitions)

    @cached_property
    def symbol_ids(self) -> list[str]:
        """Of each definition. A signature whose body is in the same file has that body's."""
        ids = zip(self.own_symbol_ids, self.unnoted.definitions, strict=True)
        return [id or symbol_id(self.file, definition.qualified_name) for id, definition in ids]

    @cached_property
    def field_ids(self) -> list[str]:
        return field_ids(self.file, self.unnoted.fields, self.unnoted.definitions)

    @cached_property
    def _field_positions(self) -> dict[tuple[int, str], int]:
        return {(field.scope, field.name): position for position, field in enumerate(self.unnoted.fields)}

    @cached_property
    def scope_names(self) -> list[str]:
        """Each is unique in the workspace, and survives edits elsewhere in the file."""
        scopes, definitions = self.unnoted.scopes, self.unnoted.definitions
        own = [
            definitions[scope.definition].qualified_name if scope.definition >= 0 else "" for scope in scopes
        ]
        first_inside = {scope.parent: name for scope, name in zip(scopes[::-1], own[::-1], strict=True)}
        names: list[str] = []
        seen: Counter[str] = Counter()
        for index, scope in enumerate(scopes):
            name = f"{self.file}\0{own[index]}"
            if not own[index] and 0 <= scope.parent < index:
                held = first_inside.get(index, "") if scope.kind == "extension" else ""
                name = f"{names[scope.parent]}/{scope.name}{held}"
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name}~{seen[name]}")
        return names

    @cached_property
    def heads(self) -> list[Key]:
        return [key_of(name + "\0") for name in self.scope_names]

    def scope(self, index: int) -> Scope:
        """Its head, which covers the heads of the scopes around it. Its lines and results are not covered."""
        self.note(self.heads[index])
        return self.unnoted.scopes[index]

    def slots(self, scope: int, name: str) -> list[Slot]:
        self.note(crc32(name.encode(), self.heads[scope]))
        return self.unnoted_tables.get(scope, _NONE).get(name, [])

    def field_position(self, scope: int, name: str) -> int | None:
        """The key covers the field's id, its kind and how it is declared."""
        self.note(crc32(name.encode(), self.heads[scope]))
        return self._field_positions.get((scope, name))

    def results(self, scope: int) -> list[tuple[int, Expr]]:
        """What a function returns, each with the scope that it is written in."""
        self.note(crc32(RESULTS, self.heads[scope]))
        return self.unnoted.scopes[scope].results

    def methods(self, scope: int, part: bytes = METHODS) -> list[Body]:
        """The functions that a scope declares, or with CONSTRUCTORS only those."""
        self.note(crc32(part, self.heads[scope]))
        scopes, definitions = self.unnoted.scopes, self.unnoted.definitions
        return [
            Body(self, value.scope)
            for slots in self.unnoted_tables.get(scope, _NONE).values()
            for slot in slots
            if slot.binding.definition >= 0
            and type(value := slot.binding.value) is Defined
            and scopes[value.scope].kind == "function"
            and (part == METHODS or "constructor" in definitions[slot.binding.definition].traits)
        ]

    def note_layout(self, scope: int) -> None:
        """Before the lines of a scope's bindings are compared with another line."""
        holder = self.outermost_function(scope)
        if holder < 0:
            holder = self.outermost_class(scope)
        self.note(self.whole if holder < 0 else crc32(LAYOUT, self.heads[holder]))

    def outermost_class(self, scope: int) -> int:
        scopes, cls = self.unnoted.scopes, -1
        while scope >= 0:
            if scopes[scope].kind == "class":
                cls = scope
            scope = scopes[scope].parent
        return cls

    def outermost_function(self, scope: int) -> int:
        scopes, function = self.unnoted.scopes, -1
        while scope >= 0:
            if scopes[scope].kind == "function":
                function = scope
            scope = scopes[scope].parent
        return function

    def sites(self) -> Iterator[Site]:
        return (Site(self, number) for number in range(len(self.facts.calls)))

    def enclosing(self, scope: int) -> Sequence[int]:
        """A scope, and those around it."""
        if scope >= 0:
            self.note(self.heads[scope])
        scopes, chain = self.unnoted.scopes, []
        while scope >= 0:
            chain.append(scope)
            scope = scopes[scope].parent
        return chain

    def acting_definition(self, scope: int) -> int:
        """The definition that code in a scope acts as; -1 at the top of the file."""
        while scope >= 0:
            holder = self.scope(scope)
            if holder.definition >= 0 and holder.kind != "namespace":
                return holder.definition
            scope = holder.parent
        return -1

    def __repr__(self) -> str:
        return self.file


class Slot:
    """A binding of a name, or a parameter."""

    __slots__ = ("binding", "position", "unit")

    def __init__(self, unit: Unit, binding: Binding, position: int = -1) -> None:
        self.unit = unit
        self.binding = binding
        self.position = position

    @property
    def definition(self) -> Definition | None:
        index = self.binding.definition
        return self.unit.unnoted.definitions[index] if index >= 0 else None

    @property
    def key(self) -> str:
        """What other files know it by. Bindings of one name that are written in one scope share it."""
        return f"{self.unit.scope_names[self.binding.origin]}\0{self.binding.name}\0{self.binding.scope < 0}"

    @property
    def is_function(self) -> bool:
        value = self.binding.value
        if self.binding.definition < 0 or not isinstance(value, Defined):
            return False
        body = Body(self.unit, value.scope)
        return body.facts.kind == "function" and not body.has("property")

    @property
    def at(self) -> At:
        return At(self.unit, self.binding.origin, self.binding.line, self.position >= 0)


class At(msgspec.Struct, frozen=True, gc=False):
    """Where an expression is written."""

    unit: Unit
    scope: int
    line: int
    header: bool = False  # In the scope's signature or bases, where its own names are not yet visible.

    @property
    def place(self) -> Place:
        """Any edit to the file may move it."""
        self.unit.note(self.unit.whole)
        return Place(self.unit.file, self.line)


class Body(msgspec.Struct, frozen=True, gc=False):
    """A scope of some file."""

    unit: Unit
    scope: int

    @property
    def facts(self) -> Scope:
        unit = self.unit
        unit.note(unit.heads[self.scope])
        return unit.unnoted.scopes[self.scope]

    @property
    def definition(self) -> Definition | None:
        index = self.facts.definition
        return self.unit.unnoted.definitions[index] if index >= 0 else None

    @property
    def name(self) -> str:
        return definition.name if (definition := self.definition) else ""

    @property
    def key(self) -> str:
        """What other files know it by."""
        return self.unit.scope_names[self.scope]

    @property
    def header(self) -> At:
        return At(self.unit, self.scope, self.facts.line, True)

    def has(self, trait: str) -> bool:
        index = self.facts.definition
        return index >= 0 and trait in self.unit.unnoted.definitions[index].traits


class Site(msgspec.Struct, frozen=True, gc=False):
    """A call in some file. The key that led to it covers it."""

    unit: Unit
    number: int

    @property
    def call(self) -> Call:
        return self.unit.unnoted.calls[self.number]

    @property
    def key(self) -> str:
        """What other files know it by, until its file is edited."""
        self.unit.note(self.unit.whole)
        return f"{self.unit.file}#call{self.number}"

    @property
    def at(self) -> At:
        call = self.unit.unnoted.calls[self.number]
        return At(self.unit, call.scope, call.line)
