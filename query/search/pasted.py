"""Tells what the author of a report wrote from the code, traces and logs that were pasted into it."""

import re

_FENCE = re.compile(r"\s*(```|~~~)")
_INDENTED = re.compile(r"\s+(?![\s*+-]|\d+[.)] )")  # An item of a list is not.
_PLAIN_WORD = re.compile(r"""[("'`]?[^\W\d_]+(?:['-][^\W\d_]+)*[)"'`]?[.,:;!?]*""")


def prose(text: str) -> str:
    """The first line, and each other that is not fenced or indented and is mostly plain words."""
    first, *others = text.splitlines()
    kept, fenced = [first], bool(_FENCE.match(first))
    for line in others:
        if _FENCE.match(line):
            fenced = not fenced
        elif not fenced and not _INDENTED.match(line) and _is_mostly_words(line):
            kept.append(line)
    return "\n".join(kept)


def _is_mostly_words(line: str) -> bool:
    """Code is nearly all ASCII, and other scripts have their own punctuation."""
    plain = [not piece.isascii() or bool(_PLAIN_WORD.fullmatch(piece)) for piece in line.split()]
    return 2 * sum(plain) > len(plain)
