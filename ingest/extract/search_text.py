"""Cuts one file into the chunks that search ranks. Like facts, they depend on that file alone."""

import posixpath
import re
from collections.abc import Iterator
from itertools import groupby

import msgspec

from embedding.document import Span, text_of
from embedding.words import analyse
from graph_model.code import Definition, FileFacts
from graph_model.content import MARKDOWN_EXTENSIONS

_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.+)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_SUMMARY_CHARACTERS = 200
_LONGEST_LINE = 2_000  # Thousands of definitions may share one line of minified code.


class Chunk(msgspec.Struct, array_like=True, gc=False):
    """The lines that belong to one definition or section, and to none inside it."""

    words: str = ""
    terms: str = ""
    spans: list[Span] = []


class Section(msgspec.Struct, array_like=True, gc=False):
    heading: str
    line: int
    end_line: int
    summary: str
    chunk: Chunk


class SearchText(msgspec.Struct, array_like=True, gc=False):
    top: Chunk  # What lies outside every definition and section.
    definitions: list[Chunk] = []  # In the order of the facts' definitions.
    sections: list[Section] = []


def is_markdown(file: str) -> bool:
    return file.lower().endswith(MARKDOWN_EXTENSIONS)


def describe(file: str, text: str, facts: FileFacts | None) -> SearchText:
    """Chunk a source file by its facts, or Markdown by its headings. The text must be redacted already."""
    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    if facts is None:
        return SearchText(Chunk(), sections=list(_sections(file, lines)))
    *inside, top = (_chunk(lines, spans) for spans in _own_spans(len(lines), facts.definitions))
    return SearchText(top, inside)


def _chunk(lines: list[str], spans: list[Span]) -> Chunk:
    return Chunk(*analyse(text_of(lines, spans)), spans)


def _own_spans(line_count: int, definitions: list[Definition]) -> list[list[Span]]:
    """The lines of each definition, and last those of the file. A function keeps what is nested in it."""
    whole = [(max(each.start_line - 1, 0), min(each.end_line, line_count)) for each in definitions]
    owners = [-1] * line_count
    for index, (start, end) in sorted(enumerate(whole), key=lambda item: item[1][0] - item[1][1]):
        owners[start:end] = [index] * (end - start)
    spans: list[list[Span]] = [[] for _ in range(len(definitions) + 1)]
    start = 0
    for owner, run in groupby(owners):
        end = start + len(list(run))
        spans[owner].append((start, end))
        start = end
    for index, definition in enumerate(definitions):
        if definition.kind in ("function", "method") or not spans[index]:
            spans[index] = [whole[index]]
    return spans


def _sections(file: str, lines: list[str]) -> Iterator[Section]:
    """What comes before the first heading is a section named after the file."""
    starts = {0: posixpath.basename(file), **dict(_headings(lines))}
    for (start, heading), end in zip(starts.items(), [*list(starts)[1:], len(lines)], strict=True):
        while end > start and not lines[end - 1].strip():
            end -= 1
        chunk = _chunk(lines, [(start, end)])
        if chunk.terms:
            summary = " ".join(" ".join(lines[start + 1 : end]).split())[:_SUMMARY_CHARACTERS]
            yield Section(heading[:_SUMMARY_CHARACTERS], start + 1, end, summary, chunk)


def _headings(lines: list[str]) -> Iterator[tuple[int, str]]:
    # Front matter is skipped like fenced code, or its last line would read as an underlined heading.
    fence = "---" if lines[0].rstrip() == "---" else ""
    for index, line in enumerate(lines):
        if fence:
            fence = "" if index and line.strip().startswith(fence) else fence
        elif opened := _FENCE.match(line):
            fence = opened[1]
        elif heading := _HEADING.match(line):
            yield index, heading[1].rstrip("# \t") or "#"
        elif index and _UNDERLINE.fullmatch(line) and lines[index - 1][:1].isalnum():
            yield index - 1, lines[index - 1].strip()
