"""Table and Column nodes: the schema that migrations and models give, its owners, and its users."""

import glob
import posixpath
import re
from collections.abc import Iterator
from functools import cache

from graph_model.findings import Finding
from graph_model.graph import Graph, located
from graph_model.ids import file_id, make_id
from graph_model.place import Problem
from graph_model.tree import Tree, folders_above
from graph_model.unseen import Scope, Unseen, add_unseen
from ingest.languages import language_of
from ingest.link.deployment import Deployed, Topology
from ingest.link.finders import Contributions
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.database.field_uses import FIELD_USES, link_field_uses
from ingest.link.wire.database.liquibase import CHANGELOG_PATH, CHANGELOGS
from ingest.link.wire.database.model_uses import MODEL_USES
from ingest.link.wire.database.models import MODELS
from ingest.link.wire.database.records import Change, Model, Query, Statements
from ingest.link.wire.database.schema import Schema
from ingest.link.wire.database.schema_files import CREATED_NAMES, PRISMA_SCHEMAS, SCRIPTS
from ingest.link.wire.database.statements import STATEMENTS
from ingest.link.wire.database.uses import Uses

_UNDOING = re.compile(r"[/._-](down|undo|rollback)\.sql$|/U\d[\d._]*__[^/]*$|/(down|revert|rollbacks?)/")
_MIGRATION_LEDGERS = {
    "alembic_version", "schema_migrations", "django_migrations", "flyway_schema_history", "knex_migrations",
    "__efmigrationshistory",
}  # fmt: skip
_PROJECT_FILES = (
    "pyproject.toml",
    "requirements.txt",
    "package.json",
    "go.mod",
    "pom.xml",
    "build.gradle*",
    "*.csproj",
    "cargo.toml",
    "gemfile",
    "composer.json",
    "mix.exs",
    "dockerfile",
)


def link_tables(
    graph: Graph, tree: Tree, topology: Topology, contributions: Contributions, problems: list[Problem]
) -> list[Finding]:
    statements = [*_in_other_files(graph, tree, problems), *contributions.of(STATEMENTS)]
    by_precedence = sorted(contributions.of(MODELS), key=lambda model: model.is_fallback)
    in_code = {model.key: model for model in reversed(by_precedence)}
    models = sorted(in_code.values(), key=lambda model: model.place)
    models += (model for file in tree.named("*.prisma") for model in PRISMA_SCHEMAS.of(tree, file, problems))
    if not statements and not models:
        return []
    projects = {posixpath.dirname(file) for file in tree.named(*_PROJECT_FILES)}
    schema = Schema(cache(lambda file: _project_of(file, projects)))
    schema.migrate([of_file.migration for of_file in statements])
    models = [schema.respelled(model) for model in models]
    schema.declare(models)
    uses = Uses(graph, schema, models)
    _add_tables(graph, topology, schema, uses)
    queries = [query for of_file in statements for query in of_file.queries]
    for query in queries:
        uses.add_query(query)
    _link_models(schema, uses, models, contributions)
    link_field_uses(graph, uses, models, contributions.of(FIELD_USES))
    uses.finish()
    changes = (change for of_file in statements for change in of_file.migration.changes)
    unread = [change for change in changes if change.action == "unread"]
    problems += (_note_unread(graph, schema, change) for change in unread)
    doubted = {(schema.home_of(change.place.file), change.table) for change in unread}
    findings = [
        finding
        for finding in _unmade(topology, schema, uses, queries)
        if doubted.isdisjoint((schema.home_of(finding.place.file), name) for name in ("", finding.subject))
    ]
    # A table that is only read, and that tests make for themselves, is another application's.
    foreign = {finding.subject for finding in findings} - uses.written
    if foreign:
        foreign &= set(_made_by_tests(graph, tree))
    return [finding for finding in findings if finding.subject not in foreign]


def _note_unread(graph: Graph, schema: Schema, change: Change) -> Problem:
    subject = f"the table {change.table}" if change.table else "a table"
    reason = f"It has a statement that may change {subject}, and that kg cannot read."
    home = schema.home_of(change.place.file)
    table, column = (glob.escape(make_id(kind, home, change.table)) for kind in ("table", "col"))
    scope = Scope(symbols=(table, f"{column}.*") if change.table else (f"{table}*", f"{column}*"))
    add_unseen(graph, Unseen(change.place, "file", reason, "Check the statement's syntax.", scope))
    return Problem(change.place, "unreadable SQL", reason)


def _project_of(file: str, projects: set[str]) -> str:
    above = list(folders_above(file))
    return next((folder for folder in above if folder in projects), above[-1])


def _is_test(graph: Graph, file: str) -> bool:
    return graph.role_of(file_id(file)) == "test"


def _in_other_files(graph: Graph, tree: Tree, problems: list[Problem]) -> Iterator[Statements]:
    for file in tree.named("*.sql"):
        if not _UNDOING.search(file) and not _is_test(graph, file):
            yield SCRIPTS.of(tree, file, problems)
    for file in filter(CHANGELOG_PATH.search, tree.named("*.xml", "*.yaml", "*.yml", "*.json")):
        if not _is_test(graph, file) and (migration := CHANGELOGS.of(tree, file, problems)).changes:
            yield Statements((), migration)


def _made_by_tests(graph: Graph, tree: Tree) -> Iterator[str]:
    """It reads every test, so it is asked only when there is a finding to withdraw."""
    for file in graph.files_of_role("test"):
        if language_of(file) or file.lower().endswith((".sql", ".ddl", ".sh", ".yml", ".yaml", ".xml")):
            yield from CREATED_NAMES.of(tree, file, [])


def _add_tables(graph: Graph, topology: Topology, schema: Schema, uses: Uses) -> None:
    builders: dict[str, list[Deployed]] = {}
    for deployed in topology.services:
        for source in deployed.sources:
            builders.setdefault(schema.home_of(f"{source.home}/"), []).append(deployed)
    for table in schema.tables:
        assert table.place
        names = [column.name for column in table.columns.values()]
        graph.add_node("Table", table.id, table.id, table.name, columns=names or None, **located(table.place))
        for key in table.columns:
            uses.add_column(table, key)
        for deployed in (*topology.running(table.place.file), *builders.get(table.home, ())):
            graph.add_edge(deployed.id, "OWNS", table.id, "inferred")


def _link_models(schema: Schema, uses: Uses, models: list[Model], contributions: Contributions) -> None:
    by_key: dict[str, list[Model]] = {}
    for model in models:
        by_key.setdefault(model.key, []).append(model)
        uses.add_model(model)
    for use in contributions.of(MODEL_USES):
        # Two Prisma schemas can have a model of one name.
        if named := by_key.get(use.key):
            home = schema.home_of(use.place.file)
            for model in [model for model in named if schema.home_of(model.place.file) == home] or named[-1:]:
                uses.add_model_use(use, model)


def _unmade(topology: Topology, schema: Schema, uses: Uses, queries: list[Query]) -> Iterator[Finding]:
    for query in queries:
        if query.must_exist and schema.home_of(query.place.file) in schema.migrated:
            for name in (uses.table_named(table.name, query.place.file) for table in query.tables):
                if not schema.has(name) and "." not in name and name not in _MIGRATION_LEDGERS:
                    message = f"The code uses the table {name}, and no migration makes it."
                    yield code_finding(topology, "unmade-table", "warning", name, message, query.place)
