"""Finding code by what it does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kg.api.base import Session

if TYPE_CHECKING:
    from query.context import bundle
    from query.search import run


class Search(Session):
    def search(
        self,
        query: str,
        *,
        paths: Sequence[str] = (),
        languages: Sequence[str] = (),
        kinds: Sequence[str] = (),
        roles: Sequence[str] = (),
        repos: Sequence[str] = (),
        service: str | None = None,
        environment: str | None = None,
        near: str | None = None,
        second_pass: bool = True,
        reranker: str | None = None,
        explain: bool = False,
        limit: int = 10,
    ) -> run.Results:
        """Rank symbols, files, sections and deployed things for a question, a name or a bug report.

        A hit passes every filter that is given, and any one value of each. `near` favours what is close to
        a file. `reranker` names a CrossEncoder to use as the second pass.
        """
        from query.search import run
        from query.search.filters import Filters

        filters = Filters(paths, languages, kinds, roles, repos, service, environment)
        options = run.Options(filters, near, second_pass, reranker)
        return run.search(self.store, query, options, limit, explain)

    def context(
        self,
        query: str,
        *,
        budget: int = 4_000,
        paths: Sequence[str] = (),
        languages: Sequence[str] = (),
        kinds: Sequence[str] = (),
        roles: Sequence[str] = (),
        repos: Sequence[str] = (),
        service: str | None = None,
        environment: str | None = None,
        near: str | None = None,
        second_pass: bool = True,
        reranker: str | None = None,
    ) -> bundle.Bundle:
        """The source of the best hits and of what they need, in at most `budget` tokens.

        The other arguments are those of `search`. They choose the hits, and do not limit their neighbours.
        """
        from query.context import bundle
        from query.search import run
        from query.search.filters import Filters

        filters = Filters(paths, languages, kinds, roles, repos, service, environment)
        return bundle.context(self.store, query, run.Options(filters, near, second_pass, reranker), budget)

    def embed(self, text: str) -> list[float]:
        """The text's vector, in the space of this workspace's `embedding` properties."""
        from query.search import run

        return run.embed(self.store, text)
