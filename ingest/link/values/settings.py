"""Leads from a read of a framework's settings to the expressions that define the setting.

`setting_sources` tells the index what fills each store of settings.
"""

from collections.abc import Iterator
from itertools import islice

from graph_model import expressions as ex
from graph_model.code import Call
from graph_model.expressions import Expr
from ingest.link.libraries import Argument, Matcher, chain
from ingest.link.libraries.roles.values import HoldsSettings, LoadsSettings, ReadsSetting, SettingsRow
from ingest.resolve.index import Row
from ingest.resolve.library_rules import SettingRead
from ingest.resolve.terms import Term
from ingest.resolve.units import END, At, Site, Unit
from ingest.resolve.values import Function

Path = tuple[str, ...]
SEPARATOR = "\x1f"
_LONGEST_CHAIN = 8
_GETATTR = ex.Name("getattr")


class SettingsReader(Matcher):
    """The flow of values asks it, so it must not ask the flow."""

    def setting(self, expression: Expr, at: At) -> SettingRead | None:
        if not (read := self.path_read(expression, at)):
            return None
        store, path = read
        table, project = self.resolver.index.settings, at.unit.modules.project_of(at.unit)
        rows = [*table.get(store), *table.get(f"{store} {path[0]}")]
        repo = at.unit.file.partition("/")[0]
        near = [row for row in rows if row.detail[0] == project]
        found = SettingRead(".".join(path), [], [])
        for row in near or [row for row in rows if row.unit.file.startswith(f"{repo}/")]:
            section = tuple(filter(None, row.detail[1].split(SEPARATOR)))
            if path[: len(section)] == section:
                for source in self._sources(row):
                    rest = path[len(section) :]
                    (found.searches if rest else found.definitions).append(_inside(source, rest))
        return found

    def path_read(self, expression: Expr, at: At) -> tuple[str, Path] | None:
        """The store, and the keys that lead to the setting."""
        if type(expression) is ex.Result:
            return self._called(Site(at.unit, expression.call))
        if isinstance(expression, ex.Attr) and expression.name.isupper():
            return self._held(expression.base, expression.name, at)
        if type(expression) is ex.Index and type(expression.key) is ex.Text:
            return self._held(expression.base, expression.key.value, at)
        return None

    def _held(self, holder: Expr, key: str, at: At) -> tuple[str, Path] | None:
        matches = self.callee(holder, at, HoldsSettings) if isinstance(holder, ex.Name | ex.Attr) else []
        return (store_of(matches[0].row), (key,)) if matches else None

    def _called(self, site: Site) -> tuple[str, Path] | None:
        call = site.call
        if not may_read_setting(call, site.unit):
            return None
        if not call.arguments:
            return self.path_called(site)
        if call.callee == _GETATTR and isinstance(key := (*call.arguments, None)[1], ex.Text):
            return self._held(call.arguments[0], key.value, site.at)
        for match in self.call(site, ReadsSetting) if type(call.arguments[0]) is ex.Text else ():
            row = match.row
            section, written = argument_of(site, row.section), argument_of(site, row.key)
            if key_text := text_of(written):
                path = (text_of(section), key_text) if section else tuple(key_text.split("."))
                return store_of(row), path
        return None

    def path_called(self, site: Site) -> tuple[str, Path] | None:
        """Ruby's `config.x.mail.host`, in which each step is a call."""
        steps = list(islice(chain(site), _LONGEST_CHAIN)) if site.unit.language == "ruby" else []
        for count, step in enumerate(steps[1:], 1):
            stores = [store_of(match.row) for match in self.call(step, HoldsSettings)]
            # Rails runs the blocks of its configuration files inside the application.
            if step.call.callee == ex.Name("config") and "/config/" in site.unit.file:
                stores.append("rails-config")
            if stores:
                return stores[0], tuple(ex.last_name(one.call.callee) for one in steps[count - 1 :: -1])
        return None

    def _sources(self, row: Row) -> Iterator[Term]:
        unit, (_, _, kind, detail) = row.unit, row.detail
        top = At(unit, 0, END)
        if kind == "module":
            yield Term(ex.OPAQUE, top)
        elif kind == "named":
            module, _, name = detail.rpartition(".")
            yield Term(ex.Module(detail), top)
            yield from [Term(ex.Attr(ex.Module(module), name), top)] if module else []
        elif kind == "returned":
            yield from (Term(result, At(unit, scope, END)) for scope, result in unit.results(0))
        elif kind == "store":
            store = unit.facts.stores[int(detail)]
            yield Term(store.value, At(unit, store.scope, store.line), (), True)
        else:
            site = Site(unit, int(detail))
            call = unit.facts.calls[site.number]
            if kind == "setter":
                yield Term(call.arguments[0], site.at, (), True)
            else:
                yield Term(ex.Entries(call.keywords), site.at, (), True)
                yield from self._loaded(site)

    def _loaded(self, site: Site) -> Iterator[Term]:
        for match in self.call(site, LoadsSettings)[:1]:
            source = argument_of(site, match.row.source)
            for given in source.items if isinstance(source, ex.Items) else filter(None, [source]):
                factories = [
                    value.body for value in self.values(given, site.at) if isinstance(value, Function)
                ]
                for body in factories:
                    results = self.resolver.results_of(body)
                    yield from (
                        Term(result, At(body.unit, scope, END), (), True) for scope, result in results
                    )
                if not factories:
                    yield Term(given, site.at, (), True)


def may_read_setting(call: Call, unit: Unit) -> bool:
    """A quick test that most calls fail."""
    if not call.arguments:
        return unit.language == "ruby"
    return type(call.arguments[0]) is ex.Text or call.callee == _GETATTR


def _inside(source: Term, path: Path) -> Term:
    """A module's own scope is written as an opaque source."""
    expression = source.expression
    for key in path:
        expression = ex.Name(key) if expression == ex.OPAQUE else ex.Attr(expression, key)
    return source.of(expression)


def store_of(row: SettingsRow) -> str:
    return row.store or row.library


def text_of(key: Expr | None) -> str:
    """In Elixir, a module's name is a key too."""
    return key.value if isinstance(key, ex.Text) else key.id if isinstance(key, ex.Name) else ""


def argument_of(site: Site, which: Argument | None) -> Expr | None:
    """By its position, its keyword, or its key in a map that is written in the call."""
    call = site.call
    for one in () if which is None else which if isinstance(which, tuple) else (which,):
        if isinstance(one, int):
            given = call.arguments[one] if -len(call.arguments) <= one < len(call.arguments) else None
        elif one == "<0>":
            given = next(iter(call.type_arguments), None)
        else:
            first = call.arguments[0] if call.arguments else None
            given = dict(first.entries if isinstance(first, ex.Entries) else call.keywords).get(one)
        if given is not None:
            return given
    return None
