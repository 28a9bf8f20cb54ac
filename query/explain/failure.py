"""The code and the services that a target stands for in one environment."""

from collections import Counter
from typing import NamedTuple

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from query import walk
from query.explain.locate import Spot

_STARTED = ("main", "script", "handler", "command")


class Failure(NamedTuple):
    starts: list[walk.Node]  # Code or routes. A trace's frames come innermost first.
    heads: list[walk.Node]  # Those of them from which the way in goes on outwards.
    lines: dict[str, int]  # By id, where a frame or a message gives one.
    services: list[walk.Node]  # In the environment.
    environment: str | None
    is_trace: bool
    doubtful: frozenset[str] = frozenset()  # The ids of those that are one of several for a frame.


def failure_of(store: Store, spots: list[Spot], environment: str | None) -> Failure:
    lines = {spot.node.id: spot.line for spot in spots if spot.line}
    if spots and spots[0].frame is not None:
        frames, candidates = [spot.node for spot in spots], Counter(spot.frame for spot in spots)
        doubtful = frozenset(spot.node.id for spot in spots if candidates[spot.frame] > 1)
        services = _running_all(store, spots, environment)
        return Failure(frames, _outermost(store, spots), lines, services, environment, True, doubtful)
    starts = _code_of(store, [spot.node for spot in spots])
    services = [
        *services_running(store, starts),
        *(spot.node for spot in spots if spot.node.label == "Service"),
    ]
    here = {service.id: service for service in services if service.environment == environment}
    return Failure(starts, starts, lines, list(here.values()), environment, False)


def services_running(store: Store, starts: list[walk.Node]) -> list[walk.Node]:
    """The services of every environment. A route runs where its handler does."""
    handlers = walk.steps(store, [node.id for node in starts if node.label == "Route"], ["HANDLES"])
    files = {node.file for node in (*starts, *(step.node for step in handlers)) if node.is_code}
    return [step.node for step in walk.steps(store, files, outward=["RUNS_IN"])]


def _running_all(store: Store, frames: list[Spot], environment: str | None) -> list[walk.Node]:
    """One process had all the frames, so a service that only shares some library with it is not meant."""
    steps = walk.steps(store, {spot.node.file for spot in frames}, outward=["RUNS_IN"])
    services = {step.node.id: step.node for step in steps if step.node.environment == environment}
    runs = {(step.origin, step.node.id) for step in steps}
    counts = {id: len({spot.frame for spot in frames if (spot.node.file, id) in runs}) for id in services}
    return [service for id, service in services.items() if counts[id] == max(counts.values())]


def _outermost(store: Store, frames: list[Spot]) -> list[walk.Node]:
    """The frame that a request or a message came in by, and not the middleware or the `main` around it."""
    served = walk.steps(store, [spot.node.id for spot in frames], outward=["HANDLES", "CONSUMES"])
    handlers = {step.origin for step in served}
    last = ([spot for spot in frames if spot.node.id in handlers and spot.node.label != "File"] or frames)[-1]
    return [spot.node for spot in frames if spot.frame == last.frame]


def _code_of(store: Store, nodes: list[walk.Node]) -> list[walk.Node]:
    """A service stands for its entry points, a class for its methods, and a flag or a table for its users."""
    found = [node for node in nodes if node.is_code or node.label == "Route"]
    others = [node.id for node in nodes if node not in found]
    users = walk.steps(
        store, others, ("RUNS_IN", "CHECKS_FLAG", "READS_ENV", "CONSUMES", "READS_TABLE", "WRITES_TABLE")
    )
    found += [step.node for step in users if step.type != "RUNS_IN" and step.node.role == "production"]
    holders = [node.id for node in nodes if node.label == "File" or node.kind == "class"]
    files = [step.node.id for step in users if step.type == "RUNS_IN"]
    inside = walk.steps(store, [*holders, *files], outward=["CONTAINS"])
    inside += walk.steps(
        store,
        [s.node.id for s in inside if s.origin in files and s.node.kind == "class"],
        outward=["CONTAINS"],
    )
    inside = [step for step in inside if step.node.kind not in FIELD_KINDS]
    found += [step.node for step in inside if step.origin in holders or step.node.entry in _STARTED]
    return found + [step.node for step in users if step.properties.get("entry")]
