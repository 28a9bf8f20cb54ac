"""What all tests share: a home of their own, the servers, and how they are spread over processes."""

import gc
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import pytest

from cypher.local import launch
from cypher.local.server import _PREFERRED_PORTS, LocalServer
from kg.resident import registry
from tests.support.servers import any_server, new_home

pytest_plugins = ["tests.support.fixtures"]

# Each of these fixtures starts a Neo4j, so the tests that share one run in one process.
_SERVERS = ("database", "local_server", "server")
# These servers do not live long enough to repay Java's optimising compiler, or its checks of pinned jars.
_FOR_A_SHORT_LIFE = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:-PrintWarnings "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        server = next((name for name in _SERVERS if name in item.fixturenames), None)
        if server:
            item.add_marker("neo4j")
        if server == "server":
            server = item.callspec.params["server"]
        if group := server or (_shares_a_fixture(item) and item.path.stem):
            item.add_marker(pytest.mark.xdist_group(group))


def _shares_a_fixture(item):
    return any(fixtures[-1].scope == "module" for fixtures in item._fixtureinfo.name2fixturedefs.values())


def pytest_collection_finish():
    """Python would search all the modules and tests for garbage again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """Keeps every test away from the developer's own server and folders."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("KG_HOME", str(new_home(tmp_path_factory.mktemp("home"))))
        patch.setenv("KG_NO_RESIDENT", "1")  # `with_residents` lifts this.
        # Or each process that a test starts would compile kg anew.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("JAVA_TOOL_OPTIONS", _FOR_A_SHORT_LIFE)
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        yield
        registry.stop()
        LocalServer().stop()


@pytest.fixture(scope="session", autouse=True)
def _shared_parsers():
    """Starting a parser's process would take most of a small ingest, so the tests pass one on."""
    from ingest import extract

    in_workers, idle = extract.in_workers, []

    def in_shared_workers(work, files, workers, own_idle):
        is_main = threading.current_thread() is threading.main_thread()
        return in_workers(work, files, workers, idle if is_main else own_idle)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(extract, "in_workers", in_shared_workers)
        yield


@pytest.fixture(autouse=True)
def _no_unmarked_server(request, monkeypatch):
    if not request.node.get_closest_marker("neo4j"):
        monkeypatch.setattr(launch, "write_settings", lambda *_: pytest.fail("Mark this test `neo4j`."))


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


@pytest.fixture(scope="session")
def first_starts(_own_home, tmp_path_factory):
    """A new home, and what two `kg db start` print that run in it at once while its usual ports are taken."""
    home = new_home(tmp_path_factory.mktemp("home") / "with space é")
    variables = os.environ | {"KG_HOME": str(home), "NEO4J_URI": ""}
    try:
        with ExitStack() as taken:
            for port in _PREFERRED_PORTS:
                with suppress(OSError):
                    taken.enter_context(socket.create_server(("127.0.0.1", port)))
            command = [sys.executable, "-m", "kg", "db", "start", "--json"]
            starts = [subprocess.Popen(command, stdout=subprocess.PIPE, env=variables) for _ in range(2)]
            printed = [json.loads(start.communicate()[0]) for start in starts]
        yield home, printed
    finally:
        LocalServer(home / "data" / "neo4j").stop()


@pytest.fixture
def local_server(first_starts, monkeypatch):
    """The address of the server that kg runs itself, which commands now use. A test may stop or empty it."""
    monkeypatch.delenv("NEO4J_URI", raising=False)
    monkeypatch.setenv("KG_HOME", str(first_starts[0]))
    return LocalServer().start()
