"""The classes that object-relational mappers store in tables."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.finders import Finder
from ingest.link.libraries import Match
from ingest.link.libraries.roles.tables import MapsTable, Naming
from ingest.link.libraries.row import listed
from ingest.link.program import Program
from ingest.link.wire.database import db_contexts
from ingest.link.wire.database.migrations.django import app_of
from ingest.link.wire.database.model_columns import ModelColumns
from ingest.link.wire.database.naming import plural, snake
from ingest.link.wire.database.records import Model
from ingest.resolve.fields import field_of
from ingest.resolve.units import END, At, Body, Site, Unit
from ingest.resolve.values import Class, External, Instance, Listed, Values

_TAGGED = MapsTable(field="TableName", naming="snake_plural")  # A struct with `gorm:` tags.


def find_models(program: Program, unit: Unit) -> Iterator[Model]:
    code = _Models(program)
    tables: dict[Body, str | None] = {}
    for cls, match in code.candidates(unit) if unit.role != "test" else ():
        if cls.unit.role == "production" and cls.facts.kind == "class" and not tables.get(cls):
            tables[cls] = code.table(cls, match)
    implied: dict[Body, str] = {}
    if unit.language == "csharp" and unit.role == "production":
        implied = dict(db_contexts.sets(code, unit))
        tables |= db_contexts.named_tables(code, unit)
    for cls, table in (implied | tables).items():
        if table and (id := program.id_of(cls)):
            columns = tuple(code.columns(cls))
            fields = ((column.field, field_of(program.resolver, cls, column.field)) for column in columns)
            symbols = tuple((name, field.id) for name, field in fields if field)
            yield Model(
                id, table.lower(), cls.header.place, id, columns, cls.name.lower(), symbols, cls not in tables
            )


class _Models(ModelColumns):
    def candidates(self, unit: Unit) -> Iterator[tuple[Body, Match[MapsTable]]]:
        # What names a table goes before what only says that there is one.
        matches = sorted(
            self.matches(unit, MapsTable), key=lambda match: (match.name != "Table", not match.row.naming)
        )
        for match in matches:
            given = match.site.call.arguments if match.site and not match.body else ()
            classes = (
                [match.body]
                if match.body
                else [c for one in given for c in classes_in(self.values(one, match.at))]
            )
            yield from ((self.resolver.whole(cls), match) for cls in classes)
        for binding in unit.facts.bindings if unit.language == "go" else ():
            if any(isinstance(tag, ex.Entries) and "gorm" in dict(tag.entries) for tag in binding.decorators):
                cls = Body(unit, binding.scope)
                yield cls, Match(_TAGGED, "", "exact", cls.header)

    def table(self, cls: Body, match: Match[MapsTable]) -> str | None:
        row = match.row
        if self._is_abstract(cls, row):
            return None
        given = self.argument(match, row.table)
        if named := (given and self.text(given, match.at)) or self._field(cls, row.field):
            return named
        parents = (
            (a.body for a in self.resolver.ancestors(cls)[1:] if isinstance(a, Instance))
            if row.inherited
            else ()
        )
        for parent in parents:
            if any(other.row is row for other in self.bases(parent, MapsTable)) and not self._is_abstract(
                parent, row
            ):
                return self.table(parent, match)
        return _conventional(cls, row.naming)

    def _is_abstract(self, cls: Body, row: MapsTable) -> bool:
        is_base = bool(row.base) and (cls.has("abstract") or cls.name == "ApplicationRecord")
        return is_base or any(self._field(cls, name) == "true" for name in listed(row.unless))

    def _field(self, cls: Body, path: str) -> str | None:
        """A constant, what a method returns, or what a call in the class's body is given."""
        inner, _, name = path.rpartition(".")
        for slot in self.resolver.own_slots(cls, inner or name) if path else ():
            value = slot.binding.value
            if not isinstance(value, ex.Defined):
                return self.text(value, slot.at) if not inner else None
            body = Body(slot.unit, value.scope)
            if inner:
                return self._field(body, name)
            results = self.resolver.results_of(body)
            return next((self.text(result, At(body.unit, scope, END)) for scope, result in results), None)
        calls = cls.unit.facts.calls if path and cls.unit.language in ("ruby", "elixir") else ()
        for number, call in enumerate(calls):
            if call.scope == cls.scope and ex.last_name(call.callee).removesuffix("=") == name:
                return self.text(call.arguments[0], Site(cls.unit, number).at) if call.arguments else "true"
        return None


def _conventional(cls: Body, naming: Naming) -> str | None:
    names = {"same": cls.name, "snake": snake(cls.name), "snake_plural": plural(snake(cls.name))}
    return f"{app_of(cls.unit.file)}_{cls.name}" if naming == "app_prefix" else names.get(naming)


def classes_in(values: Values) -> Iterator[Body]:
    """Also those of a list or a generic type."""
    for value in values:
        if isinstance(value, Class | Instance):
            yield value.body
        elif isinstance(value, External | Listed):
            groups = value.arguments[:1] if isinstance(value, External) else value.items
            yield from (inner.body for group in groups for inner in group if isinstance(inner, Instance))


MODELS = Finder("models", Model, find_models)
