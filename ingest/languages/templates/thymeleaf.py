"""Thymeleaf."""

import re

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.markup import EndTag, Lines, Piece, Tag, closing, split, tokens
from ingest.languages.templates.paths import PathLowering

_ATTRIBUTE = re.compile(r"(?:th:|data-th-|layout:|data-layout-)(.*)")
_EXPRESSION = re.compile(r"[$*]\{")
_INLINED = re.compile(r"\[[\[(](.{0,2000}?)[\])]\]", re.DOTALL)
_FRAGMENT = re.compile(r"(?:^\s*|~\{\s*)([\w./-]+)\s*(?:::|\(|\}|$)")
_BEAN = re.compile(r"@(\w+\.\w+)")
_FIRST = ("each", "object", "with")  # In the order that they take effect.
_SELECTED = "(object)"


class ThymeleafLowering(PathLowering):
    _is_selecting = False  # In `*{name}`, a name is a member of the nearest `th:object`.

    def lower_file(self, text: str) -> FileFacts:
        self.lines = Lines(text)
        self.facts.traits.append("template")
        self.scope = self.define_template()
        for token in tokens(text):
            if isinstance(token, EndTag):
                self.leave(token.name.text)
                continue
            if isinstance(token, Tag):
                self._element(token)
            content = token.content if isinstance(token, Tag) else token
            for inlined in _INLINED.finditer(content.text):
                self._standard(content.group(inlined))
        return self.finished()

    def root(self, mark: str, name: Piece) -> Expr:
        if mark not in ("", "|"):
            return OPAQUE
        is_member = self._is_selecting and self.is_declared(_SELECTED)
        return ex.Attr(ex.Name(_SELECTED), name.text) if is_member else ex.Name(name.text)

    def _element(self, tag: Tag) -> None:
        self.enter(tag.name.text)
        written = {own[1]: value for key, value in tag.attributes if (own := _ATTRIBUTE.fullmatch(key.text))}
        for attribute in (*filter(written.__contains__, _FIRST), *(a for a in written if a not in _FIRST)):
            value = written[attribute]
            if attribute == "each":
                item = re.split(r"[,:]", value.text)[0].strip()
                self.declare_at(value, item, ex.Element(self._standard(value)))
            elif attribute == "object":
                self.declare_at(value, _SELECTED, self._standard(value))
            elif attribute == "with":
                for part in split(value, ","):
                    self.declare_at(part, part.text.partition("=")[0].strip(), self._standard(part))
            else:
                self._standard(value)
            if attribute in ("insert", "replace", "include", "decorate"):
                for fragment in _FRAGMENT.findall(value.text):
                    self.look_up(value, "template", fragment.removesuffix(".html") + ".html")
        if tag.is_closed:
            self.leave(tag.name.text)

    def _standard(self, value: Piece) -> Expr:
        """The value of the first `${...}` or `*{...}` in a text."""
        values, at = [], 0
        while (opening := _EXPRESSION.search(value.text, at)) and (
            at := closing(value.text, opening.end() - 1)
        ) > 0:
            code = value.cut(opening.end(), at - 1)
            for method in _BEAN.finditer(code.text):
                self.look_up(code.group(method), "spring bean", method[1])
            self._is_selecting = opening[0] == "*{"
            values.append(self.expression(code))
        return values[0] if values else OPAQUE


def read_thymeleaf(file: str, text: str) -> FileFacts:
    return ThymeleafLowering("template", file, b"").lower_file(text)
