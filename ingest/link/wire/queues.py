"""Topic nodes, with the code that publishes to them and consumes them."""

import re
from collections.abc import Iterator
from typing import cast

import msgspec

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.findings import Finding
from graph_model.graph import Confidence, Graph, located
from graph_model.ids import make_id, symbol_id
from graph_model.place import Place
from graph_model.secrets import redact_text
from ingest.link.deployment import Deployed, Topology
from ingest.link.deployment.dependencies import dependencies_of
from ingest.link.finders import Contributions, Finder
from ingest.link.program import Program
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.libraries import (
    HOLE,
    Libraries,
    filled,
    is_decorated,
    name_of,
    plain,
    receiver_of,
)
from ingest.link.wire.named_calls import calls_named, is_outside
from ingest.link.wire.queue_clients import ANNOTATIONS, CLIENTS, CONSUMES, PUBLISHES, Client
from ingest.resolve.annotations import annotations
from ingest.resolve.flow import Env, Template
from ingest.resolve.origins import Param, Term
from ingest.resolve.values import At, Body, Function, Site, Unit

_HOSTS = ("queue", "topic", "stream")
_NAME = re.compile(r"[\w$*>#{][\w.:*>#{}/-]{0,199}")
_METHODS = "|".join(client.methods for client in CLIENTS)
_TRIGGER = re.compile(r"event_source|subscription|trigger")


class Use(msgspec.Struct, frozen=True):
    type: str
    system: str
    name: tuple[str | Env | None, ...]
    place: Place
    source: str
    role: str
    is_handler: bool = False


def find_uses(program: Program, unit: Unit) -> Iterator[Use]:
    libraries = Libraries(program, Topology([]))
    for client in CLIENTS if any(calls_named(unit, _METHODS)) else ():
        yield from _by_client(libraries, unit, client)
    yield from _by_annotation(program, unit)
    yield from _by_celery(libraries, unit)


QUEUE_USES = Finder("queues", Use, find_uses)


def _use(program: Program, type: str, system: str, name: Template, at: At, handler: str | None = None) -> Use:
    parts = tuple(None if isinstance(part, Param) else part for part in name)
    actor = program.actor(at)
    return Use(type, system, parts, at.place, handler or actor, at.unit.role, handler not in (None, actor))


def link_queues(graph: Graph, topology: Topology, contributions: Contributions) -> list[Finding]:
    topics: dict[str, list[Use]] = {}
    hosts: dict[str, set[Deployed]] = {}
    unknown = set()
    for use in dict.fromkeys(contributions.of(QUEUE_USES)):
        services: list[Deployed | None] = [*topology.running(use.place.file)] or [None]
        is_counted = use.role not in ("test", "generated")
        ids = {id for deployed in services if is_counted and (id := _add(graph, use, deployed, hosts))}
        for id in sorted(ids):
            topics.setdefault(id, []).append(use)
        if not ids:
            unknown.add((use.type, use.system))
    triggered = set(_link_triggers(graph, topology))
    needs = [(d.source, d.target) for one in topology.services if hosts for d in dependencies_of(one)]
    return [
        finding
        for id, uses in topics.items()
        if id not in triggered or uses[0].type == CONSUMES
        for finding in _one_sided(graph, topology, id, uses, unknown, hosts.get(id, set()), needs)
    ]


def _by_client(libraries: Libraries, unit: Unit, client: Client) -> Iterator[Use]:
    for site in calls_named(unit, client.methods):
        if not is_outside(libraries, site, client.library):
            continue
        named = _name_given(libraries, site, client)
        handlers = [
            v.body
            for a in site.call.arguments[1:]
            for v in libraries.values(a, site.at)
            if isinstance(v, Function)
        ]
        handler = libraries.program.id_of(handlers[-1]) if handlers and client.type == CONSUMES else None
        for one in _listed(libraries, named, site.at) if named else ():
            for traced in libraries.traced(one):
                yield _use(libraries.program, client.type, client.system, traced.template, traced.at, handler)


def _name_given(libraries: Libraries, site: Site, client: Client) -> Expr | None:
    """An exchange with no name routes to the queue that its key names."""
    for keyword in client.keywords.split():
        if (found := libraries.option(site, keyword)) and libraries.text(found, site.at) != "":
            return found
    given = [one for one in site.call.arguments if ex.last_name(one) != "ctx" and one != ex.Text("")]
    if (
        client.position is None
        or client.position >= len(given)
        or isinstance(given[client.position], ex.Defined)
    ):
        return None
    return given[client.position]


def _listed(libraries: Libraries, expression: Expr, at: At) -> Iterator[Term]:
    origins = libraries.flow.origins(Term(expression, at))
    if len(origins) == 1 and isinstance(origin := origins[0], Term):
        if isinstance(origin.expression, ex.Items):
            return map(origin.of, origin.expression.items)
        if origin.site and re.fullmatch(r"\w*(list|set)(of)?|of|singleton", name_of(origin.site)):
            return map(origin.of, origin.site.call.arguments)
    return iter([Term(expression, at)])


def _decorated(unit: Unit, names: str) -> Iterator[Body]:
    for index, scope in enumerate(unit.scopes):
        if scope.decorators and is_decorated(unit.facts, scope, names):
            yield Body(unit, index)


