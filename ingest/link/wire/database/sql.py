"""The tables and columns that a query reads and writes."""

import logging
import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from ingest.link.wire.database.records import ColumnUse, TableUse

if TYPE_CHECKING:
    from sqlglot import exp

QUERY = re.compile(
    r"(?:\s|--[^\n]*\n)*(?:select\b.*\bfrom|insert\s+(?:\w+\s+)*into|update\b.*\bset|delete\s+from"
    r"|with\b.*\bas\s*\(|merge\s+into|insert\s+[^\s(]+\s*(?:\([^()]*\)\s*)?(?:values\s*\(|select|output))"
    r"(?:\s|(?<=\())",
    re.IGNORECASE | re.DOTALL,
)
UNKNOWN_NAME = "kg_unknown"  # In place of a part of the text that is computed.
_PLACEHOLDER = re.compile(
    r"%\(\w+\)s|%[sd]|\?\d*|(?<![:\w])[:@]\w+|\$\d+|[#$]\{[^}]*\}|\{\{?\w+(?::[^{}\n]*)?\}\}?"
)
_HINT = re.compile(r"\b(update)(?: +(?:low_priority|ignore|or +\w+))+", re.IGNORECASE)  # Taken for the table.
_UNKNOWN_VALUE = re.compile(rf"((?:[=<>]|\b(?:i?like|limit|offset|in\s*\())\s*['%]*){UNKNOWN_NAME}\b", re.I)
_UNKNOWN_CLAUSE = re.compile(
    rf"""((?:\b(?:from|join|into|update)\s+|,\s*|[."`\[]){UNKNOWN_NAME})|\b(?:{UNKNOWN_NAME})+\b(?!\.)""",
    re.I,
)
# A text that fails is parsed again for each dialect, so the rarer ones are tried only on their own words.
_DIALECTS = {
    "postgres": re.compile(""),
    "mysql": re.compile(""),
    "tsql": re.compile(r"[\[#]|\b(top|output|nolock|apply|merge|insert|convert|option|for)\b", re.I),
    "sqlite": re.compile(r"\b(insert|replace|glob|indexed|match)\b", re.I),
}
# By alias, the tables behind each source of a query, and the names that the source makes itself.
_Sources = dict[str, tuple[tuple[str, ...], set[str]]]


class Uses(NamedTuple):
    tables: tuple[TableUse, ...]
    columns: tuple[ColumnUse, ...]


def parsable(text: str) -> str:
    """With NULL for each placeholder and each computed value."""
    return _UNKNOWN_VALUE.sub(r"\1NULL", _PLACEHOLDER.sub("NULL", _HINT.sub(r"\1", text)))


def uses(text: str, line_of: Callable[[int], int]) -> Uses:
    """Of a `parsable` text. `line_of` is given an offset in it."""
    is_partial = UNKNOWN_NAME in text
    trimmed = _UNKNOWN_CLAUSE.sub(lambda part: part[1] or " " * len(part[0]), text) if is_partial else text
    trees = _parsed(trimmed, text)
    readers = [_Reader(tree, line_of) for tree in trees]
    columns = tuple(dict.fromkeys(column for reader in readers for column in reader.columns()))
    tables = (table for reader in readers for table in reader.tables(is_partial))
    return Uses(tuple(dict.fromkeys(tables)), columns)


def _parsed(*spellings: str) -> list["exp.Expr"]:
    """The first that any dialect can parse."""
    import sqlglot
    from sqlglot import exp

    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    dialects = (dialect for dialect, marks in _DIALECTS.items() if marks.search(spellings[0]))
    for dialect, text in product(dialects, dict.fromkeys(spellings)):
        try:
            trees = [tree for tree in sqlglot.parse(text, dialect=dialect) if tree]
        except Exception:  # A function with too few arguments makes it raise IndexError and the like.
            continue
        if not any(isinstance(tree, exp.Command) for tree in trees):
            return [tree for tree in trees if not isinstance(tree, exp.Create | exp.Alter | exp.Drop)]
    return []


