"""Writes a workspace's vectors, word table and search indexes.

Each workspace has a label and two indexes of its own, so that term statistics, dimensions and the
nearest neighbours of one never depend on another.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from cypher.query_files import query_text
from cypher.schema import quoted, text_index_name, vector_index_name
from cypher.store import Store
from cypher.writer import Writer
from graph_model.versions import Lazy

if TYPE_CHECKING:
    from embedding.vectors import Floats

SEARCH_NOTE = "search"
_BATCH = 2_000
_INDEX_SECONDS = 3_600
_FIRST_WITH_VECTOR_TYPE = (2025, 10)
_WORD_INDEX = "CREATE INDEX kg_word IF NOT EXISTS FOR (w:KgWord) ON (w.of, w.word)"
# kg makes the terms itself, so Lucene only has to split them.
_TEXT_INDEX = """CREATE FULLTEXT INDEX {index} IF NOT EXISTS
FOR (n:{label}) ON EACH [n.search_terms, n.search_file_terms]
OPTIONS {{indexConfig: {{`fulltext.analyzer`: 'whitespace'}}}}"""
# A sparser graph than the default builds in half the time, and finds as much among the hundreds asked for.
_VECTOR_INDEX = """CREATE VECTOR INDEX {index} IF NOT EXISTS FOR (n:{label}) ON n.embedding
OPTIONS {{indexConfig: {{`vector.dimensions`: {dimensions}, `vector.similarity_function`: 'cosine',
  `vector.hnsw.m`: 12, `vector.hnsw.ef_construction`: 48}}}}"""


class Space(msgspec.Struct):
    """What a workspace's vectors were made with. Every vector's key starts with its id."""

    id: str
    dimensions: int
    model: str = ""  # Empty for the workspace's own word table.
    probe: list[float] = []  # The model's vector for a fixed text.
    centre: list[float] = []  # With `rarest`, it places a word that is not in the table.
    rarest: float = 0
    size: int = 0  # Words in the table.
    unseen: list[str] = []  # Words met since it was trained.


class State(msgspec.Struct):
    space: Space | None = None  # None while there are no vectors, and while they are being replaced.
    model: str = ""  # The one to use when an ingest names none.
    complete: bool = False  # Every searchable node has its vector.


class Stored(NamedTuple):
    element: str
    key: str | None


def read_state(store: Store) -> State | None:
    """None until the workspace has a full-text index."""
    text = store.note(SEARCH_NOTE)
    return msgspec.json.decode(text, type=State) if text else None


def await_indexes(store: Store, space: Space | None) -> None:
    """An update leaves new indexes filling in the server's background."""
    names = list(_indexes(store.workspace, space))
    store.read(
        "UNWIND $names AS name CALL db.awaitIndex(name, $seconds) RETURN name",
        names=names,
        seconds=_INDEX_SECONDS,
    )


def _indexes(workspace: str, space: Space | None) -> dict[str, str]:
    vectors = {vector_index_name(workspace): _VECTOR_INDEX} if space else {}
    return {text_index_name(workspace): _TEXT_INDEX, **vectors}


def read_words(store: Store, space: Space, words: Iterable[str]) -> dict[str, bytes]:
    return dict(store.rows("search/words", space=space.id, words=sorted(words))[0]["vectors"])


def label(workspace: str) -> str:
    return quoted(f"KgSearch_{workspace}")


def statement(name: str, workspace: str) -> str:
    """The files say `KgSearch` where Cypher needs the workspace's label and takes no parameter."""
    return query_text(f"search/{name}").replace(":KgSearch", f":{label(workspace)}")


class IndexWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.store = writer.store
        self._workspace = writer.store.workspace

    def save(self, state: State) -> None:
        self._writer.set_note(SEARCH_NOTE, msgspec.json.encode(state).decode())

    def stored(self, owners: Collection[str]) -> dict[str, Stored]:
        """The nodes of these owners, by id."""
        (row,) = self.store.rows("search/stored_keys", owners=list(owners))
        return {id: Stored(element, key) for id, element, key in row["nodes"]}

    def put(self, elements: Sequence[str], keys: Sequence[str], vectors: "Floats | None") -> None:
        """Make these nodes searchable. A vector of zeros has no direction, and is left out."""
        present = [*map(bool, abs(vectors).sum(axis=1))] if vectors is not None else [False] * len(elements)
        bare = [[element, key] for element, key, has in zip(elements, keys, present, strict=True) if not has]
        self._write("set_no_vectors", bare, "Writing keywords")
        if vectors is not None:
            places = dict.fromkeys(at for at, has in enumerate(present) if has)
            rows = Lazy(places, lambda at: [elements[at], keys[at], self._sendable(vectors[at])])
            self._write("set_vectors", rows.values(), "Writing vectors")

    def withdraw(self, elements: Sequence[str]) -> None:
        self._write("withdraw", elements, "Writing keywords")

    def drop_space(self) -> None:
        """Drop the vector index and the word table. Old vectors stay until replaced, known by their keys."""
        self._writer.drop_index(vector_index_name(self._workspace))
        self._writer.drain(query_text("search/delete_words"))

    def put_words(self, space: Space, words: dict[str, bytes]) -> None:
        self._writer.change_schema(_WORD_INDEX)
        self._write("create_words", list(words.items()), "Writing word vectors", space=space.id)

    def create_indexes(self, space: Space | None) -> None:
        """Indexes fill faster after the load than during it. The server fills them in the background."""
        dimensions = space and space.dimensions
        for name, text in _indexes(self._workspace, space).items():
            self._writer.change_schema(
                text.format(index=quoted(name), label=label(self._workspace), dimensions=dimensions)
            )

    def _write(self, name: str, rows: Collection[object], task: str, **parameters: object) -> None:
        self._writer.write_batches(statement(name, self._workspace), rows, _BATCH, task, **parameters)

    def _sendable(self, vector: "Floats") -> object:
        from neo4j.vector import Vector

        if self.store.server_version >= _FIRST_WITH_VECTOR_TYPE:
            return Vector.from_bytes(vector.astype(">f4").tobytes(), "f32")
        return vector.tolist()
