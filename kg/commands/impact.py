from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graph_model.errors import NotIngestedError
from kg.options import answer, json_option, limit_for, limit_option, open_workspace, workspace_option
from kg.render.terminal import warn

if TYPE_CHECKING:
    from kg.api.workspace import Workspace
    from query.impact.answer import Impact


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--diff",
    metavar="REV",
    help="The edits from this revision to the working tree; `main...` for a branch's own.",
)
@click.option("--env", "environment", metavar="NAME", help="One environment. By default, all of them.")
@click.option(
    "--depth", type=click.IntRange(min=0), default=0, metavar="N", help="Steps to follow; 0 for no bound."
)
@click.option("--paths", is_flag=True, help="Show how each item is reached.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "commands", "tests", "html"]),
    default="text",
    help="`markdown` is for a pull request, `commands` run the tests, and `tests` lists their files.",
)
@workspace_option
@json_option
@limit_option(15)
def command(
    names: tuple[str, ...],
    diff: str | None,
    environment: str | None,
    depth: int,
    paths: bool,
    form: str,
    workspace_name: str | None,
    as_json: bool,
    limit: int,
) -> None:
    """Show what a change reaches, and the tests to run.

    NAME is a symbol, a file, PATH:LINE, a variable, a flag, a route, a topic, a table, a package, a service
    or a Terraform address. With neither NAME nor --diff, the uncommitted edits are meant.
    """
    from kg.render import impact, tests
    from kg.render.impact_markdown import render_markdown

    if as_json and form != "text":
        raise click.UsageError("Give either --json or --format.")
    workspace = open_workspace(workspace_name)
    if not names and workspace_name is None:
        _require_own_edits(workspace, is_bare=diff is None)
    since = diff or (None if names else "HEAD")
    ask = partial(workspace.impact, *names, diff=since, depth=depth, limit=limit_for(form, limit))
    found = ask(environment=environment)
    renderers: dict[str, Callable[[Any], None]] = {
        "text": partial(impact.render_impact, paths=paths, is_listed=not limit),
        "markdown": render_markdown,
        "commands": lambda found: tests.render_commands(found, roots=workspace.roots),
        "tests": lambda found: tests.render_tests(found, roots=workspace.roots),
        "html": partial(_draw, workspace, ask, environment),
    }
    answer(workspace, found, as_json, renderers[form])
    for sentence in impact.doubts(found) if form in ("commands", "tests") else ():
        warn(sentence)


def _draw(workspace: "Workspace", ask: Callable[..., "Impact"], chosen: str | None, found: "Impact") -> None:
    """Each environment gets an answer of its own, since an answer lists once what several have."""
    from kg.render.pictures.impact import ALL, holders, impact_page
    from kg.render.pictures.page import print_page
    from query.environments import rank
    from query.service_map import homes_of

    reached = sorted({name for service in found.services for name in service.environments}, key=rank)
    answers = {chosen or "": found}
    if len(reached) > 1:
        answers = {ALL: found} | {name: ask(environment=name) for name in reached}
    print_page(impact_page(answers, homes_of(workspace.store, holders(answers.values()))))


def _require_own_edits(workspace: "Workspace", is_bare: bool) -> None:
    """The edits of whichever workspace was ingested last are not those that the user means."""
    from ingest.scan.git import is_in_worktree, top_of

    here, roots = Path.cwd(), workspace.roots.values()
    repository = top_of(here)
    is_inside = any(map(here.is_relative_to, roots)) and not is_in_worktree(here)
    if is_inside or (repository and repository in map(top_of, roots)):
        return
    # A job that checks several repositories out may give --diff from the folder that holds them.
    if is_bare or (repository and not any(root.is_relative_to(here) for root in roots)):
        raise NotIngestedError(
            f"{here} is in no workspace, so kg cannot tell what its edits reach. Run `kg ingest` here, "
            f"or add `--workspace {workspace.name}` for the edits of that one."
        )
