"""Env files, in the dialect of the program that reads them."""

import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from dotenv.parser import parse_stream

from graph_model.place import Place, Problem
from graph_model.tree import Tree

_EXAMPLE_WORDS = {"example", "examples", "sample", "template", "tpl", "tmpl", "dist", "schema"}
_FILE_NAME = re.compile(r"\.env(?:[.-](.+))?|(.+)\.env(?:\.(.+))?")
# Files that sit beside env files and hold something else.
_OTHER_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".py", ".go", ".rb", ".php", ".sh", ".md", ".json", ".yaml",
                  ".yml", ".toml", ".vault", ".enc", ".gpg", ".bak", ".patch", ".diff")  # fmt: skip

_ASSIGNMENT = re.compile(
    r"""(?:export[ \t]+)?(?P<name>[\w.\[\]-]+)[ \t]*
    (?:$ | [=:][ \t]*(?: "(?P<double>(?:\\[\s\S]|[^"\\])*)" | '(?P<single>(?:\\[\s\S]|[^'\\])*)'
                       | (?![ \t"'])(?P<plain>.*) ))""",
    re.VERBOSE | re.MULTILINE,
)
_BLANK = re.compile(r"(?:\s+|#.*)*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "$": "$$"}


class Assignment(NamedTuple):
    name: str
    value: str | None  # None for a name alone. Variables in it are not yet expanded.
    place: Place
    literal: bool = False  # Whether variables in it stay as they are.


def variant_of(name: str) -> str | None:
    """`prod` for `.env.prod` or `prod.env`, empty for `.env`, and None for what is no env file."""
    match = _FILE_NAME.fullmatch(name.lower())
    if not match or name.lower().endswith(_OTHER_ENDINGS):
        return None
    return ".".join(filter(None, match.groups())).strip(".")


def is_example(name: str) -> bool:
    """Whether a file of this name shows what to set, and is itself read by nothing."""
    return not _EXAMPLE_WORDS.isdisjoint(re.split(r"[._-]", name.lower()))


def read(start: Place, text: str, problems: list[Problem]) -> Iterator[Assignment]:
    """As an application reads it, through a dotenv library."""
    for binding in parse_stream(io.StringIO(text)):
        source = binding.original.string
        blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
        place = Place(start.file, max(start.line, 1) + binding.original.line - 1 + blank_lines)
        if binding.error:
            problems.append(_unreadable(place))
        elif binding.key:
            yield Assignment(binding.key, binding.value, place)


def read_as_compose(file: str, text: str, problems: list[Problem]) -> Iterator[Assignment]:
    """As Compose reads `.env` and `env_file`."""
    position, counted, line = 0, 0, 1
    while (blank := _BLANK.match(text, position)) and (position := blank.end()) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if match := _ASSIGNMENT.match(text, position):
            yield Assignment(match["name"], _value(match), Place(file, line), match["single"] is not None)
            position = match.end()
        else:
            problems.append(_unreadable(Place(file, line)))
            position = text.find("\n", position) + 1 or len(text)


def read_raw(file: str, text: str) -> Iterator[Assignment]:
    """As `docker run --env-file` reads it: quotes and dollar signs are part of the value."""
    for line, source in enumerate(text.split("\n"), 1):
        name, equals, value = source.lstrip().partition("=")
        if name and not name.startswith("#"):
            yield Assignment(name, value if equals else None, Place(file, line), literal=True)


def _value(match: re.Match[str]) -> str | None:
    if match["double"] is not None:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), match["double"])
    if match["single"] is not None:
        return match["single"].replace("\\'", "'")
    return match["plain"] and match["plain"].partition(" #")[0].rstrip()


def _unreadable(place: Place) -> Problem:
    return Problem(place, "invalid env file", "this line is not NAME=value, or its quote is never closed")


def example_for(tree: Tree, file: str) -> str:
    """The example beside an env file that the workspace lacks. Empty when it has the file, or no example."""
    folder, _, name = file.rpartition("/")
    endings = ("example", "sample", "template", "dist")
    names = (spelt for end in endings for spelt in (f"{name}.{end}", f"{name}-{end}", f"{end}{name}"))
    return "" if file in tree else next((f"{folder}/{one}" for one in names if f"{folder}/{one}" in tree), "")
