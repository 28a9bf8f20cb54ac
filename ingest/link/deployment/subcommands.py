"""The lines of a program that belong to other subcommands than the one that a service runs."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ingest.link.deployment.code import Code
from ingest.link.deployment.model import Deployed
from ingest.link.deployment.names import relax
from ingest.link.deployment.products import library_of
from ingest.link.parsed_files import ParsedFiles

Spans = dict[str, tuple[range, ...]]  # Lines, by file.

_READS_ARGUMENTS = re.compile(
    r"\.command\b|\b(?:cobra|cli)\.Command\b|add_subparsers|\bSubcommand\b|\.subcommand\(|"
    r"\b(?:os\.Args|flag\.Arg|sys\.argv|process\.argv|ARGV|env::args)\b"
)
_JOB_LIBRARIES = "rq *-rq celery dramatiq huey arq django-q* taskiq procrastinate saq"
_NAME = r"""["'`]([\w:-]+)"""
_DECORATOR = re.compile(rf"\s*@(?:\w+\.)*command\b(?:\(\s*(?:name\s*=\s*)?{_NAME})?")  # click, Typer
_FUNCTION = re.compile(r"\s*(?:async )?def (\w+?)(?:_command|_cmd)?\(")
_FIELD = re.compile(rf"\s*(?:Use|Name):\s*{_NAME}")  # cobra, urfave/cli
_ACTION = re.compile(r"\s*(?:(?:Pre|Post)?RunE?|Action):")
_CHAINED = re.compile(rf"\s*\w*\.command\(\s*{_NAME}")  # Commander, yargs
_PARSER = re.compile(rf"\s*(?:(\w+) = )?\w+\.add_parser\(\s*{_NAME}")  # argparse
_DEFAULTS = re.compile(r"\s*(\w+)\.set_defaults\(")
_BRANCH = re.compile(
    rf"[\s}}]*(?:(?:case|when) {_NAME}|(?:else |el|els)?if\b[^=]*===? {_NAME}|"
    rf"(?:Some\()?(?:\w+::([A-Z]\w*)|\(?{_NAME})[^=]*=>)"
)


class _Command(NamedTuple):
    name: str
    lines: range
    family: object = None  # Branches exclude one another only within one statement. None for declarations.


class Subcommands:
    def __init__(self, code: Code) -> None:
        self._code = code
        self.others = cache(self._of_others)

    def _of_others(self, deployed: Deployed) -> Spans:
        """Empty unless its command names a subcommand that its code has."""
        tree = self._code.tree
        given = set() if _runs_jobs(deployed) else set(map(relax, deployed.arguments))
        sources = filter(self._code.is_source, deployed.files) if given else ()
        commands = [(file, command) for file in sources for command in _COMMANDS.of(tree, file, [])]
        chosen = [(file, command) for file, command in commands if relax(command.name) in given]
        families = {command.family for _, command in chosen}
        spans: Spans = {}
        for file, command in commands:
            kept = (other.lines for holder, other in chosen if holder == file)
            is_apart = not any(one.start in command.lines or command.lines.start in one for one in kept)
            if command.family in families and is_apart:
                spans[file] = (*spans.get(file, ()), command.lines)
        return spans


def _commands_in(file: str, text: str, problems: object) -> list[_Command]:
    if not _READS_ARGUMENTS.search(text):
        return []
    lines = ["", *text.expandtabs(4).split("\n")]
    return [*_declared(lines), *_branches(file, lines)]


_COMMANDS = ParsedFiles(_commands_in)


def management_command(deployed: Deployed) -> str:
    """The file of the project's own command that `manage.py` is told to run."""
    if not any(posixpath.basename(file) == "manage.py" for file in deployed.entries):
        return ""
    names = tuple(f"/management/commands/{word}.py" for word in deployed.arguments)
    files = [file for file in deployed.files if file.endswith(names)]
    # A start script may also migrate and load fixtures before it starts a server.
    is_alone = len(deployed.entries) == 1 and not {"runserver", "gunicorn", "celery"} & {*deployed.arguments}
    return files[0] if len(files) == 1 and is_alone and not _runs_jobs(deployed) else ""


def _runs_jobs(deployed: Deployed) -> bool:
    """Such a worker calls whatever function another program has put on its queue."""
    is_worker = any(re.search("work|celery|rq|job|task|queue|consum", word) for word in deployed.arguments)
    return is_worker and bool(library_of(deployed, _JOB_LIBRARIES))


def _declared(lines: list[str]) -> Iterator[_Command]:
    parsers: dict[str, str] = {}
    for number, line in enumerate(lines):
        if decorator := _DECORATOR.match(line):
            below = ((at, _FUNCTION.match(lines[at])) for at in range(number, len(lines)))
            if header := next(((at, function[1]) for at, function in below if function), None):
                yield _Command(decorator[1] or header[1], range(number, _statement(lines, header[0]).stop))
        elif field := _FIELD.match(line):
            for at in _siblings(lines, number):
                if _ACTION.match(lines[at]):
                    yield _Command(field[1], _statement(lines, at))
        elif chained := _CHAINED.match(line):
            yield _Command(chained[1], _statement(lines, number))
        elif (parser := _PARSER.match(line)) and parser[1]:
            parsers[parser[1]] = parser[2]
        elif parser:
            yield _Command(parser[2], _statement(lines, number))
        elif (defaults := _DEFAULTS.match(line)) and defaults[1] in parsers:
            yield _Command(parsers[defaults[1]], _statement(lines, number))


def _branches(file: str, lines: list[str]) -> Iterator[_Command]:
    for number, line in enumerate(lines):
        if (branch := _BRANCH.match(line)) and not re.search(r"""\|\|| or |["'] ?[,|] ?["']""", line):
            first = min(_siblings(lines, number))
            end = next(_not_deeper(lines, number), len(lines))
            yield _Command(next(filter(None, branch.groups())), range(number, end), (file, first))


def _statement(lines: list[str], start: int) -> range:
    """A line, with all that closes its brackets or is chained to it."""
    for at in _not_deeper(lines, start):
        goes_on = lines[at].lstrip().startswith((".", ")", "}", "]")) and not _CHAINED.match(lines[at])
        if not goes_on or _indent(lines[at]) < _indent(lines[start]):
            return range(start, at)
    return range(start, len(lines))


def _not_deeper(lines: list[str], start: int) -> Iterator[int]:
    depth = _indent(lines[start])
    return (at for at in range(start + 1, len(lines)) if lines[at].strip() and _indent(lines[at]) <= depth)


def _siblings(lines: list[str], number: int) -> Iterator[int]:
    """The lines of its block that are indented as it is."""
    depth = _indent(lines[number])
    for direction in (range(number, len(lines)), range(number - 1, 0, -1)):
        for at in (at for at in direction if lines[at].strip()):
            if _indent(lines[at]) < depth:
                break
            if _indent(lines[at]) == depth:
                yield at


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
