"""gRPC: from a .proto to the calls of its clients and the methods that serve it, past the generated code."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import Graph, located
from graph_model.ids import make_id
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.libraries import Arguments, name_of, plain, receiver_of
from ingest.link.program import Program
from ingest.resolve.annotations import annotations
from ingest.resolve.modules import GLOBAL
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, External, Instance, Record

_SERVER = re.compile(
    r"(?:Unimplemented)?(\w+?)(?:Servicer|Server|(?:Coroutine)?ImplBase|Base|Handler|\.Service)?"
)
_REGISTERING = re.compile(r"register(\w+)server|add(\w+)servicertoserver|addservice|new(\w+)handler")
_CLIENT = r"\b(?:New|new_|I)?{}(?:_?[cC]lient|(?:Blocking|Future|Coroutine)?Stub|Grpc|\.(?:New)?Stub)\b"
_MAKES_CLIENT = ("createclient", "createpromiseclient", "createcallbackclient", "getservice")


class Rpc(msgspec.Struct, frozen=True):
    edge: Literal["SPECIFIES", "HANDLES", "REQUESTS"]
    service: str
    method: str
    source: str
    place: Place
    package: str = ""  # Only a .proto says.


class _Declared(NamedTuple):
    """The names in all .proto files, by which a file's code is sifted."""

    services: frozenset[str]
    methods: frozenset[str]


def _find(program: Program, unit: Unit) -> Iterator[Rpc]:
    if unit.language == "proto":
        yield from _specified(program, unit)
        return
    declared = program.resolver.memory.recall("names of RPCs", lambda: _declared(program), None)
    if not declared.services or unit.role in ("generated", "vendored"):
        return
    code = Arguments(program)
    served = (
        *_by_base(code, unit, declared),
        *_by_registration(code, unit, declared),
        *_by_decorator(code, unit),
    )
    for service, method, handler in served:
        source = program.id_of(handler)
        is_real = handler.unit.role not in ("generated", "test") and not handler.has("abstract")
        if source and is_real and plain(method) in declared.methods:
            yield Rpc("HANDLES", service, method, source, handler.header.place)
    for site in unit.sites():
        if name_of(site) in declared.methods:
            for service in _services_called(code, site, declared):
                yield Rpc("REQUESTS", service, name_of(site), program.actor(site.at), site.at.place)


RPCS = Finder("RPC", Rpc, _find)


def link_rpc(graph: Graph, rpcs: Sequence[Rpc]) -> None:
    """Copies of a .proto share their routes, which are placed at the shortest path."""
    ids: dict[tuple[str, str], dict[str, None]] = {}
    for rpc in sorted(
        (rpc for rpc in rpcs if rpc.edge == "SPECIFIES"), key=lambda rpc: rpc.place.file.count("/")
    ):
        name = f"{rpc.service}/{rpc.method}"
        id = make_id("rpc", f"{rpc.package}.{name}".lstrip("."))
        graph.add_node("Route", id, id, name, kind="rpc", package=rpc.package or None, **located(rpc.place))
        graph.add_edge(rpc.source, "SPECIFIES", id, line=rpc.place.line)
        ids.setdefault((rpc.service, plain(rpc.method)), {})[id] = None
    for rpc in rpcs:
        routes = ids.get((rpc.service, plain(rpc.method)), {}) if rpc.edge != "SPECIFIES" else {}
        is_ambiguous = rpc.edge == "REQUESTS" and len(routes) > 1
        for id in routes:
            graph.add_use(
                rpc.source, rpc.edge, id, "ambiguous" if is_ambiguous else "exact", [rpc.place.line]
            )
            if rpc.edge == "HANDLES":
                graph.nodes[rpc.source].properties["entry"] = "handler"


def _declared(program: Program) -> _Declared:
    text = "\n".join(map(program.tree.text, program.tree.named("*.proto")))
    services, methods = re.findall(r"\bservice\s+(\w+)\s*\{", text), re.findall(r"\brpc\s+(\w+)\s*\(", text)
    return _Declared(frozenset(services), frozenset(map(plain, methods)))


