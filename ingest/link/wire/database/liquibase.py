"""Liquibase's changelogs, in XML, YAML or JSON."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from msgspec.structs import replace

from graph_model.place import Place, Problem
from infra_parsers import documents
from ingest.link.parsed_files import ParsedFiles
from ingest.link.wire.database import ddl
from ingest.link.wire.database.records import Action, Change, Column, Migration

CHANGELOG_PATH = re.compile(r"liquibase|change-?(log|set)|/(db|database|schema|migrations?)/", re.IGNORECASE)


class _Element(NamedTuple):
    tag: str
    line: int
    attributes: dict[str, str]  # Its own text is under `sql`.
    children: list["_Element"]


def _changelog(file: str, text: str, problems: list[Problem]) -> Migration:
    roots: list[_Element] = []
    if "databaseChangeLog" in text and file.lower().endswith(".xml"):
        roots = _from_xml(file, text, problems)
    elif "databaseChangeLog" in text:
        roots = [_from_data("", 0, document) for document in documents.load(file, text, problems)]
    changes = (change for root in roots for change in _changes(file, root))
    return Migration(file, tuple(change for change in changes if change.table))


def _from_xml(file: str, text: str, problems: list[Problem]) -> list[_Element]:
    parser, open = expat.ParserCreate(), [_Element("", 0, {}, [])]

    def start(tag: str, attributes: dict[str, str]) -> None:
        open[-1].children.append(_Element(tag.rpartition(":")[2], parser.CurrentLineNumber, attributes, []))
        open.append(open[-1].children[-1])

    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: open.pop()
    parser.CharacterDataHandler = lambda part: open[-1].attributes.update(
        sql=open[-1].attributes.get("sql", "") + part
    )
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        problems.append(Problem(Place(file, error.lineno), "syntax error", "The rest of it is not read."))
    return open[0].children


def _from_data(tag: str, line: int, value: object) -> _Element:
    element = _Element(tag, line, {}, [])
    entries = value.items() if isinstance(value, dict) else (("", item) for item in documents.sequence(value))
    for key, inner in entries:
        if isinstance(inner, dict | list):
            child = _from_data(key, documents.line_of(inner), inner)
            element.children.extend(child.children if key in ("", "columns") else [child])
        elif key:
            element.attributes[key] = str(inner)
    return element


def _changes(file: str, root: _Element) -> Iterator[Change]:
    waiting = [root]
    while waiting:
        element = waiting.pop()
        if element.tag in ("", "databaseChangeLog", "changeSet", "changes"):
            waiting += reversed(element.children)
        else:
            yield from _change(element, Place(file, element.line))


def _change(element: _Element, place: Place) -> Iterator[Change]:
    tag, given = element.tag, element.attributes
    table = (given.get("tableName") or given.get("oldTableName") or given.get("viewName", "")).lower()
    columns = [_column(child, place.file) for child in element.children if child.tag == "column"]
    named = Column(given.get("columnName") or given.get("oldColumnName", ""), place)

    def change(action: Action, *columns: Column, to: str = "") -> Change:
        return Change(action, table, place, tuple(column for column in columns if column.name), to)

    if tag == "sql":
        yield from ddl.changes(given.get("sql", ""), lambda _: place)
    elif tag in ("createTable", "addColumn"):
        yield change("create" if tag == "createTable" else "add", *columns)
    elif tag == "createView":
        yield from (change("create"), change("obscure"))
    elif tag in ("dropTable", "dropView"):
        yield change("drop")
    elif tag == "dropColumn":
        yield change("remove", named, *columns)
    elif tag == "renameTable" and "newTableName" in given:
        yield change("rename", to=given["newTableName"].lower())
    elif tag == "renameColumn" and "newColumnName" in given:
        yield change("rename_column", named, to=given["newColumnName"])
    elif tag == "modifyDataType":
        yield change("alter", replace(named, type=given.get("newDataType", "").lower()))
    elif tag in ("addNotNullConstraint", "dropNotNullConstraint"):
        yield change("alter", replace(named, nullable=tag.startswith("drop")))
    elif tag in ("addDefaultValue", "dropDefaultValue", "addAutoIncrement"):
        yield change("alter", replace(named, has_default=tag.startswith("add")))


def _column(element: _Element, file: str) -> Column:
    given = element.attributes | {k: v for child in element.children for k, v in child.attributes.items()}
    nullable = given.get("nullable", "").lower() != "false" and given.get("primaryKey", "").lower() != "true"
    is_numbered = given.get("autoIncrement", "").lower() == "true"
    has_default = is_numbered or any(name.startswith("defaultValue") for name in given)
    type = given.get("type", "").lower()
    return Column(
        given.get("name", ""), Place(file, element.line), type * ("$" not in type), nullable, has_default
    )


CHANGELOGS = ParsedFiles(_changelog, Migration)
