"""The code that still names a symbol which is gone or out of reach."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from graph_model.code import FIELD_KINDS
from graph_model.graph import Node
from graph_model.ids import file_id
from graph_model.occurrences import Occurrence
from graph_model.place import Place
from graph_model.unseen import Scope
from query.diff.answer import Break, Level, User, merged
from query.diff.comparison import Comparison
from query.diff.lost_symbol import LostSymbol, opens_more
from query.diff.protobuf import is_proto_field
from query.diff.version import is_exact, place_of, text, title

_USES = ("CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS", "IMPLEMENTS")
_LINES_OF_A_STATEMENT = 60
_SEPARATE_METHODS = ("java", "php", "rust")  # Where `a.b()` and `a.b` are different members.


def symbol_breaks(comparison: Comparison) -> Iterator[Break]:
    return merged(chain(_lost_symbols(comparison), _methods_lost_to_fields(comparison)))


def _methods_lost_to_fields(comparison: Comparison) -> Iterator[Break]:
    """A field with the name of a removed method takes over its id, and cannot be called."""
    for old, new in comparison.changed("Symbol"):
        is_replaced = text(old, "kind") == "method" and text(new, "kind") in FIELD_KINDS
        if not is_replaced or text(old, "language") not in _SEPARATE_METHODS:
            continue
        symbol = LostSymbol(comparison, old.id, [old])
        holder = comparison.after.nodes.get(symbol.parent)
        if holder is None or "record " in text(holder, "signature"):  # It is given accessors.
            continue
        is_sure = not (symbol.was_override or symbol.has_new_header)
        users = [
            comparison.user(place, is_sure and is_exact(edge))
            for edge in comparison.before.incoming(old.id, "CALLS")
            for place in comparison.kept_places(edge)
            if not any(
                one.id != new.id and text(one, "name") == symbol.name
                for one in comparison.new_targets(place, "CALLS")
            )
        ]
        if users:
            name, path = title(old), Place(symbol.file).path
            yield Break(old.id, "symbol", "removed", name, f"{name} was removed from {path}.", users)


def _lost_symbols(comparison: Comparison) -> Iterator[Break]:
    """A member that is lost with its class is part of the class's break."""
    ids = {edge.target for edge in comparison.lost(*_USES)} | {one.id for one in comparison.removed("Symbol")}
    overloads: dict[str, list[Node]] = {}
    for id in sorted(ids, key=lambda id: (len(id), id)):  # A class comes before its members.
        if not is_proto_field(node := comparison.before.nodes[id]):  # It has a check of its own.
            overloads.setdefault(re.sub(r"~\d+$", "", id), []).append(node)
    broken: dict[LostSymbol, list[User]] = {}
    of_classes: dict[str, tuple[list[User], bool]] = {}
    for id, nodes in overloads.items():
        symbol = LostSymbol(comparison, id, nodes)
        finder = _UserFinder(comparison, symbol)
        users, is_class_gone = of_classes.get(symbol.parent, ([], False))
        if users and (is_class_gone or not symbol.is_gone):
            users += finder.former_users()
        elif not symbol.is_unread and not symbol.is_only_recased:
            users = broken[symbol] = [*finder.former_users(), *finder.other_users()]
        of_classes[id] = users, symbol.is_gone
    for symbol, users in broken.items():
        if users:
            name, (how, told) = title(symbol.node), symbol.fate()
            yield Break(
                symbol.id, "field" if symbol.is_field else "symbol", how, name, f"{name} {told}.", users
            )


