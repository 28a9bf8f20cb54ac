"""The linker's state in the cache: a record for each file, and a list of those that belong together.

The list grows with the workspace, so an edit writes only what has changed since it was last written whole.
"""

import secrets
from collections.abc import Collection, Mapping

import msgspec

from graph_model.content import digest_of
from graph_model.versions import Lazy, as_dict, changed_keys, revised
from ingest.cache import Cache
from ingest.link import encoding
from ingest.link.state import LinkState, Saved
from ingest.resolve.reads import Question
from ingest.resolve.units import Placement

_KIND = "linked"
_HEAD, _WHOLE, _RECENT = "", "whole", "recent"  # No file has these keys.
_SHARE_KEPT_APART = 16  # Once over one in so many files are recent, the list is written whole.


class _List(msgspec.Struct, array_like=True):
    stamps: dict[str, str]
    digests: dict[str, str]
    answers: dict[str, list[tuple[Question, int]]]
    is_deployed: bool


class _File(msgspec.Struct, array_like=True, gc=False):
    facts: msgspec.Raw  # An edit is compared with them.
    language: str
    role: str
    symbol_ids: list[str]
    placement: Placement
    linked: msgspec.Raw


def save(cache: Cache, state: LinkState, changed: Collection[str]) -> None:
    state.unsaved.update(changed)
    if not cache.exists():
        return
    sources, saved, changed, state.unsaved = state.sources, state.saved, state.unsaved, set()
    if cache.load(_KIND, {_HEAD: state.basis}).get(_HEAD) != saved.head:
        saved, changed = Saved(), state.linked  # Another process saved since, or the cache was lost.
    # One stamp for all, since a digest of each record would need them all in memory at once.
    renewed = dict.fromkeys(filter(state.linked.__contains__, changed), secrets.token_hex(8))
    stamps = revised(saved.stamps, renewed, changed)
    values: dict[str, bytes] = {}
    recent = {*saved.recent, *changed, *changed_keys(saved.digests, sources.digests)}
    # Nothing may stay of a file that is gone.
    is_gone = any(file not in (stamps if file in saved.stamps else sources.digests) for file in recent)
    if is_gone or not saved.head or len(recent) > len(sources.digests) // _SHARE_KEPT_APART:
        values[_WHOLE], recent = _whole_list(state, stamps), set()
    values[_RECENT] = _recent_list(state, stamps, recent)
    of_whole = digest_of(values[_WHOLE]) if _WHOLE in values else _stamps_in(saved.head)[0]
    lists = {_WHOLE: of_whole, _RECENT: digest_of(values[_RECENT])}
    values[_HEAD] = " ".join(lists.values()).encode()
    entries = Lazy(renewed | values, lambda key: values.get(key) or _record_of(key, state))
    cache.save(_KIND, revised(stamps, {**lists, _HEAD: state.basis}), entries, forget=_WHOLE in values)
    state.saved = Saved(values[_HEAD], stamps, sources.digests, recent)


def _record_of(file: str, state: LinkState) -> bytes:
    unit, linked = state.sources.units[file], encoding.encode(state.linked[file])
    record = _File(
        state.sources.packed[file],
        unit.language,
        unit.role,
        unit.own_symbol_ids,
        unit.unnoted_placement,
        linked,
    )
    return msgspec.msgpack.encode(record)


def _whole_list(state: LinkState, stamps: Mapping[str, str]) -> bytes:
    answers = {}
    for name, questions in state.sources.questions().items():
        answers[name] = list(questions.checksums.items())
        questions.unsaved.clear()
    digests = as_dict(state.sources.digests)
    return msgspec.msgpack.encode(_List(as_dict(stamps), digests, answers, state.is_deployed))


def _recent_list(state: LinkState, stamps: Mapping[str, str], files: Collection[str]) -> bytes:
    recent = _List(
        {file: stamps[file] for file in files if file in stamps},
        {file: state.sources.digests[file] for file in files},
        {name: list(questions.unsaved.items()) for name, questions in state.sources.questions().items()},
        state.is_deployed,
    )
    return msgspec.msgpack.encode(recent)


def load(cache: Cache, basis: str) -> LinkState | None:
    head = cache.load(_KIND, {_HEAD: basis}).get(_HEAD, b"")
    lists = cache.load(_KIND, dict(zip((_WHOLE, _RECENT), _stamps_in(head), strict=False)))
    if len(lists) < 2:
        return None
    whole, recent = (msgspec.msgpack.decode(lists.pop(key), type=_List) for key in (_WHOLE, _RECENT))
    stamps, digests = whole.stamps | recent.stamps, whole.digests | recent.digests
    records = cache.load(_KIND, stamps)
    if len(records) < len(stamps):
        return None
    state, packed = LinkState(basis), {}
    state.saved, state.is_deployed = Saved(head, stamps, digests, set(recent.digests)), recent.is_deployed
    while records:
        file, value = records.popitem()
        record = msgspec.msgpack.decode(value, type=_File)
        packed[file] = record.facts.copy()
        unit = state.sources.add(file, record.language, record.role)
        unit.own_symbol_ids, unit.unnoted_placement = record.symbol_ids, record.placement
        linked = state.linked[file] = encoding.decode(record.linked)
        state.index.add(entry for output in linked.outputs for entry in output.entries)
        state.readers.put(file, linked.keys_read)
    state.sources.digests, state.sources.packed = digests, packed
    for name, questions in state.sources.questions().items():
        questions.unsaved = dict(recent.answers[name])
        questions.checksums = dict(whole.answers.get(name, ())) | questions.unsaved
    return state


def _stamps_in(head: bytes) -> list[str]:
    return head.decode().split()
