"""The answer of `kg explain`: facts, each with its place, and no guess at a cause."""

from collections.abc import Callable

import msgspec

from cypher.store import Store
from graph_model.change import Commit
from graph_model.errors import UnknownNameError
from graph_model.gates import Gate, parse_branch
from graph_model.unseen import Scope
from graph_model.unseen_terms import FLAGS, NEEDS, OTHERS, SETTINGS
from query import completeness, deps, environments, flags, freshness, walk
from query.completeness import Answer
from query.explain.failure import Failure, failure_of, services_running
from query.explain.locate import Spot, locate
from query.explain.settings import Difference, Setting, settings_of
from query.explain.since.answer import Since
from query.explain.surroundings import Visit, downstream, upstream
from query.teams import Team, stored_teams, subjects
from query.unseen import UnseenItem, touching

_MOST_WAYS = 3


class Place(msgspec.Struct):
    id: str
    name: str
    kind: str
    repo: str | None
    path: str | None
    line: int | None
    note: str = ""


class Use(msgspec.Struct):
    """Something beyond the code that it touches."""

    name: str
    kind: str
    how: str
    repo: str | None
    path: str | None
    line: int | None


class Explanation(Answer):
    read_as: str  # "stack trace", "message", "name" or "question".
    environment: str | None
    places: list[Place]
    services: list[str]
    ways_in: list[list[Place]]  # Each from an entry point to one of the places.
    calls: list[Place]
    calls_total: int
    flags: list[flags.Flag]
    settings: list[Setting]
    touches: list[Use]
    dependents: list[str]  # The services upstream, the nearest first.
    differences: list[Difference]
    observed: list[str]
    commits: list[Commit] = msgspec.field(default_factory=list)
    shallow_repos: list[str] = msgspec.field(default_factory=list)  # Their clones lack older commits.
    since: Since | None = None
    teams: list[Team] = msgspec.field(default_factory=list)


def explain(
    store: Store, target: str, environment: str | None, limit: int,
    changes: Callable[[Failure], tuple[Since, list[UnseenItem]]] | None = None,
) -> Explanation:  # fmt: skip
    """`changes` compares the files with an earlier revision, which takes more than the stored graph."""
    known = environments.chosen(store, None)
    chosen = environments.chosen(store, environment)[:1]
    try:
        read_as, spots = locate(store, target)
    except UnknownNameError as error:
        raise completeness.doubted(error, completeness.of_search(store, [target], ())) from None
    spots = [spot for spot in spots if spot.node.environment in (None, *chosen)] or spots[:1]
    failure = failure_of(store, spots, next(iter(chosen), None))
    since, uncompared = changes(failure) if changes else (None, [])
    above, below = upstream(store, failure), downstream(store, failure.starts)
    code = {visit.node.id: visit.node for visit in (*below, *above) if visit.node.is_code}
    running, services = services_running(store, failure.starts), failure.services
    # A caller counts when a variable decides whether it calls.
    own = [visit.node for visit in below if visit.node.is_code] + [
        visit.node for visit in above if _gates_on(visit)
    ]
    checks = sorted(
        walk.steps(store, code, outward=["CHECKS_FLAG"]), key=lambda step: list(code).index(step.origin)
    )
    checked = [step.node.id for step in checks]
    described = flags.describe(
        store, list(dict.fromkeys(checked)), [*chosen, *(name for name in known if name not in chosen)]
    )
    settings, differences = settings_of(store, own, chosen, known)
    # They share some code with a trace, and are not where it came from.
    others = {node.name for node in running} - {node.name for node in services}
    settings = [setting for setting in settings if setting.service not in others]
    differences = [difference for difference in differences if difference.service not in others]
    for flag in described:
        flag.gated = [gated for gated in flag.gated if gated.id in code] or flag.gated
        differences += [
            Difference(flag.name, None, flag.states[0].state, s.environment, s.state)
            for s in flag.states[1:]
            if s.state != flag.states[0].state
        ]
    calls = [
        _place(visit.node, note=_gates_on(visit))
        for visit in below
        if visit.before and visit.node.kind in ("function", "method", "rpc", "http", "graphql")
    ]
    return Explanation(
        read_as,
        next(iter(chosen), None),
        [_spot(store, spot) for spot in spots][: limit or None],
        sorted({service.name for service in services}),
        _ways_in(above)[: _MOST_WAYS if limit else None],
        calls[: limit or None],
        len(calls),
        described,
        settings,
        _touches(below, settings),
        _dependents(store, services, chosen),
        differences,
        _observed(
            store,
            [*(visit.node.id for visit in (*above, *below)), *checked, *(service.id for service in services)],
            chosen,
        ),
        since=since,
        teams=_teams(store, failure, since),
        unseen=[
            *uncompared,
            *_unseen_deployment(store, [*running, *services], chosen, known, environment, bool(described)),
            *_unseen_callers(store, above),
            *(completeness.of_search(store, (), ()) if read_as != "name" else ()),
        ],
    )


