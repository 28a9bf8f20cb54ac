"""The migrations of Entity Framework Core."""

import re
from collections.abc import Iterator

from ingest.link.wire.database.migrations.calls import Call, Calls
from ingest.link.wire.database.records import Change, Column


def changes(calls: Calls) -> Iterator[Change]:
    for call in calls.all:
        name, table = call.text("name", 0), call.text("table", 1)
        if call.name == "createtable" and "columns" in call.options:
            yield call.change("create", name)
            for inner in calls.within(call):
                if inner.name == "column":
                    yield inner.change(
                        "add", name, _column(calls, inner, inner.text("name") or _member(calls, inner))
                    )
        elif call.name == "droptable":
            yield call.change("drop", name)
        elif call.name == "renametable" and "newname" in call.options:
            yield call.change("rename", name, to=call.text("newname"))
        elif "table" not in call.options:
            continue
        elif call.name in ("addcolumn", "altercolumn"):
            yield call.change(
                "add" if call.name == "addcolumn" else "alter", table, _column(calls, call, name)
            )
        elif call.name == "dropcolumn":
            yield call.change("remove", table, name)
        elif call.name == "renamecolumn":
            yield call.change("rename_column", table, name, to=call.text("newname", 2))


def _member(calls: Calls, call: Call) -> str:
    """`Id` in `new { Id = table.Column<int>() }`. The facts do not keep an anonymous type's names."""
    written = re.search(r"(\w+)\s*=\s*\w+\.Column\b", calls.source.line(call.place.line))
    return written[1] if written else ""


def _column(calls: Calls, call: Call, name: str) -> Column:
    annotations = " ".join(step.text(0) for step in calls.after(call) if step.name == "annotation")
    is_numbered = re.search("Identity|Autoincrement|ValueGenerat", annotations) is not None
    has_default = is_numbered or call.has_value("defaultvalue", "defaultvaluesql", "computedcolumnsql")
    return Column(name, call.place, call.text("type").lower(), bool(call.flag("nullable")), has_default)
