"""Each module here holds one click `command`, which is loaded when it is named."""

import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from graph_model.errors import INTERRUPTED, KgError
from kg.kept import Kept
from kg.render.plain import printable
from kg.resident.slots import SWITCH


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"kg.commands.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        ctx.obj = kept = ctx.obj or ctx.with_resource(Kept())
        try:
            return super().invoke(ctx)
        except KgError as error:
            kept.note_failure(error)
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="kg", prog_name="kg")
@click.option(
    "--no-resident", is_flag=True, help=f"Do all the work in this process and keep none, as {SWITCH}=1 does."
)
def cli(no_resident: bool) -> None:
    """Ask questions across code and its deployment. Start with `kg ingest PATH`."""
    if no_resident:
        os.environ[SWITCH] = "1"


def run(kept: Kept | None, arguments: list[str]) -> int:
    """Run one command line, and give its exit code. With no `kept`, it closes what it opens."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not lose the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli.main(arguments, prog_name="kg", obj=kept)
    except SystemExit as end:
        return int(end.code or 0)
