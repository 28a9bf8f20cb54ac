"""Which files differ from what was ingested. Content decides, so an edit that was undone is no change."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from cypher.store import Store
from graph_model.content import digest_of
from graph_model.ids import file_id


def is_here(root: str | Path) -> bool:
    return os.path.isdir(root)  # noqa: PTH112 - pathlib raises without permission.


def changed(store: Store, files: Iterable[tuple[str | None, str]]) -> set[tuple[str, str]]:
    """Of these (repo, path) pairs, those edited or deleted since the ingest. With no repo, any is meant.

    A root that is not on this machine has none: its reader uses a graph that someone else keeps.
    """
    roots = {repo: root for repo, root in store.roots().items() if is_here(root)}
    ids = {file_id(f"{name}/{path}") for repo, path in files for name in ([repo] if repo else roots)}
    rows = store.rows("freshness/digests", ids=sorted(ids)) if ids else []
    return {
        (row["repo"], row["path"])
        for row in rows
        if row["repo"] in roots and _digest_now(Path(roots[row["repo"]], row["path"])) != row["digest"]
    }


def files_in(result: object) -> set[tuple[str | None, str]]:
    """The (repo, path) of everything in a result that has a `path`."""
    return set(_files_in(msgspec.to_builtins(result, enc_hook=str)))


def _files_in(value: object) -> Iterator[tuple[str | None, str]]:
    if isinstance(value, dict):
        repo, path = value.get("repo"), value.get("path")
        if isinstance(path, str):
            yield repo if isinstance(repo, str) else None, path
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _files_in(item)


def _digest_now(path: Path) -> str | None:
    try:
        return digest_of(path.read_bytes()) if path.is_file() else None
    except OSError:
        return None
