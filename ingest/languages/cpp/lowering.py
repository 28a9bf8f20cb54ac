"""The declarations of C and C++. A prototype is no symbol: its definition is."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts, Parameter, Trait
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.cpp.expressions import Expressions, innermost
from ingest.languages.cpp.macros import without_conditions, without_macros
from ingest.languages.syntax import all_of, child, field, has_token
from ingest.resolve.modules import GLOBAL

_CALLED = re.compile(r"(?<![\w.>])([A-Za-z_]\w*)\s*\(")
_TEXT = re.compile(r'"([^"\\]*)"')
_TEST_MACRO = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?")


class CppLowering(Expressions):
    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._unnamed_depth = 0

    prepare = staticmethod(without_macros)
    repair = staticmethod(without_conditions)

    def lower(self, root: Node) -> FileFacts:
        self.open_namespace(GLOBAL, root)
        return super().lower(root)

    # The preprocessor

    def on_preproc_include(self, node: Node) -> None:
        self.add_import(self.text(field(node, "path")), node)

    def on_preproc_def(self, node: Node) -> None:
        name, body = self.name_of(node), self.text(field(node, "value")).strip()
        if body:
            text = _TEXT.fullmatch(body)
            value = (
                self.literal(text[1])
                if text
                else ex.Name(body)
                if body.isidentifier() and body != name
                else None
            )
            self.bind(
                name, field(node, "name") or node, value, definition=self.define(name, "constant", node)
            )

    def on_preproc_function_def(self, node: Node) -> None:
        own = [self.text(part) for part in self.parts(field(node, "parameters"))]
        definition = self.define(self.name_of(node), "macro", node)
        with self.inside(self.declare("function", node, definition, self.nearest("namespace"))) as macro:
            macro.parameters = [Parameter(name) for name in own]
            for name in dict.fromkeys(_CALLED.findall(self.text(field(node, "value")))):
                if name not in own:
                    self.use(ex.Name(name), node)

    # Namespaces

    def on_namespace_definition(self, node: Node) -> None:
        names = re.findall(r"\w+", self.name_of(node))
        self._unnamed_depth += not names
        with self.inside(
            self._namespace(names, node) if names and not has_token(node, "inline") else self.scope
        ):
            self.children(field(node, "body"))
        self._unnamed_depth -= not names

    def _namespace(self, names: list[str], node: Node) -> int:
        scope = self.new_scope("namespace", node)
        self.facts.scopes[scope].name = ".".join((self.facts.scopes[self.nearest("namespace")].name, *names))
        return scope

    def on_using_declaration(self, node: Node) -> None:
        target = self.visit(self.last(node))
        if has_token(node, "namespace"):
            self.current.opens.append(target)
        elif self.current.kind != "class":
            self.bind(ex.last_name(target), node, target)

    def on_namespace_alias_definition(self, node: Node) -> None:
        self.bind(
            self.name_of(node), node, ex.dotted(*re.findall(r"\w+", self.text(self.last(node))) or [""])
        )

    # Types

    def on_class_specifier(self, node: Node, alias: str = "") -> Expr:
        body, names = field(node, "body"), self.qualified_names(field(node, "name"))
        if body is None:
            if names and node.next_sibling is not None and node.next_sibling.type == ";":
                self.bind(f"class {names[-1]}", node, holder=0)
            return ex.dotted(*names) if names else OPAQUE
        if name := names[-1] if names else alias:
            kind = "enum" if node.type == "enum_specifier" else "class"
            definition = self.define(
                name, kind, node, outer=_with_template(node), body=body, traits=["public"]
            )
            scope = self.declare("class", node, definition)
        else:
            scope = self.new_scope("class", node)
        bases = [(self.type_of(part), part) for part in self.parts(child(node, "base_class_clause"))]
        with self.inside(scope) as cls:
            cls.type_parameters = self._type_parameters(node)
            self.add_bases(bases)
            self.values(sorted(self.parts(body), key=lambda member: member.type != "field_declaration"))
        if node.type == "enum_specifier" and not has_token(node, "class", "struct"):
            for enumerator in all_of(body, "enumerator"):  # Each is also a name of the scope around.
                self.bind(
                    self.name_of(enumerator), enumerator, ex.Attr(ex.Defined(scope), self.name_of(enumerator))
                )
        return ex.Defined(scope)

    on_struct_specifier = on_union_specifier = on_enum_specifier = on_class_specifier

    def on_enumerator(self, node: Node) -> None:
        self.bind(self.name_of(node), node, ex.SELF)
        self.fields.declare(self.name_of(node), node, kind="enum_member")

    def on_template_declaration(self, node: Node) -> None:
        self.visit(self.last(node))

    def _type_parameters(self, node: Node) -> list[Parameter]:
        listed = field(_with_template(node), "parameters") if _with_template(node) != node else None
        return [Parameter(self.text(child(part, "type_identifier"))) for part in self.parts(listed)]

    def on_type_definition(self, node: Node) -> None:
        written = field(node, "type")
        names = [self.text(innermost(part)) for part in node.children_by_field_name("declarator")] or [
            self.name_of(node)
        ]
        own = self.name_of(written) or (names[0] if field(written, "body") else "")
        is_defined_here = written is not None and field(written, "body")
        type = (
            ex.Typed(self.on_class_specifier(written, own))
            if written and is_defined_here
            else self.type_of(written)
        )
        for name in names:
            if name != own:
                self.bind(name, node, type, definition=self.define(name, "type", node, traits=["public"]))

    on_alias_declaration = on_type_definition
    on_friend_declaration = Expressions.nothing

    # Variables

    def on_declaration(self, node: Node) -> None:
        type = self.declared_type(node)
        is_local = self.current.kind in ("function", "block")
        written = field(node, "type")
        is_struct = written is not None and written.type in ("struct_specifier", "union_specifier")
        if (
            type
            and is_struct
            and self.current.kind == "class"
            and not (field(node, "declarator") or field(written, "name"))
        ):
            self.add_bases([(type, node)])  # The members of an unnamed union are those of its holder.
        for declarator in node.children_by_field_name("declarator"):
            function = innermost(declarator, "function_declarator")
            named = field(function, "declarator")
            if named is None or named.type == "parenthesized_declarator":
                self._variable(node, declarator, None if function else type)
            elif is_local:  # `Cart cart(id);` is parsed as a prototype.
                self._construct(
                    node, type, [ex.Name(self.text(p)) for p in self.parts(field(function, "parameters"))]
                )
                self.bind(self.text(named), node, None, type)
            elif self.text(field(node, "default_value")) == "0":
                self._function(node, function, type)

    on_field_declaration = on_declaration

    def _variable(self, node: Node, declarator: Node, type: Expr | None) -> None:
        name = self.text(innermost(declarator))
        written = field(declarator, "value") or field(node, "default_value") or field(node, "value")
        if written is not None and written.type == "argument_list":
            value: Expr | None = self._construct(node, type, list(self.values(written.named_children)))
        else:
            value = written and self.value(written)
        self.literals.expect(value, type)
        definition = -1
        if self.current.kind == "class":
            self.fields.declare(
                name, node, self._type_text(node, declarator), name_node=innermost(declarator)
            )
        if self.current.kind == "namespace":
            if self._is_marked(node, "extern"):
                return
            kind = "constant" if self._is_marked(node, "const", "constexpr") else "variable"
            definition = self.define(name, kind, node, traits=self._visibility(node))
        self.bind(name, node, value, type, definition=definition)

    def _type_text(self, node: Node, declarator: Node) -> str:
        """The declaration without its name: `char *[4]`."""
        type, name = field(node, "type"), innermost(declarator)
        if type is None or name is None or field(type, "body"):
            return ""
        before = self.source[declarator.start_byte : name.start_byte]
        after = self.source[name.end_byte : declarator.end_byte]
        return (self.source[type.start_byte : type.end_byte] + b" " + before + after).decode(errors="replace")

    def _construct(self, node: Node, type: Expr | None, arguments: list[Expr]) -> Expr:
        return self.call(node, type.type, arguments, form="new") if isinstance(type, ex.Typed) else OPAQUE

    def _is_marked(self, node: Node, *words: str) -> bool:
        return any(
            self.text(part) in words for part in all_of(node, "storage_class_specifier", "type_qualifier")
        )

    def _visibility(self, node: Node) -> list[Trait]:
        if self._is_marked(node, "static"):
            return ["static", "public"] if self.current.kind == "class" else []
        return [] if self._unnamed_depth else ["public"]

    # Functions

    def on_function_definition(self, node: Node) -> None:
        function = innermost(field(node, "declarator"), "function_declarator")
        if function is None:
            self.children(field(node, "body"))
        elif field(node, "body") or child(node, "pure_virtual_clause"):
            self._function(node, function, self.declared_type(node))

    def _function(self, node: Node, function: Node | None, returns: Expr | None) -> None:
        *owners, name = self.qualified_names(innermost(function)) or ["?"]
        body, outer = field(node, "body"), self.current
        cls = (
            owners[-1]
            if owners
            else self.facts.definitions[outer.definition].name
            if outer.definition >= 0
            else ""
        )
        is_test = bool(_TEST_MACRO.fullmatch(name))
        marks: dict[Trait, bool] = {
            "constructor": name == cls,
            "abstract": body is None,
            "test": is_test,
            "entry": name == "main" and not cls,
            "override": bool(child(function, "virtual_specifier")),
        }
        if is_test:
            words = [self.text(part) for part in self.parts(field(function, "parameters"))]
            name, owners = "_".join(words), words[:1] if name != "TEST" else []  # It runs in its fixture.
        definition = self.define(
            name,
            "method" if cls else "function",
            node,
            name_node=innermost(function),
            outer=_with_template(node),
            body=body,
            traits=[*self._visibility(node), *(t for t, holds in marks.items() if holds)],
            owner=".".join(owners),
        )
        # What stands before `::` is a class, or else a namespace.
        namespace = self._namespace(owners, node) if owners and cls[:1].islower() else -1
        with self.inside(self._extension(owners, node, namespace) if owners else self.scope):
            scope = self.new_scope("function", node, definition)
            for holder in filter(lambda found: found >= 0, (self.scope, namespace)):
                self.bind(
                    "new" if name == cls else name,
                    node,
                    ex.Defined(scope),
                    holder=holder,
                    definition=definition,
                )
            with self.inside(scope) as lowered:
                lowered.type_parameters = self._type_parameters(node)
                for initializer in self.parts(child(node, "field_initializer_list")):
                    given = self.values(self.parts(self.last(initializer)))
                    target = self.first(initializer)
                    if self.text(target)[:1].isupper():
                        self.call(initializer, self.visit(target), given, form="new")
                    elif given:
                        self.assign(ex.Attr(ex.SELF, self.text(target)), initializer, given[0])
            trailing = self.first(child(function, "trailing_return_type"))
            self.fill_function(
                scope, self.parameters(function), self.type_of(trailing) if trailing else returns, body
            )

    def _extension(self, owners: list[str], node: Node, namespace: int) -> int:
        scope = self.new_scope("extension", node)
        self.facts.scopes[scope].extends = ex.Typed(ex.dotted(*owners))
        self.facts.scopes[scope].opens = [ex.Defined(namespace)] * (namespace >= 0)
        return scope


def _with_template(node: Node) -> Node:
    return node.parent if node.parent is not None and node.parent.type == "template_declaration" else node
