from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from kg.options import answer, json_option, limit_for, limit_option, open_workspace, workspace_option

if TYPE_CHECKING:
    from kg.api.workspace import Workspace
    from query.deps import Dependencies


@click.command()
@click.argument("service", required=False)
@click.option(
    "--env", "environment", metavar="NAME", help="One environment. By default, all of them together."
)
@click.option("--reverse", is_flag=True, help="List what depends on the service.")
@click.option(
    "--depth", type=click.IntRange(min=0), default=1, metavar="N", help="Steps to follow; 0 for no bound."
)
@click.option("--telemetry", is_flag=True, help="Also list what only carries traces, metrics and logs.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "mermaid", "dot", "html"]),
    default="text",
    help="Text or a diagram.",
)
@workspace_option
@json_option
@limit_option(200)
def command(
    service: str | None,
    environment: str | None,
    reverse: bool,
    depth: int,
    telemetry: bool,
    form: str,
    workspace_name: str | None,
    as_json: bool,
    limit: int,
) -> None:
    """List service dependencies, each with its evidence."""
    from kg.render.deps import render_dependencies
    from kg.render.diagrams import render_dot, render_mermaid

    if as_json and form != "text":
        raise click.UsageError("Give either --json or --format.")
    workspace = open_workspace(workspace_name)
    limit = limit_for(form, limit)
    found = workspace.deps(
        service, environment=environment, reverse=reverse, depth=depth, telemetry=telemetry, limit=limit
    )
    renderers: dict[str, Callable[[Dependencies], None]] = {
        "text": render_dependencies,
        "mermaid": render_mermaid,
        "dot": render_dot,
        "html": partial(_draw, workspace, depth=depth, telemetry=telemetry, limit=limit),
    }
    answer(workspace, found, as_json, renderers[form])


def _draw(workspace: "Workspace", found: "Dependencies", *, depth: int, telemetry: bool, limit: int) -> None:
    from kg.render.pictures.page import print_page
    from kg.render.pictures.services import dependencies_page
    from query.service_map import service_map

    maps = [service_map(workspace.store, name) for name in found.environments]
    print_page(dependencies_page(found, maps, depth=depth, telemetry=telemetry, limit=limit))
