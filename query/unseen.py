"""Which of the things that kg could not read bear on an answer."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote
from weakref import WeakKeyDictionary

import msgspec

from cypher.store import Store
from graph_model.content import digest_of
from graph_model.unseen import ANY, UNSEEN_NOTE, Scope, Unseen, overlap
from query.freshness import advised_for, remedy


class UnseenItem(msgspec.Struct):
    """An entry of an answer's `unseen`."""

    repo: str | None
    path: str | None
    line: int | None  # Of the first name that was asked about, or else of the record.
    reason: str
    remedy: str
    kind: str
    names: list[str] = []  # Those that were asked about and that it mentions.


class Records:
    def __init__(self, records: Sequence[Unseen]) -> None:
        self._records = records

    def all(self) -> list[UnseenItem]:
        return [_item(record, []) for record in self._records]

    def touching(self, scope: Scope) -> list[UnseenItem]:
        mentioned: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for name in self._mentions.keys() & {*scope.names, *scope.symbols}:
            for number, line in self._mentions[name]:
                mentioned[number].append((line, _spoken(name)))
        for number, pattern in self._globs:
            if any(map(pattern.match, scope.symbols)):
                mentioned.setdefault(number, [])
        for number in range(len(self._records)) if ANY in scope.names else self._not_only_named:
            if _touches_unnamed(self._records[number].scope, scope):
                mentioned.setdefault(number, [])
        return [_item(self._records[number], sorted(names)) for number, names in sorted(mentioned.items())]

    @cached_property
    def _not_only_named(self) -> list[int]:
        scopes = enumerate(record.scope for record in self._records)
        return [number for number, one in scopes if one.environments or one.routes or ANY in one.names]

    @cached_property
    def _mentions(self) -> dict[str, list[tuple[int, int]]]:
        """For each name and id, the records that have it, with its line there."""
        mentions = defaultdict(list)
        for number, record in enumerate(self._records):
            for name, line in _names_with_lines(record):
                mentions[name].append((number, line))
        return mentions

    @cached_property
    def _globs(self) -> list[tuple[int, re.Pattern[str]]]:
        return [
            (number, re.compile("|".join(map(fnmatch.translate, record.scope.symbols))))
            for number, record in enumerate(self._records)
            if record.scope.symbols and not record.symbol_lines
        ]


_loaded: WeakKeyDictionary[Store, tuple[str, Records]] = WeakKeyDictionary()


def touching(store: Store, scope: Scope) -> list[UnseenItem]:
    """In the order of their places. An answer about this scope is complete only if there are none."""
    digest = store.summary().unseen_digest
    if not digest:
        reason = "The last finished ingest did not record what it could not read."
        advice = remedy(store, "Run `kg ingest`.")
        return [UnseenItem(None, None, None, reason, advice, "stage")] if scope != Scope() else []
    if store not in _loaded or _loaded[store][0] != digest:
        text = store.note(UNSEEN_NOTE) or "[]"
        records = msgspec.json.decode(advised_for(store, text), type=list[Unseen])
        _loaded[store] = digest_of(text.encode()), Records(records)
    return _loaded[store][1].touching(scope)


def _touches_unnamed(recorded: Scope, asked: Scope) -> bool:
    has_any_name = recorded.names[:1] == (ANY,) or asked.names[:1] == (ANY,)
    return (
        (has_any_name and bool(recorded.names and asked.names))
        or overlap(recorded.routes, asked.routes)
        or recorded.shares_deployment(asked)
    )


def _names_with_lines(record: Unseen) -> Iterator[tuple[str, int]]:
    names = record.scope.names
    yield from zip(names, record.name_lines or [record.place.line] * len(names), strict=True)
    yield from zip(record.scope.symbols, record.symbol_lines, strict=False)


def _spoken(name: str) -> str:
    """A symbol's id ends in its qualified name."""
    return unquote(name.rpartition(":")[2].partition("~")[0]) if name.startswith("sym:") else name


def _item(record: Unseen, mentions: list[tuple[int, str]]) -> UnseenItem:
    place = record.place
    line = mentions[0][0] if mentions else place.line
    names = list(dict.fromkeys(name for _, name in mentions if name != ANY))
    return UnseenItem(
        place.repo or None, place.path or None, line or None, record.reason, record.remedy, record.kind, names
    )
