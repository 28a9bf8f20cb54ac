import gc
import time
from typing import TYPE_CHECKING, Any

import click

from graph_model.errors import KgError
from kg.kept import Kept
from kg.options import json_option, limit_option, print_json
from kg.render.plain import count
from kg.render.progress import progress_bar
from kg.render.terminal import line, note, warn

if TYPE_CHECKING:
    from kg.api.ingestion import Ingested, OutsideLink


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
@click.option(
    "--untrusted/--trusted",
    default=None,
    help="Whether to bar links out of the roots and downloads, whatever kg.toml says. It is remembered.",
)
@click.option("--watch", is_flag=True, help="Then follow edits until interrupted.")
@click.option("--verify", is_flag=True, help="Then compare the stored graph with a clean build.")
@click.option("--rebuild", is_flag=True, help="Parse and write everything again.")
@click.option("--model", metavar="NAME", help="The embedding model; `words` is the built-in one.")
@click.option("--retrain", is_flag=True, help="Learn the workspace's word vectors again.")
@json_option
@limit_option(3)
@click.pass_obj
def command(kept: Kept, /, watch: bool, **options: Any) -> None:
    """Build or refresh the graph of code and infrastructure folders.

    With no PATH, refresh the workspace that holds the current folder, or else ingest that folder.
    After a root has moved, give its new PATH with --workspace.
    """
    if not watch:
        if not options["verify"]:
            gc.disable()  # The process ends with the ingest, or as a resident collects at its next pause.
        ingest_once(kept, options)
        return
    from kg.following import describe, edits_of
    from kg.resident.jobs import Jobs
    from kg.resident.slots import UPDATES

    jobs = Jobs(kept)
    name, reach = jobs.run(UPDATES, f"{__name__}:ingest_once", options)
    with edits_of(jobs, describe(jobs, UPDATES, name)) as edits:
        note("Watching for edits. Ctrl-C stops it.")
        for _ in edits:
            try:
                reach = jobs.run(
                    UPDATES, f"{__name__}:refresh", name, reach, options["as_json"], options["limit"]
                )
            except KgError as error:
                warn(str(error))


def ingest_once(kept: Kept, options: dict[str, Any]) -> tuple[str, str]:
    """Prints the report, and gives the workspace's name and its reach."""
    import msgspec

    from kg.api.ingestion import checked_request
    from kg.render.status import render_ingested, render_verified

    wanted = dict(options)
    name, verify, as_json, limit = map(wanted.pop, ("workspace", "verify", "as_json", "limit"))
    with progress_bar() as progress:
        ingested = kept.ingest(checked_request(**wanted), name, progress, limit)
        verified = kept.workspace(ingested.workspace, progress).verify(limit=limit) if verify else None
    if as_json:
        print_json(msgspec.structs.asdict(ingested) | {"verified": verified})
    else:
        render_ingested(ingested)
        if verified:
            render_verified(verified)
    _report_reach(ingested, limit)
    if verified and not verified.equal:
        raise KgError(
            "The stored graph differs from a clean build. "
            f"`kg ingest --workspace {ingested.workspace} --rebuild` writes it again."
        )
    return ingested.workspace, _reach(ingested)


def refresh(kept: Kept, name: str, last_reach: str, as_json: bool, limit: int) -> str:
    """One update of a watch, which speaks of its reach only when that has changed."""
    update = kept.workspace(name).refresh()
    if not update.changed:
        return last_reach
    if _reach(update) != last_reach:
        _report_reach(update, limit)
    if as_json:
        print_json(update)
    else:
        parsed = count(update.parsed, "file")
        line(f"{time.strftime('%X')}  Updated in {update.seconds:.1f} s, parsing {parsed}.")
    return _reach(update)


def _reach(ingested: "Ingested") -> str:
    """What it read beyond its roots."""
    return repr((ingested.outside, ingested.may_download))


def _report_reach(ingested: "Ingested", limit: int) -> None:
    for root in (root for root in ingested.roots if root.repo in ingested.moved):
        note(f"The root {root.repo} has moved from {ingested.moved[root.repo]} to {root.folder}.")
    if ingested.origin:
        note(
            f"This worktree now has the workspace {ingested.workspace}, which started from {ingested.origin}."
        )
    for name, saved in ingested.dropped.items():
        kept = f" Its observations are in {saved}." if saved else ""
        note(f"Removed the workspace {name}, whose worktree is gone.{kept}")
    if ingested.untrusted:
        note("The workspace is untrusted: nothing outside its roots is read. --trusted lifts that.")
    _report_outside(ingested.outside, limit)
    if ingested.may_download:
        warn(
            "`fetch` under [render] lets charts and overlays download what they name. --untrusted bars that."
        )


def _report_outside(links: "list[OutsideLink]", limit: int) -> None:
    shown = links[: limit or None]
    for link in shown:
        warn(f"{link.target} is outside the roots, and was read as {link.repo}/{link.path}.")
    if links:
        rest = len(links) - len(shown)
        note(
            f"{count(rest, 'more link')} led outside; --limit 0 names all. " * bool(rest)
            + "--untrusted bars that."
        )
