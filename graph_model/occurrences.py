"""What a name in a source file stands for, as `kg diff` asks it of the linker."""

from typing import Literal, Protocol

import msgspec

from graph_model.code import Call
from graph_model.place import Place

Resolution = Literal[
    "found",  # Something in the workspace, or a built-in.
    "outside",  # Something of a library.
    "missing",  # Its scope, module or class is known, and has no such name.
    "global",  # No scope has it, in a language whose built-in names kg cannot list.
    "inheritable",  # Its class lacks it, and has an ancestor that kg cannot see.
    "unknown",  # A member of a value whose type is not known.
]


class Occurrence(msgspec.Struct, frozen=True):
    line: int
    resolution: Resolution
    # Where it was looked for: the ids of a class and its ancestors, or of a module's files.
    holders: tuple[str, ...] = ()
    imported_at: Place | None = None  # The import that leads outside, or to no module.
    is_member: bool = False


class ResolvedCall(msgspec.Struct, frozen=True):
    call: Call
    targets: tuple[str, ...]  # The ids of what it runs, or of a class that has no constructor.
    arguments: int  # How many it passes by position, without a receiver.
    is_guess: bool


class Lookups(Protocol):
    def occurrences(self, file: str, name: str) -> list[Occurrence]:
        """Each use of a name in a file. A declaration is none, and neither is a word in a text."""

    def calls(self, file: str, line: int) -> list[ResolvedCall]: ...

    def implementation(self, cls: Place, name: str) -> Resolution:
        """Whether the class that is declared there has, or inherits, a member of this name with a body."""

    def files_naming(self, name: str) -> list[str]:
        """The source files whose code may have the name."""

    def is_declared(self, name: str, language: str) -> bool:
        """Whether any symbol or member in that language, or one that shares its modules, has the name."""