def _specified(program: Program, unit: Unit) -> Iterator[Rpc]:
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "function":
            rpc, service = Body(unit, index), Body(unit, scope.parent)
            package = unit.scopes[service.facts.parent].name.removeprefix(GLOBAL).strip(".")
            yield Rpc(
                "SPECIFIES", service.name, rpc.name, program.actor(rpc.header), rpc.header.place, package
            )


def _written(expression: Expr) -> str:
    if isinstance(expression, ex.Attr):
        return f"{_written(expression.base)}.{expression.name}"
    return _written(expression.type) if isinstance(expression, ex.Typed) else ex.last_name(expression)


def _by_base(code: Arguments, unit: Unit, declared: _Declared) -> Iterator[tuple[str, str, Body]]:
    for index, scope in enumerate(unit.scopes):
        bases = [_written(base.type) for base in scope.bases]
        ends = {".".join(name.split(".")[-count:]) for name in bases for count in (1, 2)}
        named = ends | {match[1] for end in ends if (match := _SERVER.fullmatch(end))}
        for service in sorted(named & declared.services):
            methods = code.resolver.methods(code.resolver.whole(Body(unit, index)))
            yield from ((service, method.name, method) for method in methods)


def _by_registration(code: Arguments, unit: Unit, declared: _Declared) -> Iterator[tuple[str, str, Body]]:
    for site in unit.sites():
        if site.call.arguments and (_REGISTERING.fullmatch(name_of(site)) or name_of(site) == "service"):
            written = f"{ex.last_name(site.call.callee)} {_written(site.call.arguments[0])}"
            words = set(re.findall(r"[^\W_]+", written))
            words |= {
                re.sub(r"^(Register|New)|(Service|Servicer|Server|Handler)$", "", word) for word in words
            }
            for service in sorted(words & declared.services):
                for given in site.call.arguments:
                    yield from ((service, *method) for method in _methods_of(code, given, site.at))


def _methods_of(code: Arguments, given: Expr, at: At) -> Iterator[tuple[str, Body]]:
    for value in code.values(given, at):
        if isinstance(value, Instance):
            owners = [one.body for one in code.resolver.lineage(value) if isinstance(one, Instance)]
            methods = (method for owner in reversed(owners) for method in code.resolver.methods(owner))
            yield from {method.name: method for method in methods}.items()
        elif isinstance(value, Record):
            for key, slots in value.table.items():
                yield from ((key, body) for body in code.functions(slots[-1].binding.value, value.at))


def _by_decorator(code: Arguments, unit: Unit) -> Iterator[tuple[str, str, Body]]:
    """NestJS takes the names that are left out from the class and the method."""
    for index, scope in enumerate(unit.scopes):
        for mark in annotations(code.flow, method := Body(unit, index)) if scope.decorators else ():
            if mark.name in ("GrpcMethod", "GrpcStreamMethod", "GrpcStreamCall"):
                given = mark.all_texts()
                yield (*given, Body(unit, scope.parent).name)[0], (*given[1:], method.name)[0], method


def _services_called(code: Arguments, site: Site, declared: _Declared) -> list[str]:
    receiver = receiver_of(site)
    values, makers = code.values(receiver, site.at), code.makers(receiver, site.at)
    names = [value.path for value in values if isinstance(value, External)]
    names += [
        one.body.name
        for one in values
        if isinstance(one, Instance | Class) and one.body.unit.role == "generated"
    ]
    loaded = set()
    for maker in makers:
        if all(function.body.unit.role == "generated" for function in code.resolver.callees(maker).functions):
            names.append(written := _written(maker.call.callee))
            # A stub that is loaded at run time has the service's own name, or is asked for by it.
            if maker.call.form == "new" and "." in written:
                loaded.add(ex.last_name(maker.call.callee))
            elif name_of(maker) in _MAKES_CLIENT and (given := maker.call.arguments):
                loaded.add(code.text(given[0], maker.at) or ex.last_name(given[0]))
    text = " ".join(names)
    return sorted(
        service
        for service in declared.services
        if service in loaded or (service in text and re.search(_CLIENT.format(re.escape(service)), text))
    )
