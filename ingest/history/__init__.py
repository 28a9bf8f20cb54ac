"""The history stage: which files each recent commit changed."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from graph_model.change import Commit
from graph_model.secrets import redact_text
from ingest.scan import Scan
from ingest.scan.git import GitError, git, is_shallow
from ingest.state import Kept, State

MAX_COMMITS = 1000
_RECENT = 5
_KEPT = Kept[dict[str, tuple[str, list[list[str]]]]]()  # By repo, each with its last commit.


def read_history(scan: Scan, state: State) -> dict[str, list[list[str]]]:
    """The commits of each root that has any. git is asked again when another commit is checked out."""
    earlier = _KEPT.of(state) or {}
    logs = {
        repo: earlier[repo]
        if earlier.get(repo, ("",))[0] == head
        else (head, commits(scan.roots[repo], repo))
        for repo, head in scan.commits.items()
    }
    return {repo: log for repo, (_, log) in _KEPT.set(state, logs).items()}


def commits(root: Path, repo: str) -> list[list[str]]:
    """The keys of each commit's files, the newest commit first. A folder with no history has none."""
    try:
        log = _log(root, "--no-renames", "--format=%x01", f"--max-count={MAX_COMMITS}", "HEAD", "--")
    except GitError:
        return []
    return [
        [f"{repo}/{path}" for path in entry.lstrip("\0\n").split("\0") if path]
        for entry in os.fsdecode(log).split("\x01")[1:]
    ]


def recent_commits(roots: Mapping[str, Path], files: Iterable[tuple[str | None, str]]) -> list[Commit]:
    """The latest that changed any of these (repo, path) pairs."""
    found, files = [], list(files)
    for repo, root in roots.items():
        paths = sorted({f":(literal){path}" for owner, path in files if owner == repo})
        with suppress(GitError):
            form = "--format=%x01%h %cs %an%x02%s"
            log = _log(root, form, f"--max-count={_RECENT}", "HEAD", "--", *paths) if paths else b""
            for entry in log.decode(errors="replace").split("\x01")[1:]:
                heading, *changed = entry.split("\0")
                about, _, subject = heading.partition("\x02")
                commit, date, author = about.split(" ", 2)
                changed = [path.strip() for path in changed if path.strip()]
                found.append(Commit(repo, commit, date, redact_text(subject), changed, author))
    return sorted(found, key=lambda commit: commit.date, reverse=True)[:_RECENT]


def _log(root: Path, *arguments: str) -> bytes:
    """The oldest commits of a shallow clone have lost their parents, and so seem to add every file."""
    options = ("-z", "--name-only", "--no-merges", "--no-show-signature", "--relative")
    return git(root, "log", *options, f"--min-parents={int(is_shallow(root))}", *arguments).stdout
