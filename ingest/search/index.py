"""Keeps a workspace's vectors and search indexes in step with its graph."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from cypher.progress import Progress, silent
from cypher.search_index import IndexWriter, Space, State, read_state
from cypher.storable import index_key
from cypher.store import Store
from cypher.writer import Writer
from embedding import hub
from embedding.document import Document
from graph_model.place import Place, Problem
from graph_model.tree import Tree

if TYPE_CHECKING:
    from ingest.search.spaces import Embedder

WORD_TABLE = "words"  # What `--model` calls the workspace's own word table.
BUILDING = "Building the search indexes"
_LEARNING = "Learning the vocabulary"


class Options(msgspec.Struct, frozen=True):
    model: str | None = None  # None keeps what the workspace has.
    retrain: bool = False

    def model_for(self, state: State) -> str:
        """Empty for the word table. A folder is given in full, so that it is found again from anywhere."""
        if self.model is None:
            return state.model
        if self.model == WORD_TABLE:
            return ""
        return str(Path(self.model).resolve()) if self.model and Path(self.model).is_dir() else self.model


def is_current(store: Store, options: Options) -> bool:
    """Whether `refresh` has nothing to do when no owner has changed."""
    state = read_state(store)
    return bool(state and state.complete and not options.retrain and options.model_for(state) == state.model)


def refresh(
    writer: Writer,
    documents: Sequence[Document],
    all_documents: Callable[[], Sequence[Document]],
    changed_owners: Collection[str],
    tree: Tree,
    options: Options,
    progress: Progress = silent,
) -> list[Problem]:
    """Call it once the nodes are written. Without a model it still builds the keyword index, and says so.

    `documents` are those of the changed owners. `all_documents` is called only when every vector is made
    again, or the index was left incomplete.
    """
    failures = []
    if changed_owners or not is_current(writer.store, options):
        update = _Update(IndexWriter(writer), documents, changed_owners, tree, progress, all_documents)
        if not update.state.complete:
            update.widen()
        failures += _apply(update, options)
    try:  # Now, so that the first search does not wait for it.
        hub.fetch(hub.SECOND_PASS)
    except hub.ModelError as error:
        failures.append(f"{error} Until then, search has no second pass.")
    return [Problem(Place(""), "unavailable", message) for message in failures]


def _apply(update: "_Update", options: Options) -> list[str]:
    """A model that cannot be had leaves the workspace with the one that it has."""
    failures = []
    for model in dict.fromkeys((options.model_for(update.state), update.state.model)):
        try:
            update.embed(model, options.retrain)
        except hub.ModelError as error:
            failures.append(str(error))
        else:
            return failures
    update.without_vectors()
    return [*failures[:-1], f"{failures[-1]} Until then, new code is found by its keywords alone."]


class _Update:
    def __init__(
        self,
        index: IndexWriter,
        documents: Sequence[Document],
        changed_owners: Collection[str],
        tree: Tree,
        progress: Progress,
        all_documents: Callable[[], Sequence[Document]],
    ) -> None:
        self._index = index
        self._owners = set(changed_owners)
        self._documents = [document for document in documents if document.owner in self._owners]
        self._all_documents = cache(all_documents)
        self._tree = tree
        self._progress = progress
        self.state = read_state(index.store) or State()

    def widen(self) -> None:
        """Take in the owners that have not changed."""
        self._documents = list(self._all_documents())
        self._owners.update(document.owner for document in self._documents)

    def embed(self, model: str, retrain: bool) -> None:
        from ingest.search import spaces

        known = self.state.space
        if model:
            self._progress(f"Loading {model}", 0, 0)
            embedder = spaces.ModelEmbedder(model, known, self._tree, self._progress)
            if embedder.space is known:
                self._extend(embedder)
            else:
                self._replace(embedder, {})
        elif (
            known
            and not (known.model or retrain)
            and (frozen := spaces.frozen(self._index.store, known, self._documents))
        ):
            self._extend(frozen)
        elif any(document.vocabulary() for document in self._all_documents()):
            self._progress(_LEARNING, 0, 0)
            trained = spaces.trained(self._all_documents())
            self._replace(trained, trained.table.to_bytes())
        else:
            self._write(None)
            self._finish(State(complete=True))

    def without_vectors(self) -> None:
        self._write(None)
        self._finish(State(self.state.space, self.state.model))

    def _extend(self, embedder: "Embedder") -> None:
        self._write(embedder)
        self._finish(State(embedder.space, embedder.space.model, complete=True))

    def _replace(self, embedder: "Embedder", words: dict[str, bytes]) -> None:
        """Readers have no vector index from the first step to the last, so they never see two spaces."""
        if read_state(self._index.store):
            self._index.save(State(model=embedder.space.model))
        self._index.drop_space()
        self._index.put_words(embedder.space, words)
        self.widen()
        self.state = State()
        self._extend(embedder)

    def _finish(self, state: State) -> None:
        if _id_of(state.space) != _id_of(self.state.space) or state.space is None:
            self._progress(BUILDING, 0, 0)
            self._index.create_indexes(state.space)
            self._index.await_indexes(state.space)
        if state != self.state or state.space is None:
            self._index.save(state)

    def _write(self, embedder: "Embedder | None") -> None:
        stored = self._index.stored([index_key(owner) for owner in self._owners])
        stale, elements, keys = [], [], []
        for document in self._documents:
            node = stored.pop(index_key(document.id))
            key = _key(embedder, document) if embedder else ""
            if node.key != key:
                stale.append(document)
                elements.append(node.element)
                keys.append(key)
        self._index.withdraw([node.element for node in stored.values() if node.key is not None])
        if stale:
            self._index.put(elements, keys, embedder.embed(stale) if embedder else None)


def _key(embedder: "Embedder", document: Document) -> str:
    return f"{embedder.space.id}:{embedder.digest(document)}"


def _id_of(space: Space | None) -> str:
    return space.id if space else ""
