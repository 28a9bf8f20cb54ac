import pytest

from graph_model.deployment import UNKNOWN
from graph_model.place import Place
from infra_parsers import app_config
from tests.support.trees import tree_of


def find(fixture):
    problems = []
    files = app_config.find(tree_of(fixture), "repo", problems)
    assert problems == []
    return files


def values(fixture, environment="default", command=(), **variables):
    entries = app_config.effective(find(fixture), variables, environment, command)
    return {entry.key: entry.value for entry in entries}


def reads(fixture):
    return {(read.name, read.default, read.place.line) for file in find(fixture) for read in file.reads}


SPRING = """
    --- src/main/resources/application.yml
    version: @project.version@
    spring.profiles.group.prod: [cloud]
    host: ${CART_HOST:localhost}  # Not ${COMMENTED}.
    cart.base-url: http://${host}:${port:8080}
    peers: [a, b]
    ---
    spring.config.activate.on-profile: cloud & !eu
    host: cart
    --- src/main/resources/application-prod.properties
    # host=commented
    peers[0] = c\\
        d
    --- src/test/resources/application.yml
    host: test
    """


def test_spring_without_a_profile_ignores_the_name_of_the_environment():
    found = values(SPRING, "prod")
    assert (found["cart.base-url"], found["peers[1]"]) == ("http://localhost:8080", "b")


@pytest.mark.parametrize(
    "how",
    [
        {"SPRING_PROFILES_ACTIVE": "prod"},
        {"JAVA_OPTS": "-Xmx1g -Dspring.profiles.active=prod"},
        {"command": ["java", "--spring.profiles.active=prod"]},
    ],
)
def test_spring_profiles_groups_and_lists(how):
    found = values(SPRING, **how)
    assert (found["cart.base-url"], found["peers[0]"]) == ("http://cart:8080", "cd")
    assert "peers[1]" not in found


def test_a_spring_profile_expression_can_exclude():
    assert values(SPRING, SPRING_PROFILES_ACTIVE="prod, eu")["host"] == "localhost"


@pytest.mark.parametrize("name", ["CART_BASEURL", "CART_BASE_URL", "cart.base-url"])
def test_relaxed_binding_overrides_a_key(name):
    entries = app_config.effective(find(SPRING), {name: "http://other"}, "default")
    [entry] = [entry for entry in entries if entry.overridden]
    assert (entry.key, entry.value, entry.variables) == ("cart.base-url", "http://other", (name,))


def test_a_value_knows_the_variables_behind_the_keys_it_refers_to():
    entries = app_config.effective(find(SPRING), {"CART_HOST": None, "PORT": "1"}, "default")
    [entry] = [entry for entry in entries if entry.key == "cart.base-url"]
    assert (entry.value, entry.variables) == (f"http://{UNKNOWN}:1", ("CART_HOST", "PORT"))


def test_spring_reads_leave_out_comments_and_other_keys():
    assert reads(SPRING) == {("CART_HOST", "localhost", 3), ("PORT", "8080", 4)}


def test_keys_that_refer_to_each_other_are_unknown():
    assert values("--- application.properties\na=${b}\nb=${a}\n") == {"a": UNKNOWN, "b": UNKNOWN}


def test_appsettings():
    fixture = """
        --- appsettings.json
        {
          // "Old": "http://old",
        \t"Cart": {"Url": "http://localhost", /* "A": 1 */ "Hosts": ["a",],},
        }
        --- appsettings.Production.json
        {"cart": {"url": "http://cart"}}
        """
    assert values(fixture) == {"cart:url": "http://cart", "Cart:Hosts:0": "a"}
    assert values(fixture, ASPNETCORE_ENVIRONMENT="Development", CART__HOSTS__0="b") == {
        "Cart:Url": "http://localhost",
        "Cart:Hosts:0": "b",
    }


@pytest.mark.parametrize(("name", "url"), [("Staging", "http://b"), ("staging", "http://a")])
def test_appsettings_are_chosen_by_exact_case_as_on_linux(name, url):
    fixture = '--- appsettings.json\n{"Url": "http://a"}\n--- appsettings.Staging.json\n{"Url": "http://b"}\n'
    assert values(fixture, ASPNETCORE_ENVIRONMENT=name) == {"Url": url}


DOTENV = """
    --- .env

    export HOST=localhost
    URL="http://${HOST}
    /"
    --- .env.production
    HOST=api
    --- .env.example
    ONLY_SHOWN=1
    """


def test_env_files_follow_the_selector_then_the_name_of_the_environment():
    assert values(DOTENV) == {"HOST": "localhost", "URL": "http://localhost\n/"}
    assert values(DOTENV, "eu-prod")["HOST"] == values(DOTENV, NODE_ENV="production")["HOST"] == "api"
    assert values(DOTENV, "prod", NODE_ENV="development")["HOST"] == "localhost"
    assert values(DOTENV, HOST="real")["URL"] == "http://real\n/"
    assert [entry.place.line for entry in find(DOTENV)[0].entries] == [2, 3]


