"""What the resolver learns of all files before it answers, and what it has read while answering.

Both are kept between runs, so that `ingest.relink` can link a few files without the others.
"""

import msgspec

from ingest.resolve.modules import ModuleSystem
from ingest.resolve.values import Body, Site, Unit


class Caller(msgspec.Struct, frozen=True, array_like=True, gc=False):
    shift: int
    found_in_round: int  # Only later rounds know of it.


class Index(msgspec.Struct):
    space_keys: dict[Body, str] = {}
    space_bodies: dict[tuple[ModuleSystem, str], list[Body]] = {}
    classes: list[Body] = []
    parts: dict[Body, list[Body]] = {}  # Of each class that has more than one.
    outside_extensions: dict[str, list[Body]] = {}
    subclasses: dict[Body, list[Body]] = {}
    storing: dict[str, list[Unit]] = {}  # The files that assign to a member of each name.
    # The known calls of each function, and of each class that has no constructor.
    callers: dict[Body, dict[Site, Caller]] = {}
    overridden: dict[Body, list[Body]] = {}  # The methods through which each can be called.


class Search(msgspec.Struct, frozen=True, array_like=True):
    """A look through all files for calls. The texts are patterns."""

    names: str
    library: str | None = None  # With one, only calls that run no code of the workspace count.
    skipped_roles: tuple[str, ...] = ()


class Trail(msgspec.Struct):
    """The insides of functions that some other result may rest on.

    A stage that reads them in a new way must note it here, or an edit to them would leave that result stale.
    """

    results: set[Body] = set()  # Functions whose returned expressions were read.
    inputs: set[Body] = set()  # Functions whose calls were read, but for those in tests.
    called: set[Body] = set()  # Functions whose calls were all read.
    members: set[str] = set()  # Names that were asked of classes and files.
    searches: set[Search] = set()
    sites: set[Site] = set()  # What those found.
    decorators: set[str] = set()  # Patterns of those that were looked for.
    readers: set[str] = set()  # The ids of the symbols and files that read the environment.
    gating: set[str] = set()  # The ids of those whose conditions are read for flags and variables.
    fillers: set[Unit] = set()  # Files whose reads of the environment fill fields.
    files: set[str] = set()  # Those of which any part may count.
