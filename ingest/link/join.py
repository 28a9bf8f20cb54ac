"""Puts the linked files together into one graph, with all that is joined to them."""

from collections.abc import Collection, Mapping, Sequence, Set
from typing import NamedTuple

from graph_model.deployment import Environment
from graph_model.draft import Draft
from graph_model.graph import Graph
from graph_model.ids import file_id
from graph_model.observation import Observation
from graph_model.patches import Layer
from graph_model.place import Place, Problem
from graph_model.settings import Settings
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import Scope
from ingest.link.cochange import Cochange
from ingest.link.code_graph import CodeGraph
from ingest.link.deployment import Backdrop, NotUsed
from ingest.link.joins import Inputs, Joins
from ingest.link.mention_records import MentionRecords
from ingest.link.mentions import Unread
from ingest.link.outputs import ForJoins, Outputs
from ingest.link.ownership import Teams
from ingest.link.reachability import Reachability
from ingest.link.roles import Judgement
from ingest.link.stages import Stages
from ingest.link.state import LinkState


class Workspace(NamedTuple):
    """All that linking reads, but for the facts of the source files."""

    tree: Tree
    settings: Settings
    environments: list[Environment]
    undiscovered: Sequence[Problem]  # Deployment files that are part of no environment.
    history: Mapping[str, list[list[str]]]  # The files of each root's commits.
    observations: Sequence[Observation]
    unread: Unread
    backdrop: Backdrop = Backdrop()


class Joiner:
    """The graph is made in layers: the files, their history, the joins, reachability, and mentions.

    The joins run whole or not at all. All else follows the owners that changed in the layer below.
    """

    def __init__(self) -> None:
        self._teams = Teams()
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._code, self._mentions, self.reachability = CodeGraph(), MentionRecords(), Reachability()
        self._outputs = Outputs()
        self._joins: Joins | None = None
        self._cochange = Cochange()
        self._joined, self._marked, self._recorded = Layer(), Layer(), Layer()

    def join(
        self,
        workspace: Workspace,
        state: LinkState,
        judgements: Mapping[str, Judgement],
        relinked: Collection[str] = (),
    ) -> tuple[Snapshot, list[Problem]]:
        """`relinked` has the source files that were linked or went since the last time, if there was one."""
        tree = workspace.tree
        stages = Stages(Place(next(iter(tree.roots))))
        relinked = state.linked if self._outputs.is_empty else relinked
        outputs = self._outputs
        outputs.update(state.linked, relinked)

        code = self._code.update(tree, judgements, state.linked, relinked, stages)
        with stages.stage("the history", Scope()):
            code = self._cochange.update(code, workspace.history)
        is_broken = bool(stages.failures)
        for reason in sorted({*state.sources.failures, *outputs.failures}):
            stages.record(reason)
        joins, inputs = self._joins, _inputs_of(workspace, state, outputs.for_joins, stages)
        if stages.failures or not (joins and joins.hold_for(code, tree, inputs)):
            joins = Joins(code, tree, inputs, stages)
        self._joins = None if stages.failures else joins
        graph = joined = self._joined.update(code, joins.patches)

        failed = len(stages.failures)
        with stages.stage("mentions and reachability"):
            doubts = outputs.doubts
            judged, listed = _without(workspace.backdrop.outlined, joined, tree)
            records, mentioned = self._mentions.update(judged, listed, workspace.unread, doubts)
            # What a failed stage would have joined may be in use.
            marks = self.reachability.update(judged, doubts, set(joined.nodes) if failed else mentioned)
            graph = self._recorded.update(self._marked.update(joined, marks), records)
        if len(stages.failures) > failed:
            stages.mend(draft := Draft(joined))
            graph = draft.snapshot()
        if is_broken or len(stages.failures) > failed:
            self._start_afresh()
        graph = self._teams.update(graph, tree, workspace.environments, stages)

        problems = list(joins.problems)
        problems += (
            problem for modules in state.sources.modules.values() for problem in sorted(modules.problems)
        )
        problems += outputs.problems
        return graph, problems + self._teams.problems + stages.failures


def _without(repos: Set[str], graph: Snapshot, tree: Tree) -> tuple[Snapshot, Tree]:
    """Without their files."""
    if not repos:
        return graph, tree
    files = {file for repo in repos for file in tree.under(repo)}
    return graph.replaced({file_id(file): Graph() for file in files}), tree.listing_only(
        {*tree.files} - files
    )


def _inputs_of(
    workspace: Workspace,
    state: LinkState,
    for_joins: Mapping[str, ForJoins],
    stages: Stages,
) -> Inputs:
    scripts: list[tuple[str, str]] = []
    with stages.stage("scripts"):
        scripts = state.sources.scripts()
    return Inputs(
        workspace.settings,
        workspace.environments,
        NotUsed(workspace.undiscovered, list(workspace.unread.skipped)),
        workspace.backdrop,
        workspace.observations,
        scripts,
        for_joins,
    )
