"""Which files of a root are candidates: git's answer where there is one, else a walk by the same rules."""

import os
import posixpath
import re
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from graph_model.errors import KgError
from graph_model.place import Place, Problem
from graph_model.settings import ScanSettings
from graph_model.tree import folders_above
from ingest.scan import git
from ingest.scan.ignores import IgnoreFile, IgnoreFiles, compiled

# Tools fill these. They are skipped only when git does not track them.
_TOOL_FOLDERS = {
    "node_modules", "bower_components", "site-packages", "__pycache__", ".terraform", ".terragrunt-cache",
    ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".next", ".nuxt", ".serverless",
}  # fmt: skip
_TOOL_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}

Ignores = tuple[tuple[str, IgnoreFile], ...]  # Each with its folder's prefix, the innermost first.


class Patterns:
    """Patterns of kg.toml, written as in .gitignore."""

    def __init__(self, lines: list[str]) -> None:
        # A backslash before a letter escapes nothing: it is a path as Windows writes it.
        lines = [re.sub(r"\\(?=\w)", "/", line) for line in lines]
        self._names = {name for line in lines for name in line.split("/")}
        try:
            self._spec = compiled(lines) if lines else None
        except ValueError as error:
            raise KgError(f"[scan] in the configuration has a wrong pattern: {error}.") from None

    def name(self, folder_name: str) -> bool:
        """Whether one of them spells out this name."""
        return folder_name in self._names

    def __bool__(self) -> bool:
        return self._spec is not None

    def __contains__(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(path)


class Boundary:
    """What counts as inside the roots. A version control folder does not: it may hold a job's token."""

    def __init__(self, roots: Iterable[Path], is_closed: bool) -> None:
        self.is_closed = is_closed  # Whether nothing outside may be read.
        self._roots = [Path(os.path.realpath(root)) for root in roots]

    def outside_target(self, path: Path) -> Path | None:
        """Where a path leads through its links, if that is outside."""
        target = Path(os.path.realpath(path))
        inner = [target.relative_to(root) for root in self._roots if target.is_relative_to(root)]
        return None if inner and _VERSION_CONTROL.isdisjoint(map(str.lower, inner[0].parts)) else target


class Listing:
    """The regular files of one root by their paths, and what was left out on the way."""

    def __init__(
        self, repo: str, root: Path, settings: ScanSettings, ignore_files: IgnoreFiles, boundary: Boundary
    ) -> None:
        self.files: dict[str, os.stat_result] = {}
        self.skipped: set[Problem] = set()
        self.outside: dict[str, Path] = {}  # Each link that was followed out of the roots, and where to.
        self.include = Patterns(settings.include)
        self._boundary = boundary
        self._exclude = Patterns(settings.exclude)
        self._repo = repo
        self._root = root
        self._prefix = f"{root}/"  # Joining texts is much quicker than joining paths.
        self._ignore_files = ignore_files
        self._follow_links = settings.follow_links
        self._followed: set[Path] = set()
        self._tool_folder = cache(self._is_tool_folder)
        self._link = cache(self._is_link)
        self._list_folder("", use_git=git.in_repository(root))
        if self.include:
            self._add_included()

    def skip(self, path: str, kind: str, message: str) -> None:
        shown = path.encode(errors="replace").decode()
        self.skipped.add(Problem(Place(f"{self._repo}/{shown}".rstrip("/")), kind, message))

    def substitute(self, path: str, other: Path | None) -> None:
        """Lists another file under this path, or with None nothing."""
        self.files.pop(path, None)
        self.skipped -= {problem for problem in self.skipped if problem.place.path == path}
        if other and not (self._exclude and self._excluded(path, is_folder=False)):
            self.files[path] = other.stat()

    def _list_folder(self, folder: str, use_git: bool) -> None:
        listing = self._ask_git(folder) if use_git else None
        # git lists nothing in a folder that an outer repository ignores, yet the user asked for it.
        if not listing or not (listing.tracked or listing.untracked):
            self._walk(folder)
            return
        for path in listing.unreadable:
            self.skip(posixpath.join(folder, path), "unreadable", "The folder cannot be opened.")
        barrier_above = cache(self._first_barrier)
        for name in sorted(listing.tracked | listing.untracked):
            path = f"{folder}/{name}" if folder else name
            barrier = barrier_above(path.rpartition("/")[0], folder, name in listing.tracked)
            if barrier is not None and self._add(barrier or path):
                self._list_nested(barrier or path)

    def _ask_git(self, folder: str) -> git.Listing | None:
        try:
            return git.list_files(self._root / folder)
        except git.GitError as error:
            self.skip(folder, "git failed", f"Only its .gitignore files were applied ({error}).")
            return None

    def _first_barrier(self, parent: str, folder: str, tracked: bool) -> str | None:
        """A link that has replaced a folder down to `parent`; None inside a tool's folder; or else ""."""
        for above in _folders_down_to(parent):
            if len(above) <= len(folder):
                continue
            if self._link(above):
                return above
            if not tracked and self._tool_folder(above):
                return None
        return ""

    def _list_nested(self, folder: str) -> None:
        """A folder that git lists is a nested repository, a submodule or a link."""
        marker = self._root / folder / ".git"
        if git.is_linked_worktree(self._root / folder):
            self.skip(folder, "worktree", "A linked git worktree is another copy of a repository.")
        elif os.path.lexists(marker) or self._link(folder):
            self._list_folder(folder, use_git=os.path.lexists(marker))
        elif not any((self._root / folder).glob("*")):
            self.skip(folder, "empty submodule", "Run `git submodule update --init` to have it read.")

    def _walk(self, start: str) -> None:
        pending: list[tuple[str, list[str], Ignores]] = [(start, self._names_in(start), ())]
        while pending:
            folder, names, ignores = pending.pop()
            prefix = f"{folder}/" if folder else ""
            if ".gitignore" in names:
                ignores = ((prefix, self._read_ignores(f"{prefix}.gitignore")), *ignores)
            for path in [prefix + name for name in names if name not in _VERSION_CONTROL]:
                if ignores and _ignored(path + "/" * os.path.isdir(self._prefix + path), ignores):  # noqa: PTH112
                    continue
                if not self._add(path) or (_has_tool_name(path) and self._tool_folder(path)):
                    continue
                # Its names spare most folders a look for each marker.
                inside = self._names_in(path)
                if not _TOOL_MARKERS.isdisjoint(inside) and self._tool_folder(path):
                    continue
                if ".git" in inside and os.access(f"{self._prefix}{path}/.git", os.F_OK):
                    self._list_nested(path)
                else:
                    pending.append((path, inside, ignores))

    def _add_included(self) -> None:
        for folder, folders, names in os.walk(self._root):
            inside = Path(folder).relative_to(self._root)
            # `*.pb.go` is not meant to reach into every dependency.
            folders[:] = [
                name
                for name in sorted(set(folders) - _VERSION_CONTROL)
                if self.include.name(name) or not self._tool_folder((inside / name).as_posix())
                if not git.is_linked_worktree(Path(folder, name))
            ]
            for path in ((inside / name).as_posix() for name in sorted(names)):
                if path in self.include and path not in self.files:
                    self._add(path)

    def _add(self, path: str) -> bool:
        """Take a file, or say why not. True for a folder to go into."""
        try:
            path.encode()
            status = os.lstat(self._prefix + path)
            if self._exclude and self._excluded(path, stat.S_ISDIR(status.st_mode)):
                return False
            if stat.S_ISLNK(status.st_mode):
                if not self._may_follow(path):
                    return False
                status = (self._root / path).stat()
                if target := self._boundary.outside_target(self._root / path):
                    self.outside[path] = target
        except UnicodeEncodeError:
            self.skip(path, "unreadable", "Its name is not valid UTF-8.")
        except OSError as error:
            # git still lists a tracked file that was deleted.
            if self._link(path) or not isinstance(error, FileNotFoundError | NotADirectoryError):
                self.skip(path, "unreadable", f"{error.strerror}.")
        else:
            if stat.S_ISREG(status.st_mode):
                self.files[path] = status
            elif not stat.S_ISDIR(status.st_mode):
                self.skip(path, "special file", "A pipe, a socket or a device is not read.")
            return stat.S_ISDIR(status.st_mode)
        return False

    def _excluded(self, path: str, is_folder: bool) -> bool:
        if path + "/" * is_folder not in self._exclude:
            return False
        outermost = next(
            (above for above in _folders_down_to(path)[:-1] if f"{above}/" in self._exclude), path
        )
        self.skip(outermost, "excluded", "It matches `exclude` under [scan].")
        return True

    def _may_follow(self, link: str) -> bool:
        if self._boundary.is_closed and self._boundary.outside_target(self._root / link):
            self.skip(link, "symbolic link", "It leads out of the roots, and the workspace is untrusted.")
            return False
        if not self._follow_links:
            self.skip(link, "symbolic link", "Set `follow_links = true` under [scan] to read it.")
            return False
        target = Path(os.path.realpath(self._root / link))
        if target.is_dir():
            seen = (self._root, *self._followed)
            if any(target.is_relative_to(other) or other.is_relative_to(target) for other in seen):
                self.skip(link, "symbolic link", "It leads to a folder that is already read.")
                return False
            self._followed.add(target)
        return True

    def _is_link(self, path: str) -> bool:
        return os.path.islink(self._prefix + path)  # noqa: PTH114 - pathlib raises without permission.

    def _is_tool_folder(self, folder: str) -> bool:
        found = _has_tool_name(folder) or any(
            os.access(f"{self._prefix}{folder}/{marker}", os.F_OK) for marker in _TOOL_MARKERS
        )
        if found:
            self.skip(folder, "dependency folder", "A tool fills it. `include` under [scan] reads it.")
        return found

    def _names_in(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._prefix + folder))  # noqa: PTH208 - It is slower.
        except OSError as error:
            self.skip(folder, "unreadable", f"{error.strerror}.")
            return []

    def _read_ignores(self, path: str) -> IgnoreFile:
        file = self._root / path
        try:
            # As in git, an ignore file that is a link counts for nothing.
            data = file.read_bytes() if file.is_file() and not self._link(path) else b""
        except OSError:
            data = b""  # It is reported when it is read as a file of the root.
        return self._ignore_files.of(data)


def _has_tool_name(folder: str) -> bool:
    return folder.rpartition("/")[2] in _TOOL_FOLDERS


@cache
def _folders_down_to(path: str) -> tuple[str, ...]:
    return (*reversed(list(folders_above(path))), path) if path else ()


def _ignored(path: str, ignores: Ignores) -> bool:
    for prefix, file in ignores:
        verdict = file.verdict(path.removeprefix(prefix))
        if verdict is not None:
            return verdict
    return False
