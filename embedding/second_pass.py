"""The default second pass: a small ONNX transformer reads the start of each of the best hits."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

import numpy as np

from embedding import hub
from embedding.vectors import Floats, unit

_TEXT_TOKENS = 48
_QUESTION_TOKENS = 128
_THREADS = 4


def embed_question(question: str) -> Floats:
    return _embed(question, _QUESTION_TOKENS)


def similarities(question: Floats, texts: list[str]) -> list[float]:
    with ThreadPoolExecutor(_THREADS) as threads:
        return [float(one @ question) for one in threads.map(_embed, texts, repeat(_TEXT_TOKENS))]


@cache
def load() -> tuple[Any, Any]:
    import onnxruntime

    tokenizer_file, weights_file = hub.fetch(hub.SECOND_PASS)
    tokenizer = hub.tokenizer(tokenizer_file)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1  # The texts are too short for more threads to pay.
    return tokenizer, onnxruntime.InferenceSession(weights_file, options, ["CPUExecutionProvider"])


@lru_cache(maxsize=10_000)
def _embed(text: str, most_tokens: int) -> Floats:
    """One text at a time: the model quantises each batch as a whole, so company would change a vector."""
    tokenizer, session = load()
    ids = np.array([tokenizer.encode(text).ids], np.int64)
    if ids.shape[1] > most_tokens:
        ids = np.concatenate([ids[:, : most_tokens - 1], ids[:, -1:]], axis=1)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return unit(session.run(None, inputs)[0][0].mean(axis=0))
