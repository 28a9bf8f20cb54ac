"""Vue's single-file components."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.markup import EndTag, Piece, Tag, camel_case, pascal_case, split, tokens
from ingest.languages.templates.components import Token, component_name
from ingest.languages.templates.vue_options import OptionsLowering
from ingest.languages.typescript.vue import MIXINS

_DIRECTIVE = re.compile(r"(?:v-([\w-]+):?|([:@#.]))(\[.*\]|[^.]*)")
_SHORTHANDS = {":": "bind", ".": "bind", "@": "on", "#": "slot"}
_LOOP = re.compile(r"\s*\(?(.*?)\)?\s+(?:in|of)\s+(.*)", re.DOTALL)
_FILTER = re.compile(r"\s*([A-Za-z_$][\w$]*)\s*(?:\((.*)\))?\s*", re.DOTALL)
_BOUND_IN_STYLE = re.compile(r"""v-bind\(\s*(?:"([^"]*)"|'([^']*)'|([\w$.]+))""")
_BUILT_IN = frozenset(
    ["if", "else", "else-if", "show", "model", "text", "html", "once", "pre", "cloak", "memo", "is"]
)
_GLOBALS = frozenset({
    "Infinity", "NaN", "isFinite", "isNaN", "parseFloat", "parseInt", "decodeURI", "decodeURIComponent",
    "encodeURI", "encodeURIComponent", "Math", "Number", "Date", "Array", "Object", "Boolean", "String",
    "RegExp", "Map", "Set", "JSON", "Intl", "BigInt", "console", "Error", "Symbol", "require",
})  # fmt: skip
_ELEMENTS = frozenset({
    "a", "abbr", "address", "area", "article", "aside", "audio", "b", "base", "bdi", "bdo", "blockquote",
    "body", "br", "button", "canvas", "caption", "circle", "cite", "code", "col", "colgroup", "component",
    "data", "datalist", "dd", "defs", "del", "details", "dfn", "dialog", "div", "dl", "dt", "ellipse",
    "em", "embed", "fieldset", "figcaption", "figure", "filter", "footer", "form", "g", "h1", "h2", "h3",
    "h4", "h5", "h6", "head", "header", "hgroup", "hr", "html", "i", "iframe", "image", "img", "input",
    "ins", "kbd", "label", "legend", "li", "line", "link", "main", "map", "mark", "marker", "mask",
    "menu", "meta", "meter", "nav", "noscript", "object", "ol", "optgroup", "option", "output", "p",
    "path", "pattern", "picture", "polygon", "polyline", "pre", "progress", "q", "rect", "rp", "rt",
    "ruby", "s", "samp", "script", "section", "select", "slot", "small", "source", "span", "stop",
    "strong", "style", "sub", "summary", "sup", "svg", "switch", "symbol", "table", "tbody", "td",
    "template", "text", "textarea", "tfoot", "th", "thead", "time", "title", "tr", "track", "tspan", "u",
    "ul", "use", "var", "video", "view", "wbr",
})  # fmt: skip


