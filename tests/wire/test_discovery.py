"""Dependencies by registered names, by client libraries, and through what several services share."""

from tests.support.build import build, named_edges


def spring(name, libraries="", marks="", properties="", code=""):
    listed = "".join(f"<dependency><artifactId>{one}</artifactId></dependency>" for one in libraries.split())
    return f"""--- {name}/pom.xml
<project><dependencies>{listed}</dependencies></project>
--- {name}/src/main/java/{name}/App.java
package {name};
{marks}
class App {{ public static void main(String[] args) {{}} }}
{code}
--- {name}/src/main/resources/application.properties
spring.application.name={name}-service
{properties}
"""


def compose(*built, others=""):
    return "--- compose.yaml\nservices:\n" + "".join(f"  {one}: {{build: {one}}}\n" for one in built) + others


def needs(tmp_path, fixture, **other_roots):
    return named_edges(build(tmp_path, fixture, **other_roots).graph, "DEPENDS_ON")


EUREKA = "spring-cloud-starter-netflix-eureka-client"


def test_registered_names_and_the_registry(tmp_path):
    clients = """
    class Names { static final String STOCK = "STOCK-SERVICE"; }
    @FeignClient(name = Names.STOCK) interface Stock {}
    @FeignClient(name = "edge-service", url = "${partner}") interface Partner {}
    """
    routes = "zuul.ignored-services=*\nzuul.routes.cart-service.path=/cart/**"
    fixture = (
        compose("registry", "cart", "stock", "edge", "open", "off")
        + spring("registry", "spring-cloud-starter-netflix-eureka-server", "@EnableEurekaServer")
        + spring("cart", EUREKA, code=clients)
        + spring("stock", EUREKA)
        + spring("edge", EUREKA, "@EnableZuulProxy", routes)
        + spring(
            "open",
            f"{EUREKA} spring-cloud-starter-gateway",
            "",
            "spring.cloud.gateway.discovery.locator.enabled=true",
        )
        + spring("off", EUREKA, properties="eureka.client.enabled=false")
    )
    assert needs(tmp_path, fixture) == {
        *((client, "registry") for client in ("cart", "stock", "edge", "open")),
        ("cart", "stock"), ("edge", "cart"), ("open", "cart"), ("open", "stock"),
    }  # fmt: skip


def test_a_config_servers_shared_file_counts_for_those_with_the_library(tmp_path):
    git = "spring.cloud.config.server.git.uri=https://git.example/acme/settings.git"
    fixture = (
        compose("config", "mail", "cart", others="  mq: {image: rabbitmq}\n  db: {image: postgres}\n")
        + spring("config", "spring-cloud-config-server", "@EnableConfigServer", git)
        + spring("mail", "spring-cloud-starter-config spring-boot-starter-amqp")
        + spring("cart", "spring-cloud-starter-config")
    )
    served = """
    --- application.yml
    spring.rabbitmq.host: mq
    --- cart-service.yml
    spring.datasource.url: jdbc:postgresql://db/cart
    """
    expected = {("mail", "config"), ("cart", "config"), ("mail", "mq"), ("cart", "db")}
    assert needs(tmp_path, fixture, settings=served) == expected | {("config", "git.example")}


def test_a_mounted_spring_file_wins_over_a_packaged_profile(tmp_path):
    fixture = spring("app", properties="spring.profiles.active=prod") + (
        "--- app/src/main/resources/application-prod.yml\nspring.datasource.url: jdbc:mysql://old/a\n"
        "--- ops.yml\nspring.datasource.url: jdbc:mysql://new/a\n"
        "--- compose.yaml\nservices:\n  app: {build: app, volumes: ['./ops.yml:/config/application.yml']}\n"
        "  old: {image: mysql}\n  new: {image: mysql}\n"
    )
    assert needs(tmp_path, fixture) == {("app", "new")}


def test_dapr_ids_and_ocelot_in_the_first_compose_format(tmp_path):
    fixture = """
    --- docker-compose.yml
    shop:
      build: shop
    gate:
      build: gate
    a: {image: acme/a}
    b: {image: acme/b}
    a-dapr: {image: daprio/daprd, command: ./daprd -app-id basket, net: "container:a"}
    b-dapr: {image: daprio/daprd, command: ./daprd --app-id=billing, net: "container:b"}
    --- shop/main.py
    dapr.invoke_method("basket", "items")
    requests.post("http://localhost:3500/v1.0/invoke/billing/method/pay")
    random.choose("gate")
    --- gate/Program.cs
    class Program {}
    --- gate/ocelot.json
    {"Routes": [{"ServiceName": "shop"}, {"DownstreamHostAndPorts": [{"Host": "a", "Port": 80}]}]}
    """
    built = build(tmp_path, fixture)
    assert built.problems == []
    assert named_edges(built.graph, "DEPENDS_ON") == {
        ("shop", "a"), ("shop", "b"), ("gate", "shop"), ("gate", "a"), ("a-dapr", "a"), ("b-dapr", "b"),
    }  # fmt: skip


