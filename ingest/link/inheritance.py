"""EXTENDS, IMPLEMENTS and OVERRIDES."""

from collections.abc import Iterator
from typing import NamedTuple

from graph_model.graph import Confidence
from graph_model.place import split_key
from ingest.link.program import Program
from ingest.resolve.overloads import same_parameters
from ingest.resolve.units import At, Body, Unit
from ingest.resolve.values import Function, Instance


class _Relation(NamedTuple):
    source: Body
    type: str
    target: Body
    confidence: Confidence
    at: At


def give_interfaces(program: Program, unit: Unit) -> None:
    """A class that has all the methods of one has the method that it is listed under."""
    for cls in program.resolver.classes_in(unit) if unit.semantics.structural_interfaces else ():
        if cls.has("interface") and (wanted := _method_set(program, cls)):
            program.resolver.index.interfaces.give(
                max(wanted, key=lambda name: (len(name), name)), unit, cls.scope
            )


def give_overrides(program: Program, unit: Unit) -> None:
    for relation in _relations(program, unit):
        if relation.type == "OVERRIDES":
            program.resolver.index.overridden.give(relation.source.key, unit, -1, relation.target.key)


def link_inheritance(program: Program, unit: Unit) -> None:
    for source, type, target, confidence, at in _relations(program, unit):
        ids = program.id_of(source), program.id_of(target)
        if ids[0] and ids[1] and ids[0] != ids[1]:
            program.graph.add_use(ids[0], type, ids[1], confidence, [at.place.line])
        if type in ("EXTENDS", "IMPLEMENTS") and confidence == "exact":
            program.add_use(at, target.unit)


def _relations(program: Program, unit: Unit) -> list[_Relation]:
    return program.resolver.memory.recall(("relations", unit), lambda: list(_written_in(program, unit)), [])


def _written_in(program: Program, unit: Unit) -> Iterator[_Relation]:
    resolver = program.resolver
    for index, scope in enumerate(unit.scopes):
        if scope.kind not in ("class", "extension"):
            continue
        part = Body(unit, index)
        if (cls := resolver.whole(part)).facts.kind != "class":
            continue
        for base, at in resolver.bases_of_part(cls, part):
            if isinstance(base, Instance):
                implements = base.body.has("interface") and not cls.has("interface")
                yield _Relation(cls, "IMPLEMENTS" if implements else "EXTENDS", base.body, "exact", at)
        methods = unit.methods(index)
        yield from _overrides(program, cls, methods)
        if part != cls:  # A method that is written outside its class belongs to it all the same.
            yield from (_Relation(cls, "CONTAINS", method, "exact", method.header) for method in methods)
        elif unit.semantics.structural_interfaces and not cls.has("interface"):
            yield from _structural(program, cls)


def _overrides(program: Program, cls: Body, methods: list[Body]) -> Iterator[_Relation]:
    resolver, semantics = program.resolver, cls.unit.semantics
    ancestors = [ancestor for ancestor in resolver.ancestors(cls)[1:] if isinstance(ancestor, Instance)]
    if not semantics.virtual_methods:
        ancestors = [ancestor for ancestor in ancestors if ancestor.body.has("interface")]
    for method in methods if ancestors else ():
        if method.has("constructor") or (method.has("static") and not semantics.explicit_receiver):
            continue
        replaced: list[Body] = []
        for ancestor in ancestors:
            if not any(resolver.inherits(nearer, ancestor.body) for nearer in replaced):
                for inherited in _matching(program, method, ancestor):
                    yield _Relation(method, "OVERRIDES", inherited, "exact", method.header)
                    replaced.append(ancestor.body)


def _matching(program: Program, method: Body, ancestor: Instance) -> Iterator[Body]:
    resolver = program.resolver
    if not resolver.own_slots(ancestor.body, method.name):
        return
    bound = resolver.type_arguments(ancestor)
    named = [
        function.body
        for function in resolver.methods_named(ancestor, method.name)
        if resolver.whole(Body(function.body.unit, function.body.facts.parent)) == ancestor.body
    ]
    if not method.unit.semantics.overloads:
        yield from named
        return
    same = [body for body in named if same_parameters(resolver, Function(method), Function(body, bound))]
    count = len(method.facts.parameters)
    as_long = [body for body in named if len(body.facts.parameters) == count]
    yield from same or (as_long if method.has("override") and len(as_long) == 1 else ())


def _structural(program: Program, cls: Body) -> Iterator[_Relation]:
    own, roots = _method_set(program, cls), program.resolver.roots_around(cls.unit)
    rows = (row for name in own for row in program.resolver.index.interfaces.get(name))
    for row in (row for row in rows if split_key(row.unit.file)[0] in roots):
        wanted = _method_set(program, row.body)
        if cls.unit.modules is row.unit.modules and all(
            name in own and _fits(program, own[name], method) for name, method in wanted.items()
        ):
            yield _Relation(cls, "IMPLEMENTS", row.body, "inferred", cls.header)
            for name, method in wanted.items():
                yield _Relation(own[name], "OVERRIDES", method, "inferred", own[name].header)


def _method_set(program: Program, cls: Body) -> dict[str, Body]:
    ancestors = (found for found in program.resolver.ancestors(cls)[::-1] if isinstance(found, Instance))
    return {method.name: method for found in ancestors for method in program.resolver.methods(found.body)}


def _fits(program: Program, method: Body, wanted: Body) -> bool:
    returns_alike = (method.facts.returns is None) == (wanted.facts.returns is None)
    return returns_alike and same_parameters(program.resolver, Function(method), Function(wanted))