def test_a_config_folder_in_three_syntaxes():
    fixture = """
        --- config/default.json
        {"db": {"host": "localhost", "port": 5432}}
        --- config/production.toml
        # host = "commented"
        [db]
        host = "db"
        --- config/custom-environment-variables.yaml
        db: {port: DB_PORT}
        --- config/crd.yaml
        {apiVersion: v1, kind: Service}
        --- package.json
        {"homepage": "http://site"}
        """
    entries = app_config.effective(find(fixture), {"NODE_ENV": "production", "DB_PORT": "1"}, "default")
    assert {(entry.key, entry.value, entry.place.line) for entry in entries} == {
        ("db.host", "db", 3),
        ("db.port", "1", 1),
    }


def test_rails_sections_and_erb():
    fixture = """
        --- config/database.yml
        <% setup %>
        default: &default
          pool: <%= ENV.fetch("THREADS") { 5 } %>
        development: {<<: *default, host: localhost}
        production:
          <<: *default
          host: <%= ENV["DB_HOST"] || "db" %>
          url: <%= ENV['DB_URL'] %>
        """
    assert values(fixture, RAILS_ENV="production") == {"pool": "5", "host": "db", "url": UNKNOWN}
    assert reads(fixture) == {("THREADS", "5", 3), ("DB_HOST", "db", 7), ("DB_URL", None, 8)}


def test_nginx_passes_lead_to_the_servers_of_upstreams():
    fixture = """
        --- nginx/upstreams.conf
        upstream api { server api-1:80 weight=2; }
        upstream unused { server idle:80; }
        --- nginx/site.conf.template
        server {
          listen ${PORT};
          # proxy_pass http://old;
          location / { proxy_pass http://api/v1; proxy_set_header Host $host; }
          location /a { set $to ${AUTH_HOST}:9; grpc_pass grpc://$to; }
        }
        """
    assert values(fixture, AUTH_HOST="auth") == {
        "proxy_pass": "http://api-1:80/v1",
        "grpc_pass": "grpc://auth:9",
    }
    assert reads(fixture) == {("PORT", None, 2), ("AUTH_HOST", None, 5)}


def test_envoy_gives_clusters_and_not_listeners():
    fixture = """
        --- envoy.tmpl.yaml
        static_resources:
          listeners:
            - address: {socket_address: {address: 0.0.0.0, port_value: ${PORT}}}
          clusters:
            - name: web
              load_assignment:
                endpoints:
                  - lb_endpoints:
                      - endpoint: {address: {socket_address: {address: ${WEB_HOST}, port_value: 80}}}
        """
    assert values(fixture, WEB_HOST="shop") == {"clusters.web": "shop:80"}
    assert reads(fixture) == {("PORT", None, 3), ("WEB_HOST", None, 9)}


def test_a_mounted_text_has_the_lines_of_the_file_that_holds_it():
    text = "exporters:\n  otlp:\n    endpoint: ${env:TRACES:-jaeger}:4317\n    pattern: $${KEPT}\n"
    [file] = app_config.read_mount("/etc/collector.yaml", Place("repo/map.yaml", 10), text, [])
    first = app_config.effective([file], {}, "default")[0]
    assert (first.key, first.value, first.place.line) == ("exporters.otlp.endpoint", "jaeger:4317", 12)
    assert [read.name for read in file.reads] == ["TRACES"]


@pytest.mark.parametrize(
    ("name", "text"), [("config.yaml", "a: [\n"), ("config.toml", "a = \n"), (".env", "A='open\n")]
)
def test_a_broken_file_is_reported(name, text):
    problems = []
    app_config.find(tree_of(f"--- {name}\n{text}"), "repo", problems)
    assert [problem.place.path for problem in problems] == [name]


@pytest.mark.parametrize(
    ("target", "applies"),
    [("/etc/config-extra.yaml", True), ("/etc/rules.dev.yaml", True), ("/app/config/test.yaml", False)],
)
def test_a_mounted_file_applies_unless_a_framework_would_pass_it_over(target, applies):
    files = app_config.read_mount(target, Place("repo/map.yaml", 1), "a: b\n", [])
    assert bool(app_config.effective(files, {}, "prod")) == applies


def test_placeholders_nested_beyond_reason_are_unknown():
    assert values("--- application.properties\na=" + "${b:" * 2000 + "}" * 2000 + "\n") == {"a": UNKNOWN}


def test_files_that_only_lie_near_configuration_are_not_read():
    assert find("--- nginx/Dockerfile\nENV A=${B};\n--- .env.patch\n@@ -1 +1 @@\n") == []
