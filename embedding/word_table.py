"""Word vectors. A word starts from a public model's word pieces, and training moves it from there."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from embedding import hub
from embedding.document import Bag
from embedding.vectors import Floats, product, unit

_INPUT_LAYER = "embeddings.word_embeddings.weight"


@dataclass
class WordTable:
    """The whole table of a workspace, or the rows that some texts need."""

    words: list[str]
    vectors: Floats  # Already scaled by each word's inverse document frequency.

    @classmethod
    def from_bytes(cls, rows: dict[str, bytes], dimensions: int) -> Self:
        vectors = np.frombuffer(b"".join(rows.values()), "<f2").astype(np.float32)
        return cls(list(rows), vectors.reshape(len(rows), dimensions))

    def to_bytes(self) -> dict[str, bytes]:
        return {word: row.tobytes() for word, row in zip(self.words, self.vectors.astype("<f2"), strict=True)}

    def extend(self, words: Collection[str], centre: Sequence[float], weight: float) -> None:
        """Add the words that training never saw, each at its starting point."""
        if unseen := sorted(set(words).difference(self.words)):
            vectors = unit(starting_vectors(unseen) - np.array(centre, np.float32)) * np.float32(weight)
            self.words = self.words + unseen
            self.vectors = np.concatenate([self.vectors, vectors])

    def embed(self, bag: Bag) -> Floats:
        weights = np.array([bag.get(word, 0) for word in self.words], np.float32)
        return unit(product(weights, self.vectors))


def starting_vectors(words: list[str]) -> Floats:
    """The sum of each word's pieces in the model's input layer, at length one."""
    from safetensors import safe_open

    tokenizer_file, weights_file = hub.fetch(hub.WORD_PIECES)
    tokenizer = hub.tokenizer(tokenizer_file)
    pieces = [tokenizer.encode(word, add_special_tokens=False).ids or [0] for word in words]
    with safe_open(weights_file, framework="np") as weights:
        layer = weights.get_slice(_INPUT_LAYER)
        rows = {piece: layer[piece] for piece in {piece for word in pieces for piece in word}}
    return unit(np.array([sum(rows[piece] for piece in word) for word in pieces], np.float32))
