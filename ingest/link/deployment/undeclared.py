"""Buckets, queues, topics and tables that a value names and that no file of the workspace declares."""

import re
from functools import lru_cache
from typing import NamedTuple, cast

from graph_model.deployment import Service, ServiceKind
from graph_model.secrets import REDACTED
from ingest.link.deployment.addresses import Address
from ingest.link.deployment.backing import Backing
from ingest.link.deployment.names import numbered_words, words

# With the name in the first group, of a host and its path.
_URLS: tuple[tuple[str, ServiceKind, str], ...] = (
    (r"(?:sqs\.[\w-]+|(?:[\w-]+\.)?queue)\.amazonaws\.com/\w+/([\w.-]+)", "queue", "sqs"),
    (r"s3(?:[.-][\w-]+)*\.amazonaws\.com/([\w.-]+)", "bucket", "s3"),
    (r"([\w.-]+)\.s3(?:[.-][\w-]+)*\.amazonaws\.com", "bucket", "s3"),
    (r"storage\.googleapis\.com/(?!storage/|upload/)([\w.-]+)", "bucket", "gcs"),
)
_KINDS: dict[str, ServiceKind] = {
    "bucket": "bucket", "queue": "queue", "dlq": "queue", "topic": "topic", "stream": "stream",
    "table": "database",
}  # fmt: skip
_TECHNOLOGIES = {
    "s3": "s3", "gcs": "gcs", "sqs": "sqs", "sns": "sns", "pubsub": "pubsub", "kinesis": "kinesis",
    "dynamodb": "dynamodb", "dynamo": "dynamodb", "ddb": "dynamodb",
}  # fmt: skip
# Under these words it is a part of some server, a switch or a number.
_OTHER_MEANINGS = {
    "influx", "influxdb", "couchbase", "kafka", "rabbit", "rabbitmq", "amqp", "mqtt", "nats", "redis",
    "celery", "sql", "postgres", "mysql", "athena", "glue", "log", "token", "rate", "histogram", "use",
    "enable", "create",
}  # fmt: skip
_CLOUD_PRODUCTS: dict[ServiceKind, set[str]] = {
    "bucket": {"s3", "gcs"}, "queue": {"sqs"}, "topic": {"sns", "pubsub"},
}  # fmt: skip
_IDENTIFIERS = {"name", "id", "url", "uri", "arn"}
_NAME = re.compile(r"[A-Za-z][\w.-]{2,}")
_PLACEHOLDER = re.compile(
    rf"true|false|none|null|default|todo|x+|{REDACTED}|(your|my|example|change|replace|dummy).*",
    re.IGNORECASE,
)


class Undeclared(NamedTuple):
    kind: ServiceKind
    name: str
    technology: str


def undeclared(address: Address, holder: str, caller: Service) -> Undeclared | None:
    """`holder` is the variable, key or option that holds the address."""
    resource = _spelt_out(address) or (_by_holder(address, holder, caller) if address.kinds else None)
    is_name = resource and _NAME.fullmatch(resource.name) and not _PLACEHOLDER.fullmatch(resource.name)
    return resource if is_name else None


def _spelt_out(address: Address) -> Undeclared | None:
    if address.technology and "secret" not in address.kinds:
        name = address.host.partition("/")[0]
        return Undeclared(cast(ServiceKind, min(address.kinds)), name, address.technology)
    for pattern, kind, technology in _URLS:
        if named := re.match(rf"{pattern}(/|$)", address.host + address.path):
            return Undeclared(kind, named[1], technology)
    return None


def _by_holder(address: Address, holder: str, caller: Service) -> Undeclared | None:
    """A plain queue, topic or table is as often part of a server, so it takes a sign of a cloud."""
    said = [word for word in words(holder) if word not in ("name", "id")]
    kind = _KINDS.get(said[-1]) if said else None
    if kind not in address.kinds or kind is None or not _OTHER_MEANINGS.isdisjoint(said):
        return None
    technology = next((_TECHNOLOGIES[word] for word in said if word in _TECHNOLOGIES), "")
    is_cloud = technology or kind == "bucket" or caller.kind == "function"
    return Undeclared(kind, address.host, technology) if is_cloud else None


def by_key(key: str, others: list[str]) -> tuple[Backing, str] | None:
    """What a secret's key such as `sqs_queue_url` names, and its purpose. `others` are names on its way."""
    said = [word for word in _key_words(key) if word not in _IDENTIFIERS]
    kind = _KINDS.get(said[-1]) if said else None
    context = {word for name in (key, *others) for word in _key_words(name)}
    if kind not in _CLOUD_PRODUCTS or kind is None or not _OTHER_MEANINGS.isdisjoint(context):
        return None
    products = _CLOUD_PRODUCTS[kind]
    technology = min(products & context, default="")
    purpose = "-".join(word for word in said if word not in {kind, "aws", *products})
    is_cloud = technology or kind == "bucket" or "arn" in context
    return (Backing(kind, technology), purpose) if is_cloud else None


@lru_cache(maxsize=1 << 12)
def _key_words(name: str) -> tuple[str, ...]:
    return tuple(re.sub(r"\bs 3\b", "s3", " ".join(numbered_words(name))).split())
