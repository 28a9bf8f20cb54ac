"""Traefik's rules, and the routers of its file provider."""

import re
from collections import defaultdict

from msgspec.structs import replace

from infra_parsers.app_config.model import Entry, PathMatch, Route

_PATH_MATCHERS: dict[str, PathMatch] = {
    "path": "exact",
    "pathstrip": "exact",
    "pathprefix": "prefix",
    "pathprefixstrip": "prefix",
    "pathregexp": "regex",
}
_TOKEN = re.compile(r"""(\w+)\(((?:`[^`]*`|"[^"]*"|[\s,])*)\)|\|\||&&|[()!]""")
_MOST_TOKENS = 200
_MOST_ROUTES = 100
_ROUTER_RULE = re.compile(r"(http\.routers\..+)\.rule")
_SERVER = re.compile(r"http\.services\.(.+)\.loadBalancer\.servers\[\d+\]\.url", re.IGNORECASE)


def routes_of(rule: str) -> list[Route]:
    """Only hosts and paths are compared, so any other matcher, and any negated one, lets all through."""
    if "(" not in rule:  # The first version's `Host:a,b;PathPrefix:/c`.
        routes = [Route()]
        for name, _, values in (matcher.partition(":") for matcher in rule.split(";")):
            routes = _both(routes, _matcher(name.strip(), re.findall(r"[^,\s]+", values)))
        return routes
    return _alternatives(list(_TOKEN.finditer(rule))[:_MOST_TOKENS][::-1])


def with_routes(entries: list[Entry]) -> list[Entry]:
    """Those of a file of dynamic configuration, each server with the routes to its service."""
    values = {entry.key: entry.value for entry in entries}
    routes: dict[str, list[Route]] = defaultdict(list)
    for key, rule in values.items():
        if router := _ROUTER_RULE.fullmatch(key):
            routes[values.get(f"{router[1]}.service", "").removesuffix("@file")] += routes_of(rule)
    return [
        replace(entry, routes=tuple(routes[server[1]])) if (server := _SERVER.fullmatch(entry.key)) else entry
        for entry in entries
    ]


def _alternatives(tokens: list[re.Match[str]]) -> list[Route]:
    """Takes tokens from the end of the list, up to a closing parenthesis."""
    earlier, routes, is_negated = list[Route](), [Route()], False
    while tokens and (token := tokens.pop())[0] != ")":
        if token[0] == "||":
            earlier, routes = earlier + routes, [Route()]
        elif token[0] == "(" or token[1]:
            values = re.findall(r'[`"]([^`"]*)[`"]', token[2] or "")
            operand = _matcher(token[1], values) if token[1] else _alternatives(tokens)
            routes = routes if is_negated else _both(routes, operand)
        is_negated = token[0] == "!"
    return earlier + routes


def _matcher(name: str, values: list[str]) -> list[Route]:
    if match := _PATH_MATCHERS.get(name.lower()):
        return [Route("", path, "regex" if "{" in path else match) for path in values]
    return list(map(Route, values)) if name.lower() in ("host", "hostheader", "hostsni") else [Route()]


def _both(routes: list[Route], others: list[Route]) -> list[Route]:
    pairs = ((route, other) for route in routes for other in others)
    return [
        replace(max(route, other, key=lambda one: len(one.path)), host=route.host or other.host)
        for route, other in pairs
    ][:_MOST_ROUTES]
