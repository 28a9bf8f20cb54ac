"""An update that builds on the last one's state gives the graph of a clean build. No database is needed."""

import random
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.extract.file import is_extracted
from tests.languages import conformance
from tests.support.edits import Project
from tests.support.fixtures import SHOP
from tests.support.mutations import EFFORT, edited_lines, naming
from tests.support.trees import files_of
from tests.wire import test_cases, test_columns, test_dead_code


def edit_at_random(folder, files, steps):
    """Each edit is then undone, so that one update follows another and the code stays sound."""
    project = Project(folder, files)
    chance = random.Random("".join(files.values()))
    sources = [path for path, text in files.items() if is_extracted(path) and text.strip()]
    for path in chance.choices(sources, k=steps * EFFORT) if sources else ():
        alike = (other for other in sources if other.rpartition(".")[2] == path.rpartition(".")[2])
        borrowed = [line for other in alike for line in files[other].splitlines(keepends=True)]
        edited = edited_lines(files[path], chance, borrowed)
        for text in edited, files[path]:
            project.write(path, text)
            with naming((path, edited, "undone" if text is not edited else "made")):
                project.update(is_undone=text is not edited)
    shutil.rmtree(folder)


def samples():
    shop = (path for path in sorted(SHOP.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    yield pytest.param([{str(path.relative_to(SHOP)): path.read_text() for path in shop}], 12, id="shop")
    yield pytest.param([case.values[0] for case in test_cases.cases()], 1, id="services")
    yield pytest.param([files_of(test_columns.SQL), files_of(test_columns.MODELS)], 8, id="columns")
    yield pytest.param([case.files for case in conformance.cases()], 1, id="languages")
    yield pytest.param([case.files for case in conformance.cases("templates")], 3, id="templates")
    yield pytest.param([files_of(fixture) for fixture in test_dead_code.FIXTURES.values()], 3, id="dead code")


@pytest.mark.parametrize(("projects", "steps"), list(samples()))
def test_any_edit_gives_the_graph_of_a_whole_link(tmp_path, projects, steps):
    for number, files in enumerate(filter(None, projects)):
        edit_at_random(tmp_path / str(number), files, steps)


PROJECTS = [files for sample in list(samples())[1:] for files in sample.values[0] if len(files) > 2]
STEPS = st.tuples(
    st.sampled_from(["edit", "edit", "edit", "delete", "restore", "copy"]),
    st.integers(0, 30),  # Which file.
    st.integers(0, 1000),  # Which edit.
    st.booleans(),  # Whether the state then comes from the cache.
)


@settings(max_examples=20 * EFFORT, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(PROJECTS), st.lists(STEPS, min_size=1, max_size=6))
def test_a_sequence_of_changes_gives_the_graph_of_a_whole_link(original, steps):
    files, borrowed = dict(original), "".join(original.values()).splitlines(keepends=True)
    paths = sorted(path for path in original if path != "kg.toml")
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder), files)
        for action, which, seed, restart in steps:
            path = paths[which % len(paths)]
            text = {"delete": None, "restore": original[path]}.get(action, files[path] or original[path])
            if action == "edit":
                text = edited_lines(text, random.Random(seed), borrowed)
            elif action == "copy":
                path = str(Path(path).with_name(f"a{Path(path).name}"))
            files[path] = text
            project.write(path, text)
            project.update(restart)


PAYMENTS = files_of("""
    --- compose.yaml
    services:
      api: {build: ., command: python api.py, environment: {MODE: live}}
    --- Dockerfile
    FROM python
    COPY . .
    --- pay.py
    import os

    class Card:
        def charge(self): pass

    class Cash:
        def charge(self): pass

    def choose():
        return Card()

    def use(means):
        means.charge()

    def log():
        print("paid")

    def mode():
        return os.environ["MODE"]
    --- api.py
    from flask import Flask
    import pay

    app = Flask(__name__)

    def idle():
        pass

    @app.post("/pay")
    def checkout():
        pay.choose().charge()
        pay.use(pay.Card())
        pay.refund()
    --- README.md
    # Paying
    """)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pay.py", 'print("paid")', "choose().charge()"),
        ("pay.py", "def log", "def waive():\n    log()\n\ndef log"),
        ("pay.py", "import os", "# Moves the read of MODE.\nimport os"),
        ("api.py", "    pass", "    pay.log()\n    pay.missing()"),
        ("README.md", "# Paying", "# Paying\n## By card"),
        ("pay.py", "return Card()", "return Cash()"),
        ("api.py", "    pass", "    pay.use(pay.Cash())"),
        ("pay.py", "def log", "def refund(): pass\ndef log"),
        ("pay.py", "class Cash:", "class Cash(Card):"),
        ("pay.py", 'print("paid")', 'os.getenv("PORT")'),
        ("api.py", '"/pay"', '"/buy"'),
        ("api.py", "import pay", "import pay, json"),
        ("compose.yaml", "live", "test"),
    ],
)
def test_a_common_edit_parses_only_its_file(tmp_path, path, old, new):
    project = Project(tmp_path, PAYMENTS)
    project.write(path, PAYMENTS[path].replace(old, new))
    assert project.update().parsed == is_extracted(path)


