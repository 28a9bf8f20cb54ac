"""Each kind of break on examples/shop, with a harmless twin."""

import shutil

import pytest

from tests.support.diffs import Repository, told
from tests.support.fixtures import SHOP

PAYMENTS, ORDERS = "services/payments/payments", "services/orders"
MIGRATION = "--- services/payments/migrations/003_change.sql\n"
POLICY = """--- deploy/production/policy.yaml
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: payments}
spec:
  podSelector: {matchLabels: {app: payments}}
  ingress:
    - from:
        - podSelector: {matchLabels: {app: %s}}
"""
PROD_PAYMENTS, PROD_ORDERS = "deploy/production/payments.yaml", "deploy/production/orders.yaml"
PROTO = "protos/payments.proto"
# The shop has no RPC of its own.
RPCS = f"""--- {PROTO}
syntax = "proto3";
message Charge {{}}
service Payments {{
  rpc Refund(Charge) returns (Charge);
  rpc Void(Charge) returns (Charge);
}}
--- services/notifications/notifications/refunds.py
import payments_pb2_grpc

def refund(channel, charge):
    payments_pb2_grpc.PaymentsStub(channel).Refund(charge)
"""
NEW_READ = (f"{PAYMENTS}/api.py", "router = ", 'REGION = os.environ["TAX_REGION"]\nrouter = ')

