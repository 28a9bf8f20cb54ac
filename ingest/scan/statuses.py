"""The status of each path that a listing has looked at, so that the next can ask which have moved."""

import os
import stat
import time
from itertools import chain, compress
from operator import ne
from typing import TYPE_CHECKING

from graph_model.content import is_settled, signature_of

if TYPE_CHECKING:
    from ingest.scan.notifications import Notifications

_UNSETTLED = ()  # Unlike any signature.


class Statuses:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._signatures: dict[str, tuple[int, ...] | None] = {}  # By the full path. None if it has none.
        self._folders: set[str] = set()
        self._by_folder: dict[str, set[str]] = {}  # The full paths. A folder is among its own.
        self._unheard: set[str] = set()  # Those that may change with no event in their folder.
        self._device = -1  # Of the root, which is looked at first.
        self._started = time.time_ns()

    def of(self, path: str) -> os.stat_result:
        """Of a link, its own. The first look counts, since all that was learned later may rest on it."""
        full = self._prefix + path
        if full in self._signatures:
            return os.lstat(full)
        self._signatures[full] = None
        self._unheard.add(full)
        status = os.lstat(full)
        is_folder = stat.S_ISDIR(status.st_mode)
        self._signatures[full] = signature_of(status) if is_settled(status, self._started) else _UNSETTLED
        if is_folder:
            self._folders.add(path)
        if not path:
            self._device = status.st_dev
        self._by_folder.setdefault(self._folder_of(path), set()).add(full)
        # A file with a second name, or one that is mounted, can be written by way of another folder.
        if self._signatures[full] and (is_folder or status.st_nlink == 1) and status.st_dev == self._device:
            self._unheard.remove(full)
        return status

    def is_folder(self, path: str) -> bool:
        """Looks at it anew."""
        self.forget(path)
        try:
            return stat.S_ISDIR(self.of(path).st_mode)
        except OSError:
            return False

    def forget(self, path: str) -> None:
        full = self._prefix + path
        self._signatures.pop(full, None)
        self._by_folder.get(self._folder_of(path), set()).discard(full)
        self._unheard.discard(full)
        self._folders.discard(path)

    def _folder_of(self, path: str) -> str:
        return (self._prefix + (path if path in self._folders else path.rpartition("/")[0])).removesuffix("/")

    def moved(self, notifications: "Notifications | None") -> list[tuple[str, bool]]:
        """The paths that may have changed, each with whether it was a folder."""
        self._started = time.time_ns()
        asked = self._signatures
        if notifications:
            notifications.watch(stirred := self._by_folder.keys() - notifications.quiet)
            paths = chain(self._unheard, *map(self._by_folder.__getitem__, stirred))
            asked = {full: self._signatures[full] for full in paths}
        now: list[tuple[int, ...] | None] = []
        waiting = iter(asked)
        while len(now) < len(asked):
            try:
                now.extend(map(signature_of, map(os.lstat, waiting)))  # A loop would take twice as long.
            except OSError:
                now.append(None)
        moved = compress(asked, map(ne, now, asked.values()))
        return [(path, path in self._folders) for path in (full[len(self._prefix) :] for full in moved)]
