import os
import socket
import subprocess
import sys
from dataclasses import replace

import pytest

from cypher import channel, connection
from cypher.address import Address, configured_address
from cypher.connection import Database
from cypher.schema import FORMAT_VERSION, ensure_schema
from graph_model.errors import DatabaseError, KgError
from tests.support.graphs import assert_holds, graph_of, save
from tests.support.web import serving


def test_the_environment_names_a_server(monkeypatch):
    values = {"URI": " neo4j+s://graph.example ", "USERNAME": "", "PASSWORD": "hunter2", "DATABASE": "code"}
    for name, value in values.items():
        monkeypatch.setenv(f"NEO4J_{name}", value)
    assert configured_address() == Address("neo4j+s://graph.example", "neo4j", "hunter2", "code")
    assert "hunter2" not in repr(configured_address())


@pytest.mark.parametrize(
    "uri", ["localhost:7687", "http://localhost:7474", "bolt://", "bolt://h:port", "bolt://me:hunter2@h"]
)
def test_a_wrong_uri_is_refused_and_not_repeated(monkeypatch, uri):
    monkeypatch.setenv("NEO4J_URI", uri)
    with pytest.raises(DatabaseError, match="NEO4J_URI") as raised:
        configured_address()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "neo4j+s"])
def test_an_unreachable_server(scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(DatabaseError, match=r"does not answer.*NEO4J_URI"):
            Database(Address(uri, "neo4j", "password"))


def test_a_port_that_speaks_something_else(monkeypatch):
    monkeypatch.setattr(channel, "_CONNECT_SECONDS", 0.2)
    with serving({}) as site, pytest.raises(DatabaseError, match="NEO4J_URI"):
        Database(Address(site.url.replace("http", "bolt"), "neo4j", "password"))


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"password": "not-the-password"}, "NEO4J_PASSWORD"),
        ({"password": ""}, "NEO4J_PASSWORD"),
        ({"password": "not-the-password", "local": True}, "kg db status"),
        ({"database": "absent"}, "NEO4J_DATABASE"),
    ],
)
def test_a_wrong_setting_is_named(server, change, advice):
    with pytest.raises(DatabaseError, match=advice) as raised:
        Database(replace(server.address, **change))
    assert "not-the-password" not in str(raised.value)
    # A success clears the failures that would lock the user out.
    Database(server.address).close()


def test_encryption_that_the_server_lacks_is_named(server):
    with pytest.raises(DatabaseError, match="certificate"):
        Database(replace(server.address, uri=server.address.uri.replace("bolt", "bolt+s")))


def test_a_newer_format_is_refused(server):
    ensure_schema(server.channel)
    assert server.channel.read("MATCH (f:KgFormat) RETURN f.version AS v") == [{"v": FORMAT_VERSION}]
    server.channel.write("CREATE (:KgFormat {version: $newer})", newer=FORMAT_VERSION + 1)
    try:
        with pytest.raises(DatabaseError, match=r"newer kg.*Upgrade kg"):
            Database(server.address)
        # A process that connected earlier, such as an MCP server, must not write either.
        with pytest.raises(DatabaseError, match="newer kg"):
            save(server.store("late"), graph_of({"a.f": []}))
    finally:
        server.channel.write("MATCH (f:KgFormat {version: $newer}) DELETE f", newer=FORMAT_VERSION + 1)


def test_a_server_that_is_too_old_is_refused(server, monkeypatch):
    monkeypatch.setattr(connection, "_OLDEST_SERVER", (9999, 0))
    with pytest.raises(DatabaseError, match="Upgrade it"):
        Database(server.address)


def test_a_client_that_routes_as_for_a_cluster(server, store):
    graph = graph_of({"a.f": ["b.g"], "b.g": []})
    with Database(replace(server.address, uri=server.address.uri.replace("bolt", "neo4j"))) as routed:
        store = routed.store(store.workspace)
        save(store, graph)
        assert_holds(store, graph)
        assert store.run_user_query("RETURN $workspace AS w").rows == [{"w": store.workspace}]


@pytest.mark.parametrize("name", ["", "a b", "a`b", "-a", "a\n", "x" * 65])
def test_a_name_that_could_not_stand_in_an_index_name_is_refused(server, name):
    with pytest.raises(KgError, match="cannot name a workspace"):
        server.store(name)


def test_a_deadlock_is_retried_for_longer_than_the_driver_would_and_in_silence(server):
    """In a process of its own, since pytest gives logging a handler."""
    script = """
import os
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from cypher import channel
from cypher.connection import connect

channel._RETRY_SECONDS_WHEN_DIRECT = float(os.environ["PATIENCE"])
database, both, tries = connect(), Barrier(2), []
database.channel.write("CREATE (:Fork {n: 0}), (:Fork {n: 1})")

def dine(first):
    def work(transaction):
        tries.append(first)
        for n in first, 1 - first:
            transaction.run("MATCH (fork:Fork {n: $n}) SET fork.held = $first", n=n, first=first).consume()
            if n == first and tries.count(first) == 1:
                both.wait()
    database.channel.transact(work)

list(ThreadPoolExecutor(2).map(dine, (0, 1)))
database.channel.write("MATCH (fork:Fork) DELETE fork")
print(len(tries) > 2)
"""
    address = {
        "NEO4J_URI": server.address.uri,
        "NEO4J_PASSWORD": server.address.password,
        "NEO4J_DATABASE": "",
    }
    for patience in "0", "2":
        variables = os.environ | address | {"PATIENCE": patience}
        done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("True\n", "")


def test_closing_leaves_a_session_that_is_open_to_end(database):
    """As that of a writer's thread is, when Ctrl-C comes."""
    opened = channel.Channel(database.address)
    with opened.session() as session, session.begin_transaction() as transaction:
        opened.close()
        assert transaction.run("RETURN 1").value() == [1]
    with pytest.raises(DatabaseError):
        opened.read("RETURN 1")
