"""The rows for one language, indexed. It holds nothing from any workspace's code."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Literal

import msgspec

from graph_model.settings import Settings
from ingest.link.libraries.loading import Table, read_tables, shipped_tables
from ingest.link.libraries.patterns import PathTable, expand, last_name
from ingest.link.libraries.row import Row, listed

Kind = Literal["call", "decorator", "base"]
_KINDS: tuple[Kind, ...] = ("call", "decorator", "base")
_STEP = re.compile(r"\(\)|\[\]|\.?[^.(\[]+")
_GO_VERSION = re.compile(r"/v\d+(?=[./]|$)")
_TYPE_NAME = re.compile(r"([^(*]+\.)([A-Z]\w*)(?=[.(]|$)")


class Catalog:
    def __init__(self, tables: Sequence[Table]) -> None:
        self._by_path = {kind: PathTable[Row]() for kind in _KINDS}
        self._own = {kind: PathTable[Row]() for kind in _KINDS}
        self._by_name = {kind: PathTable[Row]() for kind in _KINDS}
        self._same_as = PathTable[str]()
        self._namespaces: dict[str, dict[str, None]] = {}  # For the name of a type, what may come before it.
        self._libraries = PathTable[str]()  # By a module, or by how a path starts.
        self._renamed: dict[str, list[str]] = {}
        self._used: set[tuple[Kind, type[Row]]] = set()
        self.for_any_base: list[Row] = []  # The `**` rows, which a base of the workspace matches too.
        self.rows: dict[type[Row], list[Row]] = {}
        for table in tables:
            self._add(table)
        self.has = cache(self._has)
        self._named = cache(self._find_named)
        self.roles_named = cache(self._roles_named)
        self.reached = lru_cache(maxsize=1 << 14)(self._reached)
        self.libraries_of = lru_cache(maxsize=1 << 14)(self._libraries_of)

    def _add(self, table: Table) -> None:
        paths = _expanded(listed(table.library.imports))
        for path, others in table.library.types.items():
            for other in _expanded(listed(others)):
                self._same_as.add(other, path)
                self._renamed.setdefault(last_name(other), []).append(last_name(path))
                paths.append(other)
        for row in table.rows:
            self.rows.setdefault(type(row), []).append(row)
            if "**" in listed(row.base):
                self.for_any_base.append(row)
            for kind in _KINDS:
                own = _expanded(listed(getattr(row, kind)))
                paths += own
                for path in own:
                    self._used.add((kind, type(row)))
                    self._by_path[kind].add(path, row)
                    if row.own:
                        self._own[kind].add(path.replace("()", ""), row)
                for name in dict.fromkeys(map(last_name, own)):
                    self._by_name[kind].add(name, row)
        for module in {*_expanded(listed(table.library.imports)), *map(_module_of, paths)} - {""}:
            self._libraries.add(module, table.name)
        for path in paths:
            if found := _TYPE_NAME.match(path):
                self._namespaces.setdefault(found[2], {})[found[1]] = None
            if found := _TYPE_NAME.match(path.rpartition(".")[0]):  # A static member of a type.
                self._namespaces.setdefault(found[2], {})[found[1]] = None

    def _has(self, kind: Kind, role: type[Row]) -> bool:
        return any(used == kind and issubclass(own, role) for used, own in self._used)

    def _find_named(self, kind: Kind, name: str) -> list[Row]:
        names = (name, *self._renamed.get(name, ()))
        return _distinct(row for one in names for row in self._by_name[kind].get(one))

    def named(self, kind: Kind, name: str, role: type[Row]) -> list[Row]:
        """The rows with a path that ends in this name."""
        return [row for row in self._named(kind, name) if isinstance(row, role)]

    def _roles_named(self, kind: Kind, name: str) -> frozenset[type]:
        """Those of such rows, with the roles that they extend."""
        return frozenset(role for row in self._named(kind, name) for role in type(row).__mro__)

    def _reached(self, kind: Kind, path: str, opened: tuple[str, ...], is_wide: bool = False) -> list[Row]:
        """The rows, wide or not, for an outside path. `opened` has the modules that are imported whole."""
        path = _GO_VERSION.sub("", path)
        head = re.split(r"[.(\[]", path)[0]
        # A type may be in scope with no import in its file, as by a global `using`.
        for starts in (("", *(f"{module}." for module in opened)), self._namespaces.get(head, ())):
            spellings = (spelling for start in starts for spelling in self._spellings(start + path))
            fitting = (row for spelling in spellings for row in self._by_path[kind].get(spelling))
            if rows := _distinct(row for row in fitting if row.is_wide == is_wide):
                return rows
        return []

    def _spellings(self, path: str) -> list[str]:
        spellings = [""]
        for step in _STEP.findall(path):
            spellings = [spelling + step for spelling in spellings]
            for spelling in spellings:  # It grows meanwhile.
                spellings += (same for same in self._same_as.get(spelling) if same not in spellings)
        return spellings

    def may_own(self, kind: Kind, name: str) -> bool:
        """Whether a row may be for a symbol of the workspace with this last name."""
        return self._own[kind].may_end_in(name)

    def owned(self, kind: Kind, qualified_name: str) -> list[Row]:
        """The rows for a symbol of the workspace. A row may leave out the start of its name."""
        names = qualified_name.split(".")
        ends = (".".join(names[start:]) for start in range(len(names)))
        return _distinct(row for end in ends for row in self._own[kind].get(end))

    def _libraries_of(self, path: str) -> frozenset[str]:
        """Those that a module or a path belongs to."""
        path = _GO_VERSION.sub("", path)
        starts = (path[: end.start()] for end in re.finditer(r"[./(]|$", path))
        return frozenset(name for start in starts for name in self._libraries.get(start))


def catalog_of(settings: Settings, language: str) -> Catalog:
    return _catalog(msgspec.json.encode(settings.libraries) if settings.libraries else b"{}", language)


@lru_cache(maxsize=64)
def _catalog(configured: bytes, language: str) -> Catalog:
    tables = (*read_tables(msgspec.json.decode(configured), own=True), *shipped_tables())
    return Catalog([table for table in tables if language in (listed(table.library.language) or [language])])


def _module_of(path: str) -> str:
    """What comes before the first type or call: `flask` in `flask.Flask().route`."""
    start = re.split(r"\.[A-Z]\w*\(|[(*]", path)[0]
    is_whole = "." not in start.rpartition("/")[2] or re.match(r"\.[A-Z]", path[len(start) :])
    return start if is_whole else start.rpartition(".")[0]


def _expanded(patterns: Iterable[str]) -> list[str]:
    return [_GO_VERSION.sub("", path) for pattern in patterns for path in expand(pattern)]


def _distinct(rows: Iterable[Row]) -> list[Row]:
    return list({id(row): row for row in rows}.values())
