"""The line on which a name is written. Facts have the lines of calls, and none inside a text."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property

from graph_model.tree import Tree
from ingest.link.wire.database.sql import UNKNOWN_NAME

_WORD = re.compile(r"\\[ntr]|(\w+)")  # An escaped line end is no part of the next word.
_MOST_SKIPPED = 16  # Words of code between two words of a text that is put together from parts.
_FILLERS = ("NULL", UNKNOWN_NAME)  # They stand for placeholders and computed parts.
_ENOUGH = 20  # So many words in a row are the text, though the rest of it comes from elsewhere.
_MOST_STARTS = 30
_LONGEST_CALL = 60  # In lines.


class SourceLines:
    def __init__(self, tree: Tree, file: str) -> None:
        self._tree, self._file = tree, file

    @cached_property
    def _lines(self) -> list[str]:
        return self._tree.text(self._file).split("\n")

    @cached_property
    def _words(self) -> tuple[list[str], list[int]]:
        """And the line of each."""
        lines = enumerate(self._lines, 1)
        pairs = [(word, number) for number, line in lines for word in _WORD.findall(line) if word]
        return [word for word, _ in pairs], [number for _, number in pairs]

    def line(self, number: int) -> str:
        return "".join(self._lines[number - 1 : number])

    def of_argument(self, name: str, call_line: int) -> int:
        lines = enumerate(self._lines[call_line - 1 : call_line + _LONGEST_CALL], call_line)
        holding = ((number, line) for number, line in lines if name in line)
        return next((n for n, line in holding if re.search(rf"\b{re.escape(name)}\b", line)), call_line)

    def of_text(self, text: str, call_line: int) -> Callable[[int], int]:
        """From an offset in a text that a call is given to its line. For another file's text, the call's."""
        matches = [match for match in _WORD.finditer(text) if match[1]]
        wanted, offsets = [match[1] for match in matches], [match.start() for match in matches]
        words, numbers = self._words
        starts = [index for index, word in enumerate(words) if word == wanted[0]] if wanted else []
        starts.sort(key=lambda index: (abs(numbers[index] - call_line), -index))
        best: dict[int, int] = {}
        best_score, written = 0.0, sum(word not in _FILLERS for word in wanted)
        for start in starts[:_MOST_STARTS]:
            lines, skipped = self._aligned(wanted, start)
            if (score := len(lines) - skipped / _MOST_SKIPPED) > best_score:
                best, best_score = lines, score
            if len(lines) == written and skipped <= len(wanted) - written:
                break
        if len(best) < min(_ENOUGH, 0.75 * written):
            best = {}
        return lambda offset: best.get(max(bisect_right(offsets, offset + 1) - 1, 0), call_line)

    def _aligned(self, wanted: list[str], start: int) -> tuple[dict[int, int], int]:
        """The line of each word that follows in its order from a start, and how many others lie between."""
        words, numbers = self._words
        lines, position = {}, start
        for index, word in enumerate(wanted):
            # One word alone may belong to a part that comes from elsewhere, so a jump needs two.
            pair = [word for word in wanted[index : index + 2] if word not in _FILLERS]
            ahead = range(position, position + _MOST_SKIPPED) if word not in _FILLERS else ()
            for at in ahead:
                needed = pair[:1] if at <= position + 1 else pair
                if words[at : at + len(needed)] == needed:
                    lines[index], position = numbers[at], at + 1
                    break
        return lines, position - start - len(lines)
