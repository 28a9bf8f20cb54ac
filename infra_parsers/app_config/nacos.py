"""Nacos as a configuration store: what a Spring client asks for, and what the workspace seeds it with."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import msgspec

from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.app_config.files import parse
from infra_parsers.app_config.model import ConfigFile, Entry, canonical

_CONFIG = "spring.cloud.nacos.config."
_LISTED = re.compile(r"(sharedconfigs|extensionconfigs|extconfig)\.\d+(\.dataid)?|shareddataids")
_IMPORT = re.compile(r"nacos:([\w.-]+)")
_EXTENSION = re.compile(r"\.(ya?ml|properties)$")
_INSERT = re.compile(
    r"""\b(?:insert(?:\s+ignore)?|replace)\s+into\s+(?:\S+\.)?[`"]?config_info[`"]?\s*(?:\(([^()]*)\)\s*)?values""",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.|'')*+'|[(),;]|[^\s(),;']+""", re.DOTALL)
# The order in Nacos's schema.
_COLUMNS = [
    "id", "data_id", "group_id", "content", "md5", "gmt_create", "gmt_modified", "src_user", "src_ip",
    "app_name", "tenant_id",
]  # fmt: skip
_ESCAPES = {"n": "\n", "r": "", "t": "\t"}
_NOT_SEEDED = re.compile(r"/src/(main|test)/")


def _data_ids(values: dict[str, str]) -> list[str]:
    """Those that a client with this configuration loads, lowest precedence first."""
    if values.get(f"{_CONFIG}enabled") == "false":
        return []
    extension = values.get(f"{_CONFIG}fileextension", "properties")
    imports = (value for key, value in values.items() if key.startswith("spring.config.import"))
    if imported := _IMPORT.findall(" ".join(imports)):
        return imported
    listed = (value for key, value in values.items() if _LISTED.fullmatch(key.removeprefix(_CONFIG)))
    names = (values.get(key) for key in (f"{_CONFIG}prefix", f"{_CONFIG}name", "spring.application.name"))
    profiles = re.findall(r"[\w-]+", values.get("spring.profiles.active", ""))
    name = next(filter(None, names), "")
    stems = [name, *(f"{name}-{profile}" for profile in profiles)] if name else []
    return [*re.findall(r"[\w.-]+", " ".join(listed)), *(f"{stem}.{extension}" for stem in stems)]


class _Row(NamedTuple):
    place: Place
    content: str
    namespace: str
    group: str


class Seeds:
    """Rows for the table `config_info` in SQL scripts, and files that are named for their data ids."""

    def __init__(self, tree: Tree, problems: list[Problem]) -> None:
        self._tree = tree
        self._problems = problems

    def read(self, entries: list[Entry]) -> Iterator[ConfigFile]:
        """What a client with this configuration is given."""
        values = {canonical(entry.key): entry.value for entry in entries}
        shelf = values.get(f"{_CONFIG}namespace", ""), values.get(f"{_CONFIG}group", "DEFAULT_GROUP")
        for rank, data_id in enumerate(_data_ids(values)):
            extension = _EXTENSION.search(data_id)
            name = f"application{extension[0] if extension else '.properties'}"
            for place, text in self._content(data_id, *shelf):
                for file in parse(name, Place(place.file), text, self._problems):
                    file.served, file.rank = True, rank
                    if place.line:  # A row has its line breaks escaped.
                        file.entries = [msgspec.structs.replace(one, place=place) for one in file.entries]
                        file.reads = [msgspec.structs.replace(one, place=place) for one in file.reads]
                    yield file

    def _content(self, data_id: str, namespace: str, group: str) -> list[tuple[Place, str]]:
        """Nothing when several files could be meant. Of dumps, the last by name is the newest."""
        files = [file for file in self._tree.named(data_id.lower()) if not _NOT_SEEDED.search(file)]
        if len(files) > 1:
            files = [file for file in files if "nacos" in posixpath.dirname(file).lower()]
        if rows := self._rows.get(data_id):
            row = max(reversed(rows), key=lambda row: (row.namespace == namespace, row.group == group))
            return [(row.place, row.content)]
        return [(Place(file), self._tree.text(file)) for file in files if len(files) == 1]

    @cached_property
    def _rows(self) -> dict[str, list[_Row]]:
        rows: dict[str, list[_Row]] = {}
        for file in sorted(self._tree.named("*.sql")):
            text = self._tree.text(file)
            for insert in _INSERT.finditer(text) if "config_info" in text else ():
                columns = re.findall(r"\w+", (insert[1] or "").lower()) or _COLUMNS
                for start, values in _tuples(text, insert.end()):
                    row = dict(zip(columns, values, strict=False))
                    place = Place(file, text.count("\n", 0, start) + 1)
                    fields = (row.get(column, "") for column in ("content", "tenant_id", "group_id"))
                    rows.setdefault(row.get("data_id", ""), []).append(_Row(place, *fields))
        return rows


def _tuples(text: str, position: int) -> Iterator[tuple[int, list[str]]]:
    """The rows of one VALUES clause, each with where it starts."""
    depth, start, values = 0, position, [""]
    for token in _TOKEN.finditer(text, position):
        if token[0] == "(":
            depth += 1
            if depth == 1:
                start, values = token.start(), [""]
        elif token[0] == ")":
            depth -= 1
            if depth == 0:
                yield start, values
        elif depth <= 0 and token[0] != ",":
            return
        elif depth == 1 and token[0] == ",":
            values.append("")
        elif depth == 1 and token[0].startswith("'"):
            values[-1] = re.sub(r"(?s)\\(.)|''", _unescaped, token[0][1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPES.get(escape[1], escape[1]) if escape[1] else "'"
