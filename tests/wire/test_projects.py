"""A service gets its own code and no other, and a doubtful source yields no finding."""

import pytest

from tests.support import clusters
from tests.support.build import build, named_edges

DOCKERFILE = "FROM python\nCOPY . .\nCMD python main.py\n"


def requires(*names):
    return "import os\n" + "".join(f'os.environ["{name}"]\n' for name in names)


def workload(name, image, **variables):
    env = [{"name": key, "value": value} for key, value in variables.items()]
    return clusters.workload(name, image=image, env=env)


def linked(tmp_path, manifests, source):
    return build(tmp_path, clusters.files(k8s__all=manifests) + source).graph


def findings(graph):
    nodes = (node.properties for node in graph.nodes.values() if node.label == "Finding")
    return {(node["name"], node["subject"]) for node in nodes}


def project(folder, code):
    return f"--- {folder}/Dockerfile\n{DOCKERFILE}--- {folder}/main.py\n{code}"


@pytest.mark.parametrize("at_top", [".gitpod.Dockerfile", "Dockerfile"])
def test_an_image_named_for_a_repository_and_a_project_is_that_project(tmp_path, at_top):
    given = dict.fromkeys(("CART_LIMIT", "CART_TTL", "CART_MODE"), "1")
    source = (
        f"--- {at_top}\n{DOCKERFILE}"
        "--- .github/workflows/image.yaml\nrun: docker build -t acme/repo-cart:1 apps/cart\n"
        + project("apps/cart", requires(*given, "CART_KEY"))
        + project("apps/mail", requires("SENDER"))
    )
    graph = linked(tmp_path, workload("cart", "acme/repo-cart", **given), source)
    assert findings(graph) == {("unset-variable", "CART_KEY")}


def test_a_dockerfile_for_development_names_the_project_and_does_not_build_it(tmp_path):
    source = project("stats", requires("TOKEN")) + (
        "--- stats/setup.py\n--- stats/dev/django.Dockerfile\nFROM python\nCOPY setup.py .\n"
    )
    assert findings(linked(tmp_path, workload("web", "acme/django"), source)) == {("unset-variable", "TOKEN")}


def test_common_variables_do_not_give_a_strangers_image_a_source(tmp_path):
    given = dict.fromkeys(("DB_HOST", "DB_USER", "DB_PASS"), "1")
    graph = linked(tmp_path, workload("wiki", "vendor/wiki", **given), project("stats", requires(*given)))
    assert not named_edges(graph, "BUILT_FROM")


def test_nothing_is_unset_for_a_source_that_only_its_variables_tell(tmp_path):
    given = dict.fromkeys(("CART_LIMIT", "CART_TTL", "CART_MODE"), "1")
    graph = linked(tmp_path, workload("web", "acme/web", **given), project("cart", requires(*given, "KEY")))
    assert named_edges(graph, "BUILT_FROM") == {("web", "cart")}
    assert not findings(graph)


def test_a_variable_is_not_unread_that_code_of_no_service_reads(tmp_path):
    manifests = workload("cart", "acme/cart", FOREST_KEY="1", LEFTOVER="1", LOG_LEVEL="info")
    graph = linked(
        tmp_path, manifests, project("cart", "print(1)\n") + project("next", requires("FOREST_KEY"))
    )
    assert findings(graph) == {("unread-variable", "LEFTOVER")}


def test_django_loads_only_the_settings_that_its_variable_names(tmp_path):
    source = (
        "--- shop/Dockerfile\nFROM python\nCOPY . .\nCMD python manage.py\n--- shop/manage.py\n"
        "--- shop/conf/__init__.py\n--- shop/conf/settings/__init__.py\n"
        f"--- shop/conf/settings/base.py\n{requires('BASE')}"
        f"--- shop/conf/settings/live.py\nfrom .base import *\n{requires('LIVE')}"
        f"--- shop/conf/settings/laptop.py\nfrom .base import *\n{requires('LAPTOP')}"
    )
    graph = linked(
        tmp_path, workload("shop", "acme/shop", DJANGO_SETTINGS_MODULE="conf.settings.live"), source
    )
    assert findings(graph) == {("unset-variable", "BASE"), ("unset-variable", "LIVE")}


def test_a_worker_with_no_code_of_its_own_runs_the_package_that_it_copies(tmp_path):
    fixture = (
        "--- compose.yaml\nservices:\n  bot: {build: ., environment: {TIMEOUT: '1'}}\n"
        "  jobs: {build: {context: ., dockerfile: jobs/Dockerfile}}\n"
        "--- Dockerfile\nFROM python\nCOPY bot /bot\nCMD python -m bot\n"
        "--- jobs/Dockerfile\nFROM python\nCOPY jobs/start.sh /\nCOPY bot /bot\nCMD /start.sh\n"
        "--- jobs/start.sh\nrq worker\n"
        f"--- bot/__main__.py\nprint(1)\n--- bot/tasks.py\n{requires('TIMEOUT')}"
    )
    assert "finding:unset-variable:jobs:TIMEOUT" in build(tmp_path, fixture).graph.nodes


