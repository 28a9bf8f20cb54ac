"""What unread files and code may use. No database is needed."""

import pytest

import kg
from graph_model.unseen import Scope, unseen_in
from ingest.cache import Cache
from ingest.languages import languages
from ingest.pipeline import build as build_stages
from ingest.scan.survey import Survey
from query.unseen import Records
from tests.pipeline.test_edits import Project
from tests.support.build import build, named_edges
from tests.support.trees import files_of, write

APP = """
    --- main.py
    import shop.mail
    if __name__ == "__main__":
        print(1)
    --- shop/mail.py
    def send_receipt():
        compose()

    def compose(): ...

    def total(): ...
"""


def symbol(graph, name):
    return next(node for node in graph.nodes.values() if node.properties.get("qualified_name") == name)


def uses(graph, name):
    node = symbol(graph, name)
    scope = Scope(names=(node.properties["name"],), symbols=(node.id,))
    return [(item.path, item.line) for item in Records(unseen_in(graph)).touching(scope)]


def with_file(tmp_path, path, text, fixture=APP):
    write(tmp_path / "repo", f"--- {path}\n")
    (tmp_path / "repo" / path).write_text(text, encoding="utf-8")
    return build(tmp_path, fixture).graph


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("page.html", "<p>\n{{ order.total }}", "total"),
        ("page.j2", "\r\n{{ send_receipt() }}", "send_receipt"),
        ("jobs.yaml", "nightly:\n  task: shop.mail.total\n", "total"),
        ("api.json", '{\n"operationId": "send_receipt"}', "send_receipt"),
        ("beans.xml", '<a>\n<b init-method="send_receipt"/>', "send_receipt"),
        ("bin/run", "#!/usr/bin/env python\ntotal()\n", "total"),
        ("tool.lua", "local x\nsend_receipt()\n", "send_receipt"),
    ],
)
def test_a_mention_is_a_possible_use(tmp_path, path, text, name):
    graph = with_file(tmp_path, path, text)
    assert uses(graph, name) == [(path, 2)]
    assert "reachable" not in symbol(graph, name).properties
    assert symbol(graph, "compose").properties.get("reachable") is (None if name != "total" else False)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("page.html", "<p>The total is due.</p><!-- send_receipt() -->"),
        ("values.yaml", "total: 3\nname: total\nfields: [send_receipt]\n# shop.mail.total\nx: order.total\n"),
        ("README.md", "Call `send_receipt()`."),
        ("notes.txt", "send_receipt()"),
        ("package-lock.json", '{"handler": "send_receipt"}'),
        ("tests/fixtures/job.yaml", "task: shop.mail.total"),
        ("page.erb", "<%= send_receipt %>"),
        ("tool.lua", "total()"),
    ],
)
def test_prose_data_and_other_languages_mention_nothing(tmp_path, path, text):
    graph = with_file(tmp_path, path, text)
    assert unseen_in(graph) == []
    assert symbol(graph, "total").properties["reachable"] is False


def test_a_component_uses_its_own_projects_method_and_no_namesake(tmp_path):
    fixture = """
        --- Web/Web.csproj
        <Project/>
        --- Web/Basket.cs
        class Basket { public void CheckoutAsync() {} }
        --- Web/Checkout.razor
        <h1>Checkout</h1>
        @code { void Submit() { basket.CheckoutAsync(); } }
        --- Phone/Phone.csproj
        <Project/>
        --- Phone/Cart.cs
        class Cart { public void CheckoutAsync() {} }
    """
    graph = build(tmp_path, fixture).graph
    assert uses(graph, "Basket.CheckoutAsync") == [("Web/Checkout.razor", 2)]
    assert uses(graph, "Cart.CheckoutAsync") == []


def test_a_class_that_extends_a_librarys_may_be_found_by_scanning(tmp_path):
    fixture = """
        --- Program.cs
        class Program { static void Main() {} }
        class Rules : Validation.Validator { public Rules() { Limit(); } void Limit() {} }
        class Idle { void Wait() {} }
    """
    graph = build(tmp_path, fixture).graph
    assert "reachable" not in symbol(graph, "Rules.Limit").properties
    assert symbol(graph, "Idle.Wait").properties["reachable"] is False


