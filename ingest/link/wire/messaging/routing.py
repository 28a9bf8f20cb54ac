"""Which bindings a message with some key passes through."""

import re
from functools import lru_cache
from typing import NamedTuple

from graph_model.graph import Confidence
from graph_model.place import Place
from ingest.link.libraries import HOLE


class Binding(NamedTuple):
    source: str  # The id of the exchange or the topic.
    target: str
    key: str  # A pattern. Empty for all messages.
    place: Place
    confidence: Confidence = "exact"


def passes(key: str, pattern: str) -> bool | None:
    """None when a part that is not known decides it."""
    if pattern in ("", "#"):
        return True
    if HOLE not in key and HOLE not in pattern and not pattern.startswith("$"):
        return None if key.startswith("$") else _compiled(pattern).fullmatch(f".{key}") is not None
    # Both must start and end alike, as far as they are known.
    key_parts, pattern_parts = re.split(r"\{\}|^\$.*", key), re.split(r"\{\}|\.?[*#>]\.?|^\$.*", pattern)
    starts = sorted((key_parts[0], pattern_parts[0]), key=len)
    ends = sorted((key_parts[-1], pattern_parts[-1]), key=len)
    return None if starts[1].startswith(starts[0]) and ends[1].endswith(ends[0]) else False


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    """`*` is one word, AMQP's `#` any number of words, and NATS's `>` one or more."""
    wildcards = {"*": r"\.[^.]*", "#": r"(?:\.[^.]*)*", ">": r"(?:\.[^.]*)+"}
    words = re.sub(r"(?<![^.])#(\.#)+(?![^.])", "#", pattern).split(".")
    return re.compile("".join(wildcards.get(word) or r"\." + re.escape(word) for word in words))
