"""A finding needs kg to have seen all that could make it false."""

import pytest

import kg
from graph_model.unseen import unseen_in
from tests.support.build import build, named_edges
from tests.support.clusters import document, files, service, workload

NEEDS = "import os\nos.environ['TOKEN']\n"


def findings(built):
    nodes = (node.properties for node in built.graph.nodes.values() if node.label == "Finding")
    return {(node["subject"], node["severity"]) for node in nodes}


def doubts(built):
    return [record.reason for record in unseen_in(built.graph) if "its source requires" in record.reason]


def project(code, base="python:3.12", command="python main.py", folder="web"):
    return f"--- {folder}/Dockerfile\nFROM {base}\nCOPY . .\nCMD {command}\n--- {folder}/main.py\n{code}"


def composed(tmp_path, source, environment="{}"):
    compose = f"--- compose.yaml\nservices:\n  web: {{build: web, environment: {environment}}}\n"
    return build(tmp_path, compose + source)


def test_only_a_read_that_nothing_guards_or_supplies_is_unset(tmp_path):
    code = """import os, sys
os.environ["AT_START"]
os.environ.setdefault("DEFAULTED", "1")
os.environ["DEFAULTED"]
os.environ["BY_COMMAND"], os.environ["NEXT_PUBLIC_TITLE"]
if sys.argv[1:]:
    os.environ["IN_BRANCH"]
region = sys.argv[0] or os.environ["FALLBACK"]
if os.getenv("MODE") == "live":
    os.environ["WHEN_LIVE"]
def has_mock(): return os.getenv("MOCK")
def mock(): return os.environ["MOCK"]
def export():
    return os.environ["IN_FUNCTION"]
"""
    built = composed(tmp_path, project(code, command="BY_COMMAND=1 python main.py"), "{MODE: live}")
    assert findings(built) == {("AT_START", "error"), ("WHEN_LIVE", "error"), ("IN_FUNCTION", "warning")}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (project(NEEDS, command="chamber exec web -- python main.py"), "loads variables"),
        (project(NEEDS, command="./run.sh") + "--- web/run.sh\n. /vault/env\npython main.py\n", "loads var"),
        (project("import os, json\nos.environ.update(json.loads(input()))\n" + NEEDS), "loads variables"),
        (project(NEEDS, base="acme/platform"), "base image"),
        (project(NEEDS + "os.environ['A'], os.environ['B'], os.environ['C']\n"), "so many"),
    ],
)
def test_what_may_be_set_out_of_sight_is_unseen_and_no_finding(tmp_path, source, reason):
    built = composed(tmp_path, source)
    [doubt] = doubts(built)
    assert reason in doubt
    assert not findings(built)


@pytest.mark.parametrize(("tag", "is_pinned"), [("12.0.1", True), ("sha-0a1b2c3d", True), ("latest", False)])
def test_an_image_that_was_built_earlier_is_not_held_to_todays_source(tmp_path, tag, is_pinned):
    built = build(tmp_path, files(k8s__web=workload("web", image=f"acme/web:{tag}")) + project(NEEDS))
    assert findings(built) == (set() if is_pinned else {("TOKEN", "note")})
    assert [tag in doubt for doubt in doubts(built)] == [True] * is_pinned


def test_a_framework_loads_the_developers_dotenv_file(tmp_path):
    source = project("import os\nos.getenv('INDEX_URL', 'http://index:80')\nos.environ['KEY']\n" + NEEDS)
    source += '--- web/composer.json\n{"require": {"laravel/framework": "^11"}}\n--- web/.env.example\nKEY=\n'
    assert findings(composed(tmp_path, source)) == {("TOKEN", "error")}


def test_a_key_that_a_file_makes_from_a_variable_is_set(tmp_path):
    source = """--- web/pom.xml
<project><parent><artifactId>spring-boot-starter-parent</artifactId></parent></project>
--- web/src/main/resources/application.yml
shop: {title: "${TITLE}"}
--- web/src/main/java/Web.java
import org.springframework.beans.factory.annotation.Value;
@Component class Web { @Value("${shop.title}") String title; @Value("${shop.logo}") String logo; }
"""
    assert {subject for subject, _ in findings(composed(tmp_path, source, "{TITLE: x}"))} == {"shop.logo"}


@pytest.mark.parametrize(("base", "unread"), [("python", {("API_KEY", "warning")}), ("acme/platform", set())])
def test_a_dependency_or_a_base_image_may_read_a_variable(tmp_path, base, unread):
    source = project("print(1)\n", base) + "--- web/requirements.txt\nflower==2\npylint\ngoogle-api-core\n"
    assert findings(composed(tmp_path, source, "{FLOWER_AUTH: x, PYLINTHOME: x, API_KEY: x}")) == unread


def test_a_folder_of_another_project_is_not_the_source_of_an_image_that_ends_alike(tmp_path):
    source = project("print(1)\n", folder="board") + project("print(1)\n", folder="board/web")
    manifests = workload("wiki", image="vendor/wiki-web", env=[{"name": "PLUGINS", "value": "x"}])
    built = build(tmp_path, files(k8s__all=manifests) + source)
    assert not named_edges(built.graph, "BUILT_FROM")


def test_an_object_that_a_command_makes_is_not_missing(tmp_path):
    taken = [{"secretRef": {"name": "keys"}}, {"secretRef": {"name": "mail"}}]
    script = "--- deploy.sh\nkubectl create secret generic \\\n  keys --from-env-file=keys.env\n"
    built = build(tmp_path, files(k8s__web=workload("web", envFrom=taken)) + script)
    assert findings(built) == {("default/Secret/mail", "note")}


