"""Which folders nothing has happened in, as Linux tells it. A scan need not ask about their files.

The kernel queues an event before the call that caused it returns, so none is late. It tells nothing of what
another machine does, so only local disks are watched. After anything unusual, no folder counts as quiet.
"""

import errno
import os
from collections.abc import Iterable, Set
from contextlib import suppress
from pathlib import Path

import psutil
from inotify_simple import INotify, flags

_LOCAL = {"btrfs", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}
_EVENTS = (
    flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE | flags.MOVED_FROM
    | flags.MOVED_TO | flags.DELETE_SELF | flags.MOVE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW
)  # fmt: skip
_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")


class Notifications:
    def __init__(self, roots: Iterable[Path]) -> None:
        self.quiet: Set[str] = frozenset()  # From one `listen` to the last.
        self._roots = list(map(str, roots))
        self._inotify: INotify | None = None
        self._most = 0
        self._start()

    def _start(self) -> None:
        self._stop()
        self._identities, self._devices = list(map(_identity, self._roots)), _local_devices()
        with suppress(OSError):
            self._most = int(_LIMIT.read_text()) // 2  # The user's editor needs some too.
            self._inotify = INotify()

    def _stop(self) -> None:
        if self._inotify:
            self._inotify.close()
        self._inotify = None
        self._watched: set[str] = set()
        self._folders: dict[int, list[str]] = {}  # By watch.

    def listen(self) -> None:
        events = self._inotify.read(timeout=0) if self._inotify else []
        stirred = {(folder, event.name) for event in events for folder in self._folders.get(event.wd, ())}
        # A watch follows its folder, and not its path. An event with no name is of a folder, or an overflow.
        if (
            not all(event.name for event in events)
            or any(f"{folder}/{name}" in self._watched for folder, name in stirred)
            or self._identities != list(map(_identity, self._roots))
        ):
            self._start()
        self.quiet = self._watched.difference(folder for folder, _ in stirred)

    def watch(self, folders: Set[str]) -> None:
        """Call it before looking at their files."""
        for folder in sorted(folders - self._watched):
            # Only the folder above can tell that it was replaced.
            if folder.rpartition("/")[0] not in self._watched and folder not in self._roots:
                continue
            try:
                has_room = len(self._watched) < self._most
                if self._inotify and has_room and _identity(folder)[0] in self._devices:
                    self._folders.setdefault(self._inotify.add_watch(folder, _EVENTS), []).append(folder)
                    self._watched.add(folder)
            except OSError as error:
                if error.errno == errno.ENOSPC:  # No watch is left for the user's other programs.
                    self._stop()


def _identity(folder: str) -> tuple[int, int]:
    try:
        status = os.lstat(folder)
    except OSError:
        return -1, -1
    return status.st_dev, status.st_ino


def _local_devices() -> set[int]:
    mounts = (one.mountpoint for one in psutil.disk_partitions(all=True) if one.fstype in _LOCAL)
    return {device for device, _ in map(_identity, mounts) if device >= 0}
