"""Routes that are declared on a router: by a call, or by a decorator of the handler."""

import re
from collections.abc import Iterator
from dataclasses import replace

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import HOLE, Match, chain, name_of
from ingest.link.libraries.roles.routes import Describes, LimitsMethods, Mounts, Serves
from ingest.link.wire.inline_tests import is_inline_test
from ingest.link.wire.paths import ANY, from_regex
from ingest.link.wire.servers.arguments import verb_of
from ingest.link.wire.servers.facts import Endpoint, Under
from ingest.link.wire.servers.handlers import Handler, Handlers
from ingest.link.wire.servers.mounts import Mounting
from ingest.link.wire.servers.reading import Context, Reader
from ingest.link.wire.servers.resources import with_namespace
from ingest.link.wire.servers.routers import Routers
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Body, Site, Unit

_GO_PATTERN = re.compile(r"([A-Z]+)\s+(?:[\w.-]+(?=/))?(.*)")  # A method, perhaps a host, and a path.


class RoutingCalls:
    def __init__(self, reader: Reader, routers: Routers, mounting: Mounting, unit: Unit) -> None:
        self._reader = reader
        self._routers = routers
        self._mounting = mounting
        self._handlers = Handlers(reader)
        self._unit = unit

    def find(self) -> Iterator[Endpoint]:
        served: set[tuple[Site | None, At]] = set()
        for match in self._reader.matches(self._unit, Serves):
            if match.row.on != "class" and (match.site, match.at) not in served and not match.slot:
                endpoints = list(self._of_match(match))
                if endpoints:  # A guess may fit the rows of several libraries.
                    served.add((match.site, match.at))
                yield from endpoints
        for number, call in enumerate(self._unit.facts.calls):
            if isinstance(call.callee, ex.Index) and call.arguments[1:]:
                yield from self._by_computed_verb(Site(self._unit, number), call.callee)
        if self._unit.language == "python":
            for match in {
                one.site: one for one in self._reader.called_decorators(self._unit, Serves)
            }.values():
                yield from self._declared(match)

    def _of_match(self, match: Match[Serves]) -> Iterator[Endpoint]:
        if match.row.described != ():
            return self._described(match)
        return self._listed(match) if match.row.each != () else self._declared(match)

    def _described(self, match: Match[Serves]) -> Iterator[Endpoint]:
        """`router.routes(routes!(list, add))`, where each handler's attribute has its path and methods."""
        reader = self._reader
        given = reader.argument(match, match.row.described)
        for context in reader.contexts(match.site, match.at, None, given) if given else ():
            for origin in reader.origins(reader.term(given or ex.OPAQUE, match.at, context)):
                listed = list(chain(origin.site))[-1].call.arguments if origin.site else ()
                for handler in map(origin.of, listed):
                    bodies = self._handlers.bodies(handler)
                    for mark in (mark for body in bodies for mark in reader.decorators(body, Describes)):
                        prefix = "".join(reader.given_paths(mark, mark.row.prefix)[:1])
                        paths = [prefix + path for path in reader.given_paths(mark, mark.row.path) or [HOLE]]
                        yield from self._endpoints(match, context, match.at, paths, _verbs_in(mark), handler)

    def _by_computed_verb(self, site: Site, callee: ex.Index) -> Iterator[Endpoint]:
        """`router[method](path, handler)`"""
        matches = self._reader.callee(ex.Attr(callee.base, "post"), site.at, Serves)
        if match := next((match for match in matches if match.confidence == "exact"), None):
            endpoints = self._declared(replace(match, site=site))
            yield from (endpoint for endpoint in endpoints if endpoint.method != ANY)

    def _declared(self, match: Match[Serves]) -> Iterator[Endpoint]:
        reader, row, at = self._reader, match.row, match.at
        path = reader.argument(match, row.path)
        handler = self._applied_to(match) if row.decorator else reader.argument(match, row.handler)
        if path is not None and (path is handler or isinstance(path, ex.Defined | ex.Entries)):
            path = None
        arguments = match.site.call.arguments if match.site else ()
        if row.may_be_named and arguments[2:] and isinstance(arguments[1], ex.Text):
            path = arguments[1]
        if row.needs_block and not isinstance(handler, ex.Defined):
            return
        if not (row.decorator or handler) or (path is None and row.path != () and not row.optional_path):
            return
        if self._is_middleware(match):
            return
        verb = verb_of(match.name)
        if isinstance(path, ex.Result) and verb is None:  # Spring's `route(GET("/path"), handler)`.
            predicate = list(chain(Site(at.unit, path.call)))[-1]
            if (verb := verb_of(name_of(predicate))) and predicate.call.arguments:
                path = predicate.call.arguments[0]
        for context in reader.contexts(match.site, at, path, handler):
            paths = [one for given in self._more(match, path) for one in reader.paths_at(given, at, context)]
            methods = self._methods(match, context) or [verb or row.method]
            term = reader.term(handler, at, context) if handler else None
            is_passed = context.frames and path and reader.paths(Term(path, at)) == [HOLE]
            where = context.frames[-1].site.at if is_passed else at
            # A decorator of the workspace may declare the route for the function that it is put on.
            body = (_decorated_by(context.frames[0].site) if context.frames else None) or match.body
            if body or term:
                serving = replace(match, body=body) if row.decorator else match
                yield from self._endpoints(serving, context, where, paths or [""], methods, term)

    def _is_middleware(self, match: Match[Serves]) -> bool:
        """In `route(path).all(check).get(show)`, `check` only runs around the handlers of the verbs."""
        if match.name != "all" or match.row.path != () or match.site is None:
            return False
        return any(verb_of(name_of(step)) not in (None, ANY) for step in self._routers.steps(match.site))

    def _applied_to(self, match: Match[Serves]) -> Expr | None:
        """The `view` of `app.route(path)(view)`."""
        made = ex.Result(match.site.number) if match.site and not match.body else None
        calls = (call for call in self._unit.facts.calls if call.callee == made) if made else ()
        return next((call.arguments[0] for call in calls if call.arguments), None)

    def _more(self, match: Match[Serves], path: Expr | None) -> list[Expr]:
        arguments = list(match.site.call.arguments) if match.site and match.row.more_paths else []
        return arguments[arguments.index(path) :] if path in arguments else [path] if path else []

    def _listed(self, match: Match[Serves]) -> Iterator[Endpoint]:
        reader, row = self._reader, match.row
        given = reader.argument(match, row.each)
        for item in reader.items(Term(given, match.at, (), True)) if given else ():
            if not isinstance(item, Term):
                continue
            path, methods, handler = (
                reader.entry(item, *(key if isinstance(key, tuple) else [key]))
                for key in (row.path, row.methods, row.handler)
            )
            if path and (handler or methods):
                verbs = reader.verbs(methods) if methods else [row.method]
                yield from self._endpoints(match, Context(), item.at, reader.paths(path), verbs, handler)

    def _methods(self, match: Match[Serves], context: Context) -> list[str]:
        reader, site = self._reader, match.site
        if site and isinstance(site.call.callee, ex.Index):
            return reader.verbs(reader.term(site.call.callee.key, match.at, context))
        if given := reader.argument(match, match.row.methods):
            keyword = (
                next((key for key, value in site.call.keywords if value is given), None) if site else None
            )
            repeated = [value for key, value in site.call.keywords if key == keyword] if site else []
            return [
                v for one in repeated or [given] for v in reader.verbs(reader.term(one, match.at, context))
            ]
        for step in self._routers.steps(site) if site and not match.body else ():
            for limit in reader.call(step, LimitsMethods)[:1]:
                terms = (reader.term(one, step.at, context) for one in step.call.arguments)
                given_verbs = [verb for term in terms for verb in reader.verbs(term) if verb != ANY]
                return [own] if (own := verb_of(limit.name)) else given_verbs
        return []

    def _endpoints(
        self, match: Match[Serves], context: Context, at: At, paths: list[str], methods: list[str],
        handler: Term | None,
    ) -> Iterator[Endpoint]:  # fmt: skip
        reader, row = self._reader, match.row
        if handler and match.site and reader.call(match.site, Mounts) and self._mounting.is_router(handler):
            return
        handlers = self._handlers.of_body(match.body) if match.body else self._answering(handler)
        action = self._named_action(handler) if handler and not handlers else None
        places = self._routers.under(row.on, match, context)
        is_sure = match.confidence == "exact" or all(place.key in self._routers.made for place in places)
        if not is_sure and not ((handlers or action) and _looks_like_route(places[0], paths[0], action)):
            return
        if handler and not (handlers or action) and isinstance(handler.expression, ex.Scalar | ex.Entries):
            return
        is_sure = is_sure and (len(paths) == 1 or len({one.id for one in handlers if not one.verb}) < 2)
        is_test = is_inline_test(at) or bool(match.body and at.unit.role != "test" and match.body.has("test"))
        ids: dict[str, list[str]] = {}
        for verb, id in handlers:
            if verb is None or ANY in methods or verb in methods or methods == [row.method]:
                for method in [verb] if verb else methods:
                    ids.setdefault(method, []).append(id)
        for written in paths:
            pattern = _GO_PATTERN.fullmatch(written)
            own, path = pattern.groups() if pattern else ("", written)
            for method, sources in (ids or {method: [] for method in methods}).items():
                for place in places:
                    under = place.below(from_regex(path) if row.regex else path)
                    actor = reader.program.actor(at)
                    known = tuple(filter(None, sources))
                    names = self._names(match, place)
                    yield Endpoint(
                        own or method, under, at.place, actor, known, is_sure, action,
                        names=names, is_inline_test=is_test,
                    )  # fmt: skip

    def _names(self, match: Match[Serves], place: Under) -> tuple[str, ...]:
        """Flask puts a blueprint's name first, and Django its module's `app_name`."""
        reader, site = self._reader, match.site
        later = (
            (step for step in self._routers.steps(site) if name_of(step) in ("name", "as")) if site else ()
        )
        names = reader.given_paths(match, match.row.name) or [
            path for step in later for one in step.call.arguments for path in reader.paths(Term(one, step.at))
        ]
        name = names[0] if names else match.body.name if match.body else ""
        if router := self._routers.made.get(place.key):
            return (f"{router}.{name}",) if name else ()
        return with_namespace(reader, self._unit, name)

    def _answering(self, handler: Term | None) -> list[Handler]:
        """Rust's frameworks put the verb with the handler: `get(list).post(add)`, `web::get().to(list)`."""
        if handler is None:
            return []
        handlers = []
        for origin in self._reader.origins(handler) if handler.at.unit.facts.language == "rust" else ():
            verb = None
            for step in reversed(list(chain(origin.site))) if origin.site else ():
                name = name_of(step)
                verb = verb_of(name.removesuffix("service").removesuffix("with")) or verb
                if step.call.arguments and (
                    name in ("to", "any") or verb_of(name.removesuffix("service").removesuffix("with"))
                ):
                    answering = self._handlers.of(origin.of(step.call.arguments[0]))
                    handlers += [Handler(verb, one.id) for one in answering] or [Handler(verb, "")]
        return handlers or self._handlers.of(handler)

    def _named_action(self, handler: Term) -> tuple[str, str] | None:
        """In Laravel's `Route::controller(Users::class)->group(...)`, a route names only the method."""
        action = self._handlers.named(handler)
        if action is None or action[0]:
            return action
        unit = handler.at.unit
        for index in unit.enclosing(handler.at.scope):
            passed_to = unit.scopes[index].passed_to
            for step in chain(Site(unit, passed_to[0])) if passed_to else ():
                given = step.call.arguments[:1] if name_of(step) == "controller" else ()
                for cls in (*given, *filter(None, [self._reader.option(step, "controller")])):
                    return (cls.value if isinstance(cls, ex.Text) else ex.last_name(cls)), action[1]
        return None


def _verbs_in(mark: Match[Describes]) -> list[str]:
    """Of `get` or `method(get, head)`."""
    words: list[Expr] = []
    for argument in mark.site.call.arguments if mark.site else ():
        inner = Site(mark.at.unit, argument.call) if isinstance(argument, ex.Result) else None
        words += inner.call.arguments if inner and name_of(inner) == "method" else [argument]
    return [verb for word in words if (verb := verb_of(ex.last_name(word)))] or [ANY]


def _decorated_by(site: Site) -> Body | None:
    scopes = enumerate(site.unit.scopes)
    return next(
        (Body(site.unit, i) for i, scope in scopes if ex.Result(site.number) in scope.decorators), None
    )


def _looks_like_route(place: Under, path: str, action: tuple[str, str] | None) -> bool:
    """What a match by name alone must have besides a handler."""
    if action:
        return action[0].endswith("Controller")
    return (path or place.path[1:]).rpartition(" ")[2].removeprefix(HOLE).startswith(("/", "*", "${"))
