"""Finding the calls that code makes into a library, and reading their arguments."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property

from graph_model import expressions as ex
from graph_model.code import FileFacts, Scope
from graph_model.expressions import Expr
from graph_model.findings import Finding, Severity
from graph_model.place import Place
from ingest.link.deployment import Deployed, Topology
from ingest.link.program import Program
from ingest.resolve.flow import Env, Template, Traced, constant, first_parameter
from ingest.resolve.index import Search
from ingest.resolve.origins import Param, Term
from ingest.resolve.values import At, Body, Class, External, Function, Instance, Site, Unit, Values

HOLE = "{}"  # Stands for a part of a text that is not known.


@cache
def plain(name: str) -> str:
    """One spelling for `get_value`, `getValue` and `GetValueAsync`."""
    return re.sub(r"[_!?]", "", name).lower().removesuffix("async")


def name_of(site: Site) -> str:
    return plain(ex.last_name(site.call.callee))


def is_decorated(facts: FileFacts, scope: Scope, names: str) -> bool:
    named = (facts.calls[one.call].callee if isinstance(one, ex.Result) else one for one in scope.decorators)
    return any(re.fullmatch(names, plain(ex.last_name(one).removesuffix("Attribute"))) for one in named)


def receiver_of(site: Site) -> Expr | None:
    callee = site.call.callee
    return callee.base if isinstance(callee, ex.Attr) else None


def chain(site: Site) -> Iterator[Site]:
    """A call, and then those that it is chained onto."""
    yield site
    while isinstance(before := receiver_of(site), ex.Result):
        yield (site := Site(site.unit, before.call))


class Libraries:
    def __init__(self, program: Program, topology: Topology) -> None:
        self.program = program
        self.topology = topology
        self.graph = program.graph
        self.resolver = program.resolver
        self.flow = program.flow
        self.imports_of = cache(_imports_of)

    @cached_property
    def _by_name(self) -> dict[str, list[Site]]:
        found: dict[str, list[Site]] = {}
        for site in self.program.sites():
            if site.unit.role != "vendored":
                found.setdefault(name_of(site), []).append(site)
        return found

    def calls(self, names: str, *skipped_roles: str) -> list[Site]:
        """Those whose plain name matches a pattern, in the order of the code."""
        return self.search(Search(names, None, skipped_roles))

    def outside_calls(self, names: str, library: str = "") -> Iterator[Site]:
        """Those that run no code of the workspace, and whose callee or file names the library."""
        for site in self.search(Search(names, library)):
            if re.search(library, path := self.path_of(site)) or not self._is_imported(path):
                yield site

    def search(self, search: Search) -> list[Site]:
        matches = re.compile(search.names).fullmatch
        named = (site for name, sites in self._by_name.items() if matches(name) for site in sites)
        found = [
            site
            for site in named
            if site.unit.role not in search.skipped_roles
            and (search.library is None or self._may_lead_into(site, search.library))
        ]
        self.resolver.trail.searches.add(search)
        self.resolver.trail.sites.update(found)
        return sorted(found, key=lambda site: (site.unit.file, site.number))

    def _may_lead_into(self, site: Site, library: str) -> bool:
        return not self.resolver.callees(site).functions and bool(
            re.search(library, self.path_of(site)) or re.search(library, self.imports_of(site.unit))
        )

    def decorated(self, names: str) -> Iterator[Body]:
        """What has a decorator or an annotation whose plain name matches a pattern."""
        self.resolver.trail.decorators.add(names)
        for unit in self.program.units:
            for index, scope in enumerate(unit.scopes):
                if scope.decorators and is_decorated(unit.facts, scope, names):
                    yield Body(unit, index)

    def _is_imported(self, path: str) -> bool:
        """Whether a path starts with a module, and so says itself which library it is of."""
        return any(path[: dot.start()] in self._modules for dot in re.finditer(r"\.", path))

    @cached_property
    def _modules(self) -> set[str]:
        return {found.spec.lower() for unit in self.program.units for found in unit.facts.imports}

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

    def running(self, unit: Unit) -> list[Deployed]:
        return self.topology.running(unit.file)

    def finding(self, rule: str, severity: Severity, subject: str, message: str, place: Place) -> Finding:
        services = sorted({deployed.name for deployed in self.topology.running(place.file)})
        return Finding(rule, severity, "".join(services[:1]), subject, message, place, "")


def filled(template: Template, deployed: Deployed | None) -> str:
    """A text as it is in one service."""

    def value_of(variable: Env) -> str:
        setting = deployed.setting(variable.name, variable.relaxed) if deployed else None
        return (setting.value if setting else variable.default) or HOLE

    parts = (
        part if isinstance(part, str) else value_of(part) if isinstance(part, Env) else HOLE
        for part in template
    )
    return "".join(parts).replace("<unknown>", HOLE)


def is_live(unit: Unit) -> bool:
    return unit.role == "production"


def _part_named(origin: Term, names: Iterable[str]) -> tuple[str, Expr] | None:
    parts = list(origin.expression.entries) if isinstance(origin.expression, ex.Entries) else []
    for step in chain(origin.site) if origin.site else ():
        parts += step.call.keywords
        parts += ((ex.last_name(step.call.callee), given) for given in step.call.arguments[:1])
    return next((part for part in parts if plain(part[0]) in names), None)


def _imports_of(unit: Unit) -> str:
    return " ".join(f"{found.spec} {' '.join(found.names)}" for found in unit.facts.imports).lower()
