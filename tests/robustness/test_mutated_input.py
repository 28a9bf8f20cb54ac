"""Whatever kg's own parsers are given, they give a result or a problem, and raise nothing else."""

import json
import random
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
import yaml

from cypher.guard import QueryError, refusal
from graph_model.deployment import Part
from graph_model.place import Place
from graph_model.settings import Settings
from infra_parsers import app_config, dockerfile, dotenv, format_named
from infra_parsers.flags import read_embedded
from infra_parsers.interpolation import expand
from infra_parsers.terraform.language import functions
from ingest.link.wire.database import sql
from ingest.link.wire.database.schema_files import script_changes
from tests.support.mutations import EFFORT, mutated, naming, reshaped
from tests.support.trees import tree_of

DOCKERFILE = r"""# escape=\
ARG BASE=python
FROM ${BASE}:3 AS build
RUN --mount=type=bind,source=a,target=/a <<END
make
END
FROM build
ENV A="x $BASE" \
    B='y' C=${A:-z}
ENV LEGACY two words
WORKDIR app
COPY --from=0 /a /b
COPY ["a b", "./"]
EXPOSE 80/tcp ${PORT:-81}
ENTRYPOINT ["python", "-m"]
CMD app --fast
"""
ENV = "# A\nexport A=1 # note\nB=\"two\nlines \\\" ${A:-x}\"\nC='it\\'s'\nD\nE: ${B}$$\n"
CONFIGURATION = {
    ".env": ENV,
    "application.properties": "a.b=${HOST:x}:${c[0]}\nc[0] : one\\\n  two\\u00e9\n#---\n"
    "spring.config.activate.on-profile=prod & !(eu | us)\nspring.profiles.group.prod=eu\nd=${a.b}\n",
    "nginx.conf": 'upstream api { server api:80 weight=1; } # a\nserver { set $to "${HOST}";\n'
    "location / { proxy_pass http://api/v1; grpc_pass $to; } }\n",
    "Caddyfile": "(s) {\n import s\n}\na.io, {$B::80} {\n @m {\n path /a/*\n }\n import s\n handle @m {\n"
    " reverse_proxy a:1 {\n to b\n }\n }\n}\n",
    "haproxy.cfg": "frontend f\n acl a path -m beg /a\n use_backend b if a { hdr(host) -i x } || !a\n"
    "backend b\n server s ${HOST}:80\n",
    "appsettings.json": '{"Api": {"Url": "http://a", /* b */ "Ports": [1, 2,]}} // c\n',
    "config.toml": 'a = 1\n[db]\nurl = "${URL:-x}"\n[[peers]]\nat = {port = 80, on = true}\n',
    "config/database.yml": "default: &d\n  host: <%= ENV.fetch('H') { 'x' } %>\n"
    "development: *d\nproduction:\n  <<: *d\n  peers: [a, '${B}']\n",
}
SQL = """-- A note
CREATE TABLE a (id int PRIMARY KEY, note text DEFAULT ';');
ALTER TABLE a RENAME COLUMN note TO remark;
ALTER TABLE a RENAME TO b;
ALTER TABLE b ADD COLUMN c int, DROP COLUMN id;
CREATE VIEW v AS SELECT $$x$$ FROM b;
DROP TABLE IF EXISTS b;
WITH r AS (SELECT * FROM a WHERE id > %s) INSERT INTO b SELECT * FROM r;
UPDATE a SET c = :c FROM b WHERE a.id = $1;
DELETE FROM a WHERE id IN (?, ?);
"""
CYPHER = (
    "MATCH (n:Symbol {workspace: $workspace})-[:CALLS]->(m) WHERE n.name <> 'a\\'b' "
    'RETURN toLower(m.name) AS `a b`, [x IN [1] | duration.between(date(), date())], "c" LIMIT 3'
)
TERRAFORM = """
variable "names" {
  type    = map(object({ port = optional(number, 80), tags = list(string) }))
  default = { a = { tags = ["x"] } }
}
resource "aws_sqs_queue" "q" {
  count = 2
  name  = "q-${count.index}%{ if true }a%{ else }b%{ endif }"
}
resource "aws_lambda_function" "f" {
  for_each      = { for name, one in var.names : name => one if one.port > 0 }
  function_name = format("%s-%d", each.key, each.value.port)
  dynamic "environment" {
    for_each = [1]
    content { variables = { Q = aws_sqs_queue.q[*].url, T = <<-EOT
      %{ for tag in each.value.tags ~} ${tag} %{ endfor }
    EOT
    } }
  }
}
"""
FLAGS = """
flags:
  f:
    state: ENABLED
    variants: {a: true, b: false}
    defaultVariant: a
    targeting: {if: [{$ref: staff}, a, {fractional: [[a, 10], [b, 90]]}]}
$evaluators: {staff: {or: [{"!": {in: [{var: plan}, [pro]]}}]}}
---
flags:
  f:
    "on": true
    variations: [true, false]
    offVariation: 1
    targets: [{values: [ann], variation: 0}]
    rules: [{variation: 1, clauses: [{attribute: country, op: in, values: [de]}]}]
    fallthrough: {rollout: {variations: [{variation: 0, weight: 12500}]}}
---
features:
  - name: f
    enabled: true
    strategies:
      - {name: flexibleRollout, parameters: {rollout: "10"}, constraints: [{contextName: a, values: [b]}]}
---
features: [{name: f}]
featureStrategies: [{featureName: f, environment: prod, name: default}]
featureEnvironments: [{featureName: f, environment: prod, enabled: true}]
---
namespace: default
flags:
  - {key: f, type: BOOLEAN_FLAG_TYPE, rollouts: [{segment: {key: a}}, {threshold: {percentage: 20}}]}
  - {key: g, variants: [{key: a}], rules: [{segment: s, distributions: [{variant: a, rollout: 30}]}]}
---
f:
  variations: {a: true, b: false}
  targeting: [{query: plan eq 1, variation: a}]
  defaultRule: {percentage: {a: 5, b: 95}}
---
features:
  f:
    defaultValue: false
    rules:
      - {condition: {age: {$gt: 18}}, force: true}
      - {variations: [0, 1], weights: [0.5, 0.5], coverage: 1}
---
toggles: {a: true, b: false}
"""


