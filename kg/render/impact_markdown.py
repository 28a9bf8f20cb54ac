"""`kg impact` for a pull request."""

from kg.render.impact import notes_of, user_rows
from kg.render.markdown import code, fenced, folded
from kg.render.plain import where
from kg.render.teams import render_teams_markdown
from kg.render.terminal import captured, line, table
from kg.render.tests import file_of, in_folder
from kg.render.unseen import caveat
from query.impact.answer import Impact

_MOST_NAMES = 30


def render_markdown(found: Impact) -> None:
    names = dict.fromkeys(item.name for item in found.changed)
    line(f"### Impact of {', '.join(map(code, names)) or 'no change that is in the graph'}")
    if found.users:
        line(f"\n**Direct users ({found.users_total:,})**")
        with captured() as rows:
            table(user_rows(found))
        fenced(rows)
    if found.users_total > len(found.users):
        line(f"\nAnd {found.users_total - len(found.users):,} more.")
    entries = {item.id: item.name for item in found.entry_points}
    if found.services:
        line("\n| Service | Environments | Code affected | Entry points |\n|---|---|---|---|")
    for service in found.services:
        served = _some([entries[id] for id in service.entry_points], service.entry_points_total)
        line(f"| {code(service.name)} | {_some(service.environments)} | {service.affected:,} | {served} |")
    render_teams_markdown(found.teams)
    in_services = {id for service in found.services for id in service.entry_points}
    lists = {
        "Entry points": [name for id, name in entries.items() if id not in in_services],
        "Test files to run": list(map(file_of, found.tests)),
        "Usually change with these, and have not": list(map(file_of, found.companions)),
        "Possible uses, in code that kg does not follow": [where(use) for use in found.unseen if use.names],
    }
    for title, items in lists.items():
        if items:
            line(f"\n**{title}:** {_some(items)}")
    if found.test_commands:
        with folded("Commands that run the tests"):
            fenced(map(in_folder, found.test_commands), "sh")
    if found.affected:
        with folded(f"All that is affected ({found.total:,})"):
            line("\n| Depth | Affected | Where | Confidence |\n|---|---|---|---|")
            for item in found.affected:
                line(f"| {item.depth} | {code(item.name)} | {code(where(item))} | {item.confidence} |")
            if found.total > len(found.affected):
                line(f"\nAnd {found.total - len(found.affected):,} more.")
    if not found.complete:
        line("\n**This is a lower bound.**")
    # They quote paths and names, which must not become markup.
    for sentence in filter(
        None, (caveat([item for item in found.unseen if not item.names]), *notes_of(found))
    ):
        line(f"- {code(sentence.replace('`', ''))}")


def _some(names: list[str], total: int = 0) -> str:
    shown = names[:_MOST_NAMES]
    rest = max(total, len(names)) - len(shown)
    more = f"{' and ' * bool(shown)}{rest:,}{' more' * bool(shown)}" if rest else ""
    return ", ".join(map(code, shown)) + more
