"""HCL's native syntax, read with tree-sitter's grammar."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cache

from tree_sitter import Node, Parser

from graph_model.place import Place
from infra_parsers.terraform.language import syntax
from infra_parsers.terraform.language.syntax import Expression, ParseError
from infra_parsers.terraform.language.templates import TemplateReader, identifiers, spelling
from infra_parsers.terraform.language.values import EvaluationError, LimitError, text, to_number

MAX_NESTING = 50

_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_GROUPING = {"expression", "operation", "unary_operation", "binary_operation", "conditional"}
_WRAPPERS = {"literal_value", "collection_value", "template_expr", "for_expr"}
_STEPS = {"get_attr", "index", "splat"}
_CONSTANTS = {"true": True, "false": False, "null": None}
# What the grammar lacks: an exponent with no fraction, and the `::` in a provider's function.
_UNPARSABLE = re.compile(rb'(?<![\w."])(?<!\w-)\d+[eE][-+]?\d+\b|::(?=[\w-]+(?:::[\w-]+)?\()')
_END_OF_TEMPLATE = "END_OF_THE_WHOLE_TEMPLATE"


def parse_file(file: str, source: str) -> syntax.Block:
    """The file's body, as a block with no type."""
    reader = _Reader(file, source + "\n")
    return reader.block(reader.root, "", ())


def parse_expression(place: Place, source: str) -> Expression:
    reader = _Reader(place.file, f"x = ({source}\n)\n", place.line - 1)
    return reader.block(reader.root, "", ()).attributes["x"].expression


def parse_template(place: Place, source: str) -> Expression:
    """A template that stands alone: a file for `templatefile`, or a string in the JSON syntax."""
    if "${" not in source and "%{" not in source:
        return syntax.Literal(text(source, place))
    reader = _Reader(place.file, f"x = <<{_END_OF_TEMPLATE}\n{source}\n{_END_OF_TEMPLATE}\n", place.line - 2)
    node = reader.root
    while node.type != "heredoc_template":
        node = _members(node)[-1]
    return reader.templates.heredoc(node, final_newline=False)


@cache
def _parser() -> Parser:
    from tree_sitter_language_pack import get_parser

    return get_parser("hcl")


def _members(node: Node, *types: str) -> list[Node]:
    return [child for child in node.children if (child.type in types if types else child.type != "comment")]


def _flatten(node: Node) -> Iterator[Node]:
    """Operands and operators in a row, since the grammar nests `a ? b : c ? d : e` the wrong way."""
    pending = [node]
    while pending:
        node = pending.pop()
        if node.type in _GROUPING:
            pending += reversed(_members(node))
        else:
            yield node


