"""Ruby's rules of resolution."""

import re

from ingest.languages.ruby.lowering import EXTENDED
from ingest.resolve import containers
from ingest.resolve.resolver import Resolver
from ingest.resolve.semantics import Semantics
from ingest.resolve.units import Unit
from ingest.resolve.values import Class, External, Instance, Meaning, Member, Value

_FINDS_ONE = re.compile(r"(find|find_by|find_or_\w+_by|create|first|last|take)!?|instance")
_FINDS_MANY = re.compile(r"all|where|order|includes|joins|limit")


class RubySemantics(Semantics):
    implicit_members = True
    open_classes = True
    separate_statics = True
    untyped_parameters = True
    constructs_values = True
    implicit_methods = re.compile(
        r"\W+|to_\w+|each|inspect|hash|eql\?|\w+_missing\??|included|extended|inherited|\w+="
    )
    field_prefix = "@"
    index_member = "[]"
    literal_types = {"text": "String", "integer": "Integer", "number": "Float", "list": "Array"}
    container_methods = {
        **dict.fromkeys(("first", "last", "find", "find_by", "pop", "shift", "sample", "fetch"), "element"),
        **dict.fromkeys(
            ("select", "reject", "sort_by", "where", "order", "limit", "includes", "freeze"), "same"
        ),
        "map": "mapped",
    }
    element_callbacks = frozenset(
        [
            "each",
            "map",
            "flat_map",
            "select",
            "reject",
            "find",
            "find_each",
            "each_with_index",
            "any?",
            "all?",
        ]
    )

    def field_name(self, member: str) -> str:
        """`@total` and the accessors `total` and `total=` are one field."""
        return member.lstrip("@").removesuffix("=")

    def special_member(self, resolver: Resolver, value: Value, name: str, unit: Unit) -> list[Meaning] | None:
        if isinstance(value, External) and name[:1].isupper():
            # `class Admin::Users`, where no file declares Admin.
            return resolver.extension_members(value.name, name, unit) or None
        if isinstance(value, Class) and not name[:1].isupper():
            methods = resolver.memory.recall(
                (EXTENDED, value, name), lambda: _class_methods(resolver, value, name), []
            )
            if methods:
                return methods
        if not isinstance(value, Class) or resolver.inherited_members(value, name, "call"):
            return None
        made = (Instance(value.body),)
        if _FINDS_ONE.fullmatch(name):
            return [External("ActiveRecord().find", (made,))]
        return (
            [External("ActiveRecord().find", ((containers.holding(made, self),),))]
            if _FINDS_MANY.fullmatch(name)
            else None
        )


def _class_methods(resolver: Resolver, cls: Class, name: str) -> list[Meaning]:
    """Those that a class gets from a module that it extends, or from an included one's `ClassMethods`."""
    for ancestor in resolver.lineage(Instance(cls.body, (), cls.view)):
        if not isinstance(ancestor, Instance):
            continue
        definitions = (slot.definition for slot in resolver.own_slots(ancestor.body, name))
        if any(definition and "static" in definition.traits for definition in definitions):
            break
        slots = [
            slot
            for member in ("ClassMethods", EXTENDED)
            for slot in resolver.own_slots(ancestor.body, member)
        ]
        for module in reversed(resolver.values_of([Member(slot) for slot in slots])):
            if isinstance(module, Class | Instance) and (
                methods := resolver.inherited_members(Instance(module.body), name, "call")
            ):
                return methods
    return []
