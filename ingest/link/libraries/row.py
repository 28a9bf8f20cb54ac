"""What all rows share, whatever their role."""

from typing import Annotated, ClassVar, Literal

import msgspec

# A position, from the end if negative; a keyword or an option's name; RECEIVER; or "<0>" for a type
# argument. Of a list, the first that the call has counts.
Argument = int | str | tuple[int | str, ...]
RECEIVER = "<receiver>"

_Path = Annotated[str, msgspec.Meta(min_length=1, max_length=1000)]
Paths = _Path | tuple[_Path, ...]


class Row(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    role: ClassVar[str]  # The key that its rows are listed under.
    # Its rows are too wide to show that a callee is known, so they do not hide those of other roles.
    is_wide: ClassVar[bool] = False

    call: Paths = ()
    decorator: Paths = ()  # Also an annotation or an attribute.
    base: Paths = ()  # Any ancestor of a class.
    # What a match by the last name alone needs, where the receiver is unknown.
    guess: Literal["import", "always", "never"] = "import"
    receiver: str = ""  # A regular expression that a guess must find in the receiver's name.
    own: bool = False  # The paths may name the workspace's own code, as all in kg.toml may.
    library: str = ""  # The name of the table that the row is in.


class Library(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A library's table, without its rows."""

    language: str | tuple[str, ...] = ()  # Empty for all.
    imports: Paths = ()  # Modules whose import allows a guess, besides those that the paths start with.
    types: dict[str, Paths] = {}  # For a path, the other paths that give the same thing.


def listed(paths: Paths) -> tuple[str, ...]:
    return (paths,) if isinstance(paths, str) else paths
