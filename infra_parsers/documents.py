"""YAML and JSON as plain values that know their line.

Scalars keep their source text, because what `on` or `010` means depends on the field.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from graph_model.place import Place, Problem

MAX_DEPTH = 100
MAX_VALUES = 500_000

_NULL = "tag:yaml.org,2002:null"
_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")
_DOCUMENT_START = re.compile(r"---(\s|$)")
_JSON_PIECE = re.compile(r"^\t+|\\\\|\\u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}", re.MULTILINE)
# What is hard to see in an editor, and which the parser's own message does not name.
_SLIPS = {
    re.compile(r"^ *\t"): "is indented with a tab, and YAML allows only spaces",
    re.compile(r"(?:^ *-?|:)\xa0"): "has a no-break space where a plain space belongs",
    re.compile(r"^\s*/[/*]"): "has a kind of comment that neither JSON nor YAML allows",
}
_DEFINITION = re.compile(r"""^kind: ["']?CustomResourceDefinition\b""", re.MULTILINE)
_SCHEMA = re.compile(r"^( +)openAPIV3Schema:\r?\n(?:\1 .*\n|\r?\n)++", re.MULTILINE)
_NUMBER_OR_BOOLEAN = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", re.IGNORECASE)


class Scalar(str):
    line = 0
    tag = ""  # A custom one, such as `!reset`.
    quoted = False
    block = False  # Written with `|` or `>`, so its text starts on the next line.

    def with_text(self, content: str) -> "Scalar":
        """Another text, written in the same way at the same line."""
        scalar = Scalar(content)
        vars(scalar).update(vars(self))
        return scalar


class Sequence(list[Any]):
    line = 0
    tag = ""


class Mapping(dict[str, Any]):
    """Keys are Scalars; values are Scalars, Sequences, Mappings or None."""

    line = 0
    tag = ""

    def line_of(self, key: str) -> int:
        return next((line_of(own) for own in self if own == key), self.line)


def line_of(value: object) -> int:
    return value.line if isinstance(value, Scalar | Sequence | Mapping) else 0


def mapping(value: object, *keys: str) -> Mapping:
    """The mapping under these keys. Whatever is absent or of another shape reads as empty."""
    found = dig(value, *keys)
    return found if isinstance(found, Mapping) else Mapping()


def sequence(value: object, *keys: str) -> Sequence:
    found = dig(value, *keys)
    return found if isinstance(found, Sequence) else Sequence()


def text(value: object, *keys: str) -> Scalar:
    found = dig(value, *keys)
    return found if isinstance(found, Scalar) else Scalar()


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def load(file: str, source: str, problems: list[Problem]) -> list[Any]:
    """The documents of a file that are not empty. One with a fault is reported, and the others are kept."""
    if source.lstrip().startswith(("{", "[")):
        source = _JSON_PIECE.sub(_as_yaml, source)
    source = without_schemas(source)
    documents: list[Any] = []
    skipped = 0
    while True:
        reader = _Reader(source, skipped)
        try:
            documents.extend(document for document in reader.documents() if document is not None)
            return documents
        except yaml.YAMLError as error:
            # The error's own text quotes the source, which may hold a secret.
            mark: Any = getattr(error, "problem_mark", None)
            reason = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
            line = skipped + mark.line + 1 if mark else 0
            lines = source.split("\n")
            slip = _slip(lines[: mark.line + 1], skipped) if mark else ""
            problems.append(Problem(Place(file, line), "invalid YAML", f"{reason}{slip}"))
            if mark is None or reader.size > MAX_VALUES:
                return documents
            later = range(max(mark.line, reader.first_line + 1), len(lines))
            resume = next((index for index in later if _DOCUMENT_START.match(lines[index])), None)
            if resume is None:
                return documents
            source, skipped = "\n".join(lines[resume:]), skipped + resume


def without_schemas(source: str) -> str:
    """Blank lines for the schemas of CustomResourceDefinitions, which can be most of a cluster's text."""
    if "openAPIV3Schema" not in source:
        return source

    def blanked(schema: re.Match[str]) -> str:
        return f"{schema[1]}openAPIV3Schema: {{}}" + "\n" * schema[0].count("\n")

    documents = source.split("\n---")
    return "\n---".join(
        _SCHEMA.sub(blanked, f"{document}\n")[:-1] if _DEFINITION.search(document) else document
        for document in documents
    )


def load_toml(start: Place, source: str, problems: list[Problem]) -> dict[str, Any]:
    """Under the same limit on depth as YAML. A file with a fault is reported, and reads as empty."""
    reason = f"nested more than {MAX_DEPTH} deep"
    try:
        document = tomllib.loads(source)
        if not _is_deeper(document, MAX_DEPTH):
            return document
    except tomllib.TOMLDecodeError as error:
        reason = str(error)
    except ValueError:
        reason = "a number has too many digits"
    except RecursionError:
        pass
    problems.append(Problem(start, "invalid TOML", reason))
    return {}


