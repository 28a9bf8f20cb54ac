"""The tests to run, as `kg impact` and `kg diff` print them."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from graph_model.whereabouts import NOWHERE
from kg.render.plain import listed, location
from kg.render.terminal import Styled, heading, line, table, warn
from query.impact.answer import Companion, Test, TestCommand
from query.shell import quoted

_MOST_FILES = 10
_LONGEST_COMMANDS = 600


class Tested(Protocol):
    tests: list[Test]
    test_commands: list[TestCommand]


def render_tests_to_run(found: Tested, is_listed: bool = False) -> None:
    heading(f"Test files to run ({len(found.tests):,})")
    shown = found.tests[: None if is_listed else _MOST_FILES]
    table(((file_of(test), doubt_mark(test.confidence)) for test in shown), indent=2)
    if rest := found.tests[len(shown) :]:
        doubts = Counter(test.confidence for test in rest)
        kinds = ", ".join(f"{total:,} {confidence}" for confidence, total in doubts.items())
        line(Styled(f"  {len(rest):,} more ({kinds}); --format tests lists them all.", "dim"))
    lines = list(map(in_folder, found.test_commands))
    if sum(map(len, lines)) > _LONGEST_COMMANDS and not is_listed:
        line(Styled("  --format commands gives the commands that run them.", "dim"))
    else:
        for command in lines:
            line(Styled("  $ ", "dim"), command)
    if not found.tests:
        line("  No test that kg can see reaches this.")


def in_folder(command: TestCommand, folder: str | None = None) -> str:
    """By default from its root, or from the folder that holds the roots."""
    folder = folder or location(command.repo, command.folder)
    if folder == ".":
        return command.command
    # Or `cd` would look in CDPATH, or take it for an option.
    return f"(cd {quoted(folder if folder.startswith(('/', '../')) else f'./{folder}')} && {command.command})"


def file_of(file: Test | Companion) -> str:
    return location(file.repo, file.path)


def render_tests(found: Tested, roots: Mapping[str, Path]) -> None:
    """By their paths from the current folder. Those of a repository that is not checked out cannot be run."""
    for test in found.tests:
        if (root := roots[test.repo or ""]).parent != NOWHERE:
            line(os.path.relpath(root / test.path))


def render_commands(found: Tested, roots: Mapping[str, Path]) -> None:
    """Each on a line, to run from the current folder."""
    for command in found.test_commands:
        if (root := roots[command.repo]).parent != NOWHERE:
            line(in_folder(command, os.path.relpath(root / command.folder)))
    if unrun := [file_of(test) for test in found.tests if not test.runner]:
        warn(f"kg cannot tell what runs {listed(unrun)}.")


def doubt_mark(confidence: str) -> Styled:
    return Styled("" if confidence == "exact" else confidence, "yellow")
