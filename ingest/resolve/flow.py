"""The texts that an expression can have: a variable's name, a flag's key, a URL, a query."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve import text_functions
from ingest.resolve.library_rules import Lookup
from ingest.resolve.origins import MAX_FRAMES, MAX_ORIGINS, Origins
from ingest.resolve.resolver import Resolver
from ingest.resolve.terms import Frame, Origin, Param, Term
from ingest.resolve.units import At, Site, Slot, Unit

_MAX_NESTING = 8
_MAX_STEPS = 1500  # For a text with all its parts, whose number can grow exponentially with the nesting.
_MAX_TRACED = 2000  # Chains of callers tried for one expression.


class Env(NamedTuple):
    """The value of an environment variable."""

    name: str
    default: str | None = None  # Empty when there is one whose value is not known.
    relaxed: bool = False


# None is a part that cannot be worked out.
Part = str | Env | Param | None
Template = tuple[Part, ...]
UNKNOWN: Template = (None,)


class Traced(NamedTuple):
    template: Template
    term: Term  # Its frames are the callers that it took to know the text.

    @property
    def at(self) -> At:
        """Where the text is decided: the outermost of those calls, or else the expression itself."""
        return self.term.frames[0].site.at if self.term.frames else self.term.at


def constant(template: Template) -> str | None:
    return "".join(map(str, template)) if all(isinstance(part, str) for part in template) else None


def first_parameter(template: Template) -> Param | None:
    return next((part for part in template if isinstance(part, Param)), None)


def spelled(template: Template, unknown: str = "<unknown>") -> str:
    return "".join(part if isinstance(part, str) else unknown for part in template)


class Flow(Origins):
    def __init__(self, resolver: Resolver) -> None:
        super().__init__(resolver)
        self._nesting = 0
        self._last_step = 0

    def fill(self, slot: Slot, variable: Env, by: Unit) -> None:
        """Tells the later phases that a framework or a helper puts a variable into a slot."""
        self.resolver.index.filled.give(slot.binding.name, by, -1, slot.key, json.dumps(variable))

    def texts(self, term: Term) -> list[Template]:
        if isinstance(term.expression, ex.Text):
            return [(term.expression.value,)]
        if self._nesting and self.steps_in_all > self._last_step:
            return [UNKNOWN]
        return self.texts_of(self.origins(term))

    def texts_of(self, origins: Iterable[Origin]) -> list[Template]:
        if self._nesting >= _MAX_NESTING:
            return [UNKNOWN]
        if not self._nesting:
            self._last_step = self.steps_in_all + _MAX_STEPS
        self._nesting += 1
        try:
            found = dict.fromkeys(template for origin in origins for template in self._texts(origin))
        finally:
            self._nesting -= 1
        return list(islice(found, MAX_ORIGINS)) or [UNKNOWN]

    def constant(self, expression: Expr, at: At) -> str | None:
        """The text of an expression that can have only one."""
        found = self.texts(Term(expression, at))
        return constant(found[0]) if len(found) == 1 else None

    def trace(
        self, term: Term, needed: Callable[[Template], Param | None] = first_parameter
    ) -> Iterator[Traced]:
        """The texts of an expression, going out to each caller for as long as a parameter is `needed`."""
        waiting, tried = [term], 0
        while waiting and (tried := tried + 1) <= _MAX_TRACED:
            current = waiting.pop()
            ascended = set()
            for template in self.texts(current):
                parameter = needed(template)
                outer = self._outer_frames(parameter, current.frames) if parameter else []
                if parameter is None or not outer:
                    yield Traced(template, current)
                elif parameter.body not in ascended:
                    ascended.add(parameter.body)
                    waiting += (current._replace(frames=(frame, *current.frames)) for frame in outer[::-1])

    def _outer_frames(self, parameter: Param, frames: tuple[Frame, ...]) -> list[Frame]:
        if len(frames) >= MAX_FRAMES:
            return []
        return [frame for frame in self.callers(parameter.body) if all(frame.site != f.site for f in frames)]

    def lookup(self, expression: Expr, at: At) -> Lookup | None:
        return self.resolver.libraries.lookup(expression, at)

    def default_text(self, term: Term) -> str:
        """Empty when it is not one known text."""
        found = self.texts(term)
        if len(found) == 1 and len(found[0]) == 1 and isinstance(found[0][0], Env):
            return found[0][0].default or ""
        return (constant(found[0]) or "") if len(found) == 1 else ""

    def _texts(self, origin: Origin) -> list[Template]:
        if isinstance(origin, Slot):
            return [(Env(*json.loads(variable)),) for (variable,) in self.fillings(origin)]
        if isinstance(origin, Param):
            return [(origin,)]
        expression = origin.expression
        if isinstance(expression, ex.Text | ex.Scalar):
            return [] if expression == ex.Scalar("null") else [(expression.value,)]
        if isinstance(expression, ex.Concat):
            return self._joined(origin, expression.parts)
        if isinstance(expression, ex.Choice) and expression.fallback:
            return self._with_fallback(origin, expression.options)
        if isinstance(expression, ex.Operation) and expression.operator == "%":
            pattern, given = expression.operands[0], expression.operands[-1]
            return self._formatted(origin, pattern, given.items if isinstance(given, ex.Items) else (given,))
        if lookup := self.lookup(expression, origin.at):
            return self._looked_up(origin, lookup)
        return self._computed(origin, site) if (site := origin.site) else [UNKNOWN]

    def _looked_up(self, term: Term, lookup: Lookup) -> list[Template]:
        default = None if lookup.default is None else self.default_text(term.of(lookup.default))
        return [
            (Env(name, default, lookup.relaxed),)
            if (name := constant(template))
            else (first_parameter(template),)
            for template in self.texts(term.of(lookup.name))
        ]

    def _with_fallback(self, term: Term, options: Sequence[Expr]) -> list[Template]:
        found = self.texts(term.of(options[0]))
        if len(options) == 1:
            return found
        rest = term.of(ex.Choice(tuple(options[1:]), fallback=True))
        if len(found) == 1 and len(found[0]) == 1 and isinstance(read := found[0][0], Env):
            others = [other for other in self.texts(rest) if any(isinstance(part, Env) for part in other)]
            return [(read._replace(default=read.default or self.default_text(rest)),), *others]
        return found + self.texts(rest)

    def _joined(self, term: Term, parts: Sequence[Expr]) -> list[Template]:
        options = [self.texts(term.of(part)) for part in parts]
        return [merged(chosen) for chosen in islice(product(*options), MAX_ORIGINS)]

    def _formatted(
        self, term: Term, pattern: Expr, arguments: Sequence[Expr], keywords: Sequence[tuple[str, Expr]] = ()
    ) -> list[Template]:
        found: list[Template] = []
        for template in self.texts(term.of(pattern)):
            if (text := constant(template)) is None:
                found.append(template)
            else:
                found += self._joined(term, text_functions.fill_pattern(text, arguments, dict(keywords)))
        return found

    def _computed(self, term: Term, site: Site) -> list[Template]:
        """The result of an outside function that makes a text from others."""
        call = site.call
        name = re.sub(r"[_!?]", "", ex.last_name(call.callee)).lower()
        receiver = call.callee.base if isinstance(call.callee, ex.Attr) else None
        if name in text_functions.FORMATS:
            if receiver is not None and constant(self.texts(term.of(receiver))[0]) is not None:
                return self._formatted(term, receiver, call.arguments, call.keywords)
            if call.arguments:
                return self._formatted(term, call.arguments[0], call.arguments[1:], call.keywords)
        if receiver is not None and name in text_functions.CASES:
            change = text_functions.CASES[name]
            templates = self.texts(term.of(call.arguments[0] if call.arguments else receiver))
            return [tuple(change(p) if isinstance(p, str) else p for p in found) for found in templates]
        same = text_functions.same_text(name, receiver, call.arguments)
        return [UNKNOWN] if same is None else self.texts(term.of(same))


def merged(templates: Iterable[Template]) -> Template:
    parts: list[Part] = []
    for part in (part for template in templates for part in template):
        if parts and isinstance(part, str) and isinstance(parts[-1], str):
            parts[-1] += part
        elif part != "":
            parts.append(part)
    return tuple(parts) or ("",)
