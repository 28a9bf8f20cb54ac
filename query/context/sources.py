"""The source of the nodes in a bundle."""

import textwrap
from collections.abc import Collection

from cypher.store import Store
from query.search.pool import Candidate
from query.source_lines import SourceLines


class Sources:
    def __init__(self, store: Store, nodes: Collection[Candidate]) -> None:
        self._lines = SourceLines(store, ((node.repo, node.path) for node in nodes if node.has_source))

    def text(self, node: Candidate) -> str | None:
        """None when its file has changed or is not on this machine."""
        lines = self._lines.of(node.repo, node.path)
        if lines is None:
            return None
        return textwrap.dedent("\n".join(lines[node.first_line - 1 : node.end_line])).strip("\n")
