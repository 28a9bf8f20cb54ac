"""What the functions that may serve routes take and return. The join keeps those that do serve one."""

import re
from collections.abc import Iterator, Sequence

import msgspec

from graph_model import expressions as ex
from graph_model.graph import Graph
from graph_model.payloads import NO_PAYLOAD, ROOT, Payload, Shape, as_properties
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.libraries import Match, Matcher, chain
from ingest.link.libraries.roles.payloads import Encodes
from ingest.link.libraries.roles.routes import Serves
from ingest.link.program import Program
from ingest.link.wire.clients.index import Target
from ingest.link.wire.named_calls import calls_named
from ingest.link.wire.payloads.read import Read, Seeds, Value
from ingest.link.wire.payloads.scopes import contents_of
from ingest.link.wire.payloads.sides import body_parameter, parameters_of
from ingest.link.wire.payloads.written import Written
from ingest.resolve.terms import Frame, Term
from ingest.resolve.units import END, At, Body, Site, Slot, Unit

_REQUEST_TYPE = re.compile(r"(Http|Next|Fastify)?Request|Ctx|Context")
_REQUEST_NAME = re.compile(r"_?(req|request|ctx|c)")
_RESPONSE_NAME = re.compile(r"r?w|res|resp|response|writer|reply|c|ctx")
_FAILURE = re.compile(r"[45]\d\d|Status(?!OK|Created|Accepted)[A-Z]\w+")
_BODY_MEMBERS = {"javascript": ("body",), "typescript": ("body",), "python": ("json", "data")}
_MAX_HELPERS = 2


class HandlerPayload(msgspec.Struct, frozen=True):
    source: str
    payload: Payload
    route: Place | None = None  # Of the call that a lambda is given to, since it shares its source.


def _find(program: Program, unit: Unit) -> Iterator[HandlerPayload]:
    if unit.role in ("test", "generated", "vendored"):
        return
    code = Matcher(program)
    for function, mark in _handlers(code, unit).items():
        payload = Payload(_answer(code, function, mark), _taken(code, function, mark))
        if payload != NO_PAYLOAD:
            passed_to = None if function.definition else function.facts.passed_to
            route = Site(function.unit, passed_to[0]).at.place if passed_to else None
            yield HandlerPayload(program.actor(function.header), payload, route)


HANDLER_PAYLOADS = Finder("payloads of handlers", HandlerPayload, _find)


def link_handler_payloads(graph: Graph, routes: Sequence[Target], handlers: Sequence[HandlerPayload]) -> None:
    payloads = {(handler.source, handler.route): handler.payload for handler in handlers}
    for route in routes if payloads else ():
        for source in route.handlers:
            payload = payloads.get((source, Place(route.file, route.line))) or payloads.get((source, None))
            if payload and (key := (source, "HANDLES", route.id, "")) in graph.edges:
                has_body = route.method not in ("GET", "HEAD")
                graph.update_edge(key, **as_properties(payload if has_body else Payload(payload.sends)))


def _handlers(code: Matcher, unit: Unit) -> dict[Body, Match[Serves] | None]:
    """Each with the row that serves it, if its framework encodes what it returns."""
    handlers: dict[Body, Match[Serves] | None] = {}
    takes_requests = unit.language in ("go", "javascript", "typescript") or (
        unit.language == "python" and any(calls_named(unit, r"loads|json|\w*jsonresponse|response"))
    )
    for index, scope in enumerate(unit.scopes):
        if scope.kind != "function":
            continue
        function = Body(unit, index)
        if scope.decorators and (marks := code.decorators(function, Serves)):
            handlers[function] = marks[0]
        elif unit.language == "rust":
            types = (scope.returns, *(parameter.type for parameter in scope.parameters))
            if any(map(_names_json, filter(None, types))):
                handlers[function] = Match(Serves(), "", "exact", function.header)
        elif takes_requests and any(map(_is_request, parameters_of(function))):
            handlers[function] = None
    for match in code.matches(unit, Serves) if unit.language == "csharp" else ():
        given = None if match.body else code.argument(match, match.row.handler)
        handlers |= {one: match for one in code.functions(given, match.at) if one.facts.kind == "function"}
    return handlers


