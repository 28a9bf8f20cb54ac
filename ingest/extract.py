"""The second stage: the facts of each source file, from the cache or from a parser."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from cypher.progress import Progress
from graph_model.place import Place, Problem
from ingest import fingerprints
from ingest.cache import Cache
from ingest.extract_file import Extracted, extract_file, is_extracted
from ingest.extract_workers import in_workers, worker_count
from ingest.scan import Scan

_DECODER = msgspec.msgpack.Decoder(Extracted)


class Extraction(NamedTuple):
    files: dict[str, Extracted]  # In the order of their keys.
    parsed: int  # How many were not in the cache.


def extract(
    scan: Scan, cache: Cache, progress: Progress, workers: int | None, only: Collection[str] | None = None
) -> Extraction:
    """With 0 workers, files are parsed in this process and a parser's failure is raised."""
    stamps = stamps_of(scan.tree.digests)
    wanted = stamps if only is None else {file: stamps[file] for file in only}
    files = {file: decode(file, value) for file, value in cache.load("facts", wanted).items()}
    missing = {file: scan.path_of(file) for file in wanted if file not in files}
    fresh: dict[str, bytes] = {}
    try:
        for done, (file, outcome) in enumerate(_outcomes(missing, workers), 1):
            progress("Parsing", done, len(missing))
            if isinstance(outcome, Problem):
                # A busy machine can cause it, so it is not kept.
                files[file] = Extracted(problem=outcome)
                continue
            digest, value = outcome
            files[file] = decode(file, value)
            if digest == scan.digests[file]:
                fresh[file] = value
            else:
                scan.unsettled.add(file)
    finally:
        cache.save("facts", stamps, fresh)
    return Extraction({file: files[file] for file in wanted}, len(missing))


def stamps_of(digests: Mapping[str, str]) -> dict[str, str]:
    """For the cache, of the files that have facts or sections."""
    extractor = fingerprints.of_extraction()
    return {file: digests[file] + extractor for file in sorted(digests) if is_extracted(file)}


def _outcomes(
    files: Mapping[str, Path], workers: int | None
) -> Iterable[tuple[str, tuple[str, bytes] | Problem]]:
    if workers == 0 or not files:
        return ((file, extract_file(file, path)) for file, path in files.items())
    return in_workers(extract_file, files, workers or worker_count(len(files)))


def decode(file: str, value: bytes) -> Extracted:
    try:
        return _DECODER.decode(value)
    except (RecursionError, msgspec.ValidationError) as error:
        message = f"Its facts cannot be used ({type(error).__name__}), so it has no symbols."
        return Extracted(problem=Problem(Place(file), "parser failed", message))
