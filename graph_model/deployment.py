"""What every deployment format is reduced to, so that the linker cannot tell Helm from Compose.

An `address` is unique within one environment: a Terraform address, `namespace/name` or a plain name.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec

from graph_model.place import Place, Problem

ServiceKind = Literal[
    "workload", "job", "function", "workflow", "gateway", "database", "cache", "broker", "queue", "topic",
    "stream", "bucket", "secret", "email", "external",
]  # fmt: skip


class Part(msgspec.Struct, frozen=True):
    """One format's share of an environment: what to read, and with which inputs."""

    format: str
    paths: tuple[str, ...]  # Keys of Compose files, manifests, an overlay, a chart or a root module.
    value_files: tuple[str, ...] = ()  # Keys of values, tfvars or env files, lowest precedence first.
    options: dict[str, Any] = {}
    holes: dict[str, str] = {}  # What kg.toml gives this environment for the holes of these names.


class Candidate(msgspec.Struct, frozen=True):
    """A part that was discovered with no configuration."""

    part: Part
    folder: str  # The key of the folder that it is deployed from.
    variant: str = ""  # What tells it from its siblings there: "prod" for values-prod.yaml.
    environment: str = ""  # The name that its own tool gives the environment, where it gives one.
    uses: tuple[str, ...] = ()  # Keys of the files and folders that it deploys. They are no environments.
    programs: tuple[str, ...] = ()  # The names of what it runs straight from source.
    is_one_off: bool = False  # It only has jobs that run once, which someone applies to a cluster by hand.


StoreName = Literal[
    "kubernetes", "aws-secrets-manager", "aws-ssm", "gcp-secret-manager", "azure-key-vault", "vault",
    "cloudformation-export", "unknown",
]  # fmt: skip


class Reference(msgspec.Struct, frozen=True):
    """Where a value is kept. Two services that are given one reference share what it stands for."""

    store: StoreName
    name: str  # Of the secret, the parameter or the export. A Kubernetes Secret's is `namespace/name`.
    key: str  # The field of it that is meant. Empty for the whole.
    place: Place  # Where it is named.


class StoredValue(msgspec.Struct):
    """What a deployment writes under a reference."""

    reference: Reference
    value: str | None  # Of a secret, only the address in it is kept.
    refers_to: list[str] = []  # Addresses of the resources that it is made from.
    secret: bool = True


class Setting(msgspec.Struct):
    """A name and its effective value in one service."""

    name: str
    value: str | None  # None when it cannot be known. UNKNOWN stands for an unknown piece of a text.
    place: Place  # Where the service is given this name.
    origin: str  # "env", "configmap", "secret", "env_file", "image", "terraform", ...
    via: list[Place] = []  # Where the value came from, if elsewhere: a ConfigMap, a .env or values file.
    refers_to: list[str] = []  # Addresses of the resources that an unknown value is made from.
    secret: bool = False
    container: str = ""  # Empty for the main container.
    references: list[Reference] = []  # The secrets and parameters that it is taken through, nearest first.
    picked: bool = False  # The service asks for this key of a shared source by its name.
    pattern: str = ""  # The value with its holes named, if one has a name. See graph_model.holes.


UNKNOWN = "<unknown>"


class Container(msgspec.Struct):
    """What a service runs, as far as its deployment says."""

    name: str = ""
    role: Literal["main", "sidecar", "init"] = "main"
    image: str = ""
    context: str = ""  # The key of the folder that it is built or packaged from.
    dockerfile: str = ""
    target: str = ""  # The Dockerfile stage.
    build_args: dict[str, str] = {}
    entrypoint: list[str] = []
    command: list[str] = []
    handler: str = ""  # A function's entry point, such as `app.main.handler`.
    ports: list[int] = []
    place: Place | None = None


class Mount(msgspec.Struct):
    """A configuration file that the deployment puts into a service."""

    target: str  # Its path in the container.
    place: Place  # Where its text starts.
    text: str | None = None  # None when it is the whole of the file at `place`.


class Intake(msgspec.Struct):
    """A secret or a ConfigMap that a service takes whole, and whose keys its own part does not know."""

    reference: Reference
    secret: bool = True
    prefix: str = ""  # Of the variables that its keys become.
    container: str = ""  # Empty for the main container.
    folder: str = ""  # Where its keys become files instead.
    keys: list[str] = []  # Those that become files. Empty for all.


