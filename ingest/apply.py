"""The last stage: build the graph and write what differs."""

import msgspec

from cypher.adjacency import update_adjacency
from cypher.progress import Progress
from cypher.writer import Writer
from graph_model.summary import CONFIG_NOTE, PROBLEMS_NOTE, SKIPPED_NOTE, SUMMARY_NOTE
from ingest import search_index
from ingest.assemble import may_pass
from ingest.build import build, collector_paused, tidy
from ingest.head_start import HeadStart
from ingest.plan import plan
from ingest.sketch import sketch
from ingest.summarise import summarise
from ingest.survey import Survey


def apply(
    writer: Writer, survey: Survey, options: search_index.Options, rewrite: bool, progress: Progress
) -> tuple[int, int]:
    """How many files were parsed, and how many owners were written or removed."""
    scan = survey.scan
    with collector_paused(), HeadStart(writer, scan, options) as head_start:
        sketched = 0 if rewrite else sketch(writer, survey, progress)
        stored = writer.store.digests()
        # Nothing else that is stored changes until the whole graph stands, so a wrong input loses nothing.
        built = build(survey, progress, before_linking=head_start.begin)
        changes = plan(built.graph, dict.fromkeys(stored, "") if rewrite else stored)
        writer.begin({repo: str(root) for repo, root in scan.roots.items()})
        writer.set_note(CONFIG_NOTE, str(survey.config or ""))
        head_start.join(progress)
        if changes.owners:
            writer.replace_nodes(changes.owners, changes.nodes)
        update_adjacency(writer, changes.owners, changes.nodes, changes.edges)
        writer.add_edges(changes.edges)
        owners = head_start.left_to_index(built.documents, changes.owners, progress)
        unindexed = search_index.refresh(
            writer, built.documents, lambda: built.documents, owners, scan.tree, options, progress
        )
        settled = not scan.unsettled and not may_pass(built.problems)
        notes = {
            SKIPPED_NOTE: built.skipped,
            PROBLEMS_NOTE: tidy(built.problems + unindexed),
            SUMMARY_NOTE: summarise(survey, built, survey.fingerprint() if settled else ""),
        }
    writer.finish(changes.digests, {name: msgspec.json.encode(note).decode() for name, note in notes.items()})
    return sketched + built.parsed, len(changes.owners)
