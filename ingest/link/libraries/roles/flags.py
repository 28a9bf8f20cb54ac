"""The role of a feature flag's SDK."""

from typing import ClassVar

from ingest.link.libraries.row import Argument, Row


class ChecksFlag(Row, frozen=True):
    role: ClassVar[str] = "checks_flag"

    key: Argument = 0
    negated: bool = False  # It is true when the flag is off.
