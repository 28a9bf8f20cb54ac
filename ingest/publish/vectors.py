"""Vectors for a published workspace. Its word table only grows, so no repository's vectors go stale.

The first repository to bring many new words trains them, from the same starting points as all others.
"""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from cypher.search_index import IndexWriter, Space, State, read_state, read_words
from cypher.storable import index_key
from cypher.store import Store
from embedding import hub
from embedding.document import Document
from embedding.word_table import WordTable
from graph_model.place import Place, Problem
from ingest.search.spaces import WordEmbedder, trained

_SPACE = "published"
_SHARE_WORTH_TRAINING = 0.1


def learn(store: Store, documents: Sequence[Document]) -> WordEmbedder | None:
    """None if the table has nearly all of their words, or if the model cannot be had."""
    words, space = _vocabulary(documents), (read_state(store) or State()).space
    known = read_words(store, space, words) if space else {}
    try:
        hub.fetch(hub.WORD_PIECES)
        return trained(documents) if len(words) - len(known) > _SHARE_WORTH_TRAINING * len(words) else None
    except hub.ModelError:
        return None  # `embed` reports it.


def embed(
    index: IndexWriter, documents: Sequence[Document], owners: Collection[str], learnt: WordEmbedder | None
) -> list[Problem]:
    """Call it once the nodes of these owners are written."""
    state = read_state(index.store)
    space, problems = state.space if state else None, []
    if learnt:
        rarest = max(learnt.space.rarest, space.rarest if space else 0)
        space = replace(space or learnt.space, id=_SPACE, rarest=rarest)
    stored = index.stored(owners)
    keys = {document.id: f"{_SPACE}:{WordEmbedder.digest(document)}" for document in documents}
    stale = [document for document in documents if stored[index_key(document.id)].key != keys[document.id]]
    elements = [stored[index_key(document.id)].element for document in stale]
    try:
        vectors = _embedder(index, space, stale, learnt).embed(stale) if space and stale else None
        hub.fetch(hub.WORD_PIECES)
    except hub.ModelError as error:
        vectors = None
        problems.append(
            Problem(Place(""), "unavailable", f"{error} New code is found by its keywords alone.")
        )
    index.put(elements, [keys[document.id] if vectors is not None else "" for document in stale], vectors)
    if state is None or (space and not state.space):
        index.create_indexes(space)
    if state != State(space, complete=True):
        index.save(State(space, complete=True))
    return problems


def _embedder(
    index: IndexWriter, space: Space, documents: Sequence[Document], learnt: WordEmbedder | None
) -> WordEmbedder:
    words = _vocabulary(documents)
    known = read_words(index.store, space, words)
    new = WordTable([], np.zeros((0, space.dimensions), np.float32))
    if learnt:
        rows = [at for at, word in enumerate(learnt.table.words) if word in words and word not in known]
        new = WordTable([learnt.table.words[at] for at in rows], learnt.table.vectors[rows])
    new.extend(words - known.keys(), space.centre, space.rarest)
    if added := new.to_bytes():
        index.put_words(space, added)
    return WordEmbedder(space, WordTable.from_bytes(known | added, space.dimensions))


def _vocabulary(documents: Sequence[Document]) -> set[str]:
    return set[str]().union(*(document.vocabulary() for document in documents))
