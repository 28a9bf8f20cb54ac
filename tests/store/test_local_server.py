"""The server that kg runs itself, through `kg db`."""

import ipaddress
import json
import os
import resource
import socket
import stat
import sys
from pathlib import Path

import httpx
import psutil
import pytest
import yaml

import kg
from cypher.connection import connect
from cypher.local import launch
from cypher.local.release import CURRENT
from cypher.local.server import _PREFERRED_PORTS, LocalServer
from graph_model.errors import DatabaseError
from tests.pipeline.test_faults import EDIT, PROJECT, assert_heals
from tests.support.commands import run, run_json
from tests.support.graphs import assert_holds, graph_of, save
from tests.support.servers import kill, new_home
from tests.support.trees import write
from tests.support.web import serving

SILENCERS = [
    "dbms.usage_report.enabled",
    "client.allow_telemetry",
    "server.bolt.telemetry.enabled",
    "dbms.fleet_manager.enabled",
    "server.fleet_discovery.enabled",
]


@pytest.fixture
def status(local_server):
    return run_json("db", "start")


def test_two_first_starts_at_once_share_one_server_on_free_ports(first_starts, local_server):
    first, second = first_starts[1]
    assert first == second
    assert first["state"] == "running"
    assert not first["uri"].endswith(f":{_PREFERRED_PORTS[0]}")


def test_it_has_two_listeners_on_loopback_and_no_other_socket(status):
    sockets = psutil.Process(status["pid"]).net_connections("inet")
    addresses = [ipaddress.ip_address(found.laddr.ip) for found in sockets]
    assert {str(getattr(address, "ipv4_mapped", None) or address) for address in addresses} == {"127.0.0.1"}
    assert [found.status for found in sockets].count(psutil.CONN_LISTEN) == 2
    assert {found.type for found in sockets} == {socket.SOCK_STREAM}


def test_it_reports_no_usage(status):
    with connect() as database:
        rows = database.channel.read("SHOW SETTINGS $names YIELD name, value", names=SILENCERS)
    assert {row["name"]: row["value"] for row in rows} == dict.fromkeys(SILENCERS, "false")


def test_the_container_of_the_compose_file_is_the_same_version_and_as_quiet():
    service = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"][
        "neo4j"
    ]
    assert service["image"] == f"neo4j:{CURRENT.version}-community"
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    for name in SILENCERS:
        assert service["environment"]["NEO4J_" + name.replace("_", "__").replace(".", "_")] == "false"


def test_the_password_is_needed_and_only_its_owner_can_read_it(status):
    file = Path(status["password_file"])
    assert (stat.S_IMODE(file.stat().st_mode), stat.S_IMODE(file.parent.stat().st_mode)) == (0o600, 0o700)
    shown = [run("db", "status").output, run("db", "logs", "--limit", 0).output, json.dumps(status)]
    assert file.read_text() not in " ".join([*shown, *psutil.Process(status["pid"]).cmdline()])
    query = status["browser"].replace("browser/", "db/neo4j/query/v2")
    assert httpx.post(query, json={"statement": "RETURN 1"}, trust_env=False).status_code == 401


def test_it_serves_the_browser_and_a_log(status):
    assert "Neo4j Browser" in httpx.get(status["browser"], trust_env=False).text
    assert run_json("db", "logs", "--limit", 1)["truncated"]
    assert "Started." in run("db", "logs").stdout


def test_even_unguarded_cypher_reads_no_file_and_no_url(status, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n")
    with serving({"rows.csv": b"a,b\n"}) as site, connect() as database:
        for url in ((tmp_path / "rows.csv").as_uri(), f"{site.url}/rows.csv"):
            with pytest.raises(DatabaseError):
                database.channel.read("LOAD CSV FROM $url AS row RETURN row", url=url)
    assert site.requests == []


def fail_during_a_write(root, name, fault):
    """Gives the message."""
    kg.ingest(write(root, PROJECT), workspace=name)
    write(root, EDIT)
    server = psutil.Process(LocalServer().running().pid)
    with pytest.raises(DatabaseError) as raised:
        kg.ingest(workspace=name, progress=lambda task, *_: task == "Writing nodes" and fault(server))
    return str(raised.value)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")
def test_a_disk_that_fills_during_a_write(status, tmp_path, monkeypatch):
    def fill(server):
        server.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))

    message = fail_during_a_write(tmp_path, "full", fill)
    assert "disk space" in message
    assert "`kg db stop`" in message
    monkeypatch.setattr("cypher.local.server._STOP_SECONDS", 1)  # It cannot shut down, and is killed.
    LocalServer().stop()
    assert_heals(tmp_path, "full")


def test_a_server_killed_during_a_write_is_restarted_with_its_data_and_then_stops(
    status, tmp_path, monkeypatch
):
    """Despite its locks, a reused pid, and a port that is taken at the last moment."""
    graph = graph_of({"a.f": ["b.g"], "b.g": []})
    with connect() as database:
        save(database.store("kept"), graph)
    assert "restarts it" in fail_during_a_write(tmp_path, "killed", lambda server: kill(server.pid))
    state = Path(status["folder"], "server.json")
    state.write_text(json.dumps(json.loads(state.read_text()) | {"pid": os.getpid()}))
    assert run_json("db", "stop") == {"stopped": False}
    with socket.create_server(("127.0.0.1", 0)) as rival:
        choices = [launch.free_ports(0, 0), [rival.getsockname()[1], *launch.free_ports(0)]]
        monkeypatch.setattr(launch, "free_ports", lambda *_: choices.pop())
        with connect() as database:
            assert_holds(database.store("kept"), graph)
    assert choices == []
    assert_heals(tmp_path, "killed")
    assert run_json("db", "stop") == {"stopped": True}
    assert run_json("db", "status")["state"] == "stopped"


@pytest.mark.neo4j
def test_a_start_that_fails_names_the_cause(tmp_path):
    result = run("db", "start", env={"KG_HOME": str(new_home(tmp_path)), "KG_NEO4J_HEAP": "plenty"})
    assert result.exit_code == 6
    assert "Invalid maximum heap size" in result.stderr


def test_a_home_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    result = run("db", "start", env={"KG_HOME": str(tmp_path / "file")})
    assert result.exit_code == 6
    assert "Set KG_HOME" in result.stderr
