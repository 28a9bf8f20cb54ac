"""The roles of an object-relational mapper."""

from typing import ClassVar, Literal

from ingest.link.libraries.row import Argument, Row

Naming = Literal["", "same", "snake", "snake_plural", "app_prefix"]


class MapsTable(Row, frozen=True):
    """A class with this base or decorator is a model, and so is one that this call is given."""

    role: ClassVar[str] = "maps_table"

    table: Argument | None = None
    field: str = (
        ""  # The constant, method or class-level call that names the table. `Meta.x` is in an inner class.
    )
    naming: Naming = ""  # How the class's name gives the table's. Without one, a table must be named.
    unless: str | tuple[str, ...] = ()  # Fields that are true in a class with no table of its own.
    inherited: bool = False  # A model's subclass shares its table.


class UsesModel(Row, frozen=True):
    """A session's call, which is given a model or an instance of one, here or earlier in its chain."""

    role: ClassVar[str] = "uses_model"

    model: Argument = 0
    writes: bool = False
