"""Which repositories a publisher is joined with, and how much of each it takes."""

import os

import pytest

from cypher.repositories import Repositories
from infra_parsers.helm.sources import LocalChart
from ingest.link.deployment.leads import Leads
from ingest.publish import before, index, neighbours, scope
from tests.support.commands import run, run_json
from tests.support.companies import (
    CHART,
    differences_from,
    gitops,
    ingested,
    publish_copy,
    rewrite,
    service,
)
from tests.support.trees import write

WITH_SIGN_IN = """
--- compose.NAME.yaml
services:
  NAME: {build: ., environment: {SIGNIN_URL: "http://signin"}}
  signin: {image: ghcr.io/acme/signin}
"""


def test_a_program_that_many_start_does_not_bring_them_all_together(
    database, new_name, tmp_path, monkeypatch
):
    monkeypatch.setattr(neighbours, "MOST_SHARING_A_NAME", 1)
    name = new_name()
    roots = [
        write(tmp_path / "gitops", gitops({"signin": []})),
        write(tmp_path / "signin", service("signin")),
    ]
    for repo in "accounts", "billing", "catalog":
        extra = WITH_SIGN_IN.replace("NAME", repo) + "--- models.py\n"
        roots.append(write(tmp_path / repo, service(repo, ["signin"], extra=extra)))
    joined = [publish_copy(root, name, database).joined for root in roots]
    assert joined[-1] == ["gitops", "signin"]
    assert differences_from(ingested(roots), database.store(name)) == []


@pytest.mark.parametrize(("third", "joined"), [("DB_USER", []), ("LEDGER_CURRENCY", ["jobs"])])
def test_common_variables_alone_make_no_neighbours(database, new_name, tmp_path, third, joined):
    name, variables = new_name(), ["DB_HOST", "DB_NAME", third]
    given = ", ".join(f"{{name: {variable}, value: x}}" for variable in variables)
    reads = "".join(f"os.environ['{variable}']\n" for variable in variables)
    roots = [
        write(tmp_path / "jobs", gitops({"restore": []}).replace("env: []", f"env: [{given}]")),
        write(tmp_path / "ledger", service("ledger", extra=reads)),
    ]
    assert [publish_copy(root, name, database).joined for root in roots] == [[], joined]
    assert differences_from(ingested(roots), database.store(name)) == []


def test_a_source_that_was_guessed_gives_way_to_the_one_that_the_image_names(database, new_name, tmp_path):
    name, variables = new_name(), ["LEDGER_CURRENCY", "LEDGER_REGION", "LEDGER_ROUNDING"]
    given = ", ".join(f"{{name: {variable}, value: x}}" for variable in variables)
    reads = "".join(f"os.environ['{variable}']\n" for variable in variables)
    deployed = gitops({"ledger": [], "mailer": []}) + gitops({"poodle": []}).replace(
        "env: []", f"env: [{given}]"
    )
    roots = [
        write(tmp_path / "ledger", service("ledger", extra=reads)),
        write(tmp_path / "mailer", service("mailer")),
        write(tmp_path / "gitops", deployed),
        write(tmp_path / "poodle", service("poodle")),
    ]
    guess = "file:ledger:app.py", "RUNS_IN", "svc:prod:default/poodle", ""
    assert guess in ingested(roots[:3]).edges and guess not in ingested(roots).edges
    for root in roots:
        publish_copy(root, name, database)
    assert differences_from(ingested(roots), database.store(name)) == []


def depths_of(monkeypatch):
    """Fills with how much of each repository the last join took."""
    taken, join = {}, scope.join

    def noting(company, planner, planned, depths, backdrop):
        taken.update({repo: depth.name for repo, depth in depths.items()})
        return join(company, planner, planned, depths, backdrop)

    monkeypatch.setattr(scope, "join", noting)
    return taken


def test_neighbours_are_joined_by_no_more_than_their_outlines(database, new_name, tmp_path, monkeypatch):
    calls, name = {"accounts": ["billing"], "catalog": [], "billing": ["catalog"]}, new_name()
    roots = [write(tmp_path / "gitops", gitops(calls))]
    roots += (write(tmp_path / repo, service(repo, others)) for repo, others in calls.items())
    for root in roots[:-1]:
        publish_copy(root, name, database)
    taken = depths_of(monkeypatch)
    publish_copy(roots[-1], name, database)
    assert taken == {"billing": "WHOLE", "gitops": "WHOLE", "accounts": "OUTLINE", "catalog": "SURFACE"}
    assert differences_from(ingested(roots), database.store(name)) == []


