"""The tables and columns that are left after all migrations."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from graph_model.ids import make_id
from graph_model.place import Place
from ingest.link.wire.database.records import Change, Column, Migration, Model

_VERSION = re.compile(r"[Vv]?(\d+(?:[._-]\d+)*)")
_BASELINE = re.compile(r"\D*(schema|structure|init|install|create|setup|tables)\D*", re.IGNORECASE)
_ANALYTICS = re.compile("clickhouse|cassandra|scylla|bigquery|snowflake|redshift|duckdb", re.IGNORECASE)
_VERSIONED = re.compile(r"migrat|upgrade|changelog|\d[^/]*(/[^/]*)?$", re.IGNORECASE)


@dataclass
class Table:
    name: str
    home: str = ""  # The folder of its project.
    place: Place | None = None  # None when only code names it.
    columns: dict[str, Column] = field(default_factory=dict)  # By their names in lower case.
    dropped: set[str] = field(default_factory=set)  # The names that it had, and has no more.
    is_open: bool = False  # It may have columns that nothing declares.

    @cached_property
    def id(self) -> str:
        """Not to be asked for before the last migration."""
        return make_id("table", self.home, self.name) if self.place else make_id("table", self.name)

    def column_id(self, key: str) -> str:
        return make_id("col", *([self.home] if self.place else []), f"{self.name}.{key}")

    def apply(self, change: Change) -> None:
        self.is_open |= change.action in ("obscure", "unread")
        for column in change.columns:
            key = self._key_of(column)
            known = self.columns.get(key)
            if change.action in ("create", "add"):
                # Django adds a field that it has to alter it, which keeps the place that defines it.
                is_same = known and known.name == column.name
                self._put(key, replace(column, place=known.place) if known and is_same else column)
            elif change.action == "remove":
                self.columns.pop(key, None)
                self.dropped.add(key)
            elif change.action == "alter" and known:
                said = {name: getattr(column, name) for name in ("type", "nullable", "has_default")}
                self._put(key, replace(known, **{k: v for k, v in said.items() if v not in (None, "")}))
            elif change.action == "rename_column" and (known or not column.field):
                self._put(key, _renamed(known or column, change))

    def _key_of(self, column: Column) -> str:
        same = (
            (key for key, known in self.columns.items() if known.field == column.field)
            if column.field
            else ()
        )
        return next(iter(same), column.name.lower())

    def _put(self, key: str, column: Column) -> None:
        """In place of the column that has the key."""
        new = column.name.lower()
        if new != key:
            self.columns = {new if old == key else old: known for old, known in self.columns.items()}
            self.dropped.add(key)
        self.columns[new] = column
        self.dropped.discard(new)


def _renamed(column: Column, change: Change) -> Column:
    if not change.columns[0].field:
        return replace(column, name=change.to, place=change.place)
    suffix = column.name.removeprefix(column.field)
    if suffix not in ("", "_id"):  # The field is renamed, and its `db_column` stays.
        return replace(column, field=change.to)
    return replace(column, name=change.to + suffix, place=change.place, field=change.to)


class Schema:
    def __init__(self, home_of: Callable[[str], str]) -> None:
        self.home_of = home_of
        self.migrated: set[str] = set()  # The homes that have migrations.
        self._tables: dict[str, dict[str, Table]] = {}  # By name, and then by home.
        self._dropped: set[tuple[str, str]] = set()  # These four are by a home and a name.
        self._aliases: dict[tuple[str, str], str] = {}
        self._spellings: dict[tuple[str, str], str] = {}  # The name is without its `_`.
        self._early: dict[tuple[str, str], list[Change]] = {}  # Changes to a table that is not made yet.

    @property
    def tables(self) -> Iterator[Table]:
        return (table for homes in self._tables.values() for table in homes.values())

    def meant(self, name: str, file: str) -> list[Table]:
        """The table of the file's own project, or else those of all others."""
        homes, home = self._tables.get(name, {}), self.home_of(file)
        if home in homes:
            return [homes[home]]
        return [] if (home, name) in self._dropped else list(homes.values())

    def has(self, name: str) -> bool:
        return bool(self._tables.get(name))

    def was_dropped(self, name: str) -> bool:
        return any((home, name) in self._dropped for home in self.migrated)

    def migrate(self, migrations: Sequence[Migration]) -> None:
        """An analytics store often has tables of the same names. What it drops, the main database keeps."""
        analytics = Schema(self.home_of)
        analytics._replay([migration for migration in migrations if _ANALYTICS.search(migration.file)])
        self._replay([migration for migration in migrations if not _ANALYTICS.search(migration.file)])
        for other in analytics.tables:
            table = self._tables.get(other.name, {}).get(other.home, other)
            table.columns |= {key: c for key, c in other.columns.items() if key not in table.columns}
            table.dropped = (table.dropped | other.dropped) - table.columns.keys()
            table.is_open |= other.is_open
            self._place(table)

    def _replay(self, migrations: Sequence[Migration]) -> None:
        for migration in _in_order(migrations):
            home, is_versioned = self.home_of(migration.file), _VERSIONED.search(migration.file)
            for change in migration.changes:
                table = self._tables.get(change.table, {}).get(home)
                is_own = table and table.place and table.place.file == migration.file
                # A function or a script that empties the database is no migration.
                if change.action != "drop" or is_versioned or (is_own and migration.file.endswith(".sql")):
                    self._apply(change, home)
            for change in migration.changes:
                if change.action == "create" and (table := self._tables.get(change.table, {}).get(home)):
                    self._catch_up(table)

    def respelled(self, model: Model) -> Model:
        """A naming strategy may put the table of `OrderLines` in `order_lines`."""
        name = self._spellings.get((self.home_of(model.place.file), model.table))
        return replace(model, table=name) if name and not self.has(model.table) else model

    def declare(self, models: Iterable[Model]) -> None:
        """Models define the tables that no migration has made or dropped."""
        declared: dict[str, Table] = {}
        for model in models:
            home = self.home_of(model.place.file)
            if not self.meant(model.table, model.place.file) and (home, model.table) not in self._dropped:
                table = Table(model.table, home, model.place, is_open=not model.columns)
                self._tables.setdefault(model.table, {})[home] = declared[table.id] = table
            for table in self.meant(model.table, model.place.file):
                if table.id in declared or table.is_open:
                    for column in model.columns:
                        if column.name.lower() not in table.dropped:
                            table.columns.setdefault(column.name.lower(), column)
        for table in declared.values():
            self._catch_up(table)

    def _catch_up(self, table: Table) -> None:
        for change in self._early.pop((table.home, table.name), ()):
            table.apply(change)

    def _apply(self, change: Change, home: str) -> None:
        name = self._aliases.get((home, change.table), change.table)
        table = self._tables.get(name, {}).get(home)
        if change.action == "create":
            if change.alias:
                name = self._aliases[home, change.alias] = change.table
            if home not in self._tables.get(name, {}):
                table = Table(name, home, change.place)
                self._place(table)
                table.apply(change)
        elif change.action not in ("drop", "rename"):
            if table:
                table.apply(change)
            elif (home, name) not in self._dropped:
                self._early.setdefault((home, name), []).append(change)
        elif table:
            del self._tables[name][home]
            self._dropped.add((home, name))
            self._aliases.pop((home, change.table), None)
            if change.action == "rename":
                # A model that is renamed keeps a table that it names itself.
                is_kept = change.alias not in ("", change.table) and name != change.table
                table.name = name if is_kept else change.to
                self._place(table)
                if change.alias:
                    self._aliases[home, change.alias] = table.name

    def _place(self, table: Table) -> None:
        self._tables.setdefault(table.name, {})[table.home] = table
        self._dropped.discard((table.home, table.name))
        self._spellings[table.home, table.name.replace("_", "")] = table.name
        self.migrated.add(table.home)


