"""Small pieces of plain text."""

import re
from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from graph_model.remotes import link_to
from query.paths import written_path

# Control characters other than tab and newline, and those that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_NAMES = 6
_with_repo: ContextVar[bool] = ContextVar("with_repo", default=False)
_links: ContextVar[Mapping[str, str] | None] = ContextVar("links", default=None)


class Located(Protocol):
    @property
    def repo(self) -> str | None: ...
    @property
    def path(self) -> str | None: ...
    @property
    def line(self) -> int | None: ...


def printable(text: str) -> str:
    """Text from a repository cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@contextmanager
def naming_repos(roots: Sized, links: Mapping[str, str] | None = None) -> Iterator[None]:
    """Inside this, each path starts with its repository's name if there are several roots.

    In a repository that has `links`, a line is given as a link.
    """
    token, links_token = _with_repo.set(len(roots) > 1), _links.set(links)
    try:
        yield
    finally:
        _with_repo.reset(token)
        _links.reset(links_token)


def where(place: Located) -> str:
    return location(place.repo, place.path, place.line)


def location(repo: str | None, path: str | None, line: int | None = None) -> str:
    if path and line and (links := (_links.get() or {}).get(repo or "")):
        return link_to(links, path, line)
    return path_and_line(repo, path, line)


def path_and_line(repo: str | None, path: str | None, line: int | None) -> str:
    """`path:line`, which editors and terminals can open."""
    written = written_path(repo, path, with_repo=_with_repo.get())
    return f"{written}:{line}" if written and line else written


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: list[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names) if rest < 2 else f"{', '.join(names[:_MOST_NAMES])} and {rest} more"
