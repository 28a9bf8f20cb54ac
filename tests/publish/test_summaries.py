"""What a summary keeps, what it must not, and that one of every format opens."""

import base64
import gzip
import io
import json
import tarfile

import msgspec
import pytest

import kg
from cypher.repositories import Repositories
from graph_model.errors import DatabaseError
from graph_model.published import SUMMARY_FORMAT, PublishedFile, RepositorySummary, decode_summary
from ingest.cache import Cache
from ingest.publish.packages import admits, offered_packages
from ingest.publish.summaries import summarise, tree_of
from ingest.scan.survey import Survey
from tests.support import stored_summaries
from tests.support.companies import differences_from, ingested, publish_copy, service
from tests.support.trees import write


def encoded(text):
    return base64.b64encode(text.encode()).decode()


# Every secret has `planted` in it. Most look ordinary and have an ordinary name.
SECRETS = f"""
--- kg.toml
[holes]
DB_PASSWORD = "planted1"
--- package.json
{{"dependencies": {{
  "jsonwebtoken": "^9.0.0"
}}}}
--- build.gradle
implementation("io.jsonwebtoken:jjwt-api:0.12.6")
password = "acme.io:planted33"
password "acme.io:planted34"
signingPassword = "acme.io:planted35:1"
--- app.py
API_KEY = "planted2"
--- deploy/secret.yaml
apiVersion: v1
kind: Secret
metadata: {{name: shop}}
data:
  licence: {encoded("planted3")}
  database: "{encoded("postgres://shop:planted4@orders-db/shop")}"
stringData:
  greeting: planted5  # A comment.
  settings: |
    colour: planted6
    planted7
---
{{"kind": "Secret", "stringData": {{"word": "planted8"}}}}
--- deploy/web.yaml
kind: Deployment
env:
  - name: DB_PASSWORD
    value: planted9
  - name: TOKEN
    valueFrom:
      secretKeyRef:
        name: shop
        key: access-token
--- deploy/kustomization.yaml
secretGenerator:
  - name: made
    literals:
      - WORD=planted10
    envs: [made.env]
    files:
      - word=made.conf
--- deploy/made.env
WORD=planted11
--- deploy/made.conf
planted12
--- compose.yaml
secrets:
  word:
    file: ./word.ini
--- word.ini
planted13
--- keys/server.txt
planted14
--- chart/values.yaml
licence:
  code: planted15
smtp:
  host: mail
  password: planted16
secrets:
  passwordKey: smtp-password
  tokenKey: planted31
--- chart/templates/web.yaml
kind: Deployment
env:
  - valueFrom:
      secretKeyRef:
        key: {{{{ .Values.secrets.passwordKey }}}}
  - valueFrom:
      secretKeyRef:
        key: {{{{ .Values.secrets.tokenKey }}}}
  - value: {{{{ .Values.secrets.tokenKey }}}}
--- db/structure.sql
INSERT INTO "schema_migrations" (version) VALUES ('20240101120000'),
('20240202120000');
INSERT INTO "schema_migrations" (version, note) VALUES ('1', 'planted32');
--- chart/templates/secret.yaml
kind: Secret
data:
  {{{{- if .Values.licence.code }}}}
  code: {{{{ .Values.licence.code | default "planted17" | b64enc }}}}
  {{{{- end }}}}
  host: {{{{ .Values.smtp.host | b64enc }}}}
--- main.tf
variable "word" {{
  sensitive = true
  default   = "planted18"
}}
variable "db_password" {{ default = "planted19" }}
resource "aws_secretsmanager_secret_version" "word" {{
  secret_id     = aws_secretsmanager_secret.word.id
  secret_string = jsonencode({{ word = "planted20" }})
}}
resource "aws_db_instance" "main" {{
  password = var.db_password
  tags     = {{ word = sensitive("planted21") }}
  script   = <<-EOT
    export DB_PASSWORD=planted22
  EOT
}}
--- db/init.sql
CREATE TABLE users (name text DEFAULT 'nobody');
CREATE USER shop IDENTIFIED BY 'planted27';
INSERT INTO users VALUES ('it''s; planted28'),
  ('planted29');
COPY users (name) FROM stdin;
planted30
\\.
--- prod.tfvars
word = "planted23"
--- template.yaml
Parameters:
  Word:
    NoEcho: true
    Default: planted24
Resources:
  Api:
    Properties:
      Password: !Ref Word
--- templates/database.yml.j2
password: planted25
user: {{{{ settings.api_key }}}}
"""
KEPT = {
    "db/init.sql": "CREATE TABLE users (name text DEFAULT 'nobody');",
    "package.json": "^9.0.0",
    "build.gradle": "io.jsonwebtoken:jjwt-api:0.12.6",
    "deploy/secret.yaml": encoded("postgres://shop:REDACTED@orders-db/shop"),
    "deploy/web.yaml": "key: access-token",
    "chart/values.yaml": "host: mail\n  password: REDACTED\nsecrets:\n  passwordKey: smtp-password",
    "db/structure.sql": "('20240101120000'),\n('20240202120000');",
    "chart/templates/secret.yaml": "{{- if .Values.licence.code }}",
    "main.tf": "password = var.db_password",
    "template.yaml": "Password: !Ref Word",
    "templates/database.yml.j2": "{{ settings.api_key }}",
}


