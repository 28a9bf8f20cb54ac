"""REQUESTS: from a request to the route that serves it. The base URL decides the service."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import cast

from graph_model.findings import Finding
from graph_model.graph import Confidence, Graph
from graph_model.ids import make_id
from graph_model.payloads import as_properties
from graph_model.place import Place
from graph_model.secrets import redact_text
from ingest.link.deployment import Deployed, Topology
from ingest.link.wire.clients.alignment import Aligner, Loose, has_word, is_decided, may_answer
from ingest.link.wire.clients.destinations import Destination, Destinations
from ingest.link.wire.clients.index import HOLE, Fit, RouteIndex, Target, most_specific
from ingest.link.wire.clients.model import BaseUrl, Request
from ingest.link.wire.clients.tracing import says_path
from ingest.link.wire.clients.unjoined import add_request_of_unknown_path, add_unjoined_request
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.contracts import Contract
from ingest.link.wire.paths import ANY


def link_requests(
    graph: Graph,
    topology: Topology,
    requests: Sequence[Request],
    bases: Sequence[BaseUrl],
    routes: Sequence[Target],
    contracts: Sequence[Contract],
) -> list[Finding]:
    join = _Join(graph, topology, Destinations(topology, bases), routes, contracts)
    declared = {Place(route.file, route.line) for route in routes}
    join.link(
        [
            request
            for request in _best_evidence(requests)
            if not request.is_by_shape or request.sender.place not in declared
        ]
    )
    return join.findings


def _best_evidence(requests: Sequence[Request]) -> list[Request]:
    """A call of a wrapper looks like a request too, and counts only if following the wrapper gave no path."""
    doubt = {"callee": 0, "name": 0, "shape": 1, "wrapper": 2}
    least: dict[Place, int] = {}
    for request in requests:
        if says_path(request.url):
            place = request.sender.place
            least[place] = min(least.get(place, 2), doubt[request.evidence])
    return [one for one in dict.fromkeys(requests) if doubt[one.evidence] <= least.get(one.sender.place, 2)]


# Most edits change no route and no request, so the last results are kept.
@lru_cache(maxsize=1)
def _index_of(routes: tuple[Target, ...]) -> RouteIndex:
    return RouteIndex(routes)


@lru_cache(maxsize=1)
def _aligned(index: RouteIndex, requests: tuple[Loose, ...]) -> list[tuple[Loose, list[Fit]]]:
    aligner = Aligner(index, requests)
    return [(loose, aligner.routes_of(loose)) for loose in requests]


class _Join:
    def __init__(
        self,
        graph: Graph,
        topology: Topology,
        destinations: Destinations,
        routes: Sequence[Target],
        contracts: Sequence[Contract],
    ) -> None:
        self.findings: list[Finding] = []
        self._graph = graph
        self._topology = topology
        self._destinations = destinations
        self._contracts = contracts
        self._index = _index_of(tuple(routes))
        self._by_file: dict[str, list[Target]] = {}
        for route in routes:
            self._by_file.setdefault(route.file, []).append(route)
        self._served_by = cache(self._routes_of)
        self._loose: dict[Loose, None] = {}
        self._joined: set[Place] = set()
        self._missed: list[tuple[Request, str]] = []
        self._unserved: list[Finding] = []

    def link(self, requests: list[Request]) -> None:
        for request in requests:
            self._send(request)
        for loose, fits in _aligned(self._index, tuple(self._loose)):
            if fits:
                self._add_fits(loose.request, fits, "inferred")
            elif not loose.is_outside:
                self._missed.append((loose.request, loose.path))
        self.findings += (finding for finding in self._unserved if finding.place not in self._joined)
        for request, path in self._missed:
            # One call can give several URLs, and is understood if any of them was joined.
            if request.sender.place not in self._joined:
                self._note_miss(request, path)

    def _send(self, request: Request) -> None:
        destinations = list(self._destinations.of(request))
        if narrower := [one for other in request.narrower for one in self._destinations.of(other)]:
            destinations = max(destinations, narrower, key=self._words_served)
        for destination in destinations:
            request, host, path = destination.request, destination.host, destination.path
            if destination.route_name:
                self._to_named(request, destination.route_name)
            elif destination.is_outside:
                self._to_outside(request, host, path)
            elif any(self._served_by(service) for service in destination.services):
                self._to_services(destination)
            else:  # Nothing says where it goes, or it goes to a proxy.
                self._loose[Loose(request, HOLE if destination.services else host, path)] = None

    def _words_served(self, destinations: list[Destination]) -> int:
        fits = (fit for one in destinations for fit in self._index.fits(one.request.method, one.path))
        return max((fit.words for fit in fits), default=0)

    def _routes_of(self, service: Deployed) -> list[Target]:
        return [route for file in service.files for route in self._by_file.get(file, ())]

    def _to_named(self, request: Request, name: str) -> None:
        routes = self._index.named(request.method, name)
        own = [route for route in routes if route.project == request.sender.project] or routes
        live = [route for route in own if route.role != "test" or route.file == request.sender.place.file]
        self._add(request, live, "inferred")

    def _to_services(self, destination: Destination) -> None:
        request, services, path = destination.request, destination.services, destination.path

        def fits(inner: str, guessing: bool) -> list[Fit]:
            candidates = self._index.fits(request.method, inner, guessing)
            return [fit for fit in candidates if any(fit.route.file in one.files for one in services)]

        for guessing in (False, True) if path != f"/{HOLE}" else ():
            for inner in destination.inner_paths:
                whole = most_specific(fit for fit in fits(inner, guessing) if fit.is_whole)
                if whole and not is_decided(inner, whole):
                    self._missed.append((request, inner))
                    return
                if whole:
                    self._add_fits(request, whole, "exact" if request.evidence == "callee" else "inferred")
                    return
        # The service may have a prefix that kg has not read.
        if partial := most_specific(fits(path, False)):
            self._add_fits(request, partial, "inferred")
        elif request.sender.role == "production" and not request.is_by_shape:
            self._note_unserved(destination)

    def _note_unserved(self, destination: Destination) -> None:
        request, path, name = destination.request, destination.path, destination.services[0].name
        own = [route for service in destination.services for route in self._served_by(service)]
        self._missed.append((request, path))
        if not isinstance(request.url[-1], str) and not re.search(r"\w", path):
            if len(request.base + request.url) > 1:
                add_request_of_unknown_path(self._graph, request.sender.place, request.method, name, own)
        elif (
            request.evidence == "callee"
            and not destination.is_rewritten
            and not path.startswith(f"/{HOLE}")
            and not any(HOLE in route.path for route in own)
        ):
            title = f"{request.method} {redact_text(path)}"
            message = f"{title} is sent to {name}, which has no such route."
            self._unserved.append(
                code_finding(
                    self._topology, "unserved-request", "warning", title, message, request.sender.place
                )
            )

    def _to_outside(self, request: Request, host: str, path: str) -> None:
        if request.sender.role == "test":
            return
        self._loose[Loose(request, host, path, is_outside=True)] = None  # It may be the system's own name.
        if request.is_by_shape:
            return
        path = redact_text(f"https://{host}{path}").removeprefix(f"https://{host}")
        title = f"{request.method} {host}{path}"
        contracts = [contract for contract in self._contracts if host in contract.hosts]
        routes = [route for contract in contracts for route in contract.operations_for(request.method, path)]
        is_sure = request.evidence == "callee"
        is_covered = any(contract.covers(path) for contract in contracts)
        if not routes and is_covered and is_sure and request.sender.role == "production":
            message = f"{title} is sent, and the API's OpenAPI file has no such operation."
            self.findings.append(
                code_finding(
                    self._topology, "contract-drift", "warning", title, message, request.sender.place
                )
            )
        if not routes:
            id = make_id("route", host, request.method, path.replace("{", ":").replace("}", ""))
            self._graph.add_node(
                "Route", id, id, title, kind="external", method=request.method, template=path, host=host
            )
            routes = [Target(id, request.method, path)]
        self._add(request, routes, "exact" if is_sure else "inferred")

    def _add_fits(self, request: Request, fits: list[Fit], confidence: Confidence) -> None:
        if any(fit.is_guess for fit in fits):
            confidence = "inferred"
        self._add(request, list(dict.fromkeys(fit.route for fit in fits)), confidence)

    def _add(self, request: Request, routes: list[Target], confidence: Confidence) -> None:
        is_one = len({(route.path, route.file) for route in routes}) == 1 and (
            len(routes) == 1 or request.method != ANY
        )
        sender = request.sender
        for route in routes:
            self._joined.add(sender.place)
            key, line = (sender.id, "REQUESTS", route.id, ""), sender.place.line
            self._graph.add_use(*key[:3], confidence if is_one else "ambiguous", [line])
            if self._graph.edges[key].properties["line"] == line:
                self._graph.update_edge(key, **as_properties(request.payload))

    def _note_miss(self, request: Request, path: str) -> None:
        sender = request.sender
        if has_word(path) and sender.role == "production" and not request.is_by_shape:
            title = f"{request.method} {redact_text(path)}"
            properties = self._graph.nodes[sender.id].properties
            unmatched = cast(list[str], properties.setdefault("unmatched_requests", []))
            if (entry := f"{title}:{sender.place.line}") not in unmatched:
                unmatched.append(entry)
                fits = self._index.fits(request.method, path, True)
                alike = (fit.route for fit in fits if fit.words and may_answer(fit, path, sender))
                add_unjoined_request(self._graph, sender.place, title, alike)
