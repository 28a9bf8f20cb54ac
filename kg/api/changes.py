"""What a change reaches."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from graph_model.change import OldSide
from graph_model.errors import KgError
from graph_model.ids import file_id
from graph_model.place import split_key
from graph_model.summary import SUMMARY_NOTE
from kg.api.base import Session
from query.freshness import remedy

if TYPE_CHECKING:
    from query.impact.answer import Impact

_MOST_NAMED = 3


class Changes(Session):
    def impact(
        self,
        *names: str,
        diff: str | None = None,
        environment: str | None = None,
        depth: int = 0,
        limit: int = 0,
    ) -> Impact:
        """What changing these things reaches, or what the edits since the git revision `diff` do.

        A depth of 0 has no bound. `limit` cuts each list but those of tests and services.
        """
        if bool(names) == (diff is not None):
            raise KgError("Give either names or a revision to compare the working tree with.")
        with self.store.snapshot(SUMMARY_NOTE):
            return self._impact(names, diff, environment, depth, limit)

    def _impact(
        self, names: Sequence[str], diff: str | None, environment: str | None, depth: int, limit: int
    ) -> Impact:
        from query.impact import report, targets
        from query.impact.network import network_of
        from query.impact.subject import Stored

        network = network_of(self.store)
        answer = partial(report.impact, Stored(self.store), environment=environment, depth=depth, limit=limit)
        if diff is None:
            starts, unlinked = targets.named(self.store, network, names)
            starts += range(network.size, network.size + len(unlinked))
            notes = [f"An unfinished update has not linked {node.title} yet." for node in unlinked[:1]]
            return answer(network.with_nodes(unlinked), starts, OldSide(), notes)
        from ingest.history.diff import base_revisions, changes, old_side

        roots = self.checkouts()
        revisions = base_revisions(roots, diff)
        changed, uncompared = changes(revisions)
        ids = targets.changed(self.store, changed)
        found = network.numbers(ids)
        gone = {id for change in changed for id in change.removed} - found.keys()
        former = old_side(roots, revisions, gone, self.progress) if gone else OldSide()
        new = [id for change in changed for id in change.symbols if id not in found]
        notes = [
            f"The root {repo} has no revision {diff!r}, so it was not compared."
            for repo in roots
            if repo not in revisions
        ]
        notes += _uncompared_notes(uncompared)
        # What a deleted manifest declared has left the graph with it.
        absent = [one.file for one in changed if not one.is_source and file_id(one.file) not in found]
        notes += report.unknown_users([split_key(file)[1] for file in absent])
        if new:
            advice = remedy(self.store, "Run `kg ingest`.")
            notes.append(f"The graph still lacks {len(new):,} of the changed symbols. {advice}")
        return answer(network, list(found.values()), former, notes)


def _uncompared_notes(reasons: dict[str, str]) -> list[str]:
    notes = [f"{split_key(file)[1]} {reason}, so it was not compared." for file, reason in reasons.items()]
    rest = len(notes) - _MOST_NAMED
    return notes if rest <= 1 else [*notes[:_MOST_NAMED], f"Nor were {rest:,} more paths."]
