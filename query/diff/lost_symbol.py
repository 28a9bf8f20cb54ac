"""A symbol that some line no longer leads to: what became of it, and what may stand in for it."""

import difflib
import re
from functools import cached_property

from graph_model.code import FIELD_KINDS, FileFacts
from graph_model.graph import Node
from graph_model.ids import file_id, symbol_id
from graph_model.place import Place
from query.diff.answer import How
from query.diff.comparison import Comparison
from query.diff.edits import word
from query.diff.version import place_of, span_of, text, title

_SEVERAL_WORDS = re.compile(r"[a-z\d][A-Z]|[^\W_]_+[^\W_]|[A-Z]{2}[a-z]")
_CALLS_SUPER = r"\b(?:super|parent|base)(?:\([^()]*\))?(?:\.|::){}\b|\bsuper\b(?![.(:])"
_MARKS_OVERRIDES = ("java", "kotlin", "csharp")
_CASELESS_IN_PHP = ("function", "method")  # A class's name also finds its file.
_PROBE = (
    r"(?:\bhasattr|\brespond_to\?|\b(?:const_)?defined\??|_exists|\btypeof)[( ][^)\n]*\bNAME\b"
    r"|\btry:(?:\n.*){0,3}\n.*\bimport\b.*\bNAME\b(?:.*\n){1,4}\s*except\b.*(?:Import|ModuleNotFound)Error"
)
_SAME_BODY = 0.6  # The share of its lines that a renamed symbol keeps.


