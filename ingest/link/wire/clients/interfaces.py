"""Interfaces whose annotated methods send requests: Feign, Retrofit, Refit and their like."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.libraries import Argument, Match, Matcher, Row
from ingest.link.libraries.roles.clients import DeclaresClient, DeclaresRequest
from ingest.link.wire.clients.bases import class_key
from ingest.link.wire.clients.model import Request, Text
from ingest.link.wire.clients.reading import FileCode, as_text, exact_verb, verb_named
from ingest.link.wire.paths import ANY
from ingest.link.wire.payloads.sides import of_declared_request
from ingest.resolve.flow import Env, constant
from ingest.resolve.terms import Term
from ingest.resolve.units import Body
from ingest.resolve.values import Instance

_PLACEHOLDER = re.compile(r"\$\{([\w.\[\]-]+)(?::`?([^{}`]*)`?)?\}")


def declared_requests(file: FileCode) -> Iterator[Request]:
    code, unit = file.code, file.unit
    if not any(scope.decorators for scope in unit.scopes):
        return
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class":
            yield from _of_interface(file, code, Body(unit, index))


def _of_interface(file: FileCode, code: Matcher, interface: Body) -> Iterator[Request]:
    marks = code.decorators(interface, DeclaresClient)
    clients = [mark for mark in marks if not mark.row.only_path]
    owners = [interface]
    if clients:  # A client may inherit its methods from an interface that the server implements too.
        owners = [one.body for one in code.resolver.ancestors(interface) if isinstance(one, Instance)]
    elif not (
        interface.has("interface") or (interface.definition and interface.definition.kind == "interface")
    ):
        return
    base = next(filter(None, (base_url(code, mark) for mark in clients)), ())
    for owner in owners:
        outer = [*marks, *(code.decorators(owner, DeclaresClient) if owner != interface else ())]
        for method in code.resolver.methods(owner):
            for mark in code.decorators(method, DeclaresRequest):
                if mark.row.needs_client and not clients:
                    continue
                around = [
                    *outer,
                    *(one for one in code.decorators(method, DeclaresClient) if one.site != mark.site),
                ]
                path = [
                    part for other in around for part in _within_slashes(_text(code, other, other.row.path))
                ]
                verb, own = _verb_and_path(code, mark)
                sender = file.sender(mark.at, code.program.id_of(method) or "")
                yield Request(
                    verb, (*path, *own) or ("/",), sender, class_key(code, interface), "callee", base,
                    (class_key(code, interface),), slash_resets=mark.row.library == "retrofit",
                    payload=of_declared_request(code, method),
                )  # fmt: skip


def base_url(code: Matcher, mark: Match[DeclaresClient]) -> Text:
    for text in (_text(code, mark, mark.row.url), _text(code, mark, mark.row.host)):
        if text and text != ("",):
            is_name = re.fullmatch(r"[\w.-]+(:\d+)?", constant(text) or "") is not None
            return ("http://", *text) if is_name else text
    return ()


def _within_slashes(text: Text) -> Text:
    return (*text, "/") if text else ()


def _verb_and_path(code: Matcher, mark: Match[DeclaresRequest]) -> tuple[str, Text]:
    path = _text(code, mark, mark.row.path)
    if path and isinstance(path[0], str) and (line := re.match(r"([A-Z]+) +(.*)", path[0])):  # `GET /users`
        return exact_verb(line[1]) or ANY, (line[2], *path[1:])
    method = code.argument(mark, mark.row.method)
    method = method.items[0] if isinstance(method, ex.Items) and method.items else method
    written = method.value if isinstance(method, ex.Text) else ex.last_name(method or ex.OPAQUE)
    return exact_verb(written) or verb_named(mark.name) or "GET", path


def _text(code: Matcher, mark: Match[Row], which: Argument | None) -> Text:
    argument = code.argument(mark, which)
    argument = argument.items[0] if isinstance(argument, ex.Items) and argument.items else argument
    if argument is None or isinstance(argument, ex.Items):
        return ()
    text = as_text(code.flow.texts(Term(argument, mark.at))[0])
    return tuple(
        piece for part in text for piece in (_with_properties(part) if isinstance(part, str) else (part,))
    )


def _with_properties(text: str) -> Iterator[str | Env]:
    start, text = 0, text.replace("\\$", "$")
    for placeholder in _PLACEHOLDER.finditer(text):
        yield from filter(None, [text[start : placeholder.start()]])
        yield Env(placeholder[1], placeholder[2], relaxed=True)
        start = placeholder.end()
    yield from filter(None, [text[start:]])
