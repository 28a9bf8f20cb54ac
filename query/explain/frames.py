"""The frames of a stack trace, and which of several like files a frame is in."""

import posixpath
import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from query.walk import Node

_LONGEST_LINE = 1000
_PYTHON = re.compile(r'File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<name>\w+))?')
_FORMS = (
    _PYTHON,
    re.compile(
        r"at (?:\S+/)?(?P<package>[\w.$]+)\.[\w$]+\.(?P<name>[\w$<>]+)\((?P<path>[\w$]+\.\w+):(?P<line>\d+)\)"
    ),
    re.compile(r"at \S*?(?P<name>\w+)\([^()]*\) in (?P<path>\S.*?):line (?P<line>\d+)"),
    re.compile(
        r"^\s*(?:at (?:async )?(?:(?:new )?\S*?(?P<name>\w+) (?:\[as \w+\] "
        r")?\()?)?(?P<path>[^\s(]*[/\\][^\s()]*?\.\w+):(?P<line>\d+)(?::\d+\)?| \+0x\w+|:in .*)?(?: \{)?\s*$"
    ),
)
_CAUSE = re.compile(r"Caused by:|\[cause\]:|Traceback \(most recent call last\)")
_GOROUTINE = re.compile(r"^\s*goroutine \d+ \[", re.MULTILINE)


class Frame(NamedTuple):
    path: str
    line: int
    name: str | None
    package: str


def frames_in(text: str) -> list[Frame]:
    """Each once, from where the first of a chain of errors was raised to the outermost caller."""
    text = "".join(_GOROUTINE.split(text)[:2])  # The first goroutine is the one that failed.
    chain = [
        [match for line in error.splitlines() if (match := _frame_on(line))] for error in _CAUSE.split(text)
    ]
    # Python prints the cause first and the innermost frame last. The others do the reverse of both.
    is_python = any(match.re is _PYTHON for error in chain for match in error)
    ordered = [error[::-1] for error in chain] if is_python else chain[::-1]
    parts = (match.groupdict() for error in ordered for match in error)
    return list(
        dict.fromkeys(
            Frame(
                part["path"].replace("\\", "/"), int(part["line"][:9]), part["name"], part.get("package", "")
            )
            for part in parts
        )
    )


def _frame_on(line: str) -> re.Match[str] | None:
    matches = (form.search(line) for form in _FORMS if len(line) < _LONGEST_LINE)
    return next(filter(None, matches), None)


def fitting(candidates: Sequence[Sequence[Node]], calls: Set[tuple[str, str]]) -> list[list[Node]]:
    """Of each frame's candidates, those that the other frames call, are called by, or lie nearest to."""

    def agreement(node: Node, others: list[Sequence[Node]]) -> tuple[int, int]:
        joined = sum(
            any((node.id, other.id) in calls or (other.id, node.id) in calls for other in frame)
            for frame in others
        )
        # The copies of another frame agree with any choice, so only a frame that is settled tells.
        return joined, sum(_shared_depth(node, frame[0]) for frame in others if len(frame) == 1)

    chosen = [list(frame) for frame in candidates]
    for _ in range(2):  # A frame that the first round settles helps in the second.
        for index, frame in enumerate(chosen):
            if frame[1:]:
                scores = [agreement(node, [*chosen[:index], *chosen[index + 1 :]]) for node in frame]
                chosen[index] = [
                    node for node, score in zip(frame, scores, strict=True) if score == max(scores)
                ]
    return chosen


def _shared_depth(one: Node, other: Node) -> int:
    return len(posixpath.commonprefix([f"{node.repo}/{node.path}".split("/")[:-1] for node in (one, other)]))
