"""The types, expressions and statements of C and C++. A pointer is the same as what it points to."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.literals import Literals
from ingest.languages.syntax import Syntax, all_of, child, field

CLASSES = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
_NAMED_TYPES = ("type_identifier", "primitive_type", "template_type", "qualified_identifier")


def innermost(declarator: Node | None, stop: str = "") -> Node | None:
    """The name that a declarator declares, or the last declarator of a type on the way to it."""
    found = None
    while declarator is not None and declarator.type.endswith("declarator"):
        found = declarator if declarator.type == stop else found
        inner = declarator.named_children
        declarator = field(declarator, "declarator") or (inner[-1] if inner else None)
    return found if stop else declarator


class Expressions(Syntax):
    BLOCKS = frozenset({"compound_statement", "else_clause"})
    EXITS = frozenset(
        {"return_statement", "throw_statement", "continue_statement", "break_statement", "goto_statement"}
    )
    TEXT_PARTS = Syntax.TEXT_PARTS | {"raw_string_content"}

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.literals = Literals(self.fields, lambda array: array)  # An array has the type of its items.

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return OPAQUE
        if node.type == "type_descriptor":
            return self.type_of(field(node, "type"))
        if node.type in CLASSES:
            return ex.Typed(self.visit(node))
        if node.type == "sized_type_specifier":
            return ex.Typed(ex.Name("int"))
        return ex.Typed(self.visit(node), self.type_arguments(node)) if node.type in _NAMED_TYPES else OPAQUE

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        while node is not None and node.type == "qualified_identifier":
            node = field(node, "name")
        return tuple(map(self.type_of, all_of(field(node, "arguments"), "type_descriptor")))

    def declared_type(self, node: Node | None) -> Expr | None:
        type = self.type_of(field(node, "type"))
        return None if type == OPAQUE else type

    def parameters(self, function: Node | None) -> list[Parameter]:
        listed = field(function, "parameters")
        found = [
            Parameter(
                self.text(innermost(field(part, "declarator"))),
                self.declared_type(part),
                self.value(field(part, "default_value")) if field(part, "default_value") else None,
                part.type.startswith("variadic"),
            )
            for part in self.parts(listed)
            if self.text(part) != "void"
        ]
        return found + [Parameter("...", variadic=True)] * self.text(listed).endswith(", ...)")

    on_identifier = on_type_identifier = on_namespace_identifier = on_primitive_type = Syntax.name
    on_field_identifier = on_destructor_name = on_operator_name = Syntax.name
    on_string_literal = on_raw_string_literal = on_concatenated_string = Syntax.string

    def on_true(self, node: Node) -> Expr:
        """The grammar also takes `TRUE` and `FALSE` for literals, though they are macros."""
        if self.text(node).isupper():
            self.use(self.name(node), node)
        return self.scalar(node)

    on_false = on_true
    on_number_literal = Syntax.scalar
    on_null = Syntax.null
    on_this = Syntax.this
    on_parenthesized_expression = on_template_type = on_template_function = on_template_method = Syntax.inner
    on_dependent_name = Syntax.inner
    on_unary_expression = on_pointer_expression = Syntax.unary
    on_update_expression = Syntax.stepped
    on_binary_expression = Syntax.binary
    on_assignment_expression = Syntax.assignment
    on_conditional_expression = on_if_statement = Syntax.choice
    on_compound_statement = Syntax.scoped
    on_return_statement = Syntax.returned
    on_try_statement = Syntax.tried
    on_for_statement = on_while_statement = on_do_statement = on_case_statement = Syntax.maybe

    def on_qualified_identifier(self, node: Node) -> Expr:
        return ex.dotted(*self.qualified_names(node) or [""])

    def qualified_names(self, node: Node | None) -> list[str]:
        names = []
        while node is not None and node.type == "qualified_identifier":
            names.append(ex.last_name(self.visit(field(node, "scope"))))
            node = field(node, "name")
        return [name for name in (*names, ex.last_name(self.visit(node))) if name]

    def on_condition_clause(self, node: Node) -> Expr:
        return (OPAQUE, *self.values(node.named_children))[-1]

    def on_field_expression(self, node: Node) -> Expr:
        return ex.Attr(self.visit(field(node, "argument")), ex.last_name(self.visit(field(node, "field"))))

    def on_subscript_expression(self, node: Node) -> Expr:
        """An array is the same as its items, unless it is of a container's type."""
        owner = self.visit(field(node, "argument"))
        self.use(owner, node)
        return ex.Operation("item", (owner, self.value(self.last(node))))

    def on_cast_expression(self, node: Node) -> Expr:
        value = self.value(field(node, "value"))
        type = self.use_type(self.type_of(field(node, "type")), node)
        self.literals.expect(value, type)
        return ex.Operation("as", (value, type))

    on_compound_literal_expression = on_cast_expression

    def on_initializer_list(self, node: Node) -> Expr:
        pairs = all_of(node, "initializer_pair")
        keyed = [
            (self.text(self.first(pair)).lstrip("."), self.value(field(pair, "value"))) for pair in pairs
        ]
        return self.literals.add(keyed, pairs) if keyed else self.listed(node)

    def on_call_expression(self, node: Node) -> Expr:
        function = field(node, "function")
        callee, types = self.visit(function), self.type_arguments(function)
        arguments = self.values(self.parts(field(node, "arguments")))
        if (
            ex.last_name(callee) in ("make_unique", "make_shared")
            and types
            and isinstance(types[0], ex.Typed)
        ):
            return self.call(node, types[0].type, arguments, form="new")
        return self.call(field(function, "field") or node, callee, arguments, type_arguments=types)

    def on_new_expression(self, node: Node) -> Expr:
        type, arguments = self.declared_type(node), self.values(self.parts(field(node, "arguments")))
        return self.call(node, type.type, arguments, form="new") if isinstance(type, ex.Typed) else OPAQUE

    def on_lambda_expression(self, node: Node) -> Expr:
        parameters = self.parameters(field(node, "declarator"))
        return self.fill_function(self.new_scope("function", node), parameters, None, field(node, "body"))

    def on_for_range_loop(self, node: Node) -> None:
        over, name = self.value(field(node, "right")), innermost(field(node, "declarator"))
        with self.block(node), self.branch(node):
            self.bind(self.text(name), name or node, ex.Element(over), self.declared_type(node))
            self.value(field(node, "body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.block(node), self.branch(node):
            for caught in self.parameters(node):
                self.bind(caught.name, child(node, "parameter_list") or node, None, caught.type)
            self.value(field(node, "body"))
