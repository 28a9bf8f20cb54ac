import click

from kg.options import json_option, open_workspace, print_json, workspace_option
from kg.render.terminal import line, note, table


@click.command()
@click.option(
    "--env",
    "environment",
    metavar="NAME",
    help="The environment to draw. By default, the most production-like.",
)
@click.option("--open/--no-open", "opens", default=True, help="Whether to open a web browser.")
@workspace_option
@json_option
def command(environment: str | None, opens: bool, workspace_name: str | None, as_json: bool) -> None:
    """Open Neo4j Browser on the workspace's database."""
    import webbrowser

    from cypher.browser import link, write_style_sheet
    from query import environments

    workspace = open_workspace(workspace_name, waits=False)
    if environment:
        environments.chosen(workspace.store, environment)
    else:
        environment = next(
            (one.name for one in environments.environments(workspace.store) if one.services), None
        )
    url, sign_in = link(workspace.database.address, workspace.name, environment)
    style_sheet = write_style_sheet(workspace.name)
    parameter = f":param workspace => '{workspace.name}'"
    if as_json:
        print_json(
            {
                "url": url,
                "sign_in": sign_in,
                "style_sheet": str(style_sheet),
                "parameter": parameter,
                "environment": environment,
            }
        )
        return
    line(url)
    rows = [
        ("Sign in", sign_in),
        (
            "Draws",
            f"the services of {environment}; --env chooses another" if environment else "the top folders",
        ),
        ("Colours", f"drop {style_sheet} on the page, and import it"),
        ("Queries", f"run {parameter}, then paste any of `kg cypher --list`"),
    ]
    table(rows, indent=2)
    note(
        "Neo4j Browser asks third parties for a font and two scripts, one of them analytics. It works if "
        "they are blocked."
    )
    if opens:
        webbrowser.open(url)
