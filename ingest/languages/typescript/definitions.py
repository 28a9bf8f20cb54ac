"""Functions, classes and object literals."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.syntax import all_of, child, field, has_token
from ingest.languages.typescript.expressions import Expressions

FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_PROTOTYPES = re.compile(rb"\b([A-Z]\w*)\.prototype\b")
_USES_THIS = re.compile(r"\bthis\.\w+ ?=[^=]")


class Definitions(Expressions):
    BLOCKS = frozenset({"statement_block", "else_clause"})

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.holder_name = ""  # The variable whose value is being lowered.
        self.holder_definition = -1
        self.old_classes = {name.decode() for name in _PROTOTYPES.findall(source)}

    @contextmanager
    def given_to(self, name: str, definition: int = -1) -> Iterator[None]:
        outer = self.holder_name, self.holder_definition
        self.holder_name, self.holder_definition = name, definition
        yield
        self.holder_name, self.holder_definition = outer

    # Functions

    def on_arrow_function(self, node: Node) -> Expr:
        """One in the value of a constant, as in `const Page = memo(() => ...)`, acts as the constant."""
        return self.function(node, self.new_scope("function", node, self.holder_definition), OPAQUE)

    on_function_expression = on_generator_function = on_arrow_function

    def on_function_declaration(self, node: Node) -> Expr:
        name, body = self.name_of(node), field(node, "body")
        is_called_with_new = name[:1].isupper() and _USES_THIS.search(self.text(body))
        if body is not None and (name in self.old_classes or is_called_with_new):
            return self.old_class(name, node, node)
        traits: list[Trait] = [] if body else ["declaration"]
        definition = self.define(name, "function", node, outer=outermost(node), body=body, traits=traits)
        return self.function(node, self.declare("function", node, definition), OPAQUE)

    on_generator_function_declaration = on_function_signature = on_function_declaration

    def named_function(
        self, name: str, kind: str, whole: Node, node: Node, receiver: Expr = OPAQUE, owner: str = ""
    ) -> ex.Defined:
        """A function that gets its name from what it is assigned to."""
        definition = self.define(
            name, kind, whole, outer=outermost(whole), body=field(node, "body"), owner=owner
        )
        if has_token(node, "get"):
            self.facts.definitions[definition].traits.append("property")
        return self.function(node, self.new_scope("function", node, definition), receiver)

    def function(self, node: Node, scope: int, receiver: Expr) -> ex.Defined:
        around = self.receiver
        if node.type != "arrow_function":
            self.receiver = receiver
        with self.given_to(""), self.inside(scope) as function:
            function.type_parameters = self.type_parameters(node)
            written = self.parts(field(node, "parameters")) or filter(None, [field(node, "parameter")])
            function.parameters = [found for part in written if (found := self._parameter(part))]
            function.returns = self.declared_type(node, "return_type")
            self.lower_body(field(node, "body"))
        self.receiver = around
        return ex.Defined(scope)

    def _parameter(self, node: Node) -> Parameter | None:
        pattern = field(node, "pattern") or field(node, "left") or node
        type, written = self.declared_type(node), field(node, "value") or field(node, "right")
        if pattern.type == "this":
            self.receiver = type or self.receiver
            return None
        default = self.value(written) if written else OPAQUE if node.type == "optional_parameter" else None
        if variadic := pattern.type == "rest_pattern":
            pattern = self.first(pattern) or pattern
            type = type.arguments[0] if isinstance(type, ex.Typed) and type.arguments else None
        name = self.text(pattern)
        if pattern.type != "identifier":
            name = f"({pattern.start_point[0]}:{pattern.start_point[1]})"
            self.unpack(pattern, ex.Name(name), self.bind)
        self.literals.expect(default, type)
        if has_token(node, "accessibility_modifier", "readonly"):
            self.fields.declare(name, node, field(node, "type"), required=default is None, is_promoted=True)
            self.assign(ex.Attr(ex.SELF, name), node, ex.Name(name), type)
        return Parameter(name, type, default, variadic, self.decorators(node))

    def decorators(self, node: Node | None) -> list[Expr]:
        return [self.inner(part) for part in all_of(node, "decorator")]

    # Classes

    def on_class_declaration(self, node: Node, name: str = "", whole: Node | None = None) -> Expr:
        name, body, whole = name or self.name_of(node), field(node, "body"), whole or node
        decorators = [
            *self.decorators(node.parent if outermost(node) != node else None),
            *self.decorators(node),
        ]
        definition = self.define(
            name, "class", whole, name_node=field(whole, "name"), outer=outermost(whole), body=body
        )
        return self._class(node, self.declare("class", node, definition), decorators)

    on_abstract_class_declaration = on_class_declaration

    def on_class(self, node: Node) -> Expr:
        if self.name_of(node):
            return self.on_class_declaration(node)
        return self._class(node, self.new_scope("class", node), [])

    def _class(self, node: Node, scope: int, decorators: list[Expr]) -> Expr:
        bases = [base for clause in self.parts(child(node, "class_heritage")) for base in self._bases(clause)]
        around, self.receiver = self.receiver, ex.SELF
        with self.given_to(""), self.inside(scope) as cls:
            cls.decorators, cls.type_parameters = decorators, self.type_parameters(node)
            self.add_bases(bases)
            waiting: list[Node] = []
            for member in self.parts(field(node, "body")):
                waiting.append(member)
                if member.type != "decorator":
                    self._member(member, waiting)
                    waiting = []
        self.receiver = around
        return ex.Defined(scope)

    def _bases(self, clause: Node) -> list[tuple[Expr, Node]]:
        if clause.type == "implements_clause":
            return [(self.type_of(part), part) for part in self.parts(clause)]
        written = field(clause, "value") if clause.type == "extends_clause" else clause
        return [(ex.Typed(self.visit(written), self.type_arguments(clause)), clause)]

    def _member(self, node: Node, with_decorators: list[Node]) -> None:
        decorators = [*map(self.inner, with_decorators[:-1]), *self.decorators(node)]
        name_node, value = field(node, "name") or field(node, "property"), field(node, "value")
        is_field = node.type.endswith("field_definition")
        if is_field and (value is None or value.type not in FUNCTIONS):
            self._field(node, name_node, decorators)
        elif node.type == "abstract_method_signature":
            self.abstract_method(node)
        elif is_field or node.type in ("method_definition", "method_signature"):
            function = value or node
            name, body = self.key_of(name_node) or self.text(name_node), field(function, "body")
            definition = self.define(
                name, "method", node, name_node=name_node, outer=with_decorators[0], body=body,
                traits=self._method_traits(name, node, body),
            )  # fmt: skip
            # A setter has its getter's name, and reading that name still runs the getter.
            make = self.new_scope if has_token(node, "set") else self.declare
            scope = self.function(function, make("function", node, definition), ex.SELF).scope
            self.facts.scopes[scope].decorators = decorators
        elif node.type == "class_static_block":
            self.children(node)

    def _field(self, node: Node, name_node: Node | None, decorators: list[Expr]) -> None:
        value, written = field(node, "value"), field(node, "type")
        given, name = self.value(value) if value else None, self.key_of(name_node)
        first, type = len(self.facts.fields), self.declared_type(node)
        self.bind(name, node, given, type, decorators=decorators)
        self.literals.expect(given, type)
        required = not (value or has_token(node, "?")) if written else None
        self.fields.declare(
            name, node, written, name_node=name_node, annotations=decorators, required=required
        )
        self.fields.nest(name, first)

    def _method_traits(self, name: str, node: Node, body: Node | None) -> list[Trait]:
        hidden = name.startswith("#") or self.text(child(node, "accessibility_modifier")) == "private"
        marks: dict[Trait, bool] = {
            "constructor": name == "constructor", "static": has_token(node, "static"), "public": not hidden,
            "property": has_token(node, "get", "set"), "override": has_token(node, "override_modifier"),
            "declaration": body is None,
        }  # fmt: skip
        return [trait for trait, holds in marks.items() if holds]

    def abstract_method(self, node: Node) -> None:
        definition = self.define(
            self.key_of(field(node, "name")), "method", node, traits=["abstract", "public"]
        )
        self.function(node, self.declare("function", node, definition), ex.SELF)

    def old_class(self, name: str, whole: Node, function: Node) -> Expr:
        """A function that is called with `new` is a class and its constructor."""
        body = field(function, "body")
        scope = self.declare(
            "class", whole, self.define(name, "class", whole, outer=outermost(whole), body=body)
        )
        with self.inside(scope):
            definition = self.define("constructor", "method", whole, body=body, traits=["constructor"])
            self.function(function, self.declare("function", function, definition), ex.SELF)
        return ex.Defined(scope)

    def on_interface_declaration(self, node: Node) -> None:
        body = field(node, "body") or field(node, "value")
        kind = "interface" if node.type == "interface_declaration" else "type"
        definition = self.define(
            self.name_of(node), kind, node, outer=outermost(node), body=body, traits=["interface"]
        )
        with self.inside(self.declare("class", node, definition)) as interface:
            interface.type_parameters = self.type_parameters(node)
            self.add_bases(
                (self.type_of(part), part) for part in self.parts(child(node, "extends_type_clause"))
            )
            self.type_members(body)

    def on_type_alias_declaration(self, node: Node) -> None:
        written = field(node, "value")
        if written is not None and written.type == "object_type":
            self.on_interface_declaration(node)
            return
        name, holder = self.name_of(node), self.scope
        definition = self.define(name, "type", node, outer=outermost(node))
        with self.inside(self.new_scope("block", node, definition)) as alias:
            alias.type_parameters = self.type_parameters(node)
            self.bind(
                name, node, self.use_type(self.type_of(written), node), holder=holder, definition=definition
            )

    def on_enum_declaration(self, node: Node) -> None:
        body = field(node, "body")
        definition = self.define(self.name_of(node), "enum", node, outer=outermost(node), body=body)
        with self.inside(self.declare("class", node, definition)):
            for member in self.parts(body):
                name = self.key_of(field(member, "name") or member)
                self.bind(name, member, self.value(field(member, "value")))
                self.fields.declare(name, member, kind="enum_member")

    # Object literals

    def on_object(self, node: Node) -> Expr:
        is_option = node.parent is not None and node.parent.type in ("arguments", "jsx_expression", "array")
        has_symbols = bool(self.holder_name) or not is_option
        parts = self.parts(node)
        return self.literals.add([self._entry(part, has_symbols) for part in parts], parts)

    def _entry(self, part: Node, has_symbols: bool) -> tuple[str, Expr]:
        if part.type == "spread_element":
            return ex.SPREAD, self.inner_value(part)
        value = field(part, "value") or part
        key, owner = self.key_of(field(part, "key") or field(part, "name") or part), self.holder_name
        if value.type not in (*FUNCTIONS, "method_definition"):
            with self.given_to(owner and key and f"{owner}.{key}", self.holder_definition):
                return key, self.value(value)
        if not key or not has_symbols:
            return key, self.on_arrow_function(value)
        receiver = ex.dotted(*owner.split(".")) if owner else OPAQUE
        return key, self.named_function(key, "method", part, value, receiver, owner)


def outermost(node: Node) -> Node:
    """The statement that a comment stands above."""
    wrappers = ("export_statement", "lexical_declaration", "variable_declaration", "expression_statement")
    while node.parent is not None and node.parent.type in (*wrappers, "ambient_declaration"):
        node = node.parent
    return node