def _names_json(type: ex.Expr) -> bool:
    return ex.last_name(type) == "Json" or any(map(_names_json, ex.inner_expressions(type)))


def _is_request(parameter: Slot) -> bool:
    type = parameter.binding.type
    if type is None:
        return _REQUEST_NAME.fullmatch(parameter.binding.name) is not None
    is_go_context = type == ex.Typed(ex.dotted("context", "Context"))
    return _REQUEST_TYPE.fullmatch(ex.last_name(type)) is not None and not is_go_context


def _taken(code: Matcher, function: Body, mark: Match[Serves] | None) -> Shape | None:
    read, language = Read(code), function.unit.language
    # Spring fills a parameter with no mark from the query.
    is_implicit = mark is not None and (language in ("python", "csharp") or "jax" in mark.row.library)
    if mark and (body := body_parameter(code, function, is_implicit)):
        read.follow(function, {body: Value(ROOT)})
    else:
        request = Value(members=_BODY_MEMBERS.get(language, ()))
        seeds: Seeds = {slot: request for slot in parameters_of(function) if _is_request(slot)}
        if language == "python":
            seeds["request"] = request  # Flask's is a global.
        read.follow(function, seeds)
    return read.shape()


def _answer(code: Matcher, function: Body, mark: Match[Serves] | None) -> Shape | None:
    written, facts = Written(code), function.facts
    model = dict(mark.site.call.keywords).get("response_model") if mark and mark.site else None
    if mark and model:
        written.add_type(model, mark.at)
    elif mark and not (facts.returns and written.add_type(facts.returns, function.header)):
        for scope, result in facts.results:
            if isinstance(result, ex.Items) and function.unit.language == "python" and _has_status(result):
                result = result.items[0]  # Flask's `return body, 201`.
            if not _is_failure(code, result, function):
                written.add(Term(result, At(function.unit, scope, END)))
    if not written.shape():
        for answer in _answers(code, written, function, ()):
            written.add(answer)
    return written.shape()


def _has_status(result: ex.Items) -> bool:
    return len(result.items) > 1 and isinstance(result.items[1], ex.Scalar)


def _is_failure(code: Matcher, result: ex.Expr, function: Body) -> bool:
    site = Site(function.unit, result.call) if isinstance(result, ex.Result) else None
    names = (ex.last_name(step.call.callee) for step in chain(site)) if site else ()
    return any(
        re.fullmatch(r"(?i)notfound|badrequest|problem|unauthorized|forbid|nocontent", n) for n in names
    )


def _answers(code: Matcher, written: Written, function: Body, frames: tuple[Frame, ...]) -> Iterator[Term]:
    """What it writes to its response, itself or through helpers. What goes with an error is left out."""
    responses = [ex.Name(one.name) for one in function.facts.parameters if _RESPONSE_NAME.fullmatch(one.name)]
    for site in contents_of(function).sites:
        given = [one for step in chain(site) for one in step.call.arguments]
        names = (one.value if isinstance(one, ex.Scalar) else ex.last_name(one) for one in given)
        if any(map(_FAILURE.fullmatch, names)):
            continue
        if matches := [match for match in code.call(site, Encodes) if match.row.answers]:
            if matches[0].name != "Encode" or any(one in responses for one in given):
                yield from filter(None, [written.value_of(matches[0], frames)])
        elif len(frames) < _MAX_HELPERS and any(one in responses for one in site.call.arguments):
            for helper in code.resolver.callees(site).functions[:1]:
                yield from _answers(code, written, helper.body, (*frames, Frame(site, helper)))
