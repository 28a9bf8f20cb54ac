"""What SQL does to tables."""

import logging
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from sqlglot import exp

STATEMENT = re.compile(
    r"\s*(?:select\b.*\bfrom|insert\s+(?:\w+\s+)*into|update\b.*\bset|delete\s+from|with\b.*\bas\s*\(|merge\s+into"
    r"|insert\s+[^\s(]+\s*(?:\([^()]*\)\s*)?(?:values\s*\(|select|output)"
    r"|(?:create|alter|drop)\s+(?:\w+\s+){0,3}(?:table|view))(?:\s|(?<=\())",
    re.IGNORECASE | re.DOTALL,
)
UNKNOWN_NAME = "kg_unknown"
_PLACEHOLDER = re.compile(r"%\(\w+\)s|%[sd]|\?\d*|(?<![:\w])[:@]\w+|\$\d+|[#$]\{[^}]*\}")
_PIECE = re.compile(r"(?:--[^\n]*|/\*.*?(?:\*/|\Z)|'[^']*'|(\$\w*\$).*?\1|[^;])+", re.DOTALL)
_LEADING_COMMENTS = re.compile(r"(?:\s+|--[^\n]*|/\*.*?\*/)*", re.DOTALL)
_DOWN = re.compile(r"--\s*(?:\+goose |\+migrate |migrate:)down", re.IGNORECASE)
_DEFINING = re.compile(r"(?:create|alter|drop)\s+(?:\w+\s+){0,3}(?:table|view)\b", re.IGNORECASE)
_CREATED = re.compile(r"""create\s+table\s+(?:if\s+not\s+exists\s+)?[`"\[]?([\w-]+)""")
_GUARD = re.compile(
    r"\bif\s+(?:object_id\s*\([^()]*\)\s*is\s+(?:not\s+)?null|(?:not\s+)?exists\s*\((?:[^()]|\([^()]*\))*\))"
    r"\s*(?:begin\s+((?:create|alter|drop)\b.*?)\bend\b|(?=(?:create|alter|drop)\b))",
    re.IGNORECASE | re.DOTALL,
)


class Effect(NamedTuple):
    action: Literal["read", "write", "create", "drop", "rename", "add", "remove"]
    table: str
    names: tuple[str, ...] = ()  # Columns, or the table's new name.


def unguarded(text: str) -> str:
    """T-SQL has no `create table if not exists`, and puts an `if` before the statement instead."""
    return _GUARD.sub(r";\1;", text).lstrip("; \t\r\n")


def created_names(text: str) -> list[str]:
    """Of the tables that any text, such as a test's source, seems to create."""
    lowered = text.lower()
    return sorted(set(_CREATED.findall(lowered))) if "table" in lowered else []


def definitions(script: str) -> Iterator[tuple[int, str]]:
    """The statements that change the schema, each with its line. What undoes a migration is left out."""
    script = _DOWN.split(script)[0]
    for piece in _PIECE.finditer(script):
        comments = _LEADING_COMMENTS.match(piece[0])
        start = comments.end() if comments else 0
        if _DEFINING.match(piece[0], start):
            yield script.count("\n", 0, piece.start() + start) + 1, piece[0][start:]


@cache
def effects(statement: str) -> list[Effect] | None:
    """None when no dialect can parse it."""
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    for dialect in ("postgres", "mysql", "tsql", "sqlite"):
        try:
            trees = sqlglot.parse(_PLACEHOLDER.sub("NULL", statement), dialect=dialect)
        except Exception:  # A function with too few arguments makes it raise IndexError and the like.
            continue
        if not any(isinstance(tree, exp.Command) for tree in trees):
            return [
                effect
                for tree in trees
                if tree
                for effect in _effects(tree)
                if UNKNOWN_NAME not in effect.table
            ]
    return None


def _effects(tree: "exp.Expr") -> Iterator[Effect]:
    from sqlglot import exp

    own = {found.alias.lower() for found in tree.find_all(exp.CTE)} | {"", "dual"}
    tables = [
        table for table in tree.find_all(exp.Table) if table.name.lower() not in own and not _is_system(table)
    ]
    if not tables:
        return
    name, columns = tables[0].name.lower(), tuple(column.name for column in tree.find_all(exp.ColumnDef))
    if isinstance(tree, exp.Create | exp.Drop):
        yield Effect("create" if isinstance(tree, exp.Create) else "drop", name, columns)
    elif isinstance(tree, exp.Alter):
        renamed = [(one.this.name, one.args["to"].name) for one in tree.find_all(exp.RenameColumn)]
        dropped = [column.name for one in tree.find_all(exp.Drop) for column in one.find_all(exp.Column)]
        yield Effect("remove", name, (*dropped, *(old for old, _ in renamed)))
        yield Effect("add", name, (*columns, *(new for _, new in renamed)))
        yield from (
            Effect("rename", name, (one.this.name.lower(),)) for one in tree.find_all(exp.AlterRename)
        )
    else:
        changes = tree.find_all(exp.Insert, exp.Update, exp.Delete, exp.Merge)
        written = [change.this.find(exp.Table) for change in changes if change.this]
        yield from (
            Effect("write" if any(t is w for w in written) else "read", t.name.lower()) for t in tables
        )


def _is_system(table: "exp.Table") -> bool:
    return table.db.lower() in ("information_schema", "pg_catalog", "sys") or table.name.startswith(
        ("pg_", "sqlite_")
    )
