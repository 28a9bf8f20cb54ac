"""Recognises a root that has moved, so that it keeps its repo name, and with that its ids."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from cypher.store import Store
from graph_model.errors import KgError
from graph_model.place import split_key
from ingest.scan import git
from ingest.scan.roots import require_readable

_LEAST_SHARE = 0.5  # Of a root's files, which a folder must have to be taken for it on that alone.


def moved_roots(store: Store, known: Mapping[str, Path], given: Sequence[Path]) -> dict[str, Path]:
    """For each root whose folder is gone, the one of the given folders that is most like it."""
    gone = {repo: root for repo, root in known.items() if is_gone(root)}
    new = [folder for folder in given if folder not in known.values()]
    if not (gone and new):
        return {}
    files = list(map(split_key, store.file_digests()))
    commits = store.summary().commits
    ranked = []
    for repo, root in gone.items():
        paths = [path for owner, path in files if owner == repo]
        for folder in new:
            share = sum(os.path.lexists(folder / path) for path in paths) / max(len(paths), 1)
            has_commit = repo in commits and git.has_commit(folder, commits[repo])
            has_name = folder.name == root.name
            # Any folder of a monorepo has the commit, so that needs some of the files too.
            if share >= _LEAST_SHARE or has_name or (has_commit and share):
                ranked.append((has_commit + share + has_name, repo, folder))
    moved: dict[str, Path] = {}
    for _, repo, folder in sorted(ranked, reverse=True):
        if repo not in moved and folder not in moved.values():
            moved[repo] = folder
    return moved


def moved_file(file: Path, known: Mapping[str, Path], moved: Mapping[str, Path]) -> Path:
    """Where a file is now, if it lay in a root that has moved."""
    for repo, folder in moved.items():
        if file.is_relative_to(known[repo]):
            return folder / file.relative_to(known[repo])
    return file


def require_present(workspace: str, roots: Mapping[str, Path], unmatched: Sequence[Path] = ()) -> None:
    """`unmatched` are the folders that were given and are like none of the roots."""
    for repo, root in roots.items():
        advice = (
            f"If it has moved, run `kg ingest --workspace {workspace} NEW_PATH`. "
            f"If it is gone for good, run `kg remove --workspace {workspace} {shlex.quote(repo)}`."
        )
        try:
            require_readable(root, advice)
        except KgError as error:
            if not unmatched:
                raise
            raise KgError(f"{error} {unmatched[0]} has too few of its files to be taken for it.") from None


def is_gone(root: Path) -> bool:
    """An empty folder may stay behind, as a mount point does."""
    try:
        return not any(root.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return True
    except OSError:
        return False
