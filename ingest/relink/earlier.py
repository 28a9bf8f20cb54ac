"""The last link, and the files as it saw them."""

import msgspec

from graph_model.code import FileFacts
from ingest.extract import decode, stamps_of
from ingest.extract_file import Extracted
from ingest.relink import record
from ingest.relink.record import Record
from ingest.survey import Survey

_MOST_EDITED = 50


class Earlier:
    def __init__(self, record: Record, edited: set[str], encoded: dict[str, bytes]) -> None:
        self.record = record
        self.edited = edited
        self._encoded = encoded

    def extracted(self, file: str) -> Extracted:
        return decode(file, self._encoded[file]) if file in self._encoded else Extracted()

    def facts(self, file: str) -> FileFacts:
        facts = self.extracted(file).facts
        assert facts is not None
        return facts

    def is_held_elsewhere(self, name: str) -> bool:
        """Whether the facts of a file that was not edited have this very name or text."""
        needle, files = msgspec.msgpack.encode(name), self.record.files
        others = (file for file in self._encoded if files[file].language and file not in self.edited)
        return any(needle in self._encoded[file] for file in others)


def recall(survey: Survey) -> Earlier | None:
    """Call it before the edited files are parsed, since that replaces their facts in the cache."""
    if (last := record.load(survey)) is None:
        return None
    edited = {file for file, found in last.files.items() if found.digest != survey.scan.digests[file]}
    if len(edited) > _MOST_EDITED:
        return None
    stamps = stamps_of({file: found.digest for file, found in last.files.items()})
    encoded = survey.cache.load("facts", stamps) | survey.cache.load("linked facts", stamps)
    # An update that is cut short must not cost the next one its old versions.
    kept = {file: encoded[file] for file in edited if file in encoded}
    survey.cache.save("linked facts", {file: stamps[file] for file in kept}, kept)
    return Earlier(last, edited, encoded) if len(encoded) == len(stamps) else None
