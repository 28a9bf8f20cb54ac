"""From a git diff to the symbols that it changes. Both sides are parsed: no stored line is trusted."""

import difflib
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

from cypher.progress import Progress
from graph_model import expressions as ex
from graph_model.change import FileChange, FormerUse, OldSide
from graph_model.code import Definition, Field, FileFacts
from graph_model.content import digest_of, text_of
from graph_model.errors import KgError
from graph_model.ids import field_ids, file_id, symbol_id, symbol_ids
from graph_model.place import Place
from graph_model.unseen import Scope, Unseen, unseen_in
from ingest.history.ranges import ranges
from ingest.history.revision import Revision, is_plain_path, substitutes_for

_LARGEST = 2_000_000
_MANIFEST = re.compile(
    r"/(pyproject\.toml|requirements[^/]*\.(txt|in)|package\.json|go\.mod|pom\.xml|build\.gradle(\.kts)?"
    r"|[^/]*\.csproj|Cargo\.toml|Gemfile|composer\.json|mix\.exs)$"
)
_USES = (
    "CALLS",
    "REFERENCES",
    "EXTENDS",
    "IMPLEMENTS",
    "OVERRIDES",
    "IMPORTS",
    "READS_FIELD",
    "WRITES_FIELD",
)


def base_revisions(roots: Mapping[str, Path], revision: str) -> dict[str, Revision]:
    """For each root that has the revision. `main...` is where the branch left main."""
    spans = ranges(roots, re.sub(r"(?<=\.\.\.)HEAD$", "", revision))
    if any(span.head for span in spans.values()):
        raise KgError(
            f"This compares a revision with the working tree. For two, run `kg diff {shlex.quote(revision)}`."
        )
    return {repo: Revision(roots[repo], span.base) for repo, span in spans.items()}


def changes(revisions: Mapping[str, Revision]) -> tuple[list[FileChange], dict[str, str]]:
    """From each revision to the working tree, with its untracked files.

    Beside them come the files that were not compared, each with the reason.
    """
    changed: list[FileChange] = []
    uncompared: dict[str, str] = {}
    for repo, revision in revisions.items():
        reasons = dict(revision.uncompared)
        for path in sorted(revision.candidates):
            file, blob = revision.root / path, revision.blobs.get(path)
            old, was_link = revision.content(path), blob is not None and blob.is_link
            try:
                new, is_link = _now(file)
            except OSError as error:
                reasons[path] = f"cannot be read ({error.strerror})"
                continue
            # Where git cannot make links, it writes each as a file that holds its target's path.
            if old == new:
                continue
            if was_link or is_link:
                reasons[path] = "is a symbolic link that has changed"
            if change := _change(f"{repo}/{path}", None if was_link else old, None if is_link else new):
                changed.append(change)
        uncompared |= {f"{repo}/{path}": reason for path, reason in reasons.items()}
    return changed, uncompared


def _now(file: Path) -> tuple[bytes | None, bool]:
    """A file's content as git sees it, and whether it is a link. No link is followed."""
    if not is_plain_path(file.parent):
        return None, False
    if file.is_symlink():
        return os.fsencode(os.readlink(file)), True  # noqa: PTH115 - pathlib would normalise it.
    return file.read_bytes() if file.is_file() else None, False


