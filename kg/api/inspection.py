"""The state of a workspace, and one node of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from graph_model.errors import KgError
from kg.api.base import Session
from query import status

if TYPE_CHECKING:
    from query import show


class Inspection(Session):
    def show(self, name: str, *, limit: int = 20) -> show.Shown:
        """The node with this name, id, path or `path:line`, and up to `limit` neighbours of each kind."""
        from query import show

        return show.show(self.store, name, limit)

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
