"""The output of `kg overview`, for a terminal and as Markdown."""

from collections.abc import Sequence

from kg.render.markdown import code, words
from kg.render.overview_screen import Screen
from kg.render.plain import where
from kg.render.terminal import Styled, heading, line, table
from kg.render.unseen import told
from query.overview.answer import Overview
from query.unseen import UnseenItem

_MOST_UNSEEN = 3


def render_overview(overview: Overview, limit: int) -> None:
    screen = Screen(overview, limit)
    line(Styled(screen.title(), "bold"), "  ", screen.size())
    if overview.about:
        line(f'"{overview.about.text}"  ', Styled(where(overview.about), "dim"))
    for block in screen.blocks():
        heading(block.title)
        table(block.rows, _used_headers(block.headers, block.rows), indent=2)
        if block.rest:
            line(Styled(f"  {block.rest}", "dim"))
    if overview.unseen:
        heading(_unseen_title(overview))
    for item in _causes(overview.unseen, limit):
        line(f"  {told(item)}")
    line()
    line(Styled("`kg overview PATH` or `kg overview SERVICE` looks closer, and --limit 0 shows all.", "dim"))


def render_overview_markdown(overview: Overview, limit: int) -> None:
    screen = Screen(overview, limit)
    line(f"## {code(screen.title())}\n")
    if overview.about:
        line(f"> {words(overview.about.text)} ({code(where(overview.about))})\n")
    line(words(screen.size()))
    for block in screen.blocks():
        line(f"\n### {words(block.title)}\n")
        if block.headers:
            line(f"| {' | '.join(map(str.capitalize, block.headers))} |\n{'|---' * len(block.headers)}|")
        for row in block.rows:
            line(f"| {' | '.join(map(code, row))} |" if block.headers else f"- **{row[0]}:** {code(row[1])}")
        if block.rest:
            line(f"\n{code(block.rest)}")
    if overview.unseen:
        line(f"\n### {_unseen_title(overview)}\n")
    for item in _causes(overview.unseen, limit):
        line(f"- {words(told(item))}")


def _used_headers(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    return [header if any(row[column] for row in rows) else "" for column, header in enumerate(headers)]


def _unseen_title(overview: Overview) -> str:
    return f"What kg could not read ({len(overview.unseen):,})"


def _causes(unseen: Sequence[UnseenItem], limit: int) -> Sequence[UnseenItem]:
    """The first of each sort, since one cause often has many records."""
    if not limit or len(unseen) <= _MOST_UNSEEN:
        return unseen
    sorts: dict[tuple[str, str], UnseenItem] = {}
    for item in unseen:
        sorts.setdefault((item.kind, item.remedy), item)
    return list(sorts.values())[:_MOST_UNSEEN]
