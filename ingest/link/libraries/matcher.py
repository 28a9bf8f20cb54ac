"""Matching rows against the calls and declarations of a file."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic, TypeVar, cast

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import Confidence
from ingest.link.libraries.arguments import Arguments, plain, receiver_of
from ingest.link.libraries.catalog import Catalog, Kind, catalog_of
from ingest.link.libraries.import_paths import import_paths
from ingest.link.libraries.patterns import last_name
from ingest.link.libraries.row import RECEIVER, Argument, Row
from ingest.resolve.units import At, Body, Site, Slot, Unit
from ingest.resolve.values import Class, External, Function, Instance, Value

R = TypeVar("R", bound=Row)
R_co = TypeVar("R_co", bound=Row, covariant=True)


@dataclass(frozen=True, slots=True)
class Match(Generic[R_co]):
    row: R_co
    name: str  # The last name of what was matched, as the library spells it.
    confidence: Confidence  # An inferred match raises no finding.
    at: At
    site: Site | None = None  # None for a base class, and for a decorator that is not called.
    body: Body | None = None  # The function or class that has the decorator or the base.
    slot: Slot | None = None  # The field or parameter that has the decorator.


class Matcher(Arguments):
    def matches(self, unit: Unit, role: type[R]) -> Iterator[Match[R]]:
        """Of a role and its subclasses: the file's calls in order, then its declarations."""
        catalog = self._catalog(unit)
        unit.note(unit.whole)
        for number, roles in _candidates(catalog, unit):
            if role in roles:
                yield from self.call(Site(unit, number), role)
        if catalog.has("decorator", role):
            for declared in _decorated(unit):
                yield from self.decorators(declared, role)
        if catalog.has("base", role):
            for index, scope in enumerate(unit.scopes):
                if scope.bases:
                    yield from self.bases(Body(unit, index), role)

    def call(self, site: Site, role: type[R]) -> list[Match[R]]:
        callee = site.call.callee
        if role not in _roles_named(self._catalog(site.unit), "call", callee, site.unit):
            return []
        at = site.at
        return [Match(*found, at, site) for found in self._rows("call", callee, at, site, role)]

    def callee(self, callee: Expr, at: At, role: type[R]) -> list[Match[R]]:
        """What a call of an expression would match."""
        return [Match(*found, at) for found in self._rows("call", callee, at, None, role)]

    def decorators(self, declared: Body | Slot, role: type[R]) -> list[Match[R]]:
        unit = declared.unit
        if isinstance(declared, Body):
            written, at = declared.facts.decorators, At(unit, declared.facts.parent, declared.facts.line)
        elif declared.position >= 0:
            written, at = (
                unit.scope(declared.binding.scope).parameters[declared.position].decorators,
                declared.at,
            )
        else:
            written, at = declared.binding.decorators, declared.at
        body, slot = (declared, None) if isinstance(declared, Body) else (None, declared)
        matches = []
        for decorator in written:
            site = Site(unit, decorator.call) if isinstance(decorator, ex.Result) else None
            callee, where = (site.call.callee, site.at) if site else (decorator, at)
            rows = self._rows("decorator", callee, where, site, role)
            matches += [Match(*found, where, site, body, slot) for found in rows]
        return matches

    def called_decorators(self, unit: Unit, role: type[R]) -> Iterator[Match[R]]:
        """Calls that make a decorator, and are not written as one: `return app.route(path)`."""
        written = {one for scope in unit.scopes for one in scope.decorators}
        catalog = self._catalog(unit)
        for number, call in enumerate(unit.facts.calls):
            is_named = call.form == "call" and role in _roles_named(catalog, "decorator", call.callee, unit)
            if is_named and ex.Result(number) not in written:
                site = Site(unit, number)
                rows = self._rows("decorator", call.callee, site.at, site, role)
                yield from (Match(*found, site.at, site) for found in rows)

    def outside_class(self, named: Expr, at: At, role: type[R]) -> list[R]:
        """The rows that would match a subclass of it."""
        outside = (value for value in self.values(named, at) if isinstance(value, External))
        return [
            row for value in outside for row in self._rows_of("base", value, at)[0] if isinstance(row, role)
        ]

    def bases(self, cls: Body, role: type[R]) -> list[Match[R]]:
        """One for each row that names an ancestor, the nearest first."""
        matches: dict[int, Match[R]] = {}
        for ancestor in self.resolver.ancestors(self.resolver.whole(cls))[1:]:
            rows, name = self._rows_of("base", ancestor, cls.header)
            for row in (*rows, *self._catalog(cls.unit).for_any_base):
                if isinstance(row, role):
                    matches.setdefault(id(row), Match(row, name, "exact", cls.header, body=cls))
        return list(matches.values())

    def argument(self, match: Match[Row], which: Argument | None) -> Expr | None:
        """It is written at `match.at`."""
        site = match.site
        if site is None or which is None:
            return None
        call = site.call
        for one in which if isinstance(which, tuple) else (which,):
            if isinstance(one, int):
                given = call.arguments[one] if -len(call.arguments) <= one < len(call.arguments) else None
            elif one == RECEIVER:
                given = receiver_of(site)
            elif position := re.fullmatch(r"<(\d)>", one):
                given = next(iter(call.type_arguments[int(position[1]) :]), None)
            else:
                given = self.option(site, plain(one))
            if given is not None:
                return given
        return None

    def rows(self, unit: Unit, role: type[R]) -> list[R]:
        """All that hold for a file's language."""
        return cast(list[R], self._catalog(unit).rows.get(role, []))

    def imported_libraries(self, unit: Unit) -> frozenset[str]:
        """The names of the tables whose modules a file imports."""
        unit.note(unit.whole)
        return _imported_libraries(self._catalog(unit), unit)

    def _catalog(self, unit: Unit) -> Catalog:
        return catalog_of(self.program.settings, unit.language)

    def _rows(
        self, kind: Kind, callee: Expr, at: At, site: Site | None, role: type[R]
    ) -> list[tuple[R, str, Confidence]]:
        if role not in _roles_named(self._catalog(at.unit), kind, callee, at.unit):
            return []
        guesses = self.resolver.memory.guesses
        values = self.resolver.callees(site).values if site else self.values(callee, at)
        is_guessed = self.resolver.memory.guesses != guesses
        meant = [self._rows_of(kind, value, at, role.is_wide) for value in values]
        if not any(rows for rows, _ in meant) and any(map(_is_of_library, values)):
            paths = import_paths(self.resolver, callee, at)
            meant = [
                pair for path in paths if (pair := self._rows_of(kind, External(path), at, role.is_wide))[0]
            ]
        if not any(rows for rows, _ in meant):
            name = _written_name(kind, callee)
            return [(row, name, "inferred") for row in self._guessed(kind, callee, at, values, role)]
        is_sure = not is_guessed and all(rows for rows, _ in meant)
        named = {id(row): (row, name) for rows, name in meant for row in rows if isinstance(row, role)}
        return [(row, name, "exact" if is_sure else "inferred") for row, name in named.values()]

    def _rows_of(self, kind: Kind, value: Value, at: At, is_wide: bool = False) -> tuple[list[Row], str]:
        catalog = self._catalog(at.unit)
        if isinstance(value, External):
            path = value.path if kind == "call" else value.path.removesuffix("()")
            if kind == "decorator":
                path = path.removesuffix("Attribute")
            return catalog.reached(kind, path, _opened(at), is_wide), last_name(path)
        if isinstance(value, Function | Class | Instance) and (definition := value.body.definition):
            name = definition.qualified_name
            name = name.removesuffix("Attribute") if kind == "decorator" else name
            if not catalog.may_own(kind, last_name(name)):
                return [], last_name(name)
            module = posixpath.splitext(value.body.unit.file)[0].removesuffix("/__init__").replace("/", ".")
            namespaces = [scope.name for scope in value.body.unit.scopes if scope.name]
            starts = (module, module.rpartition(".")[0], *namespaces[:1])
            return [row for start in starts for row in catalog.owned(kind, f"{start}.{name}")], last_name(
                name
            )
        return [], ""

    def _guessed(self, kind: Kind, callee: Expr, at: At, values: tuple[Value, ...], role: type[R]) -> list[R]:
        """By name alone, unless what the callee is known to be speaks against it."""
        catalog = self._catalog(at.unit)
        rows = [row for row in catalog.named(kind, _written_name(kind, callee), role) if row.guess != "never"]
        outside = [value for value in values if isinstance(value, External)]
        if not rows or len(outside) < len(values):
            return []
        owners = {name for value in outside for name in catalog.libraries_of(value.path)}
        if not owners and any(value.known for value in outside) and not self._is_undeclared(callee, at):
            return []
        receiver = _receiver_name(callee, at.unit)
        imported = owners or self.imported_libraries(at.unit)
        return [
            cast(R, row)
            for row in rows
            if (row.library in imported or (row.guess == "always" and not owners))
            and re.search(row.receiver, receiver, re.IGNORECASE)
        ]

    def _is_undeclared(self, callee: Expr, at: At) -> bool:
        """`get` or `app.get`, where nothing says what the first name is."""
        while isinstance(callee, ex.Attr):
            callee = callee.base
        return (
            isinstance(callee, ex.Name)
            and self.resolver.lookup(callee.id, at) == [External(callee.id)]
            and not callee.id[:1].isupper()
        )


