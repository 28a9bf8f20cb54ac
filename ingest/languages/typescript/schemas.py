"""The variables that a schema of zod, envalid or T3 Env reads."""

from collections.abc import Iterator

from msgspec.structs import replace

from graph_model import expressions as ex
from graph_model.code import Call
from ingest.resolve.flow import Flow
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding
from ingest.resolve.terms import Term
from ingest.resolve.units import Site, Slot, Unit
from ingest.resolve.values import External, Record, Value, Values

_PARSERS = ("parse", "safeParse", "parseAsync")
_PROCESS_ENV = External("process.env")


def parsed_by_schema(resolver: Resolver, site: Site, callee: External) -> Values | None:
    """A schema's result has the entries of the literal that it was made from."""
    arguments = [*site.call.arguments, ex.OPAQUE, ex.OPAQUE]
    if callee.path == "envalid.cleanEnv":
        return resolver.evaluate(arguments[1], site.at)
    if callee.path.startswith("@t3-oss/") and callee.name == "createEnv":
        parts = (ex.Attr(arguments[0], part) for part in ("server", "client", "shared"))
        return tuple(value for part in parts for value in resolver.evaluate(part, site.at))
    if not callee.path.startswith("zod"):
        return None
    shape = callee.arguments[0] if callee.arguments else ()
    if callee.name in ("object", "extend"):
        return (External("zod.object()", ((*shape, *resolver.evaluate(arguments[0], site.at)),)),)
    if shape and callee.name in _PARSERS:
        return shape
    return (External("zod.object()", callee.arguments),) if shape else None


def schema_variables(flow: Flow, unit: Unit) -> Iterator[EnvBinding]:
    resolver = flow.resolver
    for number, call in enumerate(unit.facts.calls):
        name, site = ex.last_name(call.callee), Site(unit, number)
        if name in (*_PARSERS, "cleanEnv") and call.arguments:
            if _PROCESS_ENV not in resolver.evaluate(call.arguments[0], site.at):
                continue
        elif name != "createEnv":
            continue
        for slot in (slot for shape in resolver.result(site) for slot in _entries(shape)):
            yield _variable(flow, slot, site, name)


def _entries(shape: Value) -> list[Slot]:
    return [slots[-1] for slots in shape.table.values()] if isinstance(shape, Record) else []


def _variable(flow: Flow, slot: Slot, parser: Site, via: str) -> EnvBinding:
    default, optional, line = None, False, slot.binding.line
    for call in _chain(slot):
        name, line = ex.last_name(call.callee), call.line
        first = call.arguments[0] if call.arguments else ex.OPAQUE
        options = dict(first.entries) if isinstance(first, ex.Entries) else {}
        if given := first if name in ("default", "catch") else options.get("default"):
            default = flow.default_text(Term(given, slot.at))
        optional |= name in ("optional", "nullish") or "devDefault" in options
    at = replace(slot.at, line=line) if slot.unit is parser.unit else parser.at
    return EnvBinding(
        slot.binding.name, at.scope, at.line, via, slot, default, default is None and not optional
    )


def _chain(slot: Slot) -> Iterator[Call]:
    """The calls of `z.string().default("a")`, the last first."""
    expression = slot.binding.value
    while isinstance(expression, ex.Result):
        yield (call := slot.unit.facts.calls[expression.call])
        expression = call.callee.base if isinstance(call.callee, ex.Attr) else None
