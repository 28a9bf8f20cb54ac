import os

import pytest

from cypher.local.server import LocalServer
from kg.resident import registry
from tests.support.servers import any_server, new_home

pytest_plugins = ["tests.support.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """Keeps every test away from the developer's own server and folders."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("KG_HOME", str(new_home(tmp_path_factory.mktemp("home"))))
        patch.setenv("KG_NO_RESIDENT", "1")  # The tests of residents lift this.
        yield
        registry.stop()
        LocalServer().stop()


@pytest.fixture
def with_residents(monkeypatch):
    """The processes that a test starts hand their work to residents, which later tests share."""
    monkeypatch.delenv("KG_NO_RESIDENT")


@pytest.fixture(scope="session")
def database(_own_home, tmp_path_factory):
    """A real Neo4j, which NEO4J_* name for this process and its children. Tests share it by workspace."""
    from cypher.connection import connect

    with any_server(tmp_path_factory.mktemp("neo4j")) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_URI", address.uri)
        patch.setenv("NEO4J_USERNAME", address.username)
        patch.setenv("NEO4J_PASSWORD", address.password)
        patch.setenv("NEO4J_DATABASE", address.database or "")
        with connect() as opened:
            yield opened
