"""Methods that may run although no call names them: by a computed name, or in a library that gets them."""

from collections.abc import Iterator
from itertools import repeat

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.dynamic_modules import exported
from ingest.link.program import Program
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, Instance, Record, Space, Value, Values

_SENDING = ("send", "public_send", "__send__", "method", "try")  # Ruby's, which take the name first.
_LOOKING_UP = ("getattr", "method_exists", "methodcaller")  # These take the object and then the name.
_REFLECTING = (
    "getMethod",
    "getDeclaredMethod",
    "getMethods",
    "getDeclaredMethods",
    "GetMethod",
    "GetMethods",
)
_CLASS_OF = ("getClass", "GetType")
_NAMESPACES = ("globals", "locals", "vars")
_OWN_MODULE = ex.Module("")
_TESTING = ("isinstance", "issubclass", "is_a?", "raise")  # They run nothing of a class that they get.
_CONSTANTS = (ex.Text, ex.Scalar)
_LITERALS = (ex.Items, ex.Entries)


def called_dynamically(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """Pairs of ids: the second may run once the first does."""
    is_dynamic = unit.semantics.untyped_parameters
    lookups = [
        (At(unit, use.scope, use.line), use.expression.base, use.expression.key)
        for use in unit.facts.uses
        if isinstance(use.expression, ex.Index) and _may_hold_code(unit, use.expression.base)
    ]
    for number, call in enumerate(unit.facts.calls):
        name = ex.last_name(call.callee)
        if name in _REFLECTING and isinstance(call.callee, ex.Attr):
            key = call.arguments[0] if call.arguments and not name.endswith("s") else ex.OPAQUE
            lookups.append((Site(unit, number).at, _reflected(unit, call.callee.base), key))
        if not is_dynamic:
            continue
        if name in _LOOKING_UP or name in _SENDING or type(call.callee) is ex.Index:
            lookups += _looked_up(Site(unit, number))
        elif name in ("__subclasses__", "subclasses", "descendants") and isinstance(call.callee, ex.Attr):
            yield from _subclasses(program, call.callee.base, Site(unit, number).at)
        is_given = (call.arguments or call.keywords) and name not in _TESTING
        if is_given and (ids := _handed_over(program, unit, number)):
            yield from zip(repeat(program.actor(At(unit, call.scope, call.line))), ids)
    for at, owner, key in lookups:
        if not isinstance(key, ex.Text | ex.Scalar):
            values = _owners(program, owner, at)
            spaces = (value for value in values if isinstance(value, Space))
            yield from zip(repeat(program.actor(at)), exported(program, spaces, _start_of(key)))
            for value in values:
                for method in _methods(program, value):
                    if method.name.startswith(_start_of(key)):
                        yield from _pair(program, at, method)


def in_options(program: Program, unit: Unit) -> Iterator[tuple[str, str]]:
    """Functions in an object that is nested, has a declared type, or is passed on by its name.

    That is how a library takes its options, often from another file than the one that writes them.
    """
    if not unit.semantics.untyped_parameters:
        return
    literals = [
        one for one in unit.facts.bindings if isinstance(one.value, ex.Entries | ex.Items | ex.Operation)
    ]
    passed = {
        given.id
        for call in (unit.facts.calls if literals else ())
        for given in (*call.arguments, *(value for _, value in call.keywords))
        if type(given) is ex.Name
    }
    for binding in literals:
        at, is_open = (
            At(unit, binding.origin, binding.line),
            binding.type is not None or binding.name in passed,
        )
        waiting = [
            (part, is_open or isinstance(binding.value, ex.Items))
            for part in ex.inner_expressions(binding.value or ex.OPAQUE)
        ]
        while waiting:
            part, is_option = waiting.pop()
            if isinstance(part, ex.Defined) and is_option:
                yield from _pair(program, at, Body(unit, part.scope))
            elif isinstance(part, ex.Entries | ex.Items | ex.Operation):
                waiting += ((inner, True) for inner in ex.inner_expressions(part))


def _pair(program: Program, at: At, body: Body) -> Iterator[tuple[str, str]]:
    if id := program.id_of(body):
        yield program.actor(at), id


def _may_hold_code(unit: Unit, owner: Expr) -> bool:
    is_named = isinstance(owner, ex.Receiver) or (isinstance(owner, ex.Name) and owner.id[:1].isupper())
    return (is_named and unit.semantics.untyped_parameters) or _is_own_module(unit, owner)


def _is_own_module(unit: Unit, owner: Expr) -> bool:
    """As `globals()` and `sys.modules[__name__]` are."""
    if isinstance(owner, ex.Result):
        call = unit.facts.calls[owner.call]
        return ex.last_name(call.callee) in _NAMESPACES and not call.arguments
    return owner == _OWN_MODULE or (isinstance(owner, ex.Index) and owner.key == ex.Name("__name__"))


def _owners(program: Program, owner: Expr, at: At) -> Values:
    resolver = program.resolver
    if _is_own_module(at.unit, owner):
        return (resolver.space_of(Body(at.unit, 0)),)
    return resolver.concrete(resolver.evaluate(owner, at))


def _reflected(unit: Unit, cls: Expr) -> Expr:
    """What `Jobs.class`, `typeof(Jobs)` or `jobs.getClass()` stands for."""
    if isinstance(cls, ex.Result) and ex.last_name(callee := unit.facts.calls[cls.call].callee) in _CLASS_OF:
        return callee.base if isinstance(callee, ex.Attr) else ex.SELF
    if isinstance(cls, ex.Typed) and cls.arguments:
        return cls.arguments[0]
    while isinstance(cls, ex.Attr) and cls.name in ("class", "java"):
        cls = cls.base
    return cls


def _subclasses(program: Program, base: Expr, at: At) -> Iterator[tuple[str, str]]:
    for value in _owners(program, base, at):
        for subclass in program.resolver.subclasses(value.body) if isinstance(value, Class) else ():
            yield from _pair(program, at, subclass)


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
    if isinstance(value, Record):
        values = (slot.binding.value for slots in value.table.values() for slot in slots)
        return [Body(value.at.unit, one.scope) for one in values if isinstance(one, ex.Defined)]
    if not isinstance(value, Class | Instance):
        return []
    ancestors = [one.body for one in resolver.ancestors(value.body) if isinstance(one, Instance)]
    below = resolver.subclasses(value.body) if value.view == "self" else []
    return [method for cls in (*ancestors, *below) for method in resolver.methods(cls)]


def _handed_over(program: Program, unit: Unit, number: int) -> list[str]:
    """The public methods of a class or a new object, and the functions in a literal, that a library gets."""
    resolver, calls = program.resolver, unit.facts.calls
    waiting = list(calls[number].arguments)
    waiting += [value for _, value in calls[number].keywords]
    ids: list[str] = []
    while waiting:
        given = waiting.pop()
        if type(given) in _CONSTANTS:
            continue
        named = calls[given.call].callee if type(given) is ex.Result else given
        if type(given) in _LITERALS or (type(given) is ex.Operation and given.operator == "as"):
            waiting += ex.inner_expressions(given)
        elif type(given) is ex.Defined:
            ids += filter(None, [program.id_of(Body(unit, given.scope))])
        elif ex.last_name(named)[:1].isupper() and not resolver.callees(site := Site(unit, number)).functions:
            for cls in resolver.evaluate(named, site.at):
                if type(cls) is Class:
                    ids += _public_methods(program, cls)
    return ids


def _public_methods(program: Program, cls: Class) -> list[str]:
    def ids() -> list[str]:
        public = (method for method in _methods(program, cls) if method.has("public"))
        return list(filter(None, map(program.id_of, public)))

    return program.resolver.memory.recall(("public methods", cls), ids, [])
