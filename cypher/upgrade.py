"""Brings what an earlier release stored to this release's format.

Format 1 was redacted by weaker rules. Its roots may be gone, so each workspace is cleaned where it lies.
Texts are redacted again. The words of bodies are stored split and stemmed, so they go until an ingest.
"""

import json
import re
from typing import Any

import msgspec

from cypher.channel import Channel, Row
from cypher.progress import Progress
from cypher.query_files import query_text
from cypher.schema import FORMAT_VERSION, quoted, record_format, stored_format, text_index_name
from cypher.search_index import IndexWriter, await_indexes, read_state
from cypher.store import Store
from cypher.writer import Writer
from embedding.words import analyse
from graph_model.observation import OBSERVATIONS_NOTE
from graph_model.secrets import REDACTED, redact_file, redact_source, redact_text, redact_value
from graph_model.summary import PROBLEMS_NOTE, SUMMARY_NOTE

_BATCH = 5_000
_VALUES = ("value", "default")
_GATES = ("gate", "gates", "branches")
_TEXTS = (
    "message",
    "via",
    "unmatched_requests",
    "template",
    "targeting",
    "description",
    "summary",
    "messages",
)
_JSON = ("evidence", "variants")
_TERMS = ("search_terms", "search_file_terms")
_SEARCHED = ("name", "name", "qualified_name", "path", "signature", "doc", "value")  # A name counts twice.
_COMPARED = re.compile(r"(env (\S+) (?:equals|differs) (?:from )?)(.+)")
_USER_AND_PASSWORD = re.compile(r"^([\w.-]+:)(?![\d/])[^\s:]+$")
_DRIFT = re.compile(
    r"(?P<subject>(?P<name>\S+) of \S+) is (?P<live>.*) when live, and (?P<declared>.*) in the repository\.",
    re.DOTALL,
)
_FIELDS = [*_VALUES, *_GATES, *_TEXTS, *_JSON, *_SEARCHED]


def upgrade(channel: Channel, server_version: tuple[int, ...], progress: Progress) -> None:
    """Every workspace at once. The format is recorded last, so an upgrade that is cut short is done again."""
    for row in channel.read(query_text("store/workspaces"), workspace=None):
        with Writer(Store(channel, row["name"], server_version), progress) as writer:
            if stored_format(channel) == FORMAT_VERSION:  # Another process came first.
                return
            progress(f"Clearing secrets that an earlier kg stored in {row['name']}", 0, 0)
            _clean(writer)
    record_format(channel)


def _clean(writer: Writer) -> None:
    store, index = writer.store, IndexWriter(writer)
    writer.write(query_text("upgrade/mark_dirty"))
    _clean_notes(writer)
    # Lucene keeps the terms of a text that was replaced, so the index is made anew.
    writer.change_schema(f"DROP INDEX {quoted(text_index_name(store.workspace))} IF EXISTS")
    words: set[str] = set()
    elements = store.rows("writer/all_elements")[0]["elements"]
    for first in range(0, len(elements), _BATCH):
        nodes = store.rows("upgrade/texts", rows=elements[first : first + _BATCH], fields=_FIELDS)
        node_changes = [(node["element"], _node_changes(node, words)) for node in nodes]
        edge_changes = [
            (element, changes)
            for node in nodes
            for element, fields, target in node["edges"]
            if (changes := _changes(dict(fields), target or ""))
        ]
        writer.write(query_text("writer/update_nodes"), rows=[row for row in node_changes if row[1]])
        writer.write(query_text("upgrade/set_edges"), rows=edge_changes)
    known = store.rows("upgrade/words")[0]["words"]
    stale = [element for element, word in known if word not in words]
    writer.write_batches(query_text("writer/delete_nodes"), stale, _BATCH, "Deleting words")
    if state := read_state(store):
        if state.space:
            state.space.unseen, state.space.size = [], len(known) - len(stale)
        index.create_indexes(state.space)
        await_indexes(store, state.space)
        index.save(state)


