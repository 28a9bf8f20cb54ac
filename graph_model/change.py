"""What a diff changes, in terms that do not depend on which version was ingested."""

from typing import NamedTuple

import msgspec

from graph_model.unseen import Unseen


class FileChange(msgspec.Struct):
    file: str
    symbols: list[str] = []  # Ids of those that were edited or added.
    removed: list[str] = []  # Ids that only the old side has.
    is_top_level: bool = False  # Code outside every symbol changed, or the file is gone.
    is_source: bool = False
    packages: list[str] = []  # In a manifest, the words of its edited lines, which may name packages.
    # For each side's digest, the first and last line of each hunk there.
    hunks: dict[str, list[tuple[int, int]]] = {}


class FormerUse(msgspec.Struct):
    """An edge of the old side that led to something removed."""

    source: str
    type: str
    target: str
    line: int | None


class OldSide(msgspec.Struct):
    """What the stored graph no longer has."""

    removed: dict[str, str] = {}  # The name of each, by id.
    uses: list[FormerUse] = []
    mentions: list[Unseen] = []  # Those that the working tree still has.


class Commit(msgspec.Struct):
    repo: str
    commit: str
    date: str
    subject: str
    files: list[str]
    author: str = ""


class Baseline(msgspec.Struct):
    """The commit that a root is compared with."""

    repo: str
    commit: str
    date: str
    is_first: bool = False  # The root has no commit as old as was asked for.


class Edited(NamedTuple):
    """What a change did to one file."""

    file: str
    lines: list[int]  # Those that it wrote.
    removed: list[str]  # The text of those that it only took out.


class Authorship(NamedTuple):
    commits: list[Commit]
    is_uncommitted: bool  # At least in part.
