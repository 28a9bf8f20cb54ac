"""Laravel's Blade, read as the PHP that its echoes, directives and components stand for."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from graph_model.code import FileFacts
from ingest.languages.fragments import Fragments
from ingest.languages.markup import Lines, Piece, blanked, closing, only, split
from ingest.languages.parsing import parse
from ingest.languages.php.lowering import PhpLowering

_INERT = re.compile(r"\{\{--.*?(?:--\}\}|\Z)|@verbatim\b.*?(?:@endverbatim|\Z)|@\{\{.*?\}\}|@@\w+", re.DOTALL)
_MARK = re.compile(
    r"\{\{\{?(?P<echo>.{0,20000}?)\}\}\}?|\{!!(?P<raw>.{0,20000}?)!!\}|<\?=(?P<short>.*?)\?>"
    r"|(?:<\?php|@php\b(?!\s*\())(?P<block>.*?)(?:\?>|@endphp|\Z)|(?<!\w)@(?P<directive>\w+)[ \t]*"
    r"|<(?P<prefix>x[-:]|livewire:)(?P<tag>[\w.:-]+)|\s:[\w.-]+=\"(?P<bound>[^\"]*)\"",
    re.DOTALL,
)
_TAG_END = re.compile(r"""(?:"[^"]*"|'[^']*'|[-=]>|[^>])*""")
_LOOPS = {"foreach": "foreach", "forelse": "foreach", "for": "for"}
# The position of the argument that names a view.
_INCLUDING = {
    "include": 0, "includeIf": 0, "extends": 0, "component": 0, "each": 0,
    "includeWhen": 1, "includeUnless": 1,
}  # fmt: skip
_TAKING_CODE = frozenset({
    "if", "elseif", "unless", "isset", "empty", "switch", "case", "while", "can", "cannot", "canany", "json",
    "js", "class", "style", "checked", "selected", "disabled", "readonly", "required", "section",
    "php", "props",
})  # fmt: skip


class BladeLowering(Fragments, PhpLowering):
    def lower_file(self, text: str) -> FileFacts:
        self.lines = Lines(text)
        self.facts.traits.append("template")
        self.scope = self.define_template()
        statements = list(self._statements(Piece(_INERT.sub(blanked, text), 0)))
        self.source = ("<?php " + only(text, statements, " ")).encode(errors="replace")
        self._unread = bytearray(self.source)
        return self.lower(parse("php", self.source))

    def _is_known(self, name: str) -> bool:
        """Any variable may come from whatever renders the view."""
        return True

    def on_namespace_use_declaration(self, node: Node) -> None:
        with self.inside(0):
            super().on_namespace_use_declaration(node)

    def _statements(self, whole: Piece) -> Iterator[Piece]:
        at = in_component_until = 0
        while mark := _MARK.search(whole.text, at):
            at, kind = mark.end(), mark.lastgroup or ""
            code = Piece(mark[kind], mark.start(kind))
            if kind == "tag":
                self.look_up(
                    code, "livewire component" if "l" in mark["prefix"] else "blade component", code.text
                )
                in_component_until = end.end() if (end := _TAG_END.match(whole.text, at)) else at
            elif kind == "directive":
                end_of_arguments = closing(whole.text, at) if whole.text.startswith("(", at) else -1
                self.look_up(code, "blade directive", code.text)
                if end_of_arguments > 0:
                    yield from self._directive(code.text, whole.cut(at + 1, end_of_arguments - 1))
                    at = end_of_arguments
            elif kind == "block":
                yield Piece(_without_last_comment(code.text) + ";", code.start)
            elif kind == "bound" and at > in_component_until:  # Alpine's or Vue's, and so JavaScript.
                at = code.start
            elif code.text.strip():
                yield Piece(f"[{code.text.rstrip().removesuffix(';')}];", code.start)

    def _directive(self, name: str, arguments: Piece) -> Iterator[Piece]:
        parts = [part.text for part in split(arguments, ",")]
        texts = [part.strip().strip("'\"").replace("\\\\", "\\") for part in parts]
        if name in _LOOPS:
            statement = f"{_LOOPS[name]}({arguments.text}){{}}"
        elif name in _INCLUDING:
            first = _INCLUDING[name]
            statement = f"[{','.join(parts[:first])}];view({','.join(parts[first:])});"
        elif name == "inject" and len(texts) == 2 and "\\" in texts[1]:
            statement = f"${texts[0]}=app(\\{texts[1].lstrip(chr(92)).removesuffix('::class')}::class);"
        elif name == "use":
            statement = f"use {' as '.join(texts)};"
        elif name == "livewire":
            self.look_up(arguments, "livewire component", texts[0])
            statement = f"[{arguments.text}];"
        elif name in _TAKING_CODE or re.match(r"\s*(\$|['\"]|\w+::)", arguments.text):
            statement = f"[{arguments.text.rstrip().removesuffix(';')}];"
        else:  # Such as CSS's `@media`.
            return
        yield Piece(statement, arguments.start)


def _without_last_comment(code: str) -> str:
    return re.sub(r"(?:^|\s)(?://|#)[^\n]*\Z", "", code)


def read_blade(file: str, text: str) -> FileFacts:
    return BladeLowering("php", file, b"").lower_file(text)
