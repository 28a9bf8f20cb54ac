"""Ruby's expressions. Whatever is not a variable or a constant is a call."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Passing
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.ruby.type_tests import instance_of, proven_types, selected_by_type
from ingest.languages.syntax import Keywords, Syntax, all_of, child, field, position

_PASSING: dict[str, Passing] = {
    "keyword_parameter": "keyword", "hash_splat_parameter": "keyword", "block_parameter": "block",
    "forward_parameter": "any",
}  # fmt: skip
_EVALUATING = ("instance_eval", "instance_exec")  # Their receiver is `self` in their block.


class Expressions(Syntax):
    BLOCKS = frozenset({"then", "else", "body_statement", "block_body"})
    EXITS = frozenset({"return", "next", "break"})
    TEXT_PARTS = Syntax.TEXT_PARTS | {"heredoc_content"}
    FALLS_BACK = frozenset({"||", "or"})
    IMPLIES_FIELDS = True

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.receiver: Expr | None = None  # None outside any class.
        self.method_name = ""
        self._variables: set[tuple[int, str]] = set()
        self._narrowed: dict[str, Expr] = {}  # The variables whose class a test around this code has shown.

    on_string = on_bare_string = on_bare_symbol = on_delimited_symbol = Syntax.string
    on_integer = on_float = on_true = on_false = Syntax.scalar
    on_nil = Syntax.null
    on_constant = on_global_variable = Syntax.name
    on_interpolation = on_in = Syntax.inner_value
    on_array = on_string_array = on_symbol_array = on_right_assignment_list = Syntax.listed
    on_unary = Syntax.unary
    on_binary = Syntax.binary
    on_if = on_elsif = on_conditional = Syntax.choice
    on_heredoc_body = Syntax.nothing

    def exits(self, node: Node | None) -> bool:
        last = self.last(node) if node is not None and node.type in self.BLOCKS else node
        return super().exits(node) or self.text(field(last, "method")) == "raise"

    def on_self(self, node: Node) -> Expr:
        return self.receiver or OPAQUE

    def on_simple_symbol(self, node: Node) -> Expr:
        return self.literal(self.text(node).strip(":"))

    on_hash_key_symbol = on_simple_symbol

    def on_heredoc_beginning(self, node: Node) -> Expr:
        """Its text follows the statement that it is in."""
        around: Node | None = node
        while around is not None:
            if (after := around.next_named_sibling) and after.type == "heredoc_body":
                return self.string(after)
            around = around.parent
        return OPAQUE

    def on_instance_variable(self, node: Node) -> Expr:
        return ex.Attr(ex.SELF, self.text(node))

    on_class_variable = on_instance_variable

    def on_scope_resolution(self, node: Node) -> Expr:
        scope = field(node, "scope")
        return ex.Attr(self.visit(scope), self.name_of(node)) if scope else ex.Name(self.name_of(node))

    def on_element_reference(self, node: Node) -> Expr:
        return ex.Index(self.visit(field(node, "object")), (*self.values(self.parts(node)[1:]), OPAQUE)[0])

    def on_hash(self, node: Node) -> Expr:
        self.values(all_of(node, "hash_splat_argument"))
        return ex.Entries(tuple(map(self._pair, all_of(node, "pair"))))

    def _pair(self, node: Node) -> tuple[str, Expr]:
        key, written = self.value(field(node, "key")), field(node, "value")
        name = key.value if isinstance(key, ex.Text) else ""
        if written is not None:
            return name, self.value(written)
        # `order:` is short for `order: order`.
        is_call = name[:1].islower() and not self.is_local(name)
        return name, self.send(node, None, name, [], []) if is_call else ex.Name(name)

    # Calls

    def on_identifier(self, node: Node) -> Expr:
        name = self.text(node)
        return ex.Name(name) if self.is_local(name) else self.send(node, None, name, [], [])

    def is_local(self, name: str) -> bool:
        """A class's scope holds methods, and those around it are out of reach."""
        holder = self.holder_of(name)
        kind = self.facts.scopes[holder].kind
        return (kind == "function" and holder > self.nearest("class", "extension")) or (
            holder,
            name,
        ) in self._variables

    def on_super(self, node: Node) -> Expr:
        return self.send(node, None, "super", [], [])

    def on_call(self, node: Node) -> Expr:
        written, method = field(node, "receiver"), field(node, "method")
        owner, given = self.visit(written) if written else None, self.parts(field(node, "arguments"))
        owner = self._narrowed.get(owner.id, owner) if isinstance(owner, ex.Name) else owner
        arguments = list(self.values(part for part in given if part.type != "pair"))
        keywords = [self._pair(part) for part in given if part.type == "pair"]
        if self.text(method) == "mount" and keywords and not (arguments or keywords[0][0]):
            arguments, keywords = (
                [self.visit(field(given[0], "key"))],
                [("at", keywords[0][1])],
            )  # `App => "/path"`
        around, name = self.receiver, self.text(method) or "call"
        self.receiver = owner if owner and name in _EVALUATING else around
        arguments += self.values(filter(None, [field(node, "block")]))
        self.receiver = around
        for symbol in (
            all_of(child(field(node, "arguments"), "block_argument"), "simple_symbol") if owner else ()
        ):
            self.call(symbol, ex.Attr(ex.Element(owner or OPAQUE), self.text(symbol)[1:]))  # `map(&:total)`
        result = self.send(method or node, owner, name, arguments, keywords)
        return selected_by_type(self.facts, name, arguments) or result

    def send(
        self, node: Node, owner: Expr | None, name: str, arguments: list[Expr], keywords: Keywords
    ) -> Expr:
        if name == "super":
            owner, name = ex.Receiver("super"), self.method_name
        owner = owner or self.receiver
        if owner is not None and name == "new":
            return self.call(node, owner, arguments, keywords, form="new")
        if owner == ex.SELF and name == "class":
            return ex.Receiver("class")
        return self.call(node, ex.Attr(owner, name) if owner else ex.Name(name), arguments, keywords)

    def on_block(self, node: Node) -> Expr:
        body = field(node, "body")
        inner = field(body, "body") if node.type == "lambda" else body
        scope, parameters = self.new_scope("function", node), self.parameters(node)
        with self.inside(scope):
            for destructured in all_of(field(node, "parameters"), "destructured_parameter"):
                self.unpack(destructured, destructured, OPAQUE)
        with self._narrowing((parameter.name, ex.Name(parameter.name)) for parameter in parameters):
            return self.fill_function(scope, parameters, None, inner)

    on_do_block = on_lambda = on_block

    def parameters(self, node: Node) -> list[Parameter]:
        return [
            Parameter(
                self.name_of(part) or self.text(part),
                default=self.value(field(part, "value")) if field(part, "value") else None,
                variadic=part.type in ("splat_parameter", "hash_splat_parameter", "forward_parameter"),
                passed_by=_PASSING.get(part.type, "position"),
            )
            for part in self.parts(field(node, "parameters"))
        ]

    # Statements

    @contextmanager
    def branch(self, node: Node, condition: Expr = OPAQUE, outcome: bool = True) -> Iterator[None]:
        with (
            super().branch(node, condition, outcome),
            self._narrowing(proven_types(self.facts, condition) if outcome else ()),
        ):
            yield

    @contextmanager
    def _narrowing(self, types: Iterable[tuple[str, Expr]]) -> Iterator[None]:
        """An assignment ends what is known of a variable, also for the code after this."""
        around, added = self._narrowed, dict(types)
        self._narrowed = around | added
        yield
        self._narrowed = {name: type for name, type in around.items() if name in self._narrowed}

    def lower_body(self, body: Node | None) -> None:
        self.returns(self.value(body))

    def on_then(self, node: Node) -> Expr:
        """The value of the last statement, apart from any handlers."""
        values = [(part.type, self.value(part)) for part in self.parts(node)]
        return next(
            (value for type, value in values[::-1] if type not in ("rescue", "ensure", "heredoc_body")),
            OPAQUE,
        )

    on_else = on_body_statement = on_block_body = on_begin = on_parenthesized_statements = on_then

    def on_return(self, node: Node) -> None:
        self.returns((*self.values(self.parts(self.first(node))), OPAQUE)[0])

    def on_unless(self, node: Node) -> Expr:
        condition, then = (
            self.value(field(node, "condition")),
            field(node, "consequence") or field(node, "body"),
        )
        return self.conditional(condition, then, field(node, "alternative"), node.type == "if_modifier")

    on_if_modifier = on_unless_modifier = on_unless

    def on_case(self, node: Node) -> Expr:
        subject, results = self.value(field(node, "value")), []
        for arm in all_of(node, "when", "else", "in_clause"):
            labels = [self.inner_value(pattern) for pattern in all_of(arm, "pattern")]
            is_plain = len(labels) == 1 and isinstance(labels[0], ex.Text)
            type = (
                instance_of(labels[0]) if len(labels) == 1 and not ex.last_name(labels[0]).isupper() else None
            )
            with (
                self.branch(arm, ex.Operation("==", (subject, labels[0])) if is_plain else OPAQUE),
                self._narrowing([(subject.id, type)] if type and isinstance(subject, ex.Name) else ()),
            ):
                results.append(self.value(arm if arm.type == "else" else field(arm, "body")))
        return ex.Choice(tuple(results))

    def on_rescue(self, node: Node) -> None:
        caught = self.values(self.parts(field(node, "exceptions")))
        with self.branch(node):
            if variable := self.first(field(node, "variable")):
                self.unpack(variable, variable, ex.Choice(tuple(map(ex.Typed, caught))))
            self.value(field(node, "body"))

    def on_for(self, node: Node) -> None:
        written = field(node, "value")
        self.unpack(field(node, "pattern"), written or node, ex.Element(self.value(written)))
        self.value(field(node, "body"))

    def on_assignment(self, node: Node) -> Expr:
        value = self.value(field(node, "right"))
        if node.type == "assignment" or self.text(field(node, "operator")) == "||=":
            self.unpack(field(node, "left"), node, value)
        else:
            target = self.value(field(node, "left"))
            if isinstance(target, ex.Result) and isinstance(
                getter := self.facts.calls[target.call].callee, ex.Attr
            ):
                target = ex.Attr(getter.base, f"{getter.name}=")
            self.fields.access(target, node, "write")
        return value

    on_operator_assignment = on_assignment

    def unpack(self, target: Node | None, node: Node, value: Expr) -> None:
        name = self.text(target)
        if target is None or target.type in ("left_assignment_list", "destructured_parameter"):
            for index, part in enumerate(self.parts(target)):
                self.unpack(part, node, position(value, index))
        elif target.type == "constant":
            self.bind(name, node, value, definition=self.define(name, "constant", node, traits=["public"]))
        elif target.type == "identifier":
            holder = self.holder_of(name) if self.is_local(name) else self.scope
            self._variables.add((holder, name))
            self._narrowed.pop(name, None)
            self.bind(name, node, value, holder=holder)
        elif target.type == "call":
            self.send(
                target,
                self.visit(field(target, "receiver")),
                self.text(field(target, "method")) + "=",
                [value],
                [],
            )
        else:
            self.assign(self.visit(target), node, value)
