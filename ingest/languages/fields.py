"""Recording the fields that a file declares, and the accesses to fields that are no plain uses."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Access, Field, FieldKind, Initializer, Mode
from graph_model.expressions import Expr
from ingest.languages.field_annotations import annotated_requirement, annotated_wire_name
from ingest.languages.parsing import last_line_of, line_of

if TYPE_CHECKING:
    from ingest.languages.lowering import Lowering

_LONGEST_TYPE = 300


class Fields:
    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._facts = lowering.facts
        self._positions: dict[tuple[int, str], int] = {}  # By class and name.

    def declare(
        self,
        name: str,
        node: Node,
        type: Node | str | None = None,
        *,
        kind: FieldKind = "field",
        name_node: Node | None = None,
        annotations: Sequence[Expr] = (),
        wire_name: str = "",
        required: bool | None = None,
        is_promoted: bool = False,
    ) -> None:
        """Of the class that is being lowered. Its annotations overrule `wire_name` and `required`."""
        scope = self._lowering.nearest("class")
        known = self._positions.get((scope, name))
        if known is not None and self._facts.fields[known].is_declared:
            return
        if field := self._add(scope, name, node, type):
            marks = [self._facts.calls[mark.call] for mark in annotations if isinstance(mark, ex.Result)]
            stated = annotated_requirement(marks)
            field.kind, field.line = kind, line_of(name_node or node)
            field.is_declared, field.is_promoted = True, is_promoted
            field.wire_name = annotated_wire_name(marks) or wire_name
            field.required = required if stated is None else stated

    def imply(self, scope: int, name: str, node: Node, type: Node | None = None) -> None:
        """A method assigns to a member of its receiver, in a language where that makes a field."""
        if (scope, name) not in self._positions:
            self._add(scope, name, node, type)

    def nest(self, name: str, first: int) -> None:
        """Those from position `first` on, which its type declared, are parts of this field."""
        fields, holder = self._facts.fields, self._positions.get((self._lowering.scope, name))
        if holder is None:
            return
        start = len(fields[holder].qualified_name) - len(name)
        for field in fields[first:holder]:
            field.qualified_name = f"{fields[holder].qualified_name}.{field.qualified_name[start:]}"
            field.holder = holder if field.holder < 0 else field.holder

    def access(self, target: Expr, node: Node, mode: Mode) -> None:
        if isinstance(target, ex.Name | ex.Attr):
            self._facts.accesses.append(Access(self._lowering.scope, line_of(node), target, mode))

    def initialize(self, made: Expr, names: Iterable[tuple[str, Node]]) -> None:
        if lines := tuple((name, line_of(node)) for name, node in names if name):
            self._facts.initializers.append(Initializer(self._lowering.scope, made, lines))

    def _add(self, scope: int, name: str, node: Node, type: Node | str | None) -> Field | None:
        if scope < 0 or name in ("", "_"):
            return None
        parent = self._lowering.enclosing_definition(scope)
        holder = self._facts.scopes[scope]
        around = self._facts.definitions[parent].qualified_name if parent >= 0 else ""
        extended = ex.last_name(holder.extends) if holder.extends and holder.definition < 0 else ""
        if isinstance(type, Node):
            type = self._lowering.source[type.start_byte : type.end_byte].decode(errors="replace")
        written = " ".join((type or "").lstrip(":").split())[:_LONGEST_TYPE]
        field = Field(
            name, ".".join(filter(None, (around, extended, name))), scope, parent, line_of(node),
            line_of(node), last_line_of(node), f"{name}: {written}" if written else "",
        )  # fmt: skip
        position = self._positions.setdefault((scope, name), len(self._facts.fields))
        self._facts.fields[position : position + 1] = [field]
        return field
