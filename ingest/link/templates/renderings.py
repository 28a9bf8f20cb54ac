"""The edges that follow from each place where a template is rendered."""

import posixpath
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.graph import Confidence
from graph_model.ids import file_id, symbol_id
from ingest.languages.templates.loader import find_template
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.templates import views
from ingest.link.templates.context import Context, TemplateEdge, members_used
from ingest.link.templates.views import BY_TYPE, Given, Rendering
from ingest.resolve.units import At, Unit
from ingest.resolve.values import Instance, Values, union

_VIEWS = {
    "python": views.python_views, "php": views.php_views, "ruby": views.rails_views,
    "java": views.spring_views, "kotlin": views.spring_views, "csharp": views.razor_views,
}  # fmt: skip


def _find_renderings(program: Program, unit: Unit) -> Iterator[TemplateEdge]:
    find = _VIEWS.get(unit.facts.language)
    edges: list[TemplateEdge] = []
    for at, files, given, is_stated in (*(find(program, unit) if find else ()), *_included(program, unit)):
        confidence: Confidence = "ambiguous" if len(files) > 1 else "exact" if is_stated else "inferred"
        for file in files:
            template = symbol_id(file, posixpath.basename(file))
            edges.append(TemplateEdge(program.actor(at), "CALLS", template, confidence, at.line))
            if file != unit.file:
                edges.append(TemplateEdge(file_id(unit.file), "IMPORTS", file_id(file), confidence, at.line))
            if given and len(files) == 1 and unit.role != "test":
                edges += members_used(program, unit, file, _context(program, given))
    yield from dict.fromkeys(edges)


RENDERINGS = Finder("rendered templates", TemplateEdge, _find_renderings)


def _included(program: Program, unit: Unit) -> Iterator[Rendering]:
    for lookup in unit.facts.lookups:
        if lookup.registry == "template":
            if unit.facts.language == "csharp":
                files = views.find_razor_view(program, unit, lookup.name)
            else:
                files = find_template(program.tree, unit.file, lookup.name)
            yield Rendering(At(unit, lookup.scope, lookup.line), files)


def _context(program: Program, given: list[Given]) -> Context:
    return lambda name: union(_held(program, entry, name) for entry in given)


def _held(program: Program, given: Given, name: str) -> Values:
    resolver, (key, value, at) = program.resolver, given
    if key == BY_TYPE:
        instances = (held for held in resolver.evaluate(value, at) if isinstance(held, Instance))
        return tuple(held for held in instances if held.body.name[:1].lower() + held.body.name[1:] == name)
    if key:
        return resolver.evaluate(value, at) if key == name else ()
    if isinstance(value, ex.Result):
        call = at.unit.facts.calls[value.call]
        if call.callee == ex.Name("compact"):
            return resolver.evaluate(ex.Name(f"${name}"), at) if ex.Text(name) in call.arguments else ()
        if call.callee == ex.Name("dict"):
            return resolver.evaluate(dict(call.keywords).get(name, ex.OPAQUE), at)
    return resolver.evaluate(ex.Index(value, ex.Text(name)), at)
