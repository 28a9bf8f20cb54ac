"""Stepping from a set of nodes to their neighbours."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from cypher.repositories import Repositories
from cypher.store import Store
from graph_model.ids import file_id, unresolved_access_id, unresolved_id


class Node(msgspec.Struct, frozen=True):
    id: str
    label: str
    name: str
    kind: str | None
    qualified_name: str | None
    role: str | None
    repo: str | None
    path: str | None
    line: int | None
    end_line: int | None
    entry: str | None
    environment: str | None

    @property
    def title(self) -> str:
        return self.path or self.name if self.label == "File" else self.qualified_name or self.name

    @property
    def is_code(self) -> bool:
        return self.label in ("Symbol", "File")

    @property
    def file(self) -> str:
        """The id of its file."""
        return file_id(f"{self.repo}/{self.path}")


class Step(NamedTuple):
    origin: str
    type: str
    inward: bool  # The edge points at the origin.
    confidence: str
    line: int | None
    properties: dict[str, Any]
    node: Node


class UnresolvedCall(msgspec.Struct):
    id: str  # Of the code that makes it.
    name: str
    repo: str | None
    path: str | None
    line: int
    reason: str
    called: str


def steps(
    store: Store,
    ids: Collection[str],
    inward: Sequence[str] = (),
    outward: Sequence[str] = (),
) -> list[Step]:
    """In a fixed order."""
    rows = store.rows("walk/steps", ids=list(ids), inward=list(inward), outward=list(outward)) if ids else []
    found = []
    for row in rows:
        node = Node(*row["node"])
        found += [Step(*way, node) for way in row["ways"]]  # type: ignore[call-arg]
    return sorted(found, key=lambda step: (step.origin, step.node.id, step.type, step.line or 0))


def nodes(store: Store, ids: Iterable[str]) -> dict[str, Node]:
    """Those that exist."""
    return {
        row["node"][0]: Node(*row["node"]) for row in store.rows("walk/nodes", ids=list(dict.fromkeys(ids)))
    }


def properties(store: Store, ids: Iterable[str], *keys: str) -> dict[str, dict[str, Any]]:
    rows = store.rows("walk/properties", ids=list(dict.fromkeys(ids)), keys=list(keys))
    return {row["id"]: dict(row["properties"]) for row in rows}


def unresolved_calls(store: Store, names: Iterable[str], of_fields: bool = False) -> list[UnresolvedCall]:
    """The first call of each of these names in each symbol that could not resolve it.

    For the names of fields, also the first access.
    """
    makers = (unresolved_id, unresolved_access_id) if of_fields else (unresolved_id,)
    wanted = {make(name): name for name in names for make in makers}
    found = properties(store, wanted, "calls", "omitted")
    omitted = Repositories(store).calls([id for id in found if "omitted" in found[id]])
    entries = [
        (wanted[id], *entry.split(" ", 1))
        for id in found
        for entry in (omitted[id].listed if id in omitted else found[id]["calls"])
    ]
    callers = nodes(store, (id for _, id, _ in entries))
    calls = [
        UnresolvedCall(
            id,
            caller.title,
            caller.repo,
            caller.path,
            int(rest.partition(":")[0]),
            rest.partition(":")[2],
            name,
        )
        for name, id, rest in entries
        if (caller := callers.get(id))
    ]
    return sorted(calls, key=lambda call: (callers[call.id].role != "production", call.id, call.line))
