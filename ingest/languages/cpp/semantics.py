"""The rules of resolution of C and C++."""

import re

from graph_model import expressions as ex
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import Semantics
from ingest.resolve.units import At, Site
from ingest.resolve.values import External, Value, Values, union

_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast")


class CppSemantics(Semantics):
    implicit_members = True
    inherited_constructors = False
    overloads = True
    call_member = "operator()"
    index_member = "operator[]"
    implicit_methods = re.compile(r"operator.*|~.*|begin|end")
    literal_types = {
        "text": "char",
        "integer": "int",
        "number": "double",
        "boolean": "bool",
        "list": "vector",
    }
    simple_types = (
        frozenset(
            [
                "int",
                "long",
                "short",
                "unsigned",
                "size_t",
                "double",
                "float",
                "bool",
                "int32_t",
                "int64_t",
                "uint32_t",
                "uint64_t",
            ]
        ),
        frozenset({"char", "string", "string_view"}),
    )
    transparent_types = frozenset({"unique_ptr", "shared_ptr", "optional", "reference_wrapper"})
    container_methods = dict.fromkeys(("at", "front", "back", "top", "get", "value"), "element")

    def special_result(self, resolver: Resolver, site: Site, callee: Value) -> Values | None:
        if not isinstance(callee, External):
            return None
        if callee.name in _CASTS and site.call.type_arguments:
            return resolver.evaluate(site.call.type_arguments[0], site.at)
        if callee.path == "std.move" and site.call.arguments:
            return resolver.evaluate(site.call.arguments[0], site.at)
        return None

    def special_operation(self, resolver: Resolver, operation: ex.Operation, at: At) -> Values:
        if operation.operator == "as":
            return resolver.evaluate(operation.operands[-1], at)
        owners = resolver.evaluate(operation.operands[0], at) if operation.operator == "item" else ()
        return union(o.arguments[-1] if isinstance(o, External) and o.arguments else (o,) for o in owners)
