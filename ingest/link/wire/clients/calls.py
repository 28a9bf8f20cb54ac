"""Finding the requests that one file's calls send."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from msgspec import structs

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.payloads import NO_PAYLOAD
from ingest.link.libraries import Match, Matcher, name_of, receiver_of
from ingest.link.libraries.roles.clients import Sends
from ingest.link.program import Program
from ingest.link.wire.clients import shapes
from ingest.link.wire.clients.bases import ClientBase, base_of
from ingest.link.wire.clients.generated import generated_requests
from ingest.link.wire.clients.interfaces import declared_requests
from ingest.link.wire.clients.model import Evidence, Request
from ingest.link.wire.clients.reading import (
    FileCode,
    as_text,
    exact_verb,
    given,
    urls_of,
    verb_named,
    verbs_of,
)
from ingest.link.wire.clients.tracing import Reading, Traced, Tracer, says_path
from ingest.link.wire.clients.url_flow import UrlFlow
from ingest.link.wire.paths import ANY
from ingest.link.wire.payloads import sides
from ingest.resolve.flow import Template
from ingest.resolve.terms import Frame, Origin, Term
from ingest.resolve.units import END, At, Body, Site, Unit

_MOST_BASES = 4
_INSTANCE = re.compile(r"(?i)api|http|client|axios|request|(?<!^is)instance|service|fetch|^ky")


def find_requests(program: Program, unit: Unit) -> Iterator[Request]:
    if unit.role == "vendored":
        return
    file = FileCode(code := Matcher(program), unit)
    matches = {match.site.number: match for match in reversed(list(code.matches(unit, Sends))) if match.site}
    for number, call in enumerate(unit.facts.calls):
        if not (number in matches or _may_be_client(call) or shapes.may_send(call)):
            continue
        site = Site(unit, number)
        match = matches.get(number) or _by_computed_verb(code, site) or _by_called_instance(code, site)
        if match and not shapes.is_given_handler(code, site, match):
            evidence: Evidence = "callee" if match.confidence == "exact" else "name"
            yield from _Call(file, site, match.row, evidence).requests()
        elif row := shapes.row_for(code, site):
            is_wrapper = any(
                one.body.facts.results or not one.body.has("abstract")
                for one in code.resolver.callees(site).functions
            )
            yield from _Call(file, site, row, "wrapper" if is_wrapper else "shape").requests()
    yield from shapes.returned_requests(file)
    yield from generated_requests(file)
    yield from declared_requests(file)


def _may_be_client(call: Call) -> bool:
    callee = call.callee
    return bool(call.arguments) and (type(callee) is ex.Index or _names_instance(ex.last_name(callee)))


@cache
def _names_instance(name: str) -> bool:
    return _INSTANCE.search(name) is not None


def _by_computed_verb(code: Matcher, site: Site) -> Match[Sends] | None:
    """`axios[method](url)`"""
    callee = site.call.callee
    if not isinstance(callee, ex.Index) or not site.call.arguments:
        return None
    return next(iter(code.callee(ex.Attr(callee.base, "post"), site.at, Sends)), None)


def _by_called_instance(code: Matcher, site: Site) -> Match[Sends] | None:
    """`api(options)`, where `api` is what `axios.create` gave."""
    callee = site.call.callee
    if not (site.call.arguments and _names_instance(ex.last_name(callee)) and site.call.form == "call"):
        return None
    members = (code.callee(ex.Attr(callee, name), site.at, Sends) for name in ("get", "raw"))
    match = next((match for matches in members for match in matches if match.confidence == "exact"), None)
    return match and replace(match, row=structs.replace(match.row, method="method"))


class _Call:
    def __init__(self, file: FileCode, site: Site, row: Sends, evidence: Evidence) -> None:
        self._file = file
        self._site = site
        self._row = row
        self._evidence = evidence
        self._flow = UrlFlow(file.code)
        self._bases: dict[tuple[Body, ...], ClientBase] = {}  # By what `this` is.

    def requests(self) -> list[Request]:
        tracer = Tracer(self._flow, self._place(), self._read)
        traces = tracer.here() if self._evidence == "wrapper" else tracer.trace()
        if self._evidence in ("shape", "wrapper"):
            traces = [traced for traced in traces if shapes.is_credible(self._site, traced.url)]
        return list(dict.fromkeys(request for traced in traces for request in self._requests(traced)))

    def _place(self) -> At:
        """A function that gives the URL, such as an endpoint's `query`, is what sends the request."""
        for origin in given(self._flow, self._term(()), self._row.url):
            if isinstance(origin, Term) and isinstance(origin.expression, ex.Defined):
                function = Body(origin.at.unit, origin.expression.scope)
                if function.definition and function.unit is self._site.unit:
                    return At(function.unit, function.scope, function.facts.line)
        return self._site.at

    def _term(self, frames: tuple[Frame, ...]) -> Term:
        return Term(ex.Result(self._site.number), self._site.at, frames)

    def _read(self, frames: tuple[Frame, ...]) -> Reading:
        flow, row, call = self._flow, self._row, self._term(frames)
        origins = given(flow, call, row.url) or self._in_block(call, "url")
        urls = urls_of(flow, origins)
        if hosts := given(flow, call, row.host):
            urls = [("http://", *host, "/", *url) for host in flow.texts_of(hosts) for url in urls]
        is_named = row.method is None or isinstance(row.method, str)
        if is_named and (verb := verb_named(ex.last_name(self._site.call.callee))):
            return Reading([verb], urls)
        methods = given(flow, call, row.method) or self._in_options(origins) or self._in_steps(call)
        verbs, parameter = verbs_of(flow, methods or self._in_block(call, "method"))
        is_positional = parameter is not None and not isinstance(row.method, str)
        return Reading(verbs or [ANY if is_positional else row.verb], urls, parameter)

    def _in_options(self, origins: list[Origin]) -> list[Origin]:
        terms = [one for one in origins if isinstance(one, Term) and isinstance(one.expression, ex.Defined)]
        return [method for term in terms for method in self._flow.option(term, "method")]

    def _in_steps(self, call: Term) -> list[Origin]:
        callee = self._site.call.callee
        if isinstance(callee, ex.Index):
            return self._flow.origins(call.of(callee.key))
        for step in self._file.other_steps(self._site) if self._row.method is None else ():
            if verb := exact_verb(name_of(step)):
                return [call.of(ex.Text(verb))]
            if name_of(step) in ("method", "setmethod") and step.call.arguments:
                return self._flow.origins(call.of(step.call.arguments[0]))
        return []

    def _in_block(self, call: Term, name: str) -> list[Origin]:
        """Faraday and Ktor hand a request to a block, which may give its parts."""
        last, unit = self._site.call.arguments[-1:], self._site.unit
        if not last or not isinstance(last[0], ex.Defined):
            return []
        scope = last[0].scope
        inner = {scope, *(index for index, other in enumerate(unit.scopes) if other.parent == scope)}
        values = [
            Term(site.call.arguments[0], site.at, call.frames)
            for site in unit.sites()
            if site.call.scope in inner and name_of(site) == name and site.call.arguments
        ]
        values += [
            Term(binding.value, At(unit, binding.origin, END), call.frames)
            for binding in unit.facts.bindings
            if binding.origin in inner and binding.name == name and binding.value
        ]
        return [origin for value in values[:1] for origin in self._flow.origins(value)]

    def _requests(self, traced: Traced) -> Iterator[Request]:
        row, (urls, keys) = self._row, self._base(traced.frames)
        narrower = tuple(request for other in traced.narrower for request in self._requests(other))
        bases: list[Template] = urls if len(urls) <= _MOST_BASES else [(None,)]
        sender, payload = self._file.sender(traced.at), NO_PAYLOAD
        if sender.role != "test" and says_path(traced.url):
            payload = sides.of_request(self._file.code, self._site, traced.frames, traced.verb != "GET")
        for base in bases or [()]:
            yield Request(
                traced.verb, as_text(traced.url), sender, self._client(keys),
                self._evidence, as_text(base), tuple(keys), row.joining != "none", row.joining == "resolved",
                narrower, payload,
            )  # fmt: skip

    def _client(self, keys: list[str]) -> str:
        made = next((key for key in keys if key.startswith("call ")), None)
        is_shared = made is not None and not made.startswith(f"call {self._site.unit.file}:")
        return made if made and is_shared else self._site.unit.file

    def _base(self, frames: tuple[Frame, ...]) -> ClientBase:
        flow, row, callee = self._flow, self._row, self._site.call.callee
        if row.joining == "none" or self._evidence == "wrapper":
            return ClientBase([], [])
        flow.enter(self._site.at, frames)
        call = self._term(frames)
        if own := [one for one in given(flow, call, row.base_url) if shapes.is_known(one)]:
            return ClientBase(flow.texts_of(own), [])
        if known := self._bases.get(classes := tuple(flow.classes)):
            return known
        client = callee.base if isinstance(callee, ex.Index) else receiver_of(self._site) or callee
        base = base_of(self._file, flow, call.of(client), row.library)
        # One wrapper may have thousands of callers, and most often one client for them all.
        if not flow.depends_on_receiver and not shapes.is_parameter(flow, self._term(()).of(client)):
            self._bases[classes] = base
        return base
