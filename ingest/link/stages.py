"""Keeps a fault in one stage of linking from costing the others."""

from collections.abc import Iterator
from contextlib import contextmanager

from graph_model.errors import KgError
from graph_model.graph import Graph
from graph_model.place import Place, Problem
from graph_model.unseen import EVERYTHING, Scope, Unseen, add_unseen

STAGE_FAILED = "linking failed"
_REMEDY = "This is a fault in kg. Please report it."


def failure(subject: str, error: Exception) -> str:
    """The error's own text may quote a value of the user's, so only its origin is given."""
    from traceback import walk_tb

    if isinstance(error, KgError | MemoryError):
        raise error
    *_, (frame, line) = walk_tb(error.__traceback__)
    origin = f"{frame.f_globals.get('__name__')}:{line}"
    return f"Linking {subject} stopped with {type(error).__name__} in {origin}."


class Stages:
    def __init__(self, place: Place) -> None:
        self.failures: list[Problem] = []
        self.problems: list[Problem] = []  # With the input, as the stages report them.
        self._records: list[Unseen] = []
        self._place = place

    @contextmanager
    def stage(self, subject: str, scope: Scope = EVERYTHING) -> Iterator[None]:
        """`scope` has the answers that may be wrong without it."""
        try:
            yield
        except Exception as error:
            self.record(failure(subject, error), scope)

    def record(self, reason: str, scope: Scope = EVERYTHING) -> None:
        self.failures.append(Problem(self._place, STAGE_FAILED, f"{reason} {_REMEDY}"))
        self._records.append(Unseen(self._place, "stage", reason, _REMEDY, scope))

    def mend(self, graph: Graph) -> None:
        """Adds a record of each failure so far, and drops the edges that it left without an end."""
        for record in self._records:
            add_unseen(graph, record)
        nodes, edges = graph.nodes, graph.edges
        for key in (
            [key for key in edges if key[0] not in nodes or key[2] not in nodes] if self._records else ()
        ):
            del edges[key]
