"""The signals that depend on one candidate alone: how its text matches, and what sort of thing it is."""

import math
import posixpath
from collections import Counter
from collections.abc import Callable, Collection
from functools import cache
from itertools import chain, pairwise

from embedding.words import analyse, stem
from query.search.mentions import Mentions
from query.search.pool import Candidate, Pool
from query.search.question import Question
from query.search.weights import WEIGHTS

# Production code sets the scale of each score, unless something else matches far better.
_FAR_BETTER = 1.4
_TYPICAL_SIZE = 300
_LARGEST_SIZE = 3_000
# Shares of the role's weight.
_NOT_PRODUCTION = 2
_UNREACHABLE = 0.3
_DEPLOYMENT = 0.3
_ASKED_FOR = 0.3
_FOLDER_MODULES = {"__init__", "index", "mod", "main", "lib"}


class Matcher:
    """Scales are fixed by the first candidates, so that later ones are scored alike."""

    def __init__(self, pool: Pool, question: Question, mentions: Mentions, wants: Collection[str]) -> None:
        self._pool = pool
        self._mentions = mentions
        self._wants = wants
        self._headline = set(analyse(question.headline).terms.split())
        self._keywords = self._scale(lambda each: pool.keywords.get(each.id, 0))
        self._file = self._scale(lambda each: pool.files.get(each.file, 0))
        self._question = question
        self._pairs = {id: self._shared_pairs(each) for id, each in pool.candidates.items()}
        self._pair_counts = Counter(chain.from_iterable(self._pairs.values()))
        self._phrases = self._scale(self._phrase_score)
        self._vector = self._scale(lambda each: each.similarity or 0)
        self._exact = self._exact_ids(question)
        self._names_file = cache(mentions.names_file)
        self._file_name = cache(self._share_of_words)
        self._named_files = len({c.path for c in pool.candidates.values() if self._names_file(c.path or "")})

    def score(self, candidate: Candidate) -> None:
        def add(name: str, share: float, why: str = "") -> None:
            candidate.add(name, WEIGHTS[name] * share, why)

        keywords = self._pool.keywords.get(candidate.id, 0) / self._keywords
        add("keywords", keywords)
        # What is not in a source file is its own file.
        in_file = self._pool.files.get(candidate.file, 0) / self._file if candidate.file else keywords
        add("file keywords", in_file)
        add("phrases", self._phrase_score(candidate) / self._phrases)
        add("vector", (candidate.similarity or 0) / self._vector, f"cosine {candidate.similarity or 0:.2f}")
        add("exact name", candidate.id in self._exact)
        add("named symbol", self._mentions.strength.get(candidate.id, 0))
        if candidate.path and self._names_file(candidate.path):
            add("named file", max(self._named_files, 1) ** -0.5)
        if candidate.file:
            add("file name", self._file_name(candidate.file))
        add("name words", _share_among(candidate.title, self._question.terms))
        add("role", *self._standing(candidate))
        add("size", math.log((min(len(candidate.terms), _LARGEST_SIZE) + 10) / _TYPICAL_SIZE))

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

    def _share_of_words(self, file: str) -> float:
        """How much of a module's name the question holds. `index` and `__init__` go by their folder."""
        folder, name = posixpath.split(posixpath.splitext(file)[0])
        return _share_among(posixpath.basename(folder) if name in _FOLDER_MODULES else name, self._headline)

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
        return 0, ""


def _share_among(name: str, terms: Collection[str]) -> float:
    words = analyse(name).words.split()
    return sum(stem(word) in terms for word in words) / max(len(words), 1)
