"""The role of code that a framework finds and runs by itself."""

from typing import ClassVar, Literal

from ingest.link.libraries.row import Row


class CalledByFramework(Row, frozen=True):
    role: ClassVar[str] = "called_by_framework"

    methods: tuple[str, ...] = ()  # Globs of the names of those that it calls on a class.
    # A handler does a piece of work from start to end. The rest are hooks, and objects that it makes.
    entry: Literal["handler", "framework"] = "framework"
