"""Scores search against questions with known answers, after each stage of the ranking."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import msgspec

from cypher.progress import Progress
from cypher.store import Store
from graph_model.content import text_of
from graph_model.errors import KgError
from query.search.pool import Candidate
from query.search.run import Options, distinct, rank
from query.search.weights import STAGES

_DEPTH = 100  # Hits that are looked at.


class Case(msgspec.Struct):
    """One line of a file of questions. Other fields are ignored."""

    query: str
    files: list[str] = []
    functions: list[str] = []  # Each as `path::qualified_name`.
    id: str | int = ""

    @property
    def wanted_files(self) -> set[str]:
        return {*self.files, *(function.partition("::")[0] for function in self.functions)}


class Stage(msgspec.Struct):
    """The scores with this stage and all before it."""

    stage: str
    ndcg_at_10: float
    file_at_1: float
    file_at_5: float
    function_at_10: float | None  # None when no question names a function.


class Miss(msgspec.Struct):
    id: str | int
    query: str  # Its first line.
    wanted: list[str]
    got: str | None  # The id of the first hit.


class Evaluation(msgspec.Struct):
    questions: int
    stages: list[Stage]
    misses: list[Miss]  # Questions with no wanted file among the first five.
    truncated: bool
    notes: list[str]


def read_cases(file: Path) -> list[Case]:
    try:
        lines = text_of(file.read_bytes()).split("\n")
    except OSError as error:
        raise KgError(f"{file} cannot be read: {error.strerror}.") from None
    form = 'Each line is like {"query": "...", "files": ["a.py"], "functions": ["a.py::Cart.add"]}.'
    cases = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                case = msgspec.json.decode(line, type=Case)
            except msgspec.DecodeError as error:
                raise KgError(f"{file}:{number}: {error}. {form}") from None
            if not (case.query.strip() and case.wanted_files):
                raise KgError(f"{file}:{number}: A question needs a query, and files or functions. {form}")
            cases.append(msgspec.structs.replace(case, id=case.id or f"line {number}"))
    if not cases:
        raise KgError(f"{file} holds no question. {form}")
    return cases


def evaluate(
    store: Store, cases: Sequence[Case], options: Options, limit: int, progress: Progress
) -> Evaluation:
    notes = unknown_answers(store, cases)
    scores: dict[str, list[tuple[float, float, float, float | None]]] = {stage: [] for stage in STAGES}
    misses = []
    for done, case in enumerate(cases):
        progress("Asking", done, len(cases))
        ranking = rank(store, case.query, options)
        notes += ranking.notes if not ranking.vector else ()
        signals: set[str] = set()
        for stage, added in STAGES.items():
            signals.update(added)
            hits = _ranked_by(ranking.candidates, signals)
            scores[stage].append(score(case, hits))
        if case.wanted_files.isdisjoint(_files(hits)[:5]):
            wanted = case.functions or case.files
            misses.append(
                Miss(case.id, case.query.strip().splitlines()[0], wanted, hits[0].id if hits else None)
            )
    stages = [_mean(stage, rows) for stage, rows in scores.items()]
    shown = misses[: limit or None]
    return Evaluation(len(cases), stages, shown, len(shown) < len(misses), list(dict.fromkeys(notes)))


def score(case: Case, hits: Sequence[Candidate]) -> tuple[float, float, float, float | None]:
    """In the order of a Stage's fields."""
    files, wanted = _files(hits), case.wanted_files
    gain = sum(1 / math.log2(place + 2) for place, file in enumerate(files[:10]) if file in wanted)
    ideal = sum(1 / math.log2(place + 2) for place in range(min(len(wanted), 10)))
    functions = [f"{hit.path}::{hit.title}" for hit in hits if hit.kind in ("function", "method")]
    at_ten = _found(set(case.functions), functions, 10) if case.functions else None
    return gain / ideal, _found(wanted, files, 1), _found(wanted, files, 5), at_ten


def _found(wanted: set[str], ranked: list[str], first: int) -> float:
    """1 when the first few hold all that is wanted, or nothing else."""
    return float(len(wanted.intersection(ranked[:first])) == min(len(wanted), first))


def _files(hits: Sequence[Candidate]) -> list[str]:
    return list(dict.fromkeys(hit.path for hit in hits if hit.path))


def _ranked_by(candidates: list[Candidate], signals: set[str]) -> list[Candidate]:
    """Signals are added in the order of the stages, so the earlier ones alone give the earlier ranking."""
    ordered = sorted(
        candidates, key=lambda each: (-sum(s.points for s in each.signals if s.name in signals), each.id)
    )
    return [group[0] for group in distinct(ordered)[:_DEPTH]]


def _mean(stage: str, rows: list[tuple[float, float, float, float | None]]) -> Stage:
    ndcg, first, five, functions = zip(*rows, strict=True)
    named = [value for value in functions if value is not None]
    at_ten = round(fmean(named), 3) if named else None
    return Stage(stage, round(fmean(ndcg), 3), round(fmean(first), 3), round(fmean(five), 3), at_ten)


def unknown_answers(store: Store, cases: Sequence[Case]) -> list[str]:
    """A misspelt answer would otherwise look like a fault of the search."""
    paths = {path for case in cases for path in case.wanted_files}
    (row,) = store.rows("search/known_answers", paths=sorted(paths))
    unknown = sorted(paths.union(*(case.functions for case in cases)).difference(row["known"]))
    if not unknown:
        return []
    named = ", ".join(unknown[:3]) + (f" and {len(unknown) - 3} more" if len(unknown) > 3 else "")
    return [f"These answers are not in the workspace, and count as misses: {named}."]
