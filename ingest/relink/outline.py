"""Compares two versions of a file in all that other results can rest on.

That is its declarations, what the trail says was read of its functions, and whatever those are made from.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import astuple

from graph_model import expressions as ex
from graph_model.code import Binding, Definition
from graph_model.ids import file_id
from ingest.link.program import symbols_of
from ingest.link.wire.libraries import is_decorated
from ingest.relink.refusal import require
from ingest.resolve.names import enclosing_scopes
from ingest.resolve.values import Unit

_T = TypeVar("_T")
_NEAR_LINES = 6  # A variable's default is looked for this near to where it is read.


class Read(NamedTuple):
    """What was read of the old version."""

    calls: Collection[int]
    results: Collection[int]  # The scopes of functions.
    whole: Collection[str]  # The ids of symbols and files of whose own code all counts.
    decorators: Collection[str]  # Patterns.


class Match(NamedTuple):
    """From the old version to the new, for what was compared."""

    scopes: dict[int, int]
    calls: dict[int, int]
    lines: dict[int, int]


def match(old: Unit, new: Unit, read: Read, private: Collection[str]) -> Match:
    """Functions with `private` names may come and go, as long as nothing that counts names them."""
    return _Comparison(_Version(old, private), _Version(new, private), read, private).run()


def changed_definitions(old: Unit, new: Unit) -> Iterator[Definition]:
    """Those that only one version has. One whose kind or traits changed is in both."""
    before, after = (
        {
            (id, one.kind, *one.traits): one
            for id, one in zip(symbols_of(unit.file, unit.facts), unit.facts.definitions, strict=True)
        }
        for unit in (old, new)
    )
    return (before.get(key) or after[key] for key in sorted(before.keys() ^ after.keys()))


class _Version:
    def __init__(self, unit: Unit, private: Collection[str]) -> None:
        self.unit = unit
        self.facts = unit.facts
        self._private = private
        self.ids = [*symbols_of(unit.file, unit.facts), ""]  # The last is that of -1.
        self.actors = [
            self.ids[unit.acting_definition(scope)] or file_id(unit.file) for scope in range(len(unit.scopes))
        ]
        self.bindings = [binding for binding in self.facts.bindings if not self._is_private(binding)]

    def _is_private(self, binding: Binding) -> bool:
        is_export = binding.scope == self.facts.exports and binding.value == ex.Name(binding.name)
        return binding.name in self._private and (binding.definition >= 0 or is_export)

    def shared_bindings(self) -> list[Binding]:
        local = {n for n, scope in enumerate(self.facts.scopes) if scope.kind in ("function", "block")}
        return [one for one in self.bindings if one.scope not in local or one.scope == self.facts.exports]

    def found_scopes(self, decorators: Collection[str]) -> Iterator[int]:
        """Those that a stage finds by going through all scopes."""
        for index, scope in enumerate(self.facts.scopes):
            is_shared = scope.kind not in ("function", "block") or index == self.facts.exports
            if is_shared or (scope.decorators and self._decorators_count(index, decorators)):
                yield index

    def _decorators_count(self, index: int, sought: Collection[str]) -> bool:
        scope = self.facts.scopes[index]
        return not self._is_in_private(index) or any(is_decorated(self.facts, scope, one) for one in sought)

    def _is_in_private(self, scope: int) -> bool:
        around = (self.facts.scopes[index].definition for index in enclosing_scopes(self.unit, scope))
        return any(index >= 0 and self.facts.definitions[index].name in self._private for index in around)

    def call_keys(self) -> Iterator[tuple[str, str, int]]:
        """They find a call again after the code around it has changed."""
        seen: Counter[tuple[str, str]] = Counter()
        for call in self.facts.calls:
            key = self.actors[call.scope], ex.last_name(call.callee)
            seen[key] += 1
            yield *key, seen[key]


class _Comparison:
    def __init__(self, old: _Version, new: _Version, read: Read, private: Collection[str]) -> None:
        self._old = old
        self._new = new
        self._read = read
        self._private = private
        self._scopes: dict[int, int] = {}
        self._calls: dict[int, int] = {}
        self._names: set[tuple[int, str]] = set()
        self._lines: set[tuple[float, float]] = set()
        self._waiting: list[Callable[[], None]] = []  # Chains of bindings can be longer than the stack.

    def run(self) -> Match:
        old, new = self._old.facts, self._new.facts
        require((old.language, old.traits) == (new.language, new.traits), "the kind of file changed")
        for one, other in _pairs(old.imports, new.imports, "the imports changed"):
            require((one.spec, one.names) == (other.spec, other.names), "the imports changed")
        self._declarations()
        numbers = {key: number for number, key in enumerate(self._new.call_keys())}
        for number, key in enumerate(self._old.call_keys()):
            if number in self._read.calls:
                require(key in numbers, "a call that other code depends on is gone")
                self._call(number, numbers[key])
        for id in {*self._old.actors}.intersection(self._read.whole):
            self._whole(id)
        while self._waiting:
            self._waiting.pop()()
        require(len({*self._scopes.values()}) == len(self._scopes), "scopes were joined")
        for pairs in (self._lines, self._calls.items()):
            for first, second in pairwise(sorted(pairs)):
                require(
                    first[0] < second[0] and first[1] < second[1], "code that others depend on was reordered"
                )
        return Match(self._scopes, self._calls, {int(a): int(b) for a, b in self._lines if not a % 1})

    def _declarations(self) -> None:
        old, new, changed = self._old, self._new, "the declarations changed"
        found = (list(version.found_scopes(self._read.decorators)) for version in (old, new))
        for scopes in _pairs(next(found), next(found), changed):
            self._scope(*scopes)
        for bindings in _pairs(old.shared_bindings(), new.shared_bindings(), changed):
            self._binding(*bindings)
        stores = ([one for one in v.facts.stores if not isinstance(one.target, ex.Index)] for v in (old, new))
        for one, other in _pairs(next(stores), next(stores), "assignments to members changed"):
            self._lines.add((one.line, other.line))
            self._same((one.target, one.value), (other.target, other.value), one.scope, other.scope)

    def _whole(self, id: str) -> None:
        old, new, changed = self._old, self._new, "code that reads settings changed"
        lines = set()
        calls = (
            [n for n, call in enumerate(v.facts.calls) if v.actors[call.scope] == id] for v in (old, new)
        )
        for number, other_number in _pairs(next(calls), next(calls), changed):
            self._call(number, other_number)
            self._guards(old.facts.calls[number].guard, new.facts.calls[other_number].guard)
            lines.add((old.facts.calls[number].line, new.facts.calls[other_number].line))
        uses = ([use for use in v.facts.uses if v.actors[use.scope] == id] for v in (old, new))
        for use, other_use in _pairs(next(uses), next(uses), changed):
            self._same(use.expression, other_use.expression, use.scope, other_use.scope)
            lines.add((use.line, other_use.line))
        bindings = ([one for one in v.bindings if v.actors[one.origin] == id] for v in (old, new))
        for binding, other_binding in _pairs(next(bindings), next(bindings), changed):
            self._binding(binding, other_binding)
            # A nested function may give the variable its default.
            self._compare_locals(binding.name, binding.scope, other_binding.scope)
            lines.add((binding.line, other_binding.line))
        for first, second in pairwise(sorted(lines)):
            require(min(second[0] - first[0], _NEAR_LINES) == min(second[1] - first[1], _NEAR_LINES), changed)
        self._lines |= lines

    def _guards(self, index: int, other_index: int) -> None:
        while index >= 0 and other_index >= 0:
            one, other = self._old.facts.guards[index], self._new.facts.guards[other_index]
            self._lines.add((one.line, other.line))
            self._lines.add((one.line + 0.75, other.line + 0.75))  # It is evaluated as of the next line.
            self._same((one.condition, one.outcome), (other.condition, other.outcome), one.scope, other.scope)
            index, other_index = one.parent, other.parent
        require(index == other_index, "a condition on a setting changed")

    def _scope(self, index: int, other_index: int) -> None:
        if index not in self._scopes and min(index, other_index) >= 0:
            self._scopes[index] = other_index
            self._waiting.append(partial(self._compare_scopes, index, other_index))
        require(
            self._scopes.get(index, -1) == other_index, "code that others depend on moved to another scope"
        )

    def _compare_scopes(self, index: int, other_index: int) -> None:
        one, other = self._old.facts.scopes[index], self._new.facts.scopes[other_index]
        require(self._old.ids[one.definition] == self._new.ids[other.definition], "the declarations changed")
        self._scope(one.parent, other.parent)
        self._lines.add((one.line, other.line))
        headers = (
            (s.kind, s.name, s.parameters, s.type_parameters, s.returns, s.decorators, s.opens, s.extends,
             [base.type for base in s.bases], s.passed_to and (ex.Result(s.passed_to[0]), s.passed_to[1]))
            for s in (one, other)
        )  # fmt: skip
        self._same(next(headers), next(headers), index, other_index)
        self._lines.update((a.line, b.line) for a, b in zip(one.bases, other.bases, strict=True))
        if index in self._read.results:
            for old, new in _pairs(one.results, other.results, "what a function returns changed"):
                self._same(old[1], new[1], old[0], new[0])

    def _call(self, number: int, other_number: int) -> None:
        if number not in self._calls:
            self._calls[number] = other_number
            self._waiting.append(partial(self._compare_calls, number, other_number))
        require(self._calls[number] == other_number, "a value that others depend on changed")

    def _compare_calls(self, number: int, other_number: int) -> None:
        one, other = self._old.facts.calls[number], self._new.facts.calls[other_number]
        self._lines.add((one.line, other.line))
        parts = ((c.callee, c.arguments, c.keywords, c.type_arguments, c.form) for c in (one, other))
        self._same(next(parts), next(parts), one.scope, other.scope)

    def _binding(self, one: Binding, other: Binding) -> None:
        require(self._old.ids[one.definition] == self._new.ids[other.definition], "the declarations changed")
        self._scope(one.scope, other.scope)
        self._lines.add((one.line, other.line))
        if one.until or other.until:
            self._lines.add((one.until + 0.5, other.until + 0.5))  # A branch ends after its last line.
        parts = ((b.name, b.value, b.type, b.decorators, bool(b.until)) for b in (one, other))
        self._same(next(parts), next(parts), one.origin, other.origin)

    def _compare_locals(self, name: str, scope: int, other_scope: int) -> None:
        around = enclosing_scopes(self._old.unit, scope), enclosing_scopes(self._new.unit, other_scope)
        for index, other_index in zip(*around, strict=False):
            slots = self._old.unit.slots(index, name), self._new.unit.slots(other_index, name)
            if (index, name) not in self._names and any(slots):
                self._names.add((index, name))
                for one, other in _pairs(*slots, "a variable that others depend on changed"):
                    self._binding(one.binding, other.binding)

    def _same(self, old: object, new: object, scope: int, other_scope: int) -> None:
        """Expressions, or anything that holds them, and the scopes that they are written in."""
        self._scope(scope, other_scope)
        changed, waiting = "a value that others depend on changed", [(old, new)]
        while waiting:
            one, other = waiting.pop()
            require(type(one) is type(other), changed)
            if isinstance(one, ex.Result) and isinstance(other, ex.Result):
                self._call(one.call, other.call)
            elif isinstance(one, ex.Defined) and isinstance(other, ex.Defined):
                self._scope(one.scope, other.scope)
            elif isinstance(one, msgspec.Struct) and isinstance(other, msgspec.Struct):
                waiting.append((astuple(one), astuple(other)))
                if isinstance(one, ex.Name):
                    self._waiting.append(partial(self._compare_locals, one.id, scope, other_scope))
            elif isinstance(one, tuple | list) and isinstance(other, tuple | list):
                waiting += _pairs(one, other, changed)
            else:
                require(one == other and one not in self._private, changed)


def _pairs(old: Sequence[_T], new: Sequence[_T], otherwise: str) -> Iterator[tuple[_T, _T]]:
    require(len(old) == len(new), otherwise)
    return zip(old, new, strict=True)
