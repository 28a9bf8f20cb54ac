"""Dependencies where the source, the configuration or the address is not where a deployment would say."""

from tests.support.build import build, named_edges


def module(name, libraries="", properties="", code="", pom=""):
    listed = "".join(f"<dependency><artifactId>{one}</artifactId></dependency>" for one in libraries.split())
    return f"""--- modules/{name}/pom.xml
<project><artifactId>shop-{name}</artifactId>{pom}<dependencies>{listed}</dependencies></project>
--- modules/{name}/src/main/java/{name}/App.java
package {name};
{code}
@SpringBootApplication
class App {{ public static void main(String[] args) {{}} }}
--- modules/{name}/src/main/resources/application.properties
spring.application.name=@artifactId@
{properties}
"""


def test_prebuilt_jars_with_configuration_in_nacos(tmp_path):
    nacos = "spring-cloud-starter-alibaba-nacos-config spring-boot-starter-data-redis"
    profiles = """<profiles><profile><properties><stage>prod</stage></properties></profile><profile>
    <activation><activeByDefault>true</activeByDefault></activation><properties><stage>dev</stage></properties>
    </profile></profiles>"""
    fixture = (
        r"""--- compose.yaml
services:
  front: {build: docker/front}
  orders: {build: docker/orders}
  files: {image: "eclipse-temurin:21", command: java -jar /jars/shop-files-1.0.jar}
  registry: {image: nacos/nacos-server}
  cache: {image: redis}
--- docker/front/Dockerfile
FROM eclipse-temurin
COPY jar/shop-edge-*.jar /app.jar
--- docker/orders/Dockerfile
FROM eclipse-temurin
COPY app.jar /app.jar
--- seed.sql
INSERT INTO `config_info` VALUES (1,'shop-edge-dev.yml','G','a: it''s \'so\'\nroutes:\n- uri: lb://shop-orders',now()),
(2,'shop-edge-prod.yml','G','routes:\n- uri: lb://shop-files',NULL);
--- settings/orders.yml
spring.data.redis: {host: localhost, password: hunter2hunter2}
--- shared/src/main/java/shared/Names.java
package shared;
public class Names {
  public static final String FILES_SERVICE = "shop-files";
  public static final String EDGE_SERVICE = "shop-edge";
}
--- shared/src/main/java/shared/api/Files.java
package shared.api;
import shared.Names;
@FeignClient(contextId = "files", value = Names.FILES_SERVICE) public interface Files {}
--- shared/src/main/java/shared/Archived.java
package shared;
public @interface Archived {}
--- shared/src/main/java/shared/aop/ArchiveAspect.java
package shared.aop;
import shared.Archived;
import shared.api.Files;
@Aspect class ArchiveAspect { Files files; @After("@annotation(mark)") void keep(Archived mark) {} }
"""
        + module(
            "edge",
            nacos,
            "spring.profiles.active=@stage@\nspring.cloud.nacos.config.file-extension=yml",
            pom=profiles,
        )
        + module("orders", nacos, "spring.config.import=optional:nacos:orders.yml", "import shared.Archived;")
        + module("files", "nacos-client spring-boot-starter-data-redis")
    )
    graph = build(tmp_path, fixture).graph
    assert named_edges(graph, "DEPENDS_ON") == {
        ("front", "registry"), ("orders", "registry"), ("files", "registry"),
        ("front", "orders"), ("orders", "cache"), ("orders", "files"),
    }  # fmt: skip
    assert "hunter2" not in str([one.properties for one in (*graph.nodes.values(), *graph.edges.values())])


def test_dubbo_joins_by_interface(tmp_path):
    registry = "dubbo.registry.address=zookeeper://127.0.0.1:2181"
    imports = "import api.Stock;\nimport org.apache.dubbo.config.annotation.*;\n"
    fixture = (
        module(
            "cart",
            "dubbo",
            registry,
            imports + "class Cart {\n@DubboReference(check = false)\nStock stock; }",
        )
        + module("stock", "dubbo", registry, imports + "@DubboService\nclass Shelf implements Stock {}")
        + module("mock", "dubbo", "", imports + "@Service\nclass Local implements Stock {}")
        + module("bills", "dubbo", "dubbo.registry.address=nacos://127.0.0.1:8848")
        + '--- modules/bills/src/main/resources/dubbo.xml\n<dubbo:reference id="s" interface="api.Stock"/>\n'
    )
    needs = {(a.removeprefix("shop-"), b.removeprefix("shop-")) for a, b in needs_of(tmp_path, fixture)}
    assert needs == {
        ("cart", "stock"), ("bills", "stock"), ("cart", "zookeeper"), ("stock", "zookeeper"),
        ("bills", "nacos"),
    }  # fmt: skip


def needs_of(tmp_path, fixture):
    return named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON")


def program(name, body=""):
    return f"""--- {name}/main.go
package main
import ("flag"; "net")
func main() {{ {body}
  net.Listen("tcp", address) }}
"""


def test_files_and_flags_of_programs_with_no_deployment(tmp_path):
    fixture = (
        program("relay")
        + program("store")
        + program("judge", 'flag.String("redis-addr", "localhost:7000", "where to keep verdicts")')
        + """--- relay.cfg.sample
port = 7100
[storage]
rpc_addrs = 127.0.0.1:7200 ; the store
mysql_source = root:hunter2hunter2@tcp(127.0.0.1:3306)/relay
--- store/cfg.example.json
{"rpc": {"listen": "0.0.0.0:7200"}, "zk": {"addr": "192.168.1.9:2182"},
"registry": {"nodes": ["127.0.0.1:7171"]}}
--- config/judge.toml
upstream = "127.0.0.1:7100"
--- config/judge.example.toml
upstream = "127.0.0.1:7200"
"""
    )
    graph = build(tmp_path, fixture).graph
    assert named_edges(graph, "DEPENDS_ON") == {
        ("relay", "store"), ("relay", "mysql"), ("store", "192.168.1.9"), ("store", "registry"),
        ("judge", "relay"), ("judge", "redis-7000"),
    }  # fmt: skip
    assert "hunter2" not in str([one.properties for one in (*graph.nodes.values(), *graph.edges.values())])


def test_fragments_are_no_environments_and_words_are_no_hosts(tmp_path):
    fixture = """--- compose.shop.base.yaml
services:
  web: {image: "acme/web:${TAG}", volumes: [./locales:/locales, ./job.yaml:/job.yaml]}
--- compose.shop.dev.yaml
services:
  web: {ports: ["80:80"]}
--- compose.yaml
services:
  other: {image: "acme/other:${TAG}"}
--- base.env
TAG=1
--- locales/fr/common.json
{"tenant.address.city": "locataire.adresse.ville", "Bucket": "Bucket"}
--- job.yaml
container_image_uri: images.acme.com/jobs/spell
info: {contact: {url: "https://acme.com"}}
api_url: https://pay.acme.com
"""
    built = build(tmp_path, fixture)
    assert len(built.environments) == 2
    assert named_edges(built.graph, "DEPENDS_ON") == {("web", "pay.acme.com")}
