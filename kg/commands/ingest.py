import gc
import time
from typing import Any

import click

from graph_model.errors import KgError
from kg.options import json_option, limit_option, print_json
from kg.render.plain import count
from kg.render.progress import progress_bar
from kg.render.terminal import line, note, warn


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@click.option(
    "--workspace",
    "-w",
    metavar="NAME",
    help="The workspace. By default one that has a PATH as a root, else a new one named after the first.",
)
@click.option("--config", metavar="FILE", help="Read this in place of kg.toml, now and in later runs.")
@click.option("--forget-config", is_flag=True, help="Go back to the first root's kg.toml.")
@click.option("--watch", is_flag=True, help="Then follow edits until interrupted.")
@click.option("--verify", is_flag=True, help="Then compare the stored graph with a clean build.")
@click.option("--rebuild", is_flag=True, help="Parse and write everything again.")
@click.option("--model", metavar="NAME", help="The embedding model; `words` is the built-in one.")
@click.option("--retrain", is_flag=True, help="Learn the workspace's word vectors again.")
@json_option
@limit_option(3)
def command(
    paths: tuple[str, ...], watch: bool, verify: bool, as_json: bool, limit: int, **options: Any
) -> None:
    """Build or refresh the graph of code and infrastructure folders.

    With no PATH, refresh the workspace that holds the current folder, or else ingest that folder.
    """
    import msgspec

    import kg
    from kg.render.status import render_ingested, render_verified

    if not (watch or verify):
        gc.disable()  # The process ends with the ingest, so a search of its graph for garbage is wasted.
    verified = None
    with progress_bar() as progress:
        ingested = kg.ingest(*paths, limit=limit, progress=progress, **options)
        if verify:
            with kg.Workspace(ingested.workspace, progress=progress) as workspace:
                verified = workspace.verify(limit=limit)
    if as_json:
        print_json(msgspec.structs.asdict(ingested) | {"verified": verified})
    else:
        render_ingested(ingested)
        if verified:
            render_verified(verified)
    if verified and not verified.equal:
        raise KgError(
            "The stored graph differs from a clean build. "
            f"`kg ingest --workspace {ingested.workspace} --rebuild` writes it again."
        )
    if watch:
        _watch(ingested.workspace, as_json)


def _watch(name: str, as_json: bool) -> None:
    import kg

    note("Watching for edits. Ctrl-C stops it.")
    with kg.Workspace(name) as workspace:
        for update in workspace.watch():
            if isinstance(update, KgError):
                warn(str(update))
            elif as_json:
                print_json(update)
            else:
                line(
                    f"{time.strftime('%X')}  Updated in {update.seconds:.1f} s, parsing "
                    f"{count(update.parsed, 'file')}."
                )
