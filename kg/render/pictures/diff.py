"""The page of `kg diff`: each break and each change of a deployment, with the code that it reaches."""

from kg.render.diff import order_sentences, scope, subject, transition, verdict
from kg.render.pictures.impact import ALL, code_folds
from kg.render.pictures.model import Arrow, Legend, Mark, Node, Page, Row, Section, View, Words
from kg.render.pictures.sections import (
    caveats,
    counted,
    folded,
    left_out,
    teams_section,
    tests_sections,
    unseen_section,
)
from kg.render.plain import listed, location, where
from query.diff.answer import Break, Change, Diff, User
from query.environments import rank

_WORDS = Words("Affected by", "Affects")
_LEGEND = Legend("is affected by", "possibly", "changes in a deployment")


def diff_page(diff: Diff) -> Page:
    environments = {change.environment for change in diff.changes}
    environments |= {name for fault in diff.breaks for name in fault.environments}
    names = [ALL, *sorted(environments, key=rank)] if environments else [""]
    return Page(verdict(diff), [_view(name, diff) for name in names], _WORDS, _LEGEND, leads_to_change=True)


def _view(name: str, diff: Diff) -> View:
    breaks = {
        f"break:{number}": fault
        for number, fault in enumerate(diff.breaks, 1)
        if name == ALL or name in (fault.environments or [name])
    }
    changes: dict[str, list[Change]] = {}
    for change in diff.changes:
        if name in (ALL, change.environment):
            changes.setdefault(f"{change.kind}:{change.service or ''}:{change.name}", []).append(change)
    drawing = _Drawing()
    for id, fault in breaks.items():
        drawing.add_break(id, fault)
    for id, alike in changes.items():
        drawing.add_changes(id, alike)
    drawing.add_services(diff.services)
    files = [Row(location(file.repo, file.path), (file.change,)) for file in diff.files]
    sections = [
        counted("Breaks", [Row(one.message, places=(_level(one),), node=id) for id, one in breaks.items()]),
        Section("Order of deployment", [Row(sentence) for sentence in order_sentences(diff.order)]),
        counted("Changes", [_change_row(id, alike) for id, alike in changes.items()]),
        teams_section(diff.teams),
        *tests_sections(diff),
        folded(counted("Files", files)),
        unseen_section(diff.unseen),
    ]
    doubts = caveats(diff.unseen) + left_out(sum(diff.counts.values()) - len(diff.breaks), "break")
    doubts += left_out(sum(fault.users_total - len(fault.users) for fault in breaks.values()), "line")
    return View(
        name, [*drawing.nodes.values()], [*drawing.arrows.values()], [subject(diff)], doubts, sections
    )


class _Drawing:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.arrows: dict[tuple[str, str], Arrow] = {}

    def add_break(self, id: str, fault: Break) -> None:
        about = Section("What breaks", [Row(fault.message, places=(_level(fault),))])
        about.rows += [Row("Teams to tell", (", ".join(fault.teams),))] * bool(fault.teams)
        self.nodes[id] = Node(
            id, fault.name, fault.kind, f"{fault.kind} {fault.change}", fault.level,
            folds=[f"Breaks: {fault.kind}"], sections=[about],
        )  # fmt: skip
        for user in fault.users:
            self._add_use(user, id, user.level)

    def add_changes(self, id: str, alike: list[Change]) -> None:
        first = alike[0]
        rows = [Row(one.environment, (transition(one),), (where(one),), url=one.url) for one in alike]
        self.nodes[id] = Node(
            id, first.name, first.kind, listed(list(dict.fromkeys(one.change for one in alike))), "changed",
            home=first.service or "", folds=[f"Changes: {first.kind}"], sections=[Section("Change", rows)],
        )  # fmt: skip
        for user in (user for change in alike for user in change.code):
            self._add_use(user, id, None)

    def add_services(self, reached: list[str]) -> None:
        """Those that have nothing else in the drawing."""
        homes = {name for node in self.nodes.values() for name in node.home.split(", ")}
        for name in (name for name in reached if name not in homes):
            id = f"service:{name}"
            self.nodes[id] = Node(id, name, "service", "is reached", folds=["Other services reached"])

    def _add_use(self, user: User, target: str, level: Mark | None) -> None:
        home, folds = listed(sorted(user.services)), code_folds(user.repo, user.path)
        kind = "file" if user.id.startswith("file:") else "code"
        self.nodes.setdefault(user.id, Node(user.id, user.name, kind, home=home, folds=folds))
        arrow = self.arrows.setdefault((user.id, target), Arrow(user.id, target, mark=level))
        if level == "error":
            arrow.mark = level
        arrow.dashed = arrow.mark == "warning"
        arrow.remark = "possibly" * arrow.dashed
        row = Row(user.name, (user.source or "",), (where(user),), url=user.url)
        arrow.rows += [row] * (row not in arrow.rows)


def _level(fault: Break) -> str:
    return f"{fault.level} {scope(fault)}".rstrip()


def _change_row(id: str, alike: list[Change]) -> Row:
    label = " ".join(dict.fromkeys(filter(None, (alike[0].service, alike[0].name))))
    return Row(label, places=tuple(f"{one.environment}: {transition(one)}" for one in alike), node=id)
