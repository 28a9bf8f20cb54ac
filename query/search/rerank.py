"""The second pass: a model reads the best candidates, and its opinion is added to their scores."""

import posixpath
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from statistics import fmean, pstdev

from embedding.vocabulary import Vocabulary
from embedding.words import analyse, spaced
from query.search.pool import Candidate
from query.search.question import Question
from query.search.weights import weights_for

DEPTH = 25
_LONGEST_QUESTION = 2_000
_PARTS_OF_PATH = 2  # The model reads few tokens, and a deep path would leave none for the name.
_DOC_CHARACTERS = 120
_MOST_WORDS = 60
# A term that this share of the leading candidates has, such as `public` or `err`, tells none of them apart.
_COMMON_SHARE = 0.25
_LEADING = 120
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


def rerank(best: list[Candidate], judge: Judge, vocabulary: Vocabulary | None, question: Question) -> None:
    read = best[:DEPTH]
    if len(read) < 2:
        return
    counts = Counter(term for candidate in best[:_LEADING] for term in candidate.distinct_terms)
    common = {
        term
        for term, count in counts.items()
        if count > _COMMON_SHARE * _LEADING and term not in question.terms
    }
    scores = judge([_text(candidate, vocabulary, common) for candidate in read])
    mean, spread = fmean(scores), pstdev(scores) or 1
    weight = weights_for(len(question.words))["second pass"]
    # Measured from the worst that was read, so that none of them falls below one that was not.
    worst = max((min(scores) - mean) / spread, -_FURTHEST)
    for candidate, score in zip(read, scores, strict=True):
        standing = min(max((score - mean) / spread, worst), _FURTHEST)
        candidate.add("second pass", weight * (standing - worst), f"model score {score:.2f}")


def _text(candidate: Candidate, vocabulary: Vocabulary | None, common: set[str]) -> str:
    """Its names, the start of its documentation, and then each word of its body that adds something."""
    path = posixpath.splitext(candidate.path or "")[0]
    place = (
        " ".join(path.split("/")[-_PARTS_OF_PATH:]) if candidate.role else candidate.kind or candidate.label
    )
    name = "" if candidate.label == "File" else candidate.title
    heading = " ".join(dict.fromkeys(spaced(f"{place} {name}").split()))
    doc = (candidate.doc or "")[:_DOC_CHARACTERS]
    said = common.union(analyse(f"{path} {name} {doc}").terms.split())
    body = (term for term in candidate.distinct_terms if term not in said)
    words = filter(None, map(vocabulary.word_for, body) if vocabulary else body)
    return f"{heading}: {doc} {' '.join(islice(words, _MOST_WORDS))}"
