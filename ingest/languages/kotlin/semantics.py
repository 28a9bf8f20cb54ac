"""Where Kotlin's rules differ from Java's."""

from graph_model import expressions as ex
from ingest.languages.java.semantics import JavaSemantics
from ingest.languages.kotlin.expressions import RECEIVER, THIS
from ingest.resolve.overloads import parameter_types, position_for
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import At, Body, Site
from ingest.resolve.values import External, Function, Values, union


class KotlinSemantics(JavaSemantics):
    calls_skip_variables = False
    calls_construct = True
    extension_methods = True
    trailing_lambdas = True
    element_callbacks = JavaSemantics.element_callbacks | {
        "joinToString", "associateBy", "associate", "associateWith", "groupBy", "filterNot", "first", "last",
        "lastOrNull", "none", "count", "partition", "maxOf", "minOf", "maxByOrNull", "minByOrNull",
        "distinctBy",
        "sortedByDescending", "takeWhile", "indexOfFirst", "singleOrNull", "collect", "mapTo",
    }  # fmt: skip
    class_type = "KClass"
    call_member = "invoke"
    index_member = "get"
    literal_types = {
        "text": "String",
        "integer": "Int",
        "number": "Double",
        "boolean": "Boolean",
        "list": "List",
    }

    def special_operation(self, resolver: Resolver, operation: ex.Operation, at: At) -> Values:
        """`by lazy { ... }` holds what its function returns."""
        if operation.operator == THIS:
            return next(filter(None, (resolver.evaluate(option, at) for option in operation.operands)), ())
        if operation.operator == RECEIVER:
            return _receiver_of(resolver, operation.operands[0], at)
        values = resolver.evaluate(operation.operands[0], at) if operation.operator == "lazy" else ()
        return union(resolver.returned(value) for value in values if isinstance(value, Function))


def _receiver_of(resolver: Resolver, block: ex.Expr, at: At) -> Values:
    """What `this` is in a lambda, given the lambda that is passed to a call, or else its declared type."""
    if not isinstance(block, ex.Defined):
        wanted = resolver.evaluate(block, at)
    elif passed_to := Body(at.unit, block.scope).facts.passed_to:
        site = Site(at.unit, passed_to[0])
        wanted = union(
            parameter_types(resolver, function, position_for(site, function, passed_to[1]))
            for function in resolver.callees(site).functions
        )
    else:
        return ()
    marks = (value for value in wanted if isinstance(value, External) and value.name == RECEIVER)
    return resolver.concrete(union(mark.arguments[0] for mark in marks))
