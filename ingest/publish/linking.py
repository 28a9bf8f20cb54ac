"""Links one repository from its summary, with only the libraries that it uses beside it."""

import sys
import zlib
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import msgspec

from cypher.progress import Progress
from graph_model.deployment import Deployment, Environment
from graph_model.graph import Graph
from graph_model.place import Problem, split_key
from graph_model.published import Names, RepositorySummary
from ingest.build import LINKING, deep_stack
from ingest.cache import Cache
from ingest.extract import extract
from ingest.extract.mentions import Mentions, extract_mentions
from ingest.extract.search_text import SearchText
from ingest.link import encoding
from ingest.link.entry_points import mark_scripts
from ingest.link.files import files_in
from ingest.link.join import Workspace
from ingest.link.linked_file import NO_OUTPUT, LinkedFile, Output
from ingest.link.linker import link_files
from ingest.link.mentions import Unread
from ingest.link.parsed_files import SavedParses, restore_parses, saved_parses
from ingest.link.references import REFERENCES, References
from ingest.link.roles import Judgement
from ingest.link.sources import Facts, Sources
from ingest.link.state import LinkState
from ingest.link.team import MemberLostError
from ingest.publish.packages import (
    Requirement,
    offered_namespaces,
    offered_packages,
    other_versions,
    requirements,
)
from ingest.publish.summaries import PublishedScan, settings_of, tree_of
from ingest.resolve.reads import Reads
from ingest.state import State

# Some finders run only where something is deployed, and a repository that is published later may deploy this.
_ANY_ENVIRONMENT = Environment("", [], Deployment())


class Link(msgspec.Struct):
    """What the join takes of one repository. Stored, it is a cache, which only the same code reads."""

    files: dict[str, Any]  # Each a LinkedFile.
    # What the files of its libraries have only because of it, such as a request that a shared client sends.
    in_libraries: dict[str, Any]
    judgements: dict[str, Judgement]
    symbol_ids: dict[str, list[str]] = {}
    texts: dict[str, SearchText] = {}
    mentions: dict[str, Mentions] = {}
    problems: list[Problem] = []
    failures: list[str] = []
    packages: Names = Names()
    parses: SavedParses = {}  # Filled only while it is encoded.

    def encode(self) -> bytes:
        """Once it has been joined, so that what the join has parsed goes with it."""
        files, in_libraries = (
            {file: bytes(encoding.encode(linked)) for file, linked in group.items()}
            for group in (self.files, self.in_libraries)
        )
        parses = saved_parses(self.judgements)
        packed = msgspec.structs.replace(self, files=files, in_libraries=in_libraries, parses=parses)
        return zlib.compress(msgspec.msgpack.encode(packed), 1)

    @classmethod
    def decode(cls, data: bytes) -> "Link":
        link = msgspec.msgpack.decode(zlib.decompress(data), type=cls)
        for group in link.files, link.in_libraries:
            group.update({file: encoding.decode(msgspec.Raw(packed)) for file, packed in group.items()})
        restore_parses(link.parses)
        return msgspec.structs.replace(link, parses={})


