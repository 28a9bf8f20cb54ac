"""Make one part of a system unreadable, and every answer that changes must say that it is incomplete."""

import copy
import random
import uuid
from functools import partial
from unittest import mock

import msgspec
import pytest

import kg
from cypher.store import Store
from ingest.search import index as search_index
from tests.support.trees import files_of, write

SEED = 15
LIMIT = 4_000
SYSTEM = f"""
--- kg.toml
[scan]
max_file_bytes = {LIMIT}
--- api/Dockerfile
FROM python:3.12
COPY . .
CMD ["python", "main.py"]
--- api/main.py
import os
from storage import connect

def serve():
    if os.environ.get("NEW_CHECKOUT") == "true":
        connect()

serve()
--- api/storage.py
import os

def connect():
    return os.environ["CACHE_URL"], os.environ["QUEUE_URL"]
--- compose.yaml
services:
  api:
    build: api
    environment: {{CACHE_URL: "redis://cache:6379", QUEUE_URL: none}}
  cache: {{image: "redis:7"}}
--- compose.override.yaml
services:
  api:
    environment: {{NEW_CHECKOUT: "true"}}
--- deploy/staging/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: api}}
spec:
  template:
    spec:
      containers: [{{name: api, image: acme/api, envFrom: [{{configMapRef: {{name: api}}}}]}}]
--- deploy/staging/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {{name: api}}
data: {{CACHE_URL: "redis://cache:6379", QUEUE_URL: none, NEW_CHECKOUT: "true"}}
--- deploy/staging/cache.yaml
apiVersion: v1
kind: Pod
metadata: {{name: cache, labels: {{app: cache}}}}
spec: {{containers: [{{name: cache, image: "redis:7"}}]}}
---
apiVersion: v1
kind: Service
metadata: {{name: cache}}
spec: {{selector: {{app: cache}}}}
--- chart/Chart.yaml
apiVersion: v2
name: shop
version: 1.0.0
dependencies: [{{name: cache, version: 1.0.0}}]
--- chart/values-prod.yaml
queue: https://sqs.eu-west-1.amazonaws.com/111122223333/jobs
--- chart/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {{name: api}}
spec:
  template:
    spec:
      containers:
        - name: api
          image: acme/api
          env:
            - {{name: CACHE_URL, value: "redis://cache:6379"}}
            - {{name: QUEUE_URL, value: "{{{{ .Values.queue }}}}"}}
--- chart/charts/cache/Chart.yaml
apiVersion: v2
name: cache
version: 1.0.0
--- chart/charts/cache/templates/cache.yaml
apiVersion: v1
kind: Pod
metadata: {{name: cache, labels: {{app: cache}}}}
spec: {{containers: [{{name: cache, image: "redis:7"}}]}}
---
apiVersion: v1
kind: Service
metadata: {{name: cache}}
spec: {{selector: {{app: cache}}}}
--- terraform/prod/main.tf
provider "aws" {{}}
resource "aws_s3_bucket" "files" {{ bucket = "shop-files" }}
--- terraform/prod/queue.tf
resource "aws_sqs_queue" "jobs" {{ name = "jobs" }}
--- flags/prod.flagd.json
{{"flags": {{"dark": {{"state": "ENABLED", "variants": {{"on": true}}, "defaultVariant": "on"}}}}}}
"""
FILES = files_of(SYSTEM)


def break_syntax(root, path):
    lines = FILES[path].splitlines(keepends=True)
    lines.insert(min(3, len(lines) - 1), '{ ( [ "\n')
    (root / path).write_text("".join(lines))


def swell(root, path):
    (root / path).write_text(FILES[path] + "\n" * LIMIT)


def remove_subchart(root):
    for path in FILES:
        if path.startswith("chart/charts/"):
            (root / path).unlink()


def damages():
    """Every file in turn. The seed picks one of two ways, but a file that discovery goes by gets both."""
    choose, ways = random.Random(SEED).choice, (break_syntax, swell)
    for path in sorted(FILES.keys() - {"kg.toml"}):
        chosen = [swell if path.endswith("Dockerfile") else choose(ways)]
        for damage in ways if path.endswith(("main.py", "values-prod.yaml", ".flagd.json")) else chosen:
            yield pytest.param(partial(damage, path=path), id=f"{damage.__name__}:{path}")
    yield pytest.param(remove_subchart, id="remove_subchart")


def answers_of(workspace):
    questions = {
        "envs": workspace.environments,
        "staging and prod": partial(workspace.compare, "staging", "prod"),
        "local and prod": partial(workspace.compare, "local", "prod"),
    }
    for name in (None, "local", "staging", "prod"):
        questions |= {
            f"deps in {name}": partial(workspace.deps, environment=name),
            f"deps of api in {name}": partial(workspace.deps, "api", environment=name),
            f"deps on cache in {name}": partial(workspace.deps, "cache", environment=name, reverse=True),
            f"flags in {name}": partial(workspace.flags, environment=name),
            f"check in {name}": partial(workspace.check, environment=name),
        }
    questions["explain"] = partial(workspace.explain, "api/main.py:4", environment="prod")
    for name in "local", "staging", "prod":
        questions[f"impact in {name}"] = partial(workspace.impact, "connect", environment=name)
    questions["show api"] = partial(workspace.show, "api")
    questions["show a variable"] = partial(workspace.show, "CACHE_URL")
    with mock.patch.object(Store, "rows", _remembering(Store.rows)):
        return {question: _answer(ask) for question, ask in questions.items()}


def _remembering(read):
    """The questions share most of their queries, and the graph stands still meanwhile."""
    results = {}

    def rows(store, query, /, **parameters):
        key = repr((query, parameters))
        if key not in results:
            results[key] = read(store, query, **parameters)
        return copy.deepcopy(results[key])

    return rows


def _answer(ask):
    try:
        return msgspec.to_builtins(ask())
    except kg.UnknownNameError as error:
        return {"complete": "could not read" not in str(error), "error": str(error)}


@pytest.fixture(scope="module")
def system(database, tmp_path_factory):
    root = write(tmp_path_factory.mktemp("parts") / "repo", SYSTEM)
    # No question searches, and the indexes take most of an ingest's time.
    with mock.patch.object(search_index, "refresh", return_value=[]):
        name = kg.ingest(root, workspace=f"test-{uuid.uuid4().hex[:12]}", database=database).workspace
        workspace = kg.Workspace(name, database=database)
        yield root, workspace, answers_of(workspace)
    workspace.remove()


def test_the_whole_system_is_read(system):
    *_, whole = system
    assert {question: answer.get("unseen") for question, answer in whole.items()} == {q: [] for q in whole}
    assert {edge["to"]["name"] for edge in whole["deps of api in prod"]["dependencies"]} == {"cache", "jobs"}


@pytest.mark.parametrize("damage", list(damages()))
def test_an_answer_that_changes_says_that_it_is_incomplete(system, damage):
    root, workspace, whole = system
    damage(write(root, SYSTEM))
    workspace.refresh()
    changed = {
        question: answer for question, answer in answers_of(workspace).items() if answer != whole[question]
    }
    assert changed
    assert [question for question, answer in changed.items() if answer["complete"]] == []
