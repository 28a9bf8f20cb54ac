"""What a root that is a subfolder of its repository takes from the top of that repository."""

import os
from collections.abc import Iterable
from pathlib import Path

from graph_model.content import text_of
from graph_model.tree import CODEOWNERS_PATHS, Enclosing
from ingest.scan.git import top_of

_LARGEST = 3_000_000  # GitHub takes no rule from a larger file.


def enclosing_of(root: Path, roots: Iterable[Path], untrusted: bool) -> Enclosing | None:
    """None for a root that is the top, and where the top has no CODEOWNERS file that may be read."""
    top = top_of(root)
    if top is None or top == root or (untrusted and top not in roots):
        return None
    texts = {}
    for path in CODEOWNERS_PATHS:
        file = top / path
        if os.path.isfile(file) and os.access(file, os.R_OK) and file.resolve() == file:  # noqa: PTH113
            texts[path] = text_of(file.read_bytes()) if file.stat().st_size < _LARGEST else ""
    return Enclosing(root.relative_to(top).as_posix(), texts) if texts else None
