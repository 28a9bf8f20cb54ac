"""Methods that may run although no call names them: by a computed name, or in a library that gets them."""

from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.program import Program
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, Instance, Record, Space, Value

_SENDING = ("send", "public_send", "__send__", "method", "try")  # Ruby's, which take the name first.
_LOOKING_UP = ("getattr", "method_exists", "methodcaller")  # These take the object and then the name.


def called_dynamically(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """Pairs of ids: the second may run once the first does."""
    if not unit.semantics.untyped_parameters:
        return
    lookups = [
        (At(unit, use.scope, use.line), use.expression.base, use.expression.key)
        for use in unit.facts.uses
        if isinstance(use.expression, ex.Index) and _may_hold_code(use.expression.base)
    ]
    for site in unit.sites():
        lookups += _looked_up(site)
        for body in _handed_over(program, site):
            yield from _pair(program, site.at, body)
    for at, owner, key in lookups:
        if not isinstance(key, ex.Text | ex.Scalar):
            for value in program.resolver.concrete(program.resolver.evaluate(owner, at)):
                for method in _methods(program, value):
                    if method.name.startswith(_start_of(key)):
                        yield from _pair(program, at, method)


def _pair(program: Program, at: At, body: Body) -> Iterator[tuple[str, str]]:
    if id := program.id_of(body):
        yield program.actor(at), id


def _may_hold_code(owner: Expr) -> bool:
    return isinstance(owner, ex.Receiver) or (isinstance(owner, ex.Name) and owner.id[:1].isupper())


def _looked_up(site: Site) -> Iterator[tuple[At, Expr, Expr]]:
    callee, arguments = site.call.callee, site.call.arguments
    name = ex.last_name(callee)
    if isinstance(callee, ex.Index):
        yield site.at, callee.base, callee.key
    elif name in _LOOKING_UP and arguments[1:]:
        yield site.at, arguments[0], arguments[1]
    elif name in _SENDING and arguments and site.unit.language == "ruby":
        yield site.at, callee.base if isinstance(callee, ex.Attr) else ex.SELF, arguments[0]


def _start_of(key: Expr) -> str:
    first = key.parts[0] if isinstance(key, ex.Concat) and key.parts else None
    return first.value if isinstance(first, ex.Text) else ""


def _methods(program: Program, value: Value) -> list[Body]:
    resolver = program.resolver
    if isinstance(value, Space):
        return [method for body in resolver.bodies_of(value) for method in body.unit.methods(body.scope)]
    if isinstance(value, Record):
        values = (slot.binding.value for slots in value.table.values() for slot in slots)
        return [Body(value.at.unit, one.scope) for one in values if isinstance(one, ex.Defined)]
    if not isinstance(value, Class | Instance):
        return []
    ancestors = [one.body for one in resolver.ancestors(value.body) if isinstance(one, Instance)]
    below = resolver.subclasses(value.body) if value.view == "self" else []
    return [method for cls in (*ancestors, *below) for method in resolver.methods(cls)]


def _handed_over(program: Program, site: Site) -> Iterator[Body]:
    """The public methods of a class or a new object, and the functions in a literal, that a library gets."""
    resolver, call = program.resolver, site.call
    if ex.last_name(call.callee) in ("isinstance", "issubclass", "is_a?", "raise"):
        return
    waiting = [*call.arguments, *(value for _, value in call.keywords)]
    while waiting:
        given = waiting.pop()
        named = site.unit.facts.calls[given.call].callee if isinstance(given, ex.Result) else given
        if isinstance(given, ex.Items | ex.Entries):
            waiting += ex.inner_expressions(given)
        elif isinstance(given, ex.Defined):
            yield Body(site.unit, given.scope)
        elif ex.last_name(named)[:1].isupper() and not resolver.callees(site).functions:
            for value in resolver.evaluate(named, site.at):
                if isinstance(value, Class):
                    yield from (method for method in _methods(program, value) if method.has("public"))
