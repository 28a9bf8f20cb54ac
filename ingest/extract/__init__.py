"""The extract stage: the facts of each source file, from memory, from the cache or from a parser."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from cypher.progress import Progress
from graph_model.code import FileFacts
from graph_model.place import Place, Problem
from ingest.cache import Cache, fingerprints
from ingest.extract.file import Extracted, extract_file, is_extracted
from ingest.extract.search_text import SearchText
from ingest.extract.workers import in_workers, worker_count
from ingest.scan import Scan
from ingest.state import Kept, State

T = TypeVar("T")


class Encoded(msgspec.Struct, array_like=True, gc=False):
    """An Extracted whose large parts are still packed. Decoded, they take ten times the memory."""

    head: str
    facts: msgspec.Raw
    search: msgspec.Raw
    problem: Problem | None


EXTRACTED = Kept[dict[str, tuple[str, Encoded]]]()  # By file, each with its stamp.
_NOTHING = msgspec.Raw(msgspec.msgpack.encode(None))
_ENCODED, _FACTS, _SEARCH_TEXT = map(msgspec.msgpack.Decoder, (Encoded, FileFacts, SearchText))


class Extraction(NamedTuple):
    """Each mapping is in the order of its keys."""

    facts: Mapping[str, FileFacts]  # A file's are decoded when they are first asked for.
    packed_facts: Mapping[str, msgspec.Raw]
    texts: Mapping[str, SearchText]
    heads: dict[str, str]
    problems: list[Problem]
    renewed: set[str]  # The files whose results the last update with this state did not have.
    parsed: int  # How many of those were not in the cache either.


def extract(
    scan: Scan, cache: Cache, state: State, progress: Progress, workers: int | None = None
) -> Extraction:
    """With 0 workers, files are parsed in this process and a parser's failure is raised."""
    stamps, earlier = stamps_of(scan.tree.digests), EXTRACTED.of(state) or {}
    files = {file: earlier[file] for file, stamp in stamps.items() if earlier.get(file, ("",))[0] == stamp}
    renewed = {file: stamp for file, stamp in stamps.items() if file not in files}
    for file, value in cache.load("facts", renewed).items():
        files[file] = stamps[file], _ENCODED.decode(value)
    missing = {file: scan.path_of(file) for file in renewed if file not in files}
    fresh: dict[str, bytes] = {}
    decoded: dict[str, FileFacts] = {}
    try:
        for done, (file, outcome) in enumerate(_outcomes(missing, workers, state), 1):
            progress("Parsing", done, len(missing))
            if isinstance(outcome, Problem):
                # A busy machine can cause it, so it has no stamp and is tried again.
                files[file] = "", Encoded("", _NOTHING, _NOTHING, outcome)
                continue
            digest, value = outcome
            value = _checked(file, value, decoded)
            if digest == scan.digests[file]:
                fresh[file] = value
            else:
                scan.unsettled.add(file)
            files[file] = stamps[file] if file in fresh else "", _ENCODED.decode(value)
    finally:
        if fresh or earlier.keys() != stamps.keys():
            cache.save("facts", stamps, fresh)
    EXTRACTED.set(state, files)
    encoded = {file: files[file][1] for file in stamps}

    def facts_of(file: str) -> FileFacts:
        if file not in decoded:
            decoded.setdefault(file, _FACTS.decode(encoded[file].facts))  # Two threads may ask.
        return decoded[file]

    packed = {file: parts.facts for file, parts in encoded.items() if parts.facts != _NOTHING}
    return Extraction(
        _Lazy(packed, facts_of),
        packed,
        _Lazy(
            (file for file, parts in encoded.items() if parts.search != _NOTHING),
            lambda file: _SEARCH_TEXT.decode(encoded[file].search),
        ),
        {file: parts.head for file, parts in encoded.items()},
        [parts.problem for parts in encoded.values() if parts.problem],
        set(renewed),
        len(missing),
    )


class _Lazy(Mapping[str, T]):
    def __init__(self, files: Iterable[str], value_of: Callable[[str], T]) -> None:
        self._files = dict.fromkeys(files)
        self._value_of = value_of

    def __getitem__(self, file: str) -> T:
        if file not in self._files:
            raise KeyError(file)
        return self._value_of(file)

    def __contains__(self, file: object) -> bool:
        return file in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def stamps_of(digests: Mapping[str, str]) -> dict[str, str]:
    """For the cache, of the files that have facts or sections."""
    extractor = fingerprints.of_extraction()
    return {file: digests[file] + extractor for file in sorted(digests) if is_extracted(file)}


def _outcomes(
    files: Mapping[str, Path], workers: int | None, state: State
) -> Iterable[tuple[str, tuple[str, bytes] | Problem]]:
    if workers == 0 or not files:
        return ((file, extract_file(file, path)) for file, path in files.items())
    return in_workers(extract_file, files, workers or worker_count(len(files)), state.idle_workers)


def _checked(file: str, value: bytes, decoded: dict[str, FileFacts]) -> bytes:
    """What is kept can be decoded. The facts that were decoded to know that are added to `decoded`."""
    try:
        if (facts := _ENCODED.decode(value).facts) != _NOTHING:
            decoded[file] = _FACTS.decode(facts)
    except (RecursionError, msgspec.ValidationError) as error:
        message = f"Its facts cannot be used ({type(error).__name__}), so it has no symbols."
        return msgspec.msgpack.encode(Extracted(problem=Problem(Place(file), "parser failed", message)))
    return value
