"""Python's expressions."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Passing
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.lowering import Lowering
from ingest.languages.python.annotations import annotation
from ingest.languages.python.querysets import Querysets

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\\\": "\\", "\\'": "'", '\\"': '"', "\\\n": ""}
_SPLATS: dict[str, Passing] = {"list_splat_pattern": "position", "dictionary_splat_pattern": "keyword"}
_UNPACKED = {"pattern_list", "tuple_pattern", "list_pattern", "tuple", "list", "expression_list"}
_CASTS = (ex.Name("cast"), ex.dotted("typing", "cast"), ex.dotted("t", "cast"))
_COMPARISONS = {"==": "==", "!=": "!=", "is": "==", "is not": "!="}


class Expressions(Lowering):
    IMPLIES_FIELDS = True

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.receivers: dict[str, ex.Receiver] = {}
        self.type_variables: dict[str, Expr | None] = {}
        self.outer_names: dict[tuple[int, str], int] = {}  # From `global` and `nonlocal`.
        self.catching = False
        self._querysets = Querysets()

    def type_of(self, node: Node | None) -> Expr | None:
        if node is None:
            return None
        text = self.text(node)
        if "(" in text:  # As in `Annotated[User, Depends(current_user)]`.
            self.children(node)
        return annotation(text, self.type_variables)

    def store(self, target: Node | None, node: Node, value: Expr | None, type: Expr | None = None) -> None:
        if target is None:
            return
        if target.type == "identifier":
            self.bind_name(self.text(target), node, value, type)
        elif target.type in _UNPACKED:
            for position, part in enumerate(self.parts(target)):
                self.store(part, node, ex.Index(value or OPAQUE, ex.Scalar(str(position))))
        elif target.type in ("attribute", "subscript"):
            self.assign(self.visit(target), node, value or OPAQUE, type)
        else:
            for part in self.parts(target):
                self.store(part, node, OPAQUE if "splat" in target.type else value)

    def bind_name(self, name: str, node: Node, value: Expr | None, type: Expr | None) -> None:
        self.bind(name, node, value, type, holder=self.outer_names.get((self.scope, name)))

    def parameters(self, node: Node | None) -> list[Parameter]:
        found, parts = [], self.parts(node)
        passing: Passing = "position" if any(one.type == "positional_separator" for one in parts) else "any"
        for part in parts:
            if part.type in ("keyword_separator", "positional_separator"):
                passing = "keyword" if part.type == "keyword_separator" else "any"
                continue
            named = part.child_by_field_name("name") or (part.named_children or [part])[0]
            default = part.child_by_field_name("value")
            splat = _SPLATS.get(part.type) or _SPLATS.get(named.type)
            found.append(
                Parameter(
                    self.text(named).lstrip("*"),
                    self.type_of(part.child_by_field_name("type")),
                    self.value(default) if default else None,
                    variadic=splat is not None,
                    passed_by=splat or passing,
                )
            )
            passing = "keyword" if splat else passing
        return found

    def on_identifier(self, node: Node) -> Expr:
        name = self.text(node)
        return self.receivers.get(name) or ex.Name(name)

    def on_attribute(self, node: Node) -> Expr:
        base, name = (
            self.visit(node.child_by_field_name("object")),
            self.text(node.child_by_field_name("attribute")),
        )
        return ex.Receiver("class") if name == "__class__" and base == ex.SELF else ex.Attr(base, name)

    def on_subscript(self, node: Node) -> Expr:
        base = self.visit(node.child_by_field_name("value"))
        keys = node.children_by_field_name("subscript")
        found = ex.Index(base, (*self.values(keys), OPAQUE)[0])
        if self.catching and ex.last_name(base) == "environ":
            self.fallback(node, found, OPAQUE)
        return base if keys and keys[0].type == "slice" else found

    def on_call(self, node: Node) -> Expr:
        function, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        callee = self.visit(function)
        arguments: list[Expr] = []
        keywords: list[tuple[str, Expr]] = []
        parts = [given] if given and given.type == "generator_expression" else self.parts(given)
        for part in parts:
            if part.type == "keyword_argument":
                name = self.text(part.child_by_field_name("name"))
                keywords.append((name, self.value(part.child_by_field_name("value"))))
            elif part.type == "dictionary_splat":
                self.children(part)
            else:
                arguments.append(self.value(part))
        if (plain := self._without_call(callee, arguments, parts)) is not None:
            return plain
        named = function and function.child_by_field_name("attribute")
        result = self.call(named or node, callee, arguments, keywords)
        if keywords and _may_construct(callee):
            written = (part for part in parts if part.type == "keyword_argument")
            self.fields.initialize(result, zip((name for name, _ in keywords), written, strict=True))
        for target, part, mode in self._querysets.accesses(result.call, self.facts.calls[result.call], parts):
            self.fields.access(target, part, mode)
        return result

    def _without_call(self, callee: Expr, arguments: list[Expr], parts: list[Node]) -> Expr | None:
        """Built-in functions that are really syntax."""
        name = callee.id if isinstance(callee, ex.Name) else ""
        if name == "super":
            return ex.Receiver("super")
        if name == "type" and arguments == [ex.SELF]:
            return ex.Receiver("class")
        if name == "getattr" and len(arguments) > 1 and isinstance(arguments[1], ex.Text):
            return ex.Attr(arguments[0], arguments[1].value)
        if len(arguments) == 2 and callee in _CASTS:
            return ex.Choice((annotation(self.text(parts[0]), self.type_variables), arguments[1]))
        return None

    def on_string(self, node: Node) -> Expr:
        parts: list[Expr] = []
        for part in node.named_children:
            if part.type == "string_content":
                text = self.text(part)
                if part.named_child_count:
                    text = _ESCAPE.sub(lambda found: _ESCAPES.get(found[0], found[0]), text)
                parts.append(self.literal(text))
            elif part.type == "interpolation":
                parts.append(self.value(part.child_by_field_name("expression")))
        return parts[0] if len(parts) == 1 and isinstance(parts[0], ex.Text) else self.joined(parts)

    def on_concatenated_string(self, node: Node) -> Expr:
        return self.joined(self.values(node.named_children))

    def on_integer(self, node: Node) -> Expr:
        return ex.Scalar(self.text(node).lower())

    on_float = on_true = on_false = on_integer

    def on_none(self, node: Node) -> Expr:
        return ex.Scalar("null")

    def on_list(self, node: Node) -> Expr:
        parts = self.parts(node)
        spread = (
            ex.Element(self.value(p.named_children[0])) if p.type == "list_splat" else self.value(p)
            for p in parts
        )
        return ex.Items(tuple(spread))

    on_tuple = on_set = on_expression_list = on_list

    def on_dictionary(self, node: Node) -> Expr:
        entries = []
        for part in self.parts(node):
            if part.type == "pair":
                key = self.value(part.child_by_field_name("key"))
                value = self.value(part.child_by_field_name("value"))
                entries.append((key.value if isinstance(key, ex.Text) else "", value))
            else:
                entries += ((ex.SPREAD, value) for value in self.values(part.named_children))
        return ex.Entries(tuple(entries))

    def on_list_comprehension(self, node: Node) -> Expr:
        with self.inside(self.new_scope("block", node)):
            for clause in self.parts(node)[1:]:
                if clause.type == "for_in_clause":
                    looped = self.value(clause.child_by_field_name("right"))
                    self.store(clause.child_by_field_name("left"), clause, ex.Element(looped))
                else:
                    self.children(clause)
            item = self.value(node.child_by_field_name("body"))
        return ex.Items((item if isinstance(item, ex.Result) else OPAQUE,))

    on_set_comprehension = on_generator_expression = on_dictionary_comprehension = on_list_comprehension

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit(next(iter(self.parts(node)), None))

    def on_await(self, node: Node) -> Expr:
        return self.value(next(iter(self.parts(node)), None))

    def on_lambda(self, node: Node) -> Expr:
        parameters = self.parameters(node.child_by_field_name("parameters"))
        scope = self.new_scope("function", node)
        with self.inside(scope) as function:
            function.parameters = parameters
            self.returns(self.value(node.child_by_field_name("body")))
        return ex.Defined(scope)

    def on_named_expression(self, node: Node) -> Expr:
        value = self.value(node.child_by_field_name("value"))
        self.bind(self.text(node.child_by_field_name("name")), node, value)
        return value

    def on_yield(self, node: Node) -> None:
        value = self.value(next(iter(self.parts(node)), None))
        self.returns(value if any(child.type == "from" for child in node.children) else ex.Items((value,)))

    def on_conditional_expression(self, node: Node) -> Expr:
        then, condition, otherwise = (*self.parts(node), None, None)[:3]
        return self.conditional(self.value(condition), then, otherwise)

    def on_boolean_operator(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if self.text(node.child_by_field_name("operator")) == "and":
            return self.both(left, right)
        return self.fallback(node, self.value(left), self.value(right))

    def on_not_operator(self, node: Node) -> Expr:
        return ex.Operation("not", (self.value(node.child_by_field_name("argument")),))

    def on_binary_operator(self, node: Node) -> Expr:
        operands = self.value(node.child_by_field_name("left")), self.value(node.child_by_field_name("right"))
        operator = self.text(node.child_by_field_name("operator"))
        return self.joined(operands) if operator == "+" else ex.Operation(operator, operands)

    def on_comparison_operator(self, node: Node) -> Expr:
        operands = self.values(node.named_children)
        operator = " ".join(self.text(part) for part in node.children_by_field_name("operators"))
        if operator in ("in", "not in") and ex.last_name(operands[-1]) == "environ":
            read = self.call(node, ex.Attr(operands[-1], "get"), operands[:1])
            return read if operator == "in" else ex.Operation("not", (read,))
        return ex.Operation(_COMPARISONS.get(operator, operator), operands)


def _may_construct(callee: Expr) -> bool:
    name = ex.last_name(callee).lstrip("_")
    return isinstance(callee, ex.Receiver) or name[:1].isupper() or name == "replace"
