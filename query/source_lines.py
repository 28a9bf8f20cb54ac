"""Redacted source from the checkout or a published summary, but only of files that are as in the graph."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import msgspec

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.content import digest_of, text_of
from graph_model.secrets import redact_file
from graph_model.whereabouts import whereabouts_in
from query.freshness import stored_digests

_LONGEST_LINE = 200


class Use(msgspec.Struct):
    line: int
    source: str | None  # Redacted. None if the file has changed since the ingest, or is not on this machine.


def use_at(source: Sequence[str] | None, line: int) -> Use:
    if source is None or not 0 < line <= len(source):
        return Use(line, None)
    text = source[line - 1].strip()
    return Use(line, text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…")


class SourceLines:
    def __init__(self, store: Store, files: Iterable[tuple[str | None, str | None]]) -> None:
        """Only these files, each a repo and a path, will be asked for."""
        self._roots = store.roots()
        self._summary = cache(Repositories(store).summary)
        self._digests = stored_digests(store, files)
        self._lines: dict[tuple[str, str], list[str] | None] = {}

    def of(self, repo: str | None, path: str | None) -> list[str] | None:
        """None when the file has changed or is not on this machine: its lines would be the wrong ones."""
        file = (repo or "", path or "")
        if file not in self._lines:
            self._lines[file] = self._read(*file) if file in self._digests else None
        return self._lines[file]

    def _read(self, repo: str, path: str) -> list[str] | None:
        if whereabouts_in(self._roots.get(repo, "")):
            summary = self._summary(repo)
            published = summary.files.get(path) if summary else None
            is_current = published is not None and published.digest == self._digests.get((repo, path))
            return published.text.split("\n") if published and published.text and is_current else None
        try:
            file = Path(self._roots[repo], path)
            data = file.read_bytes() if file.is_file() else None
        except OSError:
            return None
        if data is None or digest_of(data) != self._digests.get((repo, path)):
            return None
        return redact_file(path, text_of(data)).split("\n")
