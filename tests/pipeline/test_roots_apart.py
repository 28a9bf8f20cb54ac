"""What one root declares casts doubt on another's calls only if one of them imports from the other."""

from tests.support.build import build

CALLER = """
--- pyproject.toml
[project]
name = "app"
dependencies = ["billing"]
--- jobs.py
def run(thing):
    thing.refund()
"""
BILLING = """
--- pyproject.toml
[project]
name = "billing"
--- billing/__init__.py
class Ledger:
    def refund(self): ...
"""


def test_a_member_of_an_unrelated_root_is_no_candidate_for_an_unknown_receiver(tmp_path):
    apart = build(tmp_path / "apart", CALLER, billing=BILLING).graph
    related = build(tmp_path / "related", CALLER + "--- main.py\nimport billing\n", billing=BILLING).graph
    assert "unresolved:refund" not in apart.nodes
    assert related.nodes["unresolved:refund"].properties["calls"] == [
        "sym:repo:jobs.py:run 2:unknown receiver"
    ]