def test_the_cache_holds_no_word_of_an_unparsed_file(tmp_path):
    project = Project(tmp_path, {**files_of(APP), "page.html": "{{ login('correct_horse') }} {{ x.total }}"})
    assert project.update().parsed == 0
    cached = (tmp_path / "cache.sqlite").read_bytes()
    assert b"mentions" in cached and b"correct_horse" not in cached


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "main.c",
            "int helper(void) { return 1; }\n#define START helper() + 1\nint main() { return START; }",
        ),
        ("main.py", "def helper(): ...\nx = ?? helper ?? 1 $\nif __name__ == '__main__': print(x)\n"),
    ],
)
def test_dropped_code_never_makes_its_callee_dead(tmp_path, path, text):
    graph = with_file(tmp_path, path, text, "--- README.md\n")
    assert uses(graph, "helper") == [(path, 2)]
    assert symbol(graph, "helper").properties.get("reachable") is not False


@pytest.mark.parametrize(
    ("path", "text", "caller", "callee"),
    [
        ("a.cs", "class A {\n#if X\nint F() => G();\n#else\nint G() => 1;\n#endif\n}", "A.F", "A.G"),
        ("a.cs", "class A { int[] F() => new int[] { G() }; int G() => 1; }", "A.F", "A.G"),
        ("a.go", 'package a\nfunc g(s string) int { return 1 }\nfunc f() { _ = new(g("x")) }', "f", "g"),
        (
            "a.rs",
            "struct A; impl A { fn g(&self) {} }\nfn f(all: &[A]) { if let [a, ..] = all { a.g() } }",
            "f",
            "A.g",
        ),
        ("a.rb", "class A\n def f = puts(g:)\n def g = 1\nend", "A.f", "A.g"),
        ("a.rb", "class A\n def f = { **g }\n def g = {}\nend", "A.f", "A.g"),
    ],
)
def test_these_constructs_are_read(tmp_path, path, text, caller, callee):
    graph = with_file(tmp_path, path, text, "--- README.md\n")
    assert (caller, callee) in named_edges(graph, "CALLS")
    assert unseen_in(graph) == []


def test_a_skipped_source_file_may_use_anything_in_its_language(tmp_path):
    fixture = (
        APP + "    --- kg.toml\n    [scan]\n    max_file_bytes = 2000\n    --- a.js\n    function f() {}\n"
    )
    graph = with_file(tmp_path, "big.py", "x = 1\n" * 500, fixture)
    assert (uses(graph, "total"), uses(graph, "f")) == ([("big.py", None)], [])
    assert "reachable" not in symbol(graph, "total").properties


def test_a_request_that_was_not_joined_bears_on_the_routes_that_end_alike(tmp_path):
    fixture = """
        --- api.py
        from flask import Flask
        app = Flask(__name__)
        @app.get("/orders/<id>")
        def order(id): ...
        @app.post("/orders/<id>")
        def change(id): ...
        @app.get("/orders/<id>/items")
        def items(id): ...
        @app.get("/users/<id>")
        def user(id): ...
        --- client.js
        export const load = (id) => fetch(`/gateway/orders/${id}`);
    """
    (record,) = (record for record in unseen_in(build(tmp_path, fixture).graph) if record.kind == "request")
    assert (record.place.path, record.place.line) == ("client.js", 1)
    assert record.scope.routes == ("route:repo:api.py:GET:/orders/:id",)


def test_a_request_with_an_unknown_path_bears_on_its_services_routes(tmp_path):
    fixture = """
        --- compose.yaml
        services:
          web: {build: web}
          api: {build: api}
        --- web/Dockerfile
        FROM python
        COPY . .
        --- web/app.py
        import requests
        def forward(request):
            return requests.get(f"http://api:80/{request.path}")
        --- api/Dockerfile
        FROM python
        COPY . .
        --- api/app.py
        from flask import Flask
        app = Flask(__name__)
        @app.get("/orders/<id>/items")
        def items(id): ...
        @app.post("/orders/<id>")
        def change(id): ...
    """
    (record,) = [one for one in unseen_in(build(tmp_path, fixture).graph) if one.kind == "request"]
    assert record.scope.routes == ("route:repo:api/app.py:GET:/orders/:id/items",)


