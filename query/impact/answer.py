"""The answer of `kg impact`."""

import msgspec

from query.source_lines import Use
from query.teams import Team
from query.unseen import UnseenItem
from query.walk import UnresolvedCall


class Link(msgspec.Struct):
    id: str
    name: str
    edge: str | None  # The type of the edge between it and the one before.
    line: int | None


class Affected(msgspec.Struct):
    id: str
    name: str
    kind: str
    repo: str | None
    path: str | None
    line: int | None  # Of the use that affects it, or else of itself.
    depth: int
    confidence: str
    role: str | None
    environment: str | None
    hub: int | None  # How many depend on it directly, when they are many.
    chain: list[Link]  # From what changed to it.


class Test(msgspec.Struct):
    repo: str | None
    path: str
    depth: int
    confidence: str
    names: list[str]
    runner: str | None = None  # None where kg cannot tell, and no command runs the file.


class TestCommand(msgspec.Struct):
    runner: str
    repo: str
    folder: str  # To run in, from the root.
    arguments: list[str]  # The program first.
    command: str  # The same, quoted for a shell.
    files: int  # How many of `tests` it runs.


class User(msgspec.Struct):
    id: str
    name: str
    kind: str
    repo: str | None
    path: str | None
    line: int | None  # Of its first use.
    confidence: str
    role: str | None
    used: str  # The name of what changed, or of the route or setting that leads there.
    edge: str | None
    uses: list[Use]


class Service(msgspec.Struct):
    name: str
    environments: list[str]
    depth: int
    affected: int = 0  # How much of the affected code it runs.
    entry_points: list[str] = []  # The ids of those in `Impact.entry_points` that it serves.
    entry_points_total: int = 0


class Folder(msgspec.Struct):
    repo: str | None
    folder: str
    affected: int


class Companion(msgspec.Struct):
    repo: str | None
    path: str | None
    changes_with: str | None
    count: int
    share: float


class Impact(msgspec.Struct):
    changed: list[Affected]
    affected: list[Affected]  # Without tests.
    total: int
    entry_points: list[Affected]
    entry_points_total: int
    services: list[Service]
    tests: list[Test]
    companions: list[Companion]  # Files that usually change with these, and are not among them.
    complete: bool
    unresolved: list[UnresolvedCall]  # They may hide more.
    unresolved_total: int
    notes: list[str]
    unseen: list[UnseenItem]  # What kg could not read, and may use what is reached.
    unseen_total: int
    users: list[User] = []  # The code that uses what changed directly, with tests last.
    users_total: int = 0
    further_total: int = 0  # How many of `total` are not direct users.
    folders: list[Folder] = []  # Of those, the code that no known service runs.
    test_commands: list[TestCommand] = []
    unlikely_tests: list[
        Test
    ] = []  # Only calls that seem to be of other symbols of the same names lead to them.
    teams: list[Team] = []  # Of what changed, of its direct users and of `services`.
