"""What any release stored opens whole in this one."""

import json
import re

import pytest

import kg
from cypher.channel import Channel
from cypher.connection import Database, connect
from cypher.home import cache_home
from cypher.local.server import LocalServer
from cypher.schema import FORMAT_VERSION
from ingest.scan.survey import stored_observations
from tests.support import stored_graphs
from tests.support.trees import write


@pytest.fixture
def address(local_server):
    """Not the shared server, since the format belongs to the whole database."""
    return local_server


def load(address, root, name):
    """In place of all that the server holds."""
    channel = Channel(address)
    channel.write("MATCH (n) DETACH DELETE n")
    for kind, plural in ("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES"):
        for row in channel.read(f"SHOW {plural} YIELD name, type WHERE type <> 'LOOKUP'"):
            channel.write(f"DROP {kind} `{row['name']}`")
    stored_graphs.load(channel, root, stored_graphs.FOLDER / name)
    channel.close()


def assert_whole(workspace):
    assert workspace.search("charge a card").results[0].name == "charge_card"
    assert "checkout" in [item.name for item in workspace.impact("PAY_URL").affected]
    (edge,) = workspace.deps("web").dependencies
    assert (edge.target.name, edge.observed[:6]) == ("pay", "1 call")
    assert [one.source for one in workspace.observations().observations] == ["traces.json"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_graph_answers_and_keeps_its_observations_through_an_ingest(address, tmp_path, version):
    root = write(tmp_path / "app", stored_graphs.PROJECT)
    load(address, root, f"{version}.json.gz")
    with Database(address) as database:
        workspace = kg.Workspace("stored", database=database)
        assert_whole(workspace)
        write(root, "--- more.py\ndef refund(): ...\n")
        assert workspace.refresh().changed
        assert_whole(workspace)
        assert workspace.verify().equal


def planted_in(database):
    rows = database.channel.read(
        "MATCH (n) RETURN properties(n) AS own, [(n)-[e]->() | properties(e)] AS edges"
    )
    return set(re.findall(r"planted[a-z]*", json.dumps(rows, default=str)))


@pytest.mark.parametrize("is_local", [False, True], ids=["ingest of another workspace", "first local use"])
def test_an_upgrade_clears_the_secrets_of_a_workspace_that_is_not_ingested(
    address, tmp_path, monkeypatch, is_local
):
    root = tmp_path / "app"  # It is absent at the upgrade.
    earlier_cache = cache_home() / "ingest" / "stored.sqlite"
    earlier_cache.parent.mkdir(parents=True, exist_ok=True)
    earlier_cache.write_text("plantedone")
    load(address, root, "1-with-secrets.json.gz")
    with Database(address) as database:
        assert len(planted_in(database)) >= 10
        if is_local:
            monkeypatch.setattr("cypher.connection.configured_address", lambda: None)
            monkeypatch.setattr(LocalServer, "start", lambda *_: address)
            connect().close()
        else:
            kg.ingest(write(tmp_path / "other", "--- a.py\ndef f(): ...\n"), database=database)
        assert planted_in(database) == set()
        assert not earlier_cache.exists()
        indexed = "CALL db.index.fulltext.queryNodes('kg_text_stored', 'planted*') YIELD node RETURN node.id"
        assert database.channel.read(indexed) == []

        workspace = kg.Workspace("stored", database=database)
        assert workspace.search("charge a card").results[0].name == "charge_card"
        assert {edge.target.name for edge in workspace.deps("web", environment="prod").dependencies} == {
            "db",
            "pay",
        }
        (live,) = stored_observations(workspace.store)
        assert live.settings == {"web": {"DB_PW": "REDACTED", "MODE": "fast"}}

        write(root, stored_graphs.WITH_SECRETS)
        assert workspace.refresh().changed
        assert workspace.verify().equal
        assert planted_in(database) == set()
