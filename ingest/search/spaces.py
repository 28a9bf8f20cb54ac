"""The two ways to give documents vectors: the workspace's own word table, or a transformer."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from cypher.home import cache_home
from cypher.progress import Progress
from cypher.search_index import Space, read_words
from cypher.store import Store
from embedding import neural
from embedding.document import Document, text_digest, text_of
from embedding.vectors import Floats
from embedding.word_table import WordTable
from graph_model.secrets import redact_file
from graph_model.tree import Tree

# The table is trained again when the words that it lacks pass both this share of it and this count.
_DRIFT_SHARE = 0.2
_DRIFT_WORDS = 50
_MOST_WITHOUT_SCIPY = 500_000  # Documents times words. Importing it takes longer than embedding so few.


class Embedder(Protocol):
    space: Space

    def digest(self, document: Document) -> str:
        """It changes when the document's vector would."""

    def embed(self, documents: Sequence[Document]) -> Floats: ...


class WordEmbedder:
    def __init__(self, space: Space, table: WordTable) -> None:
        self.space = space
        self.table = table

    @staticmethod
    def digest(document: Document) -> str:
        return text_digest(f"{document.name}\n{document.path}\n{document.body}")

    def embed(self, documents: Sequence[Document]) -> Floats:
        if len(documents) * len(self.table.words) <= _MOST_WITHOUT_SCIPY:
            return np.array([self.table.embed(document.weights()) for document in documents])
        from embedding.training import embed_documents

        return embed_documents(self.table, documents)


def trained(documents: Sequence[Document]) -> WordEmbedder:
    from embedding.training import train

    table, centre, rarest = train(documents)
    id = text_digest(" ".join(table.words) + table.vectors.sum(axis=0).tobytes().hex())[:8]
    space = Space(id, len(centre), centre=centre, rarest=rarest, size=len(table.words))
    return WordEmbedder(space, table)


def frozen(store: Store, space: Space, changed: Sequence[Document]) -> WordEmbedder | None:
    """The rows of the stored table that some documents need. None when the vocabulary has drifted from it."""
    words = set[str]().union(*(document.vocabulary() for document in changed))
    table = WordTable.from_bytes(read_words(store, space, words), space.dimensions)
    unseen = words.difference(table.words).union(space.unseen)
    if len(unseen) > max(_DRIFT_WORDS, _DRIFT_SHARE * space.size):
        return None
    table.extend(words, space.centre, space.rarest)
    return WordEmbedder(replace(space, unseen=sorted(unseen)), table)


class ModelEmbedder:
    def __init__(self, model: str, known: Space | None, tree: Tree, progress: Progress) -> None:
        self._encoder = neural.encoder(model)
        self._progress = progress
        self._lines = lru_cache(maxsize=1)(lambda file: redact_file(file, tree.text(file)).split("\n"))
        probe = self._encoder.probe
        if known and known.model == model and self._encoder.matches(known.probe):
            self.space = known
        else:
            id = text_digest(model + probe.tobytes().hex())[:8]
            self.space = Space(id, len(probe), model, probe.tolist())

    def digest(self, document: Document) -> str:
        return text_digest(self._text(document))

    def embed(self, documents: Sequence[Document]) -> Floats:
        return self._encoder.embed_texts(
            [self._text(document) for document in documents],
            cache_home() / "vectors" / f"{self.space.id}.sqlite",
            lambda left: self._progress("Embedding", len(documents) - left, len(documents)),
        )

    def _text(self, document: Document) -> str:
        source = text_of(self._lines(document.file), document.spans) if document.file else ""
        return " ".join(f"{document.title} {source}".split())
