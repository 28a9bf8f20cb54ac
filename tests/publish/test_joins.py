"""Repositories that are published one by one, each with no other checkout, give the graph of one ingest."""

import random

import pytest

import kg
from cypher.repositories import Repositories
from cypher.writer import Writer
from infra_parsers import programs
from ingest.publish import index, neighbours, scope, unresolved
from tests.support.companies import (
    cut_shop,
    differences_from,
    gitops,
    ingested,
    publish_copy,
    rewrite,
    service,
)
from tests.support.repositories import commit, git
from tests.support.trees import write


def test_the_shop_in_six_repositories_is_one_graph_in_any_order(database, new_name, tmp_path):
    roots, name = cut_shop(tmp_path), new_name()
    order = random.Random(4).sample(sorted(roots), len(roots))
    joined = {repo: publish_copy(roots[repo], name, database).joined for repo in order}
    assert differences_from(ingested(roots.values()), database.store(name)) == []
    assert joined[order[0]] == []

    # Each of these comes last in turn, and so is joined with only some of the others.
    for repo in "storefront", "deploy":
        kg.Workspace(name, database=database).remove(repo)
        publish_copy(roots[repo], name, database)
        assert differences_from(ingested(roots.values()), database.store(name)) == []


LIBRARY = """
--- pyproject.toml
[project]
name = "acme-client"
version = "2.1.0"
[build-system]
requires = ["hatchling"]
--- acme/__init__.py
import os
import requests

def setting(name):
    return os.environ[name]

def fetch(path):
    return requests.get(os.environ["LEDGER_URL"] + path)
"""
USER = """
--- pyproject.toml
[project]
name = "reports"
dependencies = ["acme-client>=1,<2", "grpcio"]
--- reports.py
import grpc
from acme import fetch, setting
from stock_pb2_grpc import StockStub

def monthly(channel):
    StockStub(channel).Reserve(setting("REPORT_MONTH"))
    return fetch("/ledger/entries")
"""
LEDGER = """
--- requirements.txt
flask
--- app.py
from flask import Flask
app = Flask(__name__)

@app.get("/ledger/entries")
def entries(): ...
--- stock.proto
syntax = "proto3";
service Stock {
  rpc Reserve (Item) returns (Item);
}
"""


@pytest.mark.parametrize("order", [("client", "ledger", "reports"), ("reports", "ledger", "client")])
def test_calls_reach_a_library_and_a_proto_of_other_repositories(database, new_name, tmp_path, order):
    texts, name = {"client": LIBRARY, "reports": USER, "ledger": LEDGER}, new_name()
    roots = {repo: write(tmp_path / repo, texts[repo]) for repo in order}
    for root in roots.values():
        publish_copy(root, name, database)
    graph, workspace = ingested(roots.values()), kg.Workspace(name, database=database)
    monthly = {(edge.type, edge.target) for edge in graph.edges_from("sym:reports:reports.py:monthly")}
    assert monthly >= {
        ("CALLS", "sym:client:acme/__init__.py:fetch"),
        ("READS_ENV", "var:REPORT_MONTH"),
        ("REQUESTS", "route:ledger:app.py:GET:/ledger/entries"),
        ("REQUESTS", "rpc:Stock/Reserve"),
    }
    assert differences_from(graph, workspace.store) == []
    assert [(one.repo, one.path, one.message) for one in workspace.status().problems.listed] == [
        ("reports", "pyproject.toml", "It asks for acme-client <2,>=1, and client is published at 2.1.0.")
    ]


CHART = """
--- service/Chart.yaml
apiVersion: v2
name: service
version: 1.0.0
--- service/values.yaml
image: ""
env: {}
--- service/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  template:
    spec:
      containers:
        - name: main
          image: {{ .Values.image }}
          env:
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name }}, value: {{ $value | quote }}}
            {{- end }}
"""
GITOPS = """
--- apps/prod/mailer.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: mailer}
spec:
  destination: {namespace: mail, name: prod}
  source:
    repoURL: https://github.com/acme/charts.git
    path: service
    helm:
      valuesObject:
        image: ghcr.io/acme/mailer:1
        env: {OUTBOX_QUEUE_URL: "https://sqs.eu-west-1.amazonaws.com/123456789012/prod-outbox"}
--- terraform/prod/main.tf
provider "aws" {}
module "outbox" {
  source = "git::https://github.com/acme/modules.git//queue"
  name   = "prod-outbox"
}
"""
MODULES = """
--- queue/main.tf
variable "name" {}
resource "aws_sqs_queue" "this" {
  name = var.name
}
"""
MAILER = """
--- kg.toml
[dependencies.mailer]
declare = ["smtp.acme.net"]
--- Dockerfile
FROM python
COPY . .
CMD ["python", "main.py"]
--- main.py
import os
print(os.environ["OUTBOX_QUEUE_URL"])
"""


