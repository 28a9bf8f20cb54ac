"""The constructs that most grammars spell alike. A language names these as its `on_` handlers."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import ClassVar

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Base, Parameter, Scope, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.lowering import Lowering
from ingest.languages.parsing import line_of

NULL = ex.Scalar("null")
Keywords = list[tuple[str, Expr]]

_ESCAPE = re.compile(r"""\\(["'`$/\\nt])""")
_ESCAPED = {"n": "\n", "t": "\t"}
_COMPARISONS = {"===": "==", "!==": "!=", "<>": "!="}


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def all_of(node: Node | None, *types: str) -> list[Node]:
    return [found for found in node.named_children if found.type in types] if node else []


def child(node: Node | None, *types: str) -> Node | None:
    return next(iter(all_of(node, *types)), None)


def has_token(node: Node | None, *tokens: str) -> bool:
    return node is not None and any(found.type in tokens for found in node.children)


def unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text) if "\\" in text else text


def position(value: Expr, index: int) -> Expr:
    return ex.Index(value, ex.Scalar(str(index)))


def members(base: Expr, names: Iterable[str]) -> Expr:
    for name in names:
        base = ex.Attr(base, name)
    return base


class Syntax(Lowering):
    TEXT_PARTS: ClassVar[frozenset[str]] = frozenset({"string_content", "string_fragment", "escape_sequence"})
    JOINS: ClassVar[str] = "+"  # The operator that joins texts.
    FALLS_BACK: ClassVar[frozenset[str]] = frozenset({"??"})

    def first(self, node: Node | None) -> Node | None:
        return next(iter(self.parts(node)), None)

    def last(self, node: Node | None) -> Node | None:
        return next(reversed(self.parts(node)), None)

    def name_of(self, node: Node | None) -> str:
        return self.text(field(node, "name"))

    # Expressions

    def name(self, node: Node) -> Expr:
        return ex.Name(self.text(node))

    def scalar(self, node: Node) -> Expr:
        return ex.Scalar(self.text(node).lower())

    def null(self, node: Node) -> Expr:
        return NULL

    def this(self, node: Node) -> Expr:
        return ex.SELF

    def nothing(self, node: Node) -> None:
        """For a node that holds no code."""

    def inner(self, node: Node) -> Expr:
        return self.visit(self.first(node))

    def inner_value(self, node: Node) -> Expr:
        return self.value(self.first(node))

    def listed(self, node: Node) -> Expr:
        return ex.Items(self.values(node.named_children))

    def awaited(self, node: Node) -> Expr:
        return ex.Operation("await", (self.inner_value(node),))

    def string(self, node: Node) -> Expr:
        return self.joined(self._pieces(node))

    def _pieces(self, node: Node) -> Iterator[Expr]:
        for part in node.named_children:
            if part.type in self.TEXT_PARTS:
                yield self.literal(unescaped(self.text(part)))
            elif part.type in self._handlers:
                yield self.value(part)

    def unary(self, node: Node) -> Expr:
        operator, operand = self.text(node.children[0]), self.value(self.last(node))
        if operator in ("++", "--"):
            self.fields.access(operand, node, "write")
        if operator == "-" and isinstance(operand, ex.Scalar):
            return ex.Scalar("-" + operand.value)
        return ex.Operation("not" if operator == "!" else operator, (operand,))

    def binary(self, node: Node) -> Expr:
        operator, right = self._operator(node), self.last(node)
        left = self.first(node)
        if operator in ("&&", "and"):
            return self.both(left, right)
        if operator in self.FALLS_BACK:
            first = self.value(left)
            with self.branch(right or node, first, False):
                return self.fallback(node, first, self.value(right))
        if operator != self.JOINS:
            return ex.Operation(_COMPARISONS.get(operator, operator), (self.value(left), self.value(right)))
        terms = [right]  # A long text nests to the left, deeper than recursion could follow.
        while left and left.type == node.type and self._operator(left) == operator:
            terms.append(self.last(left))
            left = self.first(left)
        return self.joined([self.value(term) for term in (left, *reversed(terms))])

    def _operator(self, node: Node) -> str:
        written = field(node, "operator") or next((c for c in node.children if not c.is_named), None)
        return self.text(written)

    def store(self, target: Expr, node: Node, value: Expr) -> None:
        """Assign to something that is declared elsewhere."""
        if isinstance(target, ex.Name):
            self.fields.access(target, node, "write")
            if holder := self.holder_of(target.id):
                self.bind(target.id, node, value, holder=holder)
        else:
            self.assign(target, node, value)

    def assignment(self, node: Node) -> Expr:
        operator, value = self._operator(node), self.value(self.last(node))
        target = self.visit(self.first(node))
        if operator != "=":
            self.update(target, node)
        if operator == "=":
            self.store(target, node, value)
        elif operator[:-1] in self.FALLS_BACK:
            with self.branch(node):
                self.store(target, node, value)
        elif operator[:-1] == self.JOINS and isinstance(value, ex.Text | ex.Concat):
            self.store(target, node, self.joined((target, value)))
        return value

    def update(self, target: Expr, node: Node) -> None:
        """`a.b += 1`"""
        self.fields.access(target, node, "update")
        if isinstance(target, ex.Attr | ex.Index) and isinstance(target.base, ex.Name | ex.Attr | ex.Index):
            self.use(target.base, node)

    def stepped(self, node: Node) -> None:
        """`a.b++`"""
        self.fields.access(self.inner_value(node), node, "write")

    def postfix(self, node: Node) -> Expr:
        """`a.b++`, or an assertion that a value is not null."""
        operand = self.inner(node)
        if has_token(node, "++", "--"):
            self.fields.access(operand, node, "write")
        return operand

    # Control

    @contextmanager
    def block(self, node: Node) -> Iterator[Scope]:
        with self.inside(self.new_scope("block", node)) as scope:
            yield scope

    def scoped(self, node: Node) -> None:
        with self.block(node):
            self.children(node)

    def maybe(self, node: Node) -> None:
        """A loop, a handler or anything else that may not run."""
        with self.block(node), self.branch(node):
            self.children(node)

    def tried(self, node: Node) -> None:
        """An early exit in the body says nothing about when a handler runs."""
        with self.block(node):
            for part in self.parts(node):
                with self.branch(part):
                    self.value(part)

    def choice(self, node: Node) -> Expr:
        condition = self.value(field(node, "condition"))
        return self.conditional(condition, field(node, "consequence"), field(node, "alternative"))

    def returned(self, node: Node) -> None:
        self.returns(self.inner_value(node))

    @contextmanager
    def case(self, node: Node, subject: Expr, labels: Sequence[Expr]) -> Iterator[None]:
        is_plain = len(labels) == 1 and isinstance(labels[0], ex.Text | ex.Scalar)
        with (
            self.block(node),
            self.branch(node, ex.Operation("==", (subject, labels[0])) if is_plain else OPAQUE),
        ):
            yield

    # Declarations

    def fill_function(
        self,
        scope: int,
        parameters: list[Parameter],
        returns: Expr | None,
        body: Node | None,
        decorators: Sequence[Expr] = (),
    ) -> ex.Defined:
        """A body that is an expression is what the function returns."""
        with self.inside(scope) as function:
            function.parameters, function.returns = parameters, None if returns == OPAQUE else returns
            function.decorators = [*decorators]
            self.lower_body(body)
        return ex.Defined(scope)

    def lower_body(self, body: Node | None) -> None:
        if body is not None and body.type in self.BLOCKS:
            self.children(body)
        else:
            self.returns(self.value(body))

    def open_namespace(self, name: str, node: Node) -> None:
        """The rest of the file is in it."""
        self.scope = 0
        self.scope = self.new_scope("namespace", node)
        self.current.name = name

    def add_bases(self, bases: Iterable[tuple[Expr, Node]]) -> None:
        self.current.bases += [
            Base(type, line_of(node)) for type, node in bases if isinstance(type, ex.Typed)
        ]

    def use_type(self, type: Expr, node: Node) -> Expr:
        """Record the names in a type that is written in an expression."""
        if isinstance(type, ex.Typed):
            self.use(type.type, node)
        for inner in type.arguments if isinstance(type, ex.Typed) else ex.inner_expressions(type):
            self.use_type(inner, node)
        return type

    def called_name(self, expression: Expr) -> str:
        """The name of a decorator or an annotation, with or without arguments."""
        if isinstance(expression, ex.Result):
            expression = self.facts.calls[expression.call].callee
        return ex.last_name(expression)

    def traits_of(self, words: Iterable[str], meanings: Mapping[str, Trait]) -> list[Trait]:
        return list(dict.fromkeys(meanings[word] for word in words if word in meanings))
