"""Repositories that are published one by one, each with no other checkout, give the graph of one ingest."""

import random

import pytest

import kg
from infra_parsers import programs
from tests.support.companies import (
    CHART,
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
    graph = ingested(roots.values())
    assert differences_from(graph, database.store(name)) == []
    assert joined[order[0]] == []

    # Each of these comes last in turn, and so is joined with only some of the others.
    for repo in "storefront", "deploy":
        kg.Workspace(name, database=database).remove(repo)
        publish_copy(roots[repo], name, database)
        assert differences_from(graph, database.store(name)) == []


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


@pytest.mark.parametrize(
    "folders", [["k8s/prod"] * 3, ["k8s"] * 3, ["k8s/prod", "deploy/prod", "manifests/prod"]], ids=str
)
def test_services_with_manifests_of_their_own_share_one_environment(database, new_name, tmp_path, folders):
    calls, name = {"dataset": ["layer", "widget"], "layer": [], "widget": []}, new_name()
    roots = [
        write(tmp_path / repo, service(repo, calls[repo]) + gitops({repo: calls[repo]}, folder))
        for repo, folder in zip(calls, folders, strict=True)
    ]
    graph = ingested(roots)
    assert len(graph.labelled("Environment")) == 1
    for root in roots:
        publish_copy(root, name, database)
    assert differences_from(graph, database.store(name)) == []
    write(roots[1], "--- tiles.py\ndef draw(): ...\n")
    publish_copy(roots[1], name, database)
    assert differences_from(ingested(roots), database.store(name)) == []
