"""What `kg impact` says, on graphs in memory."""

from graph_model.adjacency import packed
from graph_model.change import FormerUse, OldSide
from query.impact.in_memory import InMemory
from tests.support.impacts import impact_of, in_memory

SYSTEM = """
    --- compose.yaml
    services:
      api: {build: api}
      web: {build: web, environment: {API: "http://api"}}
    --- api/Dockerfile
    FROM python
    --- api/app.py
    from flask import Flask
    app = Flask(__name__)

    def fee(password=""): ...

    @app.get("/total")
    def total():
        first = fee()
        return first + fee(password="s3cr3t-Xk29fj3kQ")
    --- api/test_app.py
    from app import fee
    def test_fee(): fee()
    --- web/Dockerfile
    FROM python
    --- web/page.py
    import os, requests
    def load():
        return requests.get(os.environ["API"] + "/total")
    def show(): load()
"""


def test_direct_users_have_each_line_without_its_secrets(tmp_path):
    found = impact_of(in_memory(tmp_path, SYSTEM), "fee")
    assert [(user.name, [use.line for use in user.uses]) for user in found.users] == [
        ("total", [8, 9]),
        ("test_fee", [2]),
    ]
    first, second = (use.source for use in found.users[0].uses)
    assert first == "first = fee()"
    assert second.startswith("return first + fee(password=") and "s3cr3t" not in second


def test_the_rest_is_summed_up_by_service_and_entry_point(tmp_path):
    found = impact_of(in_memory(tmp_path, SYSTEM), "fee")
    (route,) = found.entry_points
    assert [(service.name, service.affected, service.entry_points) for service in found.services] == [
        ("api", 1, [route.id]),
        ("web", 2, []),
    ]
    assert (found.total, found.further_total, found.folders) == (4, 3, [])


def test_a_requester_is_a_direct_user_of_a_handler(tmp_path):
    found = impact_of(in_memory(tmp_path, SYSTEM), "total")
    assert [(user.name, user.used, user.line) for user in found.users] == [("load", "GET /total", 3)]


def test_an_update_packs_as_a_clean_graph_does_and_leaves_the_earlier_one(tmp_path):
    before = in_memory(tmp_path / "before", SYSTEM)
    clean = in_memory(
        tmp_path / "after", SYSTEM.replace("def fee(", "def rate(") + "    def more(): show()\n"
    )
    after = before.updated(clean.graph, clean.tree)
    assert packed(after.network.adjacency) == packed(InMemory(clean.graph, clean.tree).network.adjacency)
    assert impact_of(before, "fee").total == 4

    gone, user = "sym:repo:api/app.py:fee", "sym:repo:api/app.py:total"
    found = after.impact([], OldSide({gone: "fee"}, [FormerUse(user, "CALLS", gone, 8)]))
    assert [(user.name, user.uses[0].source) for user in found.users] == [("total", "first = fee()")]
    assert "more" in [item.name for item in found.affected]


def commands_with_specs(number):
    return "".join(
        f"--- command{n}.py\nclass Command{n}:\n    def call(self): ...\n"
        f"--- test_command{n}.py\nimport command{n}\ndef test_it(made): made.call()\n"
        for n in range(number)
    )


def test_the_tests_of_namesakes_come_last_and_are_left_out_when_they_are_many(tmp_path):
    few = impact_of(in_memory(tmp_path / "few", commands_with_specs(3)), "Command2.call")
    assert [test.path for test in few.tests] == ["test_command2.py", "test_command0.py", "test_command1.py"]
    many = impact_of(in_memory(tmp_path / "many", commands_with_specs(20)), "Command2.call")
    assert ([test.path for test in many.tests], len(many.unlikely_tests)) == (["test_command2.py"], 19)
    assert [command.command for command in many.test_commands] == [
        "python -m pytest test_command2.py::test_it"
    ]
    assert not many.complete


def test_a_wide_answer_reads_each_test_file_once_for_a_version_of_the_graph(tmp_path, monkeypatch):
    monkeypatch.setattr("query.impact.tests._MOST_CASES", 0)
    subject, read = in_memory(tmp_path, SYSTEM), []
    text = subject.text
    subject.text = lambda file, digest=None: (digest or read.append(file), text(file, digest))[1]
    first, second = (impact_of(subject, "fee").test_commands for _ in range(2))
    assert [command.command for command in first] == ["python -m pytest api/test_app.py"] and second == first
    assert read.count("repo/api/test_app.py") == 1
