"""What SQL does to a schema.

It reads tokens and no grammar. A parser rejects a whole statement for one clause of another dialect, and a
lost `ALTER TABLE` would leave the table wrong from then on.
"""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from graph_model.place import Place
from ingest.link.wire.database.records import Change, Column
from ingest.link.wire.database.sql import UNKNOWN_NAME

_TOKEN = re.compile(
    r"""(?:--|#\s)[^\n]*|/\*.*?(?:\*/|\Z)|('(?:[^'\\]|\\'(?![\s,);])|\\)*'|"[^"]*"|`[^`]*`|\[[^\]\d][^\]\n]*\]"""
    r"|\$\w*\$|[$#]?\{[^{}]*\}\w*|\w[\w$]*|\S)",
    re.DOTALL,
)
_BATCH_END = re.compile(r"\ngo[ \t]*$", re.IGNORECASE | re.MULTILINE)  # T-SQL's.
_MODIFIERS = (
    r"(?:(?:or|replace|alter|global|local|temp|temporary|unlogged|virtual|foreign|external|materialized"
    r"|recursive|cached|memory|ignore)\s+)*"
)
_DEFINING = re.compile(
    rf"\b(create|alter|drop|rename)\s+{_MODIFIERS}(table|view)\b|\b(sp_rename)\b", re.IGNORECASE
)
_HEADS = ("create table", "alter table", "drop table")
_MISSPELLED = re.compile(r"^\s*(?:[acd]\w{2,6}\s+table|(?:create|alter|drop)\s+t\w{3,5})\b", re.I | re.M)
# What a function does when it is called is no migration.
_DEFERRED = re.compile(r"create (or (replace|alter) )?(function|procedure|proc|trigger|event)\b|comment on\b")
_CONSTRAINTS = frozenset({"constraint", "primary", "foreign", "unique", "check", "fulltext", "spatial"})
_KEYWORDS_OR_NAMES = frozenset({"index", "key", "exclude", "period", "system", "projection"})
_NO_COLUMNS = _CONSTRAINTS | _KEYWORDS_OR_NAMES | {"partition", "default"}
_AFTER_TYPE = _CONSTRAINTS | {
    "not", "null", "default", "references", "collate", "generated", "as", "auto_increment", "autoincrement",
    "identity", "comment", "on", "first", "after", "using", "charset", "end", "go",
}  # fmt: skip
_ALTERATIONS = frozenset({
    "add", "drop", "alter", "modify", "change", "rename", "algorithm", "lock", "engine", "owner", "set",
    "convert", "validate", "enable", "disable", "auto_increment", "comment",
})  # fmt: skip
# What else `ALTER TABLE` takes in PostgreSQL, MySQL, T-SQL, Oracle, Snowflake and ClickHouse.
_OTHER_ALTERATIONS = re.compile(
    "attach|detach|cluster|(no)?inherit|no|not|of|replica|reset|force|with(out)?|(no)?check|switch|rebuild|order"
    "|default|char(acter|set)|collate|discard|import|partition|truncate|coalesce|reorganize|exchange|analyze"
    "|optimize|repair|remove|upgrade|row_format|move|shrink|(no)?(parallel|logging|cache|compress)|read|split"
    "|merge|unset|update|delete|materialize|clear|freeze|options|tablespace|replace|constraint|foreign|primary"
)
_UNCLOSED = "(("  # In place of a parenthesis that a statement lacks.
_FILLED = frozenset({"default", "generated", "as", "auto_increment", "autoincrement", "identity"})


class _Token(NamedTuple):
    """A name with its schema is one token, and so is all that is in a pair of parentheses."""

    text: str
    word: str  # In lower case. A quoted name keeps its quotes, so it is no keyword.
    start: int
    inside: Sequence["_Token"] = ()

    @property
    def name(self) -> str:
        return self.text.strip("\"'`[]")


def may_define(text: str) -> bool:
    return _DEFINING.search(text) is not None