# For each kind: the edits that break, what they break, and edits that are alike and harmless.
KINDS = {
    "symbol": (
        [(f"{PAYMENTS}/audit.py", "def attempts_for", "def history_of")],
        {"error symbol renamed attempts_for": ["api.py:7", "api.py:23"]},
        [(f"{PAYMENTS}/{file}.py", "attempts_for", "history_of") for file in ("audit", "api")],
    ),
    "field": (
        [(f"{ORDERS}/server.go", '\tStatus        string `json:"status"`\n')],
        {
            "error field removed Order.Status": ["server.go:37", "server.go:42", "store.go:32"],
            "error payload removed status in the messages of shop-order-events": ["main.py:19"],
            "error payload removed status in the response of POST /orders": ["routes.ts:8"],
        },
        [(f"{ORDERS}/store.go", "\tdb *sql.DB", "\tdb *sql.DB\n\tname string")],
    ),
    "required field": (
        [
            (
                f"{PAYMENTS}/models.py",
                "    payment_method: str\n",
                "    payment_method: str\n    currency: str\n",
            )
        ],
        {
            "error parameter changed Charge": ["test_charging.py:9"],
            "error payload added currency in the request of POST /charges": ["payments.go:26"],
        },
        [
            (
                f"{PAYMENTS}/models.py",
                "    payment_method: str\n",
                '    payment_method: str\n    currency: str = "EUR"\n',
            )
        ],
    ),
    "parameter": (
        [(f"{PAYMENTS}/audit.py", "status: str)", "status: str, note: str)")],
        {"error parameter changed record_attempt": ["charging.py:23", "worker.py:20"]},
        [(f"{PAYMENTS}/audit.py", "status: str)", 'status: str, note: str = "")')],
    ),
    "route": (
        [(f"{ORDERS}/main.go", '\tmux.HandleFunc("GET /orders/{id}", server.GetOrder)\n')],
        {"error route removed GET /orders/{id}": ["orders.ts:26"]},
        [(f"{PAYMENTS}/api.py", '@router.get("/{order_id}")\n')],
    ),
    "field of a request": (
        [(f"{ORDERS}/payments.go", '"amount_cents":', '"amount":')],
        {
            "error payload renamed amount_cents in the request of POST /charges": [
                "payments.go:26",
                "audit.py:17",
                "providers.py:30",
                "providers.py:51",
                "invoices.py:6?",
            ]
        },
        [(f"{ORDERS}/payments.go", '"order_id":', '"note": "", "order_id":')],
    ),
    "field of a response": (
        [(f"{PAYMENTS}/api.py", '{"status":', '{"outcome":')],
        {"error payload renamed status in the response of POST /charges": ["payments.go:36"]},
        [(f"{PAYMENTS}/api.py", '{"status":', '{"Status":')],
    ),
    "field of a message": (
        [
            (
                f"{ORDERS}/events.go",
                "json.Marshal(order)",
                'json.Marshal(map[string]any{"id": 1, "status": 2, "email": 3})',
            )
        ],
        {"error payload removed customerId in the messages of shop-order-events": ["main.py:21"]},
        [
            (
                f"{ORDERS}/events.go",
                "json.Marshal(order)",
                'json.Marshal(map[string]any{"id": 1, "status": 2, "email": 3, "customerId": 4})',
            )
        ],
    ),
    "RPC": (
        [(PROTO, "  rpc Refund(Charge) returns (Charge);\n")],
        {"error rpc removed Payments/Refund": ["refunds.py:4"]},
        [(PROTO, "  rpc Void(Charge) returns (Charge);\n")],
    ),
    "topic": (
        [(f"{PAYMENTS}/worker.py",)],
        {"error topic removed shop-payment-retries": ["retries.py:16"]},
        [(f"{PAYMENTS}/worker.py", "WaitTimeSeconds=20", "WaitTimeSeconds=10")],
    ),
    "table": (
        [f"{MIGRATION}DROP TABLE payment_audit;\n"],
        {"error table removed payment_audit": ["audit.py:16", "audit.py:24"]},
        [f"{MIGRATION}CREATE TABLE drafts (id int);\nDROP TABLE drafts;\n"],
    ),
    "column": (
        [f"{MIGRATION}ALTER TABLE payment_audit DROP COLUMN amount_cents;\n"],
        {"error column removed payment_audit.amount_cents": ["audit.py:16"]},
        [f"{MIGRATION}ALTER TABLE payment_audit DROP COLUMN id;\n"],
    ),
    "required column": (
        [f"{MIGRATION}ALTER TABLE payment_audit ADD COLUMN currency text NOT NULL;\n"],
        {"error column added payment_audit.currency": ["audit.py:15"]},
        [f"{MIGRATION}ALTER TABLE payment_audit ADD COLUMN currency text NOT NULL DEFAULT 'EUR';\n"],
    ),
    "flag": (
        [("deploy/production/flagd.yaml", "new-payment-flow", "payment-flow")],
        {"error flag removed new-payment-flow": ["charging.py:19"]},
        [
            (path, "new-payment-flow", "payment-flow")
            for path in (
                "deploy/production/flagd.yaml",
                "deploy/staging/flagd.yaml",
                f"{PAYMENTS}/charging.py",
            )
        ],
    ),
    "variable that is no longer set": (
        [(PROD_PAYMENTS, "  AUDIT_DATABASE_URL:", "  DATABASE_URL:")],
        {"error variable removed AUDIT_DATABASE_URL": ["audit.py:9"]},
        [(PROD_PAYMENTS, '  PAYMENT_TIMEOUT_SECONDS: "2"\n')],
    ),
    "variable that new code needs": (
        [NEW_READ],
        {"error variable added TAX_REGION": ["api.py:13"]},
        [
            NEW_READ,
            *(
                (f"deploy/{name}/payments.yaml", "\ndata:\n", "\ndata:\n  TAX_REGION: eu\n")
                for name in ("production", "staging")
            ),
        ],
    ),
    "service": (
        [
            (
                PROD_PAYMENTS,
                "kind: Service\nmetadata:\n  name: payments",
                "kind: Service\nmetadata:\n  name: billing",
            )
        ],
        {"error service changed payments": ["orders.yaml:6", "main.go:27"]},
        [
            (
                PROD_PAYMENTS,
                "kind: Deployment\nmetadata:\n  name: payments",
                "kind: Deployment\nmetadata:\n  name: billing",
            )
        ],
    ),
    "port": (
        [(PROD_PAYMENTS, "- port: 8000", "- {port: 80, targetPort: 8000}")],
        {"error port changed payments:8000": ["orders.yaml:6"]},
        [
            (PROD_PAYMENTS, "- port: 8000", "- {port: 80, targetPort: 8000}"),
            (PROD_ORDERS, "payments:8000", "payments:80"),
        ],
    ),
    "secret": (
        [(PROD_PAYMENTS, "metadata:\n  name: payment-providers", "metadata:\n  name: providers")],
        {"error secret removed Secret/payment-providers": ["payments.yaml:39", "payments.yaml:70"]},
        [(PROD_PAYMENTS, "payment-providers", "providers")],
    ),
    "dependency": (
        [POLICY % "storefront"],
        {"error dependency added payments": ["policy.yaml:1", "main.go:27"]},
        [POLICY % "orders"],
    ),
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = Repository(shutil.copytree(SHOP, tmp_path_factory.mktemp("diff") / "shop"), RPCS)
    yield repository
    repository.close()


@pytest.mark.parametrize("kind", KINDS)
def test_a_break_is_told_with_its_lines_and_its_twin_is_harmless(repository, kind):
    edits, breaks, twin = KINDS[kind]
    assert told(repository.diff(*edits)) == breaks
    harmless = repository.diff(*twin)
    assert harmless.files
    assert told(harmless) == {}


def test_a_change_that_mends_both_sides_gives_the_order_of_deployment(repository):
    added = (f"{PAYMENTS}/api.py", '@router.post("")\n', '@router.post("")\n@router.post("/card")\n')
    diff = repository.diff(added, (f"{ORDERS}/payments.go", '"/charges"', '"/charges/card"'))
    assert diff.breaks == []
    assert [(one.first, one.then, one.is_circular) for one in diff.order] == [("payments", "orders", False)]

    renamed = repository.diff(
        *((path, '"/charges"', '"/debits"') for path in (f"{PAYMENTS}/api.py", f"{ORDERS}/payments.go"))
    )
    assert renamed.breaks == []
    assert [one.is_circular for one in renamed.order] == [True, True]


def test_each_environment_has_its_changes_with_the_code_that_they_reach(repository):
    diff = repository.diff(
        (PROD_PAYMENTS, 'SECONDS: "2"', 'SECONDS: "5"'),
        (PROD_ORDERS, "orders:1.4.0", "orders:1.5.0"),
        (PROD_ORDERS, "replicas: 3", "replicas: 4"),
        (PROD_PAYMENTS, "STRIPE_API_KEY: replace-me", "STRIPE_API_KEY: sk_live_4eC39HqLyjWDarjtT1zdp7dc"),
    )
    assert [(c.environment, c.kind, c.service, c.name, c.before, c.after) for c in diff.changes] == [
        (
            "prod",
            "image",
            "orders",
            "image",
            "registry.shop.example/orders:1.4.0",
            "registry.shop.example/orders:1.5.0",
        ),
        ("prod", "value", "payment-worker", "PAYMENT_TIMEOUT_SECONDS", "2", "5"),
        ("prod", "value", "payments", "PAYMENT_TIMEOUT_SECONDS", "2", "5"),
        ("prod", "scale", "orders", "replicas", "3", "4"),
    ]
    assert {user.path for user in diff.changes[2].code} == {f"{PAYMENTS}/providers.py"}
    assert [test.path for test in diff.tests] == ["services/payments/tests/test_charging.py"]
    assert "sk_live" not in repr(diff)
