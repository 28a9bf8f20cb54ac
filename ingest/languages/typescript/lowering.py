"""Statements, and what a module imports and exports."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.parsing import spaces
from ingest.languages.syntax import Syntax, all_of, child, field, has_token
from ingest.languages.typescript.definitions import FUNCTIONS, Definitions, outermost

WHOLE = "="  # The export that `module.exports = ...` makes.
# `export type *`, `import defer *`, and the variance of a type parameter.
_NEWER_THAN_GRAMMAR = re.compile(
    rb"(port |<|, )((?:type|defer)(?= \*)|(?:in out|in|out)(?= [A-Z]\w*(?:[,>]| extends| =)))"
)
_DECLARATIONS = ("lexical_declaration", "function_declaration", "class_declaration")


class TypeScriptLowering(Definitions):
    EXITS = frozenset({"return_statement", "throw_statement", "continue_statement", "break_statement"})

    @staticmethod
    def mask(source: bytes) -> bytes:
        return _NEWER_THAN_GRAMMAR.sub(lambda match: match[1] + spaces(match[2]), source)

    def lower(self, root: Node) -> FileFacts:
        self.facts.exports = self.new_scope("block", root)
        if self.source.startswith(b"#!") or b"require.main === module" in self.source:
            self.facts.traits.append("entry")
        facts = super().lower(root)
        self._mark_public()
        return facts

    def _mark_public(self) -> None:
        bindings = self.facts.bindings
        exported = {
            ex.last_name(b.value or OPAQUE) or b.name for b in bindings if b.scope == self.facts.exports
        }
        for definition in self.facts.definitions:
            if definition.qualified_name.partition(".")[0] in exported and definition.parent < 0:
                definition.traits.append("public")

    # Modules

    def on_import_statement(self, node: Node) -> None:
        required = child(node, "import_require_clause")
        module = self.add_import(self.text(field(required or node, "source"))[1:-1], node)
        if required is not None:
            self.bind(self.text(self.first(required)), node, ex.Operation("require", (module,)))
        for part in self.parts(child(node, "import_clause")):
            if part.type == "identifier":
                self.bind(self.text(part), node, ex.Attr(module, "default"))
            elif part.type == "namespace_import":
                self.bind(self.text(self.first(part)), node, module)
            for name, alias in self._specifiers(part):
                self.bind(alias, node, ex.Attr(module, name))
                if module.spec.startswith(
                    "$env/static/"
                ):  # In SvelteKit, to import a variable is to read it.
                    self.use(ex.Attr(module, name), node)

    def _specifiers(self, node: Node | None) -> list[tuple[str, str]]:
        return [
            (self.key_of(field(part, "name")), self.key_of(field(part, "alias") or field(part, "name")))
            for part in all_of(node, "import_specifier", "export_specifier")
        ]

    def on_export_statement(self, node: Node) -> None:
        source, declaration = field(node, "source"), field(node, "declaration")
        module = self.add_import(self.text(source)[1:-1], node) if source else None
        if clause := child(node, "export_clause"):
            for name, alias in self._specifiers(clause):
                self._export(alias, node, ex.Attr(module, name) if module else ex.Name(name))
        elif module and (named := child(node, "namespace_export")):
            self._export(self.text(self.first(named)), node, module)
        elif module:
            self.facts.scopes[self.facts.exports].opens.append(module)
        elif declaration is not None:
            before = len(self.facts.bindings)
            self.visit(declaration)
            for name in dict.fromkeys(b.name for b in self.facts.bindings[before:] if b.scope == self.scope):
                self._export("default" if has_token(node, "default") else name, node, ex.Name(name))
        elif has_token(node, "default", "="):
            self._export_value("default" if has_token(node, "default") else WHOLE, node, self.last(node))

    def _export(self, name: str, node: Node, value: Expr) -> None:
        if self.nearest("class") >= 0:  # A namespace's names are all its members.
            return
        definition = self.facts.scopes[value.scope].definition if isinstance(value, ex.Defined) else -1
        self.bind(name, node, value, holder=self.facts.exports, definition=definition)

    def _export_value(self, name: str, node: Node, written: Node | None) -> Expr:
        title = self.name_of(written) or ("default" if name == WHOLE else name)
        if written is not None and written.type in FUNCTIONS:
            value: Expr = self.named_function(title, "function", node, written, ex.Module(""))
        elif written is not None and written.type == "class":
            value = self.on_class_declaration(written, title)
        elif written is not None and name not in (WHOLE, "default") and self._wraps_function(written):
            definition = self.define(name, "constant", node)
            with self.given_to(name, definition):
                value = self.value(written)
            self.bind(name, node, value, holder=self.facts.exports, definition=definition)
            return value
        else:
            value = self.value(written)
        if name == WHOLE and isinstance(value, ex.Entries):
            for key, entry in value.entries:
                if key == ex.SPREAD:
                    self.facts.scopes[self.facts.exports].opens.append(entry)
                else:
                    self._export(key, node, entry)
        else:
            self._export(name, node, value)
        return value

    def _wraps_function(self, written: Node) -> bool:
        arguments = self.parts(field(written, "arguments")) if written.type == "call_expression" else []
        return any(argument.type in FUNCTIONS for argument in arguments)

    def on_identifier(self, node: Node) -> Expr:
        name = self.text(node)
        return ex.Module("") if name == "exports" and not self.holder_of(name) else ex.Name(name)

    def on_internal_module(self, node: Node) -> None:
        name, body = self.name_of(node).strip("'\""), field(node, "body")
        definition = self.define(name, "module", node, outer=outermost(node), body=body)
        with self.inside(self.declare("class", node, definition)) as namespace:
            namespace.opens.append(ex.Defined(self.scope))
            self.children(body)

    on_module = on_internal_module

    # Variables

    def on_variable_declarator(self, node: Node) -> None:
        pattern, written = field(node, "name"), field(node, "value")
        is_var = node.parent is not None and node.parent.type == "variable_declaration"
        holder = self.nearest("function", "file", "class") if is_var else self.scope
        name, type = self.text(pattern), self.declared_type(node)
        if pattern is None or pattern.type != "identifier":
            value = self.value(written)
            given = ex.Operation("as", (value, self.use_type(type, node))) if type else value
            self.unpack(pattern, given, lambda name, _, part: self.bind(name, node, part, holder=holder))
        elif written is not None and written.type == "class":
            self.on_class_declaration(written, name, node)
        elif written is not None and written.type == "function_expression" and name in self.old_classes:
            self.old_class(name, node, written)
        elif written is not None and written.type in FUNCTIONS:
            function = self.named_function(name, "function", node, written)
            self.use_type(type or OPAQUE, node)
            self.bind(
                name, node, function, holder=holder, definition=self.facts.scopes[function.scope].definition
            )
        else:
            definition = -1
            if holder == 0 and not self.text(written).startswith("require("):
                kind = "constant" if has_token(node.parent, "const") else "variable"
                definition = self.define(name, kind, node, outer=outermost(node))
            with self.given_to(
                name if holder == 0 or (written and written.type == "object") else "", definition
            ):
                held = self.value(written) if written else None
            self.literals.expect(held, type)
            # The functions of a literal say more than the interface that it is declared to have.
            if (
                type
                and isinstance(held, ex.Entries)
                and any(isinstance(v, ex.Defined) for _, v in held.entries)
            ):
                self.use_type(type, node)
                type = None
            self.bind(name, node, held, type, holder=holder, definition=definition)

    def on_assignment_expression(self, node: Node) -> Expr:
        left, right = field(node, "left"), field(node, "right")
        path = self.text(left).split(".")
        if left is None or right is None:
            return OPAQUE
        if path in (["module", "exports"], ["exports"]):
            return self._export_value(WHOLE, node, right)
        if path[:-1] in (["module", "exports"], ["exports"]):
            return self._export_value(path[-1], node, right)
        is_plain = left.type == "member_expression" and all(part.isidentifier() for part in path)
        if is_plain and "prototype" in path[1:2] and (len(path) == 2 or right.type in FUNCTIONS):
            self._extend_prototype(path, node, right)
            return OPAQUE
        if is_plain and right.type in FUNCTIONS and self.scope == 0:
            owner = ".".join(path[:-1])
            value: Expr = self.named_function(path[-1], "method", node, right, ex.dotted(*path[:-1]), owner)
        else:
            value = self.value(right)
        self.unpack(
            left, value, lambda name, _, part: self.bind(name, node, part, holder=self.holder_of(name))
        )
        return value

    def _extend_prototype(self, path: list[str], node: Node, right: Node) -> None:
        if len(path) > 2:
            methods = [(path[-1], node, right)]
        elif right.type == "object":
            methods = [
                (self.key_of(self.first(part)), part, field(part, "value") or part)
                for part in self.parts(right)
            ]
        else:
            self.value(right)
            return
        with self.inside(self.new_scope("extension", node)) as extension:
            extension.extends = ex.Typed(ex.Name(path[0]))
            for name, whole, written in methods:
                if written.type in (*FUNCTIONS, "method_definition"):
                    method = self.named_function(name, "method", whole, written, ex.SELF, path[0])
                    self.bind(name, whole, method, definition=self.facts.scopes[method.scope].definition)
                else:
                    self.bind(name, whole, self.value(written))

    on_augmented_assignment_expression = Syntax.assignment

    # Control

    on_if_statement = Syntax.choice
    on_return_statement = Syntax.returned
    on_try_statement = Syntax.tried
    on_for_statement = on_while_statement = on_do_statement = Syntax.maybe

    def on_statement_block(self, node: Node) -> None:
        if child(node, *_DECLARATIONS):
            self.scoped(node)
        else:
            self.children(node)

    def on_for_in_statement(self, node: Node) -> None:
        over = self.value(field(node, "right"))
        with self.block(node), self.branch(node):
            self.unpack(field(node, "left"), ex.Element(over) if has_token(node, "of") else OPAQUE, self.bind)
            self.value(field(node, "body"))

    def on_catch_clause(self, node: Node) -> None:
        with self.block(node), self.branch(node):
            self.unpack(field(node, "parameter"), OPAQUE, self.bind)
            self.children(field(node, "body"))

    def on_switch_statement(self, node: Node) -> None:
        subject, falls_through = self.value(field(node, "value")), False
        for case in self.parts(field(node, "body")):
            labels, body = (
                self.values(case.children_by_field_name("value")),
                case.children_by_field_name("body"),
            )
            with self.case(case, subject, () if falls_through else labels):
                self.values(body)
            falls_through = not body or not self.exits(body[-1])