def changes(text: str, place_of: Callable[[int], Place]) -> Iterator[Change]:
    """`place_of` is given an offset in the text. A statement may be inside an `IF` or a `DO` block."""
    reader = _Reader(place_of)
    for statement in _split(_tokens(text), ";") if may_define(text) or _MISSPELLED.search(text) else ():
        if _DEFERRED.match(_words(statement[:4])):
            continue
        if _is_misspelled(statement):
            named = _without(statement[2:], "if not exists", "if exists", "only")
            yield Change("unread", _table(named[0]) if named else "", place_of(statement[0].start))
        starts = [
            (index, head)
            for index, token in enumerate(statement)
            if (head := _DEFINING.match(text, token.start))
        ]
        ends = [*(index for index, _ in starts[1:]), len(statement)]
        for (index, head), end in zip(starts, ends, strict=False):
            rest = [token for token in statement[index:end] if token.start >= head.end()]
            read = reader.statement((head[1] or head[3]).lower(), (head[2] or "").lower(), rest)
            for change in read:
                if re.fullmatch(r"\w[\w$ -]*", change.table):
                    yield change
                elif change.action == "unread" and UNKNOWN_NAME not in _words(rest[:4]):
                    yield replace(change, table="")
            if not rest and index == 0:
                yield Change("unread", "", place_of(head.start()))


def _is_misspelled(statement: Sequence[_Token]) -> bool:
    """`ALTR TABLE` or `DROP TABEL`."""
    head = _words(statement[:2])
    if head in _HEADS or not _MISSPELLED.match(head):
        return False
    return any(
        abs(len(head) - len(near)) < 2 for near in difflib.get_close_matches(head, _HEADS, cutoff=0.85)
    )


def _tokens(text: str) -> list[_Token]:
    levels: list[list[_Token]] = [[]]
    in_function = ""  # The dollar quote that ends its body.
    for match in _TOKEN.finditer(text):
        token, level = match[1], levels[-1]
        if not token or in_function:
            in_function = "" if token == in_function else in_function
        elif token[0] == token[-1] == "$" and token != "$":
            in_function = token if level and level[-1].word == "as" else ""
        elif token == "(":
            levels.append([])
            level.append(_Token("(", "(", match.start(), levels[-1]))
        elif token == ")" and len(levels) > 1:
            del levels[-1]
        elif token == ";" or (token.lower() == "go" and _BATCH_END.match(text, match.start() - 1)):
            levels[0] += [_Token(_UNCLOSED, _UNCLOSED, match.start())] * (len(levels) > 1)
            del levels[1:]
            levels[0].append(_Token(";", ";", match.start()))
        elif len(level) > 1 and level[-1].text == ".":
            level[-2:] = [_Token(token, token.lower(), level[-2].start)]
        else:
            level.append(_Token(token, token.lower(), match.start()))
    return levels[0] + [_Token(_UNCLOSED, _UNCLOSED, len(text))] * (len(levels) > 1)


def _split(tokens: Sequence[_Token], separator: str = ",") -> list[Sequence[_Token]]:
    cuts = [-1, *(index for index, token in enumerate(tokens) if token.text == separator), len(tokens)]
    return [tokens[start + 1 : end] for start, end in pairwise(cuts) if end > start + 1]


def _words(tokens: Sequence[_Token]) -> str:
    return " ".join(token.word for token in tokens)


def _without(tokens: Sequence[_Token], *phrases: str) -> Sequence[_Token]:
    """Less each of these that it starts with, in turn."""
    for phrase in phrases:
        length = phrase.count(" ") + 1
        tokens = tokens[length:] if _words(tokens[:length]) == phrase else tokens
    return tokens


def _table(token: _Token) -> str:
    return "" if UNKNOWN_NAME in token.word else token.name.lower().rpartition(".")[2].strip("[]")


