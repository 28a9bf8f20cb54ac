"""Lowering the JavaScript that stands in markup, one fragment at a time."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.lowering import first_error, parse
from ingest.languages.syntax import field
from ingest.languages.templates.markup import Lines, Piece
from ingest.languages.typescript.lowering import TypeScriptLowering
from ingest.languages.unread import unread_names

_PATH = re.compile(r"[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")


class MarkupLowering(TypeScriptLowering):
    """A fragment that does not parse costs only its own facts."""

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.grammar = "typescript"
        self.lines = Lines("")
        self.first_line = 1  # Of the text that the pieces are cut from.
        self.markup_scope = -1  # While markup is lowered, its outermost scope.
        self._open: list[tuple[str, int]] = []  # Elements and blocks, each with the scope around it.
        self._unread_in_markup: dict[str, int] = {}
        self._error_in_markup = 0

    def lower(self, root: Node) -> FileFacts:
        facts = super().lower(root)
        facts.unread = self._unread_in_markup | facts.unread
        facts.syntax_error_line = facts.syntax_error_line or self._error_in_markup
        return facts

    def line(self, piece: Piece) -> int:
        return self.lines.of(piece.start) + self.first_line - 1

    @contextmanager
    def markup(self, holder: int, line: int) -> Iterator[None]:
        with self.inside(holder):
            self.facts.scopes.append(code.Scope("function", holder, line=line))
            self.markup_scope = self.scope = len(self.facts.scopes) - 1
            yield
        self.markup_scope, self._open = -1, []

    def is_local(self, name: str) -> bool:
        """Whether the markup itself declares a name."""
        return self.holder_of(name) >= self.markup_scope

    # Scopes

    def enter(self, name: str) -> None:
        self._open.append((name, self.scope))

    def leave(self, name: str) -> None:
        """Elements that were left open end with the one around them."""
        for depth in reversed(range(max(len(self._open) - 50, 0), len(self._open))):
            if self._open[depth][0] == name:
                self.scope = self._open[depth][1]
                del self._open[depth:]
                return

    def declare_locals(self, patterns: Piece, values: Sequence[Expr] = ()) -> None:
        """Names, written as a function's parameters are, that hold until the open element ends."""
        self.facts.scopes.append(code.Scope("block", self.scope, line=self.line(patterns)))
        self.scope = len(self.facts.scopes) - 1
        with self.fragment(patterns, "(", ")=>0") as root:
            parameters = self.parts(field(self.first(self.first(root)), "parameters"))
            for position, parameter in enumerate(parameters):
                value = values[position] if position < len(values) else OPAQUE
                pattern = field(parameter, "pattern") or parameter
                self.unpack(pattern, self.declared_type(parameter) or value, self.bind)

    # Code

    @contextmanager
    def fragment(self, piece: Piece, before: str = "", after: str = "") -> Iterator[Node]:
        """Meanwhile the source is one piece of code, on the line where it stands."""
        outer = self.source, self._unread
        written = _ENTITY.sub(lambda entity: html.unescape(entity[0]), piece.text)
        self.source = ("\n" * (self.line(piece) - 1) + before + written + after).encode(errors="replace")
        self._unread = bytearray(self.source)
        root = parse(self.grammar, self.source)
        yield root
        self._unread_in_markup = (
            unread_names(self.facts, root, self.source, self._unread) | self._unread_in_markup
        )
        if root.has_error:
            self.note_error(first_error(root))
        self.source, self._unread = outer

    def note_error(self, line: int) -> None:
        self._error_in_markup = self._error_in_markup or line

    def expression(self, piece: Piece) -> Expr:
        if not re.sub(r"/\*.*?\*/|//.*", "", piece.text, flags=re.DOTALL).strip():
            return OPAQUE
        with self.fragment(piece, "(", "\n)") as root:
            if root.has_error:
                self.children(root)
                return OPAQUE
            return self.value(self.first(self.first(root)))

    def statements(self, piece: Piece) -> None:
        with self.fragment(piece) as root:
            self.children(root)

    def handler(self, piece: Piece) -> None:
        """Code that runs on an event. A function's name alone stands for a call of it."""
        piece = piece.stripped()
        if _PATH.fullmatch(piece.text) and piece.text not in ("true", "false", "null", "undefined"):
            self.statements(Piece(piece.text + "()", piece.start))
        elif piece.text.startswith(("function", "{")):
            self.expression(piece)
        else:
            self.statements(piece)

    def call_at(self, piece: Piece, callee: Expr, *arguments: Expr) -> Expr:
        self.facts.calls.append(code.Call(self.scope, self.line(piece), callee, arguments))
        return ex.Result(len(self.facts.calls) - 1)

    def use_at(self, piece: Piece, expression: Expr) -> None:
        self.facts.uses.append(code.Use(self.scope, self.line(piece), expression))

    def look_up(self, piece: Piece, registry: str, name: str) -> None:
        self.facts.lookups.append(code.Lookup(self.scope, self.line(piece), registry, name))
