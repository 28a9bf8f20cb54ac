"""Writes the part of a large, new workspace that needs no linking, in another process, while linking runs.

That is its folders, files, symbols and sections, with their vectors and indexes. Their owners stay dirty, so
whatever becomes of that process, the rest of the update or the next one completes them.
"""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Self

import msgspec

from cypher.progress import Progress
from cypher.search_index import IndexWriter, Space, State
from cypher.writer import Writer
from embedding.document import Document
from graph_model.graph import Graph
from ingest import search_index
from ingest.extract_file import Extracted
from ingest.head_start_process import Written, write_ahead
from ingest.link.structure import add_structure
from ingest.processes import in_child
from ingest.scan import Scan
from ingest.search_documents import annotate

FEWEST_FILES = 300  # With fewer, the process costs what it saves.


class HeadStart:
    """Each step does nothing unless the one before it did something."""

    def __init__(self, writer: Writer, scan: Scan, options: search_index.Options) -> None:
        self._writer = writer
        self._scan = scan
        self._options = options
        self._exits = ExitStack()
        self._messages: SimpleQueue[str | Written | None] | None = None
        self._graph = Graph()
        self._space: Space | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()

    def begin(self, files: Mapping[str, Extracted]) -> None:
        if len(files) < FEWEST_FILES or self._writer.store.record():
            return
        child = self._exits.enter_context(in_child(write_ahead))
        facts = {file: found.facts for file, found in files.items() if found.facts}
        texts = {file: found.search for file, found in files.items() if found.search}
        documents = annotate(self._graph, add_structure(self._graph, self._scan.tree, facts), texts)
        self._graph.edges.clear()
        if self._options.retrain or self._options.model_for(State()):
            documents = []
        self._writer.begin({repo: str(root) for repo, root in self._scan.roots.items()})
        with suppress(OSError):  # It has died, as `join` will find.
            child.send(self._writer.warrant())
            for part in list(self._graph.nodes.values()), documents:
                child.send_bytes(msgspec.msgpack.encode(part))
        self._messages = SimpleQueue()
        threading.Thread(target=_collect, args=(child, self._messages), daemon=True).start()

    def join(self, progress: Progress) -> None:
        """Call it before writing any node. The server may still be filling the indexes afterwards."""
        with self._exits:
            while self._messages and (message := self._messages.get()):
                if isinstance(message, Written):
                    self._writer.adopt(self._graph.nodes.values(), message.elements)
                    self._space = message.space
                    return
                progress(message, 0, 0)

    def left_to_index(self, documents: Sequence[Document], owners: set[str], progress: Progress) -> set[str]:
        """Wait for the indexes, and say which of the owners they do not cover yet."""
        if self._space is None:
            return owners
        progress(search_index.BUILDING, 0, 0)
        index = IndexWriter(self._writer)
        index.await_indexes(self._space)
        index.save(State(self._space, complete=True))
        return {document.owner for document in documents if document.id not in self._graph.nodes}


def _collect(child: Connection, messages: SimpleQueue[str | Written | None]) -> None:
    """Read while linking runs, or a child that is done would wait with all its memory. None ends them."""
    try:
        with suppress(EOFError, OSError):
            while isinstance(message := child.recv(), str):
                messages.put(message)
            messages.put(message)
    finally:
        messages.put(None)
