"""What one root declares bears on another only if one of them uses the other."""

import pytest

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


GEM = """
--- client.gemspec
Gem::Specification.new { |spec| spec.name = "acme-client" }
--- lib/acme/client.rb
module Acme
  class Client; end
end
--- spec/helpers.rb
def json_response; end
"""
OTHER_APPLICATION = """
--- Gemfile
gem "pundit"
--- lib/errors.rb
module Pundit; end
class Rack::Attack; end
class UsersController; end
"""
USING_ALL = """
--- main.rb
def run
  [Acme::Client, Pundit, Rack::Attack, UsersController]
  json_response
end
"""


@pytest.mark.parametrize(
    ("manifests", "used"),
    [
        ('--- Gemfile\ngem "acme-client"', {"Acme", "Acme.Client"}),
        ("--- Gemfile\n--- Gemfile.lock\nGEM\n  specs:\n    acme-client (1.0)", {"Acme", "Acme.Client"}),
        ('--- Gemfile\ngem "rails"', set()),
    ],
)
def test_ruby_loads_the_gems_of_its_bundle_and_nothing_of_another_application(tmp_path, manifests, used):
    graph = build(tmp_path, USING_ALL + manifests + "\n", client=GEM, talk=OTHER_APPLICATION).graph
    assert {target for source, target in named_edges(graph, "REFERENCES") if source == "run"} == used
    assert ("run", "json_response") not in named_edges(graph, "CALLS")


def rails(table):
    return f"""
--- Gemfile
gem "rails"
--- db/schema.rb
ActiveRecord::Schema.define(version: 1) do
  create_table "{table}" do |t|
    t.string "email"
  end
end
--- app/models/user.rb
class User < ActiveRecord::Base
  self.table_name = "{table}"
end
"""


def test_a_receivers_name_means_the_model_of_its_own_application(tmp_path):
    reader = "--- app/greet.rb\ndef greet\n  @user.email\nend\n"
    others = {"talk": rails("members") + reader, "web": '--- Gemfile\ngem "rails"\n' + reader}
    graph = build(tmp_path, rails("users") + reader, **others).graph
    assert {(edge.source, edge.target) for edge in graph.edges_of_type("READS_COLUMN")} == {
        ("sym:repo:app/greet.rb:greet", "col:repo:users.email"),
        ("sym:talk:app/greet.rb:greet", "col:talk:members.email"),
    }


def test_what_an_unrelated_root_adds_to_an_outside_type_is_not_called(tmp_path):
    script = "--- list.js\nList.prototype = {\n  first() { return this.at(0) },\n  at(index) {},\n}\n"
    graph = build(tmp_path, script, other=script).graph
    assert {(edge.source, edge.target) for edge in graph.edges_of_type("CALLS")} == {
        (f"sym:{root}:list.js:List.first", f"sym:{root}:list.js:List.at") for root in ("repo", "other")
    }


def test_services_with_one_package_are_not_related_by_it(tmp_path):
    service = "--- util/Log.kt\npackage acme.util\nfun log() {}\n"
    service += "--- Main.kt\npackage acme\nimport acme.util.log\nimport io.ktor.HttpClient\n"
    caller = service + "fun fetch(client: HttpClient) { client.config().get() }\n"
    other = service + "--- util/Xml.kt\npackage acme.util\nimport org.xml.Document\nfun Document.get() {}\n"
    assert ("fetch", "get") not in named_edges(build(tmp_path, caller, other=other).graph, "CALLS")


def test_a_go_type_implements_the_interfaces_only_of_related_roots(tmp_path):
    def module(name):
        return (
            f"--- go.mod\nmodule acme.dev/{name}\n--- bus.go\npackage {name}\ntype Bus interface{{ Put() }}\n"
        )

    user = module("app") + '--- main.go\npackage app\nimport _ "acme.dev/common"\n'
    user += "type Queue struct{}\nfunc (Queue) Put() {}\n"
    graph = build(tmp_path, user, common=module("common"), store=module("store")).graph
    assert {edge.target for edge in graph.edges_of_type("IMPLEMENTS")} == {
        "sym:repo:bus.go:Bus",
        "sym:common:bus.go:Bus",
    }
