"""Clients that OpenAPI Generator, Swagger Codegen and NSwag write.

Each operation is a function that puts its path in a variable of a fixed name, and names its verb once.
"""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, plain, receiver_of
from ingest.link.wire.clients.model import Request
from ingest.link.wire.clients.reading import FileCode, as_text, exact_verb
from ingest.link.wire.clients.tracing import says_path
from ingest.link.wire.clients.url_flow import UrlFlow
from ingest.link.wire.clients.url_functions import written
from ingest.resolve.flow import Template
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit

_PATH_VARIABLE = re.compile(r"localVar(iable)?Path|local_var_(path|uri_str)|\$?resourcePath|url_|uri_str")


def generated_requests(file: FileCode) -> Iterator[Request]:
    unit = file.unit
    paths: dict[int, tuple[Template, At]] = {}
    for binding in unit.facts.bindings:
        if binding.value is not None and _PATH_VARIABLE.fullmatch(binding.name):
            at = At(unit, binding.origin, binding.line)
            if says_path(url := UrlFlow(file.code).texts(Term(binding.value, at))[0]):
                paths.setdefault(unit.acting_definition(at.scope), (url, at))
    for site in unit.sites() if unit.language == "csharp" else ():
        if name_of(site) == "append" and ex.last_name(receiver_of(site) or ex.OPAQUE) == "urlBuilder_":
            start, at = paths.get(function := unit.acting_definition(site.call.scope), ((), site.at))
            paths[function] = (*start, _appended(site)), at
    verbs = _verbs(unit) if paths else {}
    for function, (url, at) in paths.items():
        if len(own := verbs.get(function, ())) == 1:
            yield Request(next(iter(own)), as_text(url), file.sender(at), unit.file, "shape")


def _appended(site: Site) -> str:
    """The query starts where a parameter's name is appended, and the base URL is left out."""
    argument = site.call.arguments[0] if site.call.arguments else ex.OPAQUE
    return "" if "baseurl" in plain(ex.last_name(argument)) else written(argument)


def _verbs(unit: Unit) -> dict[int, set[str]]:
    """Those that each function names."""
    expressions = [(binding.origin, binding.value) for binding in unit.facts.bindings if binding.value]
    expressions += ((store.scope, store.value) for store in unit.facts.stores)
    for call in unit.facts.calls:
        expressions += ((call.scope, one) for one in (*call.arguments, *dict(call.keywords).values()))
    verbs: dict[int, set[str]] = {}
    for scope, expression in expressions:
        for verb in filter(None, map(exact_verb, _words(expression))):
            verbs.setdefault(unit.acting_definition(scope), set()).add(verb)
    return verbs


def _words(expression: Expr) -> Iterator[str]:
    if isinstance(expression, ex.Text):
        yield expression.value
    elif isinstance(expression, ex.Attr) and expression.name[:1].isupper():
        yield expression.name
    elif isinstance(expression, ex.Entries):
        yield from (word for key, value in expression.entries if key == "method" for word in _words(value))
