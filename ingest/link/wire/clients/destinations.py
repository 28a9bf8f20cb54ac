"""Where a request's URL leads in each service that sends it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ingest.link.deployment import Deployed, Topology
from ingest.link.deployment.addresses import addresses_in
from ingest.link.wire.clients.index import HOLE, TEXTS_KEPT
from ingest.link.wire.clients.model import ROUTE_NAME, BaseUrl, Request, Text
from ingest.link.wire.paths import normal
from ingest.resolve.flow import Env

_URL = re.compile(
    r"(?:(?:(?:[\w+]+:|\{\}:|\{\}(?=//(?:\{|[\w-]+[.:])))?//|(?=\{\}|[\w.-]+:\d))(?P<host>[^/?#]*))?"
    r"(?P<path>[^?#\s]*)(?:[?#].*| [#.].*)?",
    re.DOTALL,
)
_ABSOLUTE = re.compile(r"([\w+]+:|\{\}:)//|[\w.-]+:\d")
_NAMED = re.compile(rf"{ROUTE_NAME}([^/]+)/(\{{\}}|\?.*)?$", re.DOTALL)
_NAME_INSIDE = re.compile(rf"{ROUTE_NAME}[^/]*/")
_PUBLIC_HOST = re.compile(r"[\w.{}-]+\.[a-z]{2,}")
_PLACEHOLDER_HOST = re.compile(r"example\.(com|org)|localhost\.\w+|[\w.-]+\.localhost")
_MOST_BASES = 4


class Destination(NamedTuple):
    request: Request
    host: str = ""
    path: str = ""
    services: Sequence[Deployed] = ()
    inner_paths: Sequence[str] = ()  # What those may be asked for, once a prefix is taken off.
    is_outside: bool = False
    is_rewritten: bool = False  # A gateway may change the path, so a miss is no finding.
    route_name: str = ""


class Destinations:
    def __init__(self, topology: Topology, bases: Sequence[BaseUrl]) -> None:
        self._topology = topology
        by_key: dict[str, list[BaseUrl]] = {}
        for base in bases:
            by_key.setdefault(base.key, []).append(base)
        self._bases = {key: _agreed(given) for key, given in by_key.items()}
        self._services = cache(_services_at)

    def of(self, request: Request) -> Iterator[Destination]:
        given = next((self._bases[key] for key in request.base_keys if key in self._bases), [()])
        bases = [request.base] if request.base else given
        senders: list[Deployed | None] = [*self._topology.running(request.sender.place.file)]
        for deployed in senders if senders and request.sender.role != "test" else [None]:
            for base in bases:
                if destination := self._destination(request, base, deployed):
                    yield destination

    def _destination(self, request: Request, base: Text, deployed: Deployed | None) -> Destination | None:
        text, start = _filled(request.url, deployed), request.url
        if named := _NAMED.search(text):
            return Destination(request, route_name=named[1])
        text = _NAME_INSIDE.sub(HOLE, text)
        if base and not _ABSOLUTE.match(text) and not (text.startswith(HOLE) and isinstance(start[0], Env)):
            above, start = _filled(base, deployed), base
            if request.slash_resets and text.startswith("/"):
                above = re.sub(r"(?<![:/])/(?!/).*", "", above)
            text = f"{above.rstrip('/')}/{text.lstrip('/')}"
        if not (url := _host_and_path(text)):
            return None
        host, path = url
        variable = next((part for part in start[:2] if isinstance(part, Env)), None)
        if deployed and host and (behind := _behind_gateway(request, host, path, variable, deployed)):
            return behind
        services = self._services(deployed, host, variable) if deployed and host else []
        outside = [service.name for service in services if service.service.kind == "external"]
        if outside or (not services and HOLE not in host and _PUBLIC_HOST.fullmatch(host)):
            return Destination(request, (*outside, host)[0], path, is_outside=True)
        return Destination(request, host, path, services, _inner_paths(services, path))


@lru_cache(maxsize=TEXTS_KEPT)
def _host_and_path(text: str) -> tuple[str, str] | None:
    # An unknown base that a word follows ends in a slash.
    url = _URL.fullmatch(re.sub(r"^((?:\{\})+)(?=[A-Za-z])", r"\1/", text))
    if url is None or not text:
        return None
    path = normal(re.sub(r"^(\.\.?/)+", "", url["path"]))
    host = (url["host"] or "").rpartition("@")[2]
    return "localhost" if _PLACEHOLDER_HOST.fullmatch(host) else host, path


def _agreed(bases: list[BaseUrl]) -> list[Text]:
    """One place may choose among URLs. Where several places differ, nothing says which is meant."""
    urls = list(dict.fromkeys(base.url for base in bases))
    is_clear = len(urls) == 1 or (len({base.place for base in bases}) == 1 and len(urls) <= _MOST_BASES)
    return urls if is_clear else [(None,)]


def _filled(text: Text, deployed: Deployed | None) -> str:
    def value_of(variable: Env) -> str:
        setting = deployed.setting(variable.name, variable.relaxed) if deployed else None
        return (setting.value if setting else variable.default) or HOLE

    parts = (part if isinstance(part, str) else value_of(part) if part else HOLE for part in text)
    return "".join(parts).replace("<unknown>", HOLE).strip()


def _services_at(deployed: Deployed, host: str, variable: Env | None) -> list[Deployed]:
    if HOLE not in host.partition(":")[0]:
        return deployed.named_by(f"http://{host.replace(':' + HOLE, '')}", "url")
    return deployed.points_to(variable.name, variable.relaxed) if variable else []


def _inner_paths(services: Sequence[Deployed], path: str) -> list[str]:
    """A route lacks its context path if environments differ in that."""
    prefix = services[0].context_path if services else ""
    return [path, path.removeprefix(prefix) or "/"] if f"{path}/".startswith(f"{prefix}/") else [path]


def _behind_gateway(
    request: Request, host: str, path: str, variable: Env | None, deployed: Deployed
) -> Destination | None:
    addresses = addresses_in(f"http://{host.partition(':')[0]}", "url")
    if variable and HOLE in host.partition(":")[0]:
        addresses += [
            lead.address for lead in deployed.leads_of(variable.name, variable.relaxed) if lead.address
        ]
    for address in addresses:
        asked, hosts = address._replace(path=path), deployed.site.hosts
        match = hosts.resolve(asked, deployed.service)
        match = hosts.behind(match, asked) or match
        if match.rule and (services := deployed.site.at(list(match.targets))):
            stripped = path.removeprefix(match.rule.path.partition("(")[0].rstrip("/*")) or "/"
            inner = [*_inner_paths(services, path), *_inner_paths(services, stripped)]
            return Destination(request, host, path, services, inner, is_rewritten=True)
    return None
