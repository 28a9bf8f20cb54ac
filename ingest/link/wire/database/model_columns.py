"""The columns that a model's fields stand for."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

from msgspec.structs import replace

from graph_model import expressions as ex
from ingest.link.libraries import Matcher
from ingest.link.program import Program
from ingest.link.wire.database.migrations import alembic, django, ecto
from ingest.link.wire.database.migrations.calls import Call
from ingest.link.wire.database.naming import snake
from ingest.link.wire.database.records import Column
from ingest.link.wire.database.source_lines import SourceLines
from ingest.resolve.units import Body, Site, Slot
from ingest.resolve.values import External, Instance

_NOT_STORED = re.compile(
    "transient|notmapped|onetomany|manytomany|elementcollection|embedded(id)?|formula|virtualcolumn"
)
_STORED = re.compile(r"\w*column|property|primarykey|enum|id|manytoone|onetoone")
_COLLECTION = re.compile(r"I?(\w*List|\w*Set|\w*Collection|Enumerable|\w*Map|Dictionary)")
_GORM_MODEL = ("ID", "CreatedAt", "UpdatedAt", "DeletedAt")


class ModelColumns(Matcher):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._source = cache(partial(SourceLines, program.tree))

    def columns(self, cls: Body) -> list[Column]:
        """With those that it inherits. Active Record's and Eloquent's models declare none."""
        if cls.unit.language == "elixir":
            return list(self._of_ecto(cls))
        by_field: dict[str, Column | None] = {}
        for ancestor in reversed(self.resolver.ancestors(cls)):
            if isinstance(ancestor, Instance):
                by_field |= {slot.binding.name: self._column(slot) for slot in _fields(ancestor.body)}
            elif isinstance(ancestor, External) and "gorm.Model" in ancestor.path:
                by_field |= {name: Column(snake(name), cls.header.place, field=name) for name in _GORM_MODEL}
        columns = [column for column in by_field.values() if column and column.name]
        is_django = any(column.type.endswith(("Field", "Key")) for column in columns)
        if is_django:  # An annotation alone makes no field there.
            columns = [column for column in columns if column.has_default is not None]
        if is_django and not any(self._is_key(slot) for slot in _fields(cls)) and "id" not in by_field:
            columns.insert(0, Column("id", cls.header.place, "", False, True, "id"))
        return columns

    def _is_key(self, slot: Slot) -> bool:
        return any(call.flag("primarykey") for call in self._calls(slot, [slot.binding.value]))

    def _calls(self, slot: Slot, values: Sequence[ex.Expr | None]) -> list[Call]:
        sites = (Site(slot.unit, value.call) for value in values if isinstance(value, ex.Result))
        return [Call(self.program, site) for site in sites]

    def _column(self, slot: Slot) -> Column | None:
        language = slot.unit.language
        if language == "python":
            return self._assigned(slot)
        return (
            self._tagged(slot) if language == "go" else self._annotated(slot) if language != "ruby" else None
        )

    def _assigned(self, slot: Slot) -> Column | None:
        name, type = slot.binding.name, slot.binding.type
        call = next(iter(self._calls(slot, [slot.binding.value])), None)
        if call and call.name in ("column", "mappedcolumn"):
            return alembic.column_of(call, name)
        if type and (call.name == "field" if call else not name.startswith("_")):
            is_stored = not self._is_relation(slot) and ex.last_name(type) != "ClassVar"
            return Column(name, slot.at.place, ex.last_name(type), field=name) if is_stored else None
        return django.column_of(call, name) if call and call.name.endswith(("field", "foreignkey")) else None

    def _tagged(self, slot: Slot) -> Column | None:
        name = slot.binding.name
        tags = (
            dict(tag.entries).get("gorm") for tag in slot.binding.decorators if isinstance(tag, ex.Entries)
        )
        parts = (part for tag in tags if isinstance(tag, ex.Text) for part in tag.value.split(";"))
        said = {key.strip().lower(): value for key, _, value in (part.partition(":") for part in parts)}
        type = ex.last_name(slot.binding.type or ex.OPAQUE)
        is_other = type == name == "Model" or (
            self._is_relation(slot) and not said.keys() & {"type", "serializer"}
        )
        if not name[:1].isupper() or "-" in said or (is_other and "column" not in said):
            return None
        is_key = name == "ID" or bool(said.keys() & {"primarykey", "primary_key"})
        nullable, has_default = not is_key and "not null" not in said, None if is_key else "default" in said
        column = said.get("column") or snake(name)
        return Column(column, slot.at.place, said.get("type", type), nullable, has_default, name)

    def _annotated(self, slot: Slot) -> Column | None:
        """JPA and Entity Framework store every field, and the others those that are marked."""
        name, language = slot.binding.name, slot.unit.language
        # Kotlin declares a property, with its annotations, as a parameter of the constructor.
        promoted = (given for given in slot.unit.scope(slot.binding.origin).parameters if given.name == name)
        written = [*slot.binding.decorators, *(mark for given in promoted for mark in given.decorators)]
        marks = {call.name: call for call in self._calls(slot, written)}
        names = {*marks, *(ex.last_name(mark).lower() for mark in written)}
        is_marked = any(map(_STORED.fullmatch, names))
        is_implied = language in ("java", "kotlin", "csharp") and not self._is_unsaved(slot)
        if any(map(_NOT_STORED.fullmatch, names)) or any(
            "mappedby" in mark.options for mark in marks.values()
        ):
            return None
        if not is_marked and (not is_implied or self._is_relation(slot)):
            return None
        is_script, is_relation = language.endswith("script"), bool(names & {"manytoone", "onetoone"})
        if is_script and "onetoone" in names and "joincolumn" not in names:
            return None
        implied = name + "Id" * is_relation
        column = Column(
            implied if is_script or language == "csharp" else snake(implied), slot.at.place,
            "" if is_relation else ex.last_name(slot.binding.type or ex.OPAQUE), field=name,
        )  # fmt: skip
        for mark in (mark for key, mark in marks.items() if key.endswith(("column", "property"))):
            given = mark.text("name", "field", "fieldname") or ("" if is_script else mark.text(0, "value"))
            column = replace(column, name=given.strip('`"') or column.name, nullable=mark.flag("nullable"))
        return column

    def _is_unsaved(self, slot: Slot) -> bool:
        """The facts do not keep a field's modifiers."""
        line = self._source(slot.unit.file).line(slot.at.place.line)
        return re.search(rf"\b(static|transient)\b[^;=]*\b{re.escape(slot.binding.name)}\b", line) is not None

    def _is_relation(self, slot: Slot) -> bool:
        """A collection, or another class that has fields of its own."""
        type = slot.binding.type
        if _COLLECTION.fullmatch(ex.last_name(type or ex.OPAQUE).title()):
            return True
        values = self.values(type, slot.at)
        held = (
            inner
            for value in values
            if isinstance(value, External)
            for group in value.arguments
            for inner in group
        )
        classes = (value.body for value in (*values, *held) if isinstance(value, Instance))
        return any(self._is_entity(cls) for cls in classes)

    def _is_entity(self, cls: Body) -> bool:
        is_enum = any(
            isinstance(base, External) and "Enum" in base.name for base in self.resolver.ancestors(cls)
        )
        return not is_enum and cls.definition is not None and cls.definition.kind in ("class", "struct")

    def _of_ecto(self, cls: Body) -> Iterator[Column]:
        unit = cls.unit
        for call in (
            Call(self.program, site) for site in unit.sites() if unit.scope(site.call.scope).passed_to
        ):
            block = unit.scope(call.site.call.scope)
            if block.parent != cls.scope or call.flag("virtual"):
                continue
            if call.name == "field":
                name, type = call.text(0), call.text(1)
                yield Column(call.text("source") or name, call.place, type, field=name)
            elif call.name == "belongsto":
                name = call.text("foreignkey") or f"{call.text(0)}_id"
                yield Column(call.text("source") or name, call.place, field=name)
            elif call.name == "timestamps":
                yield from (Column(name, call.place, field=name) for name in ecto.timestamps(call))


def _fields(cls: Body) -> Iterator[Slot]:
    """Those that it declares."""
    for field in cls.unit.facts.fields:
        if field.scope == cls.scope and field.is_declared:
            slots = cls.unit.slots(cls.scope, field.name)
            yield from [slot for slot in slots if slot.binding.origin == cls.scope][:1] or slots[:1]
