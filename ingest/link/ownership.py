"""MAINTAINED_BY: from each file and each service to the teams that look after it."""

from collections.abc import Sequence

from graph_model.deployment import Environment
from graph_model.graph import Confidence, Graph, Node, located
from graph_model.ids import environment_id, service_id, team_id
from graph_model.place import Problem
from graph_model.snapshot import Snapshot
from graph_model.tree import Tree
from graph_model.unseen import Scope
from infra_parsers.ownership import Claim, Ownership
from ingest.link.stages import Stages


class Teams:
    """The top layer of the graph. Only an edit to the rules themselves makes it match every file again."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._ownership: Ownership | None = None
        self._start_afresh()

    def update(
        self, graph: Snapshot, tree: Tree, environments: Sequence[Environment], stages: Stages
    ) -> Snapshot:
        with stages.stage("owners", Scope()):
            ownership, self._ownership = self._ownership, None  # After a failure, all is done again.
            if ownership is None or not ownership.holds_for(tree):
                ownership = Ownership(tree)
                self.problems = ownership.problems
                self._start_afresh()
            if ownership.teams:
                graph = self._with_teams(graph, ownership, environments)
            self._ownership = ownership
        return graph

    def _start_afresh(self) -> None:
        self._below = self._graph = Snapshot()
        self._environments: Sequence[Environment] = ()
        self._started: dict[str, list[str]] = {}  # By a file's id, the services that start in it.

    def _with_teams(
        self, below: Snapshot, ownership: Ownership, environments: Sequence[Environment]
    ) -> Snapshot:
        shares = {owner: below.share(owner) for owner in sorted(below.replaced_since(self._below))}
        started = self._started.copy()
        for owner, share in shares.items():
            started.pop(owner, None)
            if (node := share.nodes.get(owner)) and node.label == "File":
                shares[owner] = _claimed(share, {owner: (ownership.of_file(_key(node)), "exact")})
                if entries := [e.target for e in share.edges_of_type("RUNS_IN") if "entry" in e.properties]:
                    started[owner] = entries
        is_redeployed = started != self._started or environments != self._environments
        for environment in environments:
            if is_redeployed or environment_id(environment.name) in shares:
                shares[environment_id(environment.name)] = _deployed(below, environment, started, ownership)
        for team in () if self._graph.nodes else sorted(ownership.teams):
            share = shares[team_id(team)] = Graph()
            share.add_node("Team", team_id(team), team_id(team), team)
        self._below, self._started, self._environments = below, started, environments
        self._graph = self._graph.replaced(shares)
        return self._graph


def _deployed(
    graph: Snapshot, environment: Environment, started: dict[str, list[str]], ownership: Ownership
) -> Graph:
    share = graph.share(environment_id(environment.name))
    folders: dict[str, list[str]] = {}
    for edge in share.edges_of_type("BUILT_FROM"):
        folders.setdefault(edge.source, []).append(_key(graph.nodes[edge.target]))
    entries: dict[str, list[str]] = {}
    for file in sorted(started):
        for id in started[file]:
            entries.setdefault(id, []).append(_key(graph.nodes[file]))
    claims = {
        id: ownership.of_service(service, folders.get(id, ()), entries.get(id, ()))
        for service in environment.deployment.services
        if (id := service_id(environment.name, service.address)) in share.nodes and service.kind != "external"
    }
    return _claimed(share, claims)


def _claimed(share: Graph, claims: dict[str, tuple[list[Claim], Confidence]]) -> Graph:
    """A copy with the edges added, since the layer below keeps its own."""
    copy = Graph()
    copy.nodes, copy.edges = share.nodes, dict(share.edges)
    for id, (claims_of_node, confidence) in claims.items():
        for claim in claims_of_node:
            copy.add_edge(
                id, "MAINTAINED_BY", team_id(claim.team), confidence, distinct="", via=claim.via,
                section=claim.section or None, optional=claim.is_optional or None, **located(claim.place),
            )  # fmt: skip
    return copy


def _key(node: Node) -> str:
    """Of a file, a folder or a root."""
    properties = node.properties
    return str(properties["name"]) if node.label == "Repo" else f"{properties['repo']}/{properties['path']}"
