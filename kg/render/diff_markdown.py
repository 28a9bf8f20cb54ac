"""`kg diff` for a pull request: the verdict and the errors first, and the rest folded."""

from itertools import groupby

from kg.render.diff import by_cause, order_sentences, scope, subject, transition, verdict
from kg.render.markdown import code, fenced, folded, link, verbatim, words
from kg.render.plain import count, path_and_line
from kg.render.teams import render_teams_markdown
from kg.render.terminal import line
from kg.render.tests import file_of, in_folder
from kg.render.unseen import told
from query.diff.answer import Break, Change, Diff, User

# GitHub refuses a comment of over 65,536 characters.
_MOST_BREAKS = 20
_MOST_USERS = 5
_MOST_CHANGES = 60
_MOST_LISTED = 20


def render_markdown(diff: Diff) -> None:
    line(f"### {verdict(diff)}\n\n{words(subject(diff))}")
    errors, warnings = ([one for one in diff.breaks if one.level == level] for level in ("error", "warning"))
    _breaks(errors)
    if diff.order:
        line("\n**Order of deployment**\n")
        for sentence in list(order_sentences(diff.order))[:_MOST_LISTED]:
            line(f"- {words(sentence)}")
    if warnings and errors:
        with folded(count(len(warnings), "possible break")):
            _breaks(warnings)
    else:
        _breaks(warnings)
    render_teams_markdown(diff.teams[:_MOST_LISTED])
    _rest(len(diff.teams[_MOST_LISTED:]))
    room = _MOST_CHANGES
    for environment, group in groupby(diff.changes, lambda change: change.environment):
        changes = by_cause(group)
        with folded(f"{count(len(changes), 'change')} in {environment}"):
            line("\n| | Service | Name | Change | Reaches |\n|---|---|---|---|---|")
            for change in changes[:room]:
                line(_change_row(change))
            _rest(len(changes[room:]))
        room = max(room - len(changes), 0)
    if diff.tests:
        with folded(f"{count(len(diff.tests), 'test file')} to run"):
            commands = list(map(in_folder, diff.test_commands))
            is_short = commands and sum(map(len, commands)) < 5000
            fenced(
                commands if is_short else map(file_of, diff.tests[:_MOST_LISTED]),
                "sh" if is_short else "text",
            )
            _rest(0 if is_short else len(diff.tests[_MOST_LISTED:]))
    if diff.unseen:
        with folded(f"{count(len(diff.unseen), 'thing')} that kg could not read"):
            line()
            for item in diff.unseen[:_MOST_LISTED]:
                line(f"- {words(told(item))} {words(item.remedy)}")
            _rest(len(diff.unseen[_MOST_LISTED:]))


def _breaks(breaks: list[Break]) -> None:
    for one in breaks[:_MOST_BREAKS]:
        held = f" ({words(scope(one))})" if one.environments else ""
        line(f"\n**{one.level.capitalize()}:** {words(one.message)}{held}\n")
        for user in one.users[:_MOST_USERS]:
            doubt = " (possibly)" if user.level != one.level else ""
            line(f"- {_place(user)}{doubt} {verbatim(user.source or '')}".rstrip())
        _rest(one.users_total - len(one.users[:_MOST_USERS]))
    _rest(len(breaks[_MOST_BREAKS:]))


def _change_row(change: Change) -> str:
    reached = ", ".join(link(code(user.name), user.url) for user in change.code[:3]) + ", ..." * bool(
        change.code[3:]
    )
    name = link(code(change.name), change.url)
    cells = (change.kind, code(change.service or ""), name, code(transition(change)[:200]), reached)
    return f"| {' | '.join(cells)} |"


def _place(user: User) -> str:
    return link(code(path_and_line(user.repo, user.path, user.line)), user.url)


def _rest(number: int) -> None:
    if number:
        line(f"\nAnd {number:,} more.")
