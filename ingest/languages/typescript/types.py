"""TypeScript's types. A union and an intersection are both a choice among their parts."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.syntax import Syntax, all_of, field, has_token, members

CALL_MEMBER = "()"
_WRAPPERS = ("type_annotation", "parenthesized_type", "readonly_type", "constraint", "optional_type")
_LIKE_FIRST_ARGUMENT = frozenset(
    [
        "Readonly",
        "Partial",
        "Required",
        "NonNullable",
        "Pick",
        "Omit",
        "Exclude",
        "Extract",
        "NoInfer",
        "DeepReadonly",
        "Mocked",
    ]
)


class Types(Syntax):
    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return OPAQUE
        kind = node.type
        if kind in _WRAPPERS:
            return self.type_of(self.first(node))
        if kind in ("type_identifier", "nested_type_identifier", "predefined_type"):
            return ex.Typed(ex.dotted(*self.text(node).split(".")))
        if kind == "generic_type":
            return self._generic(node)
        if kind in ("union_type", "intersection_type"):
            return ex.Choice(
                tuple(found for found in map(self.type_of, self._options(node)) if found != OPAQUE)
            )
        if kind == "array_type":
            return ex.Typed(ex.Name("Array"), (self.type_of(self.first(node)),))
        if kind == "tuple_type":
            return ex.Items(tuple(self.type_of(field(part, "type") or part) for part in self.parts(node)))
        if kind == "function_type":
            return self._function_type(node)
        if kind == "object_type":
            with self.inside(scope := self.new_scope("class", node)):
                self.type_members(node)
            return ex.Typed(ex.Defined(scope))
        if kind == "lookup_type":
            owner, key = self.type_of(self.first(node)), self.text(self.last(node))
            return members(owner, [key[1:-1]]) if key[:1] in "'\"" else ex.Index(owner, OPAQUE)
        if kind == "type_query":
            return self.inner_value(node)
        return ex.SELF if kind == "this_type" else OPAQUE

    def declared_type(self, node: Node | None, name: str = "type") -> Expr | None:
        written = field(node, name)
        return self.type_of(written) if written else None

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        return tuple(map(self.type_of, self.parts(field(node, "type_arguments"))))

    def type_parameters(self, node: Node) -> list[Parameter]:
        return [
            Parameter(self.name_of(part), self.declared_type(part, "constraint"))
            for part in self.parts(field(node, "type_parameters"))
        ]

    def _options(self, node: Node) -> list[Node]:
        """A long union nests to the left, deeper than recursion could follow."""
        found: list[Node] = []
        while (parts := self.parts(node)) and parts[0].type == node.type:
            node, found = parts[0], found + parts[1:]
        return parts + found[::-1]

    def _generic(self, node: Node) -> Expr:
        name, arguments = self.name_of(node), self.type_arguments(node)
        if arguments and name in _LIKE_FIRST_ARGUMENT:
            return arguments[0]
        if arguments and name in ("ReturnType", "Awaited", "InstanceType"):
            operator = {"ReturnType": "returns", "Awaited": "await"}.get(name)
            return ex.Operation(operator, arguments[:1]) if operator else ex.Typed(arguments[0])
        return ex.Typed(ex.dotted(*name.split(".")), arguments)

    def _function_type(self, node: Node) -> Expr:
        written = self.parts(field(node, "parameters"))
        types = [self.type_of(field(p, "type")) for p in written if self.text(field(p, "pattern")) != "this"]
        return ex.Signature(tuple(types), self.type_of(field(node, "return_type")))

    def type_members(self, body: Node | None) -> None:
        for member in all_of(body, "property_signature", "call_signature", "method_signature"):
            name = self.name_of(member).strip("'\"")
            if member.type == "property_signature":
                first = len(self.facts.fields)
                self.bind(name, member, None, self.declared_type(member))
                self.fields.declare(name, member, field(member, "type"), required=not has_token(member, "?"))
                self.fields.nest(name, first)
            elif has_token(member, "get"):
                self.bind(name, member, None, self.declared_type(member, "return_type"))
                self.fields.declare(name, member, field(member, "return_type"), kind="property")
            elif member.type == "method_signature" and self.current.definition >= 0:
                self.abstract_method(member)
            else:
                self.bind(name or CALL_MEMBER, member, None, self._function_type(member))

    def abstract_method(self, node: Node) -> None:
        raise NotImplementedError
