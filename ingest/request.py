"""What an update is asked to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cypher.store import Origin
from ingest.search import index as search_index


class Request(NamedTuple):
    roots: Sequence[Path] = ()  # To add, if the workspace lacks them.
    config: Path | None = None
    forget_config: bool = False
    rebuild: bool = False  # Trust neither the cache nor the stored digests.
    search: search_index.Options = search_index.Options()
    untrusted: bool | None = None  # None keeps what the workspace remembers.
    origin: Origin | None = None  # What a new workspace of a worktree starts from.
