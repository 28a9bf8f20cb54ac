"""Asking git about a folder, without running anything that the repository configures."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from graph_model.remotes import remote_name
from graph_model.tree import Checkout

_INERT = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
# The empty list of protocols wins over any that a repository allows.
_OFFLINE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
# git writes no such path into an index or a tree, but someone else may have.
_ESCAPING = re.compile(r"^/|(?:^|/)(?:\.\.|\.git)(?:/|$)", re.IGNORECASE)
# A git hook that runs kg passes these on, and they would point git at the hook's repository.
_INHERITED = {
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
}
_LONGEST_PATH = 4096


class GitError(Exception):
    """git is absent, or refused."""


class Listing(NamedTuple):
    tracked: set[str]
    untracked: set[str]  # A nested repository is one entry.
    unreadable: list[str]
    sparse: set[str]  # Tracked, and left out of the working tree on purpose.
    names: set[str]  # Tracked or not.
    printed: tuple[bytes, bytes]


def git(
    folder: Path, *arguments: str, input: bytes = b"", variables: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes]:
    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    try:
        done = subprocess.run(
            ["git", *_INERT, "-C", folder, *arguments],
            env={**environment, **_OFFLINE, **variables},
            input=input,
            capture_output=True,
        )
    except OSError as error:
        raise GitError(f"git cannot be run: {error.strerror}") from None
    if done.returncode:
        raise GitError(os.fsdecode(done.stderr).partition("\n")[0])
    return done


def in_repository(folder: Path) -> bool:
    return top_of(folder) is not None


def top_of(folder: Path) -> Path | None:
    """The top folder of the nearest repository that holds this one."""
    return next((above for above in (folder, *folder.parents) if os.path.lexists(above / ".git")), None)


def is_linked_worktree(folder: Path) -> bool:
    """Also one whose repository has forgotten it. A submodule has such a file too, and objects of its own."""
    own = _own_folder(folder)
    return own.parent.name == "worktrees" and not os.path.lexists(own / "objects")


def is_in_worktree(folder: Path) -> bool:
    return is_linked_worktree(top_of(folder) or folder)


def common_folder(top: Path) -> Path:
    """The `.git` folder that all the worktrees of a repository share."""
    own = _own_folder(top)
    return own.parent.parent if is_linked_worktree(top) else own


def linked_path(file: Path) -> Path:
    """The path that one of git's files of one line names, or the file itself if it cannot be read."""
    try:
        with file.open("rb") as opened:
            line = os.fsdecode(opened.readline(_LONGEST_PATH)).strip().removeprefix("gitdir: ")
        return Path(os.path.realpath(file.parent / line))
    except (OSError, ValueError):
        return file


def _own_folder(top: Path) -> Path:
    marker = top / ".git"
    return linked_path(marker) if os.path.isfile(marker) else Path(os.path.realpath(marker))  # noqa: PTH113


def is_shallow(folder: Path) -> bool:
    return git(folder, "rev-parse", "--is-shallow-repository").stdout.strip() == b"true"


def has_commit(folder: Path, commit: str) -> bool:
    try:
        git(folder, "cat-file", "-e", f"{commit}^{{commit}}")
    except GitError:
        return False
    return True


def head(folder: Path) -> str | None:
    """The commit that is checked out, if there is one."""
    try:
        return git(folder, "rev-parse", "--verify", "HEAD").stdout.decode().strip()
    except GitError:
        return None


def checkout(folder: Path) -> Checkout:
    def lines(*arguments: str) -> list[str]:
        try:
            return os.fsdecode(git(folder, *arguments).stdout).splitlines()
        except GitError:
            return []

    urls = [line.partition(" ")[2] for line in lines("config", "--get-regexp", r"^remote\..*\.url$")]
    names = lines("for-each-ref", "--points-at=HEAD", "--format=%(refname)")
    revisions = [head(folder), *(re.sub(r"^refs/(heads|tags|remotes/[^/]+)/", "", name) for name in names)]
    return Checkout(
        tuple(map(remote_name, urls)),
        tuple(dict.fromkeys(filter(None, revisions))),
        "".join(lines("rev-parse", "--show-prefix")).rstrip("/"),
    )


def list_files(folder: Path, earlier: Listing | None = None) -> Listing:
    """What git does not ignore, by path from the folder."""
    done = git(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    if earlier and earlier.printed == (done.stdout, done.stderr):
        return earlier
    entries = [(entry[0], entry[2:].rstrip("/")) for entry in _entries(done)]
    entries = [(tag, path) for tag, path in entries if _stays_inside(path)]
    return Listing(
        tracked={path for tag, path in entries if tag != "?"},
        untracked={path for tag, path in entries if tag == "?" and path != "."},
        unreadable=re.findall(r"could not open directory '(.*)/'", os.fsdecode(done.stderr)),
        sparse={path for tag, path in entries if tag == "S" and not os.path.lexists(folder / path)},
        names={path for tag, path in entries if tag != "?" or path != "."},
        printed=(done.stdout, done.stderr),
    )


def list_tree(folder: Path, commit: str) -> list[tuple[str, str, str]]:
    """The mode, the object id and the path from the folder of all that a commit has there."""
    entries = (entry.partition("\t") for entry in _entries(git(folder, "ls-tree", "-r", "-z", commit)))
    return [(about.split()[0], about.split()[2], path) for about, _, path in entries if _stays_inside(path)]


def changed_since(folder: Path, commit: str) -> set[str]:
    """Tracked paths that may differ from a commit. Of a submodule, only its commit counts."""
    options = "-z", "--name-only", "--relative", "--no-renames", "--ignore-submodules=dirty"
    done = git(folder, "diff-index", *options, commit, "--", variables=without_filters(folder))
    return set(filter(_stays_inside, _entries(done)))


def without_filters(folder: Path) -> dict[str, str]:
    """git reads a file that is as new as the index, and would pass it through its clean filter."""
    names = _entries(git(folder, "config", "-z", "--list", "--name-only"))
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    # `-c` cannot name a filter that has `=` in its name.
    filters = [name for name in names if name.startswith("filter.")]
    variables = {"GIT_CONFIG_COUNT": str(first + len(filters))}
    for number, name in enumerate(filters, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": ""}
    return variables


def _entries(done: subprocess.CompletedProcess[bytes]) -> list[str]:
    return list(filter(None, os.fsdecode(done.stdout).split("\0")))


def _stays_inside(path: str) -> bool:
    path = path.replace(os.sep, "/")
    return not (("/." in path or path[:1] in "./") and _ESCAPING.search(path))
