"""The `kg` command. Each module of kg.commands holds one click `command`, loaded when it is named."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from graph_model.errors import KgError
from kg import commands
from kg.render.plain import printable

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"kg.commands.{cmd_name}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KgError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="kg", prog_name="kg")
def cli() -> None:
    """Ask questions across code and its deployment. Start with `kg ingest PATH`."""


def main() -> None:
    codes: list[int] = []
    atexit.register(_end_at_once, codes)  # First, so that it runs after the other handlers.
    # numpy's idle threads would spin for 2**26 cycles or more, on the cores that Neo4j needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not lose the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="kg")
    except SystemExit as end:
        if isinstance(end.code, int):
            codes.append(end.code)
        raise


def _end_at_once(codes: list[int]) -> None:
    """Python would take its modules apart object by object, which is a tenth of a short command."""
    with suppress(OSError, ValueError):  # It reports output that cannot be written by itself.
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        if codes:
            os._exit(codes[0])
