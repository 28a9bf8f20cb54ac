"""A workspace as a whole, its state, and one node of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graph_model.errors import KgError
from kg.api.base import Session
from query import status

if TYPE_CHECKING:
    from query import callers, show
    from query.overview.answer import Overview


class Inspection(Session):
    def overview(self, part: str | None = None, *, environment: str | None = None) -> Overview:
        """The services, stores, modules, entry points and owners of the workspace, a path or a service.

        The services are those of `environment`, or else of the one most like production.
        """
        from ingest.languages import UNCOVERED
        from query.overview.report import overview

        return overview(self.store, part, environment, UNCOVERED)

    def show(self, name: str, *, environment: str | None = None, limit: int = 20) -> show.Shown:
        """The node with this name, id, path or `path:line`, and up to `limit` neighbours of each kind."""
        from query import show

        return show.show(self.store, name, limit, environment)

    def callers(self, name: str, *, limit: int = 0) -> callers.Callers:
        """The lines that call or use a symbol, a variable, a flag, a route, a table or a column."""
        from query import callers

        return callers.callers(self.store, name, limit)

    def status(self, *, limit: int = 5) -> status.Status:
        """Freshness, counts and coverage, with up to `limit` skipped files and problems of each kind."""
        if self.published:
            return status.of_published(self.store, limit)
        from ingest.scan.survey import survey_stored

        if absent := self.absent_roots:
            freshness = status.Freshness(fresh=False, error=f"{absent[0]} is not on this machine.")
            return status.status(self.store, freshness, limit)
        try:
            survey = survey_stored(self.store)
        except KgError as error:
            freshness = status.Freshness(fresh=False, error=str(error))
        else:
            freshness = status.compare(self.store, survey.scan.digests, survey.settings_digest)
        return status.status(self.store, freshness, limit)
