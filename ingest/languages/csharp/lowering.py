"""C#'s declarations."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.csharp.expressions import Expressions
from ingest.languages.csharp.modules import GLOBAL_USING
from ingest.languages.syntax import all_of, child, field, has_token

INDEXER = "this[]"
_KINDS = {"interface_declaration": "interface", "enum_declaration": "enum"}
_TRAITS: dict[str, Trait] = {
    "public": "public", "protected": "public", "static": "static", "abstract": "abstract",
    "override": "override", "Obsolete": "deprecated",
    **dict.fromkeys(("Fact", "Theory", "Test", "TestCase", "TestMethod"), "test"),
}  # fmt: skip
_CONDITIONAL = re.compile(rb"(?m)^[ \t]*#[ \t]*(?:if|elif|else|endif)\b.*")


class CSharpLowering(Expressions):
    @staticmethod
    def mask(source: bytes) -> bytes:
        """The parser skips what follows an `#else`. Either arm may be built, so both are read."""
        return _CONDITIONAL.sub(lambda directive: b" " * len(directive[0]), source)

    def on_using_directive(self, node: Node) -> None:
        written, alias = self.last(node), self.name_of(node)
        name = "".join(self.text(written).split()).removeprefix("global::")
        if alias or has_token(node, "static"):
            package, _, last = name.partition("<")[0].rpartition(".")
            target: Expr = ex.Attr(self.add_import(package, node, [last]), last)
        else:
            target = self.add_import(name, node)
        if alias:
            self.bind(alias, node, target)
        elif has_token(node, "global") and isinstance(target, ex.Module):
            self.bind(GLOBAL_USING, node, target)
        else:
            self.current.opens.append(target)

    def on_namespace_declaration(self, node: Node) -> None:
        name = ".".join(filter(None, (self.current.name, self.name_of(node))))
        with self.inside(self.new_scope("namespace", node)) as namespace:
            namespace.name = name
            self.children(field(node, "body"))

    def on_file_scoped_namespace_declaration(self, node: Node) -> None:
        self.open_namespace(self.name_of(node), node)
        self.values(self.parts(node)[1:])

    def on_global_statement(self, node: Node) -> None:
        self.facts.traits = ["entry"]
        self.children(node)

    def _traits(self, node: Node, attributes: list[Expr]) -> list[Trait]:
        words = [self.text(part) for part in all_of(node, "modifier")]
        owner = self.current.definition
        if owner >= 0 and self.facts.definitions[owner].kind == "interface":
            words.append("public")
        return self.traits_of([*words, *map(self.called_name, attributes)], _TRAITS)

    def _type_parameters(self, node: Node) -> list[Parameter]:
        bounds = {
            self.text(self.first(clause)): ex.Choice(tuple(map(self.type_of, self.parts(clause)[1:])))
            for clause in all_of(node, "type_parameter_constraints_clause")
        }
        names = map(self.name_of, self.parts(child(node, "type_parameter_list")))
        return [Parameter(name, bounds.get(name)) for name in names]

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        kind, body, attributes = _KINDS.get(node.type, "class"), field(node, "body"), self.attributes(node)
        traits = self._traits(node, attributes) + self.traits_of([kind], {"interface": "interface"})
        definition = self.define(
            self.name_of(node), kind, node, name_node=field(node, "name"), body=body, traits=traits
        )
        with self.inside(self.declare("class", node, definition)) as cls:
            cls.decorators, cls.type_parameters = attributes, self._type_parameters(node)
            self.add_bases((self.type_of(part), part) for part in self.parts(child(node, "base_list")))
            if listed := child(node, "parameter_list"):
                self._primary_constructor(listed, child(child(node, "base_list"), "argument_list"))
                if node.type == "record_declaration":
                    self._positional_properties(listed)
            self.values(
                sorted(self.parts(body), key=lambda part: not part.type.startswith(("field", "property")))
            )

    on_struct_declaration = on_record_declaration = on_class_declaration
    on_interface_declaration = on_enum_declaration = on_class_declaration

    def _primary_constructor(self, listed: Node, passed_on: Node | None) -> None:
        cls, name = self.scope, self.facts.definitions[self.current.definition].name
        definition = self.define(name, "method", listed, traits=["constructor", "public"])
        scope = self.new_scope("function", listed, definition)
        self.bind("new", listed, ex.Defined(scope), definition=definition)
        with self.inside(scope) as constructor:
            constructor.parameters = self.parameters(listed)
            for parameter in constructor.parameters:
                self.bind(parameter.name, listed, ex.Name(parameter.name), parameter.type, holder=cls)
            if passed_on is not None:
                self.call(passed_on, ex.Receiver("super"), *self.arguments(passed_on), form="new")

    def _positional_properties(self, listed: Node) -> None:
        constructor = next(scope for scope in self.facts.scopes[self.scope :] if scope.parent == self.scope)
        for part, parameter in zip(all_of(listed, "parameter"), constructor.parameters, strict=False):
            self.fields.declare(
                parameter.name, part, field(part, "type"), kind="property", name_node=field(part, "name"),
                annotations=parameter.decorators, is_promoted=True,
                required=parameter.default is None and _required(part, True),
            )  # fmt: skip

    def on_enum_member_declaration(self, node: Node) -> None:
        name, name_node = self.name_of(node), field(node, "name")
        self.bind(name, node, ex.Typed(ex.Defined(self.scope)))
        self.fields.declare(name, node, kind="enum_member", name_node=name_node)

    def on_delegate_declaration(self, node: Node) -> None:
        taken = tuple(parameter.type or OPAQUE for parameter in self.parameters(field(node, "parameters")))
        definition = self.define(self.name_of(node), "type", node, traits=self._traits(node, []))
        self.bind(
            self.name_of(node),
            node,
            ex.Signature(taken, self.type_of(field(node, "type"))),
            definition=definition,
        )

    def on_field_declaration(self, node: Node) -> None:
        declaration, attributes = child(node, "variable_declaration"), self.attributes(node)
        words, traits = {self.text(part) for part in all_of(node, "modifier")}, self._traits(node, attributes)
        for part in all_of(declaration, "variable_declarator"):
            name, is_constant = self.name_of(part), "const" in words or {"static", "readonly"} <= words
            definition = (
                self.define(name, "constant", node, name_node=part, traits=traits) if is_constant else -1
            )
            type = self.declared_type(declaration)
            self.bind(
                name, part, self.initial_value(part), type, definition=definition, decorators=attributes
            )
            if not is_constant:
                self.fields.declare(
                    name, node, field(declaration, "type"), name_node=part, annotations=attributes,
                    required="required" in words or _required(declaration, None),
                )  # fmt: skip

    on_event_field_declaration = on_field_declaration

    def on_property_declaration(self, node: Node) -> None:
        name, written, attributes = self.name_of(node) or INDEXER, field(node, "value"), self.attributes(node)
        bodies = [body for part in self.parts(field(node, "accessors")) if (body := field(part, "body"))]
        bodies += all_of(node, "arrow_expression_clause")
        if not bodies:
            self.bind(
                name, node, written and self.value(written), self.declared_type(node), decorators=attributes
            )
            self.fields.declare(
                self.name_of(node), node, field(node, "type"), kind="property", name_node=field(node, "name"),
                annotations=attributes,
                required="required" in map(self.text, all_of(node, "modifier")) or _required(node, None),
            )  # fmt: skip
            return
        traits = self._traits(node, attributes) + self.traits_of(
            [node.type], {"property_declaration": "property"}
        )
        definition = self.define(name, "method", node, name_node=field(node, "name"), traits=traits)
        scope, parameters = (
            self.declare("function", node, definition),
            self.parameters(field(node, "parameters")),
        )
        for body in bodies:
            self.fill_function(scope, parameters, self.declared_type(node), body, attributes)

    on_indexer_declaration = on_property_declaration

    # Methods

    def on_method_declaration(self, node: Node) -> None:
        name = self.name_of(node) or f"operator{self.text(field(node, 'operator'))}"
        body, attributes, listed = field(node, "body"), self.attributes(node), field(node, "parameters")
        traits = self._traits(node, attributes)
        is_special = node.type in ("constructor_declaration", "destructor_declaration")
        marks: dict[Trait, bool] = {
            "constructor": node.type == "constructor_declaration" and "static" not in traits,
            "abstract": body is None, "entry": name == "Main" and "static" in traits,
            "override": bool(child(node, "explicit_interface_specifier")) or not self.name_of(node),
        }  # fmt: skip
        traits += [trait for trait, holds in marks.items() if holds and trait not in traits]
        kind = "function" if node.type == "local_function_statement" else "method"
        definition = self.define(name, kind, node, name_node=field(node, "name"), body=body, traits=traits)
        scope, parameters = self.new_scope("function", node, definition), self.parameters(listed)
        self.bind("new" if is_special else name, node, ex.Defined(scope), definition=definition)
        with self.inside(scope) as function:
            function.type_parameters = self._type_parameters(node)
            if "this" in map(self.text, all_of(self.first(listed), "modifier")):
                self._extend(node, parameters.pop(0), definition)
            if other := child(node, "constructor_initializer"):
                view = ex.Receiver("super" if has_token(other, "base") else "class")
                self.call(other, view, *self.arguments(self.last(other)), form="new")
        returns = self.declared_type(node, "returns") or self.declared_type(node)
        self.fill_function(scope, parameters, returns, body, attributes)

    on_constructor_declaration = on_destructor_declaration = on_method_declaration
    on_local_function_statement = on_operator_declaration = on_method_declaration

    def _extend(self, node: Node, receiver: Parameter, definition: int) -> None:
        """An extension method is also a member of the type of its first parameter."""
        method = self.scope
        self.bind(receiver.name, node, None, receiver.type)
        with self.inside(self.new_scope("extension", node)) as extension:
            extension.extends = receiver.type
            self.bind(self.name_of(node), node, ex.Defined(method), definition=definition)


def _required(declaration: Node | None, otherwise: bool | None) -> bool | None:
    """What may be null need not be given."""
    type = field(declaration, "type")
    return False if type is not None and type.type == "nullable_type" else otherwise
