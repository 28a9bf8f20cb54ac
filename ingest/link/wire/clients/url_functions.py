"""Library functions that make a URL from parts, by their plain names."""

import re
from collections.abc import Callable, Sequence

from graph_model import expressions as ex
from graph_model.expressions import Expr
from ingest.link.libraries import name_of, receiver_of
from ingest.resolve.units import Site

_SLASH = ex.Text("/")
_KEEP_RECEIVER = frozenset({
    "build", "buildandexpand", "buildstring", "expand", "touri", "touristring", "tourl", "queryparam",
    "queryparams", "queryparamifpresent", "query", "addqueryparameter", "addparameter", "setparameter",
    "setqueryparam", "setqueryparams", "newbuilder", "tohttpurl", "string", "trimmargin", "trimindent",
    "removeprefix", "deleteprefix", "deletesuffix", "tostr", "normalize",
})  # fmt: skip
_KEEP_ARGUMENT = frozenset({
    "encodeuricomponent", "encodeuri", "quote", "quoteplus", "pathescape", "queryescape", "escapedatastring",
    "urlencode", "rawurlencode", "fromhttpurl", "fromuristring", "fromuri", "frompath", "uribuilder",
    "addquerystring", "ltrim", "trimprefix", "trimleft", "ref", "unref", "tovalue",
    "requesturi", "topathstring", "withquery", "stringbuilder", "yarl", "generatepath",
})  # fmt: skip
_APPEND = ("path", "append")
_APPEND_SEGMENTS = frozenset({
    "pathsegment", "addpathsegment", "addpathsegments", "appendpathsegment", "appendpathsegments", "joinpath",
    "resolve",
})  # fmt: skip
_JOIN_PATHS = ("urljoin", "joinurl", "joinurls", "joinpaths", "combine", "combineurls", "pathjoin")
_REPLACE = ("replace", "replaceall", "replacefirst", "sub", "gsub")
_PATH = re.compile(r"\.?/?(?:[\w.~@:-]|\{\w*\})*(?:/(?:[\w.~@:=,-]|\{\w*\})*)+(?:\?.*)?", re.DOTALL)
_MEDIA_TYPE = re.compile(r"(application|text|image|multipart|audio|video)/[\w.+-]+$")


def same_url(site: Site, items_of: Callable[[Expr], Sequence[Expr] | None]) -> Expr | None:
    """An expression with the text that a call gives."""
    name, receiver, given = name_of(site), receiver_of(site), site.call.arguments
    if name == "join":
        return _joined(receiver, given, items_of)
    if name in _JOIN_PATHS and given[1:]:
        return _between(given, _SLASH)
    if name == "uri" and len(given) == 2:  # .NET's takes a base and a path, or a path and its kind.
        is_kind = isinstance(given[1], ex.Attr) and ex.last_name(given[1].base) == "UriKind"
        return given[0] if is_kind else _between(given, _SLASH)
    if name == "reduce" and len(given) == 2:  # It fills in the placeholders of its first value.
        return given[1]
    if name in _KEEP_ARGUMENT and given:
        return given[0]
    if receiver is None:
        return None
    if name in _APPEND and len(given) == 1:
        return ex.Concat((receiver, given[0]))
    if name in _APPEND_SEGMENTS and given and not _is_module(receiver):
        return _between((receiver, *given), _SLASH)
    return receiver if name in _KEEP_RECEIVER else None


def _joined(
    receiver: Expr | None, given: Sequence[Expr], items_of: Callable[[Expr], Sequence[Expr] | None]
) -> Expr | None:
    for separator, listed in (
        (receiver, given[0] if given else None),  # Python's
        (given[0] if given else None, receiver),  # JavaScript's
        (given[-1] if given else None, given[0] if given else None),  # Go's
    ):
        if isinstance(separator, ex.Text) and listed and (items := items_of(listed)) is not None:
            return _between(items, separator)
    if receiver is None or _is_module(receiver):
        return _between(given, _SLASH) if given[1:] else None
    is_path = len(given) == 1 and is_written_path(given[0])
    return _between((receiver, given[0]), _SLASH) if is_path else None


def _is_module(expression: Expr) -> bool:
    return ex.last_name(expression) in ("path", "url", "posix", "posixpath", "File", "URI", "Path")


def _between(items: Sequence[Expr], separator: Expr) -> Expr:
    return ex.Concat(tuple(part for item in items for part in (separator, item))[1:])


def replacement(site: Site) -> tuple[Expr, str, Expr] | None:
    """The text, the placeholder in it, and its value. Other replacements only tidy a URL, and give ""."""
    name, receiver, given = name_of(site), receiver_of(site), site.call.arguments
    if name == "strreplace" and len(given) == 3:
        subject, old, new = given[2], given[0], given[1]
    elif name in _REPLACE and len(given) > 2:
        subject, old, new = given[:3]
    elif name in _REPLACE and len(given) == 2 and receiver is not None:
        subject, old, new = receiver, *given
    else:
        return None
    is_placeholder = isinstance(old, ex.Text) and re.fullmatch(r"\W+\w+\W*", old.value) is not None
    return subject, old.value if isinstance(old, ex.Text) and is_placeholder else "", new


def written(expression: Expr) -> str:
    """As far as the expression itself spells it out."""
    if isinstance(expression, ex.Concat):
        return "".join(map(written, expression.parts))
    return expression.value if isinstance(expression, ex.Text) else "{}"


def is_written_path(expression: Expr) -> bool:
    text = written(expression)
    return "/" in text and _PATH.fullmatch(text) is not None and not _MEDIA_TYPE.match(text)
