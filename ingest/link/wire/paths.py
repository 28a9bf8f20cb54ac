"""URL paths in one form: `/orders/{id}`, with `{*}` for any rest."""

import re
from functools import lru_cache

ANY = "ANY"
VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
REST = "{*}"
_REST = re.compile(
    r"\*\w*|\*\*|\{\*.*\}|\{\w*(\.\.\.|:path|:\.[*+]|\*\d*)\}|<path:\w+>|<\w+\.\.>|\[+\.\.\.\w+\]+|:\w+\*|\(?\.[*+]\)?"
)
_PARAMETER = re.compile(
    r"<(?:\w+(?:\([^)]*\))?:)?(\w+)>|\{\s*([\w-]*)[^{}]*(?:\{[^{}]*\}[^{}]*)*\}"
    r"|(?:^|(?<=[/.@~_=-])):(\w+)(?:\([^)]*\)|\{[^/]*\})?[?+]?|\[(\w+)\]"
)
_GROUP = re.compile(r"\((?:\?P?<(\w+)>|(\?:))?((?:\[[^\]]*\]|\\.|[^()\[\\])*)\)(\?)?")
_OPTIONAL = re.compile(r"\([^()]*\)")


@lru_cache(maxsize=1 << 15)
def normal(*pieces: str) -> str:
    """Joins prefixes and a path, however their framework writes parameters."""
    joined = "/".join(piece.lstrip("^").rstrip("$").replace("{$}", "") for piece in pieces)
    joined = re.sub(r"\(\?P<(\w+)>[^)]*\)", r"{\1}", joined)
    joined = re.sub(r"(?<!\()\?<.*|\{[?&][^}]*\}", "", joined)  # A query, in Rocket or in a URI template.
    joined = re.sub(r"\{([\w-]+)[:<][^{}]*/[^{}]*\}", r"{\1}", joined)  # A constraint may hold a slash.
    parts = (
        REST
        if _REST.fullmatch(part)
        else _PARAMETER.sub(
            lambda found: "{" + "".join(filter(None, found.groups())).replace("-", "_") + "}", part
        )
        for part in joined.split("/")
        if part
    )
    return "/" + "/".join(parts)


def from_regex(pattern: str) -> str:
    """A group becomes a parameter, and one that captures nothing and may be absent is left out."""

    def replaced(group: re.Match[str]) -> str:
        name, is_plain, inner, is_optional = group.groups()
        if name or not is_plain:
            is_rest = (
                inner in (".*", ".+")
                and group.string[: group.start()].endswith(("/", "^"))
                and not group.string[group.end() :].strip("$")
            )
            return "*" if is_rest else f"<{name or 'value'}>"
        return "" if is_optional else inner.partition("|")[0]

    while (simpler := _GROUP.sub(replaced, pattern)) != pattern:
        pattern = simpler
    pattern = re.sub(r"((\[[^\]]*\]|\\[dwS])([+*]|\{[\d,]+\})?)+", "<value>", pattern.removeprefix("^"))
    return re.sub(r"\\Z|\$(?!\{)|\?|\\", "", pattern)


def without_options(path: str) -> str:
    """Rails puts in parentheses what may be left out."""
    while (shorter := _OPTIONAL.sub("", path)) != path:
        path = shorter
    return path


def shape(path: str) -> str:
    """Without the names of its parameters."""
    return re.sub(r"\{[\w*]*\}", "{}", path)


def fit(route: str, requested: str) -> int | None:
    """How many segments agree to the letter; None when the route does not serve the path."""
    wanted, given = route.split("/")[1:], requested.split("/")[1:]
    if REST in wanted:
        wanted = wanted[: wanted.index(REST)]
        given = given[: len(wanted)]
    if len(wanted) != len(given):
        return None
    score = 0
    for own, asked in zip(wanted, given, strict=True):
        if "{" in own:
            score += 1 if asked else -len(given) * 4
        elif own.lower() == asked.lower():
            score += 3
        elif asked != "{}" and asked.removesuffix("{}").lower() != own.lower():  # A query may follow.
            return None
    return score - (REST in route) if score >= 0 else None
