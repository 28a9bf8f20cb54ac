"""Runnable projects as services, where no file deploys them."""

import pytest

from graph_model.settings import Settings
from infra_parsers import environments
from tests.support.build import build, named_edges
from tests.support.trees import tree_of

PROJECTS = """
--- orders/pom.xml
<project><dependencies><dependency><artifactId>spring-boot-starter-amqp</artifactId></dependency>
<dependency><artifactId>spring-kafka</artifactId><scope>test</scope></dependency></dependencies></project>
--- orders/src/main/java/App.java
@SpringBootApplication
class App { public static void main(String[] args) { SpringApplication.run(App.class, args); } }
--- orders/src/main/resources/application.properties
spring.application.name=ORDER-SERVICE
server.port=${PORT:8081}
spring.datasource.url=jdbc:postgresql://localhost/orders
stock.url=http://localhost:7001
--- stock/go.mod
module example.com/stock
--- stock/cmd/stock/main.go
package main
import "example.com/stock/web"
func main() { web.Serve(); const port = 7001 }
--- stock/cmd/import/main.go
package main
func main() {}
--- stock/web/web.go
package web
import "net/http"
func Serve() { http.ListenAndServe(":7001", nil) }
--- web/package.json
{"scripts": {"start": "node server.js"}, "dependencies": {"express": "^4.0.0"}}
--- web/.env.example
PRICES_HOST=localhost
PRICES_PORT=5000
UNUSED_URL=http://localhost:7001
--- web/server.js
fetch("http://localhost:8081/orders");
fetch(process.env.PRICES_HOST);
fetch(process.env.ACCOUNTS_SERVICE_URL);
fetch("http://localhost:9999/nobody");
require("express")().listen(3000);
--- prices/requirements.txt
flask
psycopg2
--- prices/prices.py
import os
from flask import Flask
app = Flask(__name__)
DB = os.getenv("DB_HOST", "localhost")
CACHE = os.environ.get("CACHE_URL", "redis://localhost:6380")
KEY = os.environ["SIGNING_SALT"]
--- accounts/Accounts.csproj
<Project Sdk="Microsoft.NET.Sdk.Web"></Project>
--- accounts/Program.cs
class Program { static void Main() {} }
--- accounts/Properties/launchSettings.json
{"profiles": {"http": {"commandName": "Project", "applicationUrl": "http://localhost:5100",
 "environmentVariables": {"ASPNETCORE_ENVIRONMENT": "Development"}}}}
--- accounts/appsettings.Development.json
{"Stock": {"Host": "localhost", "Port": 7001}}
"""


def test_projects_are_services_that_meet_by_port(tmp_path):
    built = build(tmp_path, PROJECTS)
    assert [environment.name for environment in built.environments] == ["undeployed"]
    nodes = built.graph.nodes.values()
    ports = {
        node.properties["name"]: node.properties.get("ports") for node in nodes if node.label == "Service"
    }
    assert ports == {
        "order-service": [8081], "stock": [7001], "web": [3000], "prices": [5000], "accounts": [5100],
        "postgres": None, "rabbitmq": None, "redis-6380": None,
    }  # fmt: skip
    assert named_edges(built.graph, "DEPENDS_ON") == {
        ("order-service", "postgres"), ("order-service", "rabbitmq"), ("order-service", "stock"),
        ("web", "order-service"), ("web", "prices"), ("web", "accounts"),
        ("prices", "postgres"), ("prices", "redis-6380"), ("accounts", "stock"),
    }  # fmt: skip
    assert [node.id for node in nodes if node.label == "Finding" and "unset" in node.id] == []


FLASK = "from flask import Flask\napp = Flask(__name__)\n"


def planned(fixture):
    plan = environments.plan(tree_of(fixture), Settings(), [])
    return {name: [part.format for part in parts] for name, parts in plan.items()}


