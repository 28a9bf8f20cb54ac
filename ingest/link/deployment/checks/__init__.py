"""The rules that compare code with its deployment. graph_model.findings describes each."""

from collections.abc import Callable, Iterator

from graph_model.findings import Finding
from graph_model.unseen import Unseen, add_unseen
from ingest.link.deployment.awareness import Awareness
from ingest.link.deployment.checks import network, unset, variables
from ingest.link.deployment.checks.unread_parts import Unread
from ingest.link.deployment.model import Topology

Rule = Callable[[Topology, Awareness, Unread], Iterator[Finding | Unseen]]

RULES: tuple[Rule, ...] = (
    unset.unset_variables,
    unset.unset_addresses,
    variables.unread_variables,
    unset.uneven_variables,
    variables.missing_references,
    network.unknown_addresses,
    network.wrong_ports,
    network.blocked_dependencies,
    network.idle_policies,
)


def check_deployment(topology: Topology, awareness: Awareness, unread: Unread) -> Iterator[Finding]:
    """What a rule could not judge goes into the graph as unseen."""
    for rule in RULES:
        for result in rule(topology, awareness, unread):
            if isinstance(result, Unseen):
                add_unseen(awareness.code.graph, result)
            else:
                yield result
