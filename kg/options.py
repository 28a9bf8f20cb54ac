"""What the commands share: their options, opening a workspace and printing an answer.

@click.command()
@workspace_option
@json_option
@limit_option(20)
def command(workspace_name: str | None, as_json: bool, limit: int) -> None:
    workspace = open_workspace(workspace_name)
    answer(workspace, workspace.topic(limit=limit), as_json, render_topic)
"""

import json
from collections.abc import Callable
from itertools import starmap
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kg.render.links import with_urls
from kg.render.plain import count, listed, location, naming_repos
from kg.render.progress import Notes
from kg.render.terminal import note, warn

if TYPE_CHECKING:
    from cypher.store import WorkspaceRecord
    from kg.api.workspace import Workspace

Command = TypeVar("Command", bound=Callable[..., Any])
Result = TypeVar("Result")

BEHIND = "A watch is still storing recent edits, so this may be out of date. Ask again in a moment."

workspace_option = click.option(
    "--workspace",
    "-w",
    "workspace_name",
    metavar="NAME",
    help="The workspace. By default the one that holds the current folder, else the last ingested.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def limit_option(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--limit",
        type=click.IntRange(min=0),
        default=default,
        metavar="N",
        help="The most to list; 0 for all.",
    )


def limit_for(form: str, limit: int) -> int:
    """A picture folds what does not fit, so only a limit that the user gave applies to it."""
    source = click.get_current_context().get_parameter_source("limit")
    return 0 if form == "html" and source is click.core.ParameterSource.DEFAULT else limit


def open_workspace(name: str | None, *, waits: bool = True) -> "Workspace":
    """The workspace, which is named when the user did not. It `waits` for a watch to store recent edits."""
    from cypher.watches import wait_for_watch

    workspace: Workspace = click.get_current_context().obj.workspace(name, Notes())
    if name is None:
        note(f"Workspace: {workspace.name}")
    if waits and not wait_for_watch(workspace.store):
        warn(BEHIND)
    return workspace


def print_json(result: object) -> None:
    import msgspec

    # json escapes every control character, which a terminal might otherwise obey.
    click.echo(json.dumps(msgspec.to_builtins(result, enc_hook=str)))


def answer(workspace: "Workspace", result: Result, as_json: bool, render: Callable[[Result], None]) -> None:
    """Print a result, and warn when the graph is unfinished or older than a file that the result names."""
    with workspace.store.snapshot():
        links = {repo: one.links for repo, one in workspace.published.items()}
        with naming_repos(workspace.store.roots(), workspace.links_of_absent if links else None):
            if as_json:
                print_json(with_urls(result, links) if links else result)
            else:
                render(result)
            for warning in staleness_warnings(workspace, result):
                warn(warning)


def staleness_warnings(workspace: "Workspace", result: object) -> list[str]:
    from query.freshness import remedy, staleness

    if (record := workspace.store.record()) and record.published:
        return _publishing_warnings(workspace, record)
    finished, absent, changed = staleness(workspace.store, result)
    warnings = []
    advice = remedy(workspace.store) if changed or not finished else ""
    if not finished:
        warnings.append(f"An update is running or was cut short, so this may be incomplete. {advice}")
    if absent:
        warnings.append(
            f"{absent[0]} is not on this machine, so kg cannot tell whether its files have changed."
        )
    if changed:
        named = ", ".join(starmap(location, changed[:3])) + (", ..." if len(changed) > 3 else "")
        warnings.append(
            f"{count(len(changed), 'file')} in this answer changed since the ingest ({named}). {advice}"
        )
    return warnings


def _publishing_warnings(workspace: "Workspace", record: "WorkspaceRecord") -> list[str]:
    from graph_model.published import PENDING_NOTE

    if not record.finished:
        pending = listed(json.loads(workspace.store.note(PENDING_NOTE) or "[]")) or "a repository"
        return [
            f"A job is writing {pending}, or was cut short at that, so this may be incomplete. "
            "The next `kg publish` finishes what one has left."
        ]
    opened = workspace.opened_as
    if opened and (opened.ingested_at, opened.finished) != (record.ingested_at, True):
        return ["A repository was published while this was answered, so it may be incomplete. Ask again."]
    return []
