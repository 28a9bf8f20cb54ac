"""What each file contributes to the joins: routes, requests, messages and their like."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ingest.link.program import Program
from ingest.resolve.units import Unit

_T = TypeVar("_T")


@dataclass(frozen=True)
class Finder(Generic[_T]):
    """`find` looks at one file. Its results are cached, so `type` must be one that msgspec can encode.

    It may follow values into other files through the program, which notes what it reads. It must keep
    nothing from one file to the next, but in `program.resolver.memory`.
    """

    name: str
    type: type[_T]
    find: Callable[[Program, Unit], Iterable[_T]]


def step(name: str, run: Callable[[Program, Unit], object]) -> Finder[None]:
    """One that only adds to the file's graph or to the index."""

    def find(program: Program, unit: Unit) -> Iterable[None]:
        run(program, unit)
        return ()

    return Finder(name, type(None), find)


class Contributions:
    def __init__(self, by_file: Iterable[Mapping[str, Sequence[Any]]]) -> None:
        self._by_finder: dict[str, list[Any]] = {}
        for contributed in by_file:
            for name, items in contributed.items():
                self._by_finder.setdefault(name, []).extend(items)

    def of(self, finder: Finder[_T]) -> Sequence[_T]:
        """From all files, in the order of their paths."""
        return self._by_finder.get(finder.name, ())
