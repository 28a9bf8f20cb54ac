"""The sentence with which a README says what its project is."""

import html
import re

from cypher.store import Store
from query.overview.answer import Quote

_FEWEST_WORDS = 5
# A section's text is the start of its source on one line, so it may end inside any of these.
_DECORATION = re.compile(
    r"\[!\[.*?(\)\]\([^)]*\)|\]\]\[[^]]*\]|$)|!\[.*?(\]\([^)]*\)|\]\[[^]]*\]|$)|<[^>]*(>|$)"
)
_LINK = re.compile(r"\[([^]]*)\](\([^)]*\)|\[[^]]*\])?")
_SENTENCE = re.compile(r"[^\W\d_].*?\w[)\"]?[.!](?= |$)")
_NOT_PROSE = re.compile(r"[|<>\[\]{}=$]|```|https?:")
_INSTRUCTIONS = re.compile(
    r"install|set ?up|usage|start|require|prerequisite|run|build|develop|test|deploy"
    r"|contribut|licen[cs]e|content|example|donat",
    re.IGNORECASE,
)


def opening_of(store: Store, folder: str) -> Quote | None:
    """`folder` is an id. Only what comes before the instructions counts."""
    for number, section in enumerate(store.rows("overview/readme", folder=folder)):
        if number and _INSTRUCTIONS.search(section["title"]):
            break
        text = html.unescape(_LINK.sub(r"\1", _DECORATION.sub(" ", section["text"])))
        sentence = _SENTENCE.search(" ".join(re.sub(r"\*+|(?<!`)`(?!`)", "", text).split()))
        if sentence and len(sentence[0].split()) >= _FEWEST_WORDS and not _NOT_PROSE.search(sentence[0]):
            return Quote(section["repo"], section["path"], section["line"], sentence[0])
    return None
