"""Pieces of Markdown in which a repository's text stays text."""

import html
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from kg.render.plain import printable
from kg.render.terminal import line

# Runs that could be markup, a mention, a reference to an issue or a link.
_MARKUP = re.compile(r"\S*[\\`*_~\[\]<>|@#&$/{}]\S*(?<![.,;:])|\S+\.\w\S*(?<![.,;:])|[\\`*_~\[\]<>|&$]")


def code(text: str) -> str:
    """Inside a code span, only a backtick, a bar or a line's end could be taken for markup."""
    return f"`{re.sub(r'[`|]', '_', ' '.join(printable(text).split()))}`" if text else ""


def verbatim(text: str) -> str:
    """A code span that keeps backticks and bars, and so is not for a table."""
    marks = "`" * (_longest_backticks(text) + 1)
    return f"{marks} {' '.join(printable(text).split())} {marks}" if text else ""


def words(sentence: str) -> str:
    """Each name in it that is more than a plain word becomes a code span."""
    return _MARKUP.sub(lambda name: code(name[0]), " ".join(printable(sentence).split()))


def link(markdown: str, url: str | None) -> str:
    """The address must have its brackets and spaces quoted."""
    return f"[{markdown}]({url})" if url else markdown


@contextmanager
def folded(summary: str) -> Iterator[None]:
    line(f"\n<details><summary>{html.escape(' '.join(summary.split()))}</summary>")
    yield
    line("\n</details>")


def fenced(lines: Iterable[str], language: str = "text") -> None:
    """No line can end a fence that is longer than its own backticks."""
    text = "\n".join(lines)
    fence = "`" * max(3, _longest_backticks(text) + 1)
    line(f"\n{fence}{language}\n{text}\n{fence}")


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
