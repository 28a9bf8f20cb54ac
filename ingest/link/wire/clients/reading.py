"""The verb and the URL of one call, as a row describes them."""

import re
from collections.abc import Iterator
from functools import cached_property

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Argument, Matcher, chain, name_of, plain, receiver_of
from ingest.link.libraries.row import RECEIVER
from ingest.link.wire.clients.model import Sender, Text
from ingest.link.wire.clients.option_flow import NULL
from ingest.link.wire.clients.url_flow import UrlFlow
from ingest.link.wire.inline_tests import is_inline_test
from ingest.link.wire.paths import ANY, VERBS
from ingest.resolve.flow import Env, Template, constant
from ingest.resolve.terms import Origin, Param, Term
from ingest.resolve.units import At, Site, Unit

_VERB = re.compile(rf"\$?(?:http|method|try)?({'|'.join(VERBS)}|del(?![a-z]))")
URL_KEYS = ("url", "uri", "path", "endpoint", "requesturi")


def verb_named(name: str) -> str | None:
    """Of `post`, `postForObject`, `$post` or `MethodPost`."""
    verb = _VERB.match(plain(name))
    return ("DELETE" if verb[1] == "del" else verb[1].upper()) if verb else None


def exact_verb(name: str) -> str | None:
    return verb_named(name) if _VERB.fullmatch(plain(name)) else None


class FileCode:
    """One file, with what its finders share."""

    def __init__(self, code: Matcher, unit: Unit) -> None:
        self.code = code
        self.unit = unit

    @cached_property
    def _next_steps(self) -> dict[int, Site]:
        receivers = ((receiver_of(site), site) for site in self.unit.sites())
        return {receiver.call: site for receiver, site in receivers if isinstance(receiver, ex.Result)}

    def later_steps(self, site: Site) -> Iterator[Site]:
        while following := self._next_steps.get(site.number):
            yield (site := following)

    def other_steps(self, site: Site) -> list[Site]:
        """Of the chain that a call is in, the nearest first."""
        return [*list(chain(site))[1:], *self.later_steps(site)]

    def sender(self, at: At, id: str = "") -> Sender:
        unit = at.unit
        role = "test" if is_inline_test(at) else unit.role
        return Sender(
            id or self.code.program.actor(at), at.place, role, unit.modules.project_of(unit),
            unit.language, self._imported(unit) if unit.role == "test" else (),
        )  # fmt: skip

    def _imported(self, unit: Unit) -> tuple[str, ...]:
        def resolve() -> tuple[str, ...]:
            files = (unit.modules.resolve(unit, written.spec) for written in unit.facts.imports)
            return tuple(file for file in files if isinstance(file, str) and file in self.code.program.tree)

        return self.code.resolver.memory.recall(("imported files", unit), resolve, ())


def given(flow: UrlFlow, call: Term, which: Argument | None) -> list[Origin]:
    """Like `Matcher.argument`, but for the one chain of callers that the term has."""
    site = call.site
    assert site is not None
    choices = () if which is None else which if isinstance(which, tuple) else (which,)
    for choice in choices:
        if origins := [one for one in _given(flow, call, site, choice) if not _is(one, NULL)]:
            return origins
    return []


def _given(flow: UrlFlow, call: Term, site: Site, choice: int | str) -> list[Origin]:
    arguments = site.call.arguments
    if isinstance(choice, int):
        return flow.origins(call.of(arguments[choice])) if -len(arguments) <= choice < len(arguments) else []
    if choice == RECEIVER:
        return flow.origins(call.of(receiver)) if (receiver := receiver_of(site)) else []
    name = plain(choice)
    for keyword, value in site.call.keywords:
        if plain(keyword) == name:
            return flow.origins(call.of(value))
    objects = [argument for argument in arguments if not isinstance(argument, ex.Text | ex.Concat)]
    parts = [part for argument in objects for part in flow.option(call.of(argument), name)]
    # The first of several arguments is the URL, which says nothing of the options by being unknown.
    if objects and objects[0] is arguments[0] and name not in URL_KEYS:
        first = flow.option(call.of(arguments[0]), name)
        unknown = [one for one in first if _is(one, ex.OPAQUE) or (arguments[1:] and isinstance(one, Param))]
        parts = [part for part in parts if part not in unknown]
    return parts or flow.option(call, name)


def _is(origin: Origin, expression: Expr) -> bool:
    return isinstance(origin, Term) and origin.expression == expression


def urls_of(flow: UrlFlow, origins: list[Origin]) -> list[Template]:
    """An object of options stands for the URL in it."""
    urls: list[Origin] = []
    for origin in origins:
        inner: list[Origin] = []
        if isinstance(origin, Term) and (
            isinstance(origin.expression, ex.Entries | ex.Defined) or origin.site
        ):
            options = (flow.option(origin, key) for key in (URL_KEYS if not origin.site else URL_KEYS[:1]))
            inner = next(filter(None, options), [])
        urls += inner or [origin]
    return flow.texts_of(urls) if urls else []


def verbs_of(flow: UrlFlow, origins: list[Origin]) -> tuple[list[str], Param | None]:
    """Of `"POST"`, `http.MethodPost` or `HttpMethod.Post`. ANY when it is given and not known."""
    verbs: dict[str, None] = {}
    parameter = None
    for origin in origins:
        if verb := _verb_by_name(flow, origin):
            verbs[verb] = None
            continue
        for template in flow.texts_of([origin]):
            if verb := exact_verb(constant(template) or ""):
                verbs[verb] = None
            parameter = next((part for part in template if isinstance(part, Param)), parameter)
    is_unknown = any(not isinstance(origin, Param) for origin in origins)
    return list(verbs) or [ANY] * is_unknown, parameter


def _verb_by_name(flow: UrlFlow, origin: Origin) -> str | None:
    if not isinstance(origin, Term):
        return None
    site = origin.site
    if site and site.call.arguments and name_of(site) in ("httpmethod", "valueof"):
        return exact_verb(constant(flow.texts(origin.of(site.call.arguments[0]))[0]) or "")
    return exact_verb(ex.last_name(site.call.callee if site else origin.expression))


def as_text(template: Template) -> Text:
    return tuple(part if isinstance(part, str | Env) else None for part in template)
