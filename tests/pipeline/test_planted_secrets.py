"""Each secret holds the word `planted`, which must appear nowhere that kg writes."""

import json
import os
import re
from pathlib import Path

from tests.support.commands import run

PROJECT = """
    --- compose.yaml
    services:
      api:
        build: .
        command: serve --db-password planted1x
        env_file: api.env
        environment: {DB_PASSWORD: planted2x, DB_URL: "postgres://app:planted3x@db:5432/app"}
      db: {image: postgres, environment: [POSTGRES_PASSWORD=planted4x]}
    --- api.env
    SECRET_KEY=planted5x
    --- Dockerfile
    FROM python
    ENV API_TOKEN=planted6x
    COPY . .
    --- k8s/all.yaml
    {apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {anything: planted7x}}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: config}
    data: {app.properties: "db.password=planted8x"}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      template:
        spec:
          containers:
          - name: api
            image: api
            envFrom: [{secretRef: {name: keys}}, {configMapRef: {name: config}}]
            env: [{name: REDIS_URL, value: "redis://:planted9x@cache:6379"}]
    --- chart/Chart.yaml
    {apiVersion: v2, name: chart, version: 1.0.0}
    --- chart/values.yaml
    password: planted10x
    --- chart/templates/pod.yaml
    apiVersion: v1
    kind: Pod
    metadata: {name: job}
    spec: {containers: [{name: job, image: job, env: [{name: LOGIN, value: "a:{{ .Values.password }}"}]}]}
    --- overlay/kustomization.yaml
    secretGenerator: [{name: words, literals: [word=planted30x]}]
    --- infra/main.tf
    provider "aws" { secret_key = "planted11x" }
    variable "word" {
      sensitive = true
      default   = "planted12x"
    }
    resource "aws_db_instance" "db" { password = "planted13x" }
    resource "aws_lambda_function" "mail" {
      environment { variables = { PLAIN = var.word, SMTP_PASSWORD = "planted14x" } }
    }
    --- src/main/resources/application.properties
    spring.datasource.password=planted15x
    --- appsettings.json
    {"ConnectionStrings": {"Db": "Host=db;Username=app;Password=planted16x"}}
    --- api.py
    import os
    PASSWORD = "planted17x"
    def connect(password="planted18x"):
        '''Uses postgres://app:planted19x@db/app.'''
        return os.getenv("DB_PASSWORD", "planted20x"), os.environ["DB_URL"]
    SOMETHING = "ghp_planted21xA1b2C3d4E5f6G7h8I9j0K1l2M3"
    --- web.ts
    export const connect = () => ({ clientSecret: process.env.SECRET_KEY || "planted22x" })
    --- broken.go
    func connect( { password := "planted23x"
    --- run.sh
    export DB_PASSWORD=planted24x
    connect() { psql --password planted25x "${API_SECRET:-planted26x}"; }
    --- README.md
    # Connect
    Set DB_PASSWORD=planted27x, or:

        password: planted28x
    --- broken/compose.yaml
    services: {a: {environment: {PASSWORD: planted29x
"""
COMMANDS = [
    ["status"], ["check"], ["envs"], ["deps"], ["flags"], ["show", "DB_PASSWORD"], ["show", "PLAIN"],
    ["search", "connect password", "--limit", "0"], ["context", "connect docs", "--budget", "20000"],
    ["explain", "api.py:connect"], ["impact", "DB_URL"], ["deps", "--format", "html"],
    ["overview"], ["callers", "DB_URL"], ["callers", "api.py:connect"],
]  # fmt: skip
EVERYTHING = """MATCH (n) WHERE $workspace IN [n.workspace, n.of, n.name]
RETURN toStringList([key IN keys(n) | n[key]]) AS texts,
  [key IN keys(n) WHERE n[key] IS :: LIST<STRING> | n[key]] AS lists,
  [(n)-[e]->() | properties(e)] AS edges"""


def test_no_secret_is_stored_cached_or_printed(ingested):
    workspace = ingested(PROJECT)
    stored = json.dumps(workspace.store.read(EVERYTHING), default=str)
    results = [run(*command, "-w", workspace.name) for command in COMMANDS]
    printed = "".join(result.output for result in results)
    cached = b"".join(file.read_bytes() for file in Path(os.environ["KG_HOME"]).rglob("*.sqlite"))
    for text in stored, printed, cached.decode("latin-1"):
        assert "REDACTED" in text
        assert sorted(set(re.findall(r"(?i)planted\d*", text))) == []
    assert "postgres://app:REDACTED@db:5432/app" in stored
