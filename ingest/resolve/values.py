"""What an expression can evaluate to. A result is a tuple of possibilities, and empty when unknown."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Literal, final

import msgspec

from graph_model.expressions import Expr
from ingest.resolve.module_answers import Modules
from ingest.resolve.units import At, Body, Slot

MAX_VALUES = 24


class _Value(msgspec.Struct, frozen=True, gc=False):
    pass


# "self" stands for whichever subclass the code runs on; "super" looks past the class itself.
View = Literal["", "self", "super"]


@final
class Space(_Value, frozen=True):
    """A module, package or namespace."""

    key: str
    modules: Modules


@final
class Class(_Value, frozen=True):
    body: Body
    view: View = ""


@final
class Instance(_Value, frozen=True):
    body: Body
    arguments: tuple[Values, ...] = ()
    view: View = ""


@final
class Function(_Value, frozen=True):
    body: Body
    bound: Substitution = ()
    shift: int = 0  # 1 when the receiver is passed as the first argument.


@final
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


@final
class TypeVariable(_Value, frozen=True):
    body: Body
    position: int


@final
class Argument(_Value, frozen=True):
    """Whatever is passed to a parameter that has no type."""

    body: Body
    position: int


@final
class Listed(_Value, frozen=True):
    items: tuple[Values, ...]


@final
class Callback(_Value, frozen=True):
    parameters: tuple[Values, ...]
    returns: Values


@final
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


@final
class Member(_Value, frozen=True):
    """A slot as seen through a receiver."""

    slot: Slot
    bound: Substitution = ()
    shift: int = 0


Meaning = Member | Value
UNKNOWN = External("?", known=False)


def union(groups: Iterable[Values]) -> Values:
    found = tuple(chain.from_iterable(groups))
    if len(found) > 1:
        found = tuple(dict.fromkeys(found))
    return found if len(found) <= MAX_VALUES else ()


def either(branches: Iterable[Values]) -> Values:
    """A branch of which nothing is known keeps the others from passing for all that it can be."""
    known = tuple(branches)
    values = union(known)
    return (*values, UNKNOWN) if values and not all(known) and UNKNOWN not in values else values


def substitute(values: Values, bound: Substitution, depth: int = 0) -> Values:
    if not bound or not values:
        return values
    if depth > 4:  # A recursive generic type would grow without end.
        return ()
    return union([_substitute_one(value, bound, depth + 1) for value in values])


def _substitute_one(value: Value, bound: Substitution, depth: int) -> Values:
    def each(groups: tuple[Values, ...]) -> tuple[Values, ...]:
        return tuple(substitute(group, bound, depth) for group in groups)

    if type(value) is TypeVariable or type(value) is Argument:
        return next((given for key, given in bound if key == value), (value,))
    if type(value) is Instance:
        if value.view == "self":
            receiver = next((given for key, given in bound if key is None), None)
            if receiver:
                return receiver
        return (Instance(value.body, each(value.arguments), value.view),) if value.arguments else (value,)
    if type(value) is External and value.arguments:
        return (External(value.path, each(value.arguments), value.known),)
    if type(value) is Listed:
        return (Listed(each(value.items)),)
    if type(value) is Callback:
        return (Callback(each(value.parameters), substitute(value.returns, bound, depth)),)
    return (value,)
