"""How the text of each file changed, and so where each earlier line is now."""

import difflib
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property

from graph_model.place import Place
from graph_model.tree import Tree
from graph_model.versions import changed_keys

_SIMILAR = 0.5  # The share of its lines that a moved file keeps, as in git.
_MOST_PAIRS = 40_000  # Past this, a moved file must keep its name or its content to be recognised.
_LONGEST_EXACT = 2000  # Lines. A longer edit is matched without the commonest lines, which is quicker.


def word(name: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", flags)


class FileEdit:
    """Lines count from 1. A line that was only indented anew is kept."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self.kept: dict[int, int] = {}
        self.hunks: list[tuple[range, range]] = []  # The old lines, and those in their place.
        for is_equal, before, after in _blocks([*map(str.strip, old)], [*map(str.strip, new)]):
            if is_equal:
                self.kept.update(zip(before, after, strict=True))
            else:
                self.hunks.append((before, after))
        self.added = {line for _, after in self.hunks for line in after}


def _blocks(old: list[str], new: list[str]) -> Iterator[tuple[bool, range, range]]:
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    yield True, range(1, start + 1), range(1, start + 1)
    one, other = old[start : len(old) - end], new[start : len(new) - end]
    matcher = difflib.SequenceMatcher(None, one, other, autojunk=len(other) > _LONGEST_EXACT)
    for tag, *bounds in matcher.get_opcodes():
        a, b, c, d = (bound + start + 1 for bound in bounds)
        yield tag == "equal", range(a, b), range(c, d)
    yield True, range(len(old) - end + 1, len(old) + 1), range(len(new) - end + 1, len(new) + 1)


def _common_length(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((count for count, (a, b) in pairs if a != b), min(len(one), len(other)))


def _lines_of(tree: Tree) -> Callable[[str], list[str]]:
    return cache(lambda file: tree.text(file).split("\n") if file in tree else [])


class Edits:
    def __init__(self, before: Tree, after: Tree) -> None:
        self._before, self._after = before, after
        self.old_lines, self.new_lines = _lines_of(before), _lines_of(after)
        differing = sorted(changed_keys(before.digests, after.digests))
        self.removed = [file for file in differing if file not in after]
        self.added = [file for file in differing if file not in before]
        self.changed = [file for file in differing if file in before and file in after]
        self.moved = self._moves()  # The new key of a removed file.
        self.origins = {new: old for old, new in self.moved.items()}
        self._edited = {*self.changed, *self.removed}
        self._edits: dict[str, FileEdit] = {}

    def successor(self, file: str) -> str | None:
        return file if file in self._after else self.moved.get(file)

    def predecessor(self, file: str) -> str | None:
        return file if file in self._before else self.origins.get(file)

    def of(self, file: str) -> FileEdit | None:
        """Of an earlier file. None if it is the same."""
        if file in self._edited and file not in self._edits:
            self._edits[file] = FileEdit(self.old_lines(file), self.new_lines(self.successor(file) or ""))
        return self._edits.get(file)

    def kept(self, place: Place) -> Place | None:
        """Where an earlier line is now, if it is the same."""
        file, edit = self.successor(place.file), self.of(place.file)
        line = edit.kept.get(place.line) if edit and place.line else place.line
        return Place(file, line) if file and line is not None else None

    def rewritten(self, place: Place) -> list[Place]:
        """The lines in the place of an earlier one that was edited."""
        file, edit = self.successor(place.file), self.of(place.file)
        hunks = edit.hunks if edit and file else ()
        return [Place(file or "", line) for old, new in hunks if place.line in old for line in new]

    def is_new(self, place: Place) -> bool:
        """Whether the change added or edited a line."""
        earlier = self.predecessor(place.file)
        edit = self.of(earlier) if earlier else None
        return earlier is None or (edit is not None and place.line in edit.added)

    def text(self, place: Place) -> str:
        """Of a line after the change. Secrets are still in it."""
        return "".join(self.new_lines(place.file)[place.line - 1 : place.line]) if place.line else ""

    def added_lines(self, file: str) -> list[int]:
        earlier = self.predecessor(file)
        if earlier is None:
            return list(range(1, len(self.new_lines(file)) + 1))
        return sorted(edit.added) if (edit := self.of(earlier)) else []

    def added_text(self, file: str) -> str:
        return "\n".join(self.text(Place(file, line)) for line in self.added_lines(file))

    @cached_property
    def present(self) -> list[str]:
        """The files that the change wrote."""
        return sorted({*self.changed, *self.added})

    def nearest_with(self, pattern: re.Pattern[str], place: Place, before: int, after: int) -> Place | None:
        """A statement may take several lines, and a fact has only one of them."""
        lines = range(max(place.line - before, 1), place.line + after + 1)
        places = (Place(place.file, line) for line in sorted(lines, key=lambda line: abs(line - place.line)))
        return next((near for near in places if pattern.search(self.text(near))), None)

    def _moves(self) -> dict[str, str]:
        is_small = len(self.removed) * len(self.added) <= _MOST_PAIRS
        groups: dict[str, list[str]] = {}
        for file in self.added:
            for key in (self._after.digests[file], _likeness(file, is_small)):
                groups.setdefault(key, []).append(file)
        old_set = cache(lambda file: {*map(str.strip, self.old_lines(file))} - {""})
        new_set = cache(lambda file: {*map(str.strip, self.new_lines(file))} - {""})
        pairs = []
        for old in self.removed:
            for new in groups.get(self._before.digests[old]) or groups.get(_likeness(old, is_small), []):
                share = len(old_set(old) & new_set(new)) / max(len(old_set(old)), len(new_set(new)), 1)
                if share >= _SIMILAR:
                    pairs.append((-share, posixpath.basename(old) != posixpath.basename(new), old, new))
        moves: dict[str, str] = {}
        taken = set()
        for *_, old, new in sorted(pairs):
            if old not in moves and new not in taken:
                moves[old] = new
                taken.add(new)
        return moves


def _likeness(file: str, by_extension: bool) -> str:
    """Only files that agree in this are compared."""
    return posixpath.splitext(file)[1] if by_extension else posixpath.basename(file)
