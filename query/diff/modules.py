"""Imports that lead nowhere now: of a file that is gone, or of a name that a module no longer passes on."""

from collections.abc import Iterator

from graph_model.code import FileFacts
from graph_model.ids import file_id
from graph_model.place import Place
from query.diff.answer import Break, User
from query.diff.comparison import Comparison
from query.diff.edits import word
from query.diff.version import is_exact, place_of, text, texts

_LINES_OF_AN_IMPORT = 60


def import_breaks(comparison: Comparison) -> Iterator[Break]:
    skipped = comparison.after.unread
    for file in comparison.edits.removed:
        if (
            file in comparison.before.facts
            and file not in skipped
            and (users := [*_importers(comparison, file)])
        ):
            path, successor = Place(file).path, comparison.edits.moved.get(file)
            if successor:
                yield Break(
                    file_id(file),
                    "file",
                    "moved",
                    path,
                    f"{path} was moved to {Place(successor).path}.",
                    users,
                )
            else:
                yield Break(file_id(file), "file", "removed", path, f"{path} was removed.", users)
    for file in comparison.edits.changed:
        if file in comparison.before.facts and file in comparison.after.facts and file not in skipped:
            yield from _withdrawn_names(comparison, file)
            yield from _dropped_imports(comparison, file)


def _importers(comparison: Comparison, file: str) -> Iterator[User]:
    before, after = comparison.before, comparison.after
    is_built = text(before.nodes[file_id(file)], "role") in ("generated", "vendored")
    for edge in before.incoming(file_id(file), "IMPORTS"):
        for place in comparison.kept_places(edge):
            imports = after.facts[place.file].imports if place.file in after.facts else ()
            written = [one for one in imports if one.line == place.line]
            if not written or not _leads_nowhere(comparison, place):
                continue
            is_unresolved = any(
                entry.endswith(f":{place.line}")
                for entry in texts(after.nodes[file_id(place.file)], "unresolved_imports")
            )
            # Otherwise the import passes for a library's, which it is if a manifest has gained that library.
            packages = [node for node in comparison.new_targets(place, "IMPORTS") if node.label == "Package"]
            if is_unresolved or not any(texts(package, "versions") for package in packages):
                yield comparison.user(place, is_exact(edge) and not is_built)


def _leads_nowhere(comparison: Comparison, place: Place) -> bool:
    """An import of a package leads to each of its files, and one of a name to the file that declares it."""
    after = comparison.after
    edges = after.outgoing(file_id(place.file), "IMPORTS")
    targets = (after.nodes[edge.target] for edge in edges if place in after.places(edge))
    if any(target.label == "File" for target in targets):
        return False
    names = [name for one in after.facts[place.file].imports if one.line == place.line for name in one.names]
    occurrences = (one for name in names for one in comparison.lookups.occurrences(place.file, name))
    return all(occurrence.resolution != "found" for occurrence in occurrences)


def _withdrawn_names(comparison: Comparison, file: str) -> Iterator[Break]:
    """Those that are no symbols, such as a default export or a name that the module only imported."""
    before, edits, id = comparison.before, comparison.edits, file_id(file)
    declared = {definition.name for definition in before.facts[file].definitions}
    importers = {
        edits.successor(place_of(before.nodes[e.source]).file) for e in before.incoming(id, "IMPORTS")
    }
    for name in sorted(_exported(before.facts[file]) - _exported(comparison.after.facts[file]) - declared):
        places = (
            Place(importer, occurrence.line)
            for importer in sorted(filter(None, importers))
            for occurrence in comparison.lookups.occurrences(importer, name)
            if occurrence.resolution == "missing" and id in occurrence.holders
        )
        named = (
            edits.nearest_with(word(name), one, _LINES_OF_AN_IMPORT, 0) or _import_at(comparison, one)
            for one in places
        )
        if users := list(map(comparison.user, named)):
            message = f"{Place(file).path} no longer exports {name}."
            yield Break(f"{id}:{name}", "symbol", "removed", name, message, users)


def _dropped_imports(comparison: Comparison, file: str) -> Iterator[Break]:
    """Of names that the file still uses. A wildcard import may supply any."""
    before, after = comparison.before.facts[file], comparison.after.facts[file]
    if any(scope.opens for scope in after.scopes):
        return
    lines = {one.line for one in before.imports}
    imported = {binding.name for binding in before.bindings if binding.line in lines}
    for name in sorted(imported - {binding.name for binding in after.bindings}):
        occurrences = comparison.lookups.occurrences(file, name)
        places = {
            Place(file, one.line) for one in occurrences if one.resolution == "missing" and not one.is_member
        }
        if places:
            message = f"{Place(file).path} no longer imports {name}."
            users = list(map(comparison.user, sorted(places)))
            yield Break(f"{file_id(file)}:{name}", "symbol", "removed", name, message, users)


def _import_at(comparison: Comparison, place: Place) -> Place:
    """The first line of the import that ends there."""
    lines = (one.line for one in comparison.after.facts[place.file].imports if one.line <= place.line)
    return Place(place.file, max(lines, default=place.line))


def _exported(facts: FileFacts) -> set[str]:
    return {binding.name for binding in facts.bindings if binding.scope == facts.exports}
