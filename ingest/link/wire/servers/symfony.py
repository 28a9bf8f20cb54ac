"""Symfony's routes in YAML, and those in the doc comments of its controllers."""

import posixpath
import re
from collections.abc import Iterator

from graph_model.ids import file_id
from graph_model.place import Place
from infra_parsers import documents
from ingest.link.wire.paths import ANY
from ingest.link.wire.servers.arguments import MAX_DEPTH, verb_of
from ingest.link.wire.servers.facts import Endpoint, Mount, Under, key_of
from ingest.link.wire.servers.reading import Reader
from ingest.resolve.units import Body, Unit

_COMMENTED = re.compile(r"""@(?:\w+\\)?(Route|Get|Post|Put|Patch|Delete)\(((?:"[^"]*"|[^")])*)\)""")
_PATH = re.compile(r"""^[\s*]*"([^"]*)"|\bpath\s*=\s*"([^"]*)\"""")
_METHODS = re.compile(r"""methods\s*=\s*(\{[^}]*\}|"\w+")|@Method\(([^)]*)\)""")


def find_symfony(reader: Reader, unit: Unit) -> Iterator[Endpoint | Mount]:
    if unit.facts.language != "php":
        return
    if any("Route" in written.names or "Annotations" in written.names for written in unit.facts.imports):
        yield from _commented(reader, unit)
    if unit.file.endswith(("/src/Kernel.php", "/app/AppKernel.php")):  # It stands for the application.
        tree, project = reader.program.tree, posixpath.dirname(posixpath.dirname(unit.file))
        files = [
            f"{project}/{name}"
            for name in ("config/routes.yaml", "config/routes.yml", "app/config/routing.yml")
        ]
        for file in (*files, *tree.inside(f"{project}/config/routes")):
            yield from _listed(reader, file, 0)


def _listed(reader: Reader, file: str, depth: int) -> Iterator[Endpoint | Mount]:
    tree = reader.program.tree
    if file not in tree or not file.endswith((".yaml", ".yml")) or depth > MAX_DEPTH // 2:
        return
    for document in documents.load(file, tree.text(file), reader.program.problems)[:1]:
        for name, route in documents.mapping(document).items():
            resource = documents.text(route, "resource") or documents.text(route, "resource", "path")
            if resource:
                target = tree.join(posixpath.dirname(file), resource.partition("*")[0]) or ""
                under = Under(file, str(documents.text(route, "prefix")))
                for child in [target] if target in tree else tree.under(target):
                    yield Mount(child, under)
                    yield from _listed(reader, child, depth + 1)
            elif path := documents.text(route, "path"):
                named = documents.text(route, "controller") or documents.text(
                    route, "defaults", "_controller"
                )
                cls, _, action = str(named).partition("::")
                written = documents.sequence(route, "methods") or documents.text(route, "methods").split("|")
                place = Place(file, documents.line_of(name))
                for method in list(filter(None, (verb_of(str(one)) for one in written))) or [ANY]:
                    yield Endpoint(
                        method,
                        Under(file, str(path)),
                        place,
                        file_id(file),
                        action=(cls, action or "__invoke"),
                    )


def _commented(reader: Reader, unit: Unit) -> Iterator[Endpoint]:
    lines = reader.program.tree.text(unit.file).split("\n")

    def routes(body: Body) -> Iterator[tuple[str, list[str]]]:
        definition = body.definition
        comment = "\n".join(lines[definition.start_line - 1 : definition.line]) if definition else ""
        for name, arguments in _COMMENTED.findall(comment):
            path = _PATH.search(arguments)
            methods = _METHODS.search(arguments) or _METHODS.search(comment if "@Method" in comment else "")
            words = re.findall(r"\w+", methods[0] if methods else name)
            yield (path[1] or path[2] or "") if path else "", list(filter(None, map(verb_of, words))) or [ANY]

    for body in (Body(unit, index) for index, scope in enumerate(unit.scopes) if scope.kind == "function"):
        for path, methods in routes(body):
            prefix = next(routes(Body(unit, body.facts.parent)), ("", []))[0]
            id = reader.source(body)
            yield from (
                Endpoint(one, Under(key_of(unit), prefix + path), body.header.place, id, (id,))
                for one in methods
            )