class VueLowering(OptionsLowering):
    styles: tuple[Piece, ...] = ()
    other_markup: Piece | None = None  # A template in Pug or the like.

    def lower_scripts(self, root: Node) -> None:
        super().lower_scripts(root)
        for source in filter(None, (script.get("src") for script in self.scripts)):
            self.define_component()
            with self.inside(self.component), self.fragment(source.cut(0, 0)) as node:
                self.bind(MIXINS, node, ex.Attr(self.add_import(source.text, node), "default"))

    def on_identifier(self, node: Node) -> Expr:
        return self._named(self.text(node)) if self.markup_scope >= 0 else super().on_identifier(node)

    on_shorthand_property_identifier = on_identifier

    def _named(self, name: str) -> Expr:
        """Without `<script setup>`, markup sees the component's members and not the script's names."""
        is_member = self.component in self._declared.get(name, ())
        if self.is_local(name) or name in _GLOBALS or (self._has_setup and not is_member):
            return ex.Name(name)
        return ex.Attr(ex.SELF, name)

    @property
    def _has_setup(self) -> bool:
        return any(script.get("setup") is not None for script in self.scripts)

    def lower_markup(self) -> None:
        self.receiver = ex.SELF
        verbatim = 0  # The depth of elements under `v-pre`.
        for token in self.tokens:
            if isinstance(token, Tag) and (verbatim or token.get("v-pre") is not None):
                verbatim += not token.is_closed
            elif verbatim:
                verbatim -= isinstance(token, EndTag)
            elif isinstance(token, Tag):
                self._element(token)
            elif isinstance(token, EndTag):
                self.leave(token.name.text)
            elif token.text.startswith("{{"):
                self._filtered(token.cut(2, -2))
        for style in self.styles:
            for bound in _BOUND_IN_STYLE.finditer(style.text):
                self.expression(style.group(bound, bound.lastindex or 0))
        if other := self.other_markup:
            for word in re.finditer(r"[A-Za-z_][\w-]*", other.text):
                for name in (word[0], pascal_case(word[0])):
                    self.unread_in_markup.setdefault(name, self.line(other.cut(word.start(), word.end())))

    def _element(self, tag: Tag) -> None:
        self.enter(name := tag.name.text)
        if (loop := tag.get("v-for")) and (parts := _LOOP.fullmatch(loop.text)):
            self.declare_locals(loop.group(parts), [ex.Element(self.expression(loop.group(parts, 2)))])
        properties: list[tuple[str, Expr]] = []
        slot = tag.get("slot-scope")
        if slot:
            self.declare_locals(slot)
        for key, value in tag.attributes:
            if written := _DIRECTIVE.match(key.text):
                directive, argument = written[1] or _SHORTHANDS[written[2]], key.group(written, 3)
                if argument.text.startswith("["):
                    self.expression(argument.cut(1, -1))
                if directive == "slot":
                    slot = value
                elif directive != "for":
                    properties += self._directive(directive, argument, value)
        if name == "component" and (chosen := dict(properties).get("is")):
            self.render(tag, chosen, properties)
        elif name not in _ELEMENTS:
            self._component(tag, properties)
        if slot and tag.get("slot-scope") is None:
            self.declare_locals(slot)
        if tag.is_closed:
            self.leave(name)

    def _directive(self, directive: str, argument: Piece, value: Piece) -> list[tuple[str, Expr]]:
        name = camel_case(argument.text)
        if directive == "bind":
            if not value.text and name.isidentifier():  # `:user` is `:user="user"`.
                value = Piece(name, argument.start)
            return [(name or ex.SPREAD, self._filtered(value))]
        if directive == "on" and name:
            self.handler(value)
            return []
        self.expression(value)
        if directive not in (*_BUILT_IN, "on"):
            if known := self._find("directives", pascal_case(directive), f"v{pascal_case(directive)}"):
                self.use_at(argument, known)
            else:
                self.look_up(argument, "vue directive", pascal_case(directive))
        return []

    def _component(self, tag: Tag, properties: list[tuple[str, Expr]]) -> None:
        name, *members = tag.name.text.split(".")
        if known := self._find("components", pascal_case(name), name, camel_case(name), pascal_case(name)):
            for member in members:
                known = ex.Attr(known, member)
            self.render(tag, known, properties)
        elif pascal_case(name) == component_name(self.file):
            self.render(tag, ex.Defined(self.component), properties)
        else:
            self.look_up(tag.name, "vue component", pascal_case(name))

    def _find(self, option: str, key: str, *variables: str) -> Expr | None:
        declared = (ex.Name(name) for name in variables if self._has_setup and self.is_declared(name))
        return next(declared, None) or self.registered.get((option, key))

    def _filtered(self, code: Piece) -> Expr:
        """Vue 2 writes `price | currency("EUR")`."""
        first, *rest = split(code, "|")
        filters = [(part, call) for part in rest if (call := _FILTER.fullmatch(part.text))]
        if not rest or len(filters) < len(rest) or self._has_setup:
            return self.expression(code)
        value = self.expression(first)
        for part, call in filters:
            self.expression(part.group(call, 2))
            if known := self._find("filters", pascal_case(call[1])):
                self.call_at(part.group(call), known, value)
            else:
                self.look_up(part.group(call), "vue filter", pascal_case(call[1]))
        return OPAQUE


def read_vue(file: str, text: str) -> FileFacts:
    blocks: list[Tag] = []
    markup: list[Token] = []
    depth, end = 0, len(text)
    for token in tokens(text):
        is_template = not isinstance(token, Piece) and token.name.text == "template"
        if is_template and isinstance(token, EndTag):
            depth, end = max(depth - 1, 0), token.name.start
        elif not depth and isinstance(token, Tag):
            blocks.append(token)
        if depth:
            markup.append(token)
        depth += is_template and isinstance(token, Tag) and not token.is_closed
    scripts = [block for block in blocks if block.name.text == "script"]
    lowering = VueLowering.with_scripts(file, text, scripts, markup)
    lowering.styles = tuple(block.content for block in blocks if block.name.text == "style")
    for block in blocks:
        if block.name.text == "template" and (lang := block.get("lang")) and lang.text != "html":
            lowering.other_markup = Piece(text[block.content.start : end], block.content.start)
    return lowering.lowered()
