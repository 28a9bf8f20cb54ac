"""Active Record's migrations, and the `schema.rb` that they leave."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.wire.database.migrations.calls import Call, Calls, flag_of
from ingest.link.wire.database.naming import singular
from ingest.link.wire.database.records import Change, Column
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.units import Unit

OTHER_METHODS = "(add|remove)(reference|belongsto|timestamps)|changecolumn(null|default)"
# The methods of a migration, as those of the `t` in `change_table`, which are not given the table.
_ON_TABLE = {
    "addcolumn": "column", "removecolumn": "remove", "removecolumns": "remove", "renamecolumn": "rename",
    "changecolumn": "change", "changecolumnnull": "changenull", "changecolumndefault": "changedefault",
    "addreference": "references", "addbelongsto": "references", "removereference": "removereferences",
    "removebelongsto": "removereferences", "addtimestamps": "timestamps",
    "removetimestamps": "removetimestamps",
}  # fmt: skip
_TIMESTAMPS = ("created_at", "updated_at")


def dumped_version(unit: Unit) -> int:
    """Of `ActiveRecord::Schema.define(version: ...)`, and else 0."""
    for site in calls_named(unit, "define") if unit.file.endswith("schema.rb") else ():
        version = dict(site.call.keywords).get("version")
        if isinstance(version, ex.Scalar) and (digits := version.value.replace("_", "")).isdecimal():
            return int(digits[:20])
    return 0


def changes(calls: Calls) -> Iterator[Change]:
    for call in calls.all:
        if call.name in _ON_TABLE:
            for table in call.choices(0):
                yield from _on_table(call, _ON_TABLE[call.name], table, 1)
        elif call.name == "droptable":
            yield call.change("drop", call.text(0))
        elif call.name == "renametable":
            yield call.change("rename", call.text(0), to=call.text(1))
        elif call.name in ("createtable", "createjointable", "changetable"):
            table = call.text(0)
            if call.name == "createjointable":
                joined = [call.text(0), call.text(1)]
                table = call.text("tablename") or "_".join(sorted(joined))
                keys = (Column(f"{singular(name)}_id", call.place, "bigint", False, False) for name in joined)
                yield call.change("create", table, *keys)
            elif call.name == "createtable":
                yield call.change("create", table, *_key(call))
            for inner in calls.on_builder(call):
                yield from _on_table(inner, inner.name, table, 0)


def _key(call: Call) -> Iterator[Column]:
    if call.flag("id") is not False and not isinstance(call.given("primarykey"), ex.Items):
        type = call.text("id")
        has_default = type != "string" or call.has_value("default")
        yield Column(call.text("primarykey") or "id", call.place, type, False, has_default)


def _on_table(call: Call, method: str, table: str, first: int) -> Iterator[Change]:
    """`first` is the position of the column's name."""

    def column(name: str, type: str, nullable: bool | None = True) -> Column:
        nullable = call.flag("null") if "null" in call.options else nullable
        return Column(name, call.place, type, nullable, call.has_value("default", "as") or "serial" in type)

    name, names = call.text(first), call.texts(first)
    if method == "column":
        yield call.change("add", table, column(name, call.text(first + 1)))
    elif method == "change":
        has_default = call.has_value("default") if "default" in call.options else None
        changed = Column(name, call.place, call.text(first + 1), call.flag("null"), has_default)
        yield call.change("alter", table, changed)
    elif method == "changenull":
        yield call.change("alter", table, Column(name, call.place, nullable=call.flag(first + 1)))
    elif method == "changedefault":
        has_default = call.given("to", first + 1) not in (None, ex.NULL)
        yield call.change("alter", table, Column(name, call.place, has_default=has_default))
    elif method == "remove":
        yield call.change("remove", table, *(names[:1] if call.name == "removecolumn" else names))
    elif method == "rename":
        yield call.change("rename_column", table, name, to=call.text(first + 1))
    elif method.removeprefix("remove") in ("references", "belongsto"):
        added = [column(name and f"{name}_id", call.text("type") or "bigint") for name in names]
        if "polymorphic" in call.options and flag_of(call.options["polymorphic"]) is not False:
            added += (column(name and f"{name}_type", "string") for name in names)
        yield call.change("remove" if method.startswith("remove") else "add", table, *added)
    elif method.removeprefix("remove") == "timestamps":
        stamps = (column(name, "datetime", False) for name in _TIMESTAMPS)
        yield call.change("remove" if method.startswith("remove") else "add", table, *stamps)
    elif method == "primarykey":
        yield call.change("add", table, Column(name, call.place, call.text(first + 1), False, True))
    elif not method.endswith(("index", "foreignkey", "constraint", "exists")):
        yield call.change("add", table, *(column(name, method) for name in names or [""]))
