from dataclasses import dataclass

import click

from kg.options import json_option, limit_option, print_json
from kg.render.progress import progress_bar
from kg.render.terminal import cut, line, note, table


@dataclass
class ServerStatus:
    state: str  # `running`, `starting` or `stopped`.
    version: str
    uri: str | None
    browser: str | None
    username: str
    password_file: str
    folder: str
    pid: int | None
    configured_uri: str | None  # The server that commands use instead, when NEO4J_URI names one.


@click.group()
def command() -> None:
    """Manage the local Neo4j, which other commands start when they need it."""


@command.command()
@json_option
def start(as_json: bool) -> None:
    """Start the local server, and install it if this is the first time."""
    from cypher.local.server import LocalServer

    with progress_bar() as progress:
        LocalServer().start(progress)
    _print_status(as_json)


@command.command()
@json_option
def stop(as_json: bool) -> None:
    """Stop the local server and kg's resident processes. The data stays."""
    from cypher.local.server import LocalServer
    from kg.resident import registry

    registry.stop()
    stopped = LocalServer().stop()
    if as_json:
        print_json({"stopped": stopped})
    else:
        line("Stopped the local Neo4j." if stopped else "The local Neo4j was not running.")


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the local server runs, and how to sign in to it."""
    _print_status(as_json)


@command.command()
@json_option
@limit_option(50)
def logs(as_json: bool, limit: int) -> None:
    """Print the end of the local server's log."""
    from cypher.local.server import LocalServer

    lines = LocalServer().log().splitlines()
    shown = lines[-limit:]
    if as_json:
        print_json({"lines": shown, "truncated": len(shown) < len(lines)})
        return
    if not lines:
        note("The local Neo4j has logged nothing.")
    cut(len(shown), len(lines))
    for text in shown:
        line(text)


def _status() -> ServerStatus:
    from cypher.address import LOCAL_USERNAME, configured_address
    from cypher.local.server import LocalServer

    server = LocalServer()
    running = server.running()
    configured = configured_address()
    return ServerStatus(
        state="stopped" if running is None else "running" if running.ready else "starting",
        version=(running or server.release).version,
        uri=running.uri if running else None,
        browser=running.browser_url if running else None,
        username=LOCAL_USERNAME,
        password_file=str(server.password_file),
        folder=str(server.home),
        pid=running.pid if running else None,
        configured_uri=configured.uri if configured else None,
    )


def _print_status(as_json: bool) -> None:
    found = _status()
    if as_json:
        print_json(found)
        return
    line(f"The local Neo4j {found.version} is {found.state}.")
    rows = [("Folder", found.folder)]
    if found.uri and found.browser:
        sign_in = f"as {found.username}, with the password in {found.password_file}"
        rows += [("Address", found.uri), ("Browser", found.browser), ("Sign in", sign_in)]
    table(rows, indent=2)
    if found.configured_uri:
        note(f"NEO4J_URI is set, so commands use {found.configured_uri} instead.")
