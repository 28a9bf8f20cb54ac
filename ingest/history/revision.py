"""A root as one commit had it, submodules included, and which of its files may have changed since."""

import io
import os
import shlex
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from graph_model.errors import KgError
from ingest.scan import git

_LINK_MODE = "120000"
_SUBMODULE_MODE = "160000"


class Blob(NamedTuple):
    repository: Path
    commit: str
    id: str
    is_link: bool


class Revision:
    """Paths start at the root."""

    def __init__(self, root: Path, commit: str) -> None:
        self.root = root
        self.blobs: dict[str, Blob] = {}
        self.commits: dict[Path, str] = {}  # That of the root, and of each submodule by its folder.
        self.candidates: set[str] = set()  # Every path that differs in the working tree, and some more.
        self.uncompared: dict[str, str] = {}  # Paths that may differ, each with why that is not known.
        try:
            self._add_repository("", commit)
        except git.GitError as error:
            raise _incomplete_clone(root, commit, f"git cannot list the files ({error})") from None

    def content(self, path: str) -> bytes | None:
        """None if the commit has no such file. That of a link is the path that it leads to."""
        if (blob := self.blobs.get(path)) is None:
            return None
        try:
            return git.git(blob.repository, "cat-file", "blob", blob.id).stdout
        except git.GitError:
            raise _incomplete_clone(blob.repository, blob.commit, f"This clone lacks {path}") from None

    def export(self, folder: Path) -> dict[str, Path | None]:
        """Writes the files that may differ in the working tree, and gives each one's copy, if it has one.

        Blob by blob, since `git archive` would run the repository's filters.
        """
        copies: dict[str, Path | None] = dict.fromkeys(filter(_is_utf8, self.candidates))
        blobs = {path: blob for path in copies if (blob := self.blobs.get(path)) and not blob.is_link}
        for repository, commit in {(blob.repository, blob.commit) for blob in blobs.values()}:
            ids = {path: blob.id for path, blob in blobs.items() if blob.repository == repository}
            try:
                for path, content in zip(ids, _contents(repository, list(ids.values())), strict=True):
                    copy = copies[path] = folder / path
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(content)
            except git.GitError:
                raise _incomplete_clone(repository, commit, "This clone lacks some files") from None
        return copies

    def _add_repository(self, prefix: str, commit: str | None) -> None:
        """With no commit, the repository is new, and so are all its files."""
        folder = self.root / prefix
        listing = git.list_files(folder)
        self.commits |= {folder: commit} if commit else {}
        changed = listing.untracked | (git.changed_since(folder, commit) if commit else listing.tracked)
        submodules = {}
        for mode, id, path in git.list_tree(folder, commit) if commit else ():
            if mode == _SUBMODULE_MODE:
                submodules[path] = id
            elif path not in listing.sparse and commit:
                self.blobs[prefix + path] = Blob(folder, commit, id, mode == _LINK_MODE)
        for path in sorted(changed | submodules.keys()):
            if path in listing.sparse:
                if path in changed:
                    self.uncompared[prefix + path] = "lies outside the sparse checkout"
            elif _is_nested_repository(folder / path):
                self._add_nested(prefix + path, submodules.get(path))
            elif path in changed:
                self.candidates.add(prefix + path)
                if path in submodules or (_is_folder(folder / path) and path in listing.tracked):
                    self.uncompared[prefix + path] = "is a submodule that has changed and is not checked out"

    def _add_nested(self, path: str, commit: str | None) -> None:
        if git.is_linked_worktree(self.root / path):
            return
        try:
            self._add_repository(f"{path}/", commit)
        except git.GitError:
            self.uncompared[path] = (
                f"is a submodule that lacks its earlier commit {commit[:12]}"
                if commit
                else "is a repository that git cannot read"
            )


@contextmanager
def substitutes_for(revisions: Mapping[str, Revision]) -> Iterator[dict[str, Path | None]]:
    """What makes a scan of the working trees one of these revisions. The copies last until it ends."""
    with tempfile.TemporaryDirectory(prefix="kg-") as scratch:
        yield {
            f"{repo}/{path}": copy
            for repo, revision in revisions.items()
            for path, copy in revision.export(Path(scratch, repo)).items()
        }


def is_plain_path(path: Path) -> bool:
    """Whether no link lies on the way to it."""
    return os.path.realpath(path) == str(path)


def _is_utf8(path: str) -> bool:
    """The scan reads no file of another name."""
    return path.encode(errors="replace").decode() == path


def _is_folder(path: Path) -> bool:
    return is_plain_path(path) and os.path.isdir(path)  # noqa: PTH112 - pathlib raises without permission.


def _is_nested_repository(path: Path) -> bool:
    return _is_folder(path) and os.path.lexists(path / ".git")


def _contents(repository: Path, ids: list[str]) -> Iterator[bytes]:
    asked = "".join(f"{id}\n" for id in ids).encode()
    stream = io.BytesIO(git.git(repository, "cat-file", "--batch", input=asked).stdout)
    for id in ids:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise git.GitError(f"{id} is missing")
        yield stream.read(int(size) + 1)[:-1]


def _incomplete_clone(repository: Path, commit: str, fault: str) -> KgError:
    return KgError(
        f"{fault} as of {commit[:12]}, so the diff cannot be judged. kg fetches nothing; in a partial clone, "
        f"`git -C {shlex.quote(str(repository))} diff --stat {commit[:12]}` fetches what it needs."
    )
