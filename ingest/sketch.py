"""Makes edited files searchable at once, ahead of the linking that a large workspace takes long over.

Only their nodes are written. Their owners stay dirty, so the update that follows rewrites them whole.
"""

from cypher.progress import Progress
from cypher.store import Store
from cypher.writer import Writer
from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.tree import Tree
from ingest import search_index
from ingest.extract import extract
from ingest.extract_file import is_extracted
from ingest.link.roles import Roles, mark_roles
from ingest.link.structure import add_structure
from ingest.search_documents import annotate
from ingest.survey import Survey, stored_roots

FEWEST_FILES = 300  # With fewer, the whole update is as quick.
_MOST_EDITED = 50


def sketch(writer: Writer, survey: Survey, progress: Progress) -> int:
    """How many files were parsed."""
    scan = survey.scan
    sources = list(filter(is_extracted, scan.tree.files))
    if len(sources) < FEWEST_FILES or not _has_same_setup(writer.store, survey):
        return 0
    stored = writer.store.file_digests()
    edited = {file: scan.digests[file] for file in sources if stored.get(file) != scan.digests[file]}
    if not 0 < len(edited) <= _MOST_EDITED or not search_index.has_index(writer.store):
        return 0
    files, parsed = extract(scan, survey.cache, progress, None, only=edited)
    facts = {file: found.facts for file, found in files.items() if found.facts}
    attributes = {file: scan.digests[file] for file in scan.tree.named(".gitattributes")}
    tree, graph = Tree(scan.roots, edited | attributes, scan.tree.text), Graph()
    symbol_ids = add_structure(graph, tree, facts)
    roles = Roles(tree, facts, {file: found.head for file, found in files.items()}, survey.settings)
    mark_roles(graph, facts, {file: roles.of(file) for file in tree.files})
    documents = annotate(graph, symbol_ids, {file: one.search for file, one in files.items() if one.search})
    owners = set(map(file_id, edited))
    writer.begin({repo: str(root) for repo, root in scan.roots.items()})
    writer.sketch(owners, [node for node in graph.nodes.values() if node.owner in owners], ("sym:", "sec:"))
    search_index.extend(writer, documents, owners, tree)
    return parsed


def _has_same_setup(store: Store, survey: Survey) -> bool:
    """New roots or settings may prove wrong, and then nothing must have been written."""
    summary = store.summary()
    return summary.settings_digest == survey.settings_digest and stored_roots(store) == survey.scan.roots
