"""The page of `kg overview`: one view of the services and one of the modules, with the rest in the panel."""

from msgspec.structs import replace

from kg.render.overview_screen import Block, Screen
from kg.render.pictures.folding import fold
from kg.render.pictures.model import Arrow, Legend, Node, Page, Row, Section, View, Words
from kg.render.pictures.sections import caveats, facts, folded, unseen_section
from kg.render.pictures.services import view_of
from kg.render.plain import count, location
from query.overview.answer import Dependency, Module, Overview
from query.service_map import ServiceMap

_MOST_UNFOLDED = 500  # Characters. A longer list would push the others out of sight.


def overview_page(overview: Overview, system: ServiceMap | None) -> Page:
    """`system` is the overview's environment."""
    screen = Screen(overview, limit=0)
    views = [_services(overview, system)] if system and overview.services else []
    if overview.modules or not views:
        views.append(_modules(overview.modules))
    lists = [block for block in screen.blocks() if not block.headers]  # The others are drawn.
    for view in views:
        view.summary = [*([overview.about.text] if overview.about else []), screen.size(), *view.summary]
        view.caveats = caveats(overview.unseen)
        view.sections = [
            *map(_section, lists),
            *map(folded, view.sections[:1]),
            unseen_section(overview.unseen),
        ]
    return Page(screen.title(), views, Words("Needs", "Needed by", "View"), Legend("needs"))


def _section(block: Block) -> Section:
    section = Section(block.title, [Row(label, (text,)) for label, text in block.rows])
    return folded(section) if sum(len(text) for _, text in block.rows) > _MOST_UNFOLDED else section


def _services(overview: Overview, system: ServiceMap) -> View:
    """Those of the overview, with what they need and what needs them."""
    own = {service.id for service in overview.services}
    edges = [e for e in system.dependencies if not e.telemetry and own & {e.source.id, e.target.id}]
    shown = {
        *own,
        *(store.id for store in overview.stores),
        *(end.id for e in edges for end in (e.source, e.target)),
    }
    view = view_of(replace(system, services=[one for one in system.services if one.id in shown]), edges)
    view.name = f"Services in {system.environment}"
    sizes = count(len(overview.services), "service"), count(len(overview.stores), "store")
    view.summary = [f"{system.environment} has {' and '.join(sizes)}."]
    return view


def _modules(modules: list[Module]) -> View:
    nodes = {
        _name(one): Node(
            _name(one),
            _name(one),
            "module",
            count(one.files, "file"),
            sections=[facts(language=one.language)],
        )
        for one in modules
    }
    arrows = []
    for module in modules:
        for use in module.uses:
            nodes.setdefault(_name(use), Node(_name(use), _name(use), "module", "outside this part"))
            counts = {"import": use.imports, "request": use.requests}
            remark = ", ".join(count(number, noun) for noun, number in counts.items() if number)
            arrows.append(Arrow(_name(module), _name(use), [Row(remark)]))
    view = View("Modules", list(nodes.values()), arrows, [f"The code has {count(len(modules), 'module')}."])
    fold(view)
    return view


def _name(module: Module | Dependency) -> str:
    return location(module.repo, module.path) or "."
