"""The routes of a Rails application, read from the top of config/routes.rb down through its blocks."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from graph_model import expressions as ex
from ingest.link.libraries import HOLE, receiver_of
from ingest.link.wire.paths import ANY, VERBS, without_options
from ingest.link.wire.servers.arguments import MAX_DEPTH
from ingest.link.wire.servers.devise import devise_routes
from ingest.link.wire.servers.facts import Endpoint, Mount, Under, key_of
from ingest.link.wire.servers.reading import Reader
from ingest.link.wire.servers.resources import singular
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import Class, Instance, Space

_ACTIONS = (
    ("index", "GET", "collection", ""), ("create", "POST", "collection", ""),
    ("new", "GET", "collection", "new"), ("show", "GET", "member", ""), ("edit", "GET", "member", "edit"),
    ("update", "PATCH", "member", ""), ("update", "PUT", "member", ""), ("destroy", "DELETE", "member", ""),
)  # fmt: skip


class _Scope(NamedTuple):
    path: str = ""
    module: str = ""
    controller: str = ""
    collection: str = ""  # The paths of the resource whose block this is.
    member: str = ""
    shallow_path: str = ""  # Without the resources around it.
    is_shallow: bool = False
    action: str = ""
    helper: str = ""  # The start of the names of path helpers,
    helper_end: str = ""  # and their end in a `member` or `collection` block.
    helpers: tuple[str, str] = ("", "")  # Those of the resource's collection and member.
    router: str = ""
    blocks: tuple[Body, ...] = ()  # Those that are being read. A file or a concern may name itself.


def find_rails(reader: Reader, unit: Unit) -> Iterator[Endpoint | Mount]:
    if re.search(r"/config/routes(/.*)?\.rb$", unit.file):
        is_drawn = any(
            _name(site) in ("draw", "append", "prepend") and receiver_of(site) for site in unit.sites()
        )
        if is_drawn or unit.file.endswith("/config/routes.rb"):
            yield from _Mapper(reader, unit).block(Body(unit, 0), _Scope())


class _Mapper:
    def __init__(self, reader: Reader, unit: Unit) -> None:
        self._reader = reader
        self._config = unit.file[: unit.file.rindex("/config/routes")] + "/config"
        self._concerns: dict[str, Body] = {}
        self._calls: dict[Unit, dict[int, list[Site]]] = {}

    def block(self, body: Body, scope: _Scope) -> Iterator[Endpoint | Mount]:
        if body not in scope.blocks and len(scope.blocks) < MAX_DEPTH * 2:
            for site in self._calls_in(body):
                yield from self._call(site, scope._replace(blocks=(*scope.blocks, body)))

    def _calls_in(self, body: Body) -> list[Site]:
        unit = body.unit
        if unit not in self._calls:
            self._calls[unit] = {}
            for site in unit.sites():
                index = site.call.scope
                while unit.scopes[index].kind in ("block", "namespace"):
                    index = unit.scopes[index].parent
                self._calls[unit].setdefault(index, []).append(site)
        return self._calls[unit].get(body.scope, [])

    def _call(self, site: Site, scope: _Scope) -> Iterator[Endpoint | Mount]:
        name, arguments = _name(site), site.call.arguments
        blocks = [Body(site.unit, one.scope) for one in arguments if isinstance(one, ex.Defined)]
        if receiver_of(site):
            for block in blocks:
                yield from self.block(block, self._in_engine(site, scope))
            return
        options = self._options(site)
        given = [
            p
            for one in arguments
            if not isinstance(one, ex.Defined | ex.Entries)
            for p in self._words(one, site.at)
        ]
        if name in ("resources", "resource"):
            for resource in given:
                yield from self._resource(site, resource, options, blocks, scope)
        elif name in (*VERBS, "match", "root"):
            yield from self._match(site, given, options, scope)
        elif name == "mount":
            yield from self._mount(site, options, scope)
        elif name == "devise_for":
            for method, path, controller, action in devise_routes(self._reader, site, given, options):
                yield self._endpoint(site, method, f"{scope.path}/{path}", scope, controller, action)
        elif name == "concern":
            self._concerns.update(zip(given, blocks, strict=False))
        elif name == "concerns":
            yield from self._use_concerns(given, scope)
        elif name == "draw":
            files = (self._reader.resolver.module(site.unit, self._relative(site.unit, one)) for one in given)
            for space in (value for values in files for value in values if isinstance(value, Space)):
                for body in self._reader.resolver.bodies_of(space)[:1]:
                    yield from self.block(Body(body.unit, 0), scope)
        else:
            called = [function.body for function in self._reader.resolver.callees(site).functions]
            for block in (*blocks, *(body for body in called if body.unit is site.unit)):
                yield from self.block(block, _entered(name, given, options, scope))

    def _relative(self, unit: Unit, name: str) -> str:
        return "./" + posixpath.relpath(f"{self._config}/routes/{name}", posixpath.dirname(unit.file))

    def _in_engine(self, site: Site, scope: _Scope) -> _Scope:
        """`Blog::Engine.routes.draw` gives routes to the engine, whose controllers are in its module."""
        routes = receiver_of(site)
        engine = receiver_of(Site(site.unit, routes.call)) if isinstance(routes, ex.Result) else None
        if not isinstance(engine, ex.Attr) or engine.name != "Engine":
            return scope
        return scope._replace(module=_spelled(engine.base), router=(*self._classes(engine, site.at), "")[0])

    def _classes(self, expression: ex.Expr, at: At) -> list[str]:
        return [
            key_of(value.body) for value in self._reader.values(expression, at) if isinstance(value, Class)
        ]

    def _words(self, expression: ex.Expr, at: At) -> list[str]:
        loops = self._reader.contexts(None, at, expression)
        return [word for context in loops for word in self._reader.paths_at(expression, at, context)]

    def _options(self, site: Site) -> dict[str, list[str]]:
        entries = [
            entry for one in site.call.arguments if isinstance(one, ex.Entries) for entry in one.entries
        ]
        return {
            key: [] if value == ex.Items(()) else self._words(value, site.at)
            for key, value in (*site.call.keywords, *entries)
        }

    def _resource(
        self, site: Site, name: str, options: dict[str, list[str]], blocks: list[Body], scope: _Scope
    ) -> Iterator[Endpoint | Mount]:
        is_one = _name(site) == "resource"
        segment, parameter = _first(options, "path", name), _first(options, "param", "id")
        is_shallow = _first(options, "shallow", str(scope.is_shallow).lower()) == "true"
        collection = f"{scope.path}/{segment}"
        base = f"{scope.shallow_path}/{segment}" if is_shallow and not is_one else collection
        plural = _first(options, "as", name)
        one = plural if is_one else singular(plural)
        helpers = {
            "collection": _helper(scope.helper, plural, "index" * (one == plural and not is_one)),
            "member": _helper("" if is_shallow else scope.helper, one),
        }
        inner = scope._replace(
            helper=helpers["member"],
            helpers=(helpers["collection"], helpers["member"]),
            path=collection if is_one else f"{base}/{{{singular(_first(options, 'as', name))}_{parameter}}}",
            module=_joined(scope.module, _first(options, "module", "")),
            controller=_first(options, "controller", _plural(name) if is_one else name),
            collection=collection,
            member=collection if is_one else f"{base}/{{{parameter}}}",
            is_shallow=is_shallow,
        )
        for action, method, on, path in _ACTIONS:
            is_kept = action in options.get("only", [action]) and action not in options.get("except", ())
            if is_kept and not (is_one and action == "index"):
                where = inner.member if on == "member" else collection
                endpoint = self._endpoint(site, method, f"{where}/{path}", inner, inner.controller, action)
                if endpoint.handlers or "only" in options:
                    yield replace(endpoint, names=(_helper(path, helpers["member" if path else on]),))
        yield from self._use_concerns(options.get("concerns", []), inner)
        for block in blocks:
            yield from self.block(block, inner)

    def _use_concerns(self, names: list[str], scope: _Scope) -> Iterator[Endpoint | Mount]:
        for name in names:
            if name in self._concerns:
                yield from self.block(self._concerns[name], scope)

    def _match(
        self, site: Site, paths: list[str], options: dict[str, list[str]], scope: _Scope
    ) -> Iterator[Endpoint]:
        name, target = _name(site), _first(options, "to", "")
        if name == "root":
            paths, target = [""], target or (*paths, "")[0]
        elif not paths and options:  # `get "path" => "controller#action"`.
            key = next(iter(options))
            paths, target = [key or HOLE], _first(options, key, "")
        via = options.get("via", ["get" if name == "root" else name])
        methods = [verb.upper() for verb in via if verb in VERBS] or [ANY]
        on = _first(options, "on", "")
        base = {"member": scope.member, "collection": scope.collection, "new": f"{scope.collection}/new"}.get(
            on, scope.path
        )
        for path in paths:
            controller, _, action = target.rpartition("#")
            if not target:  # `get "photos/search"` names its own controller and action.
                controller, _, action = (
                    re.sub(r"\(.*\)", "", path).strip("/").replace("-", "_").rpartition("/")
                )
                controller = "" if scope.controller else controller
                action = _first(options, "action", scope.action or action)
            controller = controller or _first(options, "controller", scope.controller)
            inner = scope._replace(module=_joined(scope.module, _first(options, "module", "")))
            own = _first(options, "as", "root" if name == "root" else re.sub(r"[/-]", "_", path.strip("/")))
            end = scope.helpers[on == "member"] if on else scope.helper_end
            helper = _helper(own, end) if end else _helper(scope.helper, own)
            for method in methods:
                whole = f"{base}/{_first(options, 'path', path)}"
                yield replace(self._endpoint(site, method, whole, inner, controller, action), names=(helper,))

    def _mount(self, site: Site, options: dict[str, list[str]], scope: _Scope) -> Iterator[Mount]:
        path = _first(options, "at", "") or _first(options, next(iter(options), ""), "")
        for application in site.call.arguments[:1]:
            for key in self._classes(application, site.at):
                yield Mount(key, Under(scope.router, f"{scope.path}/{path}"))

    def _endpoint(
        self, site: Site, method: str, path: str, scope: _Scope, controller: str, action: str
    ) -> Endpoint:
        reader = self._reader
        name = controller if controller.startswith("/") else f"{scope.module}/{controller}"
        words = [word for word in f"{name}_controller".split("/") if word]
        classes = self._controller(words, At(site.unit, site.call.scope, site.call.line))
        methods = (
            one.body for cls in classes for one in reader.resolver.methods_named(Instance(cls), action)
        )
        handlers = [reader.source(body) for body in methods]
        views = f"{posixpath.dirname(self._config)}/app/views/{name.strip('/')}"
        if not handlers and any(
            posixpath.basename(f).startswith(f"{action}.") for f in reader.program.tree.inside(views)
        ):
            handlers = [
                reader.source(cls) for cls in classes
            ]  # An action needs no method if it has a template.
        under = Under(scope.router, without_options(path))
        return Endpoint(method, under, site.at.place, reader.program.actor(site.at), tuple(handlers[:1]))

    def _controller(self, words: list[str], at: At) -> list[Body]:
        """By its name, or else by its file: an application may spell `api` as `API`."""
        reader = self._reader
        named = ex.dotted(
            *("".join(part[:1].upper() + part[1:] for part in word.split("_")) for word in words)
        )
        if classes := [value.body for value in reader.values(named, at) if isinstance(value, Class)]:
            return classes
        file = f"{posixpath.dirname(self._config)}/app/controllers/{'/'.join(words)}"
        spec = "./" + posixpath.relpath(file, posixpath.dirname(at.unit.file))
        spaces = (value for value in reader.resolver.module(at.unit, spec) if isinstance(value, Space))
        units = [body.unit for space in spaces for body in reader.resolver.bodies_of(space)]
        bodies = (Body(unit, index) for unit in units[:1] for index in range(len(unit.scopes)))
        return [
            reader.resolver.whole(b)
            for b in bodies
            if b.facts.kind == "class" and b.name.endswith("Controller")
        ][:1]


def _entered(name: str, given: list[str], options: dict[str, list[str]], scope: _Scope) -> _Scope:
    first = (*given, "")[0]
    if name in ("member", "collection", "new"):
        return scope._replace(
            path={"member": scope.member, "collection": scope.collection}.get(
                name, f"{scope.collection}/new"
            ),
            helper_end=scope.helpers[name != "collection"],
        )
    if name == "controller":
        return scope._replace(controller=first)
    if name == "shallow":
        return scope._replace(is_shallow=True)
    if name not in ("namespace", "scope", "with_options", "defaults"):
        return scope
    path = _first(options, "path", "/".join(given))
    return scope._replace(
        path=f"{scope.path}/{path}",
        module=_joined(scope.module, _first(options, "module", first if name == "namespace" else "")),
        controller=_first(options, "controller", scope.controller),
        shallow_path=f"{scope.shallow_path}/{_first(options, 'shallow_path', path)}",
        is_shallow=_first(options, "shallow", str(scope.is_shallow).lower()) == "true",
        action=_first(options, "action", scope.action),
        helper=_helper(scope.helper, _first(options, "as", first if name == "namespace" else "")),
    )


def _helper(*words: str) -> str:
    return "_".join(filter(None, words))


def _name(site: Site) -> str:
    return ex.last_name(site.call.callee)


def _first(options: dict[str, list[str]], key: str, default: str) -> str:
    return (*options.get(key, ()), default)[0]


def _joined(module: str, inner: str) -> str:
    return f"{module}/{inner}" if inner else module


def _spelled(constant: ex.Expr) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", ex.last_name(constant)).lower()
    return f"{_spelled(constant.base)}/{name}" if isinstance(constant, ex.Attr) else name


def _plural(name: str) -> str:
    if re.search(r"(ss|us|x|ch|sh)$", name):
        return f"{name}es"
    return name if name.endswith("s") else re.sub(r"(?<![aeiou])y$", "ie", name) + "s"