def dump(value: object) -> str:
    """A value as JSON, where a scalar that was written bare is a number or a boolean if it reads as one."""
    if isinstance(value, dict):
        pairs = (f"{dump(str(key))}: {dump(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dump, value)) + "]"
    if isinstance(value, Scalar) and not value.quoted and _NUMBER_OR_BOOLEAN.fullmatch(value):
        return value.lower()
    return json.dumps(value, ensure_ascii=False)


def to_yaml(value: object) -> str:
    """A value as YAML. A scalar that was written bare stays bare, so that its reader gives it a type."""
    document = [yaml.DocumentStartEvent(), *_events(value), yaml.DocumentEndEvent()]
    events = [yaml.StreamStartEvent(), *document, yaml.StreamEndEvent()]
    return str(yaml.emit(events, Dumper=yaml.CSafeDumper, width=2**30))


def from_plain(value: object) -> Any:
    """Python's own values as those of a document, with no lines."""
    if isinstance(value, dict):
        return Mapping((Scalar(key), from_plain(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return Sequence(map(from_plain, value))
    if value is None or isinstance(value, Scalar):
        return value
    scalar = Scalar(json.dumps(value) if isinstance(value, bool | int | float) else value)
    scalar.quoted = not isinstance(value, bool | int | float)
    return scalar


def _events(value: object) -> Iterator[yaml.Event]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True)
        for key, item in value.items():
            yield from _events(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, list | tuple):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        scalar = Scalar("null") if value is None else from_plain(value)
        yield yaml.ScalarEvent(
            None, None, (True, True), str(scalar), style='"' if scalar.quoted or not scalar else None
        )


def _is_deeper(value: object, levels: int) -> bool:
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_deeper(member, levels - 1) for member in members)


def _slip(lines: list[str], skipped: int) -> str:
    """A likely cause of a fault in the last of these lines. The parser may notice it a little late."""
    for at in reversed(range(len(lines))[-3:]):
        for pattern, cause in _SLIPS.items():
            if pattern.search(lines[at]):
                return f"; line {skipped + at + 1} {cause}"
    return ""


def _as_yaml(piece: re.Match[str]) -> str:
    """YAML refuses two things in JSON: a tab that starts a line, and an escaped surrogate pair."""
    found = piece.group()
    if found.startswith("\t"):
        return " " * len(found)
    return found if found == "\\\\" else str(json.loads(f'"{found}"'))


class _Reader:
    """Builds values from parser events, since PyYAML's composer refuses an anchor that is defined twice."""

    def __init__(self, source: str, skipped: int) -> None:
        self._skipped = skipped  # Lines of the file before this source.
        self.first_line = 0  # Of the document being read, from 0.
        self._events: Iterator[Any] = yaml.parse(str(source), Loader=yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # Each with its size and its own depth.
        self._deepest = 0  # Within the value being read.
        self.size = 0  # With aliases expanded, as a reader that walks the result would meet them.

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self.first_line = event.start_mark.line if event.start_mark else 0
                yield self._value(next(self._events), 0)

    def _value(self, event: Any, depth: int) -> Any:
        is_plain = type(event) is yaml.ScalarEvent and not (event.anchor or event.tag)
        if is_plain and depth <= self._deepest and self.size < MAX_VALUES:  # As most values are.
            self.size += 1
            if (scalar := _scalar(event)) is not None:
                scalar.line = self._skipped + event.start_mark.line + 1
            return scalar
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _refusal(event, "an alias names no earlier anchor")
            value, size, height = self._anchors[event.anchor]
            self._grow(event, size, depth + height)
            return value
        before, deepest_before, self._deepest = self.size, self._deepest, depth
        self._grow(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = Sequence(self._value(item, depth + 1) for item in self._until(yaml.SequenceEndEvent))
        else:
            value = self._mapping(depth + 1)
        if value is not None:
            value.line = self._skipped + event.start_mark.line + 1
            value.tag = event.tag if (event.tag or "").startswith("!") else ""
        if event.anchor:
            self._anchors[event.anchor] = (value, self.size - before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _mapping(self, depth: int) -> Mapping:
        found = Mapping()
        merged: list[Any] = []
        for event in self._until(yaml.MappingEndEvent):
            key, value = self._value(event, depth), self._value(next(self._events), depth)
            if isinstance(key, Scalar) and key == "<<" and not key.quoted:
                merged += value if isinstance(value, list) else [value]
            elif isinstance(key, Scalar):
                found.pop(key, None)
                found[key] = value
        for other in merged:
            for key, value in mapping(other).items():
                found.setdefault(key, value)
        return found

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self.size += size
        self._deepest = max(self._deepest, depth)
        if self.size > MAX_VALUES:
            raise _refusal(event, f"more than {MAX_VALUES:,} values once aliases are expanded")
        if depth > MAX_DEPTH:
            raise _refusal(event, f"nested more than {MAX_DEPTH} deep")


def _scalar(event: Any) -> Scalar | None:
    if event.tag == _NULL or (not event.style and not event.tag and event.value in _NULL_SPELLINGS):
        return None
    scalar = Scalar(event.value)
    if event.style:
        scalar.quoted, scalar.block = True, event.style in ("|", ">")
    return scalar


def _refusal(event: Any, reason: str) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=reason, problem_mark=event.start_mark)
