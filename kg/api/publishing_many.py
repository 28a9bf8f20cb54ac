"""Publishing a list of git URLs on Dask, whose workers clone and link. Retries and their order are Dask's."""

from __future__ import annotations

import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import msgspec

from cypher.connection import connect
from cypher.progress import Progress, silent
from cypher.schema import checked_workspace_name
from graph_model.errors import KgError
from graph_model.secrets import redact_text
from ingest.history import MAX_COMMITS
from kg.api.publishing import Published

if TYPE_CHECKING:
    from graph_model.remotes import Forge

_RETRIES = 2
_MOST_SECONDS = 2 * 3600
_CAUSE = re.compile(r"^(fatal|Error): ")
_USER = re.compile(r"(?<=://)[^/@\s]+@")


class Attempted(msgspec.Struct):
    url: str  # Without its credentials.
    published: Published | None = None
    error: str | None = None


def publish_all(
    urls: Iterable[str],
    *,
    workspace: str,
    scheduler: str | None = None,
    workers: int | None = None,
    forge: Forge | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Iterator[Attempted]:
    """Gives each outcome as it comes. A URL may end in `#BRANCH`.

    With no `scheduler`, a cluster of so many `workers` starts on this machine. Each worker finds the database
    and git's credentials in its own environment.
    """
    try:
        from distributed import Client, LocalCluster, as_completed
    except ImportError:
        raise KgError(
            "Publishing a list needs Dask. Run `pip install '.[dask]'` in a checkout of kg."
        ) from None

    checked_workspace_name(workspace)
    wanted = list(dict.fromkeys(urls))
    options = [f"--workspace={workspace}", *[f"--forge={forge}"] * bool(forge), *["--force"] * force]
    with ExitStack() as opened:
        if scheduler is None:
            connect(progress).close()  # A wrong address is reported once, and a local server starts once.
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
            )
            client = opened.enter_context(Client(opened.enter_context(cluster)))
        else:
            try:
                client = opened.enter_context(Client(scheduler))
            except (OSError, ValueError) as error:
                raise KgError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from None
        futures = {
            client.submit(clone_and_publish, url, options, pure=False, retries=_RETRIES, priority=-at): url
            for at, url in enumerate(wanted)
        }
        for done, future in enumerate(as_completed(futures), 1):
            url, failure = _USER.sub("", futures[future]), future.exception()
            progress("Publishing", done, len(futures))
            if failure is None:
                yield Attempted(url, msgspec.json.decode(future.result(), type=Published))
            else:
                yield Attempted(url, error=_reason(failure))


def clone_and_publish(url: str, options: list[str]) -> str:
    """A worker's task, which gives a Published as JSON.

    The command runs in a process of its own, which may start parsers, and gives its memory back when it ends.
    """
    address, _, branch = url.partition("#")
    with tempfile.TemporaryDirectory(prefix="kg-") as scratch:
        clone = ["git", "-c", "protocol.ext.allow=never", "clone", "--quiet", f"--depth={MAX_COMMITS}"]
        _run("git cannot clone it", [*clone, *[f"--branch={branch}"] * bool(branch), "--", address, scratch])
        return _run(
            "kg cannot publish it", [sys.executable, "-P", "-m", "kg", "publish", scratch, "--json", *options]
        )


def _run(failure: str, command: list[str]) -> str:
    try:
        done = subprocess.run(
            command,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_MOST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise KgError(f"{failure} within {_MOST_SECONDS // 3600} hours.") from None
    if done.returncode:
        lines = done.stderr.splitlines() or [f"it ended with code {done.returncode}"]
        cause = next((line for line in lines if _CAUSE.match(line)), lines[-1])
        raise KgError(f"{failure}: {_USER.sub('', _CAUSE.sub('', cause))}")
    return done.stdout


def _reason(error: BaseException) -> str:
    text = redact_text(_USER.sub("", str(error)))
    return text if isinstance(error, KgError) else f"{type(error).__name__}: {text}"
