"""Systems whose parts are in several Compose projects, or share one image and one settings module."""

import pytest

from tests.support.build import build, named_edges


def environments(built):
    return sorted(sorted(service.name for service in one.deployment.services) for one in built.environments)


def test_external_links_and_the_profile_of_a_maven_image(tmp_path):
    built = build(
        tmp_path,
        """--- compose-app.yml
services:
  orders: {image: shop/orders, external_links: ["shop-mysql:db", "elsewhere:other"]}
--- compose-env.yml
services:
  mysql: {image: mysql, container_name: shop-mysql}
  cache: {image: redis}
  devcache: {image: redis}
--- pom.xml
<project><properties><stage>prod</stage></properties><build><plugins><plugin>
<artifactId>jib-maven-plugin</artifactId><jvmFlag>-Dspring.profiles.active=${stage}</jvmFlag>
</plugin></plugins></build></project>
--- orders/pom.xml
<project><artifactId>orders</artifactId></project>
--- orders/src/main/java/App.java
class App { public static void main(String[] args) {} }
--- orders/src/main/resources/application.properties
spring.data.redis.host=devcache
--- orders/src/main/resources/application-prod.properties
spring.data.redis.host=cache
""",
    )
    assert environments(built) == [["cache", "devcache", "mysql", "orders"]]
    assert named_edges(built.graph, "DEPENDS_ON") == {("orders", "mysql"), ("orders", "cache")}


def test_an_external_network_joins_folders_and_each_keeps_its_own_paths(tmp_path):
    built = build(
        tmp_path,
        """--- stores/compose.yml
services:
  pg: {image: postgres, networks: {back: {aliases: [maindb]}}}
networks: {back: {}}
--- cart/compose.yml
services:
  cart: {image: shop/cart, env_file: cart.env, networks: [shared]}
networks: {shared: {external: true, name: stores_back}}
--- cart/cart.env
DATABASE_URL=postgres://maindb/cart
--- blog/compose.yml
services:
  blog: {image: shop/blog, environment: {DB_HOST: pg}}
""",
    )
    assert environments(built) == [["blog"], ["cart", "pg"]]
    assert named_edges(built.graph, "DEPENDS_ON") == {("cart", "pg")}


def test_each_stage_and_each_choice_of_store_is_a_system(tmp_path):
    app = "services:\n  api: {image: shop/api, environment: {DB_HOST: db}}\n"
    store = "services:\n  db: {image: %s}\n"
    stages = f"--- compose.dev.yml\n{app}--- compose.prod.yml\n{app}--- compose.stores.yml\n{store % 'mysql'}"
    assert environments(build(tmp_path / "a", stages)) == [["api", "db"], ["api", "db"]]
    choices = (
        f"--- compose.a.yml\n{app}--- compose.m.yml\n{store % 'mysql'}--- compose.p.yml\n{store % 'postgres'}"
    )
    assert environments(build(tmp_path / "b", choices)) == [["api", "db"], ["api", "db"]]


def test_a_file_that_waits_for_its_siblings_services(tmp_path):
    fixture = """--- compose.app.yml
services:
  api: {image: shop/api, depends_on: [db]}
--- compose.stores.yml
services:
  db: {image: postgres}
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("api", "db")}


@pytest.mark.parametrize("name", ["docker-compose.yml", "docker-compose.yml.j2"])
def test_a_jinja_template_is_said_to_be_unread(tmp_path, name):
    built = build(
        tmp_path, f"--- {name}\nservices:\n{{% if cache %}}\n  cache: {{image: redis}}\n{{% endif %}}\n"
    )
    (record,) = (node.properties for node in built.graph.nodes.values() if node.label == "Unseen")
    assert "Jinja" in record["reason"]
    assert (record["path"], record["services"]) == (name, ["(others)"])


def test_what_django_and_celery_read_from_shared_settings(tmp_path):
    fixture = """--- compose.yml
x-app: &app {build: ., env_file: app.env}
services:
  web: {<<: *app, command: "gunicorn shop.wsgi:application"}
  worker: {<<: *app, command: celery -A shop worker}
  beat: {<<: *app, command: "celery -A shop beat -S django_celery_beat.schedulers:DatabaseScheduler"}
  flower: {<<: *app, command: celery -A shop flower}
  db: {image: postgres}
  jobs: {image: redis}
  pages: {image: redis}
--- app.env
DB_HOST=db
JOBS_HOST=jobs
PAGES_HOST=pages
--- Dockerfile
FROM python
COPY . .
--- manage.py
--- shop/__init__.py
--- shop/settings.py
import os
from environs import FileAwareEnv
env = FileAwareEnv()
DATABASES = {"default": {"HOST": env("DB_HOST")}}
JOBS_HOST = os.environ["JOBS_HOST"]
CELERY_BROKER_URL = f"redis://{JOBS_HOST}/0"
PAGES_HOST = os.environ["PAGES_HOST"]
CACHES = {"default": {"LOCATION": f"redis://{PAGES_HOST}/0"}}
--- shop/wsgi.py
from shop import settings
application = print(settings.PAGES_HOST)
--- shop/celery.py
from celery import Celery
from shop import settings
app = Celery(settings.JOBS_HOST)
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {
        *((program, store) for program in ("web", "worker") for store in ("db", "jobs", "pages")),
        ("beat", "db"), ("beat", "jobs"), ("flower", "jobs"),
    }  # fmt: skip


def test_a_plain_registry_client_may_hide_dependencies(tmp_path):
    fixture = """--- compose.yml
services:
  api: {build: .}
--- requirements.txt
kazoo
--- main.py
print()
"""
    records = [node for node in build(tmp_path, fixture).graph.nodes.values() if node.label == "Unseen"]
    assert [one.properties["services"] for one in records if "kazoo" in one.properties["reason"]] == [["api"]]


def test_go_programs_meet_at_the_ports_of_their_example_configuration(tmp_path):
    configs = {
        "probe": '{"beat": {"addr": "127.0.0.1:6100"}, "relay": {"addrs": ["0.0.0.0:8400"]}}',
        "beat": '{"listen": ":6100", "database": "root:@tcp(127.0.0.1:3306)/beats"}',
        "relay": '{"rpc": {"listen": "0.0.0.0:8400"}, "store": {"cluster": {"store-00": "127.0.0.1:6200"}}}',
        "store": '{"thrift": {"addr": "0.0.0.0:6200"}, "notify": "http://127.0.0.1:7300/send"}',
        "mailer": '{"bind_addr": "127.0.0.1:7300", "stats": {"listen": "localhost:7301"}}',
        "board": '{"server": {"addr": "127.0.0.1:7400"}, "stats": {"url": "http://localhost:7301"}}',
    }
    fixture = "--- go.mod\nmodule example.org/watch\n" + "".join(
        f'--- modules/{name}/main.go\npackage main\nimport "net"\n'
        f'func main() {{ net.Listen("tcp", address()) }}\n--- modules/{name}/cfg.example.json\n{config}\n'
        for name, config in configs.items()
    )
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {
        ("probe", "beat"), ("probe", "relay"), ("beat", "mysql"), ("relay", "store"), ("store", "mailer"),
        ("board", "mailer"),
    }  # fmt: skip
