"""Answers the resolver's questions about libraries from their rows."""

from typing import TypeVar

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Row
from ingest.link.libraries.catalog import catalog_of
from ingest.link.libraries.patterns import last_name
from ingest.link.libraries.roles.values import GivesInstance, HoldsVariables, ReadsVariable
from ingest.link.program import Program
from ingest.link.values.settings import SettingsReader, argument_of
from ingest.resolve.library_rules import Lookup
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import Class, External, Function, Instance, Value, Values

_R = TypeVar("_R", bound=Row)


class RowRules(SettingsReader):
    """These are asked of nearly every call, so they take only what a callee resolves to, and never guess."""

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._has_own_rows = bool(program.settings.libraries)
        self._by_path: dict[tuple[str, str, type[Row]], Row | None] = {}

    def _row(self, value: Value, unit: Unit, role: type[_R]) -> _R | None:
        if type(value) is External:
            key = (unit.language, value.path, role)
            if key not in self._by_path:
                catalog = catalog_of(self.program.settings, unit.language)
                is_named = self._is_named(value, unit, role)
                rows = catalog.reached("call", value.path, ()) if is_named else []
                self._by_path[key] = next((row for row in rows if isinstance(row, role)), None)
            return self._by_path[key]  # type: ignore[return-value]
        is_own = self._has_own_rows and type(value) is Function
        rows = (
            self._rows_of("call", value, At(unit, 0, 0))[0]
            if is_own and self._is_named(value, unit, role)
            else []
        )
        return next((row for row in rows if isinstance(row, role)), None)

    def _is_named(self, value: Value, unit: Unit, role: type[Row]) -> bool:
        name = (
            last_name(value.path)
            if isinstance(value, External)
            else value.body.name
            if isinstance(value, Function)
            else ""
        )
        return bool(catalog_of(self.program.settings, unit.language).named("call", name, role))

    def lookup(self, expression: Expr, at: At) -> Lookup | None:
        if type(expression) is ex.Result:
            site = Site(at.unit, expression.call)
            for callee in self.resolver.callees(site).values:
                if row := self._row(callee, at.unit, ReadsVariable):
                    return _called_lookup(site, row)
        elif type(expression) is ex.Index or (
            type(expression) is ex.Attr and any(row.members for row in self.rows(at.unit, HoldsVariables))
        ):
            for owner in self.values(expression.base, at):
                if holder := self._row(owner, at.unit, HoldsVariables):
                    if type(expression) is ex.Index:
                        return Lookup(expression.key, None, holder.required, holder.relaxed)
                    if holder.members:
                        return Lookup(ex.Text(expression.name), None, holder.required, holder.relaxed)
        return None

    def holds_variables(self, value: Value, unit: Unit) -> bool:
        return self._row(value, unit, HoldsVariables) is not None

    def is_described(self, site: Site) -> bool:
        functions = self.resolver.callees(site).functions if self._has_own_rows else ()
        return any(self._row(function, site.unit, ReadsVariable) for function in functions)

    def instance(self, site: Site, callee: Value) -> Values | None:
        row = self._row(callee, site.unit, GivesInstance)
        asked = argument_of(site, row.type) if row else None
        if isinstance(asked, ex.Typed):
            is_literal = ex.last_name(asked) == "Class" and asked.arguments  # Java's `Cart.class`.
            return self.resolver.evaluate(asked.arguments[0] if is_literal else asked, site.at) or None
        if not isinstance(asked, ex.Name | ex.Attr):
            return None
        values = self.resolver.evaluate(asked, site.at)
        if instances := tuple(Instance(value.body) for value in values if isinstance(value, Class)):
            return instances
        name = ex.last_name(asked)
        is_type = name[:1].isupper() and not name.isupper()
        return (self.resolver.evaluate(ex.Typed(asked), site.at) or None) if is_type else None


def _called_lookup(site: Site, row: ReadsVariable) -> Lookup | None:
    name, default = argument_of(site, row.name), argument_of(site, row.default)
    if name is None or (row.capitals_only and isinstance(name, ex.Text) and not name.value.isupper()):
        return None
    name = ex.Concat((ex.Text(row.prefix), name)) if row.prefix else name
    return Lookup(name, default, row.required and default is None, row.relaxed)
