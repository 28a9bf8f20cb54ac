"""The rules of resolution of TypeScript and JavaScript."""

import re
from collections.abc import Iterable

from graph_model import expressions as ex
from ingest.languages.typescript.expressions import PARAMETER
from ingest.languages.typescript.lowering import WHOLE
from ingest.languages.typescript.schemas import parsed_by_schema, schema_variables
from ingest.languages.typescript.types import CALL_MEMBER
from ingest.languages.typescript.vue import MIXINS, mixed_in, store_maker
from ingest.resolve import containers
from ingest.resolve.flow import Flow
from ingest.resolve.overloads import parameter_types
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import EnvBinding, Semantics
from ingest.resolve.units import At, Site, Slot, Unit
from ingest.resolve.values import (
    Callback,
    External,
    Function,
    Instance,
    Listed,
    Meaning,
    Member,
    Space,
    Value,
    Values,
    union,
)

_SAME_AS_FIRST = frozenset({
    "Object.freeze", "Object.assign", "Object.seal", "structuredClone", "Promise.resolve", "Array.from",
    "react.memo", "react.forwardRef", "react.useCallback", "util.promisify", "lodash.debounce",
    "vue.reactive", "vue.shallowReactive", "vue.readonly", "vue.markRaw", "vue.defineComponent",
    "$state", "$state.raw", "$derived",
})  # fmt: skip


class TypeScriptSemantics(Semantics):
    separate_types = True
    call_member = CALL_MEMBER
    untyped_parameters = True
    literal_types = {
        "text": "string",
        "integer": "number",
        "number": "number",
        "boolean": "boolean",
        "list": "Array",
    }
    any_types = frozenset({"any", "unknown", "object", "Function", "void", "never", "undefined"})
    awaitable_types = frozenset({"Promise", "PromiseLike"})
    container_methods = {
        **dict.fromkeys(("get", "at", "pop", "shift", "find", "findLast"), "element"),
        **dict.fromkeys(
            ("filter", "slice", "concat", "sort", "reverse", "toSorted", "splice", "catch"), "same"
        ),
        "map": "mapped",
        "then": "mapped",
        "keys": "keys",
        "values": "values",
        "entries": "pairs",
    }
    element_callbacks = frozenset(
        ["forEach", "map", "flatMap", "filter", "find", "findIndex", "findLast", "some", "every", "then"]
    )
    value_before_key = True
    implicit_methods = re.compile(  # Vue's hooks, in a mixin or a directive.
        r"before(Create|Mount|Update|Unmount|Destroy|Route(Enter|Update|Leave))|(un)?mounted|(de)?activated"
        r"|created|updated|destroyed|inserted|componentUpdated|unbind|data|setup"
    )

    def env_bindings(self, flow: Flow, unit: Unit) -> Iterable[EnvBinding]:
        return schema_variables(flow, unit)

    def slots_behind(self, resolver: Resolver, operation: ex.Operation, at: At) -> list[Slot]:
        modules = resolver.evaluate(operation.operands[0], at) if operation.operator == "require" else ()
        return [
            slot for one in modules if isinstance(one, Space) for slot in resolver.shared_slots(one, WHOLE)
        ]

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if isinstance(value, External):
            return [value] if name == "default" and "()" not in value.path else None
        if isinstance(value, Instance) and resolver.own_slots(value.body, MIXINS):
            return resolver.memory.recall(
                (MIXINS, value, name), lambda: mixed_in(resolver, value, name), None
            )
        if isinstance(value, Function) and name == "bind":
            return [Callback((), (value,))]
        if not isinstance(value, Space) or resolver.shared_slots(value, name):
            return None
        whole: list[Meaning] = [Member(slot) for slot in resolver.shared_slots(value, WHOLE)]
        if name == "default":
            return whole or [value]
        owners = [owner for owner in resolver.values_of(whole) if owner != value]
        exporter = resolver.bodies_of(value)[0].unit

        def inside() -> list[Meaning]:
            return [found for owner in owners for found in resolver.member(owner, name, exporter)]

        return resolver.memory.recall((WHOLE, value, name), inside, []) if whole else None

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if not isinstance(callee, External):
            return None
        if callee.arguments and callee.path.startswith("@angular/core.") and callee.path.endswith("()"):
            return callee.arguments[0]  # Calling a signal gives what it holds.
        if (parsed := parsed_by_schema(resolver, site, callee)) is not None or not site.call.arguments:
            return parsed
        if store := store_maker(resolver, site, callee):
            return store
        if callee.name == "defineAsyncComponent":
            return _loaded(resolver, site, resolver.evaluate(site.call.arguments[0], site.at))
        if callee.path in _SAME_AS_FIRST:
            return resolver.evaluate(site.call.arguments[0], site.at)
        if callee.path in ("Object.values", "Object.entries", "react.useMemo"):
            first = site.call.arguments[0]
            if callee.name == "useMemo":
                return _returned(resolver, resolver.evaluate(first, site.at))
            held = resolver.evaluate(ex.Index(first, ex.OPAQUE), site.at)
            return (containers.holding(held if callee.name == "values" else (Listed(((), held)),), self),)
        return None

    def special_operation(self, resolver: Resolver, operation: ex.Operation, at: At) -> Values:
        if operation.operator == "as":
            value, type = operation.operands
            declared = resolver.evaluate(type, at)
            is_ours = any(isinstance(found, Instance) for found in declared)
            return (
                declared
                if is_ours
                else _outside_map(resolver, value, at) or declared or resolver.evaluate(value, at)
            )
        if operation.operator == PARAMETER:
            return _parameter_type(resolver, operation, at)
        if operation.operator == "returns":
            return _returned(resolver, resolver.evaluate(operation.operands[0], at))
        if operation.operator != "require":
            return ()
        return union(_required(resolver, module) for module in resolver.evaluate(operation.operands[0], at))


def _parameter_type(resolver: Resolver, operation: ex.Operation, at: At) -> Values:
    """Any object, where the workspace declares no type for it."""
    call, index = operation.operands
    assert isinstance(call, ex.Result)
    assert isinstance(index, ex.Scalar)
    callees, position = resolver.callees(Site(at.unit, call.call)), int(index.value)
    callbacks = (value for value in callees.values if isinstance(value, Callback))
    types = [taken for callback in callbacks for taken in callback.parameters[position : position + 1]]
    types += (
        parameter_types(resolver, function, position)
        for function in callees.functions
        if any(parameter.type for parameter in function.body.facts.parameters[position : position + 1])
    )
    return union(types) if types else (External("Object()"),)


def _outside_map(resolver: Resolver, value: ex.Expr, at: At) -> Values:
    found = resolver.evaluate(value, at)
    return tuple(one for one in found if resolver.libraries.holds_variables(one, at.unit))


def _returned(resolver: Resolver, functions: Values) -> Values:
    return union(resolver.returned(function) for function in functions if isinstance(function, Function))


def _loaded(resolver: Resolver, site: Site, loaders: Values) -> Values | None:
    """The default export of what `() => import("./Cart.vue")` loads."""
    modules = (module for module in _returned(resolver, loaders) if isinstance(module, Space))
    return union(resolver.values_of(resolver.member(m, "default", site.unit)) for m in modules) or None


def _required(resolver: Resolver, module: Value) -> Values:
    if not isinstance(module, Space):
        return (module,)
    whole = resolver.values_of([Member(slot) for slot in resolver.shared_slots(module, WHOLE)])
    return whole + (module,) * (len(resolver.shared_names(module)) > 1) if whole else (module,)