def test_one_image_is_told_apart_by_key_and_by_function(tmp_path):
    fixture = """
    --- compose.yaml
    x-app: &app
      build: .
      volumes: ["./config.json:/config.json"]
      environment: {QUEUE_URL: "amqp://mq"}
    services:
      rates: {<<: *app, command: python rates.py}
      stock: {<<: *app, command: python stock.py}
      rates-db: {image: postgres}
      stock-db: {image: postgres}
      spare-db: {image: postgres}
      cache: {image: redis}
      mq: {image: rabbitmq}
      tax: {image: acme/tax}
    --- config.json
    {"rates-db": {"addr": "rates-db"}, "stock-db": {"addr": "stock-db"}, "spare-db": {"addr": "spare-db"},
     "CacheAddress": "cache:6379"}
    --- common.py
    import os
    class Settings:
        queue_url = os.environ["QUEUE_URL"]
    def database(config, name):
        return config[name + "-db"]["addr"]
    def cache(config):
        return config["CacheAddress"]
    def levy():
        return requests.get("http://tax/levy")
    --- rates.py
    import common
    common.database({}, "rates"), common.levy(), common.cache({})
    --- stock.py
    import common
    common.database({}, "stock"), common.cache({}), common.Settings.queue_url
    """
    assert needs(tmp_path, fixture) == {
        ("rates", "rates-db"), ("rates", "tax"), ("rates", "cache"),
        ("stock", "stock-db"), ("stock", "mq"), ("stock", "cache"),
    }  # fmt: skip


GRPC = """
--- compose.yaml
services:
  geo: {build: geo}
  search: {build: search}
--- geo.proto
syntax = "proto3";
service Geo { rpc Nearby(Point) returns (Places); }
--- geo/main.py
import geo_pb2_grpc
class Server(geo_pb2_grpc.GeoServicer):
    def Nearby(self, request, context): ...
--- search/main.py
import geo_pb2_grpc
def find(channel):
    return geo_pb2_grpc.GeoStub(channel).Nearby(None)
"""


def test_a_grpc_call_needs_its_server_unless_denied(tmp_path):
    assert needs(tmp_path / "plain", GRPC) == {("search", "geo")}
    built = build(tmp_path / "denied", GRPC + '--- kg.toml\n[dependencies.search]\ndeny = ["geo"]\n')
    assert (named_edges(built.graph, "DEPENDS_ON"), built.problems) == (set(), [])


def test_a_permission_leads_a_gateway_to_its_function_and_no_topic(tmp_path):
    fixture = """
    --- main.tf
    provider "aws" {}
    resource "aws_apigatewayv2_api" "api" { name = "api" }
    resource "aws_sns_topic" "news" { name = "news" }
    module "fn" { source = "./fn" }
    resource "aws_lambda_permission" "callers" {
      for_each      = { api = "${aws_apigatewayv2_api.api.execution_arn}/*", news = aws_sns_topic.news.arn }
      function_name = module.fn.name
      source_arn    = each.value
    }
    --- fn/main.tf
    resource "aws_lambda_function" "this" { function_name = "orders" }
    output "name" { value = aws_lambda_function.this.function_name }
    """
    assert needs(tmp_path, fixture) == {("api", "orders")}


def test_compose_sets_the_variables_of_models(tmp_path):
    fixture = """
    --- compose.yaml
    services:
      app: {image: acme/app, models: {big-llm: {endpoint_var: CHAT_URL}}}
    models: {big-llm: {model: ai/tiny}}
    """
    assert named_edges(build(tmp_path, fixture).graph, "HAS_SETTING") == {
        ("app", "CHAT_URL"),
        ("app", "BIG_LLM_MODEL"),
    }


def test_a_policy_may_admit_a_namespace_that_is_not_stated(tmp_path):
    manifests = """
    --- k8s/all.yaml
    apiVersion: v1
    kind: Pod
    metadata: {name: web, NAMESPACE}
    spec: {containers: [{name: web, image: acme/web}]}
    ---
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: only-depot, NAMESPACE}
    spec:
      podSelector: {}
      ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: depot}}}]}]
    """

    def admitted(folder, namespace):
        (environment,) = build(tmp_path / folder, manifests.replace("NAMESPACE", namespace)).environments
        return environment.deployment.policies[0].ingress[0].services

    assert admitted("unstated", "") == ["default/web"]
    assert admitted("stated", "namespace: default") == []


def test_a_shared_variable_still_counts_where_a_file_reads_it(tmp_path):
    fixture = """
    --- compose.yaml
    x-env: &env {STOCK_URL: "http://stock"}
    services:
      one: {build: one, command: node main.js, environment: *env}
      two: {build: two, command: node main.js, environment: *env}
      stock: {image: acme/stock}
    --- one/main.js
    fetch(process.env.STOCK_URL);
    --- two/main.js
    require("config");
    --- two/config/custom-environment-variables.json
    {"inventory": "STOCK_URL"}
    """
    assert needs(tmp_path, fixture) == {("one", "stock"), ("two", "stock")}


def test_a_store_is_assumed_only_where_configuration_is_unseen(tmp_path):
    redis = "spring-boot-starter-data-redis"
    fixture = (
        compose("remote", "plain", others="  cache: {image: redis}\n  nacos: {image: nacos/nacos-server}\n")
        + spring("remote", f"{redis} spring-cloud-starter-alibaba-nacos-config")
        + spring("plain", redis)
    )
    assert needs(tmp_path, fixture) == {("remote", "nacos"), ("remote", "cache")}
