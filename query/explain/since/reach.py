"""All that bears on the failing code in one version of the graph, each thing by its shortest way."""

import heapq
import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

from graph_model.code import FIELD_KINDS
from graph_model.graph import Edge, Node, lines_of
from graph_model.ids import file_id
from graph_model.tree import folders_above
from query.diff.version import Version, file_of, text
from query.explain.failure import Failure
from query.explain.since.answer import Relation
from query.explain.since.build_files import is_build_file

# What each kind of step adds to the distance. They give an order, and measure nothing.
_CALL, _READ, _CALLER, _LATER, _AROUND, _DOUBT = 1, 1.5, 2, 2, 2.5, 3
_REQUEST, _WHOLE_SERVICE, _REQUESTER, _ADDRESS, _OWN_SERVICE = 4, 4, 5, 7, 10.5
_NEAR = 3  # Up to this distance, the class and the file around a symbol count too.
_START_CALLS = 2  # How deep the code that starts a service is followed for the values that it reads.

# How the walk goes on from a visit. `whole` is a service with all that it needs, `alone` one without.
Heading = Literal["down", "up", "start", "whole", "alone", "nowhere"]


class Visit(NamedTuple):
    node: Node
    distance: float
    relation: Relation
    heading: Heading
    services: frozenset[str]  # The ids of those that it runs in on this way. Empty when none is known.
    verb: str = ""  # What the visit before does to it.
    before: "Visit | None" = None
    is_sure: bool = True

    @property
    def trail(self) -> list["Visit"]:
        """From the failing code to it."""
        trail = [self]
        while before := trail[-1].before:
            trail.append(before)
        return trail[::-1]

    def to(self, node: Node, verb: str, step: float, heading: Heading, relation: Relation) -> "Visit":
        """Once a way has left the failing code for a service, all beyond belongs to that service."""
        kept = self.relation if self.relation in ("dependency", "dependent") else relation
        return Visit(node, self.distance + step, kept, heading, self.services, verb, self, self.is_sure)

    def doubted(self, is_doubtful: bool = True) -> "Visit":
        return self._replace(distance=self.distance + _DOUBT, is_sure=False) if is_doubtful else self


