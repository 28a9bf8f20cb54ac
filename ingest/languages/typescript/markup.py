"""Lowering the JavaScript that stands in markup."""

import html
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from graph_model.expressions import OPAQUE, Expr
from ingest.languages.fragments import Fragments
from ingest.languages.markup import Piece
from ingest.languages.syntax import field
from ingest.languages.typescript.lowering import TypeScriptLowering

_PATH = re.compile(r"[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos);")


class MarkupLowering(Fragments, TypeScriptLowering):
    markup_scope = -1  # While markup is lowered, its outermost scope.

    @contextmanager
    def markup(self, holder: int, line: int) -> Iterator[None]:
        with self.inside(holder):
            self.markup_scope = self.scope = self.add_scope("function", line)
            yield
        self.markup_scope, self._open = -1, []

    def is_local(self, name: str) -> bool:
        """Whether the markup itself declares a name."""
        return self.holder_of(name) >= self.markup_scope

    def declare_locals(self, patterns: Piece, values: Sequence[Expr] = ()) -> None:
        """Names, written as a function's parameters are, that hold until the open element ends."""
        outer, before = self.scope, len(self.facts.bindings)
        self.scope = self.add_scope("block", self.line(patterns))
        with self.fragment(patterns, "(", ")=>0") as root:
            parameters = self.parts(field(self.first(self.first(root)), "parameters"))
            for position, parameter in enumerate(parameters):
                value = values[position] if position < len(values) else OPAQUE
                pattern = field(parameter, "pattern") or parameter
                self.unpack(pattern, self.declared_type(parameter) or value, self.bind)
        for binding in self.facts.bindings[before:]:
            if binding.origin == self.scope:  # In `item in item.children`, the second is the outer one.
                binding.origin = outer

    def expression(self, piece: Piece) -> Expr:
        if not re.sub(r"/\*.*?\*/|//.*", "", piece.text, flags=re.DOTALL).strip():
            return OPAQUE
        with self.fragment(_unescaped(piece), "(", "\n)") as root:
            if root.has_error:
                self.children(root)
                return OPAQUE
            return self.value(self.first(self.first(root)))

    def statements(self, piece: Piece) -> None:
        with self.fragment(_unescaped(piece)) as root:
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


def _unescaped(piece: Piece) -> Piece:
    return Piece(_ENTITY.sub(lambda entity: html.unescape(entity[0]), piece.text), piece.start)
