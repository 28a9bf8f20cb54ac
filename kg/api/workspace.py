"""A Workspace is made of one mixin a topic."""

from kg.api.changes import Changes
from kg.api.comparing import Comparing
from kg.api.cypher import Cypher
from kg.api.deployment import Deployment
from kg.api.evaluation import Evaluation
from kg.api.ingestion import Ingestion
from kg.api.inspection import Inspection
from kg.api.observations import Observations


class Workspace(
    Changes,
    Comparing,
    Cypher,
    Deployment,
    Evaluation,
    Ingestion,
    Inspection,
    Observations,
):
    """One ingested workspace, and the questions that it answers."""
