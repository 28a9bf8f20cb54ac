"""What an expression can evaluate to. A result is a tuple of possibilities, and empty when unknown."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Literal

import msgspec

from graph_model.code import Binding, Call, Definition, FileFacts, Scope
from graph_model.expressions import Defined, Expr
from graph_model.place import Place

if TYPE_CHECKING:
    from ingest.resolve.modules import ModuleSystem
    from ingest.resolve.semantics import Semantics

END = 1 << 30  # A line after all others: what a name means once its scope has run.
MAX_VALUES = 24


class Unit:
    """One source file, with the rules of its language."""

    modules: ModuleSystem

    def __init__(self, file: str, facts: FileFacts, semantics: Semantics, role: str) -> None:
        self.file = file
        self.facts = facts
        self.scopes = facts.scopes
        self.semantics = semantics
        self.role = role
        self.tables: dict[int, dict[str, list[Slot]]] = {}
        for index, scope in enumerate(facts.scopes):
            for position, parameter in enumerate(scope.parameters):
                binding = Binding(parameter.name, index, index, 0, type=parameter.type)
                self._add(Slot(self, binding, position))
        for binding in facts.bindings:
            self._add(Slot(self, binding))

    def _add(self, slot: Slot) -> None:
        self.tables.setdefault(slot.binding.scope, {}).setdefault(slot.binding.name, []).append(slot)

    def slots(self, scope: int, name: str) -> list[Slot]:
        table = self.tables.get(scope)
        return table.get(name, []) if table else []

    def sites(self) -> Iterator[Site]:
        return (Site(self, number) for number in range(len(self.facts.calls)))

    def acting_definition(self, scope: int) -> int:
        """The definition that code in a scope acts as; -1 at the top of the file."""
        while scope >= 0:
            found = self.scopes[scope]
            if found.definition >= 0 and found.kind != "namespace":
                return found.definition
            scope = found.parent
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
        return self.unit.facts.definitions[index] if index >= 0 else None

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


class At(msgspec.Struct, frozen=True):
    """Where an expression is written."""

    unit: Unit
    scope: int
    line: int
    header: bool = False  # In the scope's signature or bases, where its own names are not yet visible.

    @property
    def place(self) -> Place:
        return Place(self.unit.file, self.line)


class Body(msgspec.Struct, frozen=True, array_like=True):
    """A scope of some file."""

    unit: Unit
    scope: int

    @property
    def facts(self) -> Scope:
        return self.unit.scopes[self.scope]

    @property
    def definition(self) -> Definition | None:
        index = self.unit.scopes[self.scope].definition
        return self.unit.facts.definitions[index] if index >= 0 else None

    @property
    def name(self) -> str:
        return found.name if (found := self.definition) else ""

    @property
    def header(self) -> At:
        return At(self.unit, self.scope, self.facts.line, True)

    def has(self, trait: str) -> bool:
        return (found := self.definition) is not None and trait in found.traits


class Site(msgspec.Struct, frozen=True, array_like=True):
    """A call in some file."""

    unit: Unit
    number: int

    @property
    def call(self) -> Call:
        return self.unit.facts.calls[self.number]

    @property
    def at(self) -> At:
        call = self.unit.facts.calls[self.number]
        return At(self.unit, call.scope, call.line)


class _Value(msgspec.Struct, frozen=True, gc=False):
    pass


# "self" stands for whichever subclass the code runs on; "super" looks past the class itself.
View = Literal["", "self", "super"]


class Space(_Value, frozen=True):
    """A module, package or namespace."""

    key: str
    modules: ModuleSystem


class Class(_Value, frozen=True):
    body: Body
    view: View = ""


class Instance(_Value, frozen=True):
    body: Body
    arguments: tuple[Values, ...] = ()
    view: View = ""


class Function(_Value, frozen=True):
    body: Body
    bound: Substitution = ()
    shift: int = 0  # 1 when the receiver is passed as the first argument.


class External(_Value, frozen=True):
    """Something outside the workspace, named by how it was reached: `flask.Flask().route`.

    A value of an outside type has the path of a call of that type.
    """

    path: str
    arguments: tuple[Values, ...] = ()
    known: bool = True  # False for what an outside function returns, which may be the workspace's own.

    @property
    def name(self) -> str:
        return self.path.removesuffix("()").rpartition(".")[2].rpartition("/")[2]


class TypeVariable(_Value, frozen=True):
    body: Body
    position: int


class Argument(_Value, frozen=True):
    """Whatever is passed to a parameter that has no type."""

    body: Body
    position: int


class Listed(_Value, frozen=True):
    items: tuple[Values, ...]


class Callback(_Value, frozen=True):
    parameters: tuple[Values, ...]
    returns: Values


class Record:
    """An object literal. Its entries are slots, so that they read like any other member."""

    __slots__ = ("at", "spreads", "table")

    def __init__(self, at: At, table: dict[str, list[Slot]], spreads: list[Expr]) -> None:
        self.at = at
        self.table = table
        self.spreads = spreads


Value = Space | Class | Instance | Function | External | TypeVariable | Argument | Listed | Callback | Record
Values = tuple[Value, ...]
# What variables stand for. The key None is the receiver.
Substitution = tuple[tuple[TypeVariable | Argument | None, Values], ...]


class Member(_Value, frozen=True):
    """A slot as seen through a receiver."""

    slot: Slot
    bound: Substitution = ()
    shift: int = 0


Meaning = Member | Value


def union(groups: Iterable[Values]) -> Values:
    found = tuple(chain.from_iterable(groups))
    if len(found) > 1:
        found = tuple(dict.fromkeys(found))
    return found if len(found) <= MAX_VALUES else ()


def substitute(values: Values, bound: Substitution, depth: int = 0) -> Values:
    if not bound or not values:
        return values
    if depth > 4:  # A recursive generic type would grow without end.
        return ()
    return union(_substitute_one(value, bound, depth + 1) for value in values)


def _substitute_one(value: Value, bound: Substitution, depth: int) -> Values:
    def each(groups: tuple[Values, ...]) -> tuple[Values, ...]:
        return tuple(substitute(group, bound, depth) for group in groups)

    if isinstance(value, TypeVariable | Argument):
        return next((given for key, given in bound if key == value), (value,))
    if isinstance(value, Instance):
        if value.view == "self":
            receiver = next((given for key, given in bound if key is None), None)
            if receiver:
                return receiver
        return (Instance(value.body, each(value.arguments), value.view),) if value.arguments else (value,)
    if isinstance(value, External) and value.arguments:
        return (External(value.path, each(value.arguments), value.known),)
    if isinstance(value, Listed):
        return (Listed(each(value.items)),)
    if isinstance(value, Callback):
        return (Callback(each(value.parameters), substitute(value.returns, bound, depth)),)
    return (value,)
