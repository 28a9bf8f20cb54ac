"""Stores a prepared change. It is the only step that holds the workspace.

The repositories whose parts it changes are noted first. If it is cut short, the next job redoes those.
"""

from collections.abc import Iterable, Mapping
from itertools import chain

import msgspec

from cypher.repositories import RepositoryWriter, StoredShare, without_calls
from cypher.search_index import IndexWriter
from cypher.segments import update_segment
from cypher.storable import storable
from cypher.writer import Known, Writer
from graph_model.content import digest_of
from graph_model.graph import TYPE, Edge, Graph
from graph_model.published import PENDING_NOTE, Names
from graph_model.summary import PROBLEMS_NOTE, SUMMARY_NOTE
from graph_model.unseen import UNSEEN_NOTE, Unseen, unseen_among
from graph_model.whereabouts import Whereabouts
from ingest.publish import vectors
from ingest.publish.dead_code import spare_what_is_used
from ingest.publish.joining import SHARED
from ingest.publish.merging import Merger, Patch
from ingest.publish.records import changed_records, workspace_summary
from ingest.publish.scope import Prepared
from ingest.search.documents import Part
from ingest.search.spaces import WordEmbedder
from ingest.write.plan import Share, shares_of


def write(
    writer: Writer,
    prepared: Prepared,
    own: Mapping[str, object],
    learnt: WordEmbedder | None,
    pending: set[str],
) -> int:
    """`own` is for the record of the changed repository. Gives the number of owners that were written."""
    repositories, records = prepared.company.work.repositories, RepositoryWriter(writer)
    records.create_indexes()
    writer.progress("Comparing", 0, 0)
    merger = Merger(repositories, prepared.after, prepared.before, prepared.complete)
    patch = merger.patch(prepared.planned.whole, is_healing=bool(pending))
    searchable = _searchable(prepared, patch)
    shares = shares_of(searchable.graph)
    owners = {
        owner: home
        for owner, home in patch.homes.items()
        if pending
        or home in prepared.complete
        or not _is_stored(shares.get(owner), patch.stored[owner], home)
    }
    nodes = [node for owner in owners.keys() & shares.keys() for node in shares[owner].nodes]
    edges = [edge for owner in owners.keys() & shares.keys() for edge in shares[owner].edges]
    stored = {node.id: node for owner in owners for node in patch.stored[owner].nodes}
    updates = changed_records(prepared, own)

    listings = prepared.company.listings
    claimed = owners | {owner: prepared.after.homes[owner] for owner in patch.extended}
    left = {owner: patch.stored[owner].home for owner in owners if patch.stored[owner].nodes}
    left = {owner: home for owner, home in left.items() if home != owners[owner]}
    changing = {*pending, *prepared.targets, *updates, *claimed.values(), *left.values()} - {SHARED}
    provenances = {repo: listings[repo].provenance for repo in sorted(listings)}
    roots = {repo: Whereabouts(one.links, one.identity).encode() for repo, one in provenances.items()}
    writer.begin(roots, {PENDING_NOTE: _json(sorted(changing))})
    # While its old home still has it, so that the next job would redo it there.
    writer.mark_dirty(left)
    for home, leaving in _by_home(left).items():
        update_segment(writer, home, leaving, [], [])
    records.claim(claimed)
    records.set_calls(patch.calls)
    for repo, (listing, names, properties) in updates.items():
        records.save(listing, **properties)
        records.change_names(repo, prepared.stored.index.stored(repo), names)

    obsolete, new = _edge_changes([patch.stored[owner] for owner in owners], edges)
    records.delete_edges(obsolete)
    writer.replace_nodes(owners, nodes, Known(stored, stored.keys()))
    _update_segments(writer, claimed, shares, patch)
    writer.add_edges([*new, *chain(*patch.extended.values())])
    for repo in prepared.targets - listings.keys():
        records.change_names(repo, prepared.stored.index.stored(repo), Names())
        records.forget(repo)
    spare_what_is_used(repositories, records, prepared.usages, prepared.complete)
    documents = [document for document in searchable.documents if document.owner in owners]
    unindexed = vectors.embed(IndexWriter(writer), documents, owners.keys() & shares.keys(), learnt)

    notes = {PENDING_NOTE: "", PROBLEMS_NOTE: _json(unindexed)}
    gone, added = unseen_among(stored.values()), unseen_among(nodes)
    digest = writer.store.summary().unseen_digest
    if pending or not digest or gone != added:
        notes[UNSEEN_NOTE] = _json(_unseen(prepared, gone, added, trusts_note=not pending))
        digest = digest_of(notes[UNSEEN_NOTE].encode())
    listings = listings | {repo: listing for repo, (listing, _, _) in updates.items()}
    notes[SUMMARY_NOTE] = _json(workspace_summary(listings, list(prepared.planned.whole), digest))
    writer.finish({owner: patch.digests[owner] for owner in claimed.keys() & patch.digests.keys()}, notes)
    return len(claimed)


