"""Fills a new state from the cache, as an update would have left it. Nothing is written."""

from cypher.progress import silent
from cypher.store import Store
from ingest.build import collector_paused
from ingest.pipeline import build
from ingest.scan.survey import cache_of, survey_stored
from ingest.state import State
from ingest.write.plan import shares_of
from ingest.write.stored import STORED, Stored, version_of

_OWNERS_AT_ONCE = 100  # A process keeps the memory that their search terms took.


def restore(store: Store, state: State) -> None:
    """Files that were edited since the last update are linked now, and written by the next."""
    with state.lock, collector_paused(), state.cleared_on_failure():
        survey = survey_stored(store, cache=cache_of(store.workspace).read_only(), state=state)
        built = build(survey, silent, workers=1, state=state)
        while state.idle_workers:  # They have this thread's priority, which may be low.
            state.idle_workers.pop().end()
        with store.snapshot():
            record, version = store.record(), version_of(store)
        if record is None or not record.finished:
            return  # Its digests may change while its version stays.
        stored = Stored(store.digests(), graph=built.linked.graph, part_of=built.part_of, version=version)
        owners = sorted({*stored.digests, *(node.owner for node in built.linked.graph.nodes.values())})
        for start in range(0, len(owners), _OWNERS_AT_ONCE):
            part = built.part(owners[start : start + _OWNERS_AT_ONCE])
            stored.unwritten |= stored.compare(shares_of(part.graph), part.owners).owners
        STORED.set(state, stored)
