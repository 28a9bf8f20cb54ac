"""Keeps a workspace's vectors and search indexes in step with its graph."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from cypher.progress import Progress, silent
from cypher.search_index import IndexWriter, Space, State, Stored, read_state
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


class Draft(NamedTuple):
    """Vectors that are written, and that no reader knows of yet."""

    space: Space
    ids: set[str]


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
    drafted: Draft | None = None,
) -> list[Problem]:
    """Call it once the nodes are written. Without a model it still builds the keyword index, and says so.

    `documents` are those of the changed owners. `all_documents` is called only when every vector is made
    again, or the index was left incomplete. New indexes are left filling, and a search waits for them.
    """
    failures: list[str] = []
    if changed_owners or not is_current(writer.store, options):
        if drafted:
            changed_owners = {document.owner for document in documents if document.id not in drafted.ids}
        update = _Update(IndexWriter(writer), documents, changed_owners, tree, progress, all_documents)
        if drafted:
            update.space, options = drafted.space, Options(options.model)
        elif not update.state.complete:
            update.widen()
        state, failures = _embed(update, options)
        update.finish(state)
    try:  # Now, so that the first search does not wait for them.
        hub.fetch(hub.SECOND_PASS)
        hub.fetch(hub.WORD_PIECES)
    except hub.ModelError as error:
        failures.append(f"{error} Until then, search ranks less well.")
    return [Problem(Place(""), "unavailable", message) for message in failures]


def draft(
    writer: Writer, documents: Sequence[Document], tree: Tree, options: Options, progress: Progress
) -> Draft | None:
    """Give vectors to the drafts of this writer. None if there can be none, and `refresh` says why."""
    owners = {document.owner for document in documents}
    update = _Update(IndexWriter(writer), documents, owners, tree, progress, lambda: documents)
    update.stored = {id: Stored(element, None) for id, element in writer.element_ids.items()}
    try:
        space = update.embed(options.model_for(update.state), options.retrain).space
    except hub.ModelError:
        return None
    return Draft(space, {document.id for document in documents}) if space else None


def _embed(update: "_Update", options: Options) -> tuple[State, list[str]]:
    """A model that cannot be had leaves the workspace with the one that it has."""
    failures: list[str] = []
    for model in dict.fromkeys((options.model_for(update.state), update.state.model)):
        try:
            return update.embed(model, options.retrain), failures
        except hub.ModelError as error:
            failures.append(str(error))
    failures[-1] += " Until then, new code is found by its keywords alone."
    return update.without_vectors(), failures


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
        self.stored: dict[str, Stored] | None = None
        self.state = read_state(index.store) or State()  # What readers go by.
        self.space = self.state.space  # That of the stored vectors.

    def widen(self) -> None:
        """Take in the owners that have not changed."""
        self._documents = list(self._all_documents())
        if added := {document.owner for document in self._documents} - self._owners:
            self._owners |= added
            self.stored = None

    def embed(self, model: str, retrain: bool) -> State:
        from ingest.search import spaces

        known = self.space
        if model:
            self._progress(f"Loading {model}", 0, 0)
            embedder = spaces.ModelEmbedder(model, known, self._tree, self._progress)
            return self._extend(embedder) if embedder.space is known else self._replace(embedder, {})
        if known and not (known.model or retrain):
            stale = self._stale(lambda document: f"{known.id}:{spaces.WordEmbedder.digest(document)}")
            if frozen := spaces.frozen(self._index.store, known, [document for document, _, _ in stale]):
                return self._extend(frozen)
        if any(document.vocabulary() for document in self._all_documents()):
            self._progress(_LEARNING, 0, 0)
            trained = spaces.trained(self._all_documents())
            return self._replace(trained, trained.table.to_bytes())
        self._write(None)
        return State(complete=True)

    def without_vectors(self) -> State:
        self._write(None)
        return State(self.state.space, self.state.model)

    def finish(self, state: State) -> None:
        if _id_of(state.space) != _id_of(self.state.space) or state.space is None:
            self._progress(BUILDING, 0, 0)
            self._index.create_indexes(state.space)
        if state != self.state or state.space is None:
            self._index.save(state)

    def _extend(self, embedder: "Embedder") -> State:
        self._write(embedder)
        return State(embedder.space, embedder.space.model, complete=True)

    def _replace(self, embedder: "Embedder", words: dict[str, bytes]) -> State:
        """Readers have no vector index from the first step to the last, so they never see two spaces."""
        if read_state(self._index.store):
            self._index.save(State(model=embedder.space.model))
        self._index.drop_space()
        self._index.put_words(embedder.space, words)
        self.widen()
        self.state = State()
        return self._extend(embedder)

    def _stored_nodes(self) -> dict[str, Stored]:
        if self.stored is None:
            self.stored = self._index.stored([index_key(owner) for owner in self._owners])
        return self.stored

    def _stale(self, key_of: Callable[[Document], str]) -> list[tuple[Document, str, str]]:
        """Each with the element id of its node, and the key that the node lacks."""
        stored = self._stored_nodes()
        keyed = ((document, stored[index_key(document.id)], key_of(document)) for document in self._documents)
        return [(document, node.element, key) for document, node, key in keyed if node.key != key]

    def _write(self, embedder: "Embedder | None") -> None:
        searchable = {index_key(document.id) for document in self._documents}
        others = (node for id, node in self._stored_nodes().items() if id not in searchable)
        self._index.withdraw([node.element for node in others if node.key is not None])
        if stale := self._stale(lambda document: _key(embedder, document) if embedder else ""):
            documents, elements, keys = zip(*stale, strict=True)
            self._index.put(elements, keys, embedder.embed(documents) if embedder else None)


def _key(embedder: "Embedder", document: Document) -> str:
    return f"{embedder.space.id}:{embedder.digest(document)}"


def _id_of(space: Space | None) -> str:
    return space.id if space else ""
