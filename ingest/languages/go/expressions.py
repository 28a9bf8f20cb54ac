"""Go's expressions."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.go.types import MAP, Types, is_container
from ingest.languages.parsing import spaces

NULL = ex.Scalar("null")
_MAY_BE_TYPE = ("identifier", "selector_expression", "unary_expression")
_SIMPLE_TYPES = frozenset(
    [
        "bool",
        "string",
        "byte",
        "rune",
        "int",
        "int8",
        "int16",
        "int32",
        "int64",
        "uint",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "uintptr",
        "float32",
        "float64",
        "complex64",
        "complex128",
        "error",
        "any",
    ]
)
BUILTINS = _SIMPLE_TYPES | frozenset(
    [
        "append",
        "cap",
        "clear",
        "close",
        "comparable",
        "complex",
        "copy",
        "delete",
        "imag",
        "len",
        "make",
        "max",
        "min",
        "new",
        "panic",
        "print",
        "println",
        "real",
        "recover",
    ]
)
_NEW_OF_VALUE = re.compile(
    rb"\bnew(?=\()(?!\(\s*(?:[*\w.]|\[[*\w., \[\]]*\]|chan |<-chan |(?:struct|interface) ?\{\})*\s*\))"
    rb"(?!\((?:struct|interface)\b|\(func\([^{\n]*\n)|\bnew(?=\(\s*\d)"
)
_METHOD_TYPE_PARAMETERS = re.compile(rb"(?m)^(func \([^()]*\) \w+)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])")


class Expressions(Types):
    @staticmethod
    def mask(source: bytes) -> bytes:
        """The grammar lets `new` take only a type, while since Go 1.26 it takes a value too.

        Nor does it let a method have type parameters.
        """
        source = _METHOD_TYPE_PARAMETERS.sub(lambda match: match[1] + spaces(match[2]), source)
        return _NEW_OF_VALUE.sub(b"New", source)

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.local_types: set[str] = set()
        self._literal_types: dict[int, tuple[Expr, ex.Typed]] = {}

    def literal_type(self, value: Expr) -> ex.Typed | None:
        """The type that a slice or a map was written with, which its items alone do not tell."""
        found = self._literal_types.get(id(value))
        return found[1] if found else None

    def on_identifier(self, node: Node) -> Expr:
        return self.named(self.text(node))

    def on_selector_expression(self, node: Node) -> Expr:
        base = self.visit(node.child_by_field_name("operand"))
        return ex.Attr(base, self.text(node.child_by_field_name("field")))

    def on_index_expression(self, node: Node) -> Expr:
        base = self.visit(node.child_by_field_name("operand"))
        return ex.Index(base, self.value(node.child_by_field_name("index")))

    def on_slice_expression(self, node: Node) -> Expr:
        return ex.Operation("slice", self.values(node.named_children)[:1])

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.visit(next(iter(self.parts(node)), None))

    def on_variadic_argument(self, node: Node) -> Expr:
        return ex.Element(self.value(next(iter(self.parts(node)), None)))

    def on_type_assertion_expression(self, node: Node) -> Expr:
        self.value(node.child_by_field_name("operand"))
        return self.used_type(node.child_by_field_name("type"))

    def on_type_instantiation_expression(self, node: Node) -> Expr:
        generic, *_ = map(self.used_type, self.parts(node))
        return generic.type if isinstance(generic, ex.Typed) else OPAQUE

    def on_interpreted_string_literal(self, node: Node) -> Expr:
        return self.literal(self.string(node))

    on_raw_string_literal = on_interpreted_string_literal

    def on_int_literal(self, node: Node) -> Expr:
        return ex.Scalar(self.text(node))

    on_float_literal = on_true = on_false = on_int_literal

    def on_nil(self, node: Node) -> Expr:
        return NULL

    def on_unary_expression(self, node: Node) -> Expr:
        operator, operand = node.children[0].type, self.value(node.child_by_field_name("operand"))
        if operator == "<-":
            return ex.Element(operand)
        if operator == "-" and isinstance(operand, ex.Scalar):
            return ex.Scalar("-" + operand.value)
        return ex.Operation("not" if operator == "!" else operator, (operand,))

    def on_binary_expression(self, node: Node) -> Expr:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = self.text(node.child_by_field_name("operator"))
        if operator == "&&":
            return self.both(left, right)
        if operator != "+":
            return ex.Operation(operator, (self.value(left), self.value(right)))
        terms = [right]  # A long text nests to the left, deeper than recursion could follow.
        while left and left.type == "binary_expression" and left.children[1].type == "+":
            terms.append(left.child_by_field_name("right"))
            left = left.child_by_field_name("left")
        return self.joined([self.value(term) for term in (left, *reversed(terms))])

    # Calls

    def on_call_expression(self, node: Node) -> Expr:
        function = node.child_by_field_name("function")
        given = self.parts(node.child_by_field_name("arguments"))
        types = self.parts(node.child_by_field_name("type_arguments"))
        if function is None:
            return OPAQUE
        if function.type == "identifier" and given and not self.holder(name := self.text(function)):
            if name in ("new", "make"):
                return self._allocated(given)
            if name in _SIMPLE_TYPES and name not in ("error", "any"):
                return self.value(given[0])
        if function.type == "index_expression" and not types:
            index = function.child_by_field_name("index")
            if index is not None and index.type in _MAY_BE_TYPE:
                function, types = function.children[0], [index]
        return self._called(function, types, given)

    def on_type_conversion_expression(self, node: Node) -> Expr:
        """`F[T](x)` and `handlers[i](x)` are parsed as conversions too."""
        type, operand = node.child_by_field_name("type"), node.children_by_field_name("operand")
        if type is not None and type.type == "generic_type":
            types = self.parts(type.child_by_field_name("type_arguments"))
            return self._called(type.children[0], types, operand)
        values = self.values(operand)
        return values[0] if values and self.text(type) == "[]byte" else self.used_type(type)

    def on_type_identifier(self, node: Node) -> Expr:
        return self.named(self.text(node))

    def on_qualified_type(self, node: Node) -> Expr:
        return ex.Attr(self.named(self.text(node.children[0])), self.text(node.children[-1]))

    def _allocated(self, given: list[Node]) -> Expr:
        self.values(given[1:])
        is_value = (
            given[0].type.endswith(("_literal", "_expression")) and given[0].type not in _MAY_BE_TYPE[:2]
        )
        if is_value or self._is_variable(given[0]):
            return ex.Operation("&", (self.value(given[0]),))
        return self.used_type(given[0])

    def _called(self, function: Node, types: list[Node], given: list[Node]) -> Expr:
        callee = self.visit(function)
        if types and (self._is_variable(function) or self._is_variable(types[0])):
            key = self.used_type(types[0])
            callee, types = ex.Index(callee, key.type if isinstance(key, ex.Typed) else OPAQUE), []
        name = function.child_by_field_name("field") or function
        arguments = self.values(given)
        result = self.call(name, callee, arguments, type_arguments=[self.type_of(type) for type in types])
        if callee == ex.Attr(ex.Name("cmp"), "Or") and len(arguments) > 1:
            chosen = ex.Choice(arguments, fallback=True)
            self.use(chosen, name)
            return chosen
        return result

    def _is_variable(self, node: Node) -> bool:
        """Whether it starts with the name of a local that is no type."""
        while node.named_child_count:
            node = node.named_children[0]
        name = self.text(node)
        return self.holder(name) != 0 and name not in self.local_types

    # Literals

    def on_composite_literal(self, node: Node) -> Expr:
        written, body = node.child_by_field_name("type"), node.child_by_field_name("body")
        type = self.type_of(written)
        if is_container(type):
            self.use_type(type, node)
        return self._composite(type, body, node) if body else type

    def _composite(self, type: Expr, body: Node, start: Node, implied: Expr = OPAQUE) -> Expr:
        """In a literal of a named slice or map, only the resolver can tell the `implied` type of an item."""
        elements = self.parts(body)
        keyed = [self.parts(element) for element in elements if element.type == "keyed_element"]
        pairs = [(pair[0], pair[-1]) for pair in keyed if pair]
        plain = [element for element in elements if element.type != "keyed_element"]
        if isinstance(type, ex.Typed) and is_container(type):
            return self._collection(type, pairs, plain) if elements else type
        item = ex.Element(type if isinstance(type, ex.Typed) else implied)
        keywords = [(self._field_name(key), self._element(OPAQUE, value, item)) for key, value in pairs]
        arguments = [self._element(OPAQUE, element, item) for element in plain]
        names = [(name, key) for (name, _), (key, _) in zip(keywords, pairs, strict=True)]
        if not isinstance(type, ex.Typed):
            self.fields.initialize(implied, names)
            return ex.Entries(tuple(keywords)) if keywords else ex.Items(tuple(arguments))
        made = self.call(start, type.type, arguments, keywords, type.arguments, "literal")
        self.fields.initialize(made, names)
        return made

    def _collection(self, type: ex.Typed, pairs: list[tuple[Node, Node]], plain: list[Node]) -> Expr:
        key_type, item_type = type.arguments[0], type.arguments[-1]
        entries = [(self._element(key_type, key), self._element(item_type, value)) for key, value in pairs]
        items = [self._element(item_type, element) for element in plain]
        found: Expr = ex.Items((*items, *(value for _, value in entries)))
        if ex.last_name(type) == MAP:
            found = ex.Entries(tuple((k.value if isinstance(k, ex.Text) else "", v) for k, v in entries))
        self._literal_types[id(found)] = (found, type)  # Holding it keeps its id from being used again.
        return found

    def _element(self, type: Expr, node: Node, implied: Expr = OPAQUE) -> Expr:
        inner = next(iter(self.parts(node)), None) if node.type == "literal_element" else node
        if inner is not None and inner.type == "literal_value":
            return self._composite(type, inner, inner, implied)
        return self.value(inner)

    def _field_name(self, key: Node) -> str:
        """A named map type has keys where a struct has the names of its fields."""
        if (name := self.text(key)).isidentifier():
            return name
        found = self._element(OPAQUE, key)
        return found.value if isinstance(found, ex.Text) else ""
