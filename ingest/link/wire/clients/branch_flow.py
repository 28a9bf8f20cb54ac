"""Leaving out the branches that a caller's constant argument rules out, as in a factory of clients."""

from graph_model import expressions as ex
from graph_model.code import Guard
from ingest.link.wire.clients.option_flow import NULL
from ingest.link.wire.clients.subclass_flow import SubclassFlow
from ingest.resolve.terms import Origin, Term
from ingest.resolve.units import At, Slot, Unit

_TRUTH: dict[ex.Expr, bool] = {ex.Scalar("true"): True, ex.Scalar("false"): False, NULL: False}


class BranchFlow(SubclassFlow):
    def _bound(self, slot: Slot, term: Term, depth: int) -> list[Origin]:
        binding = slot.binding
        if binding.until and _is_in_callee(slot.at, term):
            # A binding does not name its guard, so it must open its branch.
            guards = [guard for guard in self._guards(slot.at) if 0 <= binding.line - guard.line <= 1]
            guards = [guard for guard in guards if guard.line == guards[-1].line]
            if len(guards) == 1 and self._outcome(guards[0], term, depth) is (not guards[0].outcome):
                return []
        return super()._bound(slot, term, depth)

    def _follow(self, term: Term, depth: int) -> list[Origin]:
        choice = term.expression
        if isinstance(choice, ex.Choice) and not choice.fallback and _is_in_callee(term.at, term):
            # Nor does a ternary, so it must be the function's only condition.
            guards = self._guards(term.at)
            if len(guards) == len(choice.options) == 2 and guards[0].condition == guards[1].condition:
                outcome = self._outcome(guards[0], term, depth)
                if outcome is not None:
                    term = term.of(choice.options[outcome != guards[0].outcome])
        return super()._follow(term, depth)

    def _guards(self, at: At) -> list[Guard]:
        unit, none = at.unit, dict[int, list[Guard]]()
        by_function = self.resolver.memory.recall(("guards", unit), lambda: _guards_by_function(unit), none)
        return by_function.get(unit.acting_definition(at.scope), [])

    def _outcome(self, guard: Guard, term: Term, depth: int) -> bool | None:
        at = At(term.frames[-1].function.body.unit, guard.scope, guard.line)
        return self._truth(Term(guard.condition, at, term.frames), depth + 1)

    def _truth(self, term: Term, depth: int) -> bool | None:
        condition = term.expression
        if not isinstance(condition, ex.Operation):
            return _TRUTH.get(self._value(term, depth))
        if condition.operator == "not":
            inner = self._truth(term.of(condition.operands[0]), depth)
            return None if inner is None else not inner
        if condition.operator in ("==", "!="):
            values = [self._value(term.of(operand), depth) for operand in condition.operands]
            if all(isinstance(value, ex.Text) for value in values):
                return (values[0] == values[-1]) == (condition.operator == "==")
        return None

    def _value(self, term: Term, depth: int) -> ex.Expr:
        """Of a text or a parameter. Any other variable may be changed from afar."""
        expression, parameters = term.expression, term.frames[-1].function.body.facts.parameters
        if isinstance(expression, ex.Name) and any(expression.id == given.name for given in parameters):
            call = term.frames[-1].site.call
            passed = (*call.arguments, *dict(call.keywords).values())
            origins = self._follow(term, depth)
            if len(origins) == 1 and isinstance(origin := origins[0], Term):
                is_default = any(origin.expression == given.default for given in parameters)
                is_written = origin.expression in passed
                return origin.expression if is_written or is_default else ex.OPAQUE
        return expression


def _is_in_callee(at: At, term: Term) -> bool:
    body = term.frames[-1].function.body if term.frames else None
    return body is not None and body.unit is at.unit and body.scope in at.unit.enclosing(at.scope)


def _guards_by_function(unit: Unit) -> dict[int, list[Guard]]:
    guards: dict[int, list[Guard]] = {}
    for guard in unit.facts.guards:
        guards.setdefault(unit.acting_definition(guard.scope), []).append(guard)
    return guards
