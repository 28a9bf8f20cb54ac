"""Which service needs which, and how kg knows."""

import json
import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import unquote

import msgspec

from cypher.store import Store
from graph_model.errors import AmbiguousNameError, UnknownNameError
from graph_model.unseen_terms import NEEDS, OTHERS
from query import check, completeness, environments, names
from query.completeness import Answer
from query.teams import Team, stored_teams
from query.unseen import UnseenItem


class Service(msgspec.Struct):
    id: str
    name: str
    kind: str
    environment: str
    technology: str | None
    image: str | None
    unseen: list[str]  # What kg cannot see of it.
    unknown_in: list[
        str
    ] = []  # In a comparison, the other environment if an unread part of it may have this.
    teams: list[str] = []

    def __post_init__(self) -> None:
        self.teams = sorted(self.teams)


class Evidence(msgspec.Struct):
    # "set", "value", "reference", "stored", "read", "default", "literal", "config", "command", "route"
    # or "declared".
    step: str
    via: str
    value: str
    repo: str
    path: str
    line: int | None


class Dependency(msgspec.Struct):
    source: Service = msgspec.field(name="from")
    target: Service = msgspec.field(name="to")
    confidence: str
    use: str  # "code", "config", "declared" or "observed".
    telemetry: bool
    evidence: list[Evidence]  # From the first of `environments`, as are the ids.
    environments: list[str]
    absent_from: list[str] = []  # Environments that have the service it is listed under, without this.
    depth: int = 1
    observed: str | None = None  # What traces show of it.
    unknown_in: list[str] = []  # Those where it was not found, and may be in something that was not read.


class Gap(msgspec.Struct, frozen=True):
    """Why the list may be incomplete."""

    service: str
    reason: str


class Dependencies(Answer):
    service: str | None
    reverse: bool
    environments: list[str]
    dependencies: list[Dependency]
    total: int
    telemetry_folded: int
    gaps: list[Gap]
    teams: list[Team] = msgspec.field(default_factory=list)


def dependencies(
    store: Store, service: str | None, environment: str | None, *, reverse: bool, depth: int, telemetry: bool,
    limit: int,
) -> Dependencies:  # fmt: skip
    """What holds in several environments is listed once. A depth of 0 has no bound."""
    chosen = environments.chosen(store, environment)
    services, edges = load(store, chosen)
    starts = _meant(store, service, services, environment) if service else list(services.values())
    walked = _walk(edges, starts, reverse, depth) if service else edges
    # Nothing is folded away from a service that has only telemetry to show.
    if not telemetry and any(not edge.telemetry for edge in walked):
        plain = [edge for edge in edges if not edge.telemetry]
        kept = _walk(plain, starts, reverse, depth) if service else plain
    else:
        kept = walked
    merged = _merge(kept, services.values(), reverse)
    folded = len({_pair(edge) for edge in walked} - {_pair(edge) for edge in merged})
    deployed = [name for name in chosen if any(start.environment == name for start in starts)]
    # Any service may hide a dependency on this one; only those on the way can hide one of its own.
    involved = [*starts, *(edge.source for edge in kept)]
    if reverse:
        involved = [other for other in services.values() if other.environment in deployed]
    asked = completeness.with_others(chosen, environment)
    # Any absent chart may be what takes a service's telemetry.
    if service and not (reverse or telemetry):
        last = (edge.target for edge in kept if not depth or edge.depth < depth)
        unseen = _unseen_from(store, starts, [*involved, *last], asked)
    else:
        unseen = completeness.of_environments(store, deployed, NEEDS)
        others = [name for name in asked if name not in deployed]
        unseen += (
            completeness.of_services(store, others, [starts[0].name, OTHERS], NEEDS)
            if service
            else completeness.of_environments(store, others, NEEDS)
        )
    if unseen:
        _doubt_absences(store, merged, services.values())
    ends = (*starts, *(end for edge in kept for end in (edge.source, edge.target)))
    return Dependencies(
        starts[0].name if service else None,
        reverse,
        deployed if service else chosen,
        merged[: limit or None],
        len(merged),
        folded,
        _gaps(store, involved, [] if reverse else deployed),
        stored_teams(store, {end.id: end.name for end in ends if end.teams}),
        unseen=unseen,
    )


def may_hide(store: Store, environment: str, source: str, is_deployed: bool) -> bool:
    """Whether a dependency that a service has elsewhere may be in what was not read of this environment."""
    return bool(completeness.of_services(store, [environment], [source] if is_deployed else [OTHERS], NEEDS))


def load(store: Store, chosen: list[str]) -> tuple[dict[str, Service], list[Dependency]]:
    """The services of these environments by id, and their dependencies."""
    rows = store.rows("deps/services", environments=chosen)
    services = {row["service"]["id"]: msgspec.convert(row["service"], Service) for row in rows}
    edges = [
        Dependency(
            services[row["source"]], services[row["target"]], row["confidence"], row["use"], row["telemetry"],
            [msgspec.convert(json.loads(step), Evidence) for step in row["evidence"]],
            [services[row["source"]].environment], observed=row["observed"],
        )
        for row in store.rows("deps/edges", environments=chosen)
        if row["source"] in services and row["target"] in services
    ]  # fmt: skip
    return services, edges


