"""Reverse proxies that learn their routes from the labels or variables of other containers."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from graph_model.deployment import UNKNOWN, Deployment, Endpoint, Link, PathRule, Service
from infra_parsers.app_config.model import Route
from infra_parsers.app_config.proxies import caddy, traefik
from infra_parsers.compose.model import Model, scalar, table
from infra_parsers.compose.variables import Text

_TRAEFIK_RULE = re.compile(r"(traefik\.(http\.routers\.[^.]+|([^.]+\.)?frontend))\.rule")
_TRAEFIK_AUTH = re.compile(r"traefik\..*\.(forwardauth|auth\.forward)\.address")
_TRAEFIK_CONSTRAINT = re.compile(r"constraints=[^!|]*?Label\(`([^`]+)`, *`([^`]+)`\)", re.IGNORECASE)
_CADDY_PROXY = re.compile(r"(caddy(?:_\d+)?)(\..+)?\.(?:\d+_)?(?:reverse_proxy|php_fastcgi)(?:_\d+)?")


class _Exposure(NamedTuple):
    """A label or a variable by which a service asks a proxy for requests."""

    name: str
    value: Text
    routes: list[Route]
    host: str = ""  # When the proxy is to call another service than the one that says so.


def add_proxy_routes(deployment: Deployment, defined: Model, products: dict[str, str]) -> None:
    """`products` has the image that each service is, or is built on. A proxy may run outside the project."""
    hosts = {host: endpoint.targets[0] for endpoint in deployment.endpoints for host in endpoint.hosts}
    for image, exposures_of in _PROXIES.items():
        proxies = [one for one in deployment.services if re.search(image, products[one.name])]
        for service in deployment.services:
            own = defined[service.name]
            labels = {**table(own, "labels"), **table(own, "deploy", "labels")}
            watching = [proxy.address for proxy in proxies if _watches(proxy, labels)]
            for exposure in exposures_of(labels, own) if watching or not proxies else ():
                if (target := hosts.get(exposure.host or service.name)) and target not in watching:
                    _add(deployment, watching, target, exposure)


def _add(deployment: Deployment, proxies: list[str], target: str, exposure: _Exposure) -> None:
    place = exposure.value.place
    deployment.links += [Link(proxy, target, exposure.name, place) for proxy in proxies]
    for route in exposure.routes:
        rule = PathRule(route.path, route.match, [target], place)
        hosts = [route.host] if route.host else []
        if UNKNOWN not in route.path and (hosts or proxies):
            deployment.endpoints.append(Endpoint(hosts, proxies, place, rules=[rule], is_proxied=True))


def _watches(proxy: Service, labels: Model) -> bool:
    """Whether Traefik's own options let it see a container. Other proxies have no such options."""
    given = (f"{setting.name}={setting.value}" for setting in proxy.settings)
    options = " ".join((*proxy.containers[0].command, *given))
    constraint = _TRAEFIK_CONSTRAINT.search(options)
    is_enabled = "traefik.enable" in labels or "exposedbydefault=false" not in options.lower()
    return is_enabled and (not constraint or labels.get(constraint[1]) == constraint[2])


def _for_traefik(written: Model, _: Model) -> Iterator[_Exposure]:
    labels = {name.lower(): value for name, value in written.items() if isinstance(value, Text)}
    if labels.get("traefik.enable", "").lower() == "false":
        return
    has_router = False
    for name, value in labels.items():
        if rule := _TRAEFIK_RULE.fullmatch(name):
            has_router = True
            # A service of another provider, such as `api@internal`, is not this container.
            if labels.get(f"{rule[1]}.service", "").partition("@")[2] in ("", "docker", "swarm"):
                yield _Exposure(name, value, traefik.routes_of(value))
        elif _TRAEFIK_AUTH.fullmatch(name) and (url := re.match(r"\w+://([\w.-]+)", value)):
            yield _Exposure(name, value, [], url[1])
    for name, value in labels.items() if not has_router else ():
        if re.fullmatch(r"traefik\.(enable|port|(tcp|udp|http)\.(routers|services)\..*)", name):
            yield _Exposure(name, value, [])
            return


def _for_caddy(labels: Model, _: Model) -> Iterator[_Exposure]:
    for name, value in labels.items():
        if (directive := _CADDY_PROXY.fullmatch(name)) and isinstance(value, Text):
            scope = (scalar(labels, directive[1] + directive[2]) if directive[2] else None) or ""
            matcher = next((word for word in (*value.split()[:1], scope) if word.startswith(("/", "@"))), "*")
            hosts = caddy.site_hosts((scalar(labels, directive[1]) or "").split())
            routes = [replace(caddy.path_route(matcher), host=host) for host in hosts if matcher[0] != "@"]
            named = None if "upstreams" in value else re.search(r"([\w.-]+)(:\d+)?$", value)
            yield _Exposure(name, value, routes, named[1] if named else "")


def _for_nginx_proxy(_: Model, service: Model) -> Iterator[_Exposure]:
    variables = table(service, "environment")
    path = str(scalar(variables, "VIRTUAL_PATH") or "/")
    route = Route("", path.lstrip("~* "), "regex" if path.startswith("~") else "prefix")
    if hosts := scalar(variables, "VIRTUAL_HOST"):
        names = (host for host in re.findall(r"[^,\s]+", hosts) if not host.startswith("~"))
        yield _Exposure("VIRTUAL_HOST", hosts, [replace(route, host=host) for host in names])
    if table_of_hosts := scalar(variables, "VIRTUAL_HOST_MULTIPORTS"):
        yield _Exposure("VIRTUAL_HOST_MULTIPORTS", table_of_hosts, [])


# By a pattern of the proxy's image.
_PROXIES: dict[str, Callable[[Model, Model], Iterator[_Exposure]]] = {
    r"(^|/)traefik(:|@|$)": _for_traefik,
    r"(^|/)caddy-docker-proxy(:|@|$)": _for_caddy,
    r"(^|/)nginx-proxy(:|@|$)": _for_nginx_proxy,
}
