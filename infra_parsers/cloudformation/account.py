"""What the stacks of one environment share as they are evaluated: files, results, limits and problems."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Mapping

from graph_model.deployment import UNKNOWN, Reference
from graph_model.holes import filled, hole
from graph_model.place import Place, Problem
from graph_model.tree import Tree
from infra_parsers.cloudformation import templates
from infra_parsers.cloudformation.values import Origin, Text, Value, at, traced, with_origin

MAX_CHAIN = 30  # Values that each need the next.
MAX_STEPS = 300_000  # Values evaluated for one file in one environment.


class Account(ABC):
    def __init__(self, tree: Tree, holes: Mapping[str, str]) -> None:
        self.tree = tree
        self.nested = 0
        self.problems: list[Problem] = []
        self._holes = holes
        self._files: dict[tuple[str, bool], Value] = {}
        self._results: dict[Hashable, Value] = {}
        self._pending: dict[Hashable, str] = {}
        self._steps: Counter[str] = Counter()

    def read(self, file: str, yaml_1_1: bool = True) -> Value:
        if (file, yaml_1_1) not in self._files:
            self._files[file, yaml_1_1] = templates.read(self.tree, file, self.problems, yaml_1_1)
        return self._files[file, yaml_1_1]

    def report(self, place: Place, kind: str, message: str) -> None:
        self.problems.append(Problem(place, kind, message))

    def hole(self, name: str, place: Place | None = None) -> Text:
        """A hole, or what kg.toml fills it with."""
        return traced(filled(hole(name), self._holes), Origin((place,) if place else ()))

    def once(self, key: Hashable, place: Place, compute: Callable[[], Value], label: str = "") -> Value:
        """A value that needs itself is unknown. That is a fault if each value on the way has a label."""
        if key in self._results:
            return self._results[key]
        if key in self._pending:
            if all(list(self._pending.values())[list(self._pending).index(key) :]):
                self.report(place, "cycle", f"{label} refers to itself, so it is unknown")
            return UNKNOWN
        if len(self._pending) >= MAX_CHAIN:
            self.report(place, "too deep", f"this is reached through more than {MAX_CHAIN} other values")
            return UNKNOWN
        self._pending[key] = label
        try:
            self._results[key] = compute()
        except RecursionError:
            self.report(place, "cycle", "this value holds itself or is nested too deeply, so it is unknown")
            self._results[key] = UNKNOWN
        finally:
            del self._pending[key]
        return self._results[key]

    def afford(self, file: str) -> bool:
        """Counts one step of evaluation."""
        self._steps[file] += 1
        if self._steps[file] == MAX_STEPS + 1:
            message = f"it expands to more than {MAX_STEPS:,} values; the rest of it is unknown"
            self.report(Place(file), "too large", message)
        return self._steps[file] <= MAX_STEPS

    @abstractmethod
    def imported(self, name: str, place: Place, importer: object) -> Value: ...

    @abstractmethod
    def output(self, stack_name: str, key: str, place: Place) -> Value: ...

    @abstractmethod
    def parameter(self, name: str, place: Place) -> Value: ...

    def through(self, reference: Reference, value: Value) -> Value:
        """A value as it is got by a reference. One that no stack here writes is a hole named for that."""
        origin = Origin(references=() if UNKNOWN in reference.name else (reference,))
        if at(value) is not None:
            return with_origin(value, origin)
        name = (
            ".".join(filter(None, (reference.name, reference.key))).replace("<unknown~", "").replace(">", "")
        )
        return traced(self.hole(name.strip("/")) if origin.references else UNKNOWN, origin)
