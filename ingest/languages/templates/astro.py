"""Astro: TypeScript between two fences, and then markup that sees its names."""

import re

from graph_model.code import FileFacts
from ingest.languages.markup import Piece, Tag, tokens
from ingest.languages.templates.svelte import BracedLowering

_FRONT_MATTER = re.compile(r"\s*(?:<!--.*?-->\s*)?---(.*?)^\s*---", re.DOTALL | re.MULTILINE)


class AstroLowering(BracedLowering):
    def lower_markup(self) -> None:
        self.grammar = "tsx"
        super().lower_markup()

    def note_error(self, line: int) -> None:
        """Astro allows HTML in an expression that JSX does not. Its names are kept as unread."""

    def element(self, tag: Tag) -> None:
        super().element(tag)
        kind, source = tag.get("type"), tag.get("src")
        if tag.name.text != "script" or (kind and kind.text not in ("module", "text/javascript")):
            return
        self.enter("script")
        self.declare_locals(tag.content.cut(0, 0))
        if source and source.text.startswith("."):
            self.statements(Piece(f"import {source.text!r}", source.start))
        self.statements(tag.content)
        self.leave("script")


def read_astro(file: str, text: str) -> FileFacts:
    front = _FRONT_MATTER.match(text)
    lowering = AstroLowering.with_code(
        file, text, [Piece(front[1], front.start(1))] if front else [], "typescript"
    )
    lowering.tokens = list(tokens(text, front.end() if front else 0, "{"))
    return lowering.lowered()
