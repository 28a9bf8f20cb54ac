"""IMPORTS: from a file to the files and packages that it names."""

from collections.abc import Iterable, Iterator

from graph_model.code import Import
from graph_model.graph import Graph
from graph_model.ids import package_id
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.resolve.modules import Outside, Package
from ingest.resolve.units import Unit
from ingest.resolve.values import Member, Space


def link_imports(program: Program, unit: Unit) -> Iterator[Package]:
    graph = program.graph
    unresolved = []
    for written in unit.facts.imports:
        module = unit.modules.resolve(unit, written.spec)
        if module is None:
            unresolved.append(f"{written.spec}:{written.line}")
        elif not isinstance(module, Outside):
            for target in _files(program, unit, Space(module, unit.modules), written):
                if target is not unit:
                    graph.add_use(unit.id, "IMPORTS", target.id, "exact", [written.line])
        elif package := module.package:
            id = package_id(package.ecosystem, package.name)
            graph.add_edge(unit.id, "IMPORTS", id, line=written.line, version=package.version or None)
            graph.add_use(unit.id, "IMPORTS", id, "exact", [written.line])
            yield package
    properties = graph.nodes[unit.id].properties
    properties["imports"] = len(unit.facts.imports)
    if unresolved:
        properties["unresolved_imports"] = unresolved


PACKAGES = Finder("imports", Package, link_imports)


def add_packages(graph: Graph, imported: Iterable[Package]) -> None:
    versions: dict[tuple[str, str], set[str]] = {}
    for package in set(imported):
        versions.setdefault((package.ecosystem, package.name), set()).add(package.version)
    for (ecosystem, name), asked in sorted(versions.items()):
        id = package_id(ecosystem, name)
        graph.add_node("Package", id, id, name, ecosystem=ecosystem, versions=sorted(asked - {""}) or None)


def _files(program: Program, unit: Unit, space: Space, written: Import) -> Iterator[Unit]:
    resolver = program.resolver
    if unit.modules.imports_whole_space:
        yield from _files_of(program, unit, space)
    for name in written.names:
        for meaning in resolver.in_space(space, name, unit):
            if isinstance(meaning, Member):
                yield meaning.slot.unit
            if unit.modules.imports_whole_space:
                for value in resolver.values_of([meaning]):
                    if isinstance(value, Space):
                        yield from _files_of(program, unit, value)


def _files_of(program: Program, unit: Unit, space: Space) -> Iterator[Unit]:
    """A package's own tests are not part of what its importers get."""
    bodies = program.resolver.bodies_of(space)
    shipped = [body.unit for body in bodies if body.unit.role != "test"]
    yield from shipped or (body.unit for body in bodies)
