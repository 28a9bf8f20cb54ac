"""The link stage's inputs and its result. Nothing here touches the database."""

import gc
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import NamedTuple

from cypher.progress import Progress
from embedding.document import Document
from graph_model.code import FileFacts
from graph_model.errors import KgError
from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.occurrences import Lookups
from graph_model.place import Problem
from graph_model.secrets import redact_text
from graph_model.settings import Settings
from graph_model.snapshot import Snapshot, changed_owners
from graph_model.tree import Tree
from ingest.assemble import Assembly
from ingest.extract import Extraction
from ingest.extract.mentions import Mentions
from ingest.link.join import Workspace
from ingest.link.linker import Linked, Linker
from ingest.link.lookups import lookups_in
from ingest.link.mentions import Unread
from ingest.link.sources import Facts
from ingest.scan.survey import Survey
from ingest.search.documents import Part, searchable_part
from ingest.state import Kept, State

LINKING = "Linking"
_LINKER = Kept[Linker]()
_FRAMES = 10_000
_earlier_limits: list[int] = []  # Shared by all threads, so that the last to leave restores the first.


class Sources(NamedTuple):
    """All that linking reads. Later updates share these objects, so linking must not change them."""

    survey: Survey
    extraction: Extraction
    mentions: Mapping[str, Mentions]
    assembly: Assembly
    history: Mapping[str, list[list[str]]]


class Side(NamedTuple):
    """One of two revisions that are compared."""

    graph: Snapshot
    tree: Tree
    facts: Mapping[str, FileFacts]
    problems: list[Problem]
    skipped: list[Problem]


def link_sources(sources: Sources, state: State, progress: Progress, workers: int | None) -> Linked:
    """With 0 workers, or 1, it links in this process alone."""
    survey, extraction, mentions, assembly, history = sources
    workspace = Workspace(
        survey.scan.tree,
        survey.settings,
        assembly.environments,
        assembly.problems,
        history,
        survey.observations,
        Unread(mentions, survey.scan.skipped),
    )
    facts = Facts(extraction.packed_facts, extraction.facts, extraction.heads)
    linker = _LINKER.of(state) or _LINKER.set(state, Linker())
    with deep_stack():
        return linker.update(workspace, facts, survey.cache, lambda: progress(LINKING, 0, 0), workers)


def is_smaller_if_restored(state: State) -> bool:
    """Linking most files leaves what is kept scattered among what was freed, which stays with the process."""
    linker = _LINKER.of(state)
    return linker is not None and linker.has_just_saved_most


@contextmanager
def lookups_of(state: State, settings: Settings) -> Iterator[Lookups]:
    """Of the code that was last linked with this state."""
    linker = _LINKER.of(state)
    if linker is None or linker.state is None:
        raise KgError(
            "A language's files could not be linked, so nothing can be compared. `kg ingest` names the cause."
        )
    with deep_stack(), lookups_in(linker.state, settings) as lookups:
        yield lookups


class Built:
    def __init__(self, sources: Sources, linked: Linked) -> None:
        self.linked = linked
        self.facts = sources.extraction.facts
        self._extraction = sources.extraction
        # Gives what at least some owners have, or all, with search terms. It holds on to no decoded facts.
        self.part_of = partial(
            searchable_part, linked.graph, symbol_ids=linked.symbol_ids, texts=sources.extraction.texts
        )
        self.environments = sources.assembly.environments
        self.skipped = sources.survey.scan.skipped  # What was not read.
        self.parsed = sources.extraction.parsed  # Files whose facts were not in the cache.
        self.problems = tidy(  # What was read and not fully understood.
            [
                *sources.extraction.problems,
                *sources.assembly.problems,
                *(
                    problem
                    for environment in self.environments
                    for problem in environment.deployment.problems
                ),
                *linked.problems,
            ]
        )

    @property
    def graph(self) -> Graph:
        return self._whole.graph

    def changed_since(self, earlier: Snapshot) -> set[str]:
        """The owners that may differ from those of an earlier graph built with the same state."""
        return changed_owners(earlier, self.linked.graph) | set(map(file_id, self._extraction.renewed))

    def part(self, owners: Collection[str] | None) -> Part:
        return self._whole if owners is None else self.part_of(owners)

    def documents(self, owners: Collection[str] | None) -> list[Document]:
        return self.part(owners).documents

    @cached_property
    def _whole(self) -> Part:
        with collector_paused():
            return self.part_of(None)


def tidy(problems: list[Problem]) -> list[Problem]:
    """Each once, in order, and with no secret that a parser's message quoted."""
    return sorted(
        {Problem(problem.place, problem.kind, redact_text(problem.message)) for problem in problems}
    )


@contextmanager
def deep_stack() -> Iterator[None]:
    """The resolver bounds its own depth, but each of its steps takes many frames."""
    _earlier_limits.append(sys.getrecursionlimit())
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(_earlier_limits.pop())


@contextmanager
def collector_paused() -> Iterator[None]:
    """Millions of objects are made and all of them stay alive, so each collection would be wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
