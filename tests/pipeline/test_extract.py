import multiprocessing
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import kg
from cypher.progress import silent
from graph_model.settings import ScanSettings
from ingest.cache import Cache, fingerprints
from ingest.extract import extract
from ingest.extract.workers import in_workers
from ingest.scan import Scan
from ingest.state import State
from tests.support.build import build, edges
from tests.support.faulty_work import work
from tests.support.trees import write
from tests.support.waiting import eventually

PROJECT = """
    --- a.py
    def first(): pass
    --- b.py
    def second(): pass
    --- notes.txt
"""


@pytest.fixture
def run(tmp_path):
    root, cache = write(tmp_path / "repo", PROJECT), Cache(tmp_path / "cache.sqlite")

    def scan_and_extract(between=lambda: None):
        scan = Scan({"repo": root}, ScanSettings(), cache)
        between()
        return extract(scan, cache, State(), silent, workers=0)

    return scan_and_extract


def names(extraction, file):
    return [definition.name for definition in extraction.facts[file].definitions]


def test_only_what_changed_is_parsed_again(run, tmp_path):
    first = run()
    assert first.parsed == 2
    second = run()
    assert (second.facts, second.texts, second.parsed) == (first.facts, first.texts, 0)
    write(tmp_path / "repo", "--- a.py\ndef renamed(): pass\n")
    third = run()
    assert (third.parsed, names(third, "repo/a.py")) == (1, ["renamed"])


def test_a_new_extractor_parses_everything_again(run, monkeypatch):
    run()
    monkeypatch.setattr(fingerprints, "of_extraction", lambda: "another")
    assert run().parsed == 2


def test_facts_are_never_cached_under_the_digest_of_other_content(run, tmp_path):
    run(between=lambda: write(tmp_path / "repo", "--- a.py\ndef fleeting(): pass\n"))
    write(tmp_path / "repo", PROJECT)
    assert names(run(), "repo/a.py") == ["first"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"not a database" * 100, lambda data: data[: len(data) // 2]]
)
def test_a_corrupt_cache_heals(run, tmp_path, damage):
    clean, cache = run().facts, tmp_path / "cache.sqlite"
    cache.write_bytes(damage(cache.read_bytes()))
    assert run().facts == clean
    assert run().parsed == 0


def test_a_damaged_entry_is_parsed_again(run, tmp_path):
    clean = run().facts
    with closing(sqlite3.connect(tmp_path / "cache.sqlite")) as database, database:
        database.execute("UPDATE entries SET value = x'c1' WHERE key = 'repo/a.py'")
    assert (result := run()).facts == clean and result.parsed == 1


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache.sqlite")
    cache.save("kind", {"key": "stamp"}, {"key": b"value"})
    assert cache.load("kind", {"key": "stamp"}) == {}


def test_no_secret_in_source_reaches_the_cache(run, tmp_path):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write(
        tmp_path / "repo",
        f'--- a.py\ndef login(token="{secret}"):\n    "Use {secret}."\n--- a.md\n# Use {secret}\n',
    )
    run()
    cached = (tmp_path / "cache.sqlite").read_bytes().lower()
    assert b"login" in cached
    assert secret[4:].lower().encode() not in cached


def test_a_crash_or_an_error_costs_only_its_own_file(tmp_path):
    results = dict(in_workers(work, dict.fromkeys(["crashes", "raises", "fine"], tmp_path), workers=1))
    assert results["fine"] == "FINE"
    assert (results["crashes"].kind, results["raises"].kind) == ("parser failed", "parser failed")
    assert "hunter2secret" not in results["raises"].message


def test_a_hang_is_killed_and_the_rest_goes_on(tmp_path):
    results = dict(in_workers(work, dict.fromkeys(["hangs", "fine"], tmp_path), workers=1, seconds=2))
    assert (results["hangs"].kind, results["fine"]) == ("parser timed out", "FINE")


def test_one_worker_stays_for_the_next_edit_and_is_replaced_if_it_dies(tmp_path):
    def results(*files):
        return dict(in_workers(work, dict.fromkeys(files, tmp_path), 1, idle))

    idle, before = [], set(multiprocessing.active_children())
    assert results("a") == {"a": "A"}
    (kept,) = idle
    assert (results("b", "c"), idle) == ({"b": "B", "c": "C"}, [kept])
    kept.end()
    assert results("d") == {"d": "D"}
    idle.clear()
    assert set(multiprocessing.active_children()) <= before


def test_a_worker_holds_no_stream_of_its_caller_and_ends_with_it():
    script = """
import multiprocessing.resource_tracker, os, time
output = os.dup(1)
os.dup2(2, 1)
multiprocessing.resource_tracker.ensure_running()
os.dup2(output, 1)
os.close(output)
from ingest.extract.workers import in_workers
from tests.support.faulty_work import work
idle = []
list(in_workers(work, {"fine": "."}, 1, idle))
os.write(1, str(idle[0]._process.pid).encode())
os.close(1)
time.sleep(600)
"""
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE) as caller:
        worker = psutil.Process(int(caller.stdout.read()))
        caller.kill()
    eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_syntax_error_is_reported_once_and_what_parsed_is_kept(tmp_path):
    built = build(tmp_path, "--- a.py\ndef good(): pass\n\ndef bad(:\n")
    assert [(problem.kind, problem.place.line) for problem in built.problems] == [("syntax error", 3)]
    assert "sym:repo:a.py:good" in built.graph.nodes


