"""The extract stage: the facts of each source file, from memory, from the cache or from a parser."""

from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import NamedTuple

import msgspec

from cypher.progress import Progress
from graph_model.code import FileFacts
from graph_model.place import Place, Problem
from graph_model.versions import Lazy, changed_keys, revised
from ingest.cache import Cache, fingerprints
from ingest.extract.file import Extracted, extract_file, is_extracted
from ingest.extract.search_text import SearchText
from ingest.extract.workers import in_workers, worker_count
from ingest.scan import Scan
from ingest.state import Kept, State


class Encoded(msgspec.Struct, array_like=True, gc=False):
    """An Extracted whose large parts are still packed. Decoded, they take ten times the memory."""

    head: str
    facts: msgspec.Raw
    search: msgspec.Raw
    problem: Problem | None


class _Results(NamedTuple):
    """By file."""

    digests: Mapping[str, str] = {}  # Of the whole tree that they are for.
    stamps: Mapping[str, str] = {}  # For the cache, of the files that have facts or sections.
    in_doubt: Set[str] = frozenset()  # The files that are parsed again, even if they stay the same.
    facts: Mapping[str, msgspec.Raw] = {}
    texts: Mapping[str, msgspec.Raw] = {}
    heads: Mapping[str, str] = {}
    problems: Mapping[str, Problem] = {}


EXTRACTED = Kept[_Results]()
_NOTHING = msgspec.Raw(msgspec.msgpack.encode(None))
_ENCODED, _FACTS, _SEARCH_TEXT = map(msgspec.msgpack.Decoder, (Encoded, FileFacts, SearchText))


class Extraction(NamedTuple):
    facts: Mapping[str, FileFacts]  # A file's are decoded when they are first asked for.
    packed_facts: Mapping[str, msgspec.Raw]
    texts: Mapping[str, SearchText]
    heads: Mapping[str, str]
    problems: list[Problem]
    renewed: set[str]  # The files whose results the last update with this state did not have.
    parsed: int  # How many of those were not in the cache either.


def extract(
    scan: Scan, cache: Cache, state: State, progress: Progress, workers: int | None = None
) -> Extraction:
    """With 0 workers, files are parsed in this process and a parser's failure is raised."""
    digests, earlier, extractor = (
        scan.tree.digests,
        EXTRACTED.of(state) or _Results(),
        fingerprints.of_extraction(),
    )
    changed = set(filter(is_extracted, changed_keys(earlier.digests, digests))) | earlier.in_doubt
    renewed = {file: digests[file] + extractor for file in sorted(changed) if file in digests}
    stamps = revised(earlier.stamps, renewed, changed)
    files = {file: _ENCODED.decode(value) for file, value in cache.load("facts", renewed).items()}
    missing = {file: scan.path_of(file) for file in renewed if file not in files}
    fresh: dict[str, bytes] = {}
    decoded: dict[str, FileFacts] = {}
    try:
        for done, (file, outcome) in enumerate(_outcomes(missing, workers, state), 1):
            progress("Parsing", done, len(missing))
            if isinstance(outcome, Problem):
                # A busy machine can cause it, so it is not saved and is tried again.
                files[file] = Encoded("", _NOTHING, _NOTHING, outcome)
                continue
            digest, value = outcome
            value = _checked(file, value, decoded)
            if digest == scan.digests[file]:
                fresh[file] = value
            else:
                scan.unsettled.add(file)
            files[file] = _ENCODED.decode(value)
    finally:
        may_have_lost = len(changed) > len(renewed) or not earlier.stamps
        if fresh or may_have_lost:
            cache.save("facts", stamps, fresh, forget=may_have_lost)
    encoded = [(file, files[file]) for file in renewed]
    results = _Results(
        digests,
        stamps,
        missing.keys() - fresh.keys(),
        revised(earlier.facts, {file: one.facts for file, one in encoded if one.facts != _NOTHING}, changed),
        revised(
            earlier.texts, {file: one.search for file, one in encoded if one.search != _NOTHING}, changed
        ),
        revised(earlier.heads, {file: one.head for file, one in encoded}, changed),
        revised(earlier.problems, {file: one.problem for file, one in encoded if one.problem}, changed),
    )
    EXTRACTED.set(state, results)
    packed, texts = results.facts, results.texts

    def facts_of(file: str) -> FileFacts:
        if file not in decoded:
            decoded.setdefault(file, _FACTS.decode(packed[file]))  # Two threads may ask.
        return decoded[file]

    return Extraction(
        Lazy(packed, facts_of),
        packed,
        Lazy(texts, lambda file: _SEARCH_TEXT.decode(texts[file])),
        results.heads,
        sorted(results.problems.values()),
        set(renewed),
        len(missing),
    )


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
