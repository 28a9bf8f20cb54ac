import pytest

from query.impact.spread import HUB
from tests.support.commands import run, run_json
from tests.support.repositories import git
from tests.support.trees import write

PROJECT = """
    --- pay.py
    class Provider:
        def charge(self): ...

    class Card(Provider):
        def charge(self):
            return fee()

    def fee():
        return 1

    def refund():
        return 2
    --- app.py
    import pay

    def checkout(provider: pay.Provider):
        provider.charge()

    def cancel():
        pay.refund()

    def report(thing):
        thing.refund()
    --- test_app.py
    from app import checkout

    def test_checkout():
        checkout(None)
    --- test_other.py
    def test_other(): ...
    --- compose.yaml
    services:
      app:
        build: .
        environment:
          FEE: "1"
          MODE: fast
    --- Dockerfile
    FROM python
    COPY . .
    --- settings.py
    import os

    def mode():
        return os.environ["MODE"]

    def rate():
        return os.environ["FEE"]
"""


def reached(found):
    return {item.name: item.confidence for item in found.affected}


def commit(root):
    git(root, "init")
    git(root, "add", "--all")
    git(root, "commit", "--message", "Change")


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def project(ingested, tmp_path):
    commit(write(tmp_path / "repo", PROJECT))
    return ingested(PROJECT)


def test_it_passes_through_an_overridden_method_to_the_tests(project):
    found = project.impact("fee")
    assert reached(found) == {"Card.charge": "exact", "Provider.charge": "inferred", "checkout": "inferred"}
    assert [link.name for link in found.affected[-1].chain] == [
        "fee",
        "Card.charge",
        "Provider.charge",
        "checkout",
    ]
    assert [(test.path, test.names) for test in found.tests] == [("test_app.py", ["test_checkout"])]
    assert found.complete


def test_an_unresolved_call_makes_it_a_lower_bound(project):
    found = project.impact("refund")
    assert (reached(found), found.complete) == ({"cancel": "exact"}, False)
    assert [call.name for call in found.unresolved] == ["report"]
    assert "lower bound" in run("impact", "refund", "-w", project.name).stdout


def test_a_field_reaches_its_own_users_and_admits_unknown_receivers(ingested):
    workspace = ingested("""
        --- till.py
        class Charge:
            amount: int
            note: str
            refund: int

        def total(charge: Charge): return charge.amount
        def make(): return Charge(amount=1)
        def describe(charge: Charge): return charge.note
        def checkout(charge): return total(charge)
        def report(thing): return thing.note, thing.refund
        def refund(): ...
        """)
    amount, note = workspace.impact("Charge.amount"), workspace.impact("Charge.note")
    assert reached(amount) == {"total": "exact", "make": "exact", "checkout": "exact"} and amount.complete
    assert [call.name for call in note.unresolved] == ["report"] and not note.complete
    assert [call.name for call in workspace.show("Charge.note").possible_callers] == ["report"]
    assert workspace.show("refund").node.kind == "function" and workspace.impact("refund").complete


def test_a_bound_on_depth_is_said(project):
    found = project.impact("fee", depth=1)
    assert (list(reached(found)), found.complete) == (["Card.charge"], False)


@pytest.mark.parametrize("refreshed", [False, True])
def test_a_diff_names_the_edited_symbol_whichever_side_is_stored(project, tmp_path, refreshed):
    edit(tmp_path / "repo/pay.py", "class Provider", "\n" * 20 + "class Provider")
    edit(tmp_path / "repo/pay.py", "return 2", "return 3")
    if refreshed:
        project.refresh()
    assert [item.name for item in project.impact(diff="HEAD").changed] == ["refund"]


@pytest.mark.parametrize("refreshed", [False, True])
@pytest.mark.parametrize(
    "change", [lambda file: file.unlink(), lambda file: edit(file, "def refund", "def repay")]
)
def test_deleted_and_renamed_code_is_judged_from_the_old_side(project, tmp_path, change, refreshed):
    change(tmp_path / "repo/pay.py")
    if refreshed:
        project.refresh()
    assert "cancel" in reached(project.impact(diff="HEAD"))


def test_a_diff_of_a_manifest_reaches_the_readers_of_that_value_alone(project, tmp_path):
    edit(tmp_path / "repo/compose.yaml", "fast", "slow")
    found = run_json("impact", "-w", project.name)
    assert {item["name"] for item in found["affected"]} == {"mode", "app"}


