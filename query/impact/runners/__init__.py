"""From the test files that a change reaches to commands that their runners take as they are."""

import posixpath
import re
from collections.abc import Callable, Iterable

from graph_model.place import split_key
from query.impact.answer import TestCommand
from query.impact.runners import dotnet, elixir, go, javascript, jvm, php, python, ruby, rust
from query.impact.runners.common import UNKNOWN_RUNNER, Files, Selection, TestFile
from query.shell import command_line

_BY_EXTENSION: dict[str, Callable[[TestFile, Files], Selection | None]] = {
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), javascript.select),
    **dict.fromkeys((".java", ".kt"), jvm.select),
    **dict.fromkeys((".ex", ".exs"), elixir.select),
    ".py": python.select,
    ".go": go.select,
    ".rb": ruby.select,
    ".cs": dotnet.select,
    ".rs": rust.select,
    ".php": php.select,
}
_NAMED_AS_TEST = re.compile(r"(^|/)tests?[_.][^/]*$|[._-](unit)?(test|spec)s?\.\w+$|Tests?\.\w+$")


def select(test: TestFile, files: Files) -> Selection | None:
    """None for a file that no runner would collect: a helper, a fixture or a load script."""
    if own_select := _BY_EXTENSION.get(posixpath.splitext(test.file)[1].lower()):
        return own_select(test, files)
    return UNKNOWN_RUNNER if test.has_cases or _NAMED_AS_TEST.search(test.file) else None


def commands(selections: Iterable[Selection]) -> list[TestCommand]:
    """In the order of their first selections."""
    groups: dict[Selection, list[Selection]] = {}
    for selection in selections:
        if selection.runner:
            groups.setdefault(selection._replace(selectors=()), []).append(selection)
    return [_command(shared, members) for shared, members in groups.items()]


def _command(shared: Selection, members: list[Selection]) -> TestCommand:
    selectors = list(dict.fromkeys(selector for member in members for selector in member.selectors))
    arguments = [*shared.command, *shared.arguments(selectors)]
    repo, folder = split_key(shared.folder)
    return TestCommand(shared.runner, repo, folder or ".", arguments, command_line(arguments), len(members))
