"""Which service an address leads to, in one environment."""

import ipaddress
import re
from typing import NamedTuple

from graph_model.deployment import UNKNOWN, Deployment, Endpoint, PathRule, Service
from graph_model.graph import Confidence
from graph_model.holes import has_hole, unnamed
from ingest.link.deployment.addresses import FILE_TYPES, Address
from ingest.link.deployment.machine import Machine, implied_by, is_this_machine
from ingest.link.deployment.names import numbered_words
from ingest.link.deployment.routing import rules_for
from ingest.link.deployment.undeclared import Undeclared

_PLATFORM = re.compile(r"kubernetes(\.default(\.svc.*)?)?|metadata(\.google\.internal)?")
_IN_CLUSTER = re.compile(r"(.*\.)?(svc(\..*)?|cluster\.local\.?)")
_QUALIFIED = re.compile(r"([\w-]+)\.([\w<~>-]+)(\.svc(\..*)?)?")  # A Service and its namespace.
_DOMAIN = re.compile(r"(\*\.)?([\w-]+\.)+[a-z][\w-]*")
_ADDRESS_FILLER = {
    "url", "uri", "host", "hostname", "addr", "address", "endpoint", "endpoints", "base", "baseurl",
    "services", "grpc", "http", "rest", "client", "clients", "react", "vue", "app", "vite", "next", "public",
    "internal",
}  # fmt: skip
_MOST_ALIASES = 10
_WEB_SCHEMES = ("", "http", "https", "ws", "wss", "grpc", "grpcs")
# A provider's host name has the resource's own name among its labels, or at the end of its path.
_PROVIDER_KINDS = {
    r"\.(rds|docdb|redshift|es)\.amazonaws\.com$": {"database"},
    r"\.database\.(azure\.com|windows\.net)$|\.documents\.azure\.com$|\.cosmos\.azure\.com$": {"database"},
    r"\.cache\.amazonaws\.com$|\.redis\.cache\.windows\.net$": {"cache"},
    r"\.kafka\.[\w-]+\.amazonaws\.com$|\.servicebus\.windows\.net$": {"broker", "stream"},
    r"^sqs\.|\.queue\.amazonaws\.com$": {"queue"},
    r"(^|\.)s3[.-].*amazonaws\.com$|storage\.googleapis\.com$|\.blob\.core\.windows\.net$": {"bucket"},
    r"\.vault\.azure\.net$": {"secret"},
    r"\.azurewebsites\.net$|\.azurecontainerapps\.io$|\.cloudfunctions\.net$": {"workload", "function"},
}


class Match(NamedTuple):
    targets: tuple[str, ...] = ()  # Addresses of services.
    confidence: Confidence = "exact"
    endpoint: Endpoint | None = None
    outside: str = ""  # The host, when it lies beyond the environment.
    missing: bool = False  # It can only mean something in the environment, which has nothing of that name.
    rule: PathRule | None = None  # That of the gateway through which it is reached.
    undeclared: Undeclared | None = None  # A cloud resource that is known only by this name.
    is_proxied: bool = False  # The host is one that a reverse proxy serves.


