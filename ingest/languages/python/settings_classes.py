"""The variables that a pydantic settings class reads."""

from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.resolve.flow import Flow, constant
from ingest.resolve.semantics import EnvBinding
from ingest.resolve.terms import Term
from ingest.resolve.units import Body, Site, Slot, Unit
from ingest.resolve.values import Class, External, Instance, Member

_ALIASES = ("validation_alias", "alias", "env")


def settings_fields(flow: Flow, unit: Unit) -> Iterator[EnvBinding]:
    for index, scope in enumerate(unit.scopes):
        cls = Body(unit, index)
        if scope.kind == "class" and scope.bases and _is_settings(flow, cls):
            prefix = _prefix(flow, cls)
            for name, slots in unit.tables.get(index, {}).items():
                binding = slots[0].binding
                is_field = binding.type is not None and binding.origin == index
                if is_field and not name.startswith("_") and name != "model_config":
                    yield from _field(flow, slots[0], prefix)


def _is_settings(flow: Flow, cls: Body) -> bool:
    ancestors = flow.resolver.ancestors(cls)
    return any(isinstance(found, External) and found.name == "BaseSettings" for found in ancestors)


def _prefix(flow: Flow, cls: Body) -> str:
    resolver = flow.resolver
    for meaning in resolver.inherited_members(Instance(cls), "model_config", "value"):
        if isinstance(meaning, Member) and (value := meaning.slot.binding.value):
            found = flow.entry(Term(value, meaning.slot.at), "env_prefix")
            return constant(flow.texts_of(found)[0]) or ""
    for config in resolver.values_of(resolver.inherited_members(Instance(cls), "Config", "value")):
        for slot in resolver.own_slots(config.body, "env_prefix") if isinstance(config, Class) else ():
            return flow.constant(slot.binding.value or ex.OPAQUE, slot.at) or ""
    return ""


def _field(flow: Flow, slot: Slot, prefix: str) -> Iterator[EnvBinding]:
    binding = slot.binding
    if any(isinstance(held, Instance) and _is_settings(flow, held.body) for held in _types(flow, slot)):
        return
    default, names = binding.value, []
    if isinstance(default, ex.Result) and ex.last_name(Site(slot.unit, default.call).call.callee) == "Field":
        call = Site(slot.unit, default.call).call
        keywords = dict(call.keywords)
        given = next((keywords[key] for key in _ALIASES if key in keywords), None)
        names = [name for alias in _choices(given, slot) if (name := flow.constant(alias, slot.at))]
        first = call.arguments[0] if call.arguments and call.arguments[0] != ex.OPAQUE else None
        default = first or keywords.get("default") or keywords.get("default_factory")
    text = None if default is None else flow.default_text(Term(default, slot.at))
    required = default is None and len(names) < 2
    for name in names or [prefix + binding.name]:
        yield EnvBinding(name.upper(), binding.scope, binding.line, binding.name, slot, text, required, True)


def _types(flow: Flow, slot: Slot) -> tuple[object, ...]:
    return flow.resolver.values_of([Member(slot)])


def _choices(alias: Expr | None, slot: Slot) -> tuple[Expr, ...]:
    if isinstance(alias, ex.Result):
        return Site(slot.unit, alias.call).call.arguments
    return alias.items if isinstance(alias, ex.Items) else (alias,) if alias else ()
