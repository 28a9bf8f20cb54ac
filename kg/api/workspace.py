"""A Workspace is made of one mixin a topic."""

from kg.api.changes import Changes
from kg.api.cypher import Cypher
from kg.api.deployment import Deployment
from kg.api.evaluation import Evaluation
from kg.api.incidents import Incidents
from kg.api.ingestion import Ingestion
from kg.api.inspection import Inspection
from kg.api.observations import Observations


class Workspace(
    Changes,
    Cypher,
    Deployment,
    Evaluation,
    Incidents,  # With Comparing.
    Ingestion,
    Inspection,
    Observations,
):
    """One ingested workspace, and the questions that it answers."""