def storable(result):
    """Results are cached, which a stray surrogate or an enormous number would prevent."""
    msgspec.msgpack.encode(result, enc_hook=str)


def assemble(format, path, file, text):
    """Without the catch-all of `environments.assemble`, which would turn a crash into a problem."""
    found = format_named(format).assemble(Part(format, (path,)), tree_of(f"--- {file}\n{text}"), Settings())
    storable(found)
    return found


def mutated_lines(text, count):
    return [damaged for line in text.splitlines() for damaged in mutated(line, count)]


def test_a_dockerfile():
    for text in mutated(DOCKERFILE, 500):
        with naming(text):
            storable(dockerfile.read(tree_of(f"--- Dockerfile\n{text}"), "repo/Dockerfile", []))


def test_an_env_file_as_compose_and_docker_read_it():
    for text in mutated(ENV, 500):
        with naming(text):
            storable([*dotenv.read_as_compose("repo/.env", text, []), *dotenv.read_raw("repo/.env", text)])


def test_interpolation():
    for text in mutated("$A ${B} $$C ${D:-${A:+x}} ${E?why} ${F-{}}", 1000):
        with naming(text):
            storable(expand(text, {"A": "$B", "B": ""}.get))


@pytest.mark.parametrize("name", CONFIGURATION)
def test_an_applications_configuration(name):
    for text in mutated(CONFIGURATION[name], 300):
        with naming(text):
            files = app_config.parse(f"repo/{name}", Place(f"repo/{name}"), text, [])
            storable(app_config.effective(files, {"SPRING_PROFILES_ACTIVE": "prod"}, "production", ()))


