"""A knowledge graph of code and its deployment, in Neo4j.

import kg

workspace = kg.ingest("app", "infra").workspace
print(kg.Workspace(workspace).show("PAYMENT_URL"))
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` would slow every command.
if TYPE_CHECKING:
    from typing import Any

    from graph_model.errors import (
        AmbiguousNameError,
        DatabaseError,
        KgError,
        NotIngestedError,
        UnknownNameError,
    )
    from kg.api.comparing import diff
    from kg.api.ingestion import build_graph, ingest
    from kg.api.publishing import publish
    from kg.api.publishing_many import publish_all
    from kg.api.workspace import Workspace

__all__ = [
    "AmbiguousNameError",
    "DatabaseError",
    "KgError",
    "NotIngestedError",
    "UnknownNameError",
    "Workspace",
    "build_graph",
    "diff",
    "ingest",
    "publish",
    "publish_all",
]

_MODULES = {
    "diff": "kg.api.comparing",
    "Workspace": "kg.api.workspace",
    "build_graph": "kg.api.ingestion",
    "ingest": "kg.api.ingestion",
    "publish": "kg.api.publishing",
    "publish_all": "kg.api.publishing_many",
}


def __getattr__(name: str) -> "Any":
    """Load each name at its first use, so that `kg --help` stays quick."""
    if name not in __all__:
        raise AttributeError(f"module 'kg' has no attribute {name!r}")
    import_module("kg.shadowing").refuse_shadowed_packages()
    return getattr(import_module(_MODULES.get(name, "graph_model.errors")), name)
