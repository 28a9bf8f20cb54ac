"""Whatever happened before, the stored graph is that of a clean ingest."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import kg
from cypher.adjacency import has_adjacency_of
from cypher.batches import Batches
from cypher.dump import differences, dump, dump_of
from cypher.query_files import query_text
from cypher.store import Store
from cypher.writer import Writer
from ingest import build, extract
from ingest.restore import restore
from ingest.scan.survey import cache_of
from tests.support.repositories import commit, git
from tests.support.trees import write

PYTHON = [
    "",
    "import os\nURL = os.environ['PAY_URL']\ndef charge(): return URL\n",
    "def charge(): pass\ndef refund(): charge()\n",
    "from pay import charge\nimport requests\ndef checkout(): charge()\n",
    "class Base:\n    def run(self): pass\n",
    "from base import Base\nclass Job(Base): pass\ndef go(): Job().run()\n",
    "from base import Base\nclass Job(Base):\n    def run(self): pass\ndef go(): Job().run()\n",
    "def broken(:\n",
]
TYPESCRIPT = [
    "export function price() { return process.env.PAY_URL }\n",
    "import { price } from './price'\nexport const total = () => price()\n",
]
COMPOSE = [
    "services:\n  api: {build: ., environment: {PAY_URL: 'http://${HOST:-pay}:80'}}\n  pay: {image: pay}\n",
    "services:\n  api: {image: api, env_file: .env}\n  db: {image: postgres}\n",
    "services: [\n",
]
MANIFEST = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec: {template: {spec: {containers: [{name: main, image: api, env: [{name: PAY_URL, value: 'http://pay'}]}]}}}
"""
TERRAFORM = [
    'provider "aws" {}\nresource "aws_sqs_queue" "orders" { name = "orders" }\n',
    'resource "aws_lambda_function" "mail" {\n'
    " environment { variables = { Q = aws_sqs_queue.orders.url } }\n}\n",
]
# Files of one group can be renamed to each other, and can hold any of its texts.
GROUPS = [
    (["pay.py", "base.py", "shop.py", "tests/test_pay.py", "lib/pay.py"], PYTHON),
    (["pay.py", "base.py", "shop.py"], PYTHON),
    (["web/price.ts", "web/cart.ts"], TYPESCRIPT),
    (["compose.yaml", "deploy/compose.yaml"], COMPOSE),
    ([".env", "deploy/.env"], ["HOST=db\n", "PAY_URL=http://db:5432\n"]),
    (["k8s/api.yaml", "k8s/prod/api.yaml"], [MANIFEST % "api", MANIFEST % "pay"]),
    (["infra/main.tf", "infra/more.tf"], TERRAFORM),
    (["README.md", "docs/pay.md"], ["# Paying\nCards are charged.\n", "# One\n## Two\ntext\n"]),
]


@pytest.fixture(autouse=True)
def _parse_in_this_process(monkeypatch):
    """Starting workers for each of many small ingests would take most of the time."""
    monkeypatch.setattr(
        extract, "in_workers", lambda work, files, *_: [(f, work(f, p)) for f, p in files.items()]
    )


def assert_clean(workspace):
    clean = kg.build_graph(*workspace.roots.values(), workers=0)
    assert differences(dump(workspace.store), dump_of(clean.graph)) == []
    assert has_adjacency_of(workspace.store, clean.graph)
    assert workspace.finished


def mutate(root, chance):
    paths, texts = chance.choice(GROUPS)
    path, other = (root / name for name in chance.sample(paths, 2))
    action = chance.choice(["write", "write", "rename", "delete"]) if path.exists() else "write"
    if action == "write":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(chance.choice(texts))
    elif action == "rename":
        other.parent.mkdir(parents=True, exist_ok=True)
        path.replace(other)
    else:
        path.unlink()


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_edits_gives_the_graph_of_a_clean_ingest(ingested, tmp_path, seed):
    chance = random.Random(seed)
    workspace = ingested("--- LICENSE\n")
    for step in range(10):
        for _ in range(chance.randint(1, 4) if step else 20):
            mutate(tmp_path / "repo", chance)
        if chance.random() < 0.3:
            commit(tmp_path / "repo")
        workspace.refresh()
        assert_clean(workspace)


CALLER = f"--- shop.py\n{PYTHON[3]}--- pay.py\n{PYTHON[2]}"


