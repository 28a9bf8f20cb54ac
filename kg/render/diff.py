"""The output of `kg diff`."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec

from kg.render.plain import count, listed, where
from kg.render.teams import render_teams
from kg.render.terminal import Cell, Styled, heading, line, table
from kg.render.tests import render_tests_to_run
from kg.render.unseen import render_unseen
from query.diff.answer import Break, Change, Diff, Order, User

_COLOURS = {"error": "red", "warning": "yellow"}
_MOST_USERS = 10
_MOST_CHANGES = 40  # In one environment.


def render_diff(diff: Diff) -> None:
    line(Styled(verdict(diff), "bold"))
    line(Styled(subject(diff), "dim"))
    for one in diff.breaks:
        line()
        line(
            Styled(one.level, _COLOURS[one.level]),
            f": {one.message}",
            Styled(f"  {scope(one)}".rstrip(), "dim"),
        )
        table((_user_row(one, user) for user in one.users[:_MOST_USERS]), indent=2)
        _rest(one.users_total - len(one.users[:_MOST_USERS]))
    if diff.order:
        heading("Order of deployment")
        for sentence in order_sentences(diff.order):
            line(f"  {sentence}")
    for environment, group in groupby(diff.changes, lambda change: change.environment):
        changes = by_cause(group)
        heading(f"Changes in {environment} ({len(changes):,})")
        table((row for change in changes[:_MOST_CHANGES] for row in _change_rows(change)), indent=2)
        _rest(len(changes[_MOST_CHANGES:]))
    if diff.services:
        heading(f"Services reached ({len(diff.services):,})")
        line(f"  {listed(diff.services)}")
    render_teams(diff.teams)
    if diff.files:
        render_tests_to_run(diff)
    render_unseen(diff.unseen)


def verdict(diff: Diff) -> str:
    errors, warnings = diff.counts["error"], diff.counts["warning"]
    if errors:
        return f"This change breaks {count(errors, 'thing')}" + (
            f", and may break {warnings:,} more." if warnings else "."
        )
    if warnings:
        return f"This change may break {count(warnings, 'thing')}."
    if not diff.complete:
        return "No break was found in what kg could read."
    return "No break was found." if diff.files else "Nothing has changed."


def subject(diff: Diff) -> str:
    spans = (
        f"{one.repo} from {one.base[:8]} to {one.head[:8] if one.head else 'the working tree'}"
        for one in diff.compared
    )
    return f"{count(len(diff.files), 'file')} changed: {'; '.join(spans)}."


def order_sentences(orders: list[Order]) -> Iterator[str]:
    reasons: dict[tuple[str, str, bool], list[str]] = {}
    for order in orders:
        first, then = sorted((order.first, order.then)) if order.is_circular else (order.first, order.then)
        reasons.setdefault((first, then, order.is_circular), []).append(order.reason)
    for (first, then, is_circular), why in reasons.items():
        if is_circular:
            advice = "Keep the old form until both are deployed."
            yield f"Neither order of {first} and {then} is safe: {listed(why)}. {advice}"
        else:
            yield f"Deploy {first} before {then}: {listed(why)}."


def scope(one: Break) -> str:
    services = f" for {listed(one.services)}" if one.services else ""
    return f"in {listed(one.environments)}{services}" if one.environments else ""


def by_cause(changes: Iterable[Change]) -> list[Change]:
    """One line that changes several services alike is one change, which names them all."""
    groups: dict[object, list[Change]] = {}
    for change in changes:
        groups.setdefault((change.kind, change.name, transition(change), where(change)), []).append(change)
    return [
        msgspec.structs.replace(
            group[0],
            service=listed([change.service for change in group if change.service]),
            code=list({user.id: user for change in group for user in change.code}.values()),
        )
        for group in groups.values()
    ]


def transition(change: Change) -> str:
    if change.change == "changed":
        return f"{change.before} -> {change.after}"
    detail = change.after or change.before
    return f"{change.change}: {detail}" if detail else change.change


def _user_row(one: Break, user: User) -> list[Cell]:
    doubt = "possibly" if user.level != one.level else ""
    name = "" if user.name == user.path else user.name
    return [where(user), name, Styled(user.source or "", "cyan"), Styled(doubt, "yellow")]


def _change_rows(change: Change) -> Iterator[list[Cell]]:
    name = "" if change.name in (change.service, change.kind) else change.name
    yield [Styled(change.kind, "dim"), change.service, name, transition(change), Styled(where(change), "dim")]
    if change.code:
        yield [
            "",
            "",
            "",
            "",
            Styled(f"reaches {listed([user.name for user in change.code])}", "dim"),
        ]


def _rest(number: int) -> None:
    if number:
        line(Styled(f"  {number:,} more, which --json lists.", "dim"))