def test_a_tree_too_deep_to_walk_costs_only_its_own_file(tmp_path):
    write(tmp_path / "repo", f"--- deep.py\nx = {'f(' * 20_000}{')' * 20_000}\n--- a.py\ndef fine(): pass\n")
    built = kg.build_graph(tmp_path / "repo")
    assert {"sym:repo:a.py:fine", "file:repo:deep.py"} <= built.graph.nodes.keys()
    assert {problem.place.file for problem in built.problems} <= {"repo/deep.py"}


def test_names_after_multibyte_text_are_not_shifted(tmp_path):
    built = build(tmp_path, "--- a.py\n# 名前 é 🎉\ndef größe(): pass\ndef after(): pass\n")
    assert {"sym:repo:a.py:größe", "sym:repo:a.py:after"} <= built.graph.nodes.keys()


def test_distinct_symbols_never_share_an_id(tmp_path):
    built = build(
        tmp_path,
        "--- one/layout.py\ndef get(): pass\ndef _get(): pass\ndef Get(): pass\n"
        "--- two/layout.py\ndef get(): pass\n",
        other="--- one/layout.py\ndef get(): pass\n",
    )
    assert sum(node.label == "Symbol" for node in built.graph.nodes.values()) == 5


def test_files_that_differ_only_in_folder_or_extension_keep_their_own_symbols(tmp_path):
    scripts = ("a/index.tsx", "b/index.tsx", "layout.ts")
    fixture = "".join(f"--- {path}\nexport function page() {{}}\n" for path in scripts)
    built = build(tmp_path, fixture + "--- layout.py\ndef page(): pass\n")
    symbols = {node.id for node in built.graph.nodes.values() if node.label == "Symbol"}
    assert symbols == {f"sym:repo:{path}:page" for path in (*scripts, "layout.py")}


def test_an_import_of_a_file_past_the_size_limit_does_not_read_it(tmp_path, monkeypatch):
    root = write(
        tmp_path / "repo",
        '--- kg.toml\nscan.max_file_bytes = 100\n--- a.ts\nimport "./intro.mp4";\nimport "./big";\n'
        f"--- intro.mp4\n{'v' * 200}\n--- big.ts\n{'f();' * 50}\n",
    )
    opened, open_file = set(), Path.open
    monkeypatch.setattr(Path, "open", lambda path, *a, **k: opened.add(path) or open_file(path, *a, **k))
    built = kg.build_graph(root, workers=0)
    assert {problem.place.path for problem in built.skipped} == {"intro.mp4", "big.ts"}
    assert {path.name for path in opened if path.parent == root} == {"kg.toml", "a.ts"}


def test_a_package_linked_into_node_modules_leads_to_its_source(tmp_path):
    root = write(
        tmp_path / "repo",
        '--- core/package.json\n{"name": "core", "exports": "./a.ts"}\n'
        "--- core/a.ts\nexport function add() {}\n"
        '--- app/main.ts\nimport { add } from "core";\nexport function run() { add(); }\n',
    )
    (root / "node_modules").mkdir()
    (root / "node_modules/core").symlink_to("../core")
    graph = kg.build_graph(root, workers=0).graph
    assert edges(graph, "CALLS") == {("sym:repo:app/main.ts:run", "sym:repo:core/a.ts:add")}
