"""Evaluating expressions to what they can be, across all the files of a workspace."""

from collections.abc import Callable, Sequence
from typing import Any

from graph_model import expressions as ex
from graph_model.code import Binding
from graph_model.expressions import Expr
from ingest.resolve import containers
from ingest.resolve.calls import MAX_PATH, Calls
from ingest.resolve.hooks import hooks_of
from ingest.resolve.index import Index
from ingest.resolve.library_rules import LibraryRules
from ingest.resolve.names import Want
from ingest.resolve.units import At, Body, Site, Slot, Unit
from ingest.resolve.values import (
    MAX_VALUES,
    Argument,
    Callback,
    Class,
    External,
    Function,
    Instance,
    Listed,
    Meaning,
    Member,
    Record,
    Space,
    TypeVariable,
    Value,
    Values,
    either,
    substitute,
    union,
)


class Resolver(Calls):
    libraries: LibraryRules  # They read the resolver in turn, and so are given to it afterwards.

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._records: dict[int, tuple[ex.Entries, Record]] = {}
        self._rules: dict[type, Callable[[Any, At], Values]] = {
            ex.Result: lambda e, at: self.result(Site(at.unit, e.call)),
            ex.Defined: lambda e, at: self.defined(e, at.unit),
            ex.Module: lambda e, at: self.module(at.unit, e.spec),
            ex.Choice: lambda e, at: self.branches([(option, at) for option in e.options]),
            ex.Items: lambda e, at: (Listed(self._each(e.items[:MAX_VALUES], at)),),
            ex.Signature: lambda e, at: (
                Callback(self._each(e.parameters, at), self.evaluate(e.returns, at)),
            ),
            ex.Element: lambda e, at: self.elements(self.evaluate(e.of, at), at.unit),
            ex.Text: lambda e, at: _literal("text", at),
            ex.Scalar: lambda e, at: _literal(_scalar_kind(e.value), at),
            ex.Opaque: lambda e, at: (),
            ex.Concat: self._concatenation,
            ex.Entries: self._record,
            ex.Index: self._subscript,
            ex.Operation: self._operation,
            ex.Receiver: self._receiver,
            ex.Typed: self._typed,
        }

    def evaluate(self, expression: Expr, at: At, want: Want = "value") -> Values:
        if rule := self._rules.get(type(expression)):
            return rule(expression, at)
        meanings = self.meanings(expression, at, want)  # type: ignore[arg-type]
        return self._meant(meanings[0], want) if len(meanings) == 1 else self.values_of(meanings, want)

    def meanings(self, expression: ex.Name | ex.Attr, at: At, want: Want = "value") -> list[Meaning]:
        """The slots or values that a name or a member stands for."""
        if type(expression) is ex.Name:
            return self.lookup(expression.id, at, want)
        owners = self.concrete(self.evaluate(expression.base, at, "type" if want == "type" else "value"))
        name = expression.name
        if len(owners) == 1:
            return self.member(owners[0], name, at.unit, want)
        return [found for owner in owners for found in self.member(owner, name, at.unit, want)]

    def values_of(self, meanings: list[Meaning], want: Want = "value") -> Values:
        if len(meanings) < 2:
            return self._meant(meanings[0], want) if meanings else ()
        declared = [
            meaning
            for meaning in meanings
            if isinstance(meaning, Member)
            and meaning.slot.binding.type is not None
            and not meaning.slot.unit.semantics.redefinition
        ]
        found = union(self._meant(meaning, want) for meaning in declared)
        if found:
            return found
        held = [self._meant(meaning, want) for meaning in meanings]
        return either(
            values for meaning, values in zip(meanings, held, strict=True) if values or _is_assigned(meaning)
        )

    def _meant(self, meaning: Meaning, want: Want) -> Values:
        if type(meaning) is not Member:
            return (meaning,)
        slot, value = meaning.slot, meaning.slot.binding.value
        if type(value) is ex.Defined and slot.binding.type is None:
            body = Body(slot.unit, value.scope)
            if body.facts.kind != "function":
                return self.defined(value, slot.unit)
            function = Function(body, meaning.bound, meaning.shift)
            return self.returned(function) if body.has("property") else (function,)
        key = slot if want == "value" else (slot, want)
        return substitute(self.memory.recall(key, lambda: self._held(slot, want), ()), meaning.bound)

    def _held(self, slot: Slot, want: Want) -> Values:
        binding, unit = slot.binding, slot.unit
        declared = self.evaluate(binding.type, slot.at) if binding.type is not None else ()
        if slot.position >= 0:
            return self._parameter(Body(unit, binding.scope), slot.position, declared)
        if declared or binding.value is None:
            return declared
        found = self.evaluate(binding.value, slot.at, want)
        if not found and isinstance(binding.value, ex.Attr):
            # A package that imports its own submodule binds the very name that it asks itself for.
            for owner in self.evaluate(binding.value.base, slot.at):
                if isinstance(owner, Space):
                    child = owner.modules.child(owner.key, binding.value.name)
                    found += (Space(child, owner.modules),) if isinstance(child, str) else ()
        return found

    def _parameter(self, body: Body, position: int, declared: Values) -> Values:
        semantics = body.unit.semantics
        if body.facts.parameters[position].variadic:
            return (containers.holding(declared, semantics),)
        if declared:
            return declared
        if maker := hooks_of(body.unit).injected(self, body, position):
            made = self.returned(Function(maker))
            return union(union(value.items) if isinstance(value, Listed) else (value,) for value in made)
        if body.facts.passed_to and (given := self.lambda_parameter(body, position)):
            return given
        return (Argument(body, position),) if semantics.untyped_parameters else ()

    def member(self, value: Value, name: str, unit: Unit, want: Want = "value") -> list[Meaning]:
        semantics = unit.semantics
        if (special := hooks_of(unit).special_member(self, value, name, unit)) is not None:
            return special
        if type(value) is Instance or type(value) is Class:
            return self.class_member(value, name, unit, want)
        if type(value) is Space:
            return self.in_space(value, name, unit, want)
        if type(value) is Listed:
            value = containers.as_container(value, semantics)
        if type(value) is External:
            return self._outside_member(value, name, unit, want)
        if type(value) is Record:
            return self._record_member(value, name, unit, want)
        return self.stored(value, name) if type(value) is Function else []

    def _outside_member(self, value: External, name: str, unit: Unit, want: Want) -> list[Meaning]:
        semantics = unit.semantics
        if value.arguments and value.name in semantics.transparent_types:
            inner = self.concrete(value.arguments[0])
            found = [meaning for held in inner for meaning in self.member(held, name, unit, want)]
            if any(isinstance(meaning, Member) for meaning in found):
                return found
            if found and name not in semantics.container_methods:
                return found
        if self.index.outside_extensions.get(name):
            for type_name in (value.name, "") if value.path.endswith("()") else ():
                if found := self.extension_members(type_name, name, unit):
                    return found
            may_fit = semantics.extension_methods and "()" in value.path
            if may_fit and (found := self.extension_members(None, name, unit)):
                self.memory.guesses += 1
                return found
        too_long = len(value.path) > MAX_PATH
        return [] if too_long else [External(f"{value.path}.{name}", value.arguments, value.known)]

    def behind_aliases(self, slot: Slot, want: Want) -> list[Slot]:
        """An import or a re-export stands for what it names."""
        binding, value = slot.binding, slot.binding.value
        if (
            binding.definition >= 0
            or binding.scope < 0
            or not (type(value) is ex.Name or type(value) is ex.Attr)
        ):
            return [slot]
        if slot.unit.scope(binding.scope).kind in ("class", "extension"):
            return [slot]

        def named() -> list[Slot]:
            others = (
                found.slot for found in self.meanings(value, slot.at, want) if isinstance(found, Member)
            )
            return list(
                dict.fromkeys(found for other in others for found in self.behind_aliases(other, want))
            )

        return self.memory.recall(("alias", slot, want), named, []) or [slot]

    def _record_member(self, record: Record, name: str, unit: Unit, want: Want) -> list[Meaning]:
        found: list[Meaning] = [Member(slot) for slot in record.table.get(name, ())]
        if found := found or self.stored(record, name):
            return found

        def spread() -> list[Meaning]:
            others = (value for other in record.spreads for value in self.evaluate(other, record.at))
            return [meaning for other in others for meaning in self.member(other, name, unit, want)]

        return self.memory.recall((record, name), spread, []) if record.spreads else []

    def special_result(self, site: Site, callee: Value) -> Values | None:
        return self.libraries.instance(site, callee) or hooks_of(site.unit).special_result(self, site, callee)

    def elements(self, values: Values, unit: Unit) -> Values:
        return union(self._elements(value, unit) for value in self.concrete(values))

    def _elements(self, value: Value, unit: Unit) -> Values:
        if isinstance(value, Listed):
            return union(value.items)
        if isinstance(value, Instance):
            for name in unit.semantics.element_members:
                for method in self.methods_named(value, name):
                    inner = (found for found in self.returned(method) if not isinstance(found, Instance))
                    return union(self._elements(found, unit) for found in inner)
            value = next((a for a in self.lineage(value) if isinstance(a, External) and a.arguments), value)
        return containers.looped(value, unit.semantics) if isinstance(value, External) else ()

    def _subscript(self, expression: ex.Index, at: At) -> Values:
        owners = self.concrete(self.evaluate(expression.base, at))
        return union(self._at_key(owner, expression.key, at) for owner in owners)

    def _at_key(self, owner: Value, key: Expr, at: At) -> Values:
        if isinstance(owner, Listed):
            if isinstance(key, ex.Scalar) and key.value.isdecimal() and len(key.value) < 4:
                return union(owner.items[int(key.value) : int(key.value) + 1])
            return union(owner.items)
        if isinstance(owner, Record):
            if isinstance(key, ex.Text):
                return self.values_of(self._record_member(owner, key.value, at.unit, "value"))
            self.memory.guesses += 1
            return self.values_of([Member(slot) for slots in owner.table.values() for slot in slots])
        if isinstance(owner, Instance):
            if methods := self.methods_named(owner, at.unit.semantics.index_member):
                return union(self.returned(method) for method in methods)
            owner = next((a for a in self.lineage(owner) if isinstance(a, External) and a.arguments), owner)
        if isinstance(owner, External):
            if owner.arguments:
                return owner.arguments[-1]
            return (External(f"{owner.path}[]", known=False),) if len(owner.path) < MAX_PATH else ()
        if isinstance(owner, Class) and at.unit.semantics.separate_statics:
            members = self.inherited_members(owner, at.unit.semantics.index_member, "call")
            return union(self.returned(m) for m in self.values_of(members, "call") if isinstance(m, Function))
        gives_types = isinstance(owner, Class | Function) and at.unit.semantics.subscripts_give_types
        return (owner,) if gives_types else ()

    def _typed(self, expression: ex.Typed, at: At) -> Values:
        arguments = self._each(expression.arguments, at)
        found: list[Value] = []
        named = self.evaluate(expression.type, at, "type")
        if len(named) > 1:
            named = tuple(value for value in named if _takes_types(value, len(arguments))) or named
        for value in named:
            if isinstance(value, Class):
                found.append(Instance(value.body, arguments, value.view))
            elif isinstance(value, External) and value.name in at.unit.semantics.function_types:
                gives = bool(arguments) and at.unit.semantics.function_types[value.name]
                found.append(Callback(arguments[:-1], arguments[-1]) if gives else Callback(arguments, ()))
            elif isinstance(value, External):
                if value.name not in at.unit.semantics.any_types:
                    path = value.path.removesuffix("()") + "()"
                    found.append(External(path, arguments or value.arguments))
            elif isinstance(value, Instance | TypeVariable | Callback | Listed | Record):  # An alias.
                found.append(value)
        return tuple(found)

    def _receiver(self, expression: ex.Receiver, at: At) -> Values:
        for index in at.unit.enclosing(at.scope):
            body = Body(at.unit, index)
            if body.facts.kind not in ("class", "extension"):
                continue
            if self.whole(body).facts.kind == "extension":
                return self.extended(body)
            own = self.own_instance(body)
            if expression.view == "class":
                return (Class(own.body, "self"),)
            return (Instance(own.body, own.arguments, "super"),) if expression.view == "super" else (own,)
        return ()

    def _record(self, expression: ex.Entries, at: At) -> Values:
        for _, value in expression.entries:
            if isinstance(value, ex.Defined):
                at.unit.scope(value.scope)  # The record is shared, and each reader depends on these.
        if id(expression) not in self._records:
            record = Record(at, {}, [value for key, value in expression.entries if key == ex.SPREAD])
            for key, value in expression.entries:
                if key != ex.SPREAD:
                    definition = (
                        at.unit.scope(value.scope).definition if isinstance(value, ex.Defined) else -1
                    )
                    binding = Binding(key, -1, at.scope, at.line, value, definition=definition)
                    record.table.setdefault(key, []).append(Slot(at.unit, binding))
            # Holding the expression keeps its id from being used again.
            self._records[id(expression)] = (expression, record)
        return (self._records[id(expression)][1],)

    def _concatenation(self, expression: ex.Concat, at: At) -> Values:
        if not expression.parts or any(isinstance(part, ex.Text) for part in expression.parts):
            return _literal("text", at)
        return tuple(value for value in self.evaluate(expression.parts[0], at) if isinstance(value, External))

    def _operation(self, expression: ex.Operation, at: At) -> Values:
        if expression.operator in ("not", "==", "!=", "<", ">", "<=", ">="):
            return _literal("boolean", at)
        if expression.operator == "and":
            return self.evaluate(expression.operands[-1], at)
        if expression.operator in ("&", "*") and len(expression.operands) == 1:
            return self.evaluate(expression.operands[0], at)
        if expression.operator != "await":
            return hooks_of(at.unit).special_operation(self, expression, at)
        awaitable = at.unit.semantics.awaitable_types
        return union(
            union(value.arguments[:1])
            if isinstance(value, External) and value.name in awaitable
            else (value,)
            for value in self.evaluate(expression.operands[0], at)
        )

    def _each(self, expressions: Sequence[Expr], at: At) -> tuple[Values, ...]:
        return tuple(self.evaluate(expression, at) for expression in expressions)


def _is_assigned(meaning: Meaning) -> bool:
    """Whether it is a variable that is given something, in a language that declares no type for it."""
    if not isinstance(meaning, Member) or not meaning.slot.unit.semantics.untyped_parameters:
        return False
    return meaning.slot.binding.value not in (None, ex.NULL)


def _takes_types(value: Value, count: int) -> bool:
    return not isinstance(value, Class) or len(value.body.facts.type_parameters) == count


def _literal(kind: str, at: At) -> Values:
    name = at.unit.semantics.literal_types.get(kind)
    return (External(name + "()"),) if name else ()


def _scalar_kind(value: str) -> str:
    if value in ("true", "false"):
        return "boolean"
    return value if value == "null" else "number" if "." in value else "integer"
