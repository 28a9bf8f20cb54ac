"""Where Kotlin's rules differ from Java's."""

from graph_model import expressions as ex
from ingest.languages.java.semantics import JavaSemantics
from ingest.resolve.resolver import Resolver
from ingest.resolve.values import At, Function, Values, union


class KotlinSemantics(JavaSemantics):
    calls_skip_variables = False
    calls_construct = True
    extension_methods = True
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
        values = resolver.evaluate(operation.operands[0], at) if operation.operator == "lazy" else ()
        return union(resolver.returned(value) for value in values if isinstance(value, Function))
