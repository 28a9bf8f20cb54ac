"""The names by which a request finds the repositories that may serve it.

Either side may lack a prefix. So a `route` is the path from its last word but one. Where only one side has
two words, an `ending` is the path from its last.
"""

import posixpath
import re
from collections.abc import Iterable

from ingest.link.wire.clients.alignment import PROBE
from ingest.link.wire.clients.index import HOLE, segments
from ingest.link.wire.paths import ANY, VERBS

_USUAL_PREFIX = re.compile(r"api|apis|rest|v[\d.]+")
# Any at all, since a route such as `/export.{format}` takes any.
_EXTENSION = re.compile(r"\.(\w+|\{\})$")


def served_names(method: str, path: str, project: str) -> list[str]:
    match _tails(path):
        case [*_, two, one]:
            return _named(method, [two], f"*/{one}")
        case [one]:
            # A proxy may take the name of the service off the path.
            name = posixpath.basename(project).lower()
            prefixes = {name, *re.findall(r"[a-z\d]+", name)}
            return _named(method, [one, *(f"{prefix}/{one}" for prefix in prefixes)], one)
    return []


def requested_names(method: str, path: str) -> list[str]:
    match _tails(path):
        case [*_, two, one]:
            return _named(method, [two], one)
        case [one]:
            return _named(method, [one], f"*/{one}")
    return []


def words_of(name: str) -> list[str]:
    return [step for step in name.partition(" ")[2].split("/") if step not in (HOLE, "*")]


def _tails(path: str) -> list[str]:
    """The path from each of its words on. A query or a base may stand next to a word."""
    if PROBE.fullmatch(path):
        return []
    steps = [
        _EXTENSION.sub("", step).strip("{}") for step in segments(path) if not _USUAL_PREFIX.fullmatch(step)
    ]
    steps = [step if step and HOLE not in step else HOLE for step in steps]
    return ["/".join(steps[at:]) for at, step in enumerate(steps) if step != HOLE]


def _named(method: str, routes: Iterable[str], ending: str) -> list[str]:
    methods = VERBS if method == ANY else [method.lower()]
    paths = [("ending", ending), *(("route", route) for route in routes)]
    return [f"{kind}:{one} {path}" for kind, path in paths for one in methods]
