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


def test_files_of_any_name_on_one_network(tmp_path):
    file = "--- compose/{0}.yml\nservices:\n  {0}: {{image: a, networks: [n], environment: [DB_HOST=s0]}}\n"
    network = "networks: {n: {external: true}}\n"
    fixture = "".join(file.format(f"s{number}") + network for number in range(22))
    built = build(tmp_path, fixture + "--- compose/settings.yml\nservices:\n  mailer: {class: Mailer}\n")
    assert list(map(len, environments(built))) == [22]
    assert len(named_edges(built.graph, "DEPENDS_ON")) == 21


def test_examples_stand_in_for_an_absent_env_file_and_an_absent_mount(tmp_path):
    fixture = """--- compose.yml
services:
  api:
    image: a/api
    environment: {DATABASE_URL: "postgres://app:${PASSWORD}@${DB}/app"}
    volumes: ["./config.yml:/etc/api/config.yml"]
  db: {image: postgres}
  cache: {image: redis}
--- .env.example
DB=db
PASSWORD=hunter2hunter2
--- docker/config.example.yml
cache: {host: cache}
mail: {host: smtp.shop.io}
"""
    graph = build(tmp_path, fixture).graph
    assert named_edges(graph, "DEPENDS_ON") == {("api", "db"), ("api", "cache")}
    assert {e.properties["confidence"] for e in graph.edges.values() if e.type == "DEPENDS_ON"} == {
        "inferred"
    }
    assert "hunter2" not in str([*graph.nodes.values(), *graph.edges.values()])
    assert not any("@db" in str(node.properties.get("value")) for node in graph.nodes.values())


def test_programs_on_the_host_share_a_file_that_their_code_names(tmp_path):
    crate = """--- {0}/Dockerfile
FROM rust
--- {0}/Cargo.toml
[package]
name = "{0}"
[dependencies]
tokio = "1"
settings = {{ path = "../settings" }}
--- {0}/src/main.rs
use settings::load;
fn main() {{ connect(load().{1}.host); }}
"""
    fixture = """--- compose.yml
services:
  bus: {image: rabbitmq, ports: ["5672:5672"]}
  mail: {image: maildev/maildev, ports: ["2525:25"]}
--- Shop.toml
[rabbit]
host = "127.0.0.1"
port = 5672
[smtp]
host = "localhost"
port = 2525
--- settings/Cargo.toml
[package]
name = "settings"
--- settings/src/lib.rs
pub fn load() -> Settings { read("Shop.toml") }
"""
    built = build(tmp_path, fixture + crate.format("pusher", "rabbit") + crate.format("mailer", "smtp"))
    assert named_edges(built.graph, "DEPENDS_ON") == {("pusher", "bus"), ("mailer", "mail")}


def test_nacos_gives_the_row_of_the_clients_group_and_exclusions_count(tmp_path):
    fixture = """--- pom.xml
<project><dependency><artifactId>spring-cloud-starter-alibaba-nacos-config</artifactId></dependency>
<dependency><artifactId>spring-boot-starter-web</artifactId></dependency>
<dependency><artifactId>mysql-connector-java</artifactId></dependency></project>
--- src/main/java/App.java
@SpringBootApplication(exclude = {DataSourceAutoConfiguration.class})
class App { public static void main(String[] args) { SpringApplication.run(App.class); } }
--- src/main/resources/bootstrap.properties
spring.application.name=app
spring.cloud.nacos.config.group=blue
--- seed.sql
INSERT INTO config_info VALUES (1, 'app.properties', 'blue', 'pay.url=https://blue.pay.io'),
(2, 'app.properties', 'green', 'pay.url=https://green.pay.io');
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {
        ("app", "nacos"),
        ("app", "blue.pay.io"),
    }


def test_localhost_is_the_machine_only_on_its_network(tmp_path):
    fixture = """--- compose.yml
services:
  agent: {image: a/agent, network_mode: host, environment: {API_URL: "http://localhost:81"}}
  job: {image: a/job, environment: {API_URL: "http://localhost:81"}}
  api: {image: a/api, ports: ["81:80"]}
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("agent", "api")}


@pytest.mark.parametrize(
    ("name", "padding", "is_read"),
    [("config.json", 0, True), ("package-lock.json", 0, False), ("config.json", 250_000, False)],
)
def test_a_mounted_lock_file_and_a_large_json_file_are_data(tmp_path, name, padding, is_read):
    fixture = f"""--- compose.yml
services:
  api: {{image: a/api, volumes: ["./app:/app"]}}
  cache: {{image: redis}}
--- app/{name}
{{"cache_url": "redis://cache"}}{" " * padding}
"""
    assert bool(named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON")) == is_read
