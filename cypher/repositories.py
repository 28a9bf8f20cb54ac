"""What a published workspace keeps beside its graph: each repository's record, and the index of names.

Each owner of its graph has a home: the repository that it is rewritten with, or "" if all share it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from cypher.query_files import query_text
from cypher.schema import EMBEDDING_PREFIX, quoted
from cypher.storable import index_keys, storable
from cypher.store import Store
from cypher.writer import Writer
from graph_model.graph import Edge, Node
from graph_model.place import Problem
from graph_model.published import (
    PENDING_NOTE,
    SUMMARY_FORMAT,
    Listing,
    Names,
    PassedOver,
    RepositorySummary,
    decode_summary,
    require_known_format,
)

UNRESOLVED = "Unresolved"
_BATCH = 2_000
_INDEXES = {
    "kg_repository": "(n:KgRepository) ON (n.of, n.name)",
    "kg_name": "(n:KgName) ON (n.of, n.name)",
    "kg_name_repo": "(n:KgName) ON (n.of, n.repo)",
    "kg_owner_home": "(n:KgOwner) ON (n.of, n.home)",
    "kg_owner_unresolved": "(n:KgOwner) ON (n.of, n.unresolved)",
}


class Holders(NamedTuple):
    """The repositories that offer one name, and those that need it."""

    offering: frozenset[str] = frozenset()
    needing: frozenset[str] = frozenset()


class StoredEdge(NamedTuple):
    edge: Edge
    element: str
    target_owner: str


class StoredCalls(NamedTuple):
    total: int = 0
    listed: Sequence[str] = ()


class StoredShare(NamedTuple):
    home: str = ""
    nodes: Sequence[Node] = ()
    edges: Sequence[StoredEdge] = ()


class Repositories:
    def __init__(self, store: Store) -> None:
        self.store = store

    def listings(self) -> dict[str, Listing]:
        listings = {}
        for repo, format, listing in sorted(self._one("listings")):
            require_known_format(repo, format)
            listings[repo] = msgspec.json.decode(listing, type=Listing)
        return listings

    def summary(self, repo: str, digest: str | None = None) -> RepositorySummary | None:
        """None if it has gone, or if another has taken the place of the one with this digest."""
        data = self._property(repo, "summary", "digest" if digest else None, digest)
        return decode_summary(repo, data) if data else None

    def link(self, repo: str, form: str, stamp: str) -> bytes | None:
        """What linking it gave, if that was done by the same code from the same files."""
        linked: bytes | None = self._property(repo, form, "stamp", stamp)
        return linked

    def renderings(self, repo: str) -> bytes | None:
        renderings: bytes | None = self._property(repo, "renderings")
        return renderings

    def stamp(self, repo: str) -> str:
        return self._property(repo, "stamp") or ""

    def ancestors(self, repo: str) -> list[str]:
        return self._property(repo, "ancestors") or []

    def problems(self, repo: str) -> list[Problem]:
        return msgspec.json.decode(self._property(repo, "problems") or "[]", type=list[Problem])

    def notices(self, kind: str) -> list[Problem]:
        """The `problems` of all repositories, or what was `skipped` of them."""
        texts = (row["notices"] or "[]" for row in self.store.rows("published/notices", property=kind))
        return [notice for text in texts for notice in msgspec.json.decode(text, type=list[Problem])]

    def usages(self) -> list[tuple[str, bytes, bytes]]:
        """Each repository with what its code may use, and with what would bring its dead code into use."""
        return [(row["repo"], row["uses"], row["awaited"]) for row in self.store.rows("published/usages")]

    def dead_code(self, repo: str) -> bytes:
        dead: bytes = self._property(repo, "dead")
        return dead

    def passed_over(self) -> dict[str, list[PassedOver]]:
        """By the repository whose publisher met them."""
        rows = self.store.rows("published/passed_over")
        return {row["repo"]: msgspec.json.decode(row["names"], type=list[PassedOver]) for row in rows}

    def pending(self) -> set[str]:
        """Those whose parts are being written. A removal of the whole workspace notes none."""
        with self.store.snapshot(PENDING_NOTE):
            record, noted = self.store.record(), self.store.note(PENDING_NOTE)
        if record is None or record.finished:
            return set()
        return msgspec.json.decode(noted, type=set[str]) if noted else set(record.roots)

    def names(self, repos: Collection[str]) -> dict[str, Names]:
        rows = self.store.rows("published/names", repos=list(repos)) if repos else []
        held = {row["repo"]: Names(frozenset(row["offers"]), frozenset(row["needs"])) for row in rows}
        return dict.fromkeys(repos, Names()) | held

    def holders(self, names: Collection[str]) -> dict[str, Holders]:
        rows = self._one("holders", names=list(names)) if names else []
        held = {name: Holders(frozenset(offering), frozenset(needing)) for name, offering, needing in rows}
        return dict.fromkeys(names, Holders()) | held

    def owners(self, homes: Iterable[str]) -> list[tuple[str, str, str]]:
        """Each with its home and its digest. Of those that all share, only the dirty ones."""
        return list(self._one("owners", homes=list(homes)))

    def shares(self, owners: Collection[str]) -> dict[str, StoredShare]:
        from graph_model.schema.manual import NODES

        labels, shares = [node.label for node in NODES], dict.fromkeys(owners, StoredShare())
        for batch in _batches(owners):
            for row in self.store.rows(
                "published/shares", owners=batch, labels=labels, embedding_prefix=EMBEDDING_PREFIX
            ):
                nodes = [(_node(label, dict(pairs)), edges) for label, pairs, edges in row["nodes"]]
                shares[row["key"]] = StoredShare(
                    row["home"] or "",
                    [node for node, _ in nodes],
                    [
                        StoredEdge(Edge(node.id, type, target, properties), element, target_owner)
                        for node, edges in nodes
                        for element, type, target, target_owner, properties in edges
                    ],
                )
        return shares

    def walked(self, home: str, but_for: Collection[str]) -> tuple[list[Node], list[Edge]]:
        """All of one home, with each unresolved call in the repository that makes it."""
        owners = [row for row in self._one("home", home=home) if row[0] not in but_for]
        shares = self.shares([owner for owner, _, calls in owners if calls is None]).values()
        nodes = [without_calls(node) for share in shares for node in share.nodes]
        nodes += (
            Node(id, UNRESOLVED, owner, {"name": "", "calls": calls}) for owner, id, calls in owners if calls
        )
        return nodes, [one.edge for share in shares for one in share.edges]

    def calls(
        self, ids: Collection[str], but_for: Collection[str] = (), most: int | None = None
    ) -> dict[str, StoredCalls]:
        """Those of some Unresolved nodes. More than `most` are only counted."""
        rows = (
            self.store.rows("published/calls", ids=list(ids), repos=list(but_for), most=most) if ids else []
        )
        found = {row["id"]: StoredCalls(row["count"], list(chain(*row["calls"]))) for row in rows}
        return dict.fromkeys(ids, StoredCalls()) | found

    def present(self, ids: Collection[str]) -> set[str]:
        return {id for batch in _batches(ids) for id in self._one("present", ids=batch)}

    def in_use(self, ids: Collection[str], owners: Collection[str]) -> set[str]:
        """Those that other owners than these use."""
        if not ids:
            return set()
        return set(self._one("in_use", ids=list(ids), owners=list(owners)))

    def bound_topics(self, repos: Collection[str]) -> list[str]:
        return list(self._one("bound_topics", repos=list(repos)))

    def versions(self, packages: Collection[str], but_for: Collection[str]) -> dict[str, list[str]]:
        rows = self.store.rows("published/versions", ids=list(packages), repos=list(but_for))
        return {row["id"]: row["versions"] for row in rows}

    def labelled(self, label: str) -> list[Node]:
        (row,) = self.store.read(query_text("published/labelled").replace("LABEL", quoted(label)))
        return [_node(label, properties) for properties in row["nodes"]]

    def _property(self, repo: str, name: str, guard: str | None = None, expected: str | None = None) -> Any:
        rows = self.store.rows("published/property", repo=repo, property=name, guard=guard, expected=expected)
        return rows[0]["value"] if rows else None

    def _one(self, query: str, /, **parameters: object) -> Any:
        ((value,),) = (row.values() for row in self.store.rows(f"published/{query}", **parameters))
        return value


class RepositoryWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def create_indexes(self) -> None:
        """Those that are absent. An earlier release may have made only some."""
        present = {row["name"] for row in self._writer.store.read("SHOW INDEXES YIELD name")}
        for name in sorted(_INDEXES.keys() - present):
            self._writer.change_schema(f"CREATE INDEX {name} IF NOT EXISTS FOR {_INDEXES[name]}")

    def save(self, listing: Listing, **properties: object) -> None:
        """With any more of the properties that docs/publishing.md lists."""
        properties |= {"listing": msgspec.json.encode(listing).decode(), "digest": listing.digest}
        if "summary" in properties:
            properties["format"] = SUMMARY_FORMAT
        self._writer.write(query_text("published/save"), repo=listing.repo, properties=properties)

    def save_usage(self, repo: str, uses: bytes, awaited: bytes, dead: bytes) -> None:
        properties = {"uses": uses, "awaited": awaited, "dead": dead}
        self._writer.write(query_text("published/save"), repo=repo, properties=properties)

    def unjudge(self, ids: list[str]) -> None:
        """These are called unreachable no more."""
        self._write("unjudge", index_keys(ids), "Updating nodes")

    def forget(self, repo: str) -> None:
        self._writer.write(query_text("published/forget"), repo=repo)

    def change_names(self, repo: str, before: Names, after: Names) -> None:
        gone, new = before - after, after - before
        if gone != Names():
            offers, needs = list(gone.offers), list(gone.needs)
            self._writer.write(query_text("published/delete_names"), repo=repo, offers=offers, needs=needs)
        rows = [*((name, True) for name in new.offers), *((name, False) for name in new.needs)]
        self._write("add_names", rows, "Writing names", repo=repo)

    def claim(self, homes: Mapping[str, str]) -> None:
        """Gives these owners their homes, and marks them dirty."""
        self._write("claim_owners", list(homes.items()), "Updating nodes")

    def set_calls(self, nodes: Iterable[Node]) -> None:
        """Each has one repository's unresolved calls of a name, which its owner keeps."""
        rows = [(node.owner, node.id, storable(node.properties)["calls"]) for node in nodes]
        self._write("set_calls", rows, "Updating nodes")

    def delete_edges(self, elements: Sequence[str]) -> None:
        self._write("delete_edges", elements, "Deleting edges")

    def _write(self, query: str, rows: Sequence[object], task: str, /, **parameters: object) -> None:
        self._writer.write_batches(query_text(f"published/{query}"), rows, 5 * _BATCH, task, **parameters)


def without_calls(node: Node) -> Node:
    """A node as its segment of the adjacency has it."""
    is_listing = node.label == UNRESOLVED
    return Node(node.id, node.label, node.owner, node.properties | {"calls": []}) if is_listing else node


def _node(label: str, properties: dict[str, Any]) -> Node:
    del properties["workspace"]
    return Node(properties.pop("id"), label, properties.pop("owner"), properties)


def _batches(items: Collection[str]) -> Iterator[list[str]]:
    ordered = list(items)
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))
