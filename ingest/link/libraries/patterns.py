"""Paths such as `express.Router().{get,post}`, and a table that is looked up by them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Generic, TypeVar

MAX_SPELLINGS = 5000
_BRACES = re.compile(r"\{([^{}]*)\}")
_T = TypeVar("_T")


def expand(pattern: str) -> list[str]:
    """One path for each choice in braces."""
    done, waiting = [], [pattern]
    while waiting:
        path = waiting.pop()
        if choice := _BRACES.search(path):
            before, after = path[: choice.start()], path[choice.end() :]
            waiting += (before + option.strip() + after for option in choice[1].split(","))
        elif "{" in path or "}" in path:
            raise ValueError(f"the braces of `{pattern}` do not pair up")
        else:
            done.append(path)
        if len(done) > MAX_SPELLINGS:
            raise ValueError(f"`{pattern}` stands for more than {MAX_SPELLINGS} paths")
    return list(dict.fromkeys(reversed(done)))


def last_name(path: str) -> str:
    return path.rpartition(".")[2].removesuffix("()")


class PathTable(Generic[_T]):
    """In a key, `*` stands for any part of one name, and `**` for anything."""

    def __init__(self) -> None:
        self._plain: dict[str, list[_T]] = {}
        # By last name, if that is plain. Each key is kept with its longest fixed part, as a quick test.
        self._wild: dict[str, list[tuple[str, str, _T]]] = {}
        self._last_names: set[str] = set()

    def add(self, path: str, value: _T) -> None:
        self._last_names.add(last_name(path))
        if "*" not in path:
            self._plain.setdefault(path, []).append(value)
            return
        name = last_name(path)
        self._wild.setdefault("" if "*" in name else name, []).append(
            (path, max(path.split("*"), key=len), value)
        )

    def may_end_in(self, name: str) -> bool:
        return name in self._last_names or "" in self._wild

    def get(self, path: str) -> Iterator[_T]:
        yield from self._plain.get(path, ())
        for name in (last_name(path), ""):
            for key, fixed, value in self._wild.get(name, ()):
                if fixed in path and _pattern(key).fullmatch(path):
                    yield value


@cache
def _pattern(key: str) -> re.Pattern[str]:
    """Compiled at its first use, since a workspace meets few of the thousands of keys."""
    return re.compile(re.escape(key).replace(r"\*\*", ".*").replace(r"\*", r"[^.()]*"))