def _change(file: str, old: bytes | None, new: bytes | None) -> FileChange | None:
    from ingest.languages import language_of

    sides = [data or b"" for data in (old, new)]
    if any(len(data) > _LARGEST or b"\0\0" in data[:4000] for data in sides):
        return FileChange(file, is_top_level=True)
    texts = [text_of(data) for data in sides]
    lines = [text.split("\n") for text in texts]
    edits = [
        edit[1:]
        for edit in difflib.SequenceMatcher(None, lines[0], lines[1], autojunk=False).get_opcodes()
        if edit[0] != "equal"
    ]
    if not edits and (old is None) == (new is None):
        return None
    spans = [[edit[2 * side : 2 * side + 2] for edit in edits] for side in (0, 1)]
    change = FileChange(file, is_top_level=new is None)
    change.hunks = {
        digest_of(data): [(max(a + (b > a), 1), max(b, 1)) for a, b in own]
        for data, own in zip(sides, spans, strict=True)
    }
    if _MANIFEST.search(file):
        edited = (line for own, all in zip(spans, lines, strict=True) for a, b in own for line in all[a:b])
        change.packages = sorted({word for line in edited for word in re.findall(r"[@\w][\w./:-]*", line)})
    if language := language_of(file):
        facts = [language.extract(file, text) for text in texts]
        before, after = (_owners(file, side.definitions) for side in facts)
        touched = {
            owners.get(number + 1)
            for owners, own, written in zip((before, after), spans, lines, strict=True)
            for start, end in own
            for number in range(start, end)
            if written[number].strip()
        }
        fields = [
            dict(zip(field_ids(file, side.fields, side.definitions), side.fields, strict=True))
            for side in facts
        ]
        touched.update(
            id
            for declared, own in zip(fields, spans, strict=True)
            for id, field in declared.items()
            if field.is_declared
            and not _is_realigned(id, fields, lines)
            and any(start < field.end_line and end >= max(field.start_line, start + 1) for start, end in own)
        )
        rebound = {name for name, _ in _imported(facts[0]) - _imported(facts[1])}
        touched.update(
            id
            for number, id in after.items()
            if rebound & {*re.findall(r"\w+", "".join(lines[1][number - 1 : number]))}
        )
        removed = {*before.values(), *(id for id, field in fields[0].items() if field.is_declared)}
        change.removed = sorted(removed - {*after.values(), *fields[1]}) + [file_id(file)] * (new is None)
        change.symbols = sorted({*filter(None, touched)} - {*change.removed})
        change.is_source, change.is_top_level = True, change.is_top_level or None in touched
    return change


def _is_realigned(id: str, fields: list[dict[str, Field]], lines: list[list[str]]) -> bool:
    """A formatter moves the columns of a struct's other fields when one comes or goes."""
    words = [
        " ".join(written[side[id].start_line - 1 : side[id].end_line]).split() if id in side else None
        for side, written in zip(fields, lines, strict=True)
    ]
    return words[0] == words[1]


def _imported(facts: FileFacts) -> set[tuple[str, ex.Expr]]:
    """The names that a file imports, each with what it stands for. Code that uses one changes with it."""
    found = set()
    for binding in facts.bindings:
        origin = binding.value
        while isinstance(origin, ex.Attr):
            origin = origin.base
        if binding.value is not None and isinstance(origin, ex.Module):
            found.add((binding.name, binding.value))
    return found


def _owners(file: str, definitions: list[Definition]) -> dict[int, str]:
    """The innermost symbol of each line."""
    found: dict[int, str] = {}
    for id, definition in zip(symbol_ids(file, definitions), definitions, strict=True):
        lines = range(definition.start_line, definition.end_line + 1)
        found.update(dict.fromkeys(lines, id or symbol_id(file, definition.qualified_name)))
    return found


def old_side(
    roots: Mapping[str, Path], revisions: Mapping[str, Revision], removed: set[str], progress: Progress
) -> OldSide:
    """Links the old side in memory, for when the stored graph no longer has what was removed."""
    from ingest.cache import Cache
    from ingest.pipeline import build
    from ingest.scan.survey import Survey

    with substitutes_for(revisions) as substitutes:
        # The kg.toml of that revision is not the one that the user chose to ingest.
        graph = build(
            Survey(roots, None, Cache(None), untrusted=True, substitutes=substitutes), progress
        ).graph
    names = {id: str(graph.nodes[id].properties["name"]) for id in sorted(removed) if id in graph.nodes}
    uses = [
        FormerUse(edge.source, edge.type, edge.target, cast(int, edge.properties.get("line")))
        for edge in graph.edges.values()
        if edge.target in removed and edge.type in _USES and edge.source not in removed
    ]
    mentions = [mention for record in unseen_in(graph) for mention in _remaining(roots, record, names)]
    return OldSide(names, uses, mentions)


def _remaining(roots: Mapping[str, Path], record: Unseen, removed: Mapping[str, str]) -> Iterator[Unseen]:
    """A record's mentions of what was removed, at their lines in the working tree."""
    scope, place = record.scope, record.place
    lines = dict(zip(scope.names, record.name_lines, strict=False))
    lines = {name: lines[name] for name in removed.values() if name in lines}
    symbols = zip(scope.symbols, record.symbol_lines, strict=False)
    lines |= {removed[id]: line for id, line in symbols if id in removed}
    text = text_of(_now(roots[place.repo] / place.path)[0] or b"") if lines else ""
    for name, old_line in lines.items():
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        if numbers := [number for number, line in enumerate(text.split("\n"), 1) if word.search(line)]:
            line = min(numbers, key=lambda number: abs(number - old_line))
            yield Unseen(
                Place(place.file, line), record.kind, record.reason, record.remedy, Scope(names=(name,))
            )
