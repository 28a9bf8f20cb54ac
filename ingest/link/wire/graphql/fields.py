"""How servers name the types and fields of a schema after their code."""

import re
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.wire.graphql.model import ROOTS
from ingest.resolve.units import Body, Unit

# Root types are often put together from parts. `UserSubscription` is more likely something that is paid for.
_ROOT_NAMES = (
    re.compile(r"(root_?)?query_?(type|root)?|\w*queries|\w+query", re.IGNORECASE),
    re.compile(r"(root_?)?mutation_?(type|root)?|\w*mutations|\w+mutation", re.IGNORECASE),
    re.compile(r"(root_?)?subscription_?(type|root)?|\w*subscriptions", re.IGNORECASE),
)


class Field(NamedTuple):
    type: str
    name: str
    handler: Body
    returns: str = ""
    needs_schema: bool = False


def camel_case(name: str) -> str:
    joined = re.sub(r"(?<=[^\W_])_(\w)", lambda letter: letter[1].upper(), name.rstrip("?!_"))
    return joined[:1].lower() + joined[1:]


def type_of_class(name: str) -> str:
    root = next((root for root, names in zip(ROOTS, _ROOT_NAMES, strict=True) if names.fullmatch(name)), None)
    joined = camel_case(name.removesuffix("Type"))
    return root or joined[:1].upper() + joined[1:]


def type_named(expression: Expr | None, unit: Unit) -> str:
    """The `Book` of `List<Book>`, `[Book]`, `() => Book`, `list_of(:book)` and their like."""
    match expression:
        case ex.Typed(type, arguments):
            return type_named(arguments[-1] if arguments else type, unit)
        case ex.Items(items) | ex.Choice(items, _):
            return type_named(items[0], unit) if items else ""
        case ex.Defined(scope):
            return next((type_named(result, unit) for _, result in unit.scopes[scope].results), "")
        case ex.Result(call):
            given = unit.facts.calls[call]
            return type_named(given.arguments[0], unit) if given.arguments else ""
        case ex.Attr(base, "connection_type"):
            return type_named(base, unit)
        case ex.Text(value):
            return value.rpartition(".")[2]
    return ex.last_name(expression or ex.OPAQUE)