def test_a_file_that_usually_changes_along_is_named(project, tmp_path):
    for number in range(4):
        for name in ("pay.py", "test_other.py"):
            with (tmp_path / "repo" / name).open("a") as file:
                file.write(f"# {number}\n")
        commit(tmp_path / "repo")
    project.refresh()
    assert [one.path for one in project.impact("fee").companions] == ["test_other.py"]


def test_what_lies_past_a_hub_comes_last(ingested):
    users = "".join(f"def user{number}(): hub()\n" for number in range(HUB + 1))
    workspace = ingested(
        f"--- a.py\ndef leaf(): ...\ndef hub(): leaf()\ndef a(): leaf()\ndef b(): a()\ndef c(): b()\n{users}"
    )
    found = workspace.impact("leaf", limit=4)
    assert [(item.name, item.hub) for item in found.affected] == [
        ("a", None),
        ("hub", HUB + 1),
        ("b", None),
        ("c", None),
    ]
    assert found.total == HUB + 5


def test_the_forms_for_a_runner_and_a_pull_request(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run("impact", "fee", "--format", "tests", "-w", project.name).stdout == "repo/test_app.py\n"
    assert (
        run("impact", "fee", "--format", "commands", "-w", project.name).stdout
        == "(cd ./repo && python -m pytest test_app.py::test_checkout)\n"
    )
    assert (
        "| 1 | `Card.charge` | `pay.py:6` | exact |"
        in run("impact", "fee", "--format", "markdown", "-w", project.name).stdout
    )


def test_an_unknown_revision_is_refused(project):
    result = run("impact", "--diff", "--output=x", "-w", project.name)
    assert result.exit_code == 1
    assert "does not know the revision" in result.stderr


@pytest.mark.parametrize(
    ("name", "wanted", "spared"),
    [
        ("charge_directly", "POST /api/checkout", "notify_customer"),
        ("PAYMENT_PROVIDER", "retry_queued_payments", "charge_directly"),
        ("new-payment-flow", "Server.PlaceOrder", "retry_queued_payments"),
        ("POST /charges", "create_charge", "list_attempts"),
        ("Events.OrderPlaced", "follow_order_events", "charge_order"),
        ("payment_audit", "attempts_for", "Store.Find"),
        ("payment_audit.status", "attempts_for", "Store.Find"),
        ("payment_audit.amount_cents", "record_attempt", "attempts_for"),
        ("httpx", "services/payments/payments/providers.py", "Store.Find"),
        ("svc:prod:aws_sqs_queue.payment_retries", "payment-worker", "notifications"),
        ("aws_sqs_queue.payment_retries", "enqueue_retry", "send_push"),
    ],
)
def test_each_kind_of_target(shop, name, wanted, spared):
    found = reached(shop.impact(name))
    assert wanted in found
    assert spared not in found


TWO_ENVIRONMENTS = """
    --- compose.prod.yaml
    services:
      app:
        build: app
        environment:
          LIMIT: "1"
      other:
        build: other
        environment:
          LIMIT: "1"
    --- compose.staging.yaml
    services: {app: {build: app}}
    --- app/Dockerfile
    FROM python
    --- app/requirements.txt
    httpx==0.27.0
    --- app/main.py
    import os
    import httpx
    LIMIT = os.environ["LIMIT"]
    class Client:
        def fetch(self): return httpx.get(LIMIT)
    --- app/test_main.py
    from main import Client
    def test_fetch(): Client().fetch()
    --- app/page.html
    <p>One</p>
    --- other/Dockerfile
    FROM python
    --- other/work.py
    import os
    LIMIT = os.environ["LIMIT"]
    def elsewhere(): return LIMIT
"""


@pytest.fixture
def deployed(ingested, tmp_path):
    commit(write(tmp_path / "repo", TWO_ENVIRONMENTS))
    return ingested(TWO_ENVIRONMENTS)


def test_a_setting_reaches_the_users_of_its_constant_in_its_own_service_and_environment(deployed, tmp_path):
    edit(tmp_path / "repo/compose.prod.yaml", '"1"\n  other', '"2"\n  other')
    found = deployed.impact(diff="HEAD")
    assert "Client.fetch" in reached(found) and "elsewhere" not in reached(found)
    assert [test.path for test in found.tests] == ["app/test_main.py"]
    assert [(service.name, service.environments) for service in found.services] == [("app", ["prod"])]


def test_a_package_and_its_version_reach_the_code_that_imports_it(deployed, tmp_path):
    edit(tmp_path / "repo/app/requirements.txt", "0.27.0", "0.28.0")
    for found in deployed.impact("httpx"), deployed.impact(diff="HEAD"):
        assert reached(found)["Client.fetch"] == "inferred" and "elsewhere" not in reached(found)
        assert [test.path for test in found.tests] == ["app/test_main.py"]


def test_a_template_makes_it_a_lower_bound(deployed, tmp_path):
    edit(tmp_path / "repo/app/page.html", "One", "Two")
    found = deployed.impact(diff="HEAD")
    assert (found.complete, found.notes) == (False, ["kg does not know what uses app/page.html."])


def test_a_root_that_lacks_the_revision_is_named(ingested, tmp_path):
    commit(write(tmp_path / "repo", PROJECT))
    found = ingested(PROJECT, other="--- a.py\ndef f(): ...\n").impact(diff="HEAD")
    assert not found.complete and "other" in found.notes[0]


def test_a_queue_is_known_by_its_plain_name(shop):
    assert [item.kind for item in shop.impact("shop-payment-retries").changed] == ["topic"]


def test_an_import_that_is_pointed_elsewhere_changes_the_code_that_uses_it(project, tmp_path):
    edit(tmp_path / "repo/app.py", "import pay", "import settings as pay\nimport json")
    found = project.impact(diff="HEAD")
    assert {item.name for item in found.changed} == {"app.py", "checkout", "cancel"}
    assert [test.path for test in found.tests] == ["test_app.py"]


def test_a_deleted_manifest_and_unparsed_code_make_it_a_lower_bound(project, tmp_path):
    (tmp_path / "repo/compose.yaml").unlink()
    write(tmp_path / "repo", "--- A.scala\nobject A\n--- NOTES.md\nText\n")
    project.refresh()
    assert sorted(project.impact(diff="HEAD").notes) == [
        "kg does not know what uses A.scala.",
        "kg does not know what uses compose.yaml.",
    ]


def test_a_source_line_is_shown_only_while_its_file_is_as_it_was_ingested(project, tmp_path):
    edit(tmp_path / "repo/app.py", "pay.refund()", 'pay.refund("\x1b[2J ``` <b>")')
    assert [(use.line, use.source) for use in project.impact("refund").users[0].uses] == [(7, None)]
    project.refresh()
    text, markdown = (
        run("impact", "refund", "--format", form, "-w", project.name).stdout for form in ("text", "markdown")
    )
    row = 'app.py:7  cancel  pay.refund("\\x1b[2J ``` <b>")'
    assert row in text and f"\n````text\n{row}\n````\n" in markdown
    (tmp_path / "repo/app.py").unlink()
    assert project.impact("refund").users[0].uses[0].source is None


def test_a_task_and_its_topic_are_one_name(ingested):
    workspace = ingested("""
        --- tasks.py
        from celery import Celery
        app = Celery()
        @app.task(name="send_receipt")
        def send_receipt(): ...
        --- shop.py
        from tasks import app
        def checkout(): app.send_task("send_receipt")
    """)
    assert [user.name for user in workspace.impact("send_receipt").users] == ["checkout"]
    assert run("show", "send_receipt", "-w", workspace.name).exit_code == 0


def test_a_deleted_field_is_answered_with_its_uses_and_not_those_of_its_struct(ingested, tmp_path):
    fixture = """
        --- go.mod
        module shop
        --- order.go
        package shop
        type Order struct {
            ID   int
            Note string
        }
        --- uses.go
        package shop
        func Describe(order Order) string { return order.Note }
        func Identify(order Order) int { return order.ID }
    """
    commit(write(tmp_path / "repo", fixture))
    workspace = ingested(fixture)
    edit(tmp_path / "repo/order.go", "ID   int\n    Note string\n", "ID int\n")
    for _ in "before an ingest", "after it":
        assert [user.name for user in workspace.impact(diff="HEAD").users] == ["Describe"]
        workspace.refresh()
