"""Which files of a root are candidates: git's answer where there is one, else a walk by the same rules."""

import os
import posixpath
import stat
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from graph_model.place import Place, Problem
from graph_model.settings import ScanSettings
from graph_model.tree import folders_above
from ingest.scan import git
from ingest.scan.boundary import VERSION_CONTROL, Boundary
from ingest.scan.ignores import IgnoreFile, IgnoreFiles
from ingest.scan.patterns import Patterns
from ingest.scan.statuses import Statuses

if TYPE_CHECKING:
    from ingest.scan.notifications import Notifications

# Tools fill these. They are skipped only when git does not track them.
_TOOL_FOLDERS = {
    "node_modules", "bower_components", "site-packages", "__pycache__", ".terraform", ".terragrunt-cache",
    ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".gradle", ".next", ".nuxt", ".serverless",
}  # fmt: skip
_TOOL_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
_SWAYING_OTHERS = {".gitignore", ".git", *_TOOL_MARKERS}

Ignores = tuple[tuple[str, IgnoreFile], ...]  # Each with its folder's prefix, the innermost first.
Entries = dict[str, bool]  # Of a folder, by name and in order: whether each leads to a folder.


class _RearrangedError(Exception):
    """More has changed than regular files."""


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
        self._statuses = Statuses(self._prefix)
        self._tool_folders: dict[str, bool] = {}
        self._links: dict[str, bool] = {}
        self._walked: dict[str, tuple[Entries, Ignores]] = {}
        self._asked: dict[str, git.Listing | None] = {}  # What git said of each folder.
        self._asking: dict[str, Future[git.Listing]] = {}
        self._not_taken: set[str] = set()  # Folders, links, and all else that is there and is not in `files`.
        self._follows_a_link = False
        self._is_in_git = git.in_repository(root)
        self._link("")  # For its status, which must be older than the list of its entries.
        self._list_folder("", use_git=self._is_in_git)
        if self.include:
            self._add_included()

    def skip(self, path: str, kind: str, message: str) -> None:
        self.skipped.add(self._problem(path, kind, message))

    def _problem(self, path: str, kind: str, message: str) -> Problem:
        shown = path.encode(errors="replace").decode()
        return Problem(Place(f"{self._repo}/{shown}".rstrip("/")), kind, message)

    def exclusion_of(self, path: str, is_folder: bool = False) -> Problem | None:
        if not self._exclude or path + "/" * is_folder not in self._exclude:
            return None
        above = (folder for folder in _folders_down_to(path)[:-1] if f"{folder}/" in self._exclude)
        return self._problem(next(above, path), "excluded", "It matches `exclude` under [scan].")

    def start_asking_git(self, threads: Executor) -> None:
        """For the next `refresh`."""
        for folder, earlier in self._asked.items() if self._can_refresh() else ():
            self._asking[folder] = threads.submit(git.list_files, self._root / folder, earlier)

    def _can_refresh(self) -> bool:
        return not (self.include or self._follows_a_link) and git.in_repository(self._root) == self._is_in_git

    def refresh(self, notifications: "Notifications | None") -> set[str] | None:
        """Follows the regular files that came, went or may have changed, and gives their paths.

        None if more has changed, such as a folder or an ignore file. This listing is then of no more use.
        """
        if not self._can_refresh():
            return None
        skipped = len(self.skipped)
        try:
            is_listed: dict[str, bool] = {}
            for path, was_folder in self._statuses.moved(notifications):
                if was_folder:
                    is_listed.update(self._changes_in_folder(path))
                else:
                    is_listed.setdefault(path, True)
            for folder in self._asked:
                is_listed.update(self._changes_by_git(folder))
            for path in sorted(is_listed):
                self._renew(path, is_listed[path])
        except _RearrangedError:
            return None
        return set(is_listed) if len(self.skipped) == skipped else None

    def _renew(self, path: str, is_listed: bool) -> None:
        self.files.pop(path, None)
        self._statuses.forget(path)
        if is_listed:
            self._add(path)
        if path in self._not_taken or path in self._links or path.rpartition("/")[2] in _SWAYING_OTHERS:
            raise _RearrangedError

    def _changes_in_folder(self, folder: str) -> Iterator[tuple[str, bool]]:
        """The paths that came or went, each with whether it is listed now."""
        if not self._statuses.is_folder(folder):
            raise _RearrangedError
        if folder in self._walked:
            (earlier, ignores), entries = self._walked[folder], self._entries_of(folder)
            self._walked[folder] = entries, ignores
            for name, is_folder in earlier.items() ^ entries.items():
                if is_folder or name in _SWAYING_OTHERS or not (earlier and entries):
                    raise _RearrangedError
                path = posixpath.join(folder, name)
                yield path, name in entries and name not in VERSION_CONTROL and not _ignored(path, ignores)
        elif not (_has_tool_name(folder) and self._tool_folders.get(folder)) and (
            folder in self._not_taken
            or (folder in self._tool_folders and self._tool_folders[folder] != self._has_marker(folder))
        ):
            raise _RearrangedError

    def _changes_by_git(self, folder: str) -> Iterator[tuple[str, bool]]:
        old, new = self._asked[folder], self._ask_git(folder)
        if old is new:
            return
        if not (old and new and old.names and new.names) or old.unreadable != new.unreadable:
            raise _RearrangedError
        for name in (old.tracked ^ new.tracked) | (old.untracked ^ new.untracked):
            path, tracked = posixpath.join(folder, name), not (name in old.untracked or name in new.untracked)
            if self._first_barrier(path.rpartition("/")[0], folder, tracked) != "":
                raise _RearrangedError
            yield path, name in new.names

    def _list_folder(self, folder: str, use_git: bool) -> None:
        listing = self._ask_git(folder) if use_git else None
        # git lists nothing in a folder that an outer repository ignores, yet the user asked for it.
        if not listing or not listing.names:
            self._walk(folder)
            return
        for path in listing.unreadable:
            self.skip(posixpath.join(folder, path), "unreadable", "The folder cannot be opened.")
        barrier_above = cache(self._first_barrier)
        for name in sorted(listing.names):
            path = f"{folder}/{name}" if folder else name
            barrier = barrier_above(path.rpartition("/")[0], folder, name in listing.tracked)
            if barrier is not None and self._add(barrier or path):
                self._list_nested(barrier or path)

    def _ask_git(self, folder: str) -> git.Listing | None:
        try:
            asking = self._asking.pop(folder, None)
            self._asked[folder] = asking.result() if asking else git.list_files(self._root / folder)
        except git.GitError as error:
            self.skip(folder, "git failed", f"Only its .gitignore files were applied ({error}).")
            self._asked[folder] = None
        return self._asked[folder]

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
        pending: list[tuple[str, Entries, Ignores]] = [(start, self._entries_of(start), ())]
        while pending:
            folder, names, ignores = pending.pop()
            prefix = f"{folder}/" if folder else ""
            if ".gitignore" in names:
                ignores = ((prefix, self._read_ignores(f"{prefix}.gitignore")), *ignores)
            self._walked[folder] = names, ignores
            for name, is_folder in names.items():
                path = prefix + name
                if name in VERSION_CONTROL or (ignores and _ignored(path + "/" * is_folder, ignores)):
                    continue
                if not self._add(path) or (_has_tool_name(path) and self._tool_folder(path)):
                    continue
                # Its names spare most folders a look for each marker.
                inside = self._entries_of(path)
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
                for name in sorted(set(folders) - VERSION_CONTROL)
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
            status = self._statuses.of(path)
            if not stat.S_ISREG(status.st_mode):
                self._not_taken.add(path)
            if exclusion := self.exclusion_of(path, stat.S_ISDIR(status.st_mode)):
                self.skipped.add(exclusion)
                self._not_taken.add(path)
                return False
            if stat.S_ISLNK(status.st_mode):
                if not self._may_follow(path):
                    return False
                status = (self._root / path).stat()
                if target := self._boundary.outside_target(self._root / path):
                    self.outside[path] = target
        except UnicodeEncodeError:
            self._not_taken.add(path)
            self.skip(path, "unreadable", "Its name is not valid UTF-8.")
        except OSError as error:
            # git still lists a tracked file that was deleted.
            if path in self._not_taken or not isinstance(error, FileNotFoundError | NotADirectoryError):
                self._not_taken.add(path)
                self.skip(path, "unreadable", f"{error.strerror}.")
        else:
            if stat.S_ISREG(status.st_mode):
                self.files[path] = status
            elif not stat.S_ISDIR(status.st_mode):
                self.skip(path, "special file", "A pipe, a socket or a device is not read.")
            return stat.S_ISDIR(status.st_mode)
        return False

    def _may_follow(self, link: str) -> bool:
        if self._boundary.is_closed and self._boundary.outside_target(self._root / link):
            self.skip(link, "symbolic link", "It leads out of the roots, and the workspace is untrusted.")
            return False
        if not self._follow_links:
            self.skip(link, "symbolic link", "Set `follow_links = true` under [scan] to read it.")
            return False
        self._follows_a_link = True
        target = Path(os.path.realpath(self._root / link))
        if target.is_dir():
            seen = (self._root, *self._followed)
            if any(target.is_relative_to(other) or other.is_relative_to(target) for other in seen):
                self.skip(link, "symbolic link", "It leads to a folder that is already read.")
                return False
            self._followed.add(target)
        return True

    def _link(self, path: str) -> bool:
        if path not in self._links:
            self._links[path] = False
            with suppress(OSError):
                self._links[path] = stat.S_ISLNK(self._statuses.of(path).st_mode)
        return self._links[path]

    def _tool_folder(self, folder: str) -> bool:
        if folder not in self._tool_folders:
            self._tool_folders[folder] = _has_tool_name(folder) or self._has_marker(folder)
            if self._tool_folders[folder]:
                self.skip(folder, "dependency folder", "A tool fills it. `include` under [scan] reads it.")
        return self._tool_folders[folder]

    def _has_marker(self, folder: str) -> bool:
        return any(os.access(f"{self._prefix}{folder}/{marker}", os.F_OK) for marker in _TOOL_MARKERS)

    def _entries_of(self, folder: str) -> Entries:
        try:
            with os.scandir(self._prefix + folder) as entries:
                return dict(sorted((entry.name, _is_folder(entry)) for entry in entries))
        except OSError as error:
            self.skip(folder, "unreadable", f"{error.strerror}.")
            return {}

    def _read_ignores(self, path: str) -> IgnoreFile:
        file = self._root / path
        try:
            # As in git, an ignore file that is a link counts for nothing.
            data = file.read_bytes() if not self._link(path) and file.is_file() else b""
        except OSError:
            data = b""  # It is reported when it is read as a file of the root.
        return self._ignore_files.of(data)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """An entry raises where its link cannot be followed."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112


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
