"""The digest behind each key of a file. Two versions are compared by them, to learn what an edit changed.

A digest has no line numbers, and has names in place of positions. It covers every other field of the facts,
but for documentation.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import cached_property
from typing import Any
from zlib import crc32

import msgspec

from graph_model import expressions as ex
from graph_model.code import Definition
from ingest.resolve.modules import ALL_NAMES, shared_key
from ingest.resolve.reads import Key
from ingest.resolve.units import CONSTRUCTORS, LAYOUT, METHODS, PLACEMENT, RESULTS, Slot, Unit

_LEFT_OUT = frozenset({"line", "start_line", "end_line", "doc", "guard", "results"})
_SCOPE_FIELDS = frozenset({"scope", "origin", "parent"})


def differing_keys(old: "Interface | None", new: "Interface | None") -> set[Key]:
    before, after = (interface.digests if interface else {} for interface in (old, new))
    changed = {key for key in before.keys() | after.keys() if before.get(key) != after.get(key)}
    return changed | {interface.unit.whole for interface in (old, new) if interface}


class Interface:
    """Digests are Python's hashes, so only those of one process can be compared."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._facts = unit.unnoted
        self._names = unit.scope_names
        self._calls: dict[int, int] = {}

    @cached_property
    def digests(self) -> dict[Key, list[Hashable]]:
        """Each key has a list, since two names can have one key."""
        unit = self.unit
        digests: dict[Key, list[Hashable]] = defaultdict(list)
        digests[crc32(PLACEMENT, unit.whole)].append(unit.unnoted_placement)
        layouts = self._layouts()
        for index, scope in enumerate(self._facts.scopes):
            head = unit.heads[index]
            digests[head].append(self._heads[index])
            for name, slots in unit.unnoted_tables.get(index, {}).items():
                digests[crc32(name.encode(), head)].append(self._of_slots(slots))
            if scope.results:
                results = tuple((self._names[origin], self._of(result)) for origin, result in scope.results)
                digests[crc32(RESULTS, head)].append(results)
            for part in (METHODS, CONSTRUCTORS):
                if methods := unit.methods(index, part):
                    digests[crc32(part, head)].append(tuple(method.key for method in methods))
            if index in layouts:
                digests[crc32(LAYOUT, head)].append(tuple(layouts[index]))
            if scope.kind in ("file", "namespace"):
                space = unit.modules.space_of(unit, scope.name)
                table = unit.unnoted_tables.get(index or self._facts.exports, {})
                digests[shared_key(space, ALL_NAMES)].append(tuple(table))
                for name, slots in table.items():
                    digests[shared_key(space, name)].append(self._of_slots(slots))
        for id, field in zip(unit.field_ids, self._facts.fields, strict=True):
            key = crc32(field.name.encode(), unit.heads[field.scope])
            digests[key].append((id, field.kind, field.is_declared, field.is_promoted))
        return digests

    def of_scope(self, index: int) -> Hashable:
        return self.unit.role, self._names[index]

    def of_call(self, number: int) -> Hashable:
        return self.unit.role, self._call(number), self._occurrences[number]

    def of_store(self, number: int) -> Hashable:
        return self.unit.role, self._of(self._facts.stores[number])

    @cached_property
    def _heads(self) -> list[int]:
        scopes = self._facts.scopes
        own = [hash(self._of(scope)) for scope in scopes]
        of_file = (self.unit.role, self._names[self._facts.exports])
        return [
            hash((of_file, *(own[around] for around in self.unit.enclosing(index))))
            for index in range(len(scopes))
        ]

    @cached_property
    def _occurrences(self) -> list[int]:
        """Tells apart the calls that are written alike."""
        seen: Counter[int] = Counter()
        occurrences = []
        for number in range(len(self._facts.calls)):
            seen[self._call(number)] += 1
            occurrences.append(seen[self._call(number)])
        return occurrences

    def _layouts(self) -> dict[int, list[Hashable]]:
        """What each outermost function holds, with lines counted from its start.

        A class has what stands outside its methods, with only the order of the lines.
        """
        facts = self._facts
        functions = [self.unit.outermost_function(index) for index in range(len(facts.scopes))]
        placed = [
            *((binding.origin, binding.line, binding.until, self._of(binding)) for binding in facts.bindings),
            *((call.scope, call.line, 0, self._call(number)) for number, call in enumerate(facts.calls)),
            *((store.scope, store.line, 0, self._of(store)) for store in facts.stores),
            *((index, scope.line, 0, self._names[index]) for index, scope in enumerate(facts.scopes)),
        ]
        layouts: dict[int, list[Hashable]] = defaultdict(list)
        for scope, line, until, digest in placed:
            if (function := functions[scope]) >= 0:
                start = facts.scopes[function].line
                layouts[function].append((str(line - start), until and until - start, digest))
        outside = [
            *(item for item in placed if functions[item[0]] < 0),
            *(
                (scope.parent, scope.line, 0, self._names[index])
                for index, scope in enumerate(facts.scopes)
                if functions[index] == index
            ),
        ]
        by_class: dict[int, list[tuple[int, int, Hashable]]] = defaultdict(list)
        for scope, line, until, digest in outside:
            if (cls := self.unit.outermost_class(scope)) >= 0:
                by_class[cls].append((line, until, digest))
        for cls, items in by_class.items():
            lines = sorted({0, *(number for line, until, _ in items for number in (line, until))})
            layouts[cls] = [
                (bisect(lines, line), bisect(lines, until), digest) for line, until, digest in items
            ]
        return layouts

    def _of_slots(self, slots: list[Slot]) -> Hashable:
        return self.unit.role, *((slot.position, self._of(slot.binding)) for slot in slots)

    def _call(self, number: int) -> int:
        if number not in self._calls:
            self._calls[number] = hash(self._of(self._facts.calls[number]))
        return self._calls[number]

    def _of(self, fact: Any) -> Hashable:
        kind = type(fact)
        if kind is ex.Result:
            return self._call(fact.call)
        if kind is tuple or kind is list:
            return tuple(map(self._of, fact))
        if not isinstance(fact, msgspec.Struct):
            return fact  # type: ignore[no-any-return]
        fields = (field for field in fact.__struct_fields__ if field not in _LEFT_OUT)
        return kind, *(self._of_field(fact, field) for field in fields)

    def _of_field(self, fact: msgspec.Struct, field: str) -> Hashable:
        value = getattr(fact, field)
        if field in _SCOPE_FIELDS and isinstance(value, int):
            if isinstance(fact, Definition):
                return self.unit.symbol_ids[value] if value >= 0 else None
            return self._names[value] if value >= 0 else None
        if field == "definition":
            return value >= 0 and (self.unit.symbol_ids[value], self._of(self._facts.definitions[value]))
        if field == "passed_to":
            return value and (self._call(value[0]), value[1])
        return bool(value) if field == "until" else self._of(value)
