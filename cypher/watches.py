"""Lets a question know that a workspace is being watched, and wait until the watch has caught up.

A watch holds a lock and follows a folder of its own along with the roots. A question puts a file there, which
the watch sees after every edit that came before it, and deletes once those edits are stored.
"""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cypher.home import cache_home
from graph_model.content import digest_of

if TYPE_CHECKING:
    from cypher.store import Store

PATIENCE_SECONDS = 3.0
NEW_ROOTS = "new-roots"  # A file of this name has a watch look up its roots again.
_POLL_SECONDS = 0.002


def folder_of(store: "Store") -> Path:
    """It holds the lock and the folder of each watch of this workspace."""
    address = store.channel.address
    server = "" if address.local else address.uri  # The local server's port can change.
    return cache_home() / "watches" / digest_of(repr((server, address.database, store.workspace)).encode())


@contextmanager
def announced(folder: Path) -> Iterator[Path]:
    """Yields the folder in which questions wait for this watch."""
    from filelock import FileLock

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    inbox = folder / secrets.token_hex(8)
    with FileLock(inbox.with_suffix(".lock"), thread_local=False):
        inbox.mkdir()
        try:
            yield inbox
        finally:
            _remove(inbox)


def is_watched(store: "Store") -> bool:
    return bool(_inboxes(store))


def tell_of_new_roots(store: "Store") -> None:
    for inbox in _inboxes(store):
        with suppress(OSError):
            (inbox / NEW_ROOTS).touch()


def wait_for_watch(store: "Store") -> bool:
    """False if a watch is still behind the edits that were made before this call."""
    if not (inboxes := _inboxes(store)):
        return True
    question, deadline = inboxes[0] / secrets.token_hex(8), time.monotonic() + PATIENCE_SECONDS
    with suppress(OSError):  # The watch has just ended.
        question.touch()
        while question.exists():
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_SECONDS)
    return True


def _inboxes(store: "Store") -> list[Path]:
    inboxes = []
    with suppress(OSError):
        for inbox in filter(Path.is_dir, folder_of(store).iterdir()):
            from filelock import FileLock, Timeout

            try:
                with FileLock(inbox.with_suffix(".lock"), blocking=False):
                    _remove(inbox)  # Its watch was killed.
            except Timeout:
                inboxes.append(inbox)
    return inboxes


def _remove(inbox: Path) -> None:
    shutil.rmtree(inbox, ignore_errors=True)
    with suppress(OSError):
        inbox.with_suffix(".lock").unlink()
