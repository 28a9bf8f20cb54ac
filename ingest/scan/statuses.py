"""The status of each path that a listing has looked at, so that the next can ask which have moved."""

import os
import stat
import time
from itertools import compress
from operator import ne

from graph_model.content import is_settled, signature_of

_UNSETTLED = ()  # Unlike any signature.


class Statuses:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._signatures: dict[str, tuple[int, ...] | None] = {}  # By the full path. None if it has none.
        self._folders: set[str] = set()
        self._started = time.time_ns()

    def of(self, path: str) -> os.stat_result:
        """Of a link, its own. The first look counts, since all that was learned later may rest on it."""
        full = self._prefix + path
        is_first = full not in self._signatures
        self._signatures.setdefault(full)
        status = os.lstat(full)
        if is_first:
            self._signatures[full] = signature_of(status) if is_settled(status, self._started) else _UNSETTLED
            if stat.S_ISDIR(status.st_mode):
                self._folders.add(path)
        return status

    def is_folder(self, path: str) -> bool:
        """Looks at it anew."""
        self.forget(path)
        try:
            return stat.S_ISDIR(self.of(path).st_mode)
        except OSError:
            return False

    def forget(self, path: str) -> None:
        self._signatures.pop(self._prefix + path, None)
        self._folders.discard(path)

    def moved(self) -> list[tuple[str, bool]]:
        """The paths that may have changed, each with whether it was a folder."""
        self._started = time.time_ns()
        now: list[tuple[int, ...] | None] = []
        waiting = iter(self._signatures)
        while len(now) < len(self._signatures):
            try:
                now.extend(map(signature_of, map(os.lstat, waiting)))  # A loop would take twice as long.
            except OSError:
                now.append(None)
        moved = compress(self._signatures, map(ne, now, self._signatures.values()))
        return [(path, path in self._folders) for path in (full[len(self._prefix) :] for full in moved)]
