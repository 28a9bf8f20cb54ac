"""A malformed statement is reported, and nothing is then sure of its table."""

import pytest

from ingest.link.wire.database.schema_files import script_changes
from tests.support.build import build
from tests.support.diffs import Repository, told

PROJECT = """
--- pyproject.toml
--- migrations/001_orders.sql
CREATE TABLE orders (id int, status text);
--- store.py
def status(db):
    db.execute("SELECT status FROM orders")
"""


@pytest.mark.parametrize(
    ("statement", "tables"),
    [
        ("CREATE TABLE orders (id int, status text;", ["orders"]),
        ("CREATE TABLE orders (id int", ["orders"]),
        ("CREATE TABLE orders id int);", ["orders"]),
        ("CREATE TABEL orders (id int);", ["orders"]),
        ("ALTR TABLE orders DROP id;", ["orders"]),
        ("ALTER TABLE orders DRPO COLUMN id;", ["orders"]),
        ("ALTER TABLE orders DROP COLUMN;", ["orders"]),
        ("ALTER TABLE orders RENAME COLUMN id;", ["orders"]),
        ("ALTER TABLE orders ADD note text DEFAULT 'a;", ["orders"]),
        ("ALTER TABLE orders;", ["orders"]),
        ("DROP TABLE;", [""]),
        ("ALTER TABLE ONLY orders OWNER TO shop, REPLICA IDENTITY FULL;", []),
        ("ALTER TABLE orders ENGINE=InnoDB, KEY_BLOCK_SIZE=8;", []),
        ("ALTER TABLE orders WITH CHECK ADD CONSTRAINT c CHECK (id > 0);", []),
        ("ALTER TABLE orders ADD a int, b int; CREATE TYPE t AS ENUM ('a'); DROP TRIGGER t;", []),
        ("ALTER TABLE orders ON CLUSTER main ADD COLUMN a Int32;", []),
    ],
)
def test_a_malformed_statement_is_unread_and_a_dialect_is_not(statement, tables):
    assert [one.table for one in script_changes("repo/1.sql", statement) if one.action == "unread"] == tables


def test_it_is_a_problem_and_its_table_is_not_called_unmade(tmp_path):
    more = """--- migrations/002_carts.sql
CREATE TABEL carts (id int);
--- carts.py
def carts(db):
    db.execute("SELECT id FROM carts")
    db.execute("SELECT id FROM coupons")
"""
    built = build(tmp_path, PROJECT + more)
    assert [(one.place.path, one.kind) for one in built.problems] == [
        ("migrations/002_carts.sql", "unreadable SQL")
    ]
    findings = [node.properties for node in built.graph.nodes.values() if node.label == "Finding"]
    assert [finding["subject"] for finding in findings if finding["name"] == "unmade-table"] == ["coupons"]


def test_a_diff_is_not_sure_of_its_table(tmp_path):
    repository = Repository(tmp_path / "repo", PROJECT)
    diff = repository.diff(
        "--- migrations/002_status.sql\nALTER TABLE orders DROP status;\nALTER TABLE orders AD status int;\n"
    )
    repository.close()
    assert told(diff) == {"warning column removed orders.status": ["store.py:2?"]}
    assert [(item.path, item.line) for item in diff.unseen] == [("migrations/002_status.sql", 2)]
