"""What answers a route: a function behind its wrappers, or the methods of a class."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from ingest.link.libraries import HOLE, name_of, receiver_of
from ingest.link.libraries.roles.routes import LimitsMethods, View
from ingest.link.wire.paths import VERBS
from ingest.link.wire.servers.arguments import verb_of
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site
from ingest.resolve.values import Class, Function, Instance, Member

_MAX_WRAPPERS = 6
_CALLED = ("ServeHTTP", "__invoke", "__call__", "handle")  # What runs when an object is the handler.
_ACTION = re.compile(r"([\w\\/.#]+)(?:@|::?|\.)(\w+)")
_ANSWERED_BY = {
    "get": ("list", "retrieve"), "post": ("create", "form_valid"), "put": ("update",),
    "patch": ("partial_update", "update"), "delete": ("destroy",),
}  # fmt: skip


class Handler(NamedTuple):
    verb: str | None  # Where the handler itself decides it.
    id: str


class Handlers:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def of(self, term: Term) -> list[Handler]:
        bodies = self.bodies(term)
        if (
            len(bodies) == 1
            and self._reader.program.id_of(bodies[0]) is None
            and (id := self._variable(term))
        ):
            return [Handler(None, id)]
        if (
            len(bodies) == 1 and bodies[0].facts.definition < 0
        ):  # A helper's closure calls what the helper got.
            calls = (
                Term(ex.OPAQUE, frame.site.at, term.frames[:index]) for index, frame in enumerate(term.frames)
            )
            given = (
                self._wrapped(frame.site, call, 0) for frame, call in zip(term.frames, calls, strict=True)
            )
            bodies = next(filter(None, given), bodies)
        if not bodies:
            return self._of_outside_view(term)
        mapped = self._mapped_actions(term)
        return [
            handler
            for body in bodies
            for handler in (
                [Handler(verb, self.action(body, name) or self._reader.source(body)) for verb, name in mapped]
                or self.of_body(body)
            )
        ]

    def _of_outside_view(self, term: Term) -> list[Handler]:
        """`TemplateView.as_view(...)` has verbs, and no code in the workspace."""
        sites = (one.site for one in self._reader.origins(term) if one.site and name_of(one.site) == "asview")
        rows = (
            row
            for site in sites
            for row in self._reader.outside_class(receiver_of(site) or ex.OPAQUE, site.at, View)
        )
        return [Handler(verb.upper(), "") for row in rows for verb in row.provides if verb in VERBS]

    def of_body(self, body: Body) -> list[Handler]:
        reader = self._reader
        if body.facts.kind == "class":
            return self._of_class(body)
        return [Handler(verb, reader.source(body)) for verb in self._limits(body)] or [
            Handler(None, reader.source(body))
        ]

    def _variable(self, term: Term) -> str | None:
        """The constant that holds a wrapped lambda."""
        reader, named = self._reader, term.expression
        meanings = reader.resolver.meanings(named, term.at) if isinstance(named, ex.Name | ex.Attr) else []
        slots = (
            s
            for m in meanings
            if isinstance(m, Member)
            for s in reader.resolver.behind_aliases(m.slot, "value")
        )
        return next(filter(None, map(reader.program.id_of, slots)), None)

    def _limits(self, body: Body) -> list[str]:
        reader = self._reader
        for match in reader.decorators(body, LimitsMethods):
            given = reader.argument(match, match.row.methods)
            return reader.verbs(Term(given, match.at)) if given else [verb_of(match.name) or match.row.method]
        return []

    def _of_class(self, cls: Body) -> list[Handler]:
        own_id, provided = self._reader.source(cls), self.provided(cls)
        allowed = self.setting(cls, "http_method_names") or VERBS
        handlers = []
        is_python = cls.unit.language == "python"
        for verb in (verb for verb in VERBS if verb in allowed and is_python):
            id = self.action(cls, verb) or self.action(cls, f"on_{verb}")
            if id is None and verb in provided:
                id = next(
                    filter(None, (self.action(cls, name) for name in _ANSWERED_BY.get(verb, ()))), own_id
                )
            if id:
                handlers.append(Handler(verb.upper(), id))
        called = (self.action(cls, name) for name in _CALLED)
        return handlers or [Handler(None, next(filter(None, called), own_id))]

    def provided(self, cls: Body) -> set[str]:
        return {name for match in self._reader.bases(cls, View) for name in match.row.provides}

    def action(self, cls: Body, name: str) -> str | None:
        methods = self._reader.resolver.methods_named(Instance(cls), name)
        return self._reader.source(methods[0].body) if methods else None

    def setting(self, cls: Body, name: str) -> list[str]:
        """The texts of an attribute of a class."""
        members = self._reader.resolver.inherited_members(Instance(cls), name, "value")
        slots = (member.slot for member in members if isinstance(member, Member))
        terms = [Term(slot.binding.value, slot.at) for slot in slots if slot.binding.value]
        return [word for term in terms[:1] for word in self._reader.words(term) if word]

    def _mapped_actions(self, term: Term) -> list[tuple[str, str]]:
        """Of `ViewSet.as_view({"get": "list"})`."""
        views = (one for one in self._reader.origins(term) if one.site and name_of(one.site) == "asview")
        given = (view.of(one) for view in views if view.site for one in view.site.call.arguments[:1])
        return [
            (verb.upper(), self._reader.paths(mapping.of(action))[0])
            for one in given
            for mapping in self._reader.origins(one)
            if isinstance(mapping.expression, ex.Entries)
            for verb, action in mapping.expression.entries
            if verb in VERBS
        ]

    def bodies(self, term: Term, depth: int = 0) -> list[Body]:
        if depth > _MAX_WRAPPERS:
            return []
        if isinstance(term.expression, ex.Attr) and term.at.unit.semantics.separate_methods:
            methods = self._reader.resolver.evaluate(
                term.expression, term.at, "call"
            )  # A field may share its name.
            if functions := [value.body for value in methods if isinstance(value, Function)]:
                return functions
        bodies = [body for origin in self._reader.origins(term) for body in self._bodies(origin, term, depth)]
        if not bodies:
            values = self._reader.values(term.expression, term.at)
            bodies = [
                value.body
                for value in values
                if isinstance(value, Function)
                or (isinstance(value, Instance) and self._is_callable(value.body))
            ]
        return list(dict.fromkeys(bodies))

    def _bodies(self, origin: Term, asked: Term, depth: int) -> Iterator[Body]:
        reader, expression = self._reader, origin.expression
        for index, frame in enumerate(origin.frames):
            if frame not in asked.frames:  # The value was made inside a call, which may be of a wrapper.
                call = Term(ex.OPAQUE, frame.site.at, origin.frames[:index], origin.detached)
                if wrapped := self._wrapped(frame.site, call, depth):
                    yield from wrapped
                    return
                break
        if isinstance(expression, ex.Defined):
            yield reader.resolver.whole(Body(origin.at.unit, expression.scope))
        elif isinstance(expression, ex.Items) and expression.items:
            first, last = origin.of(expression.items[0]), expression.items[-1]
            if isinstance(last, ex.Text):  # `[Controller, "method"]`.
                for cls in self.bodies(first, depth + 1):
                    yield from (m.body for m in reader.resolver.methods_named(Instance(cls), last.value))
            else:  # The handler follows its middleware.
                yield from self.bodies(origin.of(last), depth + 1)
        elif isinstance(expression, ex.Entries):
            if handler := reader.entry(origin, "handler", "uses"):
                yield from self.bodies(handler, depth + 1)
        elif site := origin.site:
            made = [value.body for value in reader.resolver.callees(site).values if isinstance(value, Class)]
            yield from made or self._wrapped(site, origin, depth)

    def _wrapped(self, site: Site, context: Term, depth: int) -> list[Body]:
        receiver = receiver_of(site)
        if receiver and name_of(site) in ("asview", "bind", "layer", "routelayer", "withstate"):
            return self.bodies(context.of(receiver), depth + 1)
        for argument in reversed(site.call.arguments):
            if isinstance(argument, ex.Text | ex.Scalar | ex.Entries | ex.Items):
                continue
            bodies = self.bodies(context.of(argument), depth + 1)
            is_view = isinstance(argument, ex.Result) and name_of(Site(site.unit, argument.call)) == "asview"
            if bodies := [b for b in bodies if b.facts.kind == "function" or is_view or self._is_callable(b)]:
                return bodies
        return []

    def _is_callable(self, cls: Body) -> bool:
        return any(self.action(cls, name) for name in _CALLED[:2])

    def named(self, term: Term) -> tuple[str, str] | None:
        """A controller and its method, from `"Users@show"`, `[Users, "show"]` or `Users::class . ":show"`."""
        for origin in self._reader.origins(self._reader.entry(term, "uses") or term)[:1]:
            parts = ex.inner_expressions(origin.expression)
            is_pair = isinstance(origin.expression, ex.Items | ex.Concat) and len(parts) == 2
            if is_pair and isinstance(parts[1], ex.Text) and (cls := ex.last_name(parts[0])):
                return cls, parts[1].value.lstrip("@:")
            text = self._reader.paths(origin)[0]
            if action := _ACTION.fullmatch(text):
                return action[1], action[2]
            if HOLE not in text and re.fullmatch(r"[\w\\]+", text):
                return (text, "__invoke") if re.match(r"\\?[A-Z]", text) else ("", text)
        return None
