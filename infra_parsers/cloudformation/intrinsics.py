"""Intrinsic functions and dynamic references. What cannot be known is a hole, and never a guess."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from graph_model.deployment import UNKNOWN, Reference
from graph_model.holes import HOLE, has_hole
from graph_model.place import Place
from graph_model.secrets import REDACTED
from infra_parsers.cloudformation import macros
from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.scope import Scope
from infra_parsers.cloudformation.values import Origin, Value

_VARIABLE = re.compile(r"\$\{(!?)([^}]*)\}")
_DYNAMIC = re.compile(r"\{\{resolve:(ssm|ssm-secure|secretsmanager):(.+?)\}\}")
_SECRET = re.compile(r"(?:arn:[^:]*:secretsmanager:[^:]*:[^:]*:secret:)?([^:]*)(?::SecretString)?:?([^:]*).*")
_SECRET_SUFFIX = re.compile(rf"-({UNKNOWN}|\?{{6}}|\*|(?=[a-z]*[A-Z0-9])[a-zA-Z0-9]{{6}})$")
_PARAMETER = re.compile(r"(?:arn:[^:]*:ssm:[^:]*:[^:]*:parameter(?:/(?=[^/]*$))?)?([^:]*).*")


def evaluate(stack: Scope, value: Value) -> Value:
    if not stack.account.afford(stack.file):
        return UNKNOWN
    value = v.at(value)
    if isinstance(value, list):
        return [result for member in value if (result := evaluate(stack, member)) is not None]
    if not isinstance(value, dict):
        return with_dynamic_references(stack, value)
    value = macros.expanded(stack, value)
    name = next(iter(value), "")
    if len(value) == 1 and (name == "Ref" or name.startswith("Fn::")):
        function = _FUNCTIONS.get(name)
        arguments = v.list_at(value[name])
        # A dynamic reference may be put together from pieces.
        result = function(stack, arguments) if function and arguments else UNKNOWN
        return with_dynamic_references(stack, result)
    if len(value) == 1 and name == "Condition" and isinstance(v.at(value[name]), str):
        return _word(stack.condition(v.at(value[name])))
    return {key: result for key, member in value.items() if (result := evaluate(stack, member)) is not None}


def truth(value: Value) -> bool | None:
    return {"true": True, "false": False}.get(value) if isinstance(value, str) else None


def with_dynamic_references(stack: Scope, value: Value) -> Value:
    if not isinstance(value, str) or not _DYNAMIC.search(value):
        return value
    place = stack.place(value)

    def resolve(match: re.Match[str]) -> Value:
        if match[1] == "ssm":
            return stack.account.parameter(parameter_reference(match[2], place).name, place)
        reference = (secret_reference if match[1] == "secretsmanager" else parameter_reference)(
            match[2], place
        )
        references = () if UNKNOWN in reference.name else (reference,)
        return v.traced(UNKNOWN, Origin(references=references, secret=True))

    return v.substitute(_DYNAMIC, value, resolve)


def secret_reference(text: str, place: Place) -> Reference:
    """From a secret's name or ARN, which the key of a field may follow."""
    match = _SECRET.match(text)
    assert match
    name = _SECRET_SUFFIX.sub("", match[1]) if text.startswith("arn:") else match[1]
    return Reference("aws-secrets-manager", name, match[2], place)


def parameter_reference(text: str, place: Place) -> Reference:
    """From a parameter's name or ARN, which a version may follow."""
    match = _PARAMETER.match(text)
    assert match
    return Reference("aws-ssm", match[1], "", place)


def _word(holds: bool | None) -> str:
    return UNKNOWN if holds is None else str(holds).lower()


def _evaluated(stack: Scope, arguments: list[Any], count: int) -> list[Value]:
    """Exactly so many. One that is missing is unknown."""
    return [*(evaluate(stack, argument) for argument in arguments), *[UNKNOWN] * count][:count]