def _teams(store: Store, failure: Failure, since: Since | None) -> list[Team]:
    places = (*failure.starts, *(since.changes if since else ()))
    files = (f"{place.repo}/{place.path}" for place in places if place.path)
    return stored_teams(store, subjects(files, ((service.id, service.name) for service in failure.services)))


def _unseen_deployment(
    store: Store, running: list[walk.Node], chosen: list[str], known: list[str], asked: str | None,
    has_flags: bool,
) -> list[UnseenItem]:  # fmt: skip
    """What bears on its own services comes first, then on its flags, and then on who depends on it."""
    services = {node.name for node in running}
    elsewhere = [name for name in known if all(node.environment != name for node in running)]
    is_deployed = any(node.environment in chosen for node in running)
    return [
        *completeness.of_services(store, known, services, NEEDS, SETTINGS, FLAGS),
        *completeness.of_services(store, completeness.with_others(elsewhere, asked), [OTHERS], NEEDS),
        *completeness.of_services(store, known, [OTHERS] * has_flags, FLAGS),
        *(completeness.of_environments(store, chosen, NEEDS) if is_deployed else ()),
    ]


def _unseen_callers(store: Store, above: list[Visit]) -> list[UnseenItem]:
    """Other ways in."""
    symbols = [visit.node for visit in above if visit.node.label == "Symbol"]
    routes = tuple(visit.node.id for visit in above if visit.node.label == "Route")
    names, ids = tuple(node.name for node in symbols), tuple(node.id for node in symbols)
    return touching(store, Scope(routes=routes, names=names, symbols=ids))


def files_of(found: Explanation) -> set[tuple[str | None, str]]:
    return freshness.files_in(
        [found.places, found.calls, found.settings, [flag.states[:1] for flag in found.flags]]
    )


def _place(node: walk.Node, line: int | None = None, note: str = "") -> Place:
    return Place(
        node.id, node.title, node.kind or node.label.lower(), node.repo, node.path, line or node.line, note
    )


def _spot(store: Store, spot: Spot) -> Place:
    reads = (
        walk.steps(store, [spot.node.id], outward=["CHECKS_FLAG", "READS_ENV", "USES_ENV"])
        if spot.line
        else []
    )
    branches = [parse_branch(text) for read in reads for text in read.properties.get("branches", ())]
    conditions = [
        f"runs only when {gate.condition}"
        for first, last, gate in branches
        if first <= (spot.line or 0) <= last
    ]
    return _place(spot.node, spot.line, "; ".join(filter(None, (spot.why, *conditions))))


def _gates_on(visit: Visit) -> str:
    gates = visit.step.properties.get("gates", ()) if visit.step else ()
    return " and ".join(f"when {Gate.parse(gate).condition}" for gate in gates)


def _ways_in(above: list[Visit]) -> list[list[Place]]:
    """From the outermost route of each trail, or else from its end."""
    passed = {visit.before.node.id for visit in above if visit.before}
    ends = [visit for visit in above if visit.before and visit.node.id not in passed]
    ends.sort(key=lambda visit: (visit.node.label != "Route", visit.node.entry is None, -len(visit.trail)))
    firsts = (next((visit for visit in end.trail if visit.node.label == "Route"), end) for end in ends)
    trails = {first.node.id: first.trail for first in firsts}
    return [[_place(visit.node, note=_gates_on(visit)) for visit in trail] for trail in trails.values()]


def _touches(below: list[Visit], settings: list[Setting]) -> list[Use]:
    found = []
    for visit in below:
        if (
            visit.before
            and visit.step
            and (visit.node.label in ("Topic", "Table") or visit.node.kind == "external")
        ):
            user, kind = (
                visit.before.node,
                "API" if visit.node.kind == "external" else visit.node.label.lower(),
            )
            how = f"{user.title} {visit.step.type.partition('_')[0].lower()}"
            found.append(Use(visit.node.name, kind, how, user.repo, user.path, visit.step.line))
    named = {use.name for use in found}
    found += [
        Use(name, kind, f"named by {s.name}", s.repo, s.path, s.line)
        for s in settings
        for name, kind in s.points_to.items()
        if name not in named
    ]
    return list({(use.name, use.how): use for use in found}.values())


def _dependents(store: Store, services: list[walk.Node], chosen: list[str]) -> list[str]:
    found = [
        edge
        for id in dict.fromkeys(service.id for service in services)
        for edge in deps.dependencies(
            store, id, chosen[0], reverse=True, depth=0, telemetry=False, limit=0
        ).dependencies
    ]
    return list(
        dict.fromkeys(
            edge.source.name for edge in sorted(found, key=lambda edge: edge.depth) if not edge.telemetry
        )
    )


def _observed(store: Store, ids: list[str], chosen: list[str]) -> list[str]:
    steps = [
        step
        for step in walk.steps(store, dict.fromkeys(ids), ["OBSERVED"])
        if step.node.environment in (None, *chosen)
    ]
    return [
        f"{step.properties['summary']} ({step.node.name})" for step in steps if "summary" in step.properties
    ]
