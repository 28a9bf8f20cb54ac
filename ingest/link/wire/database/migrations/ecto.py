"""Ecto's migrations."""

from collections.abc import Iterator

from ingest.link.wire.database.migrations.calls import Call, Calls
from ingest.link.wire.database.records import Change, Column


def changes(calls: Calls) -> Iterator[Change]:
    for call in calls.all:
        subject = call.call(call.given(0))
        if subject is None or subject.name != "table":
            continue
        table = subject.text(0)
        if call.name in ("create", "createifnotexists"):
            keys = [Column("id", call.place, "", False, True)] * (subject.flag("primarykey") is not False)
            yield call.change("create", table, *keys)
        elif call.name in ("drop", "dropifexists"):
            yield call.change("drop", table)
        elif call.name == "rename" and (renamed := call.call(call.given("to"))):
            yield call.change("rename", table, to=renamed.text(0))
        elif call.name == "rename":
            yield call.change("rename_column", table, call.text(1), to=call.text("to"))
        for inner in calls.within(call):
            yield from _on_table(inner, table)


def _on_table(call: Call, table: str) -> Iterator[Change]:
    name, type = call.text(0), call.text(1)
    has_default: bool | None
    if call.name in ("add", "addifnotexists"):
        nullable = call.flag("null") is not False and not call.flag("primarykey")
        has_default = call.has_value("default", "generated") or "serial" in type or type == "identity"
        yield call.change("add", table, Column(name, call.place, type, nullable, has_default))
    elif call.name == "modify":
        has_default = call.has_value("default") if "default" in call.options else None
        yield call.change("alter", table, Column(name, call.place, type, call.flag("null"), has_default))
    elif call.name in ("remove", "removeifexists"):
        yield call.change("remove", table, name)
    elif call.name == "timestamps":
        nullable, has_default = bool(call.flag("null")), call.has_value("default")
        stamps = (
            Column(name, call.place, call.text("type"), nullable, has_default) for name in timestamps(call)
        )
        yield call.change("add", table, *stamps)


def timestamps(call: Call) -> list[str]:
    """The names that `timestamps()` gives, in a migration or a schema."""
    kept = (name for name in ("inserted_at", "updated_at") if call.flag(name.replace("_", "")) is not False)
    return [call.text(name.replace("_", "")) or name for name in kept]
