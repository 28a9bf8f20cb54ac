"""The tables that an Entity Framework context gives its classes."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.link.libraries import Matcher, chain, name_of, receiver_of
from ingest.link.wire.named_calls import calls_named
from ingest.resolve.units import At, Body, Site, Unit
from ingest.resolve.values import External, Instance


def named_tables(code: Matcher, unit: Unit) -> Iterator[tuple[Body, str]]:
    """By `ToTable("name")`."""
    for site in calls_named(unit, "totable"):
        if table := code.text(next(iter(site.call.arguments), None), site.at):
            yield from ((cls, table) for cls in _configured(code, site))


def sets(code: Matcher, unit: Unit) -> Iterator[tuple[Body, str]]:
    """A `DbSet<T>` property's name is that of the table, unless something else names it."""
    fields = ((b.name, b.type, At(unit, b.origin, b.line)) for b in unit.facts.bindings)
    bodies = (Body(unit, index) for index, scope in enumerate(unit.scopes) if scope.returns)
    getters = ((body.name, body.facts.returns, body.header) for body in bodies if body.has("property"))
    for name, type, at in (*fields, *getters):
        if isinstance(type, ex.Typed) and ex.last_name(type) == "DbSet" and name[:1].isupper():
            yield from ((cls, name) for cls in _classes(code, type.arguments, at))


def _configured(code: Matcher, site: Site) -> Iterator[Body]:
    """The `T` of an `Entity<T>` that the call is chained to or inside, or of an `EntityTypeBuilder<T>`."""
    unit, steps = site.unit, list(chain(site))
    passed_to = unit.scope(site.call.scope).passed_to
    for step in (*steps, *([Site(unit, passed_to[0])] if passed_to else [])):
        if name_of(step) == "entity":
            yield from _classes(code, step.call.type_arguments, step.at)
    for value in code.values(receiver_of(steps[-1]), site.at):
        if isinstance(value, External) and value.name == "EntityTypeBuilder":
            yield from (
                held.body for group in value.arguments for held in group if isinstance(held, Instance)
            )


def _classes(code: Matcher, types: tuple[ex.Expr, ...], at: At) -> Iterator[Body]:
    return (
        value.body for type in types[:1] for value in code.values(type, at) if isinstance(value, Instance)
    )
