"""The last stages: find what differs from the stored graph, and write it."""

from importlib import import_module
from itertools import chain

import msgspec

from cypher.adjacency import set_adjacency, update_adjacency
from cypher.progress import Progress
from cypher.search_index import IndexWriter
from cypher.writer import Known, Writer
from embedding.document import Document
from graph_model.content import digest_of
from graph_model.place import Problem
from graph_model.summary import CONFIG_NOTE, PROBLEMS_NOTE, SKIPPED_NOTE, SUMMARY_NOTE
from graph_model.unseen import UNSEEN_NOTE
from ingest.assemble import may_pass
from ingest.build import Built, tidy
from ingest.extract import Extraction
from ingest.request import Request
from ingest.scan.survey import Survey
from ingest.search import index as search_index
from ingest.state import State
from ingest.write import drafts
from ingest.write.plan import Plan, known_of, shares_of
from ingest.write.stored import STORED, Stored, version_of
from ingest.write.summary import summarise

_MOST_NODES_COMPARED = 50_000  # Beyond that, two versions of each would take too much memory.
_MOST_IN_ONE_COMMIT = 20_000  # Nodes and edges.
_MOST_OWNERS_IN_ONE_COMMIT = 500


class Destination:
    """The stored workspace, for one update. What it has stays as it is until the whole graph stands."""

    def __init__(
        self, writer: Writer, survey: Survey, request: Request, state: State, progress: Progress
    ) -> None:
        self._writer, self._store = writer, writer.store
        self._survey, self._progress = survey, progress
        self._search_options = request.search
        stored = STORED.of(state)
        if stored is None or stored.version != version_of(self._store):
            digests = self._store.digests()
            stored = STORED.set(state, Stored(dict.fromkeys(digests, "") if request.rebuild else digests))
        self._stored = stored
        self._drafting: drafts.Background | None = None
        self._documents: list[Document] = []  # Of the owners to write.
        self._known = Known()
        self._draft: search_index.Draft | None = None
        self.owners_written = 0

    def start_drafts(self, extraction: Extraction) -> None:
        if self._stored.digests or len(extraction.texts) < drafts.FEWEST_FILES:
            return

        def write(progress: Progress) -> None:
            self._writer.progress = progress
            _, graph, documents = drafts.drafts_of(extraction)
            self._writer.draft_nodes(graph.nodes.values())
            tree = self._survey.scan.tree
            self._draft = search_index.draft(self._writer, documents, tree, self._search_options, progress)

        # Now, or a copy that the linker forks could wait for ever for a module that the thread was importing.
        for module in "ingest.search.spaces", "embedding.training":
            import_module(module)
        self._begin()
        self._drafting = drafts.Background(write)

    def plan(self, built: Built) -> Plan:
        """Only the owners that linking changed are looked at, if the rest are known to be stored."""
        stored = self._stored
        part = built.part(built.changed_since(stored.graph) | stored.unwritten if stored.graph else None)
        shares = shares_of(part.graph)
        changes = stored.compare(shares, part.owners)
        self._documents = [document for document in part.documents if document.owner in changes.digests]
        if stored.part_of and len(changes.nodes) <= _MOST_NODES_COMPARED:
            earlier = stored.part_of(changes.digests.keys()).graph
            later = {owner: shares[owner] for owner in changes.digests}
            self._known = known_of(shares_of(earlier), later, stored.digests)
        return changes

    def write_graph(self, changes: Plan) -> None:
        writer, owners = self._writer, changes.owners
        if self._drafting:
            self._drafting.join(self._progress)
            writer.progress = self._progress
            if self._draft:  # The server fills them on the core that writing edges leaves idle.
                IndexWriter(writer).create_indexes(self._draft.space)
        else:
            self._begin()
        size = len(changes.nodes) + len(changes.edges)
        if self._stored.digests and size <= _MOST_IN_ONE_COMMIT and len(owners) <= _MOST_OWNERS_IN_ONE_COMMIT:
            writer.together(lambda: self._replace_owners(changes))
        else:
            self._replace_owners(changes)

    def _replace_owners(self, changes: Plan) -> None:
        writer, owners = self._writer, changes.owners
        if owners:
            writer.replace_nodes(owners, changes.nodes, self._known)
        if owners.issuperset(self._stored.digests):  # So a rebuild trusts nothing that is stored.
            set_adjacency(writer, changes.nodes, changes.edges)
        else:
            update_adjacency(writer, owners, changes.nodes, changes.edges)
        writer.add_edges(edge for edge in changes.edges if edge.source not in self._known.keep_edges)
        self.owners_written = len(owners)

    def write_search(self, built: Built, changes: Plan) -> list[Problem]:
        """Gives what kept a part of the index from being built."""
        return search_index.refresh(
            self._writer,
            self._documents,
            lambda: built.documents(None),
            changes.owners,
            self._survey.scan.tree,
            self._search_options,
            self._progress,
            self._draft,
        )

    def finish(self, built: Built, changes: Plan, unindexed: list[Problem]) -> None:
        survey, scan, stored = self._survey, self._survey.scan, self._stored
        unseen = msgspec.json.encode(sorted(chain.from_iterable(stored.unseen.values())))
        fingerprint = "" if scan.unsettled or may_pass(built.problems) else survey.fingerprint
        notes = {
            UNSEEN_NOTE: unseen,
            SKIPPED_NOTE: msgspec.json.encode(built.skipped),
            PROBLEMS_NOTE: msgspec.json.encode(tidy(built.problems + scan.problems + unindexed)),
            SUMMARY_NOTE: msgspec.json.encode(
                summarise(survey, built, stored.tally, fingerprint, digest_of(unseen))
            ),
        }
        changed = {name: note for name, note in notes.items() if stored.notes.get(name) != note}
        self._writer.finish(changes.digests, {name: note.decode() for name, note in changed.items()})
        stored.notes, stored.graph, stored.part_of = notes, built.linked.graph, built.part_of
        stored.unwritten.clear()
        stored.digests.update(changes.digests)
        for owner in changes.removed:
            del stored.digests[owner]
        stored.version = version_of(self._store)

    def _begin(self) -> None:
        roots = {repo: str(root) for repo, root in self._survey.scan.roots.items()}
        self._writer.begin(roots, {CONFIG_NOTE: str(self._survey.config or "")}, self._survey.origin)