def test_a_shared_chart_and_a_shared_module_may_come_last(database, new_name, tmp_path, monkeypatch):
    texts, name = {"a-mailer": MAILER, "gitops": GITOPS, "modules": MODULES, "charts": CHART}, new_name()
    roots = [write(tmp_path / repo, text) for repo, text in texts.items()]
    write(roots[0], '--- pyproject.toml\n[project]\nname = "mailer"\n')
    for root in roots:
        commit(root)
        git(root, "remote", "add", "origin", f"git@github.com:acme/{root.name}.git")
        publish_copy(root, name, database)
    workspace = kg.Workspace(name, database=database)
    needed = {edge.target.name for edge in workspace.deps("mailer").dependencies}
    assert needed == {"outbox", "smtp.acme.net"}
    assert differences_from(ingested(roots), workspace.store) == []

    # What Helm printed is stored, so a service's job does not run it.
    monkeypatch.setattr(programs, "run", lambda *_, **__: pytest.fail("Helm was run again."))
    write(roots[0], "--- more.py\ndef send(): ...\n")
    assert publish_copy(roots[0], name, database).joined == ["charts", "gitops", "modules"]
    assert {edge.target.name for edge in workspace.deps("mailer").dependencies} == needed


def test_helm_does_not_run_again_for_the_chart_of_a_neighbour(database, new_name, tmp_path, monkeypatch):
    name, sources = new_name(), "".join(f"--- part_{number}.py\n" for number in range(4))
    billing = write(tmp_path / "billing", service("billing", extra=CHART + sources))
    publish_copy(billing, name, database)
    monkeypatch.setattr(programs, "run", lambda *_, **__: pytest.fail("Helm was run again."))
    accounts = write(tmp_path / "accounts", service("accounts", ["billing"]))
    assert publish_copy(accounts, name, database).joined == ["billing"]


BROKER = """
--- prod/main.tf
provider "aws" {}
resource "aws_sns_topic" "bounces" { name = "bounces" }
resource "aws_sqs_queue" "buffer" { name = "buffer" }
"""
SUBSCRIPTION = """
resource "aws_sns_topic_subscription" "bounces" {
  topic_arn = aws_sns_topic.bounces.arn
  protocol  = "sqs"
  endpoint  = aws_sqs_queue.buffer.arn
}
"""


def test_topics_that_no_code_names_come_and_go_with_their_subscription(database, new_name, tmp_path):
    name = new_name()
    for text, topics in (BROKER + SUBSCRIPTION, {"bounces", "buffer"}), (BROKER, set()):
        root = rewrite(tmp_path / "broker", text)
        publish_copy(root, name, database)
        graph = ingested([root])
        assert {node.properties["name"] for node in graph.labelled("Topic")} == topics
        assert differences_from(graph, database.store(name)) == []


WITH_SIGN_IN = """
--- compose.NAME.yaml
services:
  NAME: {build: ., environment: {SIGNIN_URL: "http://signin"}}
  signin: {image: ghcr.io/acme/signin}
"""


def test_a_program_that_many_start_does_not_bring_them_all_together(
    database, new_name, tmp_path, monkeypatch
):
    monkeypatch.setattr(neighbours, "MOST_OFFERING", 1)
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


def test_a_health_check_of_an_unknown_host_reaches_no_other_repository(database, new_name, tmp_path):
    texts = {
        "ledger": service("ledger", extra='@app.get("/health")\ndef health(): ...'),
        "reports": service("reports", extra='def probe(base):\n    requests.get(base + "/health")'),
    }
    name, roots = new_name(), [write(tmp_path / repo, text) for repo, text in texts.items()]
    graph = ingested(roots)
    assert list(graph.edges_of_type("REQUESTS")) == []
    for root in roots:
        publish_copy(root, name, database)
    assert differences_from(graph, database.store(name)) == []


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
    monkeypatch.setattr(index, "MOST_OFFERING", 1)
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


def test_a_name_with_many_unresolved_calls_lists_none_and_is_still_answered(
    database, new_name, tmp_path, monkeypatch
):
    monkeypatch.setattr(unresolved, "MOST_LISTED", 1)
    name, text = (
        new_name(),
        "--- a.py\nclass Card:\n    def charge(self): ...\ndef pay(card): card.charge()\n",
    )
    roots = [write(tmp_path / repo, text) for repo in ("accounts", "billing")]
    for root in roots:
        publish_copy(root, name, database)
    workspace, charge = kg.Workspace(name, database=database), "sym:accounts:a.py:Card.charge"
    query = "MATCH (n:Unresolved {workspace: $workspace}) RETURN n.calls AS calls, n.omitted AS omitted"
    assert workspace.cypher(query).rows == [{"calls": [], "omitted": 2}]
    for calls in workspace.callers(charge).possible_callers, workspace.impact(charge).unresolved:
        assert sorted(call.repo for call in calls) == ["accounts", "billing"]
    workspace.remove("billing")
    assert differences_from(ingested(roots[:1]), workspace.store) == []


def test_the_segments_of_another_layout_are_made_anew(database, new_name, tmp_path):
    name = new_name()
    roots = [write(tmp_path / repo, service(repo, ["billing"])) for repo in ("billing", "accounts")]
    publish_copy(roots[0], name, database)
    with Writer(database.store(name)) as writer:
        writer.write(
            "MATCH (note:KgNote {of: $workspace}) WHERE note.layout > 0 SET note.layout = 0, note.data = 1"
        )
    assert differences_from(ingested(roots[:1]), database.store(name)) == []
    publish_copy(roots[1], name, database)
    assert differences_from(ingested(roots), database.store(name)) == []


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
