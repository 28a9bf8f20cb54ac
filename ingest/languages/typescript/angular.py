"""Angular's templates, inline or in a file of their own. A name in one is a member of its component."""

import posixpath
import re

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.markup import EndTag, Lines, Piece, Tag, braced, closing, split, tokens
from ingest.languages.parsing import line_of
from ingest.languages.syntax import all_of, field
from ingest.languages.typescript.markup import MarkupLowering

COMPONENT_FILE = "(component)"  # The module that names a template as its `templateUrl`.
_BINDING = re.compile(r"(\[\(|\[|\(|\*|#|let-|bind-|on-|)(.*?)[)\]]*")
_BLOCK = re.compile(r"@let\s+([\w$]+)\s*=([^;]*);|@(else\s+if|[a-z]+)\s*(?=[({])|[{}]")
_LOOP = re.compile(r"\s*(?:let\s+)?([\w$]+)[\s,;]+(?:of|in)\b:?(.*)", re.DOTALL)
_ALIASED = re.compile(r"(.*?)(?:^|\s)as\s+([\w$]+)\s*", re.DOTALL)
_KEYED = re.compile(r"\s*([\w$]+)\s*:?(.*)", re.DOTALL)
_PIPE_TOKEN = re.compile(r""""[^"]*"|'[^']*'|\|\||\|\s*[\w$]+\s*:|\?[.?]|[()\[\]{}|:,;?]""")
_PLAIN_ATTRIBUTES = ("class", "id", "style")


