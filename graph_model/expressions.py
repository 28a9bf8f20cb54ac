"""Expressions in a form that all languages share. They keep what linking needs, and nothing else."""

from __future__ import annotations

from typing import Literal, final

import msgspec


class _Expression(msgspec.Struct, frozen=True, array_like=True, tag_field="form", gc=False):
    """The forms are final, so hot code asks `type(x) is Name`. `isinstance` takes six times as long."""


@final
class Name(_Expression, frozen=True):
    id: str


@final
class Attr(_Expression, frozen=True):
    """`a.b`, `a::b` or `a->b`."""

    base: Expr
    name: str


@final
class Index(_Expression, frozen=True):
    """`a[b]`, and one position of an unpacked tuple."""

    base: Expr
    key: Expr


@final
class Result(_Expression, frozen=True):
    """What one of the file's calls returns."""

    call: int


@final
class Defined(_Expression, frozen=True):
    """The function, class or namespace that one of the file's scopes defines."""

    scope: int


@final
class Module(_Expression, frozen=True):
    """The module with this name, as the language's module system reads it."""

    spec: str


@final
class Receiver(_Expression, frozen=True):
    """`self` or `this`; its class; or `super`."""

    view: Literal["instance", "class", "super"] = "instance"


@final
class Typed(_Expression, frozen=True):
    """Some value of a type. Each argument is again a value: `list[Cart]` holds `Typed(Name("Cart"))`."""

    type: Expr
    arguments: tuple[Expr, ...] = ()


@final
class Signature(_Expression, frozen=True):
    """Some function that takes and returns such values."""

    parameters: tuple[Expr, ...]
    returns: Expr


@final
class Element(_Expression, frozen=True):
    """What a loop over a collection gets."""

    of: Expr


@final
class Text(_Expression, frozen=True):
    value: str


@final
class Scalar(_Expression, frozen=True):
    value: str  # "true", "false", "null", or a number as written.


@final
class Concat(_Expression, frozen=True):
    """`a + b`, or a text with interpolations."""

    parts: tuple[Expr, ...]


@final
class Choice(_Expression, frozen=True):
    """One of several values. With `fallback`, each stands in for the one before: `a or b`, `a ?? b`."""

    options: tuple[Expr, ...]
    fallback: bool = False


@final
class Items(_Expression, frozen=True):
    """A list, set or tuple."""

    items: tuple[Expr, ...]


@final
class Entries(_Expression, frozen=True):
    """A map or an object literal. The key of a spread is SPREAD, and a computed key is empty."""

    entries: tuple[tuple[str, Expr], ...]


@final
class Operation(_Expression, frozen=True):
    """Conditions use "not", "and", "==" and "!="; other operators are kept as written."""

    operator: str
    operands: tuple[Expr, ...]


@final
class Opaque(_Expression, frozen=True):
    """Anything else."""


Expr = (
    Name | Attr | Index | Result | Defined | Module | Receiver | Typed | Signature | Element
    | Text | Scalar | Concat | Choice | Items | Entries | Operation | Opaque
)  # fmt: skip

OPAQUE = Opaque()
NULL = Scalar("null")
SELF = Receiver()
SPREAD = "..."


def dotted(first: str, *rest: str) -> Expr:
    found: Expr = Name(first)
    for name in rest:
        found = Attr(found, name)
    return found


_LEAVES = frozenset({Name, Text, Scalar, Result, Defined, Opaque, Receiver, Module})


def last_name(expression: Expr) -> str:
    """The `c` of `a.b.c`; empty for what has no name."""
    if type(expression) is Attr:
        return expression.name
    if type(expression) is Name:
        return expression.id
    return last_name(expression.type) if type(expression) is Typed else ""


def inner_expressions(expression: Expr) -> tuple[Expr, ...]:
    """Those that it is directly made of."""
    if type(expression) in _LEAVES:
        return ()
    match expression:
        case Attr(base, _) | Element(base):
            return (base,)
        case Index(base, key):
            return base, key
        case Typed(named, arguments):
            return named, *arguments
        case Signature(parameters, returns):
            return *parameters, returns
        case Concat(parts) | Choice(parts, _) | Items(parts) | Operation(_, parts):
            return parts
        case Entries(entries):
            return tuple(value for _, value in entries)
    return ()
