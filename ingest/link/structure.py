"""The nodes that need no resolving: roots, folders, files and symbols."""

import posixpath
from collections.abc import Iterable

from graph_model.code import Definition
from graph_model.graph import Graph, Node, Property
from graph_model.ids import file_id, folder_id, repo_id
from graph_model.place import split_key
from graph_model.tree import Tree, folders_above
from ingest.languages import language_of
from ingest.link.program import Program
from ingest.link.roles import Judgement
from ingest.resolve.units import Unit


def add_folders(graph: Graph, tree: Tree, files: Iterable[str]) -> None:
    """With an edge to each file, whose node is added apart."""
    for repo in tree.roots:
        graph.add_node("Repo", repo_id(repo), repo_id(repo), repo, repo=repo)
    for file in files:
        graph.add_edge(_add_folder(graph, posixpath.dirname(file)), "CONTAINS", file_id(file))


def remove_from_folders(graph: Graph, tree: Tree, files: Iterable[str]) -> None:
    """The files have left the tree. A folder goes with the last of its files."""
    for file in files:
        child = file_id(file)
        for folder in folders_above(file):
            graph.edges.pop((folder_id(folder), "CONTAINS", child, ""), None)
            if folder in tree.roots or tree.is_folder(folder):
                break
            child = folder_id(folder)
            graph.nodes.pop(child, None)


def _add_folder(graph: Graph, folder: str) -> str:
    id = folder_id(folder)
    if id not in graph.nodes:
        repo, path = split_key(folder)
        graph.add_node("Directory", id, id, posixpath.basename(path), repo=repo, path=path)
        graph.add_edge(_add_folder(graph, posixpath.dirname(folder)), "CONTAINS", id)
    return id


def add_file(graph: Graph, file: str, judgement: Judgement) -> Node:
    """Without its digest, which an edit to a comment changes and nothing else here."""
    (repo, path), id, language = split_key(file), file_id(file), language_of(file)
    return graph.add_node(
        "File", id, id, posixpath.basename(path), repo=repo, path=path, role=judgement.role,
        role_reason=judgement.reason or None, language=language.name if language else None,
    )  # fmt: skip


def add_source(program: Program, unit: Unit) -> None:
    graph, role = program.graph, program.judgement.role
    add_file(graph, unit.file, program.judgement)
    ids, definitions = unit.own_symbol_ids, unit.facts.definitions
    tests = {definition.qualified_name for definition in definitions if "test" in definition.traits}
    for id, definition in zip(ids, definitions, strict=True):
        if not id:
            continue
        is_deprecated = "deprecated" in definition.traits
        own_role = "test" if definition.qualified_name in tests else "legacy" if is_deprecated else role
        add_symbol(
            graph, id, unit.file, unit.language, definition,
            deprecated=is_deprecated or None, role=own_role if role == "production" else role,
        )  # fmt: skip
        parent = ids[definition.parent] if definition.parent >= 0 else ""
        graph.add_edge(parent or unit.id, "CONTAINS", id, line=definition.line)


def add_field(program: Program, unit: Unit, position: int) -> None:
    """It has the role of the symbol that it is in, which the graph must hold."""
    graph, field, id = program.graph, unit.facts.fields[position], unit.field_ids[position]
    parent = unit.symbol_ids[field.parent] if field.parent >= 0 else unit.id
    repo, path = split_key(unit.file)
    graph.add_node(
        "Symbol", id, unit.id, field.name, kind=field.kind, qualified_name=field.qualified_name, repo=repo,
        path=path, language=unit.language, line=field.line, start_line=field.start_line,
        end_line=field.end_line, signature=field.signature or None, wire_name=field.wire_name or None,
        required=field.required, role=graph.nodes[parent].properties["role"],
    )  # fmt: skip
    holder = unit.field_ids[field.holder] if field.holder >= 0 else parent
    graph.add_edge(holder, "CONTAINS", id, line=field.line)


def add_symbol(
    graph: Graph, id: str, file: str, language: str, definition: Definition, **more: Property | None
) -> None:
    repo, path = split_key(file)
    graph.add_node(
        "Symbol",
        id,
        file_id(file),
        definition.name,
        kind=definition.kind,
        qualified_name=definition.qualified_name,
        repo=repo,
        path=path,
        language=language,
        line=definition.line,
        start_line=definition.start_line,
        end_line=definition.end_line,
        signature=definition.signature or None,
        doc=definition.doc or None,
        **more,
    )
