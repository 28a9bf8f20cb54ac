"""After any fault, the next ingest gives the graph of a clean one, and search works."""

import multiprocessing
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kg
from cypher.home import cache_home
from cypher.search_index import read_state
from graph_model.content import digest_of
from ingest.extract.workers import in_workers
from ingest.search import spaces
from ingest.search.index import BUILDING
from ingest.search.spaces import WordEmbedder
from ingest.write import drafts
from tests.support.commands import run
from tests.support.signalled import signalled
from tests.support.trees import write

CHECKOUT = Path(__file__).parents[2]
PROJECT = """
    --- pay.py
    import os
    def charge_card(): return os.environ["BANK_URL"]
    --- shop.py
    from pay import charge_card
    def checkout(): charge_card()
    --- compose.yaml
    services:
      shop: {build: ., environment: {BANK_URL: "http://bank"}}
      bank: {image: bank}
"""
EDIT = "--- pay.py\ndef charge_card(): refund_card()\ndef refund_card(): pass\n"
STAGES = [
    "Parsing",
    "Reading environments",
    "Linking",
    "Writing nodes",
    "Writing edges",
    "Writing word vectors",
    "Writing vectors",
    "Building the search indexes",
]
UNSEARCHABLE = "MATCH (s:Symbol {workspace: $workspace}) WHERE s.embedding IS NULL RETURN s.id"
VECTORS = """MATCH (n:Kg {workspace: $workspace}) WHERE n.embedding IS NOT NULL
RETURN n.id AS id, n.embedding_key AS key, n.embedding AS vector ORDER BY id"""


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "repo", PROJECT)


def start(*arguments, **options):
    command = [sys.executable, "-B", "-m", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=CHECKOUT, text=True, **pipes, **options)


def end_of(process):
    errors = process.communicate(timeout=300)[1]
    return process.returncode, errors


def assert_whole(name):
    with kg.Workspace(name) as workspace:
        assert workspace.finished
        assert workspace.verify().differences == []
        assert workspace.cypher(UNSEARCHABLE).rows == []
        assert workspace.search("checkout").results[0].name == "checkout"


def assert_heals(root, name):
    assert kg.ingest(root, workspace=name).problems.total == 0
    assert_whole(name)


@pytest.mark.parametrize("stage", STAGES)
def test_a_first_ingest_that_is_killed(root, new_name, stage):
    name = new_name()
    assert signalled(signal.SIGKILL, stage, "ingest", root, "-w", name)[0] == -signal.SIGKILL
    assert_heals(root, name)


def test_an_update_that_is_killed_warns_readers_until_it_is_finished(root, new_name):
    name = kg.ingest(root, workspace=new_name()).workspace
    write(root, EDIT)
    assert signalled(signal.SIGKILL, "Writing nodes", "ingest", "-w", name)[0] == -signal.SIGKILL
    assert "may be incomplete" in run("show", "checkout", "-w", name).stderr
    assert_heals(root, name)
    assert run("show", "checkout", "-w", name).stderr == ""


@pytest.mark.parametrize("stage", ["Parsing", "Writing edges"])
def test_ctrl_c(root, new_name, stage):
    name = new_name()
    assert signalled(signal.SIGINT, stage, "ingest", root, "-w", name) == (130, "\nInterrupted.\n")
    assert_heals(root, name)