class Reach:
    def __init__(self, version: Version, failure: Failure) -> None:
        self.visits: dict[str, Visit] = {}
        self._version, self._environment = version, failure.environment
        self._lines = failure.lines if failure.is_trace else {}
        self._own = frozenset(service.id for service in failure.services)
        numbers, seen = count(), set()
        pending = sorted((visit.distance, next(numbers), visit) for visit in self._starts(failure))
        while pending:
            *_, visit = heapq.heappop(pending)
            if (key := (visit.node.id, visit.heading, visit.services)) not in seen:
                seen.add(key)
                known = self.visits.get(visit.node.id)
                is_only_for_values = visit.heading == "start" and visit.verb == "calls"
                if not is_only_for_values and (known is None or visit.distance < known.distance):
                    self.visits[visit.node.id] = visit
                for onward in self._steps(visit):
                    if text(onward.node, "role") not in ("test", "example"):
                        heapq.heappush(pending, (onward.distance, next(numbers), onward))

    def services_of(self, node: Node) -> frozenset[str]:
        running = self._version.services(file_of(node.properties))
        return frozenset(one.id for one in running if text(one, "environment") == self._environment)

    def is_opaque(self, visit: Visit) -> bool:
        """Whether it is a service that the code needs, with no known request to say which of its code."""
        is_needed = visit.node.label == "Service" and visit.heading == "alone"
        return is_needed and not any((source, visit.node.id) in self._requests for source in visit.services)

    def _starts(self, failure: Failure) -> Iterator[Visit]:
        nodes, heads = self._version.nodes, {node.id for node in failure.heads}
        for index, node in enumerate(nodes[start.id] for start in failure.starts if start.id in nodes):
            depth = index / len(failure.starts) if failure.is_trace else 0
            services = self.services_of(node) & self._own or self._own
            yield (start := Visit(node, 1 + depth, "frame", "down", services))
            if node.id in heads:
                yield start._replace(heading="up")
            if not services:
                yield from self._build_files(start, folders_above(file_of(node.properties)), _OWN_SERVICE)
        for id in sorted(self._own.intersection(nodes)):
            yield Visit(nodes[id], _OWN_SERVICE, "service", "whole", frozenset([id]))

    def _steps(self, visit: Visit) -> Iterator[Visit]:
        if visit.heading in ("whole", "alone"):
            yield from self._parts(visit)
        if visit.heading == "whole":
            yield from self._neighbours(visit)
        if visit.heading in ("down", "up", "start"):
            yield from self._values(visit)
            yield from {"down": self._down, "up": self._up, "start": self._starting}[visit.heading](visit)

    def _down(self, visit: Visit) -> Iterator[Visit]:
        for edge, node in self._out(visit, "CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS"):
            # A handler that is only registered here runs when its route is requested.
            if edge.type != "REFERENCES" or not self._version.outgoing(node.id, "HANDLES", "CONSUMES"):
                verb = "calls" if edge.type == "CALLS" else "uses"
                # What comes after a frame's line had not run yet, unless in a loop or for an earlier request.
                is_later = min(lines_of(edge), default=0) > self._lines.get(visit.node.id, math.inf)
                yield visit.to(node, verb, _CALL + _LATER * is_later, "down", "called").doubted(
                    _is_ambiguous(edge)
                )
        # A frame is the method that ran, and not one of its overrides.
        for _, node in self._in(visit, "OVERRIDES") if visit.before else ():
            if not self._is_elsewhere(node, visit):
                yield visit.to(node, "is implemented by", 0, "down", "called")
        for _, node in self._in(visit, "WRITES_FIELD") if text(visit.node, "kind") in FIELD_KINDS else ():
            if not self._is_elsewhere(node, visit):
                yield visit.to(node, "is set by", _DOUBT, "nowhere", "called")
        for _, node in self._in(visit, "CONTAINS") if visit.distance <= _NEAR else ():
            if node.label in ("Symbol", "File"):
                yield visit.to(node, "is in", _AROUND, "nowhere", "called")
        for edge, node in self._out(visit, "READS_COLUMN", "WRITES_COLUMN", "READS_TABLE", "WRITES_TABLE"):
            yield visit.to(node, edge.type.partition("_")[0].lower(), _READ, "nowhere", "read")
        for edge, node in self._out(visit, "REQUESTS"):
            yield visit.to(node, "requests", _REQUEST, "down", "dependency").doubted(_is_ambiguous(edge))
        for _, node in self._in(visit, "HANDLES"):
            yield from self._entered(visit.to(node, "is handled by", 0, "down", "frame"), "whole")
        # The consumers of a message run later, and cannot fail its sender.
        for _, node in self._out(visit, "PUBLISHES"):
            topic = visit.to(node, "publishes to", _ADDRESS, "nowhere", "dependency")
            for _, host in self._out(topic, "HOSTED_BY"):
                yield topic.to(host, "is hosted by", 0, "alone", "dependency")

    def _up(self, visit: Visit) -> Iterator[Visit]:
        is_handed_over = text(visit.node, "kind") in ("function", "method") and not text(visit.node, "entry")
        for edge, node in self._in(visit, "CALLS", *["REFERENCES"] * is_handed_over):
            if not self._is_elsewhere(node, visit):
                caller = visit.to(node, "is called by", _CALLER, "up", "caller").doubted(_is_ambiguous(edge))
                yield caller._replace(services=self.services_of(node) & visit.services or visit.services)
        for edge, node in self._out(visit, "OVERRIDES", "HANDLES", "CONSUMES"):
            yield visit.to(node, edge.type.lower(), 0, "up", "caller")
        for _, node in self._out(visit, "HOSTED_BY"):
            yield visit.to(node, "is hosted by", _ADDRESS, "alone", "dependency")
        for edge, node in self._in(visit, "REQUESTS", "PUBLISHES"):
            verb = "is requested by" if edge.type == "REQUESTS" else "is published to by"
            sender = visit.to(node, verb, _REQUESTER, "up", "dependent").doubted(_is_ambiguous(edge))
            yield from self._entered(sender, "nowhere")

    def _starting(self, visit: Visit) -> Iterator[Visit]:
        calls = sum(step.heading == "start" for step in visit.trail) - 1
        for _, node in self._out(visit, "CALLS") if calls < _START_CALLS else ():
            yield visit.to(node, "calls", 0.1, "start", "service")

    def _entered(self, visit: Visit, heading: Heading) -> Iterator[Visit]:
        """Code on the other side of a request or a message, with the services that run it."""
        services = self.services_of(visit.node)
        if services or not (self._own and self._version.services(file_of(visit.node.properties))):
            yield (visit := visit._replace(services=services))
        for id in sorted(services - self._own):
            service = visit.to(self._version.nodes[id], "runs in", _WHOLE_SERVICE, heading, "service")
            yield service._replace(services=frozenset([id]))

    def _values(self, visit: Visit) -> Iterator[Visit]:
        relation: Relation = "service" if visit.heading == "start" else "read"
        for _, flag in self._out(visit, "CHECKS_FLAG"):
            yield visit.to(flag, "checks", _READ, "nowhere", relation)
        settings = [setting for _, setting in self._out(visit, "READS_SETTING")]
        for edge, _ in self._out(visit, "USES_ENV"):
            settings += (
                self._version.nodes[sets.source] for sets in self._version.incoming(edge.target, "SETS")
            )
        for setting in settings:
            if self._version.incoming(setting.id, "HAS_SETTING")[0].source in visit.services:
                yield (read := visit.to(setting, "reads", _READ, "nowhere", relation))
                for _, service in self._out(read, "POINTS_TO") if visit.heading == "down" else ():
                    yield read.to(service, "points to", _ADDRESS, "alone", "dependency")

    def _parts(self, visit: Visit) -> Iterator[Visit]:
        """What bears on all the code of a service. Of the failing one, values rank before the image."""
        version, visit = self._version, visit._replace(services=frozenset([visit.node.id]))
        nearer = -_WHOLE_SERVICE if visit.node.id in self._own else 0
        for _, setting in self._out(visit, "HAS_SETTING"):
            readers = (version.nodes[edge.source] for edge in version.incoming(setting.id, "READS_SETTING"))
            if not any(text(reader, "language") and text(reader, "role") != "test" for reader in readers):
                yield visit.to(setting, "is given", nearer, "nowhere", "service").doubted()
        for edge, file in self._in(visit, "RUNS_IN"):
            if not text(file, "language"):
                yield visit.to(file, "is configured by", 1, "nowhere", "service")
            elif edge.properties.get("entry"):
                symbols = version.symbols(file_of(file.properties))
                for node in (file, *(symbol for symbol in symbols if text(symbol, "entry") == "main")):
                    yield visit.to(node, "starts in", nearer, "start", "service")
        folders = (
            file_of(node.properties) or text(node, "name") for _, node in self._out(visit, "BUILT_FROM")
        )
        yield from self._build_files(visit, folders, 0.5 if visit.node.id in self._own else _WHOLE_SERVICE)

    def _build_files(self, visit: Visit, folders: Iterable[str], step: float) -> Iterator[Visit]:
        for file in (file for folder in folders for file in self._version.tree.inside(folder)):
            if is_build_file(file) and file_id(file) in self._version.nodes:
                yield visit.to(
                    self._version.nodes[file_id(file)], "is built with", step, "nowhere", "service"
                )

    def _neighbours(self, visit: Visit) -> Iterator[Visit]:
        """The services that it needs or that need it, where kg cannot tell which of its code is concerned."""
        id = visit.node.id
        for edge, node in self._out(visit, "DEPENDS_ON"):
            if not (edge.properties.get("telemetry") or self._is_known_use(id, node.id)):
                yield visit.to(node, "depends on", 0, "alone", "dependency").doubted()
        for edge, node in self._in(visit, "DEPENDS_ON") if id in self._own else ():
            if not (edge.properties.get("telemetry") or (node.id, id) in self._requests):
                yield visit.to(node, "is needed by", 1, "nowhere", "dependent").doubted()

    def _is_known_use(self, source: str, target: str) -> bool:
        """Whether the walk through the code has settled it: by requests, or by who reads the address."""
        version = self._version
        own = {edge.target for edge in version.outgoing(source, "HAS_SETTING")}
        readers = [
            version.nodes[read.source]
            for pointer in version.incoming(target, "POINTS_TO")
            for read in (version.incoming(pointer.source, "READS_SETTING") if pointer.source in own else ())
        ]
        # A client that is made at the start, or by a constructor, may be handed to any code.
        is_local = all(text(node, "kind") == "function" and not text(node, "entry") for node in readers)
        return (source, target) in self._requests or (bool(readers) and is_local)

    @cached_property
    def _requests(self) -> set[tuple[str, str]]:
        """The pairs of services of which one is known to request a route of the other."""
        version = self._version
        return {
            (source, target)
            for request in version.graph.edges_of_type("REQUESTS")
            for handler in version.incoming(request.target, "HANDLES")
            for source in self.services_of(version.nodes[request.source])
            for target in self.services_of(version.nodes[handler.source])
        }

    def _is_elsewhere(self, node: Node, visit: Visit) -> bool:
        services = self.services_of(node)
        return bool(services and visit.services) and services.isdisjoint(visit.services)

    def _out(self, visit: Visit, *types: str) -> list[tuple[Edge, Node]]:
        return self._here((edge, edge.target) for edge in self._version.outgoing(visit.node.id, *types))

    def _in(self, visit: Visit, *types: str) -> list[tuple[Edge, Node]]:
        return self._here((edge, edge.source) for edge in self._version.incoming(visit.node.id, *types))

    def _here(self, ends: Iterable[tuple[Edge, str]]) -> list[tuple[Edge, Node]]:
        pairs = ((edge, self._version.nodes[id]) for edge, id in ends)
        return [pair for pair in pairs if pair[1].properties.get("environment") in (None, self._environment)]


def _is_ambiguous(edge: Edge) -> bool:
    return edge.properties["confidence"] == "ambiguous"
