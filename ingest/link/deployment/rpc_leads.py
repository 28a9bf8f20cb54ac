"""A service whose code calls a remote procedure needs the one that serves it, wherever that is."""

from typing import cast

from graph_model.graph import Graph
from graph_model.place import Place
from ingest.link.deployment.dependencies import Dependency, dependencies_of
from ingest.link.deployment.hosts import Match
from ingest.link.deployment.model import Deployed, Lead, Step, Topology
from ingest.link.deployment.nodes import add_dependency
from ingest.link.deployment.overrides import Overrides


def add_rpc_dependencies(graph: Graph, topology: Topology, overrides: Overrides) -> None:
    """The graph must hold the requests and handlers."""
    if sum(bool(deployed.sources) for deployed in topology.services) < 2:
        return
    servers: dict[str, list[Deployed]] = {}
    calls: list[tuple[str, Place]] = []
    for edge in graph.edges_of_type("HANDLES", "REQUESTS"):
        source, type, route = edge.source, edge.type, edge.target
        if route.startswith("rpc:") and source in graph.nodes:
            where = graph.nodes[source].properties
            place = Place(f"{where['repo']}/{where['path']}", cast(int, edge.properties.get("line", 0)))
            if type == "HANDLES":
                servers.setdefault(route, []).extend(topology.running(place.file))
            elif edge.properties["confidence"] != "ambiguous":
                calls.append((route, place))
    needed: dict[Deployed, set[Deployed]] = {}
    for route, place in calls:
        running = topology.running(place.file)
        for caller in running:
            serving = {server for server in servers.get(route, ()) if server.site is caller.site}
            # In a file that several programs share, the call may be any one's.
            is_own = all(other.entries == caller.entries for other in running if other.site is caller.site)
            if len(serving) != 1 or caller in serving or not (is_own or not caller.follows_imports):
                continue
            if caller not in needed:
                needed[caller] = {dependency.target for dependency in dependencies_of(caller)}
            if (server := serving.pop()) not in needed[caller] and not overrides.denies(caller, server):
                needed[caller].add(server)
                step = Step("literal", str(graph.nodes[route].properties["name"]), place)
                lead = Lead(None, Match((server.service.address,), "inferred"), "code", [step])
                caller.leads.append(lead)
                add_dependency(graph, Dependency(caller, server, [lead]))
