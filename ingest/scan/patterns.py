"""The patterns of `include` and `exclude` in kg.toml."""

import re

from graph_model.errors import KgError
from ingest.scan.ignores import compiled


class Patterns:
    """They are written as in .gitignore."""

    def __init__(self, lines: list[str]) -> None:
        # A backslash before a letter escapes nothing: it is a path as Windows writes it.
        lines = [re.sub(r"\\(?=\w)", "/", line) for line in lines]
        self._names = {name for line in lines for name in line.split("/")}
        try:
            self._spec = compiled(lines) if lines else None
        except ValueError as error:
            raise KgError(f"[scan] in the configuration has a wrong pattern: {error}.") from None

    def name(self, folder_name: str) -> bool:
        """Whether one of them spells out this name."""
        return folder_name in self._names

    def __bool__(self) -> bool:
        return self._spec is not None

    def __contains__(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(path)
