"""Arguments as one line that a shell reads back unchanged."""

import os
import shlex
from collections.abc import Iterable


def command_line(arguments: Iterable[str]) -> str:
    return " ".join(map(quoted, arguments))


def quoted(word: str) -> str:
    """What a terminal would obey, or a line would end at, is written as bytes in `$'...'`."""
    if word.isprintable():
        return shlex.quote(word)
    escaped = (
        char
        if char.isprintable() and char not in "'\\"
        else "".join(f"\\{byte:03o}" for byte in os.fsencode(char))
        for char in word
    )
    return f"$'{''.join(escaped)}'"
