"""What the cases cannot say: faults in a document, what is parsed again, and the join at scale."""

import time
from unittest.mock import Mock

from graph_model.graph import Graph
from graph_model.place import Place
from ingest.link.deployment import Topology
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.clients.index import Target
from ingest.link.wire.clients.join import link_requests
from ingest.link.wire.clients.model import Request, Sender
from tests.support.build import build, named_edges
from tests.support.trees import tree_of


def test_a_bad_graphql_document_is_reported_and_the_rest_are_read(tmp_path):
    deep = "{ a " * 3000 + "}" * 3000
    built = build(
        tmp_path,
        f"""
        --- server.js
        function books() {{}}
        export const resolvers = {{ Query: {{ books }} }};
        --- bad.graphql
        query Bad {{
          books(
        }}
        --- deep.graphql
        {deep}
        --- Good.GQL
        \ufeffquery Good {{ books }}\r
        """,
    )
    assert {(problem.place, problem.kind) for problem in built.problems} == {
        (Place("repo/bad.graphql", 3), "invalid GraphQL"),
        (Place("repo/deep.graphql", 1), "invalid GraphQL"),
    }
    assert named_edges(built.graph, "REQUESTS") == {("Good.GQL", "Query.books")}


def test_a_file_is_parsed_once_for_each_content_and_keeps_its_problems():
    parsed, problems = [], []

    def parse(file, text, faults):
        parsed.append(text.strip())
        faults.append(text.strip())

    files = ParsedFiles(parse)
    for text in ("one", "one", "two"):
        files.of(tree_of(f"--- a.yaml\n{text}\n"), "repo/a.yaml", problems)
    assert (parsed, problems) == (["one", "two"], ["one", "one", "two"])


def test_thousands_of_requests_are_joined_without_trying_every_route():
    graph, count = Graph(), 4000
    routes = [Target(f"route{n}", "GET", f"/api/things{n}/{{id}}", "repo/api/a.py") for n in range(count)]
    senders = [
        Sender(f"code{n}", Place("repo/web/a.js", n + 1), "production", "repo/web", "javascript")
        for n in range(count)
    ]
    requests = [Request("GET", (None, f"/things{n}/", None), senders[n], "client") for n in range(count)]
    start = time.process_time()
    link_requests(graph, Topology([]), requests, [], routes, [])
    assert time.process_time() - start < 5
    assert {key[:3] for key in graph.edges} == {(f"code{n}", "REQUESTS", f"route{n}") for n in range(count)}


def test_a_helper_that_gives_only_slashes_after_long_following_makes_no_request(tmp_path, monkeypatch):
    join = Mock(wraps=link_requests)
    monkeypatch.setattr("ingest.link.wire.link_requests", join)
    setters = "".join(f"        def reset_{n}():\n            set_prefix(prefix() + '/')\n" for n in range(8))
    built = build(
        tmp_path,
        f"""
        --- urls.py
        class Holder:
            value = "/"
        state = Holder()
        def set_prefix(value):
            state.value = value + "/"
        def prefix():
            return state.value
{setters}
        def lookup(name):
            return "%s%s" % (prefix(), table[name])
        def orders():
            return prefix() + "/orders"
        --- test_app.py
        from flask import Flask
        from urls import lookup, orders
        app = Flask(__name__)
        @app.get("/<slug>")
        def page(slug): ...
        @app.get("/orders")
        def listing(): ...
        def test_lookup(client):
            client.get(lookup("home"))
        def test_orders(client):
            client.get(orders())
        """,
    )
    assert named_edges(built.graph, "REQUESTS") == {("test_orders", "GET /orders")}
    assert [request.url for request in join.call_args.args[2]] == [(None, "/orders")]