def _ref(stack: Scope, arguments: list[Any]) -> Value:
    name = v.known(evaluate(stack, arguments[0]))
    return stack.ref(name) if name else UNKNOWN


def _get_attribute(stack: Scope, arguments: list[Any]) -> Value:
    pieces = [v.known(evaluate(stack, argument)) or UNKNOWN for argument in arguments]
    name, _, attribute = ".".join(pieces).partition(".")
    return stack.attribute(v.made_from(name, *pieces), attribute)


def _sub(stack: Scope, arguments: list[Any]) -> Value:
    given = v.map_at(arguments[1]) if arguments[1:] else {}
    template = arguments[0] if isinstance(arguments[0], str) else evaluate(stack, arguments[0])
    if not isinstance(template, str):
        return UNKNOWN

    def variable(match: re.Match[str]) -> Value:
        name = v.written(match[2].strip(), stack.place(template))
        if match[1]:
            return f"${{{match[2]}}}"
        if name in given:
            return evaluate(stack, given[name]) or ""
        value = _get_attribute(stack, [name]) if "." in name else stack.ref(name)
        return "" if value is None else value

    return v.substitute(_VARIABLE, template, variable)


def _join(stack: Scope, arguments: list[Any]) -> Value:
    separator, items = _evaluated(stack, arguments, 2)
    if not isinstance(items, list) or not isinstance(separator, str) or v.is_doubtful(items):
        return v.unknown(items)
    return v.made_from(separator.join(item if isinstance(item, str) else UNKNOWN for item in items), items)


def _split(stack: Scope, arguments: list[Any]) -> Value:
    separator, text = _evaluated(stack, arguments, 2)
    if not isinstance(text, str) or not (mark := v.known(separator)):
        return v.unknown(text)
    before = HOLE.split(text)[0].split(mark)
    if not has_hole(text):
        return [v.made_from(piece, text) for piece in before]
    # A hole may hold separators, so the pieces from there on have no known position.
    rest = v.traced(UNKNOWN, replace(v.origin_of(text), doubtful=True))
    return [*(v.made_from(piece, text) for piece in before[:-1]), rest]


def _select(stack: Scope, arguments: list[Any]) -> Value:
    index, items = _evaluated(stack, arguments, 2)
    if isinstance(items, list) and isinstance(index, str) and re.fullmatch(r"[0-9]{1,6}", index):
        first = items[: int(index) + 1]
        if len(first) > int(index) and not v.is_doubtful(first):
            return v.at(first[-1])
    return v.traced(UNKNOWN, replace(v.unknown(items).origin, doubtful=False))


def _find_in_map(stack: Scope, arguments: list[Any]) -> Value:
    keys = _evaluated(stack, arguments, 3)
    options = v.map_at(arguments[3]) if arguments[3:] else {}
    choices: list[Value] = [macros.expanded(stack, v.map_at(stack.template, "Mappings"))]
    is_missing = False
    for key in keys:
        maps = [macros.expanded(stack, v.map_at(choice)) for choice in choices]
        if (name := v.known(key)) is None:
            choices = [member for one in maps for member in one.values()]
            is_missing = True
        else:
            choices = [one[name] for one in maps if name in one]
            is_missing |= len(choices) < len(maps)
    if is_missing and "DefaultValue" in options:
        choices.append(options["DefaultValue"])
    results = [v.redacted(str(keys[-1]), evaluate(stack, choice)) for choice in choices]
    if not results and all(map(v.known, keys)):
        stack.undefined(v.made_from(".".join(map(str, keys)), arguments), "entry of Mappings")
    return results[0] if results and all(result == results[0] for result in results) else v.unknown()


def _if(stack: Scope, arguments: list[Any]) -> Value:
    if len(arguments) != 3:
        return UNKNOWN
    holds = stack.condition(arguments[0])
    if holds is None:
        return v.either(evaluate(stack, arguments[1]), evaluate(stack, arguments[2]))
    return evaluate(stack, arguments[1 if holds else 2])


