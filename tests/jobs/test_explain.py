import pytest

from query.explain.frames import frames_in
from tests.support.commands import run

TRACES = {
    "python": (
        'Traceback (most recent call last):\n  File "/app/payments/api.py", line 18, in create_charge\n'
        '  File "/usr/lib/python3.12/site-packages/payments/charging.py", line 29, in '
        "charge_with_fallback\nValueError",
        ["charge_with_fallback", "create_charge"],
    ),
    "node": (
        "Error: x\n    at readOrder (/app/dist/orders.js:3:11)\n    at async checkout "
        "(/app/dist/routes.js:90:19)\n"
        "    at next (/app/node_modules/express/lib/routes.js:1:1)",
        ["readOrder", "checkout"],
    ),
    "go": ("panic: x\nmain.(*Server).PlaceOrder(0x1)\n\t/src/server.go:38 +0x1d", ["Server.PlaceOrder"]),
}


@pytest.mark.parametrize(("trace", "wanted"), TRACES.values(), ids=TRACES)
def test_container_paths_lead_to_the_source(shop, trace, wanted):
    found = shop.explain(trace)
    assert (found.read_as, [place.name for place in found.places]) == ("stack trace", wanted)


def test_java_and_dotnet_traces(ingested):
    workspace = ingested("""
        --- src/com/shop/Cart.java
        package com.shop;
        class Cart { void add() {} }
        --- src/com/other/Cart.java
        package com.other;
        class Cart { void add() {} }
        --- Pay/Card.cs
        class Card { void Charge() {} }
    """)
    (java,) = workspace.explain("boom\n\tat com.shop.Cart.add(Cart.java:2)").places
    (dotnet,) = workspace.explain("boom\n   at Pay.Card.Charge() in C:\\src\\Pay\\Card.cs:line 1").places
    assert (java.path, dotnet.name) == ("src/com/shop/Cart.java", "Card.Charge")


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("2026-01-01 WARNING payment for order 17 was queued for retry: timeout", "charge_with_fallback"),
        ("Adyen did not answer within 2.0 seconds", "AdyenProvider.charge"),
        ("payments answered with status 502", "PaymentsClient.RequestCharge"),
        ("orders answered with status 500", "readOrder"),
    ],
)
def test_a_logged_line_leads_to_its_format_string(shop, message, wanted):
    found = shop.explain(message)
    assert (found.read_as, found.places[0].name) == ("message", wanted)


def test_one_answer_shows_why_payment_fails_for_some_in_production(shop):
    found = shop.explain("Why does payment fail for some users in production only?", environment="prod")
    (flag,) = found.flags
    assert next(one for one in flag.gated if one.name == "charge_with_fallback").runs == {
        "prod": "for 10% of users",
        "staging": "always",
    }
    assert ("PAYMENT_PROVIDER", "adyen", "stripe") in [
        (one.name, one.here, one.there) for one in found.differences
    ]
    assert {"shop-payment-retries", "shop-audit-db"} <= {use.name for use in found.touches}
    assert "storefront" in found.dependents


def test_a_route_and_a_service(shop):
    assert "charge_order" in [call.name for call in shop.explain("POST /charges").calls]
    assert "sent_notifications" in [use.name for use in shop.explain("notifications").touches]


def test_an_unknown_name_is_not_answered_with_a_guess(shop):
    result = run("explain", "charge_ordr", "-w", shop.name)
    assert result.exit_code != 0
    assert "charge_order" in result.stderr


def test_what_the_notification_service_depends_on(shop):
    found = shop.deps("notifications", environment="prod").dependencies
    assert sorted(edge.target.kind for edge in found) == ["cache", "database", "email", "stream", "topic"]


def test_a_variable_that_is_used_as_a_switch_is_listed_with_the_flags(ingested):
    workspace = ingested("""
        --- compose.yaml
        services: {web: {build: ., environment: {FAST: "true"}}}
        --- Dockerfile
        FROM python
        COPY . .
        --- app.py
        import os
        def cache(): ...
        if os.getenv("FAST") == "true":
            cache()
    """)
    (switch,) = workspace.flags().flags
    assert (switch.name, switch.kind, list(switch.gated[0].runs.values())) == ("FAST", "variable", ["always"])


def test_a_route_runs_where_its_handler_does(shop):
    found = shop.explain("POST /charges", environment="prod")
    assert found.services == ["payments"] and "orders" in found.dependents


@pytest.mark.parametrize(
    "trace",
    [
        "Outer\n at a.A.b(A.java:3)\n at a.A.a(A.java:4)\nCaused by: Inner\n at a.A.d(A.java:1)\n"
        " at a.A.c(A.java:2)\n ... 2 more",
        'Traceback (most recent call last):\n File "a.py", line 2\n File "a.py", line 1\nInner\n'
        'Traceback (most recent call last):\n File "a.py", line 4\n File "a.py", line 3\nOuter',
        "goroutine 7 [running]:\n\t/a.go:1\n\t/a.go:2\n\t/a.go:3\n\t/a.go:4\n"
        "goroutine 1 [IO wait]:\n\t/a.go:9",
    ],
)
def test_frames_run_from_the_first_cause_outwards(trace):
    assert [frame.line for frame in frames_in(trace)] == [1, 2, 3, 4]


def test_the_frames_choose_the_service_and_the_way_in(ingested):
    def service(name):
        return f"""
        --- {name}/views.py
        from flask import Flask
        from common.db import query
        from {name}.helpers import load
        app = Flask(__name__)
        @app.get("/{name}")
        def show_{name}():
            return load()
        @app.get("/{name}/raw")
        def raw():
            return query()
        --- {name}/helpers.py
        from common.db import query
        def load():
            return query()
        """

    workspace = ingested(
        """
        --- compose.yaml
        services:
          ads: {build: ., command: python -m ads.views, environment: {DB: a}}
          cart: {build: ., command: python -m cart.views, environment: {DB: c}}
        --- Dockerfile
        FROM python
        COPY . .
        --- common/db.py
        import os
        def query():
            return os.environ["DB"]
        """
        + service("ads")
        + service("cart")
    )
    found = workspace.explain(
        "Traceback (most recent call last):\n"
        ' File "/lib/python3.12/site-packages/flask/views.py", line 9, in raw\n'
        ' File "/app/views.py", line 7, in show_cart\n File "/app/helpers.py", line 3, in load\n'
        ' File "/app/common/db.py", line 3, in query'
    )
    assert [place.path for place in found.places] == ["common/db.py", "cart/helpers.py", "cart/views.py"]
    assert [[place.name for place in way] for way in found.ways_in] == [
        ["GET /cart", "show_cart", "load", "query"]
    ]
    assert (found.services, [setting.value for setting in found.settings]) == (["cart"], ["c"])
