"""Java's declarations."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.java.expressions import Expressions
from ingest.languages.java.packages import TRAITS
from ingest.languages.parsing import spaces
from ingest.languages.syntax import all_of, child, field

_KINDS = {
    "interface_declaration": "interface",
    "annotation_type_declaration": "interface",
    "enum_declaration": "enum",
}
_QUALIFIED_RECORD = re.compile(rb"(case |instanceof )((?:\w+\.)+)(?=[A-Z]\w*\()")
_NEWER_THAN_GRAMMAR = re.compile(rb"import module [\w.]+;|, (?<= _, )[A-Z][\w.]* _\b(?=[^()\n]*->)")
_FIELDS = ("field_declaration", "constant_declaration")


class JavaLowering(Expressions):
    @staticmethod
    def mask(source: bytes) -> bytes:
        """The grammar lacks module imports, several patterns in one case, and `case Shape.Box(var side)`."""
        source = _QUALIFIED_RECORD.sub(lambda match: match[1] + spaces(match[2]), source)
        return _NEWER_THAN_GRAMMAR.sub(lambda match: spaces(match[0]), source)

    def on_package_declaration(self, node: Node) -> None:
        self.open_namespace(self.text(self.last(node)), node)

    def on_import_declaration(self, node: Node) -> None:
        self.imported(node, self.text(self.first(node)).split("."), everything=bool(child(node, "asterisk")))

    on_module_declaration = Expressions.nothing

    def _traits(self, node: Node, annotations: list[Expr]) -> list[Trait]:
        modifiers = child(node, "modifiers")
        words = [part.type for part in modifiers.children] if modifiers else []
        if node.parent is not None and node.parent.type == "interface_body" and "private" not in words:
            words.append("public")
        return self.traits_of([*words, *map(self.called_name, annotations)], TRAITS)

    def _type_parameters(self, node: Node) -> list[Parameter]:
        return [
            Parameter(self.text(child(part, "type_identifier")), self.type_of(child(part, "type_bound")))
            for part in self.parts(field(node, "type_parameters"))
        ]

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        kind, body, annotations = _KINDS.get(node.type, "class"), field(node, "body"), self.annotations(node)
        traits = self._traits(node, annotations) + self.traits_of([kind], {"interface": "interface"})
        definition = self.define(
            self.name_of(node), kind, node, name_node=field(node, "name"), body=body, traits=traits
        )
        written = self.parts(field(node, "superclass"))
        for clause in all_of(node, "super_interfaces", "extends_interfaces"):
            written += self.parts(self.first(clause))
        with self.inside(self.declare("class", node, definition)) as cls:
            cls.decorators, cls.type_parameters = annotations, self._type_parameters(node)
            self.add_bases((self.type_of(part), part) for part in written)
            self._components(node)
            self._members(body)

    on_interface_declaration = on_enum_declaration = on_record_declaration = on_class_declaration
    on_annotation_type_declaration = on_class_declaration

    def _components(self, record: Node) -> None:
        """Each is a field, with a method that reads it."""
        written = field(record, "parameters")
        own = {self.name_of(method) for method in all_of(field(record, "body"), "method_declaration")}
        for node, component in zip(self.parts(written), self.parameters(written), strict=False):
            self.bind(component.name, node, None, component.type, decorators=component.decorators)
            self.fields.declare(
                component.name, node, field(node, "type"), name_node=field(node, "name"),
                annotations=component.decorators, is_promoted=True,
            )  # fmt: skip
            if component.name not in own:
                definition = self.define(component.name, "method", node, traits=["public"])
                with self.inside(self.declare("function", node, definition)) as accessor:
                    accessor.returns = component.type
                    self.returns(ex.Attr(ex.SELF, component.name))
                    self.fields.access(ex.Attr(ex.SELF, component.name), node, "read")

    def _members(self, body: Node | None) -> None:
        """Fields come first, so that an assignment to one finds it."""
        members = [*self.parts(body), *self.parts(child(body, "enum_body_declarations"))]
        for member in sorted(members, key=lambda found: found.type not in _FIELDS):
            if member.type != "enum_body_declarations":
                self.visit(member)

    def on_field_declaration(self, node: Node) -> None:
        annotations = self.annotations(node)
        traits = self._traits(node, annotations)
        is_constant = node.type == "constant_declaration" or (
            "static" in traits and "final" in self.text(child(node, "modifiers"))
        )
        for declarator in node.children_by_field_name("declarator"):
            name, written = self.name_of(declarator), field(declarator, "value")
            definition = (
                self.define(name, "constant", node, name_node=declarator, traits=traits)
                if is_constant
                else -1
            )
            value = written and self.value(written)
            self.bind(
                name,
                declarator,
                value,
                self.declared_type(node),
                definition=definition,
                decorators=annotations,
            )
            if not is_constant:
                type = field(node, "type")
                self.fields.declare(name, node, type, name_node=declarator, annotations=annotations)

    on_constant_declaration = on_field_declaration

    def on_enum_constant(self, node: Node) -> None:
        name = self.name_of(node)
        definition = self.define(name, "constant", node, name_node=field(node, "name"), traits=["public"])
        if field(node, "arguments"):
            self.call(node, ex.Receiver("class"), self.arguments(node), form="new")
        self.bind(name, node, ex.Typed(ex.Defined(self.scope)), definition=definition)
        if body := field(node, "body"):
            self._anonymous(body, ex.Typed(ex.Defined(self.scope)), definition)

    def on_object_creation_expression(self, node: Node) -> Expr:
        type, body = self.type_of(field(node, "type")), child(node, "class_body")
        if not isinstance(type, ex.Typed):
            return OPAQUE
        made = self.call(node, type.type, self.arguments(node), type_arguments=type.arguments, form="new")
        return self._anonymous(body, type) if body else made

    def _anonymous(self, body: Node, base: Expr, definition: int = -1) -> Expr:
        with self.inside(scope := self.new_scope("class", body, definition)):
            self.add_bases([(base, body)])
            self._members(body)
        return ex.Typed(ex.Defined(scope))

    # Methods

    def on_method_declaration(self, node: Node) -> None:
        name, body, annotations = self.name_of(node), field(node, "body"), self.annotations(node)
        traits = self._traits(node, annotations)
        is_constructor = "constructor" in node.type
        marks: dict[Trait, bool] = {
            "constructor": is_constructor,
            "abstract": body is None,
            "entry": name == "main" and "static" in traits,
        }
        traits += [trait for trait, holds in marks.items() if holds and trait not in traits]
        definition = self.define(
            name, "method", node, name_node=field(node, "name"), body=body, traits=traits
        )
        scope = self.new_scope("function", node, definition)
        # A constructor has its class's name, which must still mean the class.
        self.bind("new" if is_constructor else name, node, ex.Defined(scope), definition=definition)
        self.facts.scopes[scope].type_parameters = self._type_parameters(node)
        listed = field(node, "parameters") or field(node.parent and node.parent.parent, "parameters")
        self.fill_function(scope, self.parameters(listed), self.declared_type(node), body, annotations)

    on_annotation_type_element_declaration = on_method_declaration
    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
