"""How much of a question a candidate says, in the same words or in related ones: `basket` for `cart`."""

import math
import posixpath
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from embedding.vectors import Floats, product
from embedding.vocabulary import Vocabulary
from embedding.words import analyse, stem
from query.search.pool import Candidate
from query.search.question import Question

_MOST_WORDS = 12
_MOST_TERMS = 400  # Of one candidate.
_UNRELATED, _SYNONYM = 0.15, 0.65  # Cosines.
_ABSENT_WEIGHT = 0.7  # Of a word that no candidate has, beside the rarest that one has.


class Coverage(NamedTuple):
    """Each is a share from 0 to 1."""

    text: float  # Of the question, in the candidate's text.
    heading: float  # Of the question, in the names of the candidate and its file.
    name: float  # Of those names, in the question.


class RelatedWords:
    """Each word of the question takes its best match, so repeating one word cannot make up for the others."""

    def __init__(
        self, question: Question, candidates: Collection[Candidate], vocabulary: Vocabulary | None
    ) -> None:
        self._words = list(islice(question.words, _MOST_WORDS))
        self._stems = [stem(word) for word in self._words]
        self._vocabulary = vocabulary
        having = [sum(term in each.distinct_terms for each in candidates) for term in self._stems]
        rarity = [math.log(1 + len(candidates) / count) if count else 0 for count in having]
        weights = np.array([each or _ABSENT_WEIGHT * (max(rarity) or 1) for each in rarity], np.float32)
        self._weights = weights / weights.sum()

    def coverage(self, candidates: Sequence[Candidate]) -> list[Coverage]:
        if not (self._words and candidates):
            return [Coverage(0, 0, 0)] * len(candidates)
        texts = [list(islice(each.distinct_terms, _MOST_TERMS)) for each in candidates]
        headings = [_heading(each.path or "", each.title) for each in candidates]
        terms, names = sorted(set(chain(*texts))), sorted(set(chain(*headings)))
        spelled = list(map(self._vocabulary.word_for, terms)) if self._vocabulary else terms
        in_texts = _gather(texts, terms, self._likeness(spelled, terms))
        in_headings = _gather(headings, names, self._likeness(names, list(map(stem, names))))
        return [
            Coverage(
                float(text.max(axis=0, initial=0) @ self._weights),
                float(heading.max(axis=0, initial=0) @ self._weights),
                float(heading.max(axis=1).sum()) / max(len(heading), 1),
            )
            for text, heading in zip(in_texts, in_headings, strict=True)
        ]

    def _likeness(self, words: list[str], stems: list[str]) -> Floats:
        """A row for each of these, and a column for each word of the question."""
        likeness: Floats = (np.array(stems, str)[:, None] == np.array(self._stems)).astype(np.float32)
        if self._vocabulary:
            rows = [row for row, word in enumerate(words) if word]
            vectors = self._vocabulary.vectors([words[row] for row in rows])
            cosines = product(vectors, self._vocabulary.vectors(self._words).T)
            likeness[rows] = np.clip((cosines - _UNRELATED) / (_SYNONYM - _UNRELATED), likeness[rows], 1)
        return likeness


def _gather(texts: list[list[str]], words: list[str], rows: Floats) -> list[Floats]:
    """For each text, the rows of its words."""
    place = {word: index for index, word in enumerate(words)}
    return [rows.take(list(map(place.__getitem__, text)), axis=0) for text in texts]


@lru_cache(maxsize=20_000)
def _heading(path: str, title: str) -> list[str]:
    return analyse(f"{posixpath.splitext(posixpath.basename(path))[0]} {title}").words.split()
