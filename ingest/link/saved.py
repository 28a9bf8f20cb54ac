"""The linker's state in the cache: a record for each file, and one that lists those that belong together."""

from collections.abc import Collection

import msgspec

from graph_model.code import FileFacts
from graph_model.content import digest_of
from ingest.cache import Cache
from ingest.link import encoding
from ingest.link.state import LinkState
from ingest.resolve.reads import Question

_KIND = "linked"
_WHOLE = ""  # No file has this key.


class _Whole(msgspec.Struct, array_like=True):
    stamps: dict[str, str]
    digests: dict[str, str]
    answers: dict[str, list[tuple[Question, int]]]
    is_deployed: bool


class _File(msgspec.Struct, array_like=True, gc=False):
    facts: msgspec.Raw  # An edit is compared with them.
    role: str
    linked: msgspec.Raw


def save(cache: Cache, state: LinkState, changed: Collection[str]) -> None:
    state.unsaved.update(changed)
    if not cache.exists():
        return
    changed, state.unsaved = state.unsaved & state.linked.keys(), set()
    if _stamp_of(cache.load(_KIND, {_WHOLE: state.basis}).get(_WHOLE)) != state.saved_as:
        changed = state.linked  # Another process saved since, or the cache was lost.
    sources = state.sources
    values = {
        file: msgspec.msgpack.encode(
            _File(sources.packed[file], sources.units[file].role, encoding.encode(state.linked[file]))
        )
        for file in changed
    }
    stamps = state.stamps | {file: digest_of(value) for file, value in values.items()}
    state.stamps = {file: stamps[file] for file in state.linked}
    answers = {name: list(questions.checksums.items()) for name, questions in sources.questions().items()}
    whole = _Whole(state.stamps, dict(sources.digests), answers, state.is_deployed)
    values[_WHOLE] = msgspec.msgpack.encode(whole)
    cache.save(_KIND, {**state.stamps, _WHOLE: state.basis}, values)
    state.saved_as = _stamp_of(values[_WHOLE])


def load(cache: Cache, basis: str) -> LinkState | None:
    encoded = cache.load(_KIND, {_WHOLE: basis}).get(_WHOLE)
    if encoded is None:
        return None
    whole = msgspec.msgpack.decode(encoded, type=_Whole)
    records = cache.load(_KIND, whole.stamps)
    if len(records) < len(whole.stamps):
        return None
    state = LinkState(basis)
    state.stamps, state.saved_as, state.is_deployed = whole.stamps, _stamp_of(encoded), whole.is_deployed
    state.sources.digests = whole.digests
    while records:
        file, value = records.popitem()
        record = msgspec.msgpack.decode(value, type=_File)
        state.sources.packed[file] = record.facts.copy()
        state.sources.add(file, msgspec.msgpack.decode(record.facts, type=FileFacts), record.role)
        linked = state.linked[file] = encoding.decode(record.linked)
        state.index.add(entry for output in linked.outputs for entry in output.entries)
    for name, questions in state.sources.questions().items():
        questions.checksums = dict(whole.answers[name])
    return state


def _stamp_of(whole: bytes | None) -> str:
    return digest_of(whole) if whole else "none"