class AngularLowering(MarkupLowering):
    _component: Expr = ex.SELF

    def note_error(self, line: int) -> None:
        """Angular's expressions are not quite TypeScript. The names in such a one are kept as unread."""

    def _class(self, node: Node, scope: int, decorators: list[Expr]) -> Expr:
        defined = super()._class(node, scope, decorators)
        for decorator in (
            (*all_of(node.parent, "decorator"), *all_of(node, "decorator")) if decorators else ()
        ):
            call = self.first(decorator)
            if self.text(field(call, "function")) in ("Component", "Directive"):
                for option in all_of(self.first(field(call, "arguments")), "pair"):
                    self._option(scope, self.key_of(field(option, "key")), field(option, "value") or option)
        return defined

    def _option(self, cls: int, option: str, value: Node) -> None:
        if option == "host":
            for pair in all_of(value, "pair"):
                if (key := self.key_of(field(pair, "key"))).startswith(("(", "[")):
                    self._option(cls, key[0], field(pair, "value") or pair)
        if not value.type.endswith("string"):
            return
        written = self.source[value.start_byte + 1 : value.end_byte - 1].decode(errors="replace")
        if option == "templateUrl":
            module = self.add_import(written if written.startswith(".") else f"./{written}", value)
            self.bind(
                posixpath.basename(written), value, ex.Typed(ex.Defined(cls)), holder=self.facts.exports
            )
            with self.inside(cls):
                self.use(ex.Attr(module, "default"), value)
        elif option in ("template", "(", "["):
            self.lines = Lines(written, line_of(value))
            around, self.receiver = self.receiver, ex.SELF
            with self.markup(cls, line_of(value)):
                if option == "template":
                    self.lower_template(written)
                else:
                    self._binding(option, Piece(written, 0))
            self.receiver = around

    def on_identifier(self, node: Node) -> Expr:
        if self.markup_scope < 0:
            return super().on_identifier(node)
        name = self.text(node)
        return ex.Name(name) if self.is_local(name) or name[0] == "$" else ex.Attr(self._component, name)

    def on_shorthand_property_identifier(self, node: Node) -> Expr:
        return self.name(node) if self.markup_scope < 0 else self.on_identifier(node)

    def on_binary_expression(self, node: Node) -> Expr:
        if self.markup_scope < 0 or self._operator(node) != "|":
            return self.binary(node)
        value, pipe = self.value(self.first(node)), self.last(node)
        self.children(field(pipe, "arguments"))
        name = self.text(field(pipe, "function") or pipe)
        if name.isidentifier():
            self.facts.lookups.append(code.Lookup(self.scope, line_of(pipe or node), "angular pipe", name))
        return ex.Element(value) if name == "async" else value if name == "slice" else OPAQUE

    def expression(self, piece: Piece) -> Expr:
        return super().expression(Piece(_pipes_as_calls(piece.text), piece.start))

    def lower_template(self, text: str) -> None:
        markup = list(tokens(text))
        for name, _ in (attribute for tag in markup if isinstance(tag, Tag) for attribute in tag.attributes):
            if name.text.startswith("#"):  # It is seen by the elements before it, too.
                self.bind_at(name, name.text[1:], None)
        for token in markup:
            if isinstance(token, Tag):
                self._element(token)
            elif isinstance(token, EndTag):
                self.leave(token.name.text)
            elif token.text.startswith("{{"):
                self.expression(token.cut(2, -2))
            else:
                self._blocks(token)

    def _element(self, tag: Tag) -> None:
        self.enter(element := tag.name.text)
        self.look_up(tag.name, "angular selector", element)
        for key, value in sorted(tag.attributes, key=lambda attribute: attribute.name.text[0] != "*"):
            mark, name = parts.groups() if (parts := _BINDING.fullmatch(key.text)) else ("", "")
            if mark == "let-":
                self.declare_at(key, name, None)
            elif mark != "#":
                self._binding(mark, value)
                if "." not in name and name not in _PLAIN_ATTRIBUTES:
                    self.look_up(key, "angular selector", f"{element}[{name}]")
        if tag.is_closed:
            self.leave(element)

    def _binding(self, mark: str, value: Piece) -> None:
        if mark == "*":
            self._clauses(value)
        elif mark in ("(", "on-"):
            self.statements(value)
        elif mark:
            self.expression(value)
        else:
            for part in braced(value, "{{"):
                self.expression(part)

    def _blocks(self, text: Piece) -> None:
        at = 0
        while block := _BLOCK.search(text.text, at):
            at = block.end()
            if block[1]:
                self.declare_at(text.group(block), block[1], self.expression(text.group(block, 2)))
            elif block[0] == "}":
                self.leave("{")
            else:
                self.enter("{")
            if block[3] and text.text[at] == "(" and (end := closing(text.text, at)) > 0:
                if block[3] not in ("placeholder", "loading"):
                    self._clauses(text.cut(at + 1, end - 1), is_keyed=block[3] == "defer")
                at = end
            if block[3]:
                at = text.text.find("{", at) + 1 or at

    def _clauses(self, code: Piece, is_keyed: bool = False) -> None:
        """`let item of items; trackBy: byId`, or `user$ | async as user; else loading`."""
        subject: Expr = OPAQUE
        for number, clause in enumerate(split(code, ";")):
            loop, alias = _LOOP.fullmatch(clause.text), _ALIASED.fullmatch(clause.text)
            if loop and not number:
                self.declare_at(clause, loop[1], ex.Element(self._aliased(clause.group(loop, 2))))
            elif clause.text.lstrip().startswith("let "):
                for name in re.findall(r"(?:let|,)\s+([\w$]+)", clause.text):
                    self.declare_at(clause, name, None)
            elif not number and not is_keyed:
                subject = self._aliased(clause)
            elif alias and len(alias[1].split()) < 2:
                self.declare_at(clause, alias[2], None if alias[1].strip() else subject)
            elif (keyed := _KEYED.fullmatch(clause.text)) and keyed[1] not in ("on", "prefetch", "hydrate"):
                self._aliased(clause.group(keyed, 2))

    def _aliased(self, code: Piece) -> Expr:
        alias = _ALIASED.fullmatch(code.text)
        value = self.expression(code.group(alias) if alias else code)
        if alias:
            self.declare_at(code, alias[2], value)
        return value

    def lower_file(self, text: str) -> FileFacts:
        self.lines = Lines(text)
        self.receiver = self._component = ex.Attr(ex.Module(COMPONENT_FILE), posixpath.basename(self.file))
        template = self.define_template()
        self.facts.exports = self.add_scope("block", 1)
        self.facts.bindings.append(
            code.Binding("default", self.facts.exports, 0, 1, ex.Defined(template), definition=0)
        )
        with self.markup(template, 1):
            self.lower_template(text)
        return self.finished()


def _pipes_as_calls(code: str) -> str:
    """`day | date:"short":zone` becomes `day | date("short",zone)`, which TypeScript's grammar reads."""
    parts, at = [], 0
    open: list[str] = []  # Brackets, the `?` of a condition, and `|` for the arguments of a pipe.
    for token in _PIPE_TOKEN.finditer(code):
        mark, closers = token[0], ""
        is_pipe = mark[0] == "|" and mark != "||"
        if open[-1:] == ["|"] and (is_pipe or mark in ")]},;"):
            open.pop()
            closers = ")"
        if is_pipe and mark.endswith(":"):
            open.append("|")
            mark = mark[:-1] + "("
        elif mark in ("(", "[", "{", "?"):
            open.append(mark)
        elif mark == ":" and open[-1:] == ["|"]:
            mark = ","
        elif open and (mark in (")", "]", "}") or (mark == ":" and open[-1] == "?")):
            open.pop()
        parts += [code[at : token.start()], closers, mark]
        at = token.end()
    return "".join(parts) + code[at:] + ")" * open.count("|")


def read_angular(file: str, text: str) -> FileFacts:
    return AngularLowering("typescript", file, b"").lower_file(text)
