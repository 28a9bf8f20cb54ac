"""Finding headers without a build's include paths, and what each file then sees."""

import posixpath
from collections.abc import Sequence
from functools import cache

from graph_model.expressions import Attr, Defined
from graph_model.place import Problem
from graph_model.tree import Tree
from ingest.resolve.modules import GlobalSystem, Outside, Package
from ingest.resolve.units import Slot, Unit

_LINKED_KINDS = ("function", "method", "variable")
_SYSTEM_FOLDERS = ("sys", "netinet", "arpa", "net", "linux", "bits", "asm", "mach")


class Headers(GlobalSystem):
    keeps_units = True

    def __init__(self, tree: Tree, units: Sequence[Unit], problems: list[Problem]) -> None:
        super().__init__(tree, units, problems)
        self._units = {unit.file: unit for unit in units}
        self._by_name: dict[str, list[str]] = {}
        for unit in units:
            self._by_name.setdefault(posixpath.basename(unit.file), []).append(unit.file)
        self._included = cache(self._find_included)
        self._located = cache(self._locate)

    def resolve(self, unit: Unit, spec: str) -> str | Outside | None:
        return self._located(posixpath.dirname(unit.file), spec)

    def _locate(self, folder: str, spec: str) -> str | Outside | None:
        path = spec.strip('<>"')
        if spec.startswith('"') and (beside := self.tree.join(folder, path)) in self._units:
            return beside
        matching = [
            file for file in self._by_name.get(posixpath.basename(path), ()) if file.endswith("/" + path)
        ]
        if spec.startswith("<") and "/" not in path:
            matching = [file for file in matching if file.endswith(f"/include/{path}")]
        if matching:
            return max(matching, key=lambda file: _nearness(folder, file))
        library, slash, _ = path.partition("/")
        is_library = slash and library.isidentifier() and library not in _SYSTEM_FOLDERS
        return Outside(path, Package("c", library) if is_library else None)

    def _find_included(self, unit: Unit) -> set[str]:
        found, waiting = {unit.file}, [unit]
        while waiting:
            current = waiting.pop()
            for written in current.facts.imports:
                if isinstance(file := self.resolve(current, written.spec), str) and file not in found:
                    found.add(file)
                    waiting.append(self._units[file])
        return found

    def view_of(self, unit: Unit) -> set[str]:
        return self._included(unit)

    def choose(self, unit: Unit, slots: list[Slot]) -> list[Slot]:
        """What a file has or includes comes first. Only functions and variables are linked from others."""
        included = self._included(unit)
        seen = [slot for slot in slots if slot.unit.file in included]
        linked = [
            slot
            for slot in slots
            if slot.unit.file not in included and _is_linked(slot) and self.can_see(unit, slot.unit)
        ]
        if not seen and unit.slots(
            0, f"class {slots[0].binding.name}"
        ):  # It is declared, and defined elsewhere.
            linked = [slot for slot in slots if self.can_see(unit, slot.unit)]
        if not linked or (seen and (unit.language == "c" or not all(map(_is_linked, seen)))):
            return seen
        nearness = [_nearness(unit.file, slot.unit.file) for slot in linked]
        return seen + [slot for slot, near in zip(linked, nearness, strict=True) if near == max(nearness)]

    def is_shared(self, slot: Slot) -> bool:
        value = slot.binding.value
        is_enumerator = isinstance(value, Attr) and isinstance(value.base, Defined)
        return is_enumerator or super().is_shared(slot)

    def can_see(self, unit: Unit, other: Unit) -> bool:
        return other.role not in ("test", "example") or unit.role == other.role

    def library_files(self) -> set[str]:
        """Where there is a folder named include, any function that is not static may be called."""
        projects = {unit.file.partition("/include/")[0] for unit in self.units if "/include/" in unit.file}
        return {unit.file for unit in self.units if any(unit.file.startswith(f"{p}/") for p in projects)}


def _is_linked(slot: Slot) -> bool:
    definition = slot.definition
    return definition is not None and "public" in definition.traits and definition.kind in _LINKED_KINDS


def _nearness(one: str, other: str) -> int:
    return len(posixpath.commonpath([one, other]))
