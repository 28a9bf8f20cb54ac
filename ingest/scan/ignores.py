"""What .gitignore files say where git cannot be asked. Matching is slow, so its verdicts are remembered."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import TYPE_CHECKING

import msgspec

from graph_model.content import digest_of, text_of
from ingest.cache import Cache, fingerprints

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Verdicts = dict[str, bool | None]  # For a path, whether it is ignored. None when no pattern speaks of it.


class IgnoreFile:
    def __init__(self, data: bytes, known: Verdicts) -> None:
        self._data = data
        self._known = known
        self.given: Verdicts = {}

    def verdict(self, path: str) -> bool | None:
        verdict = self._known[path] if path in self._known else self._patterns.check_file(path).include
        if path.isprintable():  # A name that is not UTF-8 cannot be saved.
            self.given[path] = verdict
        return verdict

    @cached_property
    def _patterns(self) -> "GitIgnoreSpec":
        return compiled(filter(_is_pattern, text_of(self._data).splitlines()))


class IgnoreFiles:
    """By their content, on which alone a verdict depends."""

    def __init__(self, cache: Cache) -> None:
        self._stamps = {"all": fingerprints.of_scan()}
        saved = cache.load("ignores", self._stamps).get("all")
        self._known = msgspec.msgpack.decode(saved, type=dict[str, Verdicts]) if saved else {}
        self._files: dict[str, IgnoreFile] = {}

    def of(self, data: bytes) -> IgnoreFile:
        digest = digest_of(data)
        return self._files.setdefault(digest, IgnoreFile(data, self._known.get(digest, {})))

    def save(self, cache: Cache) -> None:
        given = {digest: file.given for digest, file in self._files.items()}
        if given != self._known:
            cache.save("ignores", self._stamps, {"all": msgspec.msgpack.encode(given)})


def compiled(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)


@cache
def _is_pattern(line: str) -> bool:
    """git passes over a malformed line."""
    try:
        compiled([line])
    except ValueError:
        return False
    return True
