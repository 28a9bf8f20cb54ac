"""Which files an edit links again, and above all which it does not. No database is needed."""

import os
import sqlite3
import sys
from contextlib import closing

import pytest

from ingest.languages.csharp.modules import DotnetModules
from ingest.languages.go.modules import GoModules
from ingest.languages.java.modules import JvmModules
from ingest.languages.php.modules import ComposerModules
from ingest.languages.python.modules import PythonModules
from ingest.languages.ruby.modules import RubyModules
from ingest.languages.typescript.modules import NodeModules
from ingest.link import files, joins
from ingest.link.sources import Sources
from ingest.link.team import Team
from ingest.resolve.module_answers import Modules
from tests.support.build import edges
from tests.support.edits import Project
from tests.support.repositories import commit
from tests.support.trees import files_of

SHOP = files_of("""
    --- pyproject.toml
    [project]
    name = "shop"
    --- cards.py
    class Card:
        def charge(self):
            return 1

        def refund(self):
            return 2

    def default_card():
        return Card()

    def describe(means):
        return means.charge()
    --- checkout.py
    from cards import default_card

    def checkout():
        default_card().charge()
    --- warmup.py
    from cards import default_card

    def warm_up():
        default_card()
    --- reports.py
    import taxes

    def report():
        return taxes.rate()
    --- README.md
    # Shop
    """)

EDITS = {
    "a function is added": ("cards.py", "def describe", "def waive(): pass\n\ndef describe", "cards"),
    "a method is added": ("cards.py", "    def refund", "    def void(self): pass\n    def refund", "cards"),
    "lines move": ("cards.py", "class Card", "import json\n\n\nclass Card", "cards"),
    "a body changes": ("cards.py", "return 2", "return print(3)", "cards"),
    "a comment changes": ("reports.py", "rate()", "rate()  # Yearly.", "reports"),
    "a result changes": ("cards.py", "return Card()", "return None", "cards checkout"),
    "a called method goes": ("cards.py", "def charge", "def pay", "cards checkout"),
    "a signature changes": ("cards.py", "default_card()", "default_card(kind)", "cards checkout warmup"),
    "a parameter gets a caller": (
        "warmup.py", "    default_card()", "    from cards import describe\n    describe(default_card())",
        "cards warmup",
    ),
    "a missing module comes": ("taxes.py", "", "def rate(): pass", "reports taxes"),
    "another module comes": ("stock.py", "", "def count(): pass", "stock"),
    "a document comes": ("NOTES.md", "", "# Notes", ""),
    "a manifest changes in what no import uses": ("pyproject.toml", '"shop"', '"shop"\nversion = "2"', ""),
}  # fmt: skip


@pytest.mark.parametrize("restart", [False, True], ids=["from memory", "from the cache"])
@pytest.mark.parametrize(("path", "old", "new", "linked"), EDITS.values(), ids=EDITS)
def test_an_edit_links_only_the_files_that_read_what_it_changed(tmp_path, path, old, new, linked, restart):
    project = Project(tmp_path, SHOP)
    project.write(path, SHOP.get(path, "").replace(old, new, 1))
    assert project.update(restart).linked.files == {f"repo/{name}.py" for name in linked.split()}


def test_a_deleted_file_links_its_users_and_writes_no_other_owner(tmp_path):
    project = Project(tmp_path, SHOP | {"taxes.py": "def rate(): pass\n"})
    project.write("taxes.py", None)
    linked = project.update().linked
    assert linked.files == {"repo/reports.py"}
    assert {owner for owner in linked.changed if owner.startswith("file:")} == {
        "file:repo:taxes.py",
        "file:repo:reports.py",
    }


@pytest.mark.parametrize(
    ("path", "text", "runs"),
    [
        ("cards.py", "import json, yaml\n" + SHOP["cards.py"] + "def waive(): json.missing().call()\n", 0),
        ("README.md", "# The shop", 0),
        ("stock.py", "def count(): pass", 0),
        ("config.yaml", "depot: ${DEPOT}", 1),
        ("stock.py", "import os\nos.environ['DEPOT']", 1),
        ("schema.sql", "CREATE TABLE stock (id int);", 1),
    ],
)
def test_the_joins_run_again_only_if_something_that_they_read_changed(
    tmp_path, monkeypatch, path, text, runs
):
    project, calls, join = Project(tmp_path, SHOP), [], joins._join
    monkeypatch.setattr(joins, "_join", lambda *given: calls.append(join(*given)))
    project.write(path, text)
    project.update()
    assert len(calls) == runs + 1  # The clean build has one too.


def test_a_commit_changes_which_files_change_together_and_runs_no_join(tmp_path, monkeypatch):
    project, calls, join = Project(tmp_path, SHOP), [], joins._join
    commit(project.root)
    assert edges(project.update().graph, "CHANGES_WITH") == set()
    for path in "cards.py", "reports.py":
        project.write(path, SHOP[path] + "\n")
    commit(project.root)
    monkeypatch.setattr(joins, "_join", lambda *given: calls.append(join(*given)))
    assert ("file:repo:cards.py", "file:repo:reports.py") in edges(project.update().graph, "CHANGES_WITH")
    assert len(calls) == 1  # The clean build's.
    project.write("reports.py", None)
    assert edges(project.update().graph, "CHANGES_WITH") == set()


