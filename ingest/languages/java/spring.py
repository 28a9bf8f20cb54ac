"""The properties that Spring and MicroProfile put into fields and parameters."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from graph_model import expressions as ex
from ingest.resolve.annotations import annotations
from ingest.resolve.flow import Flow
from ingest.resolve.semantics import EnvBinding
from ingest.resolve.units import At, Body, Slot, Unit
from ingest.resolve.values import Instance, Member

_PLACEHOLDER = re.compile(r"\$\{([\w.\[\]-]+)(?::((?:[^{}]|\{[^{}]*\})*))?\}")
_MAX_NESTING = 4


def bound_properties(flow: Flow, unit: Unit) -> Iterator[EnvBinding]:
    holders = {mark.site: slot for slot in _slots(unit) for mark in annotations(flow, slot)}
    for mark in annotations(flow, unit):
        slot = holders.get(mark.site)
        at = replace(slot.at, line=mark.site.call.line) if slot else mark.site.at
        if mark.name == "ConfigProperty" and (name := mark.text("name")):
            default = mark.text("defaultValue", positional=False)
            yield EnvBinding(name, at.scope, at.line, mark.name, slot, default, default is None, True)
        for text in mark.all_texts():
            for found in _PLACEHOLDER.finditer(text):
                holder = slot if found[0] == text else None
                yield EnvBinding(
                    found[1],
                    at.scope,
                    at.line,
                    mark.name,
                    holder,
                    found[2],
                    found[2] is None and _is_always_made(flow, at),
                    True,
                )
    for index, scope in enumerate(unit.scopes):
        for mark in annotations(flow, Body(unit, index)) if scope.kind == "class" else ():
            if mark.name == "ConfigurationProperties" and (prefix := mark.text("prefix", "value")):
                yield from _fields(flow, Body(unit, index), prefix, At(unit, index, scope.line), 0)


def _is_always_made(flow: Flow, at: At) -> bool:
    """Only a bean is filled, and a conditional one only sometimes."""
    around = (Body(at.unit, index) for index in at.unit.enclosing(at.scope))
    names = [mark.name for body in around for mark in annotations(flow, body)]
    return bool(names) and not any(name.startswith(("Conditional", "Profile", "Lazy")) for name in names)


def _slots(unit: Unit) -> Iterator[Slot]:
    return (slot for table in unit.tables.values() for slots in table.values() for slot in slots)


def _fields(flow: Flow, cls: Body, prefix: str, at: At, depth: int) -> Iterator[EnvBinding]:
    for name, slots in cls.unit.tables.get(cls.scope, {}).items():
        slot = slots[0]
        if slot.binding.definition >= 0 or isinstance(slot.binding.value, ex.Defined):
            continue
        key = f"{prefix}.{re.sub('(?<=[a-z0-9])(?=[A-Z])', '-', name).lower()}"
        here = slot.at if cls.unit is at.unit else at
        held = flow.resolver.values_of([Member(slot)])
        nested = [
            one.body
            for one in held
            if isinstance(one, Instance) and (d := one.body.definition) and d.kind == "class"
        ]
        if nested and depth < _MAX_NESTING:
            yield from _fields(flow, nested[0], key, here, depth + 1)
        else:
            default = flow.constant(slot.binding.value, slot.at) if slot.binding.value else None
            yield EnvBinding(key, here.scope, here.line, name, slot, default, relaxed=True)