def _is_alteration(item: Sequence[_Token]) -> bool:
    """Whether it is a clause of `ALTER TABLE`, with all that such a clause needs."""
    action, rest = item[0].word, _without(item[1:], "column", "if not exists", "if exists")
    if action == "rename" and _words(item[1:2]) == "column":
        return len(rest) > 2 and rest[1].word == "to"
    if action in _ALTERATIONS:
        return bool(rest)
    return bool(_OTHER_ALTERATIONS.fullmatch(action)) or _words(item[1:2]) == "="


def _is_column(item: Sequence[_Token]) -> bool:
    """`key text` is a column, and `key by_name (name)` an index."""
    if item[0].word not in _KEYWORDS_OR_NAMES:
        return item[0].word not in _NO_COLUMNS
    listed = next((token.inside for token in _without(item[1:], "if not exists")[:3] if token.inside), None)
    return not listed or listed[0].word.isdecimal() or item[1:3][-1].word in _AFTER_TYPE


class _Reader:
    def __init__(self, place_of: Callable[[int], Place]) -> None:
        self._place_of = place_of

    def statement(self, verb: str, kind: str, tokens: Sequence[_Token]) -> Iterator[Change]:
        tokens = _without(tokens, "if not exists", "if exists", "only")
        if not tokens:
            return
        table, place = _table(tokens[0]), self._place_of(tokens[0].start)
        is_open_ended = UNKNOWN_NAME in _words(tokens)  # The rest may be in the part that is not known.
        is_unbalanced = any(token.text in (_UNCLOSED, ")", "'") for token in tokens)
        if (is_unbalanced or (verb == "alter" and len(tokens) < 2)) and not is_open_ended:
            yield Change("unread", table, place)
        tokens = [token for token in tokens if token.text not in (_UNCLOSED, ")")]
        if verb == "create":
            yield from self._created(table, place, kind, tokens[1:])
        elif verb == "drop":
            yield from (Change("drop", _table(item[0]), place) for item in _split(tokens))
        elif verb == "rename":
            pairs = (item for item in _split(tokens) if len(item) > 2)
            yield from (Change("rename", _table(old), place, to=_table(new)) for old, _, new, *_ in pairs)
        elif verb == "sp_rename":
            yield from _renamed_by_procedure([t.name for t in tokens if t.text.startswith("'")], place)
        else:
            action = ""
            rest = _without(tokens[1:], "*")
            for item in _split(rest[3:] if _words(rest[:2]) == "on cluster" else rest):
                # T-SQL says `add` or `drop column` once for a list of columns.
                is_continued = action in ("add", "drop column") and item[0].word not in _ALTERATIONS
                if not is_continued:
                    action = "drop column" if _words(item[:2]) == "drop column" else item[0].word
                if kind == "table" and not (is_continued or is_open_ended or _is_alteration(item)):
                    yield Change("unread", table, self._place_of(item[0].start))
                    continue
                yield from self._altered(table, action.split()[0], item if is_continued else item[1:])

    def _created(self, table: str, place: Place, kind: str, rest: Sequence[_Token]) -> Iterator[Change]:
        items = _split(rest[0].inside) if rest else []
        keys = {
            key[0].name.lower()
            for item in items
            if not _is_column(item) and "primary key" in _words(item)
            for key in _split(next((token.inside for token in item if token.inside), ()))
        }
        declared = [self._column(item) for item in items if _is_column(item) and item[0].word != "like"]
        columns = [replace(c, nullable=False) if c.name.lower() in keys else c for c in declared]
        if kind == "view":
            columns = [Column(column.name, column.place) for column in columns]
        known = tuple(column for column in columns if _is_named(column))
        yield Change("create", table, place, known)
        is_copied = any(item[0].word == "like" for item in items) or "inherits" in _words(rest)
        if not known or is_copied or len(known) < len(columns):
            yield Change("obscure", table, place)

    def _altered(self, table: str, action: str, item: Sequence[_Token]) -> Iterator[Change]:
        if (
            not item
            or not _is_column(item)
            or (action == "drop" and item[1:] and item[0].word in _NO_COLUMNS)
        ):
            return
        item = _without(item, "column", "if not exists", "if exists")
        if not item:
            return
        place = self._place_of(item[0].start)
        named = (Column(item[0].name, place),)
        if item[0].inside:
            for inner in _split(item[0].inside):
                yield from () if inner[0].inside else self._altered(table, action, inner)
        elif not _is_named(named[0]):
            yield Change("obscure", table, place)
        elif action == "add":
            yield Change("add", table, place, (self._column(item),))
        elif action == "drop":
            yield Change("remove", table, place, named)
        elif action == "rename" and len(item) > 2 and item[1].word == "to":
            yield Change("rename_column", table, place, named, item[2].name)
        elif action == "rename":
            yield from (
                Change("rename", table, place, to=_table(new)) for new in _without(item, "to", "as")[:1]
            )
        elif action == "change" and item[1:]:
            yield Change("rename_column", table, place, named, item[1].name)
            yield Change("alter", table, place, (self._column(item[1:]),))
        elif action == "modify":
            yield Change("alter", table, place, (self._column(item),))
        elif action == "alter":
            yield Change("alter", table, place, (self._amended(named[0], item[1:]),))

    def _amended(self, column: Column, rest: Sequence[_Token]) -> Column:
        words = _words(rest)
        if setting := re.match(r"(set|drop|add) (not null|default|generated|identity)", words):
            is_set = setting[1] != "drop"
            is_null = setting[2] == "not null"
            return replace(column, nullable=not is_set) if is_null else replace(column, has_default=is_set)
        if words.startswith(("type ", "set data type ")):
            return replace(column, type=_type(_without(rest, "set data", "type")))
        if words.startswith(("set ", "drop ", "reset ", "restart", "rename ")):
            return column
        return replace(column, type=_type(rest), nullable="not null" not in words)  # T-SQL's.

    def _column(self, item: Sequence[_Token]) -> Column:
        type, words = _type(item[1:]), _words(item[1:])
        is_key = "primary key" in words
        is_filled = "serial" in type or not _FILLED.isdisjoint(words.replace("default null", "").split())
        return Column(
            item[0].name,
            self._place_of(item[0].start),
            type,
            nullable=not (is_key or "not null" in words or "serial" in type),
            # SQLite numbers an integer key by itself, and the dialect is not known.
            has_default=None if is_key and type == "integer" and not is_filled else is_filled,
        )


