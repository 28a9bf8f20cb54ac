"""When `kg check` must keep quiet, how it groups, and when two values can be said to differ."""

import pytest

from query.check import Finding, by_cause
from query.values import differ, shown_value
from tests.support.build import build
from tests.support.clusters import files, service, workload

NEEDS = workload(
    "web",
    env=[{"name": "STOCK_URL", "value": "http://stock"}],
    envFrom=[{"configMapRef": {"name": "common"}}, {"secretRef": {"name": "keys"}}],
) + service("web")


def levels(tmp_path, fixture):
    nodes = [node for node in build(tmp_path, fixture).graph.nodes.values() if node.label == "Finding"]
    return {node.properties["subject"]: node.properties["severity"] for node in nodes}


def test_a_secret_that_is_kept_out_of_git_is_only_a_note(tmp_path):
    assert levels(tmp_path, files(k8s__web=NEEDS)) == {
        "stock": "warning", "default/ConfigMap/common": "warning", "default/Secret/keys": "note",
    }  # fmt: skip


def test_nothing_is_missing_that_an_unread_part_may_hold(tmp_path):
    broken = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: common\n"
    named = '--- kg.toml\n[environments]\nprod = {kubernetes = "k8s"}\n'
    found = levels(tmp_path, files(k8s__web=NEEDS, k8s__common=broken) + named)
    assert found == {"stock": "warning", "default/Secret/keys": "note"}


def test_services_that_share_a_line_share_a_finding():
    def finding(name, line):
        message = f"URL of {name} names stock, which is not deployed."
        id = f"finding:unknown-address:{name}:stock"
        return Finding(
            id, "unknown-address", "warning", message, "stock", ["prod"], "r", "a", line, name, None
        )

    shared, alone = by_cause([finding("a", 1), finding("b", 2), finding("names", 1)])
    assert (shared.services, alone.services) == (["a", "names"], ["b"])
    assert shared.message == "URL of each of 2 services names stock, which is not deployed."
    assert (shared.pattern, alone.pattern) == ("unknown-address:*:stock", "unknown-address:b:stock")


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("a", "a", False), ("a", "b", True), (None, "a", None), (None, None, None),
        ("x.<unknown>", "x.<unknown>", None), ("x.<unknown>", "y.<unknown>", True),
        ("<unknown>.a", "<unknown>.b", True), ("x.<unknown>", "x.y.<unknown>", None),
        ("x.<unknown>", "x.com", None), ("x.<unknown>", "y.com", True), ("ab<unknown>ba", "aba", True),
        ("<unknown>:<unknown>", "host", True), ("pg://u:REDACTED@a", "pg://u:REDACTED@b", True),
        ("REDACTED", "plain", None),
    ],
)  # fmt: skip
def test_values_differ_only_if_nothing_could_make_them_equal(first, second, verdict):
    assert differ(first, second) is differ(second, first) is verdict


def test_holes_are_named_in_place_only_where_that_is_sure():
    assert shown_value("<unknown>:<unknown>", False, ["HOST", "PORT"]) == "<HOST>:<PORT>"
    assert shown_value("<unknown>:<unknown>", False, ["HOST"]) == "<unknown>:<unknown> (holes: HOST)"


def test_what_several_programs_are_each_given_is_taken_for_a_librarys(tmp_path):
    fixture = """
        --- compose.yaml
        services:
          web: {build: web, environment: {SSO_ID: web, SSO_REALM: staff, OLD_NAME: x}}
          admin: {image: shop/admin, environment: {SSO_ID: admin}}
        --- web/main.py
        print("hello")
        """
    assert levels(tmp_path, fixture) == {"OLD_NAME": "warning"}


def test_a_script_requires_its_variables_only_where_it_is_started(tmp_path):
    fixture = """
        --- compose.yaml
        services:
          web: {build: web, command: ./start.sh, volumes: ["./restore.sh:/restore.sh"]}
        --- web/start.sh
        echo_to "${TARGET:?}"
        --- restore.sh
        restore "${CONFIRMED:?}"
        """
    assert set(levels(tmp_path, fixture)) == {"TARGET"}


@pytest.mark.parametrize(
    ("source", "more", "expected"),
    [
        ("build: web", "", {"OLD_NAME": "warning"}),
        ("image: acme/web", "", {"OLD_NAME": "note"}),
        ("build: web", "--- tests/test_web.py\nNEEDED = ['OLD_NAME']\n", {}),
        ("build: web", "--- pages/home.njk\n{{ OLD_NAME }}\n", {}),
        ("image: acme/web", "--- web/auth.py\nimport acme_auth\n", {}),
        ("image: acme/web", "--- web/auth.py\nimport requests\n", {"OLD_NAME": "note"}),
    ],
)
def test_a_variable_is_unread_only_if_nothing_else_may_read_it(tmp_path, source, more, expected):
    fixture = f"--- compose.yaml\nservices:\n  web: {{{source}, environment: {{OLD_NAME: x}}}}\n"
    fixture += "--- web/requirements.txt\nrequests\n--- web/main.py\nprint('hello')\n"
    assert levels(tmp_path, fixture + more) == expected


def test_what_guessed_code_needs_is_a_note_unless_another_environment_sets_it(tmp_path):
    fixture = files(
        dev__web=workload("web", "acme/web", env=[{"name": "TOKEN", "value": "x"}]),
        prod__web=workload("web", "acme/web"),
    )
    fixture += '--- kg.toml\n[environments]\nprod = {kubernetes = "prod"}\ndev = {kubernetes = "dev"}\n'
    fixture += "--- web/main.py\nimport os\nprint(os.environ['TOKEN'], os.environ['RARE'])\n"
    fixture += "--- web/requirements.txt\nrequests\n"
    assert levels(tmp_path, fixture) == {"TOKEN": "warning", "RARE": "note"}