@lru_cache(maxsize=4)
def _candidates(catalog: Catalog, unit: Unit) -> list[tuple[int, frozenset[type]]]:
    """Each finder asks about the same file in turn, so its calls are gone through once."""
    calls = ((number, call) for number, call in enumerate(unit.facts.calls) if call.form != "annotation")
    named = ((number, _roles_named(catalog, "call", call.callee, unit)) for number, call in calls)
    return [(number, roles) for number, roles in named if roles]


@lru_cache(maxsize=4)
def _imported_libraries(catalog: Catalog, unit: Unit) -> frozenset[str]:
    modules = (
        module
        for written in unit.facts.imports
        for module in (written.spec, *(f"{written.spec}.{name}" for name in written.names))
    )
    return frozenset(name for module in modules for name in catalog.libraries_of(module))


def _roles_named(catalog: Catalog, kind: Kind, callee: Expr, unit: Unit) -> frozenset[type]:
    """By the text of one file alone. An import may give a callee another name."""
    if type(callee) is ex.Attr and callee.name != "default":
        return _roles_of_member(catalog, kind, callee.name)
    roles = catalog.roles_named(kind, _written_name(kind, callee))
    slots = unit.slots(0, callee.id) if type(callee) is ex.Name else []
    for value in [slot.binding.value for slot in slots] or [callee]:
        if type(value) is ex.Attr and value.name == "default":
            value = value.base
        name = last_name(value.spec) if type(value) is ex.Module else value and _written_name(kind, value)
        if name and not (others := catalog.roles_named(kind, name)) <= roles:
            roles |= others
    return roles


