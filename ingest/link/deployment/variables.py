"""Reads of variables that only the deployment's side can add to the graph."""

from collections.abc import Iterable

from graph_model.graph import Graph
from graph_model.ids import env_var_id
from graph_model.usage import EnvRead
from ingest.link.deployment.model import Topology


def add_variable(graph: Graph, name: str) -> str:
    return graph.add_node("EnvVar", env_var_id(name), env_var_id(name), name).id


def add_reads(graph: Graph, reads: Iterable[EnvRead]) -> None:
    for read in reads:
        if not read.prefix:
            _add_read(graph, read, read.name)


def respell_reads(graph: Graph, topology: Topology) -> None:
    """Let a read meet the variable that is really set, however its framework lets that be spelled."""
    spellings: dict[EnvRead, set[str]] = {}
    for deployed in topology.examined:
        for read in deployed.reads:
            for setting in deployed.settings_for(read) if read.relaxed or read.prefix else ():
                if setting.origin != "config":
                    spellings.setdefault(read, set()).add(setting.name)
    dropped = set()
    for read, names in spellings.items():
        for name in sorted(names):
            _add_read(graph, read, name)
        if read.name not in names:
            graph.edges.pop((read.source, "READS_ENV", env_var_id(read.name), ""), None)
            dropped.add(env_var_id(read.name))
    for unused in dropped - {edge.target for edge in graph.edges_to(*dropped)} if dropped else ():
        graph.nodes.pop(unused, None)


def _add_read(graph: Graph, read: EnvRead, name: str) -> None:
    if read.source in graph.nodes:
        graph.add_edge(
            read.source, "READS_ENV", add_variable(graph, name), read.confidence, line=read.place.line,
            default=read.default, required=read.required or None, via=read.via or None,
        )  # fmt: skip
