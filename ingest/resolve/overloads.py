"""Choosing among functions of one name, and matching a method with the one it overrides."""

from graph_model.code import Call, Parameter
from graph_model.expressions import Defined, Expr
from ingest.resolve.members import Members
from ingest.resolve.rules import Rules
from ingest.resolve.units import Body, Site
from ingest.resolve.values import (
    Callback,
    Class,
    External,
    Function,
    Instance,
    Listed,
    TypeVariable,
    Value,
    Values,
    substitute,
)

# How well an argument suits a parameter.
_UNSUITED, _UNKNOWN, _LOOSE, _CONVERTS, _SAME = -1000, 0, 1, 2, 4
_DEFAULT_USED = 1 / 1024  # It only breaks ties.


def argument_for(call: Call, function: Function, position: int) -> Expr | None:
    """What a call passes for a parameter, by keyword or by position."""
    parameters = function.body.facts.parameters
    for keyword, value in call.keywords:
        if keyword == parameters[position].name:
            return value
    index = position + function.shift
    if index < len(call.arguments) and not any(earlier.variadic for earlier in parameters[:position]):
        return call.arguments[index]
    return None


def position_for(site: Site, function: Function, index: int) -> int:
    """That of the parameter which gets a call's argument."""
    arguments, last = site.call.arguments, len(function.body.facts.parameters) - 1
    trails = site.unit.semantics.trailing_lambdas and index == len(arguments) - 1
    return max(last, 0) if trails and isinstance(arguments[index], Defined) else index - function.shift


def parameter_types(members: Members, function: Function, position: int) -> Values:
    parameters = function.body.facts.parameters
    if not parameters or (position >= len(parameters) and not parameters[-1].variadic):
        return ()
    parameter = parameters[min(position, len(parameters) - 1)]
    if parameter.type is None:
        return ()
    return substitute(members.evaluate(parameter.type, function.body.header), function.bound)


def choose_overloads(members: Members, site: Site, functions: list[Function]) -> list[Function]:
    """The overloads that suit a call best. More than one is left when the arguments cannot tell."""
    call = site.call
    count = len(call.arguments) + len(call.keywords)
    functions = [function for function in functions if not function.body.has("hidden")] or functions
    possible = [found for found in functions if _takes(found.body.facts.parameters, count - found.shift)]
    if stated := len(call.type_arguments) * (call.form == "call"):
        possible = [
            found for found in possible if len(found.body.facts.type_parameters) == stated
        ] or possible
    if call.keywords:
        possible = [function for function in possible if _takes_keywords(site, function)] or possible
    possible = _without_overridden(members, possible or functions)
    if len(possible) < 2:
        return possible
    given = [members.evaluate(argument, site.at) for argument in call.arguments]
    named = {keyword: members.evaluate(argument, site.at) for keyword, argument in call.keywords}
    semantics = site.unit.semantics

    def score(function: Function) -> float:
        parameters = function.body.facts.parameters
        passed = [
            (position_for(site, function, index), values)
            for index, values in enumerate(given[function.shift :], function.shift)
        ]
        passed += ((position, named[p.name]) for position, p in enumerate(parameters) if p.name in named)
        fits = [
            max(
                (
                    _fit(members, semantics, value, wanted)
                    for value in members.concrete(values)
                    for wanted in parameter_types(members, function, position) or (None,)
                ),
                default=_UNKNOWN,
            )
            for position, values in passed
        ]
        needs_filling = len(parameters) != count - function.shift or any(p.variadic for p in parameters)
        defaults = sum(parameter.default is not None for parameter in parameters[len(passed) :])
        return sum(fits) - 0.5 * needs_filling - _DEFAULT_USED * defaults

    scores = [score(function) for function in possible]
    return [function for function, own in zip(possible, scores, strict=True) if own == max(scores)]


def is_inherited_from_outside(members: Members, site: Site, functions: list[Function]) -> bool:
    """None of a class's own methods takes so many arguments, and an outside base may have one that does."""
    count = len(site.call.arguments) + len(site.call.keywords)
    if any(f.body.has("constructor") or _takes(f.body.facts.parameters, count - f.shift) for f in functions):
        return False
    holder = _holder(functions[0])
    return holder.facts.kind == "class" and any(isinstance(a, External) for a in members.ancestors(holder))


def same_parameters(members: Members, method: Function, inherited: Function) -> bool:
    count = len(method.body.facts.parameters)
    return count == len(inherited.body.facts.parameters) and all(
        _same_type(parameter_types(members, method, position), parameter_types(members, inherited, position))
        for position in range(count)
    )


