"""Where a language steps into the resolver's work."""

from typing import Any, Generic, TypeVar, cast

from graph_model.expressions import Operation
from ingest.resolve.rules import Rules
from ingest.resolve.units import At, Body, Site, Slot, Unit
from ingest.resolve.values import Meaning, Value, Values

R = TypeVar("R")  # The resolver, which imports this module.


class Hooks(Rules, Generic[R]):
    def injected(self, resolver: R, body: Body, position: int) -> Body | None:
        """The function whose result a framework passes for a parameter."""
        return None

    def slots_behind(self, resolver: R, operation: Operation, at: At) -> list[Slot]:
        """The slots whose value an operator gives."""
        return []

    def special_member(self, resolver: R, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        """A member that the general rules would get wrong or miss in `unit`; None leaves it to them."""
        return None

    def special_result(self, resolver: R, site: Site, callee: Value) -> Values | None:
        """What a call returns, where the general rules cannot tell; None leaves it to them."""
        return None

    def special_operation(self, resolver: R, operation: Operation, at: At) -> Values:
        """What an operator that only this language has gives."""
        return ()


def hooks_of(unit: Unit) -> Hooks[Any]:
    return cast("Hooks[Any]", unit.semantics)
