"""C#'s types, expressions and statements."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.syntax import Keywords, Syntax, all_of, child, field, has_token, position

ARRAY = "[]"
_NAMES = ("identifier", "generic_name", "qualified_name", "predefined_type", "alias_qualified_name")


class Expressions(Syntax):
    BLOCKS = frozenset({"block"})
    EXITS = frozenset({"return_statement", "throw_statement", "continue_statement", "break_statement"})
    TEXT_PARTS = Syntax.TEXT_PARTS | {"string_literal_content", "raw_string_content"}

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._before_question_mark: Expr = OPAQUE

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return OPAQUE
        if node.type in _NAMES:
            return ex.Typed(self.visit(node), self.type_arguments(node))
        if node.type == "array_type":
            return ex.Typed(ex.Name(ARRAY), (self.type_of(field(node, "type")),))
        if node.type == "tuple_type":
            return ex.Items(tuple(self.type_of(field(part, "type")) for part in self.parts(node)))
        return self.type_of(field(node, "type"))

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        listed = child(field(node, "name") or node, "type_argument_list")
        return tuple(map(self.type_of, self.parts(listed)))

    def declared_type(self, node: Node | None, name: str = "type") -> Expr | None:
        type = self.type_of(field(node, name))
        return None if type == OPAQUE else type

    def parameters(self, node: Node | None) -> list[Parameter]:
        found = [
            Parameter(
                self.name_of(part),
                self.declared_type(part),
                self.value(self.last(part)) if has_token(part, "=") else None,
                decorators=self.attributes(part),
            )
            for part in all_of(node, "parameter")
        ]
        if isinstance(rest := self.declared_type(node), ex.Typed):
            found.append(Parameter(self.name_of(node), next(iter(rest.arguments), None), variadic=True))
        return found

    def attributes(self, node: Node) -> list[Expr]:
        return [
            self.call(
                part, self.visit(field(part, "name")), *self.arguments(self.last(part)), form="annotation"
            )
            for listed in all_of(node, "attribute_list")
            for part in all_of(listed, "attribute")
        ]

    on_identifier = on_predefined_type = Syntax.name
    on_string_literal = on_verbatim_string_literal = on_raw_string_literal = Syntax.string
    on_interpolated_string_expression = Syntax.string
    on_integer_literal = on_real_literal = on_boolean_literal = Syntax.scalar
    on_null_literal = Syntax.null
    on_this = Syntax.this
    on_parenthesized_expression = on_generic_name = Syntax.inner
    on_arrow_expression_clause = on_collection_element = on_expression_element = Syntax.inner_value
    on_constant_pattern = on_implicit_array_creation_expression = Syntax.inner_value
    on_initializer_expression = on_collection_expression = on_tuple_expression = Syntax.listed
    on_await_expression = Syntax.awaited
    on_prefix_unary_expression = Syntax.unary
    on_postfix_unary_expression = Syntax.postfix
    on_binary_expression = Syntax.binary
    on_conditional_expression = on_if_statement = Syntax.choice

    def on_base(self, node: Node) -> Expr:
        return ex.Receiver("super")

    def on_character_literal(self, node: Node) -> Expr:
        return ex.Typed(ex.Name("char"))

    def on_interpolation(self, node: Node) -> Expr:
        return (*self.values(self.parts(node)[1:2]), OPAQUE)[0]

    def on_argument(self, node: Node) -> Expr:
        return self.value(self.last(node))

    def on_alias_qualified_name(self, node: Node) -> Expr:
        return self.visit(field(node, "name"))

    def on_member_access_expression(self, node: Node) -> Expr:
        owner = field(node, "expression") or field(node, "qualifier")
        base = self.visit(owner) if owner else self._before_question_mark
        return ex.Attr(base, ex.last_name(self.visit(field(node, "name"))))

    on_qualified_name = on_member_binding_expression = on_member_access_expression

    def on_conditional_access_expression(self, node: Node) -> Expr:
        self._before_question_mark = self.visit(field(node, "condition"))
        return self.visit(self.last(node))

    def on_element_access_expression(self, node: Node) -> Expr:
        owner = self.visit(field(node, "expression"))
        return ex.Index(owner, (*self.values(self.parts(field(node, "subscript"))), OPAQUE)[0])

    def on_cast_expression(self, node: Node) -> Expr:
        self.value(field(node, "value") or field(node, "left") or child(node, "initializer_expression"))
        return self.use_type(self.type_of(field(node, "type") or field(node, "right")), node)

    on_as_expression = on_default_expression = on_array_creation_expression = on_cast_expression

    def on_typeof_expression(self, node: Node) -> Expr:
        return ex.Typed(ex.Name("Type"), (self.on_cast_expression(node),))

    def on_declaration_pattern(self, node: Node) -> Expr:
        self.bind(self.name_of(node), node, None, self.declared_type(node))
        return self.declared_type(node) or OPAQUE

    def on_is_pattern_expression(self, node: Node) -> None:
        subject, pattern = self.value(field(node, "expression")), field(node, "pattern")
        self.value(pattern)
        if pattern is not None and field(pattern, "type") is None:
            self._matched_members(subject, pattern)

    def on_recursive_pattern(self, node: Node) -> None:
        self.children(node)
        if type := self.declared_type(node):
            self._matched_members(type, node)

    def _matched_members(self, owner: Expr, pattern: Node) -> None:
        """`{ Total: > 0, Buyer.Name: "" }`"""
        for part in all_of(child(pattern, "property_pattern_clause"), "subpattern"):
            member = owner
            for name in self.text(self.first(part)).split("."):
                self.fields.access(member := ex.Attr(member, name), part, "read")

    on_declaration_expression = on_catch_declaration = on_declaration_pattern

    def on_assignment_expression(self, node: Node) -> Expr:
        if names := child(field(node, "left"), "parenthesized_variable_designation"):
            value = self.value(field(node, "right"))
            for index, name in enumerate(self.parts(names)):
                self.bind(self.text(name), node, position(value, index))
            return value
        return self.assignment(node)

    # Calls

    def arguments(self, listed: Node | None) -> tuple[list[Expr], Keywords]:
        given = [
            (self.name_of(part), self.on_argument(part))
            for part in all_of(listed, "argument", "attribute_argument")
        ]
        return [value for name, value in given if not name], [pair for pair in given if pair[0]]

    def on_invocation_expression(self, node: Node) -> Expr:
        function, listed = field(node, "function"), field(node, "arguments")
        if self.text(function) == "nameof":
            self.fields.access(self.visit(self.last(self.first(listed))), node, "read")
            return ex.Text(self.text(self.first(listed)).rpartition(".")[2])
        callee = self.visit(function)
        name = field(function, "name") or node
        return self.call(name, callee, *self.arguments(listed), type_arguments=self.type_arguments(function))

    def on_object_creation_expression(self, node: Node) -> Expr:
        type = self.declared_type(node) or self._wanted_type(node)
        arguments, keywords = self.arguments(child(node, "argument_list"))
        made: Expr = OPAQUE
        if isinstance(type, ex.Typed):
            made = self.call(node, type.type, arguments, keywords, type.arguments, "new")
            named = all_of(child(node, "argument_list"), "argument") if keywords else ()
            self.fields.initialize(made, [(self.name_of(part), part) for part in named])
        for part in self.parts(child(node, "initializer_expression")):
            if (left := field(part, "left")) and left.type == "identifier":
                self.assign(ex.Attr(made, self.text(left)), part, self.value(field(part, "right")))
            else:
                self.value(part)
        return made

    on_implicit_object_creation_expression = on_object_creation_expression

    def on_with_expression(self, node: Node) -> Expr:
        original, changes = self.inner_value(node), all_of(node, "with_initializer")
        for change in changes:
            self.fields.access(ex.Attr(original, self.text(self.first(change))), change, "write")
            self.value(self.last(change))
        return original

    def _wanted_type(self, node: Node) -> Expr | None:
        """That of the variable that `new()` is given to, or of the method that returns it."""
        holder = node.parent
        if holder and holder.type in ("return_statement", "arrow_expression_clause"):
            match returns := self.facts.scopes[self.nearest("function")].returns:
                case ex.Typed(ex.Name("Task" | "ValueTask"), (awaited,)):
                    return awaited
            return returns
        if self.text(field(holder, "left")).endswith("BaseAddress"):  # Of an `HttpClient`.
            return ex.Typed(ex.Name("Uri"))
        return self.declared_type(
            holder.parent if holder and holder.type == "variable_declarator" else holder
        )

    def on_lambda_expression(self, node: Node) -> Expr:
        written = field(node, "parameters")
        alone = written is not None and written.type == "implicit_parameter"
        parameters = [Parameter(self.text(written))] if alone else self.parameters(written)
        return self.fill_function(self.new_scope("function", node), parameters, None, self.last(node))

    on_anonymous_method_expression = on_lambda_expression

    # Statements

    on_block = on_using_statement = Syntax.scoped
    on_return_statement = Syntax.returned
    on_try_statement = Syntax.tried
    on_for_statement = on_while_statement = on_do_statement = on_catch_clause = Syntax.maybe
    on_switch_section = on_switch_expression_arm = Syntax.maybe

    def on_variable_declaration(self, node: Node) -> None:
        for part in all_of(node, "variable_declarator"):
            self.bind(self.name_of(part), part, self.initial_value(part), self.declared_type(node))

    def initial_value(self, declarator: Node) -> Expr | None:
        return self.value(self.last(declarator)) if has_token(declarator, "=") else None

    def on_foreach_statement(self, node: Node) -> None:
        over, variable = self.value(field(node, "right")), field(node, "left")
        with self.block(node), self.branch(node):
            self.bind(self.text(variable), variable or node, ex.Element(over), self.declared_type(node))
            self.value(field(node, "body"))
