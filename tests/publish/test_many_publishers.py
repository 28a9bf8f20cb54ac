"""Whatever is published, withdrawn or killed, by however many at once, the graph is that of one ingest."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import pytest

import kg
from cypher.batches import Batches
from ingest.publish import scope
from tests.support.commands import run
from tests.support.companies import differences_from, gitops, ingested, publish_copy, rewrite, service
from tests.support.repositories import commit, git

SERVICES = ("accounts", "billing", "catalog", "delivery", "exports", "fraud", "gifts")
CALLS = {name: SERVICES[at + 1 : at + 2] for at, name in enumerate(SERVICES)}
COMPOSE = "--- compose.yaml\nservices:\n  web: {build: ., environment: {DB_HOST: db}}\n  db: {image: redis}\n"
SEEDS = range(int(os.environ.get("KG_TEST_MUTATIONS", "1")))


class Killed(BaseException):
    pass


@contextmanager
def killed_at(write):
    """As a job dies just before that write."""
    writes, apply = count(), Batches._apply

    def dying(*arguments):
        if next(writes) == write:
            raise Killed
        return apply(*arguments)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(Batches, "_apply", dying)
        yield


def another_version(chance, repo):
    if repo == "gitops":
        deployed = chance.sample(SERVICES, 6)
        return gitops({name: CALLS[name] for name in deployed}, chance.choice(["prod", "prod", "staging"]))
    calls = [*chance.sample([name for name in SERVICES if name != repo], chance.randrange(2)), *CALLS[repo]]
    extra = chance.choice(["", "import yaml", f"LIMIT = os.environ['{repo.upper()}_LIMIT']", COMPOSE])
    return service(repo, dict.fromkeys(calls), chance.choice(["items", "things"]), extra)


@pytest.mark.parametrize("seed", SEEDS)
def test_eight_at_once_and_then_edits_removals_and_kills(database, new_name, tmp_path, seed):
    chance, name = random.Random(seed), new_name()
    texts = {"gitops": gitops(CALLS)} | {repo: service(repo, CALLS[repo]) for repo in SERVICES}
    roots = {repo: rewrite(tmp_path / repo, text) for repo, text in texts.items()}
    store, workspace = database.store(name), kg.Workspace(name, database=database)
    with ThreadPoolExecutor(len(roots)) as jobs:
        list(jobs.map(lambda root: publish_copy(root, name, database), roots.values()))
    assert differences_from(ingested(roots.values()), store) == []

    for action in chance.sample(["publish", "publish", "remove", "kill", "kill"], 5):
        repo = chance.choice(sorted(roots if action == "remove" else texts))
        if action == "remove":
            workspace.remove(roots.pop(repo).name)
        else:
            roots[repo] = rewrite(tmp_path / repo, another_version(chance, repo))
            if action == "kill":
                with killed_at(chance.randrange(1, 20)):
                    publish_copy(roots[repo], name, database)
                # Whoever comes next finishes what the job left, or takes it back.
                publish_copy(roots[chance.choice(sorted(roots))], name, database)
                assert workspace.finished
            publish_copy(roots[repo], name, database)
        assert differences_from(ingested(roots.values()), store) == [], (action, repo)


def test_one_of_many_that_one_repository_deploys_is_joined_with_only_its_neighbours(
    database, new_name, tmp_path, monkeypatch
):
    name, settle, leases = new_name(), scope.settle, []
    texts = {repo: service(repo, CALLS[repo]) for repo in SERVICES[:5]} | {"gitops": gitops(CALLS)}
    roots = {repo: rewrite(tmp_path / repo, text) for repo, text in texts.items()}
    for root in roots.values():
        publish_copy(root, name, database)

    def noting_the_lease(*arguments, **options):
        leases.append(database.store(name).record().writer)
        return settle(*arguments, **options)

    monkeypatch.setattr(scope, "settle", noting_the_lease)
    rewrite(roots["billing"], service("billing", CALLS["billing"], route="invoices"))
    assert publish_copy(roots["billing"], name, database).joined == ["accounts", "catalog", "gitops"]
    assert leases == [None]
    findings = kg.Workspace(name, database=database).check().findings
    assert [one.subject for one in findings if one.rule == "unserved-request"] == ["GET /billing/items"]


def test_one_that_is_overtaken_twice_joins_while_it_holds_the_workspace(
    database, new_name, tmp_path, monkeypatch
):
    name, prepare, is_held = new_name(), scope.prepare, []
    roots = [
        rewrite(tmp_path / repo, service(repo, ["billing"])) for repo in ("billing", "accounts", "catalog")
    ]
    rivals = roots[1:]

    def overtaken(work, listings, change, *rest):
        prepared = prepare(work, listings, change, *rest)
        if change.repo == "billing":
            record = database.store(name).record()
            is_held.append(bool(record and record.writer))
            if rivals:
                publish_copy(rivals.pop(), name, database)
        return prepared

    monkeypatch.setattr(scope, "prepare", overtaken)
    assert publish_copy(roots[0], name, database).tries == 3
    assert is_held == [False, False, True]
    assert differences_from(ingested(roots), database.store(name)) == []


_DIES_WHILE_WRITING = """
import os, signal, sys, kg
from cypher.writer import Writer
Writer.add_edges = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
kg.publish(sys.argv[1], workspace=sys.argv[2], workers=0)
"""


def test_readers_are_warned_of_a_killed_job_and_a_late_one_changes_nothing(database, new_name, tmp_path):
    name, root = new_name(), rewrite(tmp_path / "billing", service("billing"))
    first = commit(root)
    publish_copy(root, name, database)
    (root / "more.py").write_text("def refund(): ...\n")
    second = commit(root)
    assert (
        subprocess.run([sys.executable, "-c", _DIES_WHILE_WRITING, root, name]).returncode == -signal.SIGKILL
    )
    assert "A job is writing billing, or was cut short" in run("show", "list_billing", "-w", name).stderr
    assert publish_copy(root, name, database).result == "published"
    assert run("show", "refund", "-w", name).stderr == ""
    assert publish_copy(root, name, database).result == "unchanged"

    # A shallow clone of the older commit knows nothing of the newer, which was made in the same second.
    git(root, "branch", "older", first)
    git(tmp_path, "clone", "--depth=1", "--branch=older", root.as_uri(), "late/billing")
    git(tmp_path / "late/billing", "remote", "remove", "origin")
    late = publish_copy(tmp_path / "late/billing", name, database)
    assert (late.result, late.repository.commit) == ("superseded", second)
    assert publish_copy(tmp_path / "late/billing", name, database, force=True).repository.commit == first
