"""A controller that is registered once, and serves a route for each of its actions."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.libraries import Match, name_of
from ingest.link.libraries.roles.routes import ExtraAction, Resources
from ingest.link.wire.paths import from_regex
from ingest.link.wire.servers.facts import Controller, Endpoint
from ingest.link.wire.servers.handlers import Handlers
from ingest.link.wire.servers.reading import Reader
from ingest.link.wire.servers.routers import Routers
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Unit
from ingest.resolve.values import Instance

_NAMED_IN_TEXTS = ("php", "javascript", "typescript")  # Whose frameworks take a controller's name as a text.


def find_resources(reader: Reader, routers: Routers, unit: Unit) -> Iterator[Endpoint]:
    handlers = Handlers(reader)
    for match in {match.site: match for match in reader.matches(unit, Resources)}.values():
        row, at = match.row, match.at
        path, controller = reader.argument(match, row.path), reader.argument(match, row.handler)
        if path is None or controller is None:
            continue
        for context in reader.contexts(match.site, at, path, controller):
            term = reader.term(controller, at, context)
            classes = [body for body in handlers.bodies(term) if body.facts.kind == "class"]
            name = controller.value if isinstance(controller, ex.Text) else ex.last_name(controller)
            places = routers.under(row.on, match, context)
            is_sure = match.confidence == "exact" or all(place.key in routers.made for place in places)
            if not (is_sure or re.search(r"(Controller|ViewSet)$", name)):
                continue
            written = reader.paths_at(path, at, context)[0]
            base, parameter = (from_regex(written), "pk") if row.regex else _nested(written)
            for cls in classes[:1]:
                parameter = (
                    *handlers.setting(cls, "lookup_url_kwarg"),
                    *handlers.setting(cls, "lookup_field"),
                    parameter,
                )[0]
            actions = _kept(reader, routers, match)
            routes = (
                _of_class(reader, classes[0], actions)
                if classes
                else ((*route, action, None) for action, route in actions)
            )
            basenames = reader.given_paths(match, ("basename", "base_name", 2)) if row.regex else []
            for method, inner, action, id in routes:
                kind = (
                    action.replace("_", "-") if action not in row.actions else "detail" if inner else "list"
                )
                names = with_namespace(
                    reader,
                    unit,
                    f"{basenames[0]}-{kind}" if basenames else "" if row.regex else f"{written}.{action}",
                )
                for place in places:
                    under = place.below(f"{base}/{inner.replace('{id}', f'{{{parameter}}}')}")
                    yield Endpoint(
                        method, under, at.place, reader.program.actor(at), (id,) if id else (), is_sure,
                        None if id else (name, action), is_optional=True, names=names,
                    )  # fmt: skip


def _of_class(
    reader: Reader, cls: Body, actions: list[tuple[str, tuple[str, str]]]
) -> Iterator[tuple[str, str, str, str | None]]:
    handlers = Handlers(reader)
    provided, allowed = handlers.provided(cls), handlers.setting(cls, "http_method_names")
    routes = [
        (method, path, action, id)
        for action, (method, path) in actions
        if (id := handlers.action(cls, action) or (reader.source(cls) if action in provided else None))
    ]
    for name, body in _methods(reader, cls).items():
        for extra in reader.decorators(body, ExtraAction):
            row = extra.row
            is_detail = (
                row.detail
                if isinstance(row.detail, bool)
                else reader.argument(extra, row.detail) == ex.Scalar("true")
            )
            path = from_regex((*reader.given_paths(extra, row.path), name)[0])
            given = reader.argument(extra, row.methods)
            verbs = [(verb, body) for verb in (reader.verbs(Term(given, extra.at)) if given else ["GET"])]
            for verb, handler in (*verbs, *_mapped_to(reader, cls, name)):
                routes.append((verb, f"{'{id}' * is_detail}/{path}", name, reader.source(handler)))
    return (route for route in routes if not allowed or route[0].lower() in allowed)


def _mapped_to(reader: Reader, cls: Body, action: str) -> Iterator[tuple[str, Body]]:
    """The methods under `@action.mapping.delete`."""
    for body in _methods(reader, cls).values():
        for decorator in body.facts.decorators:
            if isinstance(decorator, ex.Attr) and decorator.base == ex.dotted(action, "mapping"):
                yield decorator.name.upper(), body


def _methods(reader: Reader, cls: Body) -> dict[str, Body]:
    ancestors = (one.body for one in reversed(reader.resolver.ancestors(cls)) if isinstance(one, Instance))
    return {method.name: method for ancestor in ancestors for method in reader.resolver.methods(ancestor)}


def _kept(reader: Reader, routers: Routers, match: Match[Resources]) -> list[tuple[str, tuple[str, str]]]:
    """The row's actions after `only` and `except`, which are options or later calls."""
    assert match.site
    limits = {name: [given] for name in ("only", "except") if (given := reader.option(match.site, name))}
    limits |= {name_of(step): list(step.call.arguments) for step in routers.steps(match.site)}
    only, excluded = (
        [word for given in limits.get(name, ()) for word in reader.words(Term(given, match.at))]
        for name in ("only", "except")
    )
    excluded += ["create", "edit"] * ("apionly" in limits)
    return [
        (action, (method, route.partition(" ")[2]))
        for action, route in match.row.actions.items()
        if (not only or action in only) and action not in excluded
        for method in route.partition(" ")[0].split(",")
    ]


def _nested(name: str) -> tuple[str, str]:
    """`photos.comments` is at `photos/{photo}/comments`, and its own parameter is `comment`."""
    *parents, last = name.split(".")
    return "/".join((*(f"{parent}/{{{singular(parent)}}}" for parent in parents), last)), singular(last)


def with_namespace(reader: Reader, unit: Unit, name: str) -> tuple[str, ...]:
    """A route's name, and the same after the `app_name` of Django's module."""
    values = (Term(slot.binding.value, slot.at) for slot in unit.slots(0, "app_name") if slot.binding.value)
    return (name, *(f"{reader.paths(value)[0]}:{name}" for value in values)) if name else ()


def singular(name: str) -> str:
    word = re.sub(r"\W", "_", name.rstrip("/").rpartition("/")[2])
    return (
        re.sub(r"ies$", "y", word)
        if word.endswith("ies")
        else re.sub(r"(?<=ss|us|ch|sh|.x)es$|(?<!s)s$", "", word)
    )


def find_named_controllers(reader: Reader, unit: Unit) -> Iterator[Controller]:
    if unit.facts.language not in _NAMED_IN_TEXTS or "controller" not in unit.file.lower():
        return
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class" and (cls := Body(unit, index)).name:
            space = unit.scopes[scope.parent].name or unit.file.rpartition("/")[0].replace("/", ".")
            actions = tuple((name, reader.source(body)) for name, body in _methods(reader, cls).items())
            yield Controller(f"{space}.{cls.name}", actions)
