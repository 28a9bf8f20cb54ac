import shlex
import sys
from typing import TYPE_CHECKING

import click

from kg.options import answer, json_option, open_workspace, workspace_option
from kg.render.terminal import line, note, table

if TYPE_CHECKING:
    from kg.api.observations import AllObserved


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--env", "environment", metavar="NAME", help="The environment that was observed.")
@click.option(
    "--remove", multiple=True, metavar="ID", help="Remove the observation with this id or file name."
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask before removing an observation.")
@workspace_option
@json_option
def command(
    files: tuple[str, ...],
    environment: str | None,
    remove: tuple[str, ...],
    yes: bool,
    workspace_name: str | None,
    as_json: bool,
) -> None:
    """Add traces, coverage or a snapshot of a live system. With no FILE, list what was added."""
    workspace = open_workspace(workspace_name, waits=False)
    if remove and not yes and sys.stdin.isatty():
        click.confirm(f"Remove {', '.join(remove)}, which no ingest can rebuild?", abort=True, err=True)
    observed = workspace.forget(*remove) if remove else workspace.observations()
    if saved := observed.saved:
        note(f"`kg observe {shlex.quote(saved)}` restores what was removed.")
    if files:
        observed = workspace.observe(*files, environment=environment)
        observed.saved = saved
    answer(workspace, observed, as_json, _render)


def _render(found: "AllObserved") -> None:
    if not found.observations:
        line("No observations.")
    rows = (
        (
            one.id,
            one.kind,
            one.environment,
            one.time,
            one.source,
            ", ".join(f"{name}: {count:,}" for name, count in one.holds.items())
            or "nothing that is in the graph",
        )
        for one in found.observations
    )
    table(rows, ("id", "kind", "environment", "time", "file", "holds"))