def test_no_secret_is_in_a_summary_and_what_leads_to_one_stays(tmp_path):
    root = write(tmp_path / "shop", SECRETS)
    (root / "chart/charts").mkdir()
    with tarfile.open(root / "chart/charts/db-1.0.tgz", "w:gz") as archive:
        member, data = tarfile.TarInfo("db/values.yaml"), b"rootPassword: planted26\nport: 5432\n"
        member.size = len(data)
        archive.addfile(member, io.BytesIO(data))
    summary = summarise(Survey({"shop": root}, None, Cache(None)).scan)
    whole = msgspec.json.encode(summary).decode()
    assert [line for line in whole.split("\\n") if "planted" in line or encoded("plante") in line] == []
    assert encoded("postgres://shop:planted") not in whole
    for path, kept in KEPT.items():
        assert kept in summary.files[path].text
        assert summary.files[path].text.count("\n") == (root / path).read_text().count("\n")
    with tarfile.open(fileobj=io.BytesIO(tree_of([summary]).data("shop/chart/charts/db-1.0.tgz"))) as archive:
        assert archive.extractfile("db/values.yaml").read() == b"rootPassword: REDACTED\nport: 5432\n"


def test_a_stored_path_cannot_leave_its_repository():
    files = dict.fromkeys(["a/b.yaml", "../b.yaml", "a/../../b.yaml", "/etc/b.yaml"], PublishedFile("0", ""))
    assert tree_of([RepositorySummary(1, "shop", files)]).files == ["shop/a/b.yaml"]


def test_a_newer_or_a_damaged_summary_is_refused_by_name():
    with pytest.raises(DatabaseError, match="shop was published by a newer kg"):
        decode_summary("shop", gzip.compress(json.dumps({"format": SUMMARY_FORMAT + 1, "files": 0}).encode()))
    with pytest.raises(DatabaseError, match="summary of shop is damaged"):
        decode_summary("shop", b"text")


@pytest.mark.parametrize("version", range(1, SUMMARY_FORMAT + 1))
def test_what_an_older_release_published_is_linked_anew_and_joined(database, new_name, tmp_path, version):
    name, roots = new_name(), stored_summaries.write_repositories(tmp_path)
    stored_summaries.load(database.store(name), version)
    assert Repositories(database.store(name)).listings().keys() == {"billing", "gitops"}
    caller = write(tmp_path / "accounts", service("accounts", ["billing"]))
    assert publish_copy(caller, name, database).joined == ["billing", "gitops"]
    workspace = kg.Workspace(name, database=database)
    assert [edge.target.name for edge in workspace.deps("accounts").dependencies] == ["billing"]
    assert differences_from(ingested([*roots, caller]), workspace.store) == []


@pytest.mark.parametrize(
    ("asked", "admitted", "refused"),
    [("^1.2.0", "1.9.0", "2.0.0"), ("^0.2.1", "0.2.9", "0.3.0"), ("~1.2.0", "1.2.5", "1.3.0"),
     ("~> 1.2", "1.5", "2.0"), ("v1.4.0", "v1.4.0", "v1.5.0"), (">=1,<2", "1.0", "2.1")],
)  # fmt: skip
def test_versions_are_compared_as_each_ecosystem_writes_them(asked, admitted, refused):
    assert admits(asked, admitted) and not admits(asked, refused)
    assert admits("workspace:*", refused)


PARENT = "<parent><groupId>org.boot</groupId><artifactId>starter</artifactId><version>3</version></parent>"
OWN = "<groupId>com.acme</groupId><artifactId>model</artifactId><version>1.2</version>"


@pytest.mark.parametrize(
    ("pom", "offered"),
    [
        (OWN + PARENT, {"library:maven:com.acme:model": "1.2"}),
        (PARENT + OWN, {"library:maven:com.acme:model": "1.2"}),
        (PARENT + "<artifactId>model</artifactId>", {"library:maven:org.boot:model": "3"}),
    ],
)
def test_a_pom_offers_its_own_artifact(tmp_path, pom, offered):
    root = write(tmp_path / "model", f"--- pom.xml\n<project>{pom}</project>\n")
    assert offered_packages(Survey({"model": root}, None, Cache(None)).scan.tree) == offered
