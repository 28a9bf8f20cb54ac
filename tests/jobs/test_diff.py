"""What a diff finds in repositories that are not plain. Most of these need no database."""

import os
import subprocess
import time

import pytest

from cypher.progress import silent
from graph_model.errors import KgError
from ingest import history
from ingest.history import diff
from tests.support.commands import run
from tests.support.repositories import commit, git
from tests.support.trees import write

LIBRARY = "--- money.py\ndef fee():\n    return 1\ndef tax():\n    return 2\n"


def compare(root, revision="HEAD"):
    changed, uncompared = diff.changes(diff.base_revisions({"repo": root}, revision))
    return {change.file: change.symbols + change.removed for change in changed}, uncompared


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def clone(origin, *options):
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin.parent, "clone", *options, origin.as_uri(), "clone")
    return origin.parent / "clone"


@pytest.fixture
def library(tmp_path):
    commit(write(tmp_path / "library", LIBRARY))
    return tmp_path / "library"


@pytest.fixture
def with_submodule(library, tmp_path):
    root = write(tmp_path / "repo", "--- app.py\nfrom lib.money import fee\ndef pay():\n    fee()\n")
    commit(root)
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "lib")
    git(root, "config", "submodule.lib.ignore", "all")
    commit(root)
    return root


@pytest.mark.parametrize("commits", [0, 1, 2])
def test_an_edit_in_a_submodule_counts_whether_or_not_it_is_committed(with_submodule, commits):
    base = git(with_submodule, "rev-parse", "HEAD")
    assert compare(with_submodule) == ({}, {})
    edit(with_submodule / "lib/money.py", "1", "3")
    for folder in [with_submodule / "lib", with_submodule][:commits]:
        commit(folder)
    assert compare(with_submodule, base) == ({"repo/lib/money.py": ["sym:repo:lib/money.py:fee"]}, {})


def test_a_new_submodule_is_all_new(with_submodule):
    assert len(compare(with_submodule, "HEAD~")[0]["repo/lib/money.py"]) == 2


def test_the_users_of_what_a_submodule_lost_are_found(with_submodule):
    roots = {"repo": with_submodule}
    old = diff.old_side(roots, diff.base_revisions(roots, "HEAD"), {"sym:repo:lib/money.py:fee"}, silent)
    assert "sym:repo:app.py:pay" in {use.source for use in old.uses}


def test_a_submodule_that_cannot_be_compared_is_named(with_submodule):
    git(with_submodule, "update-index", "--cacheinfo", f"160000,{'1' * 40},lib")
    git(with_submodule, "commit", "--message", "Move on")
    assert "lacks its earlier commit" in compare(with_submodule)[1]["repo/lib"]
    bare = clone(with_submodule)
    assert compare(bare) == ({}, {})
    assert "not checked out" in compare(bare, "HEAD~")[1]["repo/lib"]


def test_a_blob_that_a_partial_clone_lacks_is_an_error_whose_advice_works(library):
    edit(library / "money.py", "1", "3")
    commit(library)
    partial = clone(library, "--filter=blob:none")
    git(partial, "config", "protocol.file.allow", "always")
    with pytest.raises(KgError, match=r"lacks money\.py") as raised:
        compare(partial, "HEAD~")
    advice = str(raised.value).split("`")[1]
    subprocess.run(advice, shell=True, check=True, env=os.environ | {"GIT_NO_LAZY_FETCH": "0"})
    assert compare(partial, "HEAD~") == ({"repo/money.py": ["sym:repo:money.py:fee"]}, {})


def test_a_file_outside_a_sparse_checkout_is_not_taken_for_deleted(library):
    commit(write(library, "--- far/a.py\ndef a(): ...\n"))
    commit(write(library, "--- far/a.py\ndef a(): return 1\n"))
    git(library, "sparse-checkout", "set", "near")
    assert compare(library) == ({}, {})
    assert compare(library, "HEAD~") == ({}, {"repo/far/a.py": "lies outside the sparse checkout"})


def test_no_link_is_followed(library, tmp_path):
    outside = write(tmp_path / "outside", "--- private.py\ndef private(): ...\n")
    write(library, "--- lib/private.py\ndef own(): ...\n")
    (library / "same.py").symlink_to("money.py")
    commit(library)
    (library / "same.py").unlink()
    (library / "same.py").symlink_to("money.py")
    (library / "new.py").symlink_to(outside / "private.py")
    (library / "lib").rename(tmp_path / "away")
    (library / "lib").symlink_to(outside)
    changed, uncompared = compare(library)
    assert changed == {"repo/lib/private.py": ["sym:repo:lib/private.py:own", "file:repo:lib/private.py"]}
    assert set(uncompared) == {"repo/lib", "repo/new.py"}


@pytest.mark.parametrize("hook", ["clean", "process"])
@pytest.mark.parametrize("inside", ["", "lib"])
def test_no_filter_is_run(with_submodule, tmp_path, hook, inside):
    folder, mark = with_submodule / inside, tmp_path / "filtered"
    file = write(folder, "--- .gitattributes\n*.txt filter=a=b\n--- a.txt\ntext\n") / "a.txt"
    # git reads a file whose time is not before that of the index.
    os.utime(file, (time.time() + 3600,) * 2)
    commit(folder)
    commit(with_submodule)
    git(folder, "config", f"filter.a=b.{hook}", f"touch {mark}")
    git(folder, "config", "filter.a=b.required", "true")
    assert compare(with_submodule) == ({}, {})
    assert not mark.exists()
    subprocess.run(["git", "diff-index", "HEAD"], cwd=folder, capture_output=True)
    assert mark.exists()


@pytest.mark.parametrize(("depth", "expected"), [(1, []), (2, [["repo/other.py"]])])
def test_the_oldest_commit_of_a_shallow_clone_is_credited_with_nothing(library, depth, expected):
    commit(write(library, "--- other.py\n"))
    commit(write(library, "--- other.py\nx = 1\n"))
    shallow = clone(library, f"--depth={depth}")
    assert history.commits(shallow, "repo") == expected
    assert history.recent_commits({"repo": shallow}, [("repo", "money.py")]) == []
    assert len(history.recent_commits({"repo": library}, [("repo", "money.py")])) == 1


def test_impact_follows_a_submodules_edit_and_admits_what_it_did_not_compare(with_submodule, ingested):
    workspace = ingested("")
    edit(with_submodule / "lib/money.py", "1", "3")
    impact = workspace.impact(diff="HEAD")
    assert ([item.name for item in impact.affected], impact.complete) == (["pay"], True)
    (with_submodule / "link.py").symlink_to("app.py")
    impact = workspace.impact(diff="HEAD")
    assert not impact.complete and "link.py is a symbolic link" in impact.notes[0]


def test_the_edits_of_another_repository_are_never_reported(ingested, library, tmp_path, monkeypatch):
    commit(write(tmp_path / "repo", LIBRARY))
    name = ingested(LIBRARY).name
    monkeypatch.chdir(library)
    for refused in run("impact"), run("impact", "--diff", "HEAD"):
        assert refused.exit_code == 3 and "is in no workspace" in refused.stderr
    assert run("impact", "--workspace", name).exit_code == 0
    monkeypatch.chdir(tmp_path)
    assert run("impact").exit_code == 3
    monkeypatch.chdir(tmp_path / "repo")
    assert run("impact").exit_code == 0
