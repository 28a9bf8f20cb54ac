"""Paths in a workspace of several repositories, `kg envs A B` and the grouping of `kg check`."""

import re
import uuid

import pytest

import kg
from tests.support.clusters import document, files, template
from tests.support.commands import run
from tests.support.trees import write

SERVICES = ("api", "jobs", "web")
COMMON = [{"configMapRef": {"name": "common"}}]
CODE = """
    --- kg.toml
    [check.accept]
    "missing-reference:jobs:default/ConfigMap/common" = "Made by hand."
    --- api/Dockerfile
    FROM python
    COPY . .
    CMD ["python", "main.py"]
    --- api/main.py
    import os

    def price():
        if os.environ.get("DISCOUNTS") == "on":
            return discounted()

    def discounted():
        return os.environ["PRICES_URL"]
    --- api/test_main.py
    from main import price

    def test_price():
        price()
"""


def cluster(replicas, memory, cpu, discounts):
    given = {"PRICES_URL": "http://web", "DISCOUNTS": discounts}
    spec = {
        "replicas": replicas,
        "template": template(
            "api",
            env=[{"name": name, "value": value} for name, value in given.items()],
            envFrom=COMMON,
            resources={"limits": {"memory": memory, "cpu": cpu}},
        ),
    }
    others = (
        document("Deployment", name, "apps/v1", spec={"template": template(name, envFrom=COMMON)})
        for name in SERVICES[1:]
    )  # fmt: skip
    selects = document("Service", "web", spec={"selector": {"app": "web"}})
    return document("Deployment", "api", "apps/v1", spec=spec) + "".join(others) + selects


def manifest(site, more=""):
    return f"applications:\n- name: shop\n  env:\n    SITE: {site}\n    CDN: https://((cdn))\n{more}"


@pytest.fixture(scope="module")
def system(database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("system")
    deployment = files(
        prod__app=cluster(3, "2Gi", "500m", "on"),
        staging__app=cluster(1, "1Gi", "0.5", "off"),
        cf__manifest_qa=manifest("https://qa.((domain))/a"),
        cf__manifest_uat=manifest("https://uat.((domain))/a", "    DEBUG: 'yes'\n"),
    )
    roots = write(folder / "code", CODE), write(folder / "infra", deployment)
    name = kg.ingest(*roots, workspace=f"test-{uuid.uuid4().hex[:12]}", database=database).workspace
    workspace = kg.Workspace(name, database=database)
    yield workspace
    workspace.remove()


@pytest.mark.parametrize(
    "command",
    [
        "search price", "context price", "show price", "show PRICES_URL", "impact price", "deps", "deps api",
        "show jobs", "impact price --format markdown", "explain price",
        "flags", "check", "envs staging prod",
    ],
)  # fmt: skip
def test_every_path_names_its_repository(system, command):
    printed = run(*command.split(), "-w", system.name).stdout
    # A test's command has paths from the folder that it changes to.
    printed = re.sub(r"\(cd \./code\b.*", "", printed)
    paths = re.findall(r"(?<![\w:/.-])[\w-]+/[\w/-]*\w\.(?:py|yaml)\b", printed)
    assert paths
    assert {path.split("/")[0] for path in paths} <= {"code", "infra"}


def test_scale_is_compared_by_amount(system):
    differences = system.compare("staging", "prod")
    assert [(one.service, one.name, one.first, one.second) for one in differences.scaling] == [
        ("api", "replicas", "1", "3"), ("api", "resources.limits.memory", "1Gi", "2Gi"),
    ]  # fmt: skip
    assert re.search(r"api +replicas +1 +3\n", run("envs", "staging", "prod", "-w", system.name).stdout)


def test_values_with_holes_differ_only_where_their_known_text_does(system):
    differences = system.compare("qa", "uat")
    assert [value.name for value in differences.values] == ["SITE"]
    assert [value.name for value in differences.undecided] == ["CDN", "DEBUG"]
    printed = run("envs", "qa", "uat", "-w", system.name).stdout
    assert all(text in printed for text in ("https://qa.<domain>/a", "(not in the files)", "[holes]"))
    assert "not set" not in printed


def test_show_names_the_holes_of_a_value(system):
    printed = run("show", "shop", "-w", system.name).stdout
    assert "https://<cdn>" in printed
    assert "[holes]" in printed


def test_one_missing_object_is_one_finding_and_each_service_can_be_accepted(system):
    report = system.check(rules=("missing-reference",))
    (finding,) = report.findings
    assert finding.services == ["api", "web"]
    assert finding.id == finding.ids[0] == "finding:missing-reference:api:default/ConfigMap/common"
    assert finding.message.startswith("Each of 2 services needs ConfigMap/common")
    assert [one.service for one in report.accepted] == ["jobs"]
    assert report.counts["warning"] == 1
    assert "  missing-reference:*:default/ConfigMap/common  in" in run("check", "-w", system.name).stdout
