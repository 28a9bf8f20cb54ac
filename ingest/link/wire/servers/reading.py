"""Reading a routing call once for each caller of its helper, and for each turn of its loop."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import receiver_of
from ingest.link.wire.inline_tests import is_inline_test
from ingest.link.wire.servers.arguments import MAX_DEPTH, PathReader
from ingest.resolve.flow import first_parameter
from ingest.resolve.terms import Frame, Param, Term
from ingest.resolve.units import At, Body, Site
from ingest.resolve.values import Member

_MAX_CONTEXTS = 2000
_MAX_FRAMES = 4
_MAX_PATHS = 64


class Context(NamedTuple):
    frames: tuple[Frame, ...] = ()
    loop: Expr | None = None  # A loop's variable,
    element: Term | None = None  # and what it holds in this turn.


class Reader(PathReader):
    def contexts(
        self, site: Site | None, at: At, path: Expr | None, *others: Expr | None
    ) -> Iterator[Context]:
        waiting: list[tuple[Frame, ...]] = [()]
        for _ in range(_MAX_CONTEXTS):
            if not waiting:
                return
            frames = waiting.pop()
            parameter = self._parameter(at, frames, path, others) if len(frames) < _MAX_FRAMES else None
            callers = self.callers(parameter.body, at) if parameter else []
            if callers := [caller for caller in callers if caller not in frames]:
                waiting += ((caller, *frames) for caller in reversed(callers))
            elif not (site and frames and self._is_skipped(site, frames)):
                yield from self._turns(at, frames, path or (*others, None)[0])

    def callers(self, body: Body, asked_from: At) -> list[Frame]:
        """What a test passes says nothing of production."""
        callers = list(self.flow.callers(body, asked_from.unit))
        if is_inline_test(asked_from):
            return callers
        return [caller for caller in callers if not is_inline_test(caller.site.at)]

    def _is_skipped(self, site: Site, frames: tuple[Frame, ...]) -> bool:
        """Whether what these callers pass keeps a call from running, as in `if prefix: ... else: ...`."""
        index = site.call.guard
        while index >= 0:
            guard = site.unit.facts.guards[index]
            if self._truth(Term(guard.condition, At(site.unit, guard.scope, guard.line), frames)) == (
                not guard.outcome
            ):
                return True
            index = guard.parent
        return False

    def _truth(self, term: Term) -> bool | None:
        condition = term.expression
        if isinstance(condition, ex.Operation) and condition.operator == "not":
            inner = self._truth(term.of(condition.operands[0]))
            return None if inner is None else not inner
        if isinstance(condition, ex.Operation) and condition.operator in ("==", "!="):
            left, right = (
                self._literal(term.of(operand)) for operand in (condition.operands[0], condition.operands[-1])
            )
            return (left == right) == (condition.operator == "==") if left and right else None
        literal = self._literal(term)
        return (
            None if literal is None else literal not in (ex.Text(""), ex.Scalar("null"), ex.Scalar("false"))
        )

    def _literal(self, term: Term) -> ex.Text | ex.Scalar | None:
        origins = self.flow.origins(term)
        only = origins[0].expression if len(origins) == 1 and isinstance(origins[0], Term) else None
        return only if isinstance(only, ex.Text | ex.Scalar) else None

    def _parameter(
        self, at: At, frames: tuple[Frame, ...], path: Expr | None, others: Sequence[Expr | None]
    ) -> Param | None:
        texts = self.flow.texts(Term(path, at, frames)) if path else []
        origins = (
            origin for other in others if other for origin in self.flow.origins(Term(other, at, frames))
        )
        return next(filter(None, map(first_parameter, texts)), None) or next(
            (origin for origin in origins if isinstance(origin, Param)), None
        )

    def _turns(self, at: At, frames: tuple[Frame, ...], path: Expr | None) -> Iterator[Context]:
        for part in path.parts if isinstance(path, ex.Concat) else filter(None, [path]):
            loop, _ = self._loop_variable(part, at)
            listed = self._looped(loop, at) if loop else None
            lists = self.origins(Term(listed, at, frames)) if listed else []
            if elements := [one.of(item) for one in lists for item in self._listed(one) or ()]:
                yield from (Context(frames, loop, element) for element in elements)
                return
        yield Context(frames)

    def _looped(self, loop: Expr, at: At) -> Expr | None:
        if isinstance(loop, ex.Element):
            return loop.of
        passed_to = at.unit.scopes[loop.scope].passed_to if isinstance(loop, ex.Defined) else None
        site = Site(at.unit, passed_to[0]) if passed_to else None
        is_loop = site and ex.last_name(site.call.callee) in (*at.unit.semantics.element_callbacks, "each")
        return receiver_of(site) if site and is_loop else None

    def _loop_variable(self, expression: Expr, at: At) -> tuple[Expr | None, list[ex.Attr | ex.Index]]:
        """The element or the callback that a value is taken from, and by which steps, the last first."""
        steps: list[ex.Attr | ex.Index] = []
        for _ in range(MAX_DEPTH):
            if isinstance(expression, ex.Element):
                return expression, steps
            if isinstance(expression, ex.Attr | ex.Index):
                steps.append(expression)
                expression = expression.base
                continue
            meanings = self.resolver.lookup(expression.id, at) if isinstance(expression, ex.Name) else []
            if (
                len(meanings) != 1
                or not isinstance(meanings[0], Member)
                or meanings[0].slot.unit is not at.unit
            ):
                break
            slot = meanings[0].slot
            if slot.position == 0:
                return ex.Defined(slot.binding.scope), steps
            expression = slot.binding.value or ex.OPAQUE
        return None, []

    def term(self, expression: Expr, at: At, context: Context) -> Term:
        if context.element:
            loop, steps = self._loop_variable(expression, at)
            if loop == context.loop:
                taken = context.element.expression
                for step in reversed(steps):
                    taken = (
                        ex.Attr(taken, step.name) if isinstance(step, ex.Attr) else ex.Index(taken, step.key)
                    )
                return context.element.of(taken)
        return Term(expression, at, context.frames)

    def paths_at(self, expression: Expr, at: At, context: Context) -> list[str]:
        if context.element and isinstance(expression, ex.Concat):
            parts = (self.paths_at(part, at, context) for part in expression.parts)
            return ["".join(chosen) for chosen in islice(product(*parts), _MAX_PATHS)]
        return self.paths(self.term(expression, at, context))
