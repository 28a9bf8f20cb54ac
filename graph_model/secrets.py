"""Takes secrets out of text, by their names and by their shapes, and leaves all else as it was."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from graph_model.content import MARKDOWN_EXTENSIONS
from graph_model.holes import HOLE
from graph_model.secret_calls import call_secrets
from graph_model.secret_commands import command_secrets
from graph_model.secret_literals import connection_field, named_literals, opener_at
from graph_model.secret_markup import MARKUP_EXTENSIONS, attribute_secrets
from graph_model.secret_names import STEMS, Secrecy, is_secret, is_secret_name, looks_generated, secrecy
from graph_model.secret_prose import column_secrets, prose_secrets
from graph_model.secret_shapes import (
    Span,
    folded,
    is_variable_of,
    names_a_digest,
    occurrences,
    shaped_secrets,
)

__all__ = [
    "REDACTED", "is_secret_name", "redact_arguments", "redact_file", "redact_source", "redact_text",
    "redact_value",
]  # fmt: skip

# A plain word, so that it is valid inside any string, URL, or YAML or XML value.
REDACTED = "REDACTED"

_NAME_MASK = bytes(
    ord("x") if chr(byte) in "abcdefghijklmnopqrstuvwxyz0123456789_.-" else ord(" ") for byte in range(256)
)
_LONGEST_NAME = 120

_QUOTED = r"""(?P<quote>\\?["'])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\\\n])){0,8000}+)(?P=quote)"""
_WORD = r"""(?:\$\{[^{}\n]{0,200}\}|\$\(\w+\)|\{\{[^\n]{0,200}?\}\}|[^\s"'`;&,{}\[\]])++"""
_REST_OF_LINE = r"""[^\s"'{\[#|>&*!](?:[^\n ]| (?!\#))*+"""
_SEPARATOR = r"""(?:\\?["'])?[ \t]{0,40}(?:=>|[:=])[ \t]{0,40}"""
_SETTING = re.compile(rf"{_SEPARATOR}(?:{_QUOTED}|(?P<bare>{_WORD}))")
_LINE_SETTING = re.compile(rf"{_SEPARATOR}(?:{_QUOTED}|(?P<bare>{_REST_OF_LINE}))")
_ARGUMENT = re.compile(rf"""(?:[ \t]+|["'], ?(?=["'])|["']?\n[ \t]*- )(?!-)(?:{_QUOTED}|(?P<bare>{_WORD}))""")
_DIRECTIVE = re.compile(rf"[ \t]+(?:{_QUOTED}|(?P<bare>{_WORD})(?=;?[ \t]*$))", re.MULTILINE)
_ELSEWHERE = re.compile(
    rf"""(?:</(?:name|key)>\s{{0,80}}<(?:value|string))?>(?P<element>[^<\n]{{1,8000}})</
    |\ {_QUOTED.replace("quote", "mark")}
    |=\{{(?P<braced>[^{{}}\n]{{1,200}})\}};""",
    re.VERBOSE,
)
_PAIRED = re.compile(rf"""["']?,?\s{{1,80}}["']?value{_SEPARATOR}(?:{_QUOTED}|(?P<bare>{_REST_OF_LINE}))""")
_BLOCK = re.compile(r": *[|>][+-]?\n(?P<block>(?P<indent> +)\S.*(?:\n(?P=indent).*)*)")
_LINE_START = re.compile(r"""(?:^|\n)[ \t]*(?:- |export |ENV )?$""")
_PLACEHOLDER_DEFAULT = re.compile(r"\$\{(?:env:|(?!env:))[\w.-]+:(?![?+])[-=]?+([^{}]+)\}")
_BELOW = re.compile(r":[ \t\r]*\n(?P<lines>(?:(?:[ \t]+(?:- +)?|- +)[^\s:#]+[ \t\r]*(?:\n|$))+)")
_LISTED = re.compile(r"""["']? ?[:=] ?\[(?P<lines>[^\[\]{}:]{1,2000})\]""")
_ITEM = re.compile(r"""(?!-\s)[^\s"',]+""")
_SPACED = re.compile(r"""[ \t]+["']?(?P<word>[^\s"';]+)["']?;?[ \t\r]*$""", re.MULTILINE)
# As OpenTelemetry's exporters take them: `team=shop,x-vendor=KEY`.
_HEADER_LIST = re.compile(
    r"""headers["']?(?:,?\s{1,80}["']?value["']?)?\s*[:=]\s*["']?([\w-]+=[^\n"']+)""", re.I
)
_HEADER_VALUE = re.compile(r"=(?:\w+(?: |%20))?([^\s,]+)")
_HOST_AND_PORT = re.compile(r"[a-z][a-z0-9.-]*:\d{2,5}")
_DIGEST = re.compile(r"[0-9a-fA-F]+")
_CONNECTION_PAIR = re.compile(r"[; &][\w ]{2,30}=.")
_SHELL_VALUE = re.compile(
    r"""(?P<joiner>=|:-|:=| (?!-))(?P<word>(?:(?!,[\w.]+=)[^\s"'`$;&|<>(){}\\])++)(?![$(])"""
)
_SCRIPT_EXTENSIONS = (".sh", ".bash")


def redact_file(path: str, text: str) -> str:
    """A source file or a page. In a script or in prose, a value needs no quotes."""
    text, name = redact_source(text), path.lower()
    if name.endswith(MARKDOWN_EXTENSIONS):
        labelled = chain.from_iterable(prose_secrets(text, *name) for name in _names(folded(text)))
        return redact_text(_replace(text, chain(labelled, column_secrets(text))))
    if name.endswith(MARKUP_EXTENSIONS):
        return _replace(text, attribute_secrets(text))
    if name.endswith(_SCRIPT_EXTENSIONS):
        return _replace(text, chain.from_iterable(_bare_word(text, *name) for name in _names(folded(text))))
    return text


def redact_source(text: str) -> str:
    """Source code in any language, with the same lines and the same syntax."""
    lower = folded(text)
    named = chain.from_iterable(named_literals(text, *name) for name in _names(lower))
    shaped = shaped_secrets(text, lower, lambda at: bool(opener_at(text, at)))
    placed = chain(call_secrets(text, lower), command_secrets(text, lower), _header_secrets(text, lower))
    return _replace(text, chain(named, shaped, placed))


def redact_text(text: str) -> str:
    """A configuration file, a connection string, a command or a message, with the same lines."""
    lower = folded(text)
    named = chain.from_iterable(_named_values(text, *name) for name in _names(lower))
    placed = chain(command_secrets(text, lower), _header_secrets(text, lower))
    return _replace(text, chain(named, shaped_secrets(text, lower, lambda _: True), placed))


def redact_value(name: str, value: str) -> str:
    """The value of a setting."""
    if default := _PLACEHOLDER_DEFAULT.fullmatch(value):
        return value[: default.start(1)] + redact_value(name, default[1]) + "}"
    if is_secret(name, value):
        return REDACTED
    if _HOST_AND_PORT.fullmatch(value) or (names_a_digest(name) and _DIGEST.fullmatch(value)):
        return value
    # The name says what a list or a URL is for: the headers of an exporter, or a webhook.
    label = f"{name}=" if re.search(r"(?i)headers$|hook", name) and not secrecy(name) else ""
    return redact_text(label + value).removeprefix(label)


def redact_arguments(arguments: list[str]) -> list[str]:
    """A command line, where an option and its value may be two items."""
    line = " ".join(re.sub(r"[\s;|&()<>]", "_", argument) for argument in arguments)
    secrets = list(command_secrets(line, folded(line)))
    redacted, offset = [], 0
    for before, argument in zip(["", *arguments], arguments, strict=False):
        inside = [
            (start - offset, end - offset) for start, end in secrets if 0 <= start - offset < len(argument)
        ]
        is_value = re.fullmatch(r"--?[\w.-]+", before) and not argument.startswith("-")
        redacted.append(redact_value(before if is_value else "", _replace(argument, inside)))
        offset += len(argument) + 1
    return redacted


def _header_secrets(text: str, lower: bytes) -> Iterator[Span]:
    for at in occurrences(lower, b"headers"):
        if listed := _HEADER_LIST.match(text, at):
            values = _HEADER_VALUE.finditer(text, *listed.span(1))
            yield from (value.span(1) for value in values if looks_generated(value[1], 12))


def _names(lower: bytes) -> Iterator[Span]:
    """The names that could be a secret's."""
    mask = lower.translate(_NAME_MASK) + b" "
    end = 0
    for at in sorted(chain.from_iterable(occurrences(lower, stem) for stem in STEMS)):
        if at >= end:
            start, end = mask.rfind(b" ", 0, at) + 1, mask.find(b" ", at)
            if end - start <= _LONGEST_NAME and not lower.endswith(b"<unknown~", 0, start):
                yield end - len(lower[start:end].lstrip(b"-")), end


def _bare_word(text: str, start: int, end: int) -> Iterator[Span]:
    """Only a plain word goes, so that the script keeps its syntax."""
    match = _SHELL_VALUE.match(text, end)
    if match and (match["joiner"] != " " or text.endswith("-", 0, start)):
        is_default = text.endswith("${", 0, start)
        if is_default == (match["joiner"] not in "= ") and is_secret(text[start:end], match["word"]):
            yield match.span("word")


def _named_values(text: str, start: int, end: int) -> Iterator[Span]:
    name = text[start:end]
    if not secrecy(name):
        return
    if items := _BELOW.match(text, end) or _LISTED.match(text, end):
        words = _ITEM.finditer(text, *items.span("lines"))
        yield from (word.span() for word in words if is_secret(name, word[0]))
        return
    if not (match := _value_after(text, start, end)):
        spaced = _SPACED.match(text, end) if secrecy(name) == Secrecy.CERTAIN else None
        if spaced and looks_generated(spaced["word"]) and is_secret(name, spaced["word"]):
            yield spaced.span("word")
        return
    group = next(
        group
        for group, value in match.groupdict().items()
        if value is not None and group not in ("quote", "mark")
    )
    first, value = match.start(group), match[group]
    if default := _PLACEHOLDER_DEFAULT.fullmatch(value):
        first, value = first + default.start(1), default[1]
    elif text.endswith("${", 0, start) and value.startswith("?"):  # The message for an unset variable.
        return
    elif text.endswith(("${", "${env:"), 0, start) and value.startswith(("-", "=")):
        first, value = first + 1, value[1:]
    if is_secret(name, value) and not is_variable_of(text, value):
        yield from ((first + line.start(), first + line.end()) for line in re.finditer(r"\S(?:.*\S)?", value))


def _value_after(text: str, start: int, end: int) -> re.Match[str] | None:
    before = text[max(0, start - 80) : start]
    # A host with its port, or a piece of an ARN.
    if before.endswith(("/", ":")) and not before.endswith("${env:") and text.startswith(":", end):
        return None
    if _LINE_START.search(before):
        line = _BLOCK.match(text, end) or _LINE_SETTING.match(text, end) or _DIRECTIVE.match(text, end)
        if line and not _CONNECTION_PAIR.search(line.groupdict().get("bare") or ""):
            return line
    if before.endswith("-") and (argument := _ARGUMENT.match(text, end)):
        return argument
    field = connection_field(text, start, end)
    return field or _PAIRED.match(text, end) or _SETTING.match(text, end) or _ELSEWHERE.match(text, end)


def _replace(text: str, spans: Iterable[Span]) -> str:
    """A hole is left whole, since hosts are matched by its name."""
    pieces = []
    done = 0
    holes = [hole.span() for hole in HOLE.finditer(text)] if "<unknown" in text else []
    for start, end in sorted(spans):
        for first, last in holes:
            start, end = last if first < start < last else start, first if first < end < last else end
        if start >= end:
            continue
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
