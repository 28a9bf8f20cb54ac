"""Opens the database that the environment names, or else the local one."""

from typing import Self
from weakref import WeakValueDictionary

from cypher.address import Address, configured_address
from cypher.channel import Channel
from cypher.home import remove_earlier_caches
from cypher.progress import Progress, silent
from cypher.query_files import query_text
from cypher.schema import FORMAT_VERSION, checked_format
from cypher.store import Store, WorkspaceRecord
from graph_model.errors import DatabaseError

_OLDEST_SERVER = (5, 26)


class Database:
    """Safe to share between threads."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.channel = Channel(address)
        self._stores: WeakValueDictionary[str, Store] = WeakValueDictionary()
        try:
            self.check()
        except DatabaseError:
            self.close()
            raise

    def workspaces(self) -> list[WorkspaceRecord]:
        """The most recently ingested first."""
        rows = self.channel.read(query_text("store/workspaces"), workspace=None)
        return [WorkspaceRecord.from_row(row) for row in rows]

    def store(self, workspace: str) -> Store:
        """The workspace need not exist yet."""
        # Readers remember what they have decoded by its Store.
        return self._stores.setdefault(workspace, Store(self.channel, workspace, self.server_version))

    def close(self) -> None:
        self.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def check(self) -> None:
        """Raises DatabaseError unless the server answers, and this release can use it and its graphs."""
        # Not retried, so that a wrong address is reported at once.
        with self.channel.session() as session:
            row = session.run(query_text("store/versions")).single(strict=True)
        version = tuple(int(part) for part in row["server"].partition("-")[0].split(".")[:2])
        if version < _OLDEST_SERVER:
            raise DatabaseError(
                f"Neo4j at {self.address.uri} is version {row['server']}, and kg needs 5.26 or later. "
                "Upgrade it, or unset NEO4J_URI to use kg's own."
            )
        self.format = checked_format(row["format"])  # As it was at the last check.
        self.server_version = version


def has_database() -> bool:
    """Whether the environment names a server, or the local one has ever run."""
    from cypher.local.server import LocalServer

    return configured_address() is not None or LocalServer().password_file.exists()


def current_address(progress: Progress = silent) -> Address:
    """Installs and starts the local server if it is needed. `progress` may be called from other threads."""
    if address := configured_address():
        return address
    from cypher.local.server import LocalServer

    return LocalServer().start(progress)


def connect(progress: Progress = silent, address: Address | None = None) -> Database:
    """To the current address, unless one is given."""
    remove_earlier_caches()
    database = Database(address or current_address(progress))
    # Another server may be shared, so only a writer upgrades it.
    if database.address.local and 0 < database.format < FORMAT_VERSION:
        from cypher.upgrade import upgrade

        upgrade(database.channel, database.server_version, progress)
    return database
