"""Asks a workspace's search indexes for candidates."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from cypher.channel import Row
from cypher.schema import quoted, text_index_name, vector_index_name
from cypher.search_index import statement
from cypher.store import Store

CODE = "production code"
_GROUP = f"""CASE WHEN n:Section THEN 'documentation' WHEN n.role IS NULL THEN 'deployment'
  WHEN n.role = 'production' THEN '{CODE}' ELSE 'other code' END"""
_NEIGHBOURS_PER_HIT = 4
_SCANNED_PER_HIT = 5
_FIRST_TO_DEPRECATE_QUERY_NODES = (2026, 4)

_CONDITIONS = {
    "path": "n.path =~ $path",
    "languages": "n.language IN $languages",
    "kinds": "(n.kind IN $kinds OR any(label IN labels(n) WHERE toLower(label) IN $kinds))",
    "roles": "coalesce(n.role, 'production') IN $roles",
    "repos": "n.repo IN $repos",
    "owners": "(n.id IN $owners OR (n:Symbol OR n:Section) AND n.owner IN $owners)",
}


class Restriction(msgspec.Struct, omit_defaults=True):
    """Which nodes may be hits. None allows any."""

    path: str | None = None  # A regular expression.
    languages: list[str] | None = None
    kinds: list[str] | None = None  # Kinds, and labels in lower case.
    roles: list[str] | None = None
    repos: list[str] | None = None
    owners: list[str] | None = None  # Ids of nodes. That of a file stands for all in it.


class IndexReader:
    """Hits come in groups, each with its own limit, so that tests and docs cannot crowd the code out."""

    def __init__(self, store: Store, restriction: Restriction) -> None:
        self.store = store
        self._bound: dict[str, Any] = msgspec.to_builtins(restriction)
        self._accepted = f"({' AND '.join(_CONDITIONS[name] for name in self._bound) or 'true'})"

    def by_keywords(self, terms: Mapping[str, float], limit: int) -> dict[str, dict[str, float]]:
        """For each group, BM25 scores by id, best first. The weakest are not read."""
        ask = partial(self._text, "by_keywords", "search_terms", terms, limit)
        scanned = limit * _SCANNED_PER_HIT
        rows = ask(scanned=scanned, only=None)
        is_cut = sum(row["scanned"] for row in rows) == scanned
        # Tests or docs may have crowded the code out.
        if is_cut and all(row["scanned"] < limit for row in rows if row["group"] == CODE):
            rows += ask(scanned=limit, only=CODE)
        return {row["group"]: dict(row["hits"]) for row in rows}

    def files_by_keywords(self, terms: Mapping[str, float], limit: int) -> dict[str, float]:
        """BM25 scores of whole files, by key."""
        rows = self._text("files_by_keywords", "search_file_terms", terms, limit)
        return {file: score for row in rows for file, score in row["hits"]}

    def by_vector(self, vector: list[float], limit: int) -> dict[str, list[str]]:
        """For each group, the nearest ids. The index cannot filter, so a group may come short."""
        index, scanned = vector_index_name(self.store.workspace), limit * _NEIGHBOURS_PER_HIT
        if self.store.server_version >= _FIRST_TO_DEPRECATE_QUERY_NODES:
            text = self._statement("by_vector_search").replace("$index", quoted(index))
        else:
            text = self._statement("by_vector")
        rows = self.store.read(text, **self._bound, index=index, vector=vector, scanned=scanned, limit=limit)
        return {row["group"]: row["ids"] for row in rows}

    def by_exact_vector(self, vector: list[float], space: str, limit: int) -> dict[str, list[str]]:
        """Like `by_vector`, but slow and never short. With no restriction, only for production code."""
        only = None if self._bound else CODE
        rows = self._rows("by_exact_vector", space=space, vector=vector, limit=limit, only=only)
        return {row["group"]: row["ids"] for row in rows}

    def by_name(self, names: Collection[str]) -> list[Row]:
        """Every node with one of these names, whether or not it may be a hit."""
        return self._rows("by_name", names=sorted(names)) if names else []

    def describe(self, ids: Collection[str], vector: list[float] | None, space: str | None) -> list[Row]:
        """Those of the nodes that may be hits, each with its similarity to the vector."""
        return list(self._rows("describe", ids=sorted(ids), vector=vector, space=space)[0]["nodes"])

    def links(self, ids: Sequence[str]) -> list[Row]:
        """Each `callee` of each `caller`, with how many `callers` it has in all."""
        return self._rows("links", ids=ids)

    def linked_files(self, id: str) -> set[str]:
        """The keys of the files that this one shares imports or commits with."""
        return set(self._rows("linked_files", id=id)[0]["files"])

    def values(self) -> dict[str, list[str]]:
        """The languages, repos and kinds that there are."""
        return self._rows("values")[0]

    def _text(
        self, name: str, field: str, terms: Mapping[str, float], limit: int, **more: object
    ) -> list[Row]:
        if not terms:
            return []
        # A term is letters and digits in lower case, so nothing in it is Lucene's syntax.
        query = " ".join(f"{field}:{term}^{weight:.2f}" for term, weight in terms.items())
        return self._rows(name, index=text_index_name(self.store.workspace), query=query, limit=limit, **more)

    def _rows(self, name: str, **parameters: object) -> list[Row]:
        return self.store.read(self._statement(name), **self._bound, **parameters)

    def _statement(self, name: str) -> str:
        text = statement(name, self.store.workspace)
        return text.replace("$accepted", self._accepted).replace("$group", _GROUP)
