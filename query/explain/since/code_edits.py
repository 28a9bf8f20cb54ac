"""The edited lines of the source files, by the symbol that they are in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches

from graph_model.change import Edited
from graph_model.graph import Node
from graph_model.ids import file_id
from graph_model.secrets import redact_file
from query.diff.answer import How
from query.diff.comparison import Comparison
from query.diff.edits import Edits
from query.diff.version import Version, text, title

_COMMENT = ("// ", "/// ", "# ", "/*", "* ", "*/")
_LONGEST_LINE = 200
_MOST_COMPARED = 20


@dataclass
class CodeEdit:
    """Of a symbol, or of all the rest of a file."""

    name: str
    old_file: str
    new_file: str
    old_id: str = ""
    new_id: str = ""
    old_lines: list[int] = field(default_factory=list)
    new_lines: list[int] = field(default_factory=list)

    @property
    def change(self) -> How:
        return "changed" if self.old_id and self.new_id else "added" if self.new_id else "removed"


def code_edits(comparison: Comparison) -> Iterator[CodeEdit]:
    """Blank lines and comments are no change, nor are the imports that come with another edit."""
    for old_file, new_file in _pairs(comparison.edits):
        if old_file in comparison.before.facts or new_file in comparison.after.facts:
            by_name = edits_in(comparison, old_file, new_file)
            top = by_name.get("")
            if top and len(by_name) > 1 and _is_of_imports(comparison, top):
                del by_name[""]
            yield from by_name.values()


def edits_in(comparison: Comparison, old_file: str, new_file: str) -> dict[str, CodeEdit]:
    """By the end of each symbol's id, which a moved file keeps. The rest of the file is under no name."""
    old, new = _nodes_in(comparison.before, old_file), _nodes_in(comparison.after, new_file)
    by_name: dict[str, CodeEdit] = {}

    def edit_at(nodes: dict[str, Node], line: int) -> CodeEdit:
        around = (name for name, node in nodes.items() if name and line in _span(node))
        name = min(around, key=lambda name: len(_span(nodes[name])), default="")
        old_id, new_id = (side[name].id if name in side else "" for side in (old, new))
        return by_name.setdefault(name, CodeEdit(title(nodes[name]), old_file, new_file, old_id, new_id))

    removed, added = _edited_lines(comparison.edits, old_file, new_file)
    for line in removed if old else ():
        edit_at(old, line).old_lines.append(line)
    for line in added if new else ():
        edit_at(new, line).new_lines.append(line)
    return by_name


def shown_lines(
    edits: Edits, edit: CodeEdit, failing: int | None
) -> tuple[str | None, str | None, int | None]:
    """One edited line as it was and as it is, with its number: the failing one, or else one rewritten."""
    old, new = edits.old_lines(edit.old_file), edits.new_lines(edit.new_file)
    earlier = {old[line - 1].strip(): line for line in reversed(edit.old_lines[:_MOST_COMPARED])}
    lines = [failing] if failing and failing in edit.new_lines else edit.new_lines[:_MOST_COMPARED]
    for line in lines:
        for like in get_close_matches(new[line - 1].strip()[:_LONGEST_LINE], earlier, n=1):
            return _shown(edit.old_file, old, earlier[like]), _shown(edit.new_file, new, line), line
    was = _shown(edit.old_file, old, edit.old_lines[0]) if edit.old_lines else None
    if lines:
        return was, _shown(edit.new_file, new, lines[0]), lines[0]
    file_edit = edits.of(edit.old_file)
    hunks = file_edit.hunks if file_edit and edit.new_file else ()
    return was, None, next((after.start for before, after in hunks if edit.old_lines[0] in before), None)


def to_blame(edits: Edits, edit: CodeEdit) -> list[Edited]:
    """Its new lines, and the longest line of each run that was removed with none in its place."""
    file_edit, removed = edits.of(edit.old_file), []
    for old, new in file_edit.hunks if file_edit else ():
        texts = [edits.old_lines(edit.old_file)[line - 1].strip() for line in edit.old_lines if line in old]
        if texts and not any(line in new for line in edit.new_lines):
            removed.append(max(texts, key=len))
    return [Edited(edit.new_file or edit.old_file, edit.new_lines, removed)]


def _pairs(edits: Edits) -> Iterator[tuple[str, str]]:
    """Each file before and after. A side is empty where it is absent."""
    yield from ((edits.predecessor(file) or "", file) for file in edits.present)
    yield from ((file, "") for file in edits.removed if not edits.successor(file))


def _edited_lines(edits: Edits, old_file: str, new_file: str) -> tuple[list[int], list[int]]:
    old, new, edit = edits.old_lines(old_file), edits.new_lines(new_file), edits.of(old_file)
    removed = [line for lines, _ in edit.hunks for line in lines] if edit else []
    added = edits.added_lines(new_file) if new_file else []
    if edit and new_file.endswith(".py"):  # Its indentation has a meaning.
        moved = [(a, b) for a, b in edit.kept.items() if old[a - 1].rstrip() != new[b - 1].rstrip()]
        removed, added = [*removed, *(a for a, _ in moved)], [*added, *(b for _, b in moved)]
    return (
        sorted(line for line in removed if _is_code(old[line - 1])),
        sorted(line for line in added if _is_code(new[line - 1])),
    )


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not f"{line.strip()} ".startswith(_COMMENT)


def _is_of_imports(comparison: Comparison, edit: CodeEdit) -> bool:
    sides = (
        (comparison.before, edit.old_file, edit.old_lines),
        (comparison.after, edit.new_file, edit.new_lines),
    )
    return all(
        {one.line for one in version.facts[file].imports}.issuperset(lines)
        for version, file, lines in sides
        if file in version.facts
    )


def _nodes_in(version: Version, file: str) -> dict[str, Node]:
    nodes = version.graph.owned_by(file_id(file)) if file else []
    return {"".join(node.id.split(":", 3)[3:]): node for node in nodes if node.label in ("Symbol", "File")}


def _span(symbol: Node) -> range:
    first = int(text(symbol, "start_line") or text(symbol, "line"))
    return range(first, int(text(symbol, "end_line") or first) + 1)


def _shown(file: str, lines: list[str], line: int) -> str:
    redacted = redact_file(file, "\n".join(lines)).split("\n")
    return "".join(redacted[line - 1 : line]).strip()[:_LONGEST_LINE]
