import json

import pytest

import kg
from ingest.history.questions import changes
from tests.support.commands import run, run_json
from tests.support.repositories import git
from tests.support.trees import write


def questions(tmp_path, *rows):
    file = tmp_path / "questions.jsonl"
    file.write_text("\ufeff" + "\r\n".join(map(json.dumps, rows)), encoding="utf-8")
    return file


def record(root, message, fixture):
    git(write(root, fixture), "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", message)


def test_each_stage_is_scored(portal, tmp_path):
    file = questions(
        tmp_path,
        {"query": "where is authentication handled", "functions": ["web/app/auth/login.py::authenticate"]},
        {"query": "anything", "files": ["absent.py"], "id": "lost"},
    )
    scores = run_json("eval", file, "-w", portal.name)
    first, last = scores["stages"][0], scores["stages"][-1]
    assert (first["stage"], first["file_at_1"]) == ("keywords", 0)
    assert last == {
        "stage": "second pass",
        "ndcg_at_10": 0.5,
        "file_at_1": 0.5,
        "file_at_5": 0.5,
        "function_at_10": 1,
    }
    assert [miss["id"] for miss in scores["misses"]] == ["lost"]
    printed = run("eval", file, "-w", portal.name)
    assert "0.500" in printed.stdout
    assert "absent.py" in printed.stderr


@pytest.mark.parametrize("row", [{"query": "card"}, {"files": ["a.py"]}, {"query": "card", "files": "a.py"}])
def test_a_wrong_line_is_named(portal, tmp_path, row):
    with pytest.raises(kg.KgError, match=r"questions.jsonl:2: "):
        portal.evaluate(questions(tmp_path, {"query": "card", "files": ["a.py"]}, row))


def test_a_commit_asks_for_the_functions_that_it_changed(tmp_path, database, new_name):
    root = tmp_path / "repo"
    code = "--- lib/é x.py\ndef tax(price):\n    return price * {}\n\ndef ship(box):\n    return box.{}\n"
    record(root, "Start", code.format("2", "weight"))
    record(root, "Raise the tax on a price\n\nSigned-off-by: A <a@example.com>", code.format("3", "weight"))
    record(root, "Format the code more tidily", code.format("  3", "weight"))
    record(root, "Ship a box by its volume", code.format("  3", "volume"))
    known = {("é x.py", "tax"), ("é x.py", "ship")}
    assert [change[1:] for change in changes(root / "lib", "lib", known)] == [
        ("Ship a box by its volume", [("é x.py", "ship")]),
        ("Raise the tax on a price", [("é x.py", "tax")]),
    ]
    name = kg.ingest(root, workspace=new_name(), database=database).workspace
    scores = kg.Workspace(name, database=database).evaluate(commits=1)
    assert (scores.questions, scores.stages[-1].function_at_10) == (1, 1)


def test_a_folder_with_no_history_is_told_to_give_questions(portal):
    with pytest.raises(kg.KgError, match="kg eval FILE"):
        portal.evaluate()
