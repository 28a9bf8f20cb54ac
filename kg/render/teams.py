"""The teams of an answer, for a terminal and for a pull request."""

from collections.abc import Sequence

from graph_model.place import split_key
from kg.render.markdown import code
from kg.render.plain import count, listed, location, where
from kg.render.terminal import Styled, heading, line, table
from query.teams import Team


def render_teams(teams: Sequence[Team], title: str = "Teams to tell") -> None:
    if teams:
        heading(title)
    table(([team.name, looks_after(team), Styled(where(team), "dim")] for team in teams), indent=2)


def render_teams_markdown(teams: Sequence[Team]) -> None:
    """As code, so that pasting it notifies nobody."""
    if teams:
        line("\n**Teams to tell**\n")
    for team in teams:
        line(f"- {code(team.name)}: {code(looks_after(team))}")


def looks_after(team: Team) -> str:
    files = location(*split_key(team.files[0])) if team.files_total == 1 else count(team.files_total, "file")
    parts = listed(team.services), files if team.files else ""
    return "; ".join(filter(None, parts)) + " (optional)" * team.optional
