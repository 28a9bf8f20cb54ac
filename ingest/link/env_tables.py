"""The variables that a loop reads, when it goes over a table of their names and defaults."""

from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.flow import Flow
from ingest.resolve.terms import Term
from ingest.resolve.units import Site, Slot
from ingest.resolve.values import Member

_VIEWS = ("entries", "items", "keys")
_LOOPS = ("forEach", "map", "each", "each_pair", "each_key")


def table_rows(flow: Flow, name: Term) -> Iterator[tuple[str, Term]]:
    """Each key and value of the literal map whose keys `name` takes in turn."""
    for collection in _looped_over(flow, name, hops=3):
        for table in flow.origins(_without_view(collection)):
            if isinstance(table, Term) and isinstance(table.expression, ex.Entries):
                yield from ((key, table.of(value)) for key, value in table.expression.entries)


def _looped_over(flow: Flow, term: Term, hops: int) -> Iterator[Term]:
    expression: Expr = term.expression
    if isinstance(expression, ex.Index) and expression.key == ex.Scalar("0"):
        expression = expression.base
    if isinstance(expression, ex.Element):
        yield term.of(expression.of)
    elif isinstance(expression, ex.Name) and hops:
        for meaning in flow.resolver.meanings(expression, term.at):
            if not isinstance(meaning, Member):
                continue
            slot = meaning.slot
            if slot.position == 0:
                yield from _given_to_callback(slot)
            elif slot.binding.value is not None:
                yield from _looped_over(flow, Term(slot.binding.value, slot.at), hops - 1)


def _given_to_callback(parameter: Slot) -> Iterator[Term]:
    if passed_to := parameter.unit.scopes[parameter.binding.scope].passed_to:
        site = Site(parameter.unit, passed_to[0])
        if isinstance(site.call.callee, ex.Attr) and site.call.callee.name in _LOOPS:
            yield Term(site.call.callee.base, site.at)


def _without_view(collection: Term) -> Term:
    """The `table` of `Object.entries(table)` or `table.items()`."""
    site = collection.site
    if site and isinstance(site.call.callee, ex.Attr) and site.call.callee.name in _VIEWS:
        return collection.of(site.call.arguments[0] if site.call.arguments else site.call.callee.base)
    return collection
