import shlex
import sys

import click

from graph_model.errors import KgError
from kg.options import json_option, open_workspace, print_json, workspace_option
from kg.render.plain import count
from kg.render.terminal import line


@click.command()
@click.argument("roots", nargs=-1, metavar="[ROOT]...")
@workspace_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask before removing a workspace.")
@json_option
def command(roots: tuple[str, ...], workspace_name: str | None, yes: bool, as_json: bool) -> None:
    """Drop roots from a workspace, or the whole workspace.

    ROOT is a folder or its repo name. Only the graph is changed; no file of yours is touched.
    The observations of a workspace are saved in a file that `kg observe` loads again.
    """
    workspace = open_workspace(workspace_name, waits=False)
    is_named = bool(roots or workspace_name)
    is_whole = not roots or set(workspace.repos_of(*roots)) == set(workspace.roots)
    observed = len(workspace.observations().observations) if is_whole else 0
    if not yes and sys.stdin.isatty() and (observed or not is_named):
        loss = f" with its {count(observed, 'observation')}, which no ingest can rebuild" * bool(observed)
        click.confirm(f"Remove the workspace {workspace.name}{loss}?", abort=True, err=True)
    elif not (yes or is_named):
        raise KgError(f"To remove the workspace {workspace.name}, name it with --workspace, or add --yes.")
    removed = workspace.remove(*roots)
    if as_json:
        print_json(removed)
    elif removed.remaining:
        line(f"Removed {', '.join(removed.roots)}. {removed.workspace} keeps {', '.join(removed.remaining)}.")
    else:
        line(f"Removed the workspace {removed.workspace}.")
        if removed.saved:
            line(f"After an ingest, `kg observe {shlex.quote(removed.saved)}` restores its observations.")
