"""Routes of kind `graphql`, with HANDLES, SPECIFIES and REQUESTS."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph_model.graph import Graph, located
from graph_model.ids import file_id, make_id
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.graphql.model import (
    ROOTS,
    Definition,
    Document,
    FieldResolver,
    OperationUse,
    SchemaField,
    Selection,
    key_of,
    type_key,
)
from ingest.link.wire.graphql.operations import EXTENSIONS
from ingest.link.wire.graphql.parsing import parse_document

_Key = tuple[str, str]  # Of a type and its field.
_LEAST_SHARE = 0.25  # Of a folder's operations that must be served, or else they are for another API.
_FILES = ParsedFiles(
    lambda file, text, _: parse_document(text, Place(file), file_id(file)) if text.strip() else None
)


class _Operation(NamedTuple):
    document: Document
    definition: Definition
    routes: list[dict[str, str]]  # For each field that it selects, the id of its route in each project.


def link_graphql(
    graph: Graph,
    tree: Tree,
    resolvers: Sequence[FieldResolver],
    embedded: Sequence[Document],
    uses: Sequence[OperationUse],
    problems: list[Problem],
) -> None:
    if not resolvers:
        return
    files = (_FILES.of(tree, file, problems) for file in tree.named(*(f"*{end}" for end in EXTENSIONS)))
    documents = [*embedded, *filter(None, files)]
    problems += (Problem(one.place, "invalid GraphQL", one.fault) for one in documents if one.fault)
    schema = _Schema(graph, resolvers, documents)
    operations = [
        _Operation(document, definition, schema.routes_of(definition, document.place.file))
        for document in documents
        for definition in document.definitions
        if not definition.is_fragment
    ]
    _link_operations(graph, _credible(operations), uses)


class _Schema:
    def __init__(
        self, graph: Graph, resolvers: Sequence[FieldResolver], documents: Sequence[Document]
    ) -> None:
        self._routes: dict[_Key, dict[str, str]] = {}
        self._returns: dict[_Key, str] = {}
        self._fragments: dict[str, list[tuple[str, Selection]]] = {}
        declared: dict[_Key, list[tuple[Document, SchemaField]]] = {}
        for document in documents:
            for field in document.fields:
                declared.setdefault(key := _key(field.type, field.name), []).append((document, field))
                self._returns[key] = field.returns
            for fragment in (one for one in document.definitions if one.is_fragment):
                self._fragments.setdefault(fragment.name, []).append(
                    (document.place.file, fragment.selection)
                )
        for resolver in resolvers:
            key = _key(resolver.type, resolver.field)
            # Some servers keep the `get` of a method's name, and some take it off.
            key = (
                key
                if key in declared or (key[0], f"get{key[1]}") not in declared
                else (key[0], f"get{key[1]}")
            )
            if key in declared or not resolver.needs_schema:
                self._add(graph, resolver, key, declared.get(key, []))

    def _add(
        self, graph: Graph, resolver: FieldResolver, key: _Key, declared: list[tuple[Document, SchemaField]]
    ) -> None:
        nearest = max(declared, key=lambda one: _shared(one[0].place.file, resolver.place.file), default=None)
        name = f"{nearest[1].type}.{nearest[1].name}" if nearest else f"{resolver.type}.{resolver.field}"
        repo, folder = split_key(resolver.project or split_key(resolver.place.file)[0])
        id = make_id("graphql", repo, *filter(None, [folder]), name)
        id = self._routes.setdefault(key, {}).setdefault(resolver.project, id)
        self._returns.setdefault(key, resolver.returns)
        graph.add_node("Route", id, id, name, kind="graphql", **located(resolver.place))
        graph.add_edge(resolver.source, "HANDLES", id, "exact", distinct="", **located(resolver.place))
        graph.nodes[resolver.source].properties["entry"] = "handler"
        if nearest:
            graph.add_edge(nearest[0].source, "SPECIFIES", id, line=nearest[1].line)

    def routes_of(self, operation: Definition, file: str) -> list[dict[str, str]]:
        """None unless one of its root fields is served."""
        keys = list(dict.fromkeys(self._selected(operation.selection, "", file, set())))
        keys = [key for key in keys if key in self._routes]
        return [self._routes[key] for key in keys] if any(key[0].title() in ROOTS for key in keys) else []

    def _selected(self, selection: Selection, type: str, file: str, spread: set[str]) -> Iterator[_Key]:
        if selection.spread:
            if selection.spread not in spread and (fragments := self._fragments.get(selection.spread)):
                spread.add(selection.spread)
                _, fragment = max(fragments, key=lambda fragment: _shared(fragment[0], file))
                yield from self._selected(fragment, type, file, spread)
            return
        if selection.field:
            yield (key := _key(type, selection.field))
            # Relay's connections are mostly made by the library, around the type that the code names.
            type = self._returns.get(key) or (type if selection.field in ("edges", "node", "nodes") else "")
        for inner in selection.inner:
            yield from self._selected(inner, selection.on or type, file, spread)


def _key(type: str, field: str) -> _Key:
    return type_key(type), key_of(field)


def _shared(file: str, other: str) -> int:
    return len(posixpath.commonpath([file, other]))


def _credible(operations: list[_Operation]) -> list[_Operation]:
    folders = [posixpath.dirname(operation.document.place.file) for operation in operations]
    written = Counter(folders)
    served = Counter(
        folder for folder, operation in zip(folders, operations, strict=True) if operation.routes
    )
    return [
        operation
        for folder, operation in zip(folders, operations, strict=True)
        if operation.routes and served[folder] >= written[folder] * _LEAST_SHARE
    ]


def _link_operations(graph: Graph, operations: list[_Operation], uses: Sequence[OperationUse]) -> None:
    by_key: dict[object, list[_Operation]] = {}
    for operation in operations:
        document, definition, _ = operation
        _add_requests(graph, document.source, definition.line, operation)
        for key in (key_of(definition.name), document.place, posixpath.basename(document.place.file)):
            by_key.setdefault(key, []).append(operation)
    for use in uses:
        meant = by_key.get(use.document or use.file_name or key_of(use.operation), [])
        nearest = max((_shared(one.document.place.file, use.place.file) for one in meant), default=0)
        for operation in meant:
            if _shared(operation.document.place.file, use.place.file) == nearest:
                _add_requests(graph, use.source, use.place.line, operation)


def _add_requests(graph: Graph, source: str, line: int, operation: _Operation) -> None:
    """Where several projects serve a field, the one that serves most of the operation is meant."""
    served = Counter(project for routes in operation.routes for project in routes)
    for routes in operation.routes:
        most = max(served[project] for project in routes)
        ids = [id for project, id in routes.items() if served[project] == most]
        for id in ids:
            graph.add_edge(source, "REQUESTS", id, "ambiguous" if ids[1:] else "inferred", line=line)
