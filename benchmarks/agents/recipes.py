"""What an agent does for a task, with grep and with kg. Each gives the text of every call that it makes.

grep has its best case. It is narrowed to the language's files, and nothing is read to tell namesakes apart
or to see which value overrides which. To find where something is done, both read the same way: a window at
each hit, the most promising first, until the answer is in view.
"""

import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.agents.tasks import Project, Task, places_in

_BEFORE, _AFTER = 10, 50  # The lines of a read, around a hit.
_MOST_READS = 10
_NOT_TESTS = [":!*test*"]

Tool = Callable[[str, dict[str, object]], str]


def with_grep(task: Task, project: Project, root: Path) -> list[str]:
    if task.kind == "value":
        return [_grep(root, "-wF", task.subject)]
    if task.kind != "where":
        return [_grep(root, "-wF", task.subject.rpartition(".")[2], "--", *project.source)]
    listing = _grep(root, "-iE", "|".join(task.keywords), "--", *project.source, *_NOT_TESTS)
    hits = [
        (path, int(line), text.lower())
        for path, line, text in (row.split(":", 2) for row in listing.splitlines())
    ]

    def promise(hit: tuple[str, int, str]) -> tuple[int, int]:
        near = [text for path, line, text in hits if path == hit[0] and -_BEFORE <= line - hit[1] < _AFTER]
        return sum(any(word in text for text in near) for word in task.keywords), len(near)

    ranked = sorted(hits, key=promise, reverse=True)
    return _read_until_answered(task, root, listing, ((path, line) for path, line, _ in ranked))


def with_kg(task: Task, root: Path, call: Tool) -> list[str]:
    """The tool that its description offers for the task, with its defaults."""
    if task.kind == "where":
        listing = call("search", {"query": task.subject})
        hits = ((path.removeprefix(f"{root.name}/"), line) for path, line in places_in(listing))
        return _read_until_answered(task, root, listing, hits)
    calls: dict[str, tuple[str, dict[str, object]]] = {
        "callers": ("callers", {"name": task.subject}),
        "value": ("show", {"name": task.subject, "environment": "prod"}),
        "before-edit": ("impact", {"names": [task.subject]}),
        "after-edit": ("diff", {}),
    }
    return [call(*calls[task.kind])]


def _grep(root: Path, *arguments: str) -> str:
    return subprocess.run(
        ["git", "-C", root, "grep", "-nI", *arguments], capture_output=True, text=True
    ).stdout


def _read_until_answered(task: Task, root: Path, listing: str, hits: Iterable[tuple[str, int]]) -> list[str]:
    """A hit alone does not show that code does something, so there is at least one read."""
    reads: list[str] = []
    seen: set[tuple[str, int]] = set()
    for path, line in hits:
        if len(reads) == _MOST_READS or (reads and task.is_answered_by(reads)):
            break
        if (path, line) not in seen and (root / path).is_file():
            window = list(enumerate((root / path).read_text().splitlines(), 1))[
                max(0, line - 1 - _BEFORE) : line - 1 + _AFTER
            ]
            seen.update((path, number) for number, _ in window)
            reads.append("\n".join((path, *(f"{number}\t{text}" for number, text in window))))
    return [listing, *reads]