def callers(workspace, name):
    groups = workspace.show(name).groups
    return {
        n.node.name
        for group in groups
        if (group.type, group.outgoing) == ("CALLS", False)
        for n in group.neighbours
    }


def test_a_link_that_fails_changes_nothing_and_is_not_built_upon(ingested, tmp_path, monkeypatch):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- new/a.py\nX = 1\n")
    workspace.refresh()
    stored = dump(workspace.store)
    write(tmp_path / "repo", "--- pay.py\ndef refund(): pass\ndef waive_late_fee(): pass\n")

    def fail_in_linking(task, *_):
        if task == build.LINKING:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(workspace, "progress", fail_in_linking)
        workspace.refresh()
    assert (dump(workspace.store), workspace.finished) == (stored, True)
    assert workspace.state.kept == {}
    workspace.refresh()
    assert_clean(workspace)
    assert workspace.search("waive a late fee").results[0].name == "waive_late_fee"


def test_an_update_by_another_process_is_noticed(ingested, tmp_path, database):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- a.py\ndef first(): pass\n")
    workspace.refresh()
    write(tmp_path / "repo", "--- a.py\ndef second(): pass\n--- b.py\n")
    kg.ingest(workspace=workspace.name, database=database)
    write(tmp_path / "repo", "--- a.py\ndef first(): pass\n")
    (tmp_path / "repo/b.py").unlink()
    assert workspace.refresh().nodes["File"] == 3
    assert_clean(workspace)


def test_a_restored_state_writes_nothing_and_misses_no_edit(ingested, tmp_path, monkeypatch):
    workspace = ingested(f"{CALLER}--- gone.py\n--- NOTES.md\n# Notes\n--- same.py\ndef same(): pass\n")
    write(tmp_path / "repo", "--- NOTES.md\n# Late fees\n--- new.py\ndef waive(): pass\n")
    (tmp_path / "repo/gone.py").unlink()
    cache = cache_of(workspace.name)._path
    before = dump(workspace.store), workspace.store.record(), cache.read_bytes()
    workspace.state.clear()
    monkeypatch.setattr("ingest.restore._OWNERS_AT_ONCE", 2)
    restore(workspace.store, workspace.state)
    assert (dump(workspace.store), workspace.store.record(), cache.read_bytes()) == before
    with monkeypatch.context() as patch:
        patch.setattr(Store, "digests", lambda _: pytest.fail("It read every digest."))
        updated = workspace.refresh()
    assert (updated.parsed, updated.nodes["File"], updated.nodes["Symbol"]) == (0, 5, 5)
    assert_clean(workspace)


def test_an_edit_inside_a_function_writes_no_other_file(ingested, tmp_path):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", f"--- pay.py\n{PYTHON[2]}def waive_late_fee(): charge()\n")
    result = workspace.refresh()
    assert (result.parsed, result.owners_written) == (1, 1)
    assert callers(workspace, "charge") == {"checkout", "refund", "waive_late_fee"}
    assert workspace.search("waive a late fee").results[0].name == "waive_late_fee"
    assert_clean(workspace)


def test_an_update_sends_only_what_differs_from_the_last(ingested, tmp_path, monkeypatch):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- other.py\n")
    workspace.refresh()
    sent, commit = [], Batches._commit
    monkeypatch.setattr(
        Batches, "_commit", lambda *given, **more: sent.append(given[1:]) or commit(*given, **more)
    )
    monkeypatch.setattr(Store, "digests", lambda _: pytest.fail("It read every digest."))
    write(tmp_path / "repo", f"--- pay.py\n{PYTHON[2]}def waive(): pass\n")
    workspace.refresh()
    monkeypatch.undo()

    def rows(query):
        return [row for text, given in sent if text == query_text(f"writer/{query}") for row in given["rows"]]

    assert [set(changes) for _, changes in rows("update_nodes")] == [{"digest", "search_file_terms"}]
    assert [type for _, _, type, _ in rows("create_edges")] == ["CONTAINS"] * 3
    assert query_text("writer/patch_adjacency") in dict(sent)
    assert_clean(workspace)


def test_no_change_means_no_parse_and_no_write(ingested, tmp_path, monkeypatch):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", CALLER)
    monkeypatch.setattr(Writer, "__enter__", lambda _: pytest.fail("It took the lease."))
    monkeypatch.setattr(extract, "in_workers", lambda *_: pytest.fail("It parsed."))
    result = workspace.refresh()
    monkeypatch.undo()
    assert (result.changed, result.nodes["Symbol"]) == (False, 3)


