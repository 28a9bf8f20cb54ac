"""Syntax trees: parsing with tree-sitter, and the lines of nodes and of errors."""

import re
from functools import cache

from tree_sitter import Node, Parser


def parse(grammar: str, source: bytes) -> Node:
    return _parser(grammar).parse(source).root_node


@cache
def _parser(grammar: str) -> Parser:
    from tree_sitter_language_pack import get_parser

    return get_parser(grammar)  # type: ignore[arg-type]


def spaces(code: bytes) -> bytes:
    """As many bytes, with the same line ends."""
    return re.sub(rb"[^\n]", b" ", code)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row


def first_error(node: Node) -> int:
    """A semicolon that Kotlin's grammar wants before a brace on the same line is hidden, and is no error."""
    waiting = [node] if node.has_error else []
    while waiting:
        node = waiting.pop()
        inner = [child for child in node.children if child.has_error]
        if node.is_error or not (inner or node.type in ("class_body", "enum_class_body")):
            return line_of(node)
        waiting += reversed(inner)
    return 0
