"""REFERENCES to functions used as values, decorators, types and constants; and USES_ENV.

Each name is resolved once, so this also drives the linking of fields.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.code import Use
from graph_model.expressions import Expr
from graph_model.graph import Confidence, Graph
from graph_model.ids import env_var_id
from ingest.link.calls import Unresolved
from ingest.link.fields import FieldLinker
from ingest.link.finders import Finder
from ingest.link.program import Program
from ingest.resolve.flow import Env
from ingest.resolve.hooks import hooks_of
from ingest.resolve.names import Want
from ingest.resolve.units import At, Body, Site, Slot, Unit
from ingest.resolve.values import Class, Function, Member


class VariableUse(NamedTuple):
    """Code reads a constant or a field that holds an environment variable."""

    source: str
    name: str
    line: int
    holder: str


class References(NamedTuple):
    """What a file's references leave to the join."""

    variable_uses: list[VariableUse]
    unresolved_accesses: list[Unresolved]


def link_references(program: Program, unit: Unit) -> list[References]:
    references = _ReferenceLinker(program, unit).link()
    return [references] if any(references) else []


REFERENCES = Finder("references", References, link_references)


def add_variable_uses(graph: Graph, uses: Iterable[VariableUse]) -> None:
    """The graph must hold the reads."""
    for source, name, line, holder in uses:
        id = env_var_id(name)
        if id in graph.nodes and (source, "READS_ENV", id, "") not in graph.edges:
            graph.add_edge(source, "USES_ENV", id, "inferred", line=line, via=holder)


