"""YAML, JSON, TOML, INI and properties files as flat entries with lines."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from graph_model.place import Place, Problem
from infra_parsers.app_config.model import Entry
from infra_parsers.documents import line_of, load, load_toml

# What a template engine or a build fills in, and which is often not valid syntax until then.
_TEMPLATED = re.compile(
    r"\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|<%=(?:(?!<%).)*?%>"
    r"|(?<=: )@[\w.-]+@|\{\{-? *\.Env\.\w+ *-?\}\}|%env\(\S+?\)%"
)
_TEMPLATE_STATEMENT = re.compile(r"<%(?!=)(?:(?!<%).)*?%>", re.DOTALL)
_MASK = re.compile(r"__masked(\d+)__")
# What is never closed is matched too, or each later opening would be scanned to the end again.
_JSON_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"?|'[^'\n]*')|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_PROPERTY = re.compile(r"((?:\\.|[^\s:=\\])+)\s*[:=]?\s*(.*)")
_TOML_LINE = re.compile(r"""\s*(?:(\[\[?)([^\]=]+)\]\]?\s*(?:#.*)?$|([\w."' -]+)=)""")


class _Blank(NamedTuple):
    """A key with no value, which frameworks take as set and empty."""

    name: object


def read_yaml(start: Place, text: str, problems: list[Problem]) -> list[list[Entry]]:
    """The entries of each document."""
    masked: list[str] = []

    def mask(match: re.Match[str]) -> str:
        masked.append(match[0])
        return f"__masked{len(masked) - 1}__"

    def unmask(value: str) -> str:
        return _MASK.sub(lambda mask: masked[int(mask[1])] if int(mask[1]) < len(masked) else mask[0], value)

    source = _TEMPLATED.sub(mask, _TEMPLATE_STATEMENT.sub(_line_ends, text))
    return [
        [
            Entry(unmask(key), "", Place(start.file, line_of(value.name)))
            if isinstance(value, _Blank)
            else Entry(unmask(key), unmask(str(value)), Place(start.file, line_of(value)))
            for key, value in _flatten(document)
        ]
        for document in load(start.file, _padding(start) + source, problems)
    ]


def read_json(start: Place, text: str, problems: list[Problem]) -> list[list[Entry]]:
    """Comments and trailing commas are allowed."""
    source = _JSON_STRING_OR_COMMENT.sub(lambda match: match[1] or _line_ends(match), text)
    return read_yaml(start, source.replace("\t", " "), problems)


def read_toml(start: Place, text: str, problems: list[Problem]) -> list[list[Entry]]:
    source = _padding(start) + text
    if not (document := load_toml(start, source, problems)):
        return []
    lines = _toml_lines(source)
    entries = []
    for key, value in _flatten(document):
        # What is inside an inline table or an array takes the line of its nearest named ancestor.
        ancestors = [key[: part.start()] for part in re.finditer(r"[.\[]|$", key)]
        line = next((lines[name] for name in reversed(ancestors) if name in lines), start.line)
        entries.append(
            Entry(key, json.dumps(value) if isinstance(value, bool) else str(value), Place(start.file, line))
        )
    return [entries]


def read_properties(start: Place, text: str, problems: list[Problem]) -> list[list[Entry]]:
    documents: list[list[Entry]] = [[]]
    lines = enumerate(text.split("\n"), max(start.line, 1))
    for number, line in lines:
        if line.rstrip() in ("#---", "!---"):
            documents.append([])
        line = line.lstrip()
        if line.startswith(("#", "!")):
            continue
        while (len(line) - len(line.rstrip("\\"))) % 2:
            line = line[:-1] + next(lines, (0, ""))[1].lstrip()
        if match := _PROPERTY.match(line):
            documents[-1].append(Entry(_unescape(match[1]), _unescape(match[2]), Place(start.file, number)))
    return documents


def read_ini(start: Place, text: str) -> list[Entry]:
    """`key = value` under `[section]` or in `section { }`, as INI and most `.conf` files have it."""
    entries = []
    sections: list[str] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), max(start.line, 1)):
        if header := re.fullmatch(r"\[([\w .:-]+)\]", line):
            sections = [header[1]]
        elif block := re.fullmatch(r"([\w.-]+)[\s=:]*\{", line):
            sections.append(block[1])
        elif line == "}":
            sections = sections[:-1]
        elif pair := re.fullmatch(r"([\w.-]+)(?:\s*[=:]\s*|\s+)(.*)", line):
            value = re.split(r"\s[#;]", pair[2])[0].strip().strip("\"';")
            entries.append(Entry(".".join((*sections, pair[1])), value, Place(start.file, number)))
    return entries


def _flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            given = _Blank(name) if inner is None else inner
            yield from _flatten(given, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _flatten(inner, f"{key}[{index}]")
    elif value is not None:
        yield key, value


def _toml_lines(source: str) -> dict[str, int]:
    """The line of each table and key, which tomllib does not report."""
    lines: dict[str, int] = {}
    counts: dict[str, int] = {}
    table = ""
    for number, line in enumerate(source.split("\n"), 1):
        if not (match := _TOML_LINE.match(line)):
            continue
        name = ".".join(part.strip(" \"'") for part in (match[2] or match[3]).split("."))
        if match[1] == "[[":
            counts[name] = counts.get(name, -1) + 1
            name = table = f"{name}[{counts[name]}]"
        elif match[1]:
            table = name
        elif table:
            name = f"{table}.{name}"
        lines.setdefault(name, number)
    return lines


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        return (
            chr(int(match[1], 16)) if match[1] else {"n": "\n", "t": "\t", "r": "\r"}.get(match[2], match[2])
        )

    unescaped = re.sub(r"\\(?:u([0-9a-fA-F]{4})|(.))", character, text)
    # Java escapes are UTF-16, so one character may take two.
    return unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _padding(start: Place) -> str:
    """Makes a parser's lines those of the file that a text is embedded in."""
    return "\n" * (start.line - 1)


def _line_ends(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")
