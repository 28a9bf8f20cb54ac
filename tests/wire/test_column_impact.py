"""How far a change spreads along columns."""

from cypher.splice import spliced
from graph_model.adjacency import EMPTY, numbers_of
from query.impact.network import Network
from query.impact.spread import Spread, starts
from tests.support.build import build

PROJECT = """--- schema.sql
CREATE TABLE orders (id int, status text, note text);
--- a.py
def set_status(db): db.execute("UPDATE orders SET status = 'paid'")
def set_note(db): db.execute("UPDATE orders SET note = ''")
def remove(db): db.execute("DELETE FROM orders")
def statuses(db): db.execute("SELECT status FROM orders")
def notes(db): db.execute("SELECT note FROM orders")
def rows(db): db.execute("SELECT count(*) FROM orders")
"""


def test_a_write_reaches_the_readers_of_its_columns_and_of_the_whole_table(tmp_path):
    graph = build(tmp_path, PROJECT).graph
    network = Network(spliced(EMPTY, (), list(graph.nodes.values()), list(graph.edges.values())))

    def reached(id):
        spread = Spread(network, 0)
        spread.follow(starts(numbers_of([network.number(id)])))
        others = spread.reached[1:]
        return {network.nodes.name.of(node) for node in others[network.is_code(others)]}

    assert reached("sym:repo:a.py:set_status") == {"statuses", "rows"}
    assert reached("sym:repo:a.py:remove") == {"statuses", "notes", "rows"}
    assert reached("col:repo:orders.note") == {"set_note", "notes", "rows", "remove"}
    assert len(reached("table:repo:orders")) == 6
