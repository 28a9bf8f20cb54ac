from functools import partial
from typing import TYPE_CHECKING

import click

from kg.options import answer, json_option, limit_for, limit_option, open_workspace, workspace_option

if TYPE_CHECKING:
    from kg.api.workspace import Workspace
    from query.differences import Differences


@click.command()
@click.argument("names", nargs=-1, metavar="[A B]")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "html"]),
    default="text",
    help="`html` draws how two differ.",
)
@workspace_option
@json_option
@limit_option(50)
def command(names: tuple[str, ...], form: str, workspace_name: str | None, as_json: bool, limit: int) -> None:
    """List the environments, or show how two differ."""
    from kg.render.envs import render_differences, render_environments

    if len(names) not in (0, 2):
        raise click.UsageError("Give two environments to compare, or none to list them all.")
    if form == "html" and (as_json or not names):
        raise click.UsageError("--format html needs two environments, and no --json.")
    workspace = open_workspace(workspace_name)
    if not names:
        answer(workspace, workspace.environments(), as_json, render_environments)
        return
    found = workspace.compare(names[0], names[1], limit=limit_for(form, limit))
    answer(workspace, found, as_json, partial(_draw, workspace) if form == "html" else render_differences)


def _draw(workspace: "Workspace", found: "Differences") -> None:
    from kg.render.pictures.differences import differences_page
    from kg.render.pictures.page import print_page
    from query.service_map import service_map

    first, second = (service_map(workspace.store, name) for name in (found.first, found.second))
    print_page(differences_page(found, first, second))
