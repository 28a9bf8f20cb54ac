"""The output of `kg explain`."""

from collections.abc import Sequence

from kg.render.deps import shortened
from kg.render.flags import render_flag
from kg.render.plain import count, listed, where
from kg.render.teams import render_teams
from kg.render.terminal import Cell, Styled, cut, heading, line, table
from kg.render.unseen import render_unseen
from query.explain.report import Explanation, Place
from query.explain.since.answer import Since, Suspect
from query.values import HOW_TO_FILL

_MOST_COMMITS = 3


def render_explanation(found: Explanation) -> None:
    environment = f", in {found.environment}" if found.environment else ""
    line(Styled(f"Read as a {found.read_as}{environment}", "bold"))
    _section("Where", [_place(place) for place in found.places])
    if found.environment:
        line("  Runs in ", listed(found.services) or f"no service of {found.environment} that kg knows", ".")
    if found.since:
        render_changes(found.since)
    if found.ways_in:
        heading("How requests get there")
    for way in found.ways_in:
        line("  ", " -> ".join(f"{place.name} [{place.note}]" if place.note else place.name for place in way))
    _section("What it calls", [_place(place) for place in found.calls])
    cut(len(found.calls), found.calls_total, indent=2)
    if found.flags:
        heading("Flags on the way")
    for flag in found.flags:
        render_flag(flag, indent=2)
    given: dict[tuple[str, str], list[str]] = {}
    for s in found.settings:
        given.setdefault((shortened(f"{s.name}={s.value}", 60), where(s)), []).append(s.service or "")
    _section(
        "Settings", [[text, place, Styled(listed(names), "dim")] for (text, place), names in given.items()]
    )
    if any(setting.holes for setting in found.settings):
        line(Styled(f"  {HOW_TO_FILL}", "dim"))
    _section(
        "Stores, queues and APIs",
        [[use.name, Styled(use.kind, "dim"), use.how, where(use)] for use in found.touches],
    )
    _section("Who suffers upstream", [[", ".join(found.dependents)]] * bool(found.dependents))
    others: dict[tuple[str, str, str], list[str]] = {}
    for one in found.differences:
        others.setdefault((one.name, one.here, one.there), []).append(one.environment)
    _section(
        "Different elsewhere",
        [
            [name, f"{shortened(there)} in {listed(list(dict.fromkeys(names)))}"]
            for (name, _, there), names in others.items()
        ],
    )
    _section("Observed", [[text] for text in found.observed])
    if found.commits or found.shallow_repos:
        heading("Recent commits to these files")
    table(([Styled(c.commit, "dim"), c.date, shortened(c.subject)] for c in found.commits), indent=2)
    for repo in found.shallow_repos:
        line(f"  {repo} is a shallow clone, so commits may be missing. `git fetch --unshallow` gets them.")
    render_teams(found.teams)
    render_unseen(found.unseen)


def render_changes(since: Since) -> None:
    heading(f"Changed since {since.written}" + ", the nearest first" * (since.total > 1))
    bases = (f"{base.repo} from {base.commit[:8]} of {base.date}" for base in since.compared)
    line(Styled(f"  {count(since.files, 'file')} changed: {'; '.join(bases)}.", "dim"))
    for number, suspect in enumerate(since.changes, 1):
        _suspect(number, suspect)
    cut(len(since.changes), since.total, indent=2)
    if since.files and not since.total:
        line("  kg found no change that reaches this code.")
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in sorted(since.unrelated.items()))
    unlisted = [
        f"{count(sum(since.unrelated.values()), 'change')} with no known way to it ({kinds})" * bool(kinds),
        f"{since.other_environments:,} in other environments" * bool(since.other_environments),
    ]
    if any(unlisted):
        line(Styled(f"  Not listed: {', and '.join(filter(None, unlisted))}.", "dim"))


def _suspect(number: int, suspect: Suspect) -> None:
    name = "" if suspect.name in (suspect.kind, *suspect.services, suspect.path) else suspect.name
    title = " of ".join(filter(None, (name, listed(suspect.services))))
    how = "" if suspect.change == "changed" else f" {suspect.change}"
    doubt = "" if suspect.is_sure else "  possibly"
    subject = Styled(title and f"{title}  ", "bold"), where(suspect), Styled(doubt, "yellow")
    line(f"  {number}. {suspect.kind}{how}  ", *subject)
    rows: list[Cell] = []
    if suspect.kind in ("code", "file"):
        sides = ("-", suspect.before, "red"), ("+", suspect.after, "green")
        rows += (Styled(f"{sign} {text}", colour) for sign, text, colour in sides if text)
        if max(suspect.lines_added, suspect.lines_removed) > 1:
            rows.append(Styled(f"Lines in all: +{suspect.lines_added:,} -{suspect.lines_removed:,}", "dim"))
    else:
        rows.append(" -> ".join(shortened(side or "none", 300) for side in (suspect.before, suspect.after)))
    rows.append(suspect.reason)
    commits = [f"{one.commit} {one.date} {one.author}: {shortened(one.subject)}" for one in suspect.commits]
    if rest := commits[_MOST_COMMITS:]:
        commits[_MOST_COMMITS:] = [f"and {count(len(rest), 'earlier commit')}"]
    commits = ["Not committed yet."] * suspect.uncommitted + commits
    rows += (Styled(text, "dim") for text in commits or ["kg cannot tell which commit did it."])
    table(([row] for row in rows), indent=len(f"  {number}. "))


def _section(title: str, rows: Sequence[Sequence[Cell]]) -> None:
    if rows:
        heading(title)
        table(rows, indent=2)


def _place(place: Place) -> list[Cell]:
    return [place.name, where(place), Styled(place.note, "yellow")]
