"""Ingresses, gateways and mesh routes: the ways into a cluster, through it and out of it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from graph_model.deployment import Deployment, Endpoint, Link, PathRule, Service
from graph_model.place import Place, Problem
from infra_parsers.app_config.proxies import traefik
from infra_parsers.documents import Mapping, Scalar, mapping, sequence, text
from infra_parsers.kubernetes.manifests import Manifest, mappings, scalars

_INGRESSES = ("Ingress", "IngressRoute", "IngressRouteTCP", "HTTPProxy", "Route")
_GATEWAY_ROUTES = ("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute")
_PUBLIC_HOST = re.compile(r"(\*\.)?[^*]+")

_Match = Literal["exact", "prefix", "regex"]
_Path = tuple[str, _Match]
# As each kind of route spells them.
_MATCHES: dict[str, _Match] = {
    "Exact": "exact", "exact": "exact", "Prefix": "prefix", "prefix": "prefix",
    "PathPrefix": "prefix", "RegularExpression": "regex", "regex": "regex",
}  # fmt: skip


def add_routes(manifests: list[Manifest], deployment: Deployment) -> None:
    router = _Router(deployment)
    for manifest in manifests:
        if manifest.kind == "ServiceEntry":
            router.add_service_entry(manifest)
        elif manifest.kind == "Gateway":
            router.gateway(manifest, "Gateway", manifest.namespace, manifest.name)
    for manifest in manifests:
        if manifest.kind in _INGRESSES:
            router.add_ingress(manifest)
        elif manifest.kind in _GATEWAY_ROUTES:
            router.add_gateway_route(manifest)
        elif manifest.kind == "VirtualService":
            router.add_virtual_service(manifest)


class _Router:
    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._services = {service.address: service for service in deployment.services}
        self._hosts = {host: each for each in deployment.endpoints for host in each.hosts}
        self._public: set[str] = set()  # The hosts that lead to gateways.
        self._links: dict[tuple[str, str, str], Link] = {}

    def add_service_entry(self, manifest: Manifest) -> None:
        for host in scalars(sequence(manifest.spec, "hosts")):
            if "*" not in host and host not in self._hosts:
                service = self._external(str(host), manifest.origin.place(host))
                service.resource = manifest.address
                self._name(host, manifest, [service.address])

    def add_ingress(self, manifest: Manifest) -> None:
        spec = manifest.spec
        gateway = self.gateway(manifest, manifest.kind, manifest.namespace, manifest.name)
        defaults = [mapping(spec, key) for key in ("defaultBackend", "backend", "to")]
        fallback = self._backends(manifest, defaults + mappings(spec, "alternateBackends"))
        own_hosts = [text(spec, "host"), text(spec, "virtualhost", "fqdn")]
        self._link(gateway, manifest, fallback, own_hosts, [(text(spec, "path"), "prefix")])
        for rule in mappings(spec, "rules"):
            hosts: list[str] = [text(rule, "host")]
            self._link(gateway, manifest, fallback, hosts, [("", "prefix")])
            for entry in mappings(rule, "http", "paths"):
                targets = self._backends(manifest, [mapping(entry, "backend")])
                self._link(gateway, manifest, targets, hosts, [_ingress_path(entry)])
        for route in mappings(spec, "routes"):
            hosts, paths = _traefik_match(text(route, "match"))
            paths += _paths(mappings(route, "conditions"))
            targets = self._backends(manifest, mappings(route, "services"))
            self._link(gateway, manifest, targets, [*own_hosts, *hosts], paths)

    def add_gateway_route(self, manifest: Manifest) -> None:
        hosts = list(scalars(sequence(manifest.spec, "hostnames")))
        for rule in mappings(manifest.spec, "rules") or [Mapping()]:
            targets = self._backends(manifest, mappings(rule, "backendRefs"))
            paths: list[_Path] = [
                (text(match, "path", "value"), _MATCHES.get(text(match, "path", "type"), "prefix"))
                for match in mappings(rule, "matches")
            ]
            for parent in mappings(manifest.spec, "parentRefs"):
                namespace, name = (
                    str(text(parent, "namespace") or manifest.namespace),
                    str(text(parent, "name")),
                )
                if text(parent, "kind") == "Service":
                    self._redirect(f"{name}.{namespace}", manifest, targets)
                else:
                    self._link(
                        self.gateway(manifest, "Gateway", namespace, name), manifest, targets, hosts, paths
                    )

    def add_virtual_service(self, manifest: Manifest) -> None:
        spec = manifest.spec
        hosts = list(scalars(sequence(spec, "hosts")))
        for route in mappings(spec, "http") + mappings(spec, "tcp") + mappings(spec, "tls") or [Mapping()]:
            targets: dict[str, Place] = {}
            destinations = [mapping(each, "destination") for each in mappings(route, "route")]
            for destination in [*destinations, mapping(route, "mirror")]:
                if host := text(destination, "host"):
                    place = manifest.origin.place(host)
                    targets = dict.fromkeys(self._behind(_qualified(host, manifest), place), place) | targets
            paths = _paths([mapping(match, "uri") for match in mappings(route, "match")])
            for reference in list(scalars(sequence(spec, "gateways"))) or [Scalar("mesh")]:
                if reference == "mesh":
                    for host in hosts:
                        self._redirect(_qualified(host, manifest), manifest, targets)
                else:
                    namespace, _, name = str(reference).rpartition("/")
                    gateway = self.gateway(manifest, "Gateway", namespace or manifest.namespace, name)
                    self._link(gateway, manifest, targets, [host for host in hosts if "." in host], paths)

    def gateway(self, manifest: Manifest, kind: str, namespace: str, name: str) -> Service:
        """The service for a way in. One that is declared elsewhere is placed at the route that names it."""
        address = f"{namespace}/{kind}/{name}"
        if address not in self._services:
            taken = any(service.name == name for service in self._services.values())
            name = f"{name}-{kind.lower()}" if taken else name
            self._add(
                Service(address, name, "gateway", manifest.place, manifest.address, namespace=namespace)
            )
        return self._services[address]

    def _backends(self, manifest: Manifest, backends: list[Mapping]) -> dict[str, Place]:
        targets: dict[str, Place] = {}
        for backend in backends:
            name = text(backend, "service", "name") or text(backend, "serviceName") or text(backend, "name")
            # A load balancer's action is written as a backend with this port.
            is_action = "use-annotation" in list(scalars(backend))
            if name and text(backend, "kind") in ("", "Service") and not is_action:
                host = f"{name}.{text(backend, 'namespace') or manifest.namespace}"
                place = manifest.origin.place(name)
                targets = dict.fromkeys(self._behind(host, place), place) | targets
        return targets

    def _behind(self, host: str, place: Place) -> Iterator[str]:
        endpoint = self._hosts.get(host)
        if endpoint is None and (release := self._unrendered_maker(host)):
            yield release
        elif endpoint is None:
            message = f"a route leads to {host}, which these manifests do not define"
            self._deployment.problems.append(Problem(place, "unknown backend", message))
        elif inside := self._hosts.get(endpoint.external_name):
            yield from inside.targets
        elif endpoint.external_name:
            yield self._external(endpoint.external_name, endpoint.place).address
        else:
            yield from endpoint.targets

    def _unrendered_maker(self, host: str) -> str:
        """The stand-in for the chart that makes a Service, whose name starts with the release's."""
        name, namespace = [*host.split("."), ""][:2]
        makers = [
            service.address
            for service in self._services.values()
            if service.kind == "workload" and not service.resource and service.namespace == namespace
            if name.startswith(f"{service.name}-")
        ]
        return max(makers, key=len, default="")

    def _link(
        self,
        gateway: Service,
        route: Manifest,
        targets: dict[str, Place],
        hosts: Sequence[str],
        paths: list[_Path],
    ) -> None:
        for target, place in targets.items():
            link = Link(gateway.address, target, f"{route.kind} {route.name}", place)
            if self._links.setdefault((link.source, link.target, link.via), link) is link:
                self._deployment.links.append(link)
        for host in filter(_PUBLIC_HOST.fullmatch, hosts):
            if host not in self._hosts:
                self._name(host, route, [])
                self._public.add(host)
            if host in self._public:
                endpoint = self._hosts[host]
                endpoint.targets += [gateway.address] * (gateway.address not in endpoint.targets)
                endpoint.rules += [
                    PathRule(str(path) or "/", match, list(targets), next(iter(targets.values())))
                    for path, match in (paths or [("", "prefix")])
                    if targets
                ]

    def _redirect(self, host: str, manifest: Manifest, targets: dict[str, Place]) -> None:
        """A mesh sends what is dialled at a host to the route's destinations."""
        if endpoint := self._hosts.get(host):
            endpoint.targets += [target for target in targets if target not in endpoint.targets]
        elif "*" not in host:
            self._name(host, manifest, list(targets))

    def _name(self, host: str, manifest: Manifest, targets: list[str]) -> None:
        self._hosts[host] = Endpoint([str(host)], targets, manifest.place, manifest.namespace)
        self._deployment.endpoints.append(self._hosts[host])

    def _external(self, host: str, place: Place) -> Service:
        if host not in self._services:
            self._add(Service(host, host, "external", place))
        return self._services[host]

    def _add(self, service: Service) -> None:
        self._services[service.address] = service
        self._deployment.services.append(service)


def _ingress_path(entry: Mapping) -> _Path:
    """Unless it is exact, a path may be a load balancer's glob or one of nginx's patterns."""
    path = text(entry, "path")
    if text(entry, "pathType") == "Exact":
        return path, "exact"
    plain = re.sub(r"(?<!\.)\*$", "", path)
    return (path, "regex") if re.search(r"[*(\[$^+?|]", plain) else (plain, "prefix")


def _paths(conditions: list[Mapping]) -> list[_Path]:
    return [(text(one, key), _MATCHES[key]) for one in conditions for key in one if key in _MATCHES]


def _traefik_match(rule: str) -> tuple[list[str], list[_Path]]:
    routes = traefik.routes_of(rule) if rule else []
    hosts = dict.fromkeys(route.host for route in routes if route.host)
    return list(hosts), list(dict.fromkeys((route.path, route.match) for route in routes))


def _qualified(host: str, manifest: Manifest) -> str:
    """Istio reads a host with no dot as a Service in the route's own namespace."""
    return str(host) if "." in host else f"{host}.{manifest.namespace}"
