"""The stages of an ingest, in order. A first ingest and an update of one file run the same ones."""

from cypher.progress import Progress
from ingest.assemble import assemble
from ingest.build import Built, Sources, collector_paused, link_sources
from ingest.extract import extract
from ingest.extract.mentions import extract_mentions
from ingest.history import read_history
from ingest.scan.survey import Survey
from ingest.state import State
from ingest.write import Destination


def build(
    survey: Survey,
    progress: Progress,
    workers: int | None = None,
    state: State | None = None,
    destination: Destination | None = None,
) -> Built:
    """The survey is the result of the first stage, the scan. With no destination, no database is used."""
    state = state or State()
    scan, cache = survey.scan, survey.cache
    with collector_paused(), state.cleared_on_failure():
        extraction = extract(scan, cache, state, progress, workers)
        mentions = extract_mentions(scan, extraction.packed_facts, cache, state)
        assembly = assemble(scan, survey.settings, cache, state, progress)
        history = read_history(scan, state)
        sources = Sources(survey, extraction, mentions, assembly, history)
        if destination:
            destination.start_drafts(extraction)  # Beside linking.
        built = Built(sources, link_sources(sources, state, progress, workers))
        if destination:
            changes = destination.plan(built)
            destination.write_graph(changes)
            unindexed = destination.write_search(built, changes)
            destination.finish(built, changes, unindexed)
    return built
