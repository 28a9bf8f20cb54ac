"""The one linker. A first ingest is an update in which every file is new."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from graph_model.graph import Graph
from graph_model.place import Problem
from ingest.cache import Cache, fingerprints
from ingest.link import saved
from ingest.link.files import FileLinker
from ingest.link.join import Joiner, Workspace
from ingest.link.program import IS_DEPLOYED, Program
from ingest.link.sources import Facts
from ingest.link.state import LinkState
from ingest.link.values.rules import RowRules
from ingest.resolve.resolver import Resolver


class Linked(NamedTuple):
    graph: Graph  # The linker keeps it, so it must not be changed.
    problems: list[Problem]
    symbol_ids: Mapping[str, Sequence[str]]  # For each file, as `graph_model.ids.symbol_ids` has them.
    changed: set[str] | None  # The owners that differ from this linker's last graph. None if it had none.
    files: set[str]  # Those that were linked in this update.


class Linker:
    """After an update that raised, it must not be used again."""

    def __init__(self) -> None:
        self._state: LinkState | None = None
        self._joiner = Joiner()

    def update(
        self, workspace: Workspace, facts: Facts, cache: Cache, heartbeat: Callable[[], None]
    ) -> Linked:
        """`heartbeat` is called often, and may raise to give up."""
        settings = workspace.settings
        basis = fingerprints.fingerprint(
            fingerprints.of_ingest(), settings, list(map(str, workspace.tree.roots.items()))
        )
        state = self._state
        if state is None or state.basis != basis:
            state = saved.load(cache, basis) or LinkState(basis)
            self._joiner = Joiner()
        sources = state.sources
        change = sources.update(workspace.tree, facts, settings)
        if state.is_deployed != bool(workspace.environments):
            state.is_deployed = not state.is_deployed
            change.keys.add(IS_DEPLOYED)
        program = Program(sources.tree, settings, Resolver(state.index), state.is_deployed)
        program.resolver.libraries = RowRules(program)
        files = FileLinker(program, state.linked, sources.judgements, heartbeat)
        linked = files.link(change)
        judgements = files.judgements
        del program, files  # With all that the resolver remembers.
        heartbeat()
        graph, problems, changed = self._joiner.join(workspace, state, judgements)
        # What failed before any file was linked has no reads, so nothing would make it run again.
        self._state = None if sources.failures else state
        if self._state:
            saved.save(cache, state, linked)
        symbol_ids = {file: unit.own_symbol_ids for file, unit in sources.units.items()}
        return Linked(graph, problems, symbol_ids, changed, linked)