@pytest.mark.parametrize("sample", FLAGS.split("---"), ids=range(FLAGS.count("---") + 1))
def test_a_flag_file(sample):
    assert read_embedded(Place("repo/flags.yaml", 1), sample, [])
    for text in (*mutated(sample, 100), *map(json.dumps, reshaped(yaml.safe_load(sample)))):
        with naming(text):
            assemble("flags", "repo/flags.yaml", "flags.yaml", text)


def test_a_flag_file_in_toml():
    for text in mutated('[f.variations]\non = true\nn = 1\n[f.defaultRule]\nvariation = "on"\n', 300):
        with naming(text):
            assemble("flags", "repo/flags.toml", "flags.toml", text)


def test_a_terraform_module():
    assert not assemble("terraform", "repo", "main.tf", TERRAFORM).problems
    for text in mutated(TERRAFORM, 400):
        with naming(text):
            assemble("terraform", "repo", "main.tf", text)


def test_terraform_expressions():
    listed = Path(__file__).parents[1] / "infra" / "terraform_expressions.txt"
    for text in mutated_lines(listed.read_text(encoding="utf-8"), 5):
        with naming(text):
            assemble("terraform", "repo", "main.tf", f'resource "aws_sqs_queue" "q" {{ name = {text} }}')


@pytest.mark.parametrize(
    "expression",
    [
        "{a =<<99}",
        "[1]." + "9" * 5000,
        r'csvdecode("a\n1,2")',
        r'csvdecode("a\rb")',
        r'jsondecode("\"\\ud800\"")',
        'fileset(".", "[z-a]")',
    ],
    ids=range(6),
)
def test_a_faulty_terraform_expression_is_reported(expression):
    text = f'resource "aws_sqs_queue" "q" {{ name = jsonencode({expression}) }}'
    [problem] = assemble("terraform", "repo", "main.tf", text).problems
    assert problem.kind in ("syntax error", "not evaluated")


def test_terraform_functions_with_arguments_of_any_kind():
    names = [*functions._OF_ANYTHING, *functions._OF_SHAPES, *functions._OF_KNOWN]
    names += ["file", "fileexists", "fileset", "templatefile", "templatestring", "try", "can"]
    arguments = [
        "null", "true", "0", "-1", "2.5", "99999999999", '""', '"."', '"a"', '"[z-a]"', '"/(/"', '"%[9]d"',
        '"10.0.0.0/8"', '"a\\n1,2"', '"a\\rb"', '"\\"\\\\ud800\\""', '"$${"', "[]", "[null]", '[1, "a"]',
        "[[1], {}]", "{}", "{a = null}", "{a = [1]}", "var.open", '"a${var.open}"', "[var.open]",
        "aws_sqs_queue.other", "var",
    ]  # fmt: skip
    chance = random.Random(0)
    for name in names * 8 * EFFORT:
        call = f"{name}({', '.join(chance.choices(arguments, k=chance.choice([0, 1, 1, 1, 2, 2, 2, 3, 3])))})"
        with naming(call):
            text = f'resource "aws_sqs_queue" "q" {{ name = "q${{jsonencode({call})}}" }}\n'
            text += 'variable "open" {}\nresource "aws_sqs_queue" "other" {}\n'
            assemble("terraform", "repo", "main.tf", text)


def test_sql():
    for text in (*mutated_lines(SQL, 25), *mutated(SQL, 10)):
        with naming(text):
            storable(script_changes("repo/1.sql", text))
            for statement in text.split(";"):
                storable(sql.uses(sql.parsable(statement), lambda offset: 1))


def test_the_guard_refuses_a_plugin_whatever_else_the_plan_holds():
    plugin = {"operatorType": "Projection", "args": {"Details": "my.plugin(n)"}}
    for text in mutated(CYPHER, 500):
        with naming(text):
            assert refusal({"operatorType": "Filter", "args": {"Details": text}, "children": [plugin]})


def test_a_damaged_query_gives_rows_or_a_query_error(ingested):
    workspace = ingested("--- a.py\ndef f(): pass\ndef g(): f()\n")
    assert workspace.cypher(CYPHER).rows
    for text in mutated(CYPHER, 60):
        with naming(text), suppress(QueryError):
            workspace.cypher(text)
