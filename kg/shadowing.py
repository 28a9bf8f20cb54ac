"""kg's inner packages have common names, which a script's own folder can hide."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("ingest", "query", "infra_parsers", "cypher", "embedding", "graph_model")


@cache
def refuse_shadowed_packages() -> None:
    """Fail before the user's own `query.py` is run in place of kg's package."""
    home = Path(__file__).resolve().parent.parent
    for package in PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent != home / package:
            raise ImportError(
                f"{spec.origin} hides kg's own `{package}` package. Rename it, or run `python -P`, "
                "which keeps the script's folder off the import path. The `kg` command is not affected."
            )
