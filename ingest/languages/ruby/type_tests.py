"""What a test of an object's class, such as `node.is_a?(Text)`, says of a variable."""

from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.code import FileFacts
from graph_model.expressions import Expr

CORE_CLASSES = ("String", "Array", "Hash", "Integer", "Float", "Symbol")
_TESTS = ("is_a?", "kind_of?", "instance_of?")
_FINDING = ("find", "detect")
_SELECTING = ("select", "filter", "find_all")


def instance_of(cls: Expr) -> Expr | None:
    """None for a core class, since it says less than is known already, such as a list's elements."""
    name = ex.last_name(cls)
    return ex.Typed(cls) if name[:1].isupper() and name not in CORE_CLASSES else None


def proven_types(facts: FileFacts, condition: Expr) -> Iterator[tuple[str, Expr]]:
    """The variables whose class is known where the condition holds, each with an instance of it."""
    if isinstance(condition, ex.Operation) and condition.operator == "and":
        for operand in condition.operands:
            yield from proven_types(facts, operand)
    elif isinstance(condition, ex.Result):
        test = facts.calls[condition.call]
        match test.callee, test.arguments:
            case ex.Attr(ex.Name(variable), name), (cls,) if name in _TESTS and (type := instance_of(cls)):
                yield variable, type


def selected_by_type(facts: FileFacts, method: str, arguments: list[Expr]) -> Expr | None:
    """What `grep(Text)` and `find { |node| node.is_a?(Text) }` give, whatever they search."""
    element = None
    match arguments:
        case [ex.Defined(scope)] if method in (*_FINDING, *_SELECTING):
            block = facts.scopes[scope]
            if len(block.parameters) == len(block.results) == 1:
                element = dict(proven_types(facts, block.results[0][1])).get(block.parameters[0].name)
        case [cls] if method == "grep" and not ex.last_name(cls).isupper():  # That is a pattern's name.
            element = instance_of(cls)
    return element if element is None or method in _FINDING else ex.Typed(ex.Name("Array"), (element,))
