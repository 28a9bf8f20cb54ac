"""The calls of one file whose names are of interest."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from graph_model import expressions as ex
from ingest.link.libraries import plain
from ingest.resolve.units import Site, Unit


@cache
def name_test(pattern: str) -> Callable[[str], bool]:
    """Whether the plain spelling of a name matches."""
    matches = re.compile(pattern).fullmatch
    return cache(lambda name: matches(plain(name)) is not None)


def calls_named(unit: Unit, pattern: str) -> Iterator[Site]:
    is_wanted = name_test(pattern)
    for number, call in enumerate(unit.facts.calls) if unit.role != "vendored" else ():
        if is_wanted(ex.last_name(call.callee)):
            yield Site(unit, number)
