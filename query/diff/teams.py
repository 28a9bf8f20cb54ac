"""The teams that should hear of a change."""

from graph_model.ids import file_id
from query.diff.answer import Break
from query.diff.comparison import Comparison
from query.diff.version import text
from query.teams import Team, maintainers_in, names_of, subjects, teams_of


def tell_teams(comparison: Comparison, breaks: list[Break], services: set[str]) -> list[Team]:
    """Those of the broken lines come first. Each break is given its own."""
    edits, graph = comparison.edits, comparison.after.graph
    users = [[f"{user.repo}/{user.path}" for user in one.users] for one in breaks]
    deployed = ((service.id, text(service, "name")) for service in graph.labelled("Service"))
    named = subjects(
        (*(file for files in users for file in files), *edits.present, *edits.removed),
        ((id, name) for id, name in deployed if name in services),
    )
    maintainers = maintainers_in(comparison.before.graph, list(map(file_id, edits.removed)))
    maintainers |= maintainers_in(graph, named)
    for one, files in zip(breaks, users, strict=True):
        one.teams = names_of(maintainers, map(file_id, files))
    return teams_of(maintainers, named)
