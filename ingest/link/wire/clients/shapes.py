"""Calls that look like requests, though no row knows their callee, as with a plugin's client."""

import re
from collections.abc import Iterator
from functools import cache
from typing import cast

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from ingest.link.libraries import Match, Matcher, chain, name_of, plain, receiver_of
from ingest.link.libraries.roles.clients import Sends, Verb
from ingest.link.wire.clients.model import Request
from ingest.link.wire.clients.reading import URL_KEYS, FileCode, as_text, exact_verb, urls_of, verbs_of
from ingest.link.wire.clients.tracing import says_path
from ingest.link.wire.clients.url_flow import UrlFlow
from ingest.link.wire.clients.url_functions import is_written_path
from ingest.link.wire.paths import VERBS
from ingest.resolve.flow import Template, spelled
from ingest.resolve.terms import Origin, Param, Term
from ingest.resolve.units import END, At, Body, Site
from ingest.resolve.values import Class, Function

_VERB_CALL = re.compile(
    rf"\$?(api|http|do|send|make)?({'|'.join(VERBS)}|del)"
    r"(as|from|for)?(json|request|data|form|api|object|entity|string|raw|blob|multipart|all|paginated)?"
)
_SENDING_CALL = re.compile(
    r"fetch|request|ajax|swr|xhr|http|api(query|mutation|call)?$|^api|^(send|call|json|do|invoke)$"
)
_SENDING_IN_TEST = re.compile(
    r"(make|do|send|perform|api|new|test|create)?(request|fetch)|inject|json|call|open"
)
_CLIENT = re.compile(r"(?i)api|http|client|axios|request|rest|backend|ajax|agent|fetch|session|conn|srv|sdk")
_NO_CLIENT = re.compile(
    r"(?i)rout|mock(?!mvc)|nock|stub|respx|responses|httpretty|intercept|expect|cache|redis|storage|etcd|^s3|"
    r"bucket|cookie|header|param|config|^(fs|map|mux|msw|driver|browser|selenium|when|given|verify)$"
)
_NOT_SENDING = re.compile(
    r"rout|mock|nock|stub|intercept|expect|match|permit|allow|dispatcher|redirect|navigate|handle|regist|"
    r"^(log|debug|info|warn|error|trace|is|has)(?!in|out)"
)
_QUERY_HOOKS = ("usequery", "usesuspensequery")
_METHOD_KEYS = ("method", "type", "httpmethod", "verb")
_URL_KEYS = (*URL_KEYS, "resourcepath")

_BY_NAME = (Sends(url=(0, *URL_KEYS)), Sends(url=1))
_BY_OPTION = (Sends(url=0, method="method"), Sends(url=1, method="method"))
_BY_TYPE_OPTION = Sends(url=0, method="type")
_BY_POSITION = {
    (url, method): Sends(url=url, method=method) for url in range(4) for method in range(3) if url != method
}


def may_send(call: Call) -> bool:
    """A quick test that most calls fail: every shape has a telling name, or is given a verb."""
    if _is_telling(ex.last_name(call.callee)):
        return True
    for argument in call.arguments[:3]:
        if type(argument) is ex.Entries:
            if any(_is_verb(value) for _, value in argument.entries):
                return True
        elif _is_verb(argument):
            return True
    return bool(call.keywords) and any(_is_verb(value) for _, value in call.keywords)


@cache
def _is_telling(written: str) -> bool:
    name = plain(written)
    return name in _QUERY_HOOKS or bool(
        _VERB_CALL.fullmatch(name) or _SENDING_CALL.search(name) or _SENDING_IN_TEST.fullmatch(name)
    )


def row_for(code: Matcher, site: Site) -> Sends | None:
    call = site.call
    if call.form == "annotation" or not (call.arguments or call.keywords):
        return None
    row = (
        _by_verb(site)
        or _by_position(site)
        or _by_options(site)
        or _by_sending_name(site)
        or _by_query_key(site)
    )
    if (
        row is None
        or _NOT_SENDING.search(name_of(site))
        or _is_decorator(code, site)
        or _has_handler(code, site, row)
    ):
        return None
    root = list(chain(site))[-1]
    names = (
        ex.last_name(receiver_of(site) or ex.OPAQUE),
        ex.last_name(receiver_of(root) or root.call.callee),
    )
    return None if any(_NO_CLIENT.search(name) for name in names) else row


