"""Reads source from the checkout or a published summary, but only of files that are as in the graph."""

import textwrap
from collections.abc import Collection
from functools import cache
from pathlib import Path

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.content import digest_of, text_of
from graph_model.secrets import redact_file
from graph_model.whereabouts import whereabouts_in
from query.freshness import stored_digests
from query.search.pool import Candidate


class Sources:
    def __init__(self, store: Store, nodes: Collection[Candidate]) -> None:
        self._roots = store.roots()
        self._summary = cache(Repositories(store).summary)
        self._digests = stored_digests(store, ((node.repo, node.path) for node in nodes if node.has_source))
        self._lines: dict[tuple[str, str], list[str] | None] = {}

    def text(self, node: Candidate) -> str | None:
        """None when its file has changed or is not on this machine: its lines would be the wrong ones."""
        file = (node.repo or "", node.path or "")
        if file not in self._lines:
            self._lines[file] = self._read(*file)
        lines = self._lines[file]
        if lines is None:
            return None
        return textwrap.dedent("\n".join(lines[node.first_line - 1 : node.end_line])).strip("\n")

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
