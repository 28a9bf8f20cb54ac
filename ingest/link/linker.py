"""The one linker. A first ingest is an update in which every file is new."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graph_model.place import Problem
from graph_model.snapshot import Snapshot, changed_owners
from graph_model.versions import revised
from ingest.cache import Cache, fingerprints
from ingest.link import saved
from ingest.link.files import FileLinker
from ingest.link.join import Joiner, Workspace
from ingest.link.program import IS_DEPLOYED, Program
from ingest.link.sources import Facts
from ingest.link.state import LinkState
from ingest.link.team import MemberLostError
from ingest.link.values.rules import RowRules
from ingest.resolve.resolver import Resolver


class Linked(NamedTuple):
    """Both graphs stay as they are through later updates, and share the owners that are the same in them.

    `share(owner)` gives an owner's nodes and edges in either. `edges_to` and `edges_from` make no pass over
    the whole graph, but for the first `edges_to` of a linker, which indexes the targets.
    """

    graph: Snapshot
    before: Snapshot | None  # This linker's last graph, if it had one.
    problems: list[Problem]
    symbol_ids: Mapping[str, Sequence[str]]  # For each file, as `graph_model.ids.symbol_ids` has them.
    changed: set[str] | None  # The owners that differ between the two graphs. None if there is only one.
    files: set[str]  # Those that were linked in this update.


class Linker:
    def __init__(self) -> None:
        self._state: LinkState | None = None
        self._joiner = Joiner()
        self._graph: Snapshot | None = None
        self._symbol_ids: Mapping[str, Sequence[str]] = {}
        self.has_just_saved_most = False  # The last update linked most files, and the cache has them.

    @property
    def state(self) -> LinkState | None:
        """As the last update left it. None if that one could not read some language's files."""
        return self._state

    def update(
        self,
        workspace: Workspace,
        facts: Facts,
        cache: Cache,
        heartbeat: Callable[[], None],
        processes: int | None = None,
    ) -> Linked:
        """`heartbeat` is called often, and may raise to give up."""
        roots = [(repo, str(root)) for repo, root in workspace.tree.roots.items()]
        basis = fingerprints.fingerprint(fingerprints.of_ingest(), workspace.settings, roots)
        state, self._state = self._state, None
        if state is None or state.basis != basis:
            state = saved.load(cache, basis) or LinkState(basis)
            self._joiner, self._symbol_ids = Joiner(), {}
        sources = state.sources
        try:
            replaced = link_files(workspace, facts, state, heartbeat, processes)
        except MemberLostError:
            return self.update(workspace, facts, cache, heartbeat, processes=1)
        heartbeat()
        graph, problems = self._joiner.join(workspace, state, state.roles.judgements, replaced)
        linked = {file for file in replaced if file in state.linked}
        before, self._graph = self._graph, graph
        # What failed before any file was linked has no reads, so nothing would make it run again.
        self._state = None if sources.failures else state
        if self._state:
            saved.save(cache, state, replaced)
        is_saved = self._state is not None and cache.exists()
        self.has_just_saved_most = is_saved and 2 * len(linked) > len(sources.units)
        ids = {
            file: sources.units[file].own_symbol_ids
            for file in (linked if self._symbol_ids else sources.units)
        }
        self._symbol_ids = symbol_ids = revised(self._symbol_ids, ids, replaced)
        changed = changed_owners(before, graph) if before else None
        return Linked(graph, before, problems, symbol_ids, changed, linked)


def link_files(
    workspace: Workspace, facts: Facts, state: LinkState, heartbeat: Callable[[], None], processes: int | None
) -> set[str]:
    """All but the join. Gives the source files that were linked or went."""
    change = state.sources.update(workspace.tree, facts, workspace.settings)
    if state.is_deployed != bool(workspace.environments):
        state.is_deployed = not state.is_deployed
        change.keys.add(IS_DEPLOYED)
    state.index.roots = sorted(workspace.tree.roots, key="{}/".format)  # In the order of their files.
    resolver = Resolver(state.index)
    program = Program(state.sources.tree, workspace.settings, resolver, state.is_deployed)
    resolver.libraries = RowRules(program)
    try:
        return FileLinker(program, state, heartbeat).link(change, processes) | change.files
    finally:
        vars(resolver).clear()  # It is in reference cycles, and what it remembers is large.
