from pathlib import Path

import click

from kg.kept import Kept
from kg.options import workspace_option
from kg.render.terminal import note


@click.command()
@click.option(
    "--http",
    "port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="Serve at http://127.0.0.1:PORT/mcp.",
)
@click.option("--watch/--no-watch", default=True, help="Whether to ingest edits while it runs.")
@workspace_option
@click.pass_obj
def command(kept: Kept, port: int | None, watch: bool, workspace_name: str | None) -> None:
    """Serve the workspace to a coding agent, over standard input and output."""
    from ingest.scan.git import is_in_worktree
    from kg.following import describe
    from kg.mcp_server import build_server, kept_ready
    from kg.resident.jobs import Jobs
    from kg.resident.slots import QUESTIONS, UPDATES

    if watch and workspace_name is None and is_in_worktree(Path.cwd()):
        Jobs(kept).run(UPDATES, "kg.following:ingest_worktree")
    workspace = describe(Jobs(kept), QUESTIONS, workspace_name)
    if workspace_name is None:
        note(f"Workspace: {workspace.name}")
    jobs = Jobs(kept, with_streams=False)  # From here on they carry the protocol.
    failures: list[str] = []
    server = build_server(jobs, workspace.name, failures)
    click.echo(f"Serving {workspace.name}.", err=True)
    with kept_ready(jobs, workspace, watch, failures):
        if port is None:
            server.run("stdio")
        else:
            server.run("streamable-http", host="127.0.0.1", port=port)
