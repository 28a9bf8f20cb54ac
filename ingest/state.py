"""What one update of a workspace leaves in memory for the next. Losing it costs time and nothing else."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ingest.assemble import Assembled
    from ingest.extract import Encoded
    from ingest.extract.mentions import Mentions
    from ingest.extract.workers import Worker
    from ingest.link.linker import Linker
    from ingest.write.stored import Stored


class State:
    """Each stage has a field, and checks what it finds there against its inputs of today."""

    def __init__(self) -> None:
        self.lock = threading.Lock()  # Held for the whole of an update.
        self.idle_workers: list[Worker] = []
        self.clear()

    def clear(self) -> None:
        self.extracted: dict[str, tuple[str, Encoded]] = {}  # By file, each with its stamp.
        self.mentions: dict[str, tuple[str, Mentions | None]] = {}
        self.assembled: Assembled | None = None
        self.history: dict[str, tuple[str, list[list[str]]]] = {}  # By repo, each with its last commit.
        self.linker: Linker | None = None
        self.stored: Stored | None = None

    @contextmanager
    def cleared_on_failure(self) -> Iterator[None]:
        """A stage that is cut short may leave its field half changed, or ahead of the next stage's."""
        try:
            yield
        except BaseException:
            self.clear()
            raise
