"""Reading the arguments of a routing call once for each caller of its helper, and each turn of its loop."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import HOLE, Argument, Match, Matcher, Row, name_of, plain, receiver_of
from ingest.link.wire.paths import ANY, VERBS
from ingest.resolve.flow import Env, Template, first_parameter
from ingest.resolve.names import enclosing_scopes
from ingest.resolve.origins import Frame, Origin, Param, Term
from ingest.resolve.values import At, Body, Member, Site

MAX_DEPTH = 12
_MAX_CONTEXTS = 2000
_MAX_FRAMES = 4
_MAX_PATHS = 64
_LIST = re.compile(r"(mutable)?(list|set|array)(of)?|aslist|of|vec|tuple|freeze")
_EMPTY_LIST = re.compile(r"^(Vec|vec!|routes!|\w*List|list)$")
_APPENDING = ("append", "extend", "push", "add", "addall")
_PATH_NAME = re.compile(r"(path|prefix|url|uri|base|root|endpoint|namespace|version)s?$", re.IGNORECASE)
_VERB = re.compile(rf"(?:map|http|add|method|require)?({'|'.join(VERBS)})(?:mapping|exchange)?")


class Context(NamedTuple):
    frames: tuple[Frame, ...] = ()
    loop: Expr | None = None  # A loop's variable,
    element: Term | None = None  # and what it holds in this turn.


class Reader(Matcher):
    def option(self, site: Site, *names: str) -> Expr | None:
        """Only a keyword or an entry: a router that is passed has options of the same names."""
        for keyword, value in site.call.keywords:
            if plain(keyword) in names:
                return value
        for argument in site.call.arguments:
            for origin in self.origins(Term(argument, site.at)):
                for key, value in _entries(origin):
                    if plain(key) in names:
                        return value if origin.expression is argument else ex.Attr(argument, key)
        return None

    def origins(self, term: Term) -> list[Term]:
        return [origin for origin in self.flow.origins(term) if isinstance(origin, Term)]

    def entry(self, term: Term, *names: int | str) -> Term | None:
        """Of an object literal."""
        by_name = dict(self._all_entries(term, 0))
        return next((by_name[plain(str(name))] for name in names if plain(str(name)) in by_name), None)

    def _all_entries(self, term: Term, depth: int) -> Iterator[tuple[str, Term]]:
        for origin in self.origins(term) if depth < _MAX_FRAMES else ():
            for key, value in _entries(origin):
                if key == ex.SPREAD:
                    yield from self._all_entries(origin.of(value), depth + 1)
                else:
                    yield plain(key), origin.of(value)

    def items(self, term: Term, depth: int = 0) -> Iterator[Origin]:
        """The origins of a value, with lists taken apart."""
        for origin in self.flow.origins(term):
            if isinstance(origin, Term) and depth < MAX_DEPTH:
                yield from (item for added in self._appended(origin) for item in self.items(added, depth + 1))
            inner = self._listed(origin) if isinstance(origin, Term) and depth < MAX_DEPTH else None
            if inner is None or not isinstance(origin, Term):
                yield origin
            else:
                yield from (item for one in inner for item in self.items(origin.of(one), depth + 1))

    def _appended(self, origin: Term) -> Iterator[Term]:
        """What is added to a list through the variable that first holds it."""
        unit, site = origin.at.unit, origin.site
        if not (
            isinstance(origin.expression, ex.Items)
            or (site and _EMPTY_LIST.search(ex.last_name(receiver_of(site) or site.call.callee)))
        ):
            return
        slots = (slot for slots in unit.tables.get(origin.at.scope, {}).values() for slot in slots)
        names = [ex.Name(slot.binding.name) for slot in slots if slot.binding.value is origin.expression]
        for later in unit.sites() if names else ():
            is_inside = origin.at.scope in enclosing_scopes(unit, later.call.scope)
            if is_inside and receiver_of(later) in names and name_of(later) in _APPENDING:
                yield from (
                    Term(one, later.at, origin.frames, origin.detached) for one in later.call.arguments
                )

    def _listed(self, origin: Term) -> Sequence[Expr] | None:
        expression = origin.expression
        if isinstance(expression, ex.Items):
            return expression.items
        if isinstance(expression, ex.Element):  # A spread.
            return (expression.of,)
        if isinstance(expression, ex.Concat) and not any(isinstance(p, ex.Text) for p in expression.parts):
            parts = (inner for part in expression.parts for inner in self.origins(origin.of(part)))
            return expression.parts if any(isinstance(part.expression, ex.Items) for part in parts) else None
        site = origin.site
        if site and name_of(site) == "concat" and site.call.arguments and (receiver := receiver_of(site)):
            is_list = any(isinstance(one.expression, ex.Items) for one in self.origins(origin.of(receiver)))
            return (receiver, *site.call.arguments) if is_list else None
        return site.call.arguments if site and _LIST.fullmatch(name_of(site)) else None

    def contexts(
        self, site: Site | None, at: At, path: Expr | None, *others: Expr | None
    ) -> Iterator[Context]:
        waiting: list[tuple[Frame, ...]] = [()]
        for _ in range(_MAX_CONTEXTS):
            if not waiting:
                return
            frames = waiting.pop()
            parameter = self._parameter(at, frames, path, others) if len(frames) < _MAX_FRAMES else None
            callers = list(self.flow.callers(parameter.body, at.unit)) if parameter else []
            if callers := [caller for caller in callers if caller not in frames]:
                waiting += ((caller, *frames) for caller in reversed(callers))
            elif not (site and frames and self._is_skipped(site, frames)):
                yield from self._turns(at, frames, path or (*others, None)[0])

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

    def paths(self, term: Term) -> list[str]:
        """A variable is written as Spring does, `${NAME:default}`, and the join fills it in."""
        items = [
            item for item in self.items(term) if not (isinstance(item, Term) and _is_null(item.expression))
        ]
        texts = self.flow.texts_of(map(_joined, items)) if items else [("",)]
        return list(dict.fromkeys(map(_spelled, texts)))

    def given_paths(self, match: Match[Row], which: Argument, frames: tuple[Frame, ...] = ()) -> list[str]:
        """Empty when the argument is absent."""
        given = self.argument(match, which)
        is_path = given is not None and not isinstance(given, ex.Defined | ex.Entries) and not _is_null(given)
        return self.paths(Term(given, match.at, frames)) if given and is_path else []

    def words(self, term: Term) -> list[str]:
        """The texts in a list. For what is no text, its name: the `POST` of `RequestMethod.POST`."""
        items = (item for item in self.items(term) if isinstance(item, Term))
        return [
            text if (text := self.paths(item)[0]) != HOLE else ex.last_name(item.expression) for item in items
        ]

    def verbs(self, term: Term) -> list[str]:
        words = (word for text in self.words(term) for word in re.split(r"[|, ]+", text))
        return list(dict.fromkeys(filter(None, map(verb_of, words)))) or [ANY]

    def is_path(self, term: Term) -> bool:
        """For an argument that may as well be a handler or a middleware."""
        if any(path != HOLE for path in self.paths(term)):
            return True
        is_named = _PATH_NAME.search(ex.last_name(term.expression))
        return isinstance(term.expression, ex.Concat) or bool(
            is_named and not self.functions(term.expression, term.at)
        )

    def source(self, body: Body) -> str:
        """The symbol that stands for a handler."""
        return self.program.id_of(body) or self.program.actor(body.header)


def verb_of(name: str) -> str | None:
    """Of `post`, `MapPost`, `MethodPost` or `PostMapping`."""
    verb = _VERB.fullmatch(plain(name))
    return verb[1].upper() if verb else "DELETE" if name == "del" else None


def _is_null(expression: Expr) -> bool:
    return expression == ex.Scalar("null")


def _entries(origin: Term) -> Sequence[tuple[str, Expr]]:
    if isinstance(origin.expression, ex.Entries):
        return origin.expression.entries
    return origin.site.call.keywords if origin.site and origin.site.call.form == "literal" else ()


def _spelled(template: Template) -> str:
    return "".join(
        part
        if isinstance(part, str)
        else f"${{{part.name}{f':{part.default}' if part.default else ''}}}"
        if isinstance(part, Env)
        else HOLE
        for part in template
    )


def _joined(origin: Origin) -> Origin:
    """`path.Join(a, b)`, `[a, b].join("/")` and `[a, b].concat()`, as concatenations."""
    site = origin.site if isinstance(origin, Term) else None
    if not isinstance(origin, Term) or site is None or name_of(site) not in ("join", "concat"):
        return origin
    receiver, parts = receiver_of(site), site.call.arguments
    if isinstance(receiver, ex.Items):
        separator, parts = (*parts, ex.Text(""))[0], receiver.items
    elif ex.last_name(receiver or ex.OPAQUE) in ("path", "posix", "posixpath"):
        separator = ex.Text("/")
    else:
        return origin
    return origin.of(ex.Concat(tuple(one for part in parts for one in (separator, part))[1:]))
