"""Whether a call's arguments fit a function's parameters."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from graph_model import expressions as ex
from graph_model.code import Parameter
from graph_model.occurrences import ResolvedCall


class Fault(NamedTuple):
    kind: Literal["missing", "extra", "type"]
    told: str


def fault_of(call: ResolvedCall, parameters: list[Parameter], language: str) -> Fault | None:
    parameters = [parameter for parameter in parameters if parameter.passed_by != "block"]
    faults = [_fault(*reading, parameters) for reading in _readings(call, parameters, language)]
    return faults[0] if all(faults) else None


def _readings(
    call: ResolvedCall, parameters: list[Parameter], language: str
) -> Iterator[tuple[int, set[str]]]:
    """How many arguments go by position, and which by name. The likeliest reading comes first."""
    counts, keywords = [call.arguments], {name for name, _ in call.call.keywords}
    ends_in_lambda = any(isinstance(last, ex.Defined) for last in call.call.arguments[-1:])
    if ends_in_lambda and language == "kotlin" and parameters:
        yield call.arguments - 1, {*keywords, parameters[-1].name}
    if ends_in_lambda and language == "ruby":
        counts.insert(0, call.arguments - 1)
    yield from ((count, keywords) for count in counts)
    if language == "ruby" and keywords and all(one.passed_by != "keyword" for one in parameters):
        yield from ((count + 1, set()) for count in counts)  # They are passed as one hash.


def _fault(count: int, keywords: set[str], parameters: list[Parameter]) -> Fault | None:
    positional = [one for one in parameters if one.passed_by != "keyword"]
    named = [one for one in parameters if one.passed_by != "position"]
    given = {one.name for one in named if one.name in keywords}
    filled = [one for one in positional if not one.variadic][:count]
    for position, parameter in enumerate(parameters):
        is_given = parameter.name in given or any(parameter is one for one in filled)
        if not is_given and parameter.default is None and not parameter.variadic:
            name = f"in position {position + 1}" if parameter.name.startswith(("(", "_")) else parameter.name
            return Fault("missing", f"now requires the parameter {name}")
    if keywords - given and not any(one.variadic for one in named):
        return Fault("extra", f"no longer has the parameter {min(keywords - given)}")
    if count > len(positional) and not any(one.variadic for one in positional):
        return Fault("extra", f"no longer takes {count} argument{'s' * (count > 1)}")
    return None
