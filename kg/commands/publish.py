import gc
from typing import IO, Any

import click

from graph_model.errors import KgError
from kg.options import json_option, print_json
from kg.render.plain import count
from kg.render.progress import progress_bar


@click.command()
@click.argument("path", required=False, type=click.Path(readable=False))
@click.option("--workspace", "-w", required=True, metavar="NAME", help="The workspace that all publish to.")
@click.option(
    "--list",
    "listed",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    metavar="FILE",
    help="Clone and publish each git URL in this file, on Dask.",
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="For --list. By default, a cluster starts on this machine."
)
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="The size of that cluster.")
@click.option(
    "--forge",
    type=click.Choice(["github", "gitlab"]),
    help="How answers link to its lines. By default the name of the remote's host tells.",
)
@click.option("--force", is_flag=True, help="Publish even if a newer commit is published.")
@json_option
def command(
    path: str | None,
    listed: IO[str] | None,
    scheduler: str | None,
    workers: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Publish one repository to a graph that many share.

    It is linked alone, and joined with what the others have published. PATH is by default the
    repository of the current folder.
    """
    if listed and path:
        raise click.UsageError("Give either PATH or --list.")
    if (scheduler or workers) and not listed:
        raise click.UsageError("--scheduler and --workers go with --list.")
    if listed:
        _publish_all(listed, as_json, scheduler=scheduler, workers=workers, **options)
        return
    from pathlib import Path

    from ingest.scan.git import top_of
    from kg.api.publishing import publish
    from kg.render.published import render_published

    gc.disable()  # The process ends with it.
    with progress_bar() as progress:
        published = publish(path or top_of(Path.cwd()) or ".", progress=progress, **options)
    (print_json if as_json else render_published)(published)


def _publish_all(listed: IO[str], as_json: bool, **options: Any) -> None:
    from kg.api.publishing_many import publish_all
    from kg.render.published import render_attempted

    urls = [line.split()[0] for line in listed if line.strip() and not line.lstrip().startswith("#")]
    if not urls:
        raise KgError(f"{listed.name} lists no repository. Give one git URL on each line.")
    outcomes = []
    for outcome in publish_all(urls, **options):
        outcomes.append(outcome)
        render_attempted(outcome, len(outcomes), len(set(urls)), err=as_json)
    if as_json:
        print_json({"workspace": options["workspace"], "repositories": outcomes})
    if failed := [outcome for outcome in outcomes if outcome.error]:
        raise KgError(f"{count(len(failed), 'repository', 'repositories')} of {len(outcomes):,} failed.")