def _is_named(column: Column) -> bool:
    return UNKNOWN_NAME not in column.name and re.fullmatch(r"\w[\w$ .-]*", column.name) is not None


def _type(tokens: Sequence[_Token]) -> str:
    """Without the values of an enum, which may be long."""
    type = ""
    for token in tokens:
        if token.word in _AFTER_TYPE or (token.word == "character" and type):
            break
        if token.text == "(":
            sizes = "".join(inner.word for inner in token.inside)
            type += f"({sizes})" if re.fullmatch(r"[\d,]+|max", sizes) else ""
        else:
            type += (
                f" {token.name.lower()}"
                if token.name[:1].isalpha()
                else token.text[:1] * (token.text in "[]")
            )
    return "" if UNKNOWN_NAME in type else type.strip()


def _renamed_by_procedure(arguments: list[str], place: Place) -> Iterator[Change]:
    """T-SQL's `sp_rename 'table.old', 'new', 'COLUMN'`."""
    if len(arguments) > 1:
        path = [part.strip("[]") for part in arguments[0].split(".")]
        kind = "".join(arguments[2:3]).lower()
        if kind == "column" and path[1:]:
            yield Change("rename_column", path[-2].lower(), place, (Column(path[-1], place),), arguments[1])
        elif kind in ("", "object"):
            yield Change("rename", path[-1].lower(), place, to=arguments[1].lower())
