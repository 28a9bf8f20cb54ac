"""The fields that a Django query names in its keywords and texts."""

from collections.abc import Iterator

from tree_sitter import Node

from graph_model import expressions as ex
from graph_model.code import Call, Mode
from graph_model.expressions import Expr

_KEYWORDS: dict[str, Mode] = {
    **dict.fromkeys(("filter", "exclude", "get"), "read"),
    **dict.fromkeys(("create", "update"), "write"),
    **dict.fromkeys(("get_or_create", "update_or_create"), "update"),
}
_TEXTS = ("values", "values_list", "order_by", "only", "defer", "select_related", "prefetch_related")


class Querysets:
    def __init__(self) -> None:
        self._models: dict[int, Expr] = {}  # For each call in a chain from `Charge.objects`, the Charge.

    def accesses(self, number: int, call: Call, parts: list[Node]) -> Iterator[tuple[ex.Attr, Node, Mode]]:
        """`parts` are the call's arguments as they are written."""
        match call.callee:
            case ex.Attr(ex.Attr(model, "objects"), method):
                self._models[number] = model
            case ex.Attr(ex.Result(before), method) if before in self._models:
                model = self._models[number] = self._models[before]
            case _:
                return
        keywords = (part for part in parts if part.type == "keyword_argument")
        for (lookup, _), part in zip(call.keywords, keywords, strict=True) if method in _KEYWORDS else ():
            yield _first_field(model, lookup), part, _KEYWORDS[method]
        for argument, part in zip(call.arguments, parts, strict=False) if method in _TEXTS else ():
            if isinstance(argument, ex.Text):
                yield _first_field(model, argument.value.lstrip("-")), part, "read"


def _first_field(model: Expr, lookup: str) -> ex.Attr:
    return ex.Attr(model, lookup.partition("__")[0])
