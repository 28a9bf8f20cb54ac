"""What a worker does with one file."""

from pathlib import Path

import msgspec

from graph_model.code import FileFacts
from graph_model.content import digest_of, text_of
from graph_model.place import Place, Problem
from graph_model.secrets import redact_file
from ingest.extract.search_text import SearchText, describe, is_markdown
from ingest.languages import language_of
from ingest.languages.templates import is_template, read_template

_HEAD_CHARACTERS = 1000


class Extracted(msgspec.Struct, array_like=True, gc=False):
    head: str = ""
    facts: FileFacts | None = None
    search: SearchText | None = None
    problem: Problem | None = None


def is_extracted(file: str) -> bool:
    return language_of(file) is not None or is_markdown(file) or is_template(file)


def extract_file(file: str, path: Path) -> tuple[str, bytes]:
    """The digest of what was read, and its Extracted as msgpack."""
    data = path.read_bytes()
    text = redact_file(file, text_of(data))
    try:
        encoded = msgspec.msgpack.encode(_extract(file, text))
    except RecursionError:
        problem = Problem(Place(file), "too deep", "It is nested too deeply to read, so it has no symbols.")
        encoded = msgspec.msgpack.encode(Extracted(text[:_HEAD_CHARACTERS], problem=problem))
    return digest_of(data), encoded


def _extract(file: str, text: str) -> Extracted:
    language = language_of(file)
    facts = read_template(file, text) or (language.extract(file, text) if language else None)
    problem = None
    if facts and facts.syntax_error_line:
        message = (
            "The parser cannot read this line, so some symbols may be missing. If it is a mistake, fix it."
        )
        problem = Problem(Place(file, facts.syntax_error_line), "syntax error", message)
    if language is None and not is_markdown(file):
        # A template may be of any format, in which a secret needs no quotes. So none of its text is kept.
        return Extracted(facts=facts, problem=problem)
    return Extracted(text[:_HEAD_CHARACTERS], facts, describe(file, text, facts), problem)
