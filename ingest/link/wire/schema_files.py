"""The tables in files that are not source: SQL scripts and Prisma schemas."""

import re
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from graph_model.ids import file_id
from graph_model.place import Place, Problem
from graph_model.tree import Tree
from ingest.link.wire import sql
from ingest.link.wire.models import Model
from ingest.link.wire.statements import Statement

_PRISMA_MODEL = re.compile(r"^model\s+(\w+)\s*\{(.*?)^\}", re.MULTILINE | re.DOTALL)
_CREATED = re.compile(r'(?i)create\s+table\s+(?:if not exists\s+)?\S*?(\w+)[`"\]]?\s')
_T = TypeVar("_T")


class _Reader(Generic[_T]):
    """The join runs after every edit, so a file is parsed again only when its digest changes."""

    def __init__(self, parse: Callable[[str, str], Iterator[_T]]) -> None:
        self._parse = parse
        self._parsed: dict[str, tuple[str, list[_T]]] = {}

    def __call__(self, tree: Tree, file: str) -> list[_T]:
        digest = tree.digests[file]
        if file not in self._parsed or self._parsed[file][0] != digest:
            self._parsed[file] = digest, list(self._parse(file, tree.text(file)))
        return self._parsed[file][1]


@_Reader
def read_script(file: str, text: str) -> Iterator[Statement | Problem]:
    for line, statement in sql.definitions(text):
        place, effects = Place(file, line), sql.effects(statement)
        if effects is None and (named := _CREATED.match(statement)):
            effects = [sql.Effect("create", named[1].lower())]
            yield Problem(place, "unreadable SQL", "The columns of this table are not known.")
        yield from (Statement(effect, place, file_id(file)) for effect in effects or ())


@_Reader
def read_prisma(file: str, text: str) -> Iterator[Model]:
    for model in _PRISMA_MODEL.finditer(text):
        mapped = re.search(r'@@map\(\s*(?:name:\s*)?"([^"]+)"', model[2])
        place = Place(file, text.count("\n", 0, model.start()) + 1)
        columns = tuple(re.findall(r"^\s*(\w+)\s", model[2], re.MULTILINE))
        yield Model(f"prisma {model[1].lower()}", (mapped or model)[1].lower(), place, file_id(file), columns)


@_Reader
def read_created_names(file: str, text: str) -> Iterator[str]:
    return iter(sql.created_names(text))
