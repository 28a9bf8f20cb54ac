"""The ways into the code of an overview: programs, routes, topics, and the public names of a library."""

import re
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from cypher.channel import Row
from query.overview.answer import EntryPoints, Name, Program, RouteGroup
from query.overview.part import Files

_MOST_NAMES = 60
_LARGEST_GROUP = 0.5  # A group with more of the routes, such as `/api`, is divided.
_TOOLING = re.compile(r"(^|/)(\.[^/]+|scripts?|tools?|hack|ci|docs?|testing|bench\w*)/|(^|/)setup\.py$")


def entry_points(files: Files, wires: Sequence[Row], is_library: bool) -> EntryPoints:
    consumed = sorted((row for row in wires if row["type"] == "CONSUMES"), key=lambda row: -row["users"])
    routes = _route_groups([row for row in wires if row["type"] == "HANDLES"])
    public, public_total = _most_used(files, public=True) if is_library else ([], 0)
    has_way_in = public or routes or consumed or files.service
    return EntryPoints(
        _programs(files, has_others=bool(has_way_in)),
        routes,
        list(dict.fromkeys(row["name"] for row in consumed)),
        public,
        public_total,
        [] if has_way_in else _most_used(files, public=False)[0],
    )


def _most_used(files: Files, public: bool) -> tuple[list[Name], int]:
    """The first few, each name once, and how many there are."""
    rows = files.rows("most_used", public=public, most=_MOST_NAMES)
    named: dict[str, Row] = {}
    for row in rows:
        named.setdefault(row["symbol"]["name"], row["symbol"])
    return msgspec.convert(list(named.values()), list[Name]), rows[0]["total"] if rows else 0


def _programs(files: Files, has_others: bool) -> list[Program]:
    """The project's own tools are left out, unless a service starts in one or there is no other way in."""
    rows = files.rows("programs")
    proper = [
        row
        for row in rows
        if row["services"] or not (row["language"] == "shell" or _TOOLING.search(row["path"]))
    ]
    ranked = sorted(
        proper if proper or has_others else rows,
        key=lambda row: (
            not row["services"],
            row["language"] == "shell",
            -row["imports"],
            row["repo"],
            row["path"],
        ),
    )
    return msgspec.convert(ranked, list[Program])


def _route_groups(routes: Sequence[Row]) -> list[RouteGroup]:
    steps = [(route, _steps(route)) for route in routes]
    pending, groups = [(1, steps)], []
    while pending:
        depth, members = pending.pop()
        by_start = defaultdict(list)
        for route, path in members:
            by_start[route["kind"], "".join(path[:depth])].append((route, path))
        for (kind, start), group in by_start.items():
            goes_on = any(len(path) > depth for _, path in group)
            if goes_on and len(group) > max(_LARGEST_GROUP * len(routes), 4):
                pending.append((depth + 1, group))
            else:
                groups.append(RouteGroup(start, kind, len(group), group[0][0]["name"]))
    return sorted(groups, key=lambda group: (-group.routes, group.name, group.kind))


def _steps(route: Row) -> list[str]:
    if route["kind"] == "http":
        return re.findall(r"/[^/]*|^[^/]+", route["template"] or "/")
    return [re.sub(r"[./][^./]*$", "", route["name"])]
