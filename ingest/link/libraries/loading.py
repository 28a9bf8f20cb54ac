"""Reading and checking the tables of libraries, from `rows/` and from kg.toml."""

import difflib
import importlib
import pkgutil
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

import msgspec

from ingest.languages import languages
from ingest.link.libraries import roles as role_modules
from ingest.link.libraries.patterns import expand
from ingest.link.libraries.row import Library, Row, listed

_S = TypeVar("_S", bound=msgspec.Struct)


class Table(NamedTuple):
    name: str
    library: Library
    rows: list[Row]


class RowError(ValueError):
    def __init__(self, keys: tuple[str | int, ...], reason: str) -> None:
        super().__init__(f"{'.'.join(map(str, keys))}: {reason}")
        self.keys = keys  # From the library's name down to what is wrong.
        self.reason = reason


@cache
def roles() -> dict[str, type[Row]]:
    modules = (
        importlib.import_module(f"{role_modules.__name__}.{module.name}")
        for module in pkgutil.iter_modules(role_modules.__path__)
    )
    return {
        value.role: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Row) and "role" in vars(value)
    }


@cache
def shipped_tables() -> list[Table]:
    sources = sorted((files(__package__) / "rows").iterdir(), key=lambda source: source.name)
    documents = (
        tomllib.loads(source.read_text("utf-8")) for source in sources if source.name.endswith(".toml")
    )
    return [table for document in documents for table in read_tables(document)]


def read_tables(document: Mapping[str, Mapping[str, Any]], **defaults: Any) -> list[Table]:
    return [_table(name, entries, defaults) for name, entries in document.items()]


def _table(name: str, entries: Mapping[str, Any], defaults: Mapping[str, Any]) -> Table:
    header = {key: value for key, value in entries.items() if key not in roles()}
    library = _convert(header, Library, (name,), roles())
    for language in listed(library.language):
        if language not in languages():
            raise RowError(
                (name, "language"), f"there is no language `{language}`. {_advice(language, languages())}"
            )
    _check_paths((name, "imports"), listed(library.imports))
    for path, others in library.types.items():
        _check_paths((name, "types", path), listed(others))
    rows = []
    for role, written in entries.items():
        if role in header:
            continue
        if not isinstance(written, list) or not all(isinstance(row, dict) for row in written):
            raise RowError(
                (name, role), f"`{role}` must be a list of rows, as in [[libraries.{name}.{role}]]."
            )
        for index, fields in enumerate(written):
            rows.append(_row({**defaults, **fields, "library": name}, roles()[role], (name, role, index)))
    return Table(name, library, rows)


def _row(fields: Mapping[str, Any], role: type[Row], keys: tuple[str | int, ...]) -> Row:
    row = _convert(fields, role, keys)
    if not (row.call or row.decorator or row.base):
        raise RowError(keys, "a row needs `call`, `decorator` or `base`.")
    for key in ("call", "decorator", "base"):
        _check_paths((*keys, key), listed(getattr(row, key)))
    try:
        re.compile(row.receiver)
    except re.error as error:
        raise RowError((*keys, "receiver"), f"`receiver` is no regular expression: {error}.") from None
    return row


def _check_paths(keys: tuple[str | int, ...], patterns: Iterable[str]) -> None:
    for pattern in patterns:
        try:
            expand(pattern)
        except ValueError as error:
            raise RowError(keys, f"{error}.") from None


def _convert(
    fields: Mapping[str, Any], kind: type[_S], keys: tuple[str | int, ...], other_keys: Iterable[str] = ()
) -> _S:
    for key in fields:
        if key not in kind.__struct_encode_fields__:
            known = [*kind.__struct_encode_fields__, *other_keys]
            raise RowError((*keys, key), f"there is no key `{key}`. {_advice(key, known)}")
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        reason, _, where = str(error).partition(" - at `$.")
        key = re.split(r"\W", where)[0]
        raise RowError((*keys, key) if key else keys, f"{reason}{f' for `{key}`' * bool(key)}.") from None


def _advice(word: str, known: Iterable[str]) -> str:
    near = difflib.get_close_matches(word, list(known), n=1)
    return f"Did you mean `{near[0]}`?" if near else f"Use one of {', '.join(sorted(known))}."


def line_of(text: str, keys: tuple[str | int, ...]) -> int:
    """The first line of a TOML text by which it has these keys. `tomllib` keeps no lines."""
    lines = text.split("\n")
    for count in range(1, len(lines) + 1):
        for closing in ("", "\n]"):  # A line may be inside a list.
            try:
                value: Any = tomllib.loads("\n".join(lines[:count]) + "\n" + closing)
                for key in keys:
                    value = value[key]
            except (tomllib.TOMLDecodeError, LookupError):
                continue
            return count
    return len(lines)
