"""How much of a repository a join takes. Of a neighbour, that is seldom all."""

from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum

import msgspec

from graph_model.code import FIELD_KINDS
from graph_model.graph import TARGET, TYPE, Graph, Node
from graph_model.ids import file_id
from ingest.link.address_literals import ADDRESSES
from ingest.link.calls import UNRESOLVED_CALLS
from ingest.link.doubts import DOUBTS
from ingest.link.env_reads import ENV_READS
from ingest.link.imports import PACKAGES
from ingest.link.linked_file import LinkedFile, Output
from ingest.link.phases import ALL_FINDERS
from ingest.link.references import REFERENCES
from ingest.link.wire.database.field_uses import FIELD_USES
from ingest.link.wire.database.model_uses import MODEL_USES
from ingest.link.wire.operations import OPERATIONS
from ingest.link.wire.servers import ROUTES
from ingest.publish.linking import Link


class Depth(IntEnum):
    SURFACE = 0  # Its routes, and what tells which of its services serve them.
    OUTLINE = 1  # All that its files contribute, but for the uses of its tables.
    WHOLE = 2  # Also what tells which of its code is reached or mentioned, and what search needs.


_FINDERS = {
    Depth.SURFACE: {finder.name for finder in (ROUTES, OPERATIONS, ENV_READS, ADDRESSES, PACKAGES)},
    Depth.OUTLINE: ALL_FINDERS.keys()
    - {finder.name for finder in (DOUBTS, UNRESOLVED_CALLS, FIELD_USES, MODEL_USES)},
}
# Imports tell what a service runs, and the others what one handler of several reaches.
_EDGES = {Depth.SURFACE: ("IMPORTS",), Depth.OUTLINE: ("IMPORTS", "CALLS", "REFERENCES", "EXTENDS")}


def outline_of(link: Link, depth: Depth) -> Link:
    """A join reads only the files that it has judgements of."""
    judgements = {
        file: judgement
        for file, judgement in link.judgements.items()
        if depth == Depth.OUTLINE or not (judgement.role == "test" or file.endswith(".sql"))
    }
    files = {file: linked for file, linked in link.files.items() if file in judgements}
    outputs = {file: _output(linked, _FINDERS[depth]) for file, linked in (files | link.in_libraries).items()}
    named = set(_texts_in(msgspec.to_builtins(list(outputs.values()), enc_hook=str)))

    def is_kept(node: Node) -> bool:
        properties = node.properties
        if node.label == "File" or node.id in named or properties.get("entry", "test") != "test":
            return True
        return depth == Depth.OUTLINE and not (
            properties.get("role") == "test" or properties.get("kind") in FIELD_KINDS
        )

    dropped = {id for one in link.files.values() for id, node in one.graph.nodes.items() if not is_kept(node)}
    dropped.update(map(file_id, link.judgements.keys() - judgements.keys()))

    def outlined(file: str, linked: LinkedFile) -> LinkedFile:
        graph = Graph()
        graph.nodes = {id: node for id, node in linked.graph.nodes.items() if id not in dropped}
        graph.edges = {
            key: edge
            for key, edge in linked.graph.edges.items()
            if key[TYPE] in _EDGES[depth] and edge.source in graph.nodes and key[TARGET] not in dropped
        }
        return LinkedFile([outputs[file]], linked.judgement, graph)

    own, in_libraries = (
        {file: outlined(file, linked) for file, linked in group.items()}
        for group in (files, link.in_libraries)
    )
    return Link(own, in_libraries, judgements, packages=link.packages)


def _output(linked: LinkedFile, finders: Collection[str]) -> Output:
    contributed = {
        name: items
        for output in linked.outputs
        for name, items in output.contributed.items()
        if name in finders
    }
    if references := contributed.get(REFERENCES.name):
        contributed[REFERENCES.name] = [one._replace(unresolved_accesses=[]) for one in references]
    return Output(contributed=contributed)


def _texts_in(values: Iterable[object]) -> Iterator[str]:
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict):
            waiting += (*value, *value.values())
        elif isinstance(value, list | tuple):
            waiting += value
