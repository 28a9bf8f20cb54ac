"""Rust's paths, types, patterns and expressions."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.syntax import Keywords, Syntax, all_of, child, field, position

_THROUGH = ("reference_type", "pointer_type", "abstract_type", "dynamic_type")
_CAPTURED = re.compile(r"\{\{|\{([^\W\d]\w*)\s*(?::([^{}]*))?\}")
_WIDTH = re.compile(r"([^\W\d]\w*)\$")
_MAX_MACRO = 20_000  # Bytes of arguments that are read as code.


class Expressions(Syntax):
    COMMENTS = frozenset({"line_comment", "block_comment"})
    BLOCKS = frozenset({"block", "else_clause", "expression_statement"})
    EXITS = frozenset({"return_expression", "continue_expression", "break_expression"})

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return OPAQUE
        kind = node.type
        if kind in _THROUGH:
            return self.type_of(self.last(node))
        if kind in ("type_identifier", "scoped_type_identifier", "primitive_type"):
            return ex.SELF if self.text(node) == "Self" else ex.Typed(self.visit(node))
        if kind == "generic_type":
            generic, arguments = self.visit(field(node, "type")), self.type_arguments(node)
            # Most crates have their own alias of it, with their own error.
            if ex.last_name(generic) == "Result":
                self.use_type(ex.Items(arguments[1:]), node)
                return ex.Typed(ex.Attr(ex.Module("std"), "Result"), arguments[:1])
            return ex.Typed(generic, arguments)
        if kind in ("bounded_type", "trait_bounds", "tuple_type"):
            types = tuple(map(self.type_of, self.parts(node)))
            return ex.Items(types) if kind == "tuple_type" else ex.Choice(types)
        if kind == "function_type":
            taken = tuple(map(self.type_of, self.parts(field(node, "parameters"))))
            return ex.Signature(taken, self.type_of(field(node, "return_type")))
        return (
            ex.Typed(ex.Name("Vec"), (self.type_of(field(node, "element")),))
            if kind == "array_type"
            else OPAQUE
        )

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        return tuple(
            self.type_of(part)
            for part in self.parts(field(node, "type_arguments"))
            if part.type != "lifetime"
        )

    def declared_type(self, node: Node | None, name: str = "type") -> Expr | None:
        type = self.type_of(field(node, name))
        return None if type == OPAQUE else type

    # Paths

    def on_identifier(self, node: Node) -> Expr:
        return ex.Receiver("class") if self.text(node) == "Self" else self.name(node)

    on_type_identifier = on_primitive_type = on_identifier
    on_self = Syntax.this
    on_generic_type = on_generic_function = on_bracketed_type = on_qualified_type = Syntax.inner
    on_generic_type_with_turbofish = on_parenthesized_expression = Syntax.inner

    def on_crate(self, node: Node) -> Expr:
        return ex.Module("crate")

    def on_super(self, node: Node) -> Expr:
        return self.module_above(1)

    def module_above(self, steps: int) -> Expr:
        inline = self.nearest("namespace")
        while steps and inline >= 0:
            steps, inline = steps - 1, self.facts.scopes[inline].parent or -1
        return ex.Defined(inline) if inline >= 0 else ex.Module("::".join(["super"] * steps) or "self")

    def path(self, node: Node | None) -> Expr:
        words = self.text(node).split("::")
        return self.module_above(words.count("super")) if {*words} <= {"self", "super"} else self.visit(node)

    def on_scoped_identifier(self, node: Node) -> Expr:
        before = field(node, "path")
        return ex.Attr(self.path(before), self.name_of(node)) if before else ex.Module(self.name_of(node))

    on_scoped_type_identifier = on_scoped_identifier

    # Expressions

    on_string_literal = on_raw_string_literal = Syntax.string
    on_integer_literal = on_float_literal = on_boolean_literal = Syntax.scalar
    on_tuple_expression = on_array_expression = Syntax.listed
    on_else_clause = on_async_block = on_unsafe_block = on_expression_statement = Syntax.inner_value
    on_await_expression = Syntax.awaited
    on_unary_expression = on_reference_expression = Syntax.unary
    on_binary_expression = Syntax.binary
    on_assignment_expression = Syntax.assignment
    on_return_expression = Syntax.returned
    on_while_expression = on_loop_expression = Syntax.maybe

    def on_try_expression(self, node: Node) -> Expr:
        return ex.Operation("?", (self.inner_value(node),))

    def on_field_expression(self, node: Node) -> Expr:
        return ex.Attr(self.visit(field(node, "value")), self.text(field(node, "field")))

    def on_index_expression(self, node: Node) -> Expr:
        return ex.Index(self.inner(node), self.value(self.last(node)))

    def on_struct_expression(self, node: Node) -> Expr:
        keywords: Keywords = [
            (self.text(field(part, "field") or part), self.value(self.last(part)))
            for part in self.parts(field(node, "body"))
        ]
        made = self.call(node, self.visit(field(node, "name")), (), keywords, form="literal")
        self.fields.initialize(
            made, zip((name for name, _ in keywords), self.parts(field(node, "body")), strict=True)
        )
        return made

    def on_compound_assignment_expr(self, node: Node) -> None:
        self.fields.access(self.values(node.named_children)[0], node, "write")

    def on_call_expression(self, node: Node) -> Expr:
        function = field(node, "function")
        named = field(function, "function") or function
        callee, arguments = self.visit(function), self.values(self.parts(field(node, "arguments")))
        at = field(named, "field") or node
        return self.call(at, callee, arguments, type_arguments=self.type_arguments(function))

    def on_macro_invocation(self, node: Node) -> Expr:
        name, tokens = self.visit(field(node, "macro")), child(node, "token_tree")
        arguments, keywords = self.tokens(tokens)
        if name == ex.Name("vec"):
            return ex.Items(tuple(arguments))
        pattern = next((argument.value for argument in arguments if isinstance(argument, ex.Text)), "")
        given = {keyword for keyword, _ in keywords}
        for captured in _captured_names(pattern):
            if captured not in given:
                keywords.append((captured, ex.Name(captured)))
                self.use(ex.Name(captured), node)
        return self.call(node, ex.Name(ex.last_name(name) + "!"), arguments, keywords)

    def tokens(self, node: Node | None) -> tuple[list[Expr], Keywords]:
        """The arguments of a macro or an attribute, parsed again as those of a call."""
        from tree_sitter_language_pack import get_parser

        if node is None or node.end_byte - node.start_byte > _MAX_MACRO:
            return [], []
        with self.excerpt(node, b"f(", b");"):
            statement = self.first(get_parser("rust").parse(self.source).root_node)
            listed = field(self.first(statement), "arguments")
            given = self.parts(listed or statement)
            named = [part for part in given if part.type == "assignment_expression"]
            keywords = [(self.text(field(part, "left")), self.value(field(part, "right"))) for part in named]
            arguments = list(self.values(part for part in given if part not in named))
        return arguments, keywords

    def on_closure_expression(self, node: Node) -> Expr:
        return self.function(node, self.new_scope("function", node), [])

    def function(self, node: Node, scope: int, attributes: list[Expr]) -> Expr:
        parameters = []
        with self.inside(scope):
            for part in self.parts(field(node, "parameters")):
                pattern = field(part, "pattern") or part
                if part.type not in ("self_parameter", "attribute_item") and pattern.type != "self":
                    parameters.append(Parameter(self.text(pattern), self.declared_type(part)))
                    if pattern.type != "identifier":
                        self.unpack(pattern, part, ex.Name(parameters[-1].name))
        returns = self.declared_type(node, "return_type")
        return self.fill_function(scope, parameters, returns, field(node, "body"), attributes)

    # Statements and patterns

    def lower_body(self, body: Node | None) -> None:
        is_block = body is not None and body.type == "block"
        self.returns((OPAQUE, *self.values(self.parts(body)))[-1] if is_block else self.value(body))

    def on_block(self, node: Node) -> Expr:
        """Its value is kept in a name of the scope around it, where the value is then read."""
        outer = self.scope
        with self.block(node):
            value = (OPAQUE, *self.values(node.named_children))[-1]
            return self.lifted(value, node, outer)

    def lifted(self, value: Expr, node: Node, outer: int) -> Expr:
        if isinstance(value, ex.Result | ex.Opaque | ex.Text | ex.Scalar):
            return value
        name = f"({self.scope})"
        self.bind(name, node, value, holder=outer)
        return ex.Name(name)

    def on_let_declaration(self, node: Node) -> None:
        pattern, value = field(node, "pattern"), self.value(field(node, "value"))
        if otherwise := field(node, "alternative"):
            with self.branch(otherwise):
                self.value(otherwise)
        type = self.declared_type(node)
        if type and pattern is not None and pattern.type == "identifier":
            self.bind(self.text(pattern), node, value, type)
        else:
            self.unpack(pattern, field(node, "value") or node, type or value)

    on_let_condition = on_let_declaration

    def on_if_expression(self, node: Node) -> Expr:
        if not self.text(field(node, "condition")).startswith("let"):
            return self.choice(node)
        outer = self.scope
        with self.block(node):
            return self.lifted(self.choice(node), node, outer)

    def on_for_expression(self, node: Node) -> None:
        over = self.value(field(node, "value"))
        with self.block(node), self.branch(node):
            self.unpack(field(node, "pattern"), field(node, "value") or node, ex.Element(over))
            self.value(field(node, "body"))

    def on_match_expression(self, node: Node) -> Expr:
        subject, outer, results = self.value(field(node, "value")), self.scope, []
        name = f"(match {len(self.facts.scopes)})"  # An arm may bind the name that the subject has.
        self.bind(name, field(node, "value") or node, subject)
        for arm in all_of(field(node, "body"), "match_arm"):
            pattern = field(arm, "pattern")
            with self.case(arm, subject, self.values(all_of(pattern, "string_literal"))):
                self.unpack(self.first(pattern), pattern or arm, ex.Name(name))
                self.value(field(pattern, "condition"))
                results.append(self.lifted(self.value(field(arm, "value")), arm, outer))
        return ex.Choice(tuple(results))

    def unpack(self, pattern: Node | None, node: Node, value: Expr) -> None:
        if pattern is None:
            return
        kind, parts = pattern.type, self.parts(pattern)
        if kind in ("identifier", "shorthand_field_identifier") and not self.text(pattern)[:1].isupper():
            self.bind(self.text(pattern), node, value)
        elif kind in ("identifier", "scoped_identifier"):
            self.value(pattern)
        elif kind == "tuple_struct_pattern":
            variant = self.value(parts[0])
            for index, part in enumerate(parts[1:]):
                payload = ex.Operation("payload", (variant, ex.Scalar(str(index))))
                is_wrapper = ex.last_name(variant) in ("Some", "Ok", "State", "Json", "Extension")
                self.unpack(part, node, ex.Operation("?", (value,)) if is_wrapper else payload)
        elif kind == "struct_pattern":
            owner = ex.Typed(self.value(parts[0]))
            for part in all_of(pattern, "field_pattern"):
                self.fields.access(member := ex.Attr(owner, self.name_of(part)), part, "read")
                self.unpack(self.last(part), node, member)
        elif kind == "slice_pattern":
            for part in parts:  # `rest @ ..` is a slice again.
                self.unpack(part, node, value if part.type == "captured_pattern" else ex.Element(value))
        else:
            for index, part in enumerate(parts):
                self.unpack(part, node, position(value, index) if kind == "tuple_pattern" else value)


def _captured_names(pattern: str) -> list[str]:
    """The variables that a format string reads by itself, as `{total:>WIDTH$}` does."""
    names = (name for value, spec in _CAPTURED.findall(pattern) for name in (value, *_WIDTH.findall(spec)))
    return list(dict.fromkeys(filter(None, names)))
