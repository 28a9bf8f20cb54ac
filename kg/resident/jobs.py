"""How a command that stays, such as a watch or the MCP server, has its work done."""

import pkgutil
from typing import Any

from kg.kept import Kept
from kg.resident import client


class Jobs:
    """Runs each job in a resident, or else in this process with its own `Kept`."""

    def __init__(self, kept: Kept, *, with_streams: bool = True) -> None:
        self._kept = kept
        self._with_streams = with_streams

    def run(self, lane: str, job: str, *arguments: object) -> Any:
        try:
            return client.call(lane, job, *arguments, with_streams=self._with_streams)
        except client.UnavailableError:
            pass
        return pkgutil.resolve_name(job)(self._kept, *arguments)
