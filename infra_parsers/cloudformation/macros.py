"""What adds keys to a map before it is evaluated: `Fn::ForEach` and the `AWS::Include` transform."""

import posixpath
import re
from typing import Any

from infra_parsers.cloudformation import values as v
from infra_parsers.cloudformation.locations import nested_template
from infra_parsers.cloudformation.scope import Scope
from infra_parsers.cloudformation.values import Value

MAX_REPEATS = 5_000  # Keys that the loops of one map make.


def section(stack: Scope, name: str) -> dict[str, Any]:
    written = v.map_at(stack.template, name)
    return v.map_at(stack.account.once((stack, name), stack.place(written), lambda: expanded(stack, written)))


def expanded(stack: Scope, written: dict[str, Any]) -> dict[str, Any]:
    if not any(key.startswith(("Fn::ForEach::", "Fn::Transform")) for key in written):
        return written
    result: dict[str, Any] = {}
    for key, value in written.items():
        if key == "Fn::Transform":
            for call in v.list_at(value):
                result |= _included(stack, call)
        elif key.startswith("Fn::ForEach::"):
            result |= _repeated(stack, key, v.list_at(value))
        else:
            result[key] = value
    return result


def _included(stack: Scope, call: Value) -> dict[str, Any]:
    place, name = stack.place(call), v.text_at(call, "Name")
    if name != "AWS::Include":
        stack.account.report(place, "macro not run", f"what the macro {name} makes is unknown")
        return {}
    location = stack.evaluate(v.at(call, "Parameters", "Location"))
    file = nested_template(stack.account.tree, posixpath.dirname(place.file), location)
    if file is None:
        stack.account.report(place, "include not read", "the included file is not in the workspace")
        return {}
    # An included file may not include another, so none can include itself.
    return {key: value for key, value in v.map_at(stack.account.read(file)).items() if key != "Fn::Transform"}


def _repeated(stack: Scope, key: str, arguments: list[Any]) -> dict[str, Any]:
    items = stack.evaluate(arguments[1]) if len(arguments) == 3 else None
    if not isinstance(items, list) or not all(map(v.known, items)) or v.is_doubtful(items):
        message = f"the collection of {key} is unknown; give its parameter a value in kg.toml"
        stack.account.report(stack.place(key), "loop not expanded", message)
        return {}
    result: dict[str, Any] = {}
    for item in items:
        if len(result) > MAX_REPEATS:
            stack.account.report(stack.place(key), "too large", f"{key} makes more than {MAX_REPEATS:,} keys")
            break
        result |= expanded(stack, v.map_at(_bound(stack, arguments[2], str(arguments[0]), item)))
    return result


def _bound(stack: Scope, value: Value, name: str, item: str) -> Value:
    """The body of a loop, for one item."""

    def filled(text: str) -> str:
        plain = re.sub(r"[^A-Za-z0-9]", "", item)
        return v.made_from(text.replace(f"${{{name}}}", item).replace(f"&{{{name}}}", plain), text)

    value = v.at(value)
    if not stack.account.afford(stack.file):
        return None
    if isinstance(value, list):
        return [_bound(stack, member, name, item) for member in value]
    if not isinstance(value, dict):
        return filled(value) if isinstance(value, str) else None
    if value == {"Ref": name}:
        return item
    return {filled(key): _bound(stack, member, name, item) for key, member in value.items()}
