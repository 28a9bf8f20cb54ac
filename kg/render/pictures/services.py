"""The page of `kg deps`: a view of each environment, with its own images, values and evidence."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from kg.render.deps import STEPS, remarks_on
from kg.render.pictures.folding import fold
from kg.render.pictures.model import Arrow, Legend, Node, Page, Row, View, Words
from kg.render.pictures.sections import caveats, counted, facts, folded, is_doubtful, left_out, unseen_section
from kg.render.plain import count, where
from query.deps import Dependencies, Dependency, Service
from query.environments import NONE_FOUND
from query.service_map import ServiceMap
from query.values import shown_value

WORDS = Words("Needs", "Needed by")
LEGEND = Legend("needs", "inferred, ambiguous or telemetry", "differs")


def dependencies_page(
    answer: Dependencies, maps: Sequence[ServiceMap], *, depth: int, telemetry: bool, limit: int
) -> Page:
    """It holds the whole system. The answer's service, if it has one, is where it opens."""
    asked = {(edge.source.name, edge.target.name) for edge in answer.dependencies}
    views = []
    for system in maps:
        # The answer has telemetry, unasked, for a service that has nothing else.
        edges = [e for e in system.dependencies if telemetry or not e.telemetry or _names(e) in asked]
        edges.sort(key=lambda edge: _names(edge) not in asked)
        view = view_of(system, edges[: limit or None])
        view.caveats += left_out(len(edges) - len(view.arrows), "dependency", "dependencies")
        if hidden := len(system.dependencies) - len(edges):
            view.summary.append(f"With --telemetry, it would have {hidden:,} more.")
        views.append(view)
    if not views:
        sections = [unseen_section(answer.unseen)]
        views = [View("", [], [], [NONE_FOUND], caveats(answer.unseen), sections)]
    page = Page("Dependencies", views, WORDS, LEGEND)
    if answer.service:
        system = next(system for system in maps if system.environment == answer.environments[0])
        centre = _centre(answer, system)
        way = "backward" if answer.reverse else "forward"
        page.start = {
            "view": system.environment,
            "node": centre,
            "focus": centre,
            "way": way,
            "steps": str(depth),
        }
    return page


def view_of(system: ServiceMap, edges: Sequence[Dependency], ids: Mapping[str, str] | None = None) -> View:
    """With these of its dependencies. `ids` may give the id of each service's node."""
    ids = ids or node_ids(system.services)
    nodes = [_node(service, ids[service.id], system) for service in system.services]
    names = Counter(node.name for node in nodes)
    for node in (node for node in nodes if names[node.name] > 1):
        node.caption = node.id
    arrows = [_arrow(edge, ids) for edge in edges]
    size = f"{count(len(nodes), 'service')} and {count(len(arrows), 'dependency', 'dependencies')}"
    view = View(
        system.environment, nodes, arrows, [f"{system.environment} has {size}."], caveats(system.unseen)
    )
    index = [Row(node.name, places=(", ".join([node.kind, *node.teams]),), node=node.id) for node in nodes]
    view.sections = [folded(counted("Services", index)), unseen_section(system.unseen)]
    fold(view, {ids[service.id]: service.image for service in system.services})
    return view


def node_ids(services: Collection[Service]) -> dict[str, str]:
    """A service's name, or its address if it has a namesake. Neither has the environment in it."""
    names = Counter(service.name for service in services)
    return {one.id: one.name if names[one.name] == 1 else one.id.split(":", 2)[2] for one in services}


def _names(edge: Dependency) -> tuple[str, str]:
    return edge.source.name, edge.target.name


def _centre(answer: Dependencies, system: ServiceMap) -> str:
    """Of several namesakes, the one that the answer starts from."""
    starts = {(edge.target if answer.reverse else edge.source).id for edge in answer.dependencies}
    namesakes = [service.id for service in system.services if service.name == answer.service]
    return node_ids(system.services)[min(namesakes, key=lambda id: id not in starts)]


def _node(service: Service, id: str, system: ServiceMap) -> Node:
    about = facts(technology=service.technology, image=service.image, id=service.id)
    about.rows += [Row("Not seen", places=(reason,)) for reason in service.unseen]
    settings = [
        Row(name, (shown_value(value.value, value.secret, value.holes),), (where(value),))
        for name, value in sorted(system.settings.get(service.id, {}).items())
    ]
    sections = [about, folded(counted("Values", settings, searched=True))]
    return Node(id, service.name, service.kind, teams=service.teams, sections=sections)


def _arrow(edge: Dependency, ids: Mapping[str, str]) -> Arrow:
    evidence = [
        Row(
            STEPS.get(step.step, step.step), ("=".join(filter(None, (step.via, step.value))),), (where(step),)
        )
        for step in edge.evidence
    ]
    return Arrow(
        ids[edge.source.id],
        ids[edge.target.id],
        evidence,
        remarks_on(edge),
        dashed=edge.telemetry or is_doubtful(edge.confidence),
        terms=list(dict.fromkeys(step.via for step in edge.evidence if step.via)),
    )
