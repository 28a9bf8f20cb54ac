"""From a stack trace, a logged message, a name or a question to the code that is meant."""

import posixpath
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.errors import KgError, UnknownNameError
from query import names, walk
from query.explain.frames import Frame, fitting, frames_in

_LONGEST = 100_000
_MOST_FRAMES = 200
_MOST_PLACES = 3
_SHORTEST_MATCH = 10
_BUILD_FOLDERS = {"dist", "build", "out", "lib", "src"}
_LIBRARIES = re.compile(r"node_modules|/pkg/mod/|/usr/local/go/|/lib/python[\d.]+/(?!site-packages)|^node:")
_INSTALLED = re.compile(r"/(site|dist)-packages/|/gems/")


class Spot(NamedTuple):
    node: walk.Node
    line: int | None = None
    why: str = ""
    frame: int | None = None  # Counted from the innermost. Several spots share one that kg cannot place.


def locate(store: Store, target: str) -> tuple[str, list[Spot]]:
    """How the target was read, and its places, the most telling first."""
    target = target.encode(errors="replace").decode().strip()
    if len(target) > _LONGEST:
        raise KgError(f"The target has {len(target):,} characters, and the limit is {_LONGEST:,}.")
    if frames := _trace(store, target):
        return "stack trace", frames
    if "\n" not in target:
        try:
            return "name", _named(store, target)
        except UnknownNameError:
            if len(target.split()) < 2:
                raise
    if messages := _messages(store, target):
        return "message", messages
    return "question", _searched(store, target)


def _named(store: Store, name: str) -> list[Spot]:
    found = names.find_all(store, name)
    if len(found) > 1 and {node.label for node in found} != {"Service"}:
        raise names.ambiguous(name, found)
    line = re.search(r":(\d{1,9})$", name)
    return [
        Spot(node, int(line[1]) if line else None)
        for node in walk.nodes(store, (node.id for node in found)).values()
    ]


def _trace(store: Store, text: str) -> list[Spot]:
    @cache
    def files_named(name: str) -> list[dict[str, Any]]:
        return [
            row["node"] for row in store.rows("names/by_name", name=name) if row["node"]["label"] == "File"
        ]

    frames = [frame for frame in frames_in(text) if not _LIBRARIES.search(frame.path)][:_MOST_FRAMES]
    placed = [(frame, lines) for frame in frames if (lines := _candidates(store, frame, files_named))]
    nodes = walk.nodes(store, (id for _, lines in placed for id in lines))
    is_in_doubt = any(len(lines) > 1 for _, lines in placed)
    calls = walk.steps(store, nodes if is_in_doubt else (), outward=["CALLS"])
    chosen = fitting(
        [[nodes[id] for id in lines] for _, lines in placed], {(step.origin, step.node.id) for step in calls}
    )
    spots: dict[str, Spot] = {}
    for index, ((frame, lines), fits) in enumerate(zip(placed, chosen, strict=True)):
        why = f"frame {posixpath.basename(frame.path)}:{frame.line}" + " (one of several such files)" * bool(
            fits[1:]
        )
        for node in fits[:_MOST_PLACES]:
            spots.setdefault(node.id, Spot(node, lines[node.id], why, index))
    return list(spots.values())


def _candidates(
    store: Store, frame: Frame, files_named: Callable[[str], list[dict[str, Any]]]
) -> dict[str, int | None]:
    """The ids that fit a frame best, each with its line if that can be trusted.

    A container's path shares its end with the source. A compiled file keeps names, not lines.
    """
    *folders, file_name = *frame.package.split("."), *frame.path.split("/")
    stem, extension = posixpath.splitext(file_name)
    spellings = [file_name, *(stem + other for other in (".ts", ".tsx") if extension == ".js")]
    # A library's `views.py` or `Filter.java` has functions of the same names as one's own.
    needs_folder = bool(_INSTALLED.search(frame.path) or (frame.package and extension == ".java"))
    ranked = []
    for file in (file for spelling in spellings for file in files_named(spelling)):
        symbols = store.rows("names/symbols_of_file", id=file["id"])
        symbols = [row for row in symbols if row["node"]["kind"] not in FIELD_KINDS]
        called = [row for row in symbols if row["node"]["name"] == frame.name]
        around = [
            row for row in symbols if row["first"] <= frame.line <= row["last"] and file["name"] == file_name
        ]
        meant = (
            [row for row in called if row in around]
            or called
            or sorted(around, key=lambda row: row["last"] - row["first"])
        )
        shared = _shared_folders(folders, file["path"].split("/")[:-1])
        if shared or ((called or (around and not frame.name)) and not needs_folder):
            id, is_on_line = (meant[0]["node"]["id"], meant[0] in around) if meant else (file["id"], True)
            rank = bool(called), shared, file["role"] == "production", bool(meant) and is_on_line
            ranked.append((rank, id, frame.line if is_on_line else None))
    best = max((rank for rank, _, _ in ranked), default=None)
    return {id: line for rank, id, line in sorted(ranked, key=lambda entry: entry[1]) if rank == best}


def _shared_folders(one: list[str], other: list[str]) -> int:
    ends = ([part for part in reversed(parts) if part not in _BUILD_FOLDERS] for parts in (one, other))
    return len(posixpath.commonprefix(list(ends)))


def _messages(store: Store, text: str) -> list[Spot]:
    scored = [
        (score, row["id"], int(line), template)
        for row in store.rows("explain/messages")
        for line, _, template in (entry.partition(":") for entry in row["messages"])
        if (score := _agreement(template, text)) >= _SHORTEST_MATCH
    ]
    best = sorted(scored, key=lambda entry: (-entry[0], entry[1:]))[:_MOST_PLACES]
    found = walk.nodes(store, (id for _, id, _, _ in best))
    return [
        Spot(found[id], line, f'says "{template}"')
        for score, id, line, template in best
        if score * 3 >= best[0][0]
    ]


def _agreement(template: str, text: str) -> int:
    """How many of a template's characters the text has, if it has all in order or is a part of it."""
    position, pieces = 0, template.split("{}")
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return len(text) if text in template else 0
        position += len(piece)
    return sum(map(len, pieces))


def _searched(store: Store, question: str) -> list[Spot]:
    from query.search import run
    from query.search.filters import Filters

    options = run.Options(Filters(kinds=("function", "method"), roles=("production",)))
    hits = run.search(store, question, options, _MOST_PLACES, False).results
    found = walk.nodes(store, (hit.id for hit in hits))
    return [Spot(found[hit.id], None, "a search hit, so only a guess") for hit in hits]
