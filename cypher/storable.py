"""Brings values within what Neo4j accepts."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from graph_model.graph import Node, Property

# An index entry holds about 8,000 bytes, and a character takes up to four.
_INDEXED_CHARACTERS = 1800
_INTEGERS = range(-(2**63), 2**63)


def index_key(text: str) -> str:
    """The text itself, unless it is too long to index: then its start, and a hash that keeps it distinct."""
    if not text.isascii():
        text = _valid_text(text)
    if len(text) <= _INDEXED_CHARACTERS:
        return text
    return f"{text[: _INDEXED_CHARACTERS - 17]}~{hashlib.sha256(text.encode()).hexdigest()[:16]}"


def index_keys(texts: list[str]) -> list[str]:
    """`index_key` of many texts. Seldom is one too long."""
    is_short = max(map(len, texts), default=0) <= _INDEXED_CHARACTERS
    return valid_texts(texts) if is_short else list(map(index_key, texts))


def valid_texts(texts: list[Any]) -> list[Any]:
    """As they are stored. None stays None."""
    try:
        "".join(filter(None, texts)).encode()
    except UnicodeEncodeError:
        return [text and _valid_text(text) for text in texts]
    return texts


def storable_node(node: Node) -> dict[str, object]:
    """All that is stored on a node, but for its workspace."""
    keys = {"id": node.id, "owner": node.owner, "name": str(node.properties["name"])}
    return storable(node.properties) | {name: index_key(text) for name, text in keys.items()}


def storable_changes(old: Node, new: Node) -> dict[str, object]:
    """What to set on a stored node to make it the new one. None removes a property."""
    before, after = old.properties, new.properties
    changes = storable(
        {name: value for name, value in after.items() if not _is_same(before.get(name), value)}
    )
    if "name" in changes or old.owner != new.owner:
        changes = storable_node(new)
    return dict.fromkeys(before.keys() - after.keys()) | changes


def _is_same(old: object, new: object) -> bool:
    return old == new and type(old) is type(new)  # To Python, 1 equals True.


def storable(properties: Mapping[str, Property]) -> dict[str, object]:
    return {
        name: value if type(value) is str and value.isascii() else _storable_value(value)
        for name, value in properties.items()
    }


def _storable_value(value: object) -> object:
    if isinstance(value, str):
        return _valid_text(value)
    if isinstance(value, int):
        return value if value in _INTEGERS else str(value)
    if isinstance(value, float):
        return value
    if isinstance(value, list) and all(isinstance(item, str | int | float) for item in value):
        items = [_storable_value(item) for item in value]
        if len(set(map(type, items))) <= 1:
            return items
    # Neo4j holds no map, and no list that is nested or mixed.
    return json.dumps(value)


def _valid_text(text: str) -> str:
    """A file name that is not UTF-8 reaches Python with lone surrogates, which cannot be sent."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
