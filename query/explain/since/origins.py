"""The edited lines behind a change to an environment, which rendering may have carried far."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from graph_model.change import Edited
from graph_model.ids import environment_id
from graph_model.place import Place
from query.diff.answer import Change
from query.diff.comparison import Comparison
from query.diff.version import file_of, place_of, texts
from query.explain.since.build_files import LOCK_FILE

_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_MOST_WORDS = 4
_CONTEXT = 40  # How many lines above an edit may name the service that it is about.


class _Hunk(NamedTuple):
    old_file: str
    new_file: str
    old: range
    new: range


class Origins:
    def __init__(self, comparison: Comparison, environment: str | None) -> None:
        self._edits, self._after = comparison.edits, comparison.after
        node = self._after.nodes.get(environment_id(environment or ""))
        inputs = zip(texts(node, "input_repos"), texts(node, "inputs"), strict=True) if node else ()
        self._inputs = [f"{repo}/{path}".removesuffix("/.") for repo, path in inputs]
        self._environment = environment or ""

    def of(self, change: Change) -> list[Edited]:
        """Nothing when no edit fits, or when several fit alike."""
        place = Place(f"{change.repo}/{change.path}", change.line or 0) if change.path else None
        if place and change.kind == "flag" and (edited := self._of_flag(place)):
            return edited
        if place and place.line and self._edits.is_new(place) and self._says(change, place):
            return [Edited(place.file, [place.line], [])]
        # Each word may come from another line, as an image's registry and its tag do.
        gained = _words(change.after) - _words(change.before)
        origins: list[Edited] = []
        for word in sorted(gained, key=(change.after or "").rfind, reverse=True)[:_MOST_WORDS] or [""]:
            scored = [fit for hunk in self._hunks for fit in self._fits(change, word, place, hunk)]
            best = max((score for score, _ in scored), default=None)
            fitting = [edited for score, edited in scored if score == best]
            origins += fitting if len(fitting) == 1 and fitting[0] not in origins else ()
        return origins

    def _says(self, change: Change, place: Place) -> bool:
        """The place of an image or a scale is that of its whole service."""
        is_of_service = change.kind in ("image", "scale")
        return not is_of_service or not _words(change.after).isdisjoint(_words(self._edits.text(place)))

    def _of_flag(self, place: Place) -> list[Edited]:
        """A flag's definition runs to the next one, or to where its indentation ends."""
        lines = self._edits.new_lines(place.file)
        indents = [len(line) - len(line.lstrip()) if line.strip() else len(line) + 999 for line in lines]
        below = range(place.line + 1, len(lines) + 1)
        defined = self._after.graph.edges_of_type("DEFINES_FLAG")
        others = {edge.properties.get("line") for edge in defined if file_of(edge.properties) == place.file}
        end = next((n for n in below if n in others or indents[n - 1] < indents[place.line - 1]), below.stop)
        span = range(place.line, end)
        written = [line for line in self._edits.added_lines(place.file) if line in span]
        removed = [
            max(self._old_texts(hunk), key=len)
            for hunk in self._hunks
            if hunk.new_file == place.file and not hunk.new and hunk.new.start - 1 in span
        ]
        return [Edited(place.file, written, removed)] if written or removed else []

    def _fits(
        self, change: Change, gained: str, place: Place | None, hunk: _Hunk
    ) -> Iterator[tuple[tuple[int, ...], Edited]]:
        """The lines with a word that the value gained. With none, the hunk must have one that it lost."""
        lost = _words(change.before) - _words(change.after) if change.after else _words(change.name)
        removed = [line for line in self._old_texts(hunk) if lost & _words(line)]
        lines = self._edits.new_lines(hunk.new_file)
        written = [line for line in hunk.new if gained in _words(lines[line - 1])]
        file = hunk.new_file or hunk.old_file
        is_input = any(f"{file}/".startswith(f"{key}/") for key in self._inputs)
        parts = set(re.split(r"[./]", file))
        for line in written or [hunk.new.start] * bool(removed and not gained):
            is_inside = place is not None and self._is_inside(place, Place(file, line))
            above = [_words(text) for text in reversed(lines[max(line - _CONTEXT, 0) : line])]
            nearness = next((_CONTEXT - up for up, words in enumerate(above) if change.service in words), 0)
            is_named = bool(nearness) or (change.service or change.name) in parts
            if is_inside or is_input + is_named + bool(removed) >= 2:
                has_name = bool(above) and change.name in above[0]
                score = (
                    bool(removed),
                    is_inside,
                    is_input,
                    self._environment in parts,
                    has_name,
                    is_named,
                    nearness,
                )
                yield score, Edited(file, [line], []) if written else Edited(file, [], removed[:1])

    def _is_inside(self, start: Place, place: Place) -> bool:
        """Whether it follows in the same file, before the next service is declared."""
        is_after = start.file == place.file and start <= place
        return is_after and not any(start < other <= place for other in self._service_places)

    @cached_property
    def _service_places(self) -> set[Place]:
        return set(map(place_of, self._after.graph.labelled("Service")))

    def _old_texts(self, hunk: _Hunk) -> list[str]:
        return [self._edits.old_lines(hunk.old_file)[line - 1].strip() for line in hunk.old]

    @cached_property
    def _hunks(self) -> list[_Hunk]:
        """Of the files that are no source code. A lock file deploys nothing, and is slow to compare."""
        edits, hunks = self._edits, list[_Hunk]()
        for file in (*edits.changed, *edits.removed):
            if file not in self._after.facts and not LOCK_FILE.search(file):
                edit = edits.of(file)
                hunks += (
                    _Hunk(file, edits.successor(file) or "", *pair) for pair in (edit.hunks if edit else ())
                )
        added = (
            file for file in edits.added if not edits.predecessor(file) and file not in self._after.facts
        )
        return hunks + [_Hunk("", file, range(0), range(1, len(edits.new_lines(file)) + 1)) for file in added]


@lru_cache(maxsize=1 << 14)
def _words(value: str | None) -> frozenset[str]:
    return frozenset(_WORD.findall(value or ""))
