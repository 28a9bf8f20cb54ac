"""Lowering the code that stands in markup, one fragment at a time."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from tree_sitter import Node

from graph_model import code
from graph_model import expressions as ex
from graph_model.code import FileFacts, ScopeKind
from graph_model.expressions import Expr
from ingest.languages.lowering import Lowering
from ingest.languages.markup import Lines, Piece
from ingest.languages.parsing import first_error, parse
from ingest.languages.unread import unread_names

_DEEPEST_UNCLOSED = 50


class Fragments(Lowering):
    """A fragment that does not parse costs only its own facts."""

    def __init__(self, language: str, file: str, source: bytes) -> None:
        super().__init__(language, file, source)
        self.grammar = language
        self.lines = Lines("")
        self._open: list[tuple[str, int]] = []  # Elements and blocks, each with the scope around it.
        self.unread_in_markup: dict[str, int] = {}
        self._error_in_markup = 0

    def lower(self, root: Node) -> FileFacts:
        super().lower(root)
        return self.finished()

    def finished(self) -> FileFacts:
        facts = self.facts
        facts.unread = self.unread_in_markup | facts.unread
        facts.syntax_error_line = facts.syntax_error_line or self._error_in_markup
        return facts

    def line(self, piece: Piece) -> int:
        return self.lines.of(piece.start)

    @contextmanager
    def fragment(self, piece: Piece, before: str = "", after: str = "") -> Iterator[Node]:
        """Meanwhile the source is one piece of code, on the line where it stands."""
        outer = self.source, self._unread
        self.source = ("\n" * (self.line(piece) - 1) + before + piece.text + after).encode(errors="replace")
        self._unread = bytearray(self.source)
        root = parse(self.grammar, self.mask(self.source))
        yield root
        for name, line in unread_names(self.facts, root, self.source, self._unread).items():
            self.unread_in_markup.setdefault(name, line)
        if root.has_error:
            self.note_error(first_error(root))
        self.source, self._unread = outer

    def note_error(self, line: int) -> None:
        self._error_in_markup = self._error_in_markup or line

    # Scopes

    def add_scope(self, kind: ScopeKind, line: int, definition: int = -1) -> int:
        self.facts.scopes.append(code.Scope(kind, self.scope, definition, line=line))
        return len(self.facts.scopes) - 1

    def define_whole(self, name: str, kind: str) -> int:
        """A symbol that spans the file."""
        self.facts.definitions.append(code.Definition(name, name, kind, 1, 1, self.lines.last, -1))
        return len(self.facts.definitions) - 1

    def define_template(self, kind: ScopeKind = "function") -> int:
        """The scope of the symbol that stands for a template. To render the template is to call it."""
        return self.add_scope(kind, 1, self.define_whole(posixpath.basename(self.file), "template"))

    def enter(self, name: str) -> None:
        self._open.append((name, self.scope))

    def leave(self, name: str) -> None:
        """Elements that were left open end with the one around them."""
        for depth in reversed(range(len(self._open))[-_DEEPEST_UNCLOSED:]):
            if self._open[depth][0] == name:
                self.scope = self._open[depth][1]
                del self._open[depth:]
                return

    # Facts that have no syntax node

    def bind_at(self, piece: Piece, name: str, value: Expr | None, holder: int | None = None) -> None:
        scope = self.scope if holder is None else holder
        self._declared.setdefault(name, set()).add(scope)
        self.facts.bindings.append(code.Binding(name, scope, self.scope, self.line(piece), value))

    def declare_at(self, piece: Piece, name: str, value: Expr | None) -> None:
        """A name that holds until the open element ends. Its value cannot see it."""
        outer, self.scope = self.scope, self.add_scope("block", self.line(piece))
        self.bind_at(piece, name, value)
        self.facts.bindings[-1].origin = outer

    def call_at(self, piece: Piece, callee: Expr, *arguments: Expr) -> Expr:
        self.facts.calls.append(code.Call(self.scope, self.line(piece), callee, arguments))
        return ex.Result(len(self.facts.calls) - 1)

    def use_at(self, piece: Piece, expression: Expr) -> None:
        self.facts.uses.append(code.Use(self.scope, self.line(piece), expression))

    def look_up(self, piece: Piece, registry: str, name: str) -> None:
        self.facts.lookups.append(code.Lookup(self.scope, self.line(piece), registry, name))
