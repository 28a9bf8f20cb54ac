"""Laravel's and Knex's schema builders, and the migrations of Sequelize and TypeORM."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model import expressions as ex
from ingest.link.libraries import chain, plain, receiver_of
from ingest.link.wire.database.migrations.calls import Call, Calls, flag_of, items_of
from ingest.link.wire.database.naming import snake
from ingest.link.wire.database.records import Change, Column

_NO_COLUMN = re.compile(
    r"(drop|rename)?(\w*index|unique|primary|foreign|fulltext|check\w*)|engine|charset|collat\w+|comment"
    r"|temporary|innodb|after|inherits"
)
_TIMESTAMPS = ("created_at", "updated_at")
# The columns of a method that is given no name.
_IMPLIED = {
    "id": ("id",), "increments": ("id",), "bigincrements": ("id",), "uuid": ("uuid",), "ulid": ("ulid",),
    "timestamps": _TIMESTAMPS, "nullabletimestamps": _TIMESTAMPS, "datetimes": _TIMESTAMPS,
    "softdeletes": ("deleted_at",), "remembertoken": ("remember_token",), "ipaddress": ("ip_address",),
}  # fmt: skip
_FILLING = {"default", "defaultto", "usecurrent", "autoincrement", "storedas", "virtualas", "generatedas"}


def laravel(calls: Calls) -> Iterator[Change]:
    for call in calls.all:
        if _starts_from(call, "schema"):
            yield from _on_schema(calls, call, call.name, nullable=False)


def javascript(calls: Calls) -> Iterator[Change]:
    for call in calls.all:
        if _starts_from(call, "schema"):
            method = re.sub("(?<=.)table", "", call.name).replace("alter", "table")
            yield from _on_schema(calls, call, method, nullable=True)
        elif re.search("query|interface|runner", call.receiver, re.IGNORECASE):
            yield from _with_options(call)


def _starts_from(call: Call, name: str) -> bool:
    *_, first = chain(call.site)
    return ex.last_name(receiver_of(first) or ex.OPAQUE).lower().lstrip("$") == name


def _on_schema(calls: Calls, call: Call, method: str, nullable: bool) -> Iterator[Change]:
    """`nullable` is what a column is unless it says."""
    table = call.text(0)
    if method in ("create", "createifnotexists", "table"):
        if method != "table":
            yield call.change("create", table)
        if not (steps := calls.on_builder(call)):
            yield call.change("obscure", table)
        for inner in steps:
            yield from _on_table(inner, {step.name: step for step in calls.after(inner)}, table, nullable)
    elif method in ("drop", "dropifexists"):
        yield call.change("drop", table)
    elif method == "rename":
        yield call.change("rename", table, to=call.text(1))
    elif method == "dropcolumns":
        yield call.change("remove", table, *call.texts(1))


def _on_table(call: Call, modifiers: dict[str, Call], table: str, nullable: bool) -> Iterator[Change]:
    method = call.name.removesuffix("tz")
    if method in ("dropcolumn", "dropcolumns", "removecolumn", "dropconstrainedforeignid"):
        yield call.change("remove", table, *call.texts())
    elif method == "renamecolumn":
        yield call.change("rename_column", table, call.text(0), to=call.text(1))
    elif method in ("setnullable", "dropnullable"):
        yield call.change("alter", table, Column(call.text(0), call.place, nullable=method == "setnullable"))
    elif _NO_COLUMN.fullmatch(method):
        return
    elif method.startswith("drop"):
        yield call.change("remove", table, *_names(call, method.removeprefix("drop")))
    else:
        is_numbered = method == "id" or method.endswith("increments")
        if "nullable" in modifiers:
            nullable = modifiers["nullable"].flag(0) is not False
        elif is_numbered or modifiers.keys() & {"notnullable", "notnull", "primary"}:
            nullable = False
        elif method.startswith("nullable") or method in ("timestamps", "softdeletes", "remembertoken"):
            nullable = True
        has_default = is_numbered or not _FILLING.isdisjoint(modifiers)
        type = call.text(1) if method == "specifictype" else ex.last_name(call.site.call.callee)
        columns = (Column(name, call.place, type, nullable, has_default) for name in _names(call, method))
        yield call.change("alter" if modifiers.keys() & {"change", "alter"} else "add", table, *columns)


def _names(call: Call, method: str) -> tuple[str, ...]:
    name, first = call.text(int(method == "addcolumn")), call.given(0)
    if method.endswith("morphs") and name:
        return f"{name}_type", f"{name}_id"
    if method.endswith("foreignidfor"):
        model = first.base if isinstance(first, ex.Attr) else first
        return (call.text(1) or f"{snake(ex.last_name(model or ex.OPAQUE))}_id",)
    return _IMPLIED.get(method, ("",)) if first is None or method == "timestamps" else (name,)


def _with_options(call: Call) -> Iterator[Change]:
    """Sequelize describes a column by a map, and TypeORM by `new TableColumn` with one."""
    table, made = call.text(0), call.call(call.given(0))
    if call.name == "createtable" and made:
        table = made.text("name")
        yield call.change("create", table)
        for options in items_of(made.given("columns")) or (ex.OPAQUE,):
            yield call.change("add", table, _column(call, "", options))
    elif call.name == "createtable" and isinstance(described := call.given(1), ex.Entries):
        yield call.change("create", table)
        for name, options in described.entries:
            yield call.change("add", table, _column(call, name.strip("."), options))
    elif call.name in ("addcolumn", "addcolumns", "changecolumn"):
        name, last = call.text(1), call.arguments[-1] if call.arguments else ex.OPAQUE
        for options in items_of(last) or (call.given(2) or last,):
            column = _column(call, name, options)
            if name and column.name != name:
                yield call.change("rename_column", table, name, to=column.name)
            yield call.change("alter" if call.name == "changecolumn" else "add", table, column)
    elif call.name in ("removecolumn", "dropcolumn", "dropcolumns"):
        yield call.change("remove", table, *call.texts(1))
    elif call.name == "renamecolumn":
        yield call.change("rename_column", table, call.text(1), to=call.text(2))
    elif call.name == "droptable":
        yield call.change("drop", table)
    elif call.name == "renametable":
        yield call.change("rename", table, to=call.text(1))


def _column(call: Call, name: str, given: ex.Expr) -> Column:
    if (made := call.call(given)) and made.name == "tablecolumn":
        given = made.given(0) or given
    is_map = isinstance(given, ex.Entries)
    options = {plain(k): value for k, value in given.entries} if isinstance(given, ex.Entries) else {}
    written = options.get("type", given)
    type = made.name if (made := call.call(written)) else ex.last_name(written) or call.text_of(written)
    column = Column(
        call.text_of(options.get("name") or options.get("field")) or name, call.place, type.lower()
    )
    if not is_map:
        return column
    # TypeORM's map has the name, and its columns are NOT NULL unless they say.
    nullable = "name" not in options and "primarykey" not in options
    said = options.get("allownull") or options.get("isnullable")
    has_default = bool(options.keys() & {"default", "defaultvalue", "autoincrement", "isgenerated"})
    return replace(column, nullable=flag_of(said) if said else nullable, has_default=has_default)