@pytest.mark.parametrize(("other", "is_missing"), [("data", False), ("staging", True)])
def test_what_another_part_of_the_cluster_has_is_not_missing(tmp_path, other, is_missing):
    fixture = files(
        a__all=workload("web", env=[{"name": "STOCK_URL", "value": "http://stock"}]) + service("web"),
        b__all=workload("stock") + service("stock"),
    )
    fixture += f'--- kg.toml\n[environments]\nprod = {{kubernetes = "a"}}\n{other} = {{kubernetes = "b"}}\n'
    assert bool(findings(build(tmp_path, fixture))) == is_missing


def test_a_policy_is_not_idle_in_a_namespace_that_is_only_prepared(tmp_path):
    spec = {"podSelector": {"matchLabels": {"app": "gone"}}}
    policies = (
        document("NetworkPolicy", n, "networking.k8s.io/v1", n, spec=spec) for n in ("default", "team")
    )
    assert findings(build(tmp_path, files(k8s__all=workload("web") + "".join(policies)))) == {
        ("default", "note")
    }


def test_jobs_that_are_run_by_hand_are_no_environment(tmp_path):
    job = document("Job", "repair", "batch/v1", spec={"template": {"spec": {"containers": [{"image": "a"}]}}})
    chart = "--- chart/Chart.yaml\n{apiVersion: v2, name: web, version: 1.0.0}\n"
    chart += "--- chart/values.yaml\nreplicas: 1\n"
    for stage in ("staging", "production"):
        chart += f"--- argo/{stage}/app-of-web.values.yaml\nreplicas: 2\n"
    built = build(tmp_path, files(jobs__repair=job) + chart)
    assert {environment.name for environment in built.environments} == {"prod", "staging"}
    assert [problem.place.path for problem in built.problems] == ["jobs/repair.yaml"]


def test_a_table_that_a_migration_names_in_an_unknown_call_is_not_unmade(tmp_path):
    fixture = """--- db/1.sql
CREATE TABLE orders (id int);
--- migrations/2.py
def upgrade(tool): tool.move("orders", "sales")
--- app.py
def read(db): db.execute("SELECT * FROM sales JOIN ordres ON true")
"""
    assert findings(build(tmp_path, fixture)) == {("ordres", "warning")}


def test_a_contract_drifts_only_where_no_prefix_or_unread_route_explains_it(tmp_path):
    fixture = """--- pyproject.toml
--- app.py
from fastapi import FastAPI
from shared import serve
app = FastAPI()
serve(app, "reports")
@app.get("/api/cart")
def cart(): ...
@app.get("/api/wish")
def wish(): ...
@app.get("/api/v2/mail")
def mail(): ...
@app.get("/api/new")
def new(): ...
--- openapi.yaml
openapi: 3.1.0
paths:
"""
    paths = (
        "/api/cart",
        "/api/wish",
        "/api/cart?short=1",
        "/v2/mail",
        "/api/reports",
        "/health",
        "/api/gone",
    )
    fixture += "".join(f'  "{path}": {{get: {{}}}}\n' for path in paths)
    assert findings(build(tmp_path, fixture)) == {("GET /api/new", "note"), ("GET /api/gone", "warning")}


@pytest.mark.parametrize(("other", "is_unconsumed"), [("orders", False), ("refunds", True)])
def test_a_topic_that_another_program_names_may_be_consumed(tmp_path, other, is_unconsumed):
    fixture = "--- shop/main.py\nfrom kafka import KafkaProducer\nKafkaProducer().send('orders', b'')\n"
    fixture += f"--- mail/main.py\nimport inhouse\ninhouse.follow('{other}')\n"
    assert bool(findings(build(tmp_path, fixture))) == is_unconsumed


@pytest.mark.parametrize(("namespace", "databases"), [(None, 2), ("shop", 1)])
def test_repositories_share_a_secret_only_in_a_namespace_that_they_state(tmp_path, namespace, databases):
    url = {"name": "DATABASE_URL", "valueFrom": {"secretKeyRef": {"name": "rds", "key": "url"}}}
    for name in ("cart", "mail"):
        chart = tmp_path / name / "chart"
        (chart / "templates").mkdir(parents=True)
        (chart / "Chart.yaml").write_text(f"{{apiVersion: v2, name: {name}, version: 1.0.0}}")
        (chart / "templates/all.yaml").write_text(workload(name, namespace=namespace, env=[url]))
    built = kg.build_graph(tmp_path / "cart", tmp_path / "mail", workers=0)
    assert len(built.environments) == 1
    assert len({edge.target for edge in built.graph.edges.values() if edge.type == "DEPENDS_ON"}) == databases


@pytest.mark.parametrize(("volumes", "count"), [("[]", 1), ('["/run/keys:/mnt/keys"]', 0)])
def test_a_compose_service_that_fills_few_placeholders_is_one_finding(tmp_path, volumes, count):
    fixture = f"""--- compose.yml
services:
  api: {{build: ., volumes: {volumes}}}
--- Dockerfile
FROM acme/java
COPY target/api.jar /
CMD ["api.jar"]
--- src/main/java/App.java
class App {{ public static void main(String[] args) {{}} }}
--- src/main/resources/application.properties
spring.config.import=optional:configtree:/mnt/keys/
"""
    fixture += "".join(f"key.{name}=${{SHOP_{name.upper()}}}\n" for name in ("a", "b", "c", "d"))
    nodes = build(tmp_path, fixture).graph.nodes.values()
    messages = [node.properties["message"] for node in nodes if node.label == "Finding"]
    expected = "api is not given SHOP_A, SHOP_B, SHOP_C and 1 more, which its configuration requires."
    assert messages == [expected] * count
