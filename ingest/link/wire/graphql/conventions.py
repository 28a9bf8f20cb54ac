"""Resolvers that a server finds by their names or by the shape of an object."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import Matcher, name_of
from ingest.link.wire.graphql.fields import Field, camel_case, type_named, type_of_class
from ingest.link.wire.graphql.model import ROOTS
from ingest.resolve.terms import Term
from ingest.resolve.units import END, At, Body, Site, Unit
from ingest.resolve.values import Class, External, Function, Instance

_MUTATING = ("perform_mutation", "mutate_and_get_payload", "mutate")
_DEEPEST_SPREAD = 4


def fields(code: Matcher, unit: Unit) -> Iterator[Field]:
    find = _BY_LANGUAGE.get(unit.language)
    return find(code, unit) if find else iter(())


def _of_javascript(code: Matcher, unit: Unit) -> Iterator[Field]:
    """Resolver maps, and the fields of a `GraphQLObjectType`."""
    written = [(one.value, At(unit, one.origin, one.line)) for one in unit.facts.bindings]
    written += ((result, At(unit, at, END)) for scope in unit.scopes for at, result in scope.results)
    written += ((given, site.at) for site in unit.sites() for given in site.call.arguments)
    for expression, at in written:
        for type, members in _maps_in(expression):
            yield from _of_object(code, type, Term(members, at))
    has_roots = any(binding.name in ROOTS for binding in unit.facts.bindings)
    for binding in unit.facts.bindings:
        declared = re.fullmatch(r"(?:Gql|I)?(\w+)Resolvers", ex.last_name(binding.type or ex.OPAQUE))
        type = declared[1] if declared else binding.name if has_roots and binding.name[:1].isupper() else ""
        if type and isinstance(binding.value, ex.Entries):
            own = _of_object(code, type, Term(binding.value, At(unit, binding.origin, binding.line)))
            yield from (field._replace(needs_schema=type not in ROOTS) for field in own)
    for site in unit.sites():
        if ex.last_name(site.call.callee) == "GraphQLObjectType":
            name, members_given = code.text(code.option(site, "name"), site.at), code.option(site, "fields")
            if name and members_given:
                yield from _of_object(code, type_of_class(name), Term(members_given, site.at))


def _maps_in(expression: Expr | None) -> Iterator[tuple[str, Expr]]:
    if isinstance(expression, ex.Entries):
        if any(
            key in ROOTS and not isinstance(value, ex.Text | ex.Defined) for key, value in expression.entries
        ):
            yield from ((key, value) for key, value in expression.entries if key[:1].isupper())
        else:
            yield from (pair for _, value in expression.entries for pair in _maps_in(value))


def _of_object(code: Matcher, type: str, members: Term, depth: int = 0) -> Iterator[Field]:
    for owner in _objects(code, members) if depth < _DEEPEST_SPREAD else ():
        assert isinstance(owner.expression, ex.Entries)
        for key, value in owner.expression.entries:
            if key == ex.SPREAD:
                yield from _of_object(code, type, owner.of(value), depth + 1)
            elif key and not key.startswith("__"):
                handler, returns = owner.of(value), ""
                for config in _objects(code, handler) if not isinstance(value, ex.Defined) else ():
                    parts = (
                        dict(config.expression.entries) if isinstance(config.expression, ex.Entries) else {}
                    )
                    handler = config.of(parts.get("subscribe") or parts.get("resolve") or ex.OPAQUE)
                    returns = type_named(parts.get("type"), config.at.unit)
                bodies = code.functions(handler.expression, handler.at)
                yield from (
                    Field(type, key, body, returns) for body in bodies if body.facts.kind == "function"
                )


def _objects(code: Matcher, term: Term) -> Iterator[Term]:
    """The literals that a value may be, or that a thunk gives."""
    for origin in code.flow.origins(term):
        if isinstance(origin, Term) and isinstance(origin.expression, ex.Entries):
            yield origin
        elif isinstance(origin, Term) and isinstance(origin.expression, ex.Defined) and origin == term:
            unit = origin.at.unit
            for scope, result in unit.scopes[origin.expression.scope].results:
                if isinstance(result, ex.Entries):
                    yield Term(result, At(unit, scope, END))


def _of_python(code: Matcher, unit: Unit) -> Iterator[Field]:
    """Graphene, and Strawberry's fields that are given a resolver."""
    if not any(written.spec.startswith(("graphene", "strawberry")) for written in unit.facts.imports):
        return
    for index, scope in enumerate(unit.scopes):
        cls = Body(unit, index)
        if scope.kind != "class":
            continue
        is_payload = any(code.resolver.methods_named(Instance(cls), name) for name in _MUTATING)
        type, returns = cls.name if is_payload else type_of_class(cls.name), {}
        for name, slots in unit.tables.get(index, {}).items():
            if isinstance(value := slots[0].binding.value, ex.Result):
                site = Site(unit, value.call)
                returns[name] = type_named(slots[0].binding.type or value, unit)
                yield from _given_to_field(code, type, name, site, returns[name])
        for method in code.resolver.methods(cls):
            if (name := re.sub(r"^(resolve|subscribe)_", "", method.name)) not in (method.name, "type"):
                yield Field(type, camel_case(name), method, returns.get(name, ""))


