"""The upstreams in a Caddyfile."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from graph_model.place import Place
from infra_parsers.app_config.model import Entry, Route, host_of

_MOST_NESTED = 20
_MOST_DIRECTIVES = 10_000  # Counting a snippet's each time that it is imported.
_MOST_ROUTES = 100
_VARIABLE = re.compile(r"\{(?:\$|env\.)(\w+)(?::([^{}\s]*))?\}")
_WORD = re.compile(r'"[^"]*"|`[^`]*`|#.*|\S+')
_SCOPES = ("handle", "handle_path", "route")
_UPSTREAMS = ("reverse_proxy", "php_fastcgi", "forward_auth")


@dataclass
class _Line:
    words: list[str]
    place: Place
    block: list["_Line"] = field(default_factory=list)


def upstreams(start: Place, text: str) -> list[Entry]:
    lines = _parse(start, _VARIABLE.sub(_as_shell, text))
    snippets = {line.words[0].strip("()"): line.block for line in lines if _starts(line, "(")}
    sites = [line for line in lines if line.words and not _starts(line, "(") and line.words[0] != "import"]
    if sites and not sites[0].block:  # A file's only site needs no braces.
        sites = [_Line(sites[0].words, sites[0].place, sites[1:])]
    directives = (
        directive
        for site in sites
        for directive in _walk(site.block, list(map(Route, site_hosts(site.words))), {}, snippets, 0)
    )
    return [
        entry for line, routes in islice(directives, _MOST_DIRECTIVES) for entry in _entries(line, routes)
    ]


def site_hosts(addresses: list[str]) -> list[str]:
    return list(dict.fromkeys(host_of(one) for word in addresses for one in word.split(",") if one))


def path_route(pattern: str) -> Route:
    start, star, rest = pattern.partition("*")
    return Route("", start or "/", "regex" if rest else "prefix" if star else "exact")


def _as_shell(variable: re.Match[str]) -> str:
    return f"${{{variable[1]}}}" if variable[2] is None else f"${{{variable[1]}-{variable[2]}}}"


def _starts(line: _Line, mark: str) -> bool:
    return bool(line.words) and line.words[0].startswith(mark)


def _parse(start: Place, text: str) -> list[_Line]:
    blocks: list[list[_Line]] = [[]]
    for number, written in enumerate(text.split("\n"), max(start.line, 1)):
        words = [word.strip('"`') for word in _WORD.findall(written) if not word.startswith("#")]
        if words == ["}"] and len(blocks) > 1:
            blocks.pop()
        elif words:
            line = _Line(words[:-1] if words[-1] == "{" else words, Place(start.file, number))
            if len(blocks) == 1 and blocks[0] and "".join(blocks[0][-1].words).endswith(","):
                line.words[:0] = blocks[0].pop().words
            blocks[-1].append(line)
            blocks += [line.block] * (words[-1] == "{")
    return blocks[0]


def _walk(
    lines: list[_Line],
    routes: list[Route],
    matchers: dict[str, _Line],
    snippets: dict[str, list[_Line]],
    depth: int,
) -> Iterator[tuple[_Line, list[Route]]]:
    """Each directive without its matcher, and the routes that it applies to."""
    matchers = matchers | {line.words[0]: line for line in lines if _starts(line, "@")}
    for line in (line for line in lines if line.words and depth < _MOST_NESTED):
        name, *arguments = line.words
        matcher = arguments.pop(0) if arguments and arguments[0].startswith(("/", "@", "*")) else "*"
        matched = _narrowed(routes, matcher, matchers)[:_MOST_ROUTES]
        yield _Line([name, *arguments], line.place, line.block), matched
        if name in _SCOPES:
            yield from _walk(line.block, matched, matchers, snippets, depth + 1)
        elif name == "import" and arguments:
            yield from _walk(snippets.get(arguments[0], []), routes, matchers, snippets, depth + 1)


def _narrowed(routes: list[Route], matcher: str, matchers: dict[str, _Line]) -> list[Route]:
    """No routes for a matcher that looks at anything but the host and the path."""
    if matcher == "*":
        return routes
    named = matchers.get(matcher)
    conditions = [named.words[1:], *(line.words for line in named.block)] if named else [["path", matcher]]
    paths, hosts = list[Route](), list[str]()
    for kind, *values in filter(None, conditions):
        if kind == "path":
            paths += map(path_route, values)
        elif kind == "path_regexp":
            paths += (Route("", pattern, "regex") for pattern in values[-1:])
        elif kind == "host":
            hosts += values
        else:
            return []
    return [
        replace(path, host=host)
        for route in routes
        for path in paths[:_MOST_ROUTES] or [route]
        for host in hosts[:_MOST_ROUTES] or [route.host]
    ]


def _entries(line: _Line, routes: list[Route]) -> Iterator[Entry]:
    name = line.words[0]
    served = () if name == "forward_auth" else tuple(routes)
    for listing in (line, *(inner for inner in line.block if inner.words[:1] == ["to"])):
        for address in listing.words[1:] if name in _UPSTREAMS else ():
            if not address.startswith("unix"):
                yield Entry(f"{name}.upstream", address, listing.place, routes=served)
