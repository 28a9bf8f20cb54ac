"""What a question asks for: its words, the identifiers and files it names, and the kinds it wants."""

import re
from collections import Counter
from itertools import pairwise

import msgspec

from embedding.document import Bag, bag
from embedding.words import analyse
from graph_model.errors import KgError
from query.search.pasted import prose

_LONGEST_QUESTION = 100_000
_MOST_TERMS = 200  # Lucene refuses more than 1,024 clauses.
_MOST_IDENTIFIERS = 100
_HEADLINE_WEIGHT = 3
# A reproduction or a trace is mostly about the reporter's own code and the way to the fault.
_PASTED_WEIGHT = 0.25
_NAME = re.compile(r"[\w$]+(?:(?:\.|::|#|->)[\w$]+)*")
_SEPARATOR = re.compile(r"::|#|->")
_CODE_LIKE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w\w\.[^\W\d]\w")
_PATH = re.compile(r"[\w./\\-]+")

# The words with which a question asks for what is otherwise ranked below production code.
_ASKS_FOR = {
    "test": r"tests|tested|fixtures?|(?:test|specs?) (?:for|of|that|cases?)"
    r"|(?:unit|integration|e2e|which) test",
    "example": r"examples?|samples?|demos?|tutorials?",
    "migration": r"migrations?",
    "generated": r"generated (?:code|files?|stubs?|clients?)|stubs?|auto-?generated",
    "vendored": r"vendored|third.party",
    "legacy": r"legacy|deprecated|obsolete|prototypes?|abandoned",
    "unreachable": r"unused|unreachable|dead code|legacy|prototypes?|abandoned",
    "error": r"\w*(?:errors?|exceptions?)|raised?|thrown?",
    "Section": r"docs?|documentation|documented|readme|guides?|runbooks?|changelog",
    "Service": r"(?:which|what) services?|services|deployed|deployments?",
    "Resource": r"resources?|manifests?|terraform|kubernetes|k8s",
    "Setting": r"settings?|configured|env(?:ironment)? var(?:iable)?s?",
    "EnvVar": r"settings?|env(?:ironment)? var(?:iable)?s?",
    "Flag": r"flags?|toggles?|rollouts?",
    "Route": r"routes?|endpoints?|rpcs?",
    "Topic": r"topics?|queues?",
    "Table": r"tables?",
}


class Question(msgspec.Struct):
    text: str
    headline: str  # The first line, which in a bug report is the title.
    prose: str  # The text without the code, traces and logs that were pasted into it.
    terms: Bag
    words: Bag
    pairs: set[tuple[str, str]]  # Of terms that stand next to each other.
    identifiers: list[str]  # Dotted, as in `Cart.add`.
    paths: list[str]  # What may be the path of a file or the dotted name of a module, with `/` between parts.
    wants: set[str]  # Keys of `_ASKS_FOR`.
    name: str  # The whole question, when that could be the name of something.

    @property
    def is_identifier(self) -> bool:
        return self.name in self.identifiers


def read(text: str) -> Question:
    text = text.encode(errors="replace").decode().strip()
    if not text:
        raise KgError("The query is empty. Give some words or a name to search for.")
    if len(text) > _LONGEST_QUESTION:
        raise KgError(f"The query has {len(text):,} characters, and the limit is {_LONGEST_QUESTION:,}.")
    headline, written = text.splitlines()[0], prose(text)
    whole, own, head = analyse(text), analyse(written), analyse(headline)
    bare = _SEPARATOR.sub(".", text.strip("`'\"").removesuffix("()"))
    return Question(
        text=text,
        headline=headline,
        prose=written if own.words else text,
        terms=_weigh(whole.terms, own.terms, head.terms),
        words=_weigh(whole.words, own.words, head.words),
        pairs=set(pairwise(whole.terms.split())),
        identifiers=_identifiers(text),
        paths=_paths(text),
        wants=set() if "\n" in text else _wants(text),
        name=bare if len(bare.split()) == 1 else "",
    )


def _wants(question: str) -> set[str]:
    """Not for a bug report, which speaks of tests and migrations and still asks for the code at fault."""
    return {kind for kind, asks in _ASKS_FOR.items() if re.search(rf"\b(?:{asks})\b", question, re.I)}


def _weigh(whole: str, written: str, headline: str) -> Bag:
    weights, own = Counter[str](), bag(written)
    weights.update(own)
    weights.update(
        {word: _PASTED_WEIGHT * (weight - own.get(word, 0)) for word, weight in bag(whole).items()}
    )
    for word in set(headline.split()):
        weights[word] += _HEADLINE_WEIGHT
    return dict(weights.most_common(_MOST_TERMS))


def _identifiers(text: str) -> list[str]:
    """Names that are written as code: by their shape, between backticks, or before a parenthesis."""
    found = (
        name
        for match in _NAME.finditer(text)
        if _CODE_LIKE.search(name := _SEPARATOR.sub(".", match[0]))
        or text.startswith(("(", "`"), match.end())
    )
    return list(dict.fromkeys(found))[:_MOST_IDENTIFIERS]


def _paths(text: str) -> list[str]:
    parts = (re.split(r"[./\\]+", found.strip("./\\")) for found in _PATH.findall(text))
    return list(dict.fromkeys("/".join(some) for some in parts if len(some) > 1))
