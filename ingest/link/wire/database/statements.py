"""The SQL in a source file, and the migration that the file is."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model import expressions as ex
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.libraries import name_of
from ingest.link.program import Program
from ingest.link.wire.database import ddl, sql
from ingest.link.wire.database.migrations import is_undoing, read_migration
from ingest.link.wire.database.records import Change, Query, Statements
from ingest.link.wire.database.source_lines import SourceLines
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.flow import spelled
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit

_RUNNING = (
    r"\w*(exec|query|prepare|sql)\w*|raw|text|select|get|fetch(one|all|val|row)?|update|insert|delete|run"
    r"|all|\w*command|statement"
)
_SURELY_RUNNING = re.compile("exec|query|prepare|sql|text|command")
_DEFINITION = re.compile(r"(?:\s|--[^\n]*\n)*(create|alter|drop|rename|if|do|begin|exec|pragma|set)\b", re.I)
# They take queries like SQL, on tables that no migration of the project makes.
_OTHER_ENGINES = re.compile("salesforce|bigquery|athena|snowflake|redshift|databricks|trino", re.IGNORECASE)


def find_statements(program: Program, unit: Unit) -> Iterator[Statements]:
    if unit.role == "test":
        return
    source = SourceLines(program.tree, unit.file)
    queries: list[Query] = []
    changes: list[Change] = []
    defining: dict[Site, ex.Expr] = {}
    for site, argument, text in _written(program, unit) if unit.role != "generated" else ():
        is_query = sql.QUERY.match(text)
        # A second text is the one that undoes the first.
        if ddl.may_define(text) and not is_undoing(site) and defining.setdefault(site, argument) is argument:
            changes += _changes(text, site, source)
        if is_query:
            text, at = sql.parsable(text), _runner(site)
            tables, columns = sql.uses(text, source.of_text(text, at.line))
            queries += [Query(program.actor(at), at.place, tables, columns)] if tables else []
    if queries and unit.role == "production" and not _OTHER_ENGINES.search(program.tree.text(unit.file)):
        queries = [replace(query, must_exist=True) for query in queries]
    migration = read_migration(program, unit, changes)
    if queries or migration.changes or migration.revision:
        yield Statements(tuple(queries), migration)


def _written(program: Program, unit: Unit) -> Iterator[tuple[Site, ex.Expr, str]]:
    for site in calls_named(unit, _RUNNING):
        given = [
            *site.call.arguments[:2],
            *(value for key, value in site.call.keywords if key in ("value", "sql", "query")),
        ]
        is_sure = _SURELY_RUNNING.search(name_of(site))
        for argument in (one for one in given if is_sure or isinstance(one, ex.Text | ex.Concat)):
            for template in program.flow.texts(Term(argument, site.at))[:4]:
                text = spelled(template, sql.UNKNOWN_NAME)
                is_sql = sql.QUERY.match(text) or (_DEFINITION.match(text) and ddl.may_define(text))
                if is_sql and (is_sure or re.search(r"[A-Z]{4}|[*=(,]", text)):
                    yield site, argument, text


def _changes(text: str, site: Site, source: SourceLines) -> Iterator[Change]:
    """A change has the place of its call, which orders it. Its columns have their own lines."""
    place, line_of = site.at.place, source.of_text(text, site.call.line)
    for change in ddl.changes(text, lambda offset: Place(place.file, line_of(offset))):
        yield replace(change, place=place)


def _runner(site: Site) -> At:
    """An annotation's query is run by the method that it is on."""
    scopes = enumerate(site.unit.scopes) if site.call.form == "annotation" else ()
    on = (index for index, scope in scopes if ex.Result(site.number) in scope.decorators)
    return replace(site.at, scope=next(on, site.call.scope))


STATEMENTS = Finder("SQL", Statements, find_statements)