def _meant(store: Store, name: str, services: dict[str, Service], environment: str | None) -> list[Service]:
    """By id or name, by an address's end, without its release's prefix, or by its Terragrunt unit."""
    for fits in (
        lambda service: name in (service.id, service.name),
        lambda service: service.id.endswith((f":{name}", f".{name}", f"/{name}")),
    ):
        if found := [service for service in services.values() if fits(service)]:
            return found
    unit = re.compile(rf"[:/]{re.escape(name)}/(module|[a-z\d]+_\w+)\.")
    of_unit = [service for service in services.values() if unit.search(unquote(service.id))]
    suffixed = [service for service in services.values() if service.name.endswith(f"-{name}")]
    # A unit's queues and stores are there for its workload.
    running = [service for service in of_unit if service.kind in ("workload", "function", "job")]
    for found in suffixed, running or of_unit:
        if found and len({service.environment for service in found}) == len(found):
            return found
    if of_unit:
        listed = ", ".join(sorted({service.name for service in of_unit}))
        message = f"The unit {name} has several services. Name one of them: {listed}."
        raise AmbiguousNameError(message, [service.id for service in of_unit])
    asked = completeness.with_others(environments.chosen(store, environment), environment)
    unseen = completeness.of_services(store, asked, [name, OTHERS], NEEDS)
    try:
        elsewhere = names.find_all(store, name, ["Service"])
    except UnknownNameError as error:
        raise completeness.doubted(error, unseen) from None
    ids = [service.id for service in elsewhere]
    state = "was not found" if unseen else "is not deployed"
    message = f"{name} {state} in {environment}. There is {', '.join(ids[:10])}.{completeness.doubt(unseen)}"
    raise UnknownNameError(message, ids)


def _unseen_from(
    store: Store, starts: list[Service], involved: list[Service], asked: Iterable[str]
) -> list[UnseenItem]:
    """What bears on the services of a walk, and what may deploy its start where that was not found."""
    deployed = {start.environment for start in starts}
    elsewhere = [name for name in asked if name not in deployed]
    return [
        *completeness.of_services(store, deployed, {service.name for service in involved}, NEEDS),
        *completeness.of_services(store, elsewhere, [starts[0].name, OTHERS], NEEDS),
    ]


def _doubt_absences(store: Store, edges: list[Dependency], services: Iterable[Service]) -> None:
    """Moves an environment from `absent_from` to `unknown_in` if an unread part of it may have the edge."""
    deployed = {(service.environment, service.name) for service in services}
    hides = cache(lambda name, source: may_hide(store, name, source, (name, source) in deployed))
    for edge in edges:
        edge.unknown_in = [name for name in edge.absent_from if hides(name, edge.source.name)]
        edge.absent_from = [name for name in edge.absent_from if name not in edge.unknown_in]


def _walk(edges: list[Dependency], starts: list[Service], reverse: bool, depth: int) -> list[Dependency]:
    found: list[Dependency] = []
    seen = frontier = {start.id for start in starts}
    level = 1
    while frontier and (not depth or level <= depth):
        step = [edge for edge in edges if (edge.target if reverse else edge.source).id in frontier]
        found += (msgspec.structs.replace(edge, depth=level) for edge in step)
        frontier = {(edge.source if reverse else edge.target).id for edge in step} - seen
        seen = seen | frontier
        level += 1
    return found


def _pair(edge: Dependency) -> tuple[str, str]:
    return edge.source.name, edge.target.name


def _merge(edges: list[Dependency], services: Iterable[Service], reverse: bool) -> list[Dependency]:
    deployed: dict[str, set[str]] = {}
    for service in services:
        deployed.setdefault(service.name, set()).add(service.environment)
    merged: dict[tuple[str, str], list[Dependency]] = {}
    for edge in sorted(edges, key=lambda edge: environments.rank(edge.source.environment)):
        # Namesakes in one environment, such as those of two namespaces, stay apart.
        twins = merged.setdefault(_pair(edge), [])
        if twin := next((twin for twin in twins if edge.source.environment not in twin.environments), None):
            twin.environments = [*twin.environments, edge.source.environment]
        else:
            twins.append(edge)
    found = [edge for twins in merged.values() for edge in twins]
    for edge in found:
        subject = edge.target if reverse else edge.source
        edge.absent_from = sorted(deployed[subject.name] - set(edge.environments), key=environments.rank)
    return sorted(found, key=lambda edge: (edge.depth, *(_pair(edge)[::-1] if reverse else _pair(edge))))


def _gaps(store: Store, services: list[Service], chosen: list[str]) -> list[Gap]:
    gaps = [Gap(service.name, reason) for service in services for reason in service.unseen]
    involved = {service.name for service in services}
    gaps += [
        Gap(finding.service, f"it names {finding.subject}, which is not deployed{_in(finding, chosen)}")
        for finding in (check.findings(store, chosen, "unknown-address") if chosen else ())
        if finding.service and finding.service in involved
    ]
    return list(dict.fromkeys(gaps))


def _in(finding: check.Finding, chosen: list[str]) -> str:
    held = [name for name in chosen if name in finding.environments]
    return "" if held == chosen else f" in {', '.join(held)}"