def test_editing_a_callee_keeps_its_callers_and_writes_only_its_file(ingested, tmp_path):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- pay.py\n\n\ndef charge(): return 1\n")
    result = workspace.refresh()
    assert (result.parsed, result.owners_written) == (1, 1)
    assert callers(workspace, "charge") == {"checkout"}


def test_a_new_file_resolves_a_call_in_an_unchanged_one(ingested, tmp_path):
    workspace = ingested(f"--- shop.py\n{PYTHON[3]}")
    write(tmp_path / "repo", "--- pay.py\ndef charge(): pass\n")
    workspace.refresh()
    assert callers(workspace, "charge") == {"checkout"}


def test_a_new_override_takes_the_callers_of_the_inherited_method(ingested, tmp_path):
    job = "--- job.py\nfrom base import Base\nclass Job(Base):\n"
    caller = "--- main.py\nfrom job import Job\ndef go(): Job().run()\n"
    workspace = ingested(f"--- base.py\n{PYTHON[4]}{caller}{job}    pass\n")
    assert callers(workspace, "Base.run") == {"go"}
    write(tmp_path / "repo", f"{job}    def run(self): pass\n")
    workspace.refresh()
    assert (callers(workspace, "Base.run"), callers(workspace, "Job.run")) == (set(), {"go"})


def test_a_new_prefix_moves_the_routes_of_an_unchanged_file(ingested, tmp_path):
    main = "--- main.py\nimport fastapi, users\nfastapi.FastAPI().include_router(users.router, prefix='%s')\n"
    users = "--- users.py\nimport fastapi\nrouter = fastapi.APIRouter()\n@router.get('/me')\ndef me(): ...\n"
    workspace = ingested(users + main % "/v1")
    write(tmp_path / "repo", main % "/v2")
    workspace.refresh()
    routes = workspace.cypher("MATCH (route:Route {workspace: $workspace}) RETURN route.name AS name")
    assert routes.rows == [{"name": "GET /v2/me"}]


def test_a_switch_of_branch_in_a_nested_repository_is_noticed(ingested, tmp_path):
    inner = write(tmp_path / "repo/inner", "--- lib.py\ndef old(): pass\n")
    first = commit(inner)
    commit(write(inner, "--- lib.py\ndef new(): pass\n"))
    git(tmp_path / "repo", "init")
    workspace = ingested(CALLER)
    git(inner, "switch", "--create", "earlier", first)
    assert workspace.status().freshness.changed == ["repo/inner/lib.py"]
    workspace.refresh()
    assert_clean(workspace)


def test_an_emptied_file_loses_its_symbols(ingested, tmp_path):
    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- pay.py\n")
    workspace.refresh()
    with pytest.raises(kg.UnknownNameError):
        workspace.show("refund")


@pytest.mark.parametrize("step", ["replace_nodes", "add_edges", "finish"])
def test_an_update_that_is_cut_short_says_so_and_heals_even_if_the_edit_is_undone(ingested, tmp_path, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    workspace = ingested(CALLER)
    write(tmp_path / "repo", "--- pay.py\ndef other(): pass\n")
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Writer, step, interrupt)
        workspace.refresh()
    assert not workspace.status().finished
    write(tmp_path / "repo", CALLER)
    workspace.refresh()
    assert_clean(workspace)


def test_two_ingests_at_once_keep_each_others_roots(ingested, tmp_path):
    workspace = ingested(CALLER)
    added = [write(tmp_path / name, "--- a.py\ndef f(): pass\n") for name in ("left", "right")]
    with ThreadPoolExecutor() as pool:
        list(pool.map(workspace.refresh, added))
    assert set(workspace.roots) == {"repo", "left", "right"}
    assert_clean(workspace)


def test_ingesting_never_drops_a_root_and_removing_does(ingested, tmp_path):
    workspace = ingested(CALLER, infra=f"--- compose.yaml\n{COMPOSE[0]}")
    assert [root.repo for root in workspace.refresh(tmp_path / "repo").roots] == ["repo", "infra"]
    stored = dump(workspace.store)
    shutil.rmtree(tmp_path / "infra")
    with pytest.raises(kg.KgError, match="kg remove"):
        workspace.refresh()
    assert dump(workspace.store) == stored
    assert workspace.remove(tmp_path / "infra").remaining == ["repo"]
    assert_clean(workspace)
    assert workspace.remove("repo").remaining == []
    assert dump(workspace.store) == ([], [])


