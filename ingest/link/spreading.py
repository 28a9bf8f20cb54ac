"""Which numbered things lead to which, kept up to date as links come and go."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int32]
Flags = NDArray[np.bool_]  # By number.

NOBODY = 0  # The number of no thing. It fills the rows that are free.


class Pool:
    """The rows of all owners in one array, so that a pass over them need not gather them first."""

    def __init__(self, width: int) -> None:
        self._array: Numbers = np.zeros((width, 0), np.int32)  # A pass reads one column at a time.
        self._spans: dict[str, slice] = {}
        self._end = 0

    @property
    def columns(self) -> Numbers:
        return self._array[:, : self._end]

    def rows_of(self, owners: Iterable[str]) -> Numbers:
        spans = filter(None, map(self._spans.get, owners))
        return np.hstack([self._array[:, :0], *(self._array[:, span] for span in spans)]).T

    def replace(self, owner: str, rows: Numbers) -> tuple[Numbers, Numbers] | None:
        """Gives its columns before and after, unless they are the same."""
        span = self._spans.get(owner, slice(0, 0))
        earlier, later = self._array[:, span].copy(), rows.reshape(-1, len(self._array)).T
        if np.array_equal(earlier, later):
            return None
        self._array[:, span] = NOBODY
        self._spans.pop(owner, None)
        if self._end + later.shape[1] > self._array.shape[1]:
            self._make_room(later.shape[1])
        self._append(owner, later)
        return earlier, later

    def _append(self, owner: str, columns: Numbers) -> None:
        if columns.size:
            span = self._spans[owner] = slice(self._end, self._end + columns.shape[1])
            self._array[:, span], self._end = columns, span.stop

    def _make_room(self, more: int) -> None:
        array, used = self._array, sum(span.stop - span.start for span in self._spans.values())
        self._array, self._end = np.zeros((len(array), 2 * (used + more)), np.int32), 0
        for owner, span in self._spans.items():
            self._append(owner, array[:, span])


class Spread:
    """All that some seeds lead to. Each remembers the link that reached it, and stays while that does."""

    def __init__(self) -> None:
        self.reached: Flags = np.zeros(0, np.bool_)
        self._parents: Numbers = np.zeros(0, np.int32)  # NOBODY for a seed, and for what is not reached.

    def update(self, seeds: Flags, pools: list[Pool], removed: Numbers, added: Numbers) -> Flags:
        """The pools have all links. `removed` and `added` each have a row of sources and one of targets."""
        known = len(self.reached)
        more = (0, len(seeds) - known)
        reached, parents = np.pad(self.reached, more), np.pad(self._parents, more)
        parents[removed[1][parents[removed[1]] == removed[0]]] = NOBODY
        parents[seeds] = NOBODY
        lost = reached & ~seeds & (parents == NOBODY)
        has_lost = lost.any()
        while lost.any():
            reached[lost], parents[lost] = False, NOBODY
            lost[NOBODY] = False
            lost = lost.take(parents)
        reached |= seeds
        _spread(reached, parents, [added])
        # A new number has only the added links, so most edits need no pass over the others.
        if has_lost or (reached[:known] != self.reached).any():
            _spread(reached, parents, [pool.columns for pool in pools])
        self.reached, self._parents = reached, parents
        return reached


def reached_from(seeds: Flags, links: Numbers) -> Flags:
    """For links that do not change. Each is a row."""
    reached = seeds.copy()
    _spread(reached, np.zeros(len(seeds), np.int32), [links.T])
    return reached


def _spread(reached: Flags, parents: Numbers, links: list[Numbers]) -> None:
    """Each round keeps only the links whose target is still to be reached."""
    sources, targets = np.concatenate([one.compress(~reached.take(one[1]), axis=1) for one in links], axis=1)
    while (leading := reached.take(sources)).any():
        found = targets.compress(leading)
        reached[found], parents[found] = True, sources.compress(leading)
        waiting = ~reached.take(targets)
        sources, targets = sources.compress(waiting), targets.compress(waiting)
