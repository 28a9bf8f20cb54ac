"""Settings that are taken through secrets and parameters, and values with named holes."""

import json

import pytest

from graph_model.deployment import (
    Deployment,
    Endpoint,
    Environment,
    PathRule,
    Reference,
    Service,
    Setting,
    StoredValue,
)
from graph_model.holes import hole, unnamed
from graph_model.place import Place
from graph_model.settings import Settings
from ingest.cache import Cache
from ingest.link.join import Workspace
from ingest.link.linker import Linker
from ingest.link.mentions import Unread
from ingest.link.sources import Facts
from tests.support.build import named_edges
from tests.support.trees import tree_of

HERE = Place("repo/deploy.yaml", 1)


def secret(name, key, line=2):
    return Reference("kubernetes", f"shop/{name}", key, Place(HERE.file, line))


def managed(name, key="", line=3, store="aws-secrets-manager"):
    return Reference(store, name, key, Place(HERE.file, line))


def taken(name, *references, value=None):
    return Setting(name, value, HERE, "secret", secret=True, references=list(references))


def with_holes(name, pattern):
    return Setting(name, unnamed(pattern), HERE, "env", pattern=pattern)


def service(name, *settings, kind="workload", **fields):
    return Service(name, name, kind, HERE, settings=list(settings), **fields)


def linked(*services, **facts):
    environment = Environment("prod", [], Deployment(list(services), **facts))
    workspace = Workspace(tree_of("--- deploy.yaml\n"), Settings(), [environment], [], {}, [], Unread())
    return Linker().update(workspace, Facts({}, {}, {}), Cache(None), lambda: None).graph


def stores(graph):
    return {
        (node.properties["name"], node.properties["kind"], node.properties.get("technology"))
        for node in graph.nodes.values()
        if node.label == "Service" and node.properties["kind"] != "workload"
    }


def test_a_variable_leads_through_two_secrets_to_the_database_with_each_hop_as_evidence():
    graph = linked(
        service("api", taken("DATABASE_URL", secret("api", "url"), managed("prod/db"))),
        service("orders", kind="database"),
        stored=[StoredValue(managed("prod/db", line=4), "postgresql://<unknown>", ["orders"])],
    )
    assert named_edges(graph, "DEPENDS_ON") == {("api", "orders")}
    edge = graph.edges["svc:prod:api", "DEPENDS_ON", "svc:prod:orders", ""]
    steps = [
        (step["step"], step["via"], step["line"]) for step in map(json.loads, edge.properties["evidence"])
    ]
    assert edge.properties["confidence"] == "exact"
    assert steps == [
        ("set", "DATABASE_URL", 1),
        ("reference", "shop/api#url", 2),
        ("reference", "prod/db", 3),
        ("stored", "prod/db", 4),
    ]


@pytest.mark.parametrize(
    ("reference", "target"),
    [
        (managed("arn:aws:secretsmanager:eu-west-1:1:secret:prod/db-AbC12d", "host"), "db.acme.cloud"),
        (managed("prod/db", "host", store="unknown"), "db.acme.cloud"),
        (managed("prod/db", "host", store="aws-ssm"), "prod/db"),
        (managed("prod/db", "reader_host"), "prod/db"),
    ],
)
def test_only_the_same_store_name_and_key_join(reference, target):
    stored = [StoredValue(managed("prod/db", "host"), "db.acme.cloud", secret=False)]
    graph = linked(service("api", taken("DB_HOST", reference)), stored=stored)
    assert named_edges(graph, "DEPENDS_ON") == {("api", target)}


def test_a_secret_made_from_another_is_followed_and_a_cycle_ends():
    graph = linked(
        service("api", taken("DATABASE_URL", managed("copy"))),
        service("orders", kind="database"),
        service("copy", kind="secret", identifiers=["copy"]),
        service("original", kind="secret", identifiers=["original"]),
        stored=[
            StoredValue(managed("copy"), None, ["original"]),
            StoredValue(managed("original"), None, ["orders", "copy"]),
        ],
    )
    assert ("api", "orders") in named_edges(graph, "DEPENDS_ON")
    assert {name for name, kind, _ in stores(graph) if kind == "database"} == {"orders"}


def test_a_password_that_a_database_made_is_no_way_to_it_but_a_buckets_name_is():
    graph = linked(
        service("api", taken("ADMIN_PASSWORD", managed("a")), taken("BUCKET_NAME", managed("b"))),
        service("orders", kind="database"),
        service("files", kind="bucket"),
        stored=[StoredValue(managed("a"), None, ["orders"]), StoredValue(managed("b"), None, ["files"])],
    )
    assert named_edges(graph, "DEPENDS_ON") == {("api", "files")}