def _equals(stack: Scope, arguments: list[Any]) -> Value:
    first, second = _evaluated(stack, arguments, 2)
    if not isinstance(first, str) or not isinstance(second, str):
        return UNKNOWN if any(map(has_hole, v.leaves([first, second]))) else _word(first == second)
    for text, other in ((first, second), (second, first)):
        if REDACTED in text:
            return "false" if other == "" else UNKNOWN
        if has_hole(text) and not has_hole(other):
            # What is known of a text may already rule the other out. No resource has an empty name.
            pieces = HOLE.split(text)[::2]
            fits = (
                other.startswith(pieces[0]) and other.endswith(pieces[-1]) and all(p in other for p in pieces)
            )
            return UNKNOWN if fits and (other or not v.origin_of(text).resources) else "false"
    return UNKNOWN if has_hole(first) and (first != second or UNKNOWN in first) else _word(first == second)


def _connective(decisive: bool) -> Callable[[Scope, list[Any]], Value]:
    def function(stack: Scope, arguments: list[Any]) -> Value:
        results = [truth(evaluate(stack, argument)) for argument in arguments]
        return _word(decisive if decisive in results else None if None in results else not decisive)

    return function


def _not(stack: Scope, arguments: list[Any]) -> Value:
    holds = truth(evaluate(stack, arguments[0]))
    return _word(None if holds is None else not holds)


def _import_value(stack: Scope, arguments: list[Any]) -> Value:
    name = evaluate(stack, arguments[0])
    return stack.account.imported(name, stack.place(arguments), stack) if isinstance(name, str) else UNKNOWN


def _get_stack_output(stack: Scope, arguments: list[Any]) -> Value:
    given = evaluate(stack, arguments[0])
    name, key = v.text_at(given, "StackName"), v.text_at(given, "OutputName")
    return (name and stack.account.output(name, key, stack.place(arguments))) or UNKNOWN


def _base64(stack: Scope, arguments: list[Any]) -> Value:
    """Encoding would hide a secret from redaction, so a text that may hold one is unknown."""
    text = evaluate(stack, arguments[0])
    plain = v.known(text)
    if plain is None or not re.fullmatch(r"[\w .-]*", plain) or v.redacted("", plain) != plain:
        return v.unknown(text)
    return v.made_from(base64.b64encode(plain.encode()).decode(), text)


def _length(stack: Scope, arguments: list[Any]) -> Value:
    items = evaluate(
        stack, arguments[0] if len(arguments) == 1 and isinstance(arguments[0], dict) else arguments
    )
    return str(len(items)) if isinstance(items, list) and not v.is_doubtful(items) else UNKNOWN


def _to_json(stack: Scope, arguments: list[Any]) -> Value:
    value = evaluate(
        stack, arguments[0] if len(arguments) == 1 and isinstance(arguments[0], dict) else arguments
    )
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    # Numbers and booleans are texts here, so whether they had quotes is not known.
    bare = re.sub(r'(?<=[:,\[])"(true|false|-?\d+(\.\d+)?)"(?!:)', UNKNOWN, text)
    return v.unknown(value) if v.is_doubtful(value) else v.made_from(bare, value)


# Fn::GetAZs, Fn::Cidr and functions of other tools are unknown.
_FUNCTIONS: dict[str, Callable[[Scope, list[Any]], Value]] = {
    "Ref": _ref,
    "Fn::And": _connective(False),
    "Fn::Base64": _base64,
    "Fn::Equals": _equals,
    "Fn::FindInMap": _find_in_map,
    "Fn::GetAtt": _get_attribute,
    "Fn::GetStackOutput": _get_stack_output,
    "Fn::If": _if,
    "Fn::ImportValue": _import_value,
    "Fn::Join": _join,
    "Fn::Length": _length,
    "Fn::Not": _not,
    "Fn::Or": _connective(True),
    "Fn::Select": _select,
    "Fn::Split": _split,
    "Fn::Sub": _sub,
    "Fn::ToJsonString": _to_json,
}