def _in_order(migrations: Sequence[Migration]) -> list[Migration]:
    """A whole schema comes first, and a dump stands for the migrations beside it up to its version."""
    dumps = {posixpath.dirname(m.file): m.includes_until for m in migrations if m.includes_until}
    depths = _depths(migrations)
    ordered = []
    for migration in migrations:
        folder, name = posixpath.split(migration.file)
        numbered = _VERSION.match(name)
        version = [int(part[:20]) for part in re.findall(r"\d+", numbered[1])] if numbered else []
        if not version or version[0] > dumps.get(posixpath.dirname(folder), -1):
            is_later = not _BASELINE.fullmatch(name) or bool(_VERSIONED.search(posixpath.basename(folder)))
            depth = depths.get((folder, migration.revision), 0)
            ordered.append(
                ((is_later, _natural(folder), depth, not version, version, _natural(name)), migration)
            )
    return [migration for _, migration in sorted(ordered, key=lambda pair: pair[0])]


def _depths(migrations: Sequence[Migration]) -> dict[tuple[str, str], int]:
    """By folder and revision, how many revisions come before one. Those in a cycle have none."""
    parents = {(posixpath.dirname(m.file), m.revision): m.parents for m in migrations if m.revision}
    children: dict[tuple[str, str], list[tuple[str, str]]] = {}
    waiting = dict.fromkeys(parents, 0)
    for key, revisions in parents.items():
        for parent in {(key[0], revision) for revision in revisions} & parents.keys():
            children.setdefault(parent, []).append(key)
            waiting[key] += 1
    ready = [key for key, count in waiting.items() if not count]
    depths = dict.fromkeys(ready, 0)
    for key in ready:  # It grows meanwhile.
        for child in children.get(key, ()):
            waiting[child] -= 1
            if not waiting[child]:
                depths[child] = depths[key] + 1
                ready.append(child)
    return depths


def _natural(path: str) -> list[tuple[int, str]]:
    """`V2` comes before `V10`."""
    return [(int(part[:20]), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", path)]