@pytest.mark.parametrize(
    ("name", "value", "store"),
    [
        ("DATABASE_URL", None, ("database", None)),
        ("DATABASE_URL", "postgresql://<unknown>", ("database", "postgres")),
        ("STORE", "jdbc:mysql://<unknown>", ("database", "mysql")),
        ("SPRING_DATASOURCE_URL", None, ("database", None)),
        ("ConnectionStrings__Orders", None, ("database", None)),
        ("PGHOST", None, ("database", "postgres")),
        ("DB_READ_HOST", None, ("database", None)),
        ("REDIS_URL", "REDACTED", ("cache", "redis")),
        ("CELERY_BROKER_URL", "rediss://<unknown>", ("cache", "redis")),
        ("AMQP_URL", None, ("broker", "rabbitmq")),
        ("KAFKA_BOOTSTRAP_SERVERS", None, ("broker", "kafka")),
        *(
            (name, None, None)
            for name in ("DB_PASSWORD", "DB_USER", "DB_PORT", "REDIS_API_KEY", "SENTRY_DSN", "SLACK_URL")
        ),
        ("REDIS_EXPORTER_URL", None, None),
        ("PACT_BROKER_URL", None, None),
        ("DATABASE_URL", "postgres://localhost", None),
    ],
)
def test_where_the_trail_ends_the_name_or_the_scheme_says_what_is_there(name, value, store):
    graph = linked(service("api", taken(name, secret("backing", name), value=value)))
    assert stores(graph) == ({("backing", *store)} if store else set())


@pytest.mark.parametrize(
    ("name", "key", "resource"),
    [
        ("S3_BUCKET_NAME", "bucket_name", ("bucket", "s3")),
        ("AUDIT_QUEUE", "sqs_queue_url", ("queue", "sqs")),
        ("SQS_TOPICS_EVENTS_ARN", "topic_arn", ("topic", None)),
        ("JOBS_QUEUE", "queue", None),
        ("KAFKA_TOPIC", "topic", None),
        ("INFLUXDB_BUCKET", "bucket", None),
        ("BUCKET_REGION", "bucket_region", None),
        ("SQS_QUEUE_KEY", "sqs_queue_key", None),
    ],
)
def test_a_secrets_key_shows_a_bucket_a_queue_or_a_topic(name, key, resource):
    graph = linked(service("api", taken(name, secret("output", key))))
    assert stores(graph) == ({("output", *resource)} if resource else set())


def test_a_queues_name_and_url_are_one_queue_and_a_known_bucket_is_not_doubled():
    keys = ("DATABASE_URL", "SQS_QUEUE_NAME", "SQS_QUEUE_URL")
    bucket = taken("S3_BUCKET", secret("all", "S3_BUCKET"), value="uploads")
    graph = linked(service("api", bucket, *(taken(key, secret("all", key)) for key in keys)))
    assert named_edges(graph, "DEPENDS_ON") == {("api", "all"), ("api", "all-queue"), ("api", "uploads")}


def test_two_secrets_from_one_entry_are_one_store():
    def url(name):
        fields = [managed("shop/orders-db", key) for key in ("username", "password", "host")]
        return taken("DATABASE_URL", secret(name, "DATABASE_URL"), *fields, value="postgres://<unknown>")

    graph = linked(service("api", url("api-db")), service("report", url("report-db")))
    assert named_edges(graph, "DEPENDS_ON") == {("api", "shop/orders-db"), ("report", "shop/orders-db")}


def test_one_secret_gives_a_store_for_each_kind_and_purpose():
    keys = ("DATABASE_URL", "DB_REPLICA_HOST", "AUDIT_DB_URL", "REDIS_URL")
    graph = linked(
        service("api", *(taken(key, secret("all", key)) for key in keys)),
        service("job", taken("JOBS_URL", secret("all", "REDIS_URL"))),
    )
    assert named_edges(graph, "DEPENDS_ON") == {
        ("api", "all-database"),
        ("api", "all-audit-database"),
        ("api", "all-cache"),
        ("job", "all-cache"),
    }


def test_texts_with_the_same_named_holes_are_the_same():
    domain = hole("BASE_DOMAIN")
    graph = linked(
        service(
            "web",
            with_holes("API_URL", f"https://api.{domain}/v1"),
            with_holes("FILES_BUCKET", f"files-{hole('ACCOUNT')}"),
        ),
        service(
            "other",
            with_holes("API_URL", f"https://api.{hole('OTHER_DOMAIN')}/v1"),
            with_holes("FILES_BUCKET", f"files-{hole('')}"),
        ),
        service("api"),
        service("edge", kind="gateway"),
        service("files", kind="bucket", identifiers=[f"files-{hole('ACCOUNT')}"]),
        endpoints=[
            Endpoint([f"api.{domain}"], ["edge"], HERE, rules=[PathRule("/", "prefix", ["api"], HERE)])
        ],
    )
    assert named_edges(graph, "DEPENDS_ON") == {("web", "api"), ("web", "files")}


@pytest.mark.parametrize(
    ("name", "key", "target"),
    [
        ("shared", "DATABASE_URL", "main"),
        ("orders-app", "uri", "orders"),
        ("shared", "AUDIT_DB_URL", "shared"),
        ("shared", "MONGO_URL", "shared"),
        ("ordersheet", "uri", "ordersheet"),
    ],
)
def test_a_secret_that_goes_with_a_store_of_the_cluster_leads_to_it(name, key, target):
    postgres = {"kind": "database", "technology": "postgres", "namespace": "shop"}
    graph = linked(
        service("api", taken("DATABASE_URL", secret(name, key))),
        service("main", taken("POSTGRES_PASSWORD", secret("shared", "password")), **postgres),
        service("orders", **postgres),
    )
    assert named_edges(graph, "DEPENDS_ON") == {("api", target)}
