"""Input past a limit is refused quickly and by name, and costs nothing but itself."""

import resource
import sys
import time

import psutil
import pytest

from graph_model.deployment import UNKNOWN
from graph_model.place import Place
from infra_parsers import app_config
from infra_parsers.interpolation import expand
from infra_parsers.terraform.language import scopes
from ingest.build import deep_stack
from tests.support.build import build
from tests.support.terraform import apply

DEEP = 5000
SPARE_BYTES = 2**30  # Of address space, of which libraries reserve far more than they use.


@pytest.fixture(autouse=True)
def _quickly():
    """Counts this process's own time, so that a busy machine does not fail the test."""
    start = time.process_time()
    yield
    assert time.process_time() - start < 10


@pytest.fixture(autouse=True)
def _in_little_memory():
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + SPARE_BYTES, hard))
    yield
    resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def queue(name='"q"', more=""):
    return f'resource "aws_sqs_queue" "q" {{\nname = {name}\n{more}\n}}\n'


def doubling(first, step):
    lines = [f"a{at} = {step.replace('@', f'local.a{at - 1}')}" for at in range(1, 41)]
    return "\n".join(["locals {", f"a0 = {first}", *lines, "}", queue("jsonencode(local.a40)")])


def modules(count):
    call = 'module "m" {{ source = "../m{}" }}\n'
    return 'module "m" { source = "./m0" }\n' + "".join(
        f"--- m{at}/main.tf\n{call.format(at + 1)}" for at in range(count)
    )


TERRAFORM = {
    "count": (queue(more="count = 1000000000"), "more than 1,000 times"),
    "for_each": (queue(more="for_each = toset(range(1001))"), "more than 1,000 times"),
    "range": (queue("range(1000000000)"), "more than 1,024 numbers"),
    "product": (queue("setproduct(range(999), range(999), range(999))"), "more than 100,000 members"),
    "text": (doubling('"ab"', '"${@}${@}"'), "longer than 1,000,000"),
    "replace": (doubling('"aa"', 'replace(@, "a", @)'), "longer than 1,000,000"),
    "list": (doubling("[1]", "[@, @]"), "more than 100,000 members"),
    "number": (doubling("10", "@ * @"), "more than 100 digits"),
    "brackets": (queue("[" * DEEP + "]" * DEEP), "nested more than 50 deep"),
    "signs": (queue("!" * DEEP + "true"), "nested more than 50 deep"),
    "operators": (queue("1" + " + 1" * DEEP), "too deep"),
    "modules": (modules(30), "nested more than 20 deep"),
    "a module in itself": ('module "m" { source = "./" }\n', "calls itself"),
    "a value in itself": (queue("local.a") + "locals { a = local.a }\n", "depends on itself"),
}


@pytest.mark.parametrize("name", TERRAFORM)
def test_terraform_that_expands_too_far(name):
    text, reason = TERRAFORM[name]
    found = apply(f'--- kept.tf\nresource "aws_s3_bucket" "b" {{ bucket = "kept" }}\n--- main.tf\n{text}')
    assert [problem.message for problem in found.problems if reason in problem.message], found.problems
    assert "kept" in [service.name for service in found.services]


def test_links_that_overlap_keep_their_deep_stack_and_then_give_it_back():
    usual, first, second = sys.getrecursionlimit(), deep_stack(), deep_stack()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert sys.getrecursionlimit() > usual
    assert sys.getrecursionlimit() == usual


MUCH_WORK = {
    "MAX_STEPS": queue("[for a in range(999) : [for b in range(999) : [for c in range(999) : c]]]"),
    "MAX_INSTANCES": 'module "m" {\nsource = "./m"\ncount = 99\n}\n--- m/a.tf\n' + queue(more="count = 99"),
}


@pytest.mark.parametrize("limit", MUCH_WORK)
def test_the_work_on_one_root_module_is_bounded(limit, monkeypatch):
    # The real bounds take seconds to reach.
    monkeypatch.setattr(scopes, limit, 500)
    [problem] = apply(f"--- main.tf\n{MUCH_WORK[limit]}").problems
    assert (problem.kind, "more than 500" in problem.message) == ("too large", True)


def test_defaults_nested_too_deep():
    found = expand("${A:-" * DEEP + "}" * DEEP, {}.get)
    assert (found.text, found.faults) == (UNKNOWN, ["defaults are nested more than 50 deep"])


@pytest.mark.parametrize("name", ["appsettings.json", "config.yaml", "nginx.conf", "application.properties"])
def test_many_openings_that_are_never_closed_take_no_quadratic_time(name):
    for opening in ("${", "<%", "<%=", '\\"', "/* "):
        app_config.parse(f"repo/{name}", Place(f"repo/{name}"), f"a: {opening * 50_000};", [])


NESTED = "[" * DEEP + "]" * DEEP
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{at}: &a{at} [*a{at - 1}, *a{at - 1}]\n" for at in range(1, 60))
# No line is too deep by itself, and each alias brings the depth of those before it.
CHAINED = "a0: &a0 [x]\n" + "".join(f"a{at}: &a{at} {'[' * 50}*a{at - 1}{']' * 50}\n" for at in range(1, 40))
YAML_FILES = {
    "compose.prod.yaml": "services: {}\n",
    "k8s/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
    "flags.yaml": "",
    "openapi.yaml": "openapi: 3.1.0\n",
    "application.yaml": "",
}
TOO_MUCH = {
    **{
        f"{path} {name}": (path, start + text)
        for path, start in YAML_FILES.items()
        for name, text in {"nested": f"a: {NESTED}", "aliases": ALIASES, "chained": CHAINED}.items()
    },
    **{
        f"{path} {name}": (path, text)
        for path in ("config.toml", "flags.toml")
        for name, text in {
            "nested": f"a = {NESTED}", "dotted": "a." * 2000 + "a = 1", "number": f"a = {'9' * DEEP}"
        }.items()
    },
    "appsettings.json": ("appsettings.json", f'{{"a": {NESTED}}}'),
    # These are read while linking, which has a deeper stack.
    **{path: (path, f'{{"a": {"[" * 50_000}{"]" * 50_000}}}') for path in ("package.json", "tsconfig.json")},
    "main.tf.json": ("main.tf.json", f'{{"locals": {{"a": {NESTED}}}}}'),
    "pyproject.toml": ("pyproject.toml", f"a = {NESTED}"),
}  # fmt: skip


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_document_that_is_too_deep_or_too_large_is_named(name, tmp_path):
    path, text = TOO_MUCH[name]
    project = "--- compose.yaml\nservices: {web: {build: .}}\n--- Dockerfile\nFROM node\nCOPY . .\n"
    built = build(tmp_path, f"{project}--- a.ts\nimport 'x'\n--- a.py\nimport x\n--- {path}\n{text}\n")
    assert {problem.place.path for problem in built.problems} == {path}
    assert "internal error" not in {problem.kind for problem in built.problems}
    services = [node for node in built.graph.nodes.values() if node.label == "Service"]
    assert "web" in {node.properties["name"] for node in services}
