"""The variables that struct tags name, for caarlos0/env, cleanenv, go-envconfig and envconfig."""

from collections.abc import Iterator

from graph_model import expressions as ex
from ingest.resolve.flow import Flow
from ingest.resolve.semantics import EnvBinding
from ingest.resolve.units import Body, Site, Slot, Unit
from ingest.resolve.values import External, Instance, Member

_MAX_NESTING = 4


def tagged_fields(flow: Flow, unit: Unit) -> Iterator[EnvBinding]:
    for table in unit.tables.values():
        for slots in table.values():
            tags = _tags(slots[0])
            if tags.get("env", "-").partition(",")[0] not in ("", "-") or "envconfig" in tags:
                for prefix in _prefixes(flow, Body(unit, slots[0].binding.scope), 0):
                    yield _variable(slots[0], tags, prefix)


def _tags(slot: Slot) -> dict[str, str]:
    entries = (tags.entries for tags in slot.binding.decorators if isinstance(tags, ex.Entries))
    return {key: value.value for pairs in entries for key, value in pairs if isinstance(value, ex.Text)}


def _variable(slot: Slot, tags: dict[str, str], prefix: str) -> EnvBinding:
    name, *options = (part.strip() for part in (tags.get("env") or tags["envconfig"]).split(","))
    defaults = [option.removeprefix("default=") for option in options if option.startswith("default=")]
    defaults += [tags[key] for key in ("envDefault", "env-default", "default") if key in tags]
    insists = {"required", "notEmpty"} & {*options} or "true" in (
        tags.get("required"),
        tags.get("env-required"),
    )
    binding = slot.binding
    name = prefix + (name if "env" in tags else name.upper())
    return EnvBinding(
        name,
        binding.scope,
        binding.line,
        binding.name,
        slot,
        next(iter(defaults), None),
        bool(insists and not defaults),
    )


def _prefixes(flow: Flow, struct: Body, depth: int) -> list[str]:
    prefixes = [
        outer + row.detail[0]
        for row in flow.resolver.index.env_prefixes.get(struct.key)
        for outer in (
            _prefixes(flow, row.body, depth + 1) if row.position >= 0 and depth < _MAX_NESTING else [""]
        )
    ]
    return list(dict.fromkeys(prefixes)) or [""]


def given_prefixes(flow: Flow, unit: Unit) -> Iterator[tuple[Body, str, Body | None]]:
    """From the fields that hold a struct, and from `envconfig.Process("app", &struct)`."""
    resolver = flow.resolver
    for slot in (slots[0] for table in unit.tables.values() for slots in table.values()):
        if not slot.binding.decorators:
            continue
        tags = _tags(slot)
        prefix = (
            tags.get("envPrefix") or tags.get("env-prefix") or tags.get("env", "").partition("prefix=")[2]
        )
        for held in resolver.values_of([Member(slot)]) if prefix else ():
            if isinstance(held, Instance):
                yield held.body, prefix, Body(unit, slot.binding.scope)
    for number, call in enumerate(unit.facts.calls):
        if ex.last_name(call.callee) in ("Process", "MustProcess") and len(call.arguments) == 2:
            site = Site(unit, number)
            is_outside = any(isinstance(value, External) for value in resolver.callees(site).values)
            prefix = flow.constant(call.arguments[0], site.at) or ""
            for held in resolver.evaluate(call.arguments[1], site.at) if prefix and is_outside else ():
                if isinstance(held, Instance):
                    yield held.body, prefix.upper() + "_", None
