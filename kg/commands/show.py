import click

from kg.options import answer, json_option, limit_option, open_workspace, workspace_option


@click.command()
@click.argument("name")
@click.option("--env", "environment", metavar="NAME", help="One environment. By default, all of them.")
@workspace_option
@json_option
@limit_option(20)
def command(
    name: str, environment: str | None, workspace_name: str | None, as_json: bool, limit: int
) -> None:
    """Show one node and its neighbours.

    NAME is a symbol such as `Cart.add`, a variable, a service, a flag, an id, a path,
    PATH:LINE or PATH:NAME.
    """
    from kg.render.show import render_shown

    workspace = open_workspace(workspace_name)
    answer(workspace, workspace.show(name, environment=environment, limit=limit), as_json, render_shown)
