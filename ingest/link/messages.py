"""The texts that code logs and raises, so that a pasted line can be led back to it."""

import re
from typing import cast

from graph_model import expressions as ex
from ingest.link.program import Program
from ingest.resolve.units import Site, Unit

_SPEAKING = re.compile(
    r"(?i).*(error|exception|fault)f?|(log)?(warn|info|debug|fatal|critical|trace|panic)\w*!?|log|e?print(f|ln)?!?|raise|abort"
    r"|bail!|anyhow!|expect|context|wrapf?|writeline|.*(unavailable|failed|denied|found|timeout)"
    r"|(is|not|requirenon|checknot)null|istrue|has(text|length)|check(argument|state)|invariant"
)
_FIELD = re.compile(r"%(?:\(\w+\))?[-+#0]?\d*(?:\.\d+)?[a-zA-Z]|\{[^{}]*\}")
_SHORTEST = 10
_LONGEST = 300


def note_messages(program: Program, unit: Unit) -> None:
    for site in unit.sites() if unit.role == "production" else ():
        call = site.call
        if call.arguments and _is_speaking(site):
            for text in (
                text for argument in call.arguments[:3] if len(text := _template(argument, site)) >= _SHORTEST
            ):
                node = program.graph.nodes[program.actor(site.at)]
                cast(list[str], node.properties.setdefault("messages", [])).append(
                    f"{call.line}:{text[:_LONGEST]}"
                )


def _is_speaking(site: Site) -> bool:
    callee = site.call.callee
    return bool(_SPEAKING.fullmatch(ex.last_name(callee))) or callee == ex.dotted("errors", "New")


def _template(expression: ex.Expr, site: Site) -> str:
    """With `{}` for each part that is filled in."""
    if isinstance(expression, ex.Result):
        call = site.unit.facts.calls[expression.call]
        if "format" in ex.last_name(call.callee).lower() or "printf" in ex.last_name(call.callee):
            texts = [
                one
                for one in (*ex.inner_expressions(call.callee), *call.arguments)
                if isinstance(one, ex.Text)
            ]
            expression = texts[0] if texts else expression
    elif isinstance(expression, ex.Operation) and expression.operator == "%":
        expression = expression.operands[0]
    parts = expression.parts if isinstance(expression, ex.Concat) else (expression,)
    return _FIELD.sub(
        "{}", "".join(part.value if isinstance(part, ex.Text) else "{}" for part in parts)
    ).strip()