class _Reader:
    def __init__(self, file: str, source: str, lines_before: int = 0) -> None:
        self._file, self._lines_before, self._depth = file, lines_before, 0
        encoded = source.encode()
        self._source = encoded
        # The grammar is given digits in their place, and every text is cut from the real source.
        parsable = _UNPARSABLE.sub(lambda token: b"0" * len(token[0]), encoded)
        self.root = fault = _parser().parse(parsable).root_node
        self.templates = TemplateReader(encoded, self._place, self._expression)
        if self.root.has_error:
            while inner := next((child for child in fault.children if child.has_error), None):
                fault = inner
            raise ParseError(self._place(fault))

    def _place(self, node: Node) -> Place:
        return Place(self._file, max(1, node.start_point.row + 1 + self._lines_before))

    def _descend(self, node: Node) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise ParseError(self._place(node), f"it is nested more than {MAX_NESTING} deep")

    def block(self, node: Node, kind: str, labels: tuple[str, ...]) -> syntax.Block:
        self._descend(node)
        block = syntax.Block(kind, labels, self._place(node), node.end_point.row + 1)
        for body in _members(node, "body"):
            for child in _members(body, "attribute"):
                value = self._expression(_members(child, "expression")[0])
                attribute = syntax.Attribute(value, self._place(child), child.end_point.row + 1)
                block.attributes[identifiers(child)[0]] = attribute
            for child in _members(body, "block"):
                names = [spelling(name).strip('"') for name in _members(child, "identifier", "string_lit")]
                block.blocks.append(self.block(child, names[0], tuple(names[1:])))
        self._depth -= 1
        return block

    def _expression(self, node: Node) -> Expression:
        try:
            return self._conditional(deque(_flatten(node)))
        except (EvaluationError, LimitError) as error:
            raise ParseError(self._place(node), str(error)) from None

    def _expressions(self, node: Node) -> tuple[Expression, ...]:
        return tuple(map(self._expression, _members(node, "expression")))

    def _conditional(self, row: deque[Node]) -> Expression:
        self._descend(row[0])
        found = self._binary(row, 0)
        if row and row[0].type == "?":
            row.popleft()
            then = self._conditional(row)
            row.popleft()
            found = syntax.Conditional(found, then, self._conditional(row))
        self._depth -= 1
        return found

    def _binary(self, row: deque[Node], lowest: int) -> Expression:
        left = self._term(row)
        while row and _PRECEDENCE.get(row[0].type, -1) >= lowest:
            operator = row.popleft().type
            left = syntax.Operation(operator, (left, self._binary(row, _PRECEDENCE[operator] + 1)))
        return left

    def _term(self, row: deque[Node]) -> Expression:
        first = row.popleft()
        if first.type in ("-", "!"):
            self._descend(first)
            operand = self._term(row)
            self._depth -= 1
            return syntax.Operation(first.type, (operand,))
        if first.type == "(":
            found = self._conditional(row)
            row.popleft()
        else:
            found = self._primary(first)
        return self._steps(found, row)

    def _steps(self, found: Expression, row: deque[Node]) -> Expression:
        while row and row[0].type in _STEPS:
            step = row.popleft()
            inner = _members(step)[-1]
            if inner.type == "full_splat":
                row.extendleft(reversed(_members(inner, *_STEPS)))
                found = syntax.Splat(found, self._steps(syntax.SPLAT_ITEM, row))
            elif inner.type == "attr_splat":
                # The older `.*` takes only the dotted steps that follow; a bracket indexes its result.
                row.extendleft(reversed(_members(inner, *_STEPS)))
                dotted: deque[Node] = deque()
                while row and row[0].type in ("get_attr", "index") and spelling(row[0]).startswith("."):
                    dotted.append(row.popleft())
                found = syntax.Splat(found, self._steps(syntax.SPLAT_ITEM, dotted))
            elif inner.type == "new_index":
                found = syntax.Index(found, self._expressions(inner)[0])
            else:
                key = spelling(inner)
                is_position = key.startswith(".")
                found = syntax.Index(
                    found, syntax.Literal(to_number(key[1:].strip()) if is_position else key)
                )
        return found

    def _primary(self, node: Node) -> Expression:
        while node.type in _WRAPPERS:
            node = _members(node)[0]
        match node.type:
            case "variable_expr":
                return syntax.Name(spelling(node))
            case "numeric_lit" if not spelling(node).startswith("0x"):
                return syntax.Literal(
                    to_number(self._source[node.start_byte : node.end_byte].decode().strip())
                )
            case "bool_lit" | "null_lit":
                return syntax.Literal(_CONSTANTS[spelling(node)])
            case "string_lit" | "quoted_template":
                return self.templates.quoted(node)
            case "heredoc_template":
                return self.templates.heredoc(node)
            case "tuple":
                return syntax.Tuple(self._expressions(node))
            case "object":
                return self._object(node)
            case "function_call":
                arguments = (_members(node, "function_arguments") or [node])[0]
                expand = bool(_members(arguments, "ellipsis"))
                return syntax.Call(identifiers(node)[0], self._expressions(arguments), expand)
            case "for_tuple_expr" | "for_object_expr":
                return self._for(node)
        raise ParseError(self._place(node))

    def _object(self, node: Node) -> Expression:
        keys, values, places = [], [], []
        for element in _members(node, "object_elem"):
            key, value = self._expressions(element)
            bare = isinstance(key, syntax.Name) and not spelling(element).startswith(("(", '"'))
            key = syntax.Literal("null") if re.match(r"null\s*[=:]", spelling(element)) else key
            keys.append(syntax.Literal(syntax.dotted(key)[0]) if bare else key)
            values.append(value)
            places.append(self._place(element))
        return syntax.Object(tuple(keys), tuple(values), tuple(places))

    def _for(self, node: Node) -> Expression:
        intro = _members(node, "for_intro")[0]
        *key, value = self._expressions(node)
        return syntax.For(
            identifiers(intro),
            self._expressions(intro)[0],
            value,
            key=next(iter(key), None),
            condition=next((self._expressions(test)[0] for test in _members(node, "for_cond")), None),
            group=bool(_members(node, "ellipsis")),
        )
