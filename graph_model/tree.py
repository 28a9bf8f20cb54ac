"""The scanned files of a workspace, as parsers and resolvers see them."""

import os
import posixpath
import re
from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from fnmatch import translate
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from graph_model.place import split_key
from graph_model.versions import came_or_went, revised

CODEOWNERS_PATHS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_MOST_FILES_FOLLOWED = 1000  # With more that came or went, sorting all is quicker.


class Checkout(NamedTuple):
    """What git says of a root."""

    remotes: tuple[str, ...] = ()  # Each as `host/owner/name`.
    revisions: tuple[str, ...] = ()  # Its commit, then the branches and tags that point at it.
    prefix: str = ""  # The root's path in its repository.


class Enclosing(NamedTuple):
    """The repository that a root is a subfolder of."""

    prefix: str  # The root's path in it.
    codeowners: Mapping[str, str]  # The text of each such file, by its path there.


class _Listed(dict[str, str]):
    """The digests of some files. Those of the others are given only when they are asked for by key."""

    def __init__(self, digests: Mapping[str, str], files: Iterable[str]) -> None:
        super().__init__((file, digests[file]) for file in files)
        self._all = digests

    def __missing__(self, file: str) -> str:
        return self._all[file]


class Tree:
    """Files by key (`repo/path`). What the scan left out does not exist here, so no parser can reach it."""

    def __init__(
        self,
        roots: Mapping[str, Path],
        digests: Mapping[str, str],
        read: Callable[[str], str],
        checkout: Callable[[str], Checkout] = lambda _: Checkout(),
        read_bytes: Callable[[str], bytes] | None = None,
        enclosing: Mapping[str, Enclosing] = {},
        names: "FileNames | None" = None,
    ) -> None:
        """`names` are those of an earlier version of the digests, if that spares listing them again."""
        self.roots = roots
        self.enclosing = enclosing
        self.digests = digests
        self.names = names.following(digests) if names else FileNames(digests, sorted(digests))
        self.files = self.names.files
        self._read = read
        self._checkout = checkout
        self._read_bytes = read_bytes or (lambda file: read(file).encode())

    def reading_with(self, read: Callable[[str], str]) -> "Tree":
        """The same files, with another way to their text."""
        twin = copy(self)
        twin._read = read
        return twin

    def listing_only(self, files: Iterable[str]) -> "Tree":
        """The others can still be read by their keys."""
        digests = _Listed(self.digests, files)
        return Tree(self.roots, digests, self._read, self._checkout, self._read_bytes, self.enclosing)

    def __contains__(self, file: object) -> bool:
        return file in self.digests

    def text(self, file: str) -> str:
        """Decoded, with `\\n` line ends and no BOM. Secrets are still in it."""
        return self._read(file)

    def data(self, file: str) -> bytes:
        return self._read_bytes(file)

    def checkout(self, repo: str) -> Checkout:
        return self._checkout(repo)

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth."""
        # "0" is the character after "/".
        return self.files[bisect_left(self.files, folder + "/") : bisect_left(self.files, folder + "0")]

    def select(self, folder: str, is_wanted: Callable[[str], bool]) -> list[str]:
        """Some of the files under a folder, chosen by their keys alone."""
        return list(filter(is_wanted, self.under(folder)))

    def inside(self, folder: str) -> list[str]:
        """The files directly in a folder."""
        return [file for file in self.under(folder) if "/" not in file[len(folder) + 1 :]]

    def is_folder(self, key: str) -> bool:
        first = bisect_left(self.files, key + "/")
        return first < len(self.files) and self.files[first].startswith(key + "/")

    def named(self, *patterns: str) -> list[str]:
        """The files whose own name matches one of these lower-case globs, in any letter case."""
        by_name = self.names.by_name
        return sorted(file for name in _globs(patterns).among(by_name) for file in by_name[name])

    def matching(self, pattern: str) -> list[str]:
        """The files in whose key a regular expression finds something."""
        return sorted(_searcher(pattern).among(self.names.keys))

    def join(self, folder: str, relative: str) -> str | None:
        """The key that a path leads to from a folder, in whichever root. None when it leaves them all."""
        repo, path = split_key(folder)
        inside = posixpath.normpath(posixpath.join(path, relative))
        if not inside.startswith(("/", "..")):
            return repo if inside == "." else f"{repo}/{inside}"
        target = Path(os.path.normpath(self.roots[repo] / inside))
        for name, root in self.roots.items():
            if target.is_relative_to(root):
                return "/".join((name, *target.relative_to(root).parts))
        return None


class FileNames:
    """Which files there are. Trees that differ only in contents share one."""

    def __init__(self, keys: Mapping[str, object], files: list[str]) -> None:
        self.keys = keys
        self.files = files  # In order.

    @cached_property
    def by_name(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in self.files:
            found.setdefault(_lower_name(file), []).append(file)
        return found

    def following(self, keys: Mapping[str, object]) -> "FileNames":
        changed = came_or_went(self.keys, keys)
        if len(changed) > _MOST_FILES_FOLLOWED:
            return FileNames(keys, sorted(keys))
        later = FileNames(keys, self.files.copy() if changed else self.files)
        namesakes = {name: list(self.by_name.get(name, ())) for name in map(_lower_name, changed)}
        for file in changed:
            for files in later.files, namesakes[_lower_name(file)]:
                if file in keys:
                    insort(files, file)
                else:
                    del files[bisect_left(files, file)]
        later.by_name = revised(
            self.by_name, {name: all for name, all in namesakes.items() if all}, namesakes
        )
        return later


def _lower_name(file: str) -> str:
    return file.rpartition("/")[2].lower()


def folders_above(key: str) -> Iterator[str]:
    """The folders that hold a key, from the nearest to its root."""
    while key := key.rpartition("/")[0]:
        yield key


class _Matcher:
    """It tries only the names that the last tree lacked, since one update's tree is much like the next."""

    def __init__(self, matches: Callable[[str], object]) -> None:
        self._matches = matches
        self._last: tuple[Mapping[str, object], frozenset[str]] = {}, frozenset()  # Tried, and matched.

    def among(self, names: Mapping[str, object]) -> frozenset[str]:
        tried, matched = self._last
        if names is not tried:
            changed = came_or_went(tried, names) if tried else names
            came = filter(self._matches, filter(names.__contains__, changed))
            matched = matched.difference(changed).union(came)
            self._last = names, matched
        return matched


@lru_cache(maxsize=1024)
def _globs(patterns: tuple[str, ...]) -> _Matcher:
    return _Matcher(re.compile("|".join(map(translate, patterns))).fullmatch)


@lru_cache(maxsize=16)
def _searcher(pattern: str) -> _Matcher:
    return _Matcher(re.compile(pattern).search)
