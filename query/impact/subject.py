"""What `kg impact` asks of a graph, and the answers of a stored one. in_memory.py has those of a `Graph`."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, Protocol

from cypher.store import Store
from graph_model.content import digest_of, text_of
from graph_model.place import split_key
from graph_model.unseen import Scope
from query import completeness, environments, walk
from query.teams import Maintainers, stored_maintainers
from query.unseen import UnseenItem, touching

EdgeEnds = tuple[str, str, str]  # Its source, type and target.
_LARGEST_FILE = 4 << 20


class Subject(Protocol):
    """All that an answer needs beside the packed network. A file is given by its key, `repo/path`."""

    def environments(self, name: str | None) -> list[str]:
        """The one with this name, or all, with production first."""

    def unseen(self, scope: Scope) -> list[UnseenItem]: ...

    def broken_files(self) -> dict[str, UnseenItem]:
        """The source files that were not parsed whole, by id."""

    def node_properties(self, ids: Iterable[str], *keys: str) -> dict[str, dict[str, Any]]:
        """At least these keys, where a node has them."""

    def edge_properties(self, edges: Collection[EdgeEnds]) -> dict[EdgeEnds, dict[str, Any]]: ...

    def maintainers(self, ids: Collection[str]) -> Maintainers: ...

    def text(self, file: str, digest: str | None = None) -> str | None:
        """Of a file of the graph as it is now, secrets included. None if it is gone or has another digest."""


class Stored:
    def __init__(self, store: Store) -> None:
        self._store = store

    def environments(self, name: str | None) -> list[str]:
        return environments.chosen(self._store, name)

    def unseen(self, scope: Scope) -> list[UnseenItem]:
        return touching(self._store, scope)

    def broken_files(self) -> dict[str, UnseenItem]:
        return completeness.broken_files(self._store)

    def node_properties(self, ids: Iterable[str], *keys: str) -> dict[str, dict[str, Any]]:
        return walk.properties(self._store, ids, *keys)

    def edge_properties(self, edges: Collection[EdgeEnds]) -> dict[EdgeEnds, dict[str, Any]]:
        rows = self._store.rows("impact/edges", edges=list(map(list, edges))) if edges else []
        return {tuple(row["edge"]): row["properties"] for row in rows}

    def maintainers(self, ids: Collection[str]) -> Maintainers:
        return stored_maintainers(self._store, ids)

    def text(self, file: str, digest: str | None = None) -> str | None:
        repo, path = split_key(file)
        if repo not in self._roots:
            return None
        local = f"{self._roots[repo]}/{path}"
        # Only the digest vouches for what a link leads to.
        if not os.path.isfile(local) or (digest is None and os.path.islink(local)):  # noqa: PTH113, PTH114
            return None
        try:
            with open(local, "rb") as opened:  # noqa: PTH123 - pathlib would take most of the time.
                data = opened.read(_LARGEST_FILE + 1)
        except OSError:
            return None
        return text_of(data) if len(data) <= _LARGEST_FILE and digest in (None, digest_of(data)) else None

    @cached_property
    def _roots(self) -> dict[str, str]:
        return self._store.roots()
