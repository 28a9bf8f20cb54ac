"""Reading the calls of a migration."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.place import Place
from ingest.link.libraries import name_of, plain, receiver_of
from ingest.link.program import Program
from ingest.link.wire.database.records import Action, Change, Column
from ingest.link.wire.database.source_lines import SourceLines
from ingest.resolve.flow import constant
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Unit

_UNDOING = re.compile(r"(?i:down(grade)?|rollback|revert|undo)(?![a-z])")


def is_undoing(site: Site) -> bool:
    """Whether it is in the part of a migration that takes it back."""
    for scope in site.unit.enclosing(site.call.scope):
        body = Body(site.unit, scope)
        passed_to = body.facts.passed_to
        name = body.name or (name_of(Site(site.unit, passed_to[0])) if passed_to else "")
        if body.facts.kind == "function" and _UNDOING.match(name):
            return True
    return False


class Call:
    """Options are keywords, or the entries of a map that is passed."""

    def __init__(self, program: Program, site: Site) -> None:
        self._program, self.site = program, site
        self.name, self.arguments = name_of(site), site.call.arguments
        maps = (given.entries for given in self.arguments if isinstance(given, ex.Entries))
        self.options = {plain(key): value for pairs in (*maps, site.call.keywords) for key, value in pairs}

    @property
    def place(self) -> Place:
        return self.site.at.place

    @property
    def receiver(self) -> str:
        return ex.last_name(receiver_of(self.site) or ex.OPAQUE)

    def given(self, *which: int | str) -> Expr | None:
        """The first of these positions and options that it has."""
        by_position = dict(enumerate(self.arguments))
        values = (by_position.get(key) if isinstance(key, int) else self.options.get(key) for key in which)
        return next((value for value in values if value is not None), None)

    def text(self, *which: int | str) -> str:
        """Empty if it is not known."""
        return self.text_of(self.given(*which))

    def text_of(self, value: Expr | None) -> str:
        if value is None or isinstance(value, ex.Scalar | ex.Entries | ex.Defined):
            return ""
        return self._program.flow.constant(value, self.site.at) or ""

    def choices(self, *which: int | str) -> list[str]:
        """Each text that an argument has, as in a loop over tables."""
        value = self.given(*which)
        templates = self._program.flow.texts(Term(value, self.site.at)) if value else []
        return [text for template in templates if (text := constant(template))]

    def texts(self, start: int = 0) -> list[str]:
        """The positional arguments from one on, and the items of those that are lists."""
        given = (value for value in self.arguments[start:] if not isinstance(value, ex.Entries | ex.Defined))
        return [self.text_of(item) for value in given for item in items_of(value) or (value,)]

    def flag(self, *which: int | str) -> bool | None:
        return flag_of(self.given(*which))

    def has_value(self, *options: str) -> bool:
        return any(self.options.get(option, ex.NULL) != ex.NULL for option in options)

    def call(self, value: Expr | None) -> "Call | None":
        """The call whose result an argument is."""
        return Call(self._program, Site(self.site.unit, value.call)) if isinstance(value, ex.Result) else None

    def change(self, action: Action, table: str, *columns: Column | str, to: str = "") -> Change:
        """A column whose name is computed leaves the table's columns in doubt."""
        named = tuple(Column(c, self.place) if isinstance(c, str) else c for c in columns)
        if not all(column.name for column in named) or (action.startswith("rename") and not to):
            return Change("obscure", table.lower(), self.place)
        table, to = (name.rpartition(".")[2] for name in (table.lower(), to))
        return Change(action, table, self.place, named, to.lower() if action == "rename" else to)


def flag_of(value: Expr | None) -> bool | None:
    return {"true": True, "false": False}.get(value.value) if isinstance(value, ex.Scalar) else None


def items_of(value: Expr | None) -> tuple[Expr, ...]:
    return value.items if isinstance(value, ex.Items) else ()


class Calls:
    """Those of one file that migrate forward."""

    def __init__(self, program: Program, unit: Unit) -> None:
        self.unit = unit
        self.source = SourceLines(program.tree, unit.file)
        sites = (site for site in unit.sites() if not is_undoing(site))
        self.all = [Call(program, site) for site in sites]
        self._next = {
            before.call: call for call in self.all if isinstance(before := receiver_of(call.site), ex.Result)
        }
        self._within: dict[int, list[Call]] = {}  # By the number of the call that a block is passed to.
        blocks = {
            given.scope: call.site.number
            for call in self.all
            for given in (*call.arguments, *call.options.values())
            if isinstance(given, ex.Defined)
        }
        for call in self.all:
            for scope in unit.enclosing(call.site.call.scope):
                passed_to = unit.scope(scope).passed_to
                if (number := blocks.get(scope, passed_to[0] if passed_to else None)) is not None:
                    self._within.setdefault(number, []).append(call)

    def within(self, call: Call) -> list[Call]:
        """The calls in the block or the function that a call is given."""
        return self._within.get(call.site.number, [])

    def on_builder(self, call: Call) -> list[Call]:
        """Of those, the calls on the block's parameter."""
        blocks = (given.scope for given in call.arguments if isinstance(given, ex.Defined))
        names = {parameter.name for scope in blocks for parameter in self.unit.scope(scope).parameters[:1]}
        return [inner for inner in self.within(call) if inner.receiver in names]

    def after(self, call: Call) -> Iterator[Call]:
        """The calls that are chained onto one."""
        while call.site.number in self._next:
            yield (call := self._next[call.site.number])
