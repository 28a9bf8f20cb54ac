"""From what a user writes, such as `main...` or `v1..v2`, to the commits of each root."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from graph_model.errors import KgError
from ingest.scan.git import GitError, git, in_repository, is_shallow

_RANGE = re.compile(r"(?P<base>.*?)(?:(?P<dots>\.{2,3})(?P<head>[^.].*)?)?", re.DOTALL)


class Range(NamedTuple):
    base: str
    head: str | None  # None for the working tree.


def ranges(roots: Mapping[str, Path], written: str) -> dict[str, Range]:
    """For each root that has the revisions.

    `A...B` starts where B left A. With no B, a range ends in the working tree.
    """
    parts = _RANGE.fullmatch(written)
    found, reason = {}, "No root of the workspace is in a git repository."
    if parts is None or not written:
        raise KgError(f"{written!r} is no revision. Write REV, A..B or A...B.")
    for repo, root in roots.items():
        try:
            if in_repository(root):
                base = commit_named(root, parts["base"] or "HEAD")
                head = commit_named(root, parts["head"]) if parts["head"] else None
                found[repo] = Range(_fork_point(root, base, head) if parts["dots"] == "..." else base, head)
        except GitError as error:
            reason = f"git does not know the revision {written!r} in {repo}: {error}"
    if not found:
        raise KgError(reason)
    return found


def commit_named(root: Path, name: str) -> str:
    try:
        return _line(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    except GitError as error:
        advice = (
            "This clone is shallow: run `git fetch --unshallow`."
            if is_shallow(root)
            else "Check it, or fetch it."
        )
        raise GitError(str(error) or f"no commit is named {name!r}. {advice}") from None


def _fork_point(root: Path, base: str, head: str | None) -> str:
    try:
        return _line(root, "merge-base", base, head or "HEAD")
    except GitError:
        other = head[:12] if head else "HEAD"
        raise GitError(
            f"it shares no commit with {other}. A shallow clone needs `git fetch --unshallow`."
        ) from None


def _line(root: Path, *arguments: str) -> str:
    return git(root, *arguments).stdout.decode().strip()
