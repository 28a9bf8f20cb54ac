"""The teams that a change concerns."""

import numpy as np

from graph_model.adjacency import NONE, Numbers
from query.impact.answer import Service
from query.impact.network import Network
from query.impact.subject import Subject
from query.teams import Team, subjects, teams_of


def concerned_teams(subject: Subject, network: Network, near: Numbers, services: list[Service]) -> list[Team]:
    """Those of the files of what changed and of its direct users, then those of the services reached."""
    if not len(network.labelled("Team")):
        return []
    nodes, deployed = network.nodes, network.labelled("Service")
    files = dict.fromkeys(network.files(near).tolist())
    copies = [
        (nodes.id(copy), service.name)
        for service in services
        for copy in deployed[
            np.logical_and(
                nodes.name.among(deployed, service.name),
                nodes.environment.among(deployed, *service.environments),
            )
        ].tolist()
    ]
    named = subjects(
        (f"{nodes.repo.of(file)}/{nodes.path.of(file)}" for file in files if file != NONE), copies
    )
    return teams_of(subject.maintainers(named), named)
