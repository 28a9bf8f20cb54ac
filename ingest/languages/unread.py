"""The identifiers of a source file that its lowering never looked at, or that the parser could not place."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from graph_model.code import FileFacts
from graph_model.expressions import last_name

# With the look-behind second, the engine skips quickly to each possible first byte.
_WORD = re.compile(rb"[A-Za-z_\x80-\xff](?<![\w\x80-\xff].)[\w\x80-\xff]*")
_NOT_CODE = re.compile(
    r"comment|string|heredoc|regex|text|literal|content|escape|shebang|label|character|symbol"
)


def unread_names(facts: FileFacts, root: Node, source: bytes, unread: bytearray) -> dict[str, int]:
    """Each with its first line. `unread` is the source, with what was read blanked out."""
    occurrences = list(_identifiers(root, source, unread))
    if not occurrences:
        return {}
    # A lowering may find calls by other means, and an error may hold code that was lowered after all.
    known = {(last_name(call.callee), call.line) for call in facts.calls}
    known.update((definition.name, definition.line) for definition in facts.definitions)
    return dict(occurrence for occurrence in reversed(occurrences) if occurrence not in known)


def _identifiers(root: Node, source: bytes, unread: bytearray) -> Iterator[tuple[str, int]]:
    for error in errors(root):
        unread[error.start_byte : error.end_byte] = source[error.start_byte : error.end_byte]
    keywords: set[bytes] = set()
    position = 0
    while word := _WORD.search(unread, position):
        start, position = word.span()
        is_variable = source[start - 1 : start] == b"$" and source[start - 3 : start] != b"::$"
        if (spelling := source[start:position]) in keywords or (is_variable and spelling.islower()):
            continue
        node = root.descendant_for_byte_range(start, position) or root
        if comment := _comment_around(node):
            position = max(position, comment.end_byte)
        elif _NOT_CODE.search(node.type):
            # An attribute may name a function by a text, as `with = "parse_date"` does.
            if b"_" in spelling and source[start - 1 : start] == source[position : position + 1] == b'"':
                yield spelling.decode(errors="replace"), node.start_point[0] + 1
            if not node.named_child_count:
                position = max(position, node.end_byte)
        elif node.is_named:
            line = node.start_point[0] + source.count(b"\n", node.start_byte, start) + 1
            yield spelling.decode(errors="replace"), line
        else:
            keywords.add(spelling)


def _comment_around(node: Node) -> Node | None:
    """Some grammars give a comment children."""
    if "comment" in node.type:
        return node
    parent = node.parent if node.is_named else None
    return parent if parent and "comment" in parent.type else None


def errors(root: Node) -> Iterator[Node]:
    waiting = [root] if root.has_error else []
    while waiting:
        node = waiting.pop()
        if node.is_error:
            yield node
        else:
            waiting += (child for child in node.children if child.has_error)