def _without_overridden(members: Members, functions: list[Function]) -> list[Function]:
    """The nearest class comes first, so a later method with the same parameters is hidden."""
    kept: list[Function] = []
    for function in functions:
        extends_outside = members.whole(_holder(function)).facts.kind == "extension"
        if extends_outside or not any(
            members.whole(_holder(earlier)) != members.whole(_holder(function))
            and same_parameters(members, earlier, function)
            for earlier in kept
        ):
            kept.append(function)
    return kept


def _holder(function: Function) -> Body:
    return Body(function.body.unit, function.body.facts.parent)


def _takes(parameters: list[Parameter], count: int) -> bool:
    needed = sum(parameter.default is None and not parameter.variadic for parameter in parameters)
    return needed <= count and (count <= len(parameters) or any(p.variadic for p in parameters))


def _takes_keywords(site: Site, function: Function) -> bool:
    """It has each parameter that is named, and each that it needs is given."""
    parameters, named = function.body.facts.parameters, {keyword for keyword, _ in site.call.keywords}
    filled = {position_for(site, function, index) for index in range(len(site.call.arguments))}
    needed = {
        parameter.name
        for position, parameter in enumerate(parameters)
        if position not in filled and parameter.default is None and not parameter.variadic
    }
    return needed <= named <= {parameter.name for parameter in parameters}


def _same_type(left: Values, right: Values) -> bool:
    if not left or not right:
        return not any(isinstance(value, Instance | External) for value in left + right)
    a, b = left[0], right[0]
    if isinstance(a, Instance) and isinstance(b, Instance):
        return a.body == b.body
    if isinstance(a, External) and isinstance(b, External):
        return a.name == b.name
    return type(a) is type(b)


def _fit(members: Members, semantics: Rules, given: Value, wanted: Value | None) -> float:
    if wanted is None or isinstance(wanted, TypeVariable):
        return _LOOSE
    if isinstance(given, External) and not given.known:
        return _UNKNOWN
    if isinstance(given, Function | Callback):
        return _function_fit(semantics, given, wanted)
    if isinstance(wanted, Instance):
        if not isinstance(given, Instance):
            return _UNSUITED
        return _SAME if given.body == wanted.body else _descent(members, given, wanted)
    if not isinstance(wanted, External):
        return _UNKNOWN
    if isinstance(given, Instance):
        return _descent(members, given, wanted) if _group(semantics, wanted) is None else _UNSUITED
    if isinstance(given, Listed):
        return _CONVERTS if wanted.arguments else _UNKNOWN
    if wanted.name == semantics.class_type and _is_class(given):
        return _SAME
    if not isinstance(given, External) or not given.path.endswith("()"):
        return _UNKNOWN
    if given.name == wanted.name:
        return _CONVERTS if _elements_differ(members, semantics, given, wanted) else _SAME
    groups = _group(semantics, given), _group(semantics, wanted)
    if groups == (None, None):
        return _LOOSE + (bool(given.arguments) == bool(wanted.arguments)) / 2 - 1
    return _CONVERTS if groups[0] == groups[1] else _UNSUITED / 2


def _is_class(value: Value) -> bool:
    if isinstance(value, External):
        return not value.path.endswith("()") and value.name[:1].isupper() and not value.name.isupper()
    return isinstance(value, Class)


def _elements_differ(members: Members, semantics: Rules, given: External, wanted: External) -> bool:
    """As those of `List<Order>` and `List<Line>` do."""
    fits = [
        _fit(members, semantics, element, wanted_element)
        for elements, wanted_elements in zip(given.arguments, wanted.arguments, strict=False)
        for element in elements
        for wanted_element in wanted_elements
    ]
    return bool(fits) and max(fits) < _UNKNOWN


def _function_fit(semantics: Rules, given: Function | Callback, wanted: Value) -> float:
    if isinstance(wanted, Callback):
        count = len(wanted.parameters)
        if isinstance(given, Function):
            return _SAME if _takes(given.body.facts.parameters, count) else _LOOSE
        return _SAME if count == len(given.parameters) else _LOOSE
    if isinstance(wanted, Instance):
        return _CONVERTS if wanted.body.has("interface") else _UNSUITED
    return _UNSUITED if isinstance(wanted, External) and _group(semantics, wanted) else _CONVERTS


def _descent(members: Members, given: Instance, wanted: Instance | External) -> float:
    """A nearer ancestor suits better."""
    ancestors = members.ancestors(given.body)
    for distance, ancestor in enumerate(ancestors):
        if _same_type((ancestor,), (wanted,)):
            return _CONVERTS + 1 / (1 + distance)
    may_inherit_it = isinstance(wanted, External) and any(isinstance(a, External) for a in ancestors)
    return _UNKNOWN if may_inherit_it else _UNSUITED


def _group(semantics: Rules, type: External) -> frozenset[str] | None:
    return next((group for group in semantics.simple_types if type.name in group), None)
