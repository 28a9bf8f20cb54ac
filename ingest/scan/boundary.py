"""Whether a path leads out of the roots."""

import os
from collections.abc import Iterable
from pathlib import Path

VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}


class Boundary:
    """What counts as inside the roots. A version control folder does not: it may hold a job's token."""

    def __init__(self, roots: Iterable[Path], is_closed: bool) -> None:
        self.is_closed = is_closed  # Whether nothing outside may be read.
        self._roots = [Path(os.path.realpath(root)) for root in roots]

    def outside_target(self, path: Path) -> Path | None:
        """Where a path leads through its links, if that is outside."""
        target = Path(os.path.realpath(path))
        inner = [target.relative_to(root) for root in self._roots if target.is_relative_to(root)]
        return None if inner and VERSION_CONTROL.isdisjoint(map(str.lower, inner[0].parts)) else target
