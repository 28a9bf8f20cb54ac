"""What the SQL and the migrations in a source file do to tables."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from graph_model import expressions as ex
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.libraries import name_of, receiver_of
from ingest.link.program import Program
from ingest.link.wire import sql
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.flow import spelled
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit

_RUNNING = (
    r"\w*(exec|query|prepare|sql)\w*|raw|text|select|get|fetch(one|all|val|row)?|update|insert|delete|run"
    r"|all|\w*command"
)
_SURELY_RUNNING = re.compile("exec|query|prepare|sql|text|command")
# They take queries like SQL, on tables that no migration of the project makes.
_OTHER_ENGINES = re.compile("salesforce|bigquery|athena|snowflake|redshift|databricks|trino", re.IGNORECASE)


class Statement(msgspec.Struct, frozen=True):
    effect: sql.Effect
    place: Place
    source: str
    must_exist: bool = False  # It is a finding if no migration makes the table.


def find_statements(program: Program, unit: Unit) -> Iterator[Statement]:
    if unit.role == "test":
        return
    written = list(_written(program, unit)) if unit.role != "generated" else []
    must_exist = (
        bool(written)
        and unit.role == "production"
        and not _OTHER_ENGINES.search(program.tree.text(unit.file))
    )
    for effect, at in (*written, *_built(unit)):
        yield Statement(effect, at.place, program.actor(at), must_exist)


def _written(program: Program, unit: Unit) -> Iterator[tuple[sql.Effect, At]]:
    for site in calls_named(unit, _RUNNING):
        given = [
            *site.call.arguments[:2],
            *(value for key, value in site.call.keywords if key in ("value", "sql", "query")),
        ]
        is_sure = _SURELY_RUNNING.search(name_of(site))
        for argument in (one for one in given if is_sure or isinstance(one, ex.Text | ex.Concat)):
            for template in program.flow.texts(Term(argument, site.at))[:4]:
                text = sql.unguarded(spelled(template, sql.UNKNOWN_NAME))
                if sql.STATEMENT.match(text) and (is_sure or re.search(r"[A-Z]{4}|[*=(,]", text)):
                    yield from ((effect, _runner(site)) for effect in sql.effects(text) or ())


def _runner(site: Site) -> At:
    """An annotation's query is run by the method that it is on."""
    scopes = enumerate(site.unit.scopes) if site.call.form == "annotation" else ()
    on = (index for index, scope in scopes if ex.Result(site.number) in scope.decorators)
    return replace(site.at, scope=next(on, site.call.scope))


def _built(unit: Unit) -> Iterator[tuple[sql.Effect, At]]:
    """The migrations of Alembic, Rails, Knex, Entity Framework and Laravel."""
    for site in calls_named(unit, "createtable|create"):
        if name_of(site) == "createtable" or ex.last_name(receiver_of(site) or ex.OPAQUE) == "Schema":
            named = (*site.call.arguments, dict(site.call.keywords).get("name"))[0]
            if isinstance(named, ex.Text):
                yield sql.Effect("create", named.value.lower()), site.at


STATEMENTS = Finder("SQL", Statement, find_statements)
