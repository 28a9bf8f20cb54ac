"""The linker's state in the cache: a record for each file, and one that lists those that belong together."""

from functools import cache
from types import GenericAlias
from typing import Any

import msgspec

from graph_model.code import FileFacts
from graph_model.content import digest_of
from graph_model.graph import Edge, Graph, Node
from graph_model.place import Problem
from ingest.cache import Cache
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.phases import ALL_FINDERS
from ingest.link.roles import Judgement
from ingest.link.state import LinkState
from ingest.resolve.index import Entry
from ingest.resolve.reads import Question, Questions

_KIND = "linked"
_WHOLE = ""  # No file has this key.
_Edges = list[tuple[str, str, str, str, dict[str, Any]]]


class _Whole(msgspec.Struct, array_like=True):
    stamps: dict[str, str]
    digests: dict[str, str]
    answers: dict[str, list[tuple[Question, int]]]
    is_deployed: bool


class _File(msgspec.Struct, array_like=True, gc=False):
    facts: msgspec.Raw  # An edit is compared with them.
    role: str
    judgement: Judgement
    outputs: list[tuple[list[Entry], dict[str, msgspec.Raw], list[Problem], list[str]]]
    nodes: list[tuple[str, str, str, dict[str, Any]]]
    edges: _Edges
    lent: _Edges
    guessed_calls: list[int]
    keys_read: bytes


def save(cache: Cache, state: LinkState, changed: set[str]) -> None:
    if not cache.exists():
        return
    if _stamp_of(cache.load(_KIND, {_WHOLE: state.basis}).get(_WHOLE)) != state.saved_as:
        changed = set(state.linked)  # Another process saved since, or the cache was lost.
    values = {file: _encode(state, file) for file in changed}
    stamps = state.stamps | {file: digest_of(value) for file, value in values.items()}
    state.stamps = {file: stamps[file] for file in state.linked}
    answers = {name: list(questions.checksums.items()) for name, questions in _questions(state).items()}
    whole = _Whole(state.stamps, dict(state.sources.digests), answers, state.is_deployed)
    values[_WHOLE] = msgspec.msgpack.encode(whole)
    cache.save(_KIND, {**state.stamps, _WHOLE: state.basis}, values)
    state.saved_as = _stamp_of(values[_WHOLE])


def load(cache: Cache, basis: str) -> LinkState | None:
    encoded = cache.load(_KIND, {_WHOLE: basis}).get(_WHOLE)
    if encoded is None:
        return None
    whole = msgspec.msgpack.decode(encoded, type=_Whole)
    records = cache.load(_KIND, whole.stamps)
    if len(records) < len(whole.stamps):
        return None
    state = LinkState(basis)
    state.stamps, state.saved_as, state.is_deployed = whole.stamps, _stamp_of(encoded), whole.is_deployed
    state.sources.digests = whole.digests
    while records:
        _decode(state, *records.popitem())
    for name, questions in _questions(state).items():
        questions.checksums = dict(whole.answers[name])
    return state


def _stamp_of(whole: bytes | None) -> str:
    return digest_of(whole) if whole else "none"


def _questions(state: LinkState) -> dict[str, Questions]:
    of_modules = {modules.name: modules.questions for modules in state.sources.modules.values()}
    return {"": state.sources.tree.questions, **of_modules}


def _encode(state: LinkState, file: str) -> bytes:
    linked, encode = state.linked[file], msgspec.msgpack.encode
    outputs = [
        (
            output.entries,
            {name: msgspec.Raw(encode(items)) for name, items in output.contributed.items()},
            output.problems,
            output.failures,
        )
        for output in linked.outputs
    ]
    nodes = [(node.id, node.label, node.owner, node.properties) for node in linked.graph.nodes.values()]
    edges, lent = (
        [(*key, edge.properties) for key, edge in graph.edges.items()]
        for graph in (linked.graph, linked.lent)
    )
    facts, role = state.sources.packed[file], state.sources.units[file].role
    return encode(
        _File(
            facts, role, linked.judgement, outputs, nodes, edges, lent, linked.guessed_calls, linked.keys_read
        )
    )


def _decode(state: LinkState, file: str, encoded: bytes) -> None:
    record: _File = _decoder(_File).decode(encoded)
    state.sources.packed[file] = record.facts.copy()
    state.sources.add(file, _decoder(FileFacts).decode(record.facts), record.role)
    outputs = []
    for entries, contributed, problems, failures in record.outputs:
        state.index.add(entries)
        items = {name: _items_decoder(name).decode(packed) for name, packed in contributed.items()}
        output = Output(entries, items, problems, failures)
        outputs.append(NO_OUTPUT if output == NO_OUTPUT else output)
    graph, lent = _graph(record.edges), _graph(record.lent)
    graph.nodes = {node[0]: Node(*node) for node in record.nodes}
    state.linked[file] = LinkedFile(
        outputs, record.judgement, graph, lent, record.guessed_calls, record.keys_read
    )


def _graph(edges: _Edges) -> Graph:
    graph = Graph()
    graph.edges = {edge[:4]: Edge(edge[0], edge[1], edge[2], edge[4]) for edge in edges}
    return graph


@cache
def _decoder(type: type) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(type)


@cache
def _items_decoder(finder: str) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(GenericAlias(list, ALL_FINDERS[finder].type))
