"""Graphs made without parsing, for tests of the database."""

from cypher.dump import differences, dump, dump_of
from cypher.writer import Writer
from graph_model.graph import Graph
from ingest.write.plan import plan, shares_of


def graph_of(calls, **properties):
    """`{"a.f": ["b.g"], "b.g": []}` is a symbol f, owned by a, that calls the symbol g of b."""
    graph = Graph()
    for id, targets in calls.items():
        owner, _, name = id.partition(".")
        graph.add_node("Symbol", id, owner, name, **properties)
        for target in targets:
            graph.add_edge(id, "CALLS", target, line=1)
    return graph


def save(store, graph):
    with Writer(store) as writer:
        changes = plan(shares_of(graph), store.digests())
        writer.begin({"repo": "/roots/repo"})
        writer.replace_nodes(changes.owners, changes.nodes)
        writer.add_edges(changes.edges)
        writer.finish(changes.digests)


def assert_holds(store, graph):
    assert differences(dump(store), dump_of(graph)) == []
    assert store.digests() == plan(shares_of(graph), {}).digests
    assert store.record().finished
