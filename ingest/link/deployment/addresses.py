"""The hosts and cloud resources that a text may name. Whether they exist is for `hosts` to say."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from graph_model.holes import HOLE
from ingest.link.deployment.names import is_dialled, names_address, resource_kinds, words

MAX_TEXT = 20_000

_HOST = r"[A-Za-z0-9_][\w.-]*"
_URL = re.compile(
    r"(?<![\w+.-])([A-Za-z][\w+.-]*):///?(?:[^\s/@\"']*@)?([\w.:,-]+)(?![\w.:,@<{$%-])(/[^\s\"'?,;]*)?"
)
_ARN = re.compile(r"\barn:[\w-]+:([\w-]+):[^:\s]*:[^:\s]*:([^\s\"',]+)")
_KEYED = re.compile(
    rf"(?:^|[;:\s])(?:host|hostname|server|data source|address|addr)\s*=\s*(?:tcp:)?({_HOST})(?:[:,](\d+))?",
    re.IGNORECASE,
)
_KEYED_PORT = re.compile(r"[;\s]port\s*=\s*(\d{1,5})\b", re.IGNORECASE)
_WITH_PORT = re.compile(rf"(?:^|(?<=[\s,;=(\[\"'@]))({_HOST}):(\d{{2,5}})(?=$|[\s,;)\]\"'/:])")
# A switch or a count may have a name such as `LOG_HOSTNAME`.
_NO_HOST = re.compile(r"(?i)true|false|yes|no|on|off|none|null|nil|undefined|(en|dis)abled|auto|\d+(\.\d+)?")
_BARE = re.compile(rf"({_HOST})(/\S*)?")
_UNKNOWN_PORT = re.compile(r"(?<=\w):(?:<unknown>|_hole_\w+|\$?\{[^}]*\}|\$\(?\w+\)?|%[sdv]|$)(?![^\s/]*@)")
_OAUTH_SCOPE = re.compile(r"/\.default$|^www\.googleapis\.com/auth/")
# While a text is split, a named hole is spelt so that it can be part of a host.
_SPELT_HOLE = re.compile(r"_hole_((?:[0-9a-f]{2})+)_")
_DOMAIN = re.compile(r"(?!(?:com|org|io|net)\.)(?:[\w-]+\.)+([a-z]{2,}|xn--[a-z0-9-]+)\.?")
# Cloud SQL's `project:region:instance`, which its proxy and its socket's path also hold.
_INSTANCE = re.compile(r"(?<![\w:-])[a-z_][\w-]+:[a-z]+-[a-z]+\d+:([\w-]+)(?:=tcp:[\d.:]+)?(?![\w:<-])")
_PUBSUB = re.compile(r"projects/[^/\s]+/topics/([\w.-]+)")
_DAPR_CALL = re.compile(r"/v1\.0/invoke/([\w-]+)(?:\.[\w-]+)?(?:/|$)")
_BEFORE_NEXT_URL = re.compile(r",(?=[^,\s?=]*://)")

_DISCOVERY_SCHEMES = {"lb", "discovery", "consul", "eureka", "nacos", "stork", "https+http", "http+https"}
_REGISTRY_SCHEMES = {"consul", "etcd", "nacos"}
_BUCKET_SCHEMES = {"s3": "s3", "s3a": "s3", "gs": "gcs"}
_LOCAL_SCHEMES = {
    "file", "unix", "sqlite", "sqlite3", "classpath", "mem", "memory", "data", "git", "ssh", "oci", "spiffe",
    "android-app", "otpauth", "op",
}  # fmt: skip
# A dotted word that ends so is a file or a module, unless it stands in a URL.
FILE_TYPES = {
    "html", "htm", "js", "ts", "css", "json", "yaml", "yml", "xml", "txt", "csv", "md", "png", "jpg", "svg",
    "php", "py", "sh", "sql", "log", "conf", "proto", "sock", "go", "java", "rb", "rs", "cs", "kt", "db",
    "pem", "toml", "ini", "cfg", "properties", "jar", "zip", "gz", "tsx", "jsx", "mjs", "rpc",
}  # fmt: skip
# Under a name that ends so, a dotted word is as often a class, a module or a key.
_VAGUE_ENDINGS = {"backend", "target", "service", "svc", "connection", "connect", "gateway", "api", "pass"}
_DEFAULT_PORTS = {"http": 80, "https": 443}
_ARN_KINDS = {
    "sqs": "queue", "sns": "topic", "events": "topic", "kinesis": "stream", "firehose": "stream",
    "s3": "bucket", "dynamodb": "database", "rds": "database", "lambda": "function",
    "states": "workflow", "secretsmanager": "secret", "ssm": "secret", "ses": "email",
}  # fmt: skip


class Address(NamedTuple):
    host: str  # Or the name of a resource.
    # A "word" is a host only if something deployed has that name; the other forms say what they are.
    form: Literal["url", "host", "word", "discovery", "resource"]
    port: int | None = None  # 0 when it has one that is not known.
    scheme: str = ""
    path: str = ""
    kinds: frozenset[str] = frozenset()  # The kinds of service that a resource may be.
    is_domain: bool = False  # It is written as a name in the DNS, so it may lie outside.
    technology: str = ""  # Of a resource whose spelling shows it, as an ARN's does.

    @property
    def dialled_port(self) -> int | None:
        return _DEFAULT_PORTS.get(self.scheme) if self.port is None else self.port or None


def addresses_in(text: str, name: str) -> list[Address]:
    """`name` is the variable, key or parameter that holds the text."""
    if len(text) > MAX_TEXT or not is_dialled(name) or name.lower().startswith("x-"):  # An HTTP header.
        return []
    return list(_addresses_in(text, name))


@lru_cache(maxsize=1 << 15)
def _addresses_in(text: str, name: str) -> tuple[Address, ...]:
    text = HOLE.sub(lambda hole: f"_hole_{hole[0].encode().hex()}_" if hole[1] else hole[0], text.strip())
    text = _UNKNOWN_PORT.sub(":00", text) if not text.startswith("arn:") else text
    spaced = _BEFORE_NEXT_URL.sub(" ", text)
    found = [
        *(Address(name.lower(), "discovery") for name in _DAPR_CALL.findall(text)),
        *_urls(spaced),
        *_arns(text),
        *_google_resources(text),
    ]
    rest = _INSTANCE.sub(" ", _ARN.sub(" ", _URL.sub(" ", spaced)))
    found += list(_keyed(rest)) or _with_ports(rest, name)
    return tuple(dict.fromkeys(map(_with_holes, found or _plain(text, name))))


def _with_holes(address: Address) -> Address:
    def restored(text: str) -> str:
        return _SPELT_HOLE.sub(lambda spelt: bytes.fromhex(spelt[1]).decode(errors="replace"), text)

    host = restored(address.host)
    return address._replace(
        host=host if address.form == "resource" else host.lower(), path=restored(address.path)
    )


def _urls(text: str) -> Iterator[Address]:
    for scheme, authority, path in _URL.findall(text):
        scheme = scheme.lower()
        if scheme in _LOCAL_SCHEMES or _OAUTH_SCOPE.search(authority + path):
            continue
        for member in authority.split(","):
            host, _, port = member.partition(":")
            if scheme in _BUCKET_SCHEMES:
                yield Address(
                    host, "resource", kinds=frozenset({"bucket"}), technology=_BUCKET_SCHEMES[scheme]
                )
            elif scheme in _REGISTRY_SCHEMES and path[1:]:  # As in `consul://registry:8500/cart`.
                yield Address(path.rpartition("/")[2].lower(), "discovery")
                yield Address(_host(host), "url", _port(port), is_domain="." in _host(host))
            elif scheme in _DISCOVERY_SCHEMES and not (port and scheme in _REGISTRY_SCHEMES):
                yield Address(host.lower(), "discovery")
            elif re.fullmatch(_HOST, host):
                yield Address(_host(host), "url", _port(port), scheme, path, is_domain="." in _host(host))


def _arns(text: str) -> Iterator[Address]:
    for service, resource in _ARN.findall(text):
        if kind := _ARN_KINDS.get(service):
            name = resource.split("/")[0] if service == "s3" else re.split("[:/]", resource, maxsplit=1)[-1]
            yield Address(name.partition(":")[0], "resource", kinds=frozenset({kind}), technology=service)


def _google_resources(text: str) -> Iterator[Address]:
    for instance in _INSTANCE.findall(text):
        yield Address(instance, "resource", kinds=frozenset({"database"}), technology="cloudsql")
    for topic in _PUBSUB.findall(text):
        yield Address(topic, "resource", kinds=frozenset({"topic"}), technology="pubsub")


def _keyed(text: str) -> Iterator[Address]:
    """As in `Server=db;Port=5432` or `host=db user=shop`."""
    port = _KEYED_PORT.search(text)
    if text.count("=") > 1 or ";" in text:
        for host, own_port in _KEYED.findall(text):
            dialled = _port(own_port or (port[1] if port else ""))
            yield Address(_host(host), "host", dialled, is_domain=_is_domain(host.lower()))


def _with_ports(text: str, name: str) -> list[Address]:
    """`mysql:8000` could be an image or a user and password, so only its name can make it a host for sure."""
    if re.search("image|tag|version", name, re.IGNORECASE):
        return []
    form: Literal["host", "word"] = "host" if names_address(name) else "word"
    return [
        Address(_host(host), form, _port(port), is_domain=_is_domain(host))
        for host, port in _WITH_PORT.findall(text)
    ]


def _plain(text: str, name: str) -> Iterator[Address]:
    for item in re.split(r"\s*,\s*", text):
        if (kinds := resource_kinds(name)) and re.fullmatch(r"[\w./-]+", item):
            yield Address(item, "resource", kinds=kinds)
        bare = _BARE.fullmatch(item)
        if bare and not _NO_HOST.fullmatch(bare[1]) and (names_address(name) or ".svc" in bare[1]):
            is_host = re.search(r"(host|hostname|addr|address)$", name, re.IGNORECASE)
            is_domain = _is_domain(bare[1].lower()) if is_host else _is_surely_domain(bare[1], name)
            yield Address(
                _host(bare[1]), "host" if is_host else "word", path=bare[2] or "", is_domain=is_domain
            )


def _is_domain(host: str) -> bool:
    domain = _DOMAIN.fullmatch(host)
    return domain is not None and domain[1] not in FILE_TYPES


def _is_surely_domain(word: str, name: str) -> bool:
    """`pay.acme.com` is one, and `django.core.cache.backends.redis` is not."""
    if not _is_domain(word) or word.count(".") < 2 or word != word.lower() or "_" in word:
        return False
    return _VAGUE_ENDINGS.isdisjoint(words(name)[-1:]) or "-" in word or len(word.rpartition(".")[2]) < 4


def _host(text: str) -> str:
    return text.lower().rstrip(".")


def _port(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) else None
