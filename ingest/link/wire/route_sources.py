"""The ways in which frameworks declare routes: by annotation, by call and by file."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from graph_model import expressions as ex
from ingest.link.wire.libraries import HOLE, Libraries, chain, name_of, plain, receiver_of
from ingest.link.wire.paths import ANY, VERBS, normal
from ingest.link.wire.prefixes import Prefixes
from ingest.resolve.annotations import Annotation, annotations
from ingest.resolve.values import END, At, Body, Instance, Site, Unit

_VERB = "|".join(VERBS)
_ANNOTATION = re.compile(
    rf"(?:http)?({_VERB})(?:mapping|exchange)?|(?:api)?route|requestmapping|all|websocket"
)
_REGISTERING = rf"(map)?({_VERB})|all|any|handle(func)?|route|addapiroute|addurlrule|to"
_CLASS_PREFIXES = ("controller", "requestmapping", "route", "path", "httpexchange")
_CLIENT_CLASSES = ("feignclient", "httpexchange", "registerrestclient")
_NEXT = re.compile(r".*?/(?:pages(/api(?:/.*?)??)(?:/index)?|app((?:/.*)?)/route)\.[jt]sx?")


class Declared(NamedTuple):
    method: str
    path: str
    at: At
    handlers: list[Body]
    client_of: str | None = None  # An annotated interface sends requests, to the service that it names.
    by_convention: bool = False  # The path is the framework's default, which a program may change.


def by_annotation(libraries: Libraries, prefixes: Prefixes) -> Iterator[Declared]:
    for body in libraries.decorated(_ANNOTATION.pattern):
        if body.facts.kind == "function":
            yield from _annotated(libraries, prefixes, body)


def _annotated(libraries: Libraries, prefixes: Prefixes, body: Body) -> Iterator[Declared]:
    marks = list(annotations(libraries.flow, body))
    cls = Body(body.unit, body.facts.parent)
    of_class = list(annotations(libraries.flow, cls))
    named = [(mark, found) for mark in marks if (found := _ANNOTATION.fullmatch(plain(mark.name)))]
    shared = [text for mark in marks if mark.name in ("Path", "Route") for text in _paths(mark)]
    for mark, found in [pair for pair in named if pair[1][1]] or named:
        receiver, paths = receiver_of(mark.site), _paths(mark) or shared
        if mark.site.call.form == "call" and not (receiver or of_class):
            continue  # A bare decorator outside a controller, such as a mock's `patch`.
        if receiver is not None and not (paths and paths[0][:1] in ("", "/", "{")):
            continue
        is_action = mark.site.call.form == "annotation" and mark.name.startswith("Http") and bool(found[1])
        written = _class_prefixes(of_class) or (_inherited_prefixes(libraries, cls) if is_action else [])
        outer = prefixes.at(receiver, mark.site.at) if receiver else written or prefixes.of_function(body)
        if by_convention := is_action and not (paths or written):
            paths = [_conventional_path(body, marks, of_class)]
        client = next(
            (m.text("url", "name", "value") or "" for m in of_class if plain(m.name) in _CLIENT_CLASSES), None
        )
        if client is None and _is_client_method(body, mark):
            client = ""
        for method in [found[1].upper()] if found[1] else _methods(libraries, mark.site):
            for prefix, path in ((prefix, path) for prefix in outer for path in paths or [""]):
                whole = path.lstrip("~") if path.startswith("~/") else f"{prefix}/{path}"
                whole = whole.replace("[controller]", cls.name.removesuffix("Controller")).replace(
                    "[action]", body.name
                )
                yield Declared(method, normal(whole), mark.site.at, [body], client, by_convention)


def _is_client_method(body: Body, mark: Annotation) -> bool:
    """Retrofit's `@GET` or Refit's `[Get]`. On the JVM, `@Get` may be a server's."""
    is_refit = body.unit.facts.language == "csharp" and mark.name.lower() in VERBS
    return body.has("abstract") and (mark.name.isupper() or is_refit) and bool(_paths(mark))


def _inherited_prefixes(libraries: Libraries, cls: Body) -> list[str]:
    """An ASP.NET controller has the `[Route]` of its other parts, or of its nearest base with one."""
    resolver = libraries.resolver
    found = (
        _class_prefixes(list(annotations(libraries.flow, part)))
        for ancestor in resolver.ancestors(resolver.whole(cls))
        if isinstance(ancestor, Instance)
        for part in resolver.parts(ancestor.body)
    )
    return next(filter(None, found), [])


def _conventional_path(action: Body, marks: list[Annotation], of_class: list[Annotation]) -> str:
    """Where ASP.NET MVC serves an action that has no template."""
    area = next((mark.text() for mark in of_class if mark.name == "Area"), None)
    name = next((mark.text() for mark in marks if mark.name == "ActionName"), None)
    return f"{area or ''}/[controller]/{name or action.name.removesuffix('Async')}"


def _paths(mark: Annotation) -> list[str]:
    keywords = ("path", "value", "rule", "template")
    return mark.texts(*keywords) or [HOLE] * (mark.argument(*keywords) is not None)


def _class_prefixes(marks: list[Annotation]) -> list[str]:
    found = [path for mark in marks if plain(mark.name) in _CLASS_PREFIXES for path in _paths(mark)]
    return found + [
        path for mark in marks if mark.name == "FeignClient" for path in mark.texts("path", positional=False)
    ]


