"""The code on the way to a place, and the code that it leads to."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from cypher.store import Store
from query import walk
from query.explain.failure import Failure

_DEPTH = 12
_MOST_NODES = 300


class Visit(NamedTuple):
    node: walk.Node
    before: "Visit | None" = None
    step: walk.Step | None = None

    @property
    def trail(self) -> list["Visit"]:
        """From it back to where the walk started."""
        return [self, *(self.before.trail if self.before else ())]


def upstream(store: Store, failure: Failure) -> list[Visit]:
    """The way in to a trace runs through its own frames, and stays in its own service up to a request."""
    inner = _inner_frames(store, failure) if failure.is_trace else []
    heads = [_calling(store, head, inner[-1]) if inner else Visit(head) for head in failure.heads]
    inward, outward = ("CALLS", "REQUESTS", "PUBLISHES", "REFERENCES"), ("OVERRIDES", "HANDLES", "CONSUMES")
    visits = [*inner, *_walk(store, heads, inward, outward)]
    if not (failure.is_trace and failure.services):
        return visits
    running = walk.steps(store, {visit.node.file for visit in visits if visit.node.path}, outward=["RUNS_IN"])
    own = {step.origin for step in running if step.node in failure.services}
    foreign = {step.origin for step in running} - own - {frame.file for frame in failure.starts}
    return [visit for visit in visits if foreign.isdisjoint(node.file for node in _in_process(visit))]


def _inner_frames(store: Store, failure: Failure) -> list[Visit]:
    """Those inside the outermost one, from the innermost, and without any that kg cannot place."""
    visits: list[Visit] = []
    for frame in takewhile(lambda frame: frame not in failure.heads, failure.starts):
        if frame.id not in failure.doubtful:
            visits.append(_calling(store, frame, visits[-1]) if visits else Visit(frame))
    return visits


def _calling(store: Store, caller: walk.Node, callee: Visit) -> Visit:
    calls = walk.steps(store, [caller.id], outward=["CALLS"])
    return Visit(caller, callee, next((call for call in calls if call.node.id == callee.node.id), None))


def _in_process(visit: Visit) -> Iterator[walk.Node]:
    """The start of its way, up to the first route or topic."""
    for step in reversed(visit.trail):
        if step.node.label != "Topic":
            yield step.node
        if not step.node.is_code:
            return


def downstream(store: Store, starts: Sequence[walk.Node]) -> list[Visit]:
    """It ends at a topic, whose consumers run later."""
    return _walk(
        store,
        list(map(Visit, starts)),
        ("OVERRIDES", "HANDLES"),
        ("CALLS", "REQUESTS", "PUBLISHES", "READS_TABLE", "WRITES_TABLE"),
    )


def _walk(
    store: Store, starts: Sequence[Visit], inward: Sequence[str], outward: Sequence[str]
) -> list[Visit]:
    visits = frontier = {visit.node.id: visit for visit in starts}
    for _ in range(_DEPTH):
        found: dict[str, Visit] = {}
        for step in sorted(walk.steps(store, frontier, inward, outward), key=lambda step: step.line or 0):
            before = frontier[step.origin]
            if step.node.id not in visits and _is_on_the_way(step, before):
                found.setdefault(step.node.id, Visit(step.node, before, step))
        visits, frontier = visits | found, found if len(visits) + len(found) < _MOST_NODES else {}
    return list(visits.values())


def _is_on_the_way(step: walk.Step, before: Visit) -> bool:
    if step.node.role not in (None, "production") or step.confidence == "ambiguous":
        return False
    # A function that is handed to another runs there; one that is only registered is reached by its route.
    return step.type != "REFERENCES" or (
        before.node.kind in ("function", "method") and before.node.entry is None
    )
