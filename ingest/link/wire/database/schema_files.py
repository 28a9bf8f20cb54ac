"""The tables in files that are not source: SQL scripts and Prisma schemas."""

import re
from collections.abc import Iterator

from graph_model.ids import file_id
from graph_model.place import Place, Problem
from ingest.languages.markup import Lines
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.database import ddl, sql
from ingest.link.wire.database.records import Change, Column, Migration, Model, Query, Statements

_DOWN = re.compile(
    r"--\s*(?:\+goose |\+migrate |migrate:|!)downs?\b|^-+ create above / drop below", re.I | re.M
)
_ROWS = re.compile(r"^COPY [^\n]* FROM stdin;\n.*?^\\\.$|^INSERT INTO [^\n]*;$", re.MULTILINE | re.DOTALL)
_NAMED_QUERY = re.compile(r"^--\s*name:.*\n", re.MULTILINE)
_APPLIED = re.compile(r"""INSERT INTO ["`]?schema_migrations\b[^;]*""")
_PRISMA_MODEL = re.compile(r"^model\s+(\w+)\s*\{(.*?)^\}", re.MULTILINE | re.DOTALL)
_PRISMA_FIELD = re.compile(r"^[ \t]*(\w+)[ \t]+(\w+)(?:\([^)]*\))?(\[\]|\?)?(.*)", re.MULTILINE)
_PRISMA_SCALARS = ("String", "Boolean", "Int", "BigInt", "Float", "Decimal", "DateTime", "Json", "Bytes")
_CREATED = re.compile(r"""create\s+table\s+(?:if\s+not\s+exists\s+)?[`"\[]?([\w-]+)""")


def script_changes(file: str, text: str) -> list[Change]:
    """What undoes a migration is left out, and so are the rows of a dump."""
    forward = _ROWS.sub(lambda rows: "\n" * rows[0].count("\n"), _DOWN.split(text)[0])
    lines = Lines(forward)
    return list(ddl.changes(forward, lambda offset: Place(file, lines.of(offset))))


def _script(file: str, text: str, problems: list[Problem]) -> Statements:
    versions = (int(number) for rows in _APPLIED.findall(text) for number in re.findall(r"\d{14}", rows))
    migration = Migration(file, tuple(script_changes(file, text)), includes_until=max(versions, default=0))
    return Statements(tuple(_named_queries(file, text)), migration)


def _named_queries(file: str, text: str) -> Iterator[Query]:
    """The queries that sqlc, Yesql and their like turn into functions."""
    heads = list(_NAMED_QUERY.finditer(text))
    ends = [*(head.start() for head in heads[1:]), len(text)]
    for head, end in zip(heads, ends, strict=False):
        query = sql.parsable(text[head.end() : end])
        if sql.QUERY.match(query):
            yield _query(Place(file, text.count("\n", 0, head.end()) + 1), query)


def _query(place: Place, text: str) -> Query:
    tables, columns = sql.uses(text, lambda offset: place.line + text.count("\n", 0, offset))
    return Query(file_id(place.file), place, tables, columns)


def _prisma(file: str, text: str, problems: list[Problem]) -> list[Model]:
    lines, models = Lines(text), []
    stored = {*_PRISMA_SCALARS, "Unsupported", *re.findall(r"^enum\s+(\w+)", text, re.MULTILINE)}
    related = {model[1] for model in _PRISMA_MODEL.finditer(text)}
    for model in _PRISMA_MODEL.finditer(text):
        columns = []
        for field in _PRISMA_FIELD.finditer(text, *model.span(2)):
            name, type, shape, attributes = field.groups("")
            # A type of another file is an enum or a model, and only an enum can have a default.
            if type in stored or (type not in related and "@default" in attributes):
                mapped = re.search(r'@map\(\s*(?:name:\s*)?"([^"]+)"', attributes)
                place, has_default = Place(file, lines.of(field.start(1))), "@default" in attributes
                columns.append(
                    Column(mapped[1] if mapped else name, place, type, bool(shape), has_default, name)
                )
        table = (re.search(r'@@map\(\s*(?:name:\s*)?"([^"]+)"', model[2]) or model)[1].lower()
        place = Place(file, lines.of(model.start()))
        models.append(Model(f"prisma {model[1].lower()}", table, place, file_id(file), tuple(columns)))
    return models


def _created_names(file: str, text: str, problems: list[Problem]) -> set[str]:
    """Of the tables that any text, such as a test's source, seems to create."""
    lowered = text.lower()
    return set(_CREATED.findall(lowered)) if "table" in lowered else set()


SCRIPTS = ParsedFiles(_script, Statements)
PRISMA_SCHEMAS = ParsedFiles(_prisma)
CREATED_NAMES = ParsedFiles(_created_names)
