"""A linked file as bytes, for the cache and for another process."""

from functools import cache
from types import GenericAlias
from typing import Any

import msgspec
from msgspec.msgpack import Decoder

from graph_model.graph import Edge, Graph, Node
from graph_model.place import Problem
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.phases import ALL_FINDERS
from ingest.link.roles import Judgement
from ingest.resolve.index import Entry

_Edges = list[tuple[str, str, str, str, dict[str, Any]]]


class _Record(msgspec.Struct, array_like=True, gc=False):
    judgement: Judgement
    outputs: list[tuple[list[Entry], dict[str, msgspec.Raw], list[Problem], list[str]]]
    nodes: list[tuple[str, str, str, dict[str, Any]]]
    edges: _Edges
    lent: _Edges
    guessed_calls: list[int]
    keys_read: bytes


_RECORD = Decoder(_Record)


def encode(linked: LinkedFile) -> msgspec.Raw:
    outputs = [
        (
            output.entries,
            {name: _packed(items) for name, items in output.contributed.items()},
            output.problems,
            output.failures,
        )
        for output in linked.outputs
    ]
    nodes = [(node.id, node.label, node.owner, node.properties) for node in linked.graph.nodes.values()]
    edges, lent = _edges(linked.graph), _edges(linked.lent)
    return _packed(
        _Record(linked.judgement, outputs, nodes, edges, lent, linked.guessed_calls, linked.keys_read)
    )


def decode(encoded: msgspec.Raw) -> LinkedFile:
    record, outputs = _RECORD.decode(encoded), []
    for entries, contributed, problems, failures in record.outputs:
        items = {name: _decoder_of(name).decode(packed) for name, packed in contributed.items()}
        output = Output(entries, items, problems, failures)
        outputs.append(NO_OUTPUT if output == NO_OUTPUT else output)
    texts: dict[str, str] = {}  # Ids repeat in many edges, and one copy of each is enough.
    graph, lent = _graph(record.edges, texts), _graph(record.lent, texts)
    for *names, properties in record.nodes:
        id, label, owner = map(texts.setdefault, names, names)
        graph.nodes[id] = Node(id, label, owner, properties)
    return LinkedFile(outputs, record.judgement, graph, lent, record.guessed_calls, record.keys_read)


def _packed(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.msgpack.encode(value))


def _edges(graph: Graph) -> _Edges:
    return [(*key, edge.properties) for key, edge in graph.edges.items()]


def _graph(edges: _Edges, texts: dict[str, str]) -> Graph:
    graph, shared = Graph(), texts.setdefault
    for source, type, target, distinct, properties in edges:
        edge = Edge(shared(source, source), shared(type, type), shared(target, target), properties)
        graph.edges[edge.source, edge.type, edge.target, distinct] = edge
    return graph


@cache
def _decoder_of(finder: str) -> Decoder[Any]:
    return Decoder(GenericAlias(list, ALL_FINDERS[finder].type))
