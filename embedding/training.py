"""Teaches word vectors a workspace's vocabulary: a name and its documentation should find their body."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from embedding.document import NAME_WEIGHT, PATH_WEIGHT, Document
from embedding.vectors import Floats, product, unit
from embedding.word_table import WordTable, starting_vectors

_MOST_WORDS = 50_000
_MOST_PAIRS = 20_000
_BATCH = 256
_EPOCHS = 3
_SCALE = 15
_RATE = 0.02

Sparse = csr_array


class Trained(NamedTuple):
    table: WordTable
    centre: list[float]  # With `rarest`, it places a word that is not in the table.
    rarest: float


def train(documents: Sequence[Document]) -> Trained:
    """The same documents give the same table, but for rounding."""
    frequency = Counter(chain.from_iterable(document.vocabulary() for document in documents))
    words = sorted(frequency, key=lambda word: (-frequency[word], word))[:_MOST_WORDS]
    rarity = np.log(1 + len(documents) / np.array([frequency[word] for word in words], np.float32))
    start = starting_vectors(words)
    centre = start.mean(axis=0)
    vectors = unit(start - centre)
    questions, answers = _pairs(documents, words)
    _fit(vectors, Sparse(questions * rarity), Sparse(answers * rarity))
    # Rounded as it will be stored, so that a text gets one vector now and after any update.
    stored = (vectors * rarity[:, None]).astype(np.float16).astype(np.float32)
    return Trained(WordTable(words, stored), centre.tolist(), float(rarity.max()))


def embed_documents(table: WordTable, documents: Sequence[Document]) -> Floats:
    name, path, body = (
        _damped(_counts((getattr(document, field) for document in documents), table.words))
        for field in ("name", "path", "body")
    )
    return unit((body + NAME_WEIGHT * name + PATH_WEIGHT * path) @ table.vectors)


def _pairs(documents: Sequence[Document], words: list[str]) -> tuple[Sparse, Sparse]:
    sample = documents[:: len(documents) // _MOST_PAIRS + 1]
    questions = _counts((f"{document.name} {document.doc}" for document in sample), words)
    # The body's own copy of the question is taken out, or there would be nothing to learn.
    bodies = (_counts((document.body for document in sample), words) - questions).maximum(0)
    paths = _counts((document.path for document in sample), words)
    usable = np.flatnonzero((questions.sum(axis=1) > 0) & (bodies.sum(axis=1) > 1))
    return _damped(questions)[usable], (_damped(bodies) + PATH_WEIGHT * _damped(paths))[usable]


def _counts(texts: Iterable[str], words: list[str]) -> Sparse:
    """A row for each text and a column for each word."""
    column = {word: index for index, word in enumerate(words)}
    columns: list[int] = []
    ends = [0]
    for text in texts:
        columns += map(column.get, text.split(), repeat(len(words)))
        ends.append(len(columns))
    counts = Sparse((np.ones(len(columns), np.float32), columns, ends), shape=(len(ends) - 1, len(words) + 1))
    counts.sum_duplicates()
    return counts[:, :-1]


def _damped(counts: Sparse) -> Sparse:
    damped = counts.copy()
    damped.eliminate_zeros()
    damped.data = 1 + np.log(damped.data)
    return damped


def _fit(vectors: Floats, questions: Sparse, answers: Sparse) -> None:
    """Adagrad on a softmax in which the other answers of a batch are the wrong ones."""
    random = np.random.default_rng(0)
    squares = np.full(len(vectors), 1e-12, np.float32)
    for _ in range(_EPOCHS):
        order = random.permutation(questions.shape[0])
        for start in range(0, len(order), _BATCH):
            asked, answered = questions[order[start : start + _BATCH]], answers[order[start : start + _BATCH]]
            used = np.union1d(asked.indices, answered.indices)
            gradient = _gradient(vectors[used], asked[:, used], answered[:, used])
            squares[used] += np.einsum("ij,ij->i", gradient, gradient) / vectors.shape[1]
            gradient *= (_RATE / np.sqrt(squares[used]))[:, None]
            vectors[used] -= gradient


def _gradient(vectors: Floats, questions: Sparse, answers: Sparse) -> Floats:
    asked, answered = questions @ vectors, answers @ vectors
    asked_unit, answered_unit = unit(asked), unit(answered)
    error = np.exp(_SCALE * (product(asked_unit, answered_unit.T) - 1))
    error /= error.sum(axis=1, keepdims=True)
    error -= np.eye(len(error), dtype=np.float32)
    gradient: Floats = questions.T @ _before_unit(asked, product(error, answered_unit))
    gradient += answers.T @ _before_unit(answered, product(error.T, asked_unit))
    return gradient


def _before_unit(rows: Floats, gradient: Floats) -> Floats:
    """Carry a gradient back through the scaling of rows to length one."""
    direction = unit(rows)
    across = gradient - direction * (direction * gradient).sum(axis=1, keepdims=True)
    carried: Floats = across / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-9))
    return carried
