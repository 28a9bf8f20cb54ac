"""From scanned files to the whole graph. Nothing here touches the database."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from cypher.progress import Progress
from embedding.document import Document
from graph_model.deployment import Environment
from graph_model.graph import Graph
from graph_model.place import Problem
from graph_model.secrets import redact_text
from ingest import history
from ingest.assemble import assemble
from ingest.extract import extract
from ingest.extract_file import Extracted
from ingest.link import link
from ingest.search_documents import annotate
from ingest.survey import Survey

LINKING = "Linking"
_FRAMES = 10_000


@dataclass
class Built:
    graph: Graph
    problems: list[Problem]  # What was read and not fully understood.
    skipped: list[Problem]  # What was not read.
    environments: list[Environment]
    documents: list[Document]  # What the search index embeds.
    parsed: int  # Files whose facts were not in the cache.


def build(
    survey: Survey,
    progress: Progress,
    workers: int | None = None,
    before_linking: Callable[[Mapping[str, Extracted]], None] = lambda _: None,
) -> Built:
    scan, settings = survey.scan, survey.settings
    problems: list[Problem] = []
    with collector_paused():
        files, parsed = extract(scan, survey.cache, progress, workers)
        environments = assemble(scan, settings, survey.cache, progress, problems)
        before_linking(files)
        with _deep_stack():
            linked = link(
                scan.tree,
                {file: found.facts for file, found in files.items() if found.facts},
                environments,
                settings,
                {repo: history.commits(scan.roots[repo], repo) for repo in scan.commits},
                {file: found.head for file, found in files.items()},
                survey.observations,
                lambda: progress(LINKING, 0, 0),
            )
        texts = {file: found.search for file, found in files.items() if found.search}
        documents = annotate(linked.graph, linked.symbol_ids, texts)
    problems += (found.problem for found in files.values() if found.problem)
    problems += (problem for environment in environments for problem in environment.deployment.problems)
    return Built(
        linked.graph, tidy(problems + linked.problems), scan.skipped, environments, documents, parsed
    )


def tidy(problems: list[Problem]) -> list[Problem]:
    """Each once, in order, and with no secret that a parser's message quoted."""
    return sorted(
        {Problem(problem.place, problem.kind, redact_text(problem.message)) for problem in problems}
    )


@contextmanager
def _deep_stack() -> Iterator[None]:
    """The resolver bounds its own depth, but each of its steps takes many frames."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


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