def test_verify_finds_damage_and_rebuild_mends_it(ingested, database):
    workspace = ingested(CALLER)
    assert workspace.verify().equal
    with Writer(workspace.store) as writer:
        writer.write("MATCH (:Kg {workspace: $workspace, name: 'checkout'})-[call:CALLS]->() DELETE call")
    (difference,) = workspace.verify().differences
    assert difference.startswith("missing sym:repo:shop.py:checkout CALLS sym:repo:pay.py:charge")
    kg.ingest(workspace=workspace.name, rebuild=True, database=database)
    assert workspace.verify().equal


def test_freshness_goes_by_content_and_names_the_ingested_commit(ingested, tmp_path):
    root = write(tmp_path / "repo", CALLER + "--- .gitignore\n*.log\n")
    indexed = commit(root)
    workspace = ingested(CALLER)
    write(root, "--- pay.py\n\ndef charge(): pass\n--- new.py\n")
    (root / "shop.py").unlink()
    commit(root)
    status = workspace.status()
    assert status.roots[0].commit == indexed
    freshness = status.freshness
    assert (freshness.changed, freshness.added, freshness.deleted) == (
        ["repo/pay.py"],
        ["repo/new.py"],
        ["repo/shop.py"],
    )
    assert workspace.changed_files(workspace.show("charge")) == ["pay.py", "shop.py"]
    (root / "new.py").unlink()
    write(root, CALLER + "--- debug.log\n")
    assert workspace.status().freshness.fresh


def test_a_reader_that_stays_open_notices_an_edit_of_the_same_size(ingested, tmp_path, monkeypatch):
    workspace = ingested(CALLER)
    monkeypatch.setattr("query.freshness.is_settled", lambda *_: True)
    shown = workspace.show("refund")
    assert workspace.changed_files(shown) == []
    file = tmp_path / "repo/pay.py"
    before = file.stat()
    file.write_text(file.read_text().replace("refund", "rebate"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert workspace.changed_files(shown) == ["pay.py"]


def test_a_reader_that_stays_open_compares_with_the_latest_ingest(ingested, tmp_path, monkeypatch):
    workspace = ingested(CALLER)
    shown = workspace.show("refund")
    file = tmp_path / "repo/pay.py"
    file.write_text(file.read_text() + "# Edited.\n")
    assert workspace.changed_files(shown) == ["pay.py"]
    workspace.refresh()
    assert workspace.changed_files(shown) == []
    file.write_text(file.read_text() + "# Again.\n")
    monkeypatch.setattr(Writer, "finish", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        workspace.refresh()
    assert (workspace.changed_files(shown), workspace.finished) == ([], False)


def test_a_config_file_is_remembered_until_it_is_forgotten(ingested, tmp_path, database):
    workspace = ingested(CALLER)
    config = write(tmp_path, "--- other.toml\n[scan]\nexclude = ['pay.py']\n") / "other.toml"
    kg.ingest(workspace=workspace.name, config=config, database=database)
    assert not workspace.refresh().changed
    assert workspace.settings.scan.exclude == ["pay.py"]
    config.unlink()
    with pytest.raises(kg.KgError, match="--forget-config"):
        workspace.refresh()
    assert kg.ingest(workspace=workspace.name, forget_config=True, database=database).nodes["File"] == 2


def test_workspaces_are_named_after_their_first_root_and_found_from_inside(
    database, tmp_path, monkeypatch, new_name
):
    name = new_name()
    first, second = (
        write(tmp_path / "a" / name, CALLER + "--- lib/x.py\n"),
        write(tmp_path / "b" / name, CALLER),
    )
    assert kg.ingest(first, database=database).workspace == name
    assert kg.ingest(second, database=database).workspace == f"b-{name}"
    kg.Workspace(f"b-{name}", database=database).remove()
    assert kg.ingest(second, workspace=new_name(), database=database).changed
    monkeypatch.chdir(first / "lib")
    assert kg.Workspace(database=database).name == name
    assert kg.ingest(database=database).workspace == name
    assert kg.ingest(first, database=database).workspace == name
