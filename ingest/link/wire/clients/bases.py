"""The base URL of a client: given where it is made, or elsewhere under a key that both sides can compute."""

from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Match, Matcher, name_of, plain, receiver_of
from ingest.link.libraries.roles.clients import NamesClient, Sends, SetsBaseUrl
from ingest.link.program import Program
from ingest.link.wire.clients.model import BaseUrl
from ingest.link.wire.clients.reading import FileCode, as_text, given, urls_of
from ingest.link.wire.clients.url_flow import UrlFlow
from ingest.resolve.flow import Template, constant
from ingest.resolve.terms import Origin, Param, Term
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, Instance, Member

_PROPERTIES = ("baseurl", "baseaddress", "baseuri", "urlprefix", "endpoint")
_LONGEST_CHAIN = 12


class ClientBase(NamedTuple):
    urls: list[Template]
    keys: list[str]


def base_of(file: FileCode, flow: UrlFlow, client: Term, library: str) -> ClientBase:
    """Goes back from a client through the calls that made it, to the nearest that gives a base URL."""
    code, at = file.code, client.at
    keys = _field_keys(code, client)
    waiting = [client._replace(detached=True)]
    for _ in range(_LONGEST_CHAIN):
        origins = [origin for term in waiting for origin in flow.origins(term)]
        makers = [(origin, origin.site) for origin in origins if isinstance(origin, Term) and origin.site]
        urls = [
            url
            for maker, site in makers
            for match in code.call(site, SetsBaseUrl)
            if match.row.applies_to == "client"
            for url in _urls(flow, match, maker)
        ]
        if urls:
            return ClientBase(urls, [_site_key(makers[0][1])])
        for _, site in makers:
            keys += (_site_key(site), *_client_keys(code, site))
        waiting = [maker.of(receiver) for maker, site in makers if (receiver := receiver_of(site))]
        if not waiting:
            break
    if cls := flow.class_around(at):
        keys += (
            class_key(code, one.body) for one in code.resolver.ancestors(cls) if isinstance(one, Instance)
        )
    return ClientBase([], [*keys, f"{library} {at.unit.file}", _project_key(library, at.unit)])


def find_bases(program: Program, unit: Unit) -> Iterator[BaseUrl]:
    if unit.role in ("test", "vendored"):
        return
    file = FileCode(code := Matcher(program), unit)
    for match in code.matches(unit, SetsBaseUrl):
        if site := match.site:
            flow = UrlFlow(code)
            urls = _urls(flow, match, Term(ex.Result(site.number), site.at, (), True))
            keys = _keys_of_call(file, flow, match, site) if urls else []
            yield from (BaseUrl(key, as_text(url), site.at.place) for key in keys for url in urls)
    for store in unit.facts.stores:
        if isinstance(target := store.target, ex.Attr) and plain(target.name) in _PROPERTIES:
            flow, at = UrlFlow(code), At(unit, store.scope, store.line)
            is_default = isinstance(target.base, ex.Attr) and target.base.name == "defaults"
            client = target.base.base if isinstance(target.base, ex.Attr) and is_default else target.base
            keys = _keys_of_client(file, flow, Term(client, at, (), True))
            urls = flow.texts(Term(store.value, at, (), True)) if keys else []
            yield from (BaseUrl(key, as_text(url), at.place) for key in keys for url in urls)


def _urls(flow: UrlFlow, match: Match[SetsBaseUrl], call: Term) -> list[Template]:
    if hosts := given(flow, call, match.row.host):
        return [("http://", *template) for template in flow.texts_of(hosts)]
    origins = [origin for origin in given(flow, call, match.row.url) if not _is_object(origin)]
    urls = urls_of(flow, origins)
    if match.row.applies_to == "project":  # An interceptor puts the base before the request's own URL.
        urls = [
            url[:-1] if len(url) > 1 and not isinstance(url[-1], str) and _is_open(url[-1]) else url
            for url in urls
        ]
    return urls


def _is_open(part: object) -> bool:
    return part is None or isinstance(part, Param)


