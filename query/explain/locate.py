"""From a stack trace, a logged message, a name or a question to the code that is meant."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from cypher.store import Store
from graph_model.code import FIELD_KINDS
from graph_model.errors import KgError, UnknownNameError
from query import names, walk

_LONGEST = 100_000
_MOST_FRAMES = 60
_MOST_PLACES = 3
_SHORTEST_MATCH = 10
_FRAMES = (
    re.compile(r'File "(?P<path>[^"]+)", line (?P<line>\d+)(?:, in (?P<name>\w+))?'),
    re.compile(
        r"at (?:\S+/)?(?P<package>[\w.$]+)\.[\w$]+\.(?P<name>[\w$<>]+)\((?P<path>[\w$]+\.\w+):(?P<line>\d+)\)"
    ),
    re.compile(r"at \S*?(?P<name>\w+)\([^()]*\) in (?P<path>\S.*?):line (?P<line>\d+)"),
    re.compile(
        r"^\s*(?:at (?:async )?(?:(?:new )?\S*?(?P<name>\w+) (?:\[as \w+\] "
        r")?\()?)?(?P<path>[^\s(]*[/\\][^\s()]*?\.\w+):(?P<line>\d+)(?::\d+\)?| \+0x\w+|:in .*)?\s*$"
    ),
)
_BUILD_FOLDERS = {"dist", "build", "out", "lib", "src"}
_LIBRARIES = re.compile(r"node_modules|/pkg/mod/|/usr/local/go/|/lib/python[\d.]+/(?!site-packages)|^node:")


class Spot(NamedTuple):
    node: walk.Node
    line: int | None = None
    why: str = ""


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
    frames = [
        found
        for line in text.splitlines()
        if len(line) < 1000
        for found in [next(filter(None, (p.search(line) for p in _FRAMES)), None)]
        if found
    ]
    frames = (
        frames[::-1] if frames and frames[0].re is _FRAMES[0] else frames
    )  # Python has the innermost last.
    spots = {
        spot.node.id: spot
        for frame in reversed(frames[:_MOST_FRAMES])
        for spot in _frame(store, frame.groupdict())
    }
    return list(spots.values())[::-1]


def _frame(store: Store, frame: dict[str, str]) -> Iterator[Spot]:
    """A container's path shares its end with the source. A compiled file keeps names, not lines."""
    path, name, line = frame["path"].replace("\\", "/"), frame.get("name"), int(frame["line"][:9])
    parts = [*(frame.get("package") or "").split("."), *path.split("/")]
    stem, extension = posixpath.splitext(parts[-1])
    spellings = [parts[-1], *(stem + other for other in (".ts", ".tsx") if extension == ".js")]
    files = [
        file
        for one in spellings
        for file in store.rows("names/by_name", name=one)
        if file["node"]["label"] == "File"
    ]
    ranked = []
    for file in () if _LIBRARIES.search(path) else (row["node"] for row in files):
        symbols = store.rows("names/symbols_of_file", id=file["id"])
        symbols = [row for row in symbols if row["node"]["kind"] not in FIELD_KINDS]
        called = [row for row in symbols if row["node"]["name"] == name]
        around = [row for row in symbols if row["first"] <= line <= row["last"] and file["name"] == parts[-1]]
        meant = (
            [row for row in called if row in around]
            or called
            or sorted(around, key=lambda row: row["last"] - row["first"])
        )
        shared = _shared_folders(parts[:-1], file["path"].split("/")[:-1])
        if called or shared or (around and not name):
            id, is_on_line = (meant[0]["node"]["id"], meant[0] in around) if meant else (file["id"], True)
            ranked.append(
                ((bool(called), shared, file["role"] == "production"), id, line if is_on_line else None)
            )
    best = [entry for entry in ranked if entry[0] == max(rank for rank, _, _ in ranked)]
    for _, id, at in best[:_MOST_PLACES]:
        yield Spot(
            walk.nodes(store, [id])[id],
            at,
            f"frame {parts[-1]}:{line}" + " (one of several such files)" * bool(best[1:]),
        )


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
