"""What files tell each other: who calls a function, extends a class or stores to a member.

A file gives entries in one phase of linking, and the phases after it can look them up.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec

from ingest.resolve.interface import Interface
from ingest.resolve.reads import Key, Reads, key_of
from ingest.resolve.units import Body, Unit

ROUNDS = 4  # How many calls deep an argument is followed into untyped parameters.
_OF_TESTS = "\0tests"
Versions = tuple[Interface | None, Interface | None]  # Of a file, before and after an edit.


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    table: str
    key: str
    file: str
    position: int  # Of a scope, a call or a store in that file, as the table has it.
    detail: tuple[str, ...]

    @property
    def subject(self) -> str:
        """The key as it was given."""
        return self.key.removesuffix(_OF_TESTS)


class Row(NamedTuple):
    unit: Unit
    position: int
    detail: tuple[str, ...]

    @property
    def body(self) -> Body:
        return Body(self.unit, self.position)


class Table:
    """`digest` gives what an entry's position stands for. Without it, readers only ask if there is one."""

    def __init__(
        self,
        index: "Index",
        name: str,
        digest: Callable[[Interface, int], Hashable] | None,
        keeps_tests_apart: bool = False,
    ) -> None:
        self.name = name
        self.digest = digest
        self._is_complete = False
        self._missed: dict[str, Key] = {}  # What was looked up before that.
        self._index = index
        self._note = index.reads.note
        self._keeps_tests_apart = keeps_tests_apart
        self._entries: dict[str, list[Entry]] = {}
        self._rows: dict[str, tuple[Key, list[Row]]] = {}
        index.tables[name] = self

    def give(self, key: str, unit: Unit, position: int = -1, *detail: str) -> None:
        if self._keeps_tests_apart and unit.role == "test":
            key += _OF_TESTS
        self._index.given.append(Entry(self.name, key, unit.file, position, detail))

    def get(self, key: str) -> Sequence[Row]:
        """In the order of the files. Nothing, until the phase that fills the table is over."""
        if not self._is_complete:
            self._note(self._missed.get(key) or self._missed.setdefault(key, self.key_of(key)))
            return ()
        known = self._rows.get(key)
        if known is None:
            units = self._index.units
            entries = sorted(self._entries.get(key, ()), key=lambda entry: entry.file)
            rows = [Row(units[entry.file], entry.position, entry.detail) for entry in entries]
            known = self._rows[key] = (self.key_of(key), rows)
        self._note(known[0])
        return known[1]

    def informing(self, key: str, unit: Unit | None) -> Sequence[Row]:
        """A test's fakes say nothing about what production code is given."""
        rows = self.get(key)
        if (unit is None or unit.role == "test") and (of_tests := self.get(key + _OF_TESTS)):
            return sorted((*rows, *of_tests), key=lambda row: row.unit.file)
        return rows

    def has(self, key: str) -> bool:
        self._note(self.key_of(key))
        return key in self._entries

    def key_of(self, key: str) -> Key:
        return key_of(f"{self.name}\0{key}")

    def add(self, entry: Entry) -> None:
        self._entries.setdefault(entry.key, []).append(entry)

    def replace(self, key: str, file: str, entries: list[Entry]) -> bool:
        """Whether the key came or went."""
        before = self._entries.pop(key, [])
        if after := [entry for entry in before if entry.file != file] + entries:
            self._entries[key] = after
        return bool(before) != bool(after)

    def complete(self) -> set[Key]:
        """Gives the keys that were looked up too early, and would have had entries."""
        self._is_complete, missed, self._missed = True, self._missed, {}
        return {noted for key, noted in missed.items() if key in self._entries}

    def close(self) -> None:
        self._is_complete, self._missed, self._rows = False, {}, {}


class Index:
    def __init__(self, reads: Reads, units: Mapping[str, Unit]) -> None:
        self.reads = reads
        self.units = units
        self.roots: Sequence[str] = ()
        self.tables: dict[str, Table] = {}
        self.given: list[Entry] = []  # By the file that is being linked.
        scope, call, store = Interface.of_scope, Interface.of_call, Interface.of_store

        self.spaces = Table(self, "spaces", scope)  # The scopes that add names to each.
        self.open_classes = Table(self, "open classes", scope)  # The parts that have one identity.
        self.stores = Table(self, "stores", store, keeps_tests_apart=True)  # By `member_key`.
        self.member_names = Table(self, "member names", None)
        self.field_names = Table(self, "field names", None)
        self.global_names = Table(self, "global names", None)

        self.related_roots = Table(self, "related roots", None)  # By `root_pair`.
        self.extensions = Table(self, "extensions", scope)  # By the class that they add to.
        self.extended = Table(self, "extended", scope)  # By the extension; the detail is the class.
        self.outside_extensions = Table(self, "outside extensions", scope)  # By member; the detail is a type.

        self.subclasses = Table(self, "subclasses", scope, keeps_tests_apart=True)
        self.interfaces = Table(self, "interfaces", scope)  # The structural ones, by one of their methods.

        # The calls of each function, and of each class that has no constructor. Those with a detail pass
        # the receiver as their first argument.
        self.callers = [Table(self, f"callers {n}", call, keeps_tests_apart=True) for n in range(ROUNDS)]

        self.overridden = Table(self, "overridden", scope)  # The detail is a method that leads to the key.
        self.env_prefixes = Table(self, "env prefixes", scope)  # By the class whose fields take the prefix.
        self.settings = Table(self, "settings", scope)  # What fills each framework's settings.
        self.filled = Table(self, "filled", scope)  # By the name of a field that holds a variable.

    def roots_around(self, root: str) -> list[str]:
        """It, and those that it imports from or that import from it."""
        return [
            other for other in self.roots if other == root or self.related_roots.get(root_pair(root, other))
        ]

    def replace(self, old: Sequence[Entry], new: Sequence[Entry], versions: Versions | None) -> set[Key]:
        """Swaps one file's entries, and gives the keys that changed. An edited file has `versions`."""
        if not versions and old == new:
            return set()
        before, after = _by_key(old), _by_key(new)
        changed = set()
        for name, key in before.keys() | after.keys():
            table, was, now = self.tables[name], before.get((name, key), []), after.get((name, key), [])
            came_or_went = was != now and table.replace(key, (was or now)[0].file, now)
            if table.digest is None:
                differs = came_or_went
            elif versions:
                differs = _digests(table, versions[0], was) != _digests(table, versions[1], now)
            else:
                differs = was != now
            if differs:
                changed.add(table.key_of(key))
        return changed

    def close(self) -> None:
        """Ends an update."""
        self.reads.forget()
        for table in self.tables.values():
            table.close()

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self.tables[entry.table].add(entry)


def member_key(root: str, modules: str, name: str) -> str:
    """`modules` names the module system of some languages."""
    return f"{root}\0{modules}\0{name}"


def root_pair(one: str, other: str) -> str:
    return "\0".join(sorted((one, other)))


def _by_key(entries: Iterable[Entry]) -> dict[tuple[str, str], list[Entry]]:
    grouped: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        grouped.setdefault((entry.table, entry.key), []).append(entry)
    return grouped


def _digests(table: Table, version: Interface | None, entries: list[Entry]) -> list[Hashable]:
    if not (table.digest and version):
        return []
    return [
        (entry.position >= 0 and table.digest(version, entry.position), entry.detail) for entry in entries
    ]
