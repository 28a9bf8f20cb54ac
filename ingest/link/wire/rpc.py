"""gRPC: from a .proto to the calls of its clients and the methods that serve it, past the generated code."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import located
from graph_model.ids import make_id
from ingest.link.wire.libraries import Libraries, plain, receiver_of
from ingest.resolve.modules import GLOBAL
from ingest.resolve.values import At, Body, Class, External, Instance, Record, Site

_SERVER = r"(?:Unimplemented)?(\w+?)(?:Servicer|Server|(?:Coroutine)?ImplBase|Base|Handler|\.Service)?"
_REGISTERING = r"register(\w+)server|add(\w+)servicertoserver|addservice"
_CLIENT = r"\b(?:New|new_|I)?{}(?:_?[cC]lient|(?:Blocking|Future|Coroutine)?Stub|Grpc|\.(?:New)?Stub)\b"


def link_rpc(libraries: Libraries) -> None:
    services = _services(libraries)
    if not services:
        return
    for service, name, handler in (*_by_base(libraries, services), *_by_registration(libraries, services)):
        source = libraries.program.id_of(handler)
        if source and handler.unit.role not in ("generated", "test") and not handler.has("abstract"):
            for id in services[service].get(plain(name), ()):
                libraries.graph.add_edge(source, "HANDLES", id, line=handler.facts.line)
                libraries.graph.nodes[source].properties["entry"] = "handler"
    for service, methods in services.items():
        libraries.resolver.trail.members.update(methods)
        for site in libraries.calls("|".join(map(re.escape, methods))):
            if site.unit.role != "generated" and _is_client(libraries, site, service):
                ids = methods[plain(ex.last_name(site.call.callee))]
                for id in ids:
                    source = libraries.program.actor(site.at)
                    libraries.graph.add_edge(
                        source, "REQUESTS", id, "ambiguous" if ids[1:] else "exact", line=site.call.line
                    )


def _services(libraries: Libraries) -> dict[str, dict[str, list[str]]]:
    """The routes of each service's methods. Copies of a .proto share them, at the shortest path."""
    found: dict[str, dict[str, list[str]]] = {}
    graph = libraries.graph
    for unit in sorted(libraries.program.units, key=lambda unit: (unit.file.count("/"), unit.file)):
        if not unit.file.lower().endswith(".proto"):
            continue
        libraries.resolver.trail.files.add(unit.file)
        for index, scope in enumerate(unit.scopes):
            if scope.kind == "function":
                rpc, service = Body(unit, index), Body(unit, scope.parent)
                package = unit.scopes[service.facts.parent].name.removeprefix(GLOBAL).strip(".")
                id = make_id("rpc", f"{package}.{service.name}/{rpc.name}".lstrip("."))
                graph.add_node(
                    "Route",
                    id,
                    id,
                    f"{service.name}/{rpc.name}",
                    kind="rpc",
                    package=package or None,
                    **located(rpc.header.place),
                )
                graph.add_edge(libraries.program.actor(rpc.header), "SPECIFIES", id, line=scope.line)
                ids = found.setdefault(service.name, {}).setdefault(plain(rpc.name), [])
                ids += [id] * (id not in ids)
    return found


def _written(expression: Expr) -> str:
    if isinstance(expression, ex.Attr):
        return f"{_written(expression.base)}.{expression.name}"
    return _written(expression.type) if isinstance(expression, ex.Typed) else ex.last_name(expression)


def _by_base(
    libraries: Libraries, services: dict[str, dict[str, list[str]]]
) -> Iterator[tuple[str, str, Body]]:
    resolver = libraries.resolver
    for cls in resolver.index.classes:
        bases = [_written(base.type) for part in resolver.parts(cls) for base in part.facts.bases]
        ends = {".".join(name.split(".")[-count:]) for name in bases for count in (1, 2)}
        named = {end for end in ends if end in services} | {
            found[1] for end in ends if (found := re.fullmatch(_SERVER, end))
        }
        for service in sorted(named & services.keys()):
            yield from ((service, method.name, method) for method in resolver.methods(cls))


def _by_registration(
    libraries: Libraries, services: dict[str, dict[str, list[str]]]
) -> Iterator[tuple[str, str, Body]]:
    for site in libraries.calls(_REGISTERING):
        words = re.findall(
            r"[^\W_]+", f"{ex.last_name(site.call.callee)} {_written((*site.call.arguments, ex.OPAQUE)[0])}"
        )
        for service in services:
            if {service, f"{service}Service", f"{service}Servicer", f"Register{service}Server"} & set(words):
                for given in site.call.arguments:
                    for name in services[service]:
                        yield from (
                            (service, name, body) for body in _serving(libraries, given, site.at, name)
                        )


def _serving(libraries: Libraries, given: Expr, at: At, name: str) -> Iterator[Body]:
    for value in libraries.values(given, at):
        if isinstance(value, Instance):
            owners = (one.body for one in libraries.resolver.lineage(value) if isinstance(one, Instance))
            yield from [
                m for owner in owners for m in libraries.resolver.methods(owner) if plain(m.name) == name
            ][:1]
        elif isinstance(value, Record):
            for key in (key for key in value.table if plain(key) == name):
                yield from libraries.functions(value.table[key][-1].binding.value, value.at)


def _is_client(libraries: Libraries, site: Site, service: str) -> bool:
    receiver = receiver_of(site)
    values, makers = libraries.values(receiver, site.at), libraries.makers(receiver, site.at)
    names = [value.path for value in values if isinstance(value, External)]
    names += [_name_if_generated(value.body) for value in values if isinstance(value, Instance | Class)]
    outside = [
        m
        for m in makers
        if all(f.body.unit.role == "generated" for f in libraries.resolver.callees(m).functions)
    ]
    names += [_written(maker.call.callee) for maker in outside]
    # A stub that is loaded at run time has the service's own name.
    is_loaded = any(m.call.form == "new" and _written(m.call.callee).endswith(f".{service}") for m in outside)
    return is_loaded or bool(re.search(_CLIENT.format(re.escape(service)), " ".join(names)))


def _name_if_generated(cls: Body) -> str:
    return cls.name if cls.unit.role == "generated" else ""