class TestDraftsBesideLinking:
    @pytest.fixture
    def root(self, root, monkeypatch):
        monkeypatch.setattr(drafts, "FEWEST_FILES", 0)
        return root

    @pytest.fixture
    def large_root(self, tmp_path):
        """It has drafts, and several parsers, by its size alone."""
        root = write(tmp_path / "repo", PROJECT)
        for number in range(drafts.FEWEST_FILES):
            (root / f"part{number}.py").write_text("def weigh(parcel): return parcel.grams\n")
        return root

    @pytest.mark.parametrize("stage", ["Linking", "Writing vectors", "Updating nodes", BUILDING])
    def test_a_kill(self, root, new_name, stage):
        name = new_name()
        assert signalled(signal.SIGKILL, stage, "ingest", root, "-w", name)[0] == -signal.SIGKILL
        with kg.Workspace(name) as workspace:
            assert not workspace.finished
        assert_heals(root, name)

    @pytest.mark.parametrize("stage", ["Linking", "Writing nodes"])
    def test_ctrl_c(self, root, new_name, stage):
        name = new_name()
        assert signalled(signal.SIGINT, stage, "ingest", root, "-w", name) == (130, "\nInterrupted.\n")
        assert_heals(root, name)

    def test_their_failure_is_the_ingests(self, root, new_name, monkeypatch):
        name = new_name()
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(WordEmbedder, "embed", lambda *_: 1 / 0)
            kg.ingest(root, workspace=name)
        assert_heals(root, name)

    def test_nothing_is_embedded_twice(self, large_root, new_name, monkeypatch):
        batches, embed = [], WordEmbedder.embed
        monkeypatch.setattr(
            WordEmbedder,
            "embed",
            lambda self, some: batches.append({d.id for d in some}) or embed(self, some),
        )
        monkeypatch.setattr("ingest.extract.in_workers", in_workers)  # Not those that the tests share.
        before = set(multiprocessing.active_children())
        name = kg.ingest(large_root, workspace=new_name()).workspace
        drafted, linked = batches
        assert linked and not [id for id in linked if id in drafted or id.startswith(("sym:", "file:"))]
        assert set(multiprocessing.active_children()) <= before
        assert_whole(name)
        with kg.Workspace(name) as workspace:
            assert workspace.search("bank", kinds=["service"]).results[0].name == "bank"
            assert not workspace.refresh().changed

    def test_they_give_the_vectors_and_answers_of_an_ingest_without_them(
        self, large_root, new_name, monkeypatch
    ):
        (large_root / "compose.yaml").unlink()
        write(large_root, EDIT + "--- README.md\n# Parcels\nEach is weighed.\n")

        def outcome():
            with kg.Workspace(kg.ingest(large_root, workspace=new_name()).workspace) as workspace:
                hits = workspace.search("give the money back", limit=2).results
                rows = workspace.store.read(VECTORS)
                return [one.id for one in hits] + [row["id"] for row in rows], [row["vector"] for row in rows]

        ids, vectors = outcome()
        monkeypatch.setattr(drafts, "FEWEST_FILES", 10**6)
        plain_ids, plain_vectors = outcome()
        assert ids == plain_ids
        assert len(vectors) > 600
        assert np.allclose(vectors, plain_vectors, atol=1e-3)  # Another count of threads rounds otherwise.

    def test_a_deployment_of_many_new_words_has_the_table_trained_again(self, root, new_name, monkeypatch):
        monkeypatch.setattr(spaces, "_DRIFT_WORDS", 0)
        monkeypatch.setattr(spaces, "_DRIFT_SHARE", 0)
        name = kg.ingest(root, workspace=new_name()).workspace
        assert_whole(name)
        with kg.Workspace(name) as workspace:
            space = read_state(workspace.store).space
            assert {row["key"].partition(":")[0] for row in workspace.store.read(VECTORS)} == {space.id}
            assert space.unseen == []


def test_two_first_ingests_at_once(root, new_name):
    name = new_name()
    for process in [start("kg", "ingest", root, "-w", name) for _ in range(2)]:
        code, errors = end_of(process)
        assert code == 0, errors
    assert_whole(name)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"charge_card", b"charge_cart"),
    ],
    ids=["overwritten", "truncated", "altered"],
)
def test_a_corrupt_cache(root, new_name, damage):
    name = kg.ingest(root, workspace=new_name()).workspace
    cache = cache_home() / "workspaces" / f"{digest_of(name.encode())}.sqlite"
    cache.write_bytes(damage(cache.read_bytes()))
    write(root, EDIT)
    assert kg.ingest(workspace=name).parsed == 2
    assert_whole(name)


def test_no_room_for_the_cache(root, new_name):
    name = new_name()
    full = start(
        "kg",
        "ingest",
        root,
        "-w",
        name,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)),
    )
    code, errors = end_of(full)
    assert code == 0, errors
    assert_whole(name)
