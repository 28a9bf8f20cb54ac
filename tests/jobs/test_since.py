"""`kg explain --since`, with no database."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from cypher.progress import silent
from graph_model.errors import KgError
from ingest.cache import Cache
from ingest.history.moments import baselines, parse_time
from ingest.state import State
from kg.api.comparing import Inputs
from kg.api.incidents import what_changed
from kg.render.explain import render_changes
from kg.render.terminal import captured
from query.explain.failure import Failure
from query.walk import Node
from tests.support.fixtures import SHOP
from tests.support.repositories import commit, git
from tests.support.trees import write

NOW = datetime(2026, 12, 10, 12, tzinfo=UTC)
PAYMENTS = "services/payments/payments"
# Each is one commit, whose subject is its key.
HISTORY = {
    "line": (f"{PAYMENTS}/charging.py", "select_provider().charge(charge)", "select_provider().charge(None)"),
    "frame": (f"{PAYMENTS}/charging.py", "    record_attempt(charge, status)\n", ""),
    "callee": (f"{PAYMENTS}/providers.py", "v71", "v72"),
    "value": ("deploy/production/payments.yaml", 'SECONDS: "2"', 'SECONDS: "1"'),
    "secret": (
        "deploy/production/payments.yaml",
        "ADYEN_API_KEY: replace-me",
        "ADYEN_API_KEY: hunter2hunter2",
    ),
    "flag": ("deploy/production/flagd.yaml", '["on", 10], ["off", 90]', '["on", 50], ["off", 50]'),
    "image": (
        "deploy/production/payments.yaml",
        "payments:1.4.0\n          env:",
        "payments:1.5.0\n          env:",
    ),
    "worker": ("deploy/production/payments.yaml", "payments:1.4.0", "payments:1.5.0"),
    "caller": ("services/orders/payments.go", "order.AmountCents,", "order.AmountCents * 100,"),
    "build": ("services/payments/pyproject.toml", '"httpx', '"h2", "httpx'),
    "other route": (f"{PAYMENTS}/audit.py", "ORDER BY created_at", "ORDER BY 1"),
    "other handler": ("services/orders/server.go", "http.NotFound(w, r)", 'http.Error(w, "gone", 410)'),
    "other service": ("deploy/production/notifications.yaml", "notifications:1.4.0", "notifications:1.5.0"),
    "staging": ("deploy/staging/payments.yaml", 'SECONDS: "10"', 'SECONDS: "1"'),
    "comment": (f"{PAYMENTS}/api.py", '    return {"status"', '    # The outcome.\n    return {"status"'),
}


def edit(root, path, old, new):
    text = (root / path).read_text()
    assert old in text
    (root / path).write_text(text.replace(old, new, 1))


def node(id):
    return Node(id, "", "", *[None] * 9)


def failure(frames, service="svc:prod:default/payments", environment="prod"):
    starts = list(map(node, frames))
    return Failure(starts, starts[-1:], frames, [node(service)], environment, True)


@pytest.fixture(scope="module")
def state():
    yield (shared := State())
    for worker in shared.idle_workers:
        worker.end()


def since(state, written, failing, *roots):
    inputs = Inputs({root.name: root for root in roots}, None, Cache(None))
    return what_changed(inputs, written, failing, state, silent, 0)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    root = shutil.copytree(SHOP, tmp_path_factory.mktemp("since") / "shop")
    git(root, "tag", "good", commit(root))
    for subject, change in HISTORY.items():
        edit(root, *change)
        git(root, "commit", "--all", "--message", subject)
    edit(root, f"{PAYMENTS}/retries.py", "asdict(charge)))", "charge))")
    return root


def test_changes_are_ranked_by_how_they_reach_a_trace(history, state):
    frames = {
        "charging.py:charge_with_fallback": 29,
        "charging.py:charge_order": 20,
        "api.py:create_charge": 19,
    }
    failing = failure({f"sym:shop:{PAYMENTS}/{name}": line for name, line in frames.items()})
    answer, unseen = since(state, "good", failing, history)
    told = [(one.reach, one.name, [commit.subject for commit in one.commits]) for one in answer.changes]
    assert told == [
        ("line", "charge_with_fallback", ["line"]),
        ("frame", "charge_order", ["frame"]),
        ("called", "AdyenProvider.charge", ["callee"]),
        ("read", "new-payment-flow", ["flag"]),
        ("read", "PAYMENT_TIMEOUT_SECONDS", ["value"]),
        ("read", "ADYEN_API_KEY", ["secret"]),
        ("called", "enqueue_retry", []),  # It is called after the failing line.
        ("dependent", "PaymentsClient.RequestCharge", ["caller"]),
        ("service", "image", ["image"]),
        ("service", "services/payments/pyproject.toml", ["build"]),
    ]
    by_name = {one.name: one for one in answer.changes}
    value, removal = by_name["PAYMENT_TIMEOUT_SECONDS"], by_name["charge_order"]
    assert (value.services, value.before, value.after, value.line) == (["payments"], "2", "1", 7)
    assert value.reason.endswith("which reads PAYMENT_TIMEOUT_SECONDS.")
    assert (removal.before, removal.after) == ("record_attempt(charge, status)", None)
    assert (by_name["image"].line, by_name["new-payment-flow"].line) == (33, 14)
    assert [one.name for one in answer.changes if one.uncommitted] == ["enqueue_retry"]
    assert by_name["PaymentsClient.RequestCharge"].teams == ["@shop/orders"]
    assert (answer.unrelated, answer.other_environments, unseen) == (
        {"code": 2, "image": 2},
        2,
        [],
    )
    assert "hunter2" not in repr(answer)
    with captured() as lines:
        render_changes(answer)
    assert "  5. value  PAYMENT_TIMEOUT_SECONDS of payments  deploy/production/payments.yaml:7" in lines
    assert lines[-1] == (
        "  Not listed: 4 changes with no known way to it (code 2, image 2), and 2 in other environments."
    )


def test_a_dependency_is_followed_through_its_route(history, state):
    failing = failure({"sym:shop:services/orders/server.go:Server.PlaceOrder": 38}, "svc:prod:default/orders")
    reached = {
        (one.name, next(iter(one.services), None)): one.reach
        for one in since(state, "good", failing, history)[0].changes
    }
    assert reached["PaymentsClient.RequestCharge", None] == "called"
    assert reached["PAYMENT_TIMEOUT_SECONDS", "payments"] == reached["image", "payments"] == "dependency"
    assert (
        not {("Server.GetOrder", None), ("attempts_for", None), ("image", "payment-worker")} & reached.keys()
    )


def test_an_image_is_traced_to_each_line_that_it_is_made_from(tmp_path, state):
    root = write(
        tmp_path / "repo",
        """
        --- prod/kustomization.yaml
        resources: [../base]
        images:
        - name: web
          newName: old.example/web
          newTag: v1
        --- staging/kustomization.yaml
        resources: [../base]
        images:
        - name: web
          newTag: v1
        --- base/kustomization.yaml
        resources: [web.yaml]
        --- base/web.yaml
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {template: {spec: {containers: [{name: web, image: web}]}}}
        """,
    )
    first = commit(root)
    for folder, old, new in [("prod", "old.", "new."), ("prod", "v1", "v2"), ("staging", "v1", "v2")]:
        edit(root, f"{folder}/kustomization.yaml", old, new)
        git(root, "commit", "--all", "--message", f"{folder} {new}")
    (image,) = since(state, first, failure({}, "svc:prod:default/web"), root)[0].changes
    assert (image.after, image.path, image.line) == ("new.example/web:v2", "prod/kustomization.yaml", 5)
    assert {commit.subject for commit in image.commits} == {"prod new.", "prod v2"}


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("2h", NOW - timedelta(hours=2)),
        ("3 days ago", NOW - timedelta(days=3)),
        ("90 minutes", NOW - timedelta(minutes=90)),
        ("2026-12-01", datetime(2026, 12, 1).astimezone()),
        ("2026-12-01 14:30", datetime(2026, 12, 1, 14, 30).astimezone()),
        ("2026-12-01T14:30:05Z", datetime(2026, 12, 1, 14, 30, 5, tzinfo=UTC)),
        ("2026-12-01 14:30:00 +0100", datetime(2026, 12, 1, 13, 30, tzinfo=UTC)),
        ("last tuesdy", None),
        ("12/01/2026", None),
        ("2 months", None),
        ("2M", None),
    ],
)
def test_dates_are_read_strictly(written, wanted):
    assert parse_time(written, NOW) == wanted


def test_each_root_gets_its_commit_or_a_clear_message(tmp_path, monkeypatch):
    def commit_on(day, name):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2026-12-{day:02}T00:00:00Z")
        return commit(write(tmp_path / name, f"--- day.txt\n{day}"))

    app, infra = (
        [commit_on(day, name) for day in days] for name, days in [("app", (2, 4, 6)), ("infra", (3, 5))]
    )
    git(tmp_path / "app", "tag", "v1", app[1])
    git(tmp_path / "app", "tag", "7d")
    git(tmp_path, "clone", "--depth=1", (tmp_path / "app").as_uri(), "shallow")

    def chosen(written, *names):
        roots = {name: tmp_path / name for name in names or ("app", "infra")}
        return [(one.commit, one.is_first) for one in baselines(roots, written, NOW)]

    assert chosen("v1") == [(app[1], False), (infra[0], False)]
    assert chosen("2026-12-05T01:00Z") == [(app[1], False), (infra[1], False)]
    assert chosen("2026-12-02T01:00Z") == [(app[0], False), (infra[0], True)]
    refused = {
        "v2": "no revision of any root", "HEAD@{tuesdy}": "not one revision", "v1..": "not one revision",
        "": "not one revision", "2026-13-01": "is no date", "2027-01-01": "in the future",
        "2020-01-01": "No commit is as old", "7d": "both a date and a revision", "--all": "no revision",
    }  # fmt: skip
    for written, message in refused.items():
        with pytest.raises(KgError, match=message):
            chosen(written)
    for written in ("v1", "2026-12-05"):
        with pytest.raises(KgError, match="fetch --unshallow"):
            chosen(written, "shallow")
