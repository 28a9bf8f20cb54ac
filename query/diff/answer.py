"""The answer of `kg diff`."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from query.completeness import Answer
from query.impact.answer import Test, TestCommand
from query.teams import Team

Level = Literal["error", "warning"]
LEVELS: tuple[Level, ...] = ("error", "warning")
How = Literal["added", "removed", "renamed", "moved", "changed"]
ChangeKind = Literal["environment", "service", "image", "scale", "value", "flag", "dependency"]

# Each kind of break, with what it reports.
KINDS = {
    "symbol": "A function, class, type or constant is gone or out of reach, and code still names it.",
    "field": "A field, property or enum member is gone or has another type, and code still uses it.",
    "parameter": "A function's parameters have changed, and a call or an override no longer fits them.",
    "file": "A source file is gone or has moved, and code still imports it.",
    "route": "A request has no route to serve it any more.",
    "rpc": "An RPC or a GraphQL field is gone, and code still calls it.",
    "payload": "The two sides of a request, a response or a message no longer agree on a field.",
    "topic": "A topic has lost its last publisher or its last consumer.",
    "table": "A table is gone, and code still uses it.",
    "column": "A column is gone, and code still uses it.",
    "flag": "Code checks a flag that an environment no longer defines.",
    "variable": "Code needs a variable that an environment does not set.",
    "service": "An address names a service that is no longer deployed.",
    "port": "An address has a port that its service does not offer.",
    "secret": "A service needs a Secret, a ConfigMap or a key that is not defined.",
    "resource": "A Terraform block or a Kubernetes object is gone, and another still names it.",
    "dependency": "A NetworkPolicy blocks a dependency.",
    "deployment": "A part of a deployment can no longer be read.",
}


class User(msgspec.Struct):
    """A line as it is after the change."""

    repo: str
    path: str
    line: int | None
    id: str  # Of the symbol around it, or else of its file.
    name: str
    level: Level = "error"  # `error` when this line is sure to fail.
    source: str | None = None  # The line's text, for source code. Secrets are removed.
    services: list[str] = []  # Those that run it.
    url: str | None = None  # On GitHub or GitLab, if a commit has the file as it is.


class Break(msgspec.Struct):
    id: str  # Of the node that was removed or changed, or of the finding.
    kind: str  # One of KINDS.
    change: How
    name: str
    message: str
    users: list[User]
    level: Level = "warning"  # The worst of its users'.
    environments: list[str] = []  # Where it holds. Empty for all.
    services: list[str] = []  # Those whose deployment has the fault, for a break of a deployment.
    users_total: int = 0
    teams: list[str] = []  # Those that look after its users' files.

    def __post_init__(self) -> None:
        by_line: dict[tuple[str, str, int], User] = {}
        for user in sorted(self.users, key=lambda user: LEVELS.index(user.level)):
            by_line.setdefault((user.repo, user.path, user.line or 0), user)
        self.users = sorted(by_line.values(), key=lambda u: (u.level, u.repo, u.path, u.line or 0))
        self.level = self.users[0].level if self.users else self.level
        self.users_total = max(self.users_total, len(self.users))


class Order(msgspec.Struct, frozen=True, order=True):
    """One service must be deployed before another."""

    first: str
    then: str
    reason: str
    is_circular: bool = False  # The reverse is needed too, so neither order is safe.


class Change(msgspec.Struct):
    """What differs in one environment after rendering."""

    environment: str
    kind: ChangeKind
    change: How
    service: str | None
    name: str
    before: str | None = None
    after: str | None = None
    repo: str | None = None
    path: str | None = None
    line: int | None = None  # After the change, and absent for what is gone.
    code: list[User] = []  # What reads the value or checks the flag.
    url: str | None = None


class Compared(msgspec.Struct):
    repo: str
    base: str  # A commit.
    head: str | None  # A commit, or None for the working tree.


class ChangedFile(msgspec.Struct):
    repo: str
    path: str
    change: How
    former_path: str | None = None


class Diff(Answer):
    compared: list[Compared]
    files: list[ChangedFile]
    breaks: list[Break]  # The errors first.
    counts: dict[Level, int]
    order: list[Order]
    changes: list[Change]
    services: list[str]  # Those whose code or configuration the change reaches.
    tests: list[Test]
    test_commands: list[TestCommand]
    teams: list[Team] = msgspec.field(default_factory=list)

    def fails(self, level: Level = "error") -> bool:
        """Whether any break is of this level or worse."""
        return any(self.counts[worse] for worse in LEVELS[: LEVELS.index(level) + 1])


def merged(breaks: Iterable[Break]) -> Iterator[Break]:
    """What holds in several environments, services or builds is told once."""
    groups: dict[tuple[str, str, str], list[Break]] = {}
    for one in breaks:
        groups.setdefault((one.kind, one.name, one.message), []).append(one)
    for group in groups.values():
        first, users = group[0], [user for one in group for user in one.users]
        environments = sorted({name for one in group for name in one.environments})
        services = sorted({name for one in group for name in one.services})
        yield Break(
            first.id, first.kind, first.change, first.name, first.message, users,
            environments=environments, services=services,
        )  # fmt: skip
