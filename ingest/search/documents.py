"""Makes the graph searchable: gives nodes their keyword terms, and lists the words for their vectors."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from embedding.document import Document
from embedding.words import analyse
from graph_model.graph import SOURCE, Graph, Node
from graph_model.ids import make_id
from ingest.extract.search_text import Chunk, SearchText, Section

_NAME_REPEATS = 2  # With the one in its own text, a name counts three times.
_DEPLOYMENT_LABELS = {"Service", "Resource", "EnvVar", "Setting", "Flag", "Route", "Topic", "Table"}
# These say where a node came from. Every other text of a node says what it is.
_NOT_DESCRIBING = {
    "name", "repo", "path", "role", "environment", "namespace", "origin", "via", "unseen", "search_terms",
}  # fmt: skip
_LONGEST_VALUE = 300
_analyse_again = lru_cache(maxsize=64)(analyse)  # The symbols of a file share its path and their classes.


class Part(NamedTuple):
    """Some owners' nodes, and the edges from them."""

    owners: set[str] | None  # None for all. One that has no node here has none at all.
    graph: Graph
    documents: list[Document]  # One for each node that has terms.


def searchable_part(
    whole: Graph,
    owners: Collection[str] | None,
    symbol_ids: Mapping[str, Sequence[str]],
    texts: Mapping[str, SearchText],
) -> Part:
    """With sections and terms added. The whole graph is left as it is."""
    graph = Graph()
    if owners is None:
        graph.nodes, graph.edges = dict(whole.nodes.items()), dict(whole.edges.items())
    else:
        # A flag's terms come from edges that other owners have.
        owners = {*owners, *(node.owner for node in whole.labelled("Flag"))}
        graph.nodes = {node.id: node for owner in sorted(owners) for node in whole.owned_by(owner)}
        graph.edges = whole.edges_with(SOURCE, graph.nodes.keys())
    files = {
        f"{node.properties['repo']}/{node.properties['path']}": node
        for node in graph.nodes.values()
        if node.label == "File"
    }
    documents = [
        document
        for file in sorted(filter(texts.__contains__, files))
        for document in _of_file(graph, files[file], symbol_ids.get(file, ()), texts[file])
    ]
    deployed = [graph.nodes[id] for id in sorted(graph.nodes) if graph.nodes[id].label in _DEPLOYMENT_LABELS]
    described = defaultdict(set)
    for edge in whole.edges_of_type("DEFINES_FLAG"):
        described[edge.target].add(str(edge.properties.get("description", "")))
    documents += (_of_deployed(_copied(graph, node), described[node.id]) for node in deployed)
    return Part(owners, graph, documents)


def _copied(graph: Graph, node: Node) -> Node:
    """In the node's place, since the linker's graph has the node too."""
    graph.nodes[node.id] = copy = Node(node.id, node.label, node.owner, dict(node.properties))
    return copy


def _of_file(graph: Graph, file: Node, symbol_ids: Sequence[str], text: SearchText) -> Iterator[Document]:
    path = posixpath.splitext(str(file.properties["path"]))[0]
    for section, node in zip(text.sections, _add_sections(graph, file, text.sections), strict=True):
        yield _describe(node, section.heading, "", path, section.chunk)
    if "language" not in file.properties:
        return
    for id, chunk in zip(symbol_ids, text.definitions, strict=False):
        if symbol := graph.nodes.get(id):
            enclosing, _, name = str(symbol.properties["qualified_name"]).rpartition(".")
            yield _describe(_copied(graph, symbol), name, enclosing, path, chunk)
    folder, name = posixpath.split(path)
    file = _copied(graph, file)
    yield _describe(file, name, "", folder, text.top)
    chunks = (text.top, *text.definitions)
    file.properties["search_file_terms"] = " ".join([analyse(path).terms, *(c.terms for c in chunks)])


def _add_sections(graph: Graph, file: Node, sections: list[Section]) -> Iterator[Node]:
    repo, path = str(file.properties["repo"]), str(file.properties["path"])
    seen: Counter[str] = Counter()
    for section in sections:
        anchor = "-".join(re.findall(r"\w+", section.heading.lower()))[:80]
        seen[anchor] += 1
        node = graph.add_node(
            "Section",
            make_id("sec", repo, path, anchor + (f"~{seen[anchor]}" if seen[anchor] > 1 else "")),
            file.owner,
            section.heading,
            kind="section",
            role=file.properties.get("role"),
            repo=repo,
            path=path,
            line=section.line,
            end_line=section.end_line,
            doc=section.summary,
        )
        graph.add_edge(file.id, "CONTAINS", node.id, line=section.line)
        yield node


def _of_deployed(node: Node, descriptions: set[str]) -> Document:
    name = str(node.properties["name"])
    values = (
        (" ".join(map(str, value)) if isinstance(value, list) else value)[:_LONGEST_VALUE]
        for key, value in sorted(node.properties.items())
        if key not in _NOT_DESCRIBING and isinstance(value, str | list)
    )
    text = " ".join((name, node.label, *values, *sorted(descriptions)))
    return replace(_describe(node, name, "", "", Chunk(*analyse(text))), title=text, file="")


def _describe(node: Node, name: str, enclosing: str, path: str, chunk: Chunk) -> Document:
    own, around, place = analyse(name), _analyse_again(enclosing), _analyse_again(path)
    terms = (*[own.terms] * _NAME_REPEATS, around.terms, place.terms, chunk.terms)
    node.properties["search_terms"] = " ".join(filter(None, terms))
    return Document(
        id=node.id,
        owner=node.owner,
        name=own.words,
        doc=analyse(str(node.properties.get("doc", ""))).words if node.label == "Symbol" else "",
        path=f"{place.words} {around.words}",
        body=chunk.words,
        title=f"{path} {enclosing} {name}",
        file=f"{node.properties.get('repo')}/{node.properties.get('path')}",
        spans=chunk.spans,
    )
