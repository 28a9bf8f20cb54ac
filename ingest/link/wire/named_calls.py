"""The calls of one file whose names are of interest."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from graph_model import expressions as ex
from ingest.link.wire.libraries import Libraries, plain
from ingest.resolve.values import Site, Unit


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


def is_outside(libraries: Libraries, site: Site, library: str) -> bool:
    """Whether a call runs no code of the workspace, and its callee or its file names the library."""
    if libraries.resolver.callees(site).functions:
        return False
    if re.search(library, path := libraries.path_of(site)):
        return True
    is_of_another = any(path.startswith(f"{found.spec.lower()}.") for found in site.unit.facts.imports)
    return not is_of_another and bool(re.search(library, libraries.imports_of(site.unit)))
