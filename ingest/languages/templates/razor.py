"""Razor. A component is a partial class named after its file, and a view or a page is a template."""

import posixpath
import re

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from ingest.languages.csharp.lowering import CSharpLowering
from ingest.languages.csharp.razor_projects import RAZOR_NAMESPACE, RAZOR_USING
from ingest.languages.fragments import Fragments
from ingest.languages.markup import Lines, Piece, only, pascal_case
from ingest.languages.syntax import child, field
from ingest.languages.templates.razor_scanner import RENDER, RazorScanner
from ingest.resolve.modules import IMPLIED

_MODEL_ATTRIBUTES = ("asp-for", "asp-validation-for")


class RazorLowering(Fragments, CSharpLowering):
    def lower_file(self, text: str) -> FileFacts:
        is_component = self.file.lower().endswith(".razor")
        self.lines, scanned = Lines(text), RazorScanner(text, is_component)
        self.facts.traits.append("template")
        for directive, argument in scanned.directives:
            self._outer_directive(directive, argument)
        self.scope = self.add_scope("namespace", 1)
        self.current.name = IMPLIED
        self.scope = self._component() if is_component else self.define_template("class")
        for directive, argument in scanned.directives:
            self._inner_directive(directive, argument)
        if is_component and not any(directive == "inherits" for directive, _ in scanned.directives):
            self.current.bases.append(code.Base(ex.Typed(ex.Name("ComponentBase")), 1))
        self._tag_helpers(scanned)
        self._members(Piece(f"void {RENDER}(){{{only(text, scanned.code, ' ')}\n}}", 0))
        self.drop_local_uses()
        return self.finished()

    def _component(self) -> int:
        name = re.sub(r"\W", "_", posixpath.basename(self.file).rpartition(".")[0])
        scope = self.add_scope("class", 1, self.define_whole(name, "component"))
        self.facts.definitions[0].traits.append("public")
        self.facts.bindings.append(
            code.Binding(name, self.scope, self.scope, 1, ex.Defined(scope), definition=0)
        )
        return scope

    def _outer_directive(self, directive: str, argument: Piece) -> None:
        if directive == "namespace":
            self.bind_at(argument, RAZOR_NAMESPACE, ex.Text(argument.text))
        elif directive == "using":
            self.bind_at(argument, RAZOR_USING, ex.Text(argument.text))
            with self.fragment(argument, "using ", ";") as root:
                self.children(root)

    def _inner_directive(self, directive: str, argument: Piece) -> None:
        if directive == "page":
            self.facts.definitions[0].traits.append("entry")
        elif directive == "inject":
            self._members(Piece(f"{argument.text};", argument.start))
        elif directive == "model":
            self._members(Piece(f"{argument.text} Model;", argument.start))
        elif directive == "layout":
            self._members(Piece(f"void {RENDER}(){{_=typeof({argument.text});}}", argument.start))
        elif directive == "typeparam" and argument.text:
            self.current.type_parameters.append(code.Parameter(argument.text.split()[0]))
        elif directive in ("inherits", "implements"):
            with self.fragment(argument, "class C:", "{}") as root:
                self.add_bases(
                    (self.type_of(base), base) for base in self.parts(child(self.first(root), "base_list"))
                )
        elif directive == "attribute":
            with self.fragment(argument, "", "class C{}") as root:
                self.current.decorators += self.attributes(self.first(root) or root)

    def _tag_helpers(self, scanned: RazorScanner) -> None:
        for element in scanned.elements:
            if element.text.startswith("vc:"):
                self.look_up(element, "view component", pascal_case(element.text[3:]))
        for element_name, attribute, value in scanned.attributes:
            if attribute in _MODEL_ATTRIBUTES and re.fullmatch(r"[\w.]+", value.text):
                self.use_at(value, ex.dotted("Model", *value.text.split(".")))
            elif (element_name, attribute) == ("partial", "name"):
                self.look_up(value, "template", value.text)

    def _members(self, body: Piece) -> None:
        with self.fragment(body, "class C{", "}") as root:
            members = self.parts(field(self.first(root), "body") or root)
            self.values(sorted(members, key=lambda member: not member.type.startswith(("field", "property"))))

    def on_method_declaration(self, node: Node) -> None:
        if self.name_of(node) == RENDER:
            self.fill_function(self.new_scope("function", node), [], None, field(node, "body"))
        else:
            super().on_method_declaration(node)

    def store(self, target: ex.Expr, node: Node, value: ex.Expr) -> None:
        if target == ex.Name("Layout") and isinstance(value, ex.Text):
            self.facts.lookups.append(
                code.Lookup(self.scope, node.start_point[0] + 1, "template", value.value)
            )
        super().store(target, node, value)


def read_razor(file: str, text: str) -> FileFacts:
    return RazorLowering("csharp", file, b"").lower_file(text)
