"""The output of `kg envs`."""

from kg.render.deps import shortened
from kg.render.plain import count, listed, where
from kg.render.terminal import Cell, Styled, cut, heading, line, table
from query.deployment_sections import shown_value
from query.differences import Code, Differences, Value
from query.environments import NONE_FOUND, Environments
from query.flag_state import FlagState

_MOST_CODE = 3


def render_environments(found: Environments) -> None:
    if not found.environments:
        line(NONE_FOUND)
    rows = [
        (Styled(one.name, "bold"), "+".join(one.formats), one.services, one.with_source, one.dependencies,
         one.flags, Styled(listed(one.inputs), "dim"))
        for one in found.environments
    ]  # fmt: skip
    table(rows, ("environment", "format", "services", "with source", "dependencies", "flags", "read from"))


def render_differences(found: Differences) -> None:
    differs = any((found.services, found.dependencies, found.images, found.values, found.flags))
    line(Styled(f"{found.first} and {found.second} {'differ' if differs else 'are alike'}", "bold"))
    if not differs:
        line("Their services, dependencies, images, values and flags were compared.")
    _topology(found)
    if found.values:
        heading(f"Values ({found.values_total})")
    for value in found.values:
        _difference(
            found, f"{value.service}  {value.name}", _value(value.first), _value(value.second), value.code
        )
    cut(len(found.values), found.values_total, indent=2)
    if found.flags:
        heading(f"Flags ({len(found.flags)})")
    for flag in found.flags:
        _difference(found, flag.name, _flag(flag.first), _flag(flag.second), flag.code)
    if found.not_compared:
        line()
        line(Styled(f"{count(found.not_compared, 'secret or unknown value')} could not be compared.", "dim"))


def _topology(found: Differences) -> None:
    if found.services:
        heading(f"Services ({len(found.services)})")
        table(
            ((one.name, Styled(one.kind, "dim"), f"only in {one.environment}") for one in found.services),
            indent=2,
        )
    if found.dependencies:
        heading(f"Dependencies ({len(found.dependencies)})")
        rows = [
            (
                f"{edge.source.name} -> {edge.target.name}",
                f"only in {edge.source.environment}",
                edge.evidence[0].via,
                Styled(where(edge.evidence[0].path, edge.evidence[0].line), "dim"),
            )
            for edge in found.dependencies
        ]
        table(rows, indent=2)
    if found.images:
        heading(f"Images ({len(found.images)})")
        images = [(image.service, image.first, image.second) for image in found.images]
        table(images, ("service", found.first, found.second), indent=2)


def _difference(
    found: Differences, title: str, first: list[Cell], second: list[Cell], code: list[Code]
) -> None:
    line(f"  {title}")
    rows = [[found.first, *first], [found.second, *second]]
    rows += [[Styled("reaches", "dim"), one.name, where(one.path, one.line)] for one in code[:_MOST_CODE]]
    if rest := code[_MOST_CODE:]:
        rows.append(["", Styled(f"and {len(rest)} more in --json", "dim")])
    table(rows, indent=4)


def _value(value: Value | None) -> list[Cell]:
    if value is None:
        return [Styled("(not set)", "yellow")]
    return [shortened(shown_value(value.value, value.secret)), Styled(where(value.path, value.line), "dim")]


def _flag(state: FlagState | None) -> list[Cell]:
    if state is None:
        return [Styled("(not defined)", "yellow")]
    return [state.summary(), Styled(where(state.path, state.line), "dim")]