@pytest.mark.parametrize("is_lost", [False, True])
def test_the_join_before_a_change_is_made_here_only_if_its_own_process_is_lost(
    database, new_name, tmp_path, monkeypatch, is_lost
):
    calls, name = {"accounts": ["billing"], "catalog": [], "billing": ["catalog"]}, new_name()
    roots = [write(tmp_path / "gitops", gitops(calls))]
    roots += (write(tmp_path / repo, service(repo, others)) for repo, others in calls.items())
    for root in roots[:-1]:
        publish_copy(root, name, database)
    made_here, publisher, join = [], os.getpid(), before.join

    def noting(*arguments):
        if is_lost and os.getpid() != publisher:
            os._exit(1)
        made_here.append(arguments)
        return join(*arguments)

    monkeypatch.setattr(before, "join", noting)
    monkeypatch.setattr(before, "team_size", lambda *_: 2)
    for text in service("billing", ["catalog"]), service("billing", route="invoices"):
        publish_copy(write(roots[-1], text), name, database)
        assert differences_from(ingested(roots), database.store(name)) == []
    assert len(made_here) == 2 * is_lost


@pytest.mark.parametrize(
    ("sent", "joined"),
    [
        ('get(base + f"/ledger/{id}/entries")', ["ledger"]),
        ('post(base + f"/ledger/{id}/entries")', []),
        ('get(base + f"/ledger/entries/{id}")', []),
        ('get(base + "/entries")', []),
    ],
)
def test_a_path_makes_neighbours_only_with_its_method_and_parameters(
    database, new_name, tmp_path, sent, joined
):
    texts = {
        "ledger": service("ledger", route="<id>/entries"),
        "reports": service("reports", extra=f"def read(base, id):\n    requests.{sent}"),
    }
    name, roots = new_name(), [write(tmp_path / repo, text) for repo, text in texts.items()]
    assert [publish_copy(root, name, database).joined for root in roots] == [[], joined]
    assert len(ingested(roots).edges_of_type("REQUESTS")) == len(joined)


WORDS = ["search", "suggest", "spell"]


@pytest.mark.parametrize(("paths", "joined"), [(WORDS[:2], []), (WORDS, ["finder"])])
def test_among_many_repositories_paths_of_one_word_count_from_three(
    database, new_name, tmp_path, monkeypatch, paths, joined
):
    monkeypatch.setattr(index, "MOST_SHARING_A_NAME", 1)
    served = "".join(f'@app.get("/{word}")\ndef {word}(): ...\n' for word in WORDS)
    sent = "".join(f'def {path}(base):\n    requests.get(base + "/{path}")\n' for path in paths)
    name, texts = (
        new_name(),
        {"finder": service("finder", extra=served), "reports": service("reports", extra=sent)},
    )
    roots = [write(tmp_path / repo, text) for repo, text in texts.items()]
    assert [publish_copy(root, name, database).joined for root in roots] == [[], joined]


def test_translations_make_no_deployment_repository(database, new_name, tmp_path):
    name, locales = (
        new_name(),
        "".join(f"\n--- config/locales/{one}.yml\nhello: x" for one in ("cy", "de", "fr")),
    )
    publish_copy(write(tmp_path / "site", service("site", extra=locales)), name, database)
    assert not Repositories(database.store(name)).listings()["site"].is_deployment


ON_A_NETWORK = """
--- compose.yaml
services:
  NAME: {build: ., environment: {LOG_STYLE: plain}}
networks: {default: {name: NETWORK, external: true}}
--- models.py
"""