def specs_resolved(project, system, monkeypatch):
    """While an update finds out which answers have changed."""
    specs, resolve, ask_again = set(), system.resolve, Modules.ask_again

    def watched(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(system, "resolve", lambda *given: specs.add(given[-1]) or resolve(*given))
            return ask_again(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Modules, "ask_again", watched)
        project.update()
    return specs


def test_a_new_python_module_puts_only_the_imports_of_its_name_in_doubt(tmp_path, monkeypatch):
    project = Project(tmp_path, SHOP | {"lib/a.py": "from . import b\nimport cards\nb.run()\n"})
    for path, text, specs in [
        ("taxes.py", "def rate(): pass", {"taxes"}),
        ("lib/b.py", "def run(): pass", set()),
        ("lib/cards.py", "", {"cards"}),
        ("lib/__init__.py", "", {".", "cards", "taxes"}),
        ("taxes.py", None, {"taxes"}),
        ("NOTES.md", "# Notes", set()),
    ]:
        project.write(path, text)
        assert specs_resolved(project, PythonModules, monkeypatch) == specs


def test_a_new_node_module_puts_imports_in_doubt_only_if_one_looked_for_its_name(tmp_path, monkeypatch):
    project = Project(tmp_path, {"a.ts": "import './b'\nimport '@/c'\n"})
    for path, text, specs in [
        ("d.ts", "", set()),
        ("NOTES.md", "# Notes", set()),
        ("b/index.ts", "", {"./b", "@/c"}),
        ("e.ts", "", set()),
        ("tsconfig.json", '{"compilerOptions": {"paths": {"@/c": ["./f"]}}}', {"./b", "@/c"}),
        ("f.ts", "", {"./b", "@/c"}),
        ("b/index.ts", None, {"./b", "@/c"}),
    ]:
        project.write(path, text)
        assert specs_resolved(project, NodeModules, monkeypatch) - {""} == specs


# Each has a file with an import, the file that it imports, and what the import names.
IMPORTERS = {
    JvmModules: ("A.java", "import b.B; class A { B b; }", "B.java", "package {}; class B {{}}", "b"),
    DotnetModules: ("A.cs", "using b; class A { B b; }", "B.cs", "namespace {} {{ class B {{}} }}", "b"),
    ComposerModules: ("A.php", "<?php use b\\B; new B();", "B.php", "<?php namespace {}; class B {{}}", "b"),
    GoModules: ("a.go", 'package a\nimport "./b"\nvar _ = b.B', "b/b.go", "package {}\nvar B = 1", "./b"),
    RubyModules: ("a.rb", "require_relative 'b'\nB.new", "b.rb", "class B; end # {}", "./b"),
}  # fmt: skip


@pytest.mark.parametrize("system", IMPORTERS)
def test_imports_are_resolved_again_only_for_a_file_that_may_answer_them(tmp_path, monkeypatch, system):
    user, text, used, source, spec = IMPORTERS[system]
    project = Project(tmp_path, {user: text})

    def is_asked_after(path, text):
        project.write(path, text)
        return spec in specs_resolved(project, system, monkeypatch)

    assert is_asked_after(used, source.format("b"))
    assert not is_asked_after(used, source.format("b") + "\n\n")
    assert not is_asked_after(used.replace(".", "2."), source.format("b"))
    assert is_asked_after(used, source.format("c")) == (system is not RubyModules)
    is_asked_after(used.replace(".", "2."), None)
    assert is_asked_after(used, None) == (system in (GoModules, RubyModules))


def test_a_main_method_makes_its_project_no_library(tmp_path):
    files = {"pom.xml": "<project/>", "A.java": "public class A { public void run() {} }"}
    project, main = Project(tmp_path, files), "class B { public static void main(String[] all) {} }"
    entries = []
    for text in main, "class B {}", main, None:
        project.write("B.java", text)
        entries.append(project.update().graph.nodes["sym:repo:A.java:A.run"].properties.get("entry"))
    assert entries == [None, "public", None, "public"]


def test_a_restored_state_decodes_only_the_facts_that_an_edit_needs(tmp_path, monkeypatch):
    project, decoded = Project(tmp_path, SHOP), []
    monkeypatch.setattr(
        Sources, "_decode", lambda *given, decode=Sources._decode: decoded.append(given[1]) or decode(*given)
    )
    project.write("checkout.py", SHOP["checkout.py"] + "\n")
    project.update(restart=True)
    assert sorted(decoded) == ["repo/cards.py", "repo/checkout.py"]


def test_an_edit_to_a_barrel_changes_the_library_and_resolves_nothing_again(tmp_path, monkeypatch):
    sources = {f"{name}.ts": f"export function {name}() {{}}" for name in "ab"}
    manifest = '{"name": "ab", "main": "index.ts"}'
    project = Project(tmp_path, sources | {"package.json": manifest, "index.ts": "export * from './a'"})
    project.write("index.ts", "export * from './b'")
    assert specs_resolved(project, NodeModules, monkeypatch) == set()


def test_a_new_file_changes_the_role_of_the_folders_that_it_speaks_for(tmp_path):
    project = Project(tmp_path, {"lib/core.py": "import lib.testing.fakes", "lib/testing/fakes.py": ""})
    roles = []
    for path, text in (
        ("testing/test_a.py", ""),
        ("testing/test_a.py", None),
        ("core.py", ""),
        ("more.py", ""),
    ):
        project.write(f"lib/{path}", text)
        roles.append(project.update().graph.nodes["file:repo:lib/testing/fakes.py"].properties["role"])
    assert roles == ["test", "production", "test", "production"]


def test_the_users_of_a_name_in_a_class_body_depend_only_on_the_order_of_that_body(tmp_path):
    first, alias = "    def charge(self):\n        pass\n", "    pay = charge\n"
    second = "    def charge(self, again): pass\n"
    texts = {
        "cards.py": f"class Card:\n{first}{alias}{second}",
        "shop.py": "import cards\ncards.Card().pay()",
    }
    project = Project(tmp_path, texts)
    longer = first + "        print()\n"
    project.write("cards.py", f"class Card:\n{longer}{alias}{second}def waive(): pass\n")
    assert project.update().linked.files == {"repo/cards.py"}
    project.write("cards.py", f"class Card:\n{longer}{second}{alias}")
    assert "repo/shop.py" in project.update().linked.files


def test_an_edit_saves_only_what_changed_and_a_deleted_file_leaves_nothing(tmp_path):
    project = Project(tmp_path, SHOP | {f"part{number}.txt": "" for number in range(40)})

    def saved(column, key):
        with closing(sqlite3.connect(tmp_path / "cache.sqlite")) as cache:
            return cache.execute(
                f"SELECT {column} FROM entries WHERE kind = 'linked' AND key GLOB ?", [key]
            ).fetchall()

    whole = saved("stamp", "whole")
    project.write("reports.py", "import levies\nlevies.rate()")
    project.update()
    assert saved("stamp", "whole") == whole
    assert project.update(restart=True).linked.files == set()
    project.write("levies.py", "def rate(): pass")
    assert project.update(restart=True).linked.files == {"repo/levies.py", "repo/reports.py"}
    project.write("warmup.py", None)
    project.update()
    assert not any(b"warmup" in value for (value,) in saved("value", "*"))


def test_a_state_that_another_process_saved_over_is_saved_whole_again(tmp_path):
    project = Project(tmp_path, SHOP)
    other = Project(tmp_path, SHOP | {"cards.py": SHOP["cards.py"].replace("charge", "pay")})
    project.write("cards.py", SHOP["cards.py"])
    project.write("reports.py", "\n" + SHOP["reports.py"])
    project.update()
    assert other.update(restart=True).linked.files == set()


def test_a_file_that_meets_the_depth_limit_links_the_same_alone(tmp_path):
    chain = "".join(f"def step{n + 1}(): return step{n}()\n" for n in range(60))
    texts = {
        "chain.py": f"class Job:\n    def run(self): pass\ndef step0(): return Job()\n{chain}",
        "early.py": "import chain\n" + "".join(f"chain.step{n}().run()\n" for n in range(61)),
        "late.py": "import chain\nchain.step60().run()\n",
    }
    project = Project(tmp_path, texts)
    project.write("late.py", "\n" + texts["late.py"])
    assert project.update().linked.files == {"repo/late.py"}


forks = pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere one process links.")


@forks
def test_several_processes_link_as_one_does_and_leave_the_same_reads(tmp_path, monkeypatch):
    shares = []
    monkeypatch.setattr(
        Team, "has", lambda team, file: shares.append(team.size) or len(file) % team.size == team.rank
    )
    project = Project(tmp_path, SHOP, workers=3)
    assert 3 in shares and project.update().linked.files == set()
    project.write("taxes.py", "def rate(): pass")
    project.write("cards.py", SHOP["cards.py"].replace("return Card()", "return None"))
    assert project.update().linked.files == {
        f"repo/{name}.py" for name in ("taxes", "reports", "cards", "checkout")
    }


@forks
def test_the_work_of_a_process_that_dies_is_done_again(tmp_path, monkeypatch):
    first, pack = os.getpid(), files.packed
    monkeypatch.setattr(Team, "has", lambda team, file: len(file) % team.size == team.rank)
    monkeypatch.setattr(files, "packed", lambda keys: pack(keys) if os.getpid() == first else os._exit(9))
    assert Project(tmp_path, SHOP, workers=2).update().linked.files == set()
