"""Django's operations, and its fields."""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model import expressions as ex
from ingest.link.wire.database.migrations.calls import Call, Calls, items_of
from ingest.link.wire.database.records import Action, Change, Column

OPERATIONS = "(create|delete|rename)model|altermodeltable|(add|remove|alter|rename)field"
_WITHOUT_COLUMN = ("manytomanyfield", "genericforeignkey", "genericrelation", "taggablemanager")


def app_of(file: str) -> str:
    """Of a file of models or a migration."""
    folders = posixpath.dirname(file).split("/")
    inner = [index for index, folder in enumerate(folders) if index and folder in ("models", "migrations")]
    return folders[inner[-1] - 1 if inner else -1].lower()


def changes(calls: Calls) -> Iterator[Change]:
    app = app_of(calls.unit.file)
    state_only = {
        operation
        for call in calls.all
        if call.name in ("separatedatabaseandstate", "runsql")
        for operation in items_of(call.given("stateoperations"))
    }
    for call in calls.all:
        # What is only taken out of Django's state is still in the database.
        is_kept = ex.Result(call.site.number) in state_only and call.name.startswith(("remove", "delete"))
        if call.name.endswith(("model", "field", "modeltable")) and not is_kept:
            yield from _operation(call, app)


def _operation(call: Call, app: str) -> Iterator[Change]:
    model = (
        call.text("modelname", "oldname", "name", 0) if "model" in call.name else call.text("modelname", 0)
    )
    table, name = f"{app}_{model}".lower(), call.text("name", "oldname", 1)
    if not model:
        return
    if call.name == "createmodel":
        given = call.given("options", 2)
        options = dict(given.entries) if isinstance(given, ex.Entries) else {}
        if "proxy" not in options:
            yield replace(call.change("create", call.text_of(options.get("db_table")) or table), alias=table)
            for pair in map(items_of, items_of(call.given("fields", 1))):
                field = call.call(pair[1]) if pair[1:] else None
                yield from _field(call, table, call.text_of(pair[0]) if pair else "", field)
            if options.get("managed") == ex.Scalar("false"):
                yield call.change("obscure", table)
    elif call.name == "deletemodel":
        yield call.change("drop", table)
    elif call.name == "renamemodel":
        renamed = f"{app}_{call.text('newname', 1)}".lower()
        yield replace(call.change("rename", table, to=renamed), alias=renamed)
    elif call.name == "altermodeltable":
        yield replace(call.change("rename", table, to=call.text("table", 1) or table), alias=table)
    elif call.name in ("addfield", "alterfield"):
        yield from _field(call, table, name, call.call(call.given("field", 2)))
    elif call.name in ("removefield", "renamefield"):
        column = Column(name, call.place, field=name)
        action: Action = "remove" if call.name == "removefield" else "rename_column"
        yield call.change(action, table, column, to=call.text("newname", 2))


def _field(operation: Call, table: str, name: str, field: Call | None) -> Iterator[Change]:
    column = column_of(field, name) if field and name else ""
    if column is not None:
        yield operation.change("add", table, column)


def column_of(call: Call, field: str) -> Column | None:
    """None for a field that has no column. Django applies a `default` itself, and the database has none."""
    if call.name.endswith(_WITHOUT_COLUMN):
        return None
    is_relation = call.name.endswith(("foreignkey", "onetoonefield")) or "ondelete" in call.options
    name = call.text("dbcolumn") or field + "_id" * is_relation
    nullable = call.flag("null") if "null" in call.options else call.name == "nullbooleanfield"
    has_default = call.name.endswith(("autofield", "generatedfield")) or "dbdefault" in call.options
    return Column(name, call.place, ex.last_name(call.site.call.callee), nullable, has_default, field)
