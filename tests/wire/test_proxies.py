"""Reverse proxies, from their own files and from the labels of other containers."""

import pytest

from infra_parsers.app_config.proxies import traefik
from tests.support.build import build, named_edges

SHOP = """--- api/Dockerfile
FROM python
COPY . .
--- api/app.py
from flask import Flask
app = Flask(__name__)
@app.get("/orders")
def orders(): ...
--- job/Dockerfile
FROM python
COPY . .
--- job/main.py
import os, requests
def poll(): requests.get(os.environ["SHOP_URL"] + "/api/orders")
"""
FILES = {
    "nginx.conf": """upstream backend { server api:80; }
server { location /api/ { proxy_pass http://backend/; } location / { proxy_pass http://front; }
  server_name shop.example.io; }""",
    "Caddyfile": """{
  email ops@example.io
}
(rest) {
  handle {
    reverse_proxy {
      to front:80
    }
  }
}
{$SITE::80}, shop.example.io {
  @api path /api/*
  handle @api {
    reverse_proxy {$BACKEND:api:80}
  }
  # reverse_proxy idle:80
  import rest
}""",
    "haproxy.cfg": """frontend in
  bind *:80
  acl is_api path_beg -i /api
  use_backend api if is_api
  default_backend pages
backend api
  server one api:80 check
backend pages
  server one front:80
  # server two idle:80""",
    "envoy.yaml": """static_resources:
  listeners:
  - filter_chains:
    - filters:
      - typed_config:
          route_config:
            virtual_hosts:
            - domains: ["*"]
              routes:
              - {match: {prefix: /api}, route: {cluster: a}}
              - {match: {prefix: /}, route: {cluster: f}}
  clusters:
  - {name: a, hosts: [{socket_address: {address: api, port_value: 80}}]}
  - {name: f, hosts: [{socket_address: {address: front, port_value: 80}}]}""",
    "dynamic.yml": """http:
  routers:
    a: {rule: "PathPrefix(`/api`)", service: a}
    f: {rule: "PathPrefix(`/`)", service: f@file}
  services:
    a: {loadBalancer: {servers: [{url: "http://api"}]}}
    f: {loadBalancer: {servers: [{url: "http://front"}]}}""",
}


def requests(graph):
    return {edge.properties["confidence"] for edge in graph.edges.values() if edge.type == "REQUESTS"}


@pytest.mark.parametrize("name", FILES)
def test_a_proxys_file_gives_its_dependencies_and_leads_on_by_path(tmp_path, name):
    graph = build(
        tmp_path,
        f"""--- compose.yml
services:
  edge: {{image: some/proxy, volumes: ["./edge/{name}:/etc/proxy/{name}"]}}
  api: {{build: api}}
  front: {{image: shop/front}}
  idle: {{image: shop/idle}}
  job: {{build: job, environment: {{SHOP_URL: "http://edge"}}}}
  sync: {{image: shop/sync, environment: {{ORDERS_URL: "http://edge/api/orders"}}}}
--- edge/{name}
{FILES[name]}
{SHOP}""",
    ).graph
    assert named_edges(graph, "DEPENDS_ON") == {
        ("edge", "api"), ("edge", "front"), ("job", "edge"), ("sync", "edge"), ("sync", "api"),
    }  # fmt: skip
    assert named_edges(graph, "REQUESTS") == {("poll", "GET /orders")}
    assert requests(graph) == {"exact"}


def test_traefik_follows_labels(tmp_path):
    fixture = """--- compose.yml
services:
  edge:
    image: traefik:v3
    command: [--providers.docker.exposedByDefault=false]
    labels: [traefik.enable=true, "traefik.http.routers.d.rule=Host(`t.shop.io`)"]
  api:
    build: api
    environment: {PUBLIC_URL: "https://shop.io"}
    labels:
      - traefik.enable=true
      - traefik.http.routers.api.rule=Host(`shop.io`) && PathPrefix(`/api`)
      - traefik.http.middlewares.check.forwardAuth.address=http://login:9000/check
  front:
    image: shop/front
    deploy: {labels: [traefik.enable=true, "traefik.http.routers.f.rule=Host(`shop.io`)"]}
  login: {image: shop/login}
  off: {image: shop/off, labels: {traefik.enable: "false", traefik.http.routers.o.rule: "Path(`/o`)"}}
  unasked: {image: shop/unasked, labels: {traefik.http.routers.u.rule: "Path(`/u`)"}}
  job: {build: job, environment: {SHOP_URL: "https://shop.io"}}
  sync: {image: shop/sync, environment: {ORDERS_URL: "https://shop.io/api"}}
"""
    graph = build(tmp_path, fixture + SHOP).graph
    assert named_edges(graph, "DEPENDS_ON") == {
        ("edge", "api"), ("edge", "front"), ("edge", "login"), ("sync", "api"),
    }  # fmt: skip
    assert named_edges(graph, "REQUESTS") == {("poll", "GET /orders")}


def test_nginx_proxy_and_caddy_docker_proxy(tmp_path):
    fixture = """--- compose.yml
services:
  nginx: {image: nginxproxy/nginx-proxy:1.6}
  caddy: {image: lucaslorentz/caddy-docker-proxy}
  blog: {image: a/blog, environment: {VIRTUAL_HOST: "blog.shop.io,www.shop.io", VIRTUAL_PATH: /posts/}}
  cart:
    image: a/cart
    labels:
      caddy_0: shop.io
      caddy_0.handle_path: /cart/*
      caddy_0.handle_path.0_reverse_proxy: "{{upstreams 80}}"
  job: {image: a/job, environment: {A_URL: "https://www.shop.io/posts/1", B_URL: "https://shop.io/cart/"}}
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {
        ("nginx", "blog"), ("caddy", "cart"), ("job", "blog"), ("job", "cart"),
    }  # fmt: skip


def test_a_proxys_file_counts_only_in_an_image_that_has_the_proxy(tmp_path):
    fixture = """--- compose.yml
services:
  app: {build: .}
  edge: {build: {context: ., dockerfile: edge.Dockerfile}}
  chat: {image: shop/chat}
--- Dockerfile
FROM python
COPY . .
--- edge.Dockerfile
FROM caddy
COPY Caddyfile /etc/caddy/
--- main.py
print()
--- Caddyfile
:80
reverse_proxy /ws chat:80
reverse_proxy app:80
"""
    assert named_edges(build(tmp_path, fixture).graph, "DEPENDS_ON") == {("edge", "app"), ("edge", "chat")}


@pytest.mark.parametrize(
    ("rule", "routes"),
    [
        ("Host(`a.io`) && (PathPrefix(`/x`) || Path(`/y`))", ["a.io /x prefix", "a.io /y exact"]),
        ("Host(`a.io`) && !PathPrefix(`/x`) || Host(`b.io`)", ["a.io / prefix", "b.io / prefix"]),
        ("Host(`a.io`, `b.io`) && Method(`GET`)", ["a.io / prefix", "b.io / prefix"]),
        ("Host:a.io;PathPrefixStrip:/x,/y", ["a.io /x prefix", "a.io /y prefix"]),
        ("(" * 5000, [" / prefix"]),
    ],
)
def test_traefiks_rules(rule, routes):
    assert [f"{route.host} {route.path} {route.match}" for route in traefik.routes_of(rule)] == routes