def test_an_edit_to_a_template_leaves_nothing_stale(tmp_path):
    project = Project(tmp_path, {**files_of(APP), "page.html": "{{ a.total }}"})
    for text in ("\n{{ a.total }} {{ send_receipt() }}", "Nothing", "{{ a.total }}"):
        project.write("page.html", text)
        project.update()


def test_a_workflow_may_call_the_functions_of_a_script_that_it_sources(tmp_path):
    fixture = """
        --- ci/db-tools.sh
        migrate() { echo up; }
        tools() { echo none; }
        --- .github/workflows/deploy.yml
        jobs:
          deploy:
            steps:
              - run: |
                  source ci/db-tools.sh
                  migrate
    """
    graph = build(tmp_path, fixture).graph
    (record,) = unseen_in(graph)
    assert (record.scope.symbols, record.symbol_lines) == ((symbol(graph, "migrate").id,), (6,))
    assert symbol(graph, "migrate").properties.get("reachable") is not False


def fail_with(error):
    def stage(*_):
        raise error

    return stage


@pytest.mark.parametrize(
    "stage",
    ["calls._CallLinker", "code_graph._replace_unresolved", "joins.link_deployment", "joins.link_wire"],
)
def test_a_failed_stage_costs_only_its_part(tmp_path, monkeypatch, stage):
    monkeypatch.setattr(f"ingest.link.{stage}", fail_with(KeyError("hunter2")))
    built = kg.build_graph(write(tmp_path / "repo", APP), workers=0)
    assert {problem.kind for problem in built.problems} == {"linking failed"}
    assert "hunter2" not in str(built.problems)
    assert named_edges(built.graph, "IMPORTS") == {("main.py", "shop/mail.py")}
    assert uses(built.graph, "total") and "reachable" not in symbol(built.graph, "total").properties


@pytest.mark.parametrize(
    "stage", ["sources.Roles", "code_graph.add_folders", "structure.add_file", "phases.give_names"]
)
def test_a_failed_first_stage_is_a_problem_and_calls_nothing_dead(tmp_path, monkeypatch, stage):
    monkeypatch.setattr(f"ingest.link.{stage}", fail_with(KeyError("hunter2")))
    built = kg.build_graph(write(tmp_path / "repo", APP), workers=0)
    assert {problem.kind for problem in built.problems} == {"linking failed"}
    assert Records(unseen_in(built.graph)).touching(Scope(names=("total",)))
    assert not any(node.properties.get("reachable") is False for node in built.graph.nodes.values())


def test_a_failed_module_system_costs_only_its_language(tmp_path, monkeypatch):
    monkeypatch.setattr(languages()["python"].modules, "__init__", fail_with(KeyError()))
    files = {**files_of(APP), "web/a.js": "import './b.js'", "web/b.js": "export const b = 1"}
    built = kg.build_graph(write(tmp_path / "repo", "".join(f"--- {p}\n{t}\n" for p, t in files.items())))
    (problem,) = built.problems
    assert "the modules of python" in problem.message
    assert named_edges(built.graph, "IMPORTS") == {("web/a.js", "web/b.js")}
    assert "reachable" not in symbol(built.graph, "total").properties


def test_an_interrupt_or_the_heartbeat_still_ends_the_link(tmp_path, monkeypatch):
    root, beats = write(tmp_path / "repo", APP), []

    def progress(task, *_):
        beats.append(task)
        if beats.count("Linking") == 2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        build_stages(Survey({"repo": root}, None, Cache(None)), progress, 0)
    monkeypatch.setattr("ingest.link.calls._CallLinker", fail_with(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        kg.build_graph(root, workers=0)
