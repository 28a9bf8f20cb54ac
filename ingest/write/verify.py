"""Checks that updates have left the graph that a first ingest would give."""

from cypher.adjacency import has_adjacency_of
from cypher.dump import differences, dump, dump_of
from cypher.progress import Progress
from cypher.store import Store
from ingest.cache import Cache
from ingest.pipeline import build
from ingest.scan.survey import survey_stored


def verify(store: Store, progress: Progress) -> list[str]:
    """A line for each node or edge that only the stored graph or only a clean build has."""
    clean = build(survey_stored(store, cache=Cache(None)), progress)
    progress("Comparing", 0, 0)
    found = differences(dump(store), dump_of(clean.graph))
    return found if found or has_adjacency_of(store, clean.graph) else ["stale adjacency"]
