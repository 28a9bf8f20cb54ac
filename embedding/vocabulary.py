"""The English words of a public model, and their vectors in its input layer."""

from collections.abc import Sequence
from functools import cache, lru_cache

from embedding import hub
from embedding.vectors import Floats, unit
from embedding.words import stem

_INPUT_LAYER = "embeddings.word_embeddings.weight"
_FIRST_WORD = 2_000  # Before it come single characters and unused pieces.
_LONGEST_ABBREVIATION = 6


class Vocabulary:
    def __init__(self) -> None:
        from safetensors import safe_open

        tokenizer_file, weights_file = hub.fetch(hub.WORD_PIECES)
        self._tokenizer = hub.tokenizer(tokenizer_file)
        self._ids: dict[str, int] = self._tokenizer.get_vocab()
        with safe_open(weights_file, framework="np") as weights:
            self._layer: Floats = weights.get_tensor(_INPUT_LAYER)
        self._centre = self._layer[_FIRST_WORD:].mean(axis=0)
        # Ids are in order of frequency, so the commonest word of a stem is written last.
        rarest_first = sorted(self._ids, key=self._ids.__getitem__, reverse=True)
        self._by_stem = {stem(word): word for word in rarest_first if word.isalpha()}
        self._pieces = lru_cache(maxsize=100_000)(self._split)

    def word_for(self, term: str) -> str:
        """The graph keeps only stems and whole identifiers. Empty for a long term that is no word's stem."""
        return self._by_stem.get(term) or (term if len(term) <= _LONGEST_ABBREVIATION else "")

    def vectors(self, words: Sequence[str]) -> Floats:
        """Centred and at length one, so that those of unrelated words have a product near zero."""
        pieces = list(map(self._pieces, words))
        sums = self._layer[[some[0] for some in pieces]] - self._centre
        for row, some in enumerate(pieces):
            for piece in some[1:]:
                sums[row] += self._layer[piece] - self._centre
        return unit(sums)

    def _split(self, word: str) -> list[int]:
        if word in self._ids:
            return [self._ids[word]]
        return self._tokenizer.encode(word, add_special_tokens=False).ids or [0]


@cache
def load() -> Vocabulary:
    """Raises ModelError."""
    return Vocabulary()
