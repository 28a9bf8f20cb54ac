"""What Vue and its stores make of the objects that they are given."""

from graph_model import expressions as ex
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import Site, Unit
from ingest.resolve.values import (
    Callback,
    Class,
    External,
    Function,
    Instance,
    Meaning,
    Member,
    Record,
    Value,
    Values,
    union,
)

MIXINS = "(mixins)"  # The member of a component that holds its `mixins` and what it `extends`.
_DEEPEST_MIXIN = 4


def mixed_in(resolver: Resolver, component: Instance, name: str) -> list[Meaning] | None:
    if resolver.own_slots(component.body, name):
        return None
    mixins = resolver.values_of([Member(slot) for slot in resolver.own_slots(component.body, MIXINS)])
    return _from_mixins(resolver, mixins, name, component.body.unit, _DEEPEST_MIXIN) or None


def _from_mixins(resolver: Resolver, mixins: Values, name: str, unit: Unit, depth: int) -> list[Meaning]:
    """A later mixin replaces an earlier one's member."""
    for mixin in reversed(mixins if depth else ()):
        if isinstance(mixin, Class):
            members = resolver.inherited_members(Instance(mixin.body), name, "value")
        elif isinstance(mixin, Record):
            groups = _parts(resolver, mixin, unit, "methods", "computed")
            inner = _parts(resolver, mixin, unit, "extends") + resolver.elements(
                _parts(resolver, mixin, unit, "mixins"), unit
            )
            members = [member for group in groups for member in resolver.member(group, name, unit)]
            members = members or _from_mixins(resolver, inner, name, unit, depth - 1)
        else:
            continue
        if members:
            return members
    return []


def _parts(resolver: Resolver, options: Value, unit: Unit, *names: str) -> Values:
    return union(resolver.values_of(resolver.member(options, name, unit)) for name in names)


def store_maker(resolver: Resolver, site: Site, callee: External) -> Values | None:
    """Pinia's `defineStore` gives a function, whose result has the store's actions and getters."""
    if callee.path not in ("pinia.defineStore", "defineStore", "#imports.defineStore"):
        return None
    arguments = [argument for argument in site.call.arguments[:2] if not isinstance(argument, ex.Text)]
    stores = union(
        resolver.returned(given)
        if isinstance(given, Function)
        else _parts(resolver, given, site.unit, "actions", "getters")
        for argument in arguments[:1]
        for given in resolver.evaluate(argument, site.at)
    )
    return (Callback((), stores),) if stores else None