def _node_changes(node: Row, words: set[str]) -> dict[str, Any]:
    """It adds to `words` those by which the node can still be found."""
    fields = dict(node["fields"])
    changes = _changes(fields, fields.get("name", ""))
    if "via" in fields and (value := (fields | changes).get("value")):
        # A template may have put a password there. Only the chart could tell, so the usual form goes.
        changes["value"] = _USER_AND_PASSWORD.sub(rf"\1{REDACTED}", value)
    searched = analyse(" ".join(str((fields | changes).get(field, "")) for field in _SEARCHED))
    words.update(searched.words.split())
    return changes | {field: searched.terms for field in _TERMS if field in node["keys"]}


def _changes(fields: dict[str, Any], name: str) -> dict[str, Any]:
    """`name` is that of the setting or the variable whose value is among the fields."""
    cleaned = {
        field: [_redacted(field, name, item) for item in value]
        if isinstance(value, list)
        else _redacted(field, name, value)
        for field, value in fields.items()
    }
    return {field: value for field, value in cleaned.items() if value != fields[field]}


def _redacted(field: str, name: str, value: object) -> object:
    if not isinstance(value, str):
        return value
    if field in _VALUES:
        return redact_value(name, value)
    if field in _JSON:
        return _redacted_json(value)
    if field == "doc":
        return _redacted_prose(value)
    if field in _GATES:
        return _COMPARED.sub(lambda gate: gate[1] + redact_value(gate[2], gate[3]), value)
    if field == "signature":
        return redact_source(value)
    if drift := _DRIFT.fullmatch(value):
        live, declared = (redact_value(drift["name"], drift[side]) for side in ("live", "declared"))
        return f"{drift['subject']} is {live} when live, and {declared} in the repository."
    return redact_text(value) if field in _TEXTS else value


def _redacted_prose(doc: str) -> str:
    """A page's lines were joined, so a label no longer tells where its value ends. All after one goes."""
    label = re.search(r"(?i)\b(pass(word|wd|phrase)|pwd?|secret|token|key)s?[*_`]*\s*[:|]", doc)
    return redact_file("doc.md", doc[: label.end()] if label else doc)


def _redacted_json(encoded: str) -> str:
    try:
        decoded = json.loads(encoded)
    except ValueError:  # A text too long to store was cut.
        return redact_text(encoded)
    cleaned = _redacted_tree(decoded, "")
    return encoded if cleaned == decoded else json.dumps(cleaned, ensure_ascii=False)


def _redacted_tree(node: object, name: str) -> object:
    if isinstance(node, dict):
        # A step of evidence names its variable in `via`.
        return {
            key: _redacted_tree(item, str(node.get("via", "")) if key == "value" else key)
            for key, item in node.items()
        }
    if isinstance(node, list):
        return [_redacted_tree(item, name) for item in node]
    return redact_value(name, node) if isinstance(node, str) and name not in ("id", "path") else node


def _clean_notes(writer: Writer) -> None:
    store = writer.store
    if note := store.note(OBSERVATIONS_NOTE):
        # Only what came from a live system's values. Nothing could rebuild the rest.
        observations = json.loads(note)
        for observation in observations:
            for field in observation.keys() & {"settings", "routes", "dependencies"}:
                observation[field] = _redacted_tree(observation[field], "")
            for flag, state in observation.get("flags", {}).items():
                observation["flags"][flag] = redact_text(state)
        writer.set_note(OBSERVATIONS_NOTE, json.dumps(observations))
    if note := store.note(PROBLEMS_NOTE):
        writer.set_note(PROBLEMS_NOTE, _redacted_json(note))
    if store.note(SUMMARY_NOTE):
        summary = msgspec.structs.replace(store.summary(), fingerprint="")
        writer.set_note(SUMMARY_NOTE, msgspec.json.encode(summary).decode())
