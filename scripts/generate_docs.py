"""Writes the parts of the manual that come from the code. A test fails while any of them is stale."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from graph_model.schema.manual import manual
from ingest.languages import languages
from kg.commands import cli
from tests.languages.conformance import CAPABILITIES, cases

DOCS = Path(__file__).parent.parent / "docs"

_NOTICE = "<!-- Written by scripts/generate_docs.py. -->"
_END = "<!-- End of what is generated. -->"
_HELP_WIDTH = 100
_INTRODUCTION = """# Commands

This is the help of each command. [The terminal](terminal.md) covers what they share: names, JSON, exit codes,
colour and completion.
"""


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    prose = (DOCS / "languages.md").read_text(encoding="utf-8")
    before, after = re.split(f"{re.escape(_NOTICE)}.*{re.escape(_END)}", prose, flags=re.DOTALL)
    return {
        DOCS / "commands.md": f"{_NOTICE}\n\n{_commands()}",
        DOCS / "schema.md": f"{_NOTICE}\n\n{manual()}",
        DOCS / "languages.md": f"{before}{_NOTICE}\n\n{_support()}\n\n{_END}{after}",
    }


def _commands() -> str:
    top = click.Context(cli, info_name="kg", terminal_width=_HELP_WIDTH, **cli.context_settings)
    sections = (f"## {one.command_path}\n\n```text\n{one.get_help()}\n```\n" for one in _contexts(top))
    return "\n".join([_INTRODUCTION, *sections])


def _contexts(context: click.Context) -> Iterator[click.Context]:
    yield context
    group = context.command
    if isinstance(group, click.Group):
        for name in group.list_commands(context):
            yield from _contexts(click.Context(group.get_command(context, name), context, name))


def _support() -> str:
    shown = {(case.language, case.capability) for case in cases() if not case.absent_because}
    rows = [["Language", "Files", *CAPABILITIES.values()], ["---"] * (len(CAPABILITIES) + 2)]
    for language in sorted(
        filter(lambda one: one.grammars, languages().values()), key=lambda one: (one.is_auxiliary, one.title)
    ):
        marks = ("✓" if (language.name, capability) in shown else "" for capability in CAPABILITIES)
        rows.append([language.title, " ".join(f"`{ending}`" for ending in language.grammars), *marks])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
