"""What one file says about a GraphQL API."""

import re

import msgspec

from graph_model.place import Place

ROOTS = ("Query", "Mutation", "Subscription")


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """A field, the spread of a fragment, or what is selected on a type."""

    field: str = ""
    spread: str = ""
    on: str = ""
    inner: "tuple[Selection, ...]" = ()


class Definition(msgspec.Struct, frozen=True):
    name: str  # Empty for an operation that has none.
    selection: Selection  # On a root type, for an operation.
    line: int
    is_fragment: bool = False


class SchemaField(msgspec.Struct, frozen=True):
    type: str
    name: str
    returns: str
    line: int


class Document(msgspec.Struct, frozen=True):
    place: Place
    source: str  # The id of the symbol or the file that has it.
    definitions: tuple[Definition, ...] = ()
    fields: tuple[SchemaField, ...] = ()
    fault: str = ""  # Why it could not be parsed.


class OperationUse(msgspec.Struct, frozen=True):
    """Code hands a document to a client, or calls what was generated from an operation."""

    source: str
    place: Place
    operation: str = ""
    document: Place | None = None
    file_name: str = ""  # Of a document that is imported.


class FieldResolver(msgspec.Struct, frozen=True):
    type: str
    field: str
    source: str
    place: Place
    project: str
    returns: str = ""  # The name of the field's type, where the code says.
    needs_schema: bool = False  # Only its name suggests that it is one.


def key_of(name: str) -> str:
    """Servers change the case of names, and classes often add a suffix to that of their type."""
    return name.replace("_", "").lower()


def type_key(name: str) -> str:
    return re.sub(r"(?<=.)(type|node|object|dto|model|entity)$", "", key_of(name))
