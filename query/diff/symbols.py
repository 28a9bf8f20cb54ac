"""Symbols that are gone or out of reach, and the code that still names them."""

import difflib
import re
from collections.abc import Iterator
from functools import cached_property

from graph_model.code import FIELD_KINDS
from graph_model.graph import Node
from graph_model.ids import file_id, symbol_id
from graph_model.occurrences import Occurrence
from graph_model.place import Place
from graph_model.unseen import Scope
from query.diff.answer import Break, How, User
from query.diff.comparison import Comparison
from query.diff.edits import word
from query.diff.version import is_exact, place_of, span_of, text, title

USES = ("CALLS", "REFERENCES", "READS_FIELD", "WRITES_FIELD", "EXTENDS", "IMPLEMENTS")
# A name of several words is unlikely to be a library's too.
_DISTINCTIVE = re.compile(r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|[A-Z]{2}[a-z]")
_CALLS_SUPER = r"\b(?:super|parent|base)(?:\([^()]*\))?(?:\.|::){}\b|\bsuper\b(?![.(:])"
_SAME_BODY = 0.6  # The share of its lines that a renamed symbol keeps.
_LINES_OF_A_STATEMENT = 60
_MOST_MENTIONS = 5  # In one file that kg has no parser for.


def symbol_breaks(comparison: Comparison) -> Iterator[Break]:
    """A member of a class that is gone is part of the class's break."""
    before = comparison.before
    lost = {edge.target for edge in comparison.lost(*USES)} | {
        node.id for node in comparison.removed("Symbol")
    }
    groups: dict[str, list[Node]] = {}  # Overloads go together.
    for node in (before.nodes[id] for id in sorted(lost)):
        groups.setdefault(re.sub(r"~\d+$", "", node.id), []).append(node)
    removals: dict[str, _Removal] = {}
    for id, nodes in sorted(groups.items(), key=lambda group: len(group[0])):
        removal = removals[id] = _Removal(comparison, id, nodes)
        holder = removals.get(removal.parent)
        removal.outermost = holder.outermost if holder and holder.is_gone else removal
    for removal in removals.values():
        outermost = removal.outermost
        if outermost is not removal and outermost.users:
            outermost.users += removal.former_users()
        else:
            removal.users = removal.former_users() + removal.other_users()
    yield from (removal.as_break() for removal in removals.values() if removal.users)


class _Removal:
    """A symbol that some line no longer leads to."""

    def __init__(self, comparison: Comparison, id: str, overloads: list[Node]) -> None:
        self._comparison = comparison
        self._edits = comparison.edits
        self._id = id
        self._node = overloads[0]
        self._overloads = overloads
        self._name = text(self._node, "name")
        self._word = word(self._name)
        if text(self._node, "kind") in FIELD_KINDS:  # A compiler may write its accessors.
            accessor = re.escape(self._name[:1].upper() + self._name[1:])
            self._word = re.compile(rf"{self._word.pattern}|\b(?:get|set|is){accessor}\b")
        self._file = place_of(self._node).file
        self.parent = symbol_id(self._file, title(self._node).removesuffix(self._name).removesuffix("."))
        self.is_gone = id not in comparison.after.nodes and not self._is_unread()
        self.outermost = self
        self.users: list[User] = []

    def former_users(self) -> list[User]:
        """The lines that led to it, and those in their files that now name it in vain."""
        users = []
        for file, lines in self._former_lines.items():
            occurrences = self._comparison.lookups.occurrences(file, self._name)
            for occurrence in occurrences:
                if (is_sure := self._verdict(occurrence, file, lines.get(occurrence.line))) is not None:
                    users.append(self._user(Place(file, occurrence.line), is_sure))
            # A keyword argument, a key of a literal and the like are uses that only their edge tells of.
            for line in (
                lines.keys() - {occurrence.line for occurrence in occurrences} if self.is_gone else ()
            ):
                place = Place(file, line)
                if self._word.search(self._edits.text(place)) and not self._edits.is_new(place):
                    users.append(self._user(place, lines[line] and not self._successor_is_twin))
        return users + list(self._orphaned_overrides())

    def _orphaned_overrides(self) -> Iterator[User]:
        """A method that is marked as an override must have something to override."""
        before, after = self._comparison.before, self._comparison.after
        for edge in before.incoming(self._node.id, "OVERRIDES") if self.is_gone else ():
            override = after.nodes.get(edge.source)
            if override and not after.outgoing(override.id, "OVERRIDES") and not self._may_be_inherited():
                place = place_of(override)
                definitions = after.facts[place.file].definitions
                if any(one.line == place.line and "override" in one.traits for one in definitions):
                    yield self._comparison.user(place, is_exact(edge) and not self._may_be_generated())

    def other_users(self) -> list[User]:
        """Imports, new code, and uses that kg could not resolve before the change either."""
        if not self.is_gone or not self._is_visible():
            return []
        comparison = self._comparison
        importers = comparison.before.incoming(file_id(self._file), "IMPORTS")
        files = {self._edits.successor(place_of(comparison.before.nodes[e.source]).file) for e in importers}
        files.update(
            self._edits.present, comparison.lookups.files_naming(self._name) if self._is_unique else ()
        )
        users = [
            self._user(Place(file, occurrence.line), is_sure)
            for file in sorted(filter(None, files - self._former_lines.keys()))
            for occurrence in comparison.lookups.occurrences(file, self._name)
            if (is_sure := self._verdict(occurrence, file, None)) is not None
        ]
        return users + list(self._mentions())

    def as_break(self) -> Break:
        name, successor = title(self._node), self._successor
        change: How
        if not self.is_gone:
            change, told = "changed", "can no longer be reached under that name"
        elif successor is None:
            change, told = "removed", f"was removed from {place_of(self._node).path}"
        elif text(successor, "name") == self._name:
            holder = "" if title(successor) == name else f"{title(successor)} in "
            change, told = "moved", f"was moved to {holder}{place_of(successor).path}"
        else:
            change, told = "renamed", f"was renamed to {title(successor)}"
        kind = "field" if text(self._node, "kind") in FIELD_KINDS else "symbol"
        return Break(self._id, kind, change, name, f"{name} {told}.", self.users)

    def _verdict(self, occurrence: Occurrence, file: str, was_exact: bool | None) -> bool | None:
        """Whether it is sure to fail, or None if it is no use of this symbol that may fail.

        `was_exact` is None for a line that did not lead to the symbol.
        """
        resolution, at = occurrence.resolution, occurrence.imported_at
        if resolution == "outside" and at and was_exact is not None and not self._edits.is_new(at):
            resolution = "missing"  # The module is gone, and so its name passes for a library's.
        if resolution in ("found", "outside") or self._is_unread():
            return None
        if resolution == "unknown":
            is_possible = was_exact is not None or (self._is_unique and self._is_member)
            is_edited = self._edits.is_new(Place(file, occurrence.line))
            is_possible &= self._is_unique or (not is_edited and not self._successor_is_twin)
            return False if self.is_gone and is_possible else None
        is_held = not self._holders.isdisjoint(occurrence.holders)
        is_bare = not occurrence.is_member and not self._is_member
        if was_exact is None and not is_held and not (is_bare and self._may_mean_it(file, at)):
            return None
        if resolution == "inheritable":
            return self._verdict_on_inherited(was_exact)
        if resolution == "global" and self._may_be_inherited() and self._is_member:
            return None
        if resolution == "global" and not self._former_lines.get(file):
            return False
        if not self.is_gone and occurrence.is_member and was_exact is None:
            return None
        is_doubtful = resolution == "global" and self._gained_opens(file)
        return was_exact is not False and not is_doubtful and not self._may_be_generated()

    def _verdict_on_inherited(self, was_exact: bool | None) -> bool | None:
        if not self.is_gone or self._may_be_inherited():
            return None
        # Where overriding needs no mark, only a name of several words is unlikely to be the library's.
        is_marked = text(self._node, "language") in ("java", "kotlin", "csharp")
        is_own = is_marked or (bool(was_exact) and self._is_private())
        return is_own and was_exact is not False and not self._may_be_generated()

    def _may_mean_it(self, file: str, imported_at: Place | None) -> bool:
        """Of a bare name that stands for nothing."""
        if imported_at and imported_at.file != file:
            return False
        return bool(self._former_lines.get(file)) or (self._is_unique and imported_at is None)

    @cached_property
    def _former_lines(self) -> dict[str, dict[int, bool]]:
        """For each file, the lines in place of those that led to it, with whether that was exact."""
        comparison, lines = self._comparison, dict[str, dict[int, bool]]()
        for edge in (edge for node in self._overloads for edge in comparison.before.incoming(node.id, *USES)):
            if (edge.source, edge.type, edge.target, "") in comparison.after.graph.edges:
                continue
            for old in comparison.before.places(edge):
                kept = self._edits.kept(old)
                if file := self._edits.successor(old.file):
                    lines.setdefault(file, {})
                for place in [kept] if kept else self._edits.rewritten(old):
                    targets = comparison.new_targets(place, *USES)
                    if all(text(target, "name") != self._name for target in targets):
                        lines[place.file][place.line] = is_exact(edge) or lines[place.file].get(
                            place.line, False
                        )
        # A line that leads to a namesake now is no use of this one, but an import above it may still be.
        return lines

    @cached_property
    def _holders(self) -> set[str]:
        """Where code would look for it."""
        if not self._is_member:
            importers = self._comparison.before.incoming(file_id(self._file), "IMPORTS")
            return {file_id(self._file), *(edge.source for edge in importers)}
        containers = self._comparison.before.incoming(self._node.id, "CONTAINS")
        return {self.parent, *(edge.source for edge in containers if edge.source.startswith("sym:"))}

    @cached_property
    def _is_member(self) -> bool:
        return title(self._node) != self._name

    @cached_property
    def _is_unique(self) -> bool:
        """Whether a use of its name can hardly mean anything else."""
        is_declared = self._comparison.lookups.is_declared(self._name, text(self._node, "language"))
        return bool(_DISTINCTIVE.search(self._name)) and not is_declared and not self._may_be_inherited()

    def _is_visible(self) -> bool:
        holder = self._comparison.before.nodes.get(self.parent)
        return holder is None or text(holder, "kind") not in ("function", "method")

    def _is_private(self) -> bool:
        return self._name.startswith(("_", "#")) and bool(_DISTINCTIVE.search(self._name))

    def _is_unread(self) -> bool:
        """Whether it is still written, in a file that was skipped or could not be parsed."""
        after = self._comparison.after
        if not any(problem.place.file == self._file for problem in after.problems):
            return False
        if all(problem.place.file != self._file for problem in self._comparison.before.problems):
            return self._file not in after.tree or bool(self._word.search(after.tree.text(self._file)))
        return self._file not in after.tree or self._edits.kept(place_of(self._node)) is not None

    def _may_be_inherited(self) -> bool:
        """Whether it overrode something, which is still there."""
        definitions = self._comparison.before.facts[self._file].definitions
        if any("override" in one.traits for one in definitions if one.qualified_name == title(self._node)):
            return True
        return bool(re.search(_CALLS_SUPER.format(re.escape(self._name)), "\n".join(self._old_text)))

    def _may_be_generated(self) -> bool:
        """Whether a build step, a macro or a new base class may make it now."""
        if text(self._node, "role") in ("generated", "vendored") and self._file not in self._edits.changed:
            return True
        holder = self._comparison.after.nodes.get(self.parent)
        if holder is None or not self.is_gone:
            return False
        header = range(span_of(holder).start, place_of(holder).line + 1)
        is_header_new = any(self._is_new_code(Place(self._file, line)) for line in header)
        quoted = re.compile(rf"""(?<![\w:]):{re.escape(self._name)}\b|["']{re.escape(self._name)}["']""")
        return is_header_new or bool(quoted.search(self._edits.added_text(self._file)))

    def _is_new_code(self, place: Place) -> bool:
        is_comment = self._edits.text(place).lstrip().startswith(("//", "/*", "*", "# "))
        return self._edits.is_new(place) and not is_comment

    def _gained_opens(self, file: str) -> bool:
        """Whether a new wildcard import or include may bring the name from a library."""
        facts = self._comparison.after.facts[file]
        specs = [one for one in facts.imports if not one.names and self._edits.is_new(Place(file, one.line))]
        return any(not self._comparison.new_targets(Place(file, one.line), "IMPORTS") for one in specs)

    def _mentions(self) -> Iterator[User]:
        """In templates, configuration and texts that may name it."""
        names = (self._name,) if self._is_unique else ()
        for item in self._comparison.before.unseen.touching(Scope(names=names, symbols=(self._node.id,))):
            file = self._edits.successor(f"{item.repo}/{item.path}")
            if file and item.names and not self._successor_is_twin:
                kept = self._edits.kept(Place(f"{item.repo}/{item.path}", item.line or 0))
                if kept and self._word.search(self._edits.text(kept)):
                    yield self._user(kept, is_sure=False)

    def _user(self, place: Place, is_sure: bool) -> User:
        named = self._edits.nearest_with(self._word, place, _LINES_OF_A_STATEMENT, _LINES_OF_A_STATEMENT)
        return self._comparison.user(named or place, is_sure)

    @cached_property
    def _old_text(self) -> list[str]:
        lines = self._edits.old_lines(self._file)
        return [line.strip() for line in lines[place_of(self._node).line - 1 : span_of(self._node).stop - 1]]

    @property
    def _successor_is_twin(self) -> bool:
        return self._successor is not None and text(self._successor, "name") == self._name

    @cached_property
    def _successor(self) -> Node | None:
        """The new symbol with its name, or with its body in its place."""
        added = [
            one for one in self._comparison.added("Symbol") if text(one, "kind") == text(self._node, "kind")
        ]
        namesakes = [node for node in added if text(node, "name") == self._name]
        if twins := [node for node in namesakes if title(node) == title(self._node)] or namesakes:
            return twins[0]
        file, holder = self._edits.successor(self._file), title(self._node).removesuffix(self._name)
        best, best_share = None, _SAME_BODY
        for node in added:
            name = text(node, "name")
            if place_of(node).file == file and title(node).removesuffix(name) == holder:
                lines = self._edits.new_lines(file)[place_of(node).line - 1 : span_of(node).stop - 1]
                renamed = [self._word.sub(lambda _, name=name: name, line) for line in self._old_text]  # type: ignore[misc]
                share = difflib.SequenceMatcher(None, renamed, [*map(str.strip, lines)]).ratio()
                if share > best_share:
                    best, best_share = node, share
        return best
