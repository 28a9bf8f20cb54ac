"""Where routes and OpenAPI files disagree, within what each file sets out to describe."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import cast

from graph_model.findings import Finding
from graph_model.graph import Graph
from graph_model.place import Place
from graph_model.tree import Tree
from ingest.link.deployment import Topology
from ingest.link.wire.clients.index import HOLE, Target, segments
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.contracts import Coverage, area, root
from ingest.link.wire.paths import ANY

# For operators and for the API's own documentation.
_OPERATIONAL = re.compile(
    r"/_*(health\w*|heartbeat|ping|metrics|(liveness|readiness|ready|live)z?|actuator|debug|pprof|"
    r"swagger[\w-]*|openapi[\w.]*|api-docs|redoc|\.well-known)_*(/|$)"
)
# A file that has none of such an area leaves it out on purpose.
_SET_APART = re.compile(
    r"_.*|o?auth\w*|oidc|saml|sso|(log|sign)[-_]?(in|out)|callbacks?|(web)?hooks?|internal|private|admin|"
    r"dev|test\w*|status|version|info|docs?|schema|graphi?ql|ws|websocket|static|assets|"
)
_REFUSAL = re.compile(r"\b(410|501)\b|(\b|Status|_)(Gone|GONE)|(?i:not_?implemented|unimplemented)")
_BRANCH = re.compile(r"\b(if|unless|switch|case|when|match|catch|except|rescue)\b")
_HIDDEN = re.compile(
    r"include_in_schema\s*=\s*False|@(Hidden|ApiIgnore|ApiExclude\w+)\b|IgnoreApi\s*=\s*true|"
    r"ExcludeFromDescription|\b(hidden|hide)\s*[=:]\s*true|\b(exclude\s*=\s*True|swagger\.ignore)"
)


def drift(graph: Graph, tree: Tree, topology: Topology, coverages: Sequence[Coverage]) -> Iterator[Finding]:
    # A file that is mostly unserved is another system's, or its routes were not read.
    judged = [coverage for coverage in coverages if coverage.described and _is_mostly_served(coverage)]
    judged.sort(key=lambda coverage: (-len(coverage.described), len(coverage.unserved)))
    # One that adds nothing to a better one is a copy, an excerpt or an earlier release.
    current = [
        coverage
        for rank, coverage in enumerate(judged)
        if not any(coverage.described <= better.described for better in judged[:rank])
    ]
    for coverage in current:
        for operation in _unserved(coverage):
            title, file = f"{operation.method} {operation.path}", coverage.contract.file
            message = f"{posixpath.basename(file)} has {title}, and no route serves it."
            yield code_finding(
                topology, "contract-drift", "warning", title, message, Place(file, operation.line)
            )
    for route, file in _undescribed(current, coverages):
        if not _is_withheld(graph, tree, route):
            title, place = f"{route.method} {route.path}", Place(route.file, route.line)
            message = f"{title} is served, and {posixpath.basename(file)} lacks it."
            yield code_finding(topology, "contract-drift", "note", title, message, place)


def _is_mostly_served(coverage: Coverage) -> bool:
    """What a library may serve, or a route serves after a prefix, does not count against a file."""
    paths = (operation.path.partition("?")[0] for operation in coverage.unserved)
    missing = sum(
        not (_OPERATIONAL.search(path) or any(route.path.endswith(path) for route in coverage.routes))
        for path in paths
    )
    return 2 * missing <= len(coverage.contract.operations)


def _unserved(coverage: Coverage) -> Iterator[Target]:
    if any(HOLE in route.path for route in coverage.routes):
        return
    # A route for any method may hand all that is under it to a proxy or another router.
    mounts = [
        list(takewhile(lambda segment: HOLE not in segment and "*" not in segment, segments(route.path)))
        for route in coverage.routes
        if route.method == ANY
    ]
    for operation in coverage.unserved:
        path, depth = list(segments(operation.path)), len(root(operation.path))
        is_mounted = any(len(mount) > depth and path[: len(mount)] == mount for mount in mounts)
        if not is_mounted and not _OPERATIONAL.search(operation.path):
            yield operation


def _undescribed(current: Sequence[Coverage], coverages: Sequence[Coverage]) -> Iterator[tuple[Target, str]]:
    """Each route with the file that should have it. An API may be split over several files."""
    described = {route for coverage in coverages for route in coverage.described}
    referred = {path for coverage in coverages for path in coverage.contract.referred}
    # One declaration may be mounted twice, or have an alias.
    covered = {(route.file, route.line, route.method) for route in described}
    claims: list[tuple[bool, Target, str]] = []
    for coverage in current:
        areas = {area(route.path) for route in coverage.described}
        in_scope = _in_scope(coverage)
        is_whole = 3 * sum(route in described for route in in_scope) >= 2 * len(in_scope)
        for route in in_scope:
            has_area = area(route.path) in areas
            if has_area or (is_whole and not _SET_APART.fullmatch(area(route.path))):
                claims.append((has_area, route, coverage.contract.file))
    for _, route, file in sorted(claims, key=lambda claim: not claim[0]):
        declaration = (route.file, route.line, route.method)
        if declaration not in covered and tuple(segments(route.path)) not in referred:
            covered.add(declaration)
            yield route, file


def _in_scope(coverage: Coverage) -> list[Target]:
    """The routes under the file's base path, in a version of the API that it describes."""
    starts = {_start(route.path) for route in coverage.described}
    base = coverage.contract.base.rstrip("/") + "/"
    return [
        route
        for route in coverage.routes
        if f"{route.path}/".startswith(base)
        and _start(route.path) in starts
        and route.method != ANY
        and not (HOLE in route.path or "*" in route.path or _OPERATIONAL.search(route.path))
    ]


def _start(path: str) -> tuple[str, ...]:
    return tuple(root(path)) or (area(path),)


def _is_withheld(graph: Graph, tree: Tree, route: Target) -> bool:
    """Whether it only answers Gone or Not Implemented, or is marked to stay out of the documentation."""
    lines = tree.text(route.file).split("\n")
    texts = [_statement(lines, route.line)]
    for handler in (graph.nodes[id] for id in route.handlers):
        if handler.label == "Symbol":
            first, last = (cast(int, handler.properties[end]) for end in ("start_line", "end_line"))
            source = tree.text("{repo}/{path}".format_map(handler.properties))
            texts.append("\n".join(source.split("\n")[first - 1 : last]))
    if len(texts) == 1:  # A local function has no symbol.
        name = "".join(re.findall(r"(\w+)\W*$", texts[0]))
        assignment = re.compile(rf"\b{name} *:?= ")
        texts += (
            _statement(lines, at) for at, line in enumerate(lines, 1) if name and assignment.search(line)
        )
    return any(_HIDDEN.search(text) or (_REFUSAL.search(text) and not _BRANCH.search(text)) for text in texts)


def _statement(lines: list[str], number: int) -> str:
    """A line, with the deeper ones that follow it."""
    first = "".join(lines[number - 1 : number])
    margin = first[: len(first) - len(first.lstrip())]
    rest = takewhile(lambda line: not line or line.startswith((f"{margin} ", f"{margin}\t")), lines[number:])
    return "\n".join((first, *rest))
