"""Tables and columns that are gone, and the code that still uses them."""

import re
from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from graph_model.graph import Node
from graph_model.place import Place
from graph_model.unseen import Scope
from query.diff.answer import Break, User
from query.diff.comparison import Comparison
from query.diff.version import is_exact, place_of, span_of, text, texts, title

TABLE_USES = ("READS_TABLE", "WRITES_TABLE", "MAPS")
COLUMN_USES = ("READS_COLUMN", "WRITES_COLUMN", "MAPS")
_LINES_OF_A_STATEMENT = 25


def table_breaks(comparison: Comparison) -> Iterator[Break]:
    """A statement that kg could not read may have made or mended the table."""
    for one in _breaks(comparison):
        if comparison.after.unseen.touching(Scope(symbols=(one.id,))):
            one = replace(one, level="warning", users=[replace(user, level="warning") for user in one.users])
        yield one


def _breaks(comparison: Comparison) -> Iterator[Break]:
    yield from _unfilled_columns(comparison)
    tables = dropped(comparison, "Table")
    for table in tables:
        if users := list(_users(comparison, table, TABLE_USES)):
            name = text(table, "name")
            yield Break(table.id, "table", "removed", name, f"The table {name} is gone.", users)
    for column in dropped(comparison, "Column"):
        [table] = (
            comparison.before.nodes[e.source] for e in comparison.before.incoming(column.id, "HAS_COLUMN")
        )
        if table not in tables and (
            users := [*_users(comparison, column, COLUMN_USES), *_naming_dropped(comparison, table, column)]
        ):
            name = title(column)
            gained = [edge.target for edge in comparison.gained("HAS_COLUMN") if edge.source == table.id]
            lost = [edge for edge in comparison.lost("HAS_COLUMN") if edge.source == table.id]
            if len(gained) == len(lost) == 1:
                successor = text(comparison.after.nodes[gained[0]], "name")
                yield Break(
                    column.id, "column", "renamed", name, f"{name} has given way to {successor}.", users
                )
            else:
                yield Break(column.id, "column", "removed", name, f"The column {name} is gone.", users)


def _unfilled_columns(comparison: Comparison) -> Iterator[Break]:
    """A column that must be given now, and each `INSERT` that was written without it."""
    after = comparison.after
    tightened = [new for old, new in comparison.changed("Column") if old.properties.get("required") is False]
    for column in (
        one for one in (*comparison.added("Column"), *tightened) if one.properties.get("required")
    ):
        writers = {edge.source for edge in after.incoming(column.id, "WRITES_COLUMN")}
        users = [
            comparison.user(Place(place_of(after.nodes[edge.source]).file, line), is_exact(edge))
            for holder in after.incoming(column.id, "HAS_COLUMN")
            for edge in after.incoming(holder.source, "WRITES_TABLE")
            if edge.source not in writers and text(after.nodes[edge.source], "role") != "migration"
            for line in cast(list[int], edge.properties.get("inserts", []))
        ]
        if users:
            message = f"{title(column)} is now required, and has no default."
            yield Break(
                column.id,
                "column",
                "changed" if column in tightened else "added",
                title(column),
                message,
                users,
            )


def dropped(comparison: Comparison, label: str) -> list[Node]:
    """Those that a file defined and none does now. One that code only names has no place."""
    undefined = [old for old, new in comparison.changed(label) if "path" not in new.properties]
    return [node for node in (*comparison.removed(label), *undefined) if "path" in node.properties]


def _users(comparison: Comparison, gone: Node, types: tuple[str, ...]) -> Iterator[User]:
    before, after, edits = comparison.before, comparison.after, comparison.edits
    name = text(gone, "name").rpartition(".")[2]
    # An ORM's field has the column's name in its language's style.
    named = re.compile(rf"(?<![a-z\d]){'_?'.join(map(re.escape, name.split('_')))}(?![a-z\d])", re.IGNORECASE)
    # A migration that is deleted may have moved out of the workspace, while one that drops it is sure.
    is_dropped = edits.successor(place_of(gone).file) is not None
    for edge in after.incoming(gone.id, *types):
        if text(after.nodes[edge.source], "role") != "migration":
            yield from (comparison.user(place, is_exact(edge) and is_dropped) for place in after.places(edge))
    for edge in () if gone.id in after.nodes else before.incoming(gone.id, *types):
        for place in (
            comparison.kept_places(edge) if text(before.nodes[edge.source], "role") != "migration" else ()
        ):
            targets = comparison.new_targets(place, *types)
            defined = (one for one in targets if "path" in one.properties)
            if any(text(one, "name") == text(gone, "name") or one.id not in before.nodes for one in defined):
                continue
            if (at := _naming_line(comparison, named, place)) or (edge.type == "MAPS" and (at := place)):
                is_sure = (
                    is_exact(edge)
                    and is_dropped
                    and not (edge.type == "MAPS" and _is_conditional(comparison, at))
                )
                yield comparison.user(at, is_sure)


def _is_conditional(comparison: Comparison, place: Place) -> bool:
    """Whether a model declares the field on this line only in some branch."""
    facts = comparison.after.facts.get(place.file)
    return facts is not None and any(one.line == place.line and one.until for one in facts.bindings)


def _naming_dropped(comparison: Comparison, table: Node, column: Node) -> Iterator[User]:
    """Also in the lines that the change wrote."""
    after = comparison.after
    for edge in after.incoming(table.id, *TABLE_USES):
        for name, _, line in (entry.rpartition(":") for entry in texts(edge, "dropped")):
            if name == text(column, "name") and text(after.nodes[edge.source], "role") != "migration":
                yield comparison.user(
                    Place(place_of(after.nodes[edge.source]).file, int(line)), is_exact(edge)
                )


def _naming_line(comparison: Comparison, named: re.Pattern[str], place: Place) -> Place | None:
    """An edge may have the first line of a statement. `SELECT *` names no column, and survives."""
    code = comparison.after.code_at(place)
    end = span_of(code).stop - 1 if code and code.label == "Symbol" else place.line + _LINES_OF_A_STATEMENT
    at = comparison.edits.nearest_with(named, place, 0, min(end - place.line, _LINES_OF_A_STATEMENT))
    return at if at and not comparison.edits.is_new(at) else None
