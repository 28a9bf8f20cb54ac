"""The only code that changes a workspace.

with Writer(store) as writer:
    writer.begin(roots)
    writer.replace_nodes(changed_and_removed_owners, their_nodes)
    writer.add_edges(their_edges)
    writer.finish(digests_of_changed_owners)

Owners are dirty from before their first change until `finish`, so the next run redoes what a crash cut short.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from typing import NamedTuple, Self

import msgspec

from cypher.batches import Batches
from cypher.channel import Row
from cypher.failures import is_already_there
from cypher.lease import Lease
from cypher.progress import Progress, silent
from cypher.query_files import query_text
from cypher.schema import EMBEDDING_PREFIX, ensure_schema, quoted, text_index_name, vector_index_name
from cypher.storable import index_key, storable, storable_changes, storable_node
from cypher.store import Origin, Store
from graph_model.errors import DatabaseError
from graph_model.graph import Edge, Node

_NODE_BATCH = 5_000
_EDGE_BATCH = 20_000
_WAIT_SECONDS = 600


class Known(NamedTuple):
    """What the caller knows to be stored, so that only differences are sent."""

    nodes: Mapping[str, Node] = {}  # By id.
    keep_edges: Set[str] = frozenset()  # The ids of the nodes whose outgoing edges stay as they are.


_UNKNOWN = Known()


class Writer:
    """Holds the workspace's lease while it is entered, after waiting up to `wait` seconds for it."""

    def __init__(self, store: Store, progress: Progress = silent, *, wait: float = _WAIT_SECONDS) -> None:
        self.store = store
        self.progress = progress
        self._wait = wait
        self._lease = Lease(store)
        self._batches = Batches(store, self._lease)
        self.element_ids: dict[str, str] = {}  # Of the nodes written so far, by their stored id.
        self._drafts: dict[str, Node] = {}
        self._replaced: set[str] = set()

    def __enter__(self) -> Self:
        ensure_schema(self.store.channel)
        self._lease.acquire(self._wait, self.progress)
        return self

    def __exit__(self, *error: object) -> None:
        self._lease.release()

    def begin(
        self, roots: Mapping[str, str], notes: Mapping[str, str] = {}, origin: Origin | None = None
    ) -> None:
        """Create the workspace if it is new, record its roots, and show readers that it is unfinished."""
        noted = json.dumps(msgspec.to_builtins(origin)) if origin else None
        self._run("begin", roots=json.dumps(dict(roots)), notes=dict(notes), origin=noted)

    def mark_dirty(self, owners: Iterable[str]) -> None:
        rows = [{"key": index_key(owner), "id": owner} for owner in owners]
        self._run_batches("mark_dirty", rows)

    def draft_nodes(self, nodes: Collection[Node]) -> None:
        """Write nodes that are not final into a workspace that has none.

        The next `replace_nodes` must be of the whole workspace, and sends only what differs.
        """
        self.mark_dirty({node.owner for node in nodes})
        self._create_nodes(list(nodes))
        self._drafts = {index_key(node.id): node for node in nodes}

    def replace_nodes(self, owners: Collection[str], nodes: Iterable[Node], known: Known = _UNKNOWN) -> None:
        """Make these all that the owners have, with no edges but those to keep. One with no node is emptied.

        A node that stays keeps its inbound edges, a user's own edges, its vector and its extra labels.
        """
        wanted = {index_key(node.id): node for node in nodes}
        if strays := {node.owner for node in wanted.values()}.difference(owners):
            raise ValueError(f"{min(strays)} has nodes here, but is not among the owners to replace")
        self._replaced.update(owners)
        if self._drafts:
            self._complete_drafts(owners, wanted)
            return
        self.mark_dirty(owners)
        stored = (
            self._stored_nodes(owners, wanted) if known.nodes or self.store.rows("writer/any_node") else {}
        )
        keep_edges = set(map(index_key, known.keep_edges))
        sources = [row["element"] for id, row in stored.items() if id not in keep_edges]
        self._delete_edges("delete_outgoing_edges", sources)
        self._drop([row for id, row in stored.items() if id not in wanted])
        self._update_nodes([(node, stored[id]) for id, node in wanted.items() if id in stored], known.nodes)
        self._create_nodes([node for id, node in wanted.items() if id not in stored])

    def add_edges(self, edges: Iterable[Edge]) -> None:
        """Both ends of each must be stored already."""
        edges = list(edges)
        ends = self._find_elements({edge.source for edge in edges} | {edge.target for edge in edges})
        rows = (
            (ends[edge.source], ends[edge.target], edge.type, storable(edge.properties)) for edge in edges
        )
        done = 0
        for size, (result,) in self._batches.each(query_text("writer/create_edges"), rows, _EDGE_BATCH):
            if result["created"] != size:
                raise DatabaseError("Nodes were deleted during this update. Run the command again.")
            done += size
            self.progress("Writing edges", done, len(edges))

    def set_note(self, name: str, text: str) -> None:
        """Store a text of any size beside the graph, for `Store.note`."""
        self._run("set_note", name=name, text=text)

    def finish(self, digests: Mapping[str, str], notes: Mapping[str, str] = {}) -> None:
        """Store the digests of the replaced owners, forget those that have none, and end the update."""
        rows = [{"key": index_key(owner), "digest": digest} for owner, digest in digests.items()]

        def store() -> None:
            self._run_batches("store_digests", rows)
            self._run_batches("forget_owners", list(map(index_key, self._replaced.difference(digests))))
            self._run("finish", notes=dict(notes))

        self.together(store)
        self._replaced.clear()

    def together(self, work: Callable[[], None]) -> None:
        """Commit small writes as one. The work may be run twice, and must not read what it has written."""
        self._batches.together(work)

    def remove(self) -> None:
        """Delete the workspace. If that is cut short, what is left can be removed or ingested again."""
        self._run("mark_all_dirty")
        self._run("delete_notes")
        self.drain(query_text("published/forget_all"))
        self.drop_index(vector_index_name(self.store.workspace))
        self.drain(query_text("search/delete_words"))
        self.drop_index(text_index_name(self.store.workspace))
        self._delete_nodes(self.store.rows("writer/all_elements")[0]["elements"])
        self.element_ids.clear()
        self.drain(query_text("writer/forget_all_owners"))
        self._run("delete_workspace")

    def write(self, statement: str, /, **parameters: object) -> list[Row]:
        """Run one statement under the lease, with `$workspace` bound."""
        return self._batches.one(statement, **parameters)

    def write_batches(
        self, statement: str, rows: Collection[object], size: int, task: str, /, **parameters: object
    ) -> None:
        """Run a statement for each slice of the rows, which it finds in `$rows`."""
        done = 0
        for count, _ in self._batches.each(statement, rows, size, **parameters):
            done += count
            self.progress(task, done, len(rows))

    def drain(self, statement: str) -> None:
        """Repeat a statement that deletes up to `$limit` things and returns their count as `deleted`."""
        self._batches.drain(statement, _NODE_BATCH)

    def change_schema(self, statement: str) -> None:
        """Create or drop an index, which cannot share a transaction with the check of the lease."""
        self.store.channel.transact(self._lease.confirm)
        try:
            self.store.channel.write(statement)
        except DatabaseError as error:
            # IF NOT EXISTS does not cover a shared index that another workspace's writer is creating.
            if not is_already_there(error):
                raise

    def drop_index(self, name: str) -> None:
        self.change_schema(f"DROP INDEX {quoted(name)} IF EXISTS")

    def _complete_drafts(self, owners: Collection[str], wanted: Mapping[str, Node]) -> None:
        drafts, self._drafts = self._drafts, {}
        drafted = {node.owner for node in drafts.values()}
        self._replaced |= drafted
        self.mark_dirty(set(owners) - drafted)
        self._delete_nodes([self.element_ids.pop(id) for id in drafts if id not in wanted])
        rows = [
            (self.element_ids[id], changes)
            for id, node in wanted.items()
            if id in drafts and (changes := storable_changes(drafts[id], node))
        ]
        self.write_batches(query_text("writer/update_nodes"), rows, _NODE_BATCH, "Updating nodes")
        self._create_nodes([node for id, node in wanted.items() if id not in drafts])

    def _stored_nodes(self, owners: Collection[str], wanted: Mapping[str, Node]) -> dict[str, Row]:
        """By id, the owners' nodes and those that they take over from other owners."""
        found = self._look_up("nodes_of_owners", [index_key(owner) for owner in owners])
        stored = {row["id"]: row for row in found}
        taken = self._look_up("nodes_by_id", list(wanted.keys() - stored.keys()))
        self._run_batches("mark_known_dirty", list({row["owner"] for row in taken}))
        return stored | {row["id"]: row for row in taken}

    def _drop(self, stored: list[Row]) -> None:
        elements = [row["element"] for row in stored]
        self._run_batches("mark_sources_dirty", elements)
        self._delete_nodes(elements)
        for row in stored:
            self.element_ids.pop(row["id"], None)

    def _update_nodes(self, nodes: list[tuple[Node, Row]], known: Mapping[str, Node]) -> None:
        rows = []
        for node, stored in nodes:
            if node.id in known:
                changes = storable_changes(known[node.id], node)
            else:
                stale = [key for key in stored["keys"] if not key.startswith(EMBEDDING_PREFIX)]
                changes = dict.fromkeys(stale) | self._properties(node)
            if changes:
                rows.append((stored["element"], changes))
            self.element_ids[stored["id"]] = stored["element"]
        self.write_batches(query_text("writer/update_nodes"), rows, _NODE_BATCH, "Updating nodes")

    def _create_nodes(self, nodes: list[Node]) -> None:
        rows = ((node.label, self._properties(node)) for node in nodes)
        done = 0
        for size, (result,) in self._batches.each(query_text("writer/create_nodes"), rows, _NODE_BATCH):
            ids = (index_key(node.id) for node in nodes[done : done + size])
            self.element_ids.update(zip(ids, result["elements"], strict=True))
            done += size
            self.progress("Writing nodes", done, len(nodes))

    def _properties(self, node: Node) -> dict[str, object]:
        return storable_node(node) | {"workspace": self.store.workspace}

    def _find_elements(self, ids: set[str]) -> dict[str, str]:
        keys = {id: index_key(id) for id in ids}
        unknown = [key for key in keys.values() if key not in self.element_ids]
        self.element_ids.update((row["id"], row["element"]) for row in self._look_up("nodes_by_id", unknown))
        if absent := [id for id, key in keys.items() if key not in self.element_ids]:
            raise DatabaseError(
                f"An edge ends at {min(absent)}, which is not stored. If nodes were deleted by hand, "
                "run `kg remove` and ingest again."
            )
        return {id: self.element_ids[key] for id, key in keys.items()}

    def _delete_nodes(self, elements: list[str]) -> None:
        # Edges go first: a batch of nodes is small, but what hangs on one of them has no bound.
        self._delete_edges("delete_all_edges", elements)
        self.write_batches(query_text("writer/delete_nodes"), elements, _NODE_BATCH, "Deleting nodes")

    def _delete_edges(self, query: str, elements: list[str]) -> None:
        for start in range(0, len(elements), _NODE_BATCH):
            rows = elements[start : start + _NODE_BATCH]
            self._batches.drain(query_text(f"writer/{query}"), _EDGE_BATCH, rows=rows)

    def _look_up(self, query: str, keys: list[str]) -> list[Row]:
        slices = (keys[start : start + _NODE_BATCH] for start in range(0, len(keys), _NODE_BATCH))
        return [row for rows in slices for row in self.store.rows(f"writer/{query}", rows=rows)]

    def _run(self, query: str, /, **parameters: object) -> None:
        self.write(query_text(f"writer/{query}"), **parameters)

    def _run_batches(self, query: str, rows: Sequence[object]) -> None:
        list(self._batches.each(query_text(f"writer/{query}"), rows, _NODE_BATCH))
