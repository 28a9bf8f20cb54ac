"""The output of `kg envs`."""

from itertools import starmap, zip_longest

from kg.render.deps import shortened
from kg.render.plain import count, listed, location, where
from kg.render.terminal import Cell, Styled, cut, heading, line, table
from kg.render.unseen import render_unseen
from query.differences import Code, Differences, Value, ValueDifference
from query.environments import NONE_FOUND, Environment, Environments
from query.flag_state import FlagState
from query.values import HOW_TO_FILL, shown_value

NOT_STATED = "(not stated)"

_MOST_CODE = 3


def render_environments(found: Environments) -> None:
    if not found.environments:
        line(NONE_FOUND)
    rows = [
        (Styled(one.name, "bold"), "+".join(one.formats), one.services, one.with_source, one.dependencies,
         one.flags, Styled(_extent(one), "yellow"), Styled(listed(_inputs(one)), "dim"))
        for one in found.environments
    ]  # fmt: skip
    headers = ("environment", "format", "services", "with source", "dependencies", "flags", "", "read from")
    table(rows, headers)
    render_unseen(found.unseen)


def _extent(environment: Environment) -> str:
    if not environment.partly_read:
        return ""
    return "partly read" if environment.services else "unseen"


def _inputs(environment: Environment) -> list[str]:
    return list(starmap(location, zip_longest(environment.input_repos, environment.inputs)))


def render_differences(found: Differences) -> None:
    line(Styled(verdict(found), "bold"))
    if not _differ(found) and found.complete:
        line("Their services, dependencies, images, scale, values and flags were compared.")
    _topology(found)
    if found.scaling:
        heading(f"Scale ({len(found.scaling)})")
        sizes = [(s.service, s.name, s.first or NOT_STATED, s.second or NOT_STATED) for s in found.scaling]
        table(sizes, ("service", "", found.first, found.second), indent=2)
    _values(found, "Values", found.values, found.values_total)
    if found.flags:
        heading(f"Flags ({len(found.flags)})")
    for flag in found.flags:
        _difference(
            found, flag.name, _flag(flag.first, flag.absence), _flag(flag.second, flag.absence), flag.code
        )
    _values(found, "Values that may differ", found.undecided, found.undecided_total)
    if found.not_compared:
        line()
        line(Styled(f"{count(found.not_compared, 'secret or unknown value')} could not be compared.", "dim"))
    sides = [side for value in (*found.values, *found.undecided) for side in (value.first, value.second)]
    if any(side and side.holes for side in sides):
        line(Styled(HOW_TO_FILL, "dim"))
    render_unseen(found.unseen)


def verdict(found: Differences) -> str:
    is_known = found.complete and not found.not_compared
    state = "differ" if _differ(found) else "are alike" if is_known else "have no known difference"
    return f"{found.first} and {found.second} {state}"


def _differ(found: Differences) -> bool:
    return any((found.services, found.dependencies, found.images, found.scaling, found.values, found.flags))


def only_in(environment: str, unknown_in: list[str]) -> str:
    return f"in {environment}; not seen in {listed(unknown_in)}" if unknown_in else f"only in {environment}"


def _values(found: Differences, title: str, values: list[ValueDifference], total: int) -> None:
    if values:
        heading(f"{title} ({total})")
    for value in values:
        first, second = (_value(side, value.absence) for side in (value.first, value.second))
        _difference(found, f"{value.service}  {value.name}", first, second, value.code)
    cut(len(values), total, indent=2)


def _topology(found: Differences) -> None:
    if found.services:
        heading(f"Services ({len(found.services)})")
        table(
            (
                (one.name, Styled(one.kind, "dim"), only_in(one.environment, one.unknown_in))
                for one in found.services
            ),
            indent=2,
        )
    if found.dependencies:
        heading(f"Dependencies ({len(found.dependencies)})")
        rows = [
            (
                f"{edge.source.name} -> {edge.target.name}",
                only_in(edge.source.environment, edge.unknown_in),
                edge.evidence[0].via,
                Styled(where(edge.evidence[0]), "dim"),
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
    rows += [[Styled("reaches", "dim"), one.name, where(one)] for one in code[:_MOST_CODE]]
    if rest := code[_MOST_CODE:]:
        rows.append(["", Styled(f"and {len(rest)} more in --json", "dim")])
    table(rows, indent=4)


def _value(value: Value | None, absence: str) -> list[Cell]:
    if value is None:
        return [Styled(f"({absence})", "yellow")]
    return [shortened(shown_value(value.value, value.secret, value.holes)), Styled(where(value), "dim")]


def _flag(state: FlagState | None, absence: str) -> list[Cell]:
    if state is None:
        return [Styled(f"({absence})", "yellow")]
    return [state.summary(), Styled(where(state), "dim")]
