import click

from kg.options import answer, json_option, limit_option, open_workspace, workspace_option


@click.command()
@click.argument("name")
@workspace_option
@json_option
@limit_option(50)
def command(name: str, workspace_name: str | None, as_json: bool, limit: int) -> None:
    """List the lines that call or use something, with their source.

    NAME is a function, a method, a class, a field, a variable, a flag, a route, a table or a column.
    """
    from kg.render.callers import render_callers

    workspace = open_workspace(workspace_name)
    answer(workspace, workspace.callers(name, limit=limit), as_json, render_callers)
