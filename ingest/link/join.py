"""Puts the linked files together, and joins what they contribute to each other and to the deployment."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graph_model.deployment import Environment
from graph_model.draft import Draft, Layer
from graph_model.graph import Graph
from graph_model.observation import Observation
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import ANY, Scope
from graph_model.usage import CodeUsage
from ingest.link.address_literals import ADDRESSES
from ingest.link.cochange import link_cochange
from ingest.link.code_graph import CodeGraph
from ingest.link.deployment import NotUsed, Topology, add_findings, link_deployment
from ingest.link.doubts import DOUBTS
from ingest.link.entry_points import mark_scripts
from ingest.link.env_reads import ENV_READS, add_env_reads
from ingest.link.finders import Contributions
from ingest.link.imports import PACKAGES, add_packages
from ingest.link.linked_file import NO_OUTPUT, LinkedFile
from ingest.link.mention_records import MentionRecords
from ingest.link.mentions import Unread
from ingest.link.observed import link_observations
from ingest.link.ownership import Teams
from ingest.link.reachability import Reachability
from ingest.link.references import REFERENCES, add_references
from ingest.link.roles import Judgement
from ingest.link.stages import Stages
from ingest.link.state import LinkState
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
    """The graph is made in layers: the files, what the joins add, reachability, and the records of mentions.

    The joins run whole, on a draft. All else follows the owners that changed in the layer below.
    """

    def __init__(self) -> None:
        self._teams = Teams()
        self._start_afresh()

    def join(
        self, workspace: Workspace, state: LinkState, judgements: Mapping[str, Judgement]
    ) -> tuple[Snapshot, list[Problem]]:
        tree = workspace.tree
        stages = Stages(Place(next(iter(tree.roots))))
        linked = {file: state.linked[file] for file in sorted(state.linked)}
        outputs = [output for file in linked.values() for output in file.outputs if output is not NO_OUTPUT]

        code = self._code.update(tree, judgements, linked, stages)
        for reason in sorted({*state.sources.failures, *(text for out in outputs for text in out.failures)}):
            stages.record(reason)
        draft = Draft(code)
        contributions = Contributions(output.contributed for output in outputs)
        _run_joins(draft, workspace, state, linked, contributions, stages)
        stages.mend(draft)
        graph = joined = self._joined.update(code, draft.patches())

        failed = len(stages.failures)
        with stages.stage("mentions and reachability"):
            doubts = {
                name: doubts
                for name, file in linked.items()
                for doubts in file.outputs[-1].contributed.get(DOUBTS.name, ())
                if file.graph.nodes
            }
            records, mentioned = self._mentions.update(joined, tree, workspace.unread, doubts)
            # What a failed stage would have joined may be in use.
            marks = self._reachability.update(joined, doubts, joined.nodes.keys() if failed else mentioned)
            graph = self._recorded.update(self._marked.update(joined, marks), records)
        if len(stages.failures) > failed:
            stages.mend(draft := Draft(joined))
            graph = draft.snapshot()
        if stages.failures:
            self._start_afresh()
        graph = self._teams.update(graph, tree, workspace.environments, stages)

        problems = stages.problems
        problems += (
            problem for modules in state.sources.modules.values() for problem in sorted(modules.problems)
        )
        problems += (problem for output in outputs for problem in output.problems)
        return graph, problems + self._teams.problems + stages.failures

    def _start_afresh(self) -> None:
        self._code, self._mentions, self._reachability = CodeGraph(), MentionRecords(), Reachability()
        self._joined, self._marked, self._recorded = Layer(), Layer(), Layer()


def _run_joins(
    graph: Graph,
    workspace: Workspace,
    state: LinkState,
    linked: Mapping[str, LinkedFile],
    contributions: Contributions,
    stages: Stages,
) -> None:
    tree, settings, stage = workspace.tree, workspace.settings, stages.stage
    usage = CodeUsage(addresses=list(contributions.of(ADDRESSES)))
    with stage("packages and variables"):
        for file in linked.values():
            graph.add_edges_of(file.lent)
        add_packages(graph, contributions.of(PACKAGES))
        add_env_reads(graph, contributions.of(ENV_READS), usage)
        add_references(graph, contributions.of(REFERENCES))
        add_setting_uses(graph, contributions.of(SETTING_USES))
        mark_scripts(graph, state.sources.modules.values())
    with stage("the history", Scope()):
        link_cochange(graph, workspace.history)

    def across_services(topology: Topology) -> None:
        link_wire(graph, tree, settings, topology, contributions, stages)
        with stage("observations", Scope(environments=(ANY,))):
            add_findings(graph, settings, link_observations(graph, topology, workspace.observations))

    with stage("deployments"):
        not_used = NotUsed(workspace.undiscovered, list(workspace.unread.skipped))
        stages.problems += link_deployment(
            graph, tree, workspace.environments, usage, settings, across_services, not_used
        )