class LostSymbol:
    def __init__(self, comparison: Comparison, id: str, overloads: list[Node]) -> None:
        self._comparison = comparison
        self._edits = comparison.edits
        self.id = id
        self.overloads = overloads
        self.node = overloads[0]
        self.name = text(self.node, "name")
        self.file = place_of(self.node).file
        self.is_field = text(self.node, "kind") in FIELD_KINDS
        self.is_untyped = text(self.node, "language") in ("python", "ruby", "javascript", "php")
        self.is_member = title(self.node) != self.name
        self.parent = symbol_id(self.file, title(self.node).removesuffix(self.name).removesuffix("."))
        self.written = word(self.name)
        if self.is_field:  # A compiler may write its accessors.
            accessor = re.escape(self.name[:1].upper() + self.name[1:])
            self.written = re.compile(rf"{self.written.pattern}|\b(?:get|set|is){accessor}\b")
        self.is_gone = id not in comparison.after.nodes and not self.is_unread

    def fate(self) -> tuple[How, str]:
        """With the end of a sentence that says so."""
        if not self.is_gone:
            return "changed", "can no longer be reached under that name"
        if self._successor is None:
            return "removed", f"was removed from {Place(self.file).path}"
        if not self.has_moved:
            return "renamed", f"was renamed to {title(self._successor)}"
        holder = "" if title(self._successor) == title(self.node) else f"{title(self._successor)} in "
        return "moved", f"was moved to {holder}{place_of(self._successor).path}"

    @property
    def has_moved(self) -> bool:
        return self._successor is not None and text(self._successor, "name") == self.name

    @property
    def is_only_recased(self) -> bool:
        """PHP finds functions and methods in any letter case."""
        is_caseless = text(self.node, "language") == "php" and text(self.node, "kind") in _CASELESS_IN_PHP
        successor = text(self._successor, "name") if is_caseless and self.is_gone and self._successor else ""
        return successor != self.name and successor.lower() == self.name.lower()

    def is_probed_in(self, file: str) -> bool:
        """Whether that file asks if it exists, and so may be ready for its absence."""
        probe = _PROBE.replace("NAME", re.escape(self.name))
        return self.is_untyped and bool(re.search(probe, self._comparison.after.tree.text(file)))

    def is_named_at(self, place: Place) -> bool:
        """Whether that later line has its name or an accessor's, and does not mean a variable by it."""
        names = {match[0] for match in self.written.finditer(self._edits.text(place))}
        return bool(names) and not (names == {self.name} and self._is_shadowed_at(place))

    def _is_shadowed_at(self, place: Place) -> bool:
        facts = self._comparison.after.facts.get(place.file)
        if facts is None or re.search(rf"\w\.{re.escape(self.name)}\b", self._edits.text(place)):
            return False
        is_key = any((self.name, place.line) in one.names for one in facts.initializers)
        return not is_key and _is_bound_around(facts, self.name, place.line)

    @cached_property
    def quoted(self) -> re.Pattern[str] | None:
        """How a mock, a registry or reflection would name it. None if that could mean something else."""
        name, forms = re.escape(self.name), []
        if self.is_unique and not self.is_field:
            forms.append(rf"""[(,]\s*(?::{name}\b|["'](?:[\w.]+\.)?{name}["'])""")
        if text(self.node, "language") == "ruby" and self.name[0].isupper() and self.has_no_namesake:
            forms.append(rf"(?<![\w:]):{name}\b|(?:^|[(,{{])\s*{name}:\s")  # A symbol, or a hash's key
        return re.compile("|".join(forms)) if forms else None

    @cached_property
    def importers(self) -> set[str]:
        """The earlier files that imported its file."""
        before = self._comparison.before
        return {
            place_of(before.nodes[edge.source]).file
            for edge in before.incoming(file_id(self.file), "IMPORTS")
        }

    @cached_property
    def holders(self) -> set[str]:
        """The ids of where code would look for it: its class, or the modules that may pass it on."""
        if not self.is_member:
            return set(map(file_id, (self.file, *self.importers)))
        containers = self._comparison.before.incoming(self.node.id, "CONTAINS")
        return {self.parent, *(edge.source for edge in containers if edge.source.startswith("sym:"))}

    @cached_property
    def is_unique(self) -> bool:
        """Whether its name can hardly mean anything else. One of several words is seldom a library's too."""
        return self.has_no_namesake and bool(_SEVERAL_WORDS.search(self.name))

    @cached_property
    def has_no_namesake(self) -> bool:
        is_declared = self._comparison.lookups.is_declared(self.name, text(self.node, "language"))
        return not is_declared and not self.was_override

    @property
    def is_local(self) -> bool:
        holder = self._comparison.before.nodes.get(self.parent)
        return holder is not None and text(holder, "kind") in ("function", "method")

    @cached_property
    def is_unread(self) -> bool:
        """Whether it may still be written, in a file that was skipped or could not be parsed."""
        before, after = self._comparison.before, self._comparison.after
        if self.file not in after.unread:
            return False
        if self.file not in after.tree:
            return True
        if self.file in before.unread:
            is_rewritten = self.written.search(self._edits.added_text(self.file))
            return bool(self._edits.kept(place_of(self.node)) or is_rewritten)
        return bool(self.written.search(after.tree.text(self.file)))

    @cached_property
    def was_override(self) -> bool:
        definitions = self._comparison.before.facts[self.file].definitions
        if any("override" in one.traits for one in definitions if one.qualified_name == title(self.node)):
            return True
        return bool(re.search(_CALLS_SUPER.format(re.escape(self.name)), "\n".join(self._body)))

    @property
    def was_own(self) -> bool:
        """Whether a library's base class is sure not to have it too."""
        is_private = self.name.startswith(("_", "#")) and bool(_SEVERAL_WORDS.search(self.name))
        is_of_model = "required" in self.node.properties
        is_unmarked = text(self.node, "language") in _MARKS_OVERRIDES and not self.was_override
        holder = self._comparison.before.nodes.get(self.parent)
        is_of_enum = self.name.isupper() and holder is not None and "Enum)" in text(holder, "signature")
        return is_private or is_of_model or is_unmarked or is_of_enum

    @cached_property
    def may_be_generated(self) -> bool:
        """Whether a build step, a macro, a new base class or a new import may supply it now."""
        if text(self.node, "role") in ("generated", "vendored") and self.file not in self._edits.changed:
            return True
        if not self.is_member and self.file in self._comparison.after.facts:
            return opens_more(self._comparison, self.file)
        if self.parent not in self._comparison.after.nodes or not self.is_gone:
            return False
        as_data = re.compile(rf"""(?<![\w:]):{re.escape(self.name)}\b|["']{re.escape(self.name)}["']""")
        return self.has_new_header or bool(as_data.search(self._edits.added_text(self.file)))

    @property
    def has_new_header(self) -> bool:
        """Whether the change edits the bases or the decorators of its class."""
        holder = self._comparison.after.nodes[self.parent]
        header = (Place(self.file, line) for line in range(span_of(holder).start, place_of(holder).line + 1))
        edited = (self._edits.text(place).lstrip() for place in header if self._edits.is_new(place))
        # A record declares its fields in its header.
        was_in_header = (
            place_of(self.node).line == place_of(self._comparison.before.nodes.get(self.parent, holder)).line
        )
        return not was_in_header and any(not line.startswith(("//", "/*", "*", "# ")) for line in edited)

    @property
    def is_redeclared(self) -> bool:
        """Whether it is still a member, in another form, which kg may fail to follow."""
        return self.is_member and not self.is_gone and not self._edits.kept(place_of(self.node))

    @cached_property
    def _body(self) -> list[str]:
        return _body_of(self.node, self._edits.old_lines(self.file))

    @cached_property
    def _successor(self) -> Node | None:
        """The new symbol with its name, or with its body in its place."""
        added = [
            one for one in self._comparison.added("Symbol") if text(one, "kind") == text(self.node, "kind")
        ]
        namesakes = [node for node in added if text(node, "name") == self.name]
        if namesakes:
            return max(namesakes, key=lambda node: title(node) == title(self.node))
        file, holder = self._edits.successor(self.file), title(self.node).removesuffix(self.name)
        siblings = [
            one for one in added if place_of(one).file == file and title(one) == holder + text(one, "name")
        ]
        best = max(siblings, key=self._likeness, default=None)
        return best if best and self._likeness(best) > _SAME_BODY else None

    def _likeness(self, other: Node) -> float:
        """Of the two bodies, but for their names."""
        own = [word(self.name).sub("", line) for line in self._body]
        lines = _body_of(other, self._edits.new_lines(place_of(other).file))
        return difflib.SequenceMatcher(
            None, own, [word(text(other, "name")).sub("", line) for line in lines]
        ).ratio()


