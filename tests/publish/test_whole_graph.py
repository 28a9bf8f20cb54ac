"""What all repositories have a say in: unresolved calls, dead code and the adjacency."""

import pytest

import kg
from cypher import segments
from cypher.writer import Writer
from ingest.publish import unresolved
from tests.support.companies import (
    differences_from,
    ingested,
    publish_copy,
    service,
)
from tests.support.trees import write


def test_a_name_with_many_unresolved_calls_lists_none_and_is_still_answered(
    database, new_name, tmp_path, monkeypatch
):
    monkeypatch.setattr(unresolved, "MOST_LISTED", 1)
    name, text = (
        new_name(),
        "--- a.py\nclass Card:\n    def charge(self): ...\ndef pay(card): card.charge()\n",
    )
    roots = [write(tmp_path / repo, text) for repo in ("accounts", "billing")]
    for root in roots:
        publish_copy(root, name, database)
    workspace, charge = kg.Workspace(name, database=database), "sym:accounts:a.py:Card.charge"
    query = "MATCH (n:Unresolved {workspace: $workspace}) RETURN n.calls AS calls, n.omitted AS omitted"
    assert workspace.cypher(query).rows == [{"calls": [], "omitted": 2}]
    for calls in workspace.callers(charge).possible_callers, workspace.impact(charge).unresolved:
        assert sorted(call.repo for call in calls) == ["accounts", "billing"]
    workspace.remove("billing")
    assert differences_from(ingested(roots[:1]), workspace.store) == []


def test_the_segments_of_another_layout_are_made_anew(database, new_name, tmp_path):
    name = new_name()
    roots = [write(tmp_path / repo, service(repo, ["billing"])) for repo in ("billing", "accounts")]
    publish_copy(roots[0], name, database)
    with Writer(database.store(name)) as writer:
        writer.write(
            "MATCH (note:KgNote {of: $workspace}) WHERE note.layout > 0 SET note.layout = 0, note.data = 1"
        )
    assert differences_from(ingested(roots[:1]), database.store(name)) == []
    publish_copy(roots[1], name, database)
    assert differences_from(ingested(roots), database.store(name)) == []


def test_a_reader_fetches_only_the_segments_that_changed(database, new_name, tmp_path, monkeypatch):
    name, fetched, fetch = new_name(), [], segments._segment
    for repo in "billing", "catalog":
        publish_copy(write(tmp_path / repo, service(repo)), name, database)
    workspace = kg.Workspace(name, database=database)
    assert "list_accounts" not in [one.name for one in workspace.impact("list_billing").affected]
    publish_copy(write(tmp_path / "accounts", service("accounts", ["billing"])), name, database)
    monkeypatch.setattr(segments, "_segment", lambda store, home: fetched.append(home) or fetch(store, home))
    assert "list_accounts" in [one.name for one in workspace.impact("list_billing").affected]
    assert "accounts" in fetched
    assert "catalog" not in fetched


LEFT_OVER = """
import letters
--- letters.py
def folder_name():
    return clean_name()
def clean_name(): ...
def print_day(): ...
def never_named(): ...
"""
NAMING = """
@app.get("/admin/form")
def show(form):
    return form.folder_name()
--- jobs.yaml
run: letters.print_day
"""


@pytest.mark.parametrize("order", [("api", "admin"), ("admin", "api")])
def test_code_that_another_repository_may_use_is_not_called_unreachable(database, new_name, tmp_path, order):
    texts, name = (
        {"api": service("api", extra=LEFT_OVER), "admin": service("admin", extra=NAMING)},
        new_name(),
    )
    roots = [write(tmp_path / repo, texts[repo]) for repo in order]
    for root in roots:
        publish_copy(root, name, database)
    query = "MATCH (n:Symbol {workspace: $workspace, reachable: false}) RETURN n.id AS id"
    dead = [node.id for node in ingested(roots).nodes.values() if node.properties.get("reachable") is False]
    assert (
        [row["id"] for row in database.store(name).read(query)] == dead == ["sym:api:letters.py:never_named"]
    )
