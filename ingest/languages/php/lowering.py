"""PHP's declarations."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Base, FileFacts, Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import line_of, spaces
from ingest.languages.php.expressions import Expressions
from ingest.languages.syntax import all_of, child, field, has_token

_KINDS = {"interface_declaration": "interface", "enum_declaration": "enum"}
_TRAITS: dict[str, Trait] = {"static_modifier": "static", "abstract_modifier": "abstract", "Test": "test"}
_NEWER_THAN_GRAMMAR = re.compile(
    rb"\(void\)(?= ?[\w$\\])|\bfinal(?= (?:public|protected) [^;{(=]*\$\w+\s*[,)=])"
)
_CLONE_WITH = re.compile(rb"\bclone(?=\([^()]*,)")
_ANNOTATION = re.compile(r"(?<=[\s*])@[A-Z]")
_IN_ANNOTATIONS = re.compile(r'@([A-Z]\w+)\b(?!\\)|(?<![\w\\])(\w+)::|"([a-z]+[A-Z]\w*)"')
_VAGUE = ("", "array", "?array", "iterable", "mixed", "object")


class PhpLowering(Expressions):
    @staticmethod
    def mask(source: bytes) -> bytes:
        """PHP 8.5 has a `(void)` cast, `final` parameters, and `clone` as a function."""
        return _CLONE_WITH.sub(b"klone", _NEWER_THAN_GRAMMAR.sub(lambda match: spaces(match[0]), source))

    def lower(self, root: Node) -> FileFacts:
        if self.file.endswith(("/index.php", "/artisan.php")) or self.source.startswith(b"#!"):
            self.facts.traits.append("entry")
        return super().lower(root)

    def on_comment(self, node: Node) -> None:
        """Doctrine's annotations are code in a comment: `@Guarded(Admin::class, setter="setItems")`."""
        written = self.source[node.start_byte : node.end_byte].decode(errors="replace")
        if written.startswith("/**") and (first := _ANNOTATION.search(written)):
            for annotation, cls, method in _IN_ANNOTATIONS.findall(written, first.start()):
                self.use(ex.Attr(OPAQUE, method) if method else ex.Name(annotation or cls), node)

    def on_namespace_definition(self, node: Node) -> None:
        self.open_namespace(self.name_of(node).replace("\\", "."), node)
        self.children(field(node, "body"))

    def on_namespace_use_declaration(self, node: Node) -> None:
        prefix = self.text(child(node, "namespace_name"))
        for clause in all_of(field(node, "body") or node, "namespace_use_clause"):
            *path, name = filter(None, f"{prefix}\\{self.text(self.first(clause)) or '_'}".split("\\"))
            alias = self.text(field(clause, "alias")) or name
            self.imported[alias] = [*path, name]
            if path:
                self.bind(alias, clause, ex.Attr(self.add_import(".".join(path), clause, [name]), name))
            elif alias != name:
                self.bind(alias, clause, ex.Name(name))

    def _attributes(self, node: Node) -> list[Expr]:
        return [
            self.call(part, self.inner(part), *self.arguments(field(part, "parameters")), form="annotation")
            for group in self.parts(field(node, "attributes"))
            for part in self.parts(group)
        ]

    def _traits(self, node: Node, attributes: list[Expr]) -> list[Trait]:
        traits = self.traits_of(
            [*(part.type for part in node.children), *map(self.called_name, attributes)], _TRAITS
        )
        return traits if self.text(child(node, "visibility_modifier")) == "private" else [*traits, "public"]

    def _type(self, written: Node | None, documented: Node, tag: str) -> Expr | None:
        """The declared type, or the one in the doc comment where that says more."""
        text = self.text(written)
        if text in _VAGUE and (found := re.search(tag, self.leading_comment(documented)[0])):
            text = found[1]
        return self.type_named(text) if text else None

    # Classes

    def on_class_declaration(self, node: Node) -> None:
        kind, attributes = _KINDS.get(node.type, "class"), self._attributes(node)
        traits = self._traits(node, attributes) + self.traits_of([kind], {"interface": "interface"})
        definition = self.define(
            self.name_of(node),
            kind,
            node,
            name_node=field(node, "name"),
            body=field(node, "body"),
            traits=traits,
        )
        self._class(node, self.declare("class", node, definition), attributes)

    on_interface_declaration = on_trait_declaration = on_enum_declaration = on_class_declaration

    def _class(self, node: Node, scope: int, attributes: list[Expr]) -> None:
        with self.inside(scope) as cls:
            cls.decorators = attributes
            for clause in all_of(node, "base_clause", "class_interface_clause"):
                self.add_bases((self.type_named(self.text(part)), part) for part in self.parts(clause))
            self.children(field(node, "body"))

    def on_use_declaration(self, node: Node) -> None:
        """A trait's methods come before those of the parent."""
        used = all_of(node, "name", "qualified_name")
        self.current.bases[:0] = [Base(ex.Typed(self.named(self.text(part))), line_of(part)) for part in used]

    def on_object_creation_expression(self, node: Node) -> Expr:
        if anonymous := child(node, "anonymous_class"):
            self.arguments(child(anonymous, "arguments"))
            self._class(anonymous, scope := self.new_scope("class", node), [])
            return ex.Typed(ex.Defined(scope))
        listed = child(node, "arguments")
        made = self.call(node, self.inner(node), *self.arguments(listed), form="new")
        self.fields.initialize(made, [(self.name_of(part), part) for part in all_of(listed, "argument")])
        return made

    def on_property_declaration(self, node: Node) -> None:
        type = self._type(field(node, "type"), node, r"@var\s+(\S+)")
        attributes = self._attributes(node)
        for part in all_of(node, "property_element"):
            name, written = self.name_of(part).lstrip("$"), field(part, "default_value")
            self.bind(name, part, written and self.value(written), type, decorators=attributes)
            self.fields.declare(
                name, node, field(node, "type"), kind="property", name_node=part, annotations=attributes,
                required=False if written or _is_nullable(node) else None,
            )  # fmt: skip
        self.children(child(node, "property_hook_list"))

    def on_property_hook(self, node: Node) -> None:
        self._function(node, self.new_scope("function", node), [])

    def on_const_declaration(self, node: Node) -> None:
        for part in all_of(node, "const_element"):
            name = self.text(self.first(part))
            definition = self.define(name, "constant", node, name_node=part, traits=self._traits(node, []))
            self.bind(name, part, self.value(self.last(part)), definition=definition)

    def on_enum_case(self, node: Node) -> None:
        self.bind(self.name_of(node), node, ex.SELF)
        self.fields.declare(self.name_of(node), node, kind="enum_member", name_node=field(node, "name"))

    # Functions

    def on_function_definition(self, node: Node) -> None:
        name, body, attributes = self.name_of(node), field(node, "body"), self._attributes(node)
        marks: dict[Trait, bool] = {
            "constructor": name == "__construct", "abstract": body is None,
            "test": name.startswith("test") and self.file.endswith("Test.php"),
        }  # fmt: skip
        traits = [*self._traits(node, attributes), *(trait for trait, holds in marks.items() if holds)]
        kind = "method" if node.type == "method_declaration" else "function"
        definition = self.define(name, kind, node, name_node=field(node, "name"), body=body, traits=traits)
        self._function(node, self.declare("function", node, definition), attributes)

    on_method_declaration = on_function_definition

    def on_anonymous_function(self, node: Node) -> Expr:
        return self._function(node, self.new_scope("function", node), [])

    on_arrow_function = on_anonymous_function

    def _function(self, node: Node, scope: int, attributes: list[Expr]) -> Expr:
        with self.inside(scope):
            parameters = [self._parameter(part, node) for part in self.parts(field(node, "parameters"))]
        returns = self._type(field(node, "return_type"), node, r"@return\s+(\S+)")
        return self.fill_function(scope, parameters, returns or OPAQUE, field(node, "body"), attributes)

    def _parameter(self, node: Node, function: Node) -> Parameter:
        name, default = self.name_of(node).lstrip("& "), field(node, "default_value")
        type = self._type(field(node, "type"), function, rf"@param\s+(\S+)\s+{re.escape(name)}\b")
        if node.type == "property_promotion_parameter":
            self.fields.declare(
                name[1:], node, field(node, "type"), kind="property", name_node=field(node, "name"),
                annotations=self._attributes(node), required=not (default or _is_nullable(node)),
                is_promoted=True,
            )  # fmt: skip
            self.assign(ex.Attr(ex.SELF, name[1:]), node, ex.Name(name), type)
        return Parameter(name, type, default and self.value(default), has_token(node, "..."))


def _is_nullable(declaration: Node) -> bool:
    return child(declaration, "optional_type") is not None
