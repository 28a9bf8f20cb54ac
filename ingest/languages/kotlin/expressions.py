"""Kotlin's types, expressions and statements."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.java.packages import Packages
from ingest.languages.syntax import Keywords, Syntax, all_of, child, has_token, position

RECEIVER = "(receiver)"  # In a function of type `Html.() -> Unit`, it stands for the Html.
THIS = "(this)"
TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "not_nullable_type")
# They run a block on their receiver: whether it is `this` there, and whether they then return it.
_SCOPE_FUNCTIONS = {
    "let": (False, False),
    "use": (False, False),
    "also": (False, True),
    "run": (True, False),
    "apply": (True, True),
}


class Expressions(Packages):
    BLOCKS = frozenset({"statements", "control_structure_body"})
    EXITS = frozenset({"jump_expression"})
    FALLS_BACK = frozenset({"?:"})

    def type_of(self, node: Node | None) -> Expr:
        if node is None:
            return OPAQUE
        if node.type == "user_type":
            names = [self.text(part) for part in all_of(node, "type_identifier")]
            return ex.Typed(self.qualified(names), self.type_arguments(node))
        if node.type == "function_type":
            taken = self.parts(child(node, "function_type_parameters"))
            signature = ex.Signature(tuple(map(self.type_of, taken)), self.type_of(self.last(node)))
            if (receiver := child(node, "receiver_type")) is None:
                return signature
            return ex.Choice((signature, ex.Typed(ex.Name(RECEIVER), (self.type_of(receiver),))))
        return self.type_of(child(node, *TYPES))

    def type_arguments(self, node: Node | None) -> tuple[Expr, ...]:
        return tuple(map(self.type_of, self.parts(child(node, "type_arguments"))))

    def declared_type(self, node: Node | None) -> Expr | None:
        written = child(node, *TYPES)
        return written and self.type_of(written)

    def name_of(self, node: Node | None) -> str:
        return self.text(child(node, "simple_identifier", "type_identifier")).strip("`")

    def on_simple_identifier(self, node: Node) -> Expr:
        return ex.Name(self.text(node).strip("`"))

    on_interpolated_identifier = on_simple_identifier
    on_integer_literal = on_real_literal = on_boolean_literal = Syntax.scalar
    on_null_literal = Syntax.null
    on_parenthesized_expression = Syntax.inner
    on_postfix_expression = Syntax.postfix
    on_interpolated_expression = Syntax.inner_value
    on_collection_literal = Syntax.listed
    on_prefix_expression = Syntax.unary
    on_additive_expression = on_conjunction_expression = on_disjunction_expression = Syntax.binary
    on_equality_expression = on_comparison_expression = on_elvis_expression = Syntax.binary
    on_assignment = Syntax.assignment
    on_if_expression = Syntax.choice
    on_try_expression = Syntax.tried
    on_while_statement = on_do_while_statement = Syntax.maybe

    def on_string_literal(self, node: Node) -> Expr:
        """In `$$"..."`, the text before an interpolation was parsed with one of its two dollars."""
        before, text = self.source[max(node.start_byte - 8, 0) : node.start_byte], self.string(node)
        extra = "$" * (len(before) - len(before.rstrip(b"$")) - 1)
        if not extra or not isinstance(text, ex.Concat):
            return text
        parts = (
            ex.Text(p.value.removesuffix(extra)) if isinstance(p, ex.Text) else p for p in text.parts[:-1]
        )
        return ex.Concat((*parts, text.parts[-1]))

    def on_this_expression(self, node: Node) -> Expr:
        """`this@name` is the class of that name, or the receiver of the function of that name."""
        label, index, scopes = self.text(node).partition("@")[2], self.scope, self.facts.scopes
        while label and index > 0:
            scope = scopes[index]
            if scope.definition >= 0 and self.facts.definitions[scope.definition].name == label:
                return (
                    ex.Typed(ex.Defined(index))
                    if scope.kind == "class"
                    else scopes[scope.parent].extends or OPAQUE
                )
            index = scope.parent
        if label:
            return OPAQUE
        while index > 0 and scopes[index].definition < 0 and scopes[index].kind != "class":
            if scopes[index].opens:  # A block or a lambda that may have a receiver of its own.
                return ex.Operation(THIS, (scopes[index].opens[0], ex.SELF))
            index = scopes[index].parent
        return ex.SELF

    def on_spread_expression(self, node: Node) -> Expr:
        return ex.Element(self.inner_value(node))

    def on_super_expression(self, node: Node) -> Expr:
        return ex.Receiver("super")

    def on_navigation_expression(self, node: Node) -> Expr:
        found = self.visit(self.first(node))
        for suffix in self.parts(node)[1:]:
            if suffix.type == "indexing_suffix":
                found = ex.Index(found, self.inner_value(suffix))
            elif name := self.name_of(suffix):
                found = ex.Attr(found, name)
        return found

    on_indexing_expression = on_directly_assignable_expression = on_navigation_expression

    def on_callable_reference(self, node: Node) -> Expr:
        return ex.dotted(*[self.text(part) for part in self.parts(node)] or [""])

    def on_as_expression(self, node: Node) -> Expr:
        self.inner_value(node)
        return self.use_type(self.type_of(self.last(node)), node)

    def on_user_type(self, node: Node) -> None:
        self.use_type(self.type_of(node), node)

    def on_infix_expression(self, node: Node) -> Expr:
        left, name, *right = [*self.parts(node), node][:3]
        if self.text(name) == "to" or name is node:
            return ex.Items(self.values(part for part in (left, *right) if part is not node))
        return self.call(
            name, ex.Attr(self.visit(left), self.text(name)), self.values(r for r in right if r is not node)
        )

    # Calls

    def arguments(self, node: Node | None) -> tuple[list[Expr], Keywords]:
        arguments, keywords = [], []
        for part in self.parts(child(node, "value_arguments")):
            if has_token(part, "="):
                keywords.append((self.name_of(part), self.value(self.last(part))))
            else:
                arguments.append(self.value(self.last(part)))
        return arguments, keywords

    def on_call_expression(self, node: Node) -> Expr:
        function, suffixes = self.first(node), all_of(node, "call_suffix")
        if (
            function is not None
            and function.type == "call_expression"
            and not child(self.last(node), "value_arguments")
        ):
            function, suffixes = self.first(function), all_of(function, "call_suffix") + suffixes
        if function is None or not suffixes:
            return OPAQUE
        callee, block = self.visit(function), child(child(suffixes[-1], "annotated_lambda"), "lambda_literal")
        if block is not None and isinstance(callee, ex.Attr) and callee.name in _SCOPE_FUNCTIONS:
            return self._on_receiver(block, callee)
        arguments, keywords = self.arguments(suffixes[0])
        if block is not None and callee == ex.Name("with") and len(arguments) == 1:
            return self._on_receiver(block, ex.Attr(arguments[0], "run"))
        arguments += self.values(filter(None, [block]))
        name = self.last(child(function, "navigation_suffix")) or function
        result = self.call(name, callee, arguments, keywords, self.type_arguments(suffixes[0]))
        copied = callee.base if isinstance(callee, ex.Attr) and callee.name == "copy" else None
        if keywords and (copied or ex.last_name(callee)[:1].isupper()):
            named = (
                part for part in self.parts(child(suffixes[0], "value_arguments")) if has_token(part, "=")
            )
            self.fields.initialize(copied or result, [(self.name_of(part), part) for part in named])
        return result

    def _on_receiver(self, block: Node, callee: ex.Attr) -> Expr:
        as_this, gives_receiver = _SCOPE_FUNCTIONS[callee.name]
        self.use(callee.base, block)
        outer = self.scope
        with self.block(block) as scope:
            if as_this:
                self.bind(THIS, block, callee.base)
                self.facts.bindings[-1].origin = outer
                scope.opens.append(ex.Name(THIS))
            self.bind(self.name_of(self.first(child(block, "lambda_parameters"))) or "it", block, callee.base)
            result = self.value(child(block, "statements"))
        return callee.base if gives_receiver else result if isinstance(result, ex.Result) else OPAQUE

    def on_lambda_literal(self, node: Node) -> Expr:
        written = self.parts(child(node, "lambda_parameters"))
        parameters = [Parameter(self.name_of(part), self.declared_type(part)) for part in written]
        scope = self.new_scope("function", node)
        self.facts.scopes[scope].opens.append(
            ex.Operation(RECEIVER, (self._type_wanted(node) or ex.Defined(scope),))
        )
        return self.fill_function(
            scope, parameters or [Parameter("it", default=OPAQUE)], None, child(node, "statements")
        )

    def _type_wanted(self, value: Node) -> Expr | None:
        """That of the property or the parameter which a lambda is the value of."""
        before = value.prev_named_sibling
        if before is None or value.prev_sibling is None or value.prev_sibling.type != "=":
            return None
        return self.type_of(before) if before.type in TYPES else self.declared_type(before)

    # Statements

    def lower_body(self, body: Node | None) -> None:
        self.returns(self.value(body))

    def on_statements(self, node: Node) -> Expr:
        return (OPAQUE, *self.values(node.named_children))[-1]

    def on_control_structure_body(self, node: Node) -> Expr:
        if not child(child(node, "statements"), "property_declaration"):
            return self.inner_value(node)
        with self.block(node):
            return self.inner_value(node)

    def on_function_body(self, node: Node) -> Expr:
        value = self.inner_value(node)
        return value if has_token(node, "=") else OPAQUE

    def on_jump_expression(self, node: Node) -> None:
        value = self.value(self.last(node))
        if has_token(node, "return", "return@"):
            self.returns(value)

    def bind_variables(self, node: Node, value: Expr | None) -> None:
        if single := child(node, "variable_declaration"):
            self.bind(
                self.name_of(single),
                node if node.type != "for_statement" else single,
                value,
                self.declared_type(single),
            )
        for index, part in enumerate(self.parts(child(node, "multi_variable_declaration"))):
            self.bind(self.name_of(part), part, position(value or OPAQUE, index), self.declared_type(part))

    def on_for_statement(self, node: Node) -> None:
        body = child(node, "control_structure_body")
        over = self.value(body.prev_named_sibling if body else None)
        with self.block(node), self.branch(node):
            self.bind_variables(node, ex.Element(over))
            self.value(body)

    def on_catch_block(self, node: Node) -> None:
        with self.block(node), self.branch(node):
            self.bind(self.name_of(node), node, None, self.declared_type(node))
            self.value(child(node, "statements"))

    def on_when_expression(self, node: Node) -> Expr:
        subject, results = self.value(self.last(child(node, "when_subject"))), []
        for entry in all_of(node, "when_entry"):
            conditions = all_of(entry, "when_condition")
            with self.case(entry, subject, [self.inner_value(condition) for condition in conditions]):
                tested = (
                    self.declared_type(child(conditions[0], "type_test")) if len(conditions) == 1 else None
                )
                if tested and isinstance(subject, ex.Name):
                    self.bind(subject.id, conditions[0], None, tested)
                results.append(self.value(child(entry, "control_structure_body")))
        return ex.Choice(tuple(results))
