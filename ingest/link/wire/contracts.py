"""OpenAPI files: the routes that they promise, and where the code has drifted from them."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

from graph_model.graph import Graph, located
from graph_model.ids import file_id, make_id
from graph_model.payloads import NO_PAYLOAD, Payload, as_properties
from graph_model.place import Place, Problem, split_key
from graph_model.tree import Tree
from infra_parsers import documents
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.clients.index import RouteIndex, Target, most_specific, segments
from ingest.link.wire.paths import ANY, VERBS, normal
from ingest.link.wire.payloads.openapi import of_operation

_NAME = re.compile(r"api|swagger|spec")
_MARK = re.compile(r"""(?:^|[{,])\s*["']?(?:openapi|swagger)["']?\s*:\s*["']?\d""", re.MULTILINE)
_SERVER = re.compile(r"(?:\w+://([^/:]*)[^/]*)?(.*)")
_ROOT = re.compile(r"(api|rest|v?\d[\d.]*((alpha|beta)\d*)?)?")
_OF_OTHERS = re.compile(r"/(consumed|third[-_]?party|vendor(ed)?)/", re.IGNORECASE)

_Served = dict[tuple[str, ...], list[Target]]  # By the segments of the path.


@dataclass
class Contract:
    file: str
    hosts: frozenset[str]
    operations: list[Target]  # Each is named by its `operationId`.
    base: str = "/"
    referred: frozenset[tuple[str, ...]] = frozenset()  # The paths whose operations are behind a `$ref`.
    payloads: dict[str, Payload] = field(default_factory=dict)  # By the id of the operation.

    def covers(self, path: str) -> bool:
        """One host often serves several APIs, each under its own first segment."""
        return area(path) in self._areas

    def operations_for(self, method: str, path: str) -> list[Target]:
        return [
            fit.route for fit in most_specific(f for f in self._index.fits(method, path, True) if f.is_whole)
        ]

    @cached_property
    def _index(self) -> RouteIndex:
        return RouteIndex(self.operations)

    @cached_property
    def _areas(self) -> set[str]:
        return {area(operation.path) for operation in self.operations}


@dataclass
class Coverage:
    """How a contract and the routes of its project agree."""

    contract: Contract
    routes: list[Target]
    described: set[Target] = field(default_factory=set)
    unserved: list[Target] = field(default_factory=list)  # Operations.


def _read(file: str, text: str, problems: list[Problem]) -> Contract | None:
    loaded = documents.load(file, text, problems) if _MARK.search(text) else []
    if not loaded:
        return None
    document = documents.mapping(loaded[0])
    urls = [str(documents.text(server, "url")) for server in documents.sequence(document, "servers")]
    urls = urls or [f"http://{documents.text(document, 'host')}{documents.text(document, 'basePath')}"]
    servers = [server for url in urls if (server := _SERVER.match(url))]
    operations, referred, payloads = [], set(), {}
    for written, item in documents.mapping(document, "paths").items():
        if "$ref" in documents.mapping(item):
            referred.add(tuple(segments(normal(servers[0][2], written))))
        for verb in (verb for verb in VERBS if verb in documents.mapping(item)):
            path, name = normal(servers[0][2], written), str(documents.text(item, verb, "operationId"))
            id = make_id("route", *split_key(file), verb.upper(), path.replace("{", ":").replace("}", ""))
            operations.append(Target(id, verb.upper(), path, line=item.line_of(verb), names=(name,)))
            payloads[id] = of_operation(document, documents.mapping(item, verb))
    hosts = frozenset(server[1] for server in servers if server[1])
    return Contract(file, hosts, operations, normal(servers[0][2]), frozenset(referred), payloads)


_CONTRACTS = ParsedFiles(_read, Contract | None)


def link_contracts(
    graph: Graph, tree: Tree, routes: Sequence[Target], problems: list[Problem]
) -> list[Coverage]:
    """In the result, an operation that a route serves is that route."""
    written = [
        contract
        for file in tree.named("*.json", "*.yaml", "*.yml")
        if _NAME.search(posixpath.basename(file).lower())
        and graph.role_of(file_id(file)) != "test"
        and (contract := _CONTRACTS.of(tree, file, problems))
    ]
    projects: dict[str, _Served] = {}
    for route in routes if written else ():
        if route.role == "production":
            projects.setdefault(route.project, {}).setdefault(tuple(segments(route.path)), []).append(route)
    return [
        _join(graph, replace(contract, operations=list(contract.operations)), _own_routes(contract, projects))
        for contract in written
    ]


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


def _join(graph: Graph, contract: Contract, own: _Served) -> Coverage:
    coverage = Coverage(contract, [route for same in own.values() for route in same])
    index = RouteIndex(coverage.routes)
    for position, operation in enumerate(contract.operations):
        place, title = Place(contract.file, operation.line), f"{operation.method} {operation.path}"
        same = _serving(own, operation)
        # One route with a parameter may serve several operations that spell out its values.
        fits = () if same else index.fits(operation.method, operation.path)
        wider = [fit.route for fit in fits if fit.is_whole and fit.route.method != ANY]
        coverage.described.update(same or wider)
        if same:
            contract.operations[position] = same[0]._replace(names=operation.names)
        else:
            graph.add_node(
                "Route", operation.id, file_id(contract.file), title, kind="http", method=operation.method,
                template=operation.path, **located(place),
            )  # fmt: skip
        payload = as_properties(contract.payloads.get(operation.id, NO_PAYLOAD))
        route = contract.operations[position].id
        graph.add_edge(
            file_id(contract.file), "SPECIFIES", route, "exact", distinct="", line=place.line, **payload
        )
        if not (same or wider):
            coverage.unserved.append(operation)
    return coverage


def root(path: str) -> list[str]:
    """The first segments, which say only which API and which version this is."""
    return list(takewhile(_ROOT.fullmatch, path.split("/")[1:]))


def area(path: str) -> str:
    return next((part for part in path.split("/") if not _ROOT.fullmatch(part)), "")
