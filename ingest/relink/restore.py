"""Puts the resolver back as the last link left it, without reading the files that it does not need."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from graph_model.code import FileFacts
from ingest.relink.outline import Match
from ingest.relink.refusal import require
from ingest.resolve.index import Index, Trail
from ingest.resolve.semantics import Semantics
from ingest.resolve.values import Body, Unit


class LazyUnit(Unit):
    def __init__(self, file: str, read: Callable[[str], FileFacts], semantics: Semantics, role: str) -> None:
        self.file = file
        self.semantics = semantics
        self.role = role
        self._read = read

    def __getattr__(self, name: str) -> Any:
        if name not in ("facts", "scopes", "tables"):
            raise AttributeError(name)
        super().__init__(self.file, self._read(self.file), self.semantics, self.role)
        return getattr(self, name)


def read_calls(index: Index, trail: Trail, units: Iterable[Unit]) -> dict[Unit, set[int]]:
    """The calls in these files that a search found, or whose arguments were followed."""
    found: dict[Unit, set[int]] = {unit: set() for unit in units}
    sites = [
        *trail.sites,
        *(site for body in trail.called for site in index.callers.get(body, ())),
        *(site for body in trail.inputs for site in index.callers.get(body, ()) if site.unit.role != "test"),
    ]
    for site in sites:
        if site.unit in found:
            found[site.unit].add(site.number)
    return found


def renumber(index: Index, trail: Trail, matches: Mapping[Unit, Match]) -> None:
    """Refer to the new versions of edited files. Their calls, and scopes with no match, are forgotten."""

    def moved(body: Body) -> Body | None:
        if body.unit not in matches:
            return body
        scope = matches[body.unit].scopes.get(body.scope)
        return None if scope is None else Body(body.unit, scope)

    def each(bodies: Iterable[Body]) -> list[Body]:
        return [new for body in bodies if (new := moved(body))]

    def table(old: dict[Body, list[Body]]) -> dict[Body, list[Body]]:
        return {new: each(bodies) for body, bodies in old.items() if (new := moved(body))}

    index.space_keys = {new: key for body, key in index.space_keys.items() if (new := moved(body))}
    index.space_bodies = {key: each(bodies) for key, bodies in index.space_bodies.items()}
    index.outside_extensions = {name: each(bodies) for name, bodies in index.outside_extensions.items()}
    index.classes = each(index.classes)
    index.parts, index.subclasses, index.overridden = map(
        table, (index.parts, index.subclasses, index.overridden)
    )
    callers, index.callers = index.callers, {}
    for body, calls in callers.items():
        if kept := {site: caller for site, caller in calls.items() if site.unit not in matches}:
            require(new := moved(body), "a function that another file calls is gone")
            index.callers[new or body] = kept
    trail.results, trail.inputs, trail.called = (
        set(each(s)) for s in (trail.results, trail.inputs, trail.called)
    )
    trail.sites = {site for site in trail.sites if site.unit not in matches}
