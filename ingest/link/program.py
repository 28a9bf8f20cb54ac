"""What a step of linking is given beside its file: the resolver, and a graph for that file alone."""

from collections.abc import Sequence

from graph_model.graph import Graph
from graph_model.place import Problem
from graph_model.settings import Settings
from graph_model.tree import Tree
from ingest.link.linked_file import Output
from ingest.link.roles import Judgement
from ingest.resolve.flow import Flow
from ingest.resolve.reads import key_of
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import At, Body, Slot, Unit

IS_DEPLOYED = key_of("\0is deployed")


class Program:
    def __init__(self, tree: Tree, settings: Settings, resolver: Resolver, is_deployed: bool) -> None:
        self.tree = tree
        self.settings = settings
        self.resolver = resolver
        self.flow = Flow(resolver)
        self._is_deployed = is_deployed
        # These are the file's that is being linked.
        self.graph = Graph()
        self.problems: list[Problem] = []
        self.judgement = Judgement("production")  # Unlike `Unit.role`, it is after imports had their say.
        self.guessed_calls: list[int] = []  # Those whose callee depends on what other calls pass.
        self.earlier: Sequence[Output] = ()  # Of the phases before this one.

    @property
    def is_deployed(self) -> bool:
        """Whether the workspace has any environment."""
        self.resolver.index.reads.note(IS_DEPLOYED)
        return self._is_deployed

    def actor(self, at: At) -> str:
        """The symbol that code at a place acts as, or its file."""
        definition = at.unit.acting_definition(at.scope)
        return at.unit.symbol_ids[definition] if definition >= 0 else at.unit.id

    def id_of(self, thing: Body | Slot) -> str | None:
        """None for what has no symbol, such as a lambda or a local variable."""
        definition = thing.facts.definition if isinstance(thing, Body) else thing.binding.definition
        return thing.unit.symbol_ids[definition] if definition >= 0 else None

    def add_use(self, at: At, target: Unit) -> None:
        """Files that share a package need no import, and depend on each other all the same."""
        if target is not at.unit and target.modules.shares_names(target):
            self.graph.add_edge(at.unit.id, "IMPORTS", target.id, line=at.line)
