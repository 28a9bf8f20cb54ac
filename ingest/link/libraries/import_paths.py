"""The paths that a callee would have if its library were outside the workspace."""

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.hooks import hooks_of
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import END, At, Body, Site, Slot
from ingest.resolve.values import Instance, Member

_MAX_STEPS = 10


def import_paths(resolver: Resolver, expression: Expr, at: At, steps: int = _MAX_STEPS) -> list[str]:
    """From an import, through variables, fixtures, members, calls and bases: `flask.Flask().route`."""

    def of(inner: Expr, where: At, ending: str = "") -> list[str]:
        return [path + ending for path in import_paths(resolver, inner, where, steps - 1)]

    def held(slot: Slot) -> list[str]:
        if slot.position < 0:
            return of(slot.binding.value, slot.at) if slot.binding.value else []
        fixture = hooks_of(slot.unit).injected(resolver, Body(slot.unit, slot.binding.scope), slot.position)
        results = resolver.results_of(fixture) if fixture else ()
        return [
            path for scope, result in results if fixture for path in of(result, At(fixture.unit, scope, END))
        ]

    match expression if steps else None:
        case ex.Module(spec):
            return [spec]
        case ex.Attr(base, name):
            return of(base, at, f".{name}")
        case ex.Result(number):
            site = Site(at.unit, number)
            return of(site.call.callee, site.at, "()")
        case ex.Typed(type, _):
            return of(type, at, "()")
        case ex.Name(name):
            slots = (meaning.slot for meaning in resolver.lookup(name, at) if isinstance(meaning, Member))
            return [path for slot in slots for path in held(slot)]
        case ex.Receiver("instance"):
            own = (value.body for value in resolver.evaluate(expression, at) if isinstance(value, Instance))
            return [path for cls in own for path in _of_bases(resolver, cls)]
    return []


def _of_bases(resolver: Resolver, cls: Body) -> list[str]:
    def paths() -> list[str]:
        classes = (ancestor.body for ancestor in resolver.ancestors(cls) if isinstance(ancestor, Instance))
        written = ((base.type, body.header) for body in classes for base in body.facts.bases)
        return [path for base, header in written for path in import_paths(resolver, base, header)]

    return resolver.memory.recall(("paths of bases", cls), paths, [])
