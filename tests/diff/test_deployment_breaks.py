"""What breaks in Compose, Helm, Kustomize and Terraform, with the edits that are harmless."""

import pytest

from tests.support.diffs import shared_repository, told

FILES = """
--- web/Dockerfile
FROM python:3.12
COPY . .
CMD ["python", "main.py"]
--- web/main.py
import os
import requests

REGION = os.environ["REGION"]
TOKEN = os.environ["API_TOKEN"]
requests.get(os.environ["API_URL"] + "/prices")
--- api/Dockerfile
FROM python:3.12
COPY . .
CMD ["python", "main.py"]
--- api/main.py
import os

MODE = os.environ["MODE"]
--- worker/Dockerfile
FROM python:3.12
COPY . .
CMD ["python", "main.py"]
--- worker/main.py
import os
import boto3

boto3.client("sqs").receive_message(QueueUrl=os.environ["QUEUE_URL"])
--- compose.yaml
services:
  web:
    build: web
    image: acme/web
    env_file: web.env
    environment:
      API_URL: http://api:8000
    depends_on: [cache]
  api:
    build: api
    image: acme/api
    expose: [8000]
    environment: [MODE=dev]
  cache:
    image: redis:7
--- web.env
REGION=eu
API_TOKEN=ghp_R2d2C3poBb8LukeLeiaHanSoloChewie0123
--- chart/Chart.yaml
apiVersion: v2
name: api
version: 1.0.0
--- chart/values.yaml
image: acme/api:1
env: {}
--- chart/values-staging.yaml
env:
  MODE: staging
--- chart/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: {{ .Values.image }}
          env:
            {{- range $name, $value := .Values.env }}
            - {name: {{ $name }}, value: {{ $value | quote }}}
            {{- end }}
--- k8s/base/kustomization.yaml
resources: [web.yaml, api.yaml]
--- k8s/base/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: acme/web:1
          env:
            - {name: API_URL, value: "http://api:8000"}
            - {name: REGION, valueFrom: {configMapKeyRef: {name: web, key: region}}}
            - {name: API_TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
--- k8s/base/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - {name: api, image: "acme/api:1", env: [{name: MODE, value: live}]}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app: api}
  ports: [{port: 8000}]
--- k8s/overlays/prod/kustomization.yaml
resources: [../../base]
configMapGenerator:
  - name: web
    literals:
      - region=us
secretGenerator:
  - name: web
    literals:
      - token=hunter2hunter2
--- terraform/qa/main.tf
resource "aws_sqs_queue" "jobs" {
  name = "jobs"
}

resource "aws_s3_bucket" "logs" {
  bucket = "logs"
}

resource "aws_s3_bucket_versioning" "logs" {
  bucket = aws_s3_bucket.logs.id
}

resource "aws_ecs_task_definition" "worker" {
  family = "worker"
  container_definitions = jsonencode([{
    name        = "worker"
    image       = "acme/worker:1"
    environment = [{ name = "QUEUE_URL", value = aws_sqs_queue.jobs.url }]
  }])
}
"""
PROD, TERRAFORM = "k8s/overlays/prod/kustomization.yaml", "terraform/qa/main.tf"
QUEUE = 'resource "aws_sqs_queue" "jobs" {\n  name = "jobs"\n}\n'
TOKEN = "ghp_R2d2C3poBb8LukeLeiaHanSoloChewie0123"
CASES = {
    "Compose: an env_file loses a variable": (
        [("web.env", "REGION=eu\n")],
        {"error variable removed REGION": ["main.py:4"]},
    ),
    "Compose: it moves out of the env_file": (
        [("web.env", "REGION=eu\n"), ("compose.yaml", "      API_URL:", "      REGION: eu\n      API_URL:")],
        {},
    ),
    "Compose: a service is renamed": (
        [("compose.yaml", "  api:\n", "  prices:\n")],
        {"error service removed api": ["compose.yaml:7", "main.py:6"]},
    ),
    "Compose: it keeps its name as an alias": (
        [("compose.yaml", "  api:\n", "  prices:\n    networks: {default: {aliases: [api]}}\n")],
        {},
    ),
    "Compose: a service that another depends on is removed": (
        [("compose.yaml", "  cache:\n    image: redis:7\n")],
        {
            "warning deployment changed compose.yaml": ["compose.yaml:8?"],
            "warning service removed cache": ["compose.yaml:8?"],
        },
    ),
    "Compose: it goes with its mention": (
        [("compose.yaml", "  cache:\n    image: redis:7\n"), ("compose.yaml", "    depends_on: [cache]\n")],
        {},
    ),
    "Helm: values lose a variable": (
        [("chart/values-staging.yaml", "MODE", "LEVEL")],
        {"error variable removed MODE": ["main.py:3"]},
    ),
    "Helm: it becomes the chart's default": (
        [
            ("chart/values-staging.yaml", "MODE", "LEVEL"),
            ("chart/values.yaml", "env: {}", "env: {MODE: plain}"),
        ],
        {},
    ),
    "Helm: a template no longer renders": (
        [("chart/templates/api.yaml", "            {{- end }}\n")],
        {"warning deployment changed chart/templates/api.yaml": ["api.yaml:15?"]},
    ),
    "Kustomize: a generated key is renamed": (
        [(PROD, "region=", "zone=")],
        {"error secret changed default/ConfigMap/web/region": ["web.yaml:14"]},
    ),
    "Kustomize: a secret's key is renamed": (
        [(PROD, "token=", "key=")],
        {"error secret changed default/Secret/web/token": ["web.yaml:15"]},
    ),
    "Kustomize: a key is added": ([(PROD, "region=us\n", "region=us\n      - zone=a\n")], {}),
    "Kustomize: a prefix renames the Service": (
        [(PROD, "resources:", "namePrefix: prod-\nresources:")],
        {"warning service changed api": ["web.yaml:13?"]},
    ),
    "Kustomize: the Service changes its port": (
        [("k8s/base/api.yaml", "port: 8000", "port: 80")],
        {"error port changed api:8000": ["web.yaml:13"]},
    ),
    "Terraform: a block that another names is removed": (
        [(TERRAFORM, 'resource "aws_s3_bucket" "logs"', 'resource "aws_s3_bucket" "audit"')],
        {"error resource removed aws_s3_bucket.logs": ["main.tf:10"]},
    ),
    "Terraform: it is renamed everywhere": (
        [
            (TERRAFORM, '"aws_s3_bucket" "logs"', '"aws_s3_bucket" "audit"'),
            (TERRAFORM, "bucket.logs", "bucket.audit"),
            "--- terraform/qa/moved.tf\n# aws_s3_bucket.logs\n"
            "moved {\n  from = aws_s3_bucket.logs\n  to = aws_s3_bucket.audit\n}\n",
        ],
        {},
    ),
    "Terraform: a block moves to another file": (
        [(TERRAFORM, QUEUE), f"--- terraform/qa/queue.tf\n{QUEUE}"],
        {},
    ),
    "Terraform: a queue in a service's variable is removed": (
        [(TERRAFORM, QUEUE)],
        {
            "error resource removed aws_sqs_queue.jobs": ["main.tf:15"],
            "warning variable removed QUEUE_URL": ["main.py:4?"],
        },
    ),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    yield from shared_repository(tmp_path_factory, FILES)


@pytest.mark.parametrize("case", CASES)
def test_an_edit_breaks_these_lines_and_no_others(repository, case):
    edits, breaks = CASES[case]
    assert told(repository.diff(*edits)) == breaks


def test_a_changed_secret_is_in_no_answer(repository):
    edits = [("web.env", TOKEN, TOKEN.replace("Luke", "Yoda")), (PROD, "hunter2hunter2", "hunter3hunter3")]
    diff = repository.diff(*edits, (PROD, "region=us", "region=ca"))
    assert [(change.name, change.before, change.after) for change in diff.changes] == [("REGION", "us", "ca")]
    assert "hunter" not in repr(diff)
    assert "R2d2" not in repr(diff)
