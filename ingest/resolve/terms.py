"""An expression in the context of the calls that led to it, and where its value can come from."""

from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.units import At, Body, Site, Slot
from ingest.resolve.values import Function


class Frame(NamedTuple):
    """A call that the value is followed into or out of."""

    site: Site
    function: Function


class Term(NamedTuple):
    """An expression, where it is written, and the calls that led there, the outermost first."""

    expression: Expr
    at: At
    frames: tuple[Frame, ...] = ()
    # It was reached through a field or a global, so a parameter here holds what any caller passes.
    detached: bool = False

    def of(self, expression: Expr) -> "Term":
        return Term(expression, self.at, self.frames, self.detached)

    @property
    def site(self) -> Site | None:
        expression = self.expression
        return Site(self.at.unit, expression.call) if type(expression) is ex.Result else None


class Param(NamedTuple):
    """A parameter of the function that the question started in. Only its callers know the value."""

    body: Body
    position: int


# A Slot is one whose value comes from outside the code, such as a field that a framework fills.
Origin = Term | Param | Slot