def _update_segments(
    writer: Writer, homes: Mapping[str, str], shares: Mapping[str, Share], patch: Patch
) -> None:
    for home, owners in _by_home(homes).items():
        replaced = owners - patch.extended.keys()
        nodes = [without_calls(node) for owner in replaced & shares.keys() for node in shares[owner].nodes]
        nodes += (node for node in patch.calls if node.owner in replaced)
        edges = [edge for owner in replaced & shares.keys() for edge in shares[owner].edges]
        edges += (edge for owner in owners - replaced for edge in patch.extended[owner])
        update_segment(writer, home, replaced, nodes, edges)


def _by_home(homes: Mapping[str, str]) -> dict[str, set[str]]:
    owners: dict[str, set[str]] = {}
    for owner, home in homes.items():
        owners.setdefault(home, set()).add(owner)
    return owners


def _searchable(prepared: Prepared, patch: Patch) -> Part:
    """A flag's terms come from the edges that define it, which may be another owner's."""
    graph = Graph()
    graph.nodes = patch.graph.nodes
    graph.edges = prepared.after.graph.edges_with(TYPE, {"DEFINES_FLAG"})
    part = prepared.after.searchable(graph)
    sections = [edge for edge in part.graph.edges.values() if edge.type == "CONTAINS"]
    part.graph.edges = dict(patch.graph.edges)
    known = {edge.target for edge in patch.graph.edges.values() if edge.type == "CONTAINS"}
    part.graph.edges.update(
        {(one.source, one.type, one.target, ""): one for one in sections if one.target not in known}
    )
    return part


def _is_stored(share: Share | None, stored: StoredShare, home: str) -> bool:
    if share is None:
        return not stored.nodes
    nodes = {node.id: storable(node.properties) for node in share.nodes}
    return (
        home == stored.home
        and nodes == {node.id: node.properties for node in stored.nodes}
        and _edge_changes([stored], share.edges) == ([], [])
    )


def _edge_changes(stored: Iterable[StoredShare], wanted: Iterable[Edge]) -> tuple[list[str], list[Edge]]:
    """The elements to delete, and the edges to add."""
    spare: dict[tuple[str, str, str], list[tuple[object, str]]] = {}
    for edge, element, _ in (one for share in stored for one in share.edges):
        spare.setdefault((edge.source, edge.type, edge.target), []).append((edge.properties, element))
    new = []
    for edge in wanted:
        alike = spare.get((edge.source, edge.type, edge.target), [])
        if same := next((one for one in alike if one[0] == storable(edge.properties)), None):
            alike.remove(same)
        else:
            new.append(edge)
    return [element for alike in spare.values() for _, element in alike], new


def _unseen(prepared: Prepared, gone: list[Unseen], added: list[Unseen], trusts_note: bool) -> list[Unseen]:
    repositories = prepared.company.work.repositories
    if not trusts_note:
        return unseen_among(repositories.labelled("Unseen"))
    noted = msgspec.json.decode(repositories.store.note(UNSEEN_NOTE) or "[]", type=set[Unseen])
    return sorted(noted.difference(gone).union(added))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
