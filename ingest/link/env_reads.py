"""READS_ENV: which code reads which variable, with its default."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graph_model import expressions as ex
from graph_model.expressions import Expr
from graph_model.graph import Graph
from graph_model.secrets import redact_value
from graph_model.usage import CodeUsage, EnvRead
from ingest.link.deployment.variables import add_reads
from ingest.link.env_tables import table_rows
from ingest.link.finders import Finder
from ingest.link.libraries import Matcher
from ingest.link.libraries.roles.values import BindsVariables, HoldsVariables
from ingest.link.program import Program
from ingest.resolve.flow import Env, Traced, constant
from ingest.resolve.library_rules import Lookup
from ingest.resolve.semantics import semantics_of
from ingest.resolve.terms import Term
from ingest.resolve.units import At, Site, Unit
from ingest.resolve.values import External, Member

_NAME = re.compile(r"[A-Za-z_][\w.:\[\]-]{0,199}")
_INSISTING = re.compile(r"must|requir|or_?(die|throw|fail|panic|raise)|mandatory", re.IGNORECASE)
_PANICS = ("unwrap", "expect", "orElseThrow")
_SHORTEST_PREFIX = 3
# How libraries name what reads a variable: `readEnv`, `get_env_var`, `env.require`, `Env.getString`.
_HELPER = re.compile(
    r"(\w*\.)?(must_?)?(read|get|require|lookup|fetch)[a-z_]{0,12}?env(ironment)?"
    r"(_?(var|opt|or|as|str|int|bool|value)\w*)?|"
    r"_?env(ironment)?\.(must_?)?(read|get|require|lookup|fetch|optional|str|int|bool)\w*",
    re.IGNORECASE,
)
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_]{1,199}")


def give_env_prefixes(program: Program, unit: Unit) -> None:
    for holder, prefix, outer in semantics_of(unit).env_prefixes(program.flow, unit):
        program.resolver.index.env_prefixes.give(holder.key, unit, outer.scope if outer else -1, prefix)


def find_env_reads(program: Program, unit: Unit) -> list[EnvRead]:
    """A read with no name is of a variable whose name cannot be worked out."""
    finder = _ReadFinder(program, unit)
    reads = [*finder.declared(unit), *finder.looked_up(unit), *finder.bound_by_prefix(unit)]
    seen = {(read.place, read.name) for read in reads}
    reads += (read for read in finder.left_to_libraries(unit) if (read.place, read.name) not in seen)
    return [replace(read, default=read.default and redact_value(read.name, read.default)) for read in reads]


ENV_READS = Finder("variables", EnvRead, find_env_reads)


def add_env_reads(graph: Graph, reads: Sequence[EnvRead], usage: CodeUsage) -> None:
    usage.dynamic_env_reads = [read.place for read in reads if not read.name]
    # Code that first asks whether a variable is set does not fail without it.
    optional = {(read.source, read.name) for read in reads if not read.required}
    usage.env_reads = [
        replace(read, required=read.required and (read.source, read.name) not in optional)
        for read in dict.fromkeys(reads)
        if read.name
    ]
    add_reads(graph, sorted(usage.env_reads, key=lambda read: not read.default))


class _ReadFinder:
    def __init__(self, program: Program, unit: Unit) -> None:
        self._program = program
        self._flow = program.flow
        self._unit = unit

    def declared(self, unit: Unit) -> Iterator[EnvRead]:
        for bound in list(semantics_of(unit).env_bindings(self._flow, unit)):
            at = At(unit, bound.scope, bound.line)
            if bound.slot is not None and not bound.prefix:
                self._flow.fill(bound.slot, Env(bound.name, bound.default, bound.relaxed), unit)
            yield EnvRead(
                bound.name, self._program.actor(at), at.place, bound.default, bound.required,
                via=bound.via, relaxed=bound.relaxed, prefix=bound.prefix,
            )  # fmt: skip

    def looked_up(self, unit: Unit) -> Iterator[EnvRead]:
        for expression, at in _candidates(self._program, unit):
            if lookup := self._flow.lookup(expression, at):
                for traced in self._flow.trace(Term(lookup.name, at)):
                    if read := self._read(expression, lookup, traced):
                        yield read
                for name, value in table_rows(self._flow, Term(lookup.name, at)):
                    if _NAME.fullmatch(name):
                        default = (
                            self._flow.default_text(value) if _falls_back(expression, lookup, at) else None
                        )
                        yield EnvRead(
                            name, self._program.actor(at), at.place, default, relaxed=lookup.relaxed
                        )

    def bound_by_prefix(self, unit: Unit) -> Iterator[EnvRead]:
        """With no prefix, or an unknown one, any variable may be read."""
        code = Matcher(self._program)
        for match in code.matches(unit, BindsVariables):
            row, source, place = match.row, self._program.actor(match.at), match.at.place
            given = code.argument(match, row.prefix)
            prefix = row.default_prefix if given is None else code.text(given, match.at)
            if prefix and _NAME.fullmatch(prefix):
                start = prefix.removesuffix(row.separator) + row.separator
                yield EnvRead(start, source, place, "", confidence="inferred", via=match.name, prefix=True)
            else:
                yield EnvRead("", source, place)

    def left_to_libraries(self, unit: Unit) -> Iterator[EnvRead]:
        """Calls of a helper whose code is not in the workspace, and whose name says what it does."""
        for number, call in enumerate(unit.facts.calls):
            if not call.arguments or not _is_helper(via := _helper_name(call.callee)):
                continue
            site = Site(unit, number)
            callees = self._program.resolver.callees(site).values
            is_outside = all(isinstance(callee, External) for callee in callees)
            if not is_outside or self._flow.lookup(ex.Result(number), site.at):
                continue
            for traced in self._flow.trace(Term(call.arguments[0], site.at)):
                if (name := constant(traced.template)) and _CAPITALS.fullmatch(name):
                    yield EnvRead(
                        name, self._program.actor(traced.at), traced.at.place,
                        "" if call.arguments[1:] else None, confidence="inferred", via=via.lstrip("."),
                    )  # fmt: skip

    def _read(self, expression: Expr, lookup: Lookup, traced: Traced) -> EnvRead | None:
        at, frames, start = traced.at, traced.term.frames, traced.template[0]
        source, name = self._program.actor(at), constant(traced.template)
        if name is None:
            if isinstance(start, str) and len(start) >= _SHORTEST_PREFIX:
                return EnvRead(start, source, at.place, "", confidence="inferred", prefix=True)
            return EnvRead("", source, at.place)
        if not _NAME.fullmatch(name):
            return None
        default = None if lookup.default is None else self._flow.default_text(traced.term.of(lookup.default))
        default = _best(default, self._default_around(traced.term.of(expression)))
        required = lookup.required or _is_insisted_on(expression, traced.term.at.unit)
        via = ""
        if frames:
            outermost = frames[0].site
            via = frames[0].function.body.name or ex.last_name(outermost.call.callee)
            default = _best(default, self._default_of_helper(outermost, name))
            required = required or bool(_INSISTING.search(via))
            self._fill_outputs(outermost, Env(name, default, lookup.relaxed))
        return EnvRead(
            name, source, at.place, default, required and default is None, "exact", via, lookup.relaxed
        )

    def _default_of_helper(self, site: Site, name: str) -> str | None:
        """What the helper returns besides the variable, or what its caller falls back on."""
        call = Term(ex.Result(site.number), site.at)
        found = self._default_around(call)
        templates = self._flow.texts(call)
        if any(isinstance(part, Env) and part.name == name for template in templates for part in template):
            for template in templates:
                found = _best(
                    found, template[0].default if isinstance(template[0], Env) else constant(template)
                )
        return found

    def _default_around(self, read: Term) -> str | None:
        """From `read or default`, or from another value of the variable that the read is put in."""
        unit, scope = read.at.unit, read.at.scope
        for use in unit.facts.uses:
            choice = use.expression
            if use.scope == scope and isinstance(choice, ex.Choice) and choice.fallback:
                holds = [_holds(option, read.expression, unit) for option in choice.options[:-1]]
                if any(holds):
                    rest = ex.Choice(choice.options[holds.index(True) + 1 :], fallback=True)
                    return self._flow.default_text(read.of(rest))
        for number, call in enumerate(unit.facts.calls):
            if isinstance(call.callee, ex.Attr) and call.callee.base == read.expression:
                for template in self._flow.texts(read.of(ex.Result(number))):
                    if isinstance(template[0], Env) and template[0].default is not None:
                        return template[0].default
        return self._other_value(read, read.expression, 2)

    def _other_value(self, read: Term, held: Expr, hops: int) -> str | None:
        unit = read.at.unit
        actor = unit.acting_definition(read.at.scope)
        for binding in unit.facts.bindings if hops else ():
            if binding.value is None or not _holds(binding.value, held, unit):
                continue
            if unit.acting_definition(binding.origin) != actor or not 0 <= binding.line - read.at.line < 6:
                continue
            for slot in unit.slots(binding.scope, binding.name):
                other = slot.binding
                # One of the two must be conditional, or the later would simply replace the earlier.
                if other is not binding and other.value is not None and (other.until or binding.until):
                    term = Term(other.value, slot.at, read.frames)
                    if text := constant(self._flow.texts(term)[0]):
                        return text
            if (found := self._other_value(read, ex.Name(binding.name), hops - 1)) is not None:
                return found
        return None

    def _fill_outputs(self, site: Site, variable: Env) -> None:
        """A helper that is handed a pointer puts the value there."""
        for argument in site.call.arguments:
            if isinstance(argument, ex.Operation) and argument.operator == "&":
                target = argument.operands[0]
                if isinstance(target, ex.Name | ex.Attr):
                    for meaning in self._program.resolver.meanings(target, site.at):
                        if isinstance(meaning, Member):
                            self._flow.fill(meaning.slot, variable, self._unit)


def _candidates(program: Program, unit: Unit) -> Iterator[tuple[Expr, At]]:
    facts = unit.facts
    for number, call in enumerate(facts.calls):
        if call.arguments or call.keywords:
            yield ex.Result(number), At(unit, call.scope, call.line)
    members = any(row.members for row in Matcher(program).rows(unit, HoldsVariables))
    written = [(use.expression, use.scope, use.line) for use in facts.uses]
    written += [(c.callee.base, c.scope, c.line) for c in facts.calls if type(c.callee) is ex.Attr]
    for expression, scope, line in written:
        while type(expression) is ex.Attr or type(expression) is ex.Index:
            if members or (type(expression) is ex.Index and type(expression.key) is not ex.Scalar):
                yield expression, At(unit, scope, line)
            expression = expression.base


def _is_helper(name: str) -> bool:
    return "env" in name.lower() and _HELPER.fullmatch(name) is not None


def _helper_name(callee: Expr) -> str:
    name = ex.last_name(callee)
    return f"{ex.last_name(callee.base)}.{name}" if type(callee) is ex.Attr else name


def _holds(expression: Expr, read: Expr, unit: Unit) -> bool:
    """Whether an expression is the read, its first result, or a conversion of it."""
    if expression == read:
        return True
    if isinstance(expression, ex.Index) and expression.key == ex.Scalar("0"):
        return _holds(expression.base, read, unit)
    if isinstance(expression, ex.Result):
        call = unit.facts.calls[expression.call]
        given = call.arguments[:1] or ex.inner_expressions(call.callee)[:1]
        return given == (read,)
    return False


def _falls_back(read: Expr, lookup: Lookup, at: At) -> bool:
    """On a name, which in a loop over a table holds the row's value."""
    choices = (use.expression for use in at.unit.facts.uses if use.scope == at.scope)
    fallbacks = [c.options[-1] for c in choices if isinstance(c, ex.Choice) and c.options[0] == read]
    return any(isinstance(fallback, ex.Name) for fallback in (lookup.default, *fallbacks))


def _is_insisted_on(read: Expr, unit: Unit) -> bool:
    return any(call.callee in [ex.Attr(read, name) for name in _PANICS] for call in unit.facts.calls)


def _best(first: str | None, second: str | None) -> str | None:
    """A known default, else an unknown one, else none."""
    return first or second or (first if second is None else second)