class _UserFinder:
    def __init__(self, comparison: Comparison, symbol: LostSymbol) -> None:
        self._comparison = comparison
        self._edits = comparison.edits
        self._symbol = symbol

    def former_users(self) -> Iterator[User]:
        """The lines that led to it, and the others in their files that now name it in vain."""
        symbol = self._symbol
        for file, lines in self._former_lines.items():
            occurrences = self._comparison.lookups.occurrences(file, symbol.name)
            if symbol.is_gone or self._has_lost_its_way(file, occurrences):
                yield from self._judged(file, occurrences)
            # A keyword argument, a key of a literal and the like are uses that only their edges tell of.
            for line in sorted(lines.keys() - {one.line for one in occurrences}) if symbol.is_gone else ():
                place = Place(file, line)
                if symbol.is_named_at(place) and not self._edits.is_new(place):
                    yield self._comparison.user(place, lines[line] and not symbol.has_moved)
        if symbol.is_gone and not symbol.was_override:
            yield from self._orphaned_overrides()

    def _has_lost_its_way(self, file: str, occurrences: list[Occurrence]) -> bool:
        """Whether an unedited line led to it and does not. Else the change only removed a use."""
        places = ((one, Place(file, one.line)) for one in occurrences if one.line in self._former_lines[file])
        return any(not self._edits.is_new(at) and self._level_of_former_line(one, at) for one, at in places)

    def other_users(self) -> Iterator[User]:
        """Imports, new code, and uses that kg could not resolve before the change either."""
        symbol, lookups = self._symbol, self._comparison.lookups
        if symbol.is_gone and not symbol.is_local:
            files = {*filter(None, map(self._edits.successor, symbol.importers)), *self._edits.present}
            files.update(lookups.files_naming(symbol.name) if symbol.is_unique or symbol.quoted else ())
            for file in sorted(files - self._former_lines.keys()):
                yield from self._judged(file, lookups.occurrences(file, symbol.name))
            yield from self._mentions()
            yield from self._quotations(symbol.quoted, files) if symbol.quoted else ()

    def _judged(self, file: str, occurrences: list[Occurrence]) -> Iterator[User]:
        for occurrence in occurrences:
            place = Place(file, occurrence.line)
            was_exact = self._former_lines.get(file, {}).get(place.line)
            if was_exact is None:
                level = self._level_of_other_line(occurrence, place)
            else:
                level = self._level_of_former_line(occurrence, place)
            if level:
                named = self._edits.nearest_with(self._symbol.written, place, *[_LINES_OF_A_STATEMENT] * 2)
                yield self._comparison.user(named or place, level == "error" and was_exact is not False)

    def _level_of_former_line(self, occurrence: Occurrence, place: Place) -> Level | None:
        symbol, imported_at = self._symbol, occurrence.imported_at
        if occurrence.resolution == "unknown":
            is_as_it_was = not self._edits.is_new(place) and not symbol.has_moved
            return "warning" if symbol.is_gone and (is_as_it_was or symbol.is_unique) else None
        if occurrence.resolution == "outside" and imported_at and self._is_lost_import(imported_at):
            # Its module is gone, and so passes for a library.
            return "warning" if symbol.may_be_generated else "error"
        if occurrence.resolution == "outside" and not (imported_at or occurrence.is_member):
            # Any name that is not declared passes for one of a library whose names are all imported.
            return "warning" if symbol.is_gone and not self._edits.is_new(place) else None
        return self._level(occurrence, place)

    def _is_lost_import(self, place: Place) -> bool:
        """Whether an import that leads outside is unedited, and was not a library's before."""
        comparison, file = self._comparison, self._edits.predecessor(place.file)
        imports = comparison.before.outgoing(file_id(file), "IMPORTS") if file else ()
        of_libraries = (edge for edge in imports if comparison.before.nodes[edge.target].label == "Package")
        return not self._edits.is_new(place) and all(
            place not in comparison.kept_places(edge) for edge in of_libraries
        )

    def _level_of_other_line(self, occurrence: Occurrence, place: Place) -> Level | None:
        """First it must be this symbol that the line means."""
        symbol, imported_at = self._symbol, occurrence.imported_at
        # A library's object may hold one of the workspace's, as Flask's `g` does.
        is_held_outside = occurrence.resolution == "outside" and occurrence.is_member and symbol.is_untyped
        if occurrence.resolution == "unknown" or (is_held_outside and not self._edits.is_new(place)):
            is_near = not is_held_outside and self._edits.predecessor(place.file) in symbol.importers
            is_likely = is_near and symbol.is_member and symbol.has_no_namesake and not symbol.is_field
            is_named = symbol.is_unique and (symbol.is_member or not is_held_outside)
            return "warning" if symbol.is_gone and (is_likely or is_named) else None
        if occurrence.is_member and not symbol.is_gone:
            return None
        if not symbol.holders.isdisjoint(occurrence.holders):
            return self._level(occurrence, place)
        if symbol.is_member and occurrence.resolution in ("global", "missing"):
            # A mixin's method, or a block such as those of RSpec, may run with any receiver.
            return "warning" if symbol.is_gone and symbol.is_untyped and symbol.is_unique else None
        if occurrence.is_member or symbol.is_member or (imported_at and imported_at.file != place.file):
            return None
        if self._former_lines.get(place.file):
            return self._level(occurrence, place)
        level = self._level(occurrence, place) if symbol.is_unique and not imported_at else None
        return "warning" if level and occurrence.resolution == "global" else level

    def _level(self, occurrence: Occurrence, place: Place) -> Level | None:
        symbol, resolution = self._symbol, occurrence.resolution
        may_be_inherited = resolution == "inheritable" or (resolution == "global" and symbol.is_member)
        if resolution in ("found", "outside") or (may_be_inherited and symbol.was_override):
            return None
        if resolution == "inheritable" and not (symbol.is_gone and symbol.was_own):
            return "warning" if symbol.is_gone else None
        is_doubtful = (
            symbol.may_be_generated
            or symbol.is_redeclared
            or symbol.is_probed_in(place.file)
            or (resolution == "global" and opens_more(self._comparison, place.file))
        )
        return "warning" if is_doubtful else "error"

    @cached_property
    def _former_lines(self) -> dict[str, dict[int, bool]]:
        """For each file, the lines in place of those that led to it, with whether that was exact.

        Those that lead to a namesake now are left out.
        """
        comparison, lines = self._comparison, dict[str, dict[int, bool]]()
        edges = (
            edge for node in self._symbol.overloads for edge in comparison.before.incoming(node.id, *_USES)
        )
        for edge in (
            e for e in edges if (e.source, e.type, e.target, "") not in comparison.after.graph.edges
        ):
            for old in comparison.before.places(edge):
                kept, file = self._edits.kept(old), self._edits.successor(old.file)
                own = lines.setdefault(file, {}) if file else {}
                for place in [kept] if kept else self._edits.rewritten(old):
                    if all(
                        text(one, "name") != self._symbol.name
                        for one in comparison.new_targets(place, *_USES)
                    ):
                        own[place.line] = is_exact(edge) or own.get(place.line, False)
        return lines

    def _orphaned_overrides(self) -> Iterator[User]:
        """A method that is marked as an override must have something to override."""
        before, after = self._comparison.before, self._comparison.after
        for edge in before.incoming(self._symbol.node.id, "OVERRIDES"):
            override = after.nodes.get(edge.source)
            if override and not after.outgoing(override.id, "OVERRIDES"):
                place = place_of(override)
                definitions = after.facts[place.file].definitions
                if any(one.line == place.line and "override" in one.traits for one in definitions):
                    yield self._comparison.user(place, is_exact(edge) and not self._symbol.may_be_generated)

    def _quotations(self, quoted: re.Pattern[str], files: set[str]) -> Iterator[User]:
        for file in sorted(files & self._comparison.after.facts.keys()):
            for number, line in enumerate(self._edits.new_lines(file), 1):
                if quoted.search(line) and not self._edits.is_new(place := Place(file, number)):
                    yield self._comparison.user(place, is_sure=False)

    def _mentions(self) -> Iterator[User]:
        """In templates, configuration and texts."""
        symbol = self._symbol
        scope = Scope(names=(symbol.name,) if symbol.is_unique else (), symbols=(symbol.node.id,))
        for item in self._comparison.before.unseen.touching(scope):
            kept = self._edits.kept(Place(f"{item.repo}/{item.path}", item.line or 0))
            if item.names and kept and symbol.is_named_at(kept) and not symbol.has_moved:
                yield self._comparison.user(kept, is_sure=False)