class Service(msgspec.Struct):
    """Whatever can be depended on in one environment."""

    address: str
    name: str
    kind: ServiceKind
    place: Place
    resource: str = ""  # The address of the Resource that declares it.
    technology: str = ""  # "postgres", "sqs", "lambda", ...
    namespace: str = ""
    labels: dict[str, str] = {}
    containers: list[Container] = []
    settings: list[Setting] = []
    mounts: list[Mount] = []
    intakes: list[Intake] = []
    identifiers: list[str] = []  # Names by which a value can mean it: a queue's, a table's, a bucket's.
    unseen_settings: bool = False  # It also takes settings from a file that the workspace lacks.
    is_sealed: bool = False  # It is known that no file or folder is mounted into it.
    borrowed: bool = False  # This part only refers to it, and another part may be the one that makes it.
    replicas: int | None = None
    resources: dict[str, str] = {}  # Of its main container: "requests.cpu", "limits.memory", ...
    autoscaling: dict[str, str] = {}  # "min", "max", and the target of each metric.
    search_domains: list[str] = []  # Tried after a host's name, besides the platform's own.
    example_files: list[str] = []  # Keys of the examples of env files that it takes and the workspace lacks.
    example_mounts: list[Mount] = []  # The same for mounted files.
    example_settings: list[Setting] = []  # What its unknown variables would be with the example of `.env`.
    on_host: bool = False  # It runs on a developer's machine, where `localhost` leads to other services.
    on_host_network: bool = False  # It is a container, whose `localhost` is that machine all the same.
    host_ports: list[int] = []  # Those by which `localhost` leads to it there.
    default_port: int = 0  # What its framework listens on unless it is told otherwise.
    registered_names: list[str] = []  # By which service discovery knows it, besides its own.
    object_labels: dict[str, str] = {}  # Of its Kubernetes object. `labels` are those of its pods.

    def repos(self) -> set[str]:
        """Those whose files declare it or give it a setting."""
        places = [self.place, *(place for one in self.settings for place in (one.place, *one.via))]
        places += (container.place for container in self.containers if container.place)
        return {place.repo for place in places}


class PathRule(msgspec.Struct):
    """Where a gateway sends the requests for some paths of a host."""

    path: str
    match: Literal["exact", "prefix", "regex"]
    targets: list[str]  # Addresses of services.
    place: Place


class Endpoint(msgspec.Struct):
    """Host names that lead to services: a Kubernetes Service, a Compose alias, a DNS record."""

    hosts: list[str]  # Valid from anywhere in the environment.
    targets: list[str]  # Addresses of services. Empty when a selector matches nothing.
    place: Place
    namespace: str = ""
    local_hosts: list[str] = []  # Valid only from the same namespace.
    ports: dict[int, int] = {}  # From the port dialled to the target's port. Empty when any will do.
    external_name: str = ""  # The outside host that it stands for.
    # For a public host, which may start with `*.` and have named holes. Its targets are then the gateways.
    rules: list[PathRule] = []
    is_proxied: bool = False  # Its targets are reverse proxies. With no hosts, its rules hold for any.


class Link(msgspec.Struct):
    """A dependency that the deployment states outright: `depends_on`, a route, a trigger, a grant."""

    source: str  # The address of the dependent. A producer and a consumer both depend on their queue.
    target: str
    via: str
    place: Place
    keys: tuple[str, ...] = ()  # The types of event that a bus's rules deliver to the source, or ANY_EVENT.


ANY_EVENT = "#"  # A rule chooses by something other than the type.


def event_types(listed: Sequence[object]) -> tuple[str, ...]:
    """From the `detail-type` of an EventBridge pattern, which may also hold matchers such as `prefix`."""
    is_plain = listed and all(isinstance(name, str) and UNKNOWN not in name for name in listed)
    return tuple(map(str, listed)) if is_plain else (ANY_EVENT,)


def distinct_links(links: Iterable[Link]) -> list[Link]:
    """The first between each two services, with the keys of all."""
    first: dict[tuple[str, str], Link] = {}
    for link in links:
        kept = first.setdefault((link.source, link.target), link)
        kept.keys = tuple(dict.fromkeys((*kept.keys, *link.keys)))
    return list(first.values())


class Resource(msgspec.Struct):
    """A Kubernetes object or a Terraform block."""

    address: str
    name: str
    type: str  # "Deployment", "aws_sqs_queue", "module", ...
    place: Place
    end_line: int = 0
    references: list[str] = []  # Addresses of other resources.


class Peer(msgspec.Struct):
    """One way through a network policy."""

    services: list[str] | None  # Addresses; None for anyone.
    ports: list[int] | None  # None for any.


class NetworkPolicy(msgspec.Struct):
    """Once a service has a policy in one direction, only what one of its policies allows gets through."""

    name: str
    place: Place
    services: list[str]
    ingress: list[Peer] | None  # None when it does not restrict this direction.
    egress: list[Peer] | None


class MissingReference(msgspec.Struct):
    """A ConfigMap, a Secret or a key of one that a service needs and the environment does not define."""

    service: str
    resource: str
    key: str  # Empty when the whole object is absent.
    place: Place


class FlagDefinition(msgspec.Struct):
    key: str
    system: str  # "flagd", "launchdarkly", ...
    place: Place
    enabled: bool
    variants: dict[str, str] = {}  # Each name with its value as JSON.
    default_variant: str | None = None  # None when the default written in code applies.
    rollout: float | None = None  # The percentage of untargeted users who get a truthy value, if known.
    targeting: list[str] = []  # Each rule in a few words.
    description: str = ""


class Deployment(msgspec.Struct):
    """The facts of one part, or of a whole environment."""

    services: list[Service] = []
    endpoints: list[Endpoint] = []
    links: list[Link] = []
    resources: list[Resource] = []
    policies: list[NetworkPolicy] = []
    missing: list[MissingReference] = []
    stored: list[StoredValue] = []
    flags: list[FlagDefinition] = []
    problems: list[Problem] = []


class Environment(msgspec.Struct):
    name: str
    parts: list[Part]
    deployment: Deployment
