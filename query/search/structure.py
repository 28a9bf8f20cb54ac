"""The signals that come from the graph: a candidate rises with the good hits that it is joined to."""

from collections import Counter, defaultdict
from collections.abc import Callable

from graph_model.ids import file_id
from graph_model.place import split_key
from graph_model.tree import folders_above
from query.search.pool import Candidate, Pool
from query.search.weights import WEIGHTS

_CALLERS = 15
_FANOUT = 0.25  # A caller of many functions lends each of them less.
_LINKED_TO_NEAR = 0.6
_IN_FOLDER_OF_NEAR = 0.6


def lift_callees(pool: Pool, score: Callable[[list[Candidate]], None]) -> None:
    """A helper moves toward its callers' score: the further, the more of its callers are good hits."""
    leaders = {each.id: (each, _relevance(each)) for each in pool.best()[:_CALLERS]}
    links = pool.reader.links(list(leaders))
    score(pool.admit(link["callee"] for link in links))
    callees = Counter(link["caller"] for link in links)
    by_callee = defaultdict(list)
    for link in links:
        by_callee[link["callee"]].append(link)
    for id, calls in by_callee.items():
        if callee := pool.candidates.get(id):
            caller, level = max((leaders[call["caller"]] for call in calls), key=lambda pair: pair[1])
            share = len(calls) / max(calls[0]["callers"], len(calls)) / callees[caller.id] ** _FANOUT
            lift = 1 - (1 - WEIGHTS["callers"] * share) ** len(calls)
            gap = max(level - _relevance(callee), 0)
            callee.add(
                "callers",
                lift * gap,
                f"called by {caller.qualified_name or caller.name}",
            )


def lift_near(pool: Pool, near: str) -> None:
    """`near` is the key of a file or a folder."""
    linked = pool.reader.linked_files(file_id(near))
    folders = set(folders_above(near))
    for candidate in pool.candidates.values():
        file = f"{candidate.repo}/{candidate.path}"
        if f"{file}/".startswith(f"{near}/"):
            share, why = 1.0, "in"
        elif file in linked:
            share, why = _LINKED_TO_NEAR, "linked to"
        else:
            shared = len(folders.intersection(folders_above(file)))
            share, why = _IN_FOLDER_OF_NEAR * shared / max(len(folders), 1), "shares folders with"
        candidate.add("near", WEIGHTS["near"] * share, f"{why} {split_key(near)[1] or near}")


def _relevance(candidate: Candidate) -> float:
    """A name's bonus stays with the candidate that earned it, and so does half of a role's penalty."""
    own = sum(signal.points for signal in candidate.signals if signal.name == "exact name")
    return candidate.score - own - sum(s.points for s in candidate.signals if s.name == "role") / 2
