"""CHANGES_WITH: files that the same commits change."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

from graph_model.draft import Draft
from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.patches import Layer, Patch
from graph_model.snapshot import Snapshot
from graph_model.versions import came_or_went

MAX_FILES = 25  # A commit with more is a sweep, such as a reformatting, and says nothing.
MIN_COUNT = 2
MIN_SHARE = 0.2  # Of the commits of at least one of the two.


class Cochange:
    """A layer of its own, so that a commit does not make the joins run again."""

    def __init__(self) -> None:
        self._layer, self._code = Layer(), Snapshot()
        self._history: Mapping[str, list[list[str]]] = {}
        self._patches: Mapping[str, Patch] = {}

    def update(self, code: Snapshot, history: Mapping[str, list[list[str]]]) -> Snapshot:
        if not history:
            return code
        moved = came_or_went(self._code.shares, code.shares)
        if history != self._history or any(owner.startswith("file:") for owner in moved):
            link_cochange(draft := Draft(code), history)
            self._history, self._patches = history, draft.patches()
        self._code = code
        return self._layer.update(code, self._patches)


def link_cochange(graph: Graph, history: Mapping[str, list[list[str]]]) -> None:
    changes: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for commit in (commit for commits in history.values() for commit in commits):
        if len(commit) <= MAX_FILES:
            files = sorted(id for id in map(file_id, commit) if id in graph.nodes)
            changes.update(files)
            together.update(combinations(files, 2))
    for pair, count in sorted(together.items()):
        if count >= MIN_COUNT and count / min(changes[file] for file in pair) >= MIN_SHARE:
            for source, target in (pair, pair[::-1]):
                share = round(count / changes[source], 2)
                graph.add_edge(source, "CHANGES_WITH", target, "inferred", count=count, share=share)
