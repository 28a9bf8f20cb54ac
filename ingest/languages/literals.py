"""The type that an object literal has from where it stands, and so the fields that its keys set."""

from collections.abc import Callable

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.fields import Fields

HOLDING = (ex.Entries, ex.Items, ex.Choice)  # They are literals, or may hold some.


class Literals:
    def __init__(self, fields: Fields, item_type: Callable[[Expr], Expr]) -> None:
        self._item_type = item_type
        self._fields = fields
        self._parts: dict[int, tuple[ex.Entries, list[Node]]] = {}  # Holding each keeps its id its own.

    def add(self, entries: list[tuple[str, Expr]], parts: list[Node]) -> ex.Entries:
        literal = ex.Entries(tuple(entries))
        self._parts[id(literal)] = literal, parts
        return literal

    def expect(self, value: Expr | None, type: Expr | None) -> None:
        if not isinstance(value, HOLDING) or type is None or type == OPAQUE:
            return
        if not isinstance(value, ex.Entries):
            inner = self._item_type(type) if isinstance(value, ex.Items) else type
            for part in ex.inner_expressions(value):
                self.expect(part, inner)
        elif id(value) in self._parts:
            keys = zip(value.entries, self._parts.pop(id(value))[1], strict=True)
            self._fields.initialize(type, [(key, part) for (key, _), part in keys if key != ex.SPREAD])
            for key, entry in value.entries:
                self.expect(entry, type if key == ex.SPREAD else ex.Attr(type, key))
