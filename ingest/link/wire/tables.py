"""Table nodes: the schema that migrations and models give, who owns it, and the code that uses it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from graph_model.findings import Finding
from graph_model.graph import Confidence, Graph, located
from graph_model.ids import file_id, make_id
from graph_model.place import Place, Problem
from graph_model.tree import Tree, folders_above
from ingest.languages import language_of
from ingest.link.deployment import Deployed, Topology
from ingest.link.finders import Contributions
from ingest.link.wire import sql
from ingest.link.wire.code_findings import code_finding
from ingest.link.wire.model_uses import MODEL_USES
from ingest.link.wire.models import MODELS, Model
from ingest.link.wire.schema_files import read_created_names, read_prisma, read_script
from ingest.link.wire.statements import STATEMENTS, Statement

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


@dataclass
class _Table:
    name: str
    home: str
    place: Place
    columns: list[str] = field(default_factory=list)

    @property
    def id(self) -> str:
        return make_id("table", self.home, self.name)


def link_tables(
    graph: Graph, tree: Tree, topology: Topology, contributions: Contributions, problems: list[Problem]
) -> list[Finding]:
    statements = [*_in_scripts(graph, tree, problems), *contributions.of(STATEMENTS)]
    in_code = {model.key: model for model in reversed(contributions.of(MODELS))}
    models = sorted(in_code.values(), key=lambda model: model.place)
    models += (model for file in tree.named("*.prisma") for model in read_prisma(tree, file))
    if not statements and not models:
        return []
    tables = _Tables(graph, tree, topology)
    tables.define(statements, models)
    tables.use_by_sql(statements, models)
    by_key: dict[str, list[Model]] = {}
    for model in models:
        by_key.setdefault(model.key, []).append(model)
    for use in contributions.of(MODEL_USES):
        for model in tables.nearest(by_key.get(use.key, []), use.place.file):
            tables.use(
                model.table, use.writes, use.source, use.place, model.place.file, use.confidence == "exact"
            )
    # A table that is only read, and that tests make for themselves, is another application's.
    foreign = {finding.subject for finding in tables.findings} - tables.written
    if foreign:
        foreign &= set(_made_by_tests(graph, tree))
    return [finding for finding in tables.findings if finding.subject not in foreign]


def _is_test(graph: Graph, file: str) -> bool:
    return graph.nodes[file_id(file)].properties["role"] == "test"


def _in_scripts(graph: Graph, tree: Tree, problems: list[Problem]) -> Iterator[Statement]:
    for file in tree.named("*.sql"):
        if not re.search(r"[/._]down\.sql$", file) and not _is_test(graph, file):
            parsed = read_script(tree, file)
            problems += (problem for problem in parsed if isinstance(problem, Problem))
            yield from (statement for statement in parsed if isinstance(statement, Statement))


def _made_by_tests(graph: Graph, tree: Tree) -> Iterator[str]:
    """It reads every test, so it is asked only when there is a finding to withdraw."""
    data = tree.named("*.sql", "*.ddl", "*.sh", "*.yml", "*.yaml", "*.xml")
    for file in (*data, *filter(language_of, tree.files)):
        yield from read_created_names(tree, file) if _is_test(graph, file) else ()


class _Tables:
    def __init__(self, graph: Graph, tree: Tree, topology: Topology) -> None:
        self._graph = graph
        self._topology = topology
        self._projects = {posixpath.dirname(file) for file in tree.named(*_PROJECT_FILES)}
        self._home = cache(self._project_of)
        self._tables: dict[str, dict[str, _Table]] = {}  # By name, and then by home.
        self._migrated: set[str] = set()  # The homes that have migrations.
        self.findings: list[Finding] = []
        self.written: set[str] = set()

    def define(self, statements: list[Statement], models: list[Model]) -> None:
        changes = (change for change in statements if change.effect.action not in ("read", "write"))
        for change in sorted(changes, key=lambda change: (_in_order(change.place.file), change.place.line)):
            self._apply(change.effect, change.place)
        self._migrated = {home for homes in self._tables.values() for home in homes}
        for model in models:
            if not self._meant(model.table, model.place.file):
                table = _Table(model.table, self._home(model.place.file), model.place, list(model.columns))
                self._tables.setdefault(model.table, {})[table.home] = table
        builders: dict[str, list[Deployed]] = {}
        for deployed in self._topology.services:
            for source in deployed.sources:
                builders.setdefault(self._home(f"{source.home}/"), []).append(deployed)
        for table in (table for homes in self._tables.values() for table in homes.values()):
            self._add(table, [*self._topology.running(table.place.file), *builders.get(table.home, ())])
        for model in models:
            for table in self._meant(model.table, model.place.file):
                self._graph.add_edge(model.source, "MAPS", table.id, line=model.place.line)

    def use_by_sql(self, statements: list[Statement], models: list[Model]) -> None:
        """JPA's queries name a class where SQL names a table."""
        by_class = {model.class_name: model.table for model in models}
        for statement in statements:
            (action, name, _), place = statement.effect, statement.place
            if action in ("read", "write"):
                name = name if self._tables.get(name) else by_class.get(name, name)
                self.use(name, action == "write", statement.source, place, place.file)
                if statement.must_exist:
                    self._check_made(name, place)

    def nearest(self, models: list[Model], file: str) -> list[Model]:
        """Two Prisma schemas can have a model of one name."""
        return [model for model in models if self._home(model.place.file) == self._home(file)] or models[-1:]

    def _project_of(self, file: str) -> str:
        above = list(folders_above(file))
        return next((folder for folder in above if folder in self._projects), above[-1])

    def _apply(self, effect: sql.Effect, place: Place) -> None:
        home, homes = self._home(place.file), self._tables.setdefault(effect.table, {})
        if effect.action == "create":
            homes.setdefault(home, _Table(effect.table, home, place, list(effect.names)))
        elif (table := homes.get(home)) is None:
            return
        elif effect.action in ("drop", "rename"):
            del homes[home]
            for table.name in effect.names[: effect.action == "rename"]:
                self._tables.setdefault(table.name, {})[home] = table
        elif effect.action in ("add", "remove"):
            kept = [column for column in table.columns if column not in effect.names]
            table.columns = kept + list(effect.names) * (effect.action == "add")

    def _meant(self, name: str, file: str) -> list[_Table]:
        homes = self._tables.get(name, {})
        return [homes[home]] if (home := self._home(file)) in homes else list(homes.values())

    def _add(self, table: _Table, owners: list[Deployed]) -> None:
        self._graph.add_node(
            "Table", table.id, table.id, table.name, columns=table.columns or None, **located(table.place)
        )
        for deployed in owners:
            self._graph.add_edge(deployed.id, "OWNS", table.id, "inferred")

    def use(
        self, name: str, writes: bool, source: str, place: Place, seen_from: str, is_sure: bool = True
    ) -> None:
        tables = self._meant(name, seen_from)
        ids = [table.id for table in tables] or [make_id("table", name)]
        if writes:
            self.written.add(name)
        if not tables:
            self._graph.add_node("Table", ids[0], ids[0], name)
        is_own = not tables or tables[0].home == self._home(seen_from)
        confidence: Confidence = "ambiguous" if ids[1:] else "exact" if is_own and is_sure else "inferred"
        for id in ids:
            self._graph.add_edge(
                source, "WRITES_TABLE" if writes else "READS_TABLE", id, confidence, line=place.line
            )

    def _check_made(self, name: str, place: Place) -> None:
        is_foreign = "." in name or name in _MIGRATION_LEDGERS
        if not self._tables.get(name) and not is_foreign and self._home(place.file) in self._migrated:
            message = f"The code uses the table {name}, and no migration makes it."
            self.findings.append(
                code_finding(self._topology, "unmade-table", "warning", name, message, place)
            )


def _in_order(file: str) -> list[tuple[int, str]]:
    """`V2` comes before `V10`."""
    return [(int(part[:20]), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", file)]
