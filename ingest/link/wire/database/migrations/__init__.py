"""Migrations that are written as calls. Each reader turns one framework's calls into changes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ingest.link.program import Program
from ingest.link.wire.database.migrations import alembic, builders, django, ecto, entity_framework, rails
from ingest.link.wire.database.migrations.calls import Call, Calls, is_undoing
from ingest.link.wire.database.records import Change, Migration
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.units import Unit

__all__ = ["is_undoing", "read_migration"]


class _Reader(NamedTuple):
    languages: tuple[str, ...]
    marks: str  # A file that has no call with such a name is not read.
    read: Callable[[Calls], Iterator[Change]]


_TABLES_AND_COLUMNS = (
    r"(create|drop|rename|change|(batch)?alter)(join)?table|(add|drop|remove|rename|alter|change)columns?"
)
_READERS = (
    _Reader(("python",), _TABLES_AND_COLUMNS, alembic.changes),
    _Reader(("python",), django.OPERATIONS, django.changes),
    _Reader(("ruby",), rf"{_TABLES_AND_COLUMNS}|{rails.OTHER_METHODS}", rails.changes),
    _Reader(("php",), "create|table|drop|dropifexists|rename|dropcolumns", builders.laravel),
    _Reader(("javascript", "typescript"), rf"{_TABLES_AND_COLUMNS}|table|\w+tableif\w+", builders.javascript),
    _Reader(("csharp",), _TABLES_AND_COLUMNS, entity_framework.changes),
    _Reader(("elixir",), "table", ecto.changes),
)
_MIGRATION_PATH = re.compile(
    r"migrat|alembic|schema|/(db|database|versions|install|upgrades?)/", re.IGNORECASE
)


def read_migration(program: Program, unit: Unit, by_sql: Iterable[Change]) -> Migration:
    """Its calls' changes, in order with those that its SQL makes."""
    changes = list(by_sql)
    is_likely = _MIGRATION_PATH.search(unit.file) or any(calls_named(unit, "createtable"))
    for reader in _READERS if is_likely else ():
        if unit.language in reader.languages and any(calls_named(unit, reader.marks)):
            changes += reader.read(Calls(program, unit))
    made = {change.table for change in changes if change.action == "create"}
    for site in calls_named(unit, "createtable") if is_likely else ():  # That of any other library.
        call = Call(program, site)
        if (table := call.text(0, "name")).lower() not in made and not is_undoing(site):
            changes += (call.change("create", table), call.change("obscure", table))
    ordered = sorted((change for change in changes if change.table), key=lambda change: change.place.line)
    revision, parents = alembic.revisions(unit)
    return Migration(unit.file, tuple(ordered), revision, parents, rails.dumped_version(unit))