@pytest.mark.parametrize(
    ("given", "host"), [({}, "api.stripe.com"), ({"STRIPE_API_URL": "https://pay.acme.io"}, "pay.acme.io")]
)
def test_a_client_library_calls_its_own_host_unless_it_is_given_another(tmp_path, given, host):
    source = project("cart", "import stripe\n") + "--- cart/requirements.txt\nstripe\n"
    graph = linked(tmp_path, workload("cart", "acme/cart", **given), source)
    assert named_edges(graph, "DEPENDS_ON") == {("cart", host)}


def test_a_host_that_starts_with_the_name_of_an_absent_release_is_that_release(tmp_path):
    chart = {"spec": {"chart": "search-stack", "sourceRef": {"kind": "HelmRepository", "name": "public"}}}
    manifests = (
        clusters.document("HelmRelease", "finder", "helm.toolkit.fluxcd.io/v2", "data", spec={"chart": chart})
        + workload("web", "acme/web", INDEX_URL="http://finder-index.data.svc:9200")
        + workload("other", "acme/other", INDEX_URL="http://finder-index.default.svc:9200")
    )
    fixture = clusters.files(k8s__all=manifests) + '--- kg.toml\n[environments]\nprod = {flux = "k8s"}\n'
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("web", "finder")}


@pytest.mark.parametrize(("url", "is_blocked"), [("http://api", True), ("https://api.acme.io", False)])
def test_a_policy_does_not_judge_what_comes_through_a_gateway(tmp_path, url, is_blocked):
    path = {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "api"}}}
    rules = [{"host": "api.acme.io", "http": {"paths": [path]}}]
    closed = {"podSelector": {"matchLabels": {"app": "api"}}, "policyTypes": ["Ingress"]}
    manifests = (
        workload("web", "acme/web", API_URL=url) + workload("api", "acme/api") + clusters.service("api")
        + clusters.document("Ingress", "front", "networking.k8s.io/v1", spec={"rules": rules})
        + clusters.document("NetworkPolicy", "closed", "networking.k8s.io/v1", spec=closed)
    )  # fmt: skip
    graph = linked(tmp_path, manifests, "")
    assert ("web", "api") in named_edges(graph, "DEPENDS_ON")
    assert (("blocked-dependency", "api") in findings(graph)) == is_blocked


@pytest.mark.parametrize(
    ("imports", "is_compose", "unset"),
    [
        ("dotenv", True, {"OTHER"}),
        ("json", True, {"LISTED", "OTHER"}),
        ("dotenv", False, {"LISTED", "OTHER"}),
    ],
)
def test_a_developer_fills_in_what_the_example_of_a_dotenv_file_lists(tmp_path, imports, is_compose, unset):
    source = project("cart", f"import {imports}\n" + requires("LISTED", "OTHER")) + (
        f"--- cart/.env.example\nLISTED=\n--- cart/requirements.txt\npython-{imports}\n"
    )
    compose = "--- compose.yaml\nservices:\n  cart: {build: cart}\n"
    deployment = compose if is_compose else clusters.files(k8s__all=workload("cart", "acme/cart"))
    assert findings(build(tmp_path, deployment + source).graph) == {("unset-variable", n) for n in unset}


def test_a_route_drifts_only_if_none_of_the_projects_own_contracts_has_it(tmp_path):
    contracts = {
        "cart-api": "/api/cart",
        "mail-api": "/api/mail",
        "consumed/api": "/api/new: {get: {}}, /pay",
    }
    fixture = "--- pyproject.toml\n--- app.py\nfrom fastapi import FastAPI\napp = FastAPI()\n"
    fixture += "".join(f'@app.get("/api/{name}")\ndef {name}(): ...\n' for name in ("cart", "mail", "new"))
    for name, path in contracts.items():
        fixture += f"--- {name}.yaml\nopenapi: 3.1.0\npaths: {{{path}: {{get: {{}}}}}}\n"
    assert findings(build(tmp_path, fixture).graph) == {("contract-drift", "GET /api/new")}


def test_a_table_that_is_only_read_and_that_tests_make_is_another_applications(tmp_path):
    fixture = """--- db/1.sql
CREATE TABLE orders (id int);
--- app.py
def copy(db): db.execute("INSERT INTO archive SELECT * FROM staff")
def read(db): db.execute("SELECT * FROM ordres")
--- tests/conftest.py
SCHEMA = "CREATE TABLE staff (id int); CREATE TABLE archive (id int)"
"""
    assert findings(build(tmp_path, fixture).graph) == {
        ("unmade-table", "archive"),
        ("unmade-table", "ordres"),
    }


def test_an_object_that_the_environments_terraform_makes_is_not_missing(tmp_path):
    sources = [
        {"secretRef": {"name": "keys"}},
        {"configMapRef": {"name": "keys"}},
        {"secretRef": {"name": "mail"}},
    ]
    fixture = clusters.files(k8s__all=clusters.workload("web", envFrom=sources)) + (
        '--- tf/main.tf\nresource "kubernetes_secret_v1" "web" {\n  metadata {\n    name = "keys"\n  }\n}\n'
        '--- kg.toml\n[environments]\nprod = {kubernetes = "k8s", terraform = "tf"}\n'
    )
    missing = {subject.partition("/")[2] for _, subject in findings(build(tmp_path, fixture).graph)}
    assert missing == {"ConfigMap/keys", "Secret/mail"}
