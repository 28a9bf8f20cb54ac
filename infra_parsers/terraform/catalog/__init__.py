"""What kg knows of each type of resource and each registry module. The tables are the TOML files here.

A table's key lists the types that it describes. A field of paths lists them with spaces between:
`a.b` goes into blocks, lists, maps and JSON texts, `*` takes each member of a map, and `a>b` reads `b` of the
resource that `a` refers to. An arrow, `paths -> paths`, joins what the two sides refer to. There `.` is the
resource itself, and `topic:topic` says that a plain name under `topic` is that of something of kind `topic`.
In a key, `~` stands for a dot.
A template has paths in braces, and `?` for an unknown piece.
"""

import re
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from graph_model.deployment import ServiceKind, StoreName
from infra_parsers.terraform.language.scopes import Instance
from infra_parsers.terraform.language.values import shown

# The modules of terraform-aws-modules have these, since Terragrunt cannot repeat a unit.
_WRAPPERS = "//wrappers"
_FROM_GITHUB = re.compile(r".*github\.com[:/]([\w-]+)/terraform-(\w+)-([\w-]+)(?:\.git)?")


class Program(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Paths to what a resource runs. The others start where `each` ends."""

    each: str = ""
    init: bool = False
    name: str = "name"
    image: str = "image"
    entrypoint: str = ""
    command: str = ""
    handler: str = ""
    function: str = ""  # A handler with no file, which the runtime decides.
    runtime: str = ""
    layers: str = ""  # Further code that runs in a function.
    ports: str = ""
    variables: str = ""  # Maps, or lists of objects with a name.
    secrets: str = ""  # The same, where each value says where a secret is kept.
    files: str = ""  # Further variables that kg cannot see.
    store: StoreName = "unknown"  # Where a secret is kept that is given by a plain name.
    resources: dict[str, str] = {}  # Paths, by the names of `Service.resources`.


class Route(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """Paths to a gateway's rule. All but `gateway` start where `each` ends."""

    targets: str = ""
    member: str = ""  # The keys of the module's own members that it sends to.
    each: str = ""
    gateway: str = "."
    hosts: str = ""
    paths: str = ""  # Patterns with `*`. A rule with none takes every path.
    priority: str = ""  # The lowest is tried first, and a rule with none last.
    conditions: str = ""  # Further conditions, with which a host and a path do not decide.


class Members(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A registry module that calls another once for each entry of a map or a list."""

    each: str
    source: str
    label: str  # Of the inner call.
    shared: str = ""  # Inputs that each is given too. `a=b` gives the input `b` as `a`.
    defaults: str = ""  # A map of inputs that each may replace.
    output: str = ""  # The output that has the inner calls by key.


class Entry(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    kind: ServiceKind | Literal["identity", ""] = ""
    technology: str = ""
    engine: str = ""  # Where the technology is configured.
    names: str = "name"  # The first that is set names the service.
    arn: str = ""  # Its ARN's service, and what stands before its name.
    hosts: tuple[str, ...] = ()  # Templates of full host names.
    short_hosts: tuple[str, ...] = ()
    exports: dict[str, str] = {}  # Templates of attributes that are known before `apply`.
    means: tuple[str, ...] = ()  # The left is a part of the right, or stands in front of it.
    needs: tuple[str, ...] = ()  # The left depends on the right.
    admits: tuple[str, ...] = ()  # The left may call the right. It depends on it if it is a gateway.
    holds: tuple[str, ...] = ()  # The left has the permissions of the right.
    grants: str = ""  # What its holder may use.
    content: str = ""  # The value that a secret keeps.
    store: StoreName | Literal[""] = ""
    stored_as: tuple[str, ...] = ()  # Templates of its name in the store. The first that applies counts.
    secret: str = ""  # For a version: the secret that it belongs to.
    relays: bool = False  # To use it is to use the services of its own kind that it needs.
    replicas: str = ""
    resources: dict[str, str] = {}  # Paths, by the names of `Service.resources`.
    autoscaling: dict[str, str] = {}  # Paths, by name. A name in braces is a path too.
    routes: tuple[Route, ...] = ()
    members: Members | None = None
    package: str = ""  # The folder, file or archive with its code.
    programs: tuple[Program, ...] = ()


_NOTHING = Entry()


def entry_of(instance: Instance) -> Entry:
    return _NOTHING if instance.inner else _look_up(type_of(instance))


def is_service_type(name: str) -> bool:
    return _look_up(name).kind not in ("", "identity")


def is_listed(instance: Instance) -> bool:
    return entry_of(instance) is not _NOTHING


def type_of(instance: Instance) -> str:
    """A resource's type, or a module's address in the registry."""
    if instance.block.type != "module":
        return instance.block.labels[0]
    source = (shown(instance.argument("source")) or "").lower().partition("?")[0].rstrip("/.")
    return _registry_address(source)


@cache
def _registry_address(source: str) -> str:
    return _FROM_GITHUB.sub(r"\1/\3/\2", re.sub(r"^registry\.[\w.]+/", "", source))


@cache
def entries() -> dict[str, Entry]:
    tables = sorted((file for file in files(__name__).iterdir() if file.name.endswith(".toml")), key=str)
    return {
        name: entry
        for table in tables
        for names, entry in msgspec.toml.decode(table.read_bytes(), type=dict[str, Entry]).items()
        for name in names.split()
    }


@cache
def _look_up(name: str) -> Entry:
    alike = (entry for pattern, entry in entries().items() if fnmatchcase(name, pattern))
    if name.endswith(_WRAPPERS) or f"{_WRAPPERS}/" in name:
        module, _, inner = name.partition(_WRAPPERS)
        source = f"{module}//modules{inner}" if inner else module
        return Entry(members=Members("items", source, "wrapper", defaults="defaults", output="wrapper"))
    return entries().get(name) or next(alike, _NOTHING)
