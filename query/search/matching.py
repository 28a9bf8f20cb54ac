"""The signals that depend on one candidate alone: how its text matches, and what sort of thing it is."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from itertools import chain, pairwise

from embedding.vocabulary import Vocabulary
from query.search.copies import copies
from query.search.mentions import Mentions
from query.search.pool import Candidate, Pool
from query.search.question import Question
from query.search.related import Coverage, RelatedWords
from query.search.weights import weights_for

# Production code sets the scale of each score, unless something else matches far better.
_FAR_BETTER = 1.4
_TYPICAL_LINES = 12
_MOST_LINES = 30
# Shares of the role's weight.
_NOT_PRODUCTION = 2
_UNREACHABLE = 0.3
_ERROR_CLASS = 0.6
_DEPLOYMENT = 0.3
_ASKED_FOR = 0.3


class Matcher:
    """Scales are fixed by the first candidates, so that later ones are scored alike."""

    def __init__(
        self,
        pool: Pool,
        question: Question,
        mentions: Mentions,
        wants: Collection[str],
        vocabulary: Vocabulary | None,
    ) -> None:
        self._pool = pool
        self._mentions = mentions
        self._wants = wants
        self._weights = weights_for(len(question.words))
        self._related = RelatedWords(question, pool.candidates.values(), vocabulary)
        self._keywords = self._scale(lambda each: pool.keywords.get(each.id, 0))
        self._file = self._scale(lambda each: pool.files.get(each.file, 0))
        self._question = question
        self._pairs = {id: self._shared_pairs(each) for id, each in pool.candidates.items()}
        self._pair_counts = Counter(chain.from_iterable(self._pairs.values()))
        self._phrases = self._scale(self._phrase_score)
        self._vector = self._scale(lambda each: each.similarity or 0)
        self._exact = self._exact_ids(question)
        self._names_file = cache(mentions.names_file)
        self._named_files = len({c.path for c in pool.candidates.values() if self._names_file(c.path or "")})

    def score(self, candidates: list[Candidate]) -> None:
        copied = copies(self._pool.candidates.values(), self._question)
        for candidate, coverage in zip(candidates, self._related.coverage(candidates), strict=True):
            self._score(candidate, coverage, copied.get(candidate.id))

    def _score(self, candidate: Candidate, coverage: Coverage, why_copy: str | None) -> None:
        def add(name: str, share: float, why: str = "") -> None:
            candidate.add(name, self._weights[name] * share, why)

        keywords = self._pool.keywords.get(candidate.id, 0) / self._keywords
        add("keywords", keywords)
        # What is not in a source file is its own file.
        in_file = self._pool.files.get(candidate.file, 0) / self._file if candidate.file else keywords
        add("file keywords", in_file)
        add("phrases", self._phrase_score(candidate) / self._phrases)
        add("vector", (candidate.similarity or 0) / self._vector, f"cosine {candidate.similarity or 0:.2f}")
        add("related words", coverage.text)
        add("words in name", coverage.heading)
        add("name words", coverage.name)
        add("exact name", candidate.id in self._exact)
        add("named symbol", self._mentions.strength.get(candidate.id, 0))
        if candidate.path and self._names_file(candidate.path):
            add("named file", max(self._named_files, 1) ** -0.5)
        add("role", *self._standing(candidate))
        if why_copy:
            add("copy", -1, why_copy)
        if candidate.is_code:
            lines = (candidate.end_line or 0) - candidate.line if candidate.line else 0
            add("size", math.log((min(max(lines, 0), _MOST_LINES) + 2) / _TYPICAL_LINES))

    def _shared_pairs(self, candidate: Candidate) -> set[tuple[str, str]]:
        return self._question.pairs.intersection(pairwise(candidate.terms.split()))

    def _phrase_score(self, candidate: Candidate) -> float:
        """Terms that are neighbours in both texts. A pair counts for more, the fewer candidates have it."""
        pairs = self._pairs[candidate.id] if candidate.id in self._pairs else self._shared_pairs(candidate)
        rarity = (math.log(len(self._pairs) / max(self._pair_counts[pair], 1)) for pair in pairs)
        return math.sqrt(math.fsum(rarity))

    def _scale(self, value: Callable[[Candidate], float]) -> float:
        values = [(value(each), self._standing(each)[0] >= 0) for each in self._pool.candidates.values()]
        return max((v if preferred else v / _FAR_BETTER for v, preferred in values if v > 0), default=1)

    def _exact_ids(self, question: Question) -> set[str]:
        """A test's fixture called `session` is no answer while production code has that name too."""
        candidates = self._pool.candidates.values()
        named = [each for each in candidates if each.id in self._mentions.exact]
        named = named or [each for each in candidates if each.name.lower() == question.name.lower()]
        preferred = [each for each in named if self._standing(each)[0] > -1]
        # A plain word that only heads a page or names a fixture is still a question about the code.
        return {each.id for each in preferred or (named if question.is_identifier else ())}

    def _standing(self, candidate: Candidate) -> tuple[float, str]:
        if not candidate.is_code and candidate.role in (None, "production"):
            if candidate.label in self._wants:
                return _ASKED_FOR, f"a {candidate.label}, as asked"
            return (
                -_NOT_PRODUCTION if candidate.label == "Section" else -_DEPLOYMENT,
                f"a {candidate.label}, not code",
            )
        if candidate.role not in (None, "production"):
            if candidate.role in self._wants:
                return _ASKED_FOR, f"{candidate.role} code, as asked"
            return -_NOT_PRODUCTION, f"{candidate.role} code"
        if candidate.reachable is False and "unreachable" not in self._wants:
            return -_UNREACHABLE, "no entry point leads to it"
        if candidate.deprecated and "legacy" not in self._wants:
            return -_UNREACHABLE, "deprecated"
        # Its name is a sentence about a failure, so it matches better than the code that deals with one.
        if (
            candidate.kind == "class"
            and candidate.name.endswith(("Error", "Exception"))
            and "error" not in self._wants
        ):
            return -_ERROR_CLASS, "only names an error"
        return 0, ""
