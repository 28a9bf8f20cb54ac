"""Which files differ from what was ingested. Content decides, so an edit that was undone is no change."""

import os
import stat
import time
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from cypher.store import Store, WorkspaceRecord
from cypher.watches import is_watched
from graph_model.content import digest_of, is_settled, signature_of
from graph_model.ids import file_id

_MOST_REMEMBERED = 20_000
_HOLDERS = {dict, list, tuple}
_Digests = dict[tuple[str, str], str | None]  # By repo and path. None for a file that was not ingested.
_remembered: WeakKeyDictionary[Store, tuple[float, _Digests]] = WeakKeyDictionary()


class Staleness(NamedTuple):
    finished: bool
    absent_roots: list[Path]
    changed: list[tuple[str, str]]  # The repo and path of each file in a result that was edited or deleted.


def is_here(root: str | Path) -> bool:
    return os.path.isdir(root)  # noqa: PTH112 - pathlib raises without permission.


def remedy(store: Store, by_hand: str = "") -> str:
    """What to do about a graph that is behind its files. Nobody need ingest what a watch is following."""
    if (record := store.record()) and record.published:
        return "It has each repository as that was last published."
    if is_watched(store):
        return "A watch is running, and has not stored that yet."
    return by_hand or f"Run `kg ingest --workspace {store.workspace}`."


def advised_for(store: Store, text: str) -> str:
    """The linker's advice on what to add, for the command that adds to this workspace."""
    record = store.record()
    return text.replace("with `kg ingest`", "with `kg publish`") if record and record.published else text


def staleness(store: Store, result: object) -> Staleness:
    """A root that is not on this machine has no changed files: its graph is one that someone else keeps."""
    record = store.record()
    if record is None:
        return Staleness(False, [], [])
    roots = {repo: root for repo, root in record.roots.items() if is_here(root)}
    files = {(name, path) for repo, path in files_in(result) for name in ([repo] if repo else roots)}
    stored = _remembered_digests(store, record)
    if unasked := [file for file in files if file not in stored]:
        stored.update(dict.fromkeys(unasked) | stored_digests(store, unasked))
    changed = {
        (repo, path)
        for repo, path in files
        if repo in roots and stored[repo, path] and _digest_now(f"{roots[repo]}/{path}") != stored[repo, path]
    }
    absent = [Path(root) for repo, root in record.roots.items() if repo not in roots]
    return Staleness(record.finished, absent, sorted(changed))


def stored_digests(
    store: Store, files: Iterable[tuple[str | None, str | None]]
) -> dict[tuple[str, str], str]:
    """Of those (repo, path) pairs that were ingested."""
    ids = sorted({file_id(f"{repo}/{path}") for repo, path in files})
    found = store.rows("freshness/digests", ids=ids)[0]["files"] if ids else []
    return {(repo, path): digest for repo, path, digest in found}


def files_in(result: object) -> set[tuple[str | None, str]]:
    """The (repo, path) of everything in a result that has a `path`."""
    found = set()
    pending = [msgspec.to_builtins(result, enc_hook=str)]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            repo, path = value.get("repo"), value.get("path")
            if isinstance(path, str):
                found.add((repo if isinstance(repo, str) else None, path))
            value = value.values()
        elif not isinstance(value, list | tuple):
            continue
        if not _HOLDERS.isdisjoint(map(type, value)):
            pending += [item for item in value if type(item) in _HOLDERS]
    return found


def _remembered_digests(store: Store, record: WorkspaceRecord) -> _Digests:
    """Those that the server has given since the last update ended."""
    if not record.finished:
        return {}
    known = _remembered.get(store)
    if known is None or known[0] != record.ingested_at:
        known = _remembered[store] = record.ingested_at, {}
    return known[1]


def _digest_now(path: str) -> str | None:
    """A process that stays, such as the MCP server, reads a file again only when its status has changed."""
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib would take most of the time.
        if not stat.S_ISREG(status.st_mode):
            return None
        read = _digest_of_version if is_settled(status, time.time_ns()) else _digest_of_version.__wrapped__
        return read(path, signature_of(status))
    except OSError:
        return None


@lru_cache(_MOST_REMEMBERED)
def _digest_of_version(path: str, _signature: tuple[int, ...]) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return digest_of(file.read())
