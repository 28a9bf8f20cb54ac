"""What the name of a variable, a key or a parameter says about its value."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_WORD_OR_NUMBER = re.compile(rf"{_WORD.pattern}|[0-9]+")

_ADDRESS_ENDINGS = {
    "addr", "addrs", "address", "addresses", "host", "hosts", "hostname", "hostnames", "hostport", "url",
    "urls", "uri", "uris", "baseurl", "endpoint", "endpoints", "server", "servers", "broker", "brokers",
    "upstream", "backend", "target", "service", "svc", "nodes", "seeds", "peers", "connect", "connection",
    "dsn", "fqdn", "dns", "pass", "pghost", "dbhost", "bootstrap", "gateway", "api", "master", "primary",
    "ip",
}  # fmt: skip
# As in `endpoints.orders` or `HOST_DB`.
_ADDRESS_GROUPS = {
    "endpoint", "endpoints", "host", "hosts", "hostname", "url", "urls", "addr", "address",
    "connectionstrings", "strings", "clusters", "upstreams", "targets", "contact",
}  # fmt: skip
_OTHER_ENDINGS = {
    "name", "names", "user", "username", "password", "key", "token", "secret", "id", "db", "database",
    "schema", "port", "path", "prefix", "type", "kind", "mode", "driver", "scheme", "protocol", "timeout",
    "enabled", "header", "region", "version", "label", "tag", "provider",
}  # fmt: skip
# These tell a service who calls it, or what it is called; it does not dial them.
_NOT_DIALLED = re.compile(
    r"\b(cors|origins?|allowed|allow|trusted|whitelist|allowlist|no proxy|advertised?|listen|listeners?|bind|"
    r"virtual host|vhost|redirect|callback|audience|referer|csp|cookie|letsencrypt|resource attributes|"
    r"server name|site url|root url|external url|self|homepage|website|docs?|documentation|help|licen[cs]e|"
    r"terms|privacy|logo|icon|avatar|xmlns|namespace|link|href|repository|repo|instance hostname|"
    r"contact (url|email)|image uri|container image|(docker|container|image) registry)\b|\bschema$"
)
_RESOURCE_WORDS = {
    "queue": {"queue", "queues", "sqs", "dlq", "subscription"},
    "topic": {"topic", "topics", "sns", "bus", "subscription"},
    "stream": {"stream", "kinesis", "hub", "firehose"},
    "bucket": {"bucket", "storage", "container"},
    "database": {"table", "dynamodb", "instance", "cluster", "dataset"},
    "secret": {"secret", "parameter", "vault"},
    "function": {"function", "lambda"},
    "workflow": {"workflow", "machine"},
}


def words(name: str) -> list[str]:
    return list(_words(name))


@lru_cache(maxsize=1 << 14)
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def numbered_words(name: str) -> list[str]:
    """For the names of services and folders, where `api-v1` is not `api-v2`."""
    return [word.lower() for word in _WORD_OR_NUMBER.findall(name)]


@lru_cache(maxsize=1 << 16)
def relax(name: str) -> str:
    """What all spellings of a name share under relaxed binding."""
    return re.sub(r"[\W_]+", "", name).upper()


@lru_cache(maxsize=1 << 14)
def names_address(name: str) -> bool:
    """Whether a single word under this name can be taken for a host."""
    found = words(name)
    if not found or found[-2:] == ["otel", "service"] or found == ["dd", "service"] or found == ["service"]:
        return False
    if found[-2:] in (["host", "name"], ["connection", "string"], ["service", "id"]):
        return True
    if found[-1] == "pass":
        return found[0] in ("proxy", "grpc", "fastcgi", "uwsgi", "scgi", "memcached")
    if found[-1] in _ADDRESS_ENDINGS:
        return True
    return found[-1] not in _OTHER_ENDINGS and not _ADDRESS_GROUPS.isdisjoint(found[-3:-1])


@lru_cache(maxsize=1 << 14)
def is_dialled(name: str) -> bool:
    return not _NOT_DIALLED.search(" ".join(words(name)))


def resource_kinds(name: str) -> frozenset[str]:
    """The kinds of service that a plain name under this name may mean: `ORDERS_QUEUE` holds a queue's."""
    found = set(words(name))
    return frozenset(kind for kind, hints in _RESOURCE_WORDS.items() if found & hints)


def port_name(name: str) -> str:
    """`DB_PORT` for `DB_HOST`."""
    return re.sub(r"(?i)(host(name)?|addr(ess)?|server|url|endpoint)$", "PORT", name)
