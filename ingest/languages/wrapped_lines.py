"""The line of each name in an `a.b.c` that is spread over several, where its use or call has only one."""

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import Expr


class WrappedLines:
    """Fills `FileFacts.wrapped`. A node in brackets is seen before the brackets, with the same result."""

    def __init__(self, facts: FileFacts) -> None:
        self._facts = facts
        self._last_member: tuple[ex.Attr | None, int] = None, 0  # With the line that it starts on.
        self._last_call = -1

    def note_member(self, member: ex.Attr, node: Node) -> None:
        start, (last, last_start) = node.start_point[0] + 1, self._last_member
        if member is last:
            self.move(member, last_start, start)
            return
        self._last_member = member, start
        if (end := node.end_point[0] + 1) != start:
            self._facts.wrapped.setdefault(start, {})[member.name] = end

    def note_call(self, number: int, node: Node) -> None:
        if number > self._last_call:
            self._last_call, call = number, self._facts.calls[number]
            if isinstance(call.callee, ex.Attr):
                self.move(call.callee.base, node.start_point[0] + 1, call.line)

    def move(self, chain: Expr, start: int, recorded: int) -> None:
        """The chain starts on one line, and its fact has another."""
        while start != recorded and isinstance(chain, ex.Name | ex.Attr | ex.Index):
            if name := ex.last_name(chain):
                self._facts.wrapped.setdefault(recorded, {})[name] = self._facts.line_of(name, start)
            chain = ex.OPAQUE if isinstance(chain, ex.Name) else chain.base
