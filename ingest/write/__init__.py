"""The last stages: find what differs from the stored graph, and write it."""

import msgspec

from cypher.adjacency import update_adjacency
from cypher.progress import Progress
from cypher.writer import Writer
from graph_model.content import digest_of
from graph_model.place import Problem
from graph_model.summary import CONFIG_NOTE, PROBLEMS_NOTE, SKIPPED_NOTE, SUMMARY_NOTE
from graph_model.unseen import UNSEEN_NOTE, unseen_among
from ingest.assemble import may_pass
from ingest.build import Built, tidy
from ingest.request import Request
from ingest.scan.survey import Survey
from ingest.search import index as search_index
from ingest.state import State
from ingest.write.plan import Plan, plan, shares_of
from ingest.write.stored import Stored, version_of
from ingest.write.summary import summarise


class Destination:
    """The stored workspace, for one update. It stays as it is until the whole graph stands."""

    def __init__(
        self, writer: Writer, survey: Survey, request: Request, state: State, progress: Progress
    ) -> None:
        self._writer, self._store = writer, writer.store
        self._survey, self._request, self._state, self._progress = survey, request, state, progress
        before = self._store.record()
        self._was_cut_short = before is None or not before.finished
        if state.stored is None or state.stored.version != version_of(self._store, before):
            digests = self._store.digests()
            state.stored = Stored(dict.fromkeys(digests, "") if request.rebuild else digests)
        self._stored = state.stored
        self.owners_written = 0

    def plan(self, built: Built) -> Plan:
        """Only the owners that linking changed are looked at, if the rest are known to be stored."""
        stored = self._stored
        part = built.part(built.changed if stored.version else None)
        shares = shares_of(part.graph)
        owners = shares.keys() | (stored.digests.keys() if part.owners is None else part.owners)
        for owner in owners:
            stored.tally.replace(owner, shares.get(owner))
            stored.unseen.pop(owner, None)
        for owner, share in shares.items():
            if records := unseen_among(share.nodes):
                stored.unseen[owner] = records
        changes = plan(shares, {owner: stored.digests[owner] for owner in owners & stored.digests.keys()})
        self._documents = [document for document in part.documents if document.owner in changes.digests]
        return changes

    def write_graph(self, changes: Plan) -> None:
        writer, owners = self._writer, changes.owners
        writer.begin({repo: str(root) for repo, root in self._survey.scan.roots.items()})
        writer.set_note(CONFIG_NOTE, str(self._survey.config or ""))
        if owners:
            writer.replace_nodes(owners, changes.nodes)
        update_adjacency(writer, owners, changes.nodes, changes.edges)
        writer.add_edges(changes.edges)
        self.owners_written = len(owners)

    def write_search(self, built: Built, changes: Plan) -> list[Problem]:
        """Gives what kept a part of the index from being built."""
        return search_index.refresh(
            self._writer,
            self._documents,
            lambda: built.documents(None),
            changes.owners,
            self._survey.scan.tree,
            self._request.search,
            self._progress,
        )

    def finish(self, built: Built, changes: Plan, unindexed: list[Problem]) -> None:
        survey, scan, stored = self._survey, self._survey.scan, self._stored
        unseen = msgspec.json.encode(
            sorted(record for records in stored.unseen.values() for record in records)
        )
        is_noted = not (self._was_cut_short or self._request.rebuild)
        if not is_noted or digest_of(unseen) != self._store.summary().unseen_digest:
            self._writer.set_note(UNSEEN_NOTE, unseen.decode())
        fingerprint = "" if scan.unsettled or may_pass(built.problems) else survey.fingerprint()
        notes = {
            SKIPPED_NOTE: built.skipped,
            PROBLEMS_NOTE: tidy(built.problems + scan.problems + unindexed),
            SUMMARY_NOTE: summarise(survey, built, stored.tally, fingerprint, digest_of(unseen)),
        }
        texts = {name: msgspec.json.encode(note).decode() for name, note in notes.items()}
        self._writer.finish(changes.digests, texts)
        stored.digests.update(changes.digests)
        for owner in changes.removed:
            del stored.digests[owner]
        stored.version = version_of(self._store, self._store.record())
