"""The routes of a Phoenix or Plug router."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.wire.paths import ANY, VERBS
from ingest.link.wire.servers.facts import Endpoint, Mount, Under, key_of
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Unit
from ingest.resolve.values import Class, Function

_MACROS = (*VERBS, "match", "live", "resources", "forward")
_ACTIONS = (
    ("index", "GET", ""), ("edit", "GET", "{id}/edit"), ("new", "GET", "new"), ("show", "GET", "{id}"),
    ("create", "POST", ""), ("update", "PATCH", "{id}"), ("update", "PUT", "{id}"),
    ("delete", "DELETE", "{id}"),
)  # fmt: skip


def find_phoenix(reader: Reader, unit: Unit) -> Iterator[Endpoint | Mount]:
    if unit.facts.language != "elixir":
        return
    for site in unit.sites():
        callee = site.call.callee
        if isinstance(callee, ex.Name) and callee.id in _MACROS and len(site.call.arguments) > 1:
            around = [Body(unit, index) for index in unit.enclosing(site.call.scope)]
            modules = [body for body in around if body.facts.kind == "class"]
            if (
                modules
                and not any(body.facts.kind == "function" for body in around)
                and _is_router(unit, modules[0])
            ):
                yield from _Macro(reader, site, modules[0], around).routes(callee.id)


def _is_router(unit: Unit, module: Body) -> bool:
    return "Router" in module.name or any(written.spec.endswith(".Router") for written in unit.facts.imports)


class _Macro:
    def __init__(self, reader: Reader, site: Site, module: Body, around: list[Body]) -> None:
        self._reader = reader
        self._site = site
        self._under, self._alias = Under(key_of(module)), ""
        for block in reversed(around):
            if block.facts.passed_to:
                self._enter(Site(site.unit, block.facts.passed_to[0]))

    def _enter(self, outer: Site) -> None:
        name, arguments = ex.last_name(outer.call.callee), outer.call.arguments
        if name not in ("scope", "resources"):
            return
        path = self._option(outer, "path") or (None if isinstance(arguments[0], ex.Entries) else arguments[0])
        self._under = self._under.below(self._reader.paths(Term(path, outer.at))[0] if path else "")
        alias = self._option(outer, "alias") or (arguments[1] if name == "scope" and arguments[1:] else None)
        if isinstance(alias, ex.Name):
            self._alias += f"{alias.id}."
        elif alias == ex.Scalar("false"):
            self._alias = ""
        if name == "resources" and not self._option(outer, "singleton"):
            controller = ex.last_name(arguments[1]).rpartition(".")[2].removesuffix("Controller")
            resource = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", controller).lower()
            self._under = self._under.below(
                f"{{{self._text(outer, 'name') or resource}_{self._text(outer, 'param') or 'id'}}}"
            )

    def _option(self, site: Site, name: str) -> ex.Expr | None:
        lists = (one for one in site.call.arguments if isinstance(one, ex.Entries))
        return next((value for one in lists for key, value in one.entries if key == name), None)

    def _text(self, site: Site, name: str) -> str:
        value = self._option(site, name)
        return value.value if isinstance(value, ex.Text) else ""

    def routes(self, macro: str) -> Iterator[Endpoint | Mount]:
        reader, site = self._reader, self._site
        arguments = list(site.call.arguments)
        method = "GET" if macro == "live" else macro.upper() if macro in VERBS else ANY
        if macro == "match" and len(arguments) > 3:
            method = reader.verbs(Term(arguments.pop(0), site.at))[0]
        under = self._under.below(reader.paths(Term(arguments[0], site.at))[0])
        modules = self._modules(self._option(site, "to") or arguments[1])
        if macro == "forward":
            yield from (Mount(key_of(module), under) for module in modules)
        elif macro == "resources":
            yield from self._resources(under, modules)
        else:
            action = arguments[2].value if arguments[2:] and isinstance(arguments[2], ex.Text) else "call"
            handlers = self._action(modules, "mount" if macro == "live" else action)
            yield self._endpoint(method, under, handlers or [reader.source(module) for module in modules])

    def _resources(self, under: Under, modules: list[Body]) -> Iterator[Endpoint]:
        site = self._site
        only, excluded = (
            self._reader.words(Term(given, site.at)) if (given := self._option(site, name)) else None
            for name in ("only", "except")
        )
        is_one = self._option(site, "singleton") is not None
        parameter = "" if is_one else f"{{{self._text(site, 'param') or 'id'}}}"
        for action, method, path in _ACTIONS:
            if (
                (only is None or action in only)
                and action not in (excluded or ())
                and not (is_one and action == "index")
            ):
                handlers = self._action(modules, action)
                if handlers or only or not modules:
                    yield self._endpoint(method, under.below(path.replace("{id}", parameter)), handlers)

    def _modules(self, written: ex.Expr) -> list[Body]:
        names = (self._alias + written.id, written.id) if isinstance(written, ex.Name) else ()
        values = (value for name in names for value in self._reader.values(ex.Name(name), self._site.at))
        return [value.body for value in values if isinstance(value, Class)][:1]

    def _action(self, modules: list[Body], name: str) -> list[str]:
        resolver = self._reader.resolver
        members = (
            resolver.values_of(resolver.member(Class(module), name, module.unit)) for module in modules
        )
        return [
            self._reader.source(value.body)
            for values in members
            for value in values
            if isinstance(value, Function)
        ][:1]

    def _endpoint(self, method: str, under: Under, handlers: list[str]) -> Endpoint:
        at = self._site.at
        return Endpoint(method, under, at.place, self._reader.program.actor(at), tuple(handlers))
