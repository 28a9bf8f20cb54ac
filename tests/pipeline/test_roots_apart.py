"""What one root declares casts doubt on another's calls only if one of them imports from the other."""

from cypher.progress import silent
from ingest.cache import Cache
from ingest.pipeline import build as build_stages
from ingest.scan.survey import Survey
from ingest.state import State
from tests.support.build import build, named_edges
from tests.support.trees import write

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


def test_what_another_root_assigns_to_a_member_counts_and_links_no_unrelated_root_again(tmp_path):
    library = BILLING + "    def close(self): self.printer.flush()\n"
    user = "--- main.py\nimport billing\nclass Printer:\n def flush(self): ...\n"
    assigning = user + "billing.Ledger().printer = Printer()\n"
    stranger = "--- desk.py\nclass Desk:\n def tidy(self): self.printer.flush()\n"
    texts = {"app": CALLER + user, "billing": library, "office": stranger}
    roots, state = {name: write(tmp_path / name, text) for name, text in texts.items()}, State()
    build_stages(Survey(roots, None, Cache(None)), silent, 0, state)
    write(tmp_path / "app", assigning)
    linked = build_stages(Survey(roots, None, Cache(None)), silent, 0, state).linked
    assert ("Ledger.close", "Printer.flush") in named_edges(linked.graph, "CALLS")
    assert linked.files == {"app/main.py", "billing/billing/__init__.py"}
