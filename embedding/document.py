"""What a vector is made from."""

import math
from collections import Counter
from hashlib import blake2b

import msgspec

Bag = dict[str, float]
Span = tuple[int, int]  # A slice of a file's lines.

# Beside a weight of 1 for a document's body.
NAME_WEIGHT = 0.7
PATH_WEIGHT = 0.4


class Document(msgspec.Struct, gc=False):
    """The words of one searchable node, separated by spaces."""

    id: str
    owner: str
    name: str
    doc: str
    path: str
    body: str  # All its own text, which usually repeats its name and its documentation.
    # A transformer reads the text itself: the title, and then these lines of this file.
    title: str
    file: str
    spans: list[Span]

    def vocabulary(self) -> set[str]:
        return set(f"{self.name} {self.path} {self.body}".split())

    def weights(self) -> Bag:
        found = bag(self.body)
        for words, share in (self.name, NAME_WEIGHT), (self.path, PATH_WEIGHT):
            for word, weight in bag(words).items():
                found[word] = found.get(word, 0) + share * weight
        return found


def text_of(lines: list[str], spans: list[Span]) -> str:
    return "\n".join(["\n".join(lines[start:end]) for start, end in spans])


def text_digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()


def bag(words: str) -> Bag:
    """Each word's weight, which grows with the logarithm of its count."""
    return {word: 1 + math.log(count) for word, count in Counter(words.split()).items()}
