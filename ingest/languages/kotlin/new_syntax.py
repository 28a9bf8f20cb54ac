"""What the grammar lacks, rewritten as what it has. Every byte keeps its offset, and every token its line."""

import re

from ingest.languages.parsing import spaces

_MULTI_DOLLAR = re.compile(rb'(?<![\w"$\\{])(\${2,})(""".*?"{3,}|"(?:[^"\\\n]|\\.)*")', re.DOTALL)
_CONSTRUCTOR_BELOW = re.compile(
    rb"(\bclass \w+(?:<[^\n(]*>)?)([ \t]*\n\s*(?:(?:@[\w.]+(?:\([^()]*\))?|private|internal|protected|public"
    rb"|actual)\s+|//.*\s+|/\*(?s:.*?)\*/\s+)*constructor\s*)\("
)
_GUARD = re.compile(rb"(?m)((?:^|\{)[ \t]*(?:!?is [\w.<>*?, ]+?|else|[A-Z][\w.]*)) if (?=[^\n]*->)")
_IGNORED = re.compile(
    rb"^[ \t]*context\((?:\s*\w+\s*:(?:[^()]|\([^()]*\))*)\)(?=\s+[a-z@])"  # Context parameters.
    rb"|^[ \t]+as\?? [\w.<>*?, ]+(?=\r?$)"  # A cast on a line of its own.
    rb"|<[\w.*?, ]+>(?=::)"
    rb"|(?<=@)all:(?=[A-Z])|,(?=\s*->)",
    re.MULTILINE,
)
_BACKING_FIELD = re.compile(rb"(\bval \w+: [^\n={]+)(\n[ \t]+field(?::[^\n=]+)? )=")
_PARENTHESES = rb"\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\)"
_CLASS_HEADER = re.compile(
    rb"\b(?:class|object)\b(?:(?!\b(?:va[lr]|fun|class|object)\b)[^(){}=]|%b)*+(?=\{)" % _PARENTHESES
)
_LAST_DELEGATE = re.compile(rb"\bby\s+[\w.]+(?:%b)?\s*\Z" % _PARENTHESES)
_MODIFIER_AS_NAME = re.compile(rb"(?m)^([ \t]*)(annotation|data|inner|open|sealed|value)(?=\??\.)")


def in_older_syntax(source: bytes) -> bytes:
    source = _MULTI_DOLLAR.sub(_single_dollar, source) if b'$$"' in source else source
    source = _CONSTRUCTOR_BELOW.sub(lambda match: match[1] + b"(" + spaces(match[2]), source)
    source = _BACKING_FIELD.sub(lambda match: match[1] + b"=" + spaces(match[2]), source)
    source = _GUARD.sub(lambda match: match[1].replace(b"else", b"true") + b" ,  ", source)
    source = _CLASS_HEADER.sub(_without_last_delegate, source) if b" by " in source else source
    source = _MODIFIER_AS_NAME.sub(lambda match: match[1] + match[2].upper(), source)
    return _IGNORED.sub(_ignored, source.replace(b"..<", b".. "))


def _without_last_delegate(header: re.Match[bytes]) -> bytes:
    """The grammar takes the body in `class A : B by b { ... }` for a lambda that is passed to `b`."""
    return _LAST_DELEGATE.sub(lambda delegate: spaces(delegate[0]), header[0])


def _ignored(match: re.Match[bytes]) -> bytes:
    return b"get:" if match[0] == b"all:" else spaces(match[0])


def _single_dollar(match: re.Match[bytes]) -> bytes:
    """In `$$"..."` it takes two dollars to interpolate, and one is plain text."""
    count = len(match[1])

    def rewritten(dollars: re.Match[bytes]) -> bytes:
        return b"_" * (len(dollars[0]) - 1) + (b"$" if len(dollars[0]) >= count else b"_")

    return spaces(match[1]) + re.sub(rb"\$+", rewritten, match[2])
