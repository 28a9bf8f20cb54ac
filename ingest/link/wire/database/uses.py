"""The edges from code to tables and columns. One edge sums up all the uses that a function has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from graph_model.graph import Confidence, Graph, located
from graph_model.ids import file_id
from graph_model.place import Place, split_key
from ingest.link.libraries import plain
from ingest.link.wire.database.records import Column, ColumnUse, Model, ModelUse, Query
from ingest.link.wire.database.schema import Schema, Table
from ingest.link.wire.database.sql import UNKNOWN_NAME

_BY_DOUBT: tuple[Confidence, ...] = ("exact", "inferred", "ambiguous")


@dataclass
class _Edge:
    confidence: Confidence = "ambiguous"
    lines: set[int] = field(default_factory=set)


@dataclass
class _TableEdge(_Edge):
    is_whole: bool = False
    inserts: set[int] = field(default_factory=set)
    dropped: set[str] = field(default_factory=set)


class Uses:
    def __init__(self, graph: Graph, schema: Schema, models: Sequence[Model]) -> None:
        self._graph, self._schema = graph, schema
        self._by_class: dict[str, list[Model]] = {}
        for model in models:
            self._by_class.setdefault(model.class_name, []).append(model)
        self.model_named = cache(self._find_model)
        self._undefined: dict[str, Table] = {}
        self._keys: dict[tuple[str, str], dict[str, str]] = {}  # By a model and a table, each field's column.
        # By source, whether it writes, and target.
        self._to_tables: dict[tuple[str, bool, str], _TableEdge] = {}
        self._to_columns: dict[tuple[str, bool, str], _Edge] = {}
        self._by_star: dict[tuple[str, bool, str], _Edge] = {}
        self.written: set[str] = set()
        self.mapped: dict[str, set[str]] = {}  # For a field's id, those of its columns.

    def tables(self, name: str, seen_from: str) -> list[Table]:
        """One that nothing defines has the columns that code names, unless a migration dropped it."""
        if tables := self._schema.meant(name, seen_from):
            return tables
        if name not in self._undefined:
            table = self._undefined[name] = Table(name, is_open=not self._schema.was_dropped(name))
            self._graph.add_node("Table", table.id, table.id, name)
        return [self._undefined[name]]

    def _find_model(self, class_name: str, seen_from: str) -> Model | None:
        """Many services have a `User`. It is the project's own, the one imported, or the root's only one."""
        if not (named := self._by_class.get(class_name)):
            return None
        home = self._schema.home_of(seen_from)
        if own := [model for model in named if self._schema.home_of(model.place.file) == home]:
            return own[-1]
        imported = {edge.target for edge in self._graph.edges_from(file_id(seen_from))}
        near = [model for model in named if file_id(model.place.file) in imported]
        near = near or [model for model in named if model.place.repo == split_key(seen_from)[0]]
        return near[0] if len(near) == 1 else None

    def table_named(self, name: str, seen_from: str) -> str:
        """JPA's queries name a class where SQL names a table."""
        roots = {split_key(table.home)[0] for table in self._schema.meant(name, seen_from)}
        model = None if split_key(seen_from)[0] in roots else self.model_named(name, seen_from)
        return model.table if model else name

    def add_column(self, table: Table, key: str) -> None:
        column, id = table.columns[key], table.column_id(key)
        self._graph.add_node(
            "Column",
            id,
            id,
            column.name,
            qualified_name=f"{table.name}.{column.name}",
            type=column.type or None,
            required=column.is_required,
            **(located(column.place) if column.place.file else {}),
        )
        self._graph.add_edge(table.id, "HAS_COLUMN", id)

    def add_query(self, query: Query) -> None:
        file, line = query.place.file, query.place.line
        named = {use.name: self.tables(self.table_named(use.name, file), file) for use in query.tables}
        doubts = {table.id: self._doubt(tables, file) for tables in named.values() for table in tables}
        edges: dict[str, list[_TableEdge]] = {}
        for use in query.tables:
            for table in named[use.name]:
                edge = self._table_edge(query.source, use.writes, table, doubts[table.id], line)
                is_mentioned = any(use.name in scope for column in query.columns for scope in column.scopes)
                edge.is_whole |= use.is_whole or not is_mentioned
                edge.inserts.update([line] * use.inserts)
                edges.setdefault(table.id, []).append(edge)
        for column in query.columns:
            for table, key in self._meant(column, named, file):
                is_told = key != "*" and self._use(query.source, table, key, column, doubts[table.id])
                for edge in edges[table.id]:
                    edge.is_whole |= not is_told
                    edge.dropped.update([f"{key}:{column.line}"] * (key in table.dropped))
                for other in table.columns if key == "*" and table.place else ():
                    edge_key = (query.source, False, table.column_id(other))
                    _note(self._by_star.setdefault(edge_key, _Edge()), doubts[table.id], [column.line])

    def _meant(self, column: ColumnUse, named: dict[str, list[Table]], file: str) -> list[tuple[Table, str]]:
        """The tables that a name is of, with its key in each. The key is empty where that cannot be told."""
        for scope in column.scopes:
            keys = [
                (table, self.key_of(self.model_named(name, file), table, column.name))
                for name in scope
                for table in named.get(name, ())
            ]
            if column.name == "*":
                return keys
            known = [(table, key) for table, key in keys if table.place and key in table.columns]
            if known := known or [(table, key) for table, key in keys if key in table.dropped]:
                return known
            if open := [(table, key) for table, key in keys if table.is_open]:
                is_told = len(open) == 1 and UNKNOWN_NAME not in scope
                return open if is_told else [(table, "") for table, _ in open]
        innermost = column.scopes[0] if UNKNOWN_NAME not in column.scopes[0] else ()
        return [(table, "") for name in innermost for table in named.get(name, ())]

    def add_model(self, model: Model) -> None:
        """A field with no symbol, such as Prisma's, maps its column from the model's class or file."""
        symbols = dict(model.symbols)
        for table in self.tables(model.table, model.place.file):
            dropped = []
            for column in model.columns:
                key, place = self.key_of(model, table, column.field), column.place
                line = place.line if place.file == model.place.file else model.place.line
                if key in table.dropped:
                    dropped.append(f"{key}:{line}")
                elif key in table.columns and column.field in symbols:
                    self._graph.add_edge(symbols[column.field], "MAPS", table.column_id(key), line=place.line)
                    self.mapped.setdefault(symbols[column.field], set()).add(table.column_id(key))
                elif key in table.columns:
                    self._graph.add_edge(model.source, "MAPS", table.column_id(key), line=line)
            self._graph.add_edge(
                model.source, "MAPS", table.id, line=model.place.line, dropped=dropped or None
            )

    def add_model_use(self, use: ModelUse, model: Model) -> None:
        tables = self.tables(model.table, model.place.file)
        confidence = _worse(self._doubt(tables, model.place.file), use.confidence)
        for table in tables:
            edge = self._table_edge(use.source, use.writes, table, confidence, use.place.line)
            edge.is_whole |= use.is_whole or not use.fields
            for named in use.fields:
                key = self.key_of(model, table, named.name)
                is_known = key in table.columns and self._use(use.source, table, key, named, confidence)
                edge.is_whole |= named.is_sure and named.writes == use.writes and not is_known
                edge.dropped.update([f"{key}:{named.line}"] * (key in table.dropped and named.is_sure))

    def add_attribute_use(self, source: str, named: ColumnUse, model: Model) -> None:
        tables = self._schema.meant(model.table, model.place.file)
        for table in tables:
            if (key := named.name.lower()) in table.columns:
                self._use(source, table, key, named, self._doubt(tables, model.place.file))

    def add_column_use(
        self, source: str, writes: bool, column: str, confidence: Confidence, lines: Iterable[int]
    ) -> None:
        _note(self._to_columns.setdefault((source, writes, column), _Edge()), confidence, lines)

    def key_of(self, model: Model | None, table: Table, name: str) -> str:
        """The column that a field's name stands for. A naming strategy may change its case and its `_`."""
        if model is None:
            return name.lower()
        if (keys := self._keys.get((model.key, table.id))) is None:
            had = {*table.dropped, *table.columns}
            loose = {plain(key): key for key in (*sorted(table.dropped), *table.columns)}
            keys = self._keys[model.key, table.id] = {"pk": "id"}
            keys |= {key.removesuffix("_id"): key for key in table.columns if key[:-3] not in had}
            keys |= {key: key for key in had}
            for column in model.columns:
                key = column.name.lower()
                keys[column.field.lower()] = key if key in had else loose.get(plain(key), key)
        return keys.get(name.lower(), name.lower())

    def finish(self) -> None:
        for (source, writes, id), edge in self._to_tables.items():
            self._graph.add_edge(
                source,
                "WRITES_TABLE" if writes else "READS_TABLE",
                id,
                edge.confidence,
                line=min(edge.lines),
                lines=_several(edge.lines),
                whole=edge.is_whole,
                inserts=sorted(edge.inserts) or None,
                dropped=sorted(edge.dropped) or None,
            )
        for key, use in (self._by_star | self._to_columns).items():
            source, writes, id = key
            self._graph.add_edge(
                source,
                "WRITES_COLUMN" if writes else "READS_COLUMN",
                id,
                use.confidence,
                line=min(use.lines),
                lines=_several(use.lines),
                via=None if key in self._to_columns else "*",
            )

    def _use(self, source: str, table: Table, key: str, use: ColumnUse, confidence: Confidence) -> bool:
        """Whether the table has the column."""
        if key not in table.columns:
            if not key or not table.is_open or key in table.dropped:
                return False
            table.columns[key] = Column(use.name, Place(""))
            self.add_column(table, key)
        confidence = _worse(confidence, "exact" if use.is_sure else "inferred")
        self.add_column_use(source, use.writes, table.column_id(key), confidence, [use.line])
        return True

    def _doubt(self, tables: list[Table], seen_from: str) -> Confidence:
        is_own = not tables[0].place or tables[0].home == self._schema.home_of(seen_from)
        return "ambiguous" if tables[1:] else "exact" if is_own else "inferred"

    def _table_edge(
        self, source: str, writes: bool, table: Table, confidence: Confidence, line: int
    ) -> _TableEdge:
        self.written.update([table.name] * writes)
        edge = self._to_tables.setdefault((source, writes, table.id), _TableEdge())
        _note(edge, confidence, [line])
        return edge


def _note(edge: _Edge, confidence: Confidence, lines: Iterable[int]) -> None:
    edge.confidence = min(edge.confidence, confidence, key=_BY_DOUBT.index)
    edge.lines.update(lines)


def _worse(first: Confidence, second: Confidence) -> Confidence:
    return max(first, second, key=_BY_DOUBT.index)


def _several(lines: set[int]) -> list[int] | None:
    return sorted(lines) if len(lines) > 1 else None
