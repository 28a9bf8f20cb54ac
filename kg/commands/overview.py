from functools import partial

import click

from kg.options import answer, json_option, limit_option, open_workspace, workspace_option


@click.command()
@click.argument("part", required=False, metavar="[PATH | SERVICE]")
@click.option(
    "--env", "environment", metavar="NAME", help="The environment. By default, the most like production."
)
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown"]), default="text", help="The form to print."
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
    render = {"text": render_overview, "markdown": render_overview_markdown}[form]
    answer(
        workspace, workspace.overview(part, environment=environment), as_json, partial(render, limit=limit)
    )
