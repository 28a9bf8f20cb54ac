"""What files say of a database: changes to its schema, models, and the uses of tables and columns."""

from typing import Literal

import msgspec

from graph_model.graph import Confidence
from graph_model.place import Place


class Column(msgspec.Struct, frozen=True):
    """None and the empty text stand for what is not said."""

    name: str
    place: Place
    type: str = ""
    nullable: bool | None = None
    has_default: bool | None = None  # Also when the database numbers or computes it.
    field: str = ""  # The model's name for it.

    @property
    def is_required(self) -> bool | None:
        if self.nullable or self.has_default:
            return False
        return None if self.nullable is None or self.has_default is None else True


Action = Literal["create", "drop", "rename", "add", "alter", "remove", "rename_column", "obscure", "unread"]


class Change(msgspec.Struct, frozen=True):
    """One step of a migration. After `obscure`, the table may have columns that kg does not know.

    `unread` is a statement that may have done anything to its table, or with no name to any.
    """

    action: Action
    table: str
    place: Place
    columns: tuple[Column, ...] = ()
    to: str = ""  # The new name of the table or of the one column.
    alias: str = ""  # What later changes may call the table. Django's name the model, whatever its table.


class Migration(msgspec.Struct, frozen=True):
    """The changes in one file."""

    file: str
    changes: tuple[Change, ...]
    revision: str = ""  # Alembic's files are ordered by these two, and not by their names.
    parents: tuple[str, ...] = ()
    includes_until: int = 0  # Of a dump of the schema: the version of the last migration that it reflects.


class TableUse(msgspec.Struct, frozen=True):
    name: str
    writes: bool
    is_whole: bool = False
    inserts: bool = False  # It adds rows, and names every column that it gives a value.


class ColumnUse(msgspec.Struct, frozen=True):
    name: str  # Or `*`.
    writes: bool
    line: int
    # The tables that it may be of, for each query around it from the innermost. The schema decides.
    scopes: tuple[tuple[str, ...], ...] = ()
    is_sure: bool = True


class Query(msgspec.Struct, frozen=True):
    source: str
    place: Place
    tables: tuple[TableUse, ...]
    columns: tuple[ColumnUse, ...]
    must_exist: bool = False  # It is a finding if no migration makes a table.


class Statements(msgspec.Struct, frozen=True):
    """Those of one file."""

    queries: tuple[Query, ...]
    migration: Migration


class Model(msgspec.Struct, frozen=True):
    key: str  # The id of its class, or `prisma NAME`.
    table: str
    place: Place
    source: str
    columns: tuple[Column, ...] = ()
    class_name: str = ""
    symbols: tuple[tuple[str, str], ...] = ()  # The name and the id of each field that has a symbol.
    is_fallback: bool = False  # It gives way to another file's model of the same class.


class ModelUse(msgspec.Struct, frozen=True):
    key: str  # It may turn out to be no model's.
    writes: bool
    source: str
    place: Place
    confidence: Confidence
    is_whole: bool = True
    fields: tuple[ColumnUse, ...] = ()
