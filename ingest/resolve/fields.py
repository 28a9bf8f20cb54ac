"""Which field a member's name stands for, among those of a class and its ancestors."""

from collections.abc import Iterator

import msgspec

from graph_model.expressions import Attr, Defined, Module
from ingest.resolve.resolver import Resolver
from ingest.resolve.units import Body, Slot
from ingest.resolve.values import Instance


class FieldSymbol(msgspec.Struct, frozen=True, gc=False):
    id: str
    kind: str  # A FieldKind, or "method" for a property that has a body.
    is_declared: bool = True
    is_promoted: bool = False


def field_of_slot(resolver: Resolver, slot: Slot) -> FieldSymbol | None:
    """None for what neither is nor imports a member of a class, and for what has a definition of its own."""
    binding, unit = slot.binding, slot.unit
    if binding.definition >= 0 or binding.scope < 0:
        return None
    kind, value = unit.scope(binding.scope).kind, binding.value
    if isinstance(value, Attr) and isinstance(value.base, Defined):  # An enumerator, outside its enum.
        return field_of(resolver, Body(unit, value.base.scope), value.name)
    if kind in ("file", "namespace") and binding.origin == binding.scope:
        return _imported_member(resolver, slot)
    if kind not in ("class", "extension"):
        return None
    cls = resolver.whole(Body(unit, binding.scope))
    return field_of(resolver, cls, unit.semantics.field_name(binding.name))


def field_of(resolver: Resolver, cls: Body, name: str) -> FieldSymbol | None:
    """The nearest that is declared. One that methods only assign belongs to the furthest class that does."""

    def nearest() -> FieldSymbol | None:
        implied = None
        for ancestor in resolver.ancestors(cls):
            if not isinstance(ancestor, Instance):
                continue
            own = list(own_fields(resolver, ancestor.body, name))
            if declared := next((field for field in own if field.is_declared), None):
                return declared
            if defined := _definition_named(resolver, ancestor.body, name):
                is_property = defined.definition is not None and "property" in defined.definition.traits
                id = defined.unit.symbol_ids[defined.binding.definition]
                return FieldSymbol(id, "method") if is_property else None
            implied = own[0] if own else implied
        return implied

    return resolver.memory.recall((FieldSymbol, cls, name), nearest, None)


def own_fields(resolver: Resolver, cls: Body, name: str) -> Iterator[FieldSymbol]:
    for part in resolver.parts(cls):
        if (position := part.unit.field_position(part.scope, name)) is not None:
            field = part.unit.unnoted.fields[position]
            yield FieldSymbol(part.unit.field_ids[position], field.kind, field.is_declared, field.is_promoted)


def _imported_member(resolver: Resolver, slot: Slot) -> FieldSymbol | None:
    """A variable that was given a field's value is no import of the field."""
    member, origin = resolver.behind_aliases(slot, "value")[0], slot.binding.value
    if member.binding.scope < 0 or member.unit.scope(member.binding.scope).kind != "class":
        return None
    while isinstance(origin, Attr):
        origin = origin.base
    field = field_of_slot(resolver, member)
    return field if field and (isinstance(origin, Module) or field.kind == "enum_member") else None


def _definition_named(resolver: Resolver, cls: Body, name: str) -> Slot | None:
    """A method, a constant or a class that takes the name which a field would have."""
    semantics = cls.unit.semantics
    for slot in resolver.own_slots(cls, semantics.field_prefix + name):
        if slot.binding.definition >= 0 and not (semantics.separate_methods and slot.is_function):
            return slot
    return None