class Hosts:
    def __init__(self, deployment: Deployment) -> None:
        self._endpoints: dict[tuple[str | None, str], list[Endpoint]] = {}
        self._resources: dict[str, list[Service]] = {}
        self._registered: dict[str, list[str]] = {}
        self._by_core: dict[str, list[str]] = {}
        self.machine = Machine()
        self._declared: dict[str, list[str]] = {}
        self._namespaces = {service.namespace for service in deployment.services} - {""}
        self._unread_releases = {
            (service.namespace, service.name): service.address
            for service in deployment.services
            if service.namespace and not (service.containers or service.resource)
        }
        self._proxied: dict[tuple[str, str], list[PathRule]] = {}  # By the proxy and the host asked for.
        for endpoint in (endpoint for endpoint in deployment.endpoints if not endpoint.is_proxied):
            for host in endpoint.hosts:
                self._endpoints.setdefault((None, host.lower()), []).append(endpoint)
            for host in endpoint.local_hosts:
                self._endpoints.setdefault((endpoint.namespace, host.lower()), []).append(endpoint)
        for service in deployment.services:
            for identifier in dict.fromkeys(service.identifiers):
                self._resources.setdefault(identifier, []).append(service)
            for address in {service.address, service.resource} - {""}:
                self._declared.setdefault(address, []).append(service.address)
            for name in (service.name, *service.registered_names):
                self.register(name, service)
            self.machine.listen(service, service.host_ports)
        for endpoint in (endpoint for endpoint in deployment.endpoints if endpoint.is_proxied):
            self.add_proxied(endpoint, is_public=True)

    def add_proxied(self, endpoint: Endpoint, is_public: bool) -> None:
        """With `is_public`, its hosts lead to the proxy. In a cluster, only an Ingress can say so."""
        for host in map(str.lower, endpoint.hosts or [""]):
            for proxy in endpoint.targets:
                self._proxied.setdefault((proxy, host), []).extend(endpoint.rules)
            known = self._endpoints.get((None, host), [])
            is_free = all(other.is_proxied for other in known) and not is_this_machine(host)
            if is_public and is_free and _DOMAIN.fullmatch(host):
                self._endpoints[None, host] = [*known, endpoint]

    def behind(self, match: Match, address: Address) -> Match | None:
        """Where the proxy that an address leads to sends its path."""
        for proxy in match.targets if not match.is_proxied else ():
            rules = self._proxied.get((proxy, address.host), []) + self._proxied.get((proxy, ""), [])
            chosen, is_sure = rules_for(address.path, rules)
            if targets := tuple(dict.fromkeys(target for rule in chosen for target in rule.targets)):
                return Match(targets, match.confidence if is_sure else "inferred", rule=chosen[0])
        return None

    def register(self, name: str, service: Service) -> None:
        """Note a name under which service discovery knows a service."""
        for known in (
            self._registered.setdefault(name.lower(), []),
            self._by_core.setdefault(_core(name), []),
        ):
            if service.containers and service.address not in known:
                known.append(service.address)

    def spoken_of(self, holder: str) -> Match:
        """The one service that a variable such as `ORDERS_SERVICE_URL` is named for."""
        said = "".join(word for word in numbered_words(holder) if word not in _ADDRESS_FILLER)
        named = self._by_core.get(_core(said), []) if said else []
        return Match(tuple(named), "inferred") if len(named) == 1 else Match()

    def declared_by(self, resource: str) -> list[str]:
        return self._declared.get(resource, [])

    def resolve(self, address: Address, caller: Service) -> Match:
        if address.form == "resource":
            names = {address.host, address.host.rpartition("/")[2], address.host.rpartition("-")[0]}
            exact = self._resource({address.host}, address.kinds)
            # A secret's ARN ends in six random letters.
            return (
                exact
                if exact.targets or "secret" not in address.kinds
                else self._resource(names, address.kinds)
            )
        if address.form == "discovery" and (registered := self._registered.get(address.host)):
            return Match(tuple(registered), "inferred")
        match = self._host(address, caller, frozenset())
        if not match.missing or match.endpoint:
            return match
        # The name that it registers may be in a file that the workspace lacks.
        is_named = address.form == "discovery" or caller.on_host
        if is_named and len(alike := self._by_core.get(_core(address.host), [])) == 1:
            return Match(tuple(alike), "inferred")
        implied = implied_by(address) if caller.on_host else None
        return Match(confidence="inferred", undeclared=implied) if implied else match

    def _host(self, address: Address, caller: Service, aliases: frozenset[str]) -> Match:
        """`aliases` are the names that led to this one."""
        searched = (f"{address.host}.{domain.lower().strip('.')}" for domain in caller.search_domains)
        for host in (address.host, *searched):
            if endpoints := self._named(host, caller):
                return self._through(endpoints, address, caller, aliases)
        if address.scheme in _WEB_SCHEMES and (endpoints := self._wildcard(address)):
            return self._through(endpoints, address, caller, aliases)._replace(confidence="inferred")
        return self._unlisted(address, caller, aliases)

    def _through(
        self, endpoints: list[Endpoint], address: Address, caller: Service, aliases: frozenset[str]
    ) -> Match:
        first = endpoints[0]
        endpoint = first if len(endpoints) == 1 else None
        rules, is_sure = rules_for(address.path, [rule for one in endpoints for rule in one.rules])
        if behind := tuple(dict.fromkeys(target for rule in rules for target in rule.targets)):
            return Match(
                behind,
                "exact" if is_sure else "inferred",
                endpoint,
                rule=rules[0],
                is_proxied=first.is_proxied,
            )
        targets = tuple(dict.fromkeys(target for one in endpoints for target in one.targets))
        if first.is_proxied:
            return Match(targets, "inferred", outside="" if targets else address.host, is_proxied=True)
        if targets or not first.external_name:
            return Match(targets, endpoint=endpoint, missing=not targets)
        name = first.external_name.lower()
        if name in aliases or len(aliases) > _MOST_ALIASES:
            return Match(missing=True)
        # An alias is looked up from no namespace, and with no domain after it.
        anyone = Service("", "", "workload", first.place, namespace="/")
        match = self._host(address._replace(host=name, form="host"), anyone, aliases | {name})
        if match.targets or match.endpoint or (match.missing and "." in name):
            return match
        return Match(endpoint=first, outside="" if has_hole(name) else first.external_name)

    def _wildcard(self, address: Address) -> list[Endpoint]:
        labels = address.host.split(".")
        patterns = (".".join(("*", *labels[start:])) for start in range(1, len(labels)))
        return next(filter(None, (self._endpoints.get((None, pattern)) for pattern in patterns)), [])

    def _named(self, host: str, caller: Service) -> list[Endpoint]:
        found = self._endpoints.get((caller.namespace, host)) or self._endpoints.get((None, host))
        # A stateful set's pod is `name-0.service`.
        if not found and (pod := re.fullmatch(r"[\w-]+-\d+\.(.+)", host)):
            return self._named(pod[1], caller)
        return found or []

    def _unlisted(self, address: Address, caller: Service, aliases: frozenset[str]) -> Match:
        host = address.host
        if is_this_machine(host):
            return self._on_this_machine(address, caller)
        if _PLATFORM.fullmatch(host):
            return Match()
        if re.fullmatch(r"[\d.]+", host):
            return Match(outside=host) if address.form != "word" and _is_remote(host) else Match()
        if (provided := self._provided(address)).targets:
            return provided
        if elsewhere := self._in_unstated_namespace(address):
            return self._through(elsewhere, address, caller, aliases)._replace(confidence="inferred")
        if has_hole(host):
            return Match()
        if "." not in host and (discovered := self._discovered(address)):
            return discovered
        domains = [domain for domain in caller.search_domains if not _IN_CLUSTER.fullmatch(domain)]
        if "." not in host and domains:
            whole = f"{host}.{domains[0].strip('.')}" if len(domains) == 1 else f"{host}.{UNKNOWN}"
            return Match(outside=unnamed(whole) if address.form != "word" else "", confidence="inferred")
        qualified = _QUALIFIED.fullmatch(host)
        if "." not in host or (qualified and qualified[2] in self._namespaces):
            name, namespace = (qualified[1], qualified[2]) if qualified else (host, caller.namespace)
            release = self._release_of(name, namespace) if address.form != "word" else None
            return self._discovered(address) or release or Match(missing=address.form != "word")
        return Match(outside=host) if address.is_domain or _IN_CLUSTER.fullmatch(host) else Match()

    def _on_this_machine(self, address: Address, caller: Service) -> Match:
        if not self.machine.is_reached(address.host, caller):
            return Match()
        if listener := self.machine.listener(address):
            return Match((listener,), "inferred")
        return Match(confidence="inferred", undeclared=implied_by(address)) if caller.on_host else Match()

    def _release_of(self, name: str, namespace: str) -> Match | None:
        """A chart that is not in the workspace still starts its Services' names with its release's."""
        while name := name.rpartition("-")[0]:
            if release := self._unread_releases.get((namespace, name)):
                return Match((release,), "inferred")
        return None

    def _discovered(self, address: Address) -> Match | None:
        """A load-balanced client writes `http://name/`, with no port, for a registered name."""
        registered = self._registered.get(address.host)
        is_balanced = address.form in ("url", "word") and address.port is None
        return Match(tuple(registered), "inferred") if registered and is_balanced else None

    def _in_unstated_namespace(self, address: Address) -> list[Endpoint]:
        """Manifests that state no namespace get theirs when they are applied, so it may be any."""
        qualified = _QUALIFIED.fullmatch(address.host)
        if not qualified or qualified[2] in self._namespaces:
            return []
        # `sentry.io`, `https://sentry.cloud` and `sentry.html` do not mean a Service named sentry.
        is_public = len(qualified[2]) < 4 or (address.scheme == "https" and address.port is None)
        if not qualified[3] and (is_public or qualified[2] in FILE_TYPES or has_hole(qualified[2])):
            return []
        return self._endpoints.get(("default", qualified[1])) or self._endpoints.get(("", qualified[1]), [])

    def _provided(self, address: Address) -> Match:
        if (whole := self._resources.get(address.host)) and "." in address.host:
            return Match(tuple(service.address for service in whole))
        names = {*address.host.split(".")[:3], *address.path.split("/")[1:3]}
        for pattern, kinds in _PROVIDER_KINDS.items():
            if re.search(pattern, address.host):
                return self._resource(names, frozenset(kinds))
        return Match()

    def _resource(self, names: set[str], kinds: frozenset[str]) -> Match:
        found = {s.address for name in names for s in self._resources.get(name, ()) if s.kind in kinds}
        return Match(tuple(sorted(found)), "inferred" if len(found) == 1 else "ambiguous")


def _core(name: str) -> str:
    """`cart` for `CART-SERVICE` and `srv-cart`."""
    return re.sub(r"^(srv|svc)|(microservice|service|svc|srv|api)$", "", re.sub(r"[\W_]", "", name.lower()))


def _is_remote(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or address.is_link_local)
