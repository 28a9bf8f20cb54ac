"""The other end of an edge, and where code makes that edge, the lines that do."""

from collections.abc import Sequence
from typing import Any

import msgspec

from cypher.store import Store
from query.names import Found
from query.source_lines import SourceLines, Use, use_at
from query.walk import UnresolvedCall

# The edges whose line is one where code uses their target.
USES = (
    "CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS", "IMPLEMENTS", "READS_ENV", "USES_ENV",
    "CHECKS_FLAG", "REQUESTS", "PUBLISHES", "READS_TABLE", "WRITES_TABLE", "READS_COLUMN", "WRITES_COLUMN",
)  # fmt: skip


class Neighbour(msgspec.Struct):
    node: Found
    confidence: str | None
    repo: str | None  # With path and line: where the edge is written, else where the neighbour is.
    path: str | None
    line: int | None
    properties: dict[str, Any]
    uses: list[Use] = []  # Of code that uses the node that was asked about.


class PossibleCaller(UnresolvedCall):
    source: str | None = None


def neighbour_of(row: dict[str, Any]) -> Neighbour:
    other, edge = msgspec.convert(row["node"], Found), dict(row["properties"])
    confidence, line = edge.pop("confidence", None), edge.pop("line", None)
    repo, path = edge.pop("repo", row["repo"]), edge.pop("path", row["path"])
    if line is None or row["type"] == "MAINTAINED_BY":  # Many files share one rule.
        repo, path, line = other.repo, other.path, other.line
    return Neighbour(other, confidence, repo, path, line, edge)


def rank(neighbour: Neighbour) -> tuple[object, ...]:
    """A cut list keeps production code and sure edges."""
    return (
        neighbour.node.role not in (None, "production"),
        neighbour.confidence == "ambiguous",
        neighbour.repo or "",
        neighbour.path or "",
        neighbour.line or 0,
        neighbour.node.id,
    )


def possible_callers(calls: Sequence[UnresolvedCall]) -> list[PossibleCaller]:
    return [PossibleCaller(**msgspec.structs.asdict(call)) for call in calls]


def add_source(store: Store, users: Sequence[Neighbour], possible: Sequence[PossibleCaller]) -> None:
    if not users and not possible:
        return
    files = {(user.repo, user.path) for user in users} | {(call.repo, call.path) for call in possible}
    sources = SourceLines(store, files)
    for user in users:
        lines = user.properties.get("lines") or filter(None, [user.line])
        user.uses = [use_at(sources.of(user.repo, user.path), line) for line in lines]
    for call in possible:
        call.source = use_at(sources.of(call.repo, call.path), call.line).source
