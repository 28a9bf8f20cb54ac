"""Envoy's static clusters."""

import re
from collections import defaultdict

from infra_parsers.app_config.model import Entry, PathMatch, Route

_ADDRESS = re.compile(r"(.*\bclusters\[\d+\])\..*socket_address\.address")
_ROUTED_TO = re.compile(r"((.*)\.routes\[\d+\])\.route\.(?:cluster|weighted_clusters\.clusters\[\d+\]\.name)")
_DOMAIN = re.compile(r"(.*)\.domains\[\d+\]")
_MATCHES: dict[str, PathMatch] = {
    "prefix": "prefix",
    "path_separated_prefix": "prefix",
    "path": "exact",
    "safe_regex.regex": "regex",
}


def clusters(entries: list[Entry]) -> list[Entry]:
    values = {entry.key: entry.value for entry in entries}
    routes = _routes_by_cluster(values)
    servers = []
    for entry in entries:
        if address := _ADDRESS.fullmatch(entry.key):
            name = values.get(f"{address[1]}.name", "")
            port = values.get(entry.key.removesuffix("address") + "port_value")
            value = entry.value + (f":{port}" if port else "")
            servers.append(Entry(f"clusters.{name}", value, entry.place, routes=tuple(routes[name])))
    return servers


def _routes_by_cluster(values: dict[str, str]) -> dict[str, list[Route]]:
    domains: dict[str, list[str]] = defaultdict(list)
    routes: dict[str, list[Route]] = defaultdict(list)
    for key, value in values.items():
        if domain := _DOMAIN.fullmatch(key):
            domains[domain[1]].append("" if value == "*" else value)
    for key, cluster in values.items():
        if routed := _ROUTED_TO.fullmatch(key):
            routes[cluster] += [
                Route(host, path, match)
                for name, match in _MATCHES.items()
                if (path := values.get(f"{routed[1]}.match.{name}"))
                for host in domains[routed[2]]
            ]
    return routes
