"""The second pass: a model reads the best candidates, and its opinion is added to their scores."""

import posixpath
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean, pstdev

from embedding.words import spaced
from query.search.pool import Candidate
from query.search.weights import WEIGHTS

DEPTH = 40
_LONGEST_QUESTION = 2_000
_PARTS_OF_PATH = 3  # The model reads few tokens, and a deep path would leave none for the name.
_FURTHEST = 2.5  # Standard deviations. It keeps the second pass from outweighing a role or an exact name.

Judge = Callable[[list[str]], list[float]]  # Scores texts. It raises ModelError when its model cannot be had.


def prepare(question: str, reranker: str | None) -> Judge:
    """The default model loads and reads the question in the background, while Neo4j finds candidates."""
    from embedding import neural, second_pass

    question = question[:_LONGEST_QUESTION]
    if reranker:
        return lambda texts: neural.rerank(reranker, question, texts)
    beside = ThreadPoolExecutor(1)
    asked = beside.submit(second_pass.embed_question, question)
    beside.shutdown(wait=False)
    return lambda texts: second_pass.similarities(asked.result(), texts)


def rerank(best: list[Candidate], judge: Judge) -> None:
    read = best[:DEPTH]
    if len(read) < 2:
        return
    scores = judge([_text(candidate) for candidate in read])
    mean, spread = fmean(scores), pstdev(scores) or 1
    # Measured from the worst that was read, so that none of them falls below one that was not.
    worst = max((min(scores) - mean) / spread, -_FURTHEST)
    for candidate, score in zip(read, scores, strict=True):
        standing = min(max((score - mean) / spread, worst), _FURTHEST)
        candidate.add("second pass", WEIGHTS["second pass"] * (standing - worst), f"model score {score:.2f}")


def _text(candidate: Candidate) -> str:
    path = " ".join(posixpath.splitext(candidate.path or "")[0].split("/")[-_PARTS_OF_PATH:])
    place = path if candidate.role else candidate.kind or candidate.label
    name = "" if candidate.label == "File" else candidate.qualified_name or candidate.name
    return f"{spaced(f'{place} {name}')} {candidate.doc or ''}"