@pytest.mark.parametrize(
    "fixture",
    [
        f"--- setup.py\n--- examples/blog/app.py\n{FLASK}--- tests/apps/app.py\n{FLASK}",
        f'--- setup.py\n--- lib/app.py\n"""\n{FLASK}"""\n',
        f'--- pyproject.toml\nclassifiers = ["Framework :: Flask"]\n--- lib/server.py\n{FLASK}',
        '--- manage.py\nimport django\nsetdefault("DJANGO_SETTINGS_MODULE", "tests.settings")\n',
        '--- package.json\n{"types": "a.d.ts", "scripts": {"dev": "vite"}}\n',
        '--- package.json\n{"scripts": {"start": "tsc --watch"}}\n',
        "--- go.mod\nmodule tool\n--- main.go\npackage main\nfunc main() {}\n",
        "--- pom.xml\n--- src/main/java/Main.java\nclass Main { public static void main(String[] a) {} }\n",
        '--- Lib.csproj\n<Project Sdk="Microsoft.NET.Sdk"></Project>\n',
        "--- lib.gemspec\n--- Gemfile\n--- config.ru\nrun App\n",
    ],
)
def test_libraries_and_tools_are_no_services(fixture):
    assert planned(fixture) == {}


@pytest.mark.parametrize(
    "fixture",
    [
        "--- config.ru\n--- config/application.rb\n",
        "--- artisan\n--- composer.json\n{}\n",
        '--- mix.exs\n[mod: {Shop, []}]\n{:phoenix, "~> 1.7"}\n--- config/dev.exs\n',
        '--- Cargo.toml\naxum = "0.7"\n--- src/main.rs\n',
        "--- manage.py\nimport django\n",
        '--- package.json\n{"private": true}\n--- apps/api/src/main.ts\n',
    ],
)
def test_applications_are(fixture):
    assert planned(fixture) == {"undeployed": ["projects"]}


def test_projects_join_a_compose_file_of_stores_only(tmp_path):
    stores = """--- compose.yaml
services:
  one: {image: postgres, ports: ["5433:5432"]}
  two: {image: postgres, ports: ["5434:5432"]}
"""
    app = f'--- api/requirements.txt\n--- api/app.py\n{FLASK}connect("postgres://localhost:5434/shop")\n'
    assert named_edges(build(tmp_path, stores + app).graph, "DEPENDS_ON") == {("api", "two")}
    assert planned(stores + app) == {"local": ["compose", "projects"]}
    assert planned(stores + "  api: {build: api}\n" + app) == {"local": ["compose"]}


def test_localhost_leaves_a_container_only_from_a_browser(tmp_path):
    fixture = """
    --- compose.yaml
    services:
      api: {image: acme/api, ports: ["8000:80"]}
      site: {build: site}
      job: {build: job}
      cron: {image: acme/cron, environment: {API_URL: "http://host.docker.internal:8000"}}
    --- site/package.json
    {"dependencies": {"vue": "^3.0.0"}}
    --- site/main.js
    fetch("http://localhost:8000/items");
    --- job/main.js
    fetch("http://localhost:8000/items");
    """
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("site", "api"), ("cron", "api")}


def test_a_profile_is_chosen_by_where_the_program_runs(tmp_path):
    fixture = f"""--- requirements.txt
--- app.py
{FLASK}--- config/config-local.yml
cache_url: redis://localhost
--- config/config-docker.yml
cache_url: redis://first
--- config/config-eu.yml
cache_url: redis://second
"""
    composed = """--- compose.yaml
services:
  one: {build: .}
  two: {build: ., environment: {CFG_PATH: config/config-eu.yml}}
  first: {image: redis}
  second: {image: redis}
"""
    assert named_edges(build(tmp_path / "host", fixture).graph, "DEPENDS_ON") == {("repo", "redis")}
    in_containers = named_edges(build(tmp_path / "composed", fixture + composed).graph, "DEPENDS_ON")
    assert in_containers == {("one", "first"), ("two", "second")}


def test_laravel_needs_only_the_stores_that_it_selects(tmp_path):
    fixture = """
    --- artisan
    --- composer.json
    {"require": {"laravel/framework": "^11.0"}}
    --- .env.example
    CACHE_STORE=redis
    --- config/cache.php
    <?php
    return [env('CACHE_STORE', 'file'), env('MEMCACHED_HOST', '127.0.0.1'), env('REDIS_HOST', '127.0.0.1')];
    """
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("repo", "redis")}
