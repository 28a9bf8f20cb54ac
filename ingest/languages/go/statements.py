"""Go's statements."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Store
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.go.expressions import NULL, Expressions
from ingest.languages.go.scopes import RECEIVER
from ingest.languages.parsing import line_of

_NEVER_RETURNS = re.compile(r"(?:panic|os\.Exit|[\w.]+\.(?:Fatal|Panic)(?:f|ln|w)?)\(")
_ZEROS = (NULL, ex.Text(""), ex.Scalar("0"), ex.Scalar("false"))


class Statements(Expressions):
    BLOCKS = frozenset({"block", "statement_list"})
    EXITS = frozenset({"return_statement", "continue_statement", "break_statement", "goto_statement"})

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.result_names: list[str] = []

    def exits(self, node: Node | None) -> bool:
        while node is not None and node.type in self.BLOCKS:
            node = next(reversed(self.parts(node)), None)
        return node is not None and (node.type in self.EXITS or bool(_NEVER_RETURNS.match(self.text(node))))

    def on_block(self, node: Node) -> None:
        with self.block():
            self.children(node)

    # Assignments

    def spread(self, right: Node | None, count: int) -> list[Expr]:
        """The value for each of several names."""
        written = self.parts(right) if right is None or right.type == "expression_list" else [right]
        values = list(self.values(written))
        if count > 1 and len(values) == 1 and isinstance(values[0], ex.Result):
            return [ex.Index(values[0], ex.Scalar(str(position))) for position in range(count)]
        return (values + [OPAQUE] * count)[:count]

    def on_short_var_declaration(self, node: Node) -> None:
        targets = self.parts(node.child_by_field_name("left"))
        values = self.spread(node.child_by_field_name("right"), len(targets))
        self._give(node, targets, values, [self.literal_type(value) for value in values])

    def on_assignment_statement(self, node: Node) -> None:
        operator = self.text(node.child_by_field_name("operator"))
        if operator == "=":
            self.on_short_var_declaration(node)
            return
        targets, given = self.parts(node.child_by_field_name("left")), node.child_by_field_name("right")
        operands = (*self.values(targets), *self.spread(given, 1))
        if isinstance(operands[0], ex.Attr):
            self.fields.access(operands[0], node, "write")
        is_text = isinstance(operands[-1], ex.Text | ex.Concat)
        if operator == "+=" and is_text and isinstance(operands[0], ex.Name):
            self._store(operands[0], node, self.joined(operands))

    on_receive_statement = on_short_var_declaration

    def on_inc_statement(self, node: Node) -> None:
        for target in self.values(node.named_children):
            self.fields.access(target, node, "write")

    on_dec_statement = on_inc_statement

    def _give(
        self, node: Node, targets: list[Node], values: list[Expr], types: list[ex.Typed | None]
    ) -> None:
        declares = node.type == "short_var_declaration" or any(part.type == ":=" for part in node.children)
        names = [self.text(target) for target in targets]
        new = [name for name in names if declares and name != "_" and not self.is_in_this_block(name)]
        holder = self.reserve(new, node) if new else self.scope
        for target, name, value, type in zip(targets, names, values, types, strict=True):
            if name in new:
                self.bind(name, node, value, type, holder=holder)
            elif name != "_":
                self._store(self.visit(target), node, value)
        self.scope = holder

    def _store(self, target: Expr, node: Node, value: Expr) -> None:
        if isinstance(target, ex.Name):
            if (holder := self.holder(target.id)) != RECEIVER:
                self.bind(target.id, node, value, holder=holder)
            self.use(target, node)
        elif isinstance(target, ex.Attr | ex.Index):
            # Not a binding of the receiver's type, since the field may be that of an embedded one.
            self.facts.stores.append(Store(self.scope, line_of(node), target, value))
            self.fields.access(target, node, "write")
            self.use(target.base, node)

    # Control

    def on_return_statement(self, node: Node) -> None:
        values = tuple(value for listed in self.parts(node) for value in self.values(listed.named_children))
        values = values or tuple(map(ex.Name, self.result_names))
        gives_up = len(values) > 1 and values[0] in _ZEROS and values[-1] != NULL
        if values and not gives_up:
            self.returns(values[0] if len(values) == 1 else ex.Items(values))

    def on_if_statement(self, node: Node) -> None:
        field = node.child_by_field_name
        with self.block():
            self.visit(field("initializer"))
            self.conditional(self.value(field("condition")), field("consequence"), field("alternative"))

    def on_for_statement(self, node: Node) -> None:
        with self.block(), self.branch(node):
            self.children(node)

    def on_range_clause(self, node: Node) -> None:
        over = self.value(node.child_by_field_name("right"))
        targets = self.parts(node.child_by_field_name("left"))[:2]
        written = self.literal_type(over)
        item = written.arguments[-1] if written else None
        values: list[Expr] = [ex.Operation("range", (written or over,)), ex.Element(over)]
        types = [None, item if isinstance(item, ex.Typed) else None]
        self._give(node, targets, values[: len(targets)], types[: len(targets)])

    def on_expression_switch_statement(self, node: Node) -> None:
        with self.block():
            self.visit(node.child_by_field_name("initializer"))
            written = node.child_by_field_name("value")
            subject = self.value(written)
            for case in self._cases(node):
                options = self.values(self.parts(case.child_by_field_name("value")))
                condition = options[0] if len(options) == 1 else OPAQUE
                if written is not None and condition != OPAQUE:
                    condition = ex.Operation("==", (subject, condition))
                with self.block(), self.branch(case, condition):
                    self._case_body(case)

    def on_type_switch_statement(self, node: Node) -> None:
        alias = node.child_by_field_name("alias")
        with self.block():
            self.visit(node.child_by_field_name("initializer"))
            subject = self.value(node.child_by_field_name("value"))
            for case in self._cases(node):
                written = [type for type in case.children_by_field_name("type") if type.is_named]
                types = [self.used_type(type) for type in written]
                with self.block(), self.branch(case):
                    if alias is not None:
                        holder = self.reserve([self.text(alias)], case)
                        self.bind(
                            self.text(alias), alias, types[0] if len(types) == 1 else subject, holder=holder
                        )
                        self.scope = holder
                    self._case_body(case)

    def on_select_statement(self, node: Node) -> None:
        for case in self._cases(node):
            with self.block(), self.branch(case):
                self.children(case)

    def _cases(self, node: Node) -> list[Node]:
        return [part for part in node.named_children if part.type.endswith("_case")]

    def _case_body(self, case: Node) -> None:
        for part in case.named_children:
            if part.type == "statement_list":
                self.children(part)
