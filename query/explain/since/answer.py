"""The part of an explanation that `--since` adds."""

from typing import Literal

import msgspec

from graph_model.change import Baseline, Commit
from query.diff.answer import How

Relation = Literal[
    "line",  # The very line of a frame or of the message.
    "frame",  # Elsewhere in a frame's function, or in the code that was named.
    "called",  # What those call or use.
    "read",  # A value, a flag or a column that any of that code uses.
    "caller",  # Code of the same service on the way in.
    "dependency",  # Of another service, which the code needs.
    "dependent",  # Of another service, which calls it.
    "service",  # Of its own service as a whole: its image, its scale, its build or its start.
]


class Suspect(msgspec.Struct):
    kind: str  # "code", "file" or "column", or the kind of a change in `kg diff`.
    change: How
    name: str
    services: list[str]  # Those of its services through which it reaches the code. Empty for code and flags.
    before: str | None  # Of code, the first edited line. Secrets are removed.
    after: str | None
    repo: str | None
    path: str | None
    line: int | None
    reach: Relation = "frame"
    reason: str = ""
    way: list[str] = []  # The ids from the failing code to it.
    is_sure: bool = True  # False when kg only cannot rule it out.
    lines_added: int = 0
    lines_removed: int = 0
    commits: list[Commit] = []  # The newest first. Empty when git cannot tell.
    uncommitted: bool = False
    teams: list[str] = []


class Since(msgspec.Struct):
    written: str
    compared: list[Baseline]
    changes: list[Suspect]  # The nearest first.
    total: int
    unrelated: dict[str, int]  # By kind, the changes that kg found no way from to the failing code.
    other_environments: int  # How many changes those have.
    files: int  # How many have changed.
