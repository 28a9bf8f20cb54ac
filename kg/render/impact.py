"""The output of `kg impact`."""

from collections.abc import Iterator, Sequence

from kg.render.plain import count, listed, location, where
from kg.render.teams import render_teams
from kg.render.terminal import Cell, Styled, cut, heading, line, table
from kg.render.tests import doubt_mark, file_of, render_tests_to_run
from kg.render.unseen import caveat, render_unseen
from query.impact.answer import Affected, Impact

_MOST_FILES = 10
_MOST_UNRESOLVED = 5
_MOST_USES = 3  # Lines of one user.
_MOST_NEAREST = 5


def render_impact(found: Impact, paths: bool = False, is_listed: bool = False) -> None:
    """What lies beyond the direct users is summed up, unless it `is_listed` or its `paths` are."""
    line(Styled(title(found), "bold"))
    if found.users:
        heading(f"Direct users ({found.users_total:,})")
        table(user_rows(found, 0 if is_listed else _MOST_USES), indent=2)
        cut(len(found.users), found.users_total, indent=2)
    if found.affected and (paths or is_listed or not found.users):
        _affected(found, paths)
    elif found.further_total:
        heading(f"Further on ({found.further_total:,})")
        table(_further_rows(found), indent=2)
        line(Styled("  --limit 0 lists them.", "dim"))
    if found.services or found.entry_points:
        heading(_services_title(found))
        table(_service_rows(found), indent=2)
        cut(len(found.entry_points), found.entry_points_total, indent=2)
    render_teams(found.teams)
    if found.changed:
        render_tests_to_run(found, is_listed)
    if found.companions:
        heading("Usually change with these, and have not")
        rows = (
            (
                file_of(one),
                Styled(f"{one.share:.0%} of commits to {location(one.repo, one.changes_with)}", "dim"),
            )
            for one in found.companions[:_MOST_FILES]
        )
        table(rows, indent=2)
    render_unseen(found.unseen, notes_of(found), found.unseen_total)
    calls = found.unresolved[:_MOST_UNRESOLVED]
    table(((f"{call.called}()", where(call), Styled(call.reason, "dim")) for call in calls), indent=4)


def user_rows(found: Impact, most: int = _MOST_USES) -> Iterator[list[Cell]]:
    """One for each line that has a use."""
    changed = {item.name for item in found.changed}
    for user in found.users:
        through = "" if user.used in changed else f"through {user.used}"
        marks = [doubt_mark(user.confidence), Styled(through, "dim")]
        if not user.uses:
            yield [where(user), user.name, *marks]
        shown = user.uses[: most or None]
        for use in shown:
            name = "" if user.kind == "file" else user.name
            yield [location(user.repo, user.path, use.line), name, *marks, Styled(use.source or "", "cyan")]
        if rest := [str(use.line) for use in user.uses[len(shown) :]]:
            yield ["", Styled(f"and at {'lines' if rest[1:] else 'line'} {listed(rest)}", "dim")]


def _affected(found: Impact, paths: bool) -> None:
    heading(f"Affected ({found.total:,})")
    for item in found.affected if paths else ():
        table([_row(item)], indent=2)
        line(Styled("     " + " <- ".join(link.name for link in reversed(item.chain)), "dim"))
    table(() if paths else map(_row, found.affected), indent=2)
    cut(len(found.affected), found.total, indent=2)


def _further_rows(found: Impact) -> Iterator[list[Cell]]:
    """The nearest by name, then where the code is that no service runs."""
    users = {user.id for user in found.users}
    nearest = list(dict.fromkeys(item.name for item in found.affected if item.id not in users))
    if nearest and found.users_total == len(found.users):
        yield ["Nearest", ", ".join(nearest[:_MOST_NEAREST])]
    places = [f"{location(held.repo, held.folder)} ({held.affected:,})" for held in found.folders]
    if places:
        yield ["In", listed(places)]


def _services_title(found: Impact) -> str:
    totals = {"services": len(found.services), "entry points": found.entry_points_total}
    return " and ".join(f"{name} ({total:,})" for name, total in totals.items() if total).capitalize()


def _service_rows(found: Impact) -> Iterator[Sequence[Cell]]:
    """Each entry point is under the first service that has it, and those of none come first."""
    entries = {item.id: item for item in found.entry_points}
    served = {id for service in found.services for id in service.entry_points}
    yield from ([item.name, where(item)] for item in found.entry_points if item.id not in served)
    for service in found.services:
        share = f"{service.affected:,} affected" if service.affected else ""
        yield [
            Styled(service.name, "bold"),
            Styled(listed(service.environments), "dim"),
            Styled(share, "dim"),
        ]
        own = [entries.pop(id) for id in service.entry_points if id in entries]
        yield from ([f"  {item.name}", where(item)] for item in own)


def title(found: Impact) -> str:
    if not found.changed:
        if found.complete:
            return "Nothing that is in the graph has changed."
        return "kg cannot tell what these edits reach."
    names = list(dict.fromkeys(item.name for item in found.changed))
    subject = f"A change to {', '.join(names[:3])}{' and more' * (len(names) > 3)}"
    reach = f"reaches {count(found.total, 'thing')}"
    if found.users_total:
        further = f", and reaches {found.further_total:,} more" if found.further_total else ""
        reach = f"has {count(found.users_total, 'direct user')}{further}"
    if found.complete:
        return f"{subject} {reach}"
    if not (found.total or found.users_total):
        return f"{subject} reaches nothing that kg can follow, and may reach more"
    return f"{subject} {reach}, as a lower bound"


def _row(item: Affected) -> list[Cell]:
    kind = item.kind if item.role in (None, "production") else f"{item.kind}, {item.role}"
    hub = f"hub: {item.hub} depend on it" if item.hub else ""
    return [
        Styled(str(item.depth), "dim"),
        item.name,
        Styled(kind, "dim"),
        where(item),
        doubt_mark(item.confidence),
        hub,
    ]


def notes_of(found: Impact) -> list[str]:
    calls = f"{count(found.unresolved_total, 'unresolved use')} of the same names could hide more."
    unlikely = (
        f"{len(found.unlikely_tests):,} more test files seem to call other symbols of the same names, "
        "and are left out. They are under `unlikely_tests` in --json."
    )
    return [*found.notes, *[unlikely] * bool(found.unlikely_tests), *[calls] * bool(found.unresolved_total)]


def doubts(found: Impact) -> list[str]:
    """Why it is a lower bound, for the forms that have no room for a list."""
    return list(filter(None, (caveat(found.unseen, found.unseen_total), *notes_of(found))))
