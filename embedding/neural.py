"""Any sentence-transformers model, from the hub or a folder. It needs the `neural` extra."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from embedding.document import text_digest
from embedding.hub import ModelError, first_line
from embedding.vectors import Floats, unit

_TEXTS_PER_SAVE = 128
_CHARACTERS_PER_TOKEN = 3  # Fewer than in prose, since code is dense with punctuation.
_LONGEST_WINDOW_TOKENS = 512
_MOST_KEPT = 3
_MOST_WINDOWS = 16
_SAME_MODEL = 0.9999  # One model's vectors differ in their last digits between a CPU and a GPU.
_PROBE = "def total(items): return sum(item.price for item in items)"


class Encoder:
    def __init__(self, name: str) -> None:
        self._model = _load("SentenceTransformer", name, _version(name))
        # A name may come to stand for other weights. What they make of one text tells them apart.
        self.probe = self._encode([_PROBE], "document")[0]

    def matches(self, probe: list[float]) -> bool:
        return len(probe) == len(self.probe) and float(np.dot(probe, self.probe)) > _SAME_MODEL

    def embed_question(self, text: str) -> Floats:
        vector: Floats = self._encode([text], "query")[0]
        return vector

    def embed_texts(self, texts: Sequence[str], saved: Path, progress: Callable[[int], None]) -> Floats:
        """Vectors are saved as they are made, so no text is embedded twice, even across an interruption."""
        digests = [text_digest(text) for text in texts]
        saved.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(saved, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB)")

            def stored(digest: str) -> Any:
                return database.execute("SELECT vector FROM vectors WHERE digest = ?", (digest,)).fetchone()

            missing = list({d: t for d, t in zip(digests, texts, strict=True) if not stored(d)}.items())
            for start in range(0, len(missing), _TEXTS_PER_SAVE):
                progress(len(missing) - start)
                batch = dict(missing[start : start + _TEXTS_PER_SAVE])
                vectors = (vector.tobytes() for vector in self._embed_whole(list(batch.values())))
                with database:
                    database.executemany(
                        "REPLACE INTO vectors VALUES (?, ?)", zip(batch, vectors, strict=True)
                    )
            return np.array([np.frombuffer(stored(digest)[0], np.float32) for digest in digests])

    def _embed_whole(self, texts: list[str]) -> Floats:
        """A text that is longer than the model reads is the mean of its windows."""
        tokens = min(self._model.max_seq_length or _LONGEST_WINDOW_TOKENS, _LONGEST_WINDOW_TOKENS)
        windows = [list(_windows(text, tokens * _CHARACTERS_PER_TOKEN)) for text in texts]
        vectors = self._encode([window for some in windows for window in some], "document")
        return unit(np.add.reduceat(vectors, np.cumsum([0, *map(len, windows[:-1])])))

    def _encode(self, texts: list[str], task: str) -> Floats:
        prompt = self._model.prompts.get(task) or None
        vectors = self._model.encode(texts, prompt=prompt, show_progress_bar=False)
        return unit(np.asarray(vectors, np.float32))


def encoder(name: str) -> Encoder:
    return _encoder(name, _version(name))


@lru_cache(_MOST_KEPT)
def _encoder(name: str, _version: object) -> Encoder:
    return Encoder(name)


def _version(name: str) -> object:
    """In a process that stays, a folder's name may come to mean other files, or another client's folder."""
    return frozenset((file.absolute(), file.lstat().st_ctime_ns) for file in Path(name).glob("*"))


def rerank(name: str, question: str, texts: list[str]) -> list[float]:
    """A CrossEncoder's raw score for each text."""
    pairs = [(question, text) for text in texts]
    scores = _load("CrossEncoder", name, _version(name)).predict(
        pairs, activation_fn=lambda raw: raw, show_progress_bar=False
    )
    return [float(np.ravel(score)[-1]) for score in scores]


def _windows(text: str, size: int) -> Iterator[str]:
    starts = range(0, max(len(text), 1), size)
    for start in starts[:: len(starts) // _MOST_WINDOWS + 1]:
        yield text[start : start + size]


@lru_cache(_MOST_KEPT)
def _load(kind: str, name: str, _version: object) -> Any:
    """The library picks a GPU where there is one. It runs no code that comes with a model."""
    try:
        import sentence_transformers
        from transformers.utils import logging
    except ImportError as error:
        raise ModelError(f"The model {name} needs kg's `neural` extra, which is not installed.") from error

    logging.disable_progress_bar()
    load = getattr(sentence_transformers, kind)
    try:
        try:
            return load(name, local_files_only=True)
        except OSError:
            return load(name)
    except Exception as error:  # The library passes on the errors of the hub, of PyTorch and of each model.
        raise ModelError(
            f"The model {name} could not be loaded ({first_line(error)}). "
            "Give the name of a model on huggingface.co, or a folder that holds one."
        ) from error
