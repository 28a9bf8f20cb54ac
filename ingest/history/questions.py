"""Reads from git which functions each commit changed, so that its message can serve as a question."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from graph_model.content import text_of
from graph_model.secrets import redact_text
from ingest.languages import language_of
from ingest.scan.git import GitError, git

_MOST_COMMITS = 5_000
_MOST_FILES = 4  # A commit that is wider than this has a message about no function in particular.
_MOST_FUNCTIONS = 5
_FEWEST_WORDS = 4
_TRAILER = re.compile(r"^[\w-]+-(?:by|to|id|on):.*$", re.IGNORECASE | re.MULTILINE)
_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) [AM]\0([^\0]+)\0")


class Change(NamedTuple):
    commit: str
    message: str
    functions: list[tuple[str, str]]  # Each a path and a qualified name.


def changes(root: Path, repo: str, functions: Collection[tuple[str, str]]) -> Iterator[Change]:
    """The commits that changed a few of these functions, the latest first. Raises GitError."""
    paths = {path for path, _ in functions}
    form = "--format=%x00%x00%H%x00%B%x00"
    options = "--raw", "-z", "--no-abbrev", "--no-renames", "--no-merges", "--no-show-signature", "--relative"
    log = os.fsdecode(git(root, "log", f"-{_MOST_COMMITS}", form, *options, "HEAD", "--").stdout)
    _, *fields = re.split(r"\0\0([0-9a-f]{40,64})\0([^\0]*)\0", log)
    for commit, whole, raw in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        message = redact_text(_TRAILER.sub("", whole).strip())
        edits = [edit for edit in _CHANGE.findall(raw) if edit[2] in paths]
        if len(edits) > _MOST_FILES or len(message.split()) < _FEWEST_WORDS:
            continue
        try:
            changed = [
                (path, name) for old, new, path in edits for name in _changed(root, repo, path, old, new)
            ]
        except GitError:  # A partial clone lacks the contents of older files.
            continue
        kept = [function for function in changed if function in functions]
        if kept and len(changed) <= _MOST_FUNCTIONS:
            yield Change(commit, message, kept)


def _changed(root: Path, repo: str, path: str, old: str, new: str) -> list[str]:
    before, after = (_functions(root, f"{repo}/{path}", blob) for blob in (old, new))
    return [name for name, text in after.items() if before.get(name) != text]


def _functions(root: Path, file: str, blob: str) -> dict[str, str]:
    """The text of each function without its white space, so that formatting is no change."""
    language = language_of(file)
    if language is None or not blob.strip("0"):
        return {}
    text = text_of(git(root, "cat-file", "blob", blob).stdout)
    lines = text.split("\n")
    found: dict[str, str] = {}
    for each in language.extract(file, text).definitions:
        if each.kind in ("function", "method"):
            own = "".join("".join(lines[each.start_line - 1 : each.end_line]).split())
            found[each.qualified_name] = found.get(each.qualified_name, "") + own
    return found
