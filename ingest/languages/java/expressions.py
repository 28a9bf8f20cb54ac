"""Java's types, expressions and statements."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.java.packages import ARRAY, Packages
from ingest.languages.syntax import Syntax, all_of, child, field, has_token

_PLAIN_TYPES = (
    "type_identifier",
    "scoped_type_identifier",
    "integral_type",
    "floating_point_type",
    "boolean_type",
)


class Expressions(Packages):
    BLOCKS = frozenset({"block", "constructor_body"})
    EXITS = frozenset({"return_statement", "throw_statement", "continue_statement", "break_statement"})
    TEXT_PARTS = Syntax.TEXT_PARTS | {"multiline_string_fragment"}

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._built: dict[int, Expr] = {}  # For each call in a chain from `Cart.builder()`, the Cart.

    def type_of(self, node: Node | None) -> Expr:
        if node is None or self.text(node) == "var":
            return OPAQUE
        if node.type in _PLAIN_TYPES:
            return ex.Typed(self.qualified(re.findall(r"[\w$]+", re.sub(r"<.*>", "", self.text(node)))))
        if node.type == "generic_type":
            generic = self.type_of(self.first(node))
            arguments = self.type_arguments(self.last(node))
            return ex.Typed(generic.type, arguments) if isinstance(generic, ex.Typed) else OPAQUE
        if node.type == "array_type":
            return ex.Typed(ex.Name(ARRAY), (self.type_of(field(node, "element")),))
        if node.type in ("catch_type", "type_bound"):
            return ex.Choice(self.type_arguments(node))
        return self.type_of(self.last(node)) if node.type in ("wildcard", "annotated_type") else OPAQUE

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        return tuple(map(self.type_of, self.parts(node)))

    def declared_type(self, node: Node | None) -> Expr | None:
        type = self.type_of(field(node, "type"))
        return None if type == OPAQUE else type

    def parameters(self, node: Node | None) -> list[Parameter]:
        found = []
        for part in all_of(node, "formal_parameter", "spread_parameter", "identifier"):
            if part.type == "identifier":
                found.append(Parameter(self.text(part)))
            elif declarator := child(part, "variable_declarator"):
                each = self.type_of(declarator.prev_named_sibling)
                found.append(Parameter(self.name_of(declarator), each, variadic=True))
            else:
                type = self.declared_type(part)
                if type and field(part, "dimensions"):
                    type = ex.Typed(ex.Name(ARRAY), (type,))
                found.append(Parameter(self.name_of(part), type, decorators=self.annotations(part)))
        return found

    def annotations(self, node: Node) -> list[Expr]:
        return list(
            map(self.on_annotation, all_of(child(node, "modifiers"), "annotation", "marker_annotation"))
        )

    def on_annotation(self, node: Node) -> Expr:
        given = self.parts(field(node, "arguments"))
        pairs = [part for part in given if part.type == "element_value_pair"]
        keywords = [(self.text(field(pair, "key")), self.value(field(pair, "value"))) for pair in pairs]
        arguments = () if pairs else self.values(given)
        return self.annotated(node, self.qualified(self.name_of(node).split(".")), arguments, keywords)

    # Expressions

    on_identifier = Syntax.name
    on_string_literal = Syntax.string
    on_decimal_integer_literal = on_hex_integer_literal = on_true = on_false = Syntax.scalar
    on_null_literal = Syntax.null
    on_this = Syntax.this
    on_parenthesized_expression = Syntax.inner
    on_expression_statement = on_yield_statement = Syntax.inner_value
    on_array_initializer = on_element_value_array_initializer = Syntax.listed
    on_unary_expression = Syntax.unary
    on_binary_expression = Syntax.binary
    on_assignment_expression = Syntax.assignment
    on_update_expression = Syntax.stepped
    on_ternary_expression = on_if_statement = Syntax.choice
    on_break_statement = on_continue_statement = Syntax.nothing

    def on_super(self, node: Node) -> Expr:
        return ex.Receiver("super")

    def on_decimal_floating_point_literal(self, node: Node) -> Expr:
        return ex.Typed(ex.Name("float")) if self.text(node)[-1:] in "fF" else self.scalar(node)

    def on_character_literal(self, node: Node) -> Expr:
        return ex.Typed(ex.Name("char"))

    def on_field_access(self, node: Node) -> Expr:
        owner, name = self.visit(field(node, "object")), self.text(field(node, "field"))
        return ex.Typed(owner) if name == "this" else ex.Attr(owner, name)

    def on_array_access(self, node: Node) -> Expr:
        return ex.Index(self.visit(field(node, "array")), self.value(field(node, "index")))

    def on_array_creation_expression(self, node: Node) -> Expr:
        self.children(node)
        return self.use_type(ex.Typed(ex.Name(ARRAY), (self.type_of(field(node, "type")),)), node)

    def on_cast_expression(self, node: Node) -> Expr:
        self.value(field(node, "value"))
        return self.use_type(self.type_of(field(node, "type")), node)

    def on_class_literal(self, node: Node) -> Expr:
        return ex.Typed(ex.Name("Class"), (self.use_type(self.type_of(self.first(node)), node),))

    def on_instanceof_expression(self, node: Node) -> Expr:
        value, type = self.value(field(node, "left")), self.use_type(self.type_of(field(node, "right")), node)
        if name := field(node, "name"):
            self.bind(self.text(name), name, None, type)
        return ex.Operation("<", (value, type))

    def on_type_pattern(self, node: Node) -> None:
        self.bind(self.text(self.last(node)), node, None, self.type_of(self.first(node)))

    def on_method_reference(self, node: Node) -> Expr:
        written = self.first(node)
        type = self.type_of(written)
        owner = type.type if isinstance(type, ex.Typed) else self.visit(written)
        return owner if has_token(node, "new") else ex.Attr(owner, self.text(self.last(node)))

    def on_method_invocation(self, node: Node) -> Expr:
        owner, name = field(node, "object"), self.name_of(node)
        callee = ex.Attr(self.visit(owner), name) if owner else ex.Name(name)
        types = self.type_arguments(field(node, "type_arguments"))
        result = self.call(field(node, "name") or node, callee, self.arguments(node), type_arguments=types)
        if isinstance(callee, ex.Attr):
            self._builder_step(result.call, callee, field(node, "name") or node)
        return result

    def _builder_step(self, call: int, callee: ex.Attr, node: Node) -> None:
        """Lombok's builder has a method for each field."""
        if callee.name in ("builder", "toBuilder"):
            self._built[call] = callee.base
        elif (
            isinstance(callee.base, ex.Result) and callee.base.call in self._built and callee.name != "build"
        ):
            self._built[call] = self._built[callee.base.call]
            self.fields.initialize(self._built[call], [(callee.name, node)])

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        view = ex.Receiver("super" if self.text(field(node, "constructor")) == "super" else "class")
        self.call(node, view, self.arguments(node), form="new")

    def arguments(self, node: Node) -> tuple[Expr, ...]:
        return self.values(self.parts(field(node, "arguments")))

    def on_lambda_expression(self, node: Node) -> Expr:
        written = field(node, "parameters")
        alone = written is not None and written.type == "identifier"
        parameters = [Parameter(self.text(written))] if alone else self.parameters(written)
        return self.fill_function(self.new_scope("function", node), parameters, None, field(node, "body"))

    # Statements

    on_block = Syntax.scoped
    on_return_statement = Syntax.returned
    on_for_statement = on_while_statement = on_do_statement = on_catch_clause = Syntax.maybe
    on_try_statement = on_try_with_resources_statement = Syntax.tried

    def on_local_variable_declaration(self, node: Node) -> None:
        for declarator in node.children_by_field_name("declarator"):
            written = field(declarator, "value")
            self.bind(
                self.name_of(declarator),
                declarator,
                written and self.value(written),
                self.declared_type(node),
            )

    def on_resource(self, node: Node) -> None:
        self.bind(self.name_of(node), node, self.value(field(node, "value")), self.declared_type(node))

    def on_catch_formal_parameter(self, node: Node) -> None:
        self.bind(self.name_of(node), node, None, self.type_of(child(node, "catch_type")))

    def on_enhanced_for_statement(self, node: Node) -> None:
        over = self.value(field(node, "value"))
        with self.block(node), self.branch(node):
            self.bind(
                self.name_of(node), field(node, "name") or node, ex.Element(over), self.declared_type(node)
            )
            self.value(field(node, "body"))

    def on_switch_expression(self, node: Node) -> Expr:
        subject = self.value(field(node, "condition"))
        results: list[Expr] = []
        for case in self.parts(field(node, "body")):
            written = [part for label in all_of(case, "switch_label") for part in self.parts(label)]
            is_alone = (
                case.type == "switch_rule" or self.exits(self.last(case.prev_named_sibling)) or not results
            )
            labels = [self.string(part) for part in written if part.type == "string_literal" and is_alone]
            for constant in (part for part in written if part.type == "identifier"):
                # The name of an enum's constant needs no import here. The subject is not read again.
                self.use(ex.Attr(ex.Choice((subject,)), self.text(constant)), constant)
                self.value(constant)
            with self.case(case, subject, labels):
                self.values(part for part in written if part.type in ("pattern", "guard"))
                results.append(
                    (OPAQUE, *self.values(p for p in self.parts(case) if p.type != "switch_label"))[-1]
                )
        return ex.Choice(tuple(results))
