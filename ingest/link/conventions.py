"""What frameworks run with no call in the code: by a decorator, a base class, or the path of its file."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from ingest.link.libraries import Matcher
from ingest.link.libraries.patterns import expand
from ingest.link.libraries.roles.entries import CalledByFramework
from ingest.link.program import Program
from ingest.resolve.units import Body, Unit

FILE = -1  # In place of a definition's index.
_SCRIPT = r"\.([cm]?[jt]sx?|vue|svelte|astro)"
_SCRIPTS = ("javascript", "typescript")


class _Loaded(NamedTuple):
    """Files that a framework loads by their paths, and the names that it takes from them."""

    languages: tuple[str, ...]
    path: str
    names: str = ""
    beside: str = ""  # A file that its folder must have.


_LOADED = (
    _Loaded(
        ("python",),
        r"/(versions|migrations)/[^/]+\.py$",
        r"(up|down)grade\w*|(down_)?revision|branch_labels|depends_on",
    ),
    _Loaded(("python",), r"/(alembic|migrations)/env\.py$"),
    _Loaded(("python",), r"/(wsgi|asgi)\.py$"),
    _Loaded(("python",), r"/gunicorn[^/]*\.py$", r"(on|pre|post|when|worker|child|nworkers)_\w+"),
    _Loaded(_SCRIPTS, rf"/(migrations?|seeds?|seeders)/[^/]+{_SCRIPT}$", "up|down|seed|default"),
    _Loaded(
        _SCRIPTS,
        rf"/app/(.*/)?(page|layout|template|loading|error|not-found|sitemap|robots|manifest){_SCRIPT}$",
        r"default|generate\w+|metadata|viewport",
    ),
    _Loaded(_SCRIPTS, rf"/\+[\w.@]+{_SCRIPT}$", "load|actions|entries"),
    _Loaded(_SCRIPTS, rf"/src/hooks\.(server|client){_SCRIPT}$", r"handle\w*|init"),
    _Loaded(_SCRIPTS, rf"/server/(middleware|plugins|tasks)/.*{_SCRIPT}$", "default"),
    _Loaded(_SCRIPTS, rf"/index{_SCRIPT}$", "default|run|index", beside="function.json"),  # Azure Functions.
    _Loaded(("python",), r"/__init__\.py$", "main", beside="function.json"),
    _Loaded(("ruby",), r"/config/(initializers|environments)/[^/]+\.rb$|\.rake$"),
)


def called_by_frameworks(program: Program, unit: Unit) -> dict[int, str]:
    """The kind of entry point that each is, by its definition's index."""
    entries: dict[int, str] = {}
    for loaded in _LOADED:
        if unit.language in loaded.languages and re.search(loaded.path, unit.file):
            if loaded.beside and f"{posixpath.dirname(unit.file)}/{loaded.beside}" not in program.tree:
                continue
            entries |= dict.fromkeys((FILE, *_named(program, unit, loaded.names)), "framework")
    for match in Matcher(program).matches(unit, CalledByFramework):
        if match.body:
            called = (match.body, *_methods(program, match.body, match.row.methods))
            own = (body.facts.definition for body in called if body.unit is unit)
            entries |= {definition: match.row.entry for definition in own if definition >= 0}
    return entries


def _named(program: Program, unit: Unit, names: str) -> Iterator[int]:
    for name, slots in unit.tables.get(unit.facts.exports, {}).items() if names else ():
        if re.fullmatch(names, name):
            for slot in program.resolver.behind_aliases(slots[-1], "value"):
                if slot.unit is unit and slot.binding.definition >= 0:
                    yield slot.binding.definition


def _methods(program: Program, cls: Body, patterns: Iterable[str]) -> list[Body]:
    globs = [glob for pattern in patterns for glob in expand(pattern)]
    methods = program.resolver.methods(cls) if globs and cls.facts.kind == "class" else []
    return [
        method
        for method in methods
        if any(fnmatchcase(method.name, glob) and (glob != "*" or method.has("public")) for glob in globs)
    ]
