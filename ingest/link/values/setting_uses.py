"""The reads of a framework's settings in one file, with the variables and the constants behind them."""

from collections.abc import Iterable, Iterator

import msgspec

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import Graph
from graph_model.place import Place
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.link.references import VariableUse, add_variable_uses
from ingest.link.values.settings import may_read_setting
from ingest.resolve.flow import Env, Flow
from ingest.resolve.library_rules import SettingRead
from ingest.resolve.terms import Origin, Term
from ingest.resolve.units import At, Unit
from ingest.resolve.values import Member

_MAX_NESTING = 4


class SettingUse(msgspec.Struct, frozen=True):
    key: str
    source: str
    line: int
    variables: tuple[str, ...]
    booleans: tuple[tuple[str, Place], ...]  # Its definitions, if each is `true` or `false`.


def find_setting_uses(program: Program, unit: Unit) -> Iterator[SettingUse]:
    flow = program.flow
    for whole, expression, at in _candidates(unit) if unit.role != "vendored" else ():
        read = program.resolver.libraries.setting(expression, at)
        if read is None or not (read.definitions or read.searches):
            continue
        origins, source = flow.defining(read), program.actor(at)
        # `settings.DATABASES["default"]["HOST"]` uses only the variables of that part.
        narrowed = flow.origins(Term(whole, at)) if whole is not expression else origins
        variables = dict.fromkeys(_variables(flow, origins if narrowed == [Term(whole, at)] else narrowed))
        booleans = [(value, where.place) for value, where in boolean_definitions(origins)]
        for constant in _constants(program, read):
            if constant != source:
                program.graph.add_use(source, "REFERENCES", constant, "inferred", [at.line])
        if variables or booleans:
            yield SettingUse(read.key, source, at.line, tuple(variables), tuple(booleans))


def boolean_definitions(origins: list[Origin]) -> list[tuple[str, At]]:
    """Nothing unless each is `true` or `false`."""
    terms = (origin for origin in origins if isinstance(origin, Term))
    scalars = [(term.expression.value, term.at) for term in terms if isinstance(term.expression, ex.Scalar)]
    is_boolean = len(scalars) == len(origins) and all(value in ("true", "false") for value, _ in scalars)
    return scalars if is_boolean else []


def _candidates(unit: Unit) -> Iterator[tuple[Expr, Expr, At]]:
    """Each with the longer expression that it starts."""
    facts = unit.facts
    written = [(use.expression, use.scope, use.line) for use in facts.uses]
    for number, call in enumerate(facts.calls):
        if may_read_setting(call, unit):
            yield (result := ex.Result(number)), result, At(unit, call.scope, call.line)
        if type(call.callee) is ex.Attr:
            written.append((call.callee.base, call.scope, call.line))
    for whole, scope, line in written:
        expression = whole
        while type(expression) is ex.Attr or type(expression) is ex.Index:
            if type(expression) is ex.Index or expression.name.isupper():
                yield whole, expression, At(unit, scope, line)
            expression = expression.base


def _variables(flow: Flow, origins: list[Origin]) -> Iterator[str]:
    """Also those inside a map, a comparison or a conversion."""
    seen: set[Origin] = set()  # A setting may be defined by itself.
    for nesting in reversed(range(_MAX_NESTING + 1)):
        outer, origins = [origin for origin in dict.fromkeys(origins) if origin not in seen], []
        seen.update(outer)
        for origin in outer:
            names = [part.name for text in flow.texts_of([origin]) for part in text if isinstance(part, Env)]
            yield from names
            if isinstance(origin, Term) and nesting and not names:
                call = origin.site.call if origin.site else None
                inner = [*ex.inner_expressions(call.callee), *call.arguments] if call else []
                for part in inner or ex.inner_expressions(origin.expression):
                    origins += flow.origins(origin.of(part))


def _constants(program: Program, read: SettingRead) -> Iterator[str]:
    for search in read.searches:
        if isinstance(search.expression, ex.Name | ex.Attr):
            meanings = program.resolver.meanings(search.expression, search.at)
            slots = (meaning.slot for meaning in meanings if isinstance(meaning, Member))
            yield from filter(None, map(program.id_of, slots))


def add_setting_uses(graph: Graph, uses: Iterable[SettingUse]) -> None:
    named = (VariableUse(use.source, name, use.line, use.key) for use in uses for name in use.variables)
    add_variable_uses(graph, named)


SETTING_USES = Finder("settings", SettingUse, find_setting_uses)