def test_a_repository_whose_environment_is_renamed_is_only_outlined(
    database, new_name, tmp_path, monkeypatch
):
    name, roots, taken = new_name(), [], depths_of(monkeypatch)
    networks = {"signin": "own", "billing": "shared", "catalog": "shared", "accounts": "other"}
    for repo, network in networks.items():
        extra = ON_A_NETWORK.replace("NAME", repo).replace("NETWORK", network)
        roots.append(write(tmp_path / repo, service(repo, extra=extra)))
    roots.insert(0, write(tmp_path / "gitops", gitops({"other": []})))
    for count, root in enumerate(roots, 1):
        publish_copy(root, name, database)
        assert differences_from(ingested(roots[:count]), database.store(name)) == [], root.name
    assert (taken["accounts"], taken["signin"]) == ("WHOLE", "OUTLINE")


WRAPPER = """
--- helm/NAME/Chart.yaml
apiVersion: v2
name: NAME
version: 1.0.0
dependencies:
  - {name: service, version: 1.0.0, repository: "https://acme.github.io/charts"}
--- helm/NAME/values.yaml
service: {image: ghcr.io/acme/NAME}
--- helm/values-prod.yaml
service: {replicas: 3}
--- helm/values-dev.yaml
service: {replicas: 1}
""" + "".join(f"--- part_{number}.py\n" for number in range(4))


def test_a_chart_that_many_install_does_not_bring_them_together(database, new_name, tmp_path):
    name, roots = new_name(), [write(tmp_path / "charts", CHART)]
    for repo in "accounts", "billing", "catalog", "delivery":
        roots.append(write(tmp_path / repo, service(repo, extra=WRAPPER.replace("NAME", repo))))
    joined = [publish_copy(root, name, database).joined for root in roots]
    assert joined[-1] == ["charts"]
    assert differences_from(ingested(roots), database.store(name)) == []


def test_status_tells_of_a_path_that_was_too_plain_to_join_by(database, new_name, tmp_path, monkeypatch):
    monkeypatch.setattr(index, "MOST_SHARING_A_NAME", 1)
    name, sending = new_name(), 'def find(base):\n    requests.get(base + "/search")'
    finder = write(tmp_path / "finder", service("finder", extra='@app.get("/search")\ndef search(): ...'))
    reports = write(tmp_path / "reports", service("reports", extra=sending))
    assert len(ingested([finder, reports]).edges_of_type("REQUESTS")) == 1

    def told_after(root):
        assert publish_copy(root, name, database, force=True).joined == []
        return run_json("status", "-w", name)["company"]["unfollowed"]["listed"]

    told = [{"name": "GET /search", "needed_by": ["reports"], "offered_by": ["finder"]}]
    assert list(map(told_after, (finder, reports, finder))) == [[], told, told]
    assert "GET /search" in run("status", "-w", name).stdout
    assert told_after(rewrite(reports, service("reports"))) == []


def test_a_caller_is_joined_without_the_jobs_of_others_and_each_chart_is_read_once(
    database, new_name, tmp_path, monkeypatch
):
    """All install one chart, which so has a part in every service. The image of `catalog` has no source."""

    def installing(repo, calls=(), image=""):
        addresses = ", ".join(f"{other.upper()}_URL: 'http://{other}'" for other in calls)
        values = f"{{image: {image or f'ghcr.io/acme/{repo}'}, env: {{{addresses}}}}}"
        chart = WRAPPER.replace("{image: ghcr.io/acme/NAME}", values).replace("NAME", repo)
        return write(tmp_path / repo, service(repo, calls, extra=chart))

    name, roots = new_name(), [write(tmp_path / "charts", CHART)]
    roots += installing("catalog", ["backups"], "restore"), installing("accounts", ["billing"])
    for root in roots:
        publish_copy(root, name, database)
    roots.append(installing("billing", ["catalog"]))
    rendered, render, examined, find = [], LocalChart.render, set(), Leads.find
    with monkeypatch.context() as patch:
        patch.setattr(LocalChart, "render", lambda *all: rendered.append(all[0].folder) or render(*all))
        patch.setattr(Leads, "find", lambda leads: examined.add(leads._deployed.name) or find(leads))
        assert publish_copy(roots[-1], name, database).joined == ["accounts", "catalog", "charts"]
    assert examined == {"accounts", "billing"}
    assert rendered.count("accounts/helm/accounts") == len(["dev", "prod"])
    assert differences_from(ingested(roots), database.store(name)) == []
