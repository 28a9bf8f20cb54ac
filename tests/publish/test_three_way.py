"""What two joins differ in is carried over to what is stored, and nothing else is."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from cypher.progress import silent
from graph_model.graph import Node
from ingest.publish import before
from ingest.publish.joining import Joined
from ingest.publish.merging import Merger
from ingest.publish.neighbours import Scope
from ingest.publish.three_way import merged_properties


@pytest.mark.parametrize(
    ("stored", "was", "now", "merged"),
    [(None, "a", "ab", "b"), ("ac", "a", "ab", "acb"), ("b", "ab", "a", None), ("c", "a", "a", "c")],
)
def test_an_item_that_both_joins_or_neither_has_stays_as_it_is_stored(stored, was, now, merged):
    sides = [{"items": list(items)} if items else {} for items in (stored, was, now, merged)]
    assert merged_properties(*sides[:3]) == sides[3]


def test_a_finding_goes_with_the_last_of_its_stored_environments():
    def finding(*names):
        return Node("finding:a", "Finding", "finding:a", {"repo": "shop", "environments": list(names)})

    merger, was, now = Merger(None, Joined(), None, set()), finding("dev", "prod"), finding("dev")
    assert merger._node(finding("prod"), was, now, "shop") is None
    assert merger._node(finding("prod", "uat"), was, now, "shop") == finding("uat")


@pytest.mark.parametrize("last", ["billing", "ledger"])
def test_another_processes_join_counts_only_for_the_context_that_it_was_given(monkeypatch, last):
    stored = SimpleNamespace(listings={}, work=SimpleNamespace(workers=2, progress=silent))
    monkeypatch.setattr(before, "team_size", lambda *_: 2)
    monkeypatch.setattr(before, "_planned", lambda context: lambda: (context.changing, os.getpid()))
    with closing(before.JoinBefore()) as joining:
        joining.start(before.Context(stored, Scope(), {"billing"}))
        changing, process = joining.result(before.Context(stored, Scope(), {last}))
    assert (changing, process == os.getpid()) == ({last}, last == "ledger")
