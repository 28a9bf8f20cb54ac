"""nginx's passes and upstreams."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from graph_model.place import Place
from infra_parsers.app_config.model import Entry, Route

_PASSES = ("proxy_pass", "grpc_pass", "fastcgi_pass", "uwsgi_pass", "scgi_pass", "memcached_pass")
MARK = re.compile(rf"\b(?:{'|'.join(_PASSES)})\s|^\s*upstream\s+\S+\s*\{{", re.MULTILINE)

_TOKEN = re.compile(
    r"""\#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[;{}]|(?:\$\{[^}\n]{0,200}\}|[^\s;{}])+|\n"""
)
_TARGET = re.compile(r"(\w+://)?([^/$]*)(.*)")


@dataclass
class _Block:
    """What holds in a block, from itself and from those around it."""

    upstream: str = ""
    location: Route | None = None
    hosts: list[str] = field(default_factory=list)  # One list for a server and all that is in it.

    def inner(self, words: list[str]) -> "_Block":
        match words:
            case ["upstream", name]:
                return _Block(upstream=name)
            case ["server"]:
                return _Block()
            case ["location", *arguments] if arguments:
                return _Block(location=_location(arguments), hosts=self.hosts)
        return self


def directives(start: Place, text: str) -> list[Entry]:
    """Every directive with its arguments. Those of an upstream block have the key `upstream.NAME.server`."""
    statements = list(_statements(start, text))
    for block, words, _ in statements:
        if words[0] == "server_name":
            block.hosts += [re.sub(r"^\.", "*.", name) for name in words[1:] if not name.startswith("~")]
        elif words[0] == "listen" and "default_server" in words:
            block.hosts.append("")
    return [
        Entry(
            f"upstream.{block.upstream}.{words[0]}" if block.upstream else words[0],
            " ".join(words[1:]),
            place,
            routes=_routes(block) if words[0] in _PASSES else (),
        )
        for block, words, place in statements
    ]


def _statements(start: Place, text: str) -> Iterator[tuple[_Block, list[str], Place]]:
    blocks = [_Block()]
    words: list[str] = []
    line = first_line = max(start.line, 1)
    for token in _TOKEN.findall(text):
        if token in (";", "{") and words:
            yield blocks[-1], words, Place(start.file, first_line)
        if token == "{":
            blocks.append(blocks[-1].inner(words))
        elif token == "}" and len(blocks) > 1:
            blocks.pop()
        if token in (";", "{", "}"):
            words = []
        elif not token.startswith(("#", "\n")):
            first_line = first_line if words else line
            words.append(token.strip("\"'"))
        line += token.count("\n")


def _location(arguments: list[str]) -> Route:
    modifier, path = arguments[0], arguments[-1]
    if path.startswith("@"):  # `try_files` falls back on it.
        return Route()
    return Route("", path, "exact" if modifier == "=" else "regex" if modifier in ("~", "~*") else "prefix")


def _routes(block: _Block) -> tuple[Route, ...]:
    hosts = dict.fromkeys("" if host == "_" else host for host in block.hosts or [""])
    return tuple(replace(block.location, host=host) for host in hosts) if block.location else ()


def targets(entries: list[Entry]) -> list[Entry]:
    """Of the directives, the passes with nginx's own variables filled in, and the upstreams' servers."""
    assigned: dict[str, str] = {}
    kept = []
    for entry in entries:
        if entry.key == "set":
            name, _, value = entry.value.partition(" ")
            assigned[name.lstrip("$")] = value
        elif entry.key in _PASSES:
            value = re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda m: assigned.get(m[1] or m[2], m[0]), entry.value)
            kept.append(replace(entry, value=re.sub(r"\$(request_uri|uri|is_args|args|\d)\b", "", value)))
        elif entry.key.startswith("upstream.") and entry.key.endswith(".server"):
            kept.append(replace(entry, value=entry.value.partition(" ")[0]))
    return kept


def resolve_upstreams(entries: list[Entry]) -> list[Entry]:
    """Replace each pass to an upstream, which another file may define, with one for each of its servers."""
    servers = defaultdict(list)
    for entry in entries:
        servers[entry.key].append(entry)
    # A request for a host that no server names goes to the default one.
    is_one_server = len({tuple(r.host for r in entry.routes) for entry in entries if entry.routes}) == 1
    resolved = []
    for entry in entries:
        if entry.key in _PASSES and (target := _TARGET.match(entry.value)):
            scheme, host, path = target.groups("")
            defaults = (replace(route, host="") for route in entry.routes if is_one_server)
            entry = replace(entry, routes=tuple(dict.fromkeys((*entry.routes, *defaults))))
            resolved += [
                replace(server, key=entry.key, value=scheme + server.value + path, routes=entry.routes)
                for server in servers[f"upstream.{host}.server"]
            ] or [entry]
    return list(dict.fromkeys(resolved))
