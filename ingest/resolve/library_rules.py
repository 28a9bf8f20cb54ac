"""What the resolver asks of the rows that describe libraries."""

from typing import NamedTuple, Protocol

from graph_model.expressions import Expr
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import Value, Values


class Lookup(NamedTuple):
    """An expression that reads the environment."""

    name: Expr
    default: Expr | None
    required: bool
    relaxed: bool


class SettingRead(NamedTuple):
    """An expression that reads a framework's settings."""

    key: str
    definitions: list[Term]  # What the code that fills the settings gives it.
    searches: list[Term]  # Expressions that give it too, if they can be followed.


class LibraryRules(Protocol):
    def lookup(self, expression: Expr, at: At) -> Lookup | None: ...

    def holds_variables(self, value: Value, unit: Unit) -> bool: ...

    def is_described(self, site: Site) -> bool:
        """Whether kg.toml says that a call of the workspace's own code reads a variable."""

    def setting(self, expression: Expr, at: At) -> SettingRead | None: ...

    def instance(self, site: Site, callee: Value) -> Values | None:
        """What a container gives when it is asked for a type."""
