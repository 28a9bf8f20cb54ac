"""PHP's names, types, expressions and statements. A variable keeps its `$`."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.syntax import Keywords, Syntax, all_of, child, field, has_token, position

_OWN: dict[str, Expr] = {
    "self": ex.Receiver("class"),
    "static": ex.Receiver("class"),
    "parent": ex.Receiver("super"),
}
_LIST = re.compile(r"([\w\\]+)\[\]|(?:array|list|iterable)<(?:\w+, ?)?([\w\\]+)>")


class Expressions(Syntax):
    BLOCKS = frozenset({"compound_statement", "colon_block", "else_clause", "expression_statement"})
    EXITS = frozenset({"return_statement", "throw_expression", "continue_statement", "break_statement"})
    JOINS = "."
    IMPLIES_FIELDS = True

    on_string = on_encapsed_string = on_heredoc = on_heredoc_body = Syntax.string
    on_integer = on_float = on_boolean = Syntax.scalar
    on_null = Syntax.null
    on_parenthesized_expression = Syntax.inner
    on_unary_op_expression = Syntax.unary
    on_update_expression = Syntax.stepped
    on_binary_expression = Syntax.binary
    on_return_statement = Syntax.returned
    on_try_statement = Syntax.tried
    on_for_statement = on_while_statement = on_do_statement = on_case_statement = Syntax.maybe

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.imported: dict[str, list[str]] = {}  # The full name that each `use` shortens.

    def named(self, written: str) -> Expr:
        """What stands before a backslash is a namespace, even where a class has the same name."""
        *path, name = written.split("\\")
        if not path:
            return _OWN.get(name, ex.Name(name))
        around = self.nearest("namespace")
        own = [self.facts.scopes[around].name] if around >= 0 else []
        start = {"": [], "namespace": own, **self.imported}.get(path[0], [*own, path[0]])
        namespace = ".".join(filter(None, (*start, *path[1:])))
        return ex.Attr(ex.Module(namespace), name) if namespace else ex.Name(name)

    def type_named(self, written: str) -> Expr:
        """From a declaration or a doc comment."""
        options: list[Expr] = []
        for option in re.split(r"[|&]", written.strip("?()")):
            if listed := _LIST.fullmatch(option):
                options.append(ex.Typed(ex.Name("array"), (self.type_named(listed[1] or listed[2]),)))
            elif option in ("self", "static", "$this"):
                options.append(ex.SELF)
            elif option:
                options.append(ex.Typed(self.named(option.partition("<")[0].strip())))
        return options[0] if len(options) == 1 else ex.Choice(tuple(options))

    def on_name(self, node: Node) -> Expr:
        return self.named(self.text(node))

    on_qualified_name = on_relative_scope = on_name

    def on_variable_name(self, node: Node) -> Expr:
        name = self.text(node)
        return ex.SELF if name == "$this" else ex.Name(name) if self._is_known(name) else OPAQUE

    def _is_known(self, name: str) -> bool:
        return name.startswith("$_") or self.is_declared(name)

    def on_cast_expression(self, node: Node) -> Expr:
        return self.value(field(node, "value"))

    def on_member_access_expression(self, node: Node) -> Expr:
        owner, name = self.visit(self.first(node)), field(node, "name") or self.last(node)
        if name is not None and name.type != "name" and "scoped_property" not in node.type:
            return ex.Index(owner, self.value(name))
        return owner if self.text(name) == "class" else ex.Attr(owner, self.text(name).lstrip("$"))

    on_nullsafe_member_access_expression = on_scoped_property_access_expression = on_member_access_expression
    on_class_constant_access_expression = on_member_access_expression

    def on_subscript_expression(self, node: Node) -> Expr:
        return ex.Index(self.visit(self.first(node)), (OPAQUE, *self.values(self.parts(node)[1:]))[-1])

    def on_array_creation_expression(self, node: Node) -> Expr:
        rows = [self.values(part.named_children) or (OPAQUE,) for part in self.parts(node)]
        if any(len(row) > 1 for row in rows):
            keys = (self._key(row[0], part) for row, part in zip(rows, self.parts(node), strict=True))
            return ex.Entries(tuple(zip(keys, (row[-1] for row in rows), strict=True)))
        items = tuple(row[0] for row in rows)
        is_callable = len(items) == 2 and self.text(self.first(node)).endswith(("::class", "$this"))
        if is_callable and isinstance(items[1], ex.Text):
            return ex.Attr(items[0], items[1].value)
        return ex.Items(items)

    def returns(self, value: Expr) -> None:
        """A file can return a value too, as those of configuration do."""
        if self.scope == 0 or self.current.kind == "namespace":
            self.facts.scopes[0].results.append((self.scope, value))
        super().returns(value)

    def _key(self, key: Expr, entry: Node) -> str:
        """`Paid::class` is kept as it is written."""
        written = self.text(self.first(entry))
        return key.value if isinstance(key, ex.Text) else written if written.endswith("::class") else ""

    def on_conditional_expression(self, node: Node) -> Expr:
        condition, then = self.value(field(node, "condition")), field(node, "body")
        if then is None:
            return self.fallback(node, condition, self.value(field(node, "alternative")))
        return self.conditional(condition, then, field(node, "alternative"))

    # Calls

    def arguments(self, listed: Node | None) -> tuple[list[Expr], Keywords]:
        given = [(self.name_of(part), self.value(self.last(part))) for part in all_of(listed, "argument")]
        return [value for name, value in given if not name], [pair for pair in given if pair[0]]

    def on_function_call_expression(self, node: Node) -> Expr:
        function, listed = field(node, "function"), field(node, "arguments")
        callee = self.visit(function) if function else self.on_member_access_expression(node)
        if child(listed, "variadic_placeholder"):
            return callee
        return self.call(field(node, "name") or node, callee, *self.arguments(listed))

    on_member_call_expression = on_nullsafe_member_call_expression = on_function_call_expression
    on_scoped_call_expression = on_function_call_expression

    def on_require_expression(self, node: Node) -> Expr:
        return self.call(node, ex.Name("require"), [self.inner_value(node)])

    on_require_once_expression = on_include_expression = on_include_once_expression = on_require_expression

    # Statements

    def on_assignment_expression(self, node: Node) -> Expr:
        value = self.value(field(node, "right"))
        self.unpack(field(node, "left"), node, value)
        return value

    on_reference_assignment_expression = on_assignment_expression
    on_augmented_assignment_expression = Syntax.assignment

    def unpack(self, target: Node | None, node: Node, value: Expr) -> None:
        if target is not None and target.type == "list_literal":
            for index, part in enumerate(self.parts(target)):
                self.unpack(part, node, position(value, index))
        elif target is not None and target.type == "variable_name":
            self.bind(self.text(target), node, value, holder=self.nearest("function", "namespace", "file"))
        else:
            self.assign(self.visit(target), node, value)

    def on_if_statement(self, node: Node) -> None:
        self._arms(node, node.children_by_field_name("alternative"))

    def _arms(self, node: Node, others: list[Node]) -> None:
        condition, then = self.value(field(node, "condition")), field(node, "body")
        if then is None or not others or others[0].type == "else_clause":
            self.conditional(condition, then, others[0] if others else None)
            return
        with self.branch(then, condition):
            self.value(then)
        with self.branch(others[-1], condition, False):
            self._arms(others[0], others[1:])

    def on_foreach_statement(self, node: Node) -> None:
        over, target = self.inner_value(node), next(iter(self.parts(node)[1:]), node)
        with self.branch(node):
            if has_token(target, "=>"):
                self.unpack(self.first(target), target, OPAQUE)
            if target is not node:
                self.unpack(
                    self.last(target) if target.type in ("pair", "by_ref") else target,
                    target,
                    ex.Element(over),
                )
            self.value(field(node, "body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.branch(node):
            self.bind(
                self.name_of(node),
                field(node, "type") or node,
                None,
                self.type_named(self.text(field(node, "type"))),
            )
            self.value(field(node, "body"))