def _by_verb(site: Site) -> Sends | None:
    """`api.get("/users")`, and `get(conn, "/users")`."""
    if not (verb := _VERB_CALL.fullmatch(name_of(site))):
        return None
    arguments, is_test = site.call.arguments, site.unit.role == "test"
    position = next((at for at, argument in enumerate(arguments[:2]) if is_written_path(argument)), None)
    if position is None or (position == 1 and isinstance(arguments[0], ex.Text | ex.Concat)):
        receiver = receiver_of(site)
        is_bare = receiver is None or isinstance(receiver, ex.Receiver)
        is_client = (
            _CLIENT.search(_name_of_value(site, receiver))
            or name_of(site).startswith("$")
            or (isinstance(receiver, ex.Receiver) and _is_in_client_class(site))
        )
        has_url = any(isinstance(one, ex.Entries) and "url" in dict(one.entries) for one in arguments[:1])
        has_url |= any(key in ("url", "uri") for key, _ in site.call.keywords)
        if not (is_client or has_url or (is_test and is_bare)):
            return None
        position = int(site.unit.language == "elixir" and is_test and len(arguments) > 1)
    elif position == 1 and receiver_of(site) and not _CLIENT.search(_name_of_value(site, receiver_of(site))):
        return None  # A map's default.
    elif not is_test and _may_be_router(site):
        return None
    return Sends(url=_BY_NAME[position].url, verb=cast(Verb, exact_verb(verb[2])))


def _is_in_client_class(site: Site) -> bool:
    """Its verbs may come from a library's base class."""
    scope = site.unit.outermost_class(site.call.scope)
    return scope > 0 and Body(site.unit, scope).name.endswith(("Client", "Api", "API"))


def _may_be_router(site: Site) -> bool:
    """`group.GET("/users", handlers.list)`, whose handler may be unknown."""
    receiver, last = receiver_of(site), site.call.arguments[-1]
    is_other = isinstance(receiver, ex.Name | ex.Attr) and not _CLIENT.search(ex.last_name(receiver))
    return is_other and len(site.call.arguments) > 1 and isinstance(last, ex.Attr | ex.Result)


def _by_position(site: Site) -> Sends | None:
    """`request("POST", "/users")`"""
    arguments = site.call.arguments[:4]
    method = next((at for at, argument in enumerate(arguments[:3]) if _is_verb(argument)), None)
    if (
        method is None
        or len(arguments) < 2
        or re.search(r"handle|^add|^map|^on|match|assert|equal", name_of(site))
    ):
        return None
    url = next((at for at, argument in enumerate(arguments) if is_written_path(argument)), None)
    if url is None and _SENDING_CALL.search(name_of(site)):
        url = method + 1 if method + 1 < len(arguments) else method - 1
    return _BY_POSITION.get((url, method)) if url is not None and abs(url - method) == 1 else None


def _by_options(site: Site) -> Sends | None:
    """`request({method: "POST", url: "/users"})`"""
    first = site.call.arguments[:2]
    entries = [
        *site.call.keywords,
        *(pair for one in first if isinstance(one, ex.Entries) for pair in one.entries),
    ]
    keys = {plain(key): value for key, value in entries}
    url = next((key for key in _URL_KEYS if key in keys), None)
    method = next(
        (key for key in _METHOD_KEYS if key in keys and (key == "method" or _is_verb(keys[key]))), None
    )
    if url is None or keys.keys() & {"handler", "component", "element", "controller", "status", "statuscode"}:
        return None
    if site.unit.role == "test" and not _SENDING_IN_TEST.fullmatch(name_of(site)):
        return None
    is_sending = _SENDING_CALL.search(name_of(site)) is not None
    is_described = method is not None and _is_verb(keys[method]) and site.call.form != "literal"
    return Sends(url=url, method=method or "method") if is_sending or is_described else None


def _by_sending_name(site: Site) -> Sends | None:
    """`apiFetch("/users", options)`"""
    name, arguments = name_of(site), site.call.arguments
    sending = _SENDING_IN_TEST.fullmatch if site.unit.role == "test" else _SENDING_CALL.search
    position = next((at for at, argument in enumerate(arguments[:2]) if is_written_path(argument)), None)
    if position is None or not sending(name) or re.search(r"url|path|prefix|mapping", name):
        return None
    options = [dict(argument.entries) for argument in arguments[1:] if isinstance(argument, ex.Entries)]
    return _BY_TYPE_OPTION if any(_is_verb(one.get("type")) for one in options) else _BY_OPTION[position]


