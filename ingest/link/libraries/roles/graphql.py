"""The roles by which a GraphQL server is given its resolvers."""

from typing import ClassVar

from ingest.link.libraries.row import Argument, Row


class Resolves(Row, frozen=True):
    """A function gives the value of one field."""

    role: ClassVar[str] = "resolves"

    type: str = ""  # Without it: `type_name`, or else the type that the function's class stands for.
    type_name: Argument | None = None
    field: Argument | None = None  # Without it, the function's own name.
    handler: Argument | None = None  # Of a call.


class ResolvesType(Row, frozen=True):
    """A class stands for a type."""

    role: ClassVar[str] = "resolves_type"

    type: str = ""
    type_name: Argument | None = None
    cls: Argument | None = None  # Of a call.
    all_methods: bool = False  # Each public method is a resolver, with no mark of its own.
