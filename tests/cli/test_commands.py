import shlex

import pytest

from tests.support.commands import run, run_json
from tests.support.trees import write


def test_ingest_reports_what_it_found_and_suggests_commands_that_work(project, new_name):
    result = run("ingest", project.roots["repo"], "-w", new_name())
    assert result.exit_code == 0
    assert "Parsing" in result.stderr
    for expected in ("minified (1)", "app.min.js", "syntax error (1)", "broken.py:1", "Lua 1", "2 services"):
        assert expected in result.stdout
    suggestions = [shlex.split(line) for line in result.stdout.partition("Try next\n")[2].splitlines()]
    assert [words[1:3] for words in suggestions] == [
        ["overview", "--workspace"],
        ["deps", "api"],
        ["show", "PRICE_URL"],
        ["impact", "price"],
    ]
    assert [run(*words[1:]).exit_code for words in suggestions] == [0, 0, 0, 0]


def test_ingest_with_no_change_verifies(project):
    result = run_json("ingest", "-w", project.name, "--verify")
    assert (result["changed"], result["parsed"], result["verified"]["equal"]) == (False, 0, True)


def test_status_gives_coverage_and_what_was_left_out(project):
    status = run_json("status", "-w", project.name)
    (python,) = status["languages"]
    assert (python["files"], python["calls"] - python["calls_resolved"]) == (5, 1)
    assert python["imports"] == python["imports_resolved"] == 2
    assert (status["uncovered"], status["skipped"]["kinds"]) == ({"Lua": 1}, {"minified": 1})
    assert "Every file is as it was ingested." in run("status", "-w", project.name).stdout


def test_show_gives_callers_with_their_lines_and_the_calls_it_could_not_resolve(project):
    shown = run_json("show", "price", "-w", project.name)
    (callers,) = (
        group for group in shown["groups"] if (group["type"], group["outgoing"]) == ("CALLS", False)
    )
    assert [(n["node"]["name"], n["path"], n["line"], n["confidence"]) for n in callers["neighbours"]] == [
        ("checkout", "main.py", 4, "exact"),
        ("add", "shop/cart.py", 6, "exact"),
        ("total", "shop/cart.py", 12, "exact"),
    ]
    assert [(call["name"], call["line"]) for call in shown["possible_callers"]] == [("checkout", 5)]
    assert not [key for key in shown["properties"] if key.startswith(("search_", "embedding"))]


def test_a_cut_list_says_so(project):
    assert "2 more not shown" in run("show", "price", "-w", project.name, "--limit", 1).stdout
    assert "not shown" not in run("show", "price", "-w", project.name, "--limit", 0).stdout


def test_text_from_the_repository_is_neither_markup_nor_control_codes(project):
    output = run("show", "add", "-w", project.name, color=True, env={"NO_COLOR": "1"}).stdout
    assert "[bold]one[/bold] \\x1b[31mitem" in output
    assert "\x1b" not in output
    assert (
        "\x1b[1mCart.add" in run("show", "add", "-w", project.name, color=True, env={"NO_COLOR": None}).stdout
    )


def test_a_workspace_that_was_not_named_is_named_on_standard_error(project, monkeypatch):
    monkeypatch.chdir(project.roots["repo"])
    result = run("show", "add", "--json")
    assert (result.stderr, result.stdout[0]) == (f"Workspace: {project.name}\n", "{")


def test_an_answer_warns_of_its_files_that_changed(ingested, tmp_path):
    workspace = ingested("--- a.py\ndef one(): pass\n--- b.py\ndef two(): pass\n")
    write(tmp_path / "repo", "--- a.py\n\ndef one(): pass\n")
    assert "changed since the ingest (a.py)" in run("show", "one", "-w", workspace.name).stderr
    assert run("show", "two", "-w", workspace.name).stderr == ""


@pytest.mark.parametrize(
    ("name", "code", "text"), [("prise", 4, "Did you mean price"), ("total", 5, "legacy/cart.py")]
)
def test_a_name_that_means_nothing_or_too_much_fails(project, name, code, text):
    result = run("show", name, "-w", project.name)
    assert (result.exit_code, result.stdout) == (code, "")
    assert text in result.stderr


def test_cypher_binds_parameters_and_says_when_rows_were_cut(project):
    query = "UNWIND range(1, $last) AS n RETURN n, $word AS word, $workspace AS workspace"
    arguments = ("cypher", query, "-w", project.name, "--param", "last=250", "--param", "word=a=b")
    cut = run_json(*arguments)
    assert (len(cut["rows"]), cut["truncated"]) == (200, True)
    assert cut["rows"][0] == {"n": 1, "word": "a=b", "workspace": project.name}
    assert len(run_json(*arguments, "--limit", 0)["rows"]) == 250
    assert "More not shown" in run(*arguments).stdout


def test_cypher_binds_the_vector_of_a_text(project):
    query = "MATCH (s:Symbol {workspace: $workspace}) RETURN s.name AS name ORDER BY "
    query += "vector.similarity.cosine(s.embedding, $embedding) DESC"
    assert run_json("cypher", query, "-w", project.name, "--embed", "checkout")["rows"][0] == {
        "name": "checkout"
    }


def test_cypher_lists_and_runs_saved_queries(project):
    saved = run_json("cypher", "--list")["queries"]
    plain = next(
        query["name"] for query in saved if not any(p["required"] for p in query["parameters"].values())
    )
    assert "rows" in run_json("cypher", "--name", plain, "-w", project.name)


@pytest.mark.parametrize("arguments", [[], ["RETURN 1", "--list"], ["RETURN 1", "--param", "x"]])
def test_cypher_refuses_arguments_that_make_no_sense(arguments):
    assert run("cypher", *arguments).exit_code == 2


def test_remove_never_guesses_a_whole_workspace(ingested, tmp_path, monkeypatch):
    workspace = ingested("--- a.py\n", infra="--- b.py\n")
    name = workspace.name
    monkeypatch.chdir(tmp_path / "repo")
    assert "--yes" in run("remove").stderr
    assert "not a root" in run("remove", "nowhere").stderr
    assert run_json("remove", "../infra")["remaining"] == ["repo"]
    assert run_json("remove", "--yes")["remaining"] == []
    assert run("status", "-w", name).exit_code == 3
