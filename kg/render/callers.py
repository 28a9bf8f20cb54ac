"""The lines that use something, under the names of their files. Agents pay for each character."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from graph_model.code import FIELD_KINDS
from kg.render.plain import count, location, where
from kg.render.terminal import Styled, cut, heading, line
from kg.render.unseen import render_unseen
from query.names import Found
from query.neighbours import Neighbour, PossibleCaller

if TYPE_CHECKING:
    from query.callers import Callers


class _Line(NamedTuple):
    repo: str | None
    path: str | None
    number: int | None
    user: str
    source: str | None
    remark: str


def render_callers(answer: "Callers") -> None:
    for number, called in enumerate(answer.called):
        if number:
            line()
        node, users = (
            called.node,
            count(called.total, "user") if called.total else "no user that kg can follow",
        )
        line(
            Styled(node.qualified_name or node.name, "bold"),
            f" ({where(node)})" * bool(node.path),
            f" has {users}",
        )
        render_users(called.callers, ("through",))
        cut(len({caller.node.id for caller in called.callers}), called.total)
    render_possible_callers(answer.called[0].node, answer.possible_callers, answer.possible_callers_total)
    render_unseen(answer.unseen, total=answer.unseen_total)


def render_users(users: Sequence[Neighbour], told: Sequence[str], indent: int = 0) -> None:
    """`told` are the properties of an edge to print."""
    _by_file((row for user in users for row in _lines_of(user, told)), indent)


def render_possible_callers(node: Found, calls: Sequence[PossibleCaller], total: int) -> None:
    if calls:
        uses, users = ("uses", "users") if node.kind in FIELD_KINDS else ("calls", "callers")
        heading(f"Unresolved {uses} of this name, which may be further {users} ({total:,})")
    _by_file((_Line(call.repo, call.path, call.line, call.name, call.source, "") for call in calls), 2)
    cut(len(calls), total, indent=2)


def _lines_of(user: Neighbour, told: Sequence[str]) -> Iterator[_Line]:
    values = ((name, user.properties[name]) for name in told if name in user.properties)
    remarks = [
        *[user.confidence or ""] * (user.confidence != "exact"),
        *(
            f"{name} {', '.join(map(str, value)) if isinstance(value, list) else value}"
            for name, value in values
        ),
    ]
    node, remark = user.node, "; ".join(filter(None, remarks))
    # The name of a test is long and says little, and that of a file or a template is in the heading.
    name = "" if node.role == "test" or f"/{node.path}".endswith(f"/{node.name}") else node.name
    if not user.uses:
        yield _Line(user.repo, user.path, None, name, None, remark)
    for use in user.uses:
        yield _Line(user.repo, user.path, use.line, name, use.source, remark)


def _by_file(lines: Iterable[_Line], indent: int) -> None:
    files: dict[str, dict[int, _Line]] = {}
    for row in lines:
        files.setdefault(location(row.repo, row.path), {}).setdefault(row.number or 0, row)
    for file, rows in files.items():
        remarks = {row.remark for row in rows.values()}
        shared = remarks.pop() if len(remarks) == 1 else ""
        line(" " * indent, Styled(file, "cyan"), _remark(shared))
        last_user = ""
        for _, row in sorted(rows.items()):
            # In a published repository, a place is a link and stays whole.
            number = location(row.repo, row.path, row.number).removeprefix(file).removeprefix(":")
            user = Styled(f" in {row.user}" if row.user and row.user != last_user else "", "dim")
            source = f": {row.source}" if row.source else ""
            line(" " * (indent + 1), number, user, _remark("" if shared else row.remark), source)
            last_user = row.user


def _remark(text: str) -> Styled:
    return Styled(text and f" [{text}]", "yellow")
