"""EXTENDS, IMPLEMENTS and OVERRIDES."""

from collections.abc import Iterator

from graph_model.graph import Confidence
from ingest.link.program import Program
from ingest.resolve.overloads import same_parameters
from ingest.resolve.values import Body, Function, Instance


def link_inheritance(program: Program) -> None:
    resolver = program.resolver
    for cls in program.classes:
        for base, at in resolver.bases(cls):
            if isinstance(base, Instance):
                implements = base.body.has("interface") and not cls.has("interface")
                _add(program, cls, "IMPLEMENTS" if implements else "EXTENDS", base.body, "exact", at.line)
                program.add_use(at, base.body.unit)
        _link_overrides(program, cls)
        _link_parts(program, cls)
    _link_structural(program)


def _add(program: Program, source: Body, type: str, target: Body, confidence: Confidence, line: int) -> None:
    ids = program.id_of(source), program.id_of(target)
    if ids[0] and ids[1] and ids[0] != ids[1]:
        program.graph.add_edge(ids[0], type, ids[1], confidence, line=line)
    if type == "OVERRIDES" and target not in (
        known := program.resolver.index.overridden.setdefault(source, [])
    ):
        known.append(target)


def _link_parts(program: Program, cls: Body) -> None:
    """A method that is written outside its class belongs to it all the same."""
    for method in program.resolver.methods(cls) if len(program.resolver.parts(cls)) > 1 else ():
        if method.unit is not cls.unit or method.facts.parent != cls.scope:
            _add(program, cls, "CONTAINS", method, "exact", method.facts.line)


def _link_overrides(program: Program, cls: Body) -> None:
    resolver = program.resolver
    ancestors = [found for found in resolver.ancestors(cls)[1:] if isinstance(found, Instance)]
    if not cls.unit.semantics.virtual_methods:
        ancestors = [found for found in ancestors if found.body.has("interface")]
    for method in _instance_methods(program, cls) if ancestors else ():
        replaced: list[Body] = []
        for ancestor in ancestors:
            if not any(resolver.inherits(nearer, ancestor.body) for nearer in replaced):
                for inherited in _matching(program, method, ancestor):
                    _add(program, method, "OVERRIDES", inherited, "exact", method.facts.line)
                    replaced.append(ancestor.body)


def _instance_methods(program: Program, cls: Body) -> list[Body]:
    methods = program.resolver.methods(cls)
    inherits_static = cls.unit.semantics.explicit_receiver
    return [m for m in methods if not m.has("constructor") and (inherits_static or not m.has("static"))]


def _matching(program: Program, method: Body, ancestor: Instance) -> Iterator[Body]:
    resolver = program.resolver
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


def _link_structural(program: Program) -> None:
    classes = [cls for cls in program.classes if cls.unit.semantics.structural_interfaces]
    method_sets = {cls: _method_set(program, cls) for cls in classes}
    having: dict[str, list[Body]] = {}
    for cls in classes:
        for name in () if cls.has("interface") else method_sets[cls]:
            having.setdefault(name, []).append(cls)
    for interface in classes:
        wanted = method_sets[interface]
        if not interface.has("interface") or not wanted:
            continue
        for cls in min((having.get(name, []) for name in wanted), key=len):
            own = method_sets[cls]
            if cls.unit.modules is interface.unit.modules and all(
                name in own and _fits(program, own[name], method) for name, method in wanted.items()
            ):
                _add(program, cls, "IMPLEMENTS", interface, "inferred", cls.facts.line)
                for name, method in wanted.items():
                    _add(program, own[name], "OVERRIDES", method, "inferred", own[name].facts.line)


def _method_set(program: Program, cls: Body) -> dict[str, Body]:
    ancestors = (found for found in program.resolver.ancestors(cls)[::-1] if isinstance(found, Instance))
    return {method.name: method for found in ancestors for method in program.resolver.methods(found.body)}


def _fits(program: Program, method: Body, wanted: Body) -> bool:
    returns_alike = (method.facts.returns is None) == (wanted.facts.returns is None)
    return returns_alike and same_parameters(program.resolver, Function(method), Function(wanted))
