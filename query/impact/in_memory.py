"""`kg impact` on a `Graph` in memory, with no database.

    base = InMemory(graph, tree)                 # Keep it: its first question packs the whole graph.
    edited = base.updated(new_graph, new_tree)   # Packs only the owners that differ.
    answer = edited.impact(changed_ids)          # `tests`, `test_commands`, `services`, `entry_points`, ...

`tree` is the Tree that the graph was linked from. Source lines, test files and manifests are read from it.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Any

from cypher.splice import spliced
from graph_model.adjacency import EMPTY
from graph_model.change import OldSide
from graph_model.graph import Graph
from graph_model.place import Problem
from graph_model.snapshot import Snapshot, changed_owners
from graph_model.tree import Tree
from graph_model.unseen import Scope, unseen_in
from query import completeness, environments
from query.impact import report
from query.impact.answer import Impact
from query.impact.network import Network
from query.impact.subject import EdgeEnds
from query.teams import Maintainers, maintainers_in
from query.unseen import Records, UnseenItem


class InMemory:
    """The graph must not change while this is used. `problems` are those of its build."""

    def __init__(self, graph: Graph, tree: Tree, problems: Sequence[Problem] = ()) -> None:
        self.graph = graph
        self.tree = tree
        self._problems = problems

    def updated(
        self,
        graph: Graph,
        tree: Tree,
        problems: Sequence[Problem] = (),
        owners: Collection[str] | None = None,
    ) -> "InMemory":
        """For another version of the graph. Knowing the `owners` that may differ spares a comparison."""
        later = InMemory(graph, tree, problems)
        later.network = patched(
            self.network, graph, changed_owners(self.graph, graph) if owners is None else owners
        )
        return later

    @cached_property
    def network(self) -> Network:
        """To start from a stored one, assign `patched(network_of(store), graph, owners)` to this."""
        return Network(spliced(EMPTY, (), list(self.graph.nodes.values()), list(self.graph.edges.values())))

    def impact(
        self,
        ids: Iterable[str],
        former: OldSide | None = None,
        *,
        environment: str | None = None,
        limit: int = 0,
    ) -> Impact:
        """What a change to these nodes reaches. Ids that the graph lacks are passed over.

        A class or a file does not stand for what it holds. `former` has removed nodes and their users.
        `limit` cuts each list but those of tests and services, and a small one is quicker.
        """
        starts = list(self.network.numbers(ids).values())
        return report.impact(
            self, self.network, starts, former or OldSide(), [], environment=environment, depth=0, limit=limit
        )

    def environments(self, name: str | None) -> list[str]:
        names = self.network.nodes.name
        known = sorted(map(names.of, self.network.labelled("Environment").tolist()), key=environments.rank)
        if name is not None and name not in known:
            raise environments.unknown(name, known)
        return known if name is None else [name]

    def unseen(self, scope: Scope) -> list[UnseenItem]:
        return self._records.touching(scope)

    def broken_files(self) -> dict[str, UnseenItem]:
        return completeness.broken_among(self._problems)

    def node_properties(self, ids: Iterable[str], *keys: str) -> dict[str, dict[str, Any]]:
        return {id: self.graph.nodes[id].properties for id in ids if id in self.graph.nodes}

    def edge_properties(self, edges: Collection[EdgeEnds]) -> dict[EdgeEnds, dict[str, Any]]:
        return {ends: edge.properties for ends in edges if (edge := self.graph.edges.get((*ends, "")))}

    def maintainers(self, ids: Collection[str]) -> Maintainers:
        return maintainers_in(self.graph, ids)

    def text(self, file: str, digest: str | None = None) -> str | None:
        is_there = file in self.tree and digest in (None, self.tree.digests[file])
        return self.tree.text(file) if is_there else None

    @cached_property
    def _records(self) -> Records:
        return Records(unseen_in(self.graph))


def patched(network: Network, graph: Graph, owners: Collection[str]) -> Network:
    """The network of a graph, from that of another which differs from it only in these owners."""
    if not owners:
        return network
    shares = list(map(Snapshot.of(graph).share, owners))
    nodes = [node for share in shares for node in share.nodes.values()]
    edges = [edge for share in shares for edge in share.edges.values()]
    return Network(spliced(network.adjacency, set(owners), nodes, edges))
