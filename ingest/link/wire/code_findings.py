"""Findings about a place in the code."""

from graph_model.findings import Finding, Severity
from graph_model.place import Place
from ingest.link.deployment import Topology


def code_finding(
    topology: Topology, rule: str, severity: Severity, subject: str, message: str, place: Place
) -> Finding:
    """It belongs to the first service that runs the file."""
    service = min((deployed.name for deployed in topology.running(place.file)), default="")
    return Finding(rule, severity, service, subject, message, place, "")
