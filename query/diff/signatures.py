"""Functions and fields that are still there in another form, and the code that no longer fits them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from graph_model import expressions as ex
from graph_model.code import FIELD_KINDS, Definition, FileFacts, Parameter
from graph_model.ids import symbol_id, symbol_ids
from graph_model.occurrences import ResolvedCall
from graph_model.place import Place
from query.diff.answer import Break, User
from query.diff.arguments import Fault, fault_of
from query.diff.comparison import Comparison
from query.diff.version import is_exact, place_of, text, title

_SPREAD = re.compile(r"[(,]\s*(?:\*{1,2}[\w(\[{@]|\.\.\.)|\.\.\.,?\s*\)")
_RUBY_BLOCK = re.compile(r"[(,\s]&[\w:)]")  # The facts have it among the arguments.
_LINES_OF_A_CALL = 30
_IGNORES_EXTRA_ARGUMENTS = ("javascript", "php", "shell")
_FILLS_MISSING_ARGUMENTS = ("javascript", "shell")
_CHECKS_TYPES = ("go", "java", "kotlin", "csharp", "rust", "typescript", "cpp", "c", "proto")


class _Function(NamedTuple):
    id: str
    definition: Definition
    parameters: list[Parameter]
    is_decorated: bool


def signature_breaks(comparison: Comparison) -> Iterator[Break]:
    before, after = comparison.before, comparison.after
    for file in comparison.edits.present:
        earlier = comparison.edits.predecessor(file)
        if earlier and earlier in before.facts and file in after.facts:
            old, new = _functions(earlier, before.facts[earlier]), _functions(file, after.facts[file])
            for name in sorted(new):
                if _shapes(old.get(name, ())) != _shapes(new[name]):
                    yield from _parameter_break(comparison, file, name, old.get(name, []), new[name])
    yield from _retyped_fields(comparison)


def _functions(file: str, facts: FileFacts) -> dict[str, list[_Function]]:
    """The overloads of each qualified name."""
    ids, functions = symbol_ids(file, facts.definitions), dict[str, list[_Function]]()
    for scope in facts.scopes:
        if scope.kind == "function" and scope.definition >= 0:
            definition = facts.definitions[scope.definition]
            id = ids[scope.definition] or symbol_id(file, definition.qualified_name)
            # In Python, a decorator may supply arguments or take others.
            wrappers = {ex.last_name(one) for one in scope.decorators} - {"staticmethod", "classmethod"}
            function = _Function(
                id, definition, scope.parameters, facts.language == "python" and bool(wrappers)
            )
            functions.setdefault(definition.qualified_name, []).append(function)
    for field in facts.fields if facts.language == "python" else ():
        # A dataclass or a model is called with its fields.
        if field.required is not None and field.parent >= 0:
            cls = facts.definitions[field.parent]
            [made] = functions.setdefault(cls.qualified_name, [_Function(ids[field.parent], cls, [], False)])[
                :1
            ]
            made.parameters.append(Parameter(field.name, default=None if field.required else ex.OPAQUE))
    return functions


def _shapes(overloads: Sequence[_Function]) -> list[list[tuple[object, ...]]]:
    return [
        [
            (one.name, one.default is None, one.variadic, one.passed_by, _type_name(one.type))
            for one in function.parameters
        ]
        for function in overloads
    ]


def _type_name(type: ex.Expr | None) -> str:
    return ex.last_name(type) if type else ""


def _parameter_break(
    comparison: Comparison, file: str, name: str, old: list[_Function], new: list[_Function]
) -> Iterator[Break]:
    is_constructor = "constructor" in new[0].definition.traits
    if not old and not is_constructor:
        return
    language, ids = comparison.after.facts[file].language, {function.id for function in new}
    users, faults = [], []
    for edge in (edge for id in sorted(ids) for edge in comparison.after.incoming(id, "CALLS")):
        for place in comparison.after.places(edge):
            for call in comparison.lookups.calls(place.file, place.line):
                if ids.isdisjoint(call.targets) or not (
                    fault := _new_fault(comparison, call, place, old, new)
                ):
                    continue
                is_sure = (
                    is_exact(edge) and not call.is_guess and _is_fatal(fault, language, comparison, place)
                )
                users.append(comparison.user(place, is_sure and not any(one.is_decorated for one in new)))
                faults.append(fault.told)
    users += _unfitting_overrides(comparison, old, new)
    if users:
        told = " and ".join(list(dict.fromkeys(faults))[:3]) or "has other parameters than its overrides"
        yield Break(symbol_id(file, name), "parameter", "changed", name, f"{name} {told}.", users)


def _new_fault(
    comparison: Comparison, call: ResolvedCall, place: Place, old: list[_Function], new: list[_Function]
) -> Fault | None:
    """A call that fitted neither before nor after is one that kg misreads."""
    language, is_new = comparison.after.facts[place.file].language, comparison.edits.is_new(place)
    if language == "go" and is_new and [type(one) for one in call.call.arguments] == [ex.Result]:
        return None  # The results of one call may be all the arguments of another.
    faults = [fault_of(call, function.parameters, language) for function in new]
    if (fault := faults[0]) and all(faults):
        if language == "cpp" and fault.kind == "missing" and _has_declared_default(comparison, new[0]):
            return None
        fits = (not fault_of(call, function.parameters, language) for function in old)
        return fault if (any(fits) if old else not call.arguments) else None
    if is_new or len(old) != 1 or len(new) != 1 or _has_edits(comparison, place):
        return None
    return _retyped(call, old[0].parameters, new[0].parameters)


def _has_declared_default(comparison: Comparison, function: _Function) -> bool:
    """C++ writes a default in the prototype, of which there are no facts."""
    prototype = re.compile(rf"\b{re.escape(function.definition.name)}\s*\([^;{{)]*[^=!<>]=[^=]")
    return any(prototype.search(comparison.after.tree.text(file)) for file in comparison.edits.present)


def _retyped(call: ResolvedCall, old: list[Parameter], new: list[Parameter]) -> Fault | None:
    """Of the arguments that are passed by position, one that now goes to another parameter or type."""
    names = {parameter.name for parameter in old}
    arguments = call.call.arguments[max(len(call.call.arguments) - call.arguments, 0) :]
    for was, now, argument in zip(old, new, arguments, strict=False):
        if isinstance(argument, ex.Defined):  # A trailing lambda goes to the last parameter.
            continue
        if was.name != now.name and (now.name in names or any(was.name == one.name for one in new)):
            return Fault("type", f"now has {now.name} in the place of {was.name}")
        if _is_retyped(_type_name(was.type), _type_name(now.type)):
            return Fault(
                "type", f"now takes {now.name} as {_type_name(now.type)}, not {_type_name(was.type)}"
            )
    return None


def _is_retyped(old: str, new: str) -> bool:
    """Only a change between two simple types is judged, since a class may stand in for another."""
    kinds = [_SIMPLE_TYPES.get(type.lower().rstrip("0123456789")) for type in (old, new)]
    return None not in kinds and kinds[0] != kinds[1]


_SIMPLE_TYPES = {
    name: kind
    for kind, names in {
        "text": "str string",
        "number": "int uint integer long short i u f float double number decimal usize",
        "boolean": "bool boolean",
        "bytes": "bytes",
    }.items()
    for name in names.split()
}


def _is_fatal(fault: Fault, language: str, comparison: Comparison, place: Place) -> bool:
    tolerant = _IGNORES_EXTRA_ARGUMENTS if fault.kind == "extra" else _FILLS_MISSING_ARGUMENTS
    languages = (language, comparison.after.facts[place.file].language)
    if fault.kind == "type" or any(one in tolerant for one in languages):
        return False
    written = "\n".join(map(comparison.edits.text, _lines_of_call(comparison, place)))
    return not _SPREAD.search(written) and not (language == "ruby" and _RUBY_BLOCK.search(written))


def _has_edits(comparison: Comparison, place: Place) -> bool:
    return any(map(comparison.edits.is_new, _lines_of_call(comparison, place)))


def _lines_of_call(comparison: Comparison, first: Place) -> Iterator[Place]:
    """Up to where its brackets close."""
    depth = 0
    for line in range(first.line, first.line + _LINES_OF_A_CALL):
        yield (place := Place(first.file, line))
        written = comparison.edits.text(place)
        if (depth := depth + written.count("(") - written.count(")")) <= 0:
            return


def _unfitting_overrides(
    comparison: Comparison, old: list[_Function], new: list[_Function]
) -> Iterator[User]:
    """Those that had as many parameters as it, and were left as they were."""
    counts = {len(function.parameters) for function in new}
    for function in old:
        if len(function.parameters) in counts:
            continue
        for edge in comparison.before.incoming(function.id, "OVERRIDES"):
            override = comparison.before.nodes[edge.source]
            place = comparison.edits.kept(place_of(override))
            if place is None or place.file not in comparison.after.facts:
                continue
            facts = comparison.after.facts[place.file]
            twins = _functions(place.file, facts).get(text(override, "qualified_name"), [])
            if twins and not any(_may_override(twin, counts, facts.language) for twin in twins):
                is_required = (
                    "override" in twins[0].definition.traits or "abstract" in function.definition.traits
                )
                is_checked = facts.language in _CHECKS_TYPES
                yield comparison.user(place, is_exact(edge) and is_required and is_checked)


def _may_override(override: _Function, counts: set[int], language: str) -> bool:
    count = len(override.parameters)
    if language in ("typescript", "javascript"):
        return sum(one.default is None and not one.variadic for one in override.parameters) <= max(counts)
    return count in counts or any(parameter.variadic for parameter in override.parameters)


def _retyped_fields(comparison: Comparison) -> Iterator[Break]:
    for old, new in comparison.changed("Symbol"):
        was, now = (text(field, "signature").partition(": ")[2] for field in (old, new))
        if text(new, "kind") in FIELD_KINDS and _is_retyped(was, now):
            edges = comparison.after.incoming(new.id, "READS_FIELD", "WRITES_FIELD")
            places = (place for edge in edges for place in comparison.after.places(edge))
            if users := [comparison.user(one, False) for one in places if not comparison.edits.is_new(one)]:
                yield Break(
                    new.id, "field", "changed", title(new), f"{title(new)} is now {now}, not {was}.", users
                )
