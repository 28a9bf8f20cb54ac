"""Go's types. A pointer is the same as what it points to."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Base, Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.go.scopes import Scopes
from ingest.languages.parsing import line_of
from ingest.languages.syntax import unescaped

# No code can declare these names.
SLICE, MAP, CHANNEL = "[]", "map", "chan"
UNDERLYING = "(underlying)"  # The member of `type A B` that has the type B.

_WRAPPERS = ("pointer_type", "parenthesized_type", "parenthesized_expression", "type_elem", "type_constraint")
_SLICES = ("slice_type", "array_type", "implicit_length_array_type")
_TAG = re.compile(r'([^\s:"]+):"((?:[^"\\]|\\.)*)"')


def visibility(name: str) -> list[Trait]:
    return ["public"] if name[:1].isupper() else []


def container(kind: str, *contents: Expr) -> ex.Typed:
    return ex.Typed(ex.Name(kind), contents)


def is_container(type: Expr) -> bool:
    return isinstance(type, ex.Typed) and ex.last_name(type) in (SLICE, MAP, CHANNEL)


def _tagged(tags: dict[str, str]) -> tuple[str, bool | None]:
    """A field's name in JSON, and whether it is required."""
    name, *options = tags.get("json", "").split(",")
    if "required" in f"{tags.get('binding')},{tags.get('validate')}".split(","):
        return name, True
    return name, False if {"omitempty", "omitzero"}.intersection(options) else None


class Types(Scopes):
    def type_of(self, node: Node | None) -> Expr:
        """Some value of a type. The parser takes a type for an expression where it cannot tell."""
        if node is None:
            return OPAQUE
        kind, field = node.type, node.child_by_field_name
        if kind in ("type_identifier", "identifier"):
            return ex.Typed(self.named(self.text(node)))
        if kind in ("qualified_type", "selector_expression"):
            package, *_, name = node.children
            return ex.Typed(ex.Attr(self.named(self.text(package)), self.text(name)))
        if kind in _WRAPPERS or kind == "unary_expression":
            inner = self.parts(node)
            return self.type_of(inner[0]) if len(inner) == 1 else OPAQUE
        if kind in _SLICES:
            self.value(field("length"))
            return container(SLICE, self.type_of(field("element")))
        if kind == "map_type":
            return container(MAP, self.type_of(field("key")), self.type_of(field("value")))
        if kind == "channel_type":
            return container(CHANNEL, self.type_of(field("value")))
        if kind == "generic_type":
            generic = self.type_of(field("type"))
            arguments = tuple(map(self.type_of, self.parts(field("type_arguments"))))
            return ex.Typed(generic.type, arguments) if isinstance(generic, ex.Typed) else OPAQUE
        if kind == "function_type":
            return self._signature_of(node)
        if kind in ("struct_type", "interface_type") and self._members(node):
            scope = self.new_scope("class", node)
            with self.inside(scope):
                self.fill_class(node)
            return ex.Typed(ex.Defined(scope))
        return OPAQUE

    def used_type(self, node: Node | None) -> Expr:
        """A type that is written in an expression."""
        type = self.type_of(node)
        if node is not None:
            self.use_type(type, node)
        return type

    def use_type(self, type: Expr, node: Node) -> None:
        if isinstance(type, ex.Name | ex.Attr):
            self.use(type, node)
        else:
            for inner in type.arguments if is_container(type) else ex.inner_expressions(type):  # type: ignore[union-attr]
                self.use_type(inner, node)

    def parameters(self, node: Node | None) -> list[Parameter]:
        found = []
        for part in self.parts(node):
            type = self.type_of(part.child_by_field_name("type"))
            variadic = part.type == "variadic_parameter_declaration"
            names = [self.text(name) for name in part.children_by_field_name("name")]
            found += [Parameter(name, type, variadic=variadic) for name in names or ["_"]]
        return found

    def results(self, node: Node) -> list[Parameter]:
        written = node.child_by_field_name("result")
        if written is None or written.type == "parameter_list":
            return self.parameters(written)
        return [Parameter("_", self.type_of(written))]

    def result_type(self, results: list[Parameter]) -> Expr | None:
        types = tuple(result.type or OPAQUE for result in results)
        return ex.Items(types) if len(types) > 1 else next(iter(types), None)

    def _signature_of(self, node: Node) -> Expr:
        parameters = self.parameters(node.child_by_field_name("parameters"))
        returns = self.result_type(self.results(node))
        return ex.Signature(tuple(parameter.type or OPAQUE for parameter in parameters), returns or OPAQUE)

    def string(self, node: Node) -> str:
        written = self.text(node)[1:-1]
        return written if node.type == "raw_string_literal" else unescaped(written)

    def _members(self, node: Node) -> list[Node]:
        parts = self.parts(node)
        return self.parts(parts[0]) if node.type == "struct_type" and parts else parts

    def fill_class(self, node: Node) -> None:
        """Give the current scope the members of the type that it is declared as."""
        if node.type not in ("struct_type", "interface_type"):
            type = self.type_of(node)
            if is_container(type):
                self.current.bases.append(Base(type, line_of(node)))
            else:
                self.bind(UNDERLYING, node, None, type)
            return
        for member in self._members(node):
            if member.type == "field_declaration":
                self._field(member)
            elif member.type == "method_elem":
                self._interface_method(member)
            elif isinstance(embedded := self.type_of(member), ex.Typed):
                self.current.bases.append(Base(embedded, line_of(member)))

    def _field(self, node: Node) -> None:
        """Its tags are one Entries among its decorators."""
        first, written = len(self.facts.fields), node.child_by_field_name("type")
        type, tag = self.type_of(written), node.child_by_field_name("tag")
        pairs = _TAG.findall(self.string(tag)) if tag else []
        tags = (
            [ex.Entries(tuple((key, self.literal(unescaped(text))) for key, text in pairs))] if pairs else []
        )
        names = [self.text(name) for name in node.children_by_field_name("name")]
        if not names and isinstance(type, ex.Typed):
            self.current.bases.append(Base(type, line_of(node)))
            names = [ex.last_name(type)]
        for name in names:
            self.bind(name, node, None, type, decorators=tags)
        if self.at_top or self.current.definition >= 0:  # The rows of a table in a function are no one's.
            wire_name, required = _tagged(dict(pairs))
            for name in names:
                self.fields.declare(name, node, written, wire_name=wire_name, required=required)
            if len(names) == 1:
                self.fields.nest(names[0], first)

    def _interface_method(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        if self.current.definition < 0:
            self.bind(name, node, None, self._signature_of(node))
            return
        definition = self.define(name, "method", node, traits=["abstract", *visibility(name)])
        with self.inside(self.declare("function", node, definition)) as method:
            method.parameters = self.parameters(node.child_by_field_name("parameters"))
            method.returns = self.result_type(self.results(node))
