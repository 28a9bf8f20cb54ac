import sys

import click

from kg.options import answer, json_option, limit_option, open_workspace, workspace_option


@click.command()
@click.argument("target")
@click.option(
    "--env", "environment", metavar="NAME", help="The environment. By default, the most production-like."
)
@click.option(
    "--since",
    metavar="REV_OR_DATE",
    help="Rank what has changed since a revision, a date or a span such as 2h, by how it reaches the code.",
)
@workspace_option
@json_option
@limit_option(10)
def command(
    target: str,
    environment: str | None,
    since: str | None,
    workspace_name: str | None,
    as_json: bool,
    limit: int,
) -> None:
    """Show all that decides how some code behaves in one environment.

    TARGET is a stack trace, a logged message, a route, a symbol, a service or a question.
    A TARGET of `-` is read from standard input.
    """
    from kg.render.explain import render_explanation

    workspace = open_workspace(workspace_name)
    found = workspace.explain(
        sys.stdin.read() if target == "-" else target, environment=environment, since=since, limit=limit
    )
    answer(workspace, found, as_json, render_explanation)
