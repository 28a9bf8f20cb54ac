"""Which workspace a linked git worktree starts from, and which of its roots it replaces."""

import os
import socket
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from cypher.store import Origin, WorkspaceRecord
from ingest.scan import git
from ingest.scan.moves import is_gone


def counterparts(roots: Mapping[str, Path], folders: Iterable[Path]) -> dict[str, Path]:
    """For each root of which a linked worktree holds one of the folders, the root's path in that worktree."""
    worktrees = {top for folder in folders if (top := git.top_of(folder)) and git.is_linked_worktree(top)}
    by_repository = {git.common_folder(top): top for top in sorted(worktrees)}
    paths = {}
    for repo, root in roots.items() if worktrees else ():
        top = git.top_of(root)
        if top and top not in worktrees and (worktree := by_repository.get(git.common_folder(top))):
            paths[repo] = worktree / root.relative_to(top)
    return paths


def origin_of(records: Sequence[WorkspaceRecord], folders: Sequence[Path], or_above: bool) -> Origin | None:
    """The last ingested workspace with a root of which one of the folders is another checkout.

    With `or_above`, a folder may lie anywhere in that checkout of the root.
    """
    wanted = {above for folder in folders for above in (folder, *(folder.parents if or_above else ()))}
    for record in records:
        roots = {repo: Path(root) for repo, root in record.roots.items()}
        paths = {} if record.origin else counterparts(roots, folders)
        # Someone who gives both checkouts wants both.
        if wanted.intersection(paths.values()) and not any(roots[repo] in folders for repo in paths):
            kept = {
                repo: root for repo, root in record.roots.items() if repo not in paths or paths[repo].is_dir()
            }
            return Origin(record.name, kept, socket.gethostname())
    return None


def is_removed(record: WorkspaceRecord) -> bool:
    """Whether its worktrees are gone. A locked one, or another machine's, may only be out of reach."""
    if record.origin is None or record.origin.host != socket.gethostname():
        return False
    own = record.own_roots
    places = [Path(record.origin.places.get(repo, root)) for repo, root in own.items()]
    return (
        bool(own)
        and all(is_gone(Path(root)) for root in own.values())
        and all(map(os.path.isdir, places))
        and not any(_is_held(place, Path(root)) for place, root in zip(places, own.values(), strict=True))
    )


def _is_held(place: Path, root: Path) -> bool:
    """Whether the repository has a worktree above this root that is locked, or is there without it."""
    top = git.top_of(place)
    for link in git.common_folder(top).glob("worktrees/*/gitdir") if top else ():
        marker = git.linked_path(link)
        if root.is_relative_to(marker.parent) and (marker.exists() or link.with_name("locked").exists()):
            return True
    return False
