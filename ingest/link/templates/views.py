"""Where code renders a template in Django, Flask, Rails, Laravel, Symfony, Spring and ASP.NET."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.tree import folders_above
from ingest.languages.templates.loader import find_template
from ingest.link.program import Program
from ingest.link.templates.context import blade_file
from ingest.resolve.units import END, At, Body, Site, Unit

BY_TYPE = "(type)"  # Spring names a value after its class, unless it is given a name.
_TEMPLATE_NAME = re.compile(r"[\w@./-]+\.(?:html?|txt|j2|jinja2?|twig)")
_PYTHON_RENDERERS = frozenset({
    "render", "render_template", "stream_template", "render_to_string", "render_to_response", "get_template",
    "TemplateResponse", "SimpleTemplateResponse", "inclusion_tag",
})  # fmt: skip
_DJANGO_VIEWS = {
    "ListView": "list", "DetailView": "detail", "CreateView": "form", "UpdateView": "form",
    "DeleteView": "confirm_delete",
}  # fmt: skip
_RAILS_CLASS = re.compile(r"(.*/app)/(?:controllers/(.+)_controller|mailers/(.+))\.rb")
_RAZOR_CALLS = re.compile(r"View|PartialView|(Render)?Partial(Async)?")


class Given(NamedTuple):
    """What a template gets under a name. With no name, the value is a map of such."""

    name: str
    value: Expr
    at: At


class Rendering(NamedTuple):
    at: At
    files: list[str]  # The candidates.
    given: list[Given] = []  # noqa: RUF012
    is_stated: bool = True  # Or else it follows from a convention, or from a text that may mean otherwise.


def python_views(program: Program, unit: Unit) -> Iterator[Rendering]:
    for number, call in enumerate(unit.facts.calls):
        renders = ex.last_name(call.callee) in _PYTHON_RENDERERS
        given = (*call.arguments, *[value for _, value in call.keywords]) if call.keywords else call.arguments
        for position, written in enumerate(given):
            name = written.value if isinstance(written, ex.Text) else None
            if name is None and renders and position < 2:
                name = program.flow.constant(written, At(unit, call.scope, call.line))
            if name and _TEMPLATE_NAME.fullmatch(name):
                site = Site(unit, number)
                files = find_template(program.tree, unit.file, name)
                yield Rendering(site.at, files, [*_python_context(site, position)], renders)
    for index, scope in enumerate(unit.scopes):
        if scope.kind == "class" and scope.bases:
            yield from _class_based_view(program, Body(unit, index))


def _python_context(site: Site, position: int) -> Iterator[Given]:
    call = site.call
    maps = [
        *call.arguments[position + 1 :],
        *(value for key, value in call.keywords if key in ("context", ex.SPREAD, "")),
    ]
    yield from (Given(key, value, site.at) for key, value in call.keywords)
    yield from (Given("", value, site.at) for value in maps)
    yield from _stored_by_key(site.unit, call.scope, maps) if maps else ()


def _stored_by_key(unit: Unit, scope: int, maps: Sequence[Expr] = ()) -> Iterator[Given]:
    """`context["order"] = order`, into one of some maps or else into any."""
    for store in unit.facts.stores:
        match store.target:
            case ex.Index(base, ex.Text(key)) if store.scope == scope and (base in maps or not maps):
                yield Given(key, store.value, At(unit, scope, store.line))


def _class_based_view(program: Program, cls: Body) -> Iterator[Rendering]:
    unit, at = cls.unit, At(cls.unit, cls.scope, cls.facts.line)
    options = {name: slots[-1].binding for name, slots in unit.tables.get(cls.scope, {}).items()}
    kind = next(filter(None, (_DJANGO_VIEWS.get(ex.last_name(base.type)) for base in cls.facts.bases)), "")
    given, model = [Given("view", ex.SELF, at)], options["model"].value if "model" in options else None
    noun = ex.last_name(model).lower() if model else ""
    if model:
        held = ex.Items((ex.Typed(model),))
        chosen = options["context_object_name"].value if "context_object_name" in options else None
        name = chosen.value if isinstance(chosen, ex.Text) else noun + "_list" * (kind == "list")
        given += [Given(n, held, at) for n in ("object_list", "page_obj")] + [
            Given("object", ex.Typed(model), at)
        ]
        given.append(Given(name, held if kind == "list" else ex.Typed(model), at))
    for method in (binding.value for name, binding in options.items() if name == "get_context_data"):
        given += _stored_by_key(unit, method.scope) if isinstance(method, ex.Defined) else ()
    named = [binding for name, binding in options.items() if "template" in name]
    for binding in named:
        if isinstance(binding.value, ex.Text) and _TEMPLATE_NAME.fullmatch(binding.value.value):
            files = find_template(program.tree, unit.file, binding.value.value)
            yield Rendering(At(unit, cls.scope, binding.line), files, given, binding.name == "template_name")
    if kind and noun and not named:
        app = posixpath.basename(posixpath.dirname(unit.file).removesuffix("/views"))
        yield Rendering(at, find_template(program.tree, unit.file, f"{app}/{noun}_{kind}.html"), given, False)


def php_views(program: Program, unit: Unit) -> Iterator[Rendering]:
    calls = unit.facts.calls
    for site in unit.sites():
        call, name = site.call, ex.last_name(site.call.callee)
        owner = ex.last_name(call.callee.base) if isinstance(call.callee, ex.Attr) else ""
        arguments = call.arguments[(owner, name) == ("Route", "view") :]
        if name == "Content":
            arguments = tuple(value for key, value in call.keywords if key in ("view", "markdown", "with"))
        if not arguments or not isinstance(written := arguments[0], ex.Text):
            continue
        is_blade = name in ("view", "markdown", "Content") or (owner, name) == ("View", "make")
        if not is_blade and not written.value.endswith(".twig"):
            continue
        given, link = [Given("", value, site.at) for value in arguments[1:2]], site.number
        for number in range(site.number + 1, len(calls)):  # Those of `->with(...)` come next.
            if calls[number].callee == ex.Attr(ex.Result(link), "with") and (
                added := calls[number].arguments
            ):
                given.append(
                    Given(added[0].value if isinstance(added[0], ex.Text) else "", added[-1], site.at)
                )
                link = number
        file = blade_file(written.value) if is_blade else written.value
        yield Rendering(site.at, find_template(program.tree, unit.file, file), given)


def rails_views(program: Program, unit: Unit) -> Iterator[Rendering]:
    placed = _RAILS_CLASS.fullmatch(unit.file)
    if "/app/" not in unit.file:
        return
    views = f"{placed[1] if placed else unit.file.rpartition('/app/')[0] + '/app'}/views"
    own = f"{views}/{placed[2] or placed[3]}" if placed else posixpath.dirname(unit.file)

    def files_named(path: str) -> list[str]:
        folder, name = posixpath.split(path)
        return [file for file in program.tree.inside(folder) if file.startswith(f"{folder}/{name}.")]

    for site in unit.sites():
        call, verb = site.call, ex.last_name(site.call.callee)
        if verb not in ("render", "render_to_string", "layout"):
            continue
        for key, value in (*(("", first) for first in call.arguments[:1]), *call.keywords):
            if isinstance(value, ex.Text) and key in ("", "partial", "template", "action", "layout"):
                folder, name = posixpath.split(value.value.lstrip("/").partition(".")[0])
                is_layout = placed and "layout" in (verb, key)
                name = "_" * (key == "partial" or (not placed and key != "template")) + name
                folders = [f"{views}/{folder}"] if folder else [own, f"{views}/application"]
                folders = [posixpath.join(views, "layouts", folder).rstrip("/")] if is_layout else folders
                for file in next(filter(None, (files_named(f"{place}/{name}") for place in folders)), []):
                    yield Rendering(site.at, [file])
    for index, scope in enumerate(unit.scopes if placed else ()):
        action = Body(unit, index)
        if scope.kind == "function" and action.name and not action.has("static"):
            for file in files_named(f"{own}/{action.name}"):
                yield Rendering(At(unit, index, scope.line), [file], is_stated=False)


def spring_views(program: Program, unit: Unit) -> Iterator[Rendering]:
    controllers = {
        index
        for index, scope in enumerate(unit.scopes)
        if "Controller" in _annotations(unit, scope.decorators)
    }
    for index, scope in enumerate(unit.scopes if controllers else ()):
        method = Body(unit, index)
        if (
            scope.parent not in controllers
            or not method.definition
            or "ResponseBody" in _annotations(unit, scope.decorators)
        ):
            continue
        sites = [site for site in unit.sites() if unit.acting_definition(site.call.scope) == scope.definition]
        names = [(result, At(unit, origin, END)) for origin, result in scope.results]
        given = [*_model_attributes(method, sites)]
        for site in sites:
            if ex.last_name(site.call.callee) in ("ModelAndView", "setViewName") and site.call.arguments:
                names.append((site.call.arguments[0], site.at))
        for written, at in names:
            if (name := program.flow.constant(written, at)) and re.fullmatch(r"[\w/.-]+( ::.*)?", name):
                files = find_template(
                    program.tree, unit.file, name.split()[0].removesuffix(".html") + ".html"
                )
                yield Rendering(At(unit, index, scope.line), files, given)


def _model_attributes(method: Body, sites: list[Site]) -> Iterator[Given]:
    inside = At(method.unit, method.scope, END)
    for parameter in method.facts.parameters:
        calls = (
            method.unit.facts.calls[mark.call] for mark in parameter.decorators if isinstance(mark, ex.Result)
        )
        stated = (
            a for call in calls if ex.last_name(call.callee) == "ModelAttribute" for a in call.arguments
        )
        yield Given(
            next((a.value for a in stated if isinstance(a, ex.Text)), BY_TYPE),
            ex.Name(parameter.name),
            inside,
        )
    for site in sites:
        name, arguments = ex.last_name(site.call.callee), site.call.arguments
        if name in ("addAttribute", "addObject", "put", "set", "ModelAndView") and arguments:
            key = arguments[-2] if len(arguments) > 1 else None
            yield Given(key.value if isinstance(key, ex.Text) else BY_TYPE, arguments[-1], site.at)


def _annotations(unit: Unit, decorators: list[Expr]) -> list[str]:
    return [
        ex.last_name(unit.facts.calls[mark.call].callee) for mark in decorators if isinstance(mark, ex.Result)
    ]


def razor_views(program: Program, unit: Unit) -> Iterator[Rendering]:
    for site in unit.sites():
        call = site.call
        if _RAZOR_CALLS.fullmatch(verb := ex.last_name(call.callee)) and call.form == "call":
            acting = unit.acting_definition(call.scope)
            first = call.arguments[0] if call.arguments else None
            *holders, action = (
                ["", *unit.facts.definitions[acting].qualified_name.split(".")] if acting >= 0 else ["", ""]
            )
            folder = holders[-1].removesuffix("Controller")
            if holders[-1].endswith("ViewComponent"):
                folder, action = f"Shared/Components/{holders[-1].removesuffix('ViewComponent')}", "Default"
            if isinstance(first, ex.Text):
                yield Rendering(site.at, find_razor_view(program, unit, first.value, folder))
            elif verb.endswith("View") and folder != holders[-1]:
                files = find_razor_view(program, unit, action.removesuffix("Async"), folder)
                yield Rendering(site.at, files, is_stated=False)


def find_razor_view(program: Program, unit: Unit, name: str, folder: str = "") -> list[str]:
    """Beside the file, in its controller's folder, or in a shared one; and then the same further up."""
    name, tree = name.removesuffix(".cshtml") + ".cshtml", program.tree
    places = [f"Views/{folder}"] * bool(folder) + [".", "Shared", "Views/Shared", "Pages/Shared"]
    paths = (
        tree.join(above, f"{place}/{name.lstrip('~/')}")
        for above in folders_above(unit.file)
        for place in places
    )
    return [file for file in paths if file and file in tree][:1]