def _by_query_key(site: Site) -> Sends | None:
    """`useQuery({queryKey: ["/users"]})`, which leaves the request to the application's default function."""
    first = site.call.arguments[0] if site.call.arguments else None
    options = dict(first.entries) if name_of(site) in _QUERY_HOOKS and isinstance(first, ex.Entries) else {}
    key = options.get("queryKey")
    is_path = isinstance(key, ex.Items) and len(key.items) == 1 and is_written_path(key.items[0])
    return Sends(url="queryKey") if is_path and "queryFn" not in options else None


def _is_verb(expression: Expr | None) -> bool:
    if type(expression) is ex.Attr:
        is_constant = expression.name[:1].isupper() and re.search(
            r"(?i)method|verb|http", ex.last_name(expression.base)
        )
        return bool(is_constant and exact_verb(expression.name))
    return type(expression) is ex.Text and expression.value.lower() in VERBS


def _name_of_value(site: Site, expression: Expr | None) -> str:
    if isinstance(expression, ex.Result):
        return ex.last_name(Site(site.unit, expression.call).call.callee)
    return ex.last_name(expression or ex.OPAQUE)


def _is_decorator(code: Matcher, site: Site) -> bool:
    def decorators() -> frozenset[Expr]:
        return frozenset(decorator for scope in site.unit.scopes for decorator in scope.decorators)

    return ex.Result(site.number) in code.resolver.memory.recall(("decorators", site.unit), decorators, ())


def is_given_handler(code: Matcher, site: Site, match: Match[Sends]) -> bool:
    """A router has a client's methods, and may be taken for one by a guess."""
    is_guess = match.confidence != "exact" and isinstance(match.row.url, int | tuple)
    return is_guess and site.unit.language != "kotlin" and _has_handler(code, site, match.row)


def _has_handler(code: Matcher, site: Site, row: Sends) -> bool:
    if any(keyword in ("to", "action", "controller") for keyword, _ in site.call.keywords):
        return True
    last = site.call.arguments[-1] if len(site.call.arguments) > 1 else ex.OPAQUE
    if isinstance(last, ex.Defined):
        is_client = _CLIENT.search(_name_of_value(site, receiver_of(site))) is not None
        return not (is_client and site.unit.language in ("ruby", "kotlin"))
    if isinstance(last, ex.Text):
        return re.fullmatch(r"[\w\\/]+[@#]\w+", last.value) is not None
    return isinstance(last, ex.Name | ex.Attr) and any(
        isinstance(value, Function) or (isinstance(value, Class) and site.unit.language == "php")
        for value in code.values(last, site.at)
    )


def returned_requests(file: FileCode) -> Iterator[Request]:
    """A function that returns `{method: "POST", url: "/users"}` has a middleware send that."""
    unit = file.unit
    results = (result for scope in unit.scopes for result in scope.results) if unit.role != "test" else ()
    for scope, result in results:
        for described in _described(result):
            flow, term = UrlFlow(file.code), Term(described, At(unit, scope, END))
            sender = file.sender(At(unit, scope, unit.scopes[scope].line))
            for verb in verbs_of(flow, flow.option(term, "method"))[0]:
                for url in urls_of(flow, [term]):
                    yield Request(verb, as_text(url), sender, unit.file, "wrapper")


def _described(expression: Expr) -> Iterator[Expr]:
    if isinstance(expression, ex.Entries):
        entries = dict(expression.entries)
        if _is_verb(entries.get("method")) and entries.keys() & URL_KEYS and "handler" not in entries:
            yield expression
        for value in entries.values():
            yield from _described(value)


def is_credible(site: Site, url: Template) -> bool:
    """`session.get("user")` and `request.get("file")` ask for keys."""
    text = spelled(url, "")
    is_surely_client = re.search(r"(?i)api|axios|http", _name_of_value(site, receiver_of(site)))
    return ("/" in text or bool(is_surely_client)) and (says_path(url) or site.unit.role == "test")


def is_known(origin: Origin) -> bool:
    return not isinstance(origin, Param) and not (isinstance(origin, Term) and origin.expression == ex.OPAQUE)


def is_parameter(flow: UrlFlow, term: Term) -> bool:
    return any(isinstance(origin, Param) for origin in flow.origins(term))