@lru_cache(maxsize=1 << 15)
def _roles_of_member(catalog: Catalog, kind: Kind, name: str) -> frozenset[type]:
    return catalog.roles_named(kind, _written_name(kind, ex.Name(name)))


def _written_name(kind: Kind, callee: Expr) -> str:
    name = ex.last_name(callee).rpartition(".")[2]  # An Elixir module's name is one name.
    return name.removesuffix("Attribute") if kind == "decorator" else name


def _receiver_name(callee: Expr, unit: Unit) -> str:
    receiver = callee.base if isinstance(callee, ex.Attr) else ex.OPAQUE
    return ex.last_name(
        Site(unit, receiver.call).call.callee if isinstance(receiver, ex.Result) else receiver
    )


def _opened(at: At) -> tuple[str, ...]:
    """The modules whose names are all in scope, as they are written."""
    opened, index = [], at.scope
    while index >= 0:
        scope = at.unit.scope(index)
        opened += [path for module in scope.opens if (path := _spelled(module))]
        index = scope.parent
    return tuple(opened)


def _is_of_library(value: Value) -> bool:
    """A library's source may be in the workspace, beside its tests or the applications that use it."""
    return isinstance(value, Function | Class) and value.body.unit.modules.is_library(value.body.unit)


def _spelled(module: Expr) -> str:
    if isinstance(module, ex.Attr):
        return f"{_spelled(module.base)}.{module.name}"
    return module.spec if isinstance(module, ex.Module) else ex.last_name(module)


def _decorated(unit: Unit) -> Iterator[Body | Slot]:
    for index, scope in enumerate(unit.scopes):
        if scope.decorators:
            yield Body(unit, index)
        for parameter in scope.parameters:
            if parameter.decorators:
                yield from unit.slots(index, parameter.name)[:1]
    for binding in unit.facts.bindings:
        if binding.decorators:
            yield from (slot for slot in unit.slots(binding.scope, binding.name) if slot.binding is binding)
