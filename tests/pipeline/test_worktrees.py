"""A git worktree is a workspace of its own."""

import shutil
import socket

import pytest

import kg
from cypher.store import Origin, WorkspaceRecord
from ingest.cache import Cache
from ingest.link.linker import Linker
from ingest.scan.survey import Survey
from ingest.scan.worktrees import is_removed
from kg.api.choosing import UningestedWorktreeError, select, target
from tests.support.commands import run, run_json
from tests.support.repositories import commit, git
from tests.support.trees import write

APP = """
    --- pay.py
    def fee():
        return 1
    --- cart.py
    from pay import fee
    def total(): return fee()
    --- other.py
    def other(): ...
    --- Dockerfile
    FROM python
    --- kg.toml
    [scan]
    include = ["*.py"]
"""
INFRA = """
    --- compose.yaml
    services: {billing: {build: ../shop}}
"""


@pytest.fixture
def shop_and_infra(tmp_path):
    roots = write(tmp_path / "shop", APP), write(tmp_path / "infra", INFRA)
    for root in roots:
        commit(root)
    return roots


def record(name, roots, origin=None):
    return WorkspaceRecord(name, {repo: str(root) for repo, root in roots.items()}, 0, True, None, origin)


def test_a_nested_worktree_from_its_start_to_its_removal(database, new_name, shop_and_infra, monkeypatch):
    shop, infra = shop_and_infra
    parent = kg.ingest(shop, infra, workspace=new_name(), untrusted=True, database=database).workspace
    git(shop, "worktree", "add", ".worktrees/fix")
    fix = shop / ".worktrees/fix"
    (fix / "pay.py").write_text("def fee():\n    return 2\n")
    monkeypatch.chdir(fix)
    assert "Run `kg ingest` here" in run("impact").stderr

    linked, update = [], Linker.update
    with monkeypatch.context() as patch:
        patch.setattr(Linker, "update", lambda *given: linked.append(update(*given)) or linked[-1])
        stored = database.store(parent).record()
        ingested = kg.ingest(database=database)
    assert (ingested.workspace, ingested.origin, ingested.untrusted) == (f"{parent}-fix", parent, True)
    assert (ingested.parsed, linked[0].files) == (1, {"shop/pay.py"})
    assert [(root.repo, root.folder) for root in ingested.roots] == [
        ("shop", str(fix)),
        ("infra", str(infra)),
    ]
    assert database.store(parent).record() == stored
    assert kg.Workspace(database=database).verify().equal

    found = run_json("impact")
    assert [user["id"] for user in found["users"]] == ["sym:shop:cart.py:total"]
    assert [service["name"] for service in found["services"]] == ["billing"]

    for folder in shop, infra:
        monkeypatch.chdir(folder)
        assert kg.Workspace(database=database).name == parent
    assert run_json("impact", "-w", parent)["changed"] == []
    assert kg.ingest(infra, database=database).dropped == {}
    assert not any(".worktrees" in file for file in database.store(parent).file_digests())

    git(shop, "worktree", "remove", "--force", ".worktrees/fix")
    assert kg.ingest(shop, database=database).dropped == {ingested.workspace: None}
    assert database.store(ingested.workspace).record() is None


def test_which_workspace_a_worktree_beside_its_repository_gets(shop_and_infra, tmp_path, monkeypatch):
    shop, infra = shop_and_infra
    fix, infra_fix = tmp_path / "shop-fix", tmp_path / "infra-fix"
    git(shop, "worktree", "add", fix)
    git(infra, "worktree", "add", infra_fix)
    parent = record("shop", {"shop": shop, "infra": infra})

    name, roots, origin = target([parent], None, [fix, infra])
    assert (name, roots, origin.places) == ("shop-fix", [fix, infra], parent.roots)
    assert target([parent], "mine", [infra_fix]) == ("mine", [infra_fix], origin)
    assert target([parent], None, [shop, fix]) == ("shop", [shop, fix], None)
    assert target([], None, [fix]) == ("shop-fix", [fix], None)

    records = [record("shop-fix", {"shop": fix, "infra": infra}, origin), parent]
    assert target(records, None, [fix, infra]) == ("shop-fix", [fix, infra], None)
    assert target(records, None, [infra]).name == "shop"
    assert target(records, None, [infra_fix]).name == "shop-infra-fix"
    monkeypatch.chdir(tmp_path)
    assert select(records, None) == parent
    monkeypatch.chdir(infra_fix)
    with pytest.raises(UningestedWorktreeError):
        select(records, None)


def test_the_roots_in_a_monorepo_of_a_bare_repository(tmp_path, monkeypatch):
    commit(write(tmp_path / "source", "--- a/src/a.py\n--- b/b.py\n"))
    git(tmp_path, "clone", "--bare", "source", "mono.git")
    for name in "main", "main/fix":
        git(tmp_path / "mono.git", "worktree", "add", "--detach", tmp_path / name)
    main, fix = tmp_path / "main", tmp_path / "main/fix"
    assert set(Survey({"mono": main}, None, Cache(None)).scan.digests) == {"mono/a/src/a.py", "mono/b/b.py"}
    monkeypatch.chdir(fix / "a/src")
    found = target([record("mono", {"a": main / "a", "b": main / "b", "new": main / "new"})], None, [])
    assert (found.name, found.roots, list(found.origin.places)) == (
        "mono-fix",
        [fix / "a", fix / "b"],
        ["a", "b"],
    )


def test_a_worktree_that_may_only_be_out_of_reach_is_not_removed(shop_and_infra, tmp_path):
    shop, fix = shop_and_infra[0], tmp_path / "fix"
    git(shop, "worktree", "add", "--lock", fix)
    here, elsewhere = (
        record("shop-fix", {"shop": fix}, Origin("shop", {"shop": str(shop)}, host))
        for host in (socket.gethostname(), "another machine")
    )
    shutil.rmtree(fix)
    assert not is_removed(here)
    git(shop, "worktree", "unlock", fix)
    assert is_removed(here) and not is_removed(elsewhere)
    assert not is_removed(record("plain", {"shop": fix}))
