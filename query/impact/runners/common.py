"""What the runners share: a test file that a change reaches, the files around it, and how it is selected."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from graph_model.tree import folders_above


class TestFile(NamedTuple):
    file: str  # Its key.
    text: str | None  # None when it is not on this machine.
    cases: Sequence[str]  # The qualified names of its reached tests and classes. With none, all of it runs.
    has_cases: bool  # Whether it defines or inherits a function that the language's rules mark as a test.
    classes: Mapping[str, bool]  # Those at its top, and whether each defines or inherits a test.
    base_headers: Callable[[str], list[str]]  # The declarations of a class of it and of its ancestors.


class Selection(NamedTuple):
    """Those that differ only in `selectors` become one command."""

    runner: str
    folder: str  # The key of the folder to run in.
    command: tuple[str, ...]  # The program and its options.
    selectors: Sequence[str]
    # From the distinct selectors to the arguments that follow `command`.
    arguments: Callable[[list[str]], list[str]] = list


# Of a test whose runner kg cannot tell. What is no test has None.
UNKNOWN_RUNNER = Selection("", "", (), ())


class Files:
    """The files of the graph, by key."""

    def __init__(self, folders: Mapping[str, Sequence[str]], read: Callable[[str], str | None]) -> None:
        self._folders = folders
        self._read = cache(read)
        self._names = cache(lambda folder: frozenset(self.names_in(folder)))

    def names_in(self, folder: str) -> Sequence[str]:
        return self._folders.get(folder, ())

    def has(self, file: str) -> bool:
        folder, _, name = file.rpartition("/")
        return name in self._names(folder)

    def text(self, file: str) -> str:
        """Empty for one that is absent."""
        return (self.has(file) and self._read(file)) or ""

    def nearest(self, file: str, *names: str) -> str | None:
        """The nearest folder above a file that has one of these."""
        return next(
            (folder for folder in folders_above(file) if not self._names(folder).isdisjoint(names)), None
        )


def root_of(file: str) -> str:
    return file.partition("/")[0]


def path_from(folder: str, file: str) -> str:
    """Of a file in the folder. No program takes it for an option, or for a file of options as `@name` is."""
    path = file[len(folder) + 1 :]
    return path if path[:1].isalnum() or path[:1] == "_" else posixpath.join(".", path).rstrip("/")
