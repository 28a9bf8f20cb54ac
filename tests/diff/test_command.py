"""`kg diff` as a user runs it: revisions, several roots, and each form of the answer."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import kg
from query.diff.answer import KINDS
from tests.docs.markdown import blocks, page
from tests.support.commands import run
from tests.support.repositories import commit, git
from tests.support.trees import write

API = """
--- api.py
from flask import Flask

app = Flask(__name__)

@app.get("/prices")
def prices():
    return total()

def total():
    return 1
--- report.py
from api import total

print(total(), "token=ghp_R2d2C3poBb8LukeLeiaHanSoloChewie0123")
"""
WEB = """
--- client.py
import requests

def load():
    return requests.get("http://api/prices")
"""
BROKEN_LINES = [("report.py", 1), ("report.py", 3)]


def rename_total(folder):
    file = folder / "api.py"
    file.write_text(file.read_text().replace("total", "amount"))


def diff(*arguments, exit_code=7):
    result = run("diff", *arguments, "--json")
    assert result.exit_code == exit_code, result.stderr
    return json.loads(result.stdout)


def lines_of(answer):
    return [(user["path"], user["line"]) for one in answer["breaks"] for user in one["users"]]


@pytest.fixture
def api(tmp_path, monkeypatch):
    """The current folder. `main` is whole, and `feature`, which left it, renames a function."""
    folder = write(tmp_path / "api", API)
    commit(folder)
    git(folder, "branch", "--move", "main")
    git(folder, "remote", "add", "origin", "git@github.com:acme/api.git")
    git(folder, "checkout", "-b", "feature")
    rename_total(folder)
    commit(folder)
    git(folder, "checkout", "main")
    commit(write(folder, "--- later.py\n"))
    monkeypatch.chdir(folder)
    return folder


def test_two_revisions_are_compared_whatever_the_working_tree_holds(api):
    (api / "report.py").unlink()
    write(api, "--- untracked.py\nfrom api import total\n")
    status = git(api, "status", "--short")
    since_the_fork = diff("main...feature", "--root", ".")
    assert lines_of(since_the_fork) == BROKEN_LINES
    assert [file["path"] for file in since_the_fork["files"]] == ["api.py"]
    assert [file["path"] for file in diff("main..feature", "--root", ".")["files"]] == ["api.py", "later.py"]
    assert git(api, "status", "--short") == status
    assert "ghp_R2d2" not in json.dumps(since_the_fork)


def test_a_clone_with_nothing_checked_out_is_enough(api, tmp_path):
    git(tmp_path, "clone", "--no-checkout", api, "bare")
    answer = kg.diff(tmp_path / "bare", revisions="origin/main...origin/feature")
    assert [(user.path, user.line) for user in answer.breaks[0].users] == BROKEN_LINES


def test_an_unknown_revision_or_a_missing_object_stops_it_with_the_cause(api):
    unknown = run("diff", "main..faeture", "--root", ".")
    assert (unknown.exit_code, unknown.stdout) == (1, "")
    assert "no commit is named 'faeture'" in unknown.stderr
    blob = git(api, "rev-parse", "feature:api.py")
    (api / ".git/objects" / blob[:2] / blob[2:]).unlink()
    missing = run("diff", "main..feature", "--root", ".")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "This clone lacks some files" in missing.stderr


def test_a_submodule_that_moves_on_breaks_its_user(api, tmp_path):
    outer = write(tmp_path / "outer", "--- main.py\nfrom lib.api import total\n")
    commit(outer)
    git(outer, "-c", "protocol.file.allow=always", "submodule", "add", api, "lib")
    commit(outer)
    git(outer / "lib", "checkout", "feature")
    commit(outer)
    [broken] = kg.diff(outer, revisions="HEAD~1").breaks
    assert ("main.py", 1) in [(user.path, user.line) for user in broken.users]


def test_a_workspace_shows_a_break_in_another_root_and_keeps_its_graph(api, tmp_path, database):
    commit(web := write(tmp_path / "web", WEB))
    with kg.Workspace(kg.ingest(api, web, database=database).workspace, database=database) as workspace:
        (api / "api.py").write_text((api / "api.py").read_text().replace("/prices", "/costs"))
        write(web, "--- note.py\n")
        answer = diff("--fail-on", "warning")
        [broken] = answer["breaks"]
        assert (broken["kind"], broken["change"], broken["users"][0]["repo"]) == ("route", "renamed", "web")
        assert [file["path"] for file in answer["files"]] == ["api.py"]
        git(api, "checkout", ".")
        (web / "note.py").unlink()
        assert not workspace.refresh().changed
        workspace.remove()


def test_an_ingest_after_a_comparison_stores_and_saves_the_working_tree(api, database):
    with kg.Workspace(kg.ingest(api, database=database).workspace, database=database) as workspace:
        workspace.refresh(write(api, "--- first.py\n"))
        rename_total(api)
        assert workspace.diff().fails()
        assert workspace.diff("main...feature").fails()
        assert workspace.diff().fails()
        assert workspace.refresh().changed
        assert workspace.verify().equal
        kg.ingest(write(api, "--- second.py\n"), database=database)  # From the cache alone.
        assert workspace.verify().equal
        workspace.remove()


def test_a_worktree_with_no_workspace_is_compared_in_its_origins_place(api, tmp_path, database, monkeypatch):
    commit(web := write(tmp_path / "web", WEB))
    git(api, "worktree", "add", ".worktrees/x")
    with kg.Workspace(kg.ingest(api, web, database=database).workspace, database=database) as workspace:
        monkeypatch.chdir(worktree := api / ".worktrees/x")
        (worktree / "api.py").write_text((api / "api.py").read_text().replace("/prices", "/costs"))
        assert lines_of(diff("--fail-on", "warning")) == [("client.py", 4)]
        workspace.remove()


def test_sarif_has_a_result_for_each_line(api):
    result = run("diff", "main...feature", "--root", ".", "--sarif", "--fail-on", "never")
    [log] = json.loads(result.stdout)["runs"]
    places = [one["locations"][0]["physicalLocation"] for one in log["results"]]
    assert result.exit_code == 0
    assert [(one["artifactLocation"]["uri"], one["region"]["startLine"]) for one in places] == BROKEN_LINES
    assert {one["ruleId"] for one in log["results"]} < {rule["id"] for rule in log["tool"]["driver"]["rules"]}


def test_the_job_of_the_manual_fails_and_leaves_a_comment_with_links(api, tmp_path):
    [job] = map(yaml.safe_load, blocks(page("diff.md"), "yaml"))
    [step] = (step["run"] for step in job["jobs"]["kg"]["steps"] if step.get("name") == "Compare")
    git(api, "update-ref", "refs/remotes/origin/main", "main")
    git(api, "checkout", "feature")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "GITHUB_BASE_REF": "main", "RUNNER_TEMP": str(tmp_path)}
    assert subprocess.run(["bash", "-ec", step], env=os.environ | variables).returncode == 7
    comment = (tmp_path / "diff.md").read_text()
    assert comment.startswith("### This change breaks 1 thing.")
    assert f"(https://github.com/acme/api/blob/{git(api, 'rev-parse', 'HEAD')}/report.py#L3)" in comment


def test_a_hostile_name_stays_text_in_markdown(api):
    commit(write(api, "--- a](x) <b>@all.py\nfrom api import total  # `</details>` \x1b[2J\n"))
    rename_total(api)
    comment = run("diff", "--root", ".", "--format", "markdown").stdout
    outside_code = re.sub(r"(`+)[^`].*?(?<!`)\1(?!`)|\(https://\S+\)", "", comment)
    assert "a](x)" in comment
    assert not re.search("<b>|@all|</details>|\x1b", outside_code)


def test_the_manual_has_a_row_for_each_kind():
    assert re.findall(
        r"^\| `(\w+)` \| [A-Z]", page("diff.md").partition("## Output")[0], re.MULTILINE
    ) == list(KINDS)