CACHED = """
--- compose.yaml
services:
  api: {build: ., command: python api.py, depends_on: [cache]}
  cache: {image: redis}
--- Dockerfile
FROM python
COPY . .
"""
# Each has some files, and an edit to the last of them.
SUBTLE = {
    "a subscriber moves": (
        "--- handlers.py\ndef on_order(message): pass\n--- a.py\nimport nats\nfrom handlers import on_order\n"
        'def start(nc):\n    nc.subscribe("orders", on_order)\n',
        ("import nats", "\nimport nats"),
    ),
    "a cited address moves": (
        CACHED + '--- api.py\nURL = "redis://cache/0"\ndef f():\n x = 1\n url = "redis://cache/1"\n y = 2\n',
        (' x = 1\n url = "redis://cache/1"\n', ' url = "redis://cache/1"\n x = 1\n'),
    ),
    "a nested function gives a default": (
        "--- a.js\nfunction f() {\n let port = process.env.PORT\n function fix() {\n"
        '  if (!port) {\n port = "80" } }\n}\n',
        ('"80"', '"81"'),
    ),
    "a method becomes public and reads another variable": (
        "--- A.java\nimport org.springframework.beans.factory.annotation.Value;\n"
        'class A { void f(@Value("${OLD}") String port) {} }\n',
        ('void f(@Value("${OLD}")', 'public void f(@Value("${NEW}")'),
    ),
    "a gate's value looks like lines": (
        '--- a.py\nimport os\ndef f(): pass\ndef go():\n if os.getenv("SLA") == "3-5 days":\n  f()\n',
        ("import os", "\nimport os"),
    ),
    "a branch ends after a guard's line": (
        "--- a.js\nfunction f() {}\nfunction go(c) {\n let m = process.env.A\n"
        " if (c) { m = process.env.B\n if (m) { f() } }\n}\n",
        ("f() } }", "f() }\n }"),
    ),
    "a base takes over an assigned field": (
        "--- b.py\nfrom a import A\nclass B(A):\n def f(self): self.x = 1\ndef g(b: B): return b.x\n"
        "--- a.py\nclass A:\n pass\n",
        ("pass", "x: int"),
    ),
    "a method takes a field's name": (
        "--- B.java\nclass B { int f(A a) { return a.size; } }\n--- A.java\nclass A { int size; }\n",
        ("int size;", "int size; int size(int x) { return x; }"),
    ),
    "an unknown receiver may have a new field": (
        "--- b.py\ndef g(thing): return thing.x\n--- a.py\nclass A:\n pass\n",
        ("pass", "x = 1"),
    ),
    "a function stops being a test": (
        "--- lib.rs\n#[cfg(test)]\nmod tests {\nfn make() {}\n}\n",
        ("mod tests {\nfn make() {}\n", "fn make() {}\nmod tests {\n"),
    ),
}


@pytest.mark.parametrize(("fixture", "edit"), SUBTLE.values(), ids=SUBTLE)
def test_a_subtle_edit_leaves_nothing_stale(tmp_path, fixture, edit):
    *_, (path, text) = (files := files_of(fixture)).items()
    project = Project(tmp_path, files)
    project.write(path, text.replace(*edit))
    assert edit[0] in text and project.update().parsed == 1


FIELDS = files_of("""
    --- go.mod
    module shop
    --- charge.go
    package shop
    type Card struct { Last4 string }
    type Bank struct { Last4 string }
    type Charge struct {
        Amount int
        Source Card
    }
    --- amount.go
    package shop
    func amount(c Charge) int { return c.Amount }
    --- source.go
    package shop
    func last4(c Charge) string { return c.Source.Last4 }
    --- note.go
    package shop
    func noted() Charge { return Charge{Note: ""} }
    """)


@pytest.mark.parametrize(
    ("old", "new", "user"),
    [
        ("Amount int", "Amount int\n    Note string", "note.go"),
        ("    Amount int\n", "", "amount.go"),
        ("Source Card", "Source Bank", "source.go"),
    ],
)
def test_an_edit_to_a_field_links_only_its_users(tmp_path, old, new, user):
    project = Project(tmp_path, FIELDS)
    project.write("charge.go", FIELDS["charge.go"].replace(old, new))
    assert project.update().linked.files == {"repo/charge.go", f"repo/{user}"}


def test_what_is_joined_to_code_follows_it_to_its_new_lines(tmp_path):
    for number, case in enumerate(test_cases.cases()):
        project = Project(tmp_path / str(number), files := case.values[0])
        for path in filter(is_extracted, files):
            project.write(path, files[path].replace("\n", "\n\n", 1))
            with naming(path):
                project.update(restart=path == next(iter(files)))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Web/_Imports.razor", "@using Shop.Services\n@using Shop.Web.Parts\n@namespace Other\n"),
        ("Web/Shop.Web.csproj", "<Project><P><RootNamespace>Other</RootNamespace></P></Project>"),
    ],
)
def test_a_razor_component_moves_with_its_namespace(tmp_path, path, text):
    files = next(case.files for case in conformance.cases("templates") if case.language == "razor")
    project = Project(tmp_path, files)
    for version in text, files[path]:
        project.write(path, version)
        project.update()


def test_a_cycle_gives_the_same_from_whichever_file_it_is_entered(tmp_path):
    files = files_of("""
        --- cycle.py
        class A:
            def run(self): pass
        class B:
            def run(self): pass
        def first(): return A() or second()
        def second(): return B() or first()
        --- a.py
        from cycle import first
        def go(): first().run()
        --- b.py
        from cycle import second
        def go(): second().run()
        """)
    project = Project(tmp_path, files)
    project.write("b.py", files["b.py"] + "\n")
    project.update()


@pytest.mark.parametrize("kind", ["facts", "linked", "mentions", "parts", "contents"])
def test_a_cache_that_has_lost_a_part_is_filled_again(tmp_path, kind):
    project = Project(tmp_path, PAYMENTS)
    project.cache.save(kind, {}, {})
    project.state.clear()
    project.write("pay.py", PAYMENTS["pay.py"] + "\n")
    assert project.update().parsed == (3 if kind == "facts" else 1)
