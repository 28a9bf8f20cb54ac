"""The servers of HAProxy's backends."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from graph_model.place import Place
from infra_parsers.app_config.model import Entry, PathMatch, Route

_SECTIONS = ("global", "defaults", "frontend", "backend", "listen", "resolvers", "peers", "mailers", "ring")
_PATH_TESTS: dict[str, PathMatch] = {
    "path": "exact",
    "path_beg": "prefix",
    "url_beg": "prefix",
    "path_reg": "regex",
}
_METHODS: dict[str, PathMatch] = {"beg": "prefix", "reg": "regex"}
_HOST_TEST = re.compile(r"(req\.)?hdr(_dom)?\(host\)(,\w+)*|ssl_fc_sni", re.IGNORECASE)
_TERM = re.compile(r"!? ?\{ [^{}]* \}|\S+")
_MOST_ROUTES = 100


def servers(start: Place, text: str) -> list[Entry]:
    addresses: list[tuple[str, Entry]] = []
    routes: dict[str, list[Route]] = defaultdict(list)
    acls: dict[str, list[Route]] = {}
    section = name = ""
    for number, line in enumerate(text.split("\n"), max(start.line, 1)):
        match line.partition("#")[0].replace('"', "").split():
            case [keyword, *rest] if keyword in _SECTIONS:
                section, name, acls = keyword, "".join(rest[:1]), {}
                routes[name] += [Route()] * (keyword == "listen")
            case ["server", _, address, *_] | ["server-template", _, _, address, *_]:
                if section in ("backend", "listen"):
                    addresses.append((name, Entry("server", address, Place(start.file, number))))
            case ["acl", acl, *test]:
                acls.setdefault(acl, []).extend(_tested(test))
            case ["default_backend", backend] | ["use_backend", backend]:
                routes[backend].append(Route())
            case ["use_backend", backend, "if", *condition]:
                for alternative in re.split(r" (?:\|\||or) ", " ".join(condition)):
                    routes[backend] += _meeting(_TERM.findall(alternative), acls)
    return [replace(entry, routes=tuple(routes[backend])) for backend, entry in addresses]


def _meeting(terms: list[str], acls: dict[str, list[Route]]) -> list[Route]:
    """The routes on which all terms hold. None if one is negated, or tests something else."""
    routes = [Route()]
    for term in terms:
        options = list(_tested(term.split()[1:-1])) if term.startswith("{") else acls.get(term, [])
        routes = [
            replace(route, host=option.host) if option.host else replace(option, host=route.host)
            for route in routes
            for option in options
        ][:_MOST_ROUTES]
    return routes


def _tested(test: list[str]) -> Iterator[Route]:
    fetch, *rest = test or [""]
    flags = dict(pairwise(rest))
    for value in rest if "-f" not in flags else ():
        if value.startswith("-") or value == flags.get("-m"):
            continue
        if fetch in _PATH_TESTS:
            yield Route("", value, _METHODS.get(flags.get("-m", ""), _PATH_TESTS[fetch]))
        elif _HOST_TEST.fullmatch(fetch):
            yield Route(value)
