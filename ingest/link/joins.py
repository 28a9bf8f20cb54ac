"""Joins what the files contribute to each other and to the deployment."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graph_model.deployment import Environment
from graph_model.draft import Draft
from graph_model.graph import Graph
from graph_model.observation import Observation
from graph_model.settings import Settings
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import ANY, Scope
from graph_model.usage import CodeUsage
from graph_model.versions import came_or_went, changed_keys
from ingest.link.address_literals import ADDRESSES
from ingest.link.deployment import Backdrop, NotUsed, Topology, add_findings, link_deployment
from ingest.link.entry_points import mark_scripts
from ingest.link.env_reads import ENV_READS, add_env_reads
from ingest.link.finders import Contributions
from ingest.link.noted_tree import NotedTree, listing_keys
from ingest.link.observed import link_observations
from ingest.link.outputs import ForJoins
from ingest.link.references import add_variable_uses
from ingest.link.stages import Stages
from ingest.link.values.setting_uses import SETTING_USES, add_setting_uses
from ingest.link.wire import link_wire
from ingest.resolve.reads import Key, Reads, key_of


class Inputs(NamedTuple):
    """All that the joins are given, beside the graph and the tree."""

    settings: Settings
    environments: list[Environment]
    not_used: NotUsed
    backdrop: Backdrop
    observations: Sequence[Observation]
    scripts: list[tuple[str, str]]
    by_file: Mapping[str, ForJoins]


class _JoinedTree(NotedTree):
    """A file that comes or goes matters to a selection only if it would be selected."""

    def __init__(self, reads: Reads) -> None:
        super().__init__(reads)
        self._selections: list[tuple[str, Callable[[str], bool]]] = []

    def select(self, folder: str, is_wanted: Callable[[str], bool]) -> list[str]:
        self._selections.append((f"{folder}/", is_wanted))
        return self._tree.select(folder, is_wanted)

    def would_select(self, file: str) -> bool:
        return any(file.startswith(prefix) and is_wanted(file) for prefix, is_wanted in self._selections)


class Joins:
    """One run of them, with what it read. The patches hold for as long as that stays the same."""

    def __init__(self, code: Snapshot, tree: Tree, inputs: Inputs, stages: Stages) -> None:
        self._code, self._digests, self._inputs = code, tree.digests, inputs
        reads, draft = Reads(), Draft(code)
        self._tree, self._graph_reads = _JoinedTree(reads), draft.reads
        self._tree.show(tree)
        self._keys_read: set[Key] = set()
        with reads.collected(self._keys_read):
            _join(draft, self._tree, inputs, stages)
        stages.mend(draft)
        self.patches, self.problems = draft.patches(), stages.problems

    def hold_for(self, code: Snapshot, tree: Tree, inputs: Inputs) -> bool:
        """Once it has said no, it must not be asked again."""
        if (
            inputs._replace(by_file={}) != self._inputs._replace(by_file={})
            or changed_keys(self._inputs.by_file, inputs.by_file)
            or tree.roots != self._tree.roots
            or self._graph_reads.differ(self._code, code)
        ):
            return False
        changed = set(map(key_of, changed_keys(self._digests, tree.digests)))
        self._tree.show(tree)
        if moved := came_or_went(self._digests, tree.digests):
            if any(map(self._tree.would_select, moved)):
                return False
            changed.update(listing_keys(moved), self._tree.questions.ask_again())
        self._code, self._digests, self._inputs = code, tree.digests, inputs
        checkouts = self._tree.checkouts.items()
        return self._keys_read.isdisjoint(changed) and all(
            tree.checkout(repo) == was for repo, was in checkouts
        )


def _join(graph: Graph, tree: Tree, inputs: Inputs, stages: Stages) -> None:
    settings, stage = inputs.settings, stages.stage
    files = [inputs.by_file[file] for file in sorted(inputs.by_file)]
    contributions = Contributions(file.contributed for file in files)
    usage = CodeUsage(addresses=list(contributions.of(ADDRESSES)))
    with stage("variables"):
        for file in files:
            graph.add_edges(file.lent)
        add_env_reads(graph, contributions.of(ENV_READS), usage)
        add_variable_uses(graph, [use for file in files for use in file.variable_uses])
        add_setting_uses(graph, contributions.of(SETTING_USES))
        mark_scripts(graph, inputs.scripts)

    def across_services(topology: Topology) -> None:
        link_wire(graph, tree, settings, topology, contributions, stages)
        with stage("observations", Scope(environments=(ANY,))):
            add_findings(graph, settings, link_observations(graph, topology, inputs.observations))

    with stage("deployments"):
        stages.problems += link_deployment(
            graph,
            tree,
            inputs.environments,
            usage,
            settings,
            across_services,
            inputs.not_used,
            inputs.backdrop,
        )