def _is_object(origin: Origin) -> bool:
    return isinstance(origin, Term) and isinstance(origin.expression, ex.Entries | ex.Defined)


def _keys_of_call(file: FileCode, flow: UrlFlow, match: Match[SetsBaseUrl], site: Site) -> list[str]:
    code, row, unit = file.code, match.row, site.unit
    if row.applies_to == "project":
        return [f"{row.library} {unit.file}", _project_key(row.library, unit)]
    if row.applies_to == "class":
        return [class_key(code, cls)] if (cls := flow.class_around(site.at)) else []
    keys = [key for step in file.other_steps(site) for key in _client_keys(code, step)]
    if (receiver := receiver_of(site)) and name_of(site).startswith("set"):
        keys += _keys_of_client(file, flow, Term(receiver, site.at, (), True))
    # A builder is often kept in a variable, and asked for its clients further down the function.
    for other in code.matches(unit, NamesClient) if not keys else ():
        if other.site and other.at.scope == site.at.scope and other.row.library == row.library:
            keys += _client_keys(code, other.site)
    return keys


def _keys_of_client(file: FileCode, flow: UrlFlow, client: Term) -> list[str]:
    code, at = file.code, client.at
    keys = _field_keys(code, client)
    scope = at.scope if at.unit.scopes[at.scope].kind != "block" else at.unit.scopes[at.scope].parent
    if passed := at.unit.scopes[scope].passed_to:  # `AddHttpClient<Orders>(client => ...)`
        site = Site(at.unit, passed[0])
        keys += (key for step in (site, *file.other_steps(site)) for key in _client_keys(code, step))
    makers = [origin.site for origin in flow.origins(client) if isinstance(origin, Term) and origin.site]
    if not makers:  # The library's own defaults.
        sends = code.callee(ex.Attr(client.expression, "get"), at, Sends)
        keys += (_project_key(match.row.library, at.unit) for match in sends if not keys)
    return [*keys, *map(_site_key, makers)]


def _field_keys(code: Matcher, client: Term) -> list[str]:
    """A client that is injected is made nowhere in sight, and is known by the field that holds it."""
    expression = client.expression
    meanings = (
        code.resolver.meanings(expression, client.at) if isinstance(expression, ex.Name | ex.Attr) else []
    )
    slots = [one.slot for one in meanings if isinstance(one, Member) and one.slot.binding.scope >= 0]
    holders = [Body(slot.unit, slot.binding.scope) for slot in slots]
    holders = [Body(one.unit, one.facts.parent) if one.has("constructor") else one for one in holders]
    return [class_key(code, holder) for holder in holders[:1] if holder.facts.kind == "class"]


def _client_keys(code: Matcher, site: Site) -> Iterator[str]:
    for match in code.call(site, NamesClient):
        named: list[Expr] = [
            *site.call.type_arguments,
            *filter(None, [code.argument(match, match.row.client)]),
        ]
        for expression in named:
            values = code.values(_type_in(expression), site.at)
            yield from (class_key(code, one.body) for one in values if isinstance(one, Class | Instance))
            if isinstance(expression, ex.Typed | ex.Defined):
                continue
            if name := constant(code.flow.texts(Term(expression, site.at))[0]):
                yield f"client {site.unit.modules.project_of(site.unit)} {name}"


def _type_in(expression: Expr) -> Expr:
    """The `Orders` of `Orders.class` and of `Orders::class.java`."""
    if isinstance(expression, ex.Typed) and ex.last_name(expression) == "Class" and expression.arguments:
        return expression.arguments[0]
    return expression.base if isinstance(expression, ex.Attr) and expression.name == "java" else expression


def class_key(code: Matcher, cls: Body) -> str:
    return f"class {code.program.id_of(code.resolver.whole(cls))}"


def _site_key(site: Site) -> str:
    return f"call {site.key}"


def _project_key(library: str, unit: Unit) -> str:
    return f"{library} {unit.modules.project_of(unit)}"
