import msgspec
import pytest

from ingest.extract.file import extract_file
from tests.pipeline.test_mentions import uses
from tests.support.build import build, named_edges

SECRET = "q7Zp2mVx9LkT4wRb"
MARKUP = f"""
<input type="password" value="{SECRET}">
<meta content="{SECRET}" name="api-key">
<div data-api-token={SECRET}></div>
<p title="a" data-secret="{SECRET}"></p>
<script>const apiKey = "{SECRET}";</script>
"""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Form.vue", f"<template>{MARKUP}</template>"),
        ("Form.svelte", MARKUP),
        ("Form.astro", MARKUP),
        ("Form.razor", f'{MARKUP}@code {{ string password = "{SECRET}"; }}'),
        ("form.blade.php", f"{MARKUP}{{{{ login(['password' => '{SECRET}']) }}}}"),
        ("form.component.html", f"{MARKUP}<a (click)=\"login({{password: '{SECRET}'}})\"></a>"),
        ("database.yml.erb", f"password: {SECRET}\nhost: <%= host %>"),
        ("templates/app.conf.j2", f"password {SECRET}\n{{% macro login(password='{SECRET}') %}}"),
    ],
)
def test_no_secret_of_a_template_is_extracted(tmp_path, path, text):
    (tmp_path / "file").write_text(text, encoding="utf-8")
    _, extracted = extract_file(f"repo/{path}", tmp_path / "file")
    assert msgspec.msgpack.decode(extracted)[1], "It has facts."
    assert SECRET.lower().encode() not in extracted.lower()


def test_only_what_was_not_followed_is_a_possible_use(tmp_path):
    graph = build(
        tmp_path,
        """
        --- app.py
        class Order:
            def total(self): ...
            def weight(self): ...
        class Invoice:
            def total(self): ...
        def show(request):
            return render(request, "order.html", {"order": Order()})
        --- templates/order.html
        {{ order.total }}
        {{ parcel.weight }}
        """,
    ).graph
    assert ("order.html", "Order.total") in named_edges(graph, "CALLS")
    assert uses(graph, "Order.total") == uses(graph, "Invoice.total") == []
    assert uses(graph, "Order.weight") == [("templates/order.html", 2)]


def test_other_html_has_no_symbol(tmp_path):
    graph = build(
        tmp_path,
        """
        --- public/index.html
        <p onclick="go()">Hello</p>
        --- _layouts/post.html
        {% include footer.html %}
        --- web/templates/page.html
        {{ range .Items }}{{ .Name }}{{ end }}
        """,
    ).graph
    assert [node for node in graph.nodes.values() if node.label == "Symbol"] == []


def test_a_broken_expression_costs_only_itself(tmp_path):
    built = build(
        tmp_path,
        """
        --- Cart.vue
        <script setup>function save() {}</script>
        <template>
          <a :href="(1 +" />
          <a @click="save" />
        </template>
        """,
    )
    assert [(problem.kind, problem.place.line) for problem in built.problems] == [("syntax error", 3)]
    assert named_edges(built.graph, "CALLS") == {("Cart", "save")}
