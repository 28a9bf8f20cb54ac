"""Alembic's operations, and SQLAlchemy's `Column`."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.wire.database.migrations.calls import Call, Calls, items_of
from ingest.link.wire.database.records import Change, Column
from ingest.resolve.units import Unit


def revisions(unit: Unit) -> tuple[str, tuple[str, ...]]:
    """A file's own revision, and those that it follows."""

    def texts(name: str) -> tuple[str, ...]:
        values = [slot.binding.value for slot in unit.slots(0, name)]
        items = (item for value in values for item in items_of(value) or (value,))
        return tuple(item.value for item in items if isinstance(item, ex.Text))

    if unit.language != "python" or not unit.slots(0, "down_revision"):
        return "", ()
    return "".join(texts("revision")[:1]), texts("down_revision")


def changes(calls: Calls) -> Iterator[Change]:
    batch: list[str] = []  # The table of the last `with op.batch_alter_table(...)`.
    for call in (call for call in calls.all if call.name.endswith(("table", "column"))):
        if call.name == "batchaltertable":
            batch = call.choices(0, "tablename")
        elif call.receiver in ("op", ""):
            for table in call.choices(0, "tablename", "oldtablename"):
                yield from _operation(call, table, 1)
        elif call.name.endswith("column"):
            yield from (change for table in batch for change in _operation(call, table, 0))


def _operation(call: Call, table: str, first: int) -> Iterator[Change]:
    """`first` is the position of the argument after the table."""
    if call.name == "createtable":
        parts = [call.call(given) for given in call.arguments[1:]]
        yield call.change("create", table)
        for part in parts:
            if part is None or not part.name.endswith(("constraint", "index")):
                yield from _added(call, table, part)
        yield from _keyed(call, table, [part for part in parts if part])
    elif call.name == "droptable":
        yield call.change("drop", table)
    elif call.name == "renametable":
        yield call.change("rename", table, to=call.text(first, "newtablename"))
    elif call.name == "addcolumn":
        yield from _added(call, table, call.call(call.given(first, "column")))
    elif call.name == "dropcolumn":
        for name in call.choices(first, "columnname"):
            yield call.change("remove", table, name)
    elif call.name == "altercolumn":
        name, type = call.text(first, "columnname"), _type(call, call.given("type"))
        has_default = call.has_value("serverdefault") if "serverdefault" in call.options else None
        yield call.change("alter", table, Column(name, call.place, type, call.flag("nullable"), has_default))
        if call.given("newcolumnname"):
            yield call.change("rename_column", table, name, to=call.text("newcolumnname"))


def _added(operation: Call, table: str, made: Call | None) -> Iterator[Change]:
    yield operation.change("add", table, column_of(made) if made and made.name == "column" else "")


def _keyed(operation: Call, table: str, parts: list[Call]) -> Iterator[Change]:
    """A lone integer key numbers itself."""
    keys = [name for part in parts if part.name == "primarykeyconstraint" for name in part.texts()]
    for column in (column_of(part) for part in parts if part.name == "column"):
        if [column.name] == keys and "integer" in column.type:
            yield operation.change("alter", table, Column(column.name, column.place, has_default=True))


def column_of(call: Call, field: str = "") -> Column:
    """Of `Column(...)` or `mapped_column(...)`. In a model, the field's name stands in for the column's."""
    is_named = not field or isinstance(call.given(0), ex.Text)
    name = call.text("name") or (call.text(0) if is_named else field)
    type, is_key = _type(call, call.given("type", int(is_named))), bool(call.flag("primarykey"))
    nullable = call.flag("nullable")
    if "nullable" not in call.options and (is_key or call.name == "column"):  # Else the annotation decides.
        nullable = not is_key
    is_made = any(
        inner and inner.name in ("identity", "computed") for inner in map(call.call, call.arguments)
    )
    has_default = call.has_value("serverdefault") or is_made or (is_key and "integer" in type)
    return Column(name, call.place, type, nullable, None if is_key and not type else has_default, field)


def _type(call: Call, given: ex.Expr | None) -> str:
    made = call.call(given)
    name = made.name if made else ex.last_name(given or ex.OPAQUE).lower()
    return "" if name == "foreignkey" else name
