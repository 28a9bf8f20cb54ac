"""Matching the names that templates look up with what the code has registered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from graph_model.graph import Confidence, Graph
from ingest.languages.templates.loader import nearest
from ingest.link.finders import Contributions, Finder
from ingest.link.program import Program
from ingest.link.templates.context import TemplateEdge
from ingest.link.templates.offers import OFFERS, Offer
from ingest.link.templates.renderings import RENDERINGS
from ingest.resolve.units import At, Unit


class Sought(msgspec.Struct, frozen=True, array_like=True):
    registry: str
    name: str
    source: str
    file: str
    line: int


def _find_lookups(program: Program, unit: Unit) -> Iterator[Sought]:
    for lookup in unit.facts.lookups:
        if lookup.registry != "template":
            source = program.actor(At(unit, lookup.scope, lookup.line))
            yield Sought(lookup.registry, lookup.name, source, unit.file, lookup.line)


LOOKUPS = Finder("names in templates", Sought, _find_lookups)


def link_templates(graph: Graph, contributions: Contributions) -> None:
    for edge in contributions.of(RENDERINGS):
        _add(graph, edge)
    registered: dict[tuple[str, str], list[Offer]] = defaultdict(list)
    for offer in contributions.of(OFFERS):
        registered[offer.registry, offer.name].append(offer)
    for sought in contributions.of(LOOKUPS):
        element, bracket, attribute = sought.name.partition("[")
        names = (sought.name, bracket + attribute) if element and bracket else (sought.name,)
        for name in names:
            if offers := registered.get((sought.registry, name)):
                _link(graph, sought, offers)


def _link(graph: Graph, sought: Sought, offers: Sequence[Offer]) -> None:
    """Which registration is loaded is decided at run time, so no such edge is exact."""
    visible = [offer for offer in offers if f"{sought.file}/".startswith(f"{offer.visible_in}/")]
    surest = [offer for offer in visible if not offer.is_fallback] or visible
    files = nearest(sought.file, (offer.file for offer in surest))
    chosen = {offer.target: offer for offer in surest if offer.file in files}
    confidence: Confidence = "inferred" if len(files) == 1 else "ambiguous"
    for target, offer in chosen.items():
        _add(graph, TemplateEdge(sought.source, offer.edge, target, confidence, sought.line))


def _add(graph: Graph, found: TemplateEdge) -> None:
    if found.target in graph.nodes and found.source in graph.nodes:
        graph.add_use(found.source, found.type, found.target, found.confidence, [found.line])
