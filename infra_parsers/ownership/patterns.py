"""Globs over paths, matched one segment at a time, so that no pattern can take long."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

ANY_FOLDERS = "**"
_WILDCARD = re.compile(r"[*?\[]")
_ESCAPED = re.compile(r"\\(.)")


def segments_of(pattern: str) -> list[str]:
    """As `fnmatch` writes them, which has no backslashes and negates a range only with `!`."""
    plain = _ESCAPED.sub(lambda escape: f"[{escape[1]}]" if escape[1] in "*?[" else escape[1], pattern)
    return [segment for segment in plain.replace("[^", "[!").split("/") if segment]


def is_literal(segment: str) -> bool:
    return not _WILDCARD.search(segment)


def matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """`**` stands for any number of segments, or for none."""
    positions = {0}
    for segment in pattern:
        if segment == ANY_FOLDERS:
            positions = set(range(min(positions), len(path) + 1))
        else:
            positions = {at + 1 for at in positions if at < len(path) and fnmatchcase(path[at], segment)}
        if not positions:
            return False
    return len(path) in positions