def _methods(libraries: Libraries, site: Site) -> list[str]:
    given = [value for keyword, value in site.call.keywords if keyword in ("methods", "method")]
    items = [item for value in given for item in (value.items if isinstance(value, ex.Items) else (value,))]
    default = "GET" if isinstance(site.call.callee, ex.Attr) and name_of(site) != "all" else ANY
    return [method for item in items if (method := verb_in(libraries, item, site.at))] or [default]


def verb_in(libraries: Libraries, expression: ex.Expr | None, at: At) -> str | None:
    """Of `"POST"`, `http.MethodPost` or `HttpMethod.Post`."""
    word = (
        (libraries.text(expression, at) or ex.last_name(expression or ex.OPAQUE))
        .lower()
        .removeprefix("method")
    )
    return word.upper() if word in VERBS else None


def by_call(libraries: Libraries, prefixes: Prefixes) -> Iterator[Declared]:
    """`router.get("/path", handler)` and its like. A client's call has no function to hand over."""
    later = {(site.unit, receiver_of(site)): site for site in libraries.calls("methods")}
    for site in libraries.outside_calls(_REGISTERING):
        given, name = site.call.arguments, name_of(site).removeprefix("map")
        if not given or isinstance(given[-1], ex.Text | ex.Concat | ex.Entries | ex.Scalar):
            continue
        is_chained = len(given) == 1 and any(
            name_of(step) in ("route", "resource") for step in list(chain(site))[1:]
        )
        path = "" if is_chained else _path(libraries, site)
        if path is None or re.search(
            r"\b(axios|supertest|got|requests?|redis|k6)\b", libraries.path_of(site)
        ):
            continue
        method, _, path = path.rpartition(" ")
        methods = [method or (name.upper() if name in VERBS else ANY)]
        if limiting := later.get((site.unit, ex.Result(site.number))):
            methods = [verb for one in limiting.call.arguments if (verb := verb_in(libraries, one, site.at))]
        elif name in ("addapiroute", "addurlrule"):
            methods = _methods(libraries, site)
        for verb, handlers in _handlers(libraries, site):
            for prefix in prefixes.at(receiver_of(site), site.at):
                yield from (
                    Declared(one, normal(prefix, path), site.at, handlers)
                    for one in ([verb] if verb else methods)
                )


def _path(libraries: Libraries, site: Site) -> str | None:
    first = site.call.arguments[0]
    if len(site.call.arguments) < 2 or isinstance(first, ex.Defined):
        return None
    text = libraries.text(first, site.at)
    if text is None and isinstance(first, ex.Concat) and isinstance(first.parts[-1], ex.Text):
        text = first.parts[-1].value  # After a base path that is set at run time.
    needs_slash = (
        not name_of(site).startswith("map") and ex.last_name(receiver_of(site) or ex.OPAQUE) != "Route"
    )
    return (
        text
        if text is not None and re.fullmatch(r"([A-Z]+ )?/\S*|" if needs_slash else r"\S*", text)
        else None
    )


def _handlers(libraries: Libraries, site: Site) -> Iterator[tuple[str, list[Body]]]:
    """Rust's frameworks put the verb with the handler: `get(list).post(add)`, `web::get().to(list)`."""
    last = site.call.arguments[-1]
    steps = list(chain(Site(site.unit, last.call))) if isinstance(last, ex.Result) else []
    verbs = [step for step in steps if name_of(step) in VERBS]
    for step in verbs:
        yield (
            name_of(step).upper(),
            libraries.functions((*step.call.arguments, *steps[0].call.arguments, None)[0], site.at),
        )
    if not verbs and name_of(site) != "route" and (handlers := libraries.functions(last, site.at)):
        yield "", handlers


def by_django(libraries: Libraries, prefixes: Prefixes) -> Iterator[Declared]:
    for site in libraries.calls("path|repath|url"):
        if (
            "django" in libraries.imports_of(site.unit)
            and len(site.call.arguments) > 1
            and site.unit.slots(0, "urlpatterns")
        ):
            path, handlers = (
                libraries.text(site.call.arguments[0], site.at),
                libraries.functions(site.call.arguments[1], site.at),
            )
            for prefix in prefixes.at(None, site.at) if path is not None and handlers else ():
                yield from _by_view(libraries, normal(prefix, path or ""), site.at, handlers[0])


def _by_view(libraries: Libraries, path: str, at: At, view: Body) -> Iterator[Declared]:
    is_class = view.facts.kind == "class"
    methods = {verb: libraries.resolver.methods_named(Instance(view), verb) for verb in VERBS[:5] if is_class}
    found = [Declared(verb.upper(), path, at, [own[0].body]) for verb, own in methods.items() if own]
    yield from found or [Declared(ANY, path, at, [view])]


def by_file(libraries: Libraries) -> Iterator[Declared]:
    """Next.js."""
    tree = libraries.program.tree
    projects = {posixpath.dirname(file) for file in tree.named("package.json") if '"next"' in tree.text(file)}
    for unit in libraries.program.units if projects else ():
        project = unit.modules.project_of(unit)
        if project in projects and (found := _NEXT.fullmatch(unit.file[len(project) :])):
            path = normal(re.sub(r"/\([^/]*\)|/@[^/]*", "", found[1] or found[2]))
            for name in ["default"] if found[1] else map(str.upper, VERBS):
                yield from _exported(libraries, unit, name, path)


def _exported(libraries: Libraries, unit: Unit, name: str, path: str) -> Iterator[Declared]:
    libraries.resolver.trail.members.add(name)
    for slot in unit.slots(unit.facts.exports, name)[:1]:
        handlers = libraries.functions(slot.binding.value, At(unit, 0, END))
        yield Declared(ANY if name == "default" else name, path, slot.at, handlers)