class _Reader:
    def __init__(self, tree: "exp.Expr", line_of: Callable[[int], int]) -> None:
        from sqlglot import exp

        self._tree, self._line_of = tree, line_of
        self._changes = (exp.Insert, exp.Update, exp.Delete, exp.Merge)
        self._queries = (exp.Select, *self._changes)
        self._ctes = {cte.alias.lower(): cte.this for cte in tree.find_all(exp.CTE)}
        self._sources: dict[int, _Sources] = {}

    def tables(self, is_partial: bool) -> Iterator[TableUse]:
        from sqlglot import exp

        targets = {id(self._target(change)): change for change in self._tree.find_all(*self._changes)}
        for table in filter(self._is_stored, self._tree.find_all(exp.Table)):
            change = targets.get(id(table))
            # Every reader sees a row that is added or removed.
            is_whole = is_partial or isinstance(change, exp.Insert | exp.Delete | exp.Merge)
            inserts = (
                isinstance(change, exp.Insert) and isinstance(change.this, exp.Schema) and not is_partial
            )
            yield TableUse(table.name.lower(), change is not None, is_whole, inserts)

    def columns(self) -> Iterator[ColumnUse]:
        from sqlglot import exp

        for node in self._tree.walk():
            if isinstance(node, exp.Column):
                yield from self._column(node)
            elif isinstance(node, exp.Star) and isinstance(node.parent, exp.Select | exp.Returning):
                if not isinstance(node.parent.parent, exp.Exists):
                    yield from self._use(node, False, self._scopes(node, "", "*")[:1])
            elif isinstance(node, exp.Join):
                for name in node.args.get("using") or ():
                    for tables in self._scopes(node, "", name.name.lower())[:1]:
                        yield from (use for table in tables for use in self._use(name, False, ((table,),)))
            elif isinstance(node, exp.Insert) and isinstance(node.this, exp.Schema):
                for name in node.this.expressions:
                    yield from self._use(name, True, self._written(node))
            elif (
                isinstance(node, exp.TableAlias)
                and node.parent
                and isinstance(node.parent.parent, exp.Insert)
            ):
                for name in node.columns if node.parent.arg_key == "this" else ():  # `INTO t AS a (x, y)`
                    yield from self._use(name, True, self._written(node.parent.parent))

    def _column(self, column: "exp.Column") -> Iterator[ColumnUse]:
        from sqlglot import exp

        name, qualifier = column.name.lower(), column.table.lower()
        query = column.find_ancestor(*self._queries)
        if query is None or (name == "default" and not qualifier):
            return
        writes = _is_assigned(column)
        if not qualifier and name in self._sources_of(query) and isinstance(column.parent, exp.Select):
            # An alias alone is the whole row, unless the table has a column of that name.
            yield from self._use(column.this, False, self._scopes(column, name, name))
        elif qualifier in ("inserted", "deleted") or (writes and not qualifier):
            changes = (node for node in _ancestors(column) if isinstance(node, self._changes))
            yield from self._use(column.this, writes, next(filter(None, map(self._written, changes)), ()))
        elif qualifier or not _names_result(column, query):
            yield from self._use(column.this, writes, self._scopes(column, qualifier, name))

    def _use(
        self, name: "exp.Expr", writes: bool, scopes: tuple[tuple[str, ...], ...]
    ) -> Iterator[ColumnUse]:
        if any(scopes) and name.name and UNKNOWN_NAME not in name.name:
            yield ColumnUse(name.name, writes, self._line_of(name.meta.get("start", 0)), scopes)

    def _scopes(self, node: "exp.Expr", qualifier: str, name: str) -> tuple[tuple[str, ...], ...]:
        from sqlglot import exp

        scopes: list[tuple[str, ...]] = []
        for query in _ancestors(node):
            if isinstance(query, exp.CTE):
                break
            if not isinstance(query, self._queries) or (scopes and isinstance(query, exp.Insert)):
                continue
            sources = self._sources_of(query)
            chosen = [source for alias, source in sources.items() if qualifier in ("", alias)]
            if any(name in made for _, made in chosen):
                break
            if chosen:
                scopes.append(tuple(dict.fromkeys(table for tables, _ in chosen for table in tables)))
                if qualifier:
                    break
        return tuple(scopes)

    def _sources_of(self, query: "exp.Expr") -> _Sources:
        from sqlglot import exp

        if id(query) in self._sources:
            return self._sources[id(query)]
        sources = self._sources[id(query)] = {}  # Kept first, since a CTE may select from itself.
        for node in query.walk(prune=lambda node: node is not query and isinstance(node, self._queries)):
            alias = node.alias_or_name.lower() if isinstance(node, exp.Table | exp.Subquery) else ""
            if isinstance(node, exp.Table) and self._is_stored(node):
                sources[alias] = (node.name.lower(),), set()
            elif isinstance(node, exp.Table) and node.name.lower() in self._ctes:
                sources[alias] = self._derived(self._ctes[node.name.lower()])
            elif isinstance(node, exp.Table) and not self._is_alias(node):
                sources[alias] = (UNKNOWN_NAME,), set()
            elif isinstance(node, exp.Subquery) and alias:
                sources[alias] = self._derived(node.this)
        return sources

    def _derived(self, query: "exp.Expr") -> tuple[tuple[str, ...], set[str]]:
        """Only through a `*` does a name outside a subquery mean a table's column."""
        from sqlglot import exp

        select = query.find(exp.Select)
        results = select.expressions if select else []
        stars = [result for result in results if result.is_star]
        scopes = (
            scope for star in stars for scope in self._scopes(star, star.text("table").lower(), "*")[:1]
        )
        made = {result.alias_or_name.lower() for result in results if not result.is_star}
        return tuple(table for scope in scopes for table in scope), made

    def _target(self, change: "exp.Expr") -> "exp.Table | None":
        from sqlglot import exp

        table: exp.Table | None = change.this.find(exp.Table) if change.this else None
        if table and self._is_alias(table):  # `UPDATE o SET ... FROM orders o`
            return next(other for other in change.root().find_all(exp.Table) if other.alias == table.name)
        return table

    def _written(self, change: "exp.Expr") -> tuple[tuple[str, ...], ...]:
        table = self._target(change)
        return ((table.name.lower(),),) if table and self._is_stored(table) else ()

    def _is_alias(self, table: "exp.Table") -> bool:
        is_target = isinstance(table.parent, self._changes) and bool(table.name) and not table.alias
        return is_target and any(
            other.alias == table.name != other.name for other in self._tree.find_all(type(table))
        )

    def _is_stored(self, table: "exp.Table") -> bool:
        name = table.name.lower()
        is_system = table.db.lower() in ("information_schema", "pg_catalog", "sys")
        is_system |= name.startswith(("pg_", "sqlite_")) or name in ("", "dual")
        return not (is_system or name in self._ctes or UNKNOWN_NAME in name or self._is_alias(table))


def _ancestors(node: "exp.Expr") -> Iterator["exp.Expr"]:
    while node.parent:
        yield (node := node.parent)


def _is_assigned(column: "exp.Expr") -> bool:
    """Left of the `=` in a `SET`, or in the list of a `MERGE`'s `INSERT`."""
    from sqlglot import exp

    left = column.parent if isinstance(column.parent, exp.Tuple) else column
    holder = left.parent
    if left.arg_key != "this" or holder is None:
        return False
    is_set = holder.arg_key == "expressions" and isinstance(holder.parent, exp.Update | exp.OnConflict)
    return isinstance(holder, exp.Insert) or (isinstance(holder, exp.EQ) and is_set)


def _names_result(column: "exp.Column", query: "exp.Expr") -> bool:
    """`total` in `SELECT sum(x) AS total ... ORDER BY total`."""
    from sqlglot import exp

    clause = column.find_ancestor(exp.Order, exp.Group, exp.Having, exp.Select)
    aliases = (result.alias.lower() for result in query.expressions)
    return clause is not None and clause.parent is query and column.name.lower() in aliases
