"""Expressions and patterns."""

from collections.abc import Callable

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.literals import HOLDING, Literals
from ingest.languages.parsing import last_line_of, line_of
from ingest.languages.syntax import NULL, Syntax, all_of, field, position
from ingest.languages.typescript.types import Types

Binder = Callable[[str, Node, Expr], None]
PARAMETER = "parameter"  # The operation that gives the declared type of a call's argument.
_ADDING = ("push", "unshift", "add", "set")


class Expressions(Types):
    FALLS_BACK = frozenset({"??", "||"})
    IMPLIES_FIELDS = True

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.receiver: Expr = OPAQUE
        self.literals = Literals(self.fields, ex.Element)

    on_string = on_template_string = Syntax.string
    on_number = on_true = on_false = Syntax.scalar
    on_null = on_undefined = Syntax.null
    on_identifier = on_shorthand_property_identifier = on_meta_property = Syntax.name
    on_parenthesized_expression = on_non_null_expression = on_instantiation_expression = Syntax.inner
    on_template_substitution = on_jsx_expression = Syntax.inner_value
    on_array = Syntax.listed
    on_await_expression = Syntax.awaited
    on_unary_expression = Syntax.unary
    on_binary_expression = Syntax.binary
    on_ternary_expression = Syntax.choice
    on_update_expression = Syntax.stepped
    on_jsx_closing_element = Syntax.nothing

    def on_this(self, node: Node) -> Expr:
        return self.receiver

    def on_super(self, node: Node) -> Expr:
        return ex.Receiver("super")

    def on_member_expression(self, node: Node) -> Expr:
        return ex.Attr(self.visit(field(node, "object")), self.text(field(node, "property")))

    def on_subscript_expression(self, node: Node) -> Expr:
        return ex.Index(self.visit(field(node, "object")), self.value(field(node, "index")))

    def on_spread_element(self, node: Node) -> Expr:
        return ex.Element(self.inner_value(node))

    def on_sequence_expression(self, node: Node) -> Expr:
        return (OPAQUE, *self.values(node.named_children))[-1]

    def on_as_expression(self, node: Node) -> Expr:
        value, written = self.inner_value(node), self.parts(node)[1:]
        type = self.use_type(self.type_of(written[0]), node) if written else OPAQUE
        self.literals.expect(value, type)
        # A cast to a simple type changes nothing that linking follows.
        is_simple = type == OPAQUE or written[0].type in ("predefined_type", "union_type", "type_query")
        return value if is_simple or isinstance(value, ex.Defined) else ex.Operation("as", (value, type))

    def on_satisfies_expression(self, node: Node) -> Expr:
        value = self.inner_value(node)
        self.literals.expect(value, self.type_of(self.last(node)))
        return value

    def returns(self, value: Expr) -> None:
        super().returns(value)
        if (function := self.nearest("function")) >= 0 and (type := self.facts.scopes[function].returns):
            self.literals.expect(value, ex.Operation("await", (type,)))

    def on_type_assertion(self, node: Node) -> Expr:
        return self.values(self.parts(node))[-1]

    # Calls

    def on_call_expression(self, node: Node) -> Expr:
        function, given = field(node, "function"), field(node, "arguments")
        if function is None or given is None:
            return OPAQUE
        if self.text(function) in ("require", "import") and (spec := self._module_name(given)):
            module = self.add_import(spec, node)
            if node.parent is not None and node.parent.type == "arrow_function":  # A lazy route or component.
                self.use(ex.Attr(module, "default"), node)
            return module if function.type == "import" else ex.Operation("require", (module,))
        if function.type == "await_expression":  # `await f<T>()` is parsed as `(await f)<T>()`.
            return ex.Operation("await", (self._call(node, self.first(function) or function, given),))
        return self._call(node, function, given)

    def _call(self, node: Node, function: Node, given: Node) -> Expr:
        callee = self.visit(function)
        arguments = self.values(given.named_children if given.type == "arguments" else [given])
        name = field(function, "property") or function
        if function.type == "super":
            return self._with_literals(self.call(name, callee, arguments, form="new"))
        if isinstance(callee, ex.Attr) and callee.name in ("call", "apply") and _borrows(callee, arguments):
            return self.call(name, callee.base, arguments[1:] if callee.name == "call" else ())
        if callee == ex.dotted("Object", "create") and arguments:
            return ex.Entries(((ex.SPREAD, arguments[0]),))
        return self._with_literals(
            self.call(name, callee, arguments, type_arguments=self.type_arguments(node))
        )

    def _with_literals(self, result: ex.Result) -> Expr:
        """Gives each literal among the call's arguments the type of its parameter."""
        call = self.facts.calls[result.call]
        for index, argument in enumerate(call.arguments):
            if isinstance(argument, HOLDING):
                type: Expr = ex.Operation(PARAMETER, (result, ex.Scalar(str(index))))
                if isinstance(call.callee, ex.Attr) and call.callee.name in _ADDING:
                    type = ex.Choice((type, ex.Index(call.callee.base, OPAQUE)))
                self.literals.expect(argument, type)
        return result

    def _module_name(self, arguments: Node) -> str:
        first = self.first(arguments)
        written = self.visit(first) if first is not None and first.type.endswith("string") else None
        return written.value if isinstance(written, ex.Text) else ""

    def on_new_expression(self, node: Node) -> Expr:
        callee, arguments = (
            self.visit(field(node, "constructor")),
            self.values(self.parts(field(node, "arguments"))),
        )
        return self._with_literals(
            self.call(node, callee, arguments, type_arguments=self.type_arguments(node), form="new")
        )

    def on_jsx_opening_element(self, node: Node) -> Expr:
        """Rendering a component calls it with its attributes."""
        attributes = [
            (self.text(self.first(part)), (OPAQUE, *self.values(self.parts(part)[1:]))[-1])
            for part in all_of(node, "jsx_attribute")
        ]
        self.values(all_of(node, "jsx_expression"))
        tag = field(node, "name")
        if tag is None or (tag.type != "member_expression" and not self.text(tag)[:1].isupper()):
            return OPAQUE
        properties = self.literals.add(attributes, all_of(node, "jsx_attribute"))
        self._with_literals(self.call(tag, self.visit(tag), [properties]))
        return OPAQUE

    on_jsx_self_closing_element = on_jsx_opening_element

    # Patterns

    def key_of(self, node: Node | None) -> str:
        """Empty when it is computed."""
        if node is not None and node.type == "computed_property_name":
            self.children(node)
            return ""
        return self.text(node).strip("'\"")

    def unpack(self, pattern: Node | None, value: Expr, bind: Binder) -> None:
        if pattern is None:
            return
        kind = pattern.type
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            bind(self.text(pattern), pattern, value)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            default = self.value(field(pattern, "right"))
            given = value if default == NULL else self.fallback(pattern, value, default)
            self.unpack(field(pattern, "left"), given, bind)
        elif kind == "rest_pattern":
            self.unpack(self.first(pattern), value, bind)
        elif kind == "array_pattern":
            index = 0
            for part in pattern.children:
                index += part.type == ","
                if part.is_named and part.type not in self.COMMENTS:
                    self.unpack(part, value if part.type == "rest_pattern" else position(value, index), bind)
        elif kind == "object_pattern":
            is_nested = pattern.parent is not None and pattern.parent.type == "pair_pattern"
            for part in self.parts(pattern):
                self.wrapped.move(
                    value, line_of(pattern) if is_nested else last_line_of(pattern), line_of(part)
                )
                self._unpack_member(part, value, bind)
        else:
            self.store(target := self.visit(pattern), pattern, value)
            self.literals.expect(value, target)

    def _unpack_member(self, part: Node, owner: Expr, bind: Binder) -> None:
        if part.type == "rest_pattern":
            self.unpack(part, owner, bind)
            return
        member = ex.Attr(owner, self.key_of(field(part, "key") or field(part, "left") or part))
        if not (isinstance(owner, ex.Operation) and owner.operator == "require"):
            self.use(member, part)
        self.unpack(field(part, "value") or part, member, bind)


def _borrows(callee: ex.Attr, arguments: tuple[Expr, ...]) -> bool:
    """`f.call(this, x)` runs f, and `client.call(x)` is an ordinary method."""
    base = callee.base
    is_inherited = isinstance(base, ex.Attr) and ex.last_name(base.base) == "prototype"
    return is_inherited or arguments[:1] in ((ex.SELF,), (NULL,))
