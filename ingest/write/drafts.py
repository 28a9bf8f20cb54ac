"""Writes what is known of a first ingest's nodes before linking, so that the server works while kg links.

Their owners stay dirty, so whatever becomes of the drafts, this update or the next one completes them.
"""

import posixpath
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue

from cypher.progress import Progress
from graph_model.graph import Graph
from graph_model.ids import file_id, symbol_ids
from graph_model.place import split_key
from ingest.extract import Extraction
from ingest.link.structure import add_symbol
from ingest.search.documents import Part, searchable_part

FEWEST_FILES = 300  # With fewer, writing each node twice costs more than it saves.
# A thread that has waited for the server or for numpy must wait this long again for the interpreter.
_SWITCH_SECONDS = 0.0003


def drafts_of(extraction: Extraction) -> Part:
    """Source files, symbols and sections, with no edges."""
    graph, ids_by_file = Graph(), {}
    for file in sorted(extraction.texts):
        (repo, path), owner, facts = split_key(file), file_id(file), extraction.facts.get(file)
        language = facts.language if facts else None
        graph.add_node(
            "File", owner, owner, posixpath.basename(path), repo=repo, path=path, language=language
        )
        definitions = facts.definitions if facts else []
        ids = ids_by_file[file] = symbol_ids(file, definitions)
        for id, definition in zip(ids, definitions, strict=True):
            if id and facts:
                add_symbol(graph, id, file, facts.language, definition)
    return searchable_part(graph, None, ids_by_file, extraction.texts)


class Background:
    """Work in a thread. If its caller gives up, it ends at its next write, for want of the lease."""

    def __init__(self, work: Callable[[Progress], object]) -> None:
        self._reports: SimpleQueue[tuple[str, int, int] | None] = SimpleQueue()
        self._outcome: Future[object] = Future()
        # An executor's thread would keep Ctrl-C waiting.
        threading.Thread(target=self._run, args=[work], daemon=True).start()

    def join(self, progress: Progress) -> None:
        """Passes on its progress, and raises what it raised."""
        while report := self._reports.get():
            progress(*report)
        self._outcome.result()

    def _run(self, work: Callable[[Progress], object]) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            self._outcome.set_result(work(lambda task, done, total: self._reports.put((task, done, total))))
        except BaseException as error:
            self._outcome.set_exception(error)
        finally:
            if usual > _SWITCH_SECONDS:  # Or another thread has changed it, and puts it back.
                sys.setswitchinterval(usual)
            self._reports.put(None)
