"""Reads such as `app.config["PAGE_SIZE"]`, of constants that a framework copied by their names."""

import re
from collections.abc import Iterator

from graph_model import expressions as ex
from graph_model.code import FileFacts

_HOLDER = re.compile(r"(?i)(config(uration)?|settings|conf|cfg)$")


def settings_keys(facts: FileFacts) -> dict[str, int]:
    """Each with its first line."""
    reads = ((key, line) for holder, key, line in _reads_in_capitals(facts) if _holds(holder))
    return dict(sorted(reads, key=lambda read: -read[1]))


def _holds(holder: ex.Expr) -> bool:
    return _HOLDER.search(ex.last_name(holder)) is not None


def _reads_in_capitals(facts: FileFacts) -> Iterator[tuple[ex.Expr, str, int]]:
    written = [(use.expression, use.line) for use in facts.uses]
    for call in facts.calls:
        callee = call.callee
        written.append((callee, call.line))
        # `config.get("KEY")` and `getattr(config, "KEY")`.
        operands = (callee.base, *call.arguments) if type(callee) is ex.Attr else call.arguments
        if len(operands) > 1 and isinstance(key := operands[1], ex.Text) and key.value.isupper():
            yield operands[0], key.value, call.line
    for expression, line in written:
        while type(expression) is ex.Attr or type(expression) is ex.Index:
            if type(expression) is ex.Attr:
                if expression.name.isupper():
                    yield expression.base, expression.name, line
            elif type(expression.key) is ex.Text and expression.key.value.isupper():
                yield expression.base, expression.key.value, line
            expression = expression.base
