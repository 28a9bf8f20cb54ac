"""Python's rules of resolution."""

import builtins
import re
from collections.abc import Iterable

from graph_model.expressions import Operation
from ingest.languages.python.fixtures import fixture_for
from ingest.languages.python.settings_classes import settings_fields
from ingest.resolve import containers
from ingest.resolve.flow import Flow
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import (
    MAX_VALUES,
    External,
    Instance,
    Listed,
    Meaning,
    Member,
    Record,
    Value,
    Values,
    union,
)

_SAME_AS_FIRST = {
    "functools.partial",
    "copy.copy",
    "copy.deepcopy",
    "dataclasses.replace",
    "contextlib.closing",
}
_SAME_ELEMENTS = {"list", "tuple", "set", "frozenset", "sorted", "reversed", "iter"}


class PythonSemantics(Semantics):
    redefinition = True
    builtins = frozenset({*dir(builtins), "__file__", "unicode", "xrange", "basestring", "raw_input", "long"})
    explicit_receiver = True
    call_member = "__call__"
    element_members = ("__iter__", "__aiter__")
    index_member = "__getitem__"
    # Besides the language's own: those of Django's middleware, database routers and authentication backends.
    implicit_methods = re.compile(
        r"__\w+__|process_(request|(template_)?response|view|exception|item)|db_for_(read|write)"
        r"|allow_(relation|migrate)|authenticate|get_user|has_(module_)?perms?"
    )
    subscripts_give_types = True
    calls_construct = True
    untyped_parameters = True
    literal_types = {"text": "str", "integer": "int", "number": "float", "boolean": "bool", "list": "list"}
    any_types = frozenset({"Any", "object", "Callable", "Final", "ClassVar"})
    container_methods = {
        "get": "element", "pop": "element", "popleft": "element", "setdefault": "element", "copy": "same",
        "keys": "keys", "values": "values", "items": "pairs",
    }  # fmt: skip
    looping_over_map = "keys"

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        return settings_fields(flow, unit)

    def injected(self, resolver: Resolver, body: Body, position: int) -> Body | None:
        return fixture_for(resolver, body, body.facts.parameters[position].name)

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if type(value) is not Record:
            return None
        slots = [slot for slots in value.table.values() for slot in slots][:MAX_VALUES]
        held = resolver.values_of([Member(slot) for slot in slots]) if name in self.container_methods else ()
        resolver.memory.guesses += bool(held)
        return [External(f"dict().{name}", ((), held))]

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if not isinstance(callee, External) or not site.call.arguments:
            return None
        if callee.path in _SAME_AS_FIRST:
            return resolver.evaluate(site.call.arguments[0], site.at)
        if callee.path not in _SAME_ELEMENTS and callee.path not in ("next", "enumerate", "zip"):
            return None
        each = [
            resolver.elements(resolver.evaluate(given, site.at), site.unit) for given in site.call.arguments
        ]
        if callee.path == "next":
            return each[0]
        if callee.path in _SAME_ELEMENTS:
            return (containers.holding(each[0], self),)
        return (containers.holding((Listed(tuple(each) if callee.path == "zip" else ((), each[0])),), self),)

    def special_operation(self, resolver: Resolver, operation: Operation, at: At) -> Values:
        if operation.operator != "enter":
            return ()
        managers = resolver.concrete(resolver.evaluate(operation.operands[0], at))
        return union(_entered(resolver, manager, at.unit) for manager in managers)


def _entered(resolver: Resolver, manager: Value, unit: Unit) -> Values:
    if isinstance(manager, Instance):
        methods = resolver.methods_named(manager, "__enter__") or resolver.methods_named(
            manager, "__aenter__"
        )
        return union(map(resolver.returned, methods)) if methods else (manager,)
    is_generator = isinstance(manager, Listed) or (isinstance(manager, External) and manager.arguments)
    return resolver.elements((manager,), unit) if is_generator else (manager,)
