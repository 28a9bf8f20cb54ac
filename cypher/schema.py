"""The indexes and constraints that all workspaces share, and the names of each workspace's own."""

import re

from cypher.channel import Channel
from cypher.failures import is_already_there
from cypher.query_files import query_text
from graph_model.errors import DatabaseError, KgError

FORMAT_VERSION = 2

# Properties with this prefix belong to the search index, and outlive a rewrite of their node.
EMBEDDING_PREFIX = "embedding"

_SHARED = {
    "kg_node_id": "CREATE INDEX {} IF NOT EXISTS FOR (n:Kg) ON (n.workspace, n.id)",
    "kg_node_name": "CREATE INDEX {} IF NOT EXISTS FOR (n:Kg) ON (n.workspace, n.name)",
    "kg_node_owner": "CREATE INDEX {} IF NOT EXISTS FOR (n:Kg) ON (n.workspace, n.owner)",
    "kg_owner": "CREATE INDEX {} IF NOT EXISTS FOR (n:KgOwner) ON (n.of, n.key)",
    "kg_workspace": "CREATE CONSTRAINT {} IF NOT EXISTS FOR (n:KgWorkspace) REQUIRE n.name IS UNIQUE",
    "kg_lease": "CREATE CONSTRAINT {} IF NOT EXISTS FOR (n:KgLease) REQUIRE n.of IS UNIQUE",
    "kg_format": "CREATE CONSTRAINT {} IF NOT EXISTS FOR (n:KgFormat) REQUIRE n.version IS UNIQUE",
}
_WORKSPACE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_IDENTIFIER = re.compile(r"[\w.-]+", re.ASCII)


def ensure_schema(channel: Channel) -> None:
    """The format is recorded last, so its presence says that the rest is there."""
    if stored_format(channel):
        return
    for name, statement in _SHARED.items():
        try:
            channel.write(statement.format(name))
        except DatabaseError as error:
            # IF NOT EXISTS does not cover another process that is creating it at this moment.
            if not is_already_there(error):
                raise
    for name in _SHARED:
        channel.write("CALL db.awaitIndex($name)", name=name)
    record_format(channel)


def stored_format(channel: Channel) -> int:
    """0 in a database that is new to kg. `cypher.upgrade` brings an earlier one up to date."""
    return checked_format(channel.read(query_text("store/format"))[0]["format"])


def record_format(channel: Channel) -> None:
    channel.write("MERGE (:KgFormat {version: $version})", version=FORMAT_VERSION)


def checked_format(stored: int) -> int:
    if stored > FORMAT_VERSION:
        raise DatabaseError(
            f"This database was written by a newer kg, in format {stored}; "
            f"this one reads format {FORMAT_VERSION}. Upgrade kg."
        )
    return stored


def checked_workspace_name(name: str) -> str:
    if not _WORKSPACE_NAME.fullmatch(name):
        raise KgError(
            f"{name!r} cannot name a workspace. Use up to 64 letters, digits, dots, hyphens and "
            "underscores, starting with a letter or a digit."
        )
    return name


def workspace_name_from(folder_name: str) -> str:
    """The nearest valid name."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", folder_name).strip("._-")[:64] or "workspace"


def vector_index_name(workspace: str) -> str:
    return f"kg_vector_{workspace}"


def text_index_name(workspace: str) -> str:
    return f"kg_text_{workspace}"


def quoted(identifier: str) -> str:
    """A label, a type or an index's name, for the places where Cypher takes no parameter."""
    if not _IDENTIFIER.fullmatch(identifier):
        raise ValueError(f"{identifier!r} is not safe to put in a statement")
    return f"`{identifier}`"
