from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from kg.commands.check import FAILED
from kg.options import json_option, limit_option, print_json
from kg.render.plain import naming_repos
from kg.render.progress import Notes
from kg.render.terminal import note

if TYPE_CHECKING:
    from kg.kept import Kept
    from query.diff.answer import Level


@click.command()
@click.argument("revisions", default="HEAD", metavar="[REV | A..B | A...B]")
@click.option(
    "--repo",
    "repos",
    multiple=True,
    metavar="NAME",
    help="The root whose revisions are meant. By default, the current folder's. May be repeated.",
)
@click.option(
    "--root",
    "paths",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="PATH",
    help="Read these folders in place of a workspace's, with no database. May be repeated.",
)
@click.option("--untrusted", is_flag=True, help="Read nothing from outside the roots, and download nothing.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note", "never"]),
    default="error",
    help=f"Exit with status {FAILED} on a break of this level or worse.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "sarif", "tests", "commands", "html"]),
    default="text",
    help="`markdown` is for a pull request, `tests` and `commands` for a test runner; `html` draws it.",
)
@click.option("--sarif", is_flag=True, help="The same as --format sarif.")
@click.option(
    "--workspace",
    "-w",
    "workspace_name",
    metavar="NAME",
    help="The workspace. By default the one that holds the current folder, else its git repository alone.",
)
@json_option
@limit_option(0)
@click.pass_obj
def command(
    kept: "Kept",
    revisions: str,
    repos: tuple[str, ...],
    paths: tuple[Path, ...],
    untrusted: bool,
    fail_on: "Level | Literal['note', 'never']",
    form: str,
    sarif: bool,
    workspace_name: str | None,
    as_json: bool,
    limit: int,
) -> None:
    """Show what a change breaks, what it changes in each environment, and the tests to run.

    REV is compared with the working tree, and is HEAD by default. A..B compares two revisions, and A...B
    starts where B left A. It needs no ingest, and changes neither the files nor the stored graph.
    """
    from kg.api import comparing
    from kg.render.diff import render_diff
    from kg.render.diff_markdown import render_markdown
    from kg.render.pictures.diff import diff_page
    from kg.render.pictures.page import print_page
    from kg.render.sarif import diff_to_sarif
    from kg.render.tests import render_commands, render_tests
    from kg.render.unseen import warn_unseen

    form = "sarif" if sarif and form == "text" else form
    if (as_json and form != "text") or (sarif and form != "sarif"):
        raise click.UsageError("Give only one of --json, --sarif and --format.")
    if paths and workspace_name:
        raise click.UsageError("Give either --root or --workspace.")
    progress = Notes(quiet_seconds=3)
    name = workspace_name or (None if paths else kept.name_of_workspace_here(progress))
    if name:
        workspace = kept.workspace(name, progress)
        if workspace_name is None:
            note(f"Workspace: {name}")
        roots, ask = workspace.roots_here, partial(workspace.diff, revisions)
    else:
        roots = comparing.roots_at(paths)
        ask = partial(
            comparing.diff, *roots.values(), revisions=revisions, progress=progress, state=kept.loose_state
        )
    answer = ask(repos=repos, untrusted=untrusted, limit=limit)
    with naming_repos(roots, workspace.links_of_absent if name else None):
        if as_json or form == "sarif":
            print_json(answer if as_json else diff_to_sarif(answer, roots))
        elif form in ("tests", "commands"):
            (render_tests if form == "tests" else render_commands)(answer, roots)
            warn_unseen(answer.unseen)
        elif form == "html":
            print_page(diff_page(answer))
        else:
            (render_markdown if form == "markdown" else render_diff)(answer)
    if fail_on != "never" and answer.fails("error" if fail_on == "error" else "warning"):
        raise SystemExit(FAILED)
