"""Routes that are declared by the annotations of a class and of its methods, or of those that it inherits."""

from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from ingest.link.libraries import HOLE, Match
from ingest.link.libraries.roles.routes import Groups, Serves, View
from ingest.link.wire.paths import ANY
from ingest.link.wire.servers.arguments import verb_of
from ingest.link.wire.servers.facts import APPLICATION, Endpoint, Mount, Under, key_of
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Unit
from ingest.resolve.values import Class, Function, Instance

_LANGUAGES_WITH_INHERITED_MARKS = ("java", "kotlin", "csharp")  # An override keeps those of its base.


class Action(NamedTuple):
    handler: Body
    marked: Body  # The declaration with the annotations: the handler, or what it overrides.


def find_controllers(reader: Reader, unit: Unit) -> Iterator[Endpoint | Mount]:
    if not any(row.decorator for row in reader.rows(unit, Groups)):
        return
    decorated = {scope.parent for scope in unit.scopes if scope.decorators}
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class" and (scope.decorators or scope.bases or index in decorated):
            cls = Body(unit, index)
            if not (cls.has("abstract") or cls.has("interface")) and reader.resolver.whole(cls) == cls:
                yield from _Controller(reader, cls).find()


class _Controller:
    def __init__(self, reader: Reader, cls: Body) -> None:
        self._reader = reader
        self._cls = cls
        self._lineage = [one.body for one in reader.resolver.ancestors(cls) if isinstance(one, Instance)]
        self._parts = [part for ancestor in self._lineage for part in reader.resolver.parts(ancestor)]
        marks = (reader.decorators(part, Groups) for part in self._parts)
        groups = [group for group in marks if group]
        with_path = (g for g in groups if any(reader.given_paths(mark, mark.row.prefix) for mark in g))
        self._groups: list[Match[Groups]] = next(with_path, groups[0] if groups else [])
        self._prefixes = [p for mark in self._groups for p in reader.given_paths(mark, mark.row.prefix)]
        views = reader.bases(cls, View) if cls.name.endswith("Controller") else []
        self._is_conventional = any(view.row.conventional for view in views)

    def find(self) -> Iterator[Endpoint | Mount]:
        reader = self._reader
        for mark in reader.decorators(self._cls, Serves):  # Symfony's class with one action.
            invoked = reader.resolver.methods_named(Instance(self._cls), "__invoke")
            if invoked and mark.row.on == "class" and not reader.decorators(invoked[0].body, Serves):
                self._prefixes = []
                yield from self._served(invoked[0].body, mark, reader.given_paths(mark, mark.row.path))
        for action in self._actions():
            yield from self._of_action(action)

    def _actions(self) -> Iterator[Action]:
        by_signature: dict[tuple[str, int], list[Body]] = {}
        for ancestor in self._lineage:
            seen = set()
            for method in self._reader.resolver.methods(ancestor):
                signature = (method.name, len(method.facts.parameters))
                if signature in seen:  # An overload, which nothing here tells from the first.
                    yield from [Action(method, method)] * (ancestor == self._cls and self._is_action(method))
                else:
                    by_signature.setdefault(signature, []).append(method)
                seen.add(signature)
        inherits = self._cls.unit.facts.language in _LANGUAGES_WITH_INHERITED_MARKS
        for declarations in by_signature.values():
            marked = (one for one in declarations[: None if inherits else 1] if self._is_marked(one))
            if (one := next(marked, None)) or self._is_action(declarations[0]):
                yield Action(declarations[0], one or declarations[0])

    def _is_marked(self, method: Body) -> bool:
        reader = self._reader
        return bool(
            method.facts.decorators
            and (reader.decorators(method, Serves) or reader.decorators(method, Groups))
        )

    def _is_action(self, method: Body) -> bool:
        if self._is_marked(method):
            return True
        is_plain = not any(map(method.has, ("static", "constructor", "property", "override", "abstract")))
        is_public = (
            method.has("public") and "NonAction" not in self._annotations(method) and method.name != "Dispose"
        )
        return (
            self._is_conventional
            and is_plain
            and is_public
            and Body(method.unit, method.facts.parent) in self._reader.resolver.parts(self._cls)
        )

    def _annotations(self, body: Body) -> dict[str, list[Term]]:
        """The arguments of each, by its name."""
        calls = (
            body.unit.facts.calls[one.call] for one in body.facts.decorators if isinstance(one, ex.Result)
        )
        return {
            ex.last_name(call.callee).removesuffix("Attribute"): [
                Term(one, body.header) for one in call.arguments
            ]
            for call in calls
        }

    def _annotated_text(self, name: str, *bodies: Body) -> str | None:
        terms = (term for body in bodies for term in self._annotations(body).get(name, ()))
        return next((self._reader.paths(term)[0] for term in terms), None)

    def _of_action(self, action: Action) -> Iterator[Endpoint | Mount]:
        reader = self._reader
        marks = [mark for mark in reader.decorators(action.marked, Serves) if mark.row.on == "class"]
        groups = [g for g in reader.decorators(action.marked, Groups) if g.row.needed]
        shared = [path for group in groups for path in reader.given_paths(group, group.row.prefix)]
        if groups and not marks:
            yield from self._sub_resources(action.handler, groups[0], shared)
        elif not marks and self._is_conventional and not self._is_marked(action.marked):
            yield from self._endpoints(action.handler, Serves(), [ANY], [])
        # `[Route("a")] [HttpGet]` is one route.
        bare = [m for m in marks if self._verbs(m) != [ANY] and not reader.given_paths(m, m.row.path)]
        open_ended = [m for m in marks if bare and self._verbs(m) == [ANY]]
        shared += [path for mark in open_ended for path in reader.given_paths(mark, mark.row.path)]
        for mark in marks:
            if mark not in open_ended:
                yield from self._served(
                    action.handler, mark, reader.given_paths(mark, mark.row.path) or shared
                )

    def _verbs(self, mark: Match[Serves]) -> list[str]:
        given = self._reader.argument(mark, mark.row.methods)
        return self._reader.verbs(Term(given, mark.at)) if given else [verb_of(mark.name) or mark.row.method]

    def _served(self, handler: Body, mark: Match[Serves], paths: list[str]) -> Iterator[Endpoint]:
        for endpoint in self._endpoints(handler, mark.row, self._verbs(mark), paths):
            place = mark.at.place if mark.at.unit is self._cls.unit else endpoint.place
            is_sure = endpoint.is_sure and mark.confidence == "exact"
            yield Endpoint(
                endpoint.method,
                endpoint.under,
                place,
                endpoint.actor,
                endpoint.handlers,
                is_sure,
                version=endpoint.version,
            )

    def _endpoints(
        self, handler: Body, row: Serves, verbs: list[str], paths: list[str]
    ) -> Iterator[Endpoint]:
        reader, cls = self._reader, self._cls
        is_base = not self._groups and not any(part.facts.decorators for part in self._parts[:1])
        if is_base and reader.resolver.subclasses(cls):
            return
        # Where ASP.NET MVC serves an action that has no template, unless the program says otherwise.
        by_convention = not (paths or self._prefixes) and (bool(row.absolute) or not row.library)
        paths = ["[area]/[controller]/[action]"] if by_convention else paths or [""]
        place = (handler if handler.unit is cls.unit else cls).header.place
        id = reader.source(handler)
        for path in paths:
            is_absolute = path.startswith(row.absolute)
            for prefix in [""] if is_absolute else self._prefixes or [""]:
                whole = f"{prefix}{path}" if row.joins_as_text else f"{prefix}/{path.lstrip('~')}"
                under = self._under(row.library).below(self._with_tokens(whole, handler))
                for version in self._versions(handler):
                    yield from (
                        Endpoint(verb, under, place, id, (id,), not by_convention, version=version)
                        for verb in verbs
                    )

    def _under(self, library: str) -> Under:
        is_sub_resource = not self._groups and any(
            row.needed and row.library == library for row in self._reader.rows(self._cls.unit, Groups)
        )
        in_file = Under(key_of(self._cls.unit), default=Under(APPLICATION + library))
        return Under(key_of(self._cls), default=Under(path=HOLE) if is_sub_resource else in_file)

    def _with_tokens(self, path: str, handler: Body) -> str:
        if "[" not in path:
            return path
        action = self._annotated_text("ActionName", handler) or handler.name.removesuffix("Async")
        area = self._annotated_text("Area", *self._parts) or ""
        for token, text in (
            ("controller", self._cls.name.removesuffix("Controller")),
            ("action", action),
            ("area", area),
        ):
            path = path.replace(f"[{token}]", text).replace(f"[{token.title()}]", text)
        return path

    def _versions(self, handler: Body) -> list[str | None]:
        """A version that is no text, as NestJS's VERSION_NEUTRAL, is none."""
        reader = self._reader
        versioned = [group for group in self._groups if group.row.version != ()]
        own = self._annotations(handler).get("Version", []) if versioned else []
        given = [Term(one, g.at) for g in versioned if (one := reader.argument(g, g.row.version))]
        return [path.replace(HOLE, "") for term in (own or given)[:1] for path in reader.paths(term)] or [
            None
        ]

    def _sub_resources(self, locator: Body, group: Match[Groups], paths: list[str]) -> Iterator[Mount]:
        """A JAX-RS method with a path and no verb hands the request to what it returns."""
        resolver = self._reader.resolver
        made = (self._reader.values(result, locator.header) for _, result in resolver.results_of(locator))
        values = (*resolver.returned(Function(locator)), *(value for one in made for value in one))
        classes = [value.body for value in values if isinstance(value, Instance | Class)]
        for resource in dict.fromkeys(one for cls in classes for one in (cls, *resolver.subclasses(cls))):
            for prefix in self._prefixes or [""]:
                yield from (
                    Mount(key_of(resource), self._under(group.row.library).below(f"{prefix}/{path}"))
                    for path in paths
                )
