"""Makes the graph searchable: gives nodes their keyword terms, and lists the words for their vectors."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec.structs import replace

from embedding.document import Document
from embedding.words import analyse
from graph_model.graph import Graph, Node
from graph_model.ids import file_id, make_id
from ingest.search_text import Chunk, SearchText, Section

_NAME_REPEATS = 2  # With the one in its own text, a name counts three times.
_DEPLOYMENT_LABELS = {"Service", "Resource", "EnvVar", "Setting", "Flag", "Route", "Topic", "Table"}
# These say where a node came from. Every other text of a node says what it is.
_NOT_DESCRIBING = {
    "name", "repo", "path", "role", "environment", "namespace", "origin", "via", "unseen", "search_terms",
}  # fmt: skip
_LONGEST_VALUE = 300
_analyse_again = lru_cache(maxsize=64)(analyse)  # The symbols of a file share its path and their classes.


def annotate(
    graph: Graph, symbol_ids: Mapping[str, Sequence[str]], texts: Mapping[str, SearchText]
) -> list[Document]:
    """Add sections and terms to the graph. There is a document for each node that has terms."""
    documents = [
        document
        for file in sorted(texts)
        if file_id(file) in graph.nodes
        for document in _of_file(graph, graph.nodes[file_id(file)], symbol_ids.get(file, ()), texts[file])
    ]
    deployed = (node for node in graph.nodes.values() if node.label in _DEPLOYMENT_LABELS)
    described = defaultdict(set)
    for edge in graph.edges.values():
        if edge.type == "DEFINES_FLAG":
            described[edge.target].add(str(edge.properties.get("description", "")))
    return documents + [
        _of_deployed(node, described[node.id]) for node in sorted(deployed, key=lambda node: node.id)
    ]


def _of_file(graph: Graph, file: Node, symbol_ids: Sequence[str], text: SearchText) -> Iterator[Document]:
    path = posixpath.splitext(str(file.properties["path"]))[0]
    for section, node in zip(text.sections, _add_sections(graph, file, text.sections), strict=True):
        yield _describe(node, section.heading, "", path, section.chunk)
    if "language" not in file.properties:
        return
    for id, chunk in zip(symbol_ids, text.definitions, strict=False):
        if symbol := graph.nodes.get(id):
            enclosing, _, name = str(symbol.properties["qualified_name"]).rpartition(".")
            yield _describe(symbol, name, enclosing, path, chunk)
    folder, name = posixpath.split(path)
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
