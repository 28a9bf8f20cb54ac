"""The candidates for one question, and what the indexes say of each."""

from collections.abc import Iterable, KeysView
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import msgspec

from cypher.search_reader import CODE, IndexReader
from query.search.question import Question

# More than become candidates, so that most of those found otherwise have a score too.
_KEYWORD_SCORES = 1_000
_FILE_SCORES = 500
_SHARE_FOR_OTHERS = 4  # What is not production code needs fewer candidates, unless it is asked for.


class Signal(msgspec.Struct):
    """One part of a score."""

    name: str
    points: float
    why: str = ""


class Candidate(msgspec.Struct, dict=True):
    id: str
    label: str
    name: str
    terms: str
    qualified_name: str | None = None
    kind: str | None = None
    language: str | None = None
    role: str | None = None
    repo: str | None = None
    path: str | None = None
    line: int | None = None
    start_line: int | None = None
    end_line: int | None = None
    signature: str | None = None
    doc: str | None = None
    reachable: bool | None = None
    deprecated: bool | None = None
    environment: str | None = None
    service: str | None = None
    similarity: float | None = None
    signals: list[Signal] = []
    score: float = 0

    @cached_property
    def distinct_terms(self) -> KeysView[str]:
        """In the order of its text."""
        return dict.fromkeys(self.terms.split()).keys()

    @property
    def is_code(self) -> bool:
        return self.label in ("Symbol", "File")

    @property
    def has_source(self) -> bool:
        return self.is_code or self.label == "Section"

    @property
    def first_line(self) -> int:
        return self.start_line or self.line or 1

    @property
    def title(self) -> str:
        return self.qualified_name or self.name

    @cached_property
    def file(self) -> str:
        """The key of its source file; empty for what is not code."""
        return f"{self.repo}/{self.path}" if self.is_code else ""

    def add(self, name: str, points: float, why: str = "") -> None:
        if points:
            self.signals.append(Signal(name, points, why))
            self.score += points


class Pool:
    def __init__(
        self,
        reader: IndexReader,
        question: Question,
        vector: list[float] | None,
        space: str | None,
        depth: int,
    ) -> None:
        self.reader = reader
        self._vector = vector
        self._space = space
        self.candidates: dict[str, Candidate] = {}
        with ThreadPoolExecutor(1) as beside:
            nearest = beside.submit(reader.by_vector, vector, depth) if vector else None
            by_keywords = reader.by_keywords(question.terms, max(depth, _KEYWORD_SCORES))
            self.files = reader.files_by_keywords(question.terms, _FILE_SCORES)
        by_vector = nearest.result() if nearest else {}
        code = {*by_keywords.get(CODE, ()), *by_vector.get(CODE, ())}
        if vector and space and len(code) < depth:
            by_vector |= reader.by_exact_vector(vector, space, depth)
        self.keywords = {id: score for scores in by_keywords.values() for id, score in scores.items()}
        fewer = depth if question.wants or CODE not in by_keywords else depth // _SHARE_FOR_OTHERS
        self.first_ids = [
            id
            for groups in (by_keywords, by_vector)
            for group, ids in groups.items()
            for id in list(ids)[: depth if group == CODE else fewer]
        ]

    def admit(self, ids: Iterable[str]) -> list[Candidate]:
        """Add those of the nodes that are new and pass the filters, and return them."""
        wanted = set(ids).difference(self.candidates)
        rows = self.reader.describe(wanted, self._vector, self._space) if wanted else []
        admitted = msgspec.convert(rows, list[Candidate])
        self.candidates.update((candidate.id, candidate) for candidate in admitted)
        return admitted

    def best(self) -> list[Candidate]:
        return sorted(self.candidates.values(), key=lambda candidate: (-candidate.score, candidate.id))