def _by_annotation(program: Program, unit: Unit) -> Iterator[Use]:
    for body in _decorated(unit, "|".join(map(plain, ANNOTATIONS))):
        for mark in annotations(program.flow, body):
            system, keywords = ANNOTATIONS.get(mark.name, ("", ()))
            for text in mark.texts(*keywords) if system else ():
                setting = re.fullmatch(r"\$\{([^:}]+)(?::(.*))?\}", text)
                name = Env(setting[1], setting[2], True) if setting else text
                yield Use(
                    CONSUMES, system, (name,), mark.site.at.place, program.actor(body.header), unit.role
                )


def _by_celery(libraries: Libraries, unit: Unit) -> Iterator[Use]:
    """A task is a topic of its own."""
    program = libraries.program
    for body in _decorated(unit, "task|sharedtask"):
        if name := _task_name(libraries, body):
            yield _use(program, CONSUMES, "celery", (name,), body.header)
    for site in calls_named(unit, "delay|apply|s|si|delayoncommit"):
        for value in libraries.values(receiver_of(site), site.at):
            if isinstance(value, Function) and (name := _task_name(libraries, value.body)):
                yield _use(program, PUBLISHES, "celery", (name,), site.at)


def _task_name(libraries: Libraries, body: Body) -> str | None:
    marks = list(annotations(libraries.flow, body))
    names = {*map(ex.last_name, body.facts.decorators), *(mark.name for mark in marks)}
    if body.unit.facts.language != "python" or not names & {"task", "shared_task"}:
        return None
    project = body.unit.modules.project_of(body.unit)
    module = body.unit.file.removeprefix(project).removesuffix(".py").removeprefix("/src").strip("/")
    given = [name for mark in marks for name in mark.texts("name", positional=False)]
    return (*given, f"{module.replace('/', '.')}.{body.name}")[0]


def _add(graph: Graph, use: Use, deployed: Deployed | None, hosted: dict[str, set[Deployed]]) -> str | None:
    text, variable = redact_text(filled(use.name, deployed)), use.name[0] if len(use.name) == 1 else None
    hosts: list[Deployed] = []
    if deployed is not None:
        hosts = deployed.points_to(variable.name, variable.relaxed) if isinstance(variable, Env) else []
        hosts = [one for one in hosts or deployed.named_by(text, "queue_name") if one.service.kind in _HOSTS]
    name = re.split(r"[/:]", text)[-1] if text.startswith(("http", "arn:", "projects/")) else text
    is_guess = name == HOLE and not hosts and isinstance(variable, Env)
    name = hosts[0].name if hosts else f"${variable.name}" if is_guess and isinstance(variable, Env) else name
    if name == HOLE or not _NAME.fullmatch(name):
        return None
    id = _topic(graph, use.system, name, hosts)
    if hosts:
        hosted.setdefault(id, set()).update(hosts)
    confidence: Confidence = "inferred" if is_guess or HOLE in name else "exact"
    # A handler may be subscribed in another file.
    edge = graph.add_edge(use.source, use.type, id, confidence, distinct="", **located(use.place))
    if deployed is not None:
        listed = cast(list[str], edge.properties.get("environments", []))
        edge.properties["environments"] = sorted({*listed, deployed.site.name})
    if use.is_handler:
        graph.nodes[use.source].properties.setdefault("entry", "handler")
    return id


def _topic(graph: Graph, system: str, name: str, hosts: list[Deployed]) -> str:
    id = make_id("topic", system, name)
    graph.add_node("Topic", id, id, name, kind=system)
    for host in hosts:
        graph.add_edge(id, "HOSTED_BY", host.id)
    return id


def _link_triggers(graph: Graph, topology: Topology) -> Iterator[str]:
    """A function that a queue triggers consumes it with no call of its own. Gives the topics' ids."""
    for deployed in topology.services:
        leads = [lead for lead in deployed.leads if lead.use == "declared" and _TRIGGER.search(lead.via)]
        named = (
            symbol_id(file, name) for file in deployed.entries for name in sorted(deployed.started_symbols)
        )
        handler = next((id for id in named if id in graph.nodes), None) if leads else None
        for lead in leads:
            for host in deployed.site.at(list(lead.match.targets)):
                if handler and host.service.kind in _HOSTS:
                    id = _topic(graph, host.service.technology, host.name, [host])
                    graph.add_edge(handler, CONSUMES, id)
                    yield id


def _one_sided(
    graph: Graph,
    topology: Topology,
    id: str,
    uses: list[Use],
    unknown: set[tuple[str, str]],
    hosts: set[Deployed],
    needs: list[tuple[Deployed, Deployed]],
) -> Iterator[Finding]:
    """Exchanges, fan-out topics and patterns reach their other side by bindings that code does not show."""
    use, name = uses[0], str(graph.nodes[id].properties["name"])
    missing = CONSUMES if use.type == PUBLISHES else PUBLISHES
    if any(other.type == missing for other in uses) or (missing, use.system) in unknown:
        return
    others = {source for source, target in needs if target in hosts} if hosts else set()
    if len(others) > len(hosts) or (hosts and any(source in hosts for source, _ in needs)):
        return
    if (
        use.system not in ("rabbitmq", "sns", "pubsub", "celery")
        and not re.search(r"[$*>#{]", name)
        and use.role == "production"
    ):
        rule, lack = (
            ("unconsumed-topic", "consumes") if missing == CONSUMES else ("unfed-topic", "publishes to")
        )
        yield code_finding(
            topology, rule, "note", name, f"No code in the workspace {lack} {name}.", use.place
        )