class _ReferenceLinker:
    def __init__(self, program: Program, unit: Unit) -> None:
        self._variable_uses: list[VariableUse] = []
        self._unit = unit
        self._facts = unit.facts
        self._fields = FieldLinker(program, unit)
        self._program = program
        self._resolver = program.resolver
        self._graph = program.graph
        self._initialised = self._initialisers(unit)

    def link(self) -> References:
        unit, facts = self._unit, self._facts
        for use in facts.uses:
            if not isinstance(use.expression, ex.Choice):
                self._use(use)
        for number, call in enumerate(facts.calls):
            self._call(Site(unit, number))
            for argument in call.type_arguments:
                self._type(argument, At(unit, call.scope, call.line))
        for binding in facts.bindings:
            if binding.type is not None:
                self._type(binding.type, At(unit, binding.origin, binding.line))
        for index in range(len(facts.scopes)):
            self._declaration(Body(unit, index))
        self._fields.link_writes()
        return References(self._variable_uses, self._fields.unresolved())

    def _use(self, use: Use) -> None:
        """It means the same on each of its lines, unless it starts with a name that is bound again."""
        if use.later_lines and self._is_rebound(use):
            for line in (use.line, *use.later_lines):
                self._read(use.expression, At(self._unit, use.scope, line))
        else:
            self._read(use.expression, At(self._unit, use.scope, use.line), later_lines=use.later_lines)

    def _is_rebound(self, use: Use) -> bool:
        root, unit = use.expression, self._unit
        while isinstance(root, ex.Attr | ex.Index):
            root = root.base
        return isinstance(root, ex.Name) and any(
            len(unit.slots(scope, root.id)) > 1 for scope in unit.enclosing(use.scope)
        )

    def _initialisers(self, unit: Unit) -> dict[tuple[int, int], str]:
        """The constant that each line of top-level code is part of."""
        found = {}
        for binding in unit.facts.bindings:
            if binding.definition >= 0 and not isinstance(binding.value, ex.Defined):
                definition = unit.facts.definitions[binding.definition]
                for line in range(definition.line, definition.end_line + 1):
                    found[binding.origin, line] = unit.symbol_ids[binding.definition]
        return found

    def _call(self, site: Site) -> None:
        call, at = site.call, site.at
        if isinstance(call.callee, ex.Attr):
            self._read(call.callee.base, at)
        elif isinstance(call.callee, ex.Index):
            self._read(call.callee, at)
        self._fields.link_callee(site)
        before = self._resolver.memory.guesses
        callees = self._resolver.callees(site)
        confidence: Confidence = "exact" if self._resolver.memory.guesses == before else "inferred"
        if callees.functions or call.form in ("literal", "annotation"):
            for value in callees.values:
                if isinstance(value, Class):
                    self._add(at, value.body, confidence)
        if any(function.body.name != ex.last_name(call.callee) for function in callees.functions):
            self._called_variable(site, confidence)
        if constant := self._initialised.get((at.scope, at.line)):
            for value in callees.values:
                if isinstance(value, Class | Function):
                    self._add(at, value.body, confidence, constant)

    def _called_variable(self, site: Site, confidence: Confidence) -> None:
        """After `var now = clock.Now`, the call `now()` CALLS the function and also reads the variable."""
        callee = site.call.callee
        if not isinstance(callee, ex.Name | ex.Attr) or site.call.form != "call":
            return
        members = (m for m in self._resolver.meanings(callee, site.at, "call") if isinstance(m, Member))
        for slot in (
            slot for member in members for slot in self._resolver.behind_aliases(member.slot, "call")
        ):
            if slot.definition and slot.definition.kind in ("variable", "constant") and not slot.is_function:
                self._add(site.at, slot, confidence)

    def _declaration(self, body: Body) -> None:
        scope, header = body.facts, body.header
        for parameter in (*scope.parameters, *scope.type_parameters):
            if parameter.type is not None:
                self._type(parameter.type, header)
        for position in range(len(scope.parameters)):
            if maker := hooks_of(body.unit).injected(self._resolver, body, position):
                self._add(header, maker, "exact")
        if scope.returns is not None:
            self._type(scope.returns, header)
        for base in scope.bases:
            self._base(base.type.type if isinstance(base.type, ex.Typed) else base.type, header)
            for argument in base.type.arguments if isinstance(base.type, ex.Typed) else ():
                self._type(argument, header)
        if scope.passed_to and body.definition and body.definition.kind == "function":
            self._add(Site(body.unit, scope.passed_to[0]).at, body, "exact")
        for decorator in scope.decorators:
            named = (
                body.unit.facts.calls[decorator.call].callee
                if isinstance(decorator, ex.Result)
                else decorator
            )
            self._read(named, At(body.unit, scope.parent, scope.line), source=self._program.actor(header))

    def _base(self, named: Expr, at: At) -> None:
        """The variables in `db.Model` or in a made `Base`. A class that is named has its EXTENDS."""
        while isinstance(named, ex.Name | ex.Attr):
            before = self._resolver.memory.guesses
            meanings = self._resolver.meanings(named, at)
            confidence: Confidence = "exact" if self._resolver.memory.guesses == before else "inferred"
            for member in (meaning for meaning in meanings if isinstance(meaning, Member)):
                for target in self._resolver.behind_aliases(member.slot, "value"):
                    if _is_shared_value(target):
                        self._add(at, target, confidence)
            named = named.base if isinstance(named, ex.Attr) else ex.OPAQUE

    def _type(self, expression: Expr, at: At) -> None:
        if isinstance(expression, ex.Typed):
            self._read(expression.type, at, "type")
            inner = expression.arguments
        else:
            inner = ex.inner_expressions(expression)
        for part in inner:
            self._type(part, at)

    def _read(
        self,
        expression: Expr,
        at: At,
        want: Want = "value",
        source: str = "",
        later_lines: Sequence[int] = (),
    ) -> None:
        """Each name along `a.b[c].d` is a use."""
        while type(expression) is ex.Name or type(expression) is ex.Attr or type(expression) is ex.Index:
            if type(expression) is not ex.Index:
                before = self._resolver.memory.guesses
                meanings = self._resolver.meanings(expression, at, want)
                sure = self._resolver.memory.guesses == before
                lines = [at.line, *later_lines]
                if want == "value":
                    if later_lines or at.line in self._facts.wrapped:
                        lines = [self._facts.line_of(ex.last_name(expression), line) for line in lines]
                    self._fields.link(expression, meanings, at, lines, sure)
                for meaning in meanings:
                    if isinstance(meaning, Member):
                        self._slot(meaning.slot, at, lines, want, "exact" if sure else "inferred", source)
            if type(expression) is ex.Name:
                return
            expression = expression.base

    def _slot(
        self, slot: Slot, at: At, lines: list[int], want: Want, confidence: Confidence, source: str
    ) -> None:
        for target in self._resolver.behind_aliases(slot, want):
            value = target.binding.value
            if isinstance(value, ex.Defined) and target.unit.semantics.open_classes:
                self._add(at, self._resolver.whole(Body(target.unit, value.scope)), confidence, source, lines)
            else:
                self._add(at, target, confidence, source, lines)
            if want == "value" and _is_shared_value(target):
                for name in self._variables_in(target):
                    self._variable_uses.append(
                        VariableUse(self._program.actor(at), name, at.line, target.binding.name)
                    )

    def _add(
        self, at: At, target: Body | Slot, confidence: Confidence, source: str = "", lines: Sequence[int] = ()
    ) -> None:
        id = self._program.id_of(target)
        if id is None:
            return
        lines = lines or [at.line]
        if (user := source or self._program.actor(at)) != id:
            self._graph.add_use(user, "REFERENCES", id, confidence, lines)
        for line in () if source else lines:
            if (constant := self._initialised.get((at.scope, line))) and constant != id:
                self._graph.add_use(constant, "REFERENCES", id, confidence, [line])
        if confidence == "exact":
            self._program.add_use(at, target.unit)

    def _variables_in(self, slot: Slot) -> list[str]:
        def held() -> list[str]:
            flow = self._program.flow
            templates = flow.texts_of(flow.held(slot))
            names = (part.name for template in templates for part in template if isinstance(part, Env))
            return list(dict.fromkeys(names))

        return self._resolver.memory.recall(("variables", slot), held, [])


def _is_shared_value(slot: Slot) -> bool:
    """A constant, a global or a field."""
    binding = slot.binding
    if isinstance(binding.value, ex.Defined | ex.Module):
        return False
    return binding.scope < 0 or slot.unit.scope(binding.scope).kind not in ("function", "block")
