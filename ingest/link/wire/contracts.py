"""OpenAPI files: the routes that they promise, and where the code has drifted from them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from graph_model.findings import Finding
from graph_model.graph import Graph, located
from graph_model.ids import file_id, make_id
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from infra_parsers import documents
from ingest.link.deployment import Topology
from ingest.link.wire.clients.index import HOLE, RouteIndex, Target, most_specific, segments
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.parsed_files import ParsedFiles
from ingest.link.wire.paths import ANY, VERBS, normal

_NAME = re.compile(r"api|swagger|spec")
_MARK = re.compile(r"""(?:^|[{,])\s*["']?(?:openapi|swagger)["']?\s*:\s*["']?\d""", re.MULTILINE)
_SERVER = re.compile(r"(?:\w+://([^/:]*)[^/]*)?(.*)")
_OF_OTHERS = re.compile(r"/(consumed|third[-_]?party|vendor(ed)?)/", re.IGNORECASE)

_Served = dict[tuple[str, ...], list[Target]]  # By the segments of the path.


@dataclass
class Contract:
    file: str
    hosts: frozenset[str]
    operations: list[Target]  # Each is named by its `operationId`.

    def covers(self, path: str) -> bool:
        """One host often serves several APIs, each under its own first segment."""
        return _area(path) in self._areas

    def operations_for(self, method: str, path: str) -> list[Target]:
        return [
            fit.route for fit in most_specific(f for f in self._index.fits(method, path, True) if f.is_whole)
        ]

    @cached_property
    def _index(self) -> RouteIndex:
        return RouteIndex(self.operations)

    @cached_property
    def _areas(self) -> set[str]:
        return {_area(operation.path) for operation in self.operations}


def _read(file: str, text: str, problems: list[Problem]) -> Contract | None:
    loaded = documents.load(file, text, problems) if _MARK.search(text) else []
    if not loaded:
        return None
    document = documents.mapping(loaded[0])
    urls = [str(documents.text(server, "url")) for server in documents.sequence(document, "servers")]
    urls = urls or [f"http://{documents.text(document, 'host')}{documents.text(document, 'basePath')}"]
    servers = [server for url in urls if (server := _SERVER.match(url))]
    operations = []
    for written, item in documents.mapping(document, "paths").items():
        for verb in (verb for verb in VERBS if verb in documents.mapping(item)):
            path, name = normal(servers[0][2], written), str(documents.text(item, verb, "operationId"))
            id = make_id("route", *split_key(file), verb.upper(), path.replace("{", ":").replace("}", ""))
            operations.append(Target(id, verb.upper(), path, line=item.line_of(verb), names=(name,)))
    return Contract(file, frozenset(server[1] for server in servers if server[1]), operations)


_CONTRACTS = ParsedFiles(_read)


def link_contracts(
    graph: Graph, tree: Tree, topology: Topology, routes: Sequence[Target], problems: list[Problem]
) -> tuple[list[Contract], list[Finding]]:
    """In the result, an operation that a route serves is that route."""
    written = [
        contract
        for file in tree.files
        if file[-5:].lower().endswith((".json", ".yaml", ".yml"))
        and _NAME.search(posixpath.basename(file).lower())
        and graph.nodes[file_id(file)].properties["role"] != "test"
        and (contract := _CONTRACTS.of(tree, file, problems))
    ]
    projects: dict[str, _Served] = {}
    for route in routes if written else ():
        if route.role == "production":
            projects.setdefault(route.project, {}).setdefault(tuple(segments(route.path)), []).append(route)
    contracts: list[Contract] = []
    findings: list[Finding] = []
    described: dict[str, tuple[_Served, set[Target]]] = {}
    for contract in written:
        own, kept = described[contract.file] = _own_routes(contract, projects), set()
        contracts.append(joined := Contract(contract.file, contract.hosts, list(contract.operations)))
        findings += _join(graph, topology, joined, own, kept)
    return contracts, [*findings, *_undescribed(topology, described)]


def _serving(own: _Served, operation: Target) -> list[Target]:
    return [
        route
        for route in own.get(tuple(segments(operation.path)), ())
        if route.method in (operation.method, ANY)
    ]


def _own_routes(contract: Contract, projects: dict[str, _Served]) -> _Served:
    """A contract describes the project that it is in, if that serves any of its routes."""
    around = [
        project
        for project, own in projects.items()
        if contract.file.startswith(project + "/")
        and any(
            route.method != ANY for operation in contract.operations for route in _serving(own, operation)
        )
    ]
    home = max(around, key=len, default=None)
    return {} if home is None or _OF_OTHERS.search(contract.file.removeprefix(home)) else projects[home]


def _join(
    graph: Graph, topology: Topology, contract: Contract, own: _Served, kept: set[Target]
) -> Iterator[Finding]:
    """Adds to `kept` the routes that serve its operations."""
    name, routes = posixpath.basename(contract.file), [route for same in own.values() for route in same]
    index, is_sure = RouteIndex(routes), bool(routes) and not any(HOLE in route.path for route in routes)
    for position, operation in enumerate(contract.operations):
        place, title = Place(contract.file, operation.line), f"{operation.method} {operation.path}"
        same = _serving(own, operation)
        # One route with a parameter may serve several operations that spell out its values.
        fits = () if same else index.fits(operation.method, operation.path)
        wider = [fit.route for fit in fits if fit.is_whole and fit.route.method != ANY]
        kept.update(same or wider)
        if same:
            contract.operations[position] = same[0]._replace(names=operation.names)
        else:
            graph.add_node(
                "Route", operation.id, file_id(contract.file), title, kind="http", method=operation.method,
                template=operation.path, **located(place),
            )  # fmt: skip
        graph.add_edge(file_id(contract.file), "SPECIFIES", contract.operations[position].id, line=place.line)
        if is_sure and not (same or wider):
            message = f"{name} has {title}, and no route serves it."
            yield code_finding(topology, "contract-drift", "warning", title, message, place)


def _undescribed(topology: Topology, described: dict[str, tuple[_Served, set[Target]]]) -> Iterator[Finding]:
    """An API may be split over several files. Each comes with its project's routes, and those that it has."""
    in_any = {route for _, kept in described.values() for route in kept}
    for file, (own, kept) in described.items():
        name, starts = posixpath.basename(file), {route.path.split("/")[1] for route in kept}
        for route in (route for same in own.values() for route in same):
            if route not in in_any and route.path.split("/")[1] in starts:
                title, place = f"{route.method} {route.path}", Place(route.file, route.line)
                message = f"{title} is served, and {name} lacks it."
                yield code_finding(topology, "contract-drift", "note", title, message, place)


def _area(path: str) -> str:
    return next((part for part in path.split("/") if not re.fullmatch(r"(api|v[\d.]+)?", part)), "")
