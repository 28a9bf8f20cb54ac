"""Reading the annotations, attributes and decorators on a declaration."""

from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.flow import Flow, constant
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Slot, Unit


class Annotation(NamedTuple):
    flow: Flow
    site: Site

    @property
    def name(self) -> str:
        return ex.last_name(self.site.call.callee).removesuffix("Attribute")

    def argument(self, *keywords: str, positional: bool = True) -> Expr | None:
        """The first of these keywords that it has, or else its first argument."""
        call = self.site.call
        given = [value for keyword in keywords for name, value in call.keywords if name == keyword]
        return next(iter([*given, *call.arguments[: int(positional)]]), None)

    def texts(self, *keywords: str, positional: bool = True) -> list[str]:
        argument = self.argument(*keywords, positional=positional)
        return [] if argument is None else self._texts(argument)

    def text(self, *keywords: str, positional: bool = True) -> str | None:
        return next(iter(self.texts(*keywords, positional=positional)), None)

    def all_texts(self) -> list[str]:
        call = self.site.call
        return [
            text for one in (*call.arguments, *(v for _, v in call.keywords)) for text in self._texts(one)
        ]

    def _texts(self, argument: Expr) -> list[str]:
        items = argument.items if isinstance(argument, ex.Items) else (argument,)
        found = (constant(one) for item in items for one in self.flow.texts(Term(item, self.site.at)))
        return [text for text in found if text is not None]


def annotations(flow: Flow, of: Body | Slot | Unit) -> Iterator[Annotation]:
    """Those that are written as calls. Of a file, all that it has."""
    if isinstance(of, Unit):
        calls = enumerate(of.facts.calls)
        return (Annotation(flow, Site(of, number)) for number, call in calls if call.form == "annotation")
    if isinstance(of, Body):
        written = of.facts.decorators
    elif of.position >= 0:
        written = of.unit.scope(of.binding.scope).parameters[of.position].decorators
    else:
        written = of.binding.decorators
    return (Annotation(flow, Site(of.unit, one.call)) for one in written if isinstance(one, ex.Result))
