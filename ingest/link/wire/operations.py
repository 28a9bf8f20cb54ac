"""Code that is known by an `operationId`, since what is generated from the OpenAPI file is not committed."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from graph_model import expressions as ex
from graph_model.graph import Graph, located
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.libraries import plain
from ingest.link.program import Program
from ingest.link.wire.clients.index import Target
from ingest.link.wire.contracts import Contract
from ingest.link.wire.named_calls import name_test
from ingest.resolve.units import Body, Site, Unit
from ingest.resolve.values import External

_SERVER = re.compile(r"\w+Api(Delegate|Service|Controller)?")
_RECEIVER = r".*(api|client|service).*"
_CLIENT = re.compile(r"Api(Client|Factory)?(\(\))?\.\w+$")
_VARIANT = re.compile(r"(WithHttpInfo|_with_http_info|Raw|WithResponse)$")


class OperationCode(msgspec.Struct, frozen=True):
    edge: Literal["HANDLES", "REQUESTS"]
    name: str
    source: str
    place: Place
    project: str
    language: str


def _find(program: Program, unit: Unit) -> Iterator[OperationCode]:
    if unit.role in ("generated", "vendored"):
        return
    resolver, where = program.resolver, (unit.modules.project_of(unit), unit.language)
    for index, scope in enumerate(unit.scopes) if unit.role != "test" else ():
        for base in (base for base in scope.bases if _SERVER.fullmatch(ex.last_name(base.type))):
            cls = Body(unit, index)
            if all(isinstance(value, External) for value in resolver.evaluate(base.type, cls.header)):
                for method in resolver.methods(cls):
                    if (source := program.id_of(method)) and not method.has("abstract"):
                        yield OperationCode("HANDLES", _key(method.name), source, method.header.place, *where)
    calls, is_client = unit.facts.calls, name_test(_RECEIVER)
    for number, call in enumerate(calls):
        receiver = call.callee.base if type(call.callee) is ex.Attr else None
        made = calls[receiver.call].callee if isinstance(receiver, ex.Result) else receiver
        if made and is_client(ex.last_name(made)):
            values = resolver.callees(site := Site(unit, number)).values
            if any(isinstance(value, External) and _CLIENT.search(value.path) for value in values):
                name = _key(_VARIANT.sub("", ex.last_name(site.call.callee)))
                yield OperationCode("REQUESTS", name, program.actor(site.at), site.at.place, *where)


OPERATIONS = Finder("OpenAPI operations", OperationCode, _find)


def link_operations(
    graph: Graph, contracts: Sequence[Contract], code: Sequence[OperationCode]
) -> list[Target]:
    """Gives the routes that are served in this way alone."""
    by_name: dict[str, list[tuple[Contract, Target]]] = {}
    for contract in contracts if code else ():
        for operation in contract.operations:
            for name in filter(None, operation.names):
                by_name.setdefault(_key(name), []).append((contract, operation))
    served: dict[str, Target] = {}
    for use in (use for use in code if use.edge == "HANDLES"):
        named = by_name.get(use.name, [])
        own = [pair for pair in named if pair[0].file.startswith(f"{use.project}/")] or named
        for _, operation in own if len(own) == 1 else ():
            graph.add_edge(use.source, "HANDLES", operation.id, "inferred", distinct="", **located(use.place))
            graph.nodes[use.source].properties["entry"] = "handler"
            if not operation.file:
                served[operation.id] = operation._replace(
                    file=use.place.file, line=use.place.line, project=use.project, language=use.language
                )
    for use in (use for use in code if use.edge == "REQUESTS"):
        operations = {operation.id: operation for _, operation in by_name.get(use.name, ())}
        # A client keeps its own copy of the file, whose operations nothing serves.
        ids = [id for id, operation in operations.items() if operation.file or id in served] or list(
            operations
        )
        for id in ids:
            graph.add_edge(
                use.source, "REQUESTS", id, "ambiguous" if ids[1:] else "inferred", line=use.place.line
            )
    return list(served.values())


def _key(name: str) -> str:
    return plain(re.sub(r"\W", "", name))
