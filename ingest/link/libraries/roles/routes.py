"""The roles by which a web framework is told its routes."""

from typing import ClassVar

from ingest.link.libraries.row import Argument, Row


class Serves(Row, frozen=True):
    role: ClassVar[str] = "serves"

    path: Argument | None = 0
    handler: Argument | None = -1
