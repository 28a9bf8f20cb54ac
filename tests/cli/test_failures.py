"""Each failure gives one message that says what to do, and loses nothing stored."""

import socket

import pytest

from cypher.dump import dump
from embedding import hub
from kg.kept import Kept
from tests.support.commands import run, run_json
from tests.support.trees import write


@pytest.fixture
def refused(project):
    """Runs an ingest that must fail, and gives its exit code and message."""
    stored = dump(project.store)

    def ingest(*arguments, **options):
        result = run("ingest", "-w", project.name, *arguments, **options)
        assert (result.stdout, result.stderr.count("Error: ")) == ("", 1)
        assert dump(project.store) == stored
        assert project.finished
        return result.exit_code, result.stderr.partition("Error: ")[2]

    return ingest


def test_a_missing_folder(refused, tmp_path):
    code, message = refused(tmp_path / "typo")
    assert code == 1
    assert "typo: No such file or directory. Check the path" in message


def test_a_configuration_that_names_a_missing_path(refused, project, tmp_path):
    write(tmp_path, "--- kg.toml\n[environments]\nprod = {compose = ['absent.yaml']}\n")
    assert "absent.yaml" in refused("--config", tmp_path / "kg.toml")[1]
    assert not project.refresh().changed


def test_an_unreachable_database(refused):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"bolt://127.0.0.1:{reserved.getsockname()[1]}"
        code, message = refused(env={"NEO4J_URI": address})
    assert code == 6
    assert address in message


def test_a_wrong_password(refused):
    code, message = refused(env={"NEO4J_PASSWORD": "not-the-password"})
    assert code == 6
    assert "NEO4J_PASSWORD" in message
    assert "not-the-password" not in message


def test_a_failed_download_keeps_the_graph_and_is_tried_again(database, tmp_path, new_name):
    def fail(*_arguments, **_options):
        raise hub.ModelError("The model cannot be downloaded.")

    arguments = (
        "ingest",
        write(tmp_path / "repo", "--- pay.py\ndef charge_card(): pass\n"),
        "-w",
        new_name(),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hub, "fetch", fail)
        first = run_json(*arguments)
    assert (first["nodes"]["Symbol"], list(first["problems"]["kinds"])) == (1, ["unavailable"])
    second = run_json(*arguments)
    assert (second["changed"], second["parsed"], second["problems"]["total"]) == (True, 0, 0)


def test_an_interrupt_is_one_line(monkeypatch):
    def interrupt(*_arguments, **_options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Kept, "ingest", interrupt)
    result = run("ingest")
    assert (result.exit_code, result.stderr.strip()) == (130, "Interrupted.")
