"""A forgiving reader of HTML with code in it. Offsets count characters from the start of the file."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

VOID = frozenset({
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source",
    "track", "wbr",
})  # fmt: skip
_RAW = ("script", "style")
_TAG = re.compile(r"<(/?)([A-Za-z][^\s/>{<]*)")
_ATTRIBUTE = re.compile(r"""(?:[^\s=>/"'<]|/(?!>))+""")
_EQUALS = re.compile(r"\s*=\s*")
_BARE_VALUE = re.compile(r"(?:[^\s>/]|/(?!>))*")
_SPACE = re.compile(r"\s*")
_PAIRS = {"(": ")", "[": "]", "{": "}"}
# A quote that follows a letter is an apostrophe.
_CODE_TOKEN = re.compile(
    r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`|/\*.{0,5000}?\*/|(?<![^\s{;])//[^\n]*"""
    r"|\|\||[()\[\]{}|:;,]",
    re.DOTALL,
)
_LONGEST_CODE = 100_000


class Piece(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def cut(self, start: int, end: int | None = None) -> "Piece":
        return Piece(self.text[start:end], self.start + start)

    def group(self, match: re.Match[str], number: int = 1) -> "Piece":
        return self.cut(*match.span(number)) if match[number] else self.cut(0, 0)

    def stripped(self) -> "Piece":
        return self.cut(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))


class Attribute(NamedTuple):
    name: Piece
    value: Piece  # Without its quotes.


class Tag(NamedTuple):
    name: Piece
    attributes: list[Attribute]
    is_closed: bool  # No end tag follows.
    content: Piece  # Of a script or a style; otherwise empty, and just after the tag.

    def get(self, name: str) -> Piece | None:
        return next((value for key, value in self.attributes if key.text == name), None)


class EndTag(NamedTuple):
    name: Piece


class Lines:
    def __init__(self, text: str, first: int = 1) -> None:
        self._first = first
        self.last = first + text.rstrip().count("\n")
        self._breaks = [match.start() for match in re.finditer("\n", text)]

    def of(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + self._first


def tokens(text: str, start: int = 0, opener: str = "{{") -> Iterator[Tag | EndTag | Piece]:
    """Tags, and the text between them. Code that starts with `opener`, `{{` or `{`, is a piece of its own."""
    stop = re.compile(rf"<!--|</?[A-Za-z]|{re.escape(opener)}")
    while mark := stop.search(text, start):
        at = mark.start()
        if at > start:
            yield Piece(text[start:at], start)
        if mark[0] == "<!--":
            start = _after(text, "-->", at + 2)
        elif mark[0] == opener:
            start = max(closing(text, at), mark.end())
            if start > mark.end():
                yield Piece(text[at:start], at)
        elif (named := _TAG.match(text, at)) and named[1]:
            yield EndTag(Piece(named[2], named.start(2)))
            start = _after(text, ">", named.end())
        elif named:
            tag, start = _tag(text, named, has_braces=opener == "{")
            yield tag
    if start < len(text):
        yield Piece(text[start:], start)


def _tag(text: str, named: re.Match[str], has_braces: bool) -> tuple[Tag, int]:
    name, attributes, at = Piece(named[2], named.start(2)), [], named.end()
    while (at := _skip(_SPACE, text, at)) < len(text) and not text.startswith((">", "/>", "<"), at):
        if has_braces and text[at] == "{":
            end = max(closing(text, at), at + 1)
            attributes.append(Attribute(Piece("", at), Piece(text[at:end], at)))
        elif key := _ATTRIBUTE.match(text, at):
            value, end = Piece("", key.end()), key.end()
            if equals := _EQUALS.match(text, end):
                value, end = _value(text, equals.end(), has_braces)
            attributes.append(Attribute(Piece(key[0], at), value))
        else:
            end = at + 1
        at = end
    closes_itself = text.startswith("/>", at)
    at += 2 if closes_itself else text.startswith(">", at)
    if name.text in _RAW and not closes_itself:
        end = text.find(f"</{name.text}", at)
        end = len(text) if end < 0 else end
        return Tag(name, attributes, True, Piece(text[at:end], at)), _after(text, ">", end)
    return Tag(name, attributes, closes_itself or name.text in VOID, Piece("", at)), at


def _value(text: str, at: int, has_braces: bool) -> tuple[Piece, int]:
    first = text[at : at + 1]
    if first in ("'", '"'):
        end = at + 1
        while end < len(text) and text[end] != first:
            end = max(closing(text, end), end + 1) if has_braces and text[end] == "{" else end + 1
        return Piece(text[at + 1 : end], at + 1), end + 1
    end = max(closing(text, at), at + 1) if has_braces and first == "{" else _skip(_BARE_VALUE, text, at)
    return Piece(text[at:end], at), end


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _after(text: str, mark: str, start: int) -> int:
    at = text.find(mark, start)
    return len(text) if at < 0 else at + len(mark)


def closing(text: str, at: int) -> int:
    """The offset after the bracket that closes the one at an offset; -1 if none does."""
    opener, depth = text[at], 0
    for token in _CODE_TOKEN.finditer(text, at, at + _LONGEST_CODE):
        depth += (token[0] == opener) - (token[0] == _PAIRS[opener])
        if depth == 0:
            return token.end()
    return -1


def split(code: Piece, separator: str) -> list[Piece]:
    """At each `|`, `:`, `;` or `,` that is in no bracket and no string."""
    parts, start, depth = [], 0, 0
    for token in _CODE_TOKEN.finditer(code.text):
        depth += (token[0] in _PAIRS) - (token[0] in _PAIRS.values())
        if token[0] == separator and depth == 0:
            parts.append(code.cut(start, token.start()))
            start = token.end()
    return [*parts, code.cut(start)]


def braced(value: Piece, opener: str = "{") -> Iterator[Piece]:
    """The code between the braces of a text."""
    at = 0
    while (at := value.text.find(opener, at)) >= 0 and (end := closing(value.text, at)) > 0:
        yield value.cut(at + len(opener), end - len(opener))
        at = end


def only(text: str, pieces: Iterable[Piece], separator: str = ";") -> str:
    """Code that was taken from a text, each piece on the line where it started, and nothing else."""
    lines, line = Lines(text), 1
    kept: list[str] = []
    for piece in pieces:
        behind = max(lines.of(piece.start) - line, 0)
        kept += ["\n" * behind or separator * bool(kept), piece.text]
        line += behind + piece.text.count("\n")
    return "".join(kept)


def blanked(match: re.Match[str]) -> str:
    """Spaces in place of a match, with its line ends."""
    return re.sub(r"[^\n]", " ", match[0])


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_. ]", name))


def camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda letter: letter[1].upper(), name)
