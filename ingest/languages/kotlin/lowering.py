"""Kotlin's declarations."""

from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.java.packages import TRAITS
from ingest.languages.kotlin.expressions import TYPES, Expressions
from ingest.languages.kotlin.new_syntax import in_older_syntax
from ingest.languages.syntax import all_of, child, field, has_token


class KotlinLowering(Expressions):
    mask = staticmethod(in_older_syntax)

    def on_package_header(self, node: Node) -> None:
        self.open_namespace(self.text(self.first(node)), node)

    def on_import_header(self, node: Node) -> None:
        names = [self.text(part).strip("`") for part in self.parts(self.first(node))]
        alias, everything = self.name_of(child(node, "import_alias")), bool(child(node, "wildcard_import"))
        self.imported(self.first(node) or node, names, alias, everything)

    def _annotations(self, node: Node | None) -> list[Expr]:
        found = []
        for annotation in [*all_of(child(node, "modifiers"), "annotation"), *all_of(node, "annotation")]:
            written = child(annotation, "constructor_invocation") or annotation
            if isinstance(type := self.declared_type(written), ex.Typed):
                found.append(self.annotated(annotation, type.type, *self.arguments(written)))
        return found

    def _traits(self, node: Node, annotations: list[Expr]) -> list[Trait]:
        words = [self.text(part) for part in self.parts(child(node, "modifiers"))]
        words += [] if {"private", "internal"} & set(words) else ["public"]
        return self.traits_of([*words, *map(self.called_name, annotations)], TRAITS) + self._hidden(node)

    def _hidden(self, node: Node) -> list[Trait]:
        return ["hidden"] if "DeprecationLevel.HIDDEN" in self.text(child(node, "modifiers")) else []

    def _type_parameters(self, node: Node) -> list[Parameter]:
        listed = self.parts(child(node, "type_parameters"))
        return [Parameter(self.name_of(part), self.declared_type(part)) for part in listed]

    def _parameters(self, node: Node | None) -> list[Parameter]:
        found: list[Parameter] = []
        modifiers = None
        for part in self.parts(node):
            if part.type == "parameter_modifiers":
                modifiers = part
            elif part.type in ("parameter", "class_parameter"):
                default = self.value(self.last(part)) if has_token(part, "=") else None
                variadic = "vararg" in self.text(modifiers or child(part, "modifiers"))
                annotations = self._annotations(modifiers or part)
                found.append(
                    Parameter(self.name_of(part), self.declared_type(part), default, variadic, annotations)
                )
                modifiers = None
            elif found:
                found[-1].default = self.value(part)
        return found

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        body, annotations = child(node, "class_body", "enum_class_body"), self._annotations(node)
        kind = next((word for word in ("interface", "enum") if has_token(node, word)), "class")
        traits = self._traits(node, annotations) + self.traits_of([kind], {"interface": "interface"})
        name_node = child(node, "type_identifier")
        definition = self.define(
            self.name_of(node), kind, node, name_node=name_node, body=body, traits=traits
        )
        with self.inside(self.declare("class", node, definition)) as cls:
            cls.decorators, cls.type_parameters = annotations, self._type_parameters(node)
            if primary := child(node, "primary_constructor"):
                self._primary_constructor(node, primary)
            else:
                self._bases(node, self.scope)
            self._members(body)

    on_object_declaration = on_class_declaration

    def on_object_literal(self, node: Node) -> Expr:
        with self.inside(scope := self.new_scope("class", node)):
            self._bases(node, scope)
            self._members(child(node, "class_body"))
        return ex.Typed(ex.Defined(scope))

    def on_companion_object(self, node: Node) -> None:
        """Its members are reached through the class."""
        self._members(child(node, "class_body"))

    def _members(self, body: Node | None) -> None:
        self.values(sorted(self.parts(body), key=lambda member: member.type != "property_declaration"))

    def _bases(self, node: Node, cls: int) -> None:
        for written in all_of(node, "delegation_specifier"):
            invocation = child(written, "constructor_invocation")
            type = self.declared_type(invocation or child(written, "explicit_delegation") or written)
            with self.inside(cls):
                self.add_bases([(type or OPAQUE, written)])
            if invocation is not None and isinstance(type, ex.Typed):
                self.call(invocation, type.type, *self.arguments(invocation), form="new")

    def _primary_constructor(self, cls_node: Node, node: Node) -> None:
        cls, parameters = self.scope, self._parameters(node)
        with self.inside(self._constructor(node)) as constructor:
            constructor.parameters = parameters
            self._bases(cls_node, cls)
            for parameter in parameters:  # Even one that is no property is seen by the initialisers.
                self.bind(parameter.name, node, ex.Name(parameter.name), parameter.type, holder=cls)
            for part, parameter in zip(all_of(node, "class_parameter"), parameters, strict=False):
                if child(part, "binding_pattern_kind"):
                    self._promote(part, parameter)

    def _promote(self, node: Node, parameter: Parameter) -> None:
        name_node = child(node, "simple_identifier") or node
        self.fields.declare(
            parameter.name, node, child(node, *TYPES), kind="property", name_node=name_node, is_promoted=True,
            annotations=parameter.decorators,
            required=not (parameter.default or child(node, "nullable_type")),
        )  # fmt: skip
        self.fields.access(ex.Attr(ex.SELF, parameter.name), name_node, "write")

    def _constructor(self, node: Node) -> int:
        traits: list[Trait] = ["constructor", "public", *self._hidden(node)]
        definition = self.define("constructor", "method", node, traits=traits)
        return self.declare("function", node, definition)

    def on_secondary_constructor(self, node: Node) -> None:
        with self.inside(self._constructor(node)) as constructor:
            constructor.parameters = self._parameters(child(node, "function_value_parameters"))
            if other := child(node, "constructor_delegation_call"):
                view = ex.Receiver("super" if has_token(other, "super") else "class")
                self.call(other, view, *self.arguments(other), form="new")
            self.value(child(node, "statements"))

    def on_enum_entry(self, node: Node) -> None:
        name = self.name_of(node)
        definition = self.define(name, "constant", node, traits=["public"])
        arguments, keywords = self.arguments(node)
        if child(node, "value_arguments"):
            self.call(node, ex.Receiver("class"), arguments, keywords, form="new")
        self.bind(name, node, ex.Typed(ex.Defined(self.scope)), definition=definition)
        if body := child(node, "class_body"):
            enum = ex.Typed(ex.Defined(self.scope))
            with self.inside(self.new_scope("class", body, definition)):
                self.add_bases([(enum, body)])
                self._members(body)

    def on_type_alias(self, node: Node) -> None:
        definition = self.define(self.name_of(node), "type", node, traits=self._traits(node, []))
        self.bind(self.name_of(node), node, self.declared_type(node), definition=definition)

    # Functions and properties

    def on_function_declaration(self, node: Node) -> None:
        name, body, annotations = self.name_of(node), child(node, "function_body"), self._annotations(node)
        traits = self._traits(node, annotations)
        if body is None or name == "main":
            traits.append("entry" if body else "abstract")
        kind = "method" if self.current.kind == "class" else "function"
        name_node = child(node, "simple_identifier")
        definition = self.define(name, kind, node, name_node=name_node, body=body, traits=traits)
        with self._function_scope(node, name, definition) as scope:
            self.facts.scopes[scope].type_parameters = self._type_parameters(node)
            parameters = self._parameters(child(node, "function_value_parameters"))
            self.fill_function(scope, parameters, self.declared_type(node), body, annotations)

    @contextmanager
    def _function_scope(self, node: Node, name: str, definition: int) -> Iterator[int]:
        """An extension is a member of its receiver, and is imported by its own name."""
        receiver, outer = self.declared_type(field(node, "receiver")), self.scope
        if not isinstance(receiver, ex.Typed):
            yield self.declare("function", node, definition)
            return
        with self.inside(self.new_scope("extension", node)) as extension:
            extension.extends, extension.type_parameters = receiver, self._type_parameters(node)
            extension.opens.append(ex.SELF)
            scope = self.declare("function", node, definition)
            self.bind(name, node, ex.Defined(scope), holder=outer, definition=definition)
            yield scope

    def on_anonymous_function(self, node: Node) -> Expr:
        parameters = self._parameters(child(node, "function_value_parameters"))
        return self.fill_function(
            self.new_scope("function", node), parameters, None, child(node, "function_body")
        )

    def on_property_declaration(self, node: Node) -> None:
        variable, after = child(node, "variable_declaration"), node.next_named_sibling
        getter = child(node, "getter") or (after if after is not None and after.type == "getter" else None)
        name, annotations = self.name_of(variable), self._annotations(node)
        if variable is None or self.current.kind in ("function", "block"):
            self.bind_variables(node, self._initial_value(node))
        elif body := child(getter, "function_body"):
            definition = self.define(
                name, "method", node, traits=["property", *self._traits(node, annotations)]
            )
            with self._function_scope(node, name, definition) as scope:
                self.fill_function(scope, [], self.declared_type(variable), body, annotations)
        else:
            is_symbol = self.current.kind != "class" or "const" in self.text(child(node, "modifiers"))
            kind = "variable" if self.text(child(node, "binding_pattern_kind")) == "var" else "constant"
            traits = self._traits(node, annotations)
            definition = self.define(name, kind, node, name_node=variable, traits=traits) if is_symbol else -1
            value = self._initial_value(node)
            self.bind(
                name, node, value, self.declared_type(variable), definition=definition, decorators=annotations
            )
            if not is_symbol:
                type = child(variable, *TYPES)
                self.fields.declare(
                    name, node, type, kind="property", name_node=variable, annotations=annotations
                )

    on_getter = Expressions.nothing

    def _initial_value(self, node: Node) -> Expr | None:
        if delegate := child(node, "property_delegate"):
            made = self.inner_value(delegate)
            if not isinstance(made, ex.Result):
                return None
            call = self.facts.calls[made.call]
            is_lazy = self.called_name(made) == "lazy" and call.arguments
            return (
                ex.Operation("lazy", call.arguments[-1:])
                if is_lazy
                else next(iter(call.type_arguments), None)
            )
        equals = next((part for part in node.children if part.type == "="), None)
        return equals and self.value(equals.next_named_sibling)
