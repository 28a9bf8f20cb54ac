"""A draft reads as a plain graph does, and leaves the snapshot under it as it was."""

import pytest

from graph_model.draft import Draft
from graph_model.graph import Graph
from graph_model.patches import Layer
from graph_model.snapshot import Snapshot, changed_owners


def fill(graph):
    for owner in "abc":
        graph.add_node("File", owner, owner, owner)
        graph.add_node("Symbol", f"{owner}.f", owner, "f")
        graph.add_edge(owner, "CONTAINS", f"{owner}.f")
    graph.add_edge("a.f", "CALLS", "c.f", line=1)
    graph.add_edge("b.f", "CALLS", "c.f", line=2)
    return graph


def change(graph):
    graph.nodes["a.f"].properties["entry"] = "handler"
    graph.add_edge("a.f", "CALLS", "c.f").properties["lines"] = [1, 5]
    graph.add_node("Route", "route", "a", "GET /")
    graph.add_edge("a.f", "HANDLES", "route")
    graph.add_node("Flag", "flag", "flag", "beta")
    del graph.edges["b.f", "CALLS", "c.f", ""]
    assert graph.nodes["c.f"].properties == {"name": "f"}
    return graph


def contents(graph):
    nodes = graph.nodes.values(), graph.labelled("Symbol"), graph.labelled("Route"), graph.owned_by("a")
    edges = graph.edges_to("c.f", "route"), graph.edges_from("a.f"), graph.edges_of_type("CALLS")
    answers = *nodes, *edges, graph.edges.values()
    return [sorted(map(repr, answer)) for answer in answers], len(graph.nodes), len(graph.edges)


@pytest.fixture
def first():
    return fill(Draft(Snapshot())).snapshot()


def test_each_version_answers_for_itself_in_any_order(first):
    draft, plain, changed = change(Draft(first)), fill(Graph()), change(fill(Graph()))
    second = draft.snapshot()
    for graph, like in (first, plain), (second, changed), (draft, changed), (first, plain):
        assert contents(graph) == contents(like)
    assert changed_owners(first, second) == {"a", "b", "flag"}
    assert second.share("c") is first.share("c")


def test_a_layer_undoes_a_patch_that_is_not_given_again(first):
    layer = Layer()
    patched = layer.update(first, change(Draft(first)).patches())
    assert layer.update(first, change(Draft(first)).patches()) is patched
    assert contents(layer.update(first, {})) == contents(first)


READS = {
    "another node": (lambda graph: graph.nodes["c.f"], False),
    "that a changed node exists": (lambda graph: "a.f" in graph.nodes, False),
    "the role of a changed node": (lambda graph: graph.role_of("a.f"), False),
    "a changed node": (lambda graph: graph.nodes["a.f"], True),
    "a node that comes": (lambda graph: graph.nodes.get("flag"), True),
    "an edge that goes": (lambda graph: ("b.f", "CALLS", "c.f", "") in graph.edges, True),
    "a label": (lambda graph: graph.labelled("Route"), True),
    "another label": (lambda graph: graph.labelled("File"), False),
    "an owner": (lambda graph: graph.owned_by("flag"), True),
    "a target": (lambda graph: graph.edges_to("c.f"), True),
    "another type": (lambda graph: graph.edges_of_type("CONTAINS"), False),
    "all edges": (lambda graph: list(graph.edges), True),
}


@pytest.mark.parametrize(("read", "differs"), READS.values(), ids=READS)
def test_a_draft_knows_whether_a_change_touches_what_it_read(first, read, differs):
    read(draft := Draft(first))
    assert draft.reads.differ(first, change(Draft(first)).snapshot()) == differs
