"""What each file contributes to the joins: routes, requests, messages and their like."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ingest.link.program import Program
from ingest.resolve.values import Unit

_T = TypeVar("_T")


@dataclass(frozen=True)
class Finder(Generic[_T]):
    """`find` looks at one file. Its results are cached, so `type` must be one that msgspec can encode."""

    name: str
    type: type[_T]
    find: Callable[[Program, Unit], Iterable[_T]]


class Contributions:
    def __init__(self, by_finder: Mapping[str, Sequence[Any]]) -> None:
        self._by_finder = by_finder

    def of(self, finder: Finder[_T]) -> Sequence[_T]:
        """From all files, in the order of their paths."""
        return self._by_finder.get(finder.name, ())
