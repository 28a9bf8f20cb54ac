"""What NestJS adds to its controllers' paths: versions, and the paths of modules."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.libraries import HOLE, receiver_of
from ingest.link.wire.servers.arguments import MAX_DEPTH
from ingest.link.wire.servers.facts import APPLICATION, Mount, Under, Versioning, key_of
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Unit

_APPLICATION = APPLICATION + "nestjs"


def find_nest(reader: Reader, unit: Unit) -> Iterator[Mount | Versioning]:
    if not any(written.spec.startswith(("@nestjs/", "nest-router")) for written in unit.facts.imports):
        return
    for site in unit.sites():
        if ex.last_name(site.call.callee) == "enableVersioning":
            yield from _versioning(reader, site)
        elif receiver_of(site) == ex.Name("RouterModule"):
            for routes in site.call.arguments[:1]:
                yield from _modules(reader, Term(routes, site.at), Under(_APPLICATION), 0)


def _versioning(reader: Reader, site: Site) -> Iterator[Versioning]:
    kind, prefix, default = (reader.option(site, name) for name in ("type", "prefix", "defaultversion"))
    if kind is None or ex.last_name(kind) == "URI":
        start = (
            "v"
            if prefix is None
            else ""
            if prefix == ex.Scalar("false")
            else reader.paths(Term(prefix, site.at))[0]
        )
        defaults = reader.paths(Term(default, site.at)) if default else [""]
        yield Versioning(_APPLICATION, start, tuple(version.replace(HOLE, "") for version in defaults))


def _modules(reader: Reader, routes: Term, under: Under, depth: int) -> Iterator[Mount]:
    for route in reader.items(routes) if depth < MAX_DEPTH else ():
        if not isinstance(route, Term):
            continue
        if isinstance(route.expression, ex.Defined):
            module = Body(route.at.unit, route.expression.scope)
            yield from (Mount(key_of(controller), under) for controller in _controllers(reader, module))
        elif path := reader.entry(route, "path"):
            for inner in filter(None, (reader.entry(route, "module"), reader.entry(route, "children"))):
                yield from _modules(reader, inner, under.below(reader.paths(path)[0]), depth + 1)


def _controllers(reader: Reader, module: Body) -> Iterator[Body]:
    for site in (
        Site(module.unit, one.call) for one in module.facts.decorators if isinstance(one, ex.Result)
    ):
        listed = reader.option(site, "controllers")
        for item in reader.items(Term(listed, site.at)) if listed else ():
            if isinstance(item, Term) and isinstance(item.expression, ex.Defined):
                yield Body(item.at.unit, item.expression.scope)