def _given_to_field(code: Matcher, type: str, name: str, site: Site, returns: str) -> Iterator[Field]:
    keywords, callee = dict(site.call.keywords), site.call.callee
    name = code.text(keywords.get("name"), site.at) or camel_case(name)
    for handler in code.functions(keywords.get("resolver"), site.at):
        yield Field(type, name, handler, returns)
    if isinstance(callee, ex.Attr) and callee.name == "Field":
        for mutation in (one.body for one in code.values(callee.base, site.at) if isinstance(one, Class)):
            methods = (
                one.body for own in _MUTATING for one in code.resolver.methods_named(Instance(mutation), own)
            )
            yield Field(type if type in ROOTS else "Mutation", name, next(methods, mutation), mutation.name)


def _of_ruby(code: Matcher, unit: Unit) -> Iterator[Field]:
    """graphql-ruby's `field :name`, which a method of that name or a resolver class answers."""
    for site in unit.sites():
        given = site.call.arguments
        if name_of(site) != "field" or not (given and isinstance(name := given[0], ex.Text)):
            continue
        around = (Body(unit, index) for index in unit.enclosing(site.call.scope))
        cls = next((body for body in around if body.facts.kind == "class"), None)
        if cls is None or not _is_graphql_class(code, cls):
            continue
        keywords = dict(site.call.keywords)
        other = keywords.get("resolver") or keywords.get("mutation") or keywords.get("subscription")
        owners = [one.body for one in code.values(other, site.at) if isinstance(one, Class)]
        own = code.text(keywords.get("resolver_method"), site.at) or name.value
        handlers = [
            next((one.body for one in code.resolver.methods_named(Instance(owner), "resolve")), owner)
            for owner in owners
        ] or [one.body for one in code.resolver.methods_named(Instance(code.resolver.whole(cls)), own)]
        is_payload = bool(code.resolver.methods_named(Instance(code.resolver.whole(cls)), "resolve"))
        type = "Mutation" if "mutation" in keywords else cls.name if is_payload else type_of_class(cls.name)
        returns = type_named(given[1] if given[1:] else keywords.get("type"), unit)
        yield from (Field(type, camel_case(name.value), handler, returns) for handler in handlers)


def _is_graphql_class(code: Matcher, cls: Body) -> bool:
    ancestors = code.resolver.ancestors(code.resolver.whole(cls))
    is_derived = any(isinstance(one, External) and one.path.startswith("GraphQL") for one in ancestors)
    return is_derived or "/graphql/" in cls.unit.file


def _of_elixir(code: Matcher, unit: Unit) -> Iterator[Field]:
    """Absinthe's blocks."""
    if not any(ex.last_name(call.callee) == "field" for call in unit.facts.calls):
        return
    for block in unit.sites():
        name, given = name_of(block), block.call.arguments
        if name == "object" and given and isinstance(given[0], ex.Text):
            type = type_of_class(given[0].value)
        elif (type := name.title()) not in ROOTS:
            continue
        for field in _calls_in(block, "field"):
            parts = field.call.arguments
            options = {
                key: value for one in parts if isinstance(one, ex.Entries) for key, value in one.entries
            }
            resolving = [one for call in _calls_in(field, "resolve") for one in call.call.arguments[:1]]
            values = code.values(options.get("resolve") or next(iter(resolving), None), field.at)
            if parts and isinstance(parts[0], ex.Text):
                returns = type_named(parts[1], unit) if parts[1:] else ""
                handlers = [value.body for value in values if isinstance(value, Function)]
                yield from (Field(type, camel_case(parts[0].value), one, returns) for one in handlers[:1])


def _calls_in(block: Site, name: str) -> list[Site]:
    """The calls in a block are numbered just before its own."""
    earlier = (Site(block.unit, number) for number in reversed(range(block.number)))
    inner = takewhile(lambda site: site.call.line >= block.call.line, earlier)
    return [site for site in inner if name_of(site) == name]


def _of_go(code: Matcher, unit: Unit) -> Iterator[Field]:
    """gqlgen gives each type a struct such as `queryResolver`, with a method for each field."""
    for index, scope in enumerate(unit.scopes):
        method = Body(unit, index)
        if scope.kind == "function" and scope.parent >= 0 and method.name[:1].isupper():
            owner = ex.last_name(unit.scopes[scope.parent].extends or ex.OPAQUE)
            if type := owner.removesuffix("Resolver") if owner.endswith("Resolver") else "":
                yield Field(type[0].upper() + type[1:], camel_case(method.name), method, needs_schema=True)


_BY_LANGUAGE: dict[str, Callable[[Matcher, Unit], Iterator[Field]]] = {
    "javascript": _of_javascript,
    "typescript": _of_javascript,
    "python": _of_python,
    "ruby": _of_ruby,
    "elixir": _of_elixir,
    "go": _of_go,
}
