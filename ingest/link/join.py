"""Puts the linked files together, and joins what they contribute to each other and to the deployment."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from graph_model.deployment import Environment
from graph_model.graph import Graph, Node, changed_owners
from graph_model.observation import Observation
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.tree import Tree
from graph_model.unseen import ANY, Scope
from graph_model.usage import CodeUsage
from ingest.link.address_literals import ADDRESSES
from ingest.link.calls import UNRESOLVED_CALLS, add_unresolved
from ingest.link.cochange import link_cochange
from ingest.link.deployment import NotUsed, Topology, add_findings, link_deployment
from ingest.link.doubts import DOUBTS
from ingest.link.entry_points import mark_scripts
from ingest.link.env_reads import ENV_READS, add_env_reads
from ingest.link.file_graphs import FileGraphs
from ingest.link.finders import Contributions
from ingest.link.imports import PACKAGES, add_packages
from ingest.link.linked_file import LinkedFile
from ingest.link.mentions import Unread, link_mentions
from ingest.link.observed import link_observations
from ingest.link.reachability import Reachability
from ingest.link.references import REFERENCES, add_references
from ingest.link.roles import Judgement
from ingest.link.stages import Stages
from ingest.link.state import LinkState
from ingest.link.structure import add_file, add_folders
from ingest.link.values.setting_uses import SETTING_USES, add_setting_uses
from ingest.link.wire import link_wire


class Workspace(NamedTuple):
    """All that linking reads, but for the facts of the source files."""

    tree: Tree
    settings: Settings
    environments: list[Environment]
    undiscovered: Sequence[Problem]  # Deployment files that are part of no environment.
    history: Mapping[str, list[list[str]]]  # The files of each root's commits.
    observations: Sequence[Observation]
    unread: Unread


class Joiner:
    """The joins run whole in each update. What it keeps spares them the files that did not change."""

    def __init__(self) -> None:
        self._last: Graph | None = None
        self._reachability = Reachability()
        self._code = FileGraphs()
        self._judgements: Mapping[str, Judgement] = {}
        self._files = Graph()  # The folders, and a node for each file.
        self._file_ids: dict[str, str] = {}

    def join(
        self, workspace: Workspace, state: LinkState, judgements: Mapping[str, Judgement]
    ) -> tuple[Graph, list[Problem], set[str] | None]:
        """With the owners that differ from the last graph's."""
        tree, settings, graph = workspace.tree, workspace.settings, Graph()
        stages = Stages(graph, Place(next(iter(tree.roots))))
        stage, problems = stages.stage, stages.problems
        linked = dict(sorted(state.linked.items()))
        outputs = [output for file in linked.values() for output in file.outputs]
        contributions = Contributions(output.contributed for output in outputs if output.contributed)
        usage = CodeUsage(addresses=list(contributions.of(ADDRESSES)))

        with stage("files"):
            self._add_files(graph, tree, judgements, linked)
        own_edges = len(graph.edges)
        with stage("packages, calls and variables"):
            for file in linked.values():
                graph.add_edges_of(file.lent)
            add_packages(graph, contributions.of(PACKAGES))
            add_unresolved(graph, contributions.of(UNRESOLVED_CALLS))
            add_env_reads(graph, contributions.of(ENV_READS), usage)
            add_references(graph, contributions.of(REFERENCES))
            add_setting_uses(graph, contributions.of(SETTING_USES))
            mark_scripts(graph, state.sources.modules.values())
        for reason in sorted({*state.sources.failures, *(text for out in outputs for text in out.failures)}):
            stages.record(reason)
        with stage("the history", Scope()):
            link_cochange(graph, workspace.history)

        def across_services(topology: Topology) -> None:
            link_wire(graph, tree, settings, topology, contributions, stages)
            with stage("observations", Scope(environments=(ANY,))):
                add_findings(graph, settings, link_observations(graph, topology, workspace.observations))

        with stage("deployments"):
            not_used = NotUsed(workspace.undiscovered, list(workspace.unread.skipped))
            problems += link_deployment(
                graph, tree, workspace.environments, usage, settings, across_services, not_used
            )
        with stage("mentions and reachability"):
            files = {
                name: (file.graph, doubts)
                for name, file in linked.items()
                for doubts in file.outputs[-1].contributed.get(DOUBTS.name, ())
                if file.graph.nodes
            }
            doubts = {name: doubts for name, (_, doubts) in files.items()}
            joined = list(islice(graph.edges, own_edges, None))
            self._code.update({name: file.graph for name, file in linked.items()})
            mentioned = link_mentions(graph, tree, workspace.unread, doubts, self._code, joined)
            # What a failed stage would have joined may be in use.
            self._reachability.mark(graph, files, joined, graph.nodes if stages.failures else mentioned)
        problems += (
            problem for modules in state.sources.modules.values() for problem in sorted(modules.problems)
        )
        problems += (problem for output in outputs for problem in output.problems)
        last, self._last = self._last, graph
        return graph, problems + stages.failures, changed_owners(last, graph) if last else None

    def _add_files(
        self, graph: Graph, tree: Tree, judgements: Mapping[str, Judgement], linked: Mapping[str, LinkedFile]
    ) -> None:
        """The joins change nodes, so those are copies. They change an edge only by `update_edge`."""
        if judgements != self._judgements:
            self._files = Graph()
            add_folders(self._files, tree)
            self._file_ids = {file: add_file(self._files, file, judgements[file]).id for file in tree.files}
            self._judgements = judgements
        for part in (self._files, *(file.graph for file in linked.values())):
            graph.edges.update(part.edges)
            for id, node in part.nodes.items():
                graph.nodes[id] = Node(id, node.label, node.owner, node.properties.copy())
        for file, id in self._file_ids.items():
            graph.nodes[id].properties["digest"] = tree.digests[file]
