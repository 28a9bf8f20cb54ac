"""The expression languages of Jinja, Django, Twig and Thymeleaf, as far as they name things."""

import re

from graph_model import expressions as ex
from graph_model.expressions import OPAQUE, Expr
from ingest.languages.fragments import Fragments
from ingest.languages.markup import Piece, closing, split

STRING = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_OPERAND = re.compile(rf"{STRING}|(\|\s*|\bis\s+(?:not\s+)?|[#@.]|)(?<!\w)([^\W\d]\w*)(?![\w]|\s*=(?!=))")
_POSTFIX = re.compile(r"\??\.(\w+)|[(\[]")
_KEYWORDS = frozenset({
    "and", "or", "not", "in", "if", "else", "as", "with", "only", "true", "false", "none", "null",
    "True", "False", "None", "new", "eq", "ne", "lt", "gt", "le", "ge", "reversed", "recursive",
})  # fmt: skip
_DEEPEST = 20


class PathLowering(Fragments):
    """Operators are passed over. What is left is paths such as `order.lines[0].price()`, and filters."""

    def expression(self, code: Piece, depth: int = 0) -> Expr:
        """The value of its first path."""
        paths: list[Expr] = []
        at = 0
        while depth < _DEEPEST and (operand := _OPERAND.search(code.text, at)):
            at, mark, name = operand.end(), (operand[1] or "").strip(), code.group(operand, 2)
            if name.text and name.text not in _KEYWORDS:
                path, at = self._path(code, at, name, self.root(mark, name), depth)
                paths.append(path)
        return paths[0] if paths else OPAQUE

    def root(self, mark: str, name: Piece) -> Expr:
        """What a path starts from. The mark is what stands before its first name, such as `|`."""
        raise NotImplementedError

    def _path(self, code: Piece, at: int, name: Piece, path: Expr, depth: int) -> tuple[Expr, int]:
        for _ in range(_DEEPEST):
            step = _POSTFIX.match(code.text, at)
            if step is None or (end := step.end() if step[1] else closing(code.text, at)) < 0:
                break
            inner = [] if step[1] else split(code.cut(at + 1, end - 1), ",")
            values = [self.expression(part, depth + 1) for part in inner if part.text.strip()]
            if step[1] and path != OPAQUE:
                name = code.group(step)
                path = ex.Element(path) if step[1].isdigit() else ex.Attr(path, step[1])
            elif path != OPAQUE:
                path = self.call_at(name, path, *values) if step[0] == "(" else ex.Element(path)
            at = end
        if isinstance(path, ex.Name | ex.Attr):
            self.use_at(name, path)
        return path, at