class Parsed:
    """A summary with the facts of its source files."""

    def __init__(
        self, summary: RepositorySummary, scratch: Path, progress: Progress, workers: int | None
    ) -> None:
        self.summary = summary
        self.scan = PublishedScan(tree_of([summary]), scratch)
        self.extraction = extract(self.scan, Cache(None), State(), progress, workers)
        self._progress, self._workers = progress, workers

    @cached_property
    def packages(self) -> Names:
        required, namespaces = self._alone
        offered = namespaces | offered_packages(self.scan.tree).keys()
        return Names(frozenset(offered), frozenset(required.keys() - offered))

    def link(self, libraries: Sequence["Parsed"]) -> Link:
        repo, extraction = self.summary.repo, self.extraction
        state, judgements = self.link_files(libraries)
        own = {file: linked for file, linked in state.linked.items() if split_key(file)[0] == repo}
        _mark_scripts(own.values(), state)
        nodes = {id for linked in own.values() for id in linked.graph.nodes}
        borrowed = {
            file: _about(repo, nodes, state.linked[file]) for file in state.linked.keys() - own.keys()
        }
        problems = [
            *extraction.problems,
            *(problem for modules in state.sources.modules.values() for problem in modules.problems),
        ]
        required, _ = self._alone
        for library in libraries:
            problems += other_versions(required, library.scan.tree)
        return Link(
            {file: _for_the_join(linked) for file, linked in own.items()},
            {file: linked for file, linked in sorted(borrowed.items()) if linked},
            {file: judgements[file] for file in self.scan.tree.files},
            {file: list(state.sources.units[file].own_symbol_ids) for file in own},
            dict(extraction.texts),
            dict(extract_mentions(self.scan, extraction.packed_facts, Cache(None), State())),
            sorted(problem for problem in problems if problem.place.repo == repo),
            state.sources.failures,
            self.packages,
        )

    @cached_property
    def _alone(self) -> tuple[dict[str, Requirement], set[str]]:
        """What it requires and the namespaces that it offers, with no other repository's modules."""
        sources = Sources(Reads())
        sources.update(self.scan.tree, _facts_of([self]), settings_of(self.summary))
        return requirements(self.scan.tree, sources), offered_namespaces(sources)

    def link_files(self, others: Sequence["Parsed"]) -> tuple[LinkState, Mapping[str, Judgement]]:
        members = [self, *others]
        tree = tree_of(member.summary for member in members)
        workspace = Workspace(tree, settings_of(self.summary), [_ANY_ENVIRONMENT], (), {}, (), Unread())
        link = partial(link_files, workspace, _facts_of(members))
        heartbeat = partial(self._progress, LINKING, 0, 0)
        with deep_stack():
            try:
                processes = 1 if self._workers == 0 or sys.platform != "linux" else self._workers
                link(state := LinkState(""), heartbeat, processes)
            except MemberLostError:
                link(state := LinkState(""), heartbeat, 1)
        return state, state.roles.judgements


def with_uses(library: LinkedFile, uses: Iterable[LinkedFile]) -> LinkedFile:
    """A library's file, with what it has because of other repositories."""
    outputs, lent = list(library.outputs), Graph()
    lent.add_edges(library.lent.edges)
    for use in uses:
        outputs[:0] = use.outputs
        lent.add_edges(use.lent.edges)
    return LinkedFile(outputs, library.judgement, library.graph, lent)


def _facts_of(members: Sequence[Parsed]) -> Facts:
    def together(mappings: Iterable[Mapping[str, Any]]) -> Mapping[str, Any]:
        return ChainMap(*mappings)  # type: ignore[arg-type]

    extractions = [member.extraction for member in members]
    return Facts(
        dict(sorted(together(one.packed_facts for one in extractions).items())),
        together(one.facts for one in extractions),
        together(one.heads for one in extractions),
    )


def _mark_scripts(files: Iterable[LinkedFile], state: LinkState) -> None:
    """The join would ask the module systems for these, and it has none."""
    graph = Graph()
    for linked in files:
        graph.nodes.update(linked.graph.nodes)
    mark_scripts(graph, state.sources.scripts())


def _for_the_join(linked: LinkedFile) -> LinkedFile:
    """Without what only an update of the link would need."""
    outputs = [Output([], output.contributed, output.problems, output.failures) for output in linked.outputs]
    kept = [NO_OUTPUT if output == NO_OUTPUT else output for output in outputs]
    return LinkedFile(kept, linked.judgement, linked.graph, linked.lent)


def _about(repo: str, nodes: set[str], linked: LinkedFile) -> LinkedFile | None:
    """What a file of a library contributes at places of this repository, and its edges that end there."""
    contributed = {
        name: kept
        for output in linked.outputs
        for name, items in output.contributed.items()
        if (kept := [item for item in items if any(split_key(file)[0] == repo for file in files_in([item]))])
    }
    # A library's field may hold a variable that only its user names.
    references = (one for output in linked.outputs for one in output.contributed.get(REFERENCES.name, ()))
    if uses := [use for one in references for use in one.variable_uses]:
        contributed[REFERENCES.name] = [References(uses, [])]
    lent = Graph()
    for key, edge in (*linked.graph.edges.items(), *linked.lent.edges.items()):
        if edge.source in nodes or edge.target in nodes:
            lent.edges[key] = edge
    if not (contributed or lent.edges):
        return None
    return LinkedFile([Output(contributed=contributed)], linked.judgement, lent=lent)
