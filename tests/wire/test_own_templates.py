"""An address that a common start script writes into templates is needed by those whose template takes it."""

import pytest

from tests.support.build import build

SYSTEM = """
--- compose.yaml
services:
  agent: &common
    build: .
    command: sh start.sh agent
    environment: {HUB_ADDR: "hub:80", MAIL_ADDR: "mail:80", AUTH_ADDR: "auth:80", CACHE_ADDR: "redis:6379"}
  judge: {<<: *common, command: sh start.sh judge}
  hub: {image: acme/hub}
  mail: {image: acme/mail}
  auth: {image: acme/auth}
  redis: {image: redis}
--- Dockerfile
FROM alpine
COPY . .
--- start.sh
#!/bin/sh
sed -i "s/%%HUB%%/$HUB_ADDR/" config/*.json
sed -i "s/%%MAIL%%/$MAIL_ADDR/" config/*.json
sed -i "s/CACHE_HERE/$CACHE_ADDR/" config/*.json
wait-for "$AUTH_ADDR"
exec bin/$1
"""


def dependencies(built):
    name = {id: node.properties.get("name") for id, node in built.graph.nodes.items()}
    edges = (edge for edge in built.graph.edges.values() if edge.type == "DEPENDS_ON")
    return {(name[e.source], name[e.target]): e.properties["confidence"] for e in edges}


@pytest.mark.parametrize("path", ["config/{}.json", "{}/config/cfg.json"])
def test_a_service_needs_what_its_own_template_takes(tmp_path, path):
    templates = (
        f'--- {path.format("agent")}\n{{"hub": "%%HUB%%"}}\n'
        f'--- {path.format("judge")}\n{{"cache": "CACHE_HERE"}}\n'
    )
    assert dependencies(build(tmp_path, SYSTEM + templates)).keys() == {
        ("agent", "hub"),
        ("judge", "redis"),
        ("agent", "auth"),
        ("judge", "auth"),
    }


def test_only_a_store_is_asserted_where_the_sharers_cannot_be_told_apart(tmp_path):
    edges = dependencies(build(tmp_path, SYSTEM + '--- config/all.json\n{"hub": "%%HUB%%"}\n'))
    for service in ("agent", "judge"):
        assert edges[service, "hub"] == "ambiguous"
        assert edges[service, "redis"] == edges[service, "auth"] == "exact"


def test_a_client_library_is_doubted_when_only_a_neighbour_s_file_gives_the_address(tmp_path):
    main = """package main
import "net/http"
import "github.com/gomodule/redigo/redis"
func main() { http.ListenAndServe(a, nil) }
"""
    edges = dependencies(
        build(
            tmp_path,
            "--- go.mod\nmodule acme/chat\nrequire github.com/gomodule/redigo v1.8.0\n"
            f"--- front/main.go\n{main}--- store/main.go\n{main}"
            '--- front.cfg.sample\nport=8001\n[redis]\naddress="127.0.0.1:6379"\n'
            "--- store.cfg.sample\nport=8002\n",
        )
    )
    assert edges["front", "redis"] != "ambiguous"
    assert edges["store", "redis"] == "ambiguous"