def opens_more(comparison: Comparison, file: str) -> bool:
    """Whether a new wildcard import or include may bring names from a library."""
    facts, edits = comparison.after.facts[file], comparison.edits
    can_open = any(scope.opens for scope in facts.scopes) or facts.language in ("c", "cpp", "ruby")
    places = (Place(file, one.line) for one in facts.imports if can_open and not one.names)
    return any(
        edits.is_new(place) and all(one.label != "File" for one in comparison.new_targets(place, "IMPORTS"))
        for place in places
    )


def _is_bound_around(facts: FileFacts, name: str, line: int) -> bool:
    """Whether the file declares that name, or a function around the line has it as a variable."""

    def is_around(index: int) -> bool:
        while index > 0 and facts.scopes[index].definition < 0:
            index = facts.scopes[index].parent
        holder = facts.definitions[facts.scopes[index].definition] if index > 0 else None
        return holder is None or holder.start_line <= line <= holder.end_line

    scopes = {one.scope for one in facts.bindings if one.name == name and (one.scope or one.definition >= 0)}
    scopes.update(
        index for index, scope in enumerate(facts.scopes) if any(one.name == name for one in scope.parameters)
    )
    return any(
        index >= 0 and facts.scopes[index].kind not in ("class", "extension") and is_around(index)
        for index in scopes
    )


def _body_of(symbol: Node, lines: list[str]) -> list[str]:
    return [line.strip() for line in lines[place_of(symbol).line - 1 : span_of(symbol).stop - 1]]
