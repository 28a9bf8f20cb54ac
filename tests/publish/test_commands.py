"""A published workspace as its users meet it: with one checkout or none, in CI, and from a list."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
import yaml

import kg
from cypher.dump import dump
from kg import mcp_jobs
from kg.kept import Kept
from tests.docs.markdown import blocks, page
from tests.support.commands import run, run_json
from tests.support.companies import gitops, publish_copy, service
from tests.support.repositories import commit, git
from tests.support.trees import write

REMOTES = {
    "billing": "https://ci:sesame123@github.com/acme/billing.git",
    "accounts": "git@gitlab.com:acme/people/accounts.git",
    "exports": "https://github.com/acme/exports",
    "gitops": "ssh://git@git.acme.net/acme/gitops.git",
}
CALLS = {"billing": [], "accounts": ["billing"], "exports": ["billing"], "fraud": []}
STRIPE = 'import stripe\nrequests.post("https://api.stripe.com/v1/charges")'


@pytest.fixture(scope="module")
def company(database, tmp_path_factory):
    """The name of its workspace, and the checkouts, which are not where they were published from."""
    folder, name = tmp_path_factory.mktemp("company"), f"test-{uuid.uuid4().hex[:12]}"
    roots = {repo: folder / f"clone-of-{repo}" for repo in REMOTES}
    for repo, root in roots.items():
        write(
            root,
            gitops(CALLS)
            if repo == "gitops"
            else service(repo, CALLS[repo], extra=STRIPE * (repo == "billing")),
        )
        commit(root)
        git(root, "remote", "add", "origin", REMOTES[repo])
        publish_copy(root, name, database)
    yield name, roots
    kg.Workspace(name, database=database).remove()


@pytest.fixture
def without_the_route(company, monkeypatch):
    root = company[1]["billing"]
    git(root, "update-ref", "refs/remotes/origin/main", "HEAD")
    (root / "app.py").write_text((root / "app.py").read_text().partition("@app.get")[0])
    commit(root)
    monkeypatch.chdir(root)
    yield root
    git(root, "reset", "--hard", "origin/main")


def link(company, repo, blobs):
    return f"https://{blobs}/{git(company[1][repo], 'rev-parse', 'HEAD')}"


def test_status_lists_the_repositories_and_what_none_accounts_for(company):
    name, roots = company
    status = run_json("status", "-w", name)
    assert [(one["repo"], one["identity"], one["commit"]) for one in status["company"]["repositories"]][
        :2
    ] == [
        ("accounts", "gitlab.com/acme/people/accounts", git(roots["accounts"], "rev-parse", "HEAD")),
        ("billing", "github.com/acme/billing", git(roots["billing"], "rev-parse", "HEAD")),
    ]
    missing = {
        kind: [one["name"] for one in status["company"][kind]["listed"]]
        for kind in ("images", "hosts", "packages")
    }
    assert missing == {
        "images": ["ghcr.io/acme/fraud"],
        "hosts": ["api.stripe.com"],
        "packages": ["pypi:flask", "pypi:requests", "pypi:stripe"],
    }
    assert status["nodes"]["Repo"] == 4
    assert [one["remedy"][:37] for one in status["unseen"]] == ["Add its repository with `kg publish`,"]
    printed = run("status", "-w", name).stdout
    assert "just now" in printed or "ago" in printed
    assert "Images with no published source" in printed
    assert "sesame" not in printed + json.dumps(status)


def test_with_no_checkout_every_question_is_answered_and_links_to_the_published_commit(
    company, tmp_path, monkeypatch
):
    name = company[0]
    monkeypatch.chdir(tmp_path)
    billing = link(company, "billing", "github.com/acme/billing/blob")
    accounts = link(company, "accounts", "gitlab.com/acme/people/accounts/-/blob")
    for command in (
        ["envs"],
        ["flags"],
        ["check", "--sarif"],
        ["cypher", "RETURN 1"],
        ["explain", "list_billing"],
    ):
        assert run(*command, "-w", name).exit_code == 0
    assert f"{billing}/app.py#L10" in run("search", "list billing", "-w", name).stdout
    assert run_json("search", "list billing", "-w", name)["results"][0]["url"] == f"{billing}/app.py#L10"
    deps = run("deps", "accounts", "-w", name)
    assert f"{accounts}/app.py#L12" in deps.stdout
    assert "gitops/prod/accounts.yaml:" in deps.stdout  # Its host is of no known kind.
    assert deps.stderr == ""
    assert "page.billing_total()" in run("context", "list billing", "-w", name).stdout
    with Kept() as kept:
        assert f"{accounts}/app.py#L" in mcp_jobs.ask(kept, name, "impact", ("GET /billing/items",), {})
    assert "is in no repository that is published" in run("diff", "-w", name).stderr
    assert "read only in a checkout of it. Give a file" in run("eval", "-w", name).stderr


def test_the_edits_of_one_checkout_are_judged_against_the_others_and_nothing_is_written(
    company, database, without_the_route
):
    name, store = company[0], database.store(company[0])
    before = store.record(), dump(store)
    (broken,) = json.loads(run("diff", "origin/main", "-w", name, "--json").stdout)["breaks"]
    assert [(user["repo"], user["url"]) for user in broken["users"]] == [
        ("accounts", link(company, "accounts", "gitlab.com/acme/people/accounts/-/blob") + "/app.py#L12"),
        ("exports", link(company, "exports", "github.com/acme/exports/blob") + "/app.py#L12"),
    ]
    affected = run_json("impact", "--diff", "origin/main", "-w", name)["affected"]
    assert {"list_accounts", "list_exports"} <= {item["name"] for item in affected}
    assert (store.record(), dump(store)) == before


def test_a_workspace_is_either_ingested_or_published_to(company, shop):
    name, roots = company
    assert "is made by `kg publish`" in run("ingest", roots["billing"], "-w", name).stderr
    assert "was made by `kg ingest`" in run("publish", roots["billing"], "-w", shop.name).stderr
    assert "is not published to" in run("remove", "payroll", "-w", name).stderr


def test_a_checkout_that_git_cannot_read_is_not_taken_for_a_new_repository(company, tmp_path):
    root = write(tmp_path, "--- .git\ngitdir: gone\n--- app.py\n")
    assert "cannot tell which repository it is" in run("publish", root, "-w", company[0]).stderr


def test_the_jobs_of_the_manual_publish_and_fail_a_change_that_breaks_others(
    company, without_the_route, tmp_path
):
    github, gitlab = map(yaml.safe_load, blocks(page("team-server.md"), "yaml"))
    steps = {step.get("name"): step.get("run") for step in github["jobs"]["kg"]["steps"]}
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "KG_WORKSPACE": company[0],
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": git(without_the_route, "rev-parse", "origin/main"),
    }

    def job(script):
        return subprocess.run(["bash", "-ec", script], env=variables, capture_output=True, text=True)

    assert job(steps["Check"]).returncode == job("\n".join(gitlab["kg-check"]["script"])).returncode == 7
    summary = (tmp_path / "summary.md").read_text()
    assert "`/billing/items`" in summary
    assert "[`exports/app.py:12`](https://github.com/acme/exports/blob/" in summary
    git(without_the_route, "reset", "--hard", "origin/main")
    for script in steps["Publish"], "\n".join(gitlab["kg-publish"]["script"]):
        assert (done := job(script)).returncode == 0, done.stderr
        assert "billing at" in done.stdout


def test_a_list_is_published_on_dask_and_one_that_fails_stops_no_other(database, new_name, tmp_path):
    name, root = new_name(), write(tmp_path / "Ledger.git", "--- ledger.py\ndef post_entry(): ...\n")
    commit(root)
    (tmp_path / "list").write_text(f"# Ours\n{(tmp_path / 'absent').as_uri()}\n\n{root.as_uri()}\r\n")
    done = run("publish", "--list", tmp_path / "list", "--workers", 1, "-w", name, "--json")
    outcomes = {Path(one["url"]).name: one for one in json.loads(done.stdout)["repositories"]}
    assert outcomes["absent"]["error"].startswith("git cannot clone it")
    assert (done.exit_code, outcomes["Ledger.git"]["published"]["repository"]["repo"]) == (1, "Ledger")
    workspace = kg.Workspace(name, database=database)
    assert workspace.search("post entry").results[0].name == "post_entry"
    assert run_json("remove", root.as_uri(), "-w", name)["remaining"] == []
    assert database.store(name).record() is None
    assert (
        database.channel.read("MATCH (n:KgRepository|KgName|KgOwner {of: $name}) RETURN n", name=name) == []
    )
