"""Svelte. Its markup sees the names of its scripts."""

import re

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.markup import EndTag, Piece, Tag, braced, split, tokens
from ingest.languages.templates.components import ComponentLowering, Token

_BLOCK = re.compile(r"\s*([#:/@])(else\s+if\b|[a-z]+)")
_EACH = re.compile(r"(.*)\sas\s(?!const\b)(.*)", re.DOTALL)
_KEY = re.compile(r"([^(]*?(?:[}\]][^(]*)?)\((.*)\)\s*", re.DOTALL)
_AWAIT = re.compile(r"(.*?)(?:\s(then|catch)(?:\s(.*))?)?", re.DOTALL)
_SNIPPET = re.compile(r"\s*([\w$]+)[^(]*\((.*)\)\s*", re.DOTALL)
_CALLING = ("use", "transition", "in", "out", "animate")
_RUNES = frozenset({"$state", "$derived", "$effect", "$props", "$bindable", "$inspect", "$host"})


class BracedLowering(ComponentLowering):
    """Markup whose code stands between single braces, and whose components have capitals, as in JSX."""

    def lower_markup(self) -> None:
        for token in self.tokens:
            if isinstance(token, Tag):
                self.element(token)
            elif isinstance(token, EndTag):
                self.leave(token.name.text)
            elif token.text.startswith("{"):
                self.interpolation(token.cut(1, -1))

    def interpolation(self, code: Piece) -> None:
        self.expression(code)

    def element(self, tag: Tag) -> None:
        self.enter(name := tag.name.text)
        properties = [self.attribute(*attribute) for attribute in tag.attributes]
        if (name[0].isupper() or "." in name) and ":" not in name:
            self.render(tag, ex.dotted(*name.split(".")), properties)
        elif name == "svelte:component":
            self.render(tag, dict(properties).get("this", OPAQUE), properties)
        if tag.is_closed:
            self.leave(name)

    def attribute(self, name: Piece, value: Piece) -> tuple[str, Expr]:
        parts = [*braced(value)]
        if name.text or not parts:
            values = [self.expression(part) for part in parts]
            is_whole = len(parts) == 1 and len(parts[0].text) + 2 == len(value.text)
            return name.text, values[0] if is_whole else OPAQUE
        code = parts[0].stripped()
        prefix = next((mark for mark in ("...", "@attach") if code.text.startswith(mark)), "")
        return (ex.SPREAD if prefix else code.text), self.expression(code.cut(len(prefix)))


class SvelteLowering(BracedLowering):
    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self._awaited: Expr = OPAQUE

    def on_identifier(self, node: Node) -> Expr:
        """`$cart` is what the store `cart` holds."""
        name = self.text(node)
        if name.startswith("$") and name not in _RUNES and self.is_declared(name[1:]):
            self.use(ex.Name(name[1:]), node)
            return ex.Operation("$", (ex.Name(name[1:]),))
        return super().on_identifier(node)

    def attribute(self, name: Piece, value: Piece) -> tuple[str, Expr]:
        directive, _, target = name.text.partition("|")[0].partition(":")
        if target and directive in _CALLING:
            self.call_at(name, ex.dotted(*target.split(".")))
        elif target and directive == "let":
            self.declare_locals(next(braced(value), Piece(target.replace("-", "_"), name.start)))
            return "", OPAQUE
        elif target and directive in ("bind", "class", "style") and not value.text:
            self.use_at(name, ex.Name(target))
        return super().attribute(name, value)

    def interpolation(self, code: Piece) -> None:
        block = _BLOCK.match(code.text)
        if block is None:
            self.expression(code)
            return
        mark, keyword, rest = block[1], block[2], code.cut(block.end())
        if mark in "/:":
            self.leave("{")
        if mark in "#:":
            self.enter("{")
        if mark == "/":
            return
        if keyword == "each":
            self._each(rest)
        elif keyword == "await" and (parts := _AWAIT.fullmatch(rest.text)):
            self._awaited = ex.Operation("await", (self.expression(rest.group(parts)),))
            self.declare_locals(rest.group(parts, 3), [self._awaited] if parts[2] == "then" else [])
        elif keyword in ("then", "catch"):
            self.declare_locals(rest, [self._awaited] if keyword == "then" else [])
        elif keyword == "snippet" and (parts := _SNIPPET.fullmatch(rest.text)):
            with self.fragment(rest.group(parts)) as name:
                self.bind(self.text(name).strip(), name, ex.Signature((), OPAQUE), holder=self.markup_scope)
            self.declare_locals(rest.group(parts, 2))
        elif keyword == "const":
            self.declare_locals(rest.cut(0, 0))
            self.statements(Piece("const " + rest.text, rest.start))
        else:
            self.expression(rest)

    def _each(self, code: Piece) -> None:
        parts = _EACH.fullmatch(code.text)
        over, *index = [code.group(parts)] if parts else split(code, ",")
        element = ex.Element(self.expression(over))
        names = code.group(parts, 2) if parts else next(iter(index), code.cut(0, 0))
        keyed = _KEY.fullmatch(names.text)
        self.declare_locals(names.group(keyed) if keyed else names, [element] if parts else [])
        if keyed:
            self.expression(names.group(keyed, 2))


def read_svelte(file: str, text: str) -> FileFacts:
    scripts: list[Tag] = []
    markup: list[Token] = []
    in_head = False  # A script there is one of the page, and not the component's.
    for token in tokens(text, opener="{"):
        if not isinstance(token, Piece) and token.name.text == "svelte:head":
            in_head = isinstance(token, Tag) and not token.is_closed
        if isinstance(token, Tag) and token.name.text == "script" and not in_head:
            scripts.append(token)
        else:
            markup.append(token)
    return SvelteLowering.with_scripts(file, text, scripts, markup).lowered()
