"""Chooses the weights under which a softmax over each question's candidates most favours the right ones."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

from query.search.evaluation import Case, score
from query.search.pool import Candidate
from query.search.weights import RULES, WEIGHTS

SIGNALS = list(WEIGHTS)
IMPORTANCE = {"plain": 1.0, "commit": 0.5}  # A commit's message often says little of where it lies.
SHARPNESS = 4  # Logits for a point of score. It sets the fitted signals' scale beside that of the rules.
RIDGE = 2.5
LEAST_CHANCE = 1e-3  # It bounds what a question with a wrong label can do.
EXCLUDED = -1e4

Array = NDArray[np.float64]


class Asked(msgspec.Struct):
    repository: str
    kind: str
    case: Case
    hits: list[Candidate]
    weights: dict[str, float]  # Those that the hits' signals were given.


class Scores(NamedTuple):
    ndcg: float
    function_at_10: float | None


class Model:
    """A score is taken as linear. Calls and the second pass keep the candidates that they first chose."""

    def __init__(self, asked: Sequence[Asked]) -> None:
        self._asked = asked
        self._repository = np.array([each.repository for each in asked])
        self.repositories = list(dict.fromkeys(each.repository for each in asked))
        self._importance = np.array([IMPORTANCE[each.kind] for each in asked])
        shape = len(asked), max(len(each.hits) for each in asked)
        self._shares = np.zeros((*shape, len(SIGNALS)))
        # Two contests, as in the measures: that of the right file among all, and of the right function.
        self._barred = np.full((2, *shape), EXCLUDED)
        self._right = np.zeros((2, *shape), bool)
        for row, each in enumerate(asked):
            files, functions = each.case.wanted_files, each.case.functions
            for column, hit in enumerate(each.hits):
                for signal in hit.signals:
                    share = signal.points / each.weights[signal.name]
                    self._shares[row, column, SIGNALS.index(signal.name)] = share
                self._barred[0, row, column] = 0
                self._right[0, row, column] = hit.path in files
                if hit.kind in ("function", "method"):
                    self._barred[1, row, column] = 0
                    self._right[1, row, column] = f"{hit.path}::{hit.title}" in functions

    def fit(self, signals: Sequence[str], without: str = "") -> dict[str, float]:
        """The weights of these signals, from all repositories but one."""
        rules = {name: WEIGHTS[name] for name in signals if name in RULES}
        names = [name for name in signals if name not in RULES]
        rows = self._repository != without
        shares = self._shares[rows][..., [SIGNALS.index(name) for name in names]]
        fixed = SHARPNESS * self._points(rules)[rows] + self._barred[:, rows]
        right, importance = self._right[:, rows], self._importance[rows, None]

        def loss(weights: Array) -> tuple[float, Array]:
            chances = softmax(SHARPNESS * (shares @ weights) + fixed, axis=-1)
            won = (chances * right).sum(axis=-1, keepdims=True)
            slopes = (importance * chances * (won - right) / (won + LEAST_CHANCE)).sum(axis=0)
            return (
                RIDGE * weights @ weights - (importance * np.log(won + LEAST_CHANCE)).sum(),
                2 * RIDGE * weights + SHARPNESS * np.tensordot(slopes, shares),
            )

        start = [WEIGHTS[name] for name in names]
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(names), tol=1e-6)
        return rules | dict(zip(names, best.x.tolist(), strict=True))

    def scored(self, weights: Mapping[str, float], only: str = "") -> list[tuple[Asked, Scores]]:
        scored = []
        for each, points in zip(self._asked, self._points(weights), strict=True):
            if only in ("", each.repository):
                order = np.argsort(-points[: len(each.hits)], kind="stable")
                ndcg, _, _, function_at_10 = score(each.case, [each.hits[index] for index in order[:100]])
                scored.append((each, Scores(ndcg, function_at_10)))
        return scored

    def cross_validated(self, signals: Sequence[str]) -> list[tuple[Asked, Scores]]:
        return [pair for name in self.repositories for pair in self.scored(self.fit(signals, name), name)]

    def _points(self, weights: Mapping[str, float]) -> Array:
        return self._shares @ np.array([weights.get(name, 0) for name in SIGNALS])
