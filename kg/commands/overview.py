from functools import partial
from typing import TYPE_CHECKING

import click

from kg.options import answer, json_option, limit_option, open_workspace, workspace_option

if TYPE_CHECKING:
    from kg.api.workspace import Workspace
    from query.overview.answer import Overview


@click.command()
@click.argument("part", required=False, metavar="[PATH | SERVICE]")
@click.option(
    "--env", "environment", metavar="NAME", help="The environment. By default, the most like production."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "html"]),
    default="text",
    help="The form to print.",
)
@workspace_option
@json_option
@limit_option(8)
def command(
    part: str | None,
    environment: str | None,
    form: str,
    workspace_name: str | None,
    as_json: bool,
    limit: int,
) -> None:
    """Sum up the workspace, a folder or a service on one screen.

    It has the services and stores, the main modules and what each uses, the entry points, outside APIs,
    environments and owners, and what kg could not read. End a PATH with `/` if a service has the same name.
    """
    from kg.render.overview import render_overview, render_overview_markdown

    if as_json and form != "text":
        raise click.UsageError("Give either --json or --format.")
    workspace = open_workspace(workspace_name)
    render = {
        "text": partial(render_overview, limit=limit),
        "markdown": partial(render_overview_markdown, limit=limit),
        "html": partial(_draw, workspace),
    }[form]
    answer(workspace, workspace.overview(part, environment=environment), as_json, render)


def _draw(workspace: "Workspace", overview: "Overview") -> None:
    from kg.render.pictures.overview import overview_page
    from kg.render.pictures.page import print_page
    from query.service_map import service_map

    system = service_map(workspace.store, overview.environment) if overview.environment else None
    print_page(overview_page(overview, system))
