import click

from kg.options import json_option, print_json
from kg.render.plain import count
from kg.render.terminal import line, table


@click.group()
def command() -> None:
    """See or stop the processes that stay between commands to make them quick."""


@command.command()
@json_option
def status(as_json: bool) -> None:
    """List the resident processes, and say where their log is."""
    from kg.resident import registry

    residents, log = registry.running(), str(registry.log_file())
    if as_json:
        print_json({"residents": residents, "log": log})
        return
    if not residents:
        line("No resident process is running.")
    table(
        (
            (resident.pid, resident.lane, f"{resident.megabytes:,} MB", ", ".join(resident.workspaces))
            for resident in residents
        ),
        ("pid", "serves", "memory", "workspaces"),
    )
    line(f"The log is {log}.")


@command.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop them. The next command starts one again."""
    from kg.resident import registry

    stopped = registry.stop()
    if as_json:
        print_json({"stopped": stopped})
    else:
        line(f"Stopped {count(stopped, 'resident process', 'resident processes')}.")
