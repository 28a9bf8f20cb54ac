"""The tasks, and whether what an agent was shown answers one."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

_PLACE = re.compile(r"([\w./-]+\.\w+):(\d+)")
_FILE_HEADING = re.compile(r"\s*([\w./-]+\.\w+)( \[.*\])?")
_LINE_UNDER_HEADING = re.compile(r"\s*(\d+)\b")


class Project(msgspec.Struct, forbid_unknown_fields=True):
    repositories: dict[str, str]  # By GitHub name, the commit. The tasks are about the first.
    source: list[str]  # The globs to which an agent would narrow a search of its code.


class Edit(msgspec.Struct, forbid_unknown_fields=True):
    path: str
    old: str
    new: str


class Task(msgspec.Struct, forbid_unknown_fields=True):
    project: str
    kind: Literal["callers", "where", "value", "before-edit", "after-edit"]
    subject: str
    places: list[str]
    says: str = ""
    keywords: list[str] = []  # What an agent would grep for, if the subject is no name.
    edit: Edit | None = None

    def is_answered_by(self, shown: list[str]) -> bool:
        seen = [f"/{path}:{line}" for text in shown for path, line in places_in(text)]
        has_places = all(any(other.endswith(f"/{place}") for other in seen) for place in self.places)
        return has_places and any(self.says in text for text in shown)


class Suite(msgspec.Struct, forbid_unknown_fields=True):
    projects: dict[str, Project]
    tasks: list[Task]


def load() -> Suite:
    return msgspec.convert(tomllib.loads(Path(__file__).with_name("tasks.toml").read_text()), Suite)


def places_in(text: str) -> Iterator[tuple[str, int]]:
    """Each `path:line`, and each numbered line under a path that has a line to itself."""
    file = None
    for row in text.splitlines():
        if heading := _FILE_HEADING.fullmatch(row):
            file = heading[1]
        elif file and (numbered := _LINE_UNDER_HEADING.match(row)):
            yield file, int(numbered[1])
        else:
            file = None
            yield from ((path, int(line)) for path, line in _PLACE.findall(row))
