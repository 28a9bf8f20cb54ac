"""Reading what a call is given."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.program import Program
from ingest.resolve.flow import Env, Template, Traced, constant, first_parameter
from ingest.resolve.terms import Param, Term
from ingest.resolve.units import At, Body, Site
from ingest.resolve.values import Class, External, Function, Instance, Values

HOLE = "{}"  # Stands for a part of a text that is not known.


@cache
def plain(name: str) -> str:
    """One spelling for `get_value`, `getValue` and `GetValueAsync`."""
    return re.sub(r"[_!?]", "", name).lower().removesuffix("async")


def name_of(site: Site) -> str:
    return plain(ex.last_name(site.call.callee))


def receiver_of(site: Site) -> Expr | None:
    callee = site.call.callee
    return callee.base if isinstance(callee, ex.Attr) else None


def chain(site: Site) -> Iterator[Site]:
    """A call, and then those that it is chained onto."""
    yield site
    while isinstance(before := receiver_of(site), ex.Result):
        yield (site := Site(site.unit, before.call))


class Arguments:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.resolver = program.resolver
        self.flow = program.flow

    def traced(
        self, term: Term, needed: Callable[[Template], Param | None] = first_parameter
    ) -> list[Traced]:
        """Code that has a variable's value or else one constant has that constant as the default."""
        found = list(self.flow.trace(term, needed))
        for read in [one for one in found if len(one.template) == 1]:
            others = [one for one in found if one.term == read.term and one is not read]
            variable = read.template[0]
            if (
                isinstance(variable, Env)
                and not variable.default
                and len(others) == 1
                and constant(others[0].template)
            ):
                found[found.index(read)] = read._replace(
                    template=(variable._replace(default=constant(others[0].template)),)
                )
                found.remove(others[0])
        return found

    def path_of(self, site: Site) -> str:
        """How an outside callee was reached, in lower case."""
        values = self.resolver.callees(site).values
        return " ".join(value.path for value in values if isinstance(value, External)).lower()

    def values(self, expression: Expr | None, at: At) -> Values:
        return self.resolver.concrete(self.resolver.evaluate(expression, at)) if expression else ()

    def makers(self, expression: Expr | None, at: At) -> list[Site]:
        """The calls that may have made a value."""
        origins = self.flow.origins(Term(expression, at, (), True)) if expression else []
        return [origin.site for origin in origins if isinstance(origin, Term) and origin.site]

    def option(self, site: Site, *names: str) -> Expr | None:
        """A keyword, an entry of an object that is passed, or a step of a builder that is passed."""
        call = site.call
        for keyword, value in call.keywords:
            if plain(keyword) in names:
                return value
        for argument in call.arguments:
            for origin in self.flow.origins(Term(argument, site.at)):
                if isinstance(origin, Term) and (found := _part_named(origin, names)):
                    key, value = found
                    is_near = origin.at.unit is site.unit and not origin.frames
                    is_same = is_near and self._means_the_same(value, origin.at, site.at)
                    return value if is_same else ex.Attr(argument, key)
        for store in site.unit.facts.stores:  # An object initialiser.
            if store.scope == call.scope and plain(ex.last_name(store.target)) in names:
                return store.value
        return None

    def _means_the_same(self, expression: Expr, here: At, there: At) -> bool:
        if isinstance(expression, ex.Name):
            return self.resolver.lookup(expression.id, here) == self.resolver.lookup(expression.id, there)
        return all(self._means_the_same(inner, here, there) for inner in ex.inner_expressions(expression))

    def text(self, expression: Expr | None, at: At) -> str | None:
        """With variables at their defaults."""
        found = self.flow.texts(Term(expression, at, (), True)) if expression else []
        return (
            constant(tuple(p.default or None if isinstance(p, Env) else p for p in found[0]))
            if found
            else None
        )

    def functions(self, expression: Expr | None, at: At) -> list[Body]:
        """What a handler is, or what a wrapper around it was given."""
        values = self.values(expression, at)
        found = [value.body for value in values if isinstance(value, Function | Class | Instance)]
        makers = (
            [Site(at.unit, expression.call)]
            if isinstance(expression, ex.Result)
            else self.makers(expression, at)
        )
        wrapped = [
            value.body
            for maker in makers[:2]
            for argument in (
                *maker.call.arguments,
                receiver_of(maker) if name_of(maker) == "asview" else None,
            )
            for value in self.values(argument, maker.at)
            if isinstance(value, Function | Class)
        ]
        return wrapped if isinstance(expression, ex.Result) and wrapped else found or wrapped


def _part_named(origin: Term, names: Iterable[str]) -> tuple[str, Expr] | None:
    parts = list(origin.expression.entries) if isinstance(origin.expression, ex.Entries) else []
    for step in chain(origin.site) if origin.site else ():
        parts += step.call.keywords
        parts += ((ex.last_name(step.call.callee), given) for given in step.call.arguments[:1])
    return next((part for part in parts if plain(part[0]) in names), None)
